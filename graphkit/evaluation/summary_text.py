"""A prose summary of an `Evaluation`: the best method of each aspect, and its margins.

A run is one method on one dataset, and has one row of `Evaluation.summary` in each aspect (GO
subontology). Runs are ranked by Fmax, the best F-measure over all score thresholds. Each
`_describe_*` function returns text for the paragraph, or "" if it has nothing to report.
"""

from typing import Any

import pandas as pd

from graphkit.evaluation.results import Evaluation
from graphkit.methods import METHODS

_HIGHER_IS_BETTER, _LOWER_IS_BETTER = 1, -1
# The metrics other than Fmax, by column name: the label in the text, and the direction.
_SECONDARY_METRICS = {
    "weighted_fmax": ("weighted Fmax", _HIGHER_IS_BETTER),
    "smin": ("Smin", _LOWER_IS_BETTER),
    "coverage": ("coverage", _HIGHER_IS_BETTER),
    "average_precision": ("mean AP", _HIGHER_IS_BETTER),
    "roc": ("mean ROC", _HIGHER_IS_BETTER),
    "calibration_error": ("calibration error", _LOWER_IS_BETTER),
}
_MAX_ACCEPTABLE_CALIBRATION_ERROR = 0.05
_MIN_REPORTED_DIFFERENCE = 0.001  # metrics are printed with three decimals

type _Run = tuple[str, str]  # dataset and method
type _Interval = tuple[float, float, float]  # estimate, lower bound and upper bound
type _SummaryRow = Any  # a named tuple from `itertuples`, with the extra field `label`


def format_run_labels(table: pd.DataFrame, has_multiple_datasets: bool) -> pd.Series:
    """Return a display name for each row: its method, and its dataset if there are several."""
    return table.method + " on " + table.dataset if has_multiple_datasets else table.method


def summarize_evaluation(evaluation: Evaluation) -> dict[str, str]:
    """Return a paragraph for each aspect that compares the best run by Fmax with the others."""
    summary = evaluation.summary
    has_multiple_datasets = summary.dataset.nunique() > 1
    summary = summary.assign(label=format_run_labels(summary, has_multiple_datasets))
    fmax_differences = _index_fmax_differences(evaluation.differences)

    paragraphs = {}
    for aspect, rows in summary.groupby("aspect", sort=False):
        best, *others = rows.sort_values("fmax", ascending=False, kind="stable").itertuples()
        sentences = [
            f"{aspect.capitalize()} ({best.proteins:,} proteins): {best.label} has the highest "
            f"Fmax, {best.fmax:.3f} (95% interval {best.fmax_low:.3f} to {best.fmax_high:.3f})."
        ]
        for other in others:
            key = aspect, (best.dataset, best.method), (other.dataset, other.method)
            sentences.append(_describe_fmax_difference(other.label, fmax_differences[key]))
        sentences += [_describe_worse_metrics(best, other) for other in others]
        sentences += [
            _describe_lists(best),
            _describe_missing_evidence(rows),
            _describe_calibration(rows),
        ]
        paragraphs[aspect] = " ".join(filter(None, sentences))
    return paragraphs


def _index_fmax_differences(differences: pd.DataFrame) -> dict[tuple[str, _Run, _Run], _Interval]:
    """Return the Fmax difference by aspect and pair of runs, for both orders of each pair."""
    intervals = {}
    for row in differences[differences.measure == "fmax"].itertuples():
        run, other_run = (row.dataset, row.method), (row.other_dataset, row.other_method)
        intervals[row.aspect, run, other_run] = row.difference, row.low, row.high
        intervals[row.aspect, other_run, run] = -row.difference, -row.high, -row.low
    return intervals


def _describe_fmax_difference(other_label: str, interval: _Interval) -> str:
    """Return a sentence on the best run's margin over another run.

    Examples:
        >>> _describe_fmax_difference("gfl", (0.05, 0.02, 0.08))
        'It beats gfl by 0.050 (0.020 to 0.080).'
        >>> _describe_fmax_difference("gfl", (0.01, -0.02, 0.04))
        'It cannot be told from gfl: the gap is 0.010 (-0.020 to 0.040).'
    """
    difference, low, high = interval
    numbers = f"{abs(difference):.3f} ({low:.3f} to {high:.3f})"
    if low > 0:  # The confidence interval excludes zero.
        return f"It beats {other_label} by {numbers}."
    return f"It cannot be told from {other_label}: the gap is {numbers}."


def _describe_worse_metrics(best: _SummaryRow, other: _SummaryRow) -> str:
    """Return a sentence on the secondary metrics in which `other` is better, or ""."""
    comparisons = []
    for column, (label, direction) in _SECONDARY_METRICS.items():
        best_value, other_value = getattr(best, column), getattr(other, column)
        if direction * (other_value - best_value) >= _MIN_REPORTED_DIFFERENCE:
            comparisons.append(f"{label} ({best_value:.3f} against {other_value:.3f})")
    return f"It loses to {other.label} on {', '.join(comparisons)}." if comparisons else ""


def _describe_lists(row: _SummaryRow) -> str:
    """Return sentences on the terms that `predict` would list, omitting undefined metrics."""
    if row.listed == 0:
        sentences = ["It lists no term for any of the proteins."]
    else:
        sentences = [
            f"It lists terms for {row.listed:.0%} of the proteins; the first was confirmed for "
            f"{row.first_right:.0%} of those, and some listed term for {row.any_right:.0%}."
        ]
    if pd.notna(row.specific_precision):
        sentences.append(
            f"{row.specific_confirmed:.0%} of the proteins get a confirmed specific term, at "
            f"{row.specific_precision:.0%} precision."
        )
    if pd.notna(row.lead_precision):
        sentences.append(
            f"{row.lead_confirmed:.0%} get a confirmed lead beyond their inferred terms, at "
            f"{row.lead_precision:.0%} precision."
        )
    if pd.notna(row.decoys_listed):
        sentences.append(f"{row.decoys_listed:.0%} of random sequences get a list.")
    if pd.notna(row.seed_agreement):
        sentences.append(
            f"Another seed gives the same first term in {row.seed_agreement:.0%} of the lists."
        )
    return " ".join(sentences)


def _describe_missing_evidence(rows: pd.DataFrame) -> str:
    """Return how much of the best method's Fmax range over the datasets is due to missing data.

    In one aspect's `rows`, `missing` counts the test proteins on which a dataset has no evidence,
    and `shared_fmax` is the Fmax on those that all datasets cover. The result is "" if the worst
    dataset misses none, or if there is one dataset, in which case both columns are absent.
    """
    best_method = rows.method[rows.fmax.idxmax()]
    rows = rows[rows.method == best_method].sort_values("fmax")
    worst, best = rows.iloc[0], rows.iloc[-1]
    if not worst.get("missing"):
        return ""
    difference = best.fmax - worst.fmax
    shared_difference = best.shared_fmax - worst.shared_fmax
    explained_part = "most" if shared_difference < difference / 2 else "less than half"
    return (
        f"{worst.dataset} has no evidence on {worst.missing:,} of these proteins, which explains "
        f"{explained_part} of its gap to {best.dataset}: on those that all datasets have, the gap "
        f"is {shared_difference:.3f} and not {difference:.3f}."
    )


def _describe_calibration(rows: pd.DataFrame) -> str:
    """Return whether the scores of the calibrated methods can be read as probabilities."""
    sentences = []
    for method, method_rows in rows.groupby("method", sort=False):
        errors = method_rows.calibration_error.dropna()
        # Benchmarks also evaluate methods that are not in the registry.
        if errors.empty or method not in METHODS or not METHODS[method].is_calibrated:
            continue
        is_acceptable = errors.max() <= _MAX_ACCEPTABLE_CALIBRATION_ERROR
        advice = "take them at face value" if is_acceptable else "use them only to rank"
        sentences.append(
            f"The {method}'s probabilities are off by {errors.max():.2f} on average, so for "
            f"proteins like these {advice}."
        )
    if not sentences:
        return "None of these scores is a probability."
    return " ".join(sentences)
