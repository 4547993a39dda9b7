"""Where compiled kernels are cached."""

import os
import subprocess
import sys

import pytest

CALL_KERNEL = (
    "import numpy; from graphkit.evidence.neighbors.top_k import find_top_k_indices; "
    "find_top_k_indices(numpy.ones(3, 'f'), 1)"
)
# Without cache locators, numba behaves as if no directory were writable.
DISABLE_CACHE = "import numba.core.caching as c; c.CacheImpl._locator_classes = []; "


@pytest.mark.extended
def test_kernels_are_cached_in_the_cache_directory_and_run_without_one(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    subprocess.run(
        [sys.executable, "-c", CALL_KERNEL],
        env=environment | {"GRAPHKIT_CACHE": str(tmp_path)},
        check=True,
    )

    assert list((tmp_path / "compiled").rglob("top_k.find_top_k_indices*.nbi"))
    subprocess.run([sys.executable, "-c", DISABLE_CACHE + CALL_KERNEL], env=environment, check=True)
