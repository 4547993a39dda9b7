"""Chua, Figure 7 and Table 3: the level-4 terms that gain most from indirect partners.

A level-4 GO term is four steps below the root. Neighbour counting uses only a protein's direct
partners, whereas FS-Weighted Averaging (Chua et al., 2007) also uses their partners. A term's
*gain* is the ratio of the two methods' cross-validated areas under the ROC curve.
"""

import pandas as pd
from matplotlib.figure import Figure

from graphkit.evidence.graph.reliability import SHARED_FUNCTION_LEVEL
from graphkit.methods.baselines import NeighborCount
from graphkit.methods.fs_average import FsAverage
from graphkit.model import ASPECTS
from graphkit.reports.figures.style import create_panels, draw_diagonal
from graphkit.studies.base import StudyInput, StudyResult, concat_results, split_by_panel
from graphkit.studies.method_comparison import compare_on_each_dataset

MIN_TERM_SIZE = 30  # test proteins
_TOP_TERM_COUNT = 5  # per aspect


def run_study(study_input: StudyInput) -> StudyResult:
    """Rank terms by the ratio of FS-Weighted Averaging's ROC to neighbour counting's.

    Returns:
        Each aspect's top terms, with their mean `gain` and the count of `datasets` that it is over.
        The detail `terms` has both ROCs, `averaging` and `counting`, for every term and dataset.
    """
    terms, _ = compare_on_each_dataset(study_input, ASPECTS, [FsAverage, NeighborCount])
    terms = terms[(terms.level == SHARED_FUNCTION_LEVEL) & (terms.proteins >= MIN_TERM_SIZE)]
    terms = terms.set_index(["dataset", "aspect", "term", "term_name"])
    averaging_roc = terms.roc[terms.method == FsAverage.name]
    counting_roc = terms.roc[terms.method == NeighborCount.name]
    points = averaging_roc.to_frame("averaging").assign(
        counting=counting_roc, gain=averaging_roc / counting_roc
    )
    points = concat_results(
        [points.reset_index()], requirement=f"level-4 term with {MIN_TERM_SIZE} proteins"
    )

    table = points.groupby(["aspect", "term"], sort=False, as_index=False).agg(
        term_name=("term_name", "first"), datasets=("gain", "size"), gain=("gain", "mean")
    )
    # If there are several datasets, a term must qualify in at least two.
    table = table[table.datasets >= min(2, len(study_input.datasets))]
    table = table.sort_values("gain", ascending=False).groupby("aspect").head(_TOP_TERM_COUNT)
    table = table.sort_values("aspect", key=lambda column: column.map(ASPECTS.index), kind="stable")
    return StudyResult(table.reset_index(drop=True), _draw_scatter_plots(points), {"terms": points})


def _draw_scatter_plots(points: pd.DataFrame) -> Figure:
    panels = split_by_panel(points)
    with create_panels(list(panels), panel_size=(3, 2.9)) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            draw_diagonal(ax)
            ax.scatter(rows.counting, rows.averaging, s=9, alpha=0.7, linewidths=0)
            limits = min(0.4, rows.counting.min(), rows.averaging.min()), 1.01
            ax.set(
                xlabel=f"ROC of {NeighborCount.name}",
                ylabel=f"ROC of {FsAverage.name}",
                xlim=limits,
                ylim=limits,
            )
    return figure
