"""`score` against small cases with known results, and against CAFA's evaluator."""

import numpy as np
import pandas as pd
import pytest
from cafaeval.evaluation import cafa_eval
from pytest import approx

import graphkit as gk
from graphkit.model.ontology import ASPECT_BY_NAMESPACE
from tests.support.parsing import read_file
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_go_id,
    make_relationship_line,
    write_random_dataset,
)

# By column of `score`: the column of cafaeval's curves, and its reduction over the thresholds.
CAFAEVAL_AGGREGATIONS = {
    "fmax": ("f", "max"),
    "weighted_fmax": ("f_w", "max"),
    "smin": ("s_w", "min"),
    "unweighted_smin": ("s", "min"),
    "coverage": ("cov", "max"),
}


def format_entries(entries):
    """Convert space-separated entries `PROTEIN:TERM[:SCORE]` to the rows of a CAFA file."""
    lines = []
    for entry in entries.split():
        protein, term, *score = entry.split(":")
        lines.append(f"{protein} {make_go_id(term)} {' '.join(score)}\n")
    return "".join(lines)


@pytest.fixture
def score_entries(write_file):
    """A function that scores entries in the shorthand of `format_entries`, indexed by aspect."""

    def score_entries(ground_truth, predictions, ontology=ONTOLOGY):
        submission = f"AUTHOR me\nMODEL 1\n{format_entries(predictions)}END\n"
        metrics = gk.score(
            write_file("predictions", submission),
            write_file("truth", format_entries(ground_truth)),
            ontology=write_file("ontology", ontology),
        )
        return metrics.set_index("aspect")

    return score_entries


def test_propagation_does_not_cross_aspects(score_entries):
    # The ontology ends with the function M, which this makes a part of the process A.
    ontology = ONTOLOGY + make_relationship_line("part_of", "A") + "\n"
    assert score_entries("P1:M P1:C", "P1:M:0.9 P1:C:0.9", ontology).fmax.tolist() == [1, 1]


def test_only_proteins_with_a_true_term_in_the_aspect_are_counted(score_entries):
    metrics = score_entries("P1:B P2:M P3:C", "P1:B:0.9 P2:C:0.9").loc["process"]

    expected = {"proteins": 2, "precision": 1, "recall": 0.5, "fmax": 2 / 3, "coverage": 0.5}
    assert metrics[list(expected)].to_dict() == approx(expected)


def test_scores_are_propagated_to_ancestors(score_entries):
    assert score_entries("P1:B", "P1:B:0.8 P1:A:0.3 P1:C:0.5").fmax["process"] == 1


def write_random_benchmark(directory, term_ids, seed):
    """Write a ground truth, predictions and term weights, and return their three paths."""
    rng, term_count = np.random.default_rng(seed), len(term_ids)
    ground_truth = pd.DataFrame(
        {"protein": rng.integers(150, size=700), "term": rng.choice(term_ids, 700)}
    )
    random_pairs = pd.DataFrame(
        {"protein": rng.integers(20, 170, size=2500), "term": rng.choice(term_ids, 2500)}
    )
    predictions = pd.concat(
        [
            ground_truth[:400].assign(score=rng.beta(4, 2, 400)),
            random_pairs.assign(score=rng.beta(1, 3, 2500)),
        ]
    ).round(2)
    bits = rng.exponential(size=term_count) * (rng.random(term_count) < 0.9)
    bits[:3] = 0  # the three roots, as in any table of information accretion
    weights = pd.DataFrame({"term": term_ids, "bits": bits})

    (directory / "predictions").mkdir()  # cafaeval reads every file of a directory
    paths = directory / "truth", directory / "predictions" / "model", directory / "ia"
    for table, path in zip((ground_truth, predictions, weights), paths, strict=True):
        table.to_csv(path, sep="\t", header=False, index=False)
    return paths


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
def test_score_command_matches_cafaeval(tmp_path, run_cli, seed):
    ontology_path = write_random_dataset(tmp_path, seed, 15)["ontology"]
    ontology, _ = read_file(ontology_path, "ontology")
    truth_path, predictions_path, weights_path = write_random_benchmark(
        tmp_path, ontology.terms.id.to_numpy(), seed
    )
    output_path = tmp_path / "metrics.tsv"

    options = "--ontology", ontology_path, "--ia", weights_path, "--output", output_path
    run_cli("score", predictions_path, truth_path, *options, NEO4J_URI="no server is needed")

    curves, _ = cafa_eval(
        ontology_path, predictions_path.parent, truth_path, weights_path, no_orphans=True
    )
    expected = curves.groupby("ns").agg(**CAFAEVAL_AGGREGATIONS).rename(ASPECT_BY_NAMESPACE)
    metrics = pd.read_csv(output_path, sep="\t", index_col="aspect")
    actual = metrics.loc[expected.index, expected.columns]
    assert actual.to_numpy() == approx(expected.to_numpy(), abs=1e-4)
