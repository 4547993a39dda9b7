"""Inferring clades from synthetic hits in a reference that is mostly mammalian."""

from dataclasses import replace

import numpy as np
import pytest

from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.methods import clade_inference
from graphkit.methods.reference import Reference
from graphkit.model import Hits, Queries, Sequences
from graphkit.model.sequences import AMINO_ACIDS
from graphkit.model.taxonomy import BACTERIA, EUKARYOTA
from tests.support.clades import (
    ARABIDOPSIS,
    ARCHAEON,
    BACTERIUM,
    FUNGI,
    HUMAN,
    METAZOA,
    PLANTS,
    UNCLASSIFIED,
    YEAST,
    make_taxonomy,
)

PEA = 3888  # classified, but not in the hierarchy
QUERY_LENGTH = 200
SPECIES_SIZES = {HUMAN: 580, YEAST: 170, ARABIDOPSIS: 140, BACTERIUM: 90, ARCHAEON: 2}
SPECIES_SIZES |= {UNCLASSIFIED: 17, PEA: 1}


def infer_clades(query_hits, taxa=None, species_sizes=SPECIES_SIZES, order=slice(None)):
    """Return the clade of each query, given its hits as a list of (species, bit score)."""
    target_taxa = np.repeat(list(species_sizes), list(species_sizes.values()))
    targets = Sequences.from_strings(["M"] * len(target_taxa))
    taxonomy = make_taxonomy(("GO:0000001", "only_in", EUKARYOTA), (PEA, "member_of", PLANTS))
    reference = Reference(None, None, targets, target_taxa, taxonomy)
    rows = [
        (query, np.argmax(target_taxa == species), bits)
        for query, hits in enumerate(query_hits)
        for species, bits in hits
    ]
    query, target, bits = np.array(rows, int).reshape(-1, 3).T
    hits = Hits(query, target, np.full(len(rows), 1e-9), bits.astype(float))
    count = len(query_hits)
    residues = np.random.default_rng(0).choice(list(AMINO_ACIDS), (count, QUERY_LENGTH))
    queries = Queries.new(count, sequences=list(map("".join, residues)))
    queries = replace(queries, taxa=np.array(taxa or [0] * count))
    queries = HomologHits.from_hits(hits, count, len(targets)).attach_to_queries(queries, targets)
    return clade_inference.infer_clades(reference, queries[order])[0].tolist()


def make_votes(counts):
    """Return the hits of queries that each have one distant homolog, from counts by species."""
    return [[(species, 80)] for species, count in counts.items() for _ in range(count)]


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        pytest.param({YEAST: 60, HUMAN: 28, ARABIDOPSIS: 8, BACTERIUM: 4}, FUNGI, id="mold"),
        pytest.param({YEAST: 12, HUMAN: 66, ARABIDOPSIS: 19, BACTERIUM: 3}, EUKARYOTA, id="amoeba"),
        pytest.param({YEAST: 2, HUMAN: 96, ARABIDOPSIS: 2}, METAZOA, id="worm"),
        pytest.param({BACTERIUM: 65, HUMAN: 20, ARABIDOPSIS: 15}, BACTERIA, id="bacterium"),
        pytest.param({BACTERIUM: 65, HUMAN: 27, ARCHAEON: 8}, 0, id="archaeon"),
        pytest.param({UNCLASSIFIED: 60, HUMAN: 40}, 0, id="virus"),
        pytest.param({UNCLASSIFIED: 40, YEAST: 40, HUMAN: 20}, FUNGI, id="unclassified relatives"),
        pytest.param({BACTERIUM: 40, HUMAN: 60}, 0, id="mixture"),
        pytest.param({YEAST: 9}, 0, id="too few"),
    ],
)
def test_consensus_accounts_for_the_composition_of_the_reference(votes, expected):
    assert set(infer_clades([*make_votes(votes), []])) == {expected}


def test_reference_of_one_kingdom_gives_no_kingdom():
    clades = infer_clades(make_votes({HUMAN: 100}), species_sizes={HUMAN: 90, BACTERIUM: 10})

    assert set(clades) == {EUKARYOTA}


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        ([], 0),
        ([(HUMAN, 120)], 0),
        ([(HUMAN, 120), (HUMAN, 110), (YEAST, 90)], EUKARYOTA),
        ([(HUMAN, 120), (HUMAN, 110), (YEAST, 90), (BACTERIUM, 80)], 0),
        ([(HUMAN, 380), (YEAST, 360)], EUKARYOTA),
        ([(ARABIDOPSIS, 300), (BACTERIUM, 120)], PLANTS),
        ([(UNCLASSIFIED, 400), (ARABIDOPSIS, 300)], PLANTS),
        ([(PEA, 400), (BACTERIUM, 300)], PLANTS),
        ([(BACTERIUM, 300)], BACTERIA),
        ([(UNCLASSIFIED, 400), (BACTERIUM, 300)], 0),
        ([(UNCLASSIFIED, 400)], 0),
    ],
)
def test_single_sequence_gets_a_clade_only_from_decisive_hits(hits, expected):
    assert infer_clades([hits]) == [expected]


def test_contaminant_gets_what_it_shares_with_its_organism():
    contaminants = [[(HUMAN, 400)], [(BACTERIUM, 400)]]

    clades = infer_clades(contaminants + make_votes({YEAST: 30}))

    assert clades == [EUKARYOTA, 0] + [FUNGI] * 30


def test_each_missing_species_is_a_separate_organism():
    taxa = [111] * 20 + [222] * 20 + [HUMAN, PEA]

    clades = infer_clades(make_votes({YEAST: 20, BACTERIUM: 22}), taxa)

    assert clades == [FUNGI] * 20 + [BACTERIA] * 20 + [HUMAN, PLANTS]


def test_sample_does_not_depend_on_the_order(monkeypatch):
    monkeypatch.setattr(clade_inference, "_SAMPLE_SIZE", 12)
    query_hits = make_votes({YEAST: 35, HUMAN: 15})  # Random samples of these disagree.
    rng = np.random.default_rng(0)

    clades = {infer_clades(query_hits, order=rng.permutation(50))[0] for _ in range(10)}

    assert len(clades) == 1
