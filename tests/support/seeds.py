"""Seeds for property tests whose cases are too slow to run all of them every time."""

import pytest

_QUICK_SEED_COUNT = 10


def list_seeds(count):
    """Return `count` seeds as parameters, of which all but the first few are marked `slow`."""
    return [
        pytest.param(seed, marks=pytest.mark.slow if seed >= _QUICK_SEED_COUNT else ())
        for seed in range(count)
    ]
