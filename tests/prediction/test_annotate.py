"""Annotating sequences from a reference of several species."""

import gzip
import logging
from functools import partial

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from benchmarks import real_data
from graphkit.errors import GraphkitError
from graphkit.formats.core.source import make_text_source
from graphkit.prediction import fasta_batches
from graphkit.prediction.annotator import Annotator
from tests.support.results import get_protein_scores
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    get_family_terms,
    make_homolog,
    mutate_sequence,
)
lazy from benchmarks.aligners import read_fasta

FAMILY_SIZE = 6
# The reference's taxon constraints exclude this process from bacteria.
NON_BACTERIAL_TERM = get_family_terms(0)[0]
# The function of family 2, which the homologs of families 1 and 3 do not have.
UNRELATED_TERM = get_family_terms(2)[1]


def get_proteins_with_inferred_terms(table):
    return set(table.protein[table.known == "inferred"])


def test_annotate_transfers_family_terms_and_reports_the_homolog(reference_dataset):
    families = range(1, 21)
    sequences = {f"N{family}": make_homolog(family) for family in families}

    table = gk.annotate(sequences, reference=reference_dataset, all=True)

    true_pairs = [(f"N{family}", term) for family in families for term in get_family_terms(family)]
    true_rows = table.set_index(["protein", "term"]).loc[true_pairs]
    assert true_rows.score.min() > 0.5
    row = true_rows.iloc[0]
    homolog_columns = ["homolog", "homolog_name", "species", "evidence", "reference"]
    assert row[homolog_columns].tolist() == ["R1x0", "r6", "Homo sapiens", "IDA", "PMID:7"]
    residue_pairs = zip(sequences["N1"], REFERENCE_SEQUENCES[FAMILY_SIZE], strict=True)
    expected_identity = np.mean([query == target for query, target in residue_pairs])
    assert row.identity == pytest.approx(expected_identity, abs=0.02)
    assert row.coverage > 0.95
    assert "N1" not in gk.datasets().name.tolist()


def test_sequence_without_homolog_gets_no_likely_specific_term(reference_dataset):
    random_sequence = mutate_sequence(REFERENCE_SEQUENCES[0], 1, 0)

    table = gk.annotate({"random": random_sequence}, reference=reference_dataset, all=True)

    leaf_terms = {term for family in range(60) for term in get_family_terms(family)}
    assert table[table.term.isin(leaf_terms)].score.max() < 0.5
    assert set(table.homolog) == {""}


def test_results_do_not_depend_on_batch_size(reference_dataset, monkeypatch, write_file):
    fasta = "".join(f">N{family} OX=4932\n{make_homolog(family)}\n" for family in range(50))
    path = write_file("new.fa", fasta)
    expected = gk.annotate(path, reference=reference_dataset)

    monkeypatch.setattr(fasta_batches, "SEQUENCES_PER_BATCH", 12)
    chunks = list(gk.annotate(path, reference=reference_dataset, stream=True))

    assert len(chunks) > 3
    actual = pd.concat(chunks, ignore_index=True).astype(expected.dtypes)
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize("options", [{}, {"all": True}], ids=["default", "all"])
def test_rows_do_not_depend_on_other_sequences_if_the_taxon_is_given(reference_dataset, options):
    rng = np.random.default_rng(0)
    sequences = {f"N{family}": make_homolog(family, rng.uniform(0.1, 0.6)) for family in range(40)}

    def annotate(ids):
        subset = {protein: sequences[protein] for protein in ids}
        table = gk.annotate(subset, reference=reference_dataset, taxon=4932, **options)
        return table.astype("str").sort_values("protein", kind="stable", ignore_index=True)

    full_table = annotate(sequences)

    for size in 1, 7:
        ids = rng.choice(full_table.protein.unique(), size, replace=False).tolist()
        expected = full_table[full_table.protein.isin(ids)].reset_index(drop=True)
        pd.testing.assert_frame_equal(annotate(ids), expected)


def test_inferred_clade_does_not_depend_on_batches_or_order(reference_dataset, monkeypatch):
    # Members 2 and 5 of each family are from the bacterium. N alone has no clade.
    proteome = {
        f"B{family}": mutate_sequence(REFERENCE_SEQUENCES[FAMILY_SIZE * family + 2], 0.1, family)
        for family in range(1, 31)
    }
    proteome["N"] = make_homolog(0, 0.5)

    def annotate(sequences):
        table = gk.annotate(sequences, reference=reference_dataset, aspect="process", all=True)
        return table.astype("str").sort_values(["protein", "term"], ignore_index=True)

    expected = annotate(proteome)
    monkeypatch.setattr(fasta_batches, "SEQUENCES_PER_BATCH", 6)

    pd.testing.assert_frame_equal(annotate(dict(reversed(proteome.items()))), expected)
    assert NON_BACTERIAL_TERM not in set(expected.term)
    assert NON_BACTERIAL_TERM in set(annotate({"N": proteome["N"]}).term)


def test_annotate_accepts_fasta_text_in_memory(reference_dataset):
    source = make_text_source("pasted", f">N\n{make_homolog(1)}\n")

    pd.testing.assert_frame_equal(
        gk.annotate(source, reference=reference_dataset),
        gk.annotate({"N": make_homolog(1)}, reference=reference_dataset),
    )


@pytest.mark.parametrize(
    ("header", "expected_id", "expected_name"),
    [
        ("sp|P12345|ABC_HUMAN A kinase OS=Homo sapiens OX=9606 GN=ABC PE=1 SV=2", "P12345", "ABC"),
        ("NP_000537.3 cellular tumor antigen p53 [Homo sapiens]", "NP_000537.3", "NP_000537.3"),
        (
            "ENSP00000269305.4 pep gene:ENSG00000141510.19 gene_symbol:TP53",
            "ENSP00000269305.4",
            "TP53",
        ),
        ("contig_1_7 # 2 # 601 # 1 # ID=1_7;partial=00", "contig_1_7", "contig_1_7"),
        ("SPAC1002.01.1:pep mrx11|MIOREX component", "SPAC1002.01.1:pep", "mrx11"),
    ],
)
def test_id_and_name_are_read_from_provider_headers(
    reference_dataset, write_file, header, expected_id, expected_name
):
    residues = make_homolog(3)
    # With CRLF line ends, lowercase residues, a blank line and a stop codon.
    fasta = f">{header}\r\n{residues[:70].lower()}\r\n\r\n{residues[70:]}*\r\n"
    path = write_file("x.gz", gzip.compress(fasta.encode()))

    table = gk.annotate(path, reference=reference_dataset)

    assert (table.protein[0], table.name[0]) == (expected_id, expected_name)
    assert (table.homolog[0], table.coverage[0]) == ("R3x0", pytest.approx(1, abs=0.05))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">gene\n" + "ATGGCTAAGCTTGGA" * 9, "line 1: gene is DNA or RNA"),
        (
            f">a\n{REFERENCE_SEQUENCES[0]}\n>a\n{REFERENCE_SEQUENCES[9]}\n",
            "line 3: a is the id of an earlier sequence",
        ),
        ("protein\tterm\n", "not FASTA"),
        (">short\nMKV\n", "No sequence is left"),
    ],
    ids=["nucleotides", "duplicate id", "not FASTA", "too short"],
)
def test_invalid_fasta_is_rejected_without_output(
    reference_dataset, write_file, run_cli, content, message
):
    path = write_file("bad.fa", content)
    output = path.with_name("out.tsv")

    result = run_cli("annotate", path, "--reference", "species", "-o", output, ok=False)

    assert message in result.stderr
    assert not output.exists()


def test_taxon_constraints_apply_to_stated_and_inferred_taxa(reference_dataset, caplog):
    def score_constrained_term(sequences, taxon=None):
        table = gk.annotate(
            sequences, reference=reference_dataset, aspect="process", all=True, taxon=taxon
        )
        return get_protein_scores(table, "N").get(NON_BACTERIAL_TERM, 0)

    def make_bacterial_homolog(family):
        # Members 2 and 5 of each family are from the bacterium.
        return mutate_sequence(REFERENCE_SEQUENCES[FAMILY_SIZE * family + 2], 0.1, family)

    assert score_constrained_term({"N": make_homolog(0)}, taxon=9606) > 0.5
    assert score_constrained_term({"N": make_homolog(0)}, taxon=83333) == 0

    proteome = {"N": make_bacterial_homolog(0)}
    proteome |= {f"B{family}": make_bacterial_homolog(family) for family in range(1, 31)}
    with caplog.at_level(logging.INFO, "graphkit"):
        assert score_constrained_term(proteome) == 0
    assert "inferred clade is Bacteria" in caplog.text


def test_higher_taxon_substitutes_for_species_missing_from_taxonomy(
    reference_dataset, write_file, caplog
):
    def predict_terms(path, taxon=None):
        return set(gk.annotate(path, reference=reference_dataset, taxon=taxon, all=True).term)

    unknown_species = write_file("new.fa", f">N OX=1280\n{make_homolog(0)}\n")
    assert NON_BACTERIAL_TERM in predict_terms(unknown_species)
    assert "lacks taxon 1280" in caplog.text
    assert NON_BACTERIAL_TERM not in predict_terms(unknown_species, taxon=2)

    human = write_file("human.fa", f">N OX=9606\n{make_homolog(0)}\n")
    with pytest.raises(GraphkitError, match="`taxon` is 2, but a FASTA header has OX=9606"):
        predict_terms(human, taxon=2)


def test_inferred_annotations_raise_scores_and_are_marked(reference_dataset, write_file):
    sequences = {"N": make_homolog(1), "M": make_homolog(1)}
    path = write_file(
        "interproscan.tsv",
        f"N\t{'0a' * 16}\t200\tPfam\tPF00001\tA domain\t5\t100\t1E-20\tT\t01-01-2025\tIPR000001"
        f"\tAn entry\t{UNRELATED_TERM}(InterPro)\t-\n",
    )

    table = gk.annotate(sequences, reference=reference_dataset, annotations=path, all=True)

    baseline_score = get_protein_scores(table, "M").get(UNRELATED_TERM, 0)
    assert get_protein_scores(table, "N")[UNRELATED_TERM] > baseline_score + 0.1
    annotated_rows = table[(table.protein == "N") & (table.term == UNRELATED_TERM)]
    assert annotated_rows.known.tolist() == ["inferred"]
    with pytest.raises(GraphkitError, match="among the sequences"):
        gk.annotate({"other": make_homolog(1)}, reference=reference_dataset, annotations=path)


def test_skipping_sequences_without_evidence_changes_no_list(reference_dataset, monkeypatch):
    sequences = {
        "random": mutate_sequence(REFERENCE_SEQUENCES[0], 1, 0),
        "homolog": make_homolog(1),
        "annotated": mutate_sequence(REFERENCE_SEQUENCES[0], 1, 1),
    }
    annotations = pd.DataFrame(
        {"protein": ["annotated"], "term": [UNRELATED_TERM], "evidence": ["IEA"]}
    )
    annotate = partial(gk.annotate, sequences, reference=reference_dataset, annotations=annotations)

    table = annotate()
    all_queries = np.ones(len(sequences), bool)
    monkeypatch.setattr(Annotator, "_mask_scored_queries", lambda *_: all_queries)

    assert set(table.protein) == {"homolog", "annotated"}
    pd.testing.assert_frame_equal(table, annotate())


def test_sequence_derived_annotations_apply_only_to_their_isoform(reference_dataset, write_file):
    isoforms = {"AT1G01010.1": make_homolog(1), "AT1G01010.2": make_homolog(3)}
    path = write_file(
        "eggnog.tsv", f"#query\tseed_ortholog\tGOs\nAT1G01010.1\t3702.X\t{UNRELATED_TERM}\n"
    )

    table = gk.annotate(isoforms, reference=reference_dataset, annotations=path, all=True)

    assert get_proteins_with_inferred_terms(table) == {"AT1G01010.1"}


@pytest.mark.parametrize(
    ("header", "id_cells"),
    [
        ("g1.t1.p1", "g1\tg1.t1\tg1.t1.p1"),
        ("g1.t1", "g1\tg1.t1\tg1.t1.p1"),
        ("lcl|NZ_ZZ1.1_prot_WP_990000100.1_1", "g1\tg1.t1\tWP_990000100.1"),
    ],
)
def test_annotation_id_column_is_chosen_to_match_the_fasta(
    reference_dataset, write_file, header, id_cells
):
    path = write_file(
        "terms.tsv", f"gene_id\ttranscript_id\tprotein_id\tGO\n{id_cells}\t{UNRELATED_TERM}\n"
    )
    sequences = {header: make_homolog(1), "other": make_homolog(3)}

    table = gk.annotate(sequences, reference=reference_dataset, annotations=path, all=True)

    assert get_proteins_with_inferred_terms(table) == {header}


def test_reference_protein_keeps_its_experimental_terms(reference_dataset, write_file):
    headers = [
        "R7x0.2",  # same id, apart from the version
        "mine OX=9606",  # same species
        "chimp OX=9598",  # only the same sequence
    ]
    residues = REFERENCE_SEQUENCES[7 * FAMILY_SIZE]
    path = write_file("same.fa", "".join(f">{header}\n{residues}\n" for header in headers))

    table = gk.annotate(path, reference=reference_dataset, aspect="process", top=1)

    assert table.known.tolist() == ["experimental", "experimental", "no"]
    assert (table.score == 1).tolist() == [True, True, False]


@pytest.mark.slow
def test_candida_proteins_get_expected_functions_from_yeast(real_data_directory, dataset_name):
    yeast_files = real_data.DATASETS["yeast-sequences"]
    yeast = gk.load(
        dataset_name, **{role: path for role, path in yeast_files.items() if role != "network"}
    )
    candida = read_fasta(real_data_directory / "fungi/candida-UP000000559.fasta.gz")
    expected_words = {
        "VPS4": "ATPase",
        "CDC28": "kinase",
        "URA3": "decarboxylase",
        "TOP2": "topoisomer",
    }
    sequences = {
        gene: residues
        for gene in expected_words
        for header, residues in candida.items()
        if f"GN={gene} " in header
    }

    table = gk.annotate(sequences, reference=yeast, aspect="function", top=2)

    gk.drop(yeast)
    for gene, word in expected_words.items():
        assert table[table.protein == gene].term_name.str.contains(word).any()
