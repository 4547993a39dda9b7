"""Detection of non-sample columns and of zeros for missing values, in synthetic matrices."""

import numpy as np
import pytest

from graphkit.evidence.profile_cleaning import (
    has_zeros_for_missing_values,
    match_non_sample_columns,
)

RNG = np.random.default_rng(0)
SHAPE = 300, 40
LIBRARY_SIZES = np.where(np.arange(40) < 3, 10, 1)
COUNTS = RNG.poisson(RNG.lognormal(3, 2, (300, 1)) * LIBRARY_SIZES)
# Most proteins elute in fraction 5.
PEAK_FRACTIONS = np.where(RNG.random((300, 1)) < 0.7, 5, RNG.integers(40, size=(300, 1)))
ELUTIONS = np.exp(-((np.arange(40) - PEAK_FRACTIONS) ** 2) / 4) + RNG.random(SHAPE) / 1000
MATRICES = {
    "counts": COUNTS,
    "log counts": np.log2(1 + COUNTS),
    "unskewed counts": RNG.poisson(100 * LIBRARY_SIZES, SHAPE) * (RNG.random(SHAPE) > 0.1),
    "sparse log counts": np.log2(1 + RNG.poisson(0.2, SHAPE)),
    "co-fractionation": (ELUTIONS * RNG.lognormal(12, 2, (300, 1))).round(),
    "normalized co-fractionation": ELUTIONS,
    "centred": RNG.normal(size=SHAPE).round(1),
    "zeros": np.zeros(SHAPE),
}


@pytest.mark.parametrize("name", MATRICES)
def test_samples_and_true_zeros_are_kept(name):
    values = MATRICES[name].astype(np.float32)
    assert not match_non_sample_columns(values).any()
    assert not has_zeros_for_missing_values(values)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("centred", 100, 3000), ("centred", 9606, 9606), ("log counts", 1, 1e5), ("counts", -3, 3)],
)
def test_non_sample_columns_are_matched(name, low, high):
    columns = np.random.default_rng(1).uniform(low, high, (300, 2))
    is_matched = match_non_sample_columns(np.hstack([columns, MATRICES[name]]))
    assert np.flatnonzero(is_matched).tolist() == [0, 1]
