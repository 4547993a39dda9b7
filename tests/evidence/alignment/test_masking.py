"""Tests of the composition correction."""

import numpy as np

from graphkit.evidence.alignment.masking import compute_composition_bias
from graphkit.evidence.alignment.scoring import BLOSUM62
from graphkit.model import Sequences


def compute_expected_bias(codes):
    for position, code in enumerate(codes):
        neighbors = np.r_[codes[max(position - 20, 0) : position], codes[position + 1 :][:19]]
        mean_score = BLOSUM62[code, neighbors].mean() if len(neighbors) else 0
        yield min(round(-1 - mean_score), 0)


def test_composition_bias_matches_brute_force():
    rng = np.random.default_rng(0)
    strings = ["".join(rng.choice(list("QQQQNSWAX"), length)) for length in (0, 1, 19, 41, 200)]
    sequences = Sequences.from_strings(strings)

    bias = compute_composition_bias(sequences.codes, sequences.offsets)

    all_codes = np.split(sequences.codes, sequences.offsets[1:-1])
    assert bias.tolist() == [value for codes in all_codes for value in compute_expected_bias(codes)]
