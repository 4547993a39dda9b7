"""Assigning the columns of a table of alignment hits that is not in BLAST's default layout."""

import pytest

from graphkit.store.auxiliary_tables import extract_tables
from tests.support.loading import load_in_memory
from tests.support.tables import expect_suggestions, list_column_options


def get_hits(proteome):
    return extract_tables(proteome)["homology"]


@pytest.mark.parametrize(
    "text",
    ["7157 393 4194 1e-9\n7157 393 7504 1e-9\n", "TP53 4194 1e-9 Homo\nTP53 7504 1e-9 Homo\n"],
    ids=["length", "species"],
)
def test_length_or_species_is_not_the_subject_column(load_human, write_file, text):
    proteome = load_human("7157 4194\n7157 7504\n", homology=write_file("hits", text))
    assert get_hits(proteome).b.tolist() == ["4194", "7504"]


def test_evalue_column_is_found_in_a_custom_layout(get_case_arguments):
    proteome = load_in_memory(**get_case_arguments("blast-custom-columns", homology="hits.tsv"))
    assert get_hits(proteome).evalue.tolist() == [1.2e-80, 3.1e-20, 8.5]


def test_ambiguous_evalue_column_requires_the_columns_option(get_case_arguments, write_file):
    arguments = get_case_arguments("blast-custom-columns")
    arguments["homology"] = write_file("hits", "TOY1\tTOY2\t35.5\t0.001\n")

    with expect_suggestions() as suggestions:
        load_in_memory(**arguments)
    proteome = load_in_memory(**arguments, columns="evalue=4")

    assert list_column_options(suggestions) == ["hits:evalue=3", "hits:evalue=4"]
    assert get_hits(proteome).evalue.tolist() == [0.001]
