"""Search hits grouped by query, and their precomputation for a batch of new proteins.

A *hit* is a local alignment of a query sequence with a *target*, a sequence of the dataset that is
searched. *New* proteins are queries that are not in that dataset. They are searched once, and the
hits are attached to their `Queries` object, so that every model can reuse them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphkit.model import Hits, Queries, Sequences
from graphkit.model.cache import CacheKey
from graphkit.utils.arrays import Floats, Indices, select_segments
from graphkit.utils.serialization import Serializable
lazy from graphkit.evidence.alignment.search import align_identical_pairs, search_sequences

MAX_HOMOLOGS = 60  # per query; more members of a large family do not improve predictions
MAX_HOMOLOG_EVALUE = 0.001  # A hit up to this E-value is reported as a homolog, as in DIAMOND.


@dataclass(frozen=True, eq=False)
class HomologHits(Serializable):
    """The hits of a batch of queries, indexable by query.

    Attributes:
        hits: Sorted by query, and then by descending score.
        offsets: Query i has `hits[offsets[i]:offsets[i + 1]]`.
        target_count: The number of target sequences.
    """

    hits: Hits
    offsets: Indices
    target_count: int

    @classmethod
    def from_hits(cls, hits: Hits, query_count: int, target_count: int) -> HomologHits:
        """Group `hits`, which may be in any order.

        Examples:
            >>> hits = Hits(
            ...     query=np.array([2, 0, 2]),
            ...     target=np.array([7, 8, 9]),
            ...     evalue=np.array([1e-5, 1e-8, 1e-20]),
            ...     bits=np.array([40.0, 50.0, 90.0]),
            ... )
            >>> homologs = HomologHits.from_hits(hits, query_count=3, target_count=10)
            >>> homologs.hits.target.tolist(), homologs.offsets.tolist()
            ([8, 9, 7], [0, 1, 1, 3])
        """
        order = np.lexsort([-hits.bit_scores, hits.query])
        return cls._from_sorted_hits(hits[order], query_count, target_count)

    @classmethod
    def from_search(cls, queries: Sequences, targets: Sequences) -> HomologHits:
        """Search for `queries` in `targets`."""
        hits = search_sequences(queries, targets, MAX_HOMOLOGS)
        return cls.from_hits(hits, len(queries), len(targets))

    @classmethod
    def from_search_reusing_hits(
        cls, queries: Sequences, targets: Sequences, target_hits: Hits
    ) -> HomologHits:
        """Like `from_search`, but a query that is identical to a target reuses that target's hits.

        Args:
            queries: The sequences to search for.
            targets: The sequences to search in.
            target_hits: The result of searching `targets` against each other.
        """
        identical_targets = queries.find_identical(targets)  # -1 for a query without one
        reused_rows = np.flatnonzero(identical_targets >= 0)
        searched_rows = np.flatnonzero(identical_targets < 0)
        reused_targets = identical_targets[reused_rows].astype(np.int64)

        # `target_hits` has no hit of a sequence to itself, so those are aligned here.
        identity_hits = align_identical_pairs(queries[reused_rows], targets, reused_targets)
        # A short peptide can be identical to a target by chance.
        identity_hits = identity_hits[identity_hits.evalue <= MAX_HOMOLOG_EVALUE]
        target_homologs = cls._from_sorted_hits(target_hits, len(targets), len(targets))
        rows_and_hits = (
            (reused_rows, identity_hits),
            (reused_rows, target_homologs[reused_targets].hits),
            (searched_rows, search_sequences(queries[searched_rows], targets, MAX_HOMOLOGS)),
        )
        renumbered_hits = [replace(hits, query=rows[hits.query]) for rows, hits in rows_and_hits]
        return cls.from_hits(Hits.concatenate(renumbered_hits), len(queries), len(targets))

    @classmethod
    def _from_sorted_hits(cls, hits: Hits, query_count: int, target_count: int) -> HomologHits:
        return cls(hits, np.searchsorted(hits.query, np.arange(query_count + 1)), target_count)

    def __getitem__(self, rows: Indices | slice) -> HomologHits:
        """Return the hits of the queries `rows`, which are renumbered from 0."""
        hit_indices, offsets = select_segments(self.offsets, rows)
        query_indices = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        hits = replace(self.hits[hit_indices], query=query_indices)
        return HomologHits(hits, offsets, self.target_count)

    def build_matrix(self, hit_values: Floats) -> sparse.csr_array:
        """Return the float32 (queries, targets) matrix with one value per hit."""
        arrays = hit_values.astype(np.float32), self.hits.target.astype(np.int32), self.offsets
        return sparse.csr_array(arrays, (len(self.offsets) - 1, self.target_count))

    def attach_to_queries(self, queries: Queries, targets: Sequences) -> Queries:
        """Return `queries` with these as their precomputed hits in `targets`."""
        return queries.with_precomputed(_HomologsKey(targets.fingerprint), lambda: self)


@dataclass(frozen=True)
class _HomologsKey(CacheKey[HomologHits]):
    targets_fingerprint: str


def precompute_homologs(queries: Queries, targets: Sequences | None) -> Queries:
    """Return `queries` with their hits in `targets` attached, if both have sequences."""
    query_sequences = queries.sequences
    if not (query_sequences and targets):
        return queries
    return queries.with_precomputed(
        _HomologsKey(targets.fingerprint), lambda: HomologHits.from_search(query_sequences, targets)
    )


def get_precomputed_homologs(queries: Queries, targets: Sequences | None) -> HomologHits | None:
    """Return the hits that `precompute_homologs` attached to `queries`, or None."""
    return queries.get_precomputed(_HomologsKey(targets.fingerprint)) if targets else None
