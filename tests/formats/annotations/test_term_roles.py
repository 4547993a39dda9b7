"""Assigning the protein, term and evidence columns of a term table."""

import pytest

from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_gene_info, make_go_id
from tests.support.tables import (
    expect_suggestions,
    get_annotation_strings,
    list_column_options,
    read_table,
)

A, B, C = map(make_go_id, "ABC")


def test_columns_option_selects_the_protein_and_the_term(make_load_arguments, write_file):
    arguments = make_load_arguments()
    arguments["annotations"] = write_file("terms", f"P1,P3,{A},{C}\nP2,P3,{B},{C}\n")
    genes = [(gene_id, f"P{gene_id}", "-") for gene_id in (1, 2, 3)]

    with expect_suggestions() as suggestions:
        load_in_memory(**arguments, ids=write_file("genes", make_gene_info(*genes)))
    proteome = load_in_memory(**arguments, columns="protein=2,term=4")

    assert list_column_options(suggestions) == ["terms:protein=1", "terms:protein=2"]
    assert get_annotation_strings(proteome) == {"P3:C:UNSTATED"}


@pytest.mark.parametrize(
    "text",
    [
        f"Gene\tPredicted GO term\nTOY1\t{A}\n",
        f"Gene\tComputed GO Function IDs\nTOY1\t{A}\n",
        f"TOY1\t{A}|0.41\n",
    ],
)
def test_predicted_terms_get_the_code_iea(text):
    assert read_table(text, "annotations") == [f"TOY1 {A} IEA"]


@pytest.mark.parametrize("extension", [f'{{"relationship": {{"id": "{B}"}}}}', f"part_of({B})"])
def test_annotation_extension_is_not_a_term_column(extension):
    assert read_table(f"TOY1\t{A}\t{extension}\tIDA\n", "annotations") == [f"TOY1 {A} IDA"]
