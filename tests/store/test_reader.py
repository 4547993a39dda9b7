"""Reading a dataset while it is being replaced."""

import threading
from concurrent.futures import ThreadPoolExecutor

import graphkit as gk
from graphkit.store.reader import DatasetHandle
from tests.support.loading import assert_proteomes_equal, get_edge_names, load_in_memory
from tests.support.synthetic_data import (
    write_random_dataset,
)

READER_COUNT = 8


def test_nested_reads_retry_when_the_outer_dataset_is_replaced(
    dataset_name, make_load_arguments, worked_example_dataset
):
    gk.load(dataset_name, **make_load_arguments())
    attempted_revisions = []

    def replace_and_read(outer_revision):
        attempted_revisions.append(outer_revision)
        assert len(attempted_revisions) <= 2
        gk.load(dataset_name, **make_load_arguments("P1 P3\n"), replace=True)
        return get_edge_names(outer_revision.load_proteome())

    def read_inside_other_dataset(outer_revision):
        inner_handle = DatasetHandle(worked_example_dataset.name)
        return inner_handle.run_on_latest_revision(lambda _: replace_and_read(outer_revision))

    edge_names = DatasetHandle(dataset_name).run_on_latest_revision(read_inside_other_dataset)

    assert edge_names == {"P1-P3"}


def test_concurrent_readers_never_mix_revisions(dataset_name, make_load_arguments):
    versions = [("P1 P2\nP2 P3\n", "P2:B P3:B"), ("P0 P1\nP1 P3\nP3 P4\n", "P0:C P4:A")]
    stop_event = threading.Event()

    def load_version(version):
        return gk.load(dataset_name, **make_load_arguments(*version), replace=True)

    def collect_predictions():
        results = set()
        while not stop_event.wait(0.02):
            table = gk.open(dataset_name).predict("P1", method="fs-average", aspect="process")
            results.add(table.to_json())
        return results

    expected_results = {
        load_version(version).predict("P1", method="fs-average").to_json() for version in versions
    }
    with ThreadPoolExecutor(READER_COUNT) as pool:
        readers = [pool.submit(collect_predictions) for _ in range(READER_COUNT)]
        try:
            for version in versions * 2:
                load_version(version)
        finally:
            stop_event.set()

    assert set().union(*(reader.result() for reader in readers)) == expected_results


def test_interactome_equals_proteome_built_in_memory(synthetic_dataset, tmp_path):
    expected = load_in_memory(**write_random_dataset(tmp_path, 1, 600))

    assert_proteomes_equal(expected, synthetic_dataset.interactome())
