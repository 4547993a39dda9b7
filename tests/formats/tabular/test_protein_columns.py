"""Telling the columns of proteins from those of labels, counts and other ids."""

import random

import pytest

from tests.support.loading import get_term_ids, load_in_memory
from tests.support.synthetic_data import make_gene_info, make_go_id
from tests.support.tables import get_annotation_strings, get_edge_symbols, read_table

TERM_A, TERM_B = map(make_go_id, "AB")


@pytest.mark.parametrize("has_gene_info", [True, False])
@pytest.mark.parametrize("edge_count", [30, 150, 300, 600, 1200])
def test_category_column_is_not_a_protein_column_at_any_network_density(
    write_file, make_load_arguments, edge_count, has_gene_info
):
    rng = random.Random(edge_count)
    genes = [(gene_id, f"G{gene_id}", "-") for gene_id in range(1, 1500)]
    symbols = [symbol for _, symbol, _ in genes]
    pairs = [rng.sample(symbols, 2) for _ in range(edge_count)]
    text = "".join(f"{a}\t{b}\t{rng.choice(['Y2H', 'AP-MS'])}\n" for a, b in pairs)
    arguments = make_load_arguments(text)
    arguments["annotations"] = write_file(
        "terms", "".join(f"{symbol}\t{TERM_A}\n" for symbol in symbols)
    )
    if has_gene_info:
        arguments["ids"] = write_file("genes", make_gene_info(*genes))

    proteome = load_in_memory(**arguments)

    assert get_edge_symbols(proteome) == {"-".join(sorted(pair)) for pair in pairs}


def test_column_of_sorted_ncbi_gene_ids_is_a_protein_column():
    text = "".join(f"{1 + row // 4 * 9}\t{5000 + row * 3}\tBioGRID\n" for row in range(4000))
    symbol_by_name = {str(gene_id): str(gene_id) for gene_id in range(1, 20_000)}
    assert read_table(text, "network", symbol_by_name=symbol_by_name)[0] == "1 5000"


def test_category_that_is_a_gene_synonym_does_not_count_as_a_join():
    text = "".join(f"new{row}\t{TERM_A}\t{'PFC'[row % 3]}\n" for row in range(9))
    rows = read_table(text, "annotations", symbol_by_synonym={"P": "TOY1"})
    assert rows[0] == f"new0 {TERM_A} UNSTATED"


def test_record_ids_that_equal_gene_ids_are_not_the_proteins(load_human, write_file):
    text = f"Annotation ID,Gene,GO\n7157,BRCA2,{TERM_A}\n7504,MDM4,{TERM_B}\n"
    proteome = load_human(annotations=write_file("terms", text))
    assert get_annotation_strings(proteome) == {"BRCA2:A:UNSTATED", "MDM4:B:UNSTATED"}


def test_protein_column_is_the_one_that_joins_the_network(make_load_arguments, write_file):
    rows = "".join(f"g{index}\tt{index}\tP{index}\t{TERM_A}\n" for index in (1, 2, 3))
    annotations = write_file("terms.tsv", f"gene\tmRNA\tpeptide\tGO\n{rows}")

    proteome = load_in_memory(**make_load_arguments() | {"annotations": annotations})

    assert get_term_ids(proteome, "P2") == {TERM_A}
