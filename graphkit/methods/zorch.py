"""Zorch (Llewellyn and Eisenberg 2008): a proximity measure from decaying walks on the network.

"Zorch" is the paper's name for the amount that flows from a query protein to another protein along
interactions. The GFL method uses it to decide which proteins are linked. A *core* edge is an
interaction that a small-scale experiment supports, and so is more reliable. A *transferred* edge is
known only from the orthologs of its proteins in another species.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.model import Network, Queries
from graphkit.model.network import Adjacency
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.jit import jit_kernel
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.serialization import Serializable

# The number of walks grows exponentially with their length.
MAX_WALK_LENGTH = 5
_BATCH_SIZE = 256


@dataclass(frozen=True)
class Zorch(Serializable):
    """The parameters of zorch propagation.

    An amount of 1 starts at the query and follows every walk. Each edge multiplies the amount by a
    decay factor. A protein's zorch is the sum of the amounts that arrive at it.

    Attributes:
        core_decay: The factor of a core edge. A transferred edge has this times its reliability.
        decay: Any other edge has the factor `decay / n ** exponent`, where `n` is the number of
            such edges of the protein that the walk leaves.
        exponent: How strongly hubs (proteins with many edges) are penalized.
        threshold: A walk continues only while its amount is at least this.

    Raises:
        GraphkitError: If a parameter is out of range, or walks could exceed `MAX_WALK_LENGTH`.
    """

    core_decay: float = 0.5
    decay: float = 0.3
    exponent: float = 0.2
    threshold: float = 0.25

    def __post_init__(self) -> None:
        for name, value in (("core-decay", self.core_decay), ("decay", self.decay)):
            if not 0 <= value < 1:
                raise GraphkitError(
                    f"The zorch setting {name} must be at least 0 and below 1, got {value}."
                )
        if not 0 <= self.exponent < math.inf:
            raise GraphkitError(
                f"The zorch setting exponent must be finite and at least 0, got {self.exponent}."
            )
        if not 0 < self.threshold <= 1:
            raise GraphkitError(
                f"The zorch setting threshold must be above 0 and at most 1, got {self.threshold}."
            )
        if self.max_walk_length > MAX_WALK_LENGTH:
            raise GraphkitError(
                f"The zorch settings core-decay={self.core_decay}, decay={self.decay} and "
                f"threshold={self.threshold} allow walks of more than {MAX_WALK_LENGTH} steps. "
                "Raise the threshold or lower the decay rates."
            )

    @property
    def max_walk_length(self) -> int:
        """The number of edges in the longest possible walk, capped at `MAX_WALK_LENGTH` + 1."""
        amount, length = 1.0, 0
        while amount >= self.threshold and length <= MAX_WALK_LENGTH:
            amount *= max(self.core_decay, self.decay)
            length += 1
        return length

    def compute_amounts(self, network: Network, queries: Queries) -> sparse.csr_array:
        """Return the zorch that each protein receives from each query: (queries, proteins).

        Walks may pass through their query, but the query's own total is left out.
        """
        # New proteins are appended to the adjacency as extra nodes.
        adjacency, query_nodes = network.get_query_adjacency(queries)
        edge_factors = self._compute_edge_factors(adjacency)

        def propagate_batch(batch: Indices) -> sparse.csr_array:
            csr_arrays = _propagate_amounts(
                batch.copy(), adjacency.indptr, adjacency.partners, edge_factors, self.threshold
            )
            return sparse.csr_array(csr_arrays, shape=(len(batch), network.protein_count))

        # `vstack` needs at least one block, even if there are no queries.
        batches = split_batches(query_nodes, _BATCH_SIZE) or [query_nodes]
        return sparse.vstack(list(map_in_threads(propagate_batch, batches)), format="csr")

    def build_factor_matrix(self, network: Network) -> sparse.csr_array:
        """Return the (proteins, proteins) matrix of the factor of each step from row to column."""
        adjacency, _ = network.get_query_adjacency(Queries.known([]))
        arrays = self._compute_edge_factors(adjacency), adjacency.partners, adjacency.indptr
        return sparse.csr_array(arrays, (network.protein_count, network.protein_count))

    def _compute_edge_factors(self, adjacency: Adjacency) -> Floats:
        """Return the decay factor of each entry of `adjacency`."""
        node_count = len(adjacency.indptr) - 1
        edge_sources = np.repeat(np.arange(node_count), np.diff(adjacency.indptr))
        is_high_throughput = ~(adjacency.core | adjacency.is_transferred)
        degrees = np.bincount(edge_sources[is_high_throughput], minlength=node_count)
        high_throughput_factors = self.decay / np.maximum(degrees, 1) ** self.exponent
        other_factors = self.core_decay * np.where(adjacency.core, 1, adjacency.reliability)
        return np.where(is_high_throughput, high_throughput_factors[edge_sources], other_factors)


@jit_kernel
def _propagate_amounts(
    sources: Indices, indptr: Indices, partners: Indices, edge_factors: Floats, threshold: float
) -> tuple[Floats, Indices, Indices]:
    """Sum the amounts of all walks from each source, by breadth-first expansion.

    A walk that reaches a protein with the same amount as that protein's latest frontier entry is
    merged into the entry, which keeps the frontier small in dense core regions.

    Args:
        sources: The start node of each row of the result.
        indptr, partners, edge_factors: The decay factors as a CSR matrix (nodes, nodes).
        threshold: The lowest amount with which a walk continues.

    Returns:
        The `data`, `indices` and `indptr` of a CSR matrix (sources, nodes).
    """
    node_count = len(indptr) - 1
    totals = np.zeros(node_count)
    latest_entries = np.full(node_count, -1)  # Indices into `next_frontier`. They can be stale.
    # Slicing creates empty lists whose element type numba can infer.
    result_values, result_indices = [0.0][:0], [np.int64(0)][:0]
    result_indptr = np.zeros(len(sources) + 1, np.int64)
    for row, source in enumerate(sources):
        frontier = [(source, 1.0, 1.0)]  # (node, amount of each walk, number of walks)
        while frontier:
            next_frontier = frontier[:0]
            for node, amount, walk_count in frontier:
                for edge in range(indptr[node], indptr[node + 1]):
                    partner = np.int64(partners[edge])
                    next_amount = amount * edge_factors[edge]
                    if totals[partner] == 0 and next_amount > 0 and partner != source:
                        result_indices.append(partner)
                    totals[partner] += walk_count * next_amount
                    if next_amount < threshold:
                        continue
                    entry = latest_entries[partner]
                    if (
                        0 <= entry < len(next_frontier)
                        and next_frontier[entry][0] == partner
                        and next_frontier[entry][1] == next_amount
                    ):
                        merged_count = next_frontier[entry][2] + walk_count
                        next_frontier[entry] = partner, next_amount, merged_count
                    else:
                        latest_entries[partner] = len(next_frontier)
                        next_frontier.append((partner, next_amount, walk_count))
            frontier = next_frontier

        # Move the row's totals to the result, and reset them.
        for index in range(result_indptr[row], len(result_indices)):
            result_values.append(totals[result_indices[index]])
            totals[result_indices[index]] = 0
        totals[source] = 0
        result_indptr[row + 1] = len(result_indices)
    return np.array(result_values), np.array(result_indices), result_indptr
