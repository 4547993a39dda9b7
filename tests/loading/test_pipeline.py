"""A load is atomic and idempotent."""

import gzip

import pytest

import graphkit as gk
from graphkit.errors import DatabaseError, GraphkitError, InputError
from graphkit.store import batches
from tests.support.loading import (
    get_edge_names,
)
from tests.support.synthetic_data import (
    OBO_HEADER,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
)

pytestmark = pytest.mark.neo4j


def count_staged_nodes(dataset):
    """Return the number of nodes that an unfinished load left under a hidden dataset name."""
    query = "MATCH (n:GraphKit) WHERE n.dataset STARTS WITH '~' RETURN count(n) AS n"
    return dataset.query(query).n[0]


def test_dangling_ontology_parent_is_reported_and_nothing_is_stored(
    dataset_name, make_load_arguments
):
    ontology = OBO_HEADER + make_obo_stanza("R") + make_obo_stanza("B", make_is_a_line("A"))

    with pytest.raises(InputError, match=rf"go\.obo, line 13: .*{make_go_id('A')}"):
        gk.load(dataset_name, **make_load_arguments(ontology=ontology))

    assert dataset_name not in set(gk.datasets().name)


def test_truncated_network_leaves_the_stored_revision(dataset_name, make_load_arguments, run_cli):
    dataset = gk.load(dataset_name, **make_load_arguments())
    revision = dataset.record.revision
    network = "".join(f"P{index}\tP{index * 7}\n" for index in range(9000))
    arguments = make_load_arguments(gzip.compress(network.encode())[:-900])
    options = [f"--{role}={path}" for role, path in arguments.items()]

    stderr = run_cli("load", dataset_name, "--replace", *options, ok=False).stderr

    assert "network.tsv: the file is damaged or cut short" in stderr
    assert dataset.record.revision == revision


def test_write_failure_leaves_the_stored_revision(dataset_name, make_load_arguments, monkeypatch):
    dataset = gk.load(dataset_name, **make_load_arguments())

    def raise_disk_full(proteome):
        raise DatabaseError("the disk is full")

    monkeypatch.setattr(batches, "make_table_batches", raise_disk_full)
    with pytest.raises(DatabaseError):
        gk.load(dataset_name, **make_load_arguments("P1 P3\n"), replace=True)

    assert get_edge_names(dataset.interactome()) == {"P1-P2", "P2-P3"}
    assert count_staged_nodes(dataset) == 0


def test_same_inputs_change_nothing_and_other_inputs_require_replace(
    dataset_name, make_load_arguments
):
    dataset = gk.load(dataset_name, **make_load_arguments())
    revision = dataset.record.revision
    assert gk.load(dataset_name, **make_load_arguments()).record.revision == revision
    assert dataset.neighbors("P1", level=1).protein.tolist() == ["P2"]

    with pytest.raises(GraphkitError, match="replace=True"):
        gk.load(dataset_name, **make_load_arguments(), genetic=True)
    with pytest.raises(GraphkitError, match="replace=True"):
        gk.load(dataset_name, **make_load_arguments("P1 P3\n"))

    gk.load(dataset_name, **make_load_arguments("P1 P3\n"), replace=True)
    assert dataset.neighbors("P1").protein.tolist() == ["P3"]
    assert count_staged_nodes(dataset) == 0
