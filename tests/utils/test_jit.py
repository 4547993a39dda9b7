"""Tests of the JIT decorators: code must round identically however it was compiled or loaded."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit

from graphkit.utils.jit import jit_helper

TRAINING_SCRIPT = """
import numpy as np
from graphkit.methods.ensemble import mlp

# Many steps: a rounding difference in float64 seldom reaches the float32 weights.
rng = np.random.default_rng(0)
features = rng.normal(size=(100_000, 30)).astype(np.float32)
model = mlp.MlpClassifier.fit(features, rng.random(len(features)) < 0.2, seed=0)
print(len(mlp._train_member.stats.cache_hits), model.fingerprint)
"""


@pytest.mark.extended
def test_training_is_identical_with_cold_and_warm_numba_cache(tmp_path):
    def run_training():
        return subprocess.check_output(
            [sys.executable, "-c", TRAINING_SCRIPT],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            cwd=Path(__file__).parents[2],
            text=True,
        ).split()

    cold_hit_count, cold_fingerprint = run_training()
    warm_hit_count, warm_fingerprint = run_training()

    assert (cold_hit_count, warm_hit_count) == ("0", "1")
    assert cold_fingerprint == warm_fingerprint


def test_jit_helper_adds_in_source_order():
    @jit_helper
    def sum_values(values):
        total = np.float32(0)
        for index in range(len(values)):
            total += values[index]
        return total

    values = np.random.default_rng(0).normal(size=1000).astype(np.float32)

    assert njit(lambda values: sum_values(values))(values) == np.cumsum(values)[-1]
