"""Tests of the nearest-neighbour index against an exhaustive search."""

import numpy as np
import pytest

from graphkit.evidence.neighbors import ivf_index
from graphkit.evidence.neighbors.ivf_index import IvfIndex
from graphkit.utils.arrays import normalize_rows

QUANTIZATION_TOLERANCE = 0.002


@pytest.fixture
def small_candidate_budget(monkeypatch):
    """Make the index cluster as few as 1,200 vectors."""
    monkeypatch.setattr(ivf_index, "CANDIDATES_PER_QUERY", 400)


def make_clustered_vectors(seed, vector_count, center_count=60):
    """Return unit vectors around random centres. Every tenth vector is zero."""
    rng = np.random.default_rng(seed)
    centers = rng.standard_normal((center_count, 24), np.float32)
    vectors = centers[rng.integers(center_count, size=vector_count)]
    vectors += 0.4 * rng.standard_normal(vectors.shape, np.float32)
    vectors[::10] = 0
    return normalize_rows(vectors)


def measure_recall(vectors, k):
    """Check the returned products, and return the recall of the top `k`, ignoring near ties."""
    products = IvfIndex.fit(vectors).search(vectors, k).toarray()
    exact_products = vectors @ vectors.T
    assert np.abs(products - exact_products)[products != 0].max() < QUANTIZATION_TOLERANCE
    assert not products[::10].any() and not products[:, ::10].any()
    thresholds = np.sort(exact_products, axis=1)[:, [-k - 1]] + QUANTIZATION_TOLERANCE
    return np.mean(products[exact_products > thresholds] > 0)


@pytest.mark.parametrize("seed", range(3))
def test_small_index_is_exhaustive(seed):
    assert measure_recall(make_clustered_vectors(seed, 700), 20) == 1


@pytest.mark.parametrize("seed", range(3))
def test_clustered_index_has_high_recall(seed, small_candidate_budget):
    vectors = make_clustered_vectors(seed, 3000)

    assert len(IvfIndex.fit(vectors).members) > 30
    assert measure_recall(vectors, 10) > 0.95


def test_large_index_settings_increase_recall(monkeypatch):
    monkeypatch.setattr(ivf_index, "CANDIDATES_PER_QUERY", 50)
    vectors = make_clustered_vectors(0, 2000, center_count=150)
    default_recall = measure_recall(vectors, 10)

    monkeypatch.setattr(ivf_index, "_MIN_LARGE_INDEX_SIZE", 1000)

    assert measure_recall(vectors, 10) > default_recall


def test_neighbors_of_a_query_do_not_depend_on_the_batch(small_candidate_budget):
    vectors = make_clustered_vectors(3, 3000).repeat(2, axis=0)  # Duplicates cause ties.
    index = IvfIndex.fit(vectors)
    batch_neighbors = index.search(vectors, 15)

    for query in 2, 1234, 5999:
        assert not (index.search(vectors[[query]], 15) != batch_neighbors[[query]]).nnz
    assert index.search(vectors[:0], 15).shape == (0, 6000)


def test_identical_vectors_form_balanced_clusters(small_candidate_budget):
    vectors = normalize_rows(np.ones((5000, 8), np.float32))

    index = IvfIndex.fit(vectors)

    assert index.members.shape[1] <= 1.3 * 5000**0.5
    assert np.diff(index.search(vectors, 7).indptr).tolist() == [7] * 5000
    assert IvfIndex.fit(vectors * 0).search(vectors, 7).nnz == 0
