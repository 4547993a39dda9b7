"""Spaced seeds over a reduced alphabet: the positions at which an alignment may start.

The seeds of the queries and of the targets are matched by a partitioned hash join. Each side is
split by the first bits of its seeds' hashes, so that joining one partition stays in the CPU cache.
A match is kept if the residues around it, its *context*, are similar too.

Data representations:

- A *letter* is a residue as a byte: its similarity group in the high nibble, and its index within
  that group in the low nibble.
- A *position* counts the residues of concatenated sequences, each followed by `PADDING_LENGTH`.
- A *window* is a uint64 with the group nibbles of the 16 residues around a position.
- A *shape* selects some of those 16 residues. The selected nibbles are the *seed*.
- An *entry* is a uint64 with a seed's hash in its high half and the position in its low half.
- A *match* is a uint64 with a target position in its high half and a query position in its low.
"""

from typing import NamedTuple

import numpy as np

from graphkit.model.sequences import AMINO_ACIDS
from graphkit.utils.arrays import Indices, Mask
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.parallel import map_in_threads
from graphkit.utils.simd import count_set_bits, prefetch
from graphkit.utils.simd_vectors import load_vector, match_below, store_vector

# The reduced alphabet: groups of residues that often substitute for each other.
_RESIDUE_GROUPS = "A", "ST", "C", "DN", "EQ", "KR", "FYW", "G", "H", "ILVM", "P"
_LETTER_BY_RESIDUE = {
    residue: group_index << 4 | member_index
    for group_index, group in enumerate(_RESIDUE_GROUPS)
    for member_index, residue in enumerate(group)
}
# A residue's code is its index in `AMINO_ACIDS`.
_LETTER_BY_CODE = np.array([_LETTER_BY_RESIDUE[residue] for residue in AMINO_ACIDS], np.uint8)
# Letters for masked, unknown and padding positions. They differ, so that they never match. Only
# they have both of their highest bits set.
_QUERY_PADDING, _TARGET_PADDING = 0xF0, 0xE0
_NIBBLE_HIGH_BITS = 0x8888888888888888

_CONTEXT_LENGTH = 32
# The letters start with this much padding too, so the context of position p is `letters[p:]`.
PADDING_LENGTH = _CONTEXT_LENGTH // 2
# In a context, each pair of residues scores 1 for the same group and 2 if they are identical. A
# random match scores 15, including the seed's 10. A higher minimum loses weak hits.
_MIN_CONTEXT_SCORE = 22
# Contexts this similar have many matches on their diagonal, so each position uses only one shape.
_REDUNDANT_CONTEXT_SCORE = 42

_SHAPE_COUNT = 8
_WINDOW_LENGTH = 16
_WINDOW_START = PADDING_LENGTH - _WINDOW_LENGTH // 2  # within a context
# A seed's weight is its number of residues. Each further one divides the random matches by seven
# and loses some weak hits, so the weight grows by one at each of these database lengths. Weight 7
# finds 90% of the hits of 60 to 100 bits that DIAMOND finds with --more-sensitive.
_MIN_SEED_WEIGHT = 5
_WEIGHT_THRESHOLDS = 300_000, 4_000_000, 100_000_000  # residues

_FIBONACCI_HASH_MULTIPLIER = 0x9E3779B97F4A7C15
POSITION_MASK = (1 << 32) - 1
_HASH_MASK = POSITION_MASK << 32
_PARTITION_SIZE_BITS = 12  # A partition has up to about 2**12 query entries,
_BUCKET_BITS = 13  # and its hash table has 2**13 buckets.
_FILTER_BITS = 16
_PREFETCH_DISTANCE = 16  # loop iterations


class _Shape(NamedTuple):
    """A shape's number, and its residues as nibbles of a window and as bits of a context."""

    number: int
    window_mask: np.uint64
    context_mask: np.uint64


class _Partitions(NamedTuple):
    """The entries of one shape. Partition i is `entries[offsets[i]:offsets[i + 1]]`."""

    entries: Indices
    offsets: Indices


class SeedIndex(NamedTuple):
    """The seeds of a batch of queries.

    Attributes:
        letters: The padded letters of all queries.
        shapes: The shapes of the seeds.
        partition_bits: The number of leading hash bits that select a partition.
        partitions: The entries of each shape.
        hash_filters: For each shape, whether a query seed's hash starts with each `_FILTER_BITS`
            bits. With a few queries, this rejects nearly all target seeds before the join.
        max_occurrences: The maximum number of query positions that a target's seed is matched to.
    """

    letters: Indices
    shapes: list[_Shape]
    partition_bits: int
    partitions: list[_Partitions]
    hash_filters: list[Mask]
    max_occurrences: int

    @classmethod
    def from_queries(
        cls, codes: Indices, database_length: int, max_occurrences: int, shape_stride: int
    ) -> SeedIndex:
        """Index padded residue `codes` for a search of `database_length` target residues.

        A `shape_stride` of n uses every n-th shape, which is faster and less sensitive.
        """
        weight = _MIN_SEED_WEIGHT + int(np.searchsorted(_WEIGHT_THRESHOLDS, database_length))
        shapes = _make_shapes(weight)[::shape_stride]
        letters = _encode_letters(codes, np.array([0, len(codes)]), _QUERY_PADDING)
        partition_bits = max(len(letters).bit_length() - _PARTITION_SIZE_BITS, 1)

        def index_shape(shape: _Shape) -> tuple[_Partitions, Mask]:
            buffers = [np.empty(len(letters), np.uint64) for _ in range(2)]
            all_hashes = np.ones(1 << _FILTER_BITS, bool)
            partitions = _partition_seeds(letters, shape, all_hashes, partition_bits, *buffers)
            return partitions, _make_hash_filter(partitions.entries)

        results = list(map_in_threads(index_shape, shapes))
        partitions, hash_filters = map(list, zip(*results, strict=True))
        return cls(letters, shapes, partition_bits, partitions, hash_filters, max_occurrences)

    def find_matches(
        self,
        codes: Indices,
        offsets: Indices,
        first_position: int,
        diagonal_limit: int,
        max_count: int,
    ) -> Indices | None:
        """Return the sorted matches with some targets, or None if there are over `max_count`.

        Args:
            codes: The targets' concatenated residue codes, without padding.
            offsets: The offsets of the targets in `codes`.
            first_position: The position of these targets among all targets. Seeds are sampled by
                that position, so that the matches do not depend on how the targets are split.
            diagonal_limit: A match is kept only if its query position minus its target position is
                less than this.
            max_count: Limits the memory.
        """
        letters = _encode_letters(codes, offsets, _TARGET_PADDING)
        buffers = [np.empty(len(letters), np.uint64) for _ in range(2)]
        matches, match_count = np.empty(max_count + 1, np.uint64), 0
        for shape, queries, hash_filter in zip(
            self.shapes, self.partitions, self.hash_filters, strict=True
        ):
            targets = _partition_seeds(letters, shape, hash_filter, self.partition_bits, *buffers)
            match_count += _join_partitions(
                self.letters,
                queries,
                letters,
                targets,
                shape,
                self.partition_bits,
                self.max_occurrences,
                first_position,
                diagonal_limit,
                matches[match_count:],
            )
            if match_count > max_count:
                return None
        matches[:match_count].sort()
        return matches[:match_count]


def pad_offsets(offsets: Indices) -> Indices:
    """Return the position of each sequence's first residue, and the position after the last one."""
    return offsets + PADDING_LENGTH * np.arange(len(offsets))


def _make_shapes(weight: int) -> list[_Shape]:
    """Return `_SHAPE_COUNT` fixed pseudo-random shapes of `weight` residues.

    Examples:
        >>> shape = _make_shapes(5)[0]
        >>> f"{shape.window_mask:016x} {shape.context_mask:032b}"
        '0000f00ffff00000 00000000000001111001000000000000'
    """
    rng, shapes = np.random.default_rng(0), []
    for number in range(_SHAPE_COUNT):
        # Each shape selects both ends of its span, which is centred in the window.
        span = min(weight + 2 + number, _WINDOW_LENGTH)
        inner_offsets = 1 + rng.permutation(span - 2)[: weight - 2]
        margin = (_WINDOW_LENGTH - span) // 2
        offsets = (np.r_[0, inner_offsets, span - 1] + margin).tolist()
        window_mask = sum(0xF << 4 * (_WINDOW_LENGTH - 1 - offset) for offset in offsets)
        context_mask = sum(1 << (_WINDOW_START + offset) for offset in offsets)
        shapes.append(_Shape(number, np.uint64(window_mask), np.uint64(context_mask)))
    return shapes


def _make_hash_filter(entries: Indices) -> Mask:
    """Return whether any of `entries` starts with each combination of `_FILTER_BITS` bits."""
    is_saturated = len(entries) > 1 << (_FILTER_BITS + 2)
    hash_filter = np.full(1 << _FILTER_BITS, is_saturated)
    if not is_saturated:
        hash_filter[entries >> np.uint64(64 - _FILTER_BITS)] = True
    return hash_filter


def _encode_letters(codes: Indices, offsets: Indices, padding: int) -> Indices:
    """Convert residue `codes` to letters, with `padding` for unknown ones and around sequences."""
    # Unlike numba, NumPy allocates huge pages, which speed up the random reads of contexts.
    letters = np.full(len(codes) + PADDING_LENGTH * (len(offsets) + 1), padding, np.uint8)
    _write_letters(codes, offsets, letters)
    return letters


@jit_kernel
def _write_letters(codes: Indices, offsets: Indices, letters: Indices) -> None:
    for sequence in range(len(offsets) - 1):
        shift = np.uint64(PADDING_LENGTH * (sequence + 1))
        for index in range(np.uint64(offsets[sequence]), np.uint64(offsets[sequence + 1])):
            if codes[index] < len(_LETTER_BY_CODE):
                letters[index + shift] = _LETTER_BY_CODE[codes[index]]


@jit_kernel
def _partition_seeds(
    letters: Indices,
    shape: _Shape,
    hash_filter: Mask,
    partition_bits: int,
    scratch: Indices,
    entries: Indices,
) -> _Partitions:
    """Counting-sort the seeds that pass `hash_filter` and have no padding into `entries`.

    `scratch` and `entries` need one element per letter. Positions ascend within a partition.
    """
    window, count = np.uint64(0), np.uint64(0)
    window_end = np.uint64(_WINDOW_START + _WINDOW_LENGTH - 1)
    for index in range(window_end):
        window = window << np.uint64(4) | np.uint64(letters[index] >> 4)
    for position in range(np.uint64(len(letters) - _CONTEXT_LENGTH)):
        window = window << np.uint64(4) | np.uint64(letters[position + window_end] >> 4)
        seed = window & shape.window_mask
        has_padding = seed & (seed << np.uint64(1)) & np.uint64(_NIBBLE_HIGH_BITS)
        seed_hash = seed * np.uint64(_FIBONACCI_HASH_MULTIPLIER)
        scratch[count] = seed_hash & np.uint64(_HASH_MASK) | position
        # Branchless: an entry that is not counted is overwritten.
        passes_filter = hash_filter[seed_hash >> np.uint64(64 - _FILTER_BITS)]
        count += np.uint64(passes_filter & (has_padding == 0))

    # Partition p is counted in `offsets[p + 2]`. After the prefix sum, `offsets[p + 1]` is its
    # write cursor, which ends as the start of partition p + 1.
    shift = np.uint64(64 - partition_bits)
    offsets = np.zeros((1 << partition_bits) + 2, np.uint32)
    for entry in scratch[:count]:
        offsets[(entry >> shift) + np.uint64(2)] += 1
    for slot in range(1, len(offsets)):
        offsets[slot] += offsets[slot - 1]
    for entry in scratch[:count]:
        cursor = (entry >> shift) + np.uint64(1)
        entries[offsets[cursor]] = entry
        prefetch(entries, np.int64(offsets[cursor]) + _PREFETCH_DISTANCE)
        offsets[cursor] += 1
    return _Partitions(entries[:count], offsets[:-1])


@jit_kernel
def _join_partitions(
    query_letters: Indices,
    queries: _Partitions,
    target_letters: Indices,
    targets: _Partitions,
    shape: _Shape,
    partition_bits: int,
    max_occurrences: int,
    first_position: int,
    diagonal_limit: int,
    matches: Indices,
) -> int:
    """Write one shape's matches to `matches`, stopping when it is full. Return their count."""
    max_size = np.int64(0)
    for partition in range(len(queries.offsets) - 1):
        max_size = max(
            max_size, np.int64(queries.offsets[partition + 1] - queries.offsets[partition])
        )
    bucket_offsets = np.empty((1 << _BUCKET_BITS) + 2, np.uint32)
    positions = np.empty(max_size, np.uint32)
    contexts = np.empty(max_size * _CONTEXT_LENGTH, np.uint8)

    match_count = 0
    for partition in range(len(queries.offsets) - 1):
        entries = queries.entries[queries.offsets[partition] : queries.offsets[partition + 1]]
        _build_table(query_letters, entries, partition_bits, bucket_offsets, positions, contexts)
        entries = targets.entries[targets.offsets[partition] : targets.offsets[partition + 1]]
        for index, entry in enumerate(entries):
            _prefetch_context(target_letters, entries, index)
            position, bucket = _get_position(entry), _get_bucket(entry, partition_bits)
            start = np.int64(bucket_offsets[bucket])
            stop = np.int64(bucket_offsets[bucket + np.uint64(1)])
            if stop - start > max_occurrences:
                # Successive seeds take different chunks of a large bucket, so no query is omitted.
                chunk_count = (stop - start - 1) // max_occurrences + 1
                start += (first_position + position + shape.number) % chunk_count * max_occurrences
                stop = min(stop, start + max_occurrences)

            context = load_vector(target_letters, position, _CONTEXT_LENGTH)
            for slot in range(start, stop):
                # The XOR of two letters is below 0x10 for the same group, and 0 if they are equal.
                xor = context ^ load_vector(contexts, slot * _CONTEXT_LENGTH, _CONTEXT_LENGTH)
                same_group, identical = match_below(xor, 0x10), match_below(xor, 1)
                score = count_set_bits(same_group) + count_set_bits(identical)
                if score < _MIN_CONTEXT_SCORE:
                    continue
                query_position = np.int64(positions[np.uint64(slot)])
                is_same_seed = (same_group & shape.context_mask) == shape.context_mask
                is_sampled = (first_position + position) % _SHAPE_COUNT == shape.number
                # Branchless: a match that is not counted is overwritten.
                matches[np.uint64(match_count)] = position << 32 | query_position
                match_count += (
                    is_same_seed
                    & (is_sampled | (score < _REDUNDANT_CONTEXT_SCORE))
                    & (query_position - position < diagonal_limit)
                )
                if match_count == len(matches):
                    return match_count
    return match_count


@jit_helper
def _build_table(
    letters: Indices,
    entries: Indices,
    partition_bits: int,
    bucket_offsets: Indices,
    positions: Indices,
    contexts: Indices,
) -> None:
    """Counting-sort one partition's `entries` by bucket, with a copy of each one's context."""
    for slot in range(len(bucket_offsets)):
        bucket_offsets[slot] = 0
    for entry in entries:
        bucket_offsets[_get_bucket(entry, partition_bits) + np.uint64(2)] += 1
    total = np.uint32(0)
    for slot in range(len(bucket_offsets)):
        total += bucket_offsets[slot]
        bucket_offsets[slot] = total
    for index in range(len(entries)):
        _prefetch_context(letters, entries, index)
        cursor = _get_bucket(entries[index], partition_bits) + np.uint64(1)
        slot, position = int(np.int64(bucket_offsets[cursor])), _get_position(entries[index])
        bucket_offsets[cursor] += 1
        positions[np.uint64(slot)] = position
        context = load_vector(letters, position, _CONTEXT_LENGTH)
        store_vector(contexts, slot * _CONTEXT_LENGTH, context)


@jit_helper
def _get_bucket(entry: np.uint64, partition_bits: int) -> np.uint64:
    """Return the `_BUCKET_BITS` bits of an entry's hash that follow those of its partition."""
    return entry << np.uint64(partition_bits) >> np.uint64(64 - _BUCKET_BITS)


@jit_helper
def _get_position(entry: np.uint64) -> int:
    return int(np.int64(entry) & POSITION_MASK)


@jit_helper
def _prefetch_context(letters: Indices, entries: Indices, index: int) -> None:
    """Prefetch the context of an entry that comes shortly after `entries[index]`."""
    position = _get_position(entries[np.uint64(min(index + _PREFETCH_DISTANCE, len(entries) - 1))])
    prefetch(letters, position)
    prefetch(letters, position + _CONTEXT_LENGTH - 1)
