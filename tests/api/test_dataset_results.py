"""The rows that `Dataset.predict`, `known`, `search` and `complexes` return."""

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.synthetic_data import (
    make_gene_info,
    make_go_id,
)


def test_predict_lists_only_scores_above_the_threshold(synthetic_dataset, run_cli):
    weak_leads = synthetic_dataset.predict().query("score < 0.1")
    assert weak_leads.score.min() >= 0.04
    assert weak_leads.groupby(["protein", "aspect"]).size().max() <= 2
    assert synthetic_dataset.predict(threshold=0.1).score.min() >= 0.1
    assert synthetic_dataset.predict(threshold=0.01).score.min() < 0.04
    assert synthetic_dataset.predict(all=True, threshold=0.5).score.min() >= 0.5
    process = run_cli("predict", "synthetic", "G1", "--threshold", "1")
    assert len(process.stdout.splitlines()) == 1  # only the header
    reason = "no term that could be listed reaches --threshold 1"
    assert f"No lead for 1 protein ({reason}): G1" in process.stderr
    with pytest.raises(GraphkitError, match="`threshold` must be between 0 and 1, got 30"):
        synthetic_dataset.predict(threshold=30)


def test_uncharacterized_proteins_are_sorted_by_expected_information(synthetic_dataset):
    predictions = synthetic_dataset.predict(uncharacterized=True, aspect="process")

    labels = synthetic_dataset.interactome().annotations.get_labels("process")
    bits = np.log2((labels.is_annotated.sum() + 1) / np.maximum(labels.protein_counts, 1))
    bits_by_term = pd.Series(bits, labels.ontology.terms.id[labels.terms])
    predictions = predictions[predictions.term.isin(bits_by_term.index)]
    expected_bits = predictions.score * predictions.term.map(bits_by_term)
    expected_priority = expected_bits.groupby(predictions.protein).transform("max")
    assert predictions.priority.is_monotonic_decreasing
    assert (predictions.priority - expected_priority).abs().median() < 0.01


def test_predict_reports_the_query_name_and_the_known_terms(
    dataset_name, make_load_arguments, write_file
):
    gene_info = make_gene_info((1, "P1", "old-one"), (2, "P2", "-"), (3, "P3", "-"))
    load_arguments = make_load_arguments(annotations="P1:C P1:A:IEA P1:M:IDA:NOT P2:B")
    dataset = gk.load(dataset_name, **load_arguments, ids=write_file("gene_info", gene_info))

    row = dataset.predict("OLD-ONE", aspect="process").iloc[0]

    assert row[["name", "query", "known_terms"]].tolist() == ["P1", "OLD-ONE", "term C"]
    assert dataset.known("P1")[["term", "known"]].to_numpy().tolist() == [
        [make_go_id("C"), "experimental"],
        [make_go_id("A"), "inferred"],
        [make_go_id("M"), "not"],
    ]
