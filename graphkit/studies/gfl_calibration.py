"""Llewellyn's calibration: expected against observed accuracy of lists of one to three classes.

GFL (Llewellyn and Eisenberg, 2008) gives each *target* protein a posterior for each *class*, a
general GO term. A list of its top k classes is correct if it includes a true one. An
`AccuracyCurve` predicts that probability from the top posterior, and this study tests the curve.
"""

import numpy as np
import pandas as pd

from graphkit.methods.gfl.accuracy import AccuracyCurve
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column
from graphkit.studies.gfl_cross_validation import (
    UNIFORM_PRIOR,
    cross_validate,
    score_with_uniform_prior,
)

_BIN_COUNT = 10


def run_study(study_input: StudyInput) -> StudyResult:
    """Compare expected and observed accuracy in deciles of the top posterior.

    The accuracy curve that is applied to a fold is fitted on the other folds.

    Returns:
        One row per list length and decile, with the count `targets`, and their mean top
        `posterior`, `expected` accuracy and `observed` accuracy.
    """
    rows = []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        result = cross_validate(proteome, aspect, study_input.settings, score_with_uniform_prior)
        top_posteriors = result.outputs[UNIFORM_PRIOR].max(axis=1)
        hits = result.compute_hits(UNIFORM_PRIOR)  # Shape (targets, list lengths).
        expected = np.zeros(hits.shape)
        for fold in np.unique(result.folds):
            is_test = result.folds == fold
            curve = AccuracyCurve.fit(top_posteriors[~is_test], hits[~is_test])
            expected[is_test] = curve.predict_accuracy(top_posteriors[is_test])

        bins = np.array_split(np.argsort(top_posteriors), _BIN_COUNT)
        bins = [targets for targets in bins if len(targets)]
        for column in range(hits.shape[1]):
            for targets in bins:
                means = (
                    top_posteriors[targets].mean(),
                    expected[targets, column].mean(),
                    hits[targets, column].mean(),
                )
                rows.append((name, aspect, f"list of {column + 1}", len(targets), *means))
    table = pd.DataFrame(
        rows, columns=["dataset", "aspect", "list", "targets", "posterior", "expected", "observed"]
    )
    figure = draw_line_panels(
        add_panel_column(table),
        panel_column="panel",
        series_column="list",
        x=("expected", "Expected accuracy"),
        y=("observed", "Observed accuracy"),
        panel_size=(4.6, 4),
        marker="o",
        diagonal=True,
        xlim=(0, 1),
        ylim=(0, 1),
    )
    return StudyResult(table, figure)
