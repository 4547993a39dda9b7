"""Transferred interactions: their precision by reliability, and what they add to predictions.

`python -m benchmarks interologs.coefficients` prints `evidence.graph.interologs.COEFFICIENTS`.
"""

from functools import cache

import numpy as np
import pandas as pd

import graphkit as gk
from benchmarks.measurement import format_interval, publish_table
from benchmarks.real_data import DATA_DIRECTORY, DATASETS, ORGANISMS, load_dataset
from graphkit.evidence.alignment.orthologs import find_orthologs
from graphkit.evidence.graph.interologs import COEFFICIENTS, MIN_RELIABILITY, list_candidates
from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.loading.interologs import combine_observations, transfer_dataset
from graphkit.loading.networks import make_empty_observations
from graphkit.utils.regression import fit_logistic_regression
from tests.support.loading import load_in_memory

FITTED_SOURCES = "worm", "arabidopsis", "mouse"  # into human
BAND_LIMITS = [MIN_RELIABILITY, 0.2, 0.4, 0.6, 0.8, 1]
RIBOSOMAL_PATTERN = r"(?i)RP(?:[LS]|L?P)[0-9]"  # RPL3, RpS27A, RPP0, RpLP1
RANDOM_PAIR_COUNT = 1_000_000


def run_benchmarks():
    measure_precision()
    measure_pombe()


def measure_coefficients():
    """Fit the reliabilities. Each source has the same weight."""
    human, tables = load_organism("human"), []
    for name in FITTED_SOURCES:
        source = load_organism(name)
        orthologs = find_orthologs(human.sequences, source.sequences)
        candidates = list_candidates(orthologs, source.network, np.arange(len(source.network.a)))
        candidates = label_testable_pairs(candidates, human.network)
        tables.append(candidates.assign(weight=1e4 / len(candidates)))
    pairs = pd.concat(tables)
    coefficients = fit_logistic_regression(
        pairs[[*COEFFICIENTS]].to_numpy(),
        pairs.is_known.to_numpy(),
        0.1 * np.eye(len(COEFFICIENTS)),
        pairs.weight.to_numpy(),
    )
    print(dict(zip(COEFFICIENTS, coefficients.round(2).tolist(), strict=True)))


def measure_precision():
    rows = []
    for name in "yeast", "fly":
        sources = [source for source in ORGANISMS if source != name]
        rows += [{"Into": name} | row for row in list_bands(load_organism(name), sources)]
    publish_table("results.md", "interologs", rows)


def list_bands(target, source_names):
    """Return a row for each band of reliability, and one for random pairs of the same proteins."""
    frames = [
        transfer_dataset(target.sequences, load_organism(name), name)[0] for name in source_names
    ]
    estimator = ReliabilityEstimator(combine_observations(make_empty_observations(), frames))
    network = estimator.estimate_reliabilities(target.annotations)
    edges = pd.DataFrame({"a": network.a, "b": network.b, "reliability": network.reliability})
    edges = label_testable_pairs(edges, target.network)
    is_ribosomal = target.proteins.table.name.str.match(RIBOSOMAL_PATTERN).to_numpy()
    edges["is_other"] = ~(is_ribosomal[edges.a] & is_ribosomal[edges.b])
    bands = np.digitize(edges.reliability, BAND_LIMITS[1:-1])
    rows = [
        {
            "Reliability": f"{BAND_LIMITS[band]} to {BAND_LIMITS[band + 1]}",
            "Edges": f"{len(pairs):,}",
            "Mean reliability": f"{pairs.reliability.mean():.2f}",
            "In its own network": f"{pairs.is_known.mean():.1%}",
            "Edges outside the ribosome": f"{pairs.is_other.sum():,}",
            "Of those, in its network": f"{pairs.is_known[pairs.is_other].mean():.1%}",
        }
        for band, pairs in edges.groupby(bands)
    ]
    # Sampling the edges' endpoints preserves each protein's degree, and so the bias of hubs.
    endpoints = np.random.default_rng(0).choice(np.r_[edges.a, edges.b], (RANDOM_PAIR_COUNT, 2))
    random_pairs = pd.DataFrame(endpoints, columns=["a", "b"]).query("a != b")
    random_rate = label_testable_pairs(random_pairs, target.network).is_known.mean()
    baseline = {"Reliability": "random pairs", "In its own network": f"{random_rate:.1%}"}
    return [*rows[::-1], dict.fromkeys(rows[0], "") | baseline]


def label_testable_pairs(pairs, network):
    """Return the pairs whose two proteins are in `network`, with whether each is an edge of it."""
    pairs = pairs[(network.degree[pairs.a] > 0) & (network.degree[pairs.b] > 0)]
    return pairs.assign(is_known=network.find_edges(pairs.a.to_numpy(), pairs.b.to_numpy()) >= 0)


@cache
def load_organism(name):
    if name == "yeast":
        return load_in_memory(**DATASETS["yeast-sequences"])
    sequences = DATA_DIRECTORY / name / "swissprot-2014-01.fasta.gz"
    return load_in_memory(**DATASETS[name], sequences=sequences)


def measure_pombe():
    """Cross-validate pombe's processes. Only yeast is a source, because its edges cite papers."""
    source = load_dataset("yeast-2017")
    rows = []
    for reference in None, load_dataset("cafa3"):
        name = "pombe-reference" if reference else "pombe"
        dataset = gk.load(name, **DATASETS["pombe"], reference=reference)
        extended = gk.load(f"{name}-interologs", from_=dataset, interologs=source)
        evaluation = gk.evaluate([dataset, extended], method="ensemble", aspect="process", folds=5)
        summary = evaluation.summary.query("method == 'ensemble'").set_index("dataset")
        row = {"Reference": "CAFA3" if reference else "none"}
        row["Proteins"] = f"{summary.proteins[name]:,}"
        for label, metrics in zip(
            ("Sequences", "With interologs"), summary.itertuples(), strict=True
        ):
            row[label] = format_interval(metrics.fmax, metrics.fmax_low, metrics.fmax_high)
        rows.append(row)
    publish_table("results.md", "interologs-pombe", rows)
