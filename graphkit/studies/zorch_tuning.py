"""Llewellyn's tuning of zorch, by the ROC with which it finds pairs that share a class.

*Zorch* (Llewellyn and Eisenberg, 2008) is a random-walk proximity in the network. A *class* is a GO
term that is frequent while none of its children is. *Core* partners interact in a small-scale
experiment. "ROC" is the area under the ROC curve.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphkit.errors import GraphkitError
from graphkit.methods.gfl.confidence import select_informative_classes
from graphkit.methods.zorch import Zorch
from graphkit.model import Proteome, Queries
from graphkit.reports.figures.style import COLORS, create_panels
from graphkit.studies.base import (
    StudyInput,
    StudyResult,
    add_panel_column,
    concat_results,
    prepend_columns,
)
from graphkit.utils.arrays import Floats, get_row_indices

PARAMETER_GRID = {
    "core_decay": (0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
    "decay": (0.1, 0.2, 0.3, 0.4, 0.5),
    "exponent": (0, 0.1, 0.2, 0.3, 0.5, 0.75),
    "threshold": (0.1, 0.15, 0.25, 0.35, 0.5),
}
_MAX_TARGETS = 600


def run_study(study_input: StudyInput) -> StudyResult:
    """Tune zorch by coordinate ascent from the paper's values, excluding core partners."""
    tables, curves = [], []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        compute_roc = _make_objective(proteome, aspect, study_input.settings.seed)
        zorch_by_label = {"paper": Zorch(), "best": _maximize_objective(compute_roc)}
        table = pd.DataFrame(
            [
                {"settings": label, **asdict(zorch), "roc": compute_roc(zorch)}
                for label, zorch in zorch_by_label.items()
            ]
        )
        tables.append(prepend_columns(table, dataset=name, aspect=aspect))
        curve = pd.DataFrame(
            [
                (parameter, getattr(zorch, parameter), compute_roc(zorch))
                for parameter in PARAMETER_GRID
                for zorch in _vary_parameter(Zorch(), parameter)
            ],
            columns=["setting", "value", "roc"],
        )
        curves.append(prepend_columns(curve, dataset=name, aspect=aspect))
    curve_table = concat_results(curves)
    return StudyResult(concat_results(tables), _draw_curves(curve_table), {"curves": curve_table})


def _maximize_objective(objective: Callable[[Zorch], float]) -> Zorch:
    """Change one parameter at a time until no value of the grid improves `objective`."""
    best, previous = Zorch(), None
    while best != previous:
        previous = best
        for parameter in PARAMETER_GRID:
            best = max([best, *_vary_parameter(best, parameter)], key=objective)
    return best


def _vary_parameter(zorch: Zorch, parameter: str) -> list[Zorch]:
    variants = []
    for value in PARAMETER_GRID[parameter]:
        with suppress(GraphkitError):  # These values would allow walks that are too long.
            variants.append(replace(zorch, **{parameter: value}))
    return variants


def _make_objective(proteome: Proteome, aspect: str, seed: int) -> Callable[[Zorch], float]:
    """Return a memoised function from zorch parameters to the ROC on a sample of targets."""
    labels, network = proteome.annotations.get_labels(aspect), proteome.network
    class_labels = labels.expand_to_ontology()[:, select_informative_classes(labels)]
    has_class = (np.diff(class_labels.indptr) > 0) & (network.degree > 0)
    targets = np.random.default_rng(seed).permutation(np.flatnonzero(has_class))[:_MAX_TARGETS]
    # Both masks have shape (targets, proteins).
    is_evaluated = has_class & ~network.build_matrix(network.core)[targets].toarray()
    is_evaluated[np.arange(len(targets)), targets] = False
    is_positive = (class_labels[targets] @ class_labels.T).toarray() & is_evaluated
    positive_count = is_positive.sum()
    negative_count = is_evaluated.sum() - positive_count
    if not (positive_count and negative_count):
        raise GraphkitError(
            "The data is too small for this study: it needs pairs that share a class, and "
            "pairs that do not."
        )

    @cache
    def compute_roc(zorch: Zorch) -> float:
        amounts = zorch.compute_amounts(network, Queries.known(targets))
        pairs = get_row_indices(amounts), amounts.indices
        positives = amounts.data[is_positive[pairs]]
        negatives = amounts.data[is_evaluated[pairs] & ~is_positive[pairs]]
        return _compute_sparse_roc(positives, negatives, positive_count, negative_count)

    return compute_roc


def _compute_sparse_roc(
    positives: Floats, negatives: Floats, positive_count: int, negative_count: int
) -> float:
    """Return the normalised Mann-Whitney U from the non-zero scores and the total counts.

    Examples:
        The positives score 0.9 and 0, and the negatives 0.5 and 0. Of the four comparisons, the
        positive is higher in two and tied in one.

        >>> positives, negatives = np.array([0.9]), np.array([0.5])
        >>> _compute_sparse_roc(positives, negatives, positive_count=2, negative_count=2)
        0.625
    """
    negatives = np.sort(negatives)
    zero_negative_count = negative_count - len(negatives)
    zero_positive_count = positive_count - len(positives)
    lower_ranks = np.searchsorted(negatives, positives, side="left")
    upper_ranks = np.searchsorted(negatives, positives, side="right")
    midranks = (lower_ranks + upper_ranks) / 2
    u_statistic = (midranks + zero_negative_count).sum()
    u_statistic += zero_positive_count * zero_negative_count / 2
    return float(u_statistic / (positive_count * negative_count))


def _draw_curves(curves: pd.DataFrame) -> Figure:
    """Draw the ROC against each parameter, with the others at the paper's values."""
    groups = list(add_panel_column(curves).groupby(["panel", "setting"], sort=False))
    titles = [title for (title, _), _ in groups]
    roc_limits = curves.roc.min() - 0.01, curves.roc.max() + 0.01
    column_count = len(PARAMETER_GRID)
    with create_panels(titles, max_columns=column_count, panel_size=(2.5, 2.3)) as (figure, axes):
        for ax, ((_, parameter), rows) in zip(axes, groups, strict=True):
            ax.plot(rows.value, rows.roc, marker="o")
            paper_value = getattr(Zorch(), parameter)
            ax.axvline(paper_value, color=COLORS[1], linestyle=":", label="the paper's value")
            ax.set(xlabel=parameter, ylabel="ROC", ylim=roc_limits)
    return figure
