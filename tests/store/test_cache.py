"""The disk cache."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.model.cache import PersistentKey
from graphkit.store.cache import DiskCache, get_revision_directory
from tests.support.synthetic_data import write_random_dataset

ARRAY_BYTES = 400_000


@dataclass(frozen=True)
class NamedKey(PersistentKey):
    name: str


@pytest.fixture(name="cache_root")
def use_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHKIT_CACHE", str(tmp_path))
    return tmp_path / "datasets"


def make_random_bytes(seed):
    return np.random.default_rng(seed).integers(256, size=ARRAY_BYTES, dtype=np.uint8)


def get_value(revision, name, value):
    """Return what a new process would get: the cached value, or else `value`."""
    return DiskCache(get_revision_directory(revision)).get_or_compute(NamedKey(name), lambda: value)


def get_total_size(directory):
    return sum(path.stat().st_size for path in directory.rglob("*.z*"))


def set_last_use(directory, timestamp):
    for path in directory.iterdir():
        os.utime(path, (timestamp, timestamp))


def test_equal_arrays_are_stored_once_and_read_separately(cache_root):
    table = pd.DataFrame({"name": ["RAD51"] * 50_000})
    get_value("r", "first", {"a": make_random_bytes(0), "b": [table, make_random_bytes(1)]})
    get_value("r", "second", (make_random_bytes(0), make_random_bytes(0)))

    first, second = get_value("r", "first", None), get_value("r", "second", None)

    assert get_total_size(cache_root) < 2.5 * ARRAY_BYTES
    assert first["b"][0].equals(table)
    assert np.array_equal(first["b"][1], make_random_bytes(1))
    assert np.array_equal([first["a"], *second], [make_random_bytes(0)] * 3)
    assert not np.shares_memory(*second)


@pytest.mark.parametrize("offset", [ARRAY_BYTES // 2, -1])
def test_corrupt_array_is_computed_and_written_again(cache_root, offset):
    get_value("r", "array", [make_random_bytes(0), "original"])
    (path,) = cache_root.rglob("*.zst")
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)

    assert get_value("r", "array", [make_random_bytes(0), "repaired"])[1] == "repaired"
    assert get_value("r", "array", None)[1] == "repaired"


def test_least_recently_used_files_are_evicted(cache_root, monkeypatch):
    for timestamp, revision in enumerate(["read again", "unused", "recent"]):
        get_value(revision, "array", [make_random_bytes(timestamp)])
        set_last_use(cache_root / revision, timestamp)
    get_value("read again", "array", None)
    monkeypatch.setenv("GRAPHKIT_CACHE_GB", str(3.001 * ARRAY_BYTES / 1e9 + 1e-6))

    get_value("new", "array", [make_random_bytes(3)])

    assert get_total_size(cache_root) <= 3.01 * ARRAY_BYTES
    assert get_value("read again", "array", None) and get_value("recent", "array", None)
    assert get_value("unused", "array", "computed") == "computed"


def test_process_keeps_its_own_files_over_the_limit(cache_root, monkeypatch):
    monkeypatch.setenv("GRAPHKIT_CACHE_GB", "0")
    get_value("r", "first", 1)
    get_value("r", "second", 2)

    assert get_value("r", "first", None) == 1


def test_invalid_size_limit_is_reported(cache_root, monkeypatch):
    monkeypatch.setenv("GRAPHKIT_CACHE_GB", "2GB")
    with pytest.raises(GraphkitError, match="GRAPHKIT_CACHE_GB must be a number, got '2GB'"):
        get_value("r", "first", 1)


def test_invalid_size_limit_fails_a_load_before_it_stores(dataset_name, tmp_path, monkeypatch):
    arguments = write_random_dataset(tmp_path, seed=0, protein_count=30)
    monkeypatch.setenv("GRAPHKIT_CACHE_GB", "2GB")

    with pytest.raises(GraphkitError, match="GRAPHKIT_CACHE_GB"):
        gk.load(dataset_name, **arguments)

    assert dataset_name not in set(gk.datasets().name)


def test_unwritable_cache_does_not_change_predictions(worked_example_dataset, write_file, run_cli):
    unwritable_directory = write_file("file", "") / "cache"  # Its parent is not a directory.
    command = "predict", worked_example_dataset.name

    output = run_cli(*command, GRAPHKIT_CACHE=str(unwritable_directory)).stdout

    assert output == run_cli(*command).stdout
