"""Selection of the k largest positive values of a vector, or of each row of a matrix.

It limits each protein to its k most similar neighbours. Zero and negative values are never
selected, so a row may keep fewer than k, and the selected values are not sorted.
"""

import numpy as np
from scipy import sparse

from graphkit.utils.arrays import Floats, Indices, get_csr_arrays
from graphkit.utils.jit import jit_kernel

# The 31 bits of a positive float32 are split into a leading digit of 10 bits and three of 7 bits.
_DIGIT_SHIFTS = 21, 14, 7, 0
_MAX_LEADING_DIGIT, _MAX_DIGIT = 1023, 127


def keep_top_k(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """Return `matrix` as float32, with only the `k` largest positive entries of each row.

    Examples:
        >>> matrix = sparse.csr_array([[1, 3, 2], [-5, 0, 4]])
        >>> keep_top_k(matrix, k=2).toarray().tolist()
        [[0.0, 3.0, 2.0], [0.0, 0.0, 4.0]]
    """
    values = matrix.data.astype(np.float32, copy=False)
    entries, indptr = _find_top_k_entries(values, get_csr_arrays(matrix)[0], k)
    return sparse.csr_array((values[entries], matrix.indices[entries], indptr), matrix.shape)


def keep_top_k_dense(matrix: Floats, k: int) -> sparse.csr_array:
    """Return the `k` largest positive entries of each row of a dense float32 matrix, as CSR."""
    row_count, column_count = matrix.shape
    values = matrix.ravel()
    entries, indptr = _find_top_k_entries(values, np.arange(row_count + 1) * column_count, k)
    columns = (entries % column_count).astype(np.int32)
    return sparse.csr_array((values[entries], columns, indptr), matrix.shape)


@jit_kernel
def find_top_k_indices(values: Floats, k: int | np.int64) -> Indices:
    """Return the indices of the `k` largest positive values, unordered, by MSD radix select.

    Positive floats have the same order as their bit patterns. Each pass selects the candidates
    whose digit is above that of the k-th value, and keeps as candidates those whose digit equals
    it. The lower index wins a tie.

    Args:
        values: Contiguous float32 vector.
        k: A kernel must pass an int64, or numba compiles this again for each literal value.
    """
    k = int(k)
    bit_patterns = values.view(np.int32)
    # Appending is branchless, so both lists have one spare element.
    candidates, candidate_count = np.empty(len(values) + 1, np.int64), 0
    selected, selected_count = np.empty(min(k, len(values)) + 1, np.int64), 0
    for index in range(len(bit_patterns)):
        candidates[candidate_count] = index
        candidate_count += bit_patterns[index] > 0

    for shift in _DIGIT_SHIFTS:
        if selected_count + candidate_count <= k:
            break
        max_digit = _MAX_LEADING_DIGIT if shift == _DIGIT_SHIFTS[0] else _MAX_DIGIT
        histogram = np.zeros(max_digit + 1, np.int32)
        for index in candidates[:candidate_count]:
            histogram[(bit_patterns[index] >> shift) & max_digit] += 1
        # Find the digit of the k-th largest value.
        pivot_digit, larger_count = max_digit, selected_count
        while larger_count + histogram[pivot_digit] < k:
            larger_count += histogram[pivot_digit]
            pivot_digit -= 1
        tie_count = 0
        for index in candidates[:candidate_count]:
            digit = (bit_patterns[index] >> shift) & max_digit
            selected[selected_count] = candidates[tie_count] = index
            selected_count += digit > pivot_digit
            tie_count += digit == pivot_digit
        candidate_count = tie_count

    for index in candidates[: min(candidate_count, k - selected_count)]:
        selected[selected_count] = index
        selected_count += 1
    return selected[:selected_count]


@jit_kernel
def _find_top_k_entries(values: Floats, indptr: Indices, k: int) -> tuple[Indices, Indices]:
    """Return the indices in `values` of each CSR row's top `k`, and the `indptr` of the result."""
    entries = np.empty(k * (len(indptr) - 1), np.int64)
    result_indptr = np.zeros(len(indptr), np.int32)
    for row in range(len(indptr) - 1):
        entry_count = result_indptr[row]
        for index in find_top_k_indices(values[indptr[row] : indptr[row + 1]], k):
            entries[entry_count] = indptr[row] + index
            entry_count += 1
        result_indptr[row + 1] = entry_count
    return entries[: result_indptr[-1]], result_indptr
