"""Random walk with restart (personalised PageRank) from each query protein.

The network evidence uses the walks to find neighbours beyond a protein's direct partners. A walk's
probabilities are compressed into a *count sketch*: each visited protein adds its value, with a
random sign, to one random bucket, which approximately preserves inner products.
"""

import numpy as np
from scipy import sparse

from graphkit.evidence.neighbors.spaces import PROJECTION_SEED
from graphkit.evidence.neighbors.top_k import find_top_k_indices
from graphkit.model import Network, Queries
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.jit import jit_kernel
from graphkit.utils.parallel import map_in_threads, split_batches

RESTART_PROBABILITY = 0.4  # Most of the probability stays within two or three edges.
_PUSH_ROUNDS = 6  # The residual probability is then below 5%.
_MIN_RESIDUAL_PER_EDGE = 1.5e-5  # A protein with less does not pass its residual on.
_SKETCH_WIDTH = 1024  # eight times the dimensions to which the sketch is then reduced
_NEIGHBOR_COUNT = 300  # so that about 200 are annotated and can vote
_BATCH_SIZE = 256  # queries
_MIN_RELIABILITY_SUM = 1e-30  # avoids a division by zero


def compute_random_walks(network: Network, queries: Queries) -> tuple[Floats, sparse.csr_array]:
    """Approximate the visiting probabilities of a walk from each query.

    Args:
        network: The network. A step follows an edge in proportion to its reliability.
        queries: The proteins at which the walks start.

    Returns:
        A count sketch of the log probabilities, shape (queries, _SKETCH_WIDTH), and a (queries,
        proteins) matrix of each query's highest values of probability / sqrt(degree).
    """
    adjacency, query_rows = network.get_query_adjacency(queries)
    degree = np.diff(adjacency.indptr)
    # A protein's strength is 1 plus the sum of its edges' reliabilities.
    reliability_sums = np.maximum(adjacency.strength - 1, _MIN_RELIABILITY_SUM)
    transitions = (adjacency.reliability / np.repeat(reliability_sums, degree)).astype(np.float32)
    degree_discounts = (1 / np.sqrt(np.maximum(degree, 1))).astype(np.float32)
    connected_count = float(np.count_nonzero(network.degree))

    buckets, signs = _draw_sketch_hashes(network.protein_count, row_count=len(degree))
    sketches = np.empty((len(query_rows), _SKETCH_WIDTH), np.float32)

    def walk_batch(batch: Indices) -> sparse.csr_array:
        sketches[batch], *csr_arrays = _run_forward_push(
            query_rows[batch],
            adjacency.indptr,
            adjacency.partners,
            transitions,
            buckets,
            signs,
            degree_discounts,
            connected_count,
        )
        return sparse.csr_array(tuple(csr_arrays), (len(batch), network.protein_count))

    batches = split_batches(np.arange(len(query_rows)), _BATCH_SIZE) or [query_rows]
    return sketches, sparse.vstack(list(map_in_threads(walk_batch, batches)), format="csr")


def _draw_sketch_hashes(protein_count: int, row_count: int) -> tuple[Indices, Floats]:
    """Return the bucket and the sign of each of the adjacency's `row_count` rows.

    The rows after `protein_count` are queries that are not in the network. They get the sign 0, so
    that they add nothing to a sketch.
    """
    rng = np.random.default_rng(PROJECTION_SEED)
    buckets = rng.permutation(protein_count).astype(np.int32) % _SKETCH_WIDTH
    signs = rng.choice(np.array([-1, 1], np.float32), protein_count)
    padding = 0, row_count - protein_count
    return np.pad(buckets, padding), np.pad(signs, padding)


@jit_kernel
def _run_forward_push(
    sources: Indices,
    indptr: Indices,
    partners: Indices,
    transitions: Floats,
    buckets: Indices,
    signs: Floats,
    degree_discounts: Floats,
    connected_count: float,
) -> tuple[Floats, Floats, Indices, Indices]:
    """Run forward push (Andersen, Chung and Lang 2006) from each source.

    A push moves `RESTART_PROBABILITY` of a protein's residual probability into its estimate, and
    distributes the rest among its partners' residuals. Each finished probability vector is
    sketched immediately, so that no (proteins, proteins) matrix is stored.

    Args:
        sources: The adjacency rows at which to start, shape (queries,).
        indptr, partners: The network in CSR form: u has `partners[indptr[u]:indptr[u + 1]]`.
        transitions: The transition probability of each entry in `partners`.
        buckets, signs: The count sketch's hash functions, shape (proteins,).
        degree_discounts: 1 / sqrt(degree), shape (proteins,).
        connected_count: The number of proteins with an edge; scales a uniform probability to 1.

    Returns:
        The sketches, and the `data`, `indices` and `indptr` of the top neighbours.
    """
    protein_count, neighbor_count = len(indptr) - 1, np.int64(_NEIGHBOR_COUNT)
    sketches = np.zeros((len(sources), _SKETCH_WIDTH), np.float32)
    values = np.empty(len(sources) * neighbor_count, np.float32)
    columns = np.empty(len(sources) * neighbor_count, np.int32)
    result_indptr = np.zeros(len(sources) + 1, np.int32)

    estimates = np.zeros(protein_count, np.float32)
    residuals = np.zeros(protein_count, np.float32)
    proximities = np.empty(protein_count, np.float32)  # parallel to `visited`
    # Appending to `visited` is branchless: a duplicate is written but not counted.
    visited, is_visited = np.empty(protein_count + 1, np.uint32), np.zeros(protein_count, np.uint8)
    unsigned_partners = partners.view(np.uint32)  # omits numba's check for negative indices

    for row, source in enumerate(sources):
        visited[0], visited_count = source, 1
        is_visited[source], residuals[source] = 1, 1
        for _ in range(_PUSH_ROUNDS):
            for u in visited[:visited_count]:
                start, stop = np.uint64(indptr[u]), np.uint64(indptr[u + 1])
                if residuals[u] > _MIN_RESIDUAL_PER_EDGE * (stop - start):
                    estimates[u] += RESTART_PROBABILITY * residuals[u]
                    pushed_mass = np.float32((1 - RESTART_PROBABILITY) * residuals[u])
                    residuals[u] = 0
                    for entry in range(start, stop):
                        v = unsigned_partners[entry]
                        residuals[v] += pushed_mass * transitions[entry]
                        visited[visited_count] = v
                        visited_count += 1 - is_visited[v]
                        is_visited[v] = 1

        for index in range(visited_count):
            u = visited[index]
            probability = estimates[u] + np.float32(RESTART_PROBABILITY) * residuals[u]
            log_probability = _approximate_log1p(np.float32(connected_count) * probability)
            sketches[row, buckets[u]] += signs[u] * log_probability
            proximities[index] = probability * degree_discounts[u]
            estimates[u] = residuals[u] = is_visited[u] = 0

        proximities[0] = 0  # The source is not its own neighbour.
        value_count = result_indptr[row]
        for index in find_top_k_indices(proximities[:visited_count], neighbor_count):
            values[value_count], columns[value_count] = proximities[index], visited[index]
            value_count += 1
        result_indptr[row + 1] = value_count
    return sketches, values[: result_indptr[-1]], columns[: result_indptr[-1]], result_indptr


@jit_kernel
def _approximate_log1p(x: np.float32) -> np.float32:
    """Return log(1 + x). Most inputs are small, and use the much faster [1/1] Padé approximant."""
    return x / (np.float32(1) + np.float32(0.5) * x) if x < 0.25 else np.log(np.float32(1) + x)
