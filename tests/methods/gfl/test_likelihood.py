"""GFL's likelihood of a protein with several uncertain annotations."""

import numpy as np
from pytest import approx

from graphkit.methods.gfl.likelihood import compute_expected_maximum


def test_expected_maximum_matches_a_manual_calculation():
    # One protein with two annotations, and three hypotheses.
    term_likelihoods = np.array([[4, 1, 2], [2, 3, 2]], np.float32)
    confidences = np.array([0.5, 0.8], np.float32)
    indptr, terms = np.array([0, 2]), np.array([0, 1])

    [actual] = compute_expected_maximum(term_likelihoods, indptr, terms, confidences)

    # The higher likelihood counts if its annotation is correct, and otherwise the lower one if
    # that is. Both are wrong with probability 0.1, and the likelihood is then 1.
    expected = [0.5 * 4 + 0.5 * 0.8 * 2 + 0.1, 0.8 * 3 + 0.2 * 0.5 * 1 + 0.1, 0.9 * 2 + 0.1]
    assert actual == approx(expected)
