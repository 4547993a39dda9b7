"""`diff` and `update` report a change in any stored table."""

import logging

import pytest

import graphkit as gk
from graphkit.evaluation.dataset_diff import DatasetDiff
from graphkit.store.auxiliary_tables import extract_tables
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import (
    ONTOLOGY,
    TAXON_TREE,
    make_gaf,
    make_gaf_row,
    make_gene_info,
    make_go_id,
    make_is_a_line,
    make_relationship_line,
)

TERM_B, TERM_C = map(make_go_id, "BC")
TEXT_BY_ROLE = {
    "network": "a\tb\tpubmed\nP1\tP2\t11\nP2\tP3\t12\n",
    "annotations": make_gaf("P1:B P2:A P3:C"),
    "ontology": ONTOLOGY,
    "ids": make_gene_info((1, "P1", "OLD"), (2, "P2", "-"), (3, "P3", "-"), (4, "P4", "-")),
    "sequences": ">P1\nMKVLL\n>P2\nMAAEE\n>P3\nMDDEE\n",
    "embeddings": "P1\t0.25\t0.5\t0.125\nP2\t0.75\t0.5\t0.125\n",
    "domains": "protein\tdomain\nP1\tPF00069\n",
    "homology": "P1\tP2\t50\t9\t1\t0\t1\t9\t1\t9\t1e-20\t80\n",
    "associations": "a\tb\tscore\nP1\tP3\t0.5\n",
    "taxonomy": f"format-version: 1.2\n{TAXON_TREE}",
    "reference": make_gaf("") + make_gaf_row("X1", "B", taxon=9606),
}


@pytest.fixture
def diff_after_edit(write_file):
    """A function that replaces text in the file of one role, and returns the resulting diff."""

    def diff_after_edit(edited_role, old_text, new_text):
        paths = {role: write_file(role, text) for role, text in TEXT_BY_ROLE.items()}
        old_proteome = load_in_memory(**paths)
        write_file(edited_role, TEXT_BY_ROLE[edited_role].replace(old_text, new_text))
        return DatasetDiff(old_proteome, load_in_memory(**paths)).list_changes(extract_tables)

    return diff_after_edit


@pytest.mark.parametrize(
    ("role", "old_text", "new_text", "expected_rows"),
    [
        ("sequences", "MKVLL", "MKVLI", [("sequence", "changed", "P1", "")]),
        ("embeddings", "0.75", "0.625", [("embedding", "changed", "P2", "")]),
        (
            "domains",
            "P1",
            "P2",
            [("domain", "added", "P2", "PF00069"), ("domain", "removed", "P1", "PF00069")],
        ),
        ("homology", "1e-20", "1e-30", [("alignment", "changed", "P1", "P2")]),
        ("associations", "0.5", "0.7", [("association", "changed", "P1", "P3")]),
        ("taxonomy", "name: root\n", "", [("taxonomy row", "removed", "", "1 name root")]),
        (
            "reference",
            "2.1\n",
            "2.1\n" + make_gaf_row("X2", "C", taxon=9606),
            [("reference annotation", "added", "", f"0 X2 {TERM_C}")],
        ),
        ("ids", "OLD", "NEW", [("protein", "changed", "P1", "aliases")]),
        ("ids", "P4", "P5", [("unused gene", "changed", "", "4")]),
        ("network", "12", "13", [("interaction", "other evidence", "P2", "P3")]),
        (
            "annotations",
            f"{TERM_B}\tPMID:1",
            f"{TERM_B}\tPMID:2",
            [("annotation", "other reference or date", "P1", TERM_B)],
        ),
        (
            "ontology",
            make_is_a_line("A"),
            make_relationship_line("part_of", "A"),
            [("term", "given other parents", "", TERM_B)],
        ),
    ],
)
def test_change_in_one_file_is_reported(diff_after_edit, role, old_text, new_text, expected_rows):
    changes = diff_after_edit(role, old_text, new_text)

    rows = changes[["kind", "change", "protein", "item"]].itertuples(index=False)
    assert list(rows) == expected_rows


def test_new_protein_id_is_not_reported_as_a_change_of_its_tables(diff_after_edit):
    changes = diff_after_edit("network", "P3", "3")  # this also reverses the order of its pairs

    rows = changes[["kind", "change", "protein"]].itertuples(index=False)
    assert set(rows) == {("protein", "changed", "3")}


@pytest.mark.neo4j
def test_update_and_diff_report_removed_sequences(
    dataset_name, make_load_arguments, write_file, caplog
):
    old_fasta = write_file("old.fasta", TEXT_BY_ROLE["sequences"])
    new_fasta = write_file("new.fasta", ">P1\nMKVLL\n")
    old_dataset = gk.load(dataset_name, **make_load_arguments(), sequences=old_fasta)

    with caplog.at_level(logging.INFO, "graphkit"):
        new_dataset = gk.update(old_dataset, sequences=new_fasta, to=f"{dataset_name}-new")

    assert "What changed:\n  sequences: 2 removed" in caplog.text
    assert gk.diff(old_dataset, new_dataset, data_only=True).protein.tolist() == ["P2", "P3"]
