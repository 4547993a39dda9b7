"""Top-k selection, compared with sorting."""

import numpy as np
import pytest

from graphkit.evidence.neighbors.top_k import find_top_k_indices


@pytest.mark.parametrize("k", [1, 2, 7, 8, 200, 900])
@pytest.mark.parametrize("scale", [1, 1e-3, 1e-7])
def test_top_k_indices_match_sorting(k, scale):
    values = np.random.default_rng(k).normal(size=1000).astype(np.float32)
    # A small scale makes the positive values differ only in their lowest bits.
    values = np.where(values > 0, 1 + values * np.float32(scale), values)

    indices = find_top_k_indices(values, k)

    assert len(set(indices)) == len(indices)
    assert sorted(values[indices]) == sorted(values[values > 0])[-k:]
