"""`evaluate` on stored datasets: cross-validation, paired differences and time splits."""

import pandas as pd
import pytest
from pytest import approx

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.synthetic_data import make_gaf

pytestmark = pytest.mark.neo4j


def test_cross_validation_reports_reproducible_metrics_and_differences(synthetic_dataset, tmp_path):
    evaluation = gk.evaluate(
        synthetic_dataset.name,
        method=["fs-average", "neighbor-count"],
        aspect="process",
        folds=5,
        output=tmp_path,
    )

    summary = evaluation.summary.set_index("method")
    assert summary.index.tolist() == ["fs-average", "neighbor-count", "frequency"]
    assert ((summary.fmax_low < summary.fmax) & (summary.fmax < summary.fmax_high)).all()
    assert evaluation.degrees.groupby("method").proteins.sum().tolist() == summary.proteins.tolist()

    comparison = evaluation.differences.query(
        "measure == 'fmax' and method == 'fs-average' and other_method == 'frequency'"
    ).iloc[0]
    assert comparison.difference == approx(summary.fmax["fs-average"] - summary.fmax["frequency"])
    assert 0 < comparison.low < comparison.difference < comparison.high

    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"It beats frequency by {comparison.difference:.3f}" in report
    assert "information accretion in the annotations of synthetic" in report
    filenames = {path.name for path in tmp_path.iterdir()}
    assert {"summary.tsv", "differences.tsv", "calibration.png"} <= filenames

    def compute_fmax(seed):
        return gk.evaluate(
            synthetic_dataset, method="fs-average", aspect="process", folds=5, seed=seed
        ).summary.fmax[0]

    assert compute_fmax(seed=0) == summary.fmax["fs-average"]
    assert compute_fmax(seed=1) != summary.fmax["fs-average"]


def test_several_datasets_are_evaluated_on_the_same_folds(synthetic_dataset, dataset_name):
    intramodule_edges = pd.DataFrame(
        [(f"G{index}", f"G{index + offset}") for index in range(0, 600, 3) for offset in (1, 2)]
    )
    gk.load(dataset_name, from_=synthetic_dataset, network=intramodule_edges)

    evaluation = gk.evaluate(
        [dataset_name, synthetic_dataset.name], method="fs-average", aspect="process", folds=5
    )

    comparisons = evaluation.differences.query("measure == 'fmax' and method == other_method")
    differences = comparisons.set_index("method").difference
    assert differences["frequency"] == 0
    assert differences["fs-average"] > 0


def test_time_split_tests_only_newly_annotated_proteins(
    dataset_name, make_load_arguments, write_file
):
    arguments = make_load_arguments("P1 P2\nP3 P4\nP1 P5\n", "P1:B P3:C P4:B:IEA P5:A")
    dataset = gk.load(dataset_name, **arguments)
    test_annotations = write_file("later.gaf", make_gaf("P1:C P2:B P4:A P5:B P9:C"))

    summary = gk.evaluate(dataset, method="neighbor-count", truth=test_annotations).summary

    # P2's prediction is correct and P4's is not. P1 and P5 had a term, and P9 has no edge.
    assert summary.iloc[0][["aspect", "proteins", "fmax"]].tolist() == ["process", 2, 0.5]


def test_string_combined_score_is_evaluated_only_on_request(dataset_name, make_load_arguments):
    arguments = make_load_arguments("protein1 protein2 combined_score\n4932.P1 4932.P2 900\n")
    dataset = gk.load(dataset_name, **arguments)
    with pytest.raises(GraphkitError, match="combined score"):
        gk.evaluate(dataset, folds=2)

    dataset = gk.load(dataset_name, **arguments, channels="combined", replace=True)
    assert len(gk.evaluate(dataset, folds=2).summary) == 3
