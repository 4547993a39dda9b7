"""Candidate terms and their feature vectors. The compiled loops are in `feature_kernel`.

A *query* is a protein being predicted, and its *neighbors* are similar annotated proteins that vote
for their own GO terms. The terms with the most support are its *top candidates*. Each (query, term)
*pair* becomes one example for the ensemble's classifiers. *Labels* are the training annotations.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphkit.methods.ensemble.feature_kernel import (
    TERM_FEATURE_NAMES,
    TermArrays,
    VoteArrays,
    compute_candidate_features,
)
from graphkit.methods.ensemble.neighbors import PooledNeighbors
from graphkit.methods.ensemble.scorer import ScorerOutput
from graphkit.model import Labels, Queries
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays

# A term with this many proteins is "common". Ranking proteins for such a term needs a score for
# every query, not only for those that have it as a top candidate.
MIN_COMMON_TERM_SIZE = 10
# Topics are defined in `select_topics`. More cost time and do not improve accuracy.
MAX_TOPICS = 128


@dataclass(frozen=True, eq=False)
class Candidates:
    """The (query, term) pairs of a batch that the classifiers score, grouped by query.

    Attributes:
        offsets: Query i has the pairs `offsets[i]:offsets[i + 1]`.
        columns: Each pair's term, as an index into `labels.terms`.
        features: Shape (pairs, features).
        is_positive: Whether the query has the term. This is the training target.
        is_top_candidate: Whether the pair was selected by its votes, and not as a common term.
        feature_names: The name of each column of `features`.
    """

    offsets: Indices
    columns: Indices
    features: Floats
    is_positive: Mask
    is_top_candidate: Mask
    feature_names: list[str]

    @classmethod
    def from_neighbors(
        cls,
        queries: Queries,
        neighbors: PooledNeighbors,
        scorer_outputs: list[ScorerOutput],
        terms: TermArrays,
        common_term_stride: int,
    ) -> Candidates:
        """Select each query's top candidates and compute their features.

        Args:
            queries: A batch of queries.
            neighbors: Their neighbors.
            scorer_outputs: Additional features and candidates.
            terms: The training labels.
            common_term_stride: Also include every n-th common term, or none if 0.
        """
        votes = _build_vote_arrays(neighbors, scorer_outputs, len(terms.protein_counts))
        offsets, columns, features, is_positive, is_top_candidate = compute_candidate_features(
            np.ascontiguousarray(queries.indices), votes, terms, common_term_stride
        )

        query_rows = np.repeat(np.arange(len(queries)), np.diff(offsets))
        scorer_features: dict[str, Floats] = {}
        for output in scorer_outputs:
            scorer_features |= output.compute_features(query_rows, columns)
        if scorer_features:
            scorer_matrix = np.array(list(scorer_features.values()), np.float32).T
            features = np.hstack([features, scorer_matrix])

        sum_names, max_names, query_names = neighbors.feature_names
        names = [*sum_names, *max_names, *TERM_FEATURE_NAMES, *query_names, *scorer_features]
        return cls(offsets, columns, features, is_positive, is_top_candidate, names)

    def to_matrix(
        self, values: Floats, term_count: int, top_candidates_only: bool = False
    ) -> sparse.csr_array:
        """Arrange one value per pair as a sparse matrix (queries, terms)."""
        is_included = self.is_top_candidate if top_candidates_only else np.ones(len(values), bool)
        preceding_counts = np.r_[0, np.cumsum(is_included)]  # The included pairs before each pair.
        indptr = preceding_counts[self.offsets].astype(np.int32)
        return sparse.csr_array(
            (values[is_included], self.columns[is_included], indptr),
            shape=(len(indptr) - 1, term_count),
        )


def build_term_arrays(labels: Labels, topics: Indices, topic_cooccurrence: Floats) -> TermArrays:
    """Convert `labels` and the topics to the flat, typed arrays that the numba kernel takes."""
    label_indptr, label_terms = get_csr_arrays(labels.matrix)
    parent_indptr, parent_terms = get_csr_arrays(labels.parent_matrix)
    common_terms = np.flatnonzero(labels.protein_counts >= MIN_COMMON_TERM_SIZE)
    return TermArrays(
        label_indptr=label_indptr,
        label_terms=label_terms.view(np.uint32),
        protein_counts=labels.protein_counts.astype(np.float32),
        annotated_count=int(labels.is_annotated.sum()),
        self_count=np.float32(get_self_count(labels)),
        levels=labels.levels.astype(np.float32),
        parent_indptr=parent_indptr,
        parent_terms=parent_terms.view(np.uint32),
        common_terms=common_terms.astype(np.uint32),
        topics=topics,
        topic_cooccurrence=topic_cooccurrence,
    )


def get_self_count(labels: Labels) -> int:
    """Return what to subtract from a term's protein count if the query has the term: 1 or 0.

    The choice keeps a term's frequency from revealing the query's label during training:

    - 1 (leave-one-out) if terms of every size from 1 to `MIN_COMMON_TERM_SIZE` exist, as in GO. A
      count reduced by 1 then resembles that of other terms, whereas counting the query would
      reveal its rare terms.
    - 0 otherwise, as with a few classes of equal size. If all have 50 proteins, a count of 49
      would identify the query's class.
    """
    small_sizes = np.arange(1, MIN_COMMON_TERM_SIZE + 1)
    return int(np.isin(small_sizes, labels.protein_counts).all())


def select_topics(labels: Labels) -> tuple[Indices, Floats]:
    """Select the topics: at most `MAX_TOPICS` terms that reach a minimum size while no child does.

    A candidate term that co-occurs with the topics that a query's neighbors vote for gets support
    even if no neighbor has the term itself.

    Returns:
        The topics' columns, and the number of proteins with both a term and a topic, shape
        (terms, topics).
    """
    min_size = MIN_COMMON_TERM_SIZE
    topics = labels.find_informative_columns(min_size)
    while len(topics) > MAX_TOPICS:
        min_size += min_size // 4  # A higher minimum selects fewer, more general terms.
        topics = labels.find_informative_columns(min_size)
    cooccurrence = labels.matrix[:, topics].T.astype(np.float32) @ labels.matrix
    return topics.astype(np.uint32), cooccurrence.T.toarray(order="C")


def _build_vote_arrays(
    neighbors: PooledNeighbors, scorer_outputs: list[ScorerOutput], term_count: int
) -> VoteArrays:
    """Convert the neighbors and the scorers' candidates to the kernel's layout."""
    sum_names, max_names, _ = neighbors.feature_names
    sum_channels = np.arange(len(sum_names))
    max_channels = neighbors.sum_channel_count + np.arange(len(max_names))

    scorer_scores = sparse.csr_array((len(neighbors.proteins), term_count), dtype=np.float32)
    for output in scorer_outputs:
        if output.candidate_scores is not None:
            scorer_scores = scorer_scores + output.candidate_scores
    scorer_indptr, scorer_terms = get_csr_arrays(scorer_scores)

    return VoteArrays(
        neighbors=neighbors.proteins,
        weights=neighbors.weights,
        sum_channel_count=neighbors.sum_channel_count,
        feature_channels=np.r_[sum_channels, max_channels].astype(np.uint32),
        candidate_weights=neighbors.candidate_weights,
        query_features=neighbors.query_features,
        scorer_indptr=scorer_indptr,
        scorer_terms=scorer_terms,
        scorer_scores=scorer_scores.data.astype(np.float32),
    )
