"""Ranking direct partners by specificity, and listing their evidence."""

import numpy as np
import pytest

from graphkit.methods.analysis.partners import (
    INTERACTION_NETWORK,
    build_partner_table,
    compute_path_weights,
    describe_partners,
    rank_partners,
)
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import write_random_dataset


def test_ranking_matches_the_formula_on_a_dense_matrix(tmp_path):
    proteome = load_in_memory(**write_random_dataset(tmp_path, 1, 120))
    network, proteins = proteome.network, np.arange(0, 120, 7)
    r, strength = network.build_matrix(network.reliability).toarray(), network.strength
    specificities = r**2 * (0.03 * r + r @ np.diag(strength**-0.5) @ r) / strength**0.75

    path_weights = compute_path_weights(network, proteins)
    ranked = rank_partners(network, proteome.proteins, proteins, path_weights)

    for row, protein in enumerate(proteins):
        partners = ranked.partner[ranked.row == row]
        expected = np.sort(specificities[protein][r[protein] > 0])[::-1]
        assert specificities[protein, partners] == pytest.approx(expected)


def test_specific_partner_precedes_a_hub_that_shares_every_partner(make_load_arguments):
    subunits = "P1 P2\nP1 P3\nP2 P3\n"
    substrates = "".join(f"P1 C{index}\n" for index in range(10))
    clients = "".join(f"CHAPERONE C{index}\n" for index in range(400))
    network = subunits + substrates + clients + "P1 CHAPERONE\n"
    proteome = load_in_memory(**make_load_arguments(network))
    protein = proteome.proteins.get_index("P1")

    table = build_partner_table({INTERACTION_NETWORK: proteome.network}, proteome.proteins, protein)

    assert set(table.name[:2]) == {"P2", "P3"}


def test_partners_have_their_experiments_papers_and_associations(make_load_arguments, write_file):
    network = (
        "protein_a\tprotein_b\tsource\tpublication\n"
        "P1\tP2\tTwo-hybrid\t11\nP1\tP2\tAffinity Capture-MS\t12\nP1\tP2\tTwo-hybrid\t12\n"
        "P1\tP3\tTwo-hybrid\t\nP3\tP4\tTwo-hybrid\t13\nP4\tP5\tTwo-hybrid\t13\n"
    )
    associations = write_file("coexpression.tsv", "P1 P4 0.4\nP1 P5 0.9\nP5 P2 0.5\nP5 P3 0.5\n")
    proteome = load_in_memory(**make_load_arguments(network), associations=associations)
    networks = {INTERACTION_NETWORK: proteome.network, **proteome.associations}

    table = build_partner_table(networks, proteome.proteins, proteome.proteins.get_index("P1"))

    assert table.name.tolist() == ["P2", "P3", "P5", "P4"]
    assert table.degree.tolist() == [1, 2, 3, 1]
    assert describe_partners(table) == [
        (
            "Its most specific partners are P2 (Affinity Capture-MS, Two-hybrid; 2 papers), "
            "P3 (Two-hybrid)."
        ),
        "Its best partners in coexpression are P5, P4.",
    ]
