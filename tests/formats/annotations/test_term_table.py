"""Reading tables of proteins and GO terms, in users' layouts and in those of known tools."""

import pytest

import graphkit as gk
from graphkit.errors import InputError
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_go_id
from tests.support.tables import get_annotation_strings

A, B, C = map(make_go_id, "ABC")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Lists of terms, and column orders.
        (f"P1 {A} {B} {C}\nP2 {A}\n", "P1:A P1:B P1:C P2:A"),
        (f"P1 {A},{B}\nP2 {A},{C}\n", "P1:A P1:B P2:A P2:C"),
        (f"P1,{A};{B}\nP2,{A};{C}\n", "P1:A P1:B P2:A P2:C"),
        (f"gene\tterms\nP1\t{A}\t{B}\nP2\t{A}\t{C}\n", "P1:A P1:B P2:A P2:C"),
        (f'"gene" "go"\n"1" "P1" "{A}"\n"2" "P2" "{C}"\n', "P1:A P2:C"),
        (f"GO,name,gene\n{A},term A,P1\n{C},term C,P2\n", "P1:A P2:C"),
        (f"qpid\tgoid\nP1\t{A[3:]}\nP2\t{C[3:]}\n", "P1:A:IEA P2:C:IEA"),
        # Negation.
        (f"gene,relation,term\nP1,involved_in,{A}\nP2,NOT|involved_in,{C}\n", "P1:A P2:NOT:C"),
        (f"gene,term,Qualifiers\nP1,{A},\nP2,{C},NOT\n", "P1:A P2:NOT:C"),
        (f"P1\t{A}\t\nP2\t{C}\tNOT\n", "P1:A P2:NOT:C"),
        (f"P1\t{A}\nP2\tNOT {C}\n", "P1:A P2:NOT:C"),
        pytest.param(
            f"P1\t{A}\n" * 1500 + f"P2\t{C}\tnot\t{B}\n",
            "P1:A P2:NOT:C P2:NOT:B",
            id="extra-columns-after-head",
        ),
        (f"P1\t{A}; NOT {B}\nP2\tNOT {C}; CCR4-NOT complex [{B}]\n", "P1:A P1:NOT:B P2:NOT:C P2:B"),
        (f"gene,term,is_negated\nP1,{A},False\nP2,{C},True\n", "P1:A P2:NOT:C"),
        # Evidence codes.
        (f"gene,term,ECO ID\nP1,{A},ECO:0000314\nP2,{C},ECO:0000249\n", "P1:A:IDA P2:C:IEA"),
        (f"P1\t{A}|{B}\tIDA|IEA\nP2\t{C}\tIMP,IEA\n", "P1:A:IDA P1:B:IEA P2:C:IMP P2:C:IEA"),
        (f"gene,BP,evidence,MF,evidence\nP1,{A},IDA,{B},IEA\n", "P1:A:IDA P1:B:IEA"),
        (f"P1\t{A} (IEA); {B} (IMP)\nP2\t{C}; P:x; IBA:GO\n", "P1:A:IEA P1:B:IMP P2:C:IBA"),
        (f"gene,term,Evidence type\nP1,{A},IEA:UniProtKB\nP2,{C},IDA:SGD\n", "P1:A:IEA P2:C:IDA"),
        (f"gene,term,Evidence type\nP1,{A},IC:SGD\nP2,{C},IDA:SGD\n", "P1:A:IC P2:C:IDA"),
        (f"P1,{A},\nP2,{C},IEA\nP3,{C},IMP\n", "P1:A P2:C:IEA P3:C:IMP"),
        # A GO id in the With/From column is not an annotation.
        (f"P1\t{A}\tIC\t{C}\nP2\t{B}\tIDA\t\n", "P1:A:IC P2:B:IDA"),
        (
            "GENE PRODUCT ID\tGO TERM\tECO ID\tGO EVIDENCE CODE\tWITH/FROM\n"
            f"P1\t{A}\tECO:0009999\tIC\t{C}\n",
            "P1:A:IC",
        ),
    ],
)
def test_each_term_gets_its_own_code_and_negation(make_load_arguments, write_file, text, expected):
    arguments = make_load_arguments() | {"annotations": write_file("terms", text)}

    annotations = get_annotation_strings(load_in_memory(**arguments))

    assert {string.removesuffix(":UNSTATED") for string in annotations} == set(expected.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"TP53\t{A}|{B}|{C}\tIDA|IEA\n", "differs from the number of evidence codes"),
        (f"gene\tterm\tqualifier\nTP53\t{A};{B}\tenables;NOT\n", "which term the NOT"),
        (f"{A}\tterm A\tTP53\tMDM4\n{B}\tterm B\tBRCA2\tXK\n", "GMT"),
    ],
)
def test_ambiguous_row_is_rejected(load_human, write_file, text, message):
    with pytest.raises(InputError, match=message):
        load_human(annotations=write_file("terms", text))


def test_uniprot_export_has_a_term_column_for_each_aspect(get_case_arguments, write_file):
    arguments = get_case_arguments("uniprot-go-columns", annotations="uniprot.tsv")
    predictions = write_file("predictions.tsv", "Q0ZZ10\tGO:9900001\t0.9\n")

    proteome = load_in_memory(**arguments)
    metrics = gk.score(predictions, arguments["annotations"], ontology=arguments["ontology"])

    assert len(proteome.annotations.rows) == 18
    assert metrics.proteins.tolist() == [6, 6, 6]


def test_interproscan_terms_are_inferred(get_case_arguments):
    arguments = get_case_arguments(
        "interproscan-uniprot-ids", annotations="interproscan.tsv", sequences="proteins.fasta"
    )

    proteome = load_in_memory(**arguments)

    assert len(proteome.proteins) == 6
    assert len(proteome.annotations.rows) == 12
    assert set(proteome.annotations.rows.evidence) == {"IEA"}


def test_jgi_internal_term_numbers_are_not_go_ids(get_case_arguments):
    arguments = get_case_arguments("jgi-goterm-id", network="net.tsv", annotations="Toyus1_GO.tab")
    assert len(load_in_memory(**arguments).annotations.rows) == 12


def test_fantasia_terms_are_inferred_and_homologs_are_not_aliases(get_case_arguments):
    arguments = get_case_arguments(
        "fantasia-donor-evidence", annotations="results.csv", sequences="braker.aa"
    )

    proteome = load_in_memory(**arguments | {"network": None})

    assert set(proteome.annotations.rows.evidence) == {"IEA"}
    assert not proteome.proteins.table.aliases.list.len().any()
