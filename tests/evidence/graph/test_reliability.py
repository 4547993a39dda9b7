"""The reliability of interactions, and the selection of core edges."""

import pytest
from pytest import approx

from graphkit.evidence.graph.reliability import ReliabilityEstimator
from tests.support.loading import get_edge_names, load_in_memory
from tests.support.synthetic_data import CHAIN_ONTOLOGY, make_gaf_row

# Terms 4 and 5 are at level 4 of `CHAIN_ONTOLOGY`, and term 2 is above it.
TERM_BY_PROTEIN = {"P1": 4, "P2": 4, "P3": 5, "P4": 4, "P5": 2}
SOURCE_HEADER = "protein_a protein_b source pubmed\n"


@pytest.fixture
def load_network(make_load_arguments):
    """Return a function that loads a network's text with the annotations `TERM_BY_PROTEIN`."""
    gaf = "".join(make_gaf_row(protein, term) for protein, term in TERM_BY_PROTEIN.items())
    return lambda network: load_in_memory(**make_load_arguments(network, gaf, CHAIN_ONTOLOGY))


def map_edges(proteome, edge_values):
    """Return a dictionary from edge names, such as "P1-P2", to `edge_values`."""
    return dict(zip(sorted(get_edge_names(proteome)), edge_values, strict=True))


def test_source_reliability_is_the_fraction_of_pairs_sharing_a_level_4_term(load_network):
    rows = "P1 P2 s 1\nP2 P4 s 1\nP2 P3 s 1\nP3 P5 s 1\nP2 P1 S 2\nP2 P1 s 1\n"

    proteome = load_network(SOURCE_HEADER + rows)

    # P1-P2 and P2-P4 share a term, P2-P3 do not, and P5 has none at level 4: (2 + 0.5) / (3 + 1).
    # P1-P2 is observed in two publications.
    expected = {"P1-P2": 1 - 0.375**2, "P2-P3": 0.625, "P2-P4": 0.625, "P3-P5": 0.625}
    assert map_edges(proteome, proteome.network.reliability) == approx(expected)


def test_reliability_of_a_small_source_is_shrunk_towards_the_other_sources(load_network):
    proteome = load_network(SOURCE_HEADER + "P1 P2 s 1\nP2 P4 s 1\nP1 P4 s 1\nP2 P3 t 1\n")

    reliabilities = map_edges(proteome, proteome.network.reliability)
    estimator = ReliabilityEstimator(proteome.network.observations)
    summary = estimator.summarize_sources(proteome.annotations)

    assert reliabilities["P2-P3"] == approx((0 + 3.5 / 4) / 2)
    assert summary[["source", "pairs", "judged"]].values.tolist() == [["s", 3, 3], ["t", 1, 1]]


def test_reliability_increases_with_the_edge_score(load_network):
    proteome = load_network("protein_a protein_b score\nP1 P2 90\nP2 P4 10\nP1 P4 50\n")

    reliabilities = map_edges(proteome, proteome.network.reliability)

    assert reliabilities["P2-P4"] < reliabilities["P1-P4"] < reliabilities["P1-P2"] < 1


def test_core_edges_are_flagged_explicitly_or_from_small_publications(make_load_arguments):
    rows = [
        "protein_a\tprotein_b\tpubmed\tcore",
        "P1\tP2\t100\t",  # small publication
        "P2\tP3\t101\tno",  # small publication, overridden by the flag
        "P3\tP4\t200\tyes",  # large publication, overridden by the flag
        "P4\tP5\t\t",  # no publication
        *(f"P1\tQ{index}\t200\t" for index in range(11)),
    ]

    proteome = load_in_memory(**make_load_arguments("\n".join(rows) + "\n"))

    is_core = map_edges(proteome, proteome.network.core)
    assert {edge for edge in is_core if is_core[edge]} == {"P1-P2", "P3-P4"}
