"""The vote of the studied proteins with similar inferred terms."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from graphkit.methods.annotation_vote import COEFFICIENTS, AnnotationVote
from graphkit.model import Queries
from tests.support.labels import make_annotations, make_ontology

LEAVES = [f"leaf{index}" for index in range(30)]
ONTOLOGY = make_ontology(
    {f"branch{index}": "root" for index in range(10)}
    | {leaf: f"branch{index % 10}" for index, leaf in enumerate(LEAVES)}
)


def fit_vote(experimental_terms, inferred_terms):
    """Return the vote for proteins whose terms are given as strings of names."""
    annotations = make_annotations(ONTOLOGY, experimental_terms)
    inferred_rows = make_annotations(ONTOLOGY, inferred_terms).rows.assign(evidence="IEA")
    rows = pd.concat([annotations.rows, inferred_rows], ignore_index=True)
    annotations = replace(annotations, rows=rows)
    return AnnotationVote.fit(annotations, annotations.get_labels("process"))


def draw_terms(rng, protein_count, max_count):
    counts = rng.integers(max_count + 1, size=protein_count)
    return [" ".join(rng.choice(LEAVES, count, replace=False)) for count in counts]


def propagate_terms(text):
    leaves = text.split()
    return {*leaves, *(f"branch{LEAVES.index(leaf) % 10}" for leaf in leaves)}


@pytest.mark.parametrize("seed", range(3))
def test_votes_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    experimental, inferred = draw_terms(rng, 60, 1), draw_terms(rng, 60, 3)
    vote = fit_vote(experimental, inferred)
    term_sets = [propagate_terms(text) for text in inferred]

    def compute_squared_norm(terms):
        protein_count = sum(map(bool, term_sets))
        frequencies = [sum(term in other for other in term_sets) / protein_count for term in terms]
        return sum(math.log(frequency) ** 2 for frequency in frequencies if frequency <= 1 / 8)

    def compute_weight(first, second):
        product = compute_squared_norm(first & second)
        return product and product**2 / compute_squared_norm(first) / compute_squared_norm(second)

    voters = [index for index, text in enumerate(experimental) if text]
    term_ids = ONTOLOGY.terms.id.iloc[vote.labels.terms]
    has_term = [[term in propagate_terms(experimental[i]) for i in voters] for term in term_ids]
    expected = np.zeros((len(term_ids), 60))
    for query in set(range(60)) - set(voters):
        weights = [compute_weight(term_sets[query], term_sets[voter]) for voter in voters]
        expected[:, query] = np.dot(has_term, weights) / (sum(weights) + 0.05)

    assert expected.any()
    assert vote.compute_votes(Queries.known(range(60))) == pytest.approx(expected, abs=1e-5)


def test_only_unstudied_proteins_with_inferred_terms_are_adjusted():
    # Protein 0 is the only voter for 1 and 2. Protein 3 has no inferred term.
    experimental = ["leaf1", "", "", "", *["leaf2"] * 30]
    vote = fit_vote(experimental, ["leaf0", "leaf0", "leaf0", "", *["leaf3"] * 30])
    voted, other = vote.labels.find_columns(ONTOLOGY.find_indices(["leaf1", "leaf2"]))
    scores = np.full((len(vote.labels.terms), 4), 0.2)
    scores[other, 2] = 0
    queries = Queries.known(range(4))

    vote.adjust_scores(scores, queries, has_family=np.array([False, False, True, False]))

    features = [logit(0.2), math.sqrt(1 / 1.05), 1]
    assert scores[voted] == pytest.approx([0.2, *expit(np.dot(COEFFICIENTS, features)), 0.2])
    assert scores[other, 1] < 0.2 < scores[voted, 1]
    assert scores[other, 2] == 0
    rows, columns = np.array([0, 1, 1, 3]), np.array([voted, voted, other, voted])
    is_supported = vote.match_supported_pairs(queries, rows, columns)
    assert is_supported.tolist() == [False, True, False, False]
