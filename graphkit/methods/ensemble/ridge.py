"""The similarity kernel that combines all evidence, and kernel ridge regression with it.

Each type of *evidence*, such as interactions or sequence, embeds proteins in a vector space. The
ensemble combines the cosines in these spaces into one similarity, and regresses each *query*
protein on its most similar annotated *neighbors*, which discounts neighbors that duplicate each
other. A *slot* is an index into a query's list of neighbors.
"""

from collections.abc import Mapping

import numpy as np

from graphkit.evidence.base import Evidence
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.simd import compute_dot_product

# The L2 regularization strength. It equals a protein's cosine with itself in one space.
RIDGE_PENALTY = 1.0
# The conjugate gradient method stops after `_MAX_ITERATIONS`, or once the squared norm of the
# residual has fallen to `_TOLERANCE` times its initial value.
_MAX_ITERATIONS = 40
_TOLERANCE = 1e-6

type Cosines = Mapping[Evidence, Floats]


def combine_similarities(cosines: Cosines) -> Floats:
    """Combine the cosines of the same protein pairs in several spaces into one similarity.

    With the coefficients of each `Evidence.similarity_kernel`, the result is the sum of

        weight * max(cosine, 0)^exponent + network_agreement * cosine * network_cosine

    where `network_cosine` is the cosine in the physical network, or 0 if there is none.

    Args:
        cosines: An array per type of evidence. All have the shape of the result.
    """
    network_cosines = next(
        (values for source, values in cosines.items() if source.name == "network"), None
    )
    similarities = np.zeros(next(iter(cosines.values())).shape, np.float32)
    for source, values in cosines.items():
        weight, exponent, network_agreement = source.similarity_kernel
        assert exponent <= 3, "`_add_similarities` supports exponents up to 3"
        # Without a network, a zero coefficient cancels the placeholder array.
        _add_similarities(
            similarities.ravel(),
            values.ravel(),
            float(weight),
            exponent,
            (values if network_cosines is None else network_cosines).ravel(),
            0.0 if network_cosines is None else float(network_agreement),
        )
    return similarities


@jit_kernel
def _add_similarities(
    similarities: Floats,
    cosines: Floats,
    weight: float,
    exponent: int,
    network_cosines: Floats,
    network_agreement: float,
) -> None:
    """Add one summand of `combine_similarities` to `similarities`. All arrays are flat."""
    one = np.float32(1)
    for index in range(len(similarities)):
        cosine = cosines[index]
        clipped = max(cosine, np.float32(0))
        # clipped ** exponent, for an exponent of 1, 2 or 3.
        power = clipped * (clipped if exponent > 1 else one) * (clipped if exponent > 2 else one)
        agreement = np.float32(network_agreement) * cosine * network_cosines[index]
        similarities[index] += np.float32(weight) * power + agreement


@jit_kernel
def solve_ridge(gram_matrices: Floats, query_similarities: Floats, neighbors: Indices) -> Floats:
    """Solve (K + RIDGE_PENALTY * I) w = k for each query.

    A term's predicted value for the query is then the sum of w over the neighbors with the term.

    Args:
        gram_matrices: K, the similarities among the neighbors, shape (queries, slots, slots).
        query_similarities: k, their similarities to the query, shape (queries, slots).
        neighbors: Shape (queries, slots). Trailing slots with -1 are ignored.

    Returns:
        The weights w, shape (queries, slots).

    Examples:
        Three neighbors are equally similar to the query, but the first two duplicate each other:

        >>> gram_matrices = np.array([[[1, 1, 0], [1, 1, 0], [0, 0, 1]]], np.float32)
        >>> similarities = np.array([[0.6, 0.6, 0.6]], np.float32)
        >>> weights = solve_ridge(gram_matrices, similarities, np.array([[7, 8, 9]], np.int32))
        >>> weights.astype(float).round(2).tolist()
        [[0.2, 0.2, 0.3]]
    """
    weights = np.zeros(query_similarities.shape, np.float32)
    scratch = np.zeros((3, query_similarities.shape[1]), np.float32)
    for query in range(len(neighbors)):
        neighbor_count = 0
        for neighbor in neighbors[query]:
            neighbor_count += neighbor >= 0
        right_hand_side = query_similarities[query, :neighbor_count]
        _solve_conjugate_gradient(gram_matrices[query], right_hand_side, weights[query], scratch)
    return weights


@jit_helper
def _solve_conjugate_gradient(
    matrix: Floats, right_hand_side: Floats, solution: Floats, scratch: Floats
) -> None:
    """Solve (matrix + RIDGE_PENALTY * I) x = right_hand_side by the conjugate gradient method.

    Args:
        matrix: Symmetric. Only its first n = len(right_hand_side) rows and columns are read.
        right_hand_side: Shape (n,).
        solution: Receives x. It must be zero on entry.
        scratch: Three rows of at least n elements.
    """
    n = len(right_hand_side)
    residual, direction, product = scratch[0, :n], scratch[1, :n], scratch[2, :n]
    for i in range(n):
        residual[i] = direction[i] = right_hand_side[i]
    squared_norm = compute_dot_product(residual, residual)
    target_squared_norm = _TOLERANCE * squared_norm
    for _ in range(_MAX_ITERATIONS):
        if squared_norm <= target_squared_norm:
            break
        for i in range(n):
            penalty_term = np.float32(RIDGE_PENALTY) * direction[i]
            product[i] = penalty_term + compute_dot_product(direction, matrix[i])
        step_size = squared_norm / compute_dot_product(product, direction)
        for i in range(n):
            solution[i] += step_size * direction[i]
            residual[i] -= step_size * product[i]
        previous_squared_norm = squared_norm
        squared_norm = compute_dot_product(residual, residual)
        for i in range(n):
            direction[i] = residual[i] + squared_norm / previous_squared_norm * direction[i]
