"""A copy or an export of a dataset has exactly the stored rows, and can be extended."""

import pytest

import graphkit as gk
from graphkit.loading.base_dataset import BaseDataset
from graphkit.loading.export import export_dataset
from graphkit.loading.pipeline import build_in_memory
from graphkit.loading.request import LoadRequest
from tests.support.loading import (
    assert_proteomes_equal,
    get_edge_names,
    load_recipe_in_memory,
    load_with_metadata,
)
from tests.support.synthetic_data import make_gaf, make_gaf_row, make_gene_info


def copy_in_memory(metadata, proteome):
    request = LoadRequest.from_arguments("copy", files={}, options={}, has_base=True)
    return build_in_memory(request, BaseDataset(metadata, proteome))[1]


@pytest.fixture
def similar_gene_arguments(make_load_arguments, write_file):
    """Arguments of `load`, with genes that a second identifier mapping would merge or drop."""
    gaf_rows = [
        make_gaf_row("P11111", "B", symbol="ONE"),
        make_gaf_row("P22222", "C", symbol="OLD"),  # matches gene 1 worse than P11111 does
        make_gaf_row("P33333", "A", symbol="TWO"),
    ]
    gene_info = make_gene_info((1, "ONE", "OLD"), (2, "TWO", "-"), (3, "RNA3", "-", "ncRNA"))
    return make_load_arguments("1\t2\n", make_gaf("") + "".join(gaf_rows)) | {
        "ids": write_file("gene_info", gene_info),
        "sequences": write_file("proteins.fasta", ">P11111\nMKVLL\n>P22222\nMAAEE\n"),
    }


def test_copy_and_export_keep_similar_genes_distinct(similar_gene_arguments, tmp_path):
    metadata, proteome = load_with_metadata(**similar_gene_arguments)
    export_dataset(metadata, proteome, tmp_path / "export")

    assert proteome.proteins.table.id.tolist() == ["1", "2", "P22222"]
    assert proteome.unused_genes.table.id.tolist() == ["3"]
    assert_proteomes_equal(copy_in_memory(metadata, proteome), proteome)
    assert_proteomes_equal(load_recipe_in_memory(tmp_path / "export"), proteome)


def test_rows_added_to_an_export_are_mapped_by_name(similar_gene_arguments, tmp_path):
    export_dataset(*load_with_metadata(**similar_gene_arguments), tmp_path / "export")
    with (tmp_path / "export/network.tsv").open("a") as file:
        file.write("P22222\tTWO\tadded\t\t0\t\t\t\n")

    assert get_edge_names(load_recipe_in_memory(tmp_path / "export")) == {"1-2", "2-P22222"}


def test_copy_keeps_the_aliases_of_genes_that_share_a_product(make_load_arguments, write_file):
    # The second gene gets its symbol only through the product, as histones do.
    ids = write_file("ids.tsv", "id\taccession\nG1\tP11111\nG2\tP11111\n")
    annotations = make_gaf("") + make_gaf_row("P11111", "B", symbol="H4")
    metadata, proteome = load_with_metadata(**make_load_arguments("G1\tG2\n", annotations), ids=ids)

    assert proteome.proteins.table.name.tolist() == ["H4", "H4"]
    assert_proteomes_equal(copy_in_memory(metadata, proteome), proteome)


@pytest.mark.neo4j
def test_from_adds_a_screen_to_a_copy(dataset_name, make_load_arguments, write_file):
    annotations = make_gaf_row("S1", "B", symbol="ONE", synonyms="P1")
    annotations += make_gaf_row("S4", "C", symbol="FOUR")
    base = gk.load(dataset_name, **make_load_arguments(annotations=annotations))
    screen = write_file("screen.csv", "My screen\nPrey gene;Köder;SAINT\none;FOUR;0,9\nP2;P3;0,2\n")
    arguments = {
        "from_": dataset_name,
        "network": screen,
        "columns": "a=Köder,b=Prey gene,SAINT=score",
        "min_score": 0.5,
    }

    extended = gk.load(f"{dataset_name}2", **arguments)

    assert get_edge_names(extended.interactome()) == {"P1-P2", "P2-P3", "P1-S4"}
    assert extended.neighbors("FOUR", level=1).sources.tolist() == ["screen"]
    assert get_edge_names(base.interactome()) == {"P1-P2", "P2-P3"}
    assert gk.load(extended.name, **arguments).record.revision == extended.record.revision
    copy = gk.load(f"{dataset_name}3", from_=extended)
    assert_proteomes_equal(copy.interactome(), extended.interactome())
