"""An export of a stored dataset loads back unchanged."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.loading import (
    assert_proteomes_equal,
    get_edge_names,
    load_recipe_in_memory,
)
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf,
    make_gaf_row,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
)

pytestmark = pytest.mark.neo4j


def test_export_round_trips_special_characters_and_isolated_proteins(
    dataset_name, make_load_arguments, write_file, tmp_path
):
    ontology = (
        ONTOLOGY.replace("term A", r"odd \! {name}")
        + make_obo_stanza("X", "is_obsolete: true", f"replaced_by: {make_go_id('B')}")
        + make_obo_stanza("Z", make_is_a_line("A"), f"alt_id: {make_go_id('W')}")
    )
    annotations = make_gaf("P2:A:IEA:NOT P9:C P3:M")
    annotations += make_gaf_row("S1", "B", symbol="ONE", synonyms="P1|uno")
    network = (
        "a\tb\tsource\tpubmed\tscore\tcore\n"
        "P1\tP2\tY2H\t5\t0.25\tyes\n"
        "P2\t=odd one\t-x\t\t\t\n"  # a spreadsheet would evaluate both as formulas
        "lone\tlone\tY2H\t\t\t\n"  # left with no edge and no annotation
    )
    dataset = gk.load(
        dataset_name,
        **make_load_arguments(network, annotations, ontology),
        sequences=write_file("proteins.fa", ">P1\nMKV\nLL*\n>P7\nMAA\n"),
        homology=write_file("hits.tsv", "P1\tP2\t50\t9\t1\t0\t1\t9\t1\t9\t1e-20\t80\n"),
        evidence="default,IEA",
    )
    directory = tmp_path / "export"

    dataset.export(directory)

    reloaded = gk.load(f"{dataset_name}2", recipe=directory)
    assert_proteomes_equal(reloaded.interactome(), dataset.interactome())
    graph = nx.read_graphml(directory / "network.graphml")
    assert graph.nodes["P1"]["name"] == "ONE"
    assert graph.edges["P1", "P2"]["core"] is True
    assert graph.edges["P2", "_x003D_odd_x0020_one"]["sources"] == "-x"
    with pytest.raises(GraphkitError, match="already exists"):
        dataset.export(directory)


def test_export_keeps_a_relation_that_only_a_late_row_has(
    dataset_name, make_load_arguments, tmp_path
):
    gaf_rows = [make_gaf_row("P1", "B", paper=pubmed_id) for pubmed_id in range(1200)]
    gaf_rows.append(make_gaf_row("P3", "C", qualifier="colocalizes_with"))
    dataset = gk.load(dataset_name, **make_load_arguments(annotations="".join(gaf_rows)))

    dataset.export(tmp_path / "export")

    assert_proteomes_equal(load_recipe_in_memory(tmp_path / "export"), dataset.interactome())


def test_copy_and_export_keep_taxa_and_optional_tables(reference_dataset, dataset_name, tmp_path):
    domains = pd.DataFrame({"protein": ["R1x0", "R1x1"], "Pfam": ["PF00069;PF00433;", "PF00069"]})
    enzymes = pd.DataFrame({"protein": ["R1x1", "R0x0"], "EC": ["2.7.1.1;2.7.-.-", "1.1.1.1"]})

    copy = gk.load(dataset_name, from_=reference_dataset, domains=domains, enzymes=enzymes)
    copy.export(tmp_path / "out")

    proteome = copy.interactome()
    np.testing.assert_array_equal(proteome.taxa, reference_dataset.interactome().taxa)
    assert (proteome.domains.names, proteome.domains.matrix.nnz) == (["PF00069", "PF00433"], 3)
    assert proteome.enzymes.ec.tolist() == ["1.1.1.1", "2.7.-.-", "2.7.1.1"]
    assert_proteomes_equal(load_recipe_in_memory(tmp_path / "out"), proteome)
    gk.drop(copy)


def test_export_preserves_values_that_resemble_comments_or_formulas(
    dataset_name, make_load_arguments, tmp_path
):
    load_arguments = make_load_arguments("a,b,pubmed\nP1,#5,=1\nP2,!x,-5\nP1,P2,7\n")
    original = gk.load(dataset_name, **load_arguments)

    gk.export(original, output=tmp_path / "saved")
    reloaded = gk.load(dataset_name + "2", recipe=tmp_path / "saved").interactome()

    assert get_edge_names(reloaded) == {"#5-P1", "!x-P2", "P1-P2"}
    assert_proteomes_equal(reloaded, original.interactome())


def test_associations_are_separate_from_the_network_and_survive_copying(
    full_dataset, dataset_name, tmp_path
):
    proteome = full_dataset.interactome()

    full_dataset.export(tmp_path / "export")
    reloaded = gk.load(dataset_name, recipe=tmp_path / "export")
    copied = gk.load(dataset_name + "2", from_=full_dataset)

    assert list(proteome.associations) == ["associations"]
    assert set(proteome.network.observations.source) == {"careful", "hasty"}
    assert proteome.associations["associations"].observations.score.notna().all()
    assert_proteomes_equal(reloaded.interactome(), proteome)
    assert_proteomes_equal(copied.interactome(), proteome)
