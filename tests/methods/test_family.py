"""The homologs' vote by region, and its effect on scores."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import expit

from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.methods import family
from graphkit.methods.family_adjustment import adjust_for_family
from graphkit.model import Hits
from tests.support.labels import find_columns, make_annotations, make_ontology

ONTOLOGY = make_ontology({"enzyme": "root", "A": "enzyme", "B": "enzyme", "C": "root"})
TARGET_LENGTH = 200


def make_homologs(queries, targets, bits, diagonals, query_count, target_count):
    bits = np.array(bits, np.float32)
    evalues = 2.0 ** (30 - bits.astype(float))
    hits = Hits(np.array(queries), np.array(targets), evalues, bits, np.array(diagonals))
    return HomologHits.from_hits(hits, query_count, target_count)


def predict_terms(homologs, query_lengths, labels, has_inferred_terms=True):
    target_lengths = np.full(homologs.target_count, TARGET_LENGTH)
    frequencies = labels.term_frequencies / 100
    return family.predict_family_terms(
        homologs, np.array(query_lengths), target_lengths, labels, frequencies, has_inferred_terms
    ).toarray()


def make_random_case(seed, query_count=12, target_count=30):
    rng = np.random.default_rng(seed)
    terms = rng.choice(["A", "B", "A C", "enzyme", ""], target_count)
    queries, targets = np.nonzero(rng.random((query_count, target_count)) < 0.4)
    bits, diagonals = rng.uniform(30, 300, len(queries)), rng.integers(-150, 450, len(queries))
    homologs = make_homologs(queries, targets, bits, diagonals, query_count, target_count)
    labels = make_annotations(ONTOLOGY, terms).get_labels("process")
    return homologs, rng.integers(500, 600, query_count), labels


@pytest.mark.parametrize(("second_diagonal", "is_certain"), [(200, True), (0, False)])
def test_a_term_is_outvoted_only_by_homologs_of_its_own_region(second_diagonal, is_certain):
    labels = make_annotations(ONTOLOGY, ["A"] * 20 + ["B"] * 5).get_labels("process")
    bits, diagonals = [300] * 20 + [150] * 5, [0] * 20 + [second_diagonal] * 5
    homologs = make_homologs([0] * 25, range(25), bits, diagonals, 1, 25)

    first, second = predict_terms(homologs, [400], labels)[0, find_columns(labels, "A", "B")]

    assert first > 0.7
    assert second > 0.8 if is_certain else second < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_votes_match_brute_force(seed):
    homologs, query_lengths, labels = make_random_case(seed)
    has_term = labels.matrix.toarray()
    expected = []
    for query, length in enumerate(query_lengths):
        hits = homologs[np.array([query])].hits
        voters = [
            (target, bits / TARGET_LENGTH, set(range(max(start, 0), min(start + 200, length))))
            for target, bits, start, evalue in zip(
                hits.target, hits.bits, hits.diagonal, hits.evalue, strict=True
            )
            if evalue <= 0.001 and has_term[target].any()
        ]
        regions = []
        for _, _, residues in sorted(voters, key=lambda voter: len(voter[2])):
            if all(len(residues & region) < 0.3 * len(region) for region in regions):
                regions.append(residues)
        for region in regions:
            members = [voter for voter in voters if len(voter[2] & region) >= 0.3 * len(region)]
            votes = sum(
                has_term[target] * weight * min(len(residues) / 140, 1) ** 2
                for target, weight, residues in members
            )
            total = sum(weight for _, weight, _ in members) + 0.3
            expected.append([query, *np.where(votes > 0, (votes / total).clip(min=0.003), 0)])

    region_queries, matrix, features = family.compute_family_features(
        homologs.hits, query_lengths, np.full(30, TARGET_LENGTH), labels, labels.term_frequencies
    )

    matrix.data = expit(features[:, 0])
    actual = np.c_[region_queries, matrix.toarray()].tolist()
    assert len(expected) > 2 * len(query_lengths)
    assert np.array(sorted(actual)) == approx(np.array(sorted(expected)), rel=1e-5)


@pytest.mark.parametrize(("query_length", "is_certain"), [(170, True), (90, False), (30, False)])
def test_fragment_does_not_inherit_the_certainty_of_its_protein(query_length, is_certain):
    labels = make_annotations(ONTOLOGY, ["A"] * 20).get_labels("process")
    homologs = make_homologs([0] * 20, range(20), [2 * query_length] * 20, [0] * 20, 1, 20)

    probability = predict_terms(homologs, [query_length], labels)[0, find_columns(labels, "A")]

    assert probability > 0.9 if is_certain else probability < 0.4


def test_homolog_that_spans_two_regions_votes_in_both():
    labels = make_annotations(ONTOLOGY, ["A"] * 20 + ["B"] * 2 + ["A B"] * 3).get_labels("process")
    bits, diagonals = [300] * 20 + [60] * 2 + [350] * 3, [0] * 20 + [200] * 2 + [100] * 3
    homologs = make_homologs([0] * 25, range(25), bits, diagonals, 1, 25)

    probabilities = predict_terms(homologs, [380], labels)[0, find_columns(labels, "A", "B")]

    assert probabilities.min() > 0.8


@pytest.mark.parametrize("has_inferred_terms", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_probabilities_obey_the_hierarchy_and_ignore_other_queries(seed, has_inferred_terms):
    homologs, query_lengths, labels = make_random_case(seed)

    probabilities = predict_terms(homologs, query_lengths, labels, has_inferred_terms)

    children, parents = labels.parent_matrix.nonzero()
    assert probabilities[:, children].any()
    assert (probabilities[:, parents] >= probabilities[:, children]).all()
    alone = predict_terms(homologs[np.array([5])], query_lengths[[5]], labels, has_inferred_terms)
    assert alone[0].tolist() == probabilities[5].tolist()


def test_adjustment_matches_a_worked_example():
    scores = sparse.csr_array([[0.5, 0.5, 1.0], [0.5, 0.2, 0.1]])
    family_probabilities = sparse.csr_array([[0.81, 0, 0], [0, 0, 0]])

    adjusted = adjust_for_family(
        scores, family_probabilities, np.full(3, 1 / 1024), coefficients=(0.7, 0.2, -0.1, 0.1)
    )

    # With 10 bits, the first logit is 0.2 * 10 * 0.9 - 1 + 0.1. The second query has no family.
    assert adjusted.tolist() == approx([expit(0.9), expit(-0.9), 1, 0.5, 0.2, 0.1])
