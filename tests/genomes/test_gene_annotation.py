"""Matching proteins to GFF3 and GTF files, and writing their annotations as GFF3."""

import gzip
import logging
import random
import shutil
import subprocess
from contextlib import ExitStack
from urllib.parse import unquote

import pandas as pd
import pytest

from graphkit.errors import GraphkitError, InputError
from graphkit.genomes.gene_annotation import GeneAnnotator
from graphkit.prediction.fasta_batches import FastaInput
from graphkit.prediction.per_protein import PER_PROTEIN_COLUMNS
from tests.support.requirements import skip_unless

RESIDUES = "MKVLEDFHIW" * 2  # Its CDS has 63 bases.
NAMES = {"product": "enolase", "gene_name": "eno"}


def to_tabs(text):
    """Return indented lines as a file's text, with tabs between the columns of a feature."""
    lines = [line.strip() for line in text.strip().splitlines()]
    return "".join(
        (line if line.startswith("#") else "\t".join(line.split(maxsplit=8))) + "\n"
        for line in lines
    )


def write_annotated(gff_path, fasta_path, rows, output_path):
    table = pd.DataFrame(rows).reindex(columns=PER_PROTEIN_COLUMNS).astype("str").fillna("")
    with ExitStack() as cleanup:
        annotator = GeneAnnotator(gff_path, FastaInput(fasta_path), cleanup)
        annotator.write([table], "mine", output_path)
    return output_path.read_text(encoding="utf-8")


def assert_valid_gff3(path):
    skip_unless(shutil.which("gt"), "GenomeTools")
    command = ["gt", "gff3validator", path]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr


@pytest.fixture
def annotate(tmp_path):
    """A function from a GFF's text and each FASTA header's row to the validated output."""

    def annotate(gff_text, row_by_header):
        gff_path, fasta_path = tmp_path / "genes.gff", tmp_path / "proteins.faa"
        gff_path.write_text(to_tabs(gff_text), encoding="utf-8")
        fasta_path.write_text("".join(f">{header}\n{RESIDUES}*\n" for header in row_by_header))
        rows = [{"protein": header.split()[0]} | row for header, row in row_by_header.items()]
        output = write_annotated(gff_path, fasta_path, rows, tmp_path / "out.gff3")
        assert_valid_gff3(tmp_path / "out.gff3")
        return output

    return annotate


def test_braker_gtf_becomes_gff3_with_every_attribute(annotate):
    gtf = """
        X AUGUSTUS gene       1 163 0.9 + . g1
        X AUGUSTUS transcript 1 163 0.9 + . g1.t1
        X AUGUSTUS mRNA       1 163 .   + . transcript_id "g1.t1"; gene_id "g1"; Class "a;b";
        X AUGUSTUS CDS        1 31  0.9 + 0 transcript_id "g1.t1"; gene_id "g1";
        X AUGUSTUS CDS      132 163 1   + 2 transcript_id "g1.t1"; gene_id "g1";
        X AUGUSTUS stop_codon 161 163 . + 0 transcript_id "g1.t1"; gene_id "g1";
    """
    row = {
        "product": "1,2-diol lyase",
        "gene_name": "dil",
        "ec": "4.2.1.28;4.3.-.-",
        "go_terms": "GO:0000001;GO:0000002",
        "pathways": "MetaCyc:PWY-1",
        "reactions": "RHEA:10",
        "homolog": "P04637",
    }
    added = (
        "product=1%2C2-diol lyase;gene=dil;ec_number=4.2.1.28,4.3.-.-;"
        "Ontology_term=GO:0000001,GO:0000002;Dbxref=MetaCyc:PWY-1,RHEA:10;"
        "inference=similar to AA sequence:UniProtKB:P04637"
    )
    ids = "transcript_id=g1.t1;gene_id=g1"
    assert annotate(gtf, {"g1.t1": row}) == to_tabs(f"""
        ##gff-version 3
        X AUGUSTUS gene 1 163 0.9 + . ID=g1;gene_id=g1;Name=dil;gene=dil
        X AUGUSTUS mRNA 1 163 0.9 + . ID=g1.t1;Parent=g1;{ids};class=a%3Bb;{added}
        X AUGUSTUS CDS  1 31  0.9 + 0 ID=g1.t1.cds;Parent=g1.t1;{ids};{added}
        X AUGUSTUS CDS 132 163 1  + 2 ID=g1.t1.cds;Parent=g1.t1;{ids};{added}
        X AUGUSTUS stop_codon 161 163 . + 0 Parent=g1.t1;{ids}
    """)


def test_standard_gtf_gains_parents_phases_and_its_stop_codon(annotate):
    gtf = """
        X x CDS        202 230 . - . gene_id "a"; transcript_id "a"; tag "x"; tag "y";
        X x CDS        301 331 . - . gene_id "a"; transcript_id "a"; note "";
        X x stop_codon 201 201 . - 0 gene_id "a"; transcript_id "a";
        X x stop_codon 101 102 . - 2 gene_id "a"; transcript_id "a";
    """
    ids = "gene_id=a;transcript_id=a"
    assert annotate(gtf, {"a": {}}) == to_tabs(f"""
        ##gff-version 3
        X x gene       101 331 . - . ID=a;gene_id=a
        X x mRNA       101 331 . - . ID=a-2;Parent=a;transcript_id=a
        X x CDS        201 230 . - 2 ID=a-2.cds;Parent=a-2;{ids};tag=x,y
        X x CDS        301 331 . - 0 ID=a-2.cds;Parent=a-2;{ids}
        X x stop_codon 201 201 . - 0 Parent=a-2;{ids}
        X x CDS        101 102 . - 2 ID=a-2.cds;Parent=a-2;{ids}
        X x stop_codon 101 102 . - 2 Parent=a-2;{ids}
    """)


@pytest.mark.parametrize(
    ("header", "gene", "transcript", "cds"),
    [
        pytest.param("X_7 # 1 # 63 # 1 # ID=2_7;partial=00", "", "", "ID=2_7;", id="Prodigal"),
        pytest.param("WP_1.1", "ID=gene-b1", "", "ID=cds-WP_1.1;Parent=gene-b1", id="RefSeq"),
        pytest.param(
            "lcl|X_prot_NP_414542.1_1", "", "", "ID=c;protein_id=NP_414542.1", id="translated CDS"
        ),
        pytest.param(
            "ENSP00000000001.4 pep",
            "ID=gene:G",
            "ID=transcript:T;Parent=gene:G",
            "ID=CDS:ENSP00000000001;Parent=transcript:T",
            id="Ensembl",
        ),
        pytest.param("AB_5", "", "", "ID=cds1;locus_tag=AB_5", id="locus tag"),
        pytest.param("G", "ID=G", "ID=T;Parent=G", "Parent=T", id="gene id"),
        pytest.param("a,b", "", "ID=a%2Cb", "Parent=a%2Cb", id="escaped id"),
    ],
)
def test_each_providers_ids_are_matched(annotate, header, gene, transcript, cds):
    features = {"gene": gene, "mRNA": transcript, "CDS": cds}
    lines = [f"X x {type_} 1 63 . + 0 {text}" for type_, text in features.items() if text]
    output = annotate("\n".join(lines), {header: {"product": "enolase"}})
    assert output.endswith(f"{cds.rstrip(';')};product=enolase\n")


def test_existing_values_comments_and_sequences_are_kept(annotate):
    gff = """
        ##gff-version 3
        # a comment
        X x CDS 1 63 . + 0 ID=a;product=hypothetical protein;Dbxref=COG:1
        ##gff-version 3
        X x CDS 1 63 . + 0 ID=b;eC_number=1.1.1.1;gene=adh;product=Dehydrogenase
        X x CDS 1 63 . + 0 ID=c;gene=Eno;product=Curated
        X x tRNA 1 63 . + . ID=d; product=tRNA-Ala;
        ##FASTA
        >X
        ACGT
    """
    rows = {
        "a": NAMES | {"reactions": "RHEA:10", "homolog": "R1"},
        "b": NAMES | {"ec": "4.2.1.11"},
        "c": NAMES | {"product": "hypothetical protein"},
    }
    predicted = "predicted_ec_number=4.2.1.11;predicted_gene=eno;predicted_product=enolase"
    inference = "inference=similar to AA sequence:mine:R1"
    named = f"original_product=hypothetical protein;gene=eno;{inference};Name=eno"
    assert annotate(gff, rows) == to_tabs(f"""
        ##gff-version 3
        # a comment
        X x CDS 1 63 . + 0 ID=a;product=enolase;Dbxref=COG:1,RHEA:10;{named}
        X x CDS 1 63 . + 0 ID=b;eC_number=1.1.1.1;gene=adh;product=Dehydrogenase;{predicted}
        X x CDS 1 63 . + 0 ID=c;gene=Eno;product=Curated
        X x tRNA 1 63 . + . ID=d; product=tRNA-Ala;
        ##FASTA
        >X
        ACGT
    """)


def test_product_of_a_transcript_is_not_contradicted_on_its_cds(annotate):
    gff = """
        X x mRNA 1 63 . + . ID=t;product=curated
        X x CDS  1 63 . + 0 Parent=t
    """
    assert annotate(gff, {"t": {"product": "enolase"}}).endswith("=t;predicted_product=enolase\n")


@pytest.mark.parametrize(
    ("own_name", "second_name", "expected"),
    [
        ("", "", "ID=g;Name=eno;gene=eno"),
        ("", "eno2", "ID=g"),
        (";Name=g", "eno", "ID=g;Name=g;gene=eno"),
        (";Name=ENO1", "eno", "ID=g;Name=ENO1;predicted_gene=eno"),
    ],
)
def test_gene_is_named_if_its_isoforms_agree(annotate, own_name, second_name, expected):
    gff = f"""
        X x gene 1 63 . + . ID=g{own_name}
        X x mRNA 1 63 . + . ID=t1;Parent=g
        X x mRNA 1 63 . + . ID=t2;Parent=g
        X x CDS  1 63 . + 0 Parent=t1,t2
    """
    output = annotate(gff, {"t1": NAMES, "t2": NAMES | {"gene_name": second_name}})
    _, gene, _, _, shared_cds = output.splitlines()
    assert gene.split("\t")[8] == expected
    assert shared_cds.split("\t")[8].startswith("Parent=t1,t2;product=enolase")


def test_any_product_survives_escaping_and_a_rerun_changes_nothing(annotate):
    generator = random.Random(0)
    products = ["x" + "".join(generator.choices("a ;=,%&\"'\t\n3Bβ", k=8)) + "x" for _ in range(50)]
    gff = "\n".join(f"X x CDS 1 63 . + 0 ID=p{index}" for index in range(50))
    rows = {f"p{index}": {"product": product} for index, product in enumerate(products)}
    output = annotate(gff, rows)
    values = [line.split("=")[2] for line in output.splitlines()[1:]]
    assert [unquote(value) for value in values] == products
    assert annotate(output, rows) == output


def test_different_ids_are_rejected_with_an_example_of_each(annotate):
    with pytest.raises(GraphkitError, match=r"The FASTA has 'g1.t1', and .*genes.gff has 'AB_1'"):
        annotate("X x CDS 1 63 . + 0 ID=AB_1", {"g1.t1": NAMES})


def test_same_ids_of_another_run_are_rejected(annotate):
    with pytest.raises(GraphkitError, match=r"different genes.* g1.t1 \(20 residues, 100 codons\)"):
        annotate("X x CDS 1 300 . + 0 ID=g1.t1", {"g1.t1": NAMES})


def test_a_few_unmatched_sequences_are_reported_and_left_out(annotate, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("graphkit"), "propagate", True)
    lines = [f"X x CDS 1 {63 if index else 300} . + 0 ID=p{index}" for index in range(12)]
    output = annotate("\n".join(lines), {f"p{index}": NAMES for index in range(13)})
    assert output.count("product=") == 11
    assert "ID=p0\n" in output
    assert "no CDS for 1 sequence: p12" in caplog.text
    assert "a CDS of another length for 1 sequence: p0" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X x CDS 1 63 . + 0 ID=a\nX x CDS 1", "line 2: .* 9 tab-separated columns, got 4"),
        ("X x CDS 63 1 . + 0 ID=a", "line 1: start and end must be"),
        ("X x CDS 1 63 . + 0 ID=a;Note=b; c", "line 1: the attributes .* GFF3's"),
        ('X x CDS 1 63 . + 0 gene_id "a";\nX x CDS 1 63 . + 0 ID=b', "line 2: .* GTF's"),
        ("X x gene 1 63 . + . ID=a", "no CDS feature"),
        (">a\nMKV", "no CDS feature"),
    ],
)
def test_malformed_file_is_rejected(annotate, text, message):
    with pytest.raises(InputError, match=message):
        annotate(text, {"a": NAMES})


@pytest.mark.parametrize(
    ("gff_name", "fasta_name", "product_type"),
    [("braker.gtf.gz", "braker.aa.gz", "mRNA"), ("pyrodigal.gff3.gz", "pyrodigal.faa.gz", "CDS")],
)
def test_real_output_keeps_its_features_and_names_every_protein(
    real_data_directory, tmp_path, gff_name, fasta_name, product_type
):
    gff_path, fasta_path = (
        real_data_directory / "genomes" / name for name in (gff_name, fasta_name)
    )
    ids = pd.concat(FastaInput(str(fasta_path)).iter_records()).id
    output_path = tmp_path / "out.gff3"
    output = write_annotated(gff_path, fasta_path, {"protein": ids, "product": ids}, output_path)

    assert_valid_gff3(output_path)
    original, written = (
        [line.split("\t") for line in text.splitlines() if line[0] != "#"]
        for text in (gzip.decompress(gff_path.read_bytes()).decode(), output)
    )
    assert [row[:2] + row[3:8] for row in written] == [row[:2] + row[3:8] for row in original]
    attributes = [row[8].split(";") for row in written if row[2] == product_type]
    assert sorted((items[0], items[-1]) for items in attributes) == sorted(
        (f"ID={protein}", f"product={protein}") for protein in ids
    )


def test_prodigal_id_is_not_confused_with_a_numbered_contig(annotate):
    gff = """
        2 Prodigal CDS 1 63 . + 0 ID=1_1
        1 Prodigal CDS 1 63 . + 0 ID=2_1
    """
    output = annotate(gff, {"2_1": {"product": "enolase"}, "1_1": {"product": "actin"}})
    assert "ID=1_1;product=enolase" in output
    assert "ID=2_1;product=actin" in output


def test_ec_number_in_dbxref_is_kept_as_the_files_own(annotate):
    output = annotate("X x CDS 1 63 . + 0 ID=a;Dbxref=EC:1.1.1.1", {"a": {"ec": "4.4.1.14"}})
    assert ";predicted_ec_number=4.4.1.14" in output
    assert ";ec_number" not in output
