"""Tests of the dot-product intrinsic."""

import numpy as np
import pytest
from numba import TypingError, njit

from graphkit.utils.simd import compute_dot_product


@njit
def call_dot_product(left, right):
    return compute_dot_product(left, right)


def test_dot_product_reads_exactly_the_length_of_left():
    # Small integers, so that every order of addition gives the exact result.
    left, right = np.random.default_rng(0).integers(1, 9, (2, 100)).astype(np.float32)

    for length in range(len(left) + 1):
        assert call_dot_product(left[:length], right) == left[:length] @ right[:length]


@pytest.mark.parametrize("right", [np.ones(8), np.ones(16, np.float32)[::2]])
def test_dot_product_rejects_float64_and_strided_arrays(right):
    with pytest.raises(TypingError):
        call_dot_product(np.ones(8, np.float32), right)
