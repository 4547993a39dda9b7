"""Corrections for biased amino-acid composition, which would cause false hits in a homology search.

Both kernels take concatenated residue `codes` (indices into the amino-acid alphabet), in which
sequence i is `codes[offsets[i]:offsets[i + 1]]`, and return one value per residue.
"""

import numpy as np

from graphkit.evidence.alignment.scoring import ALPHABET_SIZE, BLOSUM62
from graphkit.model.sequences import UNKNOWN_RESIDUE
from graphkit.utils.arrays import Indices
from graphkit.utils.jit import jit_kernel
from graphkit.utils.simd_vectors import load_vector, store_vector

_ENTROPY_WINDOW = 12  # residues, as in SEG
_MIN_ENTROPY_BITS = 2.0  # A window with less is masked.
_BIAS_RADIUS = 20  # residues on either side, as in MMseqs2
_BACKGROUND_SCORE = -1  # about the mean BLOSUM62 score of two random residues
_LANE_COUNT = 32
_SCORE_VECTORS = np.pad(BLOSUM62, ((0, 0), (0, _LANE_COUNT - ALPHABET_SIZE))).astype(np.int16)


@jit_kernel
def mask_low_complexity(codes: Indices, offsets: Indices) -> Indices:
    """Return a copy of `codes` with `UNKNOWN_RESIDUE` in each low-entropy window, as SEG does."""
    masked_codes = codes.copy()
    entropy_terms = np.zeros(_ENTROPY_WINDOW + 1)  # -p log2(p), by a residue's count in the window
    for count in range(1, _ENTROPY_WINDOW + 1):
        entropy_terms[count] = -count / _ENTROPY_WINDOW * np.log2(count / _ENTROPY_WINDOW)

    for protein in range(len(offsets) - 1):
        counts, entropy = np.zeros(ALPHABET_SIZE, np.int64), 0.0
        for position in range(offsets[protein], offsets[protein + 1]):
            window_start = position - _ENTROPY_WINDOW + 1
            if window_start > offsets[protein]:
                removed = codes[window_start - 1]
                entropy += entropy_terms[counts[removed] - 1] - entropy_terms[counts[removed]]
                counts[removed] -= 1
            added = codes[position]
            entropy += entropy_terms[counts[added] + 1] - entropy_terms[counts[added]]
            counts[added] += 1
            if window_start >= offsets[protein] and entropy < _MIN_ENTROPY_BITS:
                for masked_position in range(window_start, position + 1):
                    masked_codes[masked_position] = UNKNOWN_RESIDUE
    return masked_codes


@jit_kernel
def compute_composition_bias(codes: Indices, offsets: Indices) -> Indices:
    """Return MMseqs2's local composition correction: an int8 to add to each residue's scores.

    It is the background score minus the residue's mean score against its neighbours, at most 0.
    """
    bias = np.zeros(len(codes), np.int8)
    window_scores = np.zeros(_LANE_COUNT, np.int16)  # each residue code's total against the window
    zeros = load_vector(window_scores, 0, _LANE_COUNT)
    for protein in range(len(offsets) - 1):
        start, stop = offsets[protein], offsets[protein + 1]
        totals, window_start, window_stop = zeros, start, start
        for position in range(start, stop):
            while window_stop < min(position + _BIAS_RADIUS, stop):
                totals = totals + load_vector(_SCORE_VECTORS[codes[window_stop]], 0, _LANE_COUNT)
                window_stop += 1
            if window_start < position - _BIAS_RADIUS:
                totals = totals - load_vector(_SCORE_VECTORS[codes[window_start]], 0, _LANE_COUNT)
                window_start += 1
            store_vector(window_scores, 0, totals)
            code = codes[position]
            neighbor_count = max(window_stop - window_start - 1, 1)
            mean_score = (window_scores[code] - BLOSUM62[code, code]) / neighbor_count
            bias[position] = min(np.rint(_BACKGROUND_SCORE - mean_score), 0)
    return bias
