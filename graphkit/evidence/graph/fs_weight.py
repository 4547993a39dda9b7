"""FS-Weight (Chua, Sung and Wong 2007): the similarity of two proteins' sets of partners.

An edge's reliability is the probability that its proteins share a function. Let R be the matrix of
reliabilities with ones on its diagonal, c = (R R)[u, v] the weighted number of common partners,
and D_u the *strength* of u, which is its row sum in R. Then the FS-Weight, from 0 to 1, is:

    S(u, v) = 2c / (D_u + c + 1) * 2c / (D_v + c + 1)

This is what the authors' program computes. The printed formula counts common partners twice.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphkit.model import Network, Queries
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays
from graphkit.utils.jit import jit_kernel


def build_weighted_network(
    protein_count: int, a: Indices, b: Indices, reliability: Floats, core: Mask
) -> Network:
    """Return the network of the edges `(a, b)`, with its strengths and FS-Weights computed.

    The arrays have one element per edge. `core` marks those from a small-scale experiment.

    Examples:
        A triangle 0-1-2, with protein 3 attached to 2. The edge 0-1 has c = D_u = D_v = 3.

        >>> a, b = np.array([0, 0, 1, 2]), np.array([1, 2, 2, 3])
        >>> network = build_weighted_network(4, a, b, reliability=np.ones(4), core=np.ones(4, bool))
        >>> network.fs_weight.round(2).tolist()
        [0.73, 0.64, 0.64, 0.46]
    """
    strength = 1 + np.bincount(
        np.r_[a, b], weights=np.tile(reliability, 2), minlength=protein_count
    )
    # `fs_weight` is a placeholder until it is computed below.
    network = Network(a, b, reliability, fs_weight=reliability, core=core, strength=strength)
    matrix = network.build_matrix(reliability)
    # Iterating over the lower-degree endpoint's partners avoids quadratic time for a hub.
    is_b_higher = network.degree[a] < network.degree[b]
    high_endpoints, low_endpoints = np.where(is_b_higher, b, a), np.where(is_b_higher, a, b)
    edge_order = np.argsort(high_endpoints, stable=True)
    fs_weight = _compute_edge_weights(
        edge_order, high_endpoints, low_endpoints, *get_csr_arrays(matrix), matrix.data, strength
    )
    return replace(network, fs_weight=fs_weight)


def compute_common_partners(network: Network, edges: Indices) -> Floats:
    """Return c for each of `edges`, by solving the formula of its FS-Weight.

    Examples:
        >>> a, b = np.array([0, 0, 1, 2]), np.array([1, 2, 2, 3])
        >>> network = build_weighted_network(4, a, b, reliability=np.ones(4), core=np.ones(4, bool))
        >>> compute_common_partners(network, np.arange(4)).round(6).tolist()
        [3.0, 3.0, 3.0, 2.0]
    """
    weights = network.fs_weight[edges]
    first, second = network.strength[network.a[edges]] + 1, network.strength[network.b[edges]] + 1
    linear_terms = weights * (first + second)
    discriminants = linear_terms**2 + 4 * (4 - weights) * weights * first * second
    common_partners: Floats = (linear_terms + np.sqrt(discriminants)) / (2 * (4 - weights))
    return common_partners


def compute_fs_weights(network: Network, queries: Queries) -> sparse.csr_array:
    """Return the (queries, proteins) matrix of S(u, w), for every w within two edges of u."""
    all_proteins = np.ones(network.protein_count, bool)
    return _compute_weight_matrix(network, queries, all_proteins, sum_over_paths=False)


def compute_averaging_weights(
    network: Network, queries: Queries, is_voter: Mask
) -> sparse.csr_array:
    """Return the (queries, proteins) weights of FS-Weighted averaging, where `is_voter`.

    A partner v of u gets S(u, v), and each path u-v-w adds max(S(u, v) S(v, w), S(u, w)) to w.
    """
    return _compute_weight_matrix(network, queries, is_voter, sum_over_paths=True)


def _compute_weight_matrix(
    network: Network, queries: Queries, is_included: Mask, *, sum_over_paths: bool
) -> sparse.csr_array:
    adjacency, query_rows = network.get_query_adjacency(queries)
    csr_arrays = _compute_two_hop_weights(
        np.ascontiguousarray(query_rows),
        is_included,
        sum_over_paths,
        adjacency.indptr,
        adjacency.partners,
        adjacency.reliability,
        adjacency.fs_weight,
        adjacency.strength,
    )
    return sparse.csr_array(csr_arrays, shape=(len(queries), network.protein_count))


@jit_kernel
def _compute_fs_weight(common: float, strength_u: float, strength_v: float) -> float:
    return 4 * common * common / ((strength_u + common + 1) * (strength_v + common + 1))


@jit_kernel
def _compute_edge_weights(
    edge_order: Indices,
    high_endpoints: Indices,
    low_endpoints: Indices,
    indptr: Indices,
    partners: Indices,
    reliability: Floats,
    strength: Floats,
) -> Floats:
    """Return the FS-Weight of each edge, from the sparse dot product of its endpoints' rows.

    The row of the higher-degree endpoint is scattered into a dense vector. `edge_order` groups the
    edges by that endpoint, so that each row is scattered once. The first three arguments have shape
    (edges,). `indptr`, `partners` and `reliability` are R without its diagonal, in CSR form.
    """
    weights, dense_row = np.empty(len(edge_order)), np.zeros(len(strength))
    scattered_protein = 0
    for step, edge in enumerate(edge_order):
        u, v = high_endpoints[edge], low_endpoints[edge]
        if u != scattered_protein or step == 0:
            for entry in range(indptr[scattered_protein], indptr[scattered_protein + 1]):
                dense_row[partners[entry]] = 0
            for entry in range(indptr[u], indptr[u + 1]):
                dense_row[partners[entry]] = reliability[entry]
            scattered_protein = u
        common = 2 * dense_row[v]  # the two terms from the diagonal of R
        for entry in range(indptr[v], indptr[v + 1]):
            common += reliability[entry] * dense_row[partners[entry]]
        weights[edge] = _compute_fs_weight(common, strength[u], strength[v])
    return weights


@jit_kernel
def _compute_two_hop_weights(
    query_rows: Indices,
    is_included: Mask,
    sum_over_paths: bool,
    indptr: Indices,
    partners: Indices,
    reliability: Floats,
    edge_fs_weight: Floats,
    strength: Floats,
) -> tuple[Floats, Indices, Indices]:
    """Compute rows of R R by Gustavson's sparse matrix product, and convert them to weights.

    Args:
        query_rows: The rows of the adjacency to compute, shape (queries,).
        is_included: The proteins to include in the result, shape (proteins,).
        sum_over_paths: Whether to return averaging weights instead of FS-Weights.
        indptr, partners: The network in CSR form: u has `partners[indptr[u]:indptr[u + 1]]`.
        reliability, edge_fs_weight: The values of each entry in `partners`.
        strength: D_u of each row of the adjacency.

    Returns:
        The `data`, `indices` and `indptr` of a (queries, proteins) CSR matrix.
    """
    protein_count = len(strength)
    capacity = 1  # an upper bound on the result's entries, plus one for the branchless append
    for u in query_rows:
        path_count = 0
        for v in partners[indptr[u] : indptr[u + 1]]:
            path_count += 1 + indptr[v + 1] - indptr[v]
        capacity += min(path_count, protein_count)
    values, columns = np.empty(capacity), np.empty(capacity, np.int32)
    result_indptr = np.zeros(len(query_rows) + 1, np.int32)
    value_count = 0

    # A sparse accumulator. Appending is branchless: a duplicate is written but not counted.
    similarities, path_sums = np.zeros(protein_count), np.zeros(protein_count)
    visited, is_visited = np.empty(protein_count + 1, np.uint32), np.zeros(protein_count, np.uint8)
    unsigned_partners = partners.view(np.uint32)  # omits numba's check for negative indices

    for row, u in enumerate(query_rows):
        visited_count = 0
        for first_hop in range(indptr[u], indptr[u + 1]):
            v, first_reliability = unsigned_partners[first_hop], reliability[first_hop]
            visited[visited_count] = v
            visited_count += 1 - is_visited[v]
            is_visited[v] = 1
            similarities[v] += 2 * first_reliability  # the two terms from the diagonal of R
            for second_hop in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
                w = unsigned_partners[second_hop]
                visited[visited_count] = w
                visited_count += 1 - is_visited[w]
                is_visited[w] = 1
                similarities[w] += first_reliability * reliability[second_hop]
        for w in visited[:visited_count]:  # from c to S
            similarities[w] = _compute_fs_weight(similarities[w], strength[u], strength[w])

        if sum_over_paths:
            for v in unsigned_partners[indptr[u] : indptr[u + 1]]:
                first_weight = similarities[v]
                path_sums[v] += first_weight
                for second_hop in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
                    w = unsigned_partners[second_hop]
                    path_sums[w] += max(first_weight * edge_fs_weight[second_hop], similarities[w])

        for w in visited[:visited_count]:
            values[value_count] = path_sums[w] if sum_over_paths else similarities[w]
            columns[value_count] = w
            value_count += is_included[w] & (w != u)
            similarities[w] = path_sums[w] = is_visited[w] = 0
        result_indptr[row + 1] = value_count
    return values[:value_count], columns[:value_count], result_indptr
