"""Penalized logistic regression, for the small linear models that calibrate scores."""

import numpy as np
from scipy.special import expit

from graphkit.utils.arrays import Floats, Mask

_MAX_ITERATIONS = 50
# Both apply to the largest change of a coefficient in one iteration.
_MAX_STEP = 1
_TOLERANCE = 1e-4


def fit_logistic_regression(
    features: Floats,
    targets: Floats | Mask,
    penalty: Floats,
    weights: Floats | float = 1,
    offsets: Floats | float = 0,
) -> Floats:
    """Return the `b` that minimizes the log loss of expit(offsets + features @ b) + b'Pb / 2.

    This is Newton's method, with a limit on the step.

    Args:
        features: Shape (examples, features). There is no implicit intercept.
        targets: Each example's class, or its fraction of positives.
        penalty: The matrix P, shape (features, features).
        weights: Each example's weight in the loss.
        offsets: Each example's logit if `b` is zero.

    Examples:
        An intercept converges to the log-odds of the positives:

        >>> targets = np.array([True, True, True, False])
        >>> intercept = fit_logistic_regression(np.ones((4, 1)), targets, penalty=np.zeros((1, 1)))
        >>> np.exp(intercept).round(3).tolist()
        [3.0]
    """
    coefficients = np.zeros(features.shape[1])
    for _ in range(_MAX_ITERATIONS):
        probabilities = expit(offsets + features @ coefficients)
        gradient = (weights * (probabilities - targets)) @ features + penalty @ coefficients
        scaled = features * np.sqrt(weights * probabilities * (1 - probabilities))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + penalty, gradient)
        step_size = np.abs(step).max()
        coefficients -= step * (_MAX_STEP / max(step_size, _MAX_STEP))
        if step_size < _TOLERANCE:
            break
    return coefficients
