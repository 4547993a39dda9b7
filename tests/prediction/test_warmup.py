"""The cache that a load fills in the background must equal what a first prediction computes."""

import threading

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import DatabaseError
from graphkit.evidence.alignment import search
from graphkit.methods.ensemble import Ensemble
from graphkit.model import ASPECTS
from graphkit.prediction import warmup
from graphkit.store import cache, writer
from graphkit.store.reader import Revision
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    write_full_dataset,
    write_reference_dataset,
)

FIT_TIMEOUT_SECONDS = 200
PROTEIN_COUNT = 400


def delay_write_until_called(monkeypatch, function_name, call_count):
    """Block the write of a `load` until `warmup.<function_name>` returns `call_count` times."""
    finished_calls = threading.Semaphore(0)
    function, write_staged_dataset = getattr(warmup, function_name), writer._write_staged_dataset

    def call_and_signal(*arguments):
        function(*arguments)
        finished_calls.release()

    def write_after_calls(*arguments):
        assert all(finished_calls.acquire(timeout=FIT_TIMEOUT_SECONDS) for _ in range(call_count))
        write_staged_dataset(*arguments)

    monkeypatch.setattr(warmup, "MIN_WARMUP_ROWS", 0)
    monkeypatch.setattr(warmup, function_name, call_and_signal)
    monkeypatch.setattr(writer, "_write_staged_dataset", write_after_calls)


@pytest.fixture
def slow_load_arguments(monkeypatch, tmp_path):
    """Arguments for a `load` whose write waits until the warm-up has fitted every aspect."""
    monkeypatch.setattr(warmup, "get_thread_count", lambda: 4)
    delay_write_until_called(monkeypatch, "get_or_fit_model", len(ASPECTS))
    return write_full_dataset(tmp_path, 5, PROTEIN_COUNT)


def find_cache_entries(pattern):
    return set(cache.get_revision_directory("").glob(pattern))


@pytest.mark.parametrize("has_reference", [False, True])
def test_first_prediction_uses_warm_cache_and_equals_cold_result(
    reference_dataset, slow_load_arguments, dataset_name, monkeypatch, has_reference
):
    reference = reference_dataset if has_reference else None
    metadata = gk.load(dataset_name, **slow_load_arguments, reference=reference).record

    with monkeypatch.context() as patch:  # Any search or fit now raises.
        patch.delattr(search, "_search_batch")
        patch.setattr(Ensemble, "train_model", None)
        warm_predictions = gk.open(dataset_name).predict()
    cached = Revision(metadata).load_proteome()
    cache.delete_cache(metadata.revision)
    stored = Revision(metadata).load_proteome()

    pd.testing.assert_frame_equal(cached.proteins.table, stored.proteins.table)
    pd.testing.assert_frame_equal(cached.annotations.rows, stored.annotations.rows)
    pd.testing.assert_frame_equal(cached.network.observations, stored.network.observations)
    for attribute in "network", "ontology", "sequences":
        assert getattr(cached, attribute).fingerprint == getattr(stored, attribute).fingerprint
    assert len(warm_predictions) > PROTEIN_COUNT
    pd.testing.assert_frame_equal(warm_predictions, gk.open(dataset_name).predict())
    gk.drop(dataset_name)


def test_load_of_a_reference_fits_the_models_of_annotate(dataset_name, monkeypatch, tmp_path):
    delay_write_until_called(monkeypatch, "_fit_reference_models", 1)
    metadata = gk.load(dataset_name, **write_reference_dataset(tmp_path)).record
    sequences = {"query": REFERENCE_SEQUENCES[0][5:]}

    with monkeypatch.context() as patch:
        patch.setattr(Ensemble, "train_model", None)
        warm_table = gk.annotate(sequences, reference=dataset_name)
    cache.delete_cache(metadata.revision)

    assert len(warm_table)
    pd.testing.assert_frame_equal(warm_table, gk.annotate(sequences, reference=dataset_name))


def test_failed_load_leaves_no_cache(slow_load_arguments, dataset_name, monkeypatch):
    write_staged_dataset = writer._write_staged_dataset
    earlier_caches = find_cache_entries("*.draft")
    new_caches = set()

    def write_and_fail(*arguments):
        write_staged_dataset(*arguments)
        new_caches.update(find_cache_entries("*.draft") - earlier_caches)
        # The cleanup must not connect, since that would restart a server that has died.
        monkeypatch.setattr(warmup, "Catalog", None)
        raise DatabaseError("simulated failure")

    monkeypatch.setattr(writer, "_write_staged_dataset", write_and_fail)
    monkeypatch.setattr("secrets.token_hex", lambda byte_count: "ff" * byte_count)
    revision = "ff" * 12

    with pytest.raises(DatabaseError, match="simulated failure"):
        gk.load(dataset_name, **slow_load_arguments)

    assert cache.get_revision_directory(f"{revision}.draft") in new_caches
    assert not find_cache_entries(f"{revision}*")


def test_drop_deletes_abandoned_but_not_active_staging_caches(make_load_arguments, dataset_name):
    gk.load(dataset_name, **make_load_arguments())
    abandoned_directory = cache.get_revision_directory("killed.draft")

    with cache.open_staging_cache(dataset_name, lambda: False) as active_cache:
        abandoned_directory.mkdir(parents=True, exist_ok=True)
        active_cache.directory.mkdir(parents=True, exist_ok=True)
        gk.drop(dataset_name)

        assert not abandoned_directory.exists()
        assert active_cache.directory.exists()
    assert not find_cache_entries(f"{dataset_name}*")
