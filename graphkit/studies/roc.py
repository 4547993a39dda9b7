"""Chua, Figure 4: how many informative terms three methods predict above each ROC.

The methods are FS-Weighted Averaging, neighbour counting and chi-square (Chua et al., 2007). A GO
term is *informative* if it is frequent while none of its children is. Its "ROC" is the area under
the ROC curve of its cross-validated scores.
"""

from graphkit.model import ASPECTS
from graphkit.reports.evaluation import count_terms_by_roc
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column
from graphkit.studies.method_comparison import compare_on_each_dataset, summarize_comparison


def run_study(study_input: StudyInput) -> StudyResult:
    """Cross-validate the methods, and plot their term counts against the ROC threshold.

    Returns:
        A summary row per dataset, aspect and method. The details are `terms`, with each term's
        metrics, and `curves`, with the plotted counts.
    """
    terms, precision_recall_curves = compare_on_each_dataset(study_input, ASPECTS)
    counts = count_terms_by_roc(terms, "dataset", "aspect", "method")
    figure = draw_line_panels(
        add_panel_column(counts),
        panel_column="panel",
        series_column="method",
        x=("roc", "ROC"),
        y=("terms", "Informative terms"),
    )
    summary = summarize_comparison(terms, precision_recall_curves)
    return StudyResult(summary, figure, {"terms": terms, "curves": counts})
