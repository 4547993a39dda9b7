"""Ungapped X-drop extension of seed matches, and greedy chaining of the resulting segments.

This is the prefilter of the homology search: it selects each query sequence's best *candidates*
among the target sequences. A *seed match* is a short similar pattern in a query and a target. It
extends to a *segment*, an ungapped alignment on one *diagonal* (query position minus target
position). A *chain* joins successive segments of one pair, and its score ranks the candidate.
"""

from typing import NamedTuple

import numpy as np

from graphkit.evidence.alignment import seeds
from graphkit.evidence.alignment.masking import compute_composition_bias, mask_low_complexity
from graphkit.evidence.alignment.scoring import BLOSUM62
from graphkit.model.sequences import UNKNOWN_RESIDUE, Sequences
from graphkit.utils.arrays import Indices
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.simd import prefetch

_X_DROP = 18  # An extension stops this far below its best score: about 7 bits, as in BLAST.
# Lower raw scores occur by chance in any search.
_MIN_SEGMENT_SCORE = 30
_MIN_CHAIN_SCORE = 48
_CHAIN_GAP_PENALTY = 18  # for each further segment: the cost of a gap of about seven residues
_DIAGONALS_PER_PENALTY_POINT = 4  # A shift between segments costs 1 more per this many diagonals.
_SKIP_MARGIN = 8  # residues after a segment within which a seed on its diagonal is not extended
# The fields of a chain: its target, score and ends, and its best segment's score and diagonal.
_TARGET, _SCORE, _QUERY_END, _TARGET_END, _BEST_SCORE, _BEST_DIAGONAL = range(6)
_CHAIN_STRIDE = 8  # The six fields are padded to half a cache line.
_MAX_INDEX = (1 << 31) - 1
_PREFETCH_DISTANCE = 8  # matches


class QueryBatch(NamedTuple):
    """Query sequences, concatenated, with their low-complexity regions masked.

    Each is followed by padding, so that its hits do not depend on the adjacent sequences.

    Attributes:
        codes: The concatenated residue codes, shape (residues,).
        offsets: The offsets of the queries in `codes`, shape (queries + 1,).
        query_by_position: The query of each residue, shape (residues,).
        bias: Added to each residue's scores; negative where composition is biased.
    """

    codes: Indices
    offsets: Indices
    query_by_position: Indices
    bias: Indices

    @classmethod
    def from_sequences(cls, sequences: Sequences) -> QueryBatch:
        codes = mask_low_complexity(sequences.codes, sequences.offsets)
        padding_positions = np.repeat(sequences.offsets[1:], seeds.PADDING_LENGTH)
        codes = np.insert(codes, padding_positions, UNKNOWN_RESIDUE)
        offsets = seeds.pad_offsets(sequences.offsets)
        query_by_position = np.repeat(np.arange(len(sequences), dtype=np.int32), np.diff(offsets))
        return cls(codes, offsets, query_by_position, compute_composition_bias(codes, offsets))


class TopCandidates(NamedTuple):
    """The k best candidates of each protein so far, unordered.

    Attributes:
        keys: Shape (proteins, k): `score << 32 | (_MAX_INDEX - candidate)`, so that the lower
            index wins a tie. An empty slot is 0.
        diagonals: Shape (proteins, k): the diagonal of each candidate's best segment.
        worst_slots: Shape (proteins,): the slot of each protein's lowest key.
    """

    keys: Indices
    diagonals: Indices
    worst_slots: Indices

    @classmethod
    def make_empty(cls, protein_count: int, k: int) -> TopCandidates:
        shape = protein_count, k
        return cls(np.zeros(shape, int), np.zeros(shape, np.int32), np.zeros(protein_count, int))

    def merge(self, other: TopCandidates) -> TopCandidates:
        """Return the k best of each protein's candidates in both, in descending order."""
        protein_count, k = self.keys.shape
        keys = np.hstack([self.keys, other.keys])
        cells = np.arange(protein_count)[:, None], np.argsort(-keys, axis=1)[:, :k]
        diagonals = np.hstack([self.diagonals, other.diagonals])
        return TopCandidates(keys[cells], diagonals[cells], np.full(protein_count, k - 1))


def unpack_keys(keys: Indices) -> tuple[Indices, Indices]:
    """Return the candidates and the scores in `TopCandidates.keys`.

    Examples:
        >>> candidates, scores = unpack_keys(np.array([60 << 32 | (_MAX_INDEX - 7)]))
        >>> candidates.tolist(), scores.tolist()
        ([7], [60])
    """
    return _MAX_INDEX - (keys & _MAX_INDEX), keys >> 32


@jit_kernel
def extend_matches(
    queries: QueryBatch,
    first_query: int,
    target_codes: Indices,
    target_offsets: Indices,
    first_target: int,
    max_target_length: int,
    matches: Indices,
    match_offsets: Indices,
    candidates: TopCandidates,
    reverse_candidates: TopCandidates,
) -> None:
    """Extend the seed matches of a block of targets, and record the best chain of each pair.

    Args:
        queries: The query batch.
        first_query: The index of the batch's first query among all queries.
        target_codes: The block's concatenated residue codes, without padding.
        target_offsets: The offsets of its sequences in `target_codes`.
        first_target: The index of the block's first target among all targets.
        max_target_length: The length of the block's longest target.
        matches: The result of `SeedIndex.find_matches` for the block.
        match_offsets: The offsets of each target's matches in `matches`.
        candidates: Output: the best targets of each query in the batch.
        reverse_candidates: Output: the best queries of each target. It has rows only if the
            queries are the targets, and then a sequence is not its own candidate.
    """
    query_count = len(queries.offsets) - 1
    chained_queries = np.empty(query_count + 1, np.int32)
    chains = np.full((query_count, _CHAIN_STRIDE), -1, np.int32)
    # Each diagonal has its own element, or a query's hits would depend on the other queries.
    diagonal_ends = np.full(len(queries.codes) + max_target_length, -1, np.int32)
    is_self_search = len(reverse_candidates.keys) > 0

    for block_index in range(len(target_offsets) - 1):
        target = first_target + block_index
        chained_queries[-1] = 0  # The last element counts the queries with a chain for this target.
        _extend_target_matches(
            queries,
            target_codes[target_offsets[block_index] : target_offsets[block_index + 1]],
            target,
            target_offsets[block_index] + seeds.PADDING_LENGTH * block_index,
            matches[match_offsets[block_index] :],
            match_offsets[block_index + 1] - match_offsets[block_index],
            diagonal_ends,
            chains,
            chained_queries,
        )
        for query in chained_queries[: chained_queries[-1]]:
            # The casts to int64 let both calls share one compiled `_add_candidate`.
            score, diagonal = chains[query, _SCORE], int(np.int64(chains[query, _BEST_DIAGONAL]))
            if score < _MIN_CHAIN_SCORE or (is_self_search and first_query + query == target):
                continue
            _add_candidate(candidates, int(np.int64(query)), target, score, diagonal)
            if is_self_search:
                _add_candidate(reverse_candidates, target, first_query + query, score, -diagonal)


@jit_helper
def _add_candidate(
    candidates: TopCandidates, protein: int, candidate: int, score: int, diagonal: int
) -> None:
    """Replace the worst of `protein`'s candidates by `candidate`, if that is better."""
    keys, worst_slot = candidates.keys[protein], candidates.worst_slots[protein]
    key = np.int64(score) << 32 | (_MAX_INDEX - candidate)
    if key > keys[worst_slot]:
        keys[worst_slot], candidates.diagonals[protein, worst_slot] = key, diagonal
        for slot in range(len(keys)):
            worst_slot = slot if keys[slot] < keys[worst_slot] else worst_slot
        candidates.worst_slots[protein] = worst_slot


@jit_helper
def _extend_target_matches(
    queries: QueryBatch,
    target_codes: Indices,
    target: int,
    target_offset: int,
    matches: Indices,
    match_count: int,
    diagonal_ends: Indices,
    chains: Indices,
    chained_queries: Indices,
) -> None:
    """Extend one target's seed matches in both directions, and chain the good segments.

    Args:
        queries: The query batch.
        target_codes: The target's residue codes.
        target: The target's index.
        target_offset: The position of the target's first residue in its block.
        matches: The target's matches, followed by those of later targets.
        match_count: The number of the target's own matches.
        diagonal_ends: The end of each diagonal's last extension; negative diagonals wrap around.
            Ends include `target_offset`, so one from an earlier target never skips a match.
        chains: Shape (queries, _CHAIN_STRIDE): each query's latest chain.
        chained_queries: The queries with a chain for this target. The last element is their count.
    """
    for index in range(match_count):
        later_match = np.int64(matches[min(index + _PREFETCH_DISTANCE, len(matches) - 1)])
        later_position = later_match & seeds.POSITION_MASK
        for offset in -seeds.PADDING_LENGTH, seeds.PADDING_LENGTH:
            prefetch(queries.codes, later_position + offset)
            prefetch(queries.bias, later_position + offset)
        prefetch(queries.query_by_position, later_position)
        prefetch(diagonal_ends, later_position - (later_match >> 32) + target_offset)

        query_position = int(np.int64(matches[index]) & seeds.POSITION_MASK)
        target_position = int(np.int64(matches[index]) >> 32) - target_offset
        diagonal = query_position - target_position
        if diagonal_ends[diagonal] >= target_offset + target_position:
            continue  # An earlier extension on this diagonal covers the match.

        query = queries.query_by_position[query_position]
        query_start, query_stop = queries.offsets[query], queries.offsets[query + 1]
        max_right_length = min(query_stop - query_position, len(target_codes) - target_position)
        right_score, right_length = _extend_ungapped(
            queries, query_position, target_codes, target_position, max_right_length, 1
        )
        max_left_length = min(query_position - query_start, target_position)
        left_score, left_length = _extend_ungapped(
            queries, query_position - 1, target_codes, target_position - 1, max_left_length, -1
        )
        extension_end = min(target_position + right_length + _SKIP_MARGIN, len(target_codes) - 1)
        diagonal_ends[diagonal] = target_offset + extension_end

        score = right_score + left_score
        if score >= _MIN_SEGMENT_SCORE:
            chain = chains[query]
            if chain[_TARGET] != target:
                chain[_TARGET], chain[_SCORE], chain[_BEST_SCORE] = target, 0, 0
                chain[_QUERY_END] = chain[_TARGET_END] = 0
                chained_queries[chained_queries[-1]] = query
                chained_queries[-1] += 1
            _add_segment(
                chain,
                score,
                query_position - query_start - left_length,
                target_position - left_length,
                left_length + right_length,
            )


@jit_helper
def _extend_ungapped(
    queries: QueryBatch,
    query_start: int,
    target_codes: Indices,
    target_start: int,
    max_length: int,
    direction: int,
) -> tuple[int, int]:
    """Return the best score and its length in an X-drop extension in `direction` (1 or -1)."""
    best_score = score = best_length = 0
    for step in range(max_length):
        query_position = np.uint64(query_start + direction * step)
        target_code = target_codes[np.uint64(target_start + direction * step)]
        score += BLOSUM62[queries.codes[query_position], target_code] + queries.bias[query_position]
        best_length = step + 1 if score > best_score else best_length
        best_score = max(score, best_score)
        if score < best_score - _X_DROP:
            break
    return best_score, best_length


@jit_helper
def _add_segment(
    chain: Indices, score: int, query_start: int, target_start: int, length: int
) -> None:
    """Append a segment to `chain` or restart the chain with it, if either raises its score."""
    diagonal = query_start - target_start
    overlap = max(chain[_QUERY_END] - query_start, chain[_TARGET_END] - target_start, 0)
    diagonal_shift = abs(diagonal - (chain[_QUERY_END] - chain[_TARGET_END]))
    gap_penalty = _CHAIN_GAP_PENALTY + diagonal_shift // _DIAGONALS_PER_PENALTY_POINT
    # The part of the segment that overlaps the chain is deducted in proportion to its length.
    joined_score = chain[_SCORE] + score - score * overlap // length - gap_penalty
    if max(joined_score, score) > chain[_SCORE]:
        chain[_SCORE] = max(joined_score, score)
        chain[_QUERY_END], chain[_TARGET_END] = query_start + length, target_start + length
    if score > chain[_BEST_SCORE]:
        chain[_BEST_SCORE], chain[_BEST_DIAGONAL] = score, diagonal
