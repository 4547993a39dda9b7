"""Pooling of the neighbors that each type of evidence finds for a query.

This is the ensemble's first step. A *query* is a protein being predicted. Each type of *evidence*,
such as interactions or sequence, embeds proteins in a vector *space* and returns *votes*:
weightings of the annotated proteins most similar to the query, its *neighbors*. A *slot* is an
index into one query's pooled list of neighbors.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphkit.evidence.base import Evidence, Vote
from graphkit.methods.ensemble.ridge import Cosines, combine_similarities, solve_ridge
from graphkit.model import Queries
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays
from graphkit.utils.jit import jit_kernel
from graphkit.utils.simd import LANE_COUNT

# The neighbors on which a query's ridge regression is fitted. Its cost is quadratic in this.
RIDGE_NEIGHBOR_COUNT = 96
MULTI_SPECIES_RIDGE_NEIGHBOR_COUNT = 48  # Among homologs, more do not improve accuracy.
# The first two channels of `PooledNeighbors.weights`. The votes of the evidence follow.
RIDGE_VOTE = 0
SIMILARITY_VOTE = 1
# Added to the total weight of `SIMILARITY_VOTE`, so that a few weak neighbors give a small vote.
_SIMILARITY_PSEUDOCOUNT = 0.3
# The weight of a neighbor's strongest vote in its influence, relative to its ridge weight.
_VOTE_INFLUENCE = 0.1


@dataclass(frozen=True, eq=False)
class PooledNeighbors:
    """The union of each query's neighbors over all evidence, with their weight in each vote.

    A channel is one way to weight the neighbors. In a sum channel, a term's feature is the sum of
    the weights of the neighbors that have it. In a max channel, it is their maximum.

    Attributes:
        proteins: Protein indices, shape (queries, slots), padded with -1. A query is never its
            own neighbor.
        weights: Shape (queries, slots, channels). The sum channels precede the max channels, and
            each group is padded with zeros to a multiple of `LANE_COUNT`.
        sum_channel_count: The number of sum channels, including their padding.
        query_features: Features that summarize each query's evidence, shape (queries, features).
            The column `RIDGE_VOTE` is the sum of the ridge weights.
        feature_names: The names of the sum channels, the max channels and `query_features`.
        candidate_weights: The weight of each sum channel in the selection of candidate terms.
        cosines: Each neighbor's cosine with its query in each space, shape (queries, slots).
    """

    proteins: Indices
    weights: Floats
    sum_channel_count: int
    query_features: Floats
    feature_names: tuple[list[str], list[str], list[str]]
    candidate_weights: Floats
    cosines: Cosines

    @classmethod
    def from_evidence(
        cls,
        evidence: Sequence[Evidence],
        queries: Queries,
        is_annotated: Mask,
        exclusion_groups: Indices,
        ridge_neighbor_count: int,
    ) -> PooledNeighbors:
        """Find and weight the neighbors of a batch of prepared queries.

        Args:
            evidence: The sources of neighbors.
            queries: The batch.
            is_annotated: The proteins that can be neighbors.
            exclusion_groups: A group id per protein. A query gets no neighbor from its group.
            ridge_neighbor_count: The number of neighbors in each query's ridge regression.
        """
        # A hidden input is treated as missing, by substituting new proteins that have no data.
        blank_queries = Queries.new(len(queries))
        results = {}
        for source in evidence:
            is_hidden = source.matches_any_name(queries.hidden_inputs)
            source_queries = blank_queries if is_hidden else queries
            results[source] = source.find_neighbors(source_queries, is_annotated)
        votes = {
            f"{source.name}: {vote.name}": vote
            for source, result in results.items()
            for vote in result.votes
        }
        proteins, vote_weights = _pool_votes(
            votes.values(), queries, is_annotated, exclusion_groups
        )
        cosines = {
            source: source.space.compute_query_cosines(result.query_vectors, proteins)
            for source, result in results.items()
        }
        ridge_weights, similarities = _fit_local_ridge(cosines, proteins, ridge_neighbor_count)

        weights_by_vote = dict(zip(votes, vote_weights, strict=True))
        sum_channels, query_features = _build_sum_channels(
            ridge_weights, similarities, votes, weights_by_vote
        )
        max_channels = _build_max_channels(cosines, votes, weights_by_vote)
        for name, weights in max_channels.items():
            query_features[f"{name} of all"] = weights.max(axis=1)
        for source, result in results.items():
            for name, values in result.query_features.items():
                query_features[f"{source.name}: {name}"] = values

        padded_sum_channels = _pad_channels(list(sum_channels.values()))
        padded_max_channels = _pad_channels(list(max_channels.values()))
        # In channel order. The ridge's weight is 0, because `feature_kernel` adds it separately.
        candidate_weights = [0, 1, *(vote.candidate_weight for vote in votes.values())]
        return cls(
            proteins,
            weights=np.stack(padded_sum_channels + padded_max_channels, axis=-1),
            sum_channel_count=len(padded_sum_channels),
            query_features=np.stack(list(query_features.values()), axis=1, dtype=np.float32),
            feature_names=(list(sum_channels), list(max_channels), list(query_features)),
            candidate_weights=np.array(candidate_weights, np.float32),
            cosines=cosines,
        )

    @property
    def influence(self) -> Floats:
        """Each neighbor's importance in explanations, shape (queries, slots).

        It is the positive part of its ridge weight plus a fraction of its strongest other vote.
        """
        strongest_votes = self.weights[:, :, SIMILARITY_VOTE : self.sum_channel_count].max(axis=2)
        return np.maximum(self.weights[:, :, RIDGE_VOTE], 0) + _VOTE_INFLUENCE * strongest_votes


def _pool_votes(
    votes: Collection[Vote], queries: Queries, is_annotated: Mask, exclusion_groups: Indices
) -> tuple[Indices, Floats]:
    """Return each query's neighbors, (queries, slots), and weights, (votes, queries, slots)."""
    if queries.is_new:
        query_groups = np.full(len(queries), -1)  # No protein's group, so nothing is excluded.
    else:
        query_groups = exclusion_groups[queries.indices]
    stacked = sparse.vstack(
        [vote.select_neighbors(is_annotated, exclusion_groups, query_groups) for vote in votes],
        format="csr",
    )
    max_neighbors = max(vote.max_neighbors for vote in votes)
    return _merge_sparse_rows(
        *get_csr_arrays(stacked), stacked.data, len(votes), max_neighbors, len(is_annotated)
    )


def _fit_local_ridge(
    cosines: Cosines, proteins: Indices, neighbor_count: int
) -> tuple[Floats, Floats]:
    """Fit a kernel ridge regression on each query's most similar neighbors.

    Returns:
        The ridge weights and the non-negative similarities to the query. Both have the shape of
        `proteins` and are zero outside the `neighbor_count` most similar neighbors.
    """
    is_neighbor = proteins >= 0
    all_similarities = combine_similarities(cosines) * is_neighbor
    # An unstable sort would order ties by the row length, which the other queries determine.
    order = np.argsort(np.where(is_neighbor, -all_similarities, np.inf), axis=1, stable=True)
    cells = np.arange(len(proteins))[:, None], order[:, :neighbor_count]
    nearest_proteins, nearest_similarities = proteins[cells], all_similarities[cells]
    gram_matrices = combine_similarities(
        {source: source.space.compute_gram_matrices(nearest_proteins) for source in cosines}
    )
    ridge_weights, similarities = np.zeros((2, *proteins.shape), np.float32)
    ridge_weights[cells] = solve_ridge(gram_matrices, nearest_similarities, nearest_proteins)
    similarities[cells] = np.maximum(nearest_similarities, 0)
    return ridge_weights, similarities


def _build_sum_channels(
    ridge_weights: Floats,
    similarities: Floats,
    votes: dict[str, Vote],
    weights_by_vote: dict[str, Floats],
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return the sum channels, normalized except for the ridge's, and their totals as features."""
    # The insertion order defines the channel indices `RIDGE_VOTE` and `SIMILARITY_VOTE`.
    channels = {"ridge": ridge_weights, "similar": similarities}
    pseudocounts = {"similar": _SIMILARITY_PSEUDOCOUNT}
    for name, vote in votes.items():
        channels[name] = _raise_by_squaring(weights_by_vote[name], vote.exponent)
        pseudocounts[name] = vote.pseudocount

    total_features = {"ridge: total": _sum_rows(ridge_weights)}
    for name, pseudocount in pseudocounts.items():
        totals = _sum_rows(channels[name]) + np.float32(pseudocount)
        channels[name] = channels[name] / totals[:, None]
        total_features[f"{name}: total"] = np.log(totals)
    return channels, total_features


def _build_max_channels(
    cosines: Cosines, votes: dict[str, Vote], weights_by_vote: dict[str, Floats]
) -> dict[str, Floats]:
    """Return the cosines in each space, and the scaled weights of the votes with a max feature."""
    channels = {f"{source.name}: best cosine": values for source, values in cosines.items()}
    for name, vote in votes.items():
        if vote.has_max_feature:
            weights = weights_by_vote[name]
            channels[f"{name}: best"] = weights / (1 + weights.max(axis=1, keepdims=True))
    return channels


def _sum_rows(weights: Floats) -> Floats:
    """Sum in double precision, so that the padding, which depends on the batch, has no effect."""
    return weights.sum(axis=1, dtype=float).astype(np.float32)


def _raise_by_squaring(values: Floats, exponent: int) -> Floats:
    """Return `values ** exponent` for an `exponent` that is a power of two."""
    while exponent > 1:
        values = np.square(values)
        exponent //= 2
    return values


def _pad_channels(channels: list[Floats]) -> list[Floats]:
    """Append channels of zeros up to a multiple of `LANE_COUNT`."""
    padding_count = -len(channels) % LANE_COUNT
    return channels + [np.zeros_like(channels[0])] * padding_count


@jit_kernel
def _merge_sparse_rows(
    indptr: Indices,
    indices: Indices,
    values: Floats,
    vote_count: int,
    max_neighbors: int,
    protein_count: int,
) -> tuple[Indices, Floats]:
    """Take the union of each query's neighbors over all votes, and align the votes' weights to it.

    Args:
        indptr, indices, values: A CSR matrix (votes * queries, proteins), with one block of rows
            per vote.
        vote_count: The number of blocks.
        max_neighbors: The maximum number of entries in a row.
        protein_count: The number of columns.

    Returns:
        The neighbors in order of first occurrence, shape (queries, slots) and padded with -1, and
        their weights, shape (votes, queries, slots).
    """
    row_count = len(indptr) - 1
    query_count = row_count // vote_count
    # At least this many slots, because BLAS rounds the Gram matrices according to their shape.
    slot_count = RIDGE_NEIGHBOR_COUNT
    proteins = np.full((query_count, max(vote_count * max_neighbors, slot_count)), -1, np.int32)
    protein_slots = np.full(protein_count, -1, np.int32)
    entry_slots = np.empty(len(indices), np.int32)
    for query in range(query_count):
        neighbor_count = 0
        for row in range(query, row_count, query_count):
            for entry in range(indptr[row], indptr[row + 1]):
                protein = indices[entry]
                if protein_slots[protein] < 0:
                    protein_slots[protein] = neighbor_count
                    proteins[query, neighbor_count] = protein
                    neighbor_count += 1
                entry_slots[entry] = protein_slots[protein]
        for protein in proteins[query, :neighbor_count]:
            protein_slots[protein] = -1
        slot_count = max(slot_count, neighbor_count)

    weights = np.zeros((vote_count, query_count, slot_count), np.float32)
    for row in range(row_count):
        for entry in range(indptr[row], indptr[row + 1]):
            weights[row // query_count, row % query_count, entry_slots[entry]] = values[entry]
    return proteins[:, :slot_count].copy(), weights
