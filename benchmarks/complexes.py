"""The coefficients, the accuracy and the calibration of named complexes."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.measurement import publish_table
from benchmarks.real_data import DATA_DIRECTORY, DATASETS, FEATURES, GO_2026
from graphkit.loading.benchmark_files import read_test_annotations
from graphkit.methods import METHODS, Settings
from graphkit.methods.analysis import complexes
from graphkit.methods.analysis.gene_sets import GeneSets
from graphkit.model import Queries
from graphkit.utils.arrays import get_sparse_entries
from tests.support.loading import load_with_metadata

TRAINING_DATASETS = "yeast", "yeast-tutorial", "fly", "mouse"
TEST_DATASETS = "human", "arabidopsis", "worm", "rat"
_CURATED_DATASET = "yeast with Complex Portal"
_CURATED_ARGUMENTS = DATASETS["yeast"] | {
    "ids": [FEATURES, DATA_DIRECTORY / "yeast/4932.protein.aliases.v12.0.txt.gz"],
    "complexes": DATA_DIRECTORY / "yeast/complex-portal.tsv.gz",
}
# By label: a dataset, and later annotations with their ontology.
TIME_SPLITS = {
    "yeast, 2017 to 2025": ("yeast-tutorial", DATA_DIRECTORY / "yeast/sgd-2025-01.gaf.gz", GO_2026),
    "human, 2019 to 2025": ("human", DATA_DIRECTORY / "cafa6/train_terms.tsv.gz", GO_2026),
}
_BIN_EDGES = [0.3, 0.5, 0.7, 0.9]


def run_benchmarks():
    measure_accuracy()
    measure_new_members()


@cache
def load_dataset(name):
    """Return the metadata and the proteome of a dataset, without storing it."""
    return load_with_metadata(
        **(_CURATED_ARGUMENTS if name == _CURATED_DATASET else DATASETS[name])
    )


def make_scorer(proteome, settings):
    """Return the ensemble's scores as a `PairScorer`. They ignore each protein's own terms."""
    model = METHODS["ensemble"].fit(proteome, "component", settings)
    scores = model.predict_sparse(Queries.known(range(len(proteome.proteins))))

    def score_pairs(proteins, terms):
        columns = model.labels.find_columns(terms)
        return np.where(columns >= 0, get_sparse_entries(scores, proteins, columns), np.nan)

    return score_pairs


def index_complexes(proteome):
    """Return the `ComplexIndex`, and the verified proteins that have an interaction."""
    is_connected = proteome.network.degree > 0
    gene_sets = GeneSets.from_annotations(
        proteome.annotations, proteome.proteins, proteome.complexes
    )
    index = complexes.ComplexIndex.from_gene_sets(gene_sets, is_connected)
    return index, np.flatnonzero(is_connected & ~proteome.proteins.is_unverified)


@cache
def build_candidates(name):
    """Return the results of `index_complexes`, and those proteins' candidates with a `score`."""
    proteome = load_dataset(name)[1]
    index, proteins = index_complexes(proteome)
    candidates = index.find_candidates(proteome, proteins)[1]
    # One calibration for all proteins, because its choice would reveal whether they have terms.
    score_pairs = make_scorer(proteome, Settings(has_held_out_labels=True))
    scores = score_pairs(proteins[candidates.row], candidates.term.to_numpy())
    return index, proteins, candidates.assign(score=scores)


def measure_coefficients():
    """Print the constants of `graphkit.methods.analysis.complexes`, fitted again."""
    candidates = pd.concat(
        [build_candidates(name)[2] for name in TRAINING_DATASETS], ignore_index=True
    )
    _fit_coefficients(complexes.NETWORK_COEFFICIENTS, candidates, candidates.is_member)
    scored = candidates.dropna(subset="score")
    features = complexes.build_stacking_features(scored)
    _fit_coefficients(complexes.STACKING_COEFFICIENTS, features, scored.is_member)


def _fit_coefficients(coefficients, features, is_member):
    """Update `coefficients` in place, and print them."""
    names = [name for name in coefficients if name != "intercept"]
    model = LogisticRegression(solver="newton-cholesky").fit(features[names], is_member)
    values = np.r_[model.intercept_, model.coef_[0]].round(2).tolist()
    coefficients.update(zip(["intercept", *names], values, strict=True))
    print(coefficients)


def measure_accuracy():
    """Name complexes without the cap on non-members, which would reveal the held-out terms."""
    rows, test_matches = [], []
    for name in "yeast", _CURATED_DATASET, "fly", *TEST_DATASETS:
        index, proteins, candidates = build_candidates(name)
        probabilities = complexes.compute_probabilities(candidates)
        matches = index.select_best(candidates, probabilities)
        has_complex = np.diff(index.membership.indptr)[proteins] > 0
        has_match = np.isin(np.arange(len(proteins)), matches.row)
        bins = _summarize_bins(matches)
        rows.append(
            {
                "Dataset": name,
                "Used for fitting": "no" if name in TEST_DATASETS else "yes",
                "Members of a complex": f"{has_complex.sum():,}",
                "Get one named": f"{has_match[has_complex].mean():.0%}",
                "It is theirs": f"{matches.is_member[has_complex[matches.row]].mean():.0%}",
                "Other proteins that get one": f"{has_match[~has_complex].mean():.0%}",
                "Calibration error": np.average(
                    abs(bins.expected - bins.observed), weights=bins.match_count
                ),
            }
        )
        if name in TEST_DATASETS:
            test_matches.append(matches)
    publish_table("results.md", "complexes", rows)
    calibration_rows = [
        {
            "Mean probability": f"{row.expected:.2f}",
            "Named complexes": f"{row.match_count:,}",
            "The protein is a member": f"{row.observed:.0%}",
        }
        for row in _summarize_bins(pd.concat(test_matches)).itertuples()
    ]
    publish_table("results.md", "complex-calibration", calibration_rows)


def _summarize_bins(matches):
    return matches.groupby(np.digitize(matches.probability, _BIN_EDGES)).agg(
        match_count=("row", "size"),
        expected=("probability", "mean"),
        observed=("is_member", "mean"),
    )


def measure_new_members():
    """Judge the complexes that are named for non-members by later annotations."""
    rows = []
    for label, (name, annotation_file, ontology_file) in TIME_SPLITS.items():
        metadata, proteome = load_dataset(name)
        index, proteins = index_complexes(proteome)
        matches = index.match_neighborhoods(proteome, proteins, make_scorer(proteome, Settings()))
        matches = matches.assign(protein=proteins).query("complex != '' and not is_member")
        later = read_test_annotations(annotation_file, ontology_file, None, metadata, proteome)
        later_terms = later.build_propagated_matrix(later.is_positive)
        matched_proteins = matches.protein.to_numpy()
        terms = proteome.ontology.find_indices(matches.complex)
        new_memberships = later_terms[:, index.complexes.term.to_numpy()] > index.membership
        matches = matches.assign(
            is_confirmed=get_sparse_entries(later_terms, matched_proteins, terms),
            has_new_complex=new_memberships.sum(axis=1)[matched_proteins] > 0,
        )
        judged = matches[matches.has_new_complex]
        rows.append(
            {
                "Dataset": label,
                "Named for a non-member": f"{len(matches):,}",
                "Annotated with it since": f"{matches.is_confirmed.mean():.0%}",
                "Gained any complex": f"{len(judged):,}",
                "Their mean probability": f"{judged.probability.mean():.2f}",
                "It is the named one": f"{judged.is_confirmed.mean():.0%}",
            }
        )
    publish_table("results.md", "new-members", rows)
