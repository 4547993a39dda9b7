"""Banded Smith-Waterman scores with affine gaps (Gotoh), in a form that vectorises.

This is the last stage of the homology search: it scores a query sequence against its candidate
target sequences. A *diagonal* is a query position minus a target position. The dynamic-programming
table has a row per target residue, and a column per diagonal in the band.

The cell in row t and column d pairs target position t with query position q = t + d. Its three
predecessors are all in the previous row:

                 d - 1            d            d + 1
             +--------------+--------------+--------------+
    t - 1    | query q - 2  | query q - 1  | query q      |
             +--------------+--------------+--------------+
               target gap  `-.   | match .-'  query gap
                            +--------------+
    t                       | query q      |
                            +--------------+

`best` is the highest score of an alignment that ends in a cell, and `query_gap` and `target_gap`
are those of one that ends with a gap in that sequence:

    query_gap[t, d]  = max(best[t-1, d+1] - GAP_OPEN, query_gap[t-1, d+1] - GAP_EXTEND)
    target_gap[t, d] = max(best[t-1, d-1] - GAP_OPEN, target_gap[t-1, d-1] - GAP_EXTEND)
    best[t, d]       = max(best[t-1, d] + pair_score, query_gap[t, d], target_gap[t, d], 0)

Gotoh's `target_gap` reads [t, d-1], in the same row. Reading [t-1, d-1] lets a row vectorise, but a
gap in the target then skips as many residue pairs as it is long, which changes a score slightly.
"""

import numpy as np

from graphkit.evidence.alignment.scoring import (
    ALPHABET_SIZE,
    BLOSUM62,
    GAP_EXTEND,
    GAP_OPEN,
    PADDING_SCORE,
)
from graphkit.utils.arrays import Indices
from graphkit.utils.jit import jit_kernel
from graphkit.utils.simd_vectors import (
    load_vector,
    shift_lanes,
    store_vector,
    take_maximum,
    take_minimum,
)

BAND_WIDTH = 64  # diagonals, enough for most insertions
_MAX_SCORE = 32_000  # Scores saturate below the limit of int16.


@jit_kernel
def compute_banded_scores(
    query_codes: Indices,
    query_bias: Indices,
    target_codes: Indices,
    target_offsets: Indices,
    targets: Indices,
    diagonals: Indices,
) -> Indices:
    """Return the local alignment score of one query with each of `targets`.

    Args:
        query_codes: The query's residue codes, shape (query length,).
        query_bias: Added to each query residue's scores; negative where composition is biased.
        target_codes: The concatenated residue codes of all target sequences.
        target_offsets: The offsets of the sequences in `target_codes`.
        targets: The target of each alignment, shape (alignments,).
        diagonals: The centre of each alignment's band, shape (alignments,).
    """
    query_length = len(query_codes)
    # The query profile: the score of each residue code at each query position, padded by a band.
    profile = np.full((ALPHABET_SIZE, query_length + 2 * BAND_WIDTH), PADDING_SCORE, np.int16)
    for code in range(ALPHABET_SIZE):
        for position in range(query_length):
            score = BLOSUM62[code, query_codes[position]] + query_bias[position]
            profile[code, BAND_WIDTH + position] = score

    scores = np.zeros(len(targets), np.int32)
    column_maxima = np.zeros(BAND_WIDTH, np.int16)
    zeros = load_vector(column_maxima, 0, BAND_WIDTH)
    for alignment_index, target in enumerate(targets):
        codes = target_codes[target_offsets[target] : target_offsets[target + 1]]
        # At a target position, the band starts at column position + profile_shift of `profile`.
        profile_shift = diagonals[alignment_index] + BAND_WIDTH // 2
        start = max(-profile_shift, 0)
        stop = min(len(codes), query_length + BAND_WIDTH - profile_shift)
        best = maxima = query_gap = target_gap = zeros
        for position in range(start, stop):
            profile_start = codes[np.uint64(position)] * profile.shape[1] + position + profile_shift
            match = take_maximum(best + load_vector(profile, profile_start, BAND_WIDTH), 0)
            best = take_maximum(
                take_minimum(match, _MAX_SCORE), take_maximum(query_gap, target_gap)
            )
            maxima = take_maximum(maxima, best)
            query_gap = shift_lanes(take_maximum(best - GAP_OPEN, query_gap - GAP_EXTEND), -1)
            target_gap = shift_lanes(take_maximum(best - GAP_OPEN, target_gap - GAP_EXTEND), 1)
        store_vector(column_maxima, 0, maxima)
        for score in column_maxima:
            scores[alignment_index] = max(scores[alignment_index], score)
    return scores
