"""The directory of `annotate --report`, and the options that go with it."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.genomes.report import GFF_FILENAME, REPORT_FILENAMES
from graphkit.prediction import fasta_batches
from tests.support.requirements import skip_unless
from tests.support.synthetic_data import REFERENCE_SEQUENCES, make_homolog, mutate_sequence

SEQUENCES = {
    "random": mutate_sequence(REFERENCE_SEQUENCES[0], 1, 0),
    "g1.t1": make_homolog(1),
    "<b>#2'": make_homolog(2),
    "g3.t1": make_homolog(1, mutation_rate=0.1),
}


def read_table(path):
    return pd.read_table(path, keep_default_na=False)


def write_gff(directory):
    lines = (
        f"X\tx\tCDS\t1\t{3 * len(residues) + 3}\t.\t+\t0\tID={protein}\n"
        for protein, residues in SEQUENCES.items()
    )
    (directory / "genes.gff3").write_text("".join(lines))
    return directory / "genes.gff3"


@pytest.fixture(scope="module")
def ontology(reference_dataset):
    return reference_dataset.interactome().ontology


@pytest.fixture(scope="module")
def terms(reference_dataset):
    return gk.annotate(SEQUENCES, reference=reference_dataset)


@pytest.fixture(scope="module")
def propagated_pairs(terms, ontology):
    """Each listed term and its ancestors other than the root, with its protein."""
    roots = set(ontology.terms.id[ontology.terms.level == 0])
    return {
        (ancestor, row.protein)
        for row in terms.itertuples()
        for ancestor in {row.term, *ontology.get_ancestor_ids(row.term)} - roots
    }


@pytest.fixture(scope="module")
def report(reference_dataset, tmp_path_factory):
    """A report beside a user's file, from batches of one sequence, of which one has no term."""
    directory = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(fasta_batches, "SEQUENCES_PER_BATCH", 1)
        options = {"gff": write_gff(directory), "output": directory / "out.gff3", "stream": True}
        assert (
            gk.annotate(SEQUENCES, reference=reference_dataset, report=directory, **options) is None
        )
    return directory


def test_report_has_its_files_and_keeps_the_users(report):
    filenames = {path.name for path in report.glob("[!.]*")}
    assert filenames == {*REPORT_FILENAMES, GFF_FILENAME, "genes.gff3", "out.gff3"}
    assert (report / GFF_FILENAME).read_text() == (report / "out.gff3").read_text()


def test_tables_equal_those_of_separate_runs(report, reference_dataset, tmp_path):
    for name, per_protein in ("terms.tsv", False), ("proteins.tsv", True):
        options = {"per_protein": per_protein, "output": tmp_path / name}
        gk.annotate(SEQUENCES, reference=reference_dataset, **options)
        assert (report / name).read_text() == (tmp_path / name).read_text()


def test_gff_alone_returns_the_usual_table(reference_dataset, terms, tmp_path):
    options = {"gff": write_gff(tmp_path), "output": tmp_path / "out.gff3"}
    pd.testing.assert_frame_equal(
        gk.annotate(SEQUENCES, reference=reference_dataset, **options), terms
    )
    written = re.findall(r"ID=([^;]+).*Ontology_term=([^;]+)", options["output"].read_text())
    assert dict(written) == terms.groupby("protein").term.agg(",".join).to_dict()


def test_topgo_gets_the_listed_terms_and_enricher_their_ancestors(
    report, terms, propagated_pairs, ontology
):
    mappings = [line.split("\t") for line in (report / "topgo.tsv").read_text().splitlines()]
    assert dict(mappings) == terms.groupby("protein").term.agg(",".join).to_dict()
    pairs = read_table(report / "term2gene.tsv").itertuples(index=False, name=None)
    assert sorted(pairs) == sorted(propagated_pairs)
    assert len(propagated_pairs) > len(terms)
    name_by_id = ontology.terms.set_index("id").name
    names = dict(read_table(report / "term2name.tsv").to_numpy())
    assert names == {term: name_by_id[term] for term, _ in propagated_pairs}


def test_slim_counts_each_protein_once_per_term(report, propagated_pairs, ontology):
    table = read_table(report / "go-slim.tsv")
    assert set(table.term) == set(ontology.terms.id[ontology.terms.level == 1])
    expected = [sum(term == slim_term for term, _ in propagated_pairs) for slim_term in table.term]
    assert table.proteins.tolist() == expected
    assert table.fraction.max() == table.proteins.max() / len(SEQUENCES) > 0


def test_page_and_methods_state_the_counts(report, page):
    methods_text = (report / "methods.txt").read_text()
    assert "3 proteins received a GO term" in methods_text
    assert "with a certainty of 0.3 or more" in methods_text
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((report / "index.html").as_uri())
    assert re.search(r"A homolog\s+3\s+75.0%", page.inner_text("main"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert {*links, "index.html"} == {*REPORT_FILENAMES, GFF_FILENAME}


def test_report_of_sequences_without_homologs_replaces_an_earlier_one(
    report, reference_dataset, tmp_path, run_cli
):
    directory = shutil.copytree(report, tmp_path / "report")
    (tmp_path / "in.fasta").write_text(f">random\n{SEQUENCES['random']}\n")
    options = "--reference", reference_dataset.name, "--report", directory
    assert run_cli("annotate", tmp_path / "in.fasta", *options).stdout == ""
    assert (directory / "term2gene.tsv").read_text() == "term\tgene\n"
    assert not (directory / GFF_FILENAME).exists()
    assert (directory / "genes.gff3").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gff": "genes.gff3"}, "requires an `output` that ends in .gff3, or `report`"),
        ({"output": "out.gff3"}, "`gff` must give the gene models"),
        ({"gff": "genes.gff3", "output": "genes.gff3"}, "is an input of this command"),
        ({"gff": "proteins.tsv", "report": "new"}, "line 1: GFF3 and GTF have 9"),
        ({"report": "."}, "would overwrite proteins.tsv"),
        ({"report": "genes.gff3"}, "must be a directory"),
        ({"report": "new", "output": "new/terms.tsv"}, "writes new/terms.tsv itself"),
        ({"report": "new", "all": True}, "cannot be combined with all=True"),
        ({"slim": "plant"}, "has no effect without `report`"),
    ],
)
def test_invalid_options_fail_before_the_reference_is_opened(
    options, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    paths = {write_gff(tmp_path), tmp_path / "proteins.tsv"}
    (tmp_path / "proteins.tsv").write_text("the user's own")
    with pytest.raises(GraphkitError, match=message):
        gk.annotate(SEQUENCES, reference="absent", **options)
    assert set(tmp_path.iterdir()) == paths


@pytest.mark.slow
def test_r_reads_the_enrichment_files(report, terms, propagated_pairs):
    """These are the calls of the page, and the one that topGO's `readMappings` makes."""
    skip_unless(shutil.which("Rscript"), "R")
    script = """
        write.table(read.delim("term2gene.tsv"), quote = FALSE, row.names = FALSE)
        cat("--\n")
        map <- read.delim("topgo.tsv", header = FALSE, quote = "", colClasses = "character")
        cat(map[, 1], lengths(strsplit(map[, 2], ",")))
    """
    output = subprocess.check_output(["Rscript", "-"], input=script, cwd=report, text=True)
    pair_text, mapping_text = output.split("--\n")
    assert {tuple(line.split()) for line in pair_text.splitlines()[1:]} == propagated_pairs
    counts = terms.groupby("protein", sort=False).size()
    assert mapping_text.split() == [*counts.index, *map(str, counts)]
