"""`enrich` on a synthetic genome that has sequences and no network."""

import logging
from xml.etree import ElementTree

import pandas as pd
import pytest
from scipy import stats

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.synthetic_data import (
    ONTOLOGY,
    get_family_terms,
    make_gaf_row,
    make_gene_info,
    make_go_id,
    make_homolog,
    make_sequence_families,
    mutate_sequence,
)

pytestmark = pytest.mark.neo4j

TERM_B, TERM_M = make_go_id("B"), make_go_id("M")
UNRELATED_GENES = [f"g{index}" for index in range(5)]
PARALOGS = [f"g{index}" for index in range(10, 15)]


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    """60 genes. The first six have term B, the five `PARALOGS` have M, and g59 has no term."""
    sequences = {f"g{index}.t1": text for index, text in enumerate(make_sequence_families(60, 1))}
    for seed, gene in enumerate(PARALOGS[1:]):
        sequences[f"{gene}.t1"] = mutate_sequence(sequences["g10.t1"], 0.2, seed)
    sequences["g0.t2"] = sequences["g0.t1"][:-20]
    rows = [make_gaf_row(f"g{index}.t1", "C", "IEA") for index in range(59)]
    rows += [make_gaf_row(f"g{index}.t1", "B", "IEA", synonyms="SHARED") for index in range(1, 6)]
    rows += [make_gaf_row("g0.t2", "B", "IEA")]
    rows += [make_gaf_row(f"{gene}.t1", "M", "IEA") for gene in PARALOGS]
    directory = tmp_path_factory.mktemp("genome")
    texts = {
        "sequences": "".join(f">{name}\n{text}\n" for name, text in sequences.items()),
        "annotations": "".join(reversed(rows)),
        "ontology": ONTOLOGY,
        "ids": make_gene_info((1, "g58.t1", "-"), (99, "UNSEQUENCED", "-")),
    }
    for role, text in texts.items():
        (directory / role).write_text(text)
    return gk.load("enrichment-genome", **{role: directory / role for role in texts})


def test_counts_are_of_genes_and_every_name_is_accounted_for(genome):
    names = [*UNRELATED_GENES, "g0.t2", "g20", "g59", "SHARED", "UNSEQUENCED", "TYPO"]

    table = genome.enrich(names)

    row = table.iloc[0]
    assert table.term.tolist() == [TERM_B]  # Its parent has the same genes.
    assert (row.with_term, row.of, row.background_with_term, row.background) == (5, 6, 6, 59)
    assert row.p_value == pytest.approx(stats.hypergeom.sf(4, 59, 6, 6))
    assert row.proteins == "|".join(UNRELATED_GENES)
    outcomes = ["with no term", "ambiguous", "without data", "unmapped"]
    assert [table.attrs[key] for key in outcomes] == [
        ["g59.t1"],
        ["SHARED"],
        ["UNSEQUENCED"],
        ["TYPO"],
    ]
    assert genome.enrich(names, redundant=True).repeats.tolist() == [False, True]


def test_gene_outside_the_background_is_left_out(genome, write_file):
    background = write_file("background.txt", "\n".join(f"g{index}" for index in range(1, 40)))

    table = genome.enrich(UNRELATED_GENES, background=background)

    assert table.p_value[0] == pytest.approx(stats.hypergeom.sf(3, 39, 5, 4))
    assert table.attrs["not in the background"] == ["g0.t1"]
    with pytest.raises(GraphkitError, match="lacks 5 of the list's 5 genes"):
        genome.enrich(UNRELATED_GENES, background=PARALOGS)


def test_columns_need_only_apply_to_the_list(genome, write_file):
    rows = zip(UNRELATED_GENES, PARALOGS, strict=True)
    genes = write_file("genes.csv", "up,down\n" + "".join(f"{up},{down}\n" for up, down in rows))
    background = write_file("background.txt", "\n".join(f"g{index}" for index in range(40)))

    table = genome.enrich(genes, background=background, columns="protein=up")

    assert table.p_value[0] == pytest.approx(stats.hypergeom.sf(4, 40, 6, 5))


def test_inferred_terms_of_paralogs_count_once(genome, caplog, tmp_path):
    caplog.set_level(logging.INFO, "graphkit")
    genes = [*PARALOGS, "g20", "g21"]

    assert genome.enrich(genes, figure=tmp_path / "empty.svg").empty
    assert "close paralogs" in caplog.text
    assert "Nothing is enriched" in caplog.text
    assert "Nothing is enriched" in (tmp_path / "empty.svg").read_text()
    row = genome.enrich(genes, fdr=1).set_index("term").loc[TERM_M]
    assert (row.with_term, row.independent) == (5, 1)


def test_figure_has_the_reported_terms(genome, tmp_path):
    table = genome.enrich(UNRELATED_GENES, figure=tmp_path / "terms.svg")

    text = (tmp_path / "terms.svg").read_text()
    assert ElementTree.fromstring(text).tag.endswith("svg")
    assert table.term_name[0] in text


def test_genome_without_annotations_uses_its_references_terms(
    dataset_name, reference_dataset, write_file
):
    fasta = "".join(f">q{family}\n{make_homolog(family)}\n" for family in range(60))
    # Most genes are in a complex, which is no annotation.
    complexes = pd.DataFrame({"complex": "all", "protein": [f"q{index}" for index in range(40)]})
    dataset = gk.load(
        dataset_name,
        sequences=write_file("q.fasta", fasta),
        reference=reference_dataset,
        complexes=complexes.assign(complex_name="all"),
    )
    term = get_family_terms(1)[2]
    genes = [f"q{family}" for family in range(60) if get_family_terms(family)[2] == term]

    row = dataset.enrich(genes, redundant=True).set_index("term").loc[term]

    assert row.with_term == row.predicted == row.background_with_term == len(genes)
    with pytest.raises(GraphkitError, match="No gene of the background has a term"):
        dataset.enrich(genes, predicted=False, aspect="process")
    assert term in dataset.predict("q1", method="homologs").term.tolist()


@pytest.mark.parametrize("suffix", ["tsv", "gaf"])
def test_terms_from_the_network_are_not_tested(dataset_name, make_load_arguments, tmp_path, suffix):
    partners = [f"P{index}" for index in range(5)]
    network = "".join(f"BAIT {partner}\n" for partner in partners)
    network += "".join(f"X{index} X{index + 1}\n" for index in range(40))
    others = " ".join(f"X{index}:C" for index in range(40))
    arguments = make_load_arguments(network, f"BAIT:B {others}")
    predictions = tmp_path / f"predictions.{suffix}"
    gk.load(dataset_name, **arguments).predict(partners, method="fs-average", output=predictions)
    arguments["annotations"] = [arguments["annotations"], predictions]

    dataset = gk.load(dataset_name, **arguments, replace=True)

    assert set(partners) < set(dataset.members(TERM_B).protein)
    table = dataset.enrich([*partners, "BAIT"])
    assert table.empty
    assert table.attrs["with no term"] == partners
