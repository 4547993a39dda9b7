"""Batches of interactions, which are written two at a time."""

import threading

import pytest

import graphkit as gk
from graphkit.store import batches, connection
from tests.support.loading import assert_proteomes_equal, load_in_memory
from tests.support.synthetic_data import write_random_dataset


@pytest.mark.parametrize("batch_row_count", [40, 333])
def test_concurrent_batches_share_no_protein(dataset_name, tmp_path, monkeypatch, batch_row_count):
    files = write_random_dataset(tmp_path, 3, 200)
    run_query_file, lock = connection._run_query_file, threading.Lock()
    all_batches, running_batches, shared_proteins = [], [], set()

    def run_and_track_proteins(runner, query_name, parameters):
        if query_name != "write_interactions":
            return run_query_file(runner, query_name, parameters)
        proteins = {*parameters["a_indices"], *parameters["b_indices"]}
        with lock:
            shared_proteins.update(*(proteins & other for other in running_batches))
            running_batches.append(proteins)
            all_batches.append(proteins)
        row = run_query_file(runner, query_name, parameters)
        with lock:
            running_batches.remove(proteins)
        return row

    monkeypatch.setattr(batches, "BATCH_ROW_COUNT", batch_row_count)
    monkeypatch.setattr(connection, "_run_query_file", run_and_track_proteins)

    stored_proteome = gk.load(dataset_name, **files).interactome()

    assert len(all_batches) > 2
    assert shared_proteins == set()
    assert_proteomes_equal(stored_proteome, load_in_memory(**files))
