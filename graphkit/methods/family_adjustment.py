"""The adjustment of an unstudied protein's scores for the terms of its family.

A *score* is the probability that experiments will show a term, and `family` gives the probability
that the protein's family has it. Classifiers cannot learn to combine the two, because the homologs
of their training proteins are often annotated by copying the very experiments that they predict.
So `benchmarks/coefficients.py` fits this logistic regression on time splits.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.utils.arrays import Floats, get_row_indices, get_sparse_entries

# The coefficients of the columns of `compute_adjustment_features`, by the model that gave the
# score: that of a reference without or with inferred annotations, or a dataset's own.
EXPERIMENTAL_REFERENCE_COEFFICIENTS = 0.799, 0.057, -0.067, 0.016
INFERRED_REFERENCE_COEFFICIENTS = 0.732, 0.157, -0.122, -0.044
DATASET_COEFFICIENTS = 0.886, 0.18, -0.148, 0.18

_MAX_BITS = 12  # A rarer term counts as having this information content.


def adjust_for_family(
    scores: sparse.csr_array,
    family: sparse.csr_array,
    frequencies: Floats,
    coefficients: tuple[float, ...],
) -> Floats:
    """Return the new value of each entry of `scores`. A query without a family keeps its own.

    Args:
        scores, family: Probabilities, shape (queries, terms).
        frequencies: The fraction of the annotated proteins that have each term.
        coefficients: One of this module's constants.
    """
    rows, columns = get_row_indices(scores), scores.indices
    features = compute_adjustment_features(
        scores.data, get_sparse_entries(family, rows, columns), frequencies[columns]
    )
    # Unlike a BLAS product, this sum rounds a row alike in every batch.
    adjusted = expit((features * coefficients).sum(axis=1)).astype(scores.dtype)
    has_family = np.diff(family.indptr) > 0
    return np.where(has_family[rows], adjusted, scores.data)


def compute_adjustment_features(
    scores: Floats, family_probabilities: Floats, frequencies: Floats
) -> Floats:
    """Return for each pair logit(score), bits * sqrt(family probability), bits and 1.

    The bits are the term's information content: the family matters most for a specific term.

    Examples:
        >>> compute_adjustment_features(*np.array([[0.5], [0.25], [1 / 64]])).tolist()
        [[0.0, 3.0, 6.0, 1.0]]
    """
    bits = -np.log2(np.maximum(frequencies, 2.0**-_MAX_BITS))
    columns = logit(scores), bits * np.sqrt(family_probabilities), bits, np.ones(len(bits))
    return np.column_stack(columns)
