"""Chua, Figure 5: a dataset against copies with more edges, such as STRING's.

STRING is a database of known and predicted protein associations. Chua et al. (2007) test whether
adding its edges improves FS-Weighted Averaging, neighbour counting and chi-square. They evaluate
the *informative* GO terms, which are frequent while none of their children is.
"""

import pandas as pd
from matplotlib.figure import Figure

from graphkit.errors import GraphkitError
from graphkit.evaluation.experiment import Experiment
from graphkit.reports.evaluation import count_terms_by_roc
from graphkit.reports.figures.style import assign_line_styles, create_panels
from graphkit.studies.base import StudyInput, StudyResult, split_by_panel
from graphkit.studies.method_comparison import (
    CHUA_METHODS,
    compare_methods,
    concat_comparisons,
    summarize_comparison,
)


def run_study(study_input: StudyInput) -> StudyResult:
    """Evaluate Chua's three methods on every dataset with the same folds.

    Returns:
        A summary row per dataset, aspect and method. The details are `terms`, with each term's
        area under the ROC curve, and `curves`, with precision against recall.
    """
    if len(study_input.datasets) < 2:
        raise GraphkitError(
            f"This study compares two datasets, got {len(study_input.datasets)}. Create the second "
            "with `graphkit load more --from FIRST --network STRING_LINKS --ids STRING_ALIASES`."
        )
    experiment = Experiment(study_input.datasets, study_input.settings)
    terms, curves = concat_comparisons(
        compare_methods(experiment, study_input.aspects or ["process"])
    )
    return StudyResult(
        summarize_comparison(terms, curves),
        _draw_curves(terms, curves),
        {"terms": terms, "curves": curves},
    )


def _draw_curves(terms: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Draw term counts by ROC in the upper row, and precision against recall in the lower."""
    count_panels = split_by_panel(count_terms_by_roc(terms, "dataset", "aspect", "method"))
    curve_panels = split_by_panel(curves)
    titles = list(count_panels)
    line_styles = assign_line_styles([method.name for method in CHUA_METHODS])
    with create_panels(titles * 2, max_columns=len(titles)) as (figure, axes):
        for title, upper_ax, lower_ax in zip(titles, axes, axes[len(titles) :], strict=False):
            for method, style in line_styles.items():
                counts = count_panels[title][count_panels[title].method == method]
                curve = curve_panels.get(title, curves[:0])  # no rows if no true term was predicted
                curve = curve[curve.method == method]
                upper_ax.plot(counts.roc, counts.terms, label=method, **style)
                lower_ax.plot(curve.recall, curve.precision, **style)
            upper_ax.set(xlabel="ROC", ylabel="Informative terms", ylim=(0, None))
            lower_ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    return figure
