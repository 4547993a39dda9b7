"""Fixtures for the tests of downloads and proxies."""

import os

import pytest


@pytest.fixture
def isolate_downloads(monkeypatch, tmp_path):
    """Use an empty download cache, and ignore the machine's proxy variables."""
    monkeypatch.setenv("GRAPHKIT_CACHE", str(tmp_path))
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
