"""Array type aliases, and helpers for dense, sparse and Arrow arrays.

Sparse matrices are in SciPy's CSR format: row i has the columns `indices[indptr[i]:indptr[i + 1]]`.
A "kernel" is a numba function, which is compiled again for each combination of argument dtypes.
"""

import base64
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

# These aliases document the element type. They do not enforce it, because NumPy's type stubs lose
# the dtype in most operations.
Indices = NDArray[Any]  # integers
Floats = NDArray[Any]
Mask = NDArray[Any]  # booleans

_MIN_NORM = 1e-9  # avoids a division by zero
_MIN_CANDIDATES_PER_VALUE = 16


def build_incidence_matrix(
    rows: Indices, columns: Indices, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return a boolean matrix that is true at each `(rows[i], columns[i])`."""
    coordinates = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), coordinates), shape=shape)


def get_csr_arrays(matrix: sparse.csr_array) -> tuple[Indices, Indices]:
    """Return `indptr` as int64 and `indices` as int32, so that each kernel compiles only once."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False)


def downcast_indices(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return `matrix` with int32 indices, which `get_csr_arrays` does not have to copy."""
    indices, indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
    return sparse.csr_array((matrix.data, indices, indptr), matrix.shape)


def get_row_indices(matrix: sparse.csr_array) -> Indices:
    """Return the row index of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def get_sparse_entries(matrix: sparse.csr_array, rows: Indices, columns: Indices) -> Floats:
    """Return the entry at each `(rows[i], columns[i])`."""
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


def normalize_rows(matrix: Floats) -> Floats:
    """Scale each row to unit L2 norm in place, and return `matrix`. Zero rows stay zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    matrix /= np.maximum(norms, _MIN_NORM)[:, None]
    return matrix


def make_mask(indices: Indices, length: int) -> Mask:
    """Return a boolean array of `length` elements that is true at `indices`."""
    mask = np.zeros(length, bool)
    mask[indices] = True
    return mask


def find_true_cells(mask: Mask) -> tuple[Indices, Indices]:
    """Return `np.nonzero(mask)` of a matrix, which is many times slower if few cells are true."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def invert_index(indices: Indices, length: int) -> Indices:
    """Return a lookup table from each integer below `length` to its position in `indices`, or -1.

    The table has one more element, so that looking up -1 returns -1.
    """
    positions = np.full(length + 1, -1)
    positions[indices] = np.arange(len(indices))
    positions[-1] = -1  # `indices` may itself contain -1.
    return positions


def rank_within_groups(group_indices: Indices) -> Indices:
    """Return each element's position within its group, given sorted `group_indices`.

    Examples:
        >>> rank_within_groups(np.array([0, 0, 0, 4, 4])).tolist()
        [0, 1, 2, 0, 1]
    """
    return np.arange(len(group_indices)) - np.searchsorted(group_indices, group_indices)


def select_segments(offsets: Indices, segments: Indices | slice) -> tuple[Indices, Indices]:
    """Select segments of a ragged array, whose segment i is `offsets[i]:offsets[i + 1]`.

    Returns:
        The indices of the selected elements, and the offsets of the segments among them.

    Examples:
        >>> indices, new_offsets = select_segments(np.array([0, 2, 3, 6]), np.array([2, 0]))
        >>> indices.tolist(), new_offsets.tolist()
        ([3, 4, 5, 0, 1], [0, 3, 5])
    """
    starts = offsets[:-1][segments]
    lengths = offsets[1:][segments] - starts
    new_offsets = np.r_[0, np.cumsum(lengths)]
    # For each selected element, its old index minus its new index.
    shifts = np.repeat(starts - new_offsets[:-1], lengths)
    return shifts + np.arange(new_offsets[-1]), new_offsets


def to_string_array(values: Any) -> pa.Array:
    """Convert any sequence of strings to a contiguous Arrow array."""
    array = pa.array(values, pa.large_string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def find_indices(values: Any, candidates: Any) -> Indices:
    """Return the index of each string's first occurrence in `candidates`, or -1."""
    values, candidates = to_string_array(values), to_string_array(candidates)
    if len(values) * _MIN_CANDIDATES_PER_VALUE < len(candidates):
        # Only the matching candidates are put in a hash table, which is several times faster.
        matches = pc.indices_nonzero(pc.is_in(candidates, values)).cast(pa.int32())
        indices = matches.take(pc.index_in(values, candidates.take(matches)))
    else:
        indices = pc.index_in(values, candidates)
    return indices.fill_null(-1).to_numpy(writable=True, zero_copy_only=False)


def take_categorical(values: pd.Series, indices: Indices) -> pd.Categorical:
    """Return `values[indices]` as a categorical, which stores each repeated value once."""
    codes, categories = pd.factorize(values, sort=False)
    return pd.Categorical.from_codes(codes[indices], categories, validate=False)


def encode_vectors(vectors: Floats) -> list[str]:
    """Encode each row as base 64 of little-endian float32, so that it fits a table's cell."""
    return [base64.b64encode(row.tobytes()).decode() for row in vectors.astype("<f4")]


def decode_vectors(encoded_vectors: pd.Series) -> Floats:
    """Invert `encode_vectors`."""
    return np.array([np.frombuffer(base64.b64decode(text), "<f4") for text in encoded_vectors])


def group_strings(group_indices: Indices, values: Any, group_count: int) -> pa.LargeListArray:
    """Return `group_count` lists, with `values[i]` in list `group_indices[i]`, in input order."""
    offsets = np.r_[0, np.cumsum(np.bincount(group_indices, minlength=group_count))]
    sorted_values = to_string_array(values).take(np.argsort(group_indices, stable=True))
    return pa.LargeListArray.from_arrays(offsets, sorted_values)


def join_by_group(group_indices: Any, values: Any, group_count: int, separator: str) -> pd.Series:
    """Return the distinct `values` of each group in input order, joined by `separator`.

    Examples:
        >>> join_by_group([2, 0, 2, 2], ["b", "c", "a", "b"], 3, separator=";").tolist()
        ['c', '', 'b;a']
    """
    pairs = pd.DataFrame(
        {"group": np.asarray(group_indices, int), "value": pd.array(values, "str")}
    )
    pairs = pairs.drop_duplicates()
    lists = group_strings(pairs.group.to_numpy(), pairs.value, group_count)
    return pc.binary_join(lists, to_string_array([separator])[0]).to_pandas()


def flatten_string_lists(lists: Any) -> tuple[Indices, pd.Series]:
    """Invert `group_strings`: return the index of each string's list, and the strings."""
    lists = pa.array(lists, pa.large_list(pa.large_string()))
    return pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists).to_pandas()
