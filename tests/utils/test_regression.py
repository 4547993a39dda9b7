"""Logistic regression, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import expit
lazy from sklearn.linear_model import LogisticRegression

from graphkit.utils.regression import fit_logistic_regression


@pytest.mark.parametrize("seed", range(3))
def test_coefficients_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    features, weights = rng.normal(size=(500, 4)), rng.random(500)
    targets = rng.random(500) < expit(features @ rng.normal(0, 3, 4))
    expected = LogisticRegression(alpha=2, fit_intercept=False, tol=1e-10)
    expected.fit(features, targets, sample_weight=weights)

    coefficients = fit_logistic_regression(features, targets, 2 * np.eye(4), weights)

    assert coefficients == pytest.approx(expected.coef_[0], abs=1e-4)
