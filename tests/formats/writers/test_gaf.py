"""GAF output against GAF 2.2, GO's annotation rules and `db-xrefs.yaml`."""

import re

import pandas as pd
import pytest

import graphkit as gk
from graphkit.methods import METHODS
from tests.support.loading import get_term_ids, load_in_memory
from tests.support.synthetic_data import (
    ONTOLOGY,
    REFERENCE_SEQUENCES,
    make_gaf_row,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
    make_relationship_line,
)

pytestmark = pytest.mark.neo4j

GAF_COLUMNS = [
    *("database", "id", "symbol", "relation", "term", "reference", "evidence", "with_from"),
    *("aspect", "name", "synonyms", "type", "taxon", "date", "assigned_by", "extension", "form"),
]
# The numbers of GO terms. The last two are synthetic.
BINDING = 5488
HOMODIMERIZATION = 42803
CELLULAR_COMPONENT = 5575
PROTEIN_COMPLEX = 32991
RIBOSOME = 1
RIBOSOME_PART = 2
FAMILY_SIZE = 6  # of `REFERENCE_SEQUENCES`


def read_gaf(path):
    """Return a GAF's rows, after checking what must hold for every output."""
    lines = path.read_text(encoding="utf-8").splitlines()
    cells = [line.split("\t") for line in lines if not line.startswith("!")]
    rows = pd.DataFrame(cells, columns=GAF_COLUMNS)
    assert lines[0] == "!gaf-version: 2.2"
    assert set(rows.reference) == {"GO_REF:0000120"}
    assert rows.with_from.str.fullmatch(r"\w+:[\w.:-]+(\|\w+:[\w.:-]+)*").all()
    return rows


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.gaf"


@pytest.fixture(scope="module")
def yeast_paths(tmp_path_factory):
    """The files of two interacting yeast proteins, YPT10 and TFC3, by role."""
    stanzas = [
        make_obo_stanza(BINDING, make_is_a_line("F"), aspect="F"),
        make_obo_stanza(HOMODIMERIZATION, make_is_a_line("F"), aspect="F"),
        make_obo_stanza(CELLULAR_COMPONENT, aspect="C"),
        make_obo_stanza(PROTEIN_COMPLEX, make_is_a_line(CELLULAR_COMPONENT), aspect="C"),
        make_obo_stanza(RIBOSOME, make_is_a_line(PROTEIN_COMPLEX), aspect="C"),
        make_obo_stanza(
            RIBOSOME_PART,
            make_is_a_line(CELLULAR_COMPONENT),
            make_relationship_line("part_of", RIBOSOME),
            aspect="C",
        ),
    ]
    gaf_rows = [make_gaf_row("S000000468", "C", symbol="YPT10", synonyms="YBR264C")]
    gaf_rows += [
        make_gaf_row("S000000001", term, symbol="TFC3", synonyms="YAL001C")
        for term in ("B", BINDING, HOMODIMERIZATION, RIBOSOME_PART)
    ]
    text_by_role = {
        "ontology": ONTOLOGY + "".join(stanzas),
        "annotations": "".join(gaf_rows),
        "sequences": f">YBR264C\n{REFERENCE_SEQUENCES[0]}\n>YAL001C\n{REFERENCE_SEQUENCES[1]}\n",
        "network": "YBR264C\tYAL001C\n",
    }
    directory = tmp_path_factory.mktemp("gaf")
    for role, text in text_by_role.items():
        (directory / role).write_text(text, encoding="utf-8")
    return {role: directory / role for role in text_by_role}


@pytest.fixture(scope="module")
def yeast_dataset(yeast_paths):
    dataset = gk.load("gaf-yeast", **yeast_paths)
    yield dataset
    gk.drop(dataset)


@pytest.mark.parametrize("method", [method for method in METHODS if method != "gfl"])
def test_predict_writes_sgd_ids_and_supporters(yeast_dataset, output, method):
    yeast_dataset.predict("YPT10", method=method, aspect="process", output=output)

    row = read_gaf(output).set_index("term").loc[make_go_id("B")]
    expected_values = ["SGD", "S000000468", "YPT10", "YBR264C", "taxon:559292"]
    assert row[["database", "id", "symbol", "synonyms", "taxon"]].tolist() == expected_values
    assert row.with_from == ("SGD:S000000468" if method == "frequency" else "SGD:S000000001")


def test_gfl_writes_the_supporters_of_its_explanation(synthetic_dataset, output):
    """GFL needs more annotated proteins than `yeast_dataset` has."""
    synthetic_dataset.predict("G1", method="gfl", aspect="process", top=1, output=output)

    row = read_gaf(output).iloc[0]
    supporters = synthetic_dataset.explain("G1", row.term, method="gfl").protein
    expected_xrefs = "NCBI_locus_tag:" + supporters[supporters != "(prior)"].head(3)
    assert row.with_from.split("|") == expected_xrefs.tolist()


def test_gfl_writes_only_supporters_that_have_the_term(synthetic_dataset, output):
    synthetic_dataset.predict(
        "G1", method="gfl", aspect="process", all=True, threshold=0.001, output=output
    )

    rows = read_gaf(output)
    supporter_terms = {
        (xref.partition(":")[2], term)
        for term, with_from in zip(rows.term, rows.with_from, strict=True)
        for xref in with_from.split("|")
        if xref != "NCBI_locus_tag:G1"
    }
    annotations = synthetic_dataset.query(
        "MATCH (p:Protein {dataset: $dataset})-[:ANNOTATED]->()-[:IS_A|PART_OF*0..]->(t) "
        "RETURN DISTINCT p.id AS protein, t.id AS term"
    )
    assert supporter_terms
    assert supporter_terms <= set(zip(annotations.protein, annotations.term, strict=True))


def test_numeric_id_is_an_ncbi_gene_only_if_it_has_a_symbol(
    dataset_name, make_load_arguments, write_file, output
):
    term = make_go_id("B")
    arguments = make_load_arguments("880010 7157\n") | {
        "annotations": write_file("terms.tsv", f"880010\t{term}\n7157\t{term}\n"),
        "ids": write_file("ids.tsv", "GeneID\tSymbol\n7157\tTP53\n"),
    }
    dataset = gk.load(dataset_name, **arguments, taxon=9606)

    dataset.predict(method="fs-average", output=output)

    rows = read_gaf(output)
    assert set(rows.database + ":" + rows.id) == {"NCBI_locus_tag:880010", "NCBIGene:7157"}


def test_new_sequence_keeps_the_taxon_of_its_header(yeast_dataset, write_file, output):
    sequence = REFERENCE_SEQUENCES[1]
    fasta = write_file("new.fa", f">human OX=9606\n{sequence}\n>unstated\n{sequence}\n")

    yeast_dataset.predict(sequences=fasta, method="homologs", output=output)

    rows = read_gaf(output)
    assert set(rows.id + " " + rows.taxon) == {"human taxon:9606", "unstated taxon:4932"}


def test_output_follows_the_term_rules_and_can_be_loaded(yeast_dataset, yeast_paths, output):
    predictions = yeast_dataset.predict(
        "YPT10", method="fs-average", all=True, threshold=0.001, output=output
    )

    rows = read_gaf(output).set_index("term")
    assert set(predictions.term) - set(rows.index) == {make_go_id(BINDING)}
    assert rows.with_from[make_go_id(HOMODIMERIZATION)] == "SGD:S000000468"
    component_ids = [make_go_id(term) for term in (PROTEIN_COMPLEX, RIBOSOME, RIBOSOME_PART)]
    assert rows.relation[component_ids].tolist() == ["part_of", "part_of", "located_in"]
    proteome = load_in_memory(**yeast_paths | {"annotations": output})
    assert make_go_id("B") in get_term_ids(proteome, "YBR264C")


def test_annotate_writes_valid_ids(reference_dataset, write_file, output):
    # By FASTA id: the database, the object id and the gene product form.
    expected_ids = {
        "sp|P12345-2|X_YEAST": ["UniProtKB", "P12345", "UniProtKB:P12345-2"],
        "AT1G01010.1": ["AGI_LocusCode", "AT1G01010", "AGI_LocusCode:AT1G01010.1"],
        "ENSP00000269305.4": ["ENSEMBL", "ENSP00000269305", ""],
        "SPAC1002.01.1:pep": ["PomBase", "SPAC1002.01", ""],
        "NP_000537.3": ["RefSeq", "NP_000537.3", ""],
        "WP_000000001.1": ["NCBI", "WP_000000001.1", ""],
        "MGI:97490": ["MGI", "MGI:97490", ""],
        "RGD:3258": ["RGD", "3258", ""],
        "YBR264C": ["NCBI_locus_tag", "YBR264C", ""],
        "17": ["NCBI_locus_tag", "17", ""],
        "jgi|a|1": ["NCBI_locus_tag", "jgi_x007C_a_x007C_1", ""],
    }
    sequence = REFERENCE_SEQUENCES[FAMILY_SIZE]
    fasta = write_file("new.fa", "".join(f">{fasta_id}\n{sequence}\n" for fasta_id in expected_ids))

    gk.annotate(
        fasta, reference=reference_dataset, taxon=559292, aspect="process", top=1, output=output
    )

    rows = read_gaf(output)
    assert rows[["database", "id", "form"]].to_numpy().tolist() == [*expected_ids.values()]
    assert set(rows.with_from) == {"NCBI_locus_tag:R1x0"}
    assert set(rows.taxon) == {"taxon:559292"}
    assert not rows.symbol.str.contains("|", regex=False).any()


def test_predict_writes_homologs_from_a_reference(
    reference_dataset, dataset_name, write_file, output
):
    fasta = write_file("own.fa", f">N OX=9606\n{REFERENCE_SEQUENCES[FAMILY_SIZE]}\n")
    dataset = gk.load(dataset_name, sequences=fasta, reference=reference_dataset)
    # The dataset's own protein is of family 1, and the new one of family 2.
    sequences_by_family = {1: None, 2: {"M": REFERENCE_SEQUENCES[2 * FAMILY_SIZE]}}
    try:
        for family, sequences in sequences_by_family.items():
            dataset.predict(sequences=sequences, aspect="process", top=1, output=output)
            assert re.fullmatch(f"NCBI_locus_tag:R{family}x.", read_gaf(output).with_from.item())
    finally:
        gk.drop(dataset)
