"""Validation of an ontology's terms and links."""

from graphkit.formats.ontology.obo import format_obo
from tests.support.parsing import assert_rejected, read_file
from tests.support.synthetic_data import ONTOLOGY, make_is_a_line, make_obo_stanza


def test_duplicate_term_is_rejected(write_file):
    path = write_file("input", ONTOLOGY + make_obo_stanza("A"))
    assert_rejected(path, "ontology", "defined a second time")


def test_cycle_is_rejected(write_file):
    text = make_obo_stanza("A", make_is_a_line("B")) + make_obo_stanza("B", make_is_a_line("A"))
    assert_rejected(write_file("input", text), "ontology", "cycle")


def test_only_equivalent_cross_references_are_kept_and_exported(write_file):
    lines = """\
xref: MetaCyc:GLYCOLYSIS
xref: MetaCyc:P341-PWY
xref: Reactome:R-HSA-1 "one variant"
xref: Reactome:R-HSA-2 "another variant"
xref: Wikipedia:Glycolysis
property_value: skos:exactMatch MetaCyc:GLYCOLYSIS
property_value: skos:narrowMatch MetaCyc:P341-PWY
"""
    text = make_obo_stanza("A", lines) + make_obo_stanza("B", 'xref: Reactome:R-HSA-3 "only"\n')

    ontology, _ = read_file(write_file("go.obo", text), "ontology")
    exported, _ = read_file(write_file("export.obo", format_obo(ontology)), "ontology")

    expected = [[0, "MetaCyc:GLYCOLYSIS"], [1, "Reactome:R-HSA-3"]]
    assert ontology.xrefs.to_numpy().tolist() == expected
    assert exported.checksum == ontology.checksum
