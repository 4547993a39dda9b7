"""The statistics of the enrichment test, against SciPy's."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from graphkit.methods.analysis.enrichment import EnrichmentTest, compute_fdr, compute_hypergeom_sf
from graphkit.methods.analysis.gene_sets import GeneSets


def test_hypergeometric_tail_and_fdr_match_scipy():
    rng = np.random.default_rng(0)
    population_size = 500
    sample_sizes, term_sizes = rng.integers(1, 400, (2, 200))
    overlaps = rng.integers(0, np.minimum(sample_sizes, term_sizes) + 1)

    p_values = compute_hypergeom_sf(overlaps, sample_sizes, term_sizes, population_size)

    expected = stats.hypergeom.sf(overlaps - 1, population_size, term_sizes, sample_sizes)
    assert p_values == pytest.approx(expected, rel=1e-9, abs=1e-300)
    assert compute_fdr(p_values) == pytest.approx(stats.false_discovery_control(p_values))


def test_statistics_match_fishers_test_over_all_testable_sets():
    rng = np.random.default_rng(1)
    membership = rng.random((200, 40)) < rng.uniform(0, 0.3, 40)
    membership[::9] = False
    is_background, proteins = rng.random(200) < 0.8, np.flatnonzero(membership[:, 0])
    gene_sets = GeneSets(sparse.csr_array(membership), pd.DataFrame(index=range(40)))

    test = EnrichmentTest.from_gene_sets(gene_sets, is_background)
    statistics = test.compute_statistics(proteins)

    is_counted = is_background & membership.any(axis=1)
    is_listed = np.isin(np.arange(200), proteins)[is_counted]
    columns = [
        column for column in membership[is_counted].T if 3 <= column.sum() <= len(column) / 4
    ]
    tables = [stats.contingency.crosstab(is_listed, column).count for column in columns]
    expected = [stats.fisher_exact(table, "greater").pvalue for table in tables]
    assert statistics.p_value.tolist() == pytest.approx(expected)
    assert statistics.fdr.tolist() == pytest.approx(stats.false_discovery_control(expected))
    folds = [column[is_listed].mean() / column.mean() for column in columns]
    assert statistics.fold_enrichment.tolist() == pytest.approx(folds)
