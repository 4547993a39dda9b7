"""The homology search: each query sequence's best hits (local alignments) among many targets.

The queries are indexed and the targets are joined with the index in blocks, so a large target
database needs no stored index. Matches of *seeds* (short residue patterns) are extended without
gaps and chained. Each query's best-scoring targets, its *candidates*, are then aligned with gaps,
in a band around their best *diagonal* (query position minus target position).
"""

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkit.evidence.alignment.banded import compute_banded_scores
from graphkit.evidence.alignment.extension import (
    QueryBatch,
    TopCandidates,
    extend_matches,
    unpack_keys,
)
from graphkit.evidence.alignment.scoring import compute_bit_scores, compute_evalues
from graphkit.evidence.alignment.seeds import SeedIndex, pad_offsets
from graphkit.model.sequences import Hits, Sequences
from graphkit.utils.arrays import Indices, Mask, rank_within_groups, select_segments
from graphkit.utils.parallel import get_thread_count, map_in_threads, split_batches

_MAX_EVALUE = 1
_RESIDUES_PER_BATCH = 8_000_000  # of queries; their index takes about 500 MB
_RESIDUES_PER_BLOCK = 8_000_000  # of targets; a thread needs 130 MB for their seeds
_MAX_MATCHES_PER_BLOCK = 16_000_000  # 130 MB
_QUERIES_PER_ALIGNMENT_TASK = 64
# The maximum number of query positions that one seed matches in an all-against-all search, where
# repeats such as zinc fingers have thousands and would double the time. Other searches have no
# limit, because it would make a query's hits depend on the other queries.
_MAX_SEED_OCCURRENCES = 128
# An all-against-all search of more residues than a proteome has uses every third seed shape. It
# takes half the time, and loses a sixth of the hits of 60 to 100 bits. A reference's own hits
# train its models, which are as accurate without those.
_MIN_LARGE_SELF_SEARCH_RESIDUES = 20_000_000
_LARGE_SELF_SEARCH_SHAPE_STRIDE = 3


class _ScoredPairs(NamedTuple):
    """Parallel arrays of aligned pairs, with raw scores."""

    query: Indices
    target: Indices
    score: Indices
    diagonal: Indices

    @classmethod
    def concatenate(cls, batches: list[_ScoredPairs]) -> _ScoredPairs:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def select_rows(self, rows: Indices | Mask) -> _ScoredPairs:
        return _ScoredPairs(*(column[rows] for column in self))


def search_sequences(
    queries: Sequences,
    targets: Sequences | None,
    max_hits: int,
    report_progress: Callable[[float, float], None] = lambda done, total: None,
) -> Hits:
    """Return the hits with an E-value of at most 1, sorted by query and descending score.

    Args:
        queries: The sequences to search for.
        targets: The sequences to search in. None searches `queries` against each other, and
            scans each pair only once.
        max_hits: The maximum number of hits per query.
        report_progress: Called with the numbers of finished queries and of all queries.
    """
    if targets is not None:
        pairs = _search_batches(queries, targets, max_hits, report_progress)
        return _build_hits(pairs, queries, targets)

    # Identical sequences are searched once, because all pairs of them would be aligned.
    rows = np.arange(len(queries))
    first_copies = np.where(queries.is_present, queries.find_identical(queries), rows)
    distinct_rows, groups = np.unique(first_copies, return_inverse=True)
    distinct = queries[distinct_rows]
    pairs = _search_batches(distinct, None, max_hits, report_progress)
    repeated = np.flatnonzero(np.bincount(groups) > 1)
    self_pairs = _align_on_main_diagonal(distinct[repeated], distinct, repeated)
    pairs = _ScoredPairs.concatenate([pairs, self_pairs._replace(query=repeated)])
    return _build_hits(_expand_groups(pairs, groups, max_hits), queries, queries)


def align_identical_pairs(queries: Sequences, targets: Sequences, target_indices: Indices) -> Hits:
    """Return the hit of each query i to `targets[target_indices[i]]`, its identical sequence."""
    return _build_hits(_align_on_main_diagonal(queries, targets, target_indices), queries, targets)


def _align_on_main_diagonal(
    queries: Sequences, targets: Sequences, target_indices: Indices
) -> _ScoredPairs:
    query_indices = np.arange(len(queries))
    diagonals = np.zeros(len(queries), np.int32)
    batch = QueryBatch.from_sequences(queries)
    scores = _align_pairs(batch, targets, query_indices, target_indices, diagonals)
    return _ScoredPairs(query_indices, target_indices, scores, diagonals)


def _expand_groups(pairs: _ScoredPairs, groups: Indices, max_hits: int) -> _ScoredPairs:
    """Convert pairs of groups of identical sequences to the `max_hits` best pairs of each sequence.

    Args:
        pairs: Their `query` and `target` are groups.
        groups: The group of each sequence.
        max_hits: The maximum number of pairs per sequence, none of which is with itself.
    """
    members = np.argsort(groups, stable=True)
    members = members[rank_within_groups(groups[members]) <= max_hits]  # One may be the query.
    group_numbers = np.arange(groups.max(initial=-1) + 2)
    member_offsets = np.searchsorted(groups[members], group_numbers)

    pairs = pairs.select_rows(np.lexsort([pairs.target, -pairs.score, pairs.query]))
    slots, offsets = select_segments(member_offsets, pairs.target)
    pairs = pairs.select_rows(np.repeat(np.arange(len(pairs.query)), np.diff(offsets)))
    pairs = pairs._replace(target=members[slots])
    pairs = pairs.select_rows(rank_within_groups(pairs.query) <= max_hits)

    slots, offsets = select_segments(np.searchsorted(pairs.query, group_numbers), groups)
    pairs = pairs.select_rows(slots)._replace(
        query=np.repeat(np.arange(len(groups)), np.diff(offsets))
    )
    pairs = pairs.select_rows(pairs.query != pairs.target)
    return pairs.select_rows(rank_within_groups(pairs.query) < max_hits)


def _search_batches(
    queries: Sequences,
    targets: Sequences | None,
    max_hits: int,
    report_progress: Callable[[float, float], None],
) -> _ScoredPairs:
    """Return the aligned candidates of all queries. The arguments are `search_sequences`'s."""
    reverse_candidates = None
    if targets is None:
        targets, reverse_candidates = queries, TopCandidates.make_empty(len(queries), max_hits)

    no_values = np.zeros(0, np.int64)
    results = [_ScoredPairs(no_values, no_values, no_values, no_values)]  # if no batch is searched
    batch_by_query = queries.offsets[:-1] // _RESIDUES_PER_BATCH
    batch_starts = np.flatnonzero(np.diff(batch_by_query)) + 1
    for rows in np.split(np.arange(len(queries)), batch_starts):
        if len(targets.letters) and queries.is_present[rows].any():
            batch = QueryBatch.from_sequences(queries[rows])
            pairs = _search_batch(batch, int(rows[0]), targets, max_hits, reverse_candidates)
            results.append(pairs._replace(query=rows[pairs.query]))
            report_progress(rows[-1] + 1, len(queries))
    return _ScoredPairs.concatenate(results)


def _build_hits(pairs: _ScoredPairs, queries: Sequences, targets: Sequences) -> Hits:
    """Add bit scores and E-values to `pairs`, sort them, and drop the insignificant ones."""
    bit_scores = compute_bit_scores(pairs.score).astype(np.float32)
    evalues = compute_evalues(bit_scores, queries.lengths[pairs.query], len(targets.letters))
    order = np.lexsort([pairs.target, -pairs.score, pairs.query])
    order = order[evalues[order] <= _MAX_EVALUE]
    query, target, _, diagonal = (column.astype(np.int32) for column in pairs)
    return Hits(query, target, evalues, bit_scores, diagonal)[order]


def _search_batch(
    batch: QueryBatch,
    first_query: int,
    targets: Sequences,
    max_hits: int,
    reverse_candidates: TopCandidates | None,
) -> _ScoredPairs:
    """Select and align the `max_hits` best candidates of each query in `batch`."""
    keys, diagonals = _find_candidates(batch, first_query, targets, max_hits, reverse_candidates)
    is_filled = keys > 0
    query_indices, diagonals = np.nonzero(is_filled)[0], diagonals[is_filled]
    target_indices, chain_scores = unpack_keys(keys[is_filled])
    banded_scores = _align_pairs(batch, targets, query_indices, target_indices, diagonals)
    # A chain of segments on distant diagonals, such as two domains, can outscore a single band.
    scores = np.maximum(banded_scores, chain_scores)
    return _ScoredPairs(query_indices, target_indices, scores, diagonals)


def _find_candidates(
    batch: QueryBatch,
    first_query: int,
    targets: Sequences,
    max_hits: int,
    reverse_candidates: TopCandidates | None,
) -> tuple[Indices, Indices]:
    """Scan the targets in blocks, on all threads.

    Args:
        batch: The queries.
        first_query: The index of the batch's first query among all queries.
        targets: The sequences to scan.
        max_hits: The number of candidates to keep per query.
        reverse_candidates: None, unless the queries are the targets. A target is then compared
            only with the queries before it, and these candidates accumulate here across batches.

    Returns:
        The `keys` and `diagonals` of each query's candidates, the best first. A key packs a score
        and a target index into an integer that sorts by score. An empty slot is 0.
    """
    query_count = len(batch.offsets) - 1
    is_self_search = reverse_candidates is not None
    reverse = reverse_candidates or TopCandidates.make_empty(protein_count=0, k=max_hits)
    max_occurrences = _MAX_SEED_OCCURRENCES if is_self_search else len(batch.codes)
    shape_stride = 1
    if is_self_search and len(targets.letters) >= _MIN_LARGE_SELF_SEARCH_RESIDUES:
        shape_stride = _LARGE_SELF_SEARCH_SHAPE_STRIDE
    index = SeedIndex.from_queries(batch.codes, len(targets.letters), max_occurrences, shape_stride)
    target_codes, target_positions = targets.codes, pad_offsets(targets.offsets)

    def scan_block(block: range) -> TopCandidates:
        """Scan the targets `block`, in halves wherever they have too many matches."""
        candidates = TopCandidates.make_empty(query_count, max_hits)
        pending = [(block, _MAX_MATCHES_PER_BLOCK)]
        while pending:
            rows, max_matches = pending.pop()
            offsets = targets.offsets[rows.start : rows.stop + 1]
            codes, offsets = target_codes[offsets[0] : offsets[-1]], offsets - offsets[0]
            first_position, diagonal_limit = int(target_positions[rows.start]), len(batch.codes)
            if is_self_search:
                diagonal_limit = first_position - int(target_positions[first_query])
            matches = index.find_matches(
                codes, offsets, first_position, diagonal_limit, max_matches
            )
            if matches is not None:
                match_offsets = np.searchsorted(
                    matches, pad_offsets(offsets).astype(np.uint64) << 32
                )
                targets_block = codes, offsets, rows.start, int(np.diff(offsets).max(initial=0))
                extend_matches(
                    batch, first_query, *targets_block, matches, match_offsets, candidates, reverse
                )
            elif len(rows) == 1:
                pending.append((rows, 4 * max_matches))
            else:
                middle = len(rows) // 2
                pending += [(rows[middle:], max_matches), (rows[:middle], max_matches)]
        return candidates

    results = map_in_threads(
        scan_block, _split_targets(targets, first_query if is_self_search else 0)
    )
    best = reduce(TopCandidates.merge, results, TopCandidates.make_empty(query_count, max_hits))
    if is_self_search:
        rows = slice(first_query, first_query + query_count)
        best = best.merge(TopCandidates(*(array[rows] for array in reverse)))
    return best.keys, best.diagonals


def _split_targets(targets: Sequences, first_target: int) -> list[range]:
    """Split the targets from `first_target` on into blocks, as many for each thread."""
    start, stop = targets.offsets[[first_target, -1]]
    thread_count = get_thread_count()
    block_count = thread_count * math.ceil((stop - start) / (_RESIDUES_PER_BLOCK * thread_count))
    boundaries = np.searchsorted(targets.offsets, np.linspace(start, stop, block_count + 1))
    boundaries = np.unique(boundaries.clip(first_target)).tolist()
    return [range(*ends) for ends in pairwise(boundaries)]


def _align_pairs(
    batch: QueryBatch,
    targets: Sequences,
    query_indices: Indices,
    target_indices: Indices,
    diagonals: Indices,
) -> Indices:
    """Return the banded alignment score of each pair. `query_indices` must be sorted."""
    pair_offsets = np.searchsorted(query_indices, np.arange(len(batch.offsets)))
    target_arrays = targets.codes, targets.offsets

    def align_query(query: np.intp) -> Indices:
        residues = slice(batch.offsets[query], batch.offsets[query + 1])
        pairs = slice(pair_offsets[query], pair_offsets[query + 1])
        return compute_banded_scores(
            batch.codes[residues],
            batch.bias[residues],
            *target_arrays,
            target_indices[pairs],
            diagonals[pairs],
        )

    def align_queries(queries: Indices) -> Indices:
        return np.concatenate([align_query(query) for query in queries])

    queries_with_pairs = np.flatnonzero(np.diff(pair_offsets))
    tasks = split_batches(queries_with_pairs, _QUERIES_PER_ALIGNMENT_TASK)
    scores = map_in_threads(align_queries, tasks)
    return np.concatenate([np.zeros(0, np.int32), *scores])
