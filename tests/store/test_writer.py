"""Writes that are incomplete, interrupted, or concurrent with another write."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphkit as gk
from graphkit.errors import DatabaseError, GraphkitError
from graphkit.store import batches, writer
from graphkit.store.connection import connect
from tests.support import synthetic_data
from tests.support.loading import assert_proteomes_equal, get_edge_names, load_in_memory
from tests.support.synthetic_data import make_gaf


def list_homolog_ids(dataset_name):
    """Query the graph directly, because `Dataset.query` would write the missing links."""
    return (
        connect()
        .run_cypher(
            "MATCH (:Protein {dataset: $name})-[:HOMOLOGOUS]->(homolog) RETURN homolog.id AS id",
            {"name": dataset_name},
        )
        .id.tolist()
    )


def test_incomplete_load_is_not_published(dataset_name, make_load_arguments, monkeypatch):
    def delete_a_staged_annotation(proteome):
        connect().run_cypher(
            "MATCH (protein:Protein)-[annotation:ANNOTATED]->() "
            "WHERE protein.dataset STARTS WITH '~' WITH annotation LIMIT 1 DELETE annotation",
            {},
        )
        return []

    # The tables are written after the annotations, and before the counts are verified.
    monkeypatch.setattr(batches, "make_table_batches", delete_a_staged_annotation)

    with pytest.raises(DatabaseError, match="does not contain what was just written"):
        gk.load(dataset_name, **make_load_arguments())
    assert dataset_name not in set(gk.datasets().name)


def test_exactly_one_of_two_concurrent_loads_of_a_name_succeeds(dataset_name, tmp_path):
    versions = []
    for seed in range(2):
        (directory := tmp_path / str(seed)).mkdir()
        versions.append(synthetic_data.write_random_dataset(directory, seed, 300))

    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(gk.load, dataset_name, **files) for files in versions]

    errors = [future.exception() for future in futures]
    (error,) = filter(None, errors)
    assert isinstance(error, GraphkitError)
    assert "replace=True" in str(error)
    stored_files = versions[errors.index(None)]
    assert_proteomes_equal(gk.open(dataset_name).interactome(), load_in_memory(**stored_files))


def test_update_reports_its_own_changes_despite_a_later_load(
    dataset_name, make_load_arguments, write_file, monkeypatch, caplog
):
    dataset = gk.load(dataset_name, **make_load_arguments())
    store_dataset = writer.store_dataset

    def store_then_replace(*arguments, **keywords):
        store_dataset(*arguments, **keywords)
        monkeypatch.undo()
        gk.load(dataset_name, **make_load_arguments("P1 P2\nP2 P3\nP3 P9\n"), replace=True)

    monkeypatch.setattr(writer, "store_dataset", store_then_replace)

    with caplog.at_level(logging.INFO, "graphkit"):
        gk.update(dataset, annotations=write_file("newer.gaf", make_gaf("P1:B P2:A")))

    assert caplog.messages[-1] == "\nWhat changed:\n  annotations: 1 withdrawn"


def test_extending_a_concurrently_replaced_dataset_raises(
    dataset_name, make_load_arguments, write_file, monkeypatch
):
    dataset = gk.load(dataset_name, **make_load_arguments())
    store_dataset = writer.store_dataset

    def extend_dataset(network_path):
        gk.load(dataset_name, from_=dataset_name, network=network_path, replace=True)

    def replace_then_store(*arguments, **keywords):
        monkeypatch.undo()
        extend_dataset(write_file("first.tsv", "P1 P3\n"))
        store_dataset(*arguments, **keywords)

    monkeypatch.setattr(writer, "store_dataset", replace_then_store)

    with pytest.raises(GraphkitError, match="replaced meanwhile"):
        extend_dataset(write_file("second.tsv", "P1 P9\n"))
    assert get_edge_names(dataset.interactome()) == {"P1-P2", "P2-P3", "P1-P3"}


def test_next_command_completes_interrupted_homolog_links(dataset_name, write_file, monkeypatch):
    (sequence,) = synthetic_data.make_sequence_families(1, 1)
    reference = gk.load(
        f"{dataset_name}-reference",
        sequences=write_file("reference.fasta", f">K\n{sequence}\n"),
        annotations=write_file("reference.gaf", make_gaf("K:A")),
        ontology=write_file("go.obo", synthetic_data.ONTOLOGY),
    )
    query_fasta = write_file("query.fasta", f">N\n{sequence}\n")
    dataset = gk.load(dataset_name, sequences=query_fasta, reference=reference)

    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    next_commands = lambda: gk.open(dataset_name), lambda: dataset.query("RETURN 1"), gk.datasets
    # Each update needs another term, or it would change nothing.
    for term, next_command in zip("BCA", next_commands, strict=True):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(writer, "link_homologs", raise_interrupt)
            gk.update(reference, annotations=write_file("reference.gaf", make_gaf(f"K:{term}")))
        assert list_homolog_ids(dataset_name) == []

        next_command()

        assert list_homolog_ids(dataset_name) == ["K"]
