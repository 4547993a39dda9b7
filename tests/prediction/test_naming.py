"""Names and EC numbers from a synthetic reference in memory."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphkit.methods.reference import Reference
from graphkit.methods.term_selection import PredictionRows
from graphkit.model import Proteins, Queries, Sequences
from graphkit.prediction.label_transfer import HomologVote
from graphkit.prediction.per_protein import build_name_table, build_protein_table
from graphkit.prediction.unique_names import NameOwners
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import (
    ONTOLOGY,
    REFERENCE_SEQUENCES,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
    mutate_sequence,
)

ENOLASE, KINASE, UNRELATED = (REFERENCE_SEQUENCES[6 * family] for family in range(3))
TAXA = 9606, 10090, 7955, 9031


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Four species, each with one enolase, and with two paralogous kinases of other substrates."""
    genes = [
        ("ENO1", "Enolase 1", "4.2.1.11", ENOLASE),
        ("HXK1", "Hexokinase 1", "2.7.1.1", mutate_sequence(KINASE, 0.2, 1)),
        ("GLK1", "Glucokinase", "2.7.1.2", mutate_sequence(KINASE, 0.2, 2)),
    ]
    records = [
        (
            f"{gene}x{taxon}",
            f"{product} OX={taxon} GN={gene}",
            mutate_sequence(residues, 0.03, taxon),
            ec,
        )
        for gene, product, ec, residues in genes
        for taxon in TAXA
    ]
    directory = tmp_path_factory.mktemp("naming")
    (directory / "in.fa").write_text("".join(">{} {}\n{}\n".format(*row) for row in records))
    activity = make_obo_stanza(
        "9", make_is_a_line("F"), "xref: EC:4.2.1.11", "xref: RHEA:10164", aspect="F"
    )
    pathway = make_obo_stanza("8", "xref: MetaCyc:GLYCOLYSIS", "xref: Reactome:R-HSA-70171")
    (directory / "go.obo").write_text(ONTOLOGY + activity + pathway)
    ids = [row[0] for row in records]
    proteome = load_in_memory(
        sequences=directory / "in.fa",
        ontology=directory / "go.obo",
        annotations=pd.DataFrame({"protein": ids[:4], "term": make_go_id("9")}),
        enzymes=pd.DataFrame({"protein": ids, "ec": [row[3] for row in records]}),
    )
    fields = "proteins", "annotations", "sequences", "taxa", "taxonomy", "enzymes"
    return Reference(*(getattr(proteome, field) for field in fields))


def search_sequences(reference, sequences):
    queries = reference.search_homologs(Queries.new(len(sequences), sequences=sequences))
    return HomologVote.from_search(reference, queries, np.zeros(len(sequences), int))


def name_sequences(reference, *sequences, genes=None):
    vote = search_sequences(reference, sequences)
    table = build_name_table(vote, pd.Series(genes or range(len(sequences)), dtype="str"))
    owners = NameOwners()
    owners.add_batch(table)
    table = owners.remove_paralog_names(table)
    return table[["product", "gene_name", "ec", "reactions"]].to_numpy().tolist()


def test_ortholog_gets_names_number_and_reaction(reference):
    assert name_sequences(reference, mutate_sequence(ENOLASE, 0.15, 7), UNRELATED) == [
        ["enolase 1", "ENO1", "4.2.1.11", "RHEA:10164"],
        ["hypothetical protein", "", "", ""],
    ]


def test_sequence_between_two_paralogs_gets_only_their_class(reference):
    ((_, gene_name, ec, reactions),) = name_sequences(reference, KINASE)

    assert (gene_name, ec, reactions) == ("", "2.7.1.-", "")


def test_fusion_protein_gets_the_numbers_of_both_parts(reference):
    sequences = reference.sequences.to_strings()
    hexokinase = mutate_sequence(sequences[reference.proteins.get_index("HXK1x9606")], 0.05, 7)

    ((_, gene_name, ec, _),) = name_sequences(reference, ENOLASE + hexokinase)

    assert (gene_name, sorted(ec.split(";"))) == ("", ["2.7.1.1", "4.2.1.11"])


@pytest.mark.parametrize("is_enolase_first", [True, False])
def test_small_part_of_a_fusion_keeps_its_number(reference, is_enolase_first):
    large_protein = "".join(REFERENCE_SEQUENCES[6 * family] for family in range(3, 7))
    sequences = reference.sequences.to_strings()
    sequences[4:] = [mutate_sequence(large_protein, 0.03, seed) for seed in range(8)]
    reference = replace(reference, sequences=Sequences.from_strings(sequences))
    fusion = ENOLASE + large_protein if is_enolase_first else large_protein + ENOLASE

    ((_, _, ec, _),) = name_sequences(reference, fusion)

    assert "4.2.1.11" in ec.split(";")


def test_much_shorter_homolog_names_only_a_domain(reference):
    assert name_sequences(reference, 3 * UNRELATED + ENOLASE) == [
        ["enolase domain-containing protein", "", "4.2.1.11", "RHEA:10164"]
    ]


def test_reference_protein_gets_its_own_names(reference):
    residues = reference.sequences.to_strings()[reference.proteins.get_index("GLK1x9606")]

    assert name_sequences(reference, residues) == [["glucokinase", "GLK1", "2.7.1.2", ""]]


def test_reference_protein_without_a_name_is_named_by_its_homologs(reference):
    index = reference.proteins.get_index("ENO1x9606")
    table = reference.proteins.table.copy()
    table.loc[index, ["name", "description"]] = "ENO1x9606", ""
    residues = reference.sequences.to_strings()[index]

    ((product, _, ec, _),) = name_sequences(replace(reference, proteins=Proteins(table)), residues)

    assert (product.removesuffix(" 1"), ec) == ("enolase", "4.2.1.11")


@pytest.mark.parametrize(
    ("genes", "expected"),
    [(["g1", "g2"], ["enolase", ""]), (["g1", "g1"], ["enolase 1", "ENO1"])],
    ids=["paralog", "isoform"],
)
def test_only_the_closest_gene_keeps_the_names(reference, genes, expected):
    sequences = mutate_sequence(ENOLASE, 0.15, 7), mutate_sequence(ENOLASE, 0.08, 8)

    distant, close = name_sequences(reference, *sequences, genes=genes)

    assert (distant[:2], close[:2]) == (expected, ["enolase 1", "ENO1"])


def test_terms_give_the_numbers_of_a_reference_without_any(reference):
    rows = name_sequences(replace(reference, enzymes=None), ENOLASE, KINASE)

    assert [ec for _, _, ec, _ in rows] == ["4.2.1.11", ""]


def test_pathway_comes_only_from_a_likely_term(reference):
    ontology = reference.annotations.ontology
    terms = np.full(2, ontology.get_index(make_go_id("8")))
    scores, zeros = np.array([0.9, 0.2]), np.zeros(2, int)
    rows = PredictionRows(np.arange(2), terms, scores, zeros, scores, zeros)
    sequences = pd.DataFrame({"id": ["a", "b"], "header": [">a", ">b"]})

    table = build_protein_table(search_sequences(reference, [ENOLASE, KINASE]), sequences, rows)

    assert table.pathways.tolist() == ["MetaCyc:GLYCOLYSIS", ""]


def test_batch_without_any_hit_has_empty_cells(reference):
    assert name_sequences(reference, UNRELATED) == [["hypothetical protein", "", "", ""]]


def test_row_omits_unlikely_terms_unless_a_threshold_selected_them(reference):
    ontology = reference.annotations.ontology
    terms = np.full(3, ontology.get_index(make_go_id("8")))
    scores, zeros = np.full(3, 0.1), np.zeros(3, int)
    # The last certainty is that of a reference that is too small for probabilities.
    rows = PredictionRows(np.arange(3), terms, scores, zeros, np.array([0.3, 0.29, np.nan]), zeros)
    sequences = pd.DataFrame({"id": list("abc"), "header": [">a", ">b", ">c"]})
    vote = search_sequences(reference, [ENOLASE] * 3)

    default_table = build_protein_table(vote, sequences, rows)
    complete_table = build_protein_table(vote, sequences, rows, has_threshold=True)

    assert default_table.go_terms.tolist() == [make_go_id("8"), "", make_go_id("8")]
    assert complete_table.go_terms.tolist() == [make_go_id("8")] * 3


@pytest.mark.parametrize(("typical_identity", "expected"), [(1.0, ""), (0.7, "ygcO")])
def test_distant_homolog_in_the_inputs_own_species_is_a_paralog(typical_identity, expected):
    table = pd.DataFrame(
        {
            "gene_name": ["ygcO", *(f"gene{index}" for index in range(30))],
            "identity": [0.5, *[typical_identity] * 30],
            "species": "Escherichia coli",
            "taxon": 0,
            "weight": 100,
            "product": "ferredoxin",
            "paralog_product": "ferredoxin",
        }
    )
    table["gene"] = table.index
    owners = NameOwners()
    owners.add_batch(table[:15])
    owners.add_batch(table[15:])

    gene_names = owners.remove_paralog_names(table).gene_name

    assert gene_names.tolist() == [expected, *table.gene_name[1:]]
