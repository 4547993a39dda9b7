"""Interologs: interactions transferred from another species through pairs of orthologs.

If two proteins interact in the *source* dataset, and each has an ortholog among the new sequences,
those orthologs get an edge. A logistic regression gives its reliability: the probability that a
well-studied network of the new species would contain it. `benchmarks/interologs.py` fits the
regression on transfers from worm, Arabidopsis and mouse into human, and tests it on yeast and fly.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from graphkit.evidence.graph.fs_weight import compute_common_partners
from graphkit.model import Network, Proteins
from graphkit.model.network import INTEROLOG_PREFIX, format_origins
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.parallel import split_batches

MIN_RELIABILITY = 0.05
# The coefficient of each feature of `list_candidates`.
COEFFICIENTS = {
    "intercept": -1.81,
    "log_identity": 0.27,
    "log_coverage": 0.3,
    "log_uniqueness": 0.25,
    "log_experiment_count": 0.99,
    "sqrt_fs_weight": 4.75,
}

_MAX_RELIABILITY = 0.95  # The orthologs may be wrong, however many papers report the original pair.
_MIN_FRACTION = 0.01  # keeps logarithms finite
# Of the fitted edges with a reliability above 0.5, 99% have at most this weight of common partners.
_MAX_COMMON_PARTNERS = 20
_EDGES_PER_BATCH = 100_000


def transfer_interactions(
    orthologs: pd.DataFrame, network: Network, proteins: Proteins, dataset_name: str
) -> pd.DataFrame:
    """Return the observations of the edges that one source dataset gives the new proteins.

    An edge has one observation per publication of its best original pair. They have equal
    reliabilities, whose noisy-OR is that of the edge, so that removing a publication lowers it.

    Args:
        orthologs: The result of `find_orthologs`, with the source's proteins as targets.
        network: The source's interactions, with their observations.
        proteins: The source's proteins.
        dataset_name: The source's name.

    Returns:
        The new proteins' indices `a` < `b`, `source`, `publication`, `reliability` and `origin`.
    """
    batches = []
    all_edges = np.arange(len(network.a))
    for edges in split_batches(all_edges, _EDGES_PER_BATCH) or [all_edges]:
        candidates = list_candidates(orthologs, network, edges)
        pairs = candidates.drop(columns=[*COEFFICIENTS])
        pairs["reliability"] = compute_reliabilities(candidates)
        batches.append(pairs[pairs.reliability >= MIN_RELIABILITY])
    pairs = pd.concat(batches).sort_values(["reliability", "edge"], ascending=[False, True])
    pairs = pairs.drop_duplicates(["a", "b"])
    pairs["origin"] = format_origins(proteins, pairs.original_a, pairs.original_b)

    observations: pd.DataFrame = network.observations
    publications = pd.DataFrame(
        {"edge": network.observation_edges, "publication": observations.publication.array}
    )
    rows = pairs.merge(publications.drop_duplicates(), on="edge")
    row_counts = rows.groupby(["a", "b"]).edge.transform("size")
    # Rounding shortens the stored evidence.
    rows["reliability"] = (1 - (1 - rows.reliability) ** (1 / row_counts)).round(5)
    rows["source"] = INTEROLOG_PREFIX + dataset_name
    return rows[["a", "b", "source", "publication", "reliability", "origin"]]


def list_candidates(orthologs: pd.DataFrame, network: Network, edges: Indices) -> pd.DataFrame:
    """Return a row for each of `edges` and each pair of orthologs of its two proteins.

    A row has the source's `edge`, the new proteins `a` < `b`, their orthologs `original_a` and
    `original_b`, and these features:

    - `log_identity`, `log_coverage`, `log_uniqueness`: sums over the two pairs of orthologs.
    - `log_experiment_count`: of the edge's distinct pairs of a method and a publication.
    - `sqrt_fs_weight`: of the edge. It is high inside a complex, and low at a hub. It is scaled
      down beyond `_MAX_COMMON_PARTNERS`, as in the ribosome, most of whose pairs do not touch.
    """
    logarithms = np.log(orthologs[["identity", "coverage", "uniqueness"]].clip(lower=_MIN_FRACTION))
    ortholog_rows = pd.DataFrame({"target": orthologs.target, "row": np.arange(len(orthologs))})
    pairs = pd.DataFrame({"edge": edges, "first": network.a[edges], "second": network.b[edges]})
    pairs = pairs.merge(ortholog_rows, left_on="first", right_on="target")
    pairs = pairs.merge(ortholog_rows, left_on="second", right_on="target", suffixes=("_a", "_b"))
    queries, targets = orthologs["query"].to_numpy(), orthologs.target.to_numpy()
    pairs = pairs[queries[pairs.row_a] != queries[pairs.row_b]]
    is_ordered = queries[pairs.row_a] < queries[pairs.row_b]
    rows_a = np.where(is_ordered, pairs.row_a, pairs.row_b)
    rows_b = np.where(is_ordered, pairs.row_b, pairs.row_a)
    edges = pairs.edge.to_numpy()
    excess_factors = np.maximum(compute_common_partners(network, edges) / _MAX_COMMON_PARTNERS, 1)
    return pd.DataFrame(
        {
            "edge": edges,
            "a": queries[rows_a],
            "b": queries[rows_b],
            "original_a": targets[rows_a],
            "original_b": targets[rows_b],
            "intercept": 1.0,
            **{
                f"log_{name}": values.to_numpy()[rows_a] + values.to_numpy()[rows_b]
                for name, values in logarithms.items()
            },
            "log_experiment_count": np.log(network.experiment_counts[edges]),
            "sqrt_fs_weight": np.sqrt(network.fs_weight[edges] / excess_factors),
        }
    )


def compute_reliabilities(candidates: pd.DataFrame) -> Floats:
    """Return the reliability of each row of `list_candidates`."""
    logits = sum(candidates[name].to_numpy() * value for name, value in COEFFICIENTS.items())
    return np.minimum(expit(logits), _MAX_RELIABILITY)
