"""A few rounds of the fault injection in tests/faults.py, against real processes."""

import os

import pytest

from tests import faults

pytestmark = [
    pytest.mark.neo4j,
    pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals"),
]


@pytest.fixture(autouse=True)
def ignore_external_server(monkeypatch):
    """The faults must never kill a server that the tests did not start."""
    monkeypatch.delenv("NEO4J_URI", raising=False)


@pytest.mark.parametrize("round_count", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_interrupted_write_leaves_the_old_or_the_new_revision(tmp_path, round_count):
    assert faults.interrupt_single_writers(tmp_path, round_count).total() == round_count


@pytest.mark.slow
def test_interrupted_load_does_not_damage_a_concurrent_load(tmp_path):
    assert faults.interrupt_concurrent_loads(tmp_path, 1).total() == 1
