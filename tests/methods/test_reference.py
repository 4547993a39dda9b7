"""Transferring a reference's terms to another ontology."""

import numpy as np
import pytest
from scipy import sparse

from graphkit.methods.reference import remap_term_columns


@pytest.mark.parametrize("seed", range(4))
def test_merged_terms_keep_the_maximum_score(seed):
    rng = np.random.default_rng(seed)
    scores = sparse.random_array((9, 20), density=0.4, rng=rng)
    new_term_count = 8
    new_indices = rng.integers(-1, new_term_count, 20)

    remapped = remap_term_columns(scores.tocsr(), new_indices, new_term_count)

    expected = [
        [row[new_indices == term].max(initial=0) for term in range(new_term_count)]
        for row in scores.toarray()
    ]
    np.testing.assert_allclose(remapped.toarray(), expected, 1e-6)
