"""The scoring scheme of protein alignments, and its Karlin-Altschul statistics.

Every stage of the homology search uses BLOSUM62 with BLAST's default gap penalties. A *residue
code* is an index in `AMINO_ACIDS` ("ARNDCQEGHILKMFPSTWYV"), or `UNKNOWN_RESIDUE` (20).
"""

import numpy as np

from graphkit.model.sequences import UNKNOWN_RESIDUE
from graphkit.utils.arrays import Floats, Indices

ALPHABET_SIZE = UNKNOWN_RESIDUE + 1

# BLOSUM62 (Henikoff and Henikoff 1992), in the order of AMINO_ACIDS.
_LOWER_TRIANGLE = """
     4
    -1  5
    -2  0  6
    -2 -2  1  6
     0 -3 -3 -3  9
    -1  1  0  0 -3  5
    -1  0  0  2 -4  2  5
     0 -2  0 -1 -3 -2 -2  6
    -2  0  1 -1 -3  0  0 -2  8
    -1 -3 -3 -3 -1 -3 -3 -4 -3  4
    -1 -2 -3 -4 -1 -2 -3 -4 -3  2  4
    -1  2  0 -1 -3  1  1 -2 -1 -3 -2  5
    -1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5
    -2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6
    -1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7
     1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4
     0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5
    -3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11
    -2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7
     0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4
"""
# Indexed by residue codes. An unknown residue scores -1 against anything.
BLOSUM62 = np.full((ALPHABET_SIZE, ALPHABET_SIZE), -1, np.int8)
BLOSUM62[np.tril_indices(UNKNOWN_RESIDUE)] = _LOWER_TRIANGLE.split()
BLOSUM62.T[np.tril_indices(UNKNOWN_RESIDUE)] = _LOWER_TRIANGLE.split()

GAP_OPEN = 12  # the penalty for a gap's first residue
GAP_EXTEND = 1  # the penalty for each further residue
PADDING_SCORE = -100  # for a position outside the sequence, so that no alignment includes it
_LAMBDA, _K = 0.267, 0.041  # the Karlin-Altschul parameters of this scheme


def compute_bit_scores(raw_scores: Floats) -> Floats:
    """Convert sums of BLOSUM62 scores and gap penalties to bits."""
    return (_LAMBDA * raw_scores - np.log(_K)) / np.log(2)


def compute_evalues(bit_scores: Floats, query_lengths: Indices, database_length: int) -> Floats:
    """Return each hit's E-value in a search of `database_length` target residues."""
    return query_lengths * float(database_length) * np.exp2(-bit_scores.astype(float))
