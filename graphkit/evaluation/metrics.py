"""Protein-centric metrics (CAFA), term-centric metrics (Chua and others), and the bootstrap.

A protein-centric metric averages over the test proteins, as in the CAFA function prediction
challenge. A term-centric metric measures how well one GO term's scores rank the proteins.

Notation: protein i has the true terms T_i, and the predicted terms P_i(t) whose score is at least
the threshold t. There are n proteins, of which m(t) have a predicted term.

    coverage(t)  = m(t) / n
    precision(t) = sum_i (|P_i(t) & T_i| / |P_i(t)|) / m(t)
    recall(t)    = sum_i (|P_i(t) & T_i| / |T_i|) / n
    F(t)         = 2 precision(t) recall(t) / (precision(t) + recall(t))
    Fmax         = max_t F(t)

The weighted forms replace the size of a set of terms by its total information accretion, IA, which
is the information in bits that a term adds to its parents:

    ru(t) = sum_i IA(T_i - P_i(t)) / n      remaining uncertainty
    mi(t) = sum_i IA(P_i(t) - T_i) / n      misinformation
    S(t)  = sqrt(ru(t)^2 + mi(t)^2)         semantic distance
    Smin  = min_t S(t)

The expected calibration error is over the N predictions that score at least 0.1, in bins b of
width 0.1:

    ECE = sum_b |sum of the scores in b - true positives in b| / N
"""

import numpy as np
import pandas as pd

from graphkit.evaluation.counts import (
    PREDICTED_BITS,
    PREDICTED_COUNT,
    SCORE_SUM,
    SCORE_THRESHOLDS,
    TRUE_POSITIVE_BITS,
    TRUE_POSITIVE_COUNT,
    GroundTruth,
    PredictionCounts,
)
from graphkit.utils.arrays import Floats, Mask
from graphkit.utils.jit import jit_kernel
from graphkit.utils.parallel import use_single_blas_thread

BOOTSTRAP_SAMPLE_COUNT = 500
# The first histogram bin of each calibration bin: scores from 0.1, from 0.2, and so on.
_CALIBRATION_BIN_STARTS = np.arange(10, 100, 10)


def draw_bootstrap_weights(item_count: int, seed: int) -> Floats:
    """Return how often each item occurs in each bootstrap sample.

    Returns:
        Shape (1 + `BOOTSTRAP_SAMPLE_COUNT`, `item_count`). Row 0 is all ones: the original data.
    """
    rng = np.random.default_rng(seed)
    samples = rng.integers(max(item_count, 1), size=(BOOTSTRAP_SAMPLE_COUNT, item_count))
    sample_weights = (np.bincount(sample, minlength=item_count) for sample in samples)
    return np.array([np.ones(item_count), *sample_weights], np.float32)


class ProteinCentricMetrics:
    """CAFA's metrics for any weighting of the test proteins. The module docstring defines them.

    Each protein's summand in each metric is precomputed, so all bootstrap samples together cost
    one matrix product per metric. The products use one BLAS thread, so that the result does not
    depend on the number of cores.
    """

    def __init__(self, ground_truth: GroundTruth, counts: PredictionCounts) -> None:
        cumulative = _sum_at_or_above_thresholds(counts.histogram)
        predicted_count = cumulative[..., PREDICTED_COUNT]
        predicted_bits = cumulative[..., PREDICTED_BITS]
        true_positive_count = cumulative[..., TRUE_POSITIVE_COUNT]
        true_positive_bits = cumulative[..., TRUE_POSITIVE_BITS]
        true_count = np.diff(ground_truth.matrix.indptr)[:, None]
        true_bits = (ground_truth.matrix @ ground_truth.information_accretion)[:, None]

        summands = {
            "has_prediction": predicted_count > 0,
            "precision": _divide_or_zero(true_positive_count, predicted_count),
            "recall": _divide_or_zero(true_positive_count, true_count),
            "weighted_has_prediction": predicted_bits > 0,
            "weighted_precision": _divide_or_zero(true_positive_bits, predicted_bits),
            "weighted_recall": _divide_or_zero(true_positive_bits, true_bits),
            "remaining_uncertainty": true_bits - true_positive_bits,
            "misinformation": predicted_bits - true_positive_bits,
        }
        self._summands = {name: values.astype(np.float32) for name, values in summands.items()}

        mean_false_negatives = (true_count - true_positive_count).mean(axis=0)
        mean_false_positives = (predicted_count - true_positive_count).mean(axis=0)
        self._unweighted_distance = np.hypot(mean_false_negatives, mean_false_positives)
        # Shape (proteins, calibration bins, statistics).
        self._calibration_bins = np.add.reduceat(counts.histogram, _CALIBRATION_BIN_STARTS, axis=1)

    def compute_curves(self, weights: Floats) -> dict[str, Floats]:
        """Return coverage, S, and plain and weighted precision, recall and F at each threshold.

        Args:
            weights: Shape (samples, proteins). How often each protein occurs in each sample.

        Returns:
            By column name of `Evaluation.thresholds`, an array of shape (samples, thresholds).
        """
        weights = weights.astype(np.float32, copy=False)
        with use_single_blas_thread():
            sums = {
                name: (weights @ values).astype(float) for name, values in self._summands.items()
            }
        protein_count = np.maximum(weights.sum(axis=1, keepdims=True), 1)
        curves = {
            "coverage": sums["has_prediction"] / protein_count,
            "s": np.hypot(sums["remaining_uncertainty"], sums["misinformation"]) / protein_count,
        }
        for prefix in "", "weighted_":
            precision = _divide_or_zero(sums[f"{prefix}precision"], sums[f"{prefix}has_prediction"])
            recall = sums[f"{prefix}recall"] / protein_count
            curves[f"{prefix}precision"] = precision
            curves[f"{prefix}recall"] = recall
            curves[f"{prefix}f"] = _divide_or_zero(2 * precision * recall, precision + recall)
        return curves

    def compute_metrics(self, weights: Floats) -> dict[str, Floats]:
        """Return Fmax, weighted Fmax, Smin, coverage at the lowest threshold, and ECE.

        Args:
            weights: Shape (samples, proteins). How often each protein occurs in each sample.

        Returns:
            By column name of `Evaluation.summary`, one value for each sample.
        """
        curves = self.compute_curves(weights)
        return {
            "fmax": curves["f"].max(axis=1),
            "weighted_fmax": curves["weighted_f"].max(axis=1),
            "smin": _compute_smin(curves["s"], curves["coverage"]),
            "coverage": curves["coverage"][:, 0],
            "calibration_error": self._compute_calibration_error(weights),
        }

    def compute_point_metrics(self) -> dict[str, float]:
        """Return the metrics that have no confidence interval.

        These are the threshold, precision and recall at Fmax, and Smin with all term weights 1.
        """
        protein_count = len(self._calibration_bins)
        curves = self.compute_curves(np.ones((1, protein_count)))
        fmax_index = int(curves["f"][0].argmax())
        unweighted_smin = _compute_smin(self._unweighted_distance[None], curves["coverage"])
        return {
            "threshold": round(float(SCORE_THRESHOLDS[fmax_index]), 2),
            "precision": float(curves["precision"][0, fmax_index]),
            "recall": float(curves["recall"][0, fmax_index]),
            "unweighted_smin": float(unweighted_smin[0]),
        }

    def build_calibration_table(self) -> pd.DataFrame:
        """Return the reliability diagram: one row for each non-empty bin of scores.

        The columns are the count `predictions`, their mean `score`, and their precision `right`.
        """
        totals = self._calibration_bins.sum(axis=0)
        prediction_counts = totals[:, PREDICTED_COUNT]
        table = pd.DataFrame(
            {
                "predictions": prediction_counts.astype(int),
                "score": _divide_or_zero(totals[:, SCORE_SUM], prediction_counts),
                "right": _divide_or_zero(totals[:, TRUE_POSITIVE_COUNT], prediction_counts),
            }
        )
        return table[prediction_counts > 0]

    def _compute_calibration_error(self, weights: Floats) -> Floats:
        """Return the ECE of each sample, or NaN if it has no score of at least 0.1."""
        bins = self._calibration_bins
        residuals = bins[..., SCORE_SUM] - bins[..., TRUE_POSITIVE_COUNT]
        with use_single_blas_thread():
            total_errors = np.abs(weights @ residuals).sum(axis=1)
            prediction_counts = weights @ bins[..., PREDICTED_COUNT].sum(axis=1)
        mean_errors = _divide_or_zero(total_errors, prediction_counts)
        return np.where(prediction_counts > 0, mean_errors, np.nan)


def compute_micro_precision_recall(
    scores: Floats, is_positive: Mask, max_points: int = 200
) -> pd.DataFrame:
    """Return the micro-averaged precision-recall curve of Chua and others (2007).

    All protein-term pairs are pooled: precision = TP / (TP + FP), and recall = TP / (TP + FN).

    Args:
        scores: Shape (terms, proteins). A score of 0 is not a prediction.
        is_positive: The labels, of the same shape.
        max_points: The thresholds are this many quantiles of the true positives' scores.

    Returns:
        The columns `threshold`, `precision` and `recall`, by descending threshold.

    Examples:
        >>> scores = np.array([[0.9, 0.6], [0.4, 0.2]])
        >>> is_positive = np.array([[True, False], [True, False]])
        >>> compute_micro_precision_recall(scores, is_positive).round(2)
           threshold  precision  recall
        0        0.9       1.00     0.5
        1        0.4       0.67     1.0
    """
    is_predicted = scores > 0
    predicted_scores = np.sort(scores[is_predicted])
    positive_scores = np.sort(scores[is_predicted & is_positive])
    if not len(positive_scores):
        return pd.DataFrame({"threshold": [], "precision": [], "recall": []})

    quantile_indices = np.linspace(0, len(positive_scores) - 1, max_points).astype(int)
    thresholds = np.unique(positive_scores[quantile_indices])[::-1]
    true_positive_counts = len(positive_scores) - np.searchsorted(positive_scores, thresholds)
    predicted_counts = len(predicted_scores) - np.searchsorted(predicted_scores, thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "precision": true_positive_counts / predicted_counts,
            "recall": true_positive_counts / is_positive.sum(),
        }
    )


@jit_kernel
def compute_auroc_and_average_precision(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats]:
    """Return the area under the ROC curve and the average precision of each row.

        AUROC = U / (positives * negatives)
        AP    = mean over the positives p of TP(p) / (TP(p) + FP(p))

    U is the Mann-Whitney statistic: the number of pairs in which the positive scores higher than
    the negative, with a tie counted as 1/2. TP(p) and FP(p) count the scores at or above p's.

    Positives are few, so only they are sorted, and each negative is ranked by binary search.

    Args:
        scores: Shape (rows, items).
        is_positive: The labels, of the same shape.

    Returns:
        Two arrays of shape (rows,), with NaN for a row that has no positive or no negative.
    """
    auroc = np.full(len(scores), np.nan)
    average_precision = np.full(len(scores), np.nan)
    for row in range(len(scores)):
        positive_scores = np.sort(scores[row][is_positive[row]])
        positive_count = len(positive_scores)
        negative_count = scores.shape[1] - positive_count
        if not (positive_count and negative_count):
            continue

        u_statistic = 0.0
        # Entry k counts the negatives whose score reaches that of exactly k positives.
        negatives_by_rank = np.zeros(positive_count + 1)
        for score, label in zip(scores[row], is_positive[row]):  # noqa: B905
            if label:
                continue
            if score < positive_scores[0]:
                u_statistic += positive_count
                continue
            upper_rank = np.searchsorted(positive_scores, score, side="right")
            lower_rank = upper_rank
            if positive_scores[upper_rank - 1] == score:
                lower_rank = np.searchsorted(positive_scores[:upper_rank], score)
            u_statistic += positive_count - (upper_rank + lower_rank) / 2
            negatives_by_rank[upper_rank] += 1

        # For each positive in ascending order: the negatives and positives that score as high.
        false_positives = np.cumsum(negatives_by_rank[::-1])[::-1][1:]
        true_positives = positive_count - np.searchsorted(positive_scores, positive_scores)
        auroc[row] = u_statistic / (positive_count * negative_count)
        average_precision[row] = np.mean(true_positives / (true_positives + false_positives))
    return auroc, average_precision


def _sum_at_or_above_thresholds(histogram: Floats) -> Floats:
    """Return the totals at or above each threshold, shape (proteins, thresholds, statistics).

    Bin k has the scores that reach exactly k thresholds, so these are the suffix sums from bin 1.
    """
    descending_bins = histogram[:, :0:-1]
    return np.cumsum(descending_bins, axis=1)[:, ::-1]


def _compute_smin(distances: Floats, coverage: Floats) -> Floats:
    """Return each row's minimum of `distances`, which has the shape (samples, thresholds).

    As in CAFA, thresholds without any prediction are skipped, unless no threshold has one.
    """
    has_no_predictions = coverage[:, :1] == 0
    return np.where((coverage > 0) | has_no_predictions, distances, np.inf).min(axis=1)


def _divide_or_zero(numerator: Floats, denominator: Floats) -> Floats:
    quotient = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=quotient, where=denominator > 0)
