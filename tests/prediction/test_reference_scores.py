"""Datasets that transfer terms from a reference, and references as datasets."""

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.results import get_protein_scores
from tests.support.synthetic_data import (
    ONTOLOGY,
    REFERENCE_SEQUENCES,
    get_family_terms,
    make_go_id,
    make_homolog,
    make_is_a_line,
    make_obo_stanza,
    write_full_dataset,
)

MODULE_SIZE = 15  # Of `write_full_dataset`.
HOMOLOGS_QUERY = """
MATCH (p:Protein {dataset: $dataset})-[h:HOMOLOGOUS]->(q)
RETURN p.id AS id, q.id AS homolog, q.taxon AS taxon, h.identity AS identity
ORDER BY id, h.evalue
"""
SAVED_TERMS_QUERY = "MATCH (:Protein {dataset: $dataset})-[:PREDICTED]->(t) RETURN t.id AS term"


@pytest.fixture
def write_homologs(write_file):
    """A function that writes a FASTA file with a fly protein `N<family>` for each family."""

    def write_homologs(families):
        records = (f">N{family} OX=7227\n{make_homolog(family)}\n" for family in families)
        return write_file("new.fa", "".join(records))

    return write_homologs


@pytest.fixture
def make_reference_arguments(write_file):
    """A function that returns `load` arguments for a reference in which only K has a term."""

    def make_reference_arguments(term, ontology=ONTOLOGY):
        fasta = f">K OX=9606\n{REFERENCE_SEQUENCES[6]}\n>L OX=4932\n{REFERENCE_SEQUENCES[60]}\n"
        annotations = f"protein\tterm\tevidence\nK\t{make_go_id(term)}\tIDA\n"
        return {
            "sequences": write_file("known.fa", fasta),
            "annotations": write_file("known.tsv", annotations),
            "ontology": write_file("known.obo", ontology),
        }

    return make_reference_arguments


def test_loaded_sequences_score_as_in_annotate_and_are_linked(
    reference_dataset, dataset_name, write_homologs
):
    families = range(1, 9)
    path = write_homologs(families)
    dataset = gk.load(dataset_name, sequences=path, reference=reference_dataset)

    predicted = dataset.predict()
    annotated = gk.annotate(path, reference=reference_dataset)

    pd.testing.assert_frame_equal(predicted, annotated[list(predicted)], check_dtype=False)
    best_hits = dataset.query(HOMOLOGS_QUERY).groupby("id").first()
    assert best_hits.homolog.tolist() == [f"R{family}x0" for family in families]
    assert set(best_hits.taxon) == {9606}
    assert best_hits.identity.between(0.72, 0.9).all()
    row = dataset.explain("N2", get_family_terms(2)[0]).iloc[0]
    assert (row.protein, row.species, row.reference) == ("R2x0", "Homo sapiens", "PMID:13")
    gk.drop(dataset)


def test_inferred_annotations_score_as_in_annotate(reference_dataset, dataset_name, write_homologs):
    path = write_homologs([1, 2])
    rows = pd.DataFrame({"protein": ["N1"], "term": [get_family_terms(2)[1]], "evidence": "IEA"})
    dataset = gk.load(dataset_name, sequences=path, reference=reference_dataset, annotations=rows)

    predicted = dataset.predict(all=True)
    annotated = gk.annotate(path, reference=reference_dataset, annotations=rows, all=True)

    gk.drop(dataset)
    expected_scores = get_protein_scores(annotated, "N1").to_dict()
    assert get_protein_scores(predicted, "N1").to_dict() == pytest.approx(expected_scores)


def test_replacing_reference_updates_scores_and_links_but_not_saved_predictions(
    dataset_name, write_homologs, make_reference_arguments
):
    reference = gk.load(f"{dataset_name}-reference", **make_reference_arguments("B"))
    dataset = gk.load(dataset_name, sequences=write_homologs([1]), reference=reference)
    assert dataset.predict(save=True).term.tolist() == [make_go_id("B")]
    assert len(dataset.query(SAVED_TERMS_QUERY)) == 1
    with pytest.raises(GraphkitError, match=dataset_name):  # A reference in use cannot be dropped.
        gk.drop(reference)

    gk.load(reference.name, **make_reference_arguments("C"), replace=True)

    assert dataset.predict().term.tolist() == [make_go_id("C")]
    assert dataset.query(SAVED_TERMS_QUERY).term.tolist() == [make_go_id("B")]
    assert dataset.query(HOMOLOGS_QUERY).homolog.tolist() == ["K"]
    gk.drop(dataset)
    gk.drop(reference)


def test_reference_terms_are_mapped_to_newer_ontology(
    dataset_name, write_file, write_homologs, make_reference_arguments
):
    old_ontology = ONTOLOGY + make_obo_stanza("Z", make_is_a_line("R"))
    # Z has since been merged into B.
    new_ontology = ONTOLOGY.replace("name: term B\n", f"name: term B\nalt_id: {make_go_id('Z')}\n")
    reference = gk.load(f"{dataset_name}-reference", **make_reference_arguments("Z", old_ontology))

    dataset = gk.load(
        dataset_name,
        sequences=write_homologs([1]),
        ontology=write_file("new.obo", new_ontology),
        reference=reference,
    )

    assert set(dataset.predict(all=True).term) == {make_go_id("A"), make_go_id("B")}
    gk.drop(dataset)
    gk.drop(reference)


def test_unannotated_partners_contribute_their_reference_scores(
    reference_dataset, tmp_path, dataset_name
):
    def lacks_sequence(protein):
        return protein % MODULE_SIZE < 4

    def get_true_term(protein):
        return get_family_terms(protein // MODULE_SIZE)[0]

    def get_noisy_term(protein):
        is_wrong = protein % 3 == 0 and protein % MODULE_SIZE != 0  # A quarter of the terms.
        return get_family_terms(protein // 7)[0] if is_wrong else get_true_term(protein)

    arguments = write_full_dataset(tmp_path, 5, 900)
    del arguments["associations"]
    records = arguments["sequences"].read_text().split(">")[1:]
    arguments["sequences"].write_text(
        "".join(f">{record}" for index, record in enumerate(records) if not lacks_sequence(index))
    )
    # Only proteins without a sequence are annotated, and none in the last ten modules.
    training_proteins = filter(lacks_sequence, range(750))
    test_proteins = list(filter(lacks_sequence, range(750, 900)))
    rows = [(f"G{protein}", get_noisy_term(protein), "IDA") for protein in training_proteins]
    arguments["annotations"] = pd.DataFrame(rows, columns=["protein", "term", "evidence"])

    def compute_mean_true_score(reference):
        dataset = gk.load(dataset_name, **arguments, reference=reference)
        names = [f"G{protein}" for protein in test_proteins]
        table = dataset.predict(names, aspect="process", all=True)
        gk.drop(dataset)
        true_scores = [
            get_protein_scores(table, f"G{protein}").get(get_true_term(protein), 0)
            for protein in test_proteins
        ]
        return np.mean(true_scores)

    assert compute_mean_true_score(reference_dataset) > 2 * compute_mean_true_score(None)


def test_sparsely_annotated_dataset_lists_no_unlikely_term(
    reference_dataset, dataset_name, write_file, write_homologs
):
    rows = pd.DataFrame({"protein": ["N1"], "term": [get_family_terms(1)[0]], "evidence": "IDA"})
    dataset = gk.load(
        dataset_name,
        sequences=write_homologs([1, 2, 3]),
        network=write_file("network", "N1\tN3\n"),
        annotations=rows,
        reference=reference_dataset,
    )

    assert dataset.predict("N2", aspect="process").term.tolist() == [get_family_terms(2)[0]]
    gk.drop(dataset)


def test_demo_explanation_shows_homolog_from_second_species(run_cli):
    gk.demo()

    stdout = run_cli("explain", "demo", "UNK5").stdout

    assert "exrA\t" in stdout
    assert "Synthetic relative" in stdout
