"""The conjugate gradient solver of the local ridge regression."""

import numpy as np
from pytest import approx

from graphkit.methods.ensemble.ridge import solve_ridge


def test_solve_ridge_matches_a_direct_solver():
    query_count, neighbor_count = 3, 40
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(query_count, neighbor_count, 12)).astype(np.float32) / 4
    gram_matrices = vectors @ vectors.transpose(0, 2, 1)
    similarities = vectors[..., 0].copy()
    neighbors = np.zeros((query_count, neighbor_count), np.int32)
    regularized = gram_matrices + np.eye(neighbor_count)
    expected = np.linalg.solve(regularized, similarities[..., None])[..., 0]

    assert solve_ridge(gram_matrices, similarities, neighbors) == approx(expected, abs=1e-3)
