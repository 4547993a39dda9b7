"""The report of an evaluation: its tables, its figures, and one page that shows both.

An `Evaluation` holds the accuracy tables of `graphkit evaluate`. A *run* is one method on one
dataset, and an *aspect* is one of the Gene Ontology's three subontologies. An *informative* term
is frequent while none of its children is. A term's "ROC" is the area under its ROC curve.
"""

from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphkit.evaluation.results import DEGREE_BINS, Evaluation
from graphkit.evaluation.summary_text import format_run_labels, summarize_evaluation
from graphkit.formats.writers.tables import write_table
from graphkit.reports.figures.style import draw_line_panels, render_svg, save_figure
from graphkit.reports.html.rendering import write_page


class CaptionedFigure(NamedTuple):
    caption: str
    figure: Figure


_FIGURE_NAMES = "precision-recall", "informative", "roc", "calibration", "degrees"
_ROC_THRESHOLDS = np.linspace(0.1, 1, 37).round(3)  # steps of 0.025
REPORT_FILES = [
    "report.html",
    *(f"{table.name}.tsv" for table in fields(Evaluation)),
    *(f"{name}.png" for name in _FIGURE_NAMES),
]
# The label and the definition of each metric, by its column in the summary.
METRIC_DESCRIPTIONS = {
    "fmax": (
        "Fmax",
        "The best harmonic mean of precision and recall over all thresholds, averaged by protein.",
    ),
    "weighted_fmax": (
        "Weighted Fmax",
        "The same, with each term weighted by its information accretion.",
    ),
    "smin": (
        "Smin",
        "Remaining uncertainty and misinformation per protein, in bits, at the best threshold. "
        "Lower is better.",
    ),
    "coverage": ("Coverage", "The fraction of test proteins with any score of 0.01 or more."),
    "average_precision": (
        "Mean AP",
        "Average precision, averaged over the terms with 10 to 300 test proteins (from 3 in "
        "a test set under 500).",
    ),
    "roc": ("Mean ROC", "The area under the ROC curve, averaged over the informative terms."),
    "calibration_error": (
        "Calibration error",
        "The mean difference between score and observed precision, over scores of 0.1 and more. "
        "Lower is better; it is meaningful only for scores that are probabilities.",
    ),
}
# The same for the metrics of the terms that `predict` lists by default, which are all fractions.
LIST_METRIC_DESCRIPTIONS = {
    "listed": ("Get a list", "The test proteins for which at least one term is listed."),
    "first_right": ("First term confirmed", "The lists whose first term is in the ground truth."),
    "specific_confirmed": (
        "Get a confirmed specific term",
        "The test proteins whose list has a specific term that is in the ground truth. A term is "
        "specific if at most 1 in 64 annotated training proteins has it.",
    ),
    "specific_precision": (
        "Precision of specific terms",
        "The listed specific terms that are in the ground truth. The ground truth is incomplete, "
        "so some of the others are correct too.",
    ),
    "lead_confirmed": (
        "Get a confirmed lead",
        "The test proteins with a lead that is in the ground truth. A lead is a specific term that "
        "predict --novel lists, which the protein did not have under any evidence code. Only a "
        "time split has leads.",
    ),
    "lead_precision": ("Precision of leads", "The listed leads that are in the ground truth."),
    "decoys_listed": (
        "Decoys with a list",
        "The decoys for which a term is listed. They are shuffled sequences of the dataset and "
        "ten-residue fragments of those, with no partner. Lower is better. Only a method that uses "
        "sequences is tested.",
    ),
    "seed_agreement": (
        "Agreement between seeds",
        "The proteins whose first term is the same after refitting with another seed, among those "
        "that get a list with either. Only a method that uses the seed is tested, and in "
        "cross-validation only on one fold.",
    ),
}


def write_report(evaluation: Evaluation, protocol: str, output_directory: Path) -> None:
    """Write `REPORT_FILES`. `protocol` is a sentence that describes how the data was split."""
    for name, table in vars(evaluation).items():
        write_table(table, output_directory / f"{name}.tsv")
    figures = {
        name: captioned
        for name, captioned in draw_evaluation_figures(evaluation).items()
        if captioned.figure.axes  # A figure of an empty table has no panels.
    }
    for name, captioned in figures.items():
        save_figure(captioned.figure, output_directory / f"{name}.png")
    write_page(
        output_directory / "report.html",
        "evaluation.html",
        title=f"Evaluation on {', '.join(evaluation.summary.dataset.unique())}",
        protocol=protocol,
        summaries=summarize_evaluation(evaluation),
        rows=_add_run_labels(evaluation.summary, evaluation).to_dict("records"),
        metrics=METRIC_DESCRIPTIONS,
        list_metrics={
            name: description
            for name, description in LIST_METRIC_DESCRIPTIONS.items()
            if evaluation.summary[name].notna().any()
        },
        figures=[(caption, render_svg(figure)) for caption, figure in figures.values()],
    )


def count_terms_by_roc(terms: pd.DataFrame, *group_columns: str) -> pd.DataFrame:
    """Count the informative terms that reach each ROC threshold, in each group of `terms`.

    Args:
        terms: One row per term and group, with its `roc` and whether it is `informative`.
        *group_columns: The columns that define a group, such as "aspect" and "method".

    Returns:
        One row per group and threshold: `group_columns`, the threshold `roc`, the count `terms`.

    Examples:
        >>> terms = pd.DataFrame({"method": "gfl", "roc": [0.6, 0.8], "informative": True})
        >>> counts = count_terms_by_roc(terms, "method").set_index("roc").terms
        >>> counts.loc[[0.5, 0.7, 0.9]].tolist()
        [2, 1, 0]
    """
    groups = terms[terms.informative].groupby(list(group_columns), sort=False)
    rows = [
        (*keys, threshold, int((group.roc >= threshold).sum()))
        for keys, group in groups
        for threshold in _ROC_THRESHOLDS
    ]
    return pd.DataFrame(rows, columns=[*group_columns, "roc", "terms"])


def draw_evaluation_figures(evaluation: Evaluation) -> dict[str, CaptionedFigure]:
    """Return the figures by filename stem. Each has a panel per aspect and a line per run."""

    def draw_runs(
        table: pd.DataFrame, x: tuple[str, str], y: tuple[str, str], **options: Any
    ) -> Figure:
        """Draw `table`. `x` and `y` are each a column name and an axis label."""
        return draw_line_panels(
            _add_run_labels(table, evaluation),
            panel_column="aspect",
            series_column="run",
            x=x,
            y=y,
            **options,
        )

    recall, precision = ("recall", "Recall"), ("precision", "Precision")
    unit_square = {"xlim": (0, 1), "ylim": (0, 1.02)}
    # Precision is undefined at a threshold that no score reaches.
    thresholds = evaluation.thresholds[evaluation.thresholds.coverage > 0]
    roc_counts = count_terms_by_roc(evaluation.terms, "aspect", "dataset", "method")
    # `partners` is a range of partner counts as text, such as "2-4". It is plotted at its index.
    index_by_bin = {name: index for index, name in enumerate(DEGREE_BINS)}
    degrees = evaluation.degrees.assign(bin_index=evaluation.degrees.partners.map(index_by_bin))
    degree_bins = degrees.drop_duplicates("bin_index").sort_values("bin_index")
    return {
        "precision-recall": CaptionedFigure(
            "Precision against recall by protein, over all terms, as in CAFA.",
            draw_runs(thresholds, x=recall, y=precision, **unit_square),
        ),
        "informative": CaptionedFigure(
            "Precision against recall, pooled over the informative terms, as in Chua 2007.",
            draw_runs(evaluation.informative, x=recall, y=precision, **unit_square),
        ),
        "roc": CaptionedFigure(
            "How many informative terms are predicted with at least a given ROC.",
            draw_runs(roc_counts, x=("roc", "ROC"), y=("terms", "Informative terms")),
        ),
        "calibration": CaptionedFigure(
            "Observed precision against score. Calibrated probabilities lie on the diagonal.",
            draw_runs(
                evaluation.calibration,
                x=("score", "Score"),
                y=("right", "Observed precision"),
                marker="o",
                diagonal=True,
                **unit_square,
            ),
        ),
        "degrees": CaptionedFigure(
            "Fmax by the protein's number of partners.",
            draw_runs(
                degrees,
                x=("bin_index", "Partners"),
                y=("fmax", "Fmax"),
                marker="o",
                xticks=degree_bins.bin_index,
                xticklabels=degree_bins.partners,
            ),
        ),
    }


def _add_run_labels(table: pd.DataFrame, evaluation: Evaluation) -> pd.DataFrame:
    """Return `table` with a `run` column that names the method, and the dataset if necessary."""
    has_several_datasets = evaluation.summary.dataset.nunique() > 1
    return table.assign(run=format_run_labels(table, has_several_datasets))
