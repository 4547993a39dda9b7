"""The prose summary of an evaluation."""

import re

import graphkit as gk
from graphkit.evaluation.summary_text import summarize_evaluation


def test_summary_names_each_metric_in_which_the_best_method_is_worse(synthetic_dataset):
    evaluation = gk.evaluate(synthetic_dataset, method="fs-average", aspect="process", folds=3)

    text = summarize_evaluation(evaluation)["process"]
    assert "fs-average has the highest Fmax" in text
    assert "ROC" not in text

    evaluation.summary.loc[0, ["roc", "smin"]] = 0.25, 99
    text = summarize_evaluation(evaluation)["process"]
    assert re.search(r"loses to frequency on Smin \(99.000 against .*mean ROC \(0.250", text)
