"""The false discovery rate of `enrich` on null lists, and its agreement with goatools."""

import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
lazy from goatools.go_enrichment import GOEnrichmentStudy
lazy from goatools.obo_parser import GODag

import graphkit as gk
from benchmarks.measurement import publish_table
from benchmarks.real_data import DATA_DIRECTORY, DATASETS, FEATURES
from benchmarks.swissprot_releases import load_2023
from graphkit.formats.ontology.obo import format_obo
from graphkit.methods.analysis.enrichment import MAX_FDR
from graphkit.methods.analysis.paralogs import assign_families
from graphkit.model import ASPECTS
from graphkit.prediction.enrichment import GeneSetSources
from graphkit.prediction.gene_lists import Genes
from graphkit.utils.arrays import build_incidence_matrix

_LIST_COUNT = 400
_MIN_LIST_SIZE, _MAX_LIST_SIZE = 10, 200
_PEER_LIST_COUNT = 10


def run_benchmarks():
    measure_null_lists()
    measure_peer()
    measure_figure()


@cache
def load_yeast():
    """Return the stored revision of yeast, with a reference whose yeast proteins do not vote."""
    arguments = DATASETS["yeast-sequences"] | {
        "ids": [FEATURES, DATA_DIRECTORY / "yeast/4932.protein.aliases.v12.0.txt.gz"],
        "complexes": DATA_DIRECTORY / "yeast/complex-portal.tsv.gz",
    }
    dataset = gk.load("yeast-enrichment", **arguments, reference=load_2023())
    return dataset.run_on_latest_revision(lambda revision: revision)


def build_adjacency_matrix(revision):
    network = revision.load_network().network
    matrix = build_incidence_matrix(network.a, network.b, (network.protein_count,) * 2)
    return matrix + matrix.T


def draw_neighborhoods(adjacency, rng):
    """Return the partners of random proteins, as lists of a bait's preys."""
    degrees = np.diff(adjacency.indptr)
    baits = np.flatnonzero((degrees >= _MIN_LIST_SIZE) & (degrees <= _MAX_LIST_SIZE))
    return [adjacency[[bait]].indices for bait in rng.choice(baits, _LIST_COUNT, replace=False)]


def permute_labels(sources, order):
    """Return `sources` in which each gene `i` has all the terms of gene `order[i]`."""
    return replace(
        sources,
        annotated=replace(sources.annotated, membership=sources.annotated.membership[order]),
        experimental=sources.experimental[order],
        predicted=sources.predicted[order] if sources.has_predictions else None,
    )


def add_partner_votes(sources, adjacency):
    """Return `sources` with the terms of most of a gene's partners."""
    membership = sources.annotated.membership
    voter_counts = adjacency.astype(int) @ sources.annotated.has_set
    votes = sparse.diags_array(1 / np.maximum(voter_counts, 1)) @ adjacency @ membership
    return replace(sources, predicted=sparse.csr_array(votes >= 0.5))


def add_closest_partners_terms(sources, network):
    """Return `sources` with the terms of each gene's partner that has the highest FS-Weight."""
    genes, partners = np.r_[network.a, network.b], np.r_[network.b, network.a]
    best_edges = pd.Series(np.tile(network.fs_weight, 2)).groupby(genes).idxmax().to_numpy()
    shape = (network.protein_count,) * 2
    closest = build_incidence_matrix(genes[best_edges], partners[best_edges], shape)
    return replace(sources, predicted=closest @ sources.annotated.membership)


def measure_null_lists():
    """Count the null lists with any reported term, which is the FDR where no term is enriched."""
    revision, rng = load_yeast(), np.random.default_rng(0)
    is_background = ~revision.proteins.is_unverified
    background = np.flatnonzero(is_background)
    genes = Genes.from_revision(revision)
    both = GeneSetSources.from_revision(revision, genes, is_background, predicted=True)
    empty = sparse.csr_array(both.experimental.shape, dtype=bool)
    sources_by_label = {
        "Annotations": replace(both, predicted=None),
        "Predicted from sequence": replace(
            both, annotated=replace(both.annotated, membership=empty), experimental=empty
        ),
    }
    adjacency = build_adjacency_matrix(revision)
    neighborhoods = draw_neighborhoods(adjacency, rng)
    families = assign_families(revision.sequences[background])
    random_lists = [rng.choice(background, len(genes), replace=False) for genes in neighborhoods]
    family_lists = [
        background[np.isin(families, rng.choice(families.max() + 1, len(genes), replace=False))]
        for genes in neighborhoods
    ]

    def iter_fixed_tests(sources):
        test = sources.build_test(is_background, ASPECTS)
        while True:
            yield sources, test

    def iter_permuted_tests(sources, transform=lambda sources: sources):
        while True:
            order = np.arange(len(is_background))
            order[background] = rng.permutation(background)
            permuted = transform(permute_labels(sources, order))
            yield from [(permuted, permuted.build_test(is_background, ASPECTS))] * 20

    def measure_rates(list_label, term_label, gene_lists, tests):
        tables = [
            sources.find_enriched_terms(test, gene_list, MAX_FDR)
            for gene_list, (sources, test) in zip(gene_lists, tests, strict=False)
        ]
        is_reported = [(table.family_fdr <= MAX_FDR).any() for table in tables]
        return {
            "Null lists": list_label,
            "Terms": term_label,
            "Any term by `fdr`": f"{np.mean([len(table) > 0 for table in tables]):.1%}",
            "Any term reported": f"{np.mean(is_reported):.1%}",
        }

    rows = []
    permuted_label = "A protein's partners, with permuted labels"
    for label, sources in sources_by_label.items():
        rows += [
            measure_rates("Random genes", label, random_lists, iter_fixed_tests(sources)),
            measure_rates("Random families", label, family_lists, iter_fixed_tests(sources)),
            measure_rates(permuted_label, label, neighborhoods, iter_permuted_tests(sources)),
        ]
    network = revision.load_network().network
    for label, add_terms in (
        ("the partners' majority", partial(add_partner_votes, adjacency=adjacency)),
        ("the closest partner's", partial(add_closest_partners_terms, network=network)),
    ):
        tests = iter_permuted_tests(sources_by_label["Annotations"], add_terms)
        label = f"Control: annotations and {label}"
        rows.append(measure_rates(permuted_label, label, neighborhoods, tests))
    publish_table("results.md", "enrichment-null", rows)
    _measure_real_lists(sources_by_label, neighborhoods[:100], is_background)


def _measure_real_lists(sources_by_label, neighborhoods, is_background):
    """Compare the results for a protein's partners with those by the annotations."""
    rows, annotated_terms = [], None
    for label, sources in sources_by_label.items():
        test = sources.build_test(is_background, ASPECTS)
        tables = [sources.find_enriched_terms(test, genes, MAX_FDR) for genes in neighborhoods]
        terms = pd.concat(tables, keys=range(len(tables)), names=["list"]).reset_index("list")
        reported = terms[terms.family_fdr <= MAX_FDR]
        keys = pd.MultiIndex.from_frame(reported[["list", "term"]])
        annotated_terms = keys if annotated_terms is None else annotated_terms
        is_shared = pd.Series(keys.isin(annotated_terms), keys)
        best_terms = is_shared.groupby("list").head(1)
        rows.append(
            {
                "Terms": label,
                "Lists with a term": f"{reported['list'].nunique() / len(tables):.0%}",
                "Terms omitted for paralogs": f"{1 - len(reported) / len(terms):.0%}",
                "Best term is enriched by the annotations": f"{best_terms.mean():.0%}",
                "All terms that are": f"{is_shared.mean():.0%}",
            }
        )
    publish_table("results.md", "enrichment-real", rows)


def measure_peer():
    """Test the same lists with goatools, which propagates the direct annotations itself."""
    revision = load_yeast()
    dataset, annotations = gk.open(revision.metadata.name), revision.annotations
    ids, ontology = revision.proteins.table.id.to_numpy(), annotations.ontology
    rows = annotations.rows[annotations.is_positive]
    rows = rows[~revision.proteins.is_unverified[rows.protein]]
    terms_by_gene = (
        pd.Series(ontology.terms.id.array[rows.term]).groupby(ids[rows.protein]).agg(set)
    )
    neighborhoods = draw_neighborhoods(build_adjacency_matrix(revision), np.random.default_rng(1))
    gene_lists = [sorted({*ids[genes]} & {*terms_by_gene.index}) for genes in neighborhoods]

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "go.obo")
        path.write_text(format_obo(ontology))  # As in go-basic, no link joins two aspects.
        graph = GODag(str(path), optional_attrs="relationship", prt=None)
    study = GOEnrichmentStudy(
        set(terms_by_gene.index),
        terms_by_gene.to_dict(),
        graph,
        relationships={"part_of"},
        methods=["fdr_bh"],
        log=None,
    )
    dataset.enrich(gene_lists[-1])  # Reads the dataset, as `study` has.
    seconds, differences, count_matches = {"graphkit": 0, "goatools": 0}, [], []
    for genes in gene_lists[:_PEER_LIST_COUNT]:
        start = time.process_time()
        table = dataset.enrich(genes, background=list(terms_by_gene.index), redundant=True)
        seconds["graphkit"] += time.process_time() - start
        start = time.process_time()
        records = {record.GO: record for record in study.run_study(genes, prt=None)}
        seconds["goatools"] += time.process_time() - start
        for row in table[table.term.str.startswith("GO:")].itertuples():
            record = records[row.term]
            counts = (row.with_term, row.of), (row.background_with_term, row.background)
            count_matches.append(counts == (record.ratio_in_study, record.ratio_in_pop))
            differences.append(abs(row.p_value / record.p_uncorrected - 1))
    row = {
        "Enriched terms": f"{len(differences):,}",
        "With equal counts": f"{np.mean(count_matches):.1%}",
        "With p-values within 0.01%": f"{np.mean(np.array(differences) < 1e-4):.1%}",
        "Largest difference": f"{max(differences):.0%}",
    } | {f"{name}, s a list": f"{total / _PEER_LIST_COUNT:.2f}" for name, total in seconds.items()}
    publish_table("results.md", "enrichment-peer", [row])


def measure_figure():
    """Draw the figure of docs/enrichment.md."""
    revision = load_yeast()
    partners = build_adjacency_matrix(revision)[[revision.proteins.get_index("RAD52")]].indices
    figure = Path(__file__).parents[1] / "docs/images/enrichment.png"
    gk.open(revision.metadata.name).enrich(revision.proteins.table.id[partners], figure=figure)
