"""Profile partners in synthetic matrices, whose modules are known."""

import numpy as np
import pytest
from scipy import linalg, stats

from graphkit.evidence import profile_similarity
from graphkit.evidence.profile_similarity import find_profile_pairs, match_informative_rows
from tests.support.profiles import list_module_pairs, make_profile_matrix


def find_pair_set(values):
    pairs = find_profile_pairs(values)
    return set(zip(pairs.a.tolist(), pairs.b.tolist(), strict=True))


def assert_modules_found(values, min_recall=0.95):
    pairs, expected = find_pair_set(values), list_module_pairs(len(values))
    assert len(pairs & expected) >= min_recall * len(expected)
    assert len(pairs - expected) <= 0.1 * len(pairs)


@pytest.mark.parametrize(
    ("gene_count", "sample_count", "noise"),
    [(400, 60, 0.4), (400, 10, 0.05), (40, 500, 1), (8, 40, 0.3), (40, 5000, 2)],
)
def test_modules_are_found_in_a_matrix_of_any_shape(gene_count, sample_count, noise):
    assert_modules_found(make_profile_matrix(gene_count, sample_count, noise=noise).to_numpy())


def test_batch_effect_does_not_link_genes():
    values = make_profile_matrix(800, 60).to_numpy(copy=True)
    values[:, :30] += np.random.default_rng(1).normal(scale=5, size=(800, 1))
    assert np.median(np.abs(np.corrcoef(values))) > 0.5

    assert_modules_found(values)


def test_noise_between_replicates_is_not_amplified():
    values = make_profile_matrix(1200, 20, noise=0).to_numpy().repeat(3, axis=1)
    assert_modules_found(values + np.random.default_rng(1).normal(scale=0.3, size=values.shape))


@pytest.mark.parametrize("sample_count", [8, 40, 400])
def test_noise_has_almost_no_pairs(sample_count):
    values = np.random.default_rng(0).normal(size=(600, sample_count))
    assert len(find_pair_set(values)) <= 1


def test_repeated_samples_are_not_independent_evidence():
    values = np.random.default_rng(0).normal(size=(600, 10)).repeat(10, axis=1)
    assert len(find_pair_set(values)) <= 1


def test_shared_missing_samples_do_not_link_genes():
    values = make_profile_matrix(400, 200).to_numpy(copy=True)
    values[:100, 30:] = np.nan
    assert_modules_found(values)


def test_similarity_equals_the_cosine_under_the_floored_covariance():
    values = make_profile_matrix(400, 20, noise=0.2).to_numpy()
    vectors = stats.zscore(values, axis=1)
    variances, axes = linalg.eigh(vectors.T @ vectors)
    covariance = axes * np.maximum(variances, np.quantile(variances, 0.75) / 2) @ axes.T
    products = vectors @ linalg.solve(covariance, vectors.T)
    norms = np.sqrt(products.diagonal())

    pairs = find_profile_pairs(values)

    expected = products[pairs.a, pairs.b] / norms[pairs.a] / norms[pairs.b]
    np.testing.assert_allclose(pairs.similarity, expected, atol=1e-5)
    assert stats.spearmanr(pairs.similarity, pairs.weight).statistic == pytest.approx(1)


def test_block_size_does_not_change_the_pairs(monkeypatch):
    values = make_profile_matrix().to_numpy()
    expected = find_pair_set(values)
    monkeypatch.setattr(profile_similarity, "_BLOCK_VALUE_COUNT", 7 * len(values))
    assert find_pair_set(values) == expected


def test_constant_sparse_and_missing_rows_are_not_informative():
    rows = [[1] * 8, [0] * 7 + [9], [np.nan] * 8, [1, 2, 3, 4, 5] + [np.nan] * 3, range(8)]
    assert match_informative_rows(np.array(rows)).tolist() == [False] * 4 + [True]
