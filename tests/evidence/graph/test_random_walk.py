"""The approximate random walk with restart, compared with its closed form."""

import numpy as np
from pytest import approx

from graphkit.evidence.graph.random_walk import RESTART_PROBABILITY, compute_random_walks
from graphkit.model import Queries


def test_random_walks_match_the_closed_form(synthetic_dataset):
    network = synthetic_dataset.interactome().network
    transitions = network.build_matrix(network.reliability).toarray()
    transitions /= np.maximum(transitions.sum(axis=1, keepdims=True), 1e-9)
    identity = np.eye(network.protein_count)
    inverse = np.linalg.inv(identity - (1 - RESTART_PROBABILITY) * transitions)
    expected = RESTART_PROBABILITY * inverse / np.sqrt(np.maximum(network.degree, 1))
    np.fill_diagonal(expected, 0)

    visits = compute_random_walks(network, Queries.known(range(network.protein_count)))[1]

    assert visits.toarray() == approx(expected, abs=0.01 * expected.max() + 0.002)
