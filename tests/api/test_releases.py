"""`diff` between a dataset and its update."""

import pytest

import graphkit as gk
from tests.support.synthetic_data import (
    OBO_HEADER,
    ONTOLOGY,
    make_gaf,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
)

pytestmark = pytest.mark.neo4j


def list_changes(table, kind):
    rows = table[table.kind == kind]
    return sorted(zip(rows.change, rows.protein, rows["item"], strict=True))


def test_diff_follows_terms_across_ontology_releases(dataset_name, make_load_arguments, write_file):
    arguments = make_load_arguments("P1 P2\nP2 P3\nP3 U\n", "P1:C P2:B P2:M P3:B P3:C:IEA")
    old = gk.load(dataset_name, **arguments)
    stanzas = [
        make_obo_stanza("R"),
        make_obo_stanza("F", aspect="F"),
        make_obo_stanza("A", make_is_a_line("R"), f"alt_id: {make_go_id('B')}"),  # B is merged
        make_obo_stanza("C", make_is_a_line("R")),
        make_obo_stanza("M", "is_obsolete: true", aspect="F"),
    ]
    new = gk.update(
        old,
        ontology=write_file("newer.obo", OBO_HEADER + "".join(stanzas)),
        annotations=write_file("newer.gaf", make_gaf("P2:A P3:A P3:C U:A")),
        network=write_file("network.tsv", "P1 P2\nP3 U\nP2 U\n"),
        to=f"{dataset_name}-new",
    )

    table = gk.diff(old, new, aspect="process")

    assert list_changes(table, "interaction") == [("added", "P2", "U"), ("removed", "P2", "P3")]
    assert list_changes(table, "term") == [
        ("obsolete", "", make_go_id("M")),
        ("replaced", "", make_go_id("B")),
    ]
    assert list_changes(table, "annotation") == [
        ("added", "U", make_go_id("A")),
        ("lost with its term", "P2", make_go_id("M")),
        ("other evidence", "P3", make_go_id("C")),
        ("withdrawn", "P1", make_go_id("C")),
    ]
    assert ("confirmed", "U", make_go_id("A")) in list_changes(table, "prediction")
    assert gk.diff(old, old).empty

    # Moving C under A implies A for C's proteins, but no experiment confirms it.
    moved_ontology = ONTOLOGY.replace(
        make_obo_stanza("C", make_is_a_line("R")), make_obo_stanza("C", make_is_a_line("A"))
    )
    moved = gk.update(
        old, ontology=write_file("moved.obo", moved_ontology), to=f"{dataset_name}-moved"
    )
    table = gk.diff(old, moved)
    assert list_changes(table, "term") == [("given other parents", "", make_go_id("C"))]
    assert "confirmed" not in set(table.change)


def test_diff_reports_a_changed_relation(dataset_name, make_load_arguments, write_file):
    arguments = make_load_arguments(annotations="P1:B:IDA:acts_upstream_of P2:A P3:C")
    old = gk.load(dataset_name, **arguments)
    newer_gaf = write_file("newer.gaf", make_gaf("P1:B:IDA:involved_in P2:A:IDA:involved_in P3:C"))
    new = gk.update(old, annotations=newer_gaf, to=f"{dataset_name}-new")

    table = gk.diff(old, new, aspect="process")

    rows = table.loc[table.kind == "annotation", ["protein", "old", "new"]]
    assert rows.values.tolist() == [["P1", "IDA(acts_upstream_of)", "IDA"]]
