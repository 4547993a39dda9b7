"""Spaces in which the similarity of two proteins is the cosine of their unit vectors.

Each evidence type (interactions, homology, ...) has one space, and the ensemble method combines
their cosines into one similarity. A space contains the *known* proteins, which are those of the
dataset. A *query* is either known or *new*, and a new one is projected into the space.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkit.evidence.neighbors.ivf_index import IvfIndex
from graphkit.model import Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays, normalize_rows
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.serialization import Serializable
from graphkit.utils.simd import FLOATS_PER_CACHE_LINE, compute_dot_product, prefetch

VECTOR_DIMENSIONS = 128  # The time to compare neighbours is proportional to it.
NEIGHBOR_COUNT = 200  # per protein, so that enough neighbours are annotated in each aspect
# Sketches and samples use a constant seed, so that all models of a dataset share its evidence.
PROJECTION_SEED = 0
_PCA_SAMPLE_SIZE = 8000  # More rows do not change the principal axes.
_PREFETCH_DISTANCE = 4  # neighbours

# In a dense space, (queries, dimensions) vectors. In a sparse one, (queries, proteins) cosines.
type QueryVectors = Floats | sparse.csr_array


class SimilarityKernel(NamedTuple):
    """The polynomial by which one evidence type's cosine adds to two proteins' similarity.

    Attributes:
        weight: The coefficient of `cosine ** exponent`.
        exponent: 1, 2 or 3.
        network_agreement: The coefficient of the product with the cosine in the physical network.
    """

    weight: float
    exponent: int
    network_agreement: float = 0


@dataclass(frozen=True, eq=False)
class PcaProjection(Serializable):
    """Centres feature rows, projects them on the leading principal axes, and normalizes them.

    Attributes:
        mean: Shape (features,).
        axes: Shape (features, dimensions), or None if there are too few features to reduce.
    """

    mean: Floats
    axes: Floats | None

    @classmethod
    def fit(cls, features: Floats, is_present: Mask, dimensions: int) -> PcaProjection:
        """Fit to a random sample of the rows of (proteins, features) that are `is_present`."""
        mean = features.mean(axis=0, where=is_present[:, None])
        if features.shape[1] <= dimensions:
            return cls(mean, axes=None)
        shuffled_rows = np.random.default_rng(PROJECTION_SEED).permutation(
            np.flatnonzero(is_present)
        )
        sample = normalize_rows(features[shuffled_rows[:_PCA_SAMPLE_SIZE]] - mean)
        _, eigenvectors = np.linalg.eigh(sample.T @ sample)
        return cls(mean, eigenvectors[:, -dimensions:].copy())  # Eigenvalues are ascending.

    def __call__(self, features: Floats, is_present: Mask) -> Floats:
        """Return unit vectors, or zeros where not `is_present`. `features` is overwritten."""
        features -= self.mean
        features[~is_present] = 0
        if self.axes is None:
            return normalize_rows(features)
        features = np.ascontiguousarray(features, np.float32)
        return normalize_rows(_project_rows(features, self._transposed_axes))

    @cached_property
    def _transposed_axes(self) -> Floats:
        assert self.axes is not None
        return np.ascontiguousarray(self.axes.T, np.float32)


@dataclass(frozen=True, eq=False)
class DenseSpace(Serializable):
    """A space with an explicit vector for each known protein.

    Attributes:
        vectors: float32 unit vectors, shape (proteins, dimensions); zeros if evidence is missing.
    """

    vectors: Floats

    @cached_property
    def is_present(self) -> Mask:
        """Mask of the proteins that have this evidence."""
        return np.asarray(self.vectors.any(axis=1))

    def get_vectors(self, proteins: Indices) -> Floats:
        """Return the unit vectors of known proteins, shape (len(proteins), dimensions)."""
        return self.vectors[proteins]

    def compute_query_cosines(self, query_vectors: Floats, neighbors: Indices) -> Floats:
        """Return each query's cosines with its row of `neighbors`.

        `neighbors` and the result have shape (queries, k). The padding index -1 gives 0.
        """
        query_vectors = np.ascontiguousarray(query_vectors, np.float32)
        return _compute_query_cosines(query_vectors, self.vectors, neighbors)

    def compute_gram_matrices(self, neighbors: Indices) -> Floats:
        """Return the cosines within each row of (queries, k) `neighbors`, as (queries, k, k)."""
        gram_matrices = np.empty((*neighbors.shape, neighbors.shape[1]), np.float32)
        for query, proteins in enumerate(neighbors):
            vectors = self.vectors.take(proteins, axis=0)
            np.dot(vectors, vectors.T, out=gram_matrices[query])
        return gram_matrices

    def compute_cosine_matrix(self, row_proteins: Indices, column_proteins: Indices) -> Floats:
        """Return the dense matrix of cosines between two lists of known proteins."""
        return self.vectors[row_proteins] @ self.vectors[column_proteins].T


@dataclass(frozen=True, eq=False)
class SparseSpace(Serializable):
    """A space in which few cosines are nonzero, and all are stored. It has `DenseSpace`'s methods.

    Attributes:
        matrix: The (proteins, proteins) cosines, including the diagonal.
    """

    matrix: sparse.csr_array

    @cached_property
    def is_present(self) -> Mask:
        """Mask of the proteins that have a cosine with any protein besides themselves."""
        return np.diff(self.matrix.indptr) > 1

    def get_vectors(self, proteins: Indices) -> sparse.csr_array:
        """Return the cosines of `proteins` with all known proteins, which serve as vectors."""
        return self.matrix[proteins]

    def compute_query_cosines(self, query_vectors: sparse.csr_array, neighbors: Indices) -> Floats:
        query_rows = np.arange(len(neighbors), dtype=np.int32)[:, None]
        return _extract_submatrices(query_vectors, query_rows, neighbors)[:, 0]

    def compute_gram_matrices(self, neighbors: Indices) -> Floats:
        return _extract_submatrices(self.matrix, neighbors, neighbors)

    def compute_cosine_matrix(self, row_proteins: Indices, column_proteins: Indices) -> Floats:
        return self.matrix[row_proteins][:, column_proteins].toarray()


Space = DenseSpace | SparseSpace


@dataclass(frozen=True, eq=False)
class NeighborSearch(Serializable):
    """Nearest-neighbour search for an evidence type that has a feature row per protein.

    Attributes:
        projection: Maps feature rows into the space.
        index: The index of the known proteins' vectors.
        known_neighbors: The precomputed (proteins, proteins) neighbours of the known proteins.
            None for a dataset of several species, such as Swiss-Prot, whose own proteins are
            seldom queries.
        neighbor_count: The number of neighbours per query.
    """

    projection: PcaProjection
    index: IvfIndex
    known_neighbors: sparse.csr_array | None
    neighbor_count: int

    @classmethod
    def fit(
        cls,
        proteome: Proteome,
        features: Floats,
        is_present: Mask,
        dimensions: int = VECTOR_DIMENSIONS,
        neighbor_count: int = NEIGHBOR_COUNT,
    ) -> tuple[DenseSpace, NeighborSearch]:
        """Return the space of the (proteins, features) array `features`, and its search.

        `features` is overwritten.
        """
        projection = PcaProjection.fit(features, is_present, dimensions)
        space = DenseSpace(projection(features, is_present))
        index = IvfIndex.fit(space.vectors)
        is_single_species = proteome.taxa is None
        known_neighbors = index.search(space.vectors, neighbor_count) if is_single_species else None
        return space, cls(projection, index, known_neighbors, neighbor_count)

    def find_neighbors(
        self, space: DenseSpace, queries: Queries, new_features: tuple[Floats, Mask] | None
    ) -> tuple[Floats, sparse.csr_array]:
        """Return the queries' vectors, and a (queries, proteins) matrix of their top cosines.

        Args:
            space: The space that `fit` returned.
            queries: Known or new proteins.
            new_features: New proteins' `features` and `is_present`, or None if they have none.
        """
        if not queries.is_new:
            vectors = space.get_vectors(queries.indices)
            if self.known_neighbors is None:
                return vectors, self.index.search(vectors, self.neighbor_count)
            return vectors, self.known_neighbors[queries.indices]

        if new_features is None:
            protein_count, dimensions = space.vectors.shape
            no_neighbors = sparse.csr_array((len(queries), protein_count), dtype=np.float32)
            return np.zeros((len(queries), dimensions), np.float32), no_neighbors

        features, is_present = new_features
        vectors = self.projection(features, is_present)
        return vectors, self.index.search(vectors, self.neighbor_count)


@jit_kernel
def _project_rows(features: Floats, axes: Floats) -> Floats:
    """Return `features @ axes.T`. BLAS's rounding would depend on a row's index and batch size."""
    projected = np.empty((len(features), len(axes)), np.float32)
    for row in range(len(features)):
        for axis in range(len(axes)):
            projected[row, axis] = compute_dot_product(features[row], axes[axis])
    return projected


@jit_kernel
def _compute_query_cosines(query_vectors: Floats, vectors: Floats, neighbors: Indices) -> Floats:
    """Return the sampled matrix product `query_vectors[i] @ vectors[neighbors[i, j]]`."""
    cosines = np.zeros(neighbors.shape, np.float32)
    for query in range(len(query_vectors)):
        _fill_cosines(query_vectors[query], vectors, neighbors[query], cosines[query])
    return cosines


@jit_helper
def _fill_cosines(
    query_vector: Floats, vectors: Floats, neighbors: Indices, cosines: Floats
) -> None:
    """Write one query's cosine with each of `neighbors` into `cosines`, skipping the index -1."""
    dimensions = len(query_vector)
    for slot, neighbor in enumerate(neighbors):
        later_neighbor = neighbors[min(slot + _PREFETCH_DISTANCE, len(neighbors) - 1)]
        for offset in range(0, dimensions, FLOATS_PER_CACHE_LINE):
            prefetch(vectors, later_neighbor * dimensions + offset)
        if neighbor >= 0:
            cosines[slot] = compute_dot_product(query_vector, vectors[neighbor])


def _extract_submatrices(matrix: sparse.csr_array, rows: Indices, columns: Indices) -> Floats:
    """Return the dense blocks `matrix[rows[i]][:, columns[i]]`, with zeros for the index -1.

    `rows` has shape (blocks, m), `columns` (blocks, n), and the result (blocks, m, n).

    Examples:
        >>> matrix = sparse.csr_array([[1.0, 2.0], [3.0, 4.0]])
        >>> rows, columns = np.array([[1]]), np.array([[1, 0, -1]])
        >>> _extract_submatrices(matrix, rows, columns).tolist()
        [[[4.0, 3.0, 0.0]]]
    """
    return _gather_blocks(*get_csr_arrays(matrix), matrix.data, rows, columns, matrix.shape[1])


@jit_kernel
def _gather_blocks(
    indptr: Indices,
    indices: Indices,
    values: Floats,
    rows: Indices,
    columns: Indices,
    column_count: int,
) -> Floats:
    """Implement `_extract_submatrices`, with a dense map from columns to slots in the block."""
    blocks = np.zeros((len(rows), rows.shape[1], columns.shape[1]), np.float32)
    # The spare last element is the one that the padding index -1 writes to.
    slot_by_column = np.full(column_count + 1, -1, np.int32)
    for block in range(len(rows)):
        for slot, column in enumerate(columns[block]):
            slot_by_column[column] = slot
        for block_row, row in enumerate(rows[block]):
            if row >= 0:
                for entry in range(indptr[row], indptr[row + 1]):
                    if slot_by_column[indices[entry]] >= 0:
                        blocks[block, block_row, slot_by_column[indices[entry]]] = values[entry]
        for column in columns[block]:
            slot_by_column[column] = -1
    return blocks
