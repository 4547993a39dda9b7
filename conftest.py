"""Process-wide test settings. This file is loaded before graphkit is imported."""

import gc
import os
from pathlib import Path

import pytest

# The tests and their subprocesses share one numba cache, so each kernel compiles once.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).with_name(".pytest_cache") / "numba"))
# The test servers are short-lived and share two cores. These options save a third of their
# CPU time. `.ci/run` checks the wheel against a server with the default options.
_JAVA_OPTIONS = [
    "+UnlockDiagnosticVMOptions",
    "-BytecodeVerificationRemote",
    "-UseG1GC",
    "+UseSerialGC",
    "TieredStopAtLevel=1",
    "Tier3InvocationThreshold=200",
    "Tier3MinInvocationThreshold=100",
    "Tier3CompileThreshold=2000",
]
os.environ.setdefault("_JAVA_OPTIONS", " ".join(f"-XX:{option}" for option in _JAVA_OPTIONS))
# As on the command line, the many objects that imports create are not worth collecting often.
gc.set_threshold(200_000)

# A test that requests one of these fixtures, directly or not, gets the marker.
_FIXTURES_BY_MARKER = {
    "neo4j": {
        "dataset_name",
        "dataset_for_method",
        "full_dataset",
        "html_escape_dataset",
        "reference_dataset",
        "run_cli",
        "synthetic_dataset",
        "worked_example_dataset",
    },
    "browser": {"page"},
    "real_data": {"real_data_directory"},
}
_NON_UNIT_MARKERS = {*_FIXTURES_BY_MARKER, "extended", "slow"}
_SLOWEST_MODULES = "test_faults", "test_docs", "test_local_server", "test_real_yeast"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Add the markers that fixtures imply and `unit`, and schedule the slowest modules first."""
    for item in items:
        for marker, fixture_names in _FIXTURES_BY_MARKER.items():
            if fixture_names.intersection(item.fixturenames):
                item.add_marker(marker)
        if _NON_UNIT_MARKERS.isdisjoint(marker.name for marker in item.iter_markers()):
            item.add_marker("unit")
    items.sort(key=lambda item: item.path.stem not in _SLOWEST_MODULES)
