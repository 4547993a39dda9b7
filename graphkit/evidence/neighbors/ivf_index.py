"""Approximate nearest-neighbour search by inner product, with an inverted-file (IVF) index.

The vectors are partitioned into about sqrt(n) clusters, and a query is compared only with the
members of the clusters whose centroids are nearest. The clusters are balanced, which bounds the
work per query even if most vectors are identical. A *probe* is one query's search of one cluster.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.evidence.neighbors.top_k import keep_top_k_dense
from graphkit.utils.arrays import Floats, Indices, get_row_indices, normalize_rows
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.serialization import Serializable

# The approximate number of vectors that a query is compared with. Among the sequence-composition
# vectors of 63,000 proteins, this finds 92% of the ten nearest.
CANDIDATES_PER_QUERY = 4096
# Up to this multiple of `CANDIDATES_PER_QUERY`, clustering saves no time, so there is one cluster.
_EXHAUSTIVE_FACTOR = 3

_BISECTION_ITERATIONS = 4
_BISECTION_SAMPLE_SIZE = 2000
# Bisection cuts through protein families, so k-means iterations follow it.
_KMEANS_ITERATIONS = 2
_CAPACITY_FACTOR = 1.3  # the size to which k-means may grow a cluster, relative to the mean
_BATCH_SIZE = 1024  # queries; their products take 16 MB
_EXHAUSTIVE_BATCH_SIZE = 128

# A large index probes few of its clusters, so its recall depends on k-means having converged.
# Larger batches offset the extra iterations' time, because each batch reads the whole index once.
_MIN_LARGE_INDEX_SIZE = 100_000
_LARGE_INDEX_KMEANS_ITERATIONS = 8
_LARGE_INDEX_BATCH_SIZE = 4096

_QUANTIZATION_SCALE = np.float32(2**11)


@dataclass(frozen=True, eq=False)
class IvfIndex(Serializable):
    """An index of unit vectors. Zero vectors are omitted.

    Attributes:
        members: Shape (clusters, capacity): the indices of each cluster's vectors, padded with -1.
        cluster_vectors: Shape (clusters, capacity, dimensions): those vectors, as int16 in units of
            1 / `_QUANTIZATION_SCALE`.
        vector_count: The number of input vectors, including zero vectors.
    """

    members: Indices
    cluster_vectors: Floats
    vector_count: int

    @classmethod
    def fit(cls, vectors: Floats) -> IvfIndex:
        """Index the rows of `vectors`, by balanced bisection followed by spherical k-means."""
        nonzero_rows = np.flatnonzero(vectors.any(axis=1))
        clusters = _bisect_recursively(vectors, nonzero_rows)
        members = np.full((len(clusters), max(1, *map(len, clusters))), -1, np.int32)
        for slots, cluster in zip(members, clusters, strict=True):
            slots[: len(cluster)] = cluster
        if len(clusters) > 1:
            is_large = len(nonzero_rows) >= _MIN_LARGE_INDEX_SIZE
            capacity = int(_CAPACITY_FACTOR * len(clusters[0]))
            for _ in range(_LARGE_INDEX_KMEANS_ITERATIONS if is_large else _KMEANS_ITERATIONS):
                members = _run_kmeans_iteration(vectors, members, capacity)
        cluster_vectors = _quantize(vectors[members]) * _QUANTIZATION_SCALE
        cluster_vectors[members < 0] = 0
        return cls(members, cluster_vectors.astype(np.int16), len(vectors))

    def search(self, query_vectors: Floats, k: int) -> sparse.csr_array:
        """Return a (queries, vectors) matrix of each query's `k` largest positive inner products.

        A query's result depends neither on the other queries nor on the number of threads.

        Examples:
            >>> index = IvfIndex.fit(np.array([[1, 0], [0, 1], [-1, 0]], np.float32))
            >>> neighbors = index.search(np.array([[0.6, 0.8]], np.float32), k=1)
            >>> neighbors.toarray().astype(float).round(2).tolist()
            [[0.0, 0.8, 0.0]]
        """
        query_vectors = _quantize(query_vectors)
        # An empty input still needs one batch, which gives the result its shape.
        vector_batches = split_batches(query_vectors, _BATCH_SIZE) or [query_vectors]
        probes = np.concatenate(list(map_in_threads(self._select_clusters, vector_batches)))

        def search_batch(rows: Indices) -> sparse.csr_array:
            return self._search_clusters(query_vectors[rows], probes[rows], k)

        all_rows = np.arange(len(query_vectors))
        row_batches = split_batches(all_rows, self._get_batch_size()) or [all_rows]
        return sparse.vstack(list(map_in_threads(search_batch, row_batches)), format="csr")

    def _get_batch_size(self) -> int:
        if len(self.members) == 1:
            return _EXHAUSTIVE_BATCH_SIZE
        is_large = self.vector_count >= _MIN_LARGE_INDEX_SIZE
        return _LARGE_INDEX_BATCH_SIZE if is_large else _BATCH_SIZE

    def _select_clusters(self, query_vectors: Floats) -> Indices:
        """Return the clusters with the nearest centroids, sorted, in shape (queries, probes)."""
        cluster_count, capacity = self.members.shape
        probe_count = min(CANDIDATES_PER_QUERY // capacity + 1, cluster_count)
        order = np.argpartition(-(query_vectors @ self._centroids.T), probe_count - 1)
        return np.sort(order[:, :probe_count], axis=1)

    def _search_clusters(self, query_vectors: Floats, probes: Indices, k: int) -> sparse.csr_array:
        """Search the (queries, probes) clusters `probes`, with one matrix product per cluster."""
        cluster_count, capacity = self.members.shape
        query_count, probe_count = probes.shape
        # Group the probes by cluster: cluster c has `probe_order[offsets[c]:offsets[c + 1]]`.
        probed_clusters = probes.ravel()
        probe_order = np.argsort(probed_clusters)
        offsets = np.searchsorted(probed_clusters[probe_order], np.arange(cluster_count + 1))

        products = np.empty((len(probed_clusters), capacity), np.float32)
        for cluster in np.flatnonzero(np.diff(offsets)):
            cluster_probes = probe_order[offsets[cluster] : offsets[cluster + 1]]
            probing_vectors = query_vectors[cluster_probes // probe_count]
            products[cluster_probes] = probing_vectors @ self._float32_vectors[cluster].T

        top = keep_top_k_dense(products.reshape(query_count, probe_count * capacity), k)
        # Convert each column of `top`, which is probe * capacity + slot, to the vector's index.
        probe_indices, slots = np.divmod(top.indices, capacity)
        neighbors = self.members[probes[get_row_indices(top), probe_indices], slots]
        return sparse.csr_array((top.data, neighbors, top.indptr), (query_count, self.vector_count))

    @cached_property
    def _float32_vectors(self) -> Floats:
        return self.cluster_vectors / _QUANTIZATION_SCALE

    @cached_property
    def _centroids(self) -> Floats:
        return _quantize(normalize_rows(self._float32_vectors.sum(axis=1)))


def _bisect_recursively(vectors: Floats, rows: Indices) -> list[Indices]:
    """Halve `rows` until the clusters have at most sqrt(n) members, unless `rows` is small."""
    clusters = [rows]
    if len(rows) > _EXHAUSTIVE_FACTOR * CANDIDATES_PER_QUERY:
        while len(clusters[0]) > len(rows) ** 0.5:
            pairs = map_in_threads(lambda cluster: _bisect_cluster(vectors, cluster), clusters)
            clusters = [half for pair in pairs for half in pair]
    return clusters


def _bisect_cluster(vectors: Floats, rows: Indices) -> list[Indices]:
    """Split `rows` at the median of a direction that balanced 2-means finds in a sample."""
    sample = vectors[rows[:: len(rows) // _BISECTION_SAMPLE_SIZE + 1]]
    direction = sample[0] - sample[-1]
    for _ in range(_BISECTION_ITERATIONS):
        lower_half, upper_half = np.array_split(np.argsort(sample @ direction), 2)
        direction = sample[upper_half].mean(axis=0) - sample[lower_half].mean(axis=0)
    return np.array_split(rows[np.argsort(vectors[rows] @ direction, stable=True)], 2)


def _run_kmeans_iteration(vectors: Floats, members: Indices, capacity: int) -> Indices:
    """Reassign each vector to its nearest centroid, and return the new `members`."""
    cluster_sums = [vectors[slots[slots >= 0]].sum(axis=0) for slots in members]
    centroids = normalize_rows(np.array(cluster_sums))

    def assign_batch(rows: Indices) -> tuple[Indices, Floats]:
        products = vectors[rows] @ centroids.T
        nearest_clusters = products.argmax(axis=1)
        return nearest_clusters, products[np.arange(len(rows)), nearest_clusters]

    rows = members[members >= 0]
    assignments = list(map_in_threads(assign_batch, split_batches(rows, _BATCH_SIZE)))
    clusters = np.concatenate([batch_clusters for batch_clusters, _ in assignments])
    similarities = np.concatenate([batch_similarities for _, batch_similarities in assignments])
    return _fill_clusters(rows, clusters, similarities, len(members), capacity)


def _fill_clusters(
    rows: Indices, clusters: Indices, similarities: Floats, cluster_count: int, capacity: int
) -> Indices:
    """Return the `members` array in which each of `rows` is in its element of `clusters`.

    The least similar members of a cluster that exceeds `capacity` move to any free slots.
    """
    order = np.lexsort([-similarities, clusters])
    rows, clusters = rows[order], clusters[order]
    cluster_starts = np.searchsorted(clusters, clusters)
    ranks = np.arange(len(rows)) - cluster_starts  # 0 for the most similar member of a cluster
    has_slot = ranks < capacity

    members = np.full((cluster_count, capacity), -1, np.int32)
    members[clusters[has_slot], ranks[has_slot]] = rows[has_slot]
    overflow_rows = rows[~has_slot]
    free_slots = np.flatnonzero(members < 0)
    members.ravel()[free_slots[: len(overflow_rows)]] = overflow_rows
    return members


def _quantize(vectors: Floats) -> Floats:
    """Round unit vectors to 11 fractional bits.

    Their inner products are then exact in float32. So no result depends on the order in which BLAS
    adds, which varies with the batch.
    """
    return np.rint(vectors * _QUANTIZATION_SCALE) / _QUANTIZATION_SCALE
