"""Sequence identity and query coverage of alignment hits.

The homology search computes only scores, so the hits that are shown to the user are aligned again
here. Each alignment is limited to a band around the hit's *diagonal*, which is the query position
minus the target position in its best ungapped segment.
"""

import numpy as np

from graphkit.evidence.alignment.scoring import (
    ALPHABET_SIZE,
    BLOSUM62,
    GAP_EXTEND,
    GAP_OPEN,
    PADDING_SCORE,
)
from graphkit.model import Hits, Sequences
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.simd_vectors import (
    load_vector,
    shift_lanes,
    store_vector,
    take_maximum,
    zero_below,
)

_BAND_RADIUS = 64  # diagonals on either side of the hit's best ungapped segment
_BAND_WIDTH = 2 * _BAND_RADIUS
# A cell is an int32 with the score in this unit plus the number of identical pairs, so that the
# alignment with the most identities wins a tie.
_SCORE_UNIT = 1 << 14
_OPEN_COST, _EXTEND_COST = GAP_OPEN * _SCORE_UNIT, GAP_EXTEND * _SCORE_UNIT
_PAIR_GAINS = BLOSUM62.astype(np.int32) * _SCORE_UNIT + np.eye(ALPHABET_SIZE, dtype=np.int32)
_MAX_TABLE_ROWS = 11_000  # A longer band is aligned in segments, or a cell could overflow.
_BATCH_SIZE = 256  # hits


def compute_identity_and_coverage(hits: Hits, queries: Sequences, targets: Sequences) -> Floats:
    """Align each of `hits`, which must come from `search_sequences`: others have no diagonal.

    Returns:
        Array of shape (hits, 2): the fraction of the alignment's columns that are identical pairs,
        and the fraction of the query that the alignment covers.
    """
    sequence_arrays = queries.codes, queries.offsets, targets.codes, targets.offsets

    def align_batch(rows: Indices) -> Floats:
        batch = hits[rows]
        assert batch.diagonal is not None
        return _align_pairs(*sequence_arrays, batch.query, batch.target, batch.diagonal)

    batches = split_batches(np.arange(len(hits.query)), _BATCH_SIZE)
    return np.vstack([np.zeros((0, 2)), *map_in_threads(align_batch, batches)])


@jit_kernel
def _align_pairs(
    query_codes: Indices,
    query_offsets: Indices,
    target_codes: Indices,
    target_offsets: Indices,
    queries: Indices,
    targets: Indices,
    diagonals: Indices,
) -> Floats:
    """Run exact banded Smith-Waterman with affine gaps on each pair; return shape (pairs, 2).

    The table has a row per query residue and a column per diagonal.
    """
    results = np.zeros((len(queries), 2))
    for hit in range(len(queries)):
        query = query_codes[query_offsets[queries[hit]] : query_offsets[queries[hit] + 1]]
        target = target_codes[target_offsets[targets[hit]] : target_offsets[targets[hit] + 1]]
        # The gain of each residue code at each target position, padded by a band.
        profile_shape = ALPHABET_SIZE, len(target) + 2 * _BAND_WIDTH
        profile = np.full(profile_shape, PADDING_SCORE * _SCORE_UNIT, np.int32)
        for code in range(ALPHABET_SIZE):
            for position in range(len(target)):
                profile[code, _BAND_WIDTH + position] = _PAIR_GAINS[code, target[position]]

        # At a query position, the band starts at column position + shift of `profile`.
        shift = _BAND_RADIUS - diagonals[hit]
        stop = min(len(target) + _BAND_WIDTH - shift, len(query))
        identical_count = column_count = covered_count = 0
        for start in range(max(-shift, 0), stop, _MAX_TABLE_ROWS):
            codes = query[start : min(start + _MAX_TABLE_ROWS, stop)]
            table = np.zeros((len(codes) + 2, _BAND_WIDTH), np.int32)
            _fill_table(codes, profile, start + shift, table)
            segment_counts = _trace_back(codes, profile, start + shift, table)
            identical_count += segment_counts[0]
            column_count += segment_counts[1]
            covered_count += segment_counts[2]
        results[hit, 0] = identical_count / max(column_count, 1)
        results[hit, 1] = covered_count / len(query)
    return results


@jit_helper
def _fill_table(codes: Indices, profile: Indices, profile_start: int, table: Indices) -> None:
    """Fill a table of zeros: row i + 1 for `codes[i]`, and the last row with the column maxima."""
    # A vertical gap skips query residues, and a horizontal one target residues.
    cells = vertical = maxima = load_vector(table, 0, _BAND_WIDTH)
    for row in range(len(codes)):
        gains = load_vector(
            profile, codes[row] * profile.shape[1] + profile_start + row, _BAND_WIDTH
        )
        vertical = shift_lanes(take_maximum(cells - _OPEN_COST, vertical - _EXTEND_COST), -1)
        cells = take_maximum(cells + gains, vertical)
        # A prefix scan: each step doubles the length of the horizontal gaps that are considered.
        gaps = shift_lanes(cells - _OPEN_COST, 1)
        gaps = take_maximum(gaps, shift_lanes(gaps, 1) - _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 2) - 2 * _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 4) - 4 * _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 8) - 8 * _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 16) - 16 * _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 32) - 32 * _EXTEND_COST)
        gaps = take_maximum(gaps, shift_lanes(gaps, 64) - 64 * _EXTEND_COST)
        cells = zero_below(take_maximum(cells, gaps), _SCORE_UNIT)
        maxima = take_maximum(maxima, cells)
        store_vector(table, (row + 1) * _BAND_WIDTH, cells)
    store_vector(table, (len(codes) + 1) * _BAND_WIDTH, maxima)


@jit_helper
def _trace_back(
    codes: Indices, profile: Indices, profile_start: int, table: Indices
) -> tuple[int, int, int]:
    """Return the best alignment's numbers of identical pairs, columns and query residues."""
    row = column = column_count = 0
    for index in range(_BAND_WIDTH):
        column = index if table[-1, index] > table[-1, column] else column
    while table[row, column] != table[-1, column]:
        row += 1
    last_row, identical_count = row, table[row, column] % _SCORE_UNIT

    while table[row, column] > 0:
        gain = profile[codes[row - 1], profile_start + row - 1 + column]
        if table[row, column] == table[row - 1, column] + gain:
            row, column_count = row - 1, column_count + 1
        else:
            row, column, gap_length = _find_gap_origin(table, row, column)
            column_count += gap_length
    return identical_count, column_count, last_row - row


@jit_helper
def _find_gap_origin(table: Indices, row: int, column: int) -> tuple[int, int, int]:
    """Return the row and column at which the gap that ends in a cell was opened, and its length."""
    for length in range(1, _BAND_WIDTH):
        origin = table[row, column] + _OPEN_COST + (length - 1) * _EXTEND_COST
        if length <= column and table[row, column - length] == origin:
            return row, column - length, length
        is_in_table = length <= row and column + length < _BAND_WIDTH
        if is_in_table and table[row - length, column + length] == origin:
            return row - length, column + length, length
    raise AssertionError("Every positive cell has a predecessor.")
