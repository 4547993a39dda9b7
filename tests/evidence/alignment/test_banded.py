"""Tests of the banded alignment against the full Smith-Waterman table."""

import numpy as np
import pytest

from graphkit.evidence.alignment.banded import compute_banded_scores
from graphkit.evidence.alignment.scoring import BLOSUM62
from graphkit.model import Sequences
from tests.support.synthetic_data import make_sequence_families

GAP_OPEN, GAP_EXTEND = 12, 1
MAX_SUBSTITUTION_SCORE = 11


def compute_smith_waterman_score(query_codes, target_codes):
    scores, vertical, horizontal = np.zeros((3, len(query_codes) + 1, len(target_codes) + 1), int)
    for i, query_code in enumerate(query_codes, 1):
        for j, target_code in enumerate(target_codes, 1):
            vertical[i, j] = max(scores[i - 1, j] - GAP_OPEN, vertical[i - 1, j] - GAP_EXTEND)
            horizontal[i, j] = max(scores[i, j - 1] - GAP_OPEN, horizontal[i, j - 1] - GAP_EXTEND)
            match = scores[i - 1, j - 1] + int(BLOSUM62[query_code, target_code])
            scores[i, j] = max(0, match, vertical[i, j], horizontal[i, j])
    return scores.max()


@pytest.mark.parametrize("gap_length", range(6))
def test_banded_score_approximates_full_smith_waterman(gap_length):
    sequence, homolog = make_sequence_families(1, 2, gap_length)
    gapped_homolog = homolog[:80] + homolog[80 + gap_length :]
    for pair in (gapped_homolog, sequence), (sequence, gapped_homolog):
        query, target = (Sequences.from_strings([residues]) for residues in pair)
        no_bias = np.zeros(len(query.codes), np.int8)
        target_indices, diagonals = np.zeros(1, np.int64), np.zeros(1, np.int32)

        (score,) = compute_banded_scores(
            query.codes, no_bias, target.codes, target.offsets, target_indices, diagonals
        )

        # A gap may skip one residue pair per residue of its length.
        exact_score = compute_smith_waterman_score(query.codes, target.codes)
        assert exact_score - MAX_SUBSTITUTION_SCORE * gap_length <= score <= 1.01 * exact_score
