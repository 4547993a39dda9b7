"""The PCA projection of feature vectors."""

import numpy as np

from graphkit.evidence.neighbors.spaces import PcaProjection


def test_projection_of_a_row_is_independent_of_its_batch():
    """Dask and local runs use different batches, and must give the same scores."""
    rows = np.random.default_rng(0).normal(size=(200, 444)).astype(np.float32)
    is_present = np.ones(len(rows), bool)
    dimension_count = 128
    projection = PcaProjection.fit(rows, is_present, dimension_count)

    expected = projection(rows.copy(), is_present)

    for batch in slice(0, 1), slice(5, 18), slice(64, 200):
        actual = projection(rows[batch].copy(), is_present[batch])
        np.testing.assert_array_equal(actual, expected[batch])
