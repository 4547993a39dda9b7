"""Chua, Figure 3: precision against recall of three methods over the informative terms.

The methods are FS-Weighted Averaging, neighbour counting and chi-square (Chua et al., 2007). A GO
term is *informative* if it is frequent while none of its children is. The curves pool all pairs of
a test protein and such a term.
"""

from graphkit.model import ASPECTS
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column
from graphkit.studies.method_comparison import compare_on_each_dataset, summarize_comparison


def run_study(study_input: StudyInput) -> StudyResult:
    """Cross-validate the methods, and plot their micro-averaged precision-recall curves.

    Returns:
        A summary row per dataset, aspect and method, and the plotted points in the detail `curves`.
    """
    terms, curves = compare_on_each_dataset(study_input, ASPECTS)
    figure = draw_line_panels(
        add_panel_column(curves),
        panel_column="panel",
        series_column="method",
        x=("recall", "Recall"),
        y=("precision", "Precision"),
        xlim=(0, 1),
        ylim=(0, 1.02),
    )
    return StudyResult(summarize_comparison(terms, curves), figure, {"curves": curves})
