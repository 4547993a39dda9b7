"""Probability calibration: a monotonic, piecewise-linear shift of the classifiers' logits.

This is the ensemble's last step. The classifiers return a logit (log-odds) for each *pair* of a
protein and a GO term. After calibration, about 30% of the pairs that score 0.3 are true.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.methods.base import BATCH_SIZE
from graphkit.model import Labels
from graphkit.utils.arrays import Floats, Indices, find_true_cells, get_row_indices
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.regression import fit_logistic_regression
from graphkit.utils.serialization import Serializable

# In logits. The shift is linear between the knots and constant beyond them.
_KNOTS = np.array([-3.0, -1, 1, 3])
# Keeps a prediction below 1, which is the score of an experimental annotation in `annotate`.
_MAX_LOGIT = 7
# Pairs with a lower score are left out of the fit.
_MIN_SCORE = 0.03
# The histogram's bins, of equal width over the scores from 0 to 1.
_BIN_COUNT = 200
# Shrinks the shifts towards 0, which leaves the logits unchanged.
_L2_PENALTY = 5
# The shift may fall by at most this much per logit, so that the calibrated score keeps rising.
_MAX_DOWNWARD_SLOPE = 0.9


@dataclass(frozen=True, eq=False)
class CalibrationCurve(Serializable):
    """The map from a logit x to the probability expit(x + shift(x)). It preserves order.

    Attributes:
        shifts: The shift at each knot.

    Examples:
        A shift of -1 at every knot maps the logit 1 to expit(0):

        >>> curve = CalibrationCurve(shifts=np.full(4, -1.0))
        >>> curve(np.array([0.0, 1.0, 2.0])).round(2).tolist()
        [0.27, 0.5, 0.73]
    """

    shifts: Floats

    @classmethod
    def fit(cls, histogram: Floats, smoothing: float) -> CalibrationCurve:
        """Fit the shifts by penalized logistic regression.

        Args:
            histogram: The counts of all pairs and of the true pairs by score, shape (2, bins).
            smoothing: The penalty on the shifts' second differences, in units of pairs.
        """
        pair_counts, positive_counts = histogram
        bin_logits = logit((np.arange(_BIN_COUNT) + 0.5) / _BIN_COUNT)
        basis = _build_spline_basis(bin_logits)
        shifts = fit_logistic_regression(
            basis,
            positive_counts / np.where(pair_counts > 0, pair_counts, 1),
            _build_penalty_matrix(smoothing),
            weights=pair_counts,
            offsets=bin_logits,
        )
        return cls(_limit_downward_slope(shifts))

    def __call__(self, logits: Floats) -> Floats:
        """Return the calibrated probabilities of `logits`, in the same dtype."""
        shifted = logits + np.interp(logits, _KNOTS, self.shifts).astype(logits.dtype)
        return expit(np.minimum(shifted, _MAX_LOGIT))


def compute_score_histogram(
    logits: sparse.csr_array,
    labels: Labels,
    ground_truth: sparse.csr_array,
    protein_weights: Floats,
) -> Floats:
    """Count (protein, term) pairs by score, after propagating the scores up the ontology.

    Propagating first calibrates the scores as they are reported.

    Args:
        logits: Shape (proteins, terms).
        labels: Supplies the terms and their hierarchy.
        ground_truth: Boolean, shape (proteins, terms).
        protein_weights: The weight of each protein's pairs.

    Returns:
        Shape (2, bins): the weighted counts of all pairs, and those of the true pairs.
    """

    def count_batch(batch: Indices) -> Floats:
        batch_logits, batch_truth = logits[batch], ground_truth[batch]
        scores = np.zeros((len(labels.terms), len(batch)))
        scores[batch_logits.indices, get_row_indices(batch_logits)] = expit(batch_logits.data)
        labels.propagate_scores(scores)

        scored_pairs = find_true_cells(scores >= _MIN_SCORE)
        true_pairs = batch_truth.indices, get_row_indices(batch_truth)
        counts = []
        for terms, proteins in (scored_pairs, true_pairs):
            pair_scores = scores[terms, proteins]
            pair_weights = protein_weights[batch][proteins] * (pair_scores >= _MIN_SCORE)
            bins = (pair_scores * _BIN_COUNT).astype(int).clip(0, _BIN_COUNT - 1)
            counts.append(np.bincount(bins, pair_weights, minlength=_BIN_COUNT))
        return np.array(counts)

    batches = split_batches(np.arange(ground_truth.shape[0]), BATCH_SIZE)
    return sum(map_in_threads(count_batch, batches), start=np.zeros((2, _BIN_COUNT)))


def _build_spline_basis(logits: Floats) -> Floats:
    """Return the weight of each knot in the linear interpolation, shape (logits, knots)."""
    return np.array([np.interp(logits, _KNOTS, row) for row in np.eye(len(_KNOTS))]).T


def _build_penalty_matrix(smoothing: float) -> Floats:
    """Return the quadratic penalty on the shifts' curvature and size, shape (knots, knots)."""
    identity = np.eye(len(_KNOTS))
    second_differences = np.diff(identity, n=2, axis=0)
    return smoothing * second_differences.T @ second_differences + _L2_PENALTY * identity


def _limit_downward_slope(shifts: Floats) -> Floats:
    """Raise `shifts` so that they fall by at most `_MAX_DOWNWARD_SLOPE` per logit."""
    trend = _MAX_DOWNWARD_SLOPE * _KNOTS
    return np.maximum.accumulate(shifts + trend) - trend
