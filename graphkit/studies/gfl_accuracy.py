"""Llewellyn, Figure 3: top-1 accuracy against coverage for GFL and two voting baselines.

GFL (Llewellyn and Eisenberg, 2008) is a Bayesian classifier that assigns a *class*, a general GO
term, to a *target* protein from the proteins linked to it by *zorch*, a random-walk proximity. The
baselines let the same proteins vote. At a *coverage* of 25%, accuracy is measured on the quarter
of the targets whose best class scores highest.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.evaluation.metrics import draw_bootstrap_weights
from graphkit.evaluation.results import compute_confidence_interval
from graphkit.methods import Settings
from graphkit.model import ASPECTS, Proteome
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column, concat_results
from graphkit.studies.gfl_cross_validation import (
    UNIFORM_PRIOR,
    CrossValidationResult,
    FoldFit,
    cross_validate,
    score_with_uniform_prior,
)
from graphkit.utils.arrays import Floats, Indices, Mask

COVERAGE_PERCENTS = np.arange(5, 101, 5)
_REPORTED_COVERAGES = 0.1, 0.25, 0.5, 1
_BASELINE = "zorch-weighted vote"
_VOTE_PSEUDOCOUNT = 3
_COLUMNS = [
    *("dataset", "aspect", "entrant", "targets", "coverage"),
    *("accuracy", "low", "high"),
    *("gain", "gain_low", "gain_high"),
]


def run_study(study_input: StudyInput) -> StudyResult:
    """Compare GFL under four priors with two votes, and with GFL on shuffled annotations.

    Returns:
        One row per predictor (`entrant`) and coverage. `gain` is the paired difference in
        `accuracy` from the zorch-weighted vote, and both have the bounds of a 95% interval. The
        table has `_REPORTED_COVERAGES`, and the detail `curves` has all coverages.
    """
    rows = []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        curves, target_count = _compute_curves(proteome, aspect, study_input.settings)
        for predictor, curve in curves.items():
            gains = curve - curves[_BASELINE]
            for index, percent in enumerate(COVERAGE_PERCENTS):
                accuracy = compute_confidence_interval(curve[:, index])
                gain = compute_confidence_interval(gains[:, index])
                rows.append(
                    (name, aspect, predictor, target_count, percent / 100, *accuracy, *gain)
                )
    curve_table = concat_results([pd.DataFrame(rows, columns=_COLUMNS)])
    figure = draw_line_panels(
        add_panel_column(curve_table),
        panel_column="panel",
        series_column="entrant",
        x=("coverage", "Coverage"),
        y=("accuracy", "Top-1 accuracy"),
        panel_size=(6, 4),
        ylim=(0, 1),
    )
    table = curve_table[curve_table.coverage.isin(_REPORTED_COVERAGES)].reset_index(drop=True)
    return StudyResult(table, figure, {"curves": curve_table})


def _compute_curves(
    proteome: Proteome, aspect: str, settings: Settings
) -> tuple[dict[str, Floats], int]:
    """Return each predictor's bootstrapped accuracy curve, and the target count."""
    result = cross_validate(proteome, aspect, settings, _score_all_predictors)
    curves = {
        predictor: _bootstrap_accuracy(result, predictor, settings.seed)
        for predictor in result.outputs
    }
    shuffled_proteome = _shuffle_annotations(proteome, settings.seed)
    shuffled_result = cross_validate(shuffled_proteome, aspect, settings, score_with_uniform_prior)
    curves["shuffled targets"] = _bootstrap_accuracy(shuffled_result, UNIFORM_PRIOR, settings.seed)
    return curves, len(result.targets)


def _score_all_predictors(fit: FoldFit) -> dict[str, Floats]:
    """Return each predictor's scores for one fold, shape (targets, classes).

    GFL's prior is uniform, or derived from the target's terms in one or both other GO aspects.
    """
    log_likelihood = fit.compute_log_likelihood()
    other_aspects = [aspect for aspect in ASPECTS if aspect != fit.model.hypotheses.aspect]
    aspects_by_prior = {
        "both priors": other_aspects,
        **{f"{aspect} prior": [aspect] for aspect in other_aspects},
        "uniform prior": [],
    }
    scores = {
        f"GFL, {prior}": fit.compute_posteriors(log_likelihood, aspects)
        for prior, aspects in aspects_by_prior.items()
    }
    # Dividing a target's votes does not change its best class, only its rank among the targets.
    # These two divisors gave the baselines their highest accuracy curves.
    weighted_votes, total_weights = fit.sum_votes(weighted=True)
    scores[_BASELINE] = weighted_votes / np.sqrt(total_weights)[:, None]
    votes, link_counts = fit.sum_votes(weighted=False)
    scores["majority vote"] = votes / (link_counts + _VOTE_PSEUDOCOUNT)[:, None]
    return scores


def _bootstrap_accuracy(result: CrossValidationResult, predictor: str, seed: int) -> Floats:
    """Return the top-1 accuracy on the most confident targets, shape (samples, coverages).

    Sample 0 is the original data, and the others are bootstrap resamples of the targets.
    """
    is_correct = result.compute_hits(predictor)[:, 0]
    order = np.argsort(-result.outputs[predictor].max(axis=1), stable=True)
    sample_weights = draw_bootstrap_weights(len(is_correct), seed)[:, order]
    return _compute_prefix_accuracy(is_correct[order], sample_weights, COVERAGE_PERCENTS)


def _compute_prefix_accuracy(is_correct: Mask, sample_weights: Floats, percents: Indices) -> Floats:
    """Return the accuracy on the shortest prefix that covers each of `percents` of the targets.

    Examples:
        >>> is_correct, sample_weights = np.array([True, False, True, True]), np.ones((1, 4))
        >>> _compute_prefix_accuracy(is_correct, sample_weights, np.array([25, 50, 100])).tolist()
        [[1.0, 0.5, 0.75]]
    """
    cumulative_targets = np.cumsum(sample_weights, axis=1)
    cumulative_hits = np.cumsum(sample_weights * is_correct, axis=1)
    covered_counts = np.ceil(percents * len(is_correct) / 100)
    last_indices = np.array([np.searchsorted(row, covered_counts) for row in cumulative_targets])
    hit_counts = np.take_along_axis(cumulative_hits, last_indices, axis=1)
    target_counts = np.take_along_axis(cumulative_targets, last_indices, axis=1)
    return (hit_counts / target_counts).astype(float)


def _shuffle_annotations(proteome: Proteome, seed: int) -> Proteome:
    """Return `proteome` with the annotations permuted among the proteins of its network."""
    permutation = np.arange(len(proteome.proteins))
    connected_proteins = np.flatnonzero(proteome.network.degree)
    permutation[connected_proteins] = np.random.default_rng(seed).permutation(connected_proteins)
    rows = proteome.annotations.rows
    shuffled_rows = rows.assign(protein=permutation[rows.protein])
    return replace(proteome, annotations=replace(proteome.annotations, rows=shuffled_rows))
