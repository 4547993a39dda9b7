"""Llewellyn's accuracy by class: the precision of each class as a top-1 prediction.

GFL (Llewellyn and Eisenberg, 2008) gives each test protein a posterior for each *class*, a GO term
that is frequent while none of its children is. This study cross-validates it with a uniform prior.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphkit.reports.figures.style import COLORS, create_panels
from graphkit.studies.base import (
    StudyInput,
    StudyResult,
    concat_results,
    prepend_columns,
    split_by_panel,
)
from graphkit.studies.gfl_cross_validation import (
    UNIFORM_PRIOR,
    cross_validate,
    score_with_uniform_prior,
)

_PLOTTED_CLASS_COUNT = 12  # Of the most accurate classes, and again of the least accurate.
_MIN_PLOTTED_PREDICTIONS = 10


def run_study(study_input: StudyInput) -> StudyResult:
    """Count how often each class is the top prediction, and how often it is then correct.

    Returns:
        One row per class, by descending `accuracy`, which is `right` / `predicted`, or NaN if the
        class is never predicted. `proteins` counts the test proteins that have the class.
    """
    tables = []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        result = cross_validate(proteome, aspect, study_input.settings, score_with_uniform_prior)
        top_classes = result.outputs[UNIFORM_PRIOR].argmax(axis=1)
        is_correct = result.compute_hits(UNIFORM_PRIOR)[:, 0]  # Column 0 is for the top class.
        terms = proteome.ontology.terms.iloc[result.classes]
        table = pd.DataFrame(
            {
                "term": terms.id.array,
                "term_name": terms.name.array,
                "proteins": result.ground_truth.sum(axis=0),
                "predicted": np.bincount(top_classes, minlength=len(terms)),
                "right": np.bincount(top_classes[is_correct], minlength=len(terms)),
            }
        )
        table["accuracy"] = table.right / table.predicted
        table = table.sort_values("accuracy", ascending=False)
        tables.append(prepend_columns(table, dataset=name, aspect=aspect))
    table = concat_results(tables)
    return StudyResult(table, _draw_extreme_classes(table))


def _draw_extreme_classes(table: pd.DataFrame) -> Figure:
    """Draw the most and least accurate classes, among those that are predicted often enough."""
    min_predictions = min(_MIN_PLOTTED_PREDICTIONS, table.predicted.max())
    panels = split_by_panel(table[table.predicted >= min_predictions])
    titles = [f"{title}: best and worst classes" for title in panels]
    with create_panels(titles, max_columns=1, panel_size=(7.5, 4.6)) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            best_rows = rows.head(_PLOTTED_CLASS_COUNT)
            worst_rows = rows.iloc[_PLOTTED_CLASS_COUNT:].tail(_PLOTTED_CLASS_COUNT)
            plotted_rows = pd.concat([best_rows, worst_rows])
            ax.barh(
                range(len(plotted_rows)),
                plotted_rows.accuracy,
                tick_label=plotted_rows.term_name.str[:60].tolist(),
                color=[COLORS[0]] * len(best_rows) + [COLORS[1]] * len(worst_rows),
            )
            ax.set(xlabel="Precision as the top class", xlim=(0, 1))
            ax.invert_yaxis()
    return figure
