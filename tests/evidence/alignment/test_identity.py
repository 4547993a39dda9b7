"""Identity and coverage of a hit, compared with a full dynamic-programming alignment."""

from typing import NamedTuple

import numpy as np
import pytest

from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.evidence.alignment.identity import compute_identity_and_coverage
from graphkit.evidence.alignment.scoring import BLOSUM62, GAP_EXTEND, GAP_OPEN
from graphkit.model import Hits, Sequences
from tests.support.synthetic_data import REFERENCE_SEQUENCES, mutate_sequence


class Alignment(NamedTuple):
    """A cell of the dynamic-programming matrix. Cells compare by score first."""

    score: int = 0
    identical_count: int = 0
    column_count: int = 0
    query_residue_count: int = 0

    def add_column(self, score, *, is_identical=False, has_query_residue=True):
        return Alignment(
            self.score + score,
            self.identical_count + is_identical,
            self.column_count + 1,
            self.query_residue_count + has_query_residue,
        )


EMPTY = Alignment()
IMPOSSIBLE = Alignment(score=-999)


def compute_expected_identity_and_coverage(query, target):
    """Align two code arrays locally with Gotoh's algorithm for affine gaps."""
    best = EMPTY
    previous_row = [EMPTY] * (len(target) + 1)
    target_gaps = [IMPOSSIBLE] * (len(target) + 1)
    for query_code in query:
        row, query_gap = [EMPTY], IMPOSSIBLE
        for column, target_code in enumerate(target, 1):
            target_gaps[column] = max(
                previous_row[column].add_column(-GAP_OPEN),
                target_gaps[column].add_column(-GAP_EXTEND),
            )
            query_gap = max(
                row[-1].add_column(-GAP_OPEN, has_query_residue=False),
                query_gap.add_column(-GAP_EXTEND, has_query_residue=False),
            )
            match = previous_row[column - 1].add_column(
                int(BLOSUM62[query_code, target_code]), is_identical=bool(query_code == target_code)
            )
            cell = max(match, target_gaps[column], query_gap)
            row.append(cell if cell.score > 0 else EMPTY)
        previous_row, best = row, max(best, *row)
    return best.identical_count / best.column_count, best.query_residue_count / len(query)


@pytest.mark.parametrize("seed", range(4))
def test_identity_and_coverage_match_full_alignment(seed):
    mutated = mutate_sequence(REFERENCE_SEQUENCES[seed], 0.3, seed)
    unrelated_prefix = REFERENCE_SEQUENCES[99][:25]
    with_indels = mutated[:60] + "GSGSG" + mutated[60:120] + mutated[131:]
    query = Sequences.from_strings([unrelated_prefix + with_indels])
    target = Sequences.from_strings([REFERENCE_SEQUENCES[seed]])

    hits = HomologHits.from_search(query, target).hits
    actual = compute_identity_and_coverage(hits, query, target)[0]

    assert actual == pytest.approx(
        compute_expected_identity_and_coverage(query.codes, target.codes)
    )


@pytest.mark.parametrize("seed", range(12))
def test_gaps_of_any_length_within_the_band_are_traced(seed):
    rng = np.random.default_rng(seed)
    sequence, insertion = REFERENCE_SEQUENCES[seed][:150], REFERENCE_SEQUENCES[99]
    mutated = mutate_sequence(sequence, 0.2, seed)
    strings = [sequence, mutated[:70] + insertion[: rng.integers(1, 63)] + mutated[70:]]
    query, target = (Sequences.from_strings([string]) for string in rng.permutation(strings))

    hits = HomologHits.from_search(query, target).hits
    actual = compute_identity_and_coverage(hits, query, target)[0]

    assert actual == pytest.approx(
        compute_expected_identity_and_coverage(query.codes, target.codes)
    )


def test_longest_query_with_the_highest_score_does_not_overflow():
    sequences = Sequences.from_strings(["W" * 20_000])
    hits = Hits(*np.zeros((5, 1), np.int32))

    assert compute_identity_and_coverage(hits, sequences, sequences).tolist() == [[1, 1]]


@pytest.mark.parametrize("offset", [0, 10_980, 30_000])
def test_hit_is_aligned_at_any_offset_in_a_long_query(offset):
    domain = "WCHYF" * 10
    query = "P" * offset + domain + "P" * (40_000 - offset - len(domain))
    index = np.zeros(1, np.int32)
    hits = Hits(index, index, np.zeros(1), np.zeros(1), diagonal=index + offset)
    queries, targets = Sequences.from_strings([query]), Sequences.from_strings([domain])

    assert compute_identity_and_coverage(hits, queries, targets).tolist() == [[1, 50 / 40_000]]
