"""Format detection, and each reader on its synthetic example."""

import pytest

from graphkit.formats import FORMATS, TABLE_FORMATS
from tests.support.format_examples import FORMAT_EXAMPLES
from tests.support.parsing import assert_rejected, get_drop_counts, read_file
from tests.support.synthetic_data import make_gaf


def test_every_format_has_an_example():
    assert FORMATS.keys() - FORMAT_EXAMPLES.keys() == {"gene-list"}  # which is never detected


@pytest.mark.parametrize("format_name", FORMAT_EXAMPLES)
def test_parse_source_detects_and_reads_the_example(write_file, format_name):
    example = FORMAT_EXAMPLES[format_name]

    content, statistics = read_file(write_file(example.file_name, example.text), example.role)

    assert statistics.format == format_name
    assert get_drop_counts(statistics) == {}
    if example.role == "ontology":
        assert len(content) == example.row_count
    else:
        assert (len(content.rows), len(content.genes)) == (example.row_count, example.gene_count)


def test_tables_that_define_names_are_parsed_before_those_that_use_them():
    assert TABLE_FORMATS[:4] == ("gene-list", "id-table", "term-table", "edge-list")


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("network", make_gaf("P1:A"), "belongs with `annotations`"),
        ("ontology", "P1\tP2\n", "none of the formats"),
        ("annotations", "P1\tP2\n", "no row has a protein and a GO id"),
    ],
)
def test_parse_source_rejects_a_file_of_another_role(write_file, role, text, message):
    assert_rejected(write_file("input", text), role, message)
