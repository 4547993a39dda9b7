"""Chua, Figure 6: robustness to adding or removing 10 to 50% of the edges at random.

Chua et al. (2007) cross-validate two methods on *variants* of a network, which are named by their
change and its percentage: "added 10", "removed 50", or "none 0" for the original. The figure counts
the informative GO terms (frequent, with no frequent child) that reach each ROC area.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from graphkit.errors import GraphkitError
from graphkit.evaluation.experiment import Experiment
from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.methods.baselines import NeighborCount
from graphkit.methods.fs_average import FsAverage
from graphkit.model import Network, Proteome
from graphkit.model.network import find_unique_pairs
from graphkit.reports.evaluation import count_terms_by_roc
from graphkit.reports.figures.style import create_panels
from graphkit.studies.base import StudyInput, StudyResult, concat_results, prepend_columns
from graphkit.studies.method_comparison import (
    compare_methods,
    concat_comparisons,
    summarize_comparison,
)

NOISE_PERCENTS = 10, 20, 30, 40, 50
_SIGN_BY_CHANGE = {"added": 1, "removed": -1}


def run_study(study_input: StudyInput) -> StudyResult:
    """Evaluate FS-Weighted Averaging and neighbour counting on perturbed networks.

    Returns:
        A summary row per dataset, `change`, `percent`, aspect and method, and the plotted counts in
        the detail `curves`.
    """
    summaries, roc_counts = [], []
    for name, proteome in study_input.datasets.items():
        rng = np.random.default_rng(study_input.settings.seed)
        variants = {"none 0": proteome} | {
            f"{change} {percent}": perturb_network(proteome, sign * percent / 100, rng)
            for change, sign in _SIGN_BY_CHANGE.items()
            for percent in NOISE_PERCENTS
        }
        # In a single experiment, a protein that loses all its edges remains in the test set.
        experiment = Experiment(variants, study_input.settings)
        aspects = study_input.aspects or ["process"]
        terms, curves = concat_comparisons(
            compare_methods(experiment, aspects, [FsAverage, NeighborCount])
        )
        summaries.append(_split_variant_names(summarize_comparison(terms, curves), name))
        counts = count_terms_by_roc(terms, "dataset", "aspect", "method")
        roc_counts.append(_split_variant_names(counts, name))
    counts = concat_results(roc_counts)
    return StudyResult(concat_results(summaries), _draw_roc_counts(counts), {"curves": counts})


def perturb_network(proteome: Proteome, fraction: float, rng: np.random.Generator) -> Proteome:
    """Return `proteome` with random edges added or removed, and its reliabilities re-estimated.

    The network is rebuilt from its observations, each of which is one report of an edge by a source
    (a type of experiment). An edge's reliability is estimated from its sources.

    Args:
        proteome: The original data.
        fraction: The change in the edge count, as a fraction of it. Negative values remove edges.
        rng: The source of randomness.
    """
    network = proteome.network
    observations: pd.DataFrame = network.observations
    edge_count = round(abs(fraction) * len(network.a))
    if fraction < 0:
        removed_edges = rng.choice(len(network.a), edge_count, replace=False)
        _, _, edge_indices = find_unique_pairs(observations.a, observations.b)
        observations = observations[~np.isin(edge_indices, removed_edges)]
    else:
        observations = pd.concat([observations, _draw_false_observations(network, edge_count, rng)])
    estimator = ReliabilityEstimator(observations.reset_index(drop=True))
    return replace(proteome, network=estimator.estimate_reliabilities(proteome.annotations))


def _draw_false_observations(
    network: Network, edge_count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return observations of new random edges, attributed to real sources as false positives."""
    # Oversample, because self-loops, duplicates and existing edges are discarded.
    sample_shape = 8 * edge_count + 50, 2
    candidates = np.sort(rng.choice(np.flatnonzero(network.degree), sample_shape), axis=1)
    # The existing edges come first, so `drop_duplicates` removes the candidates that repeat them.
    pairs = pd.DataFrame(np.r_[np.c_[network.a, network.b], candidates], columns=["a", "b"])
    new_pairs = pairs[pairs.a != pairs.b].drop_duplicates().iloc[len(network.a) :].head(edge_count)
    if len(new_pairs) < edge_count:
        raise GraphkitError(f"The network is too dense to add {edge_count:,} random edges.")
    observations: pd.DataFrame = network.observations
    # Each new edge copies a random observation, so sources get noise in proportion to their sizes.
    templates = observations.iloc[rng.integers(len(observations), size=edge_count)]
    return templates.assign(
        a=new_pairs.a.array,
        b=new_pairs.b.array,
        publication="",
        core=pd.array([False] * edge_count),
    )


def _split_variant_names(table: pd.DataFrame, dataset_name: str) -> pd.DataFrame:
    """Split a `dataset` column of variant names into `change` and `percent`.

    Examples:
        >>> _split_variant_names(pd.DataFrame({"dataset": ["added 10"], "roc": [0.8]}), "yeast")
          dataset change  percent  roc
        0   yeast  added       10  0.8
    """
    name_parts = [variant_name.split() for variant_name in table.dataset]
    return prepend_columns(
        table.drop(columns="dataset"),
        dataset=dataset_name,
        change=[change for change, _ in name_parts],
        percent=np.array([percent for _, percent in name_parts], int),
    )


def _draw_roc_counts(counts: pd.DataFrame) -> Figure:
    panels = {}
    groups = counts.groupby(["dataset", "aspect", "method"], sort=False)
    for (dataset, aspect, method), rows in groups:
        for change in _SIGN_BY_CHANGE:
            title = f"{dataset}, {aspect}\n{method}, edges {change}"
            panels[title] = rows[rows.change.isin(["none", change])]
    with create_panels(list(panels), max_columns=2) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            for percent, line in rows.groupby("percent"):
                color = colormaps["viridis"](percent / 56)  # Stops short of the pale yellow.
                ax.plot(line.roc, line.terms, label=f"{percent}%", color=color)
            ax.set(xlabel="ROC", ylabel="Informative terms", xlim=(0.5, 1), ylim=(0, None))
    return figure
