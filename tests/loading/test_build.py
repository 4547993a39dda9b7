"""Which annotations become training labels."""

import pytest

import graphkit as gk
from tests.support.loading import (
    assert_proteomes_equal,
    get_file_statistics,
    get_term_ids,
    load_in_memory,
)
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf,
    make_gaf_row,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
    make_relationship_line,
)

PROTEIN_BINDING = 5515  # GO:0005515


def test_labels_propagate_over_is_a_and_part_of_within_an_aspect(make_load_arguments):
    root, part_of_a = make_is_a_line("R"), make_relationship_line("part_of", "A")
    conditional_part_of_c = (
        make_relationship_line("part_of", "C") + ' {gci_relation="x", gci_filler="y"}'
    )
    stanzas = [
        make_obo_stanza("D", root, part_of_a, make_relationship_line("regulates", "C")),
        make_obo_stanza("N", make_is_a_line("F"), part_of_a, aspect="F"),  # crosses aspects
        make_obo_stanza("G", root, conditional_part_of_c),
    ]
    arguments = make_load_arguments(
        annotations="P1:D P2:N P3:G", ontology=ONTOLOGY + "".join(stanzas)
    )

    proteome = load_in_memory(**arguments)

    assert proteome.ontology.get_ancestor_ids(make_go_id("D")) == [make_go_id("R"), make_go_id("A")]
    assert get_term_ids(proteome, "P1") == {make_go_id("D"), make_go_id("A")}
    assert get_term_ids(proteome, "P2") == set()
    assert get_term_ids(proteome, "P3") == {make_go_id("G")}


def test_labels_exclude_negated_circular_and_uninformative_annotations(make_load_arguments):
    ontology = ONTOLOGY + make_obo_stanza(PROTEIN_BINDING, make_is_a_line("F"), aspect="F")
    gaf_rows = [
        make_gaf_row("P1", "M", qualifier="CONTRIBUTES_TO"),
        make_gaf_row("P2", "M", evidence="ida", qualifier="contributes_to"),  # case-insensitive
        make_gaf_row("P3", "M", qualifier="not|enables"),  # negated
        make_gaf_row("P4", "M", evidence="ND"),  # no data
        make_gaf_row("P5", "F"),  # root term
        make_gaf_row("P6", "M", evidence="IPI"),  # circular: derived from the network
        make_gaf_row("P7", "M", evidence="IEA"),  # not experimental
        make_gaf_row("P8", PROTEIN_BINDING),  # uninformative
    ]
    arguments = make_load_arguments(annotations=make_gaf("") + "".join(gaf_rows), ontology=ontology)

    proteome = load_in_memory(**arguments)

    protein_ids = [f"P{index}" for index in range(1, 9)]
    labeled_ids = {id_ for id_ in protein_ids if get_term_ids(proteome, id_, "function")}
    assert labeled_ids == {"P1", "P2"}


@pytest.mark.parametrize(
    ("options", "expected_ids"),
    [
        ({}, ["P1", "P2"]),
        ({"genetic": True}, ["P1"]),
        ({"evidence": "default,iea"}, ["P1", "P2", "P3"]),
        ({"evidence": ["IPI"]}, ["P4"]),
        ({"evidence": "all"}, ["P1", "P2", "P3", "P4"]),
    ],
)
def test_options_select_the_training_codes(make_load_arguments, options, expected_ids):
    arguments = make_load_arguments(annotations="P1:A P2:A:IGI P3:A:IEA P4:A:IPI")

    proteome = load_in_memory(**arguments, **options)

    labeled_ids = [id_ for id_ in ("P1", "P2", "P3", "P4") if get_term_ids(proteome, id_)]
    assert labeled_ids == expected_ids


@pytest.mark.neo4j
def test_organism_without_experiments_trains_on_electronic_annotations(
    dataset_name, make_load_arguments
):
    annotations = " ".join(f"P{index}:B:IEA" for index in range(2, 30)) + " P1:C:IPI"

    dataset = gk.load(dataset_name, **make_load_arguments(annotations=annotations))

    assert dataset.record.evidence == ["IEA"]
    assert "electronic" in dataset.record.summary["notes"][0]
    assert set(dataset.predict("P1").term) == {make_go_id("B")}


@pytest.mark.neo4j
def test_weak_relations_are_filtered_explained_and_exported(
    dataset_name, make_load_arguments, tmp_path
):
    gaf_rows = [
        make_gaf_row("P1", "M", qualifier="contributes_to"),
        make_gaf_row("P5", "B", qualifier="involved_in"),
        make_gaf_row("P6", "B", qualifier="NOT|acts_upstream_of"),
        make_gaf_row("P2", "B", qualifier="acts_upstream_of_or_within"),
        make_gaf_row("P3", "B", qualifier="acts_upstream_of,_positive_effect"),
        make_gaf_row("P4", "B", qualifier="colocalizes_with"),
    ]
    network = "".join(f"P6 P{index}\n" for index in range(1, 6))
    dataset = gk.load(
        dataset_name, **make_load_arguments(network, make_gaf("") + "".join(gaf_rows))
    )
    proteome = dataset.interactome()

    assert [id_ for id_ in ("P2", "P3", "P4", "P5") if get_term_ids(proteome, id_)] == ["P2", "P5"]
    explanation = dataset.explain("P6", method="fs-average")
    assert dict(zip(explanation.protein, explanation.relation, strict=True)) == {
        "P1": "contributes_to",
        "P2": "acts_upstream_of_or_within",
        "P5": "",
    }
    assert (
        "colocalizes_with, not learned from"
        in get_file_statistics(dataset.record, ".gaf")["changed"]
    )
    dataset.export(tmp_path / "export")
    reloaded = gk.load(f"{dataset_name}2", recipe=tmp_path / "export")
    assert_proteomes_equal(reloaded.interactome(), proteome)
