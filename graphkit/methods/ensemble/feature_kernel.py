"""The compiled loops that select a query's candidate terms and compute their features.

A query is a protein being predicted, and its neighbors are similar annotated proteins that vote for
their own GO terms. A channel is one weighting of the neighbors: a term's vote in it is the sum, or
the maximum, of the weights of the neighbors with that term. A topic is a term of medium size.

The neighbors' votes are a sparse-dense matrix product, accumulated in a dense workspace with a
list of the touched rows (a sparse accumulator). Two quantities recur, for a term t:

    frequency(t) = the fraction of the annotated training proteins that have t
    estimate(t)  = max(ridge vote for t + (1 - sum of ridge weights) * frequency(t), 0)

`estimate` is the local ridge regression's prediction, with the frequency as its prior mean. Term
indices are unsigned, which spares numba the check for negative indices.
"""

from typing import NamedTuple

import numpy as np

from graphkit.evidence.neighbors.top_k import find_top_k_indices
from graphkit.methods.ensemble.neighbors import RIDGE_VOTE
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.simd import (
    FLOATS_PER_CACHE_LINE,
    LANE_COUNT,
    compute_dot_product,
    prefetch,
)
from graphkit.utils.simd_vectors import load_vector, store_vector, take_maximum

# The top candidates per query. A term of lower priority hardly ever reaches a probability of 0.01.
MAX_CANDIDATES = 250
# In the order in which `_write_features` writes them.
TERM_FEATURE_NAMES = (
    "log frequency",
    "root of frequency",
    "level",
    "estimate",
    "weakest parent's estimate",
    "strongest parent's estimate",
    "strongest likely child's estimate",
    "frequency within the rarest parent",
    "estimate over frequency",
    "votes over frequency",
    "rarest parent's votes over frequency",
    "topics' votes over frequency",
)

# In a candidate's priority: the weight of the estimate, and the smoothing of the frequency.
_ESTIMATE_WEIGHT = 3
_PRIORITY_FREQUENCY_OFFSET = 0.002
# Offsets that keep the logarithms of the ratios to the frequency stable near zero.
_ESTIMATE_RATIO_OFFSET = 0.003
_VOTE_RATIO_OFFSET = 0.1
_TOPIC_RATIO_OFFSET = 0.03
# Keeps frequencies positive: a `Scorer` can propose a term that no training protein has.
_MIN_PROTEIN_COUNT = 0.5

# The values of `_Workspace.states`. 0 means that the term has no vote.
_VOTED = 1
_SELECTED = 2

_PREFETCH_DISTANCE_PAIRS = 2


class TermArrays(NamedTuple):
    """The training labels and the ontology. A term is an index into `labels.terms`.

    Attributes:
        label_indptr, label_terms: Each protein's terms, in CSR format.
        protein_counts: The number of proteins with each term.
        annotated_count: The number of proteins with any term.
        self_count: 1 if a query's own labels are subtracted from the counts, and otherwise 0.
        levels: Each term's level in the ontology.
        parent_indptr, parent_terms: Each term's parents, in CSR format.
        common_terms: The terms with at least `MIN_COMMON_TERM_SIZE` proteins.
        topics: The terms that are topics.
        topic_cooccurrence: The number of proteins with both terms, shape (terms, topics).
    """

    label_indptr: Indices
    label_terms: Indices
    protein_counts: Floats
    annotated_count: int
    self_count: np.floating
    levels: Floats
    parent_indptr: Indices
    parent_terms: Indices
    common_terms: Indices
    topics: Indices
    topic_cooccurrence: Floats


class VoteArrays(NamedTuple):
    """The evidence about a batch of queries.

    Attributes:
        neighbors: Protein indices, shape (queries, slots), padded with -1.
        weights: Shape (queries, slots, channels). The sum channels precede the max channels, and
            each group is padded to a multiple of `LANE_COUNT`.
        sum_channel_count: The number of sum channels, including their padding.
        feature_channels: The channels of `weights` that are not padding.
        candidate_weights: The weight of each unpadded sum channel in a term's priority.
        query_features: Term-independent features, shape (queries, features). The column
            `RIDGE_VOTE` is the sum of the ridge weights.
        scorer_indptr, scorer_terms, scorer_scores: The scorers' candidates, as a CSR matrix
            (queries, terms).
    """

    neighbors: Indices
    weights: Floats
    sum_channel_count: int
    feature_channels: Indices
    candidate_weights: Floats
    query_features: Floats
    scorer_indptr: Indices
    scorer_terms: Indices
    scorer_scores: Floats


class _Workspace(NamedTuple):
    """Arrays by term for the current query. They are reset to zero after each query.

    Attributes:
        votes: Shape (terms, channels): the sum or maximum of the weights of a term's neighbors.
        query_labels: 1 if the query has the term. It only serves to remove the query from counts.
        estimates: See the module's docstring.
        vote_sums: The sum of a term's votes over the sum channels other than the ridge's.
        max_child_estimates: The highest estimate of any child that is a top candidate.
        states: 0, `_VOTED` or `_SELECTED`.
    """

    votes: Floats
    query_labels: Floats
    estimates: Floats
    vote_sums: Floats
    max_child_estimates: Floats
    states: Indices


@jit_kernel
def compute_candidate_features(
    query_proteins: Indices, votes: VoteArrays, terms: TermArrays, common_term_stride: int
) -> tuple[Indices, Indices, Floats, Mask, Mask]:
    """Select the candidate terms of each query and compute their features.

    Args:
        query_proteins: Each query's protein index, or -1 for a new protein.
        votes: The queries' neighbors and their weights.
        terms: The training labels.
        common_term_stride: Also include every n-th common term, or none if 0.

    Returns:
        The offsets of each query's (query, term) pairs, followed by four arrays with a row per
        pair: its term, its features, whether the query has the term, and whether it is a top
        candidate. The features are the vote channels, `TERM_FEATURE_NAMES` and the query's.
    """
    query_count, term_count = len(query_proteins), len(terms.protein_counts)
    max_common = len(terms.common_terms) // common_term_stride + 1 if common_term_stride else 0
    max_pairs = query_count * (MAX_CANDIDATES + max_common)
    feature_count = (
        len(votes.feature_channels) + len(TERM_FEATURE_NAMES) + votes.query_features.shape[1]
    )
    offsets = np.zeros(query_count + 1, np.int64)
    columns = np.empty(max_pairs, np.int32)
    features = np.empty((max_pairs, feature_count), np.float32)
    is_positive = np.zeros(max_pairs, np.bool_)
    is_top_candidate = np.zeros(max_pairs, np.bool_)

    workspace = _Workspace(
        np.zeros((term_count, votes.weights.shape[2]), np.float32),
        np.zeros(term_count, np.float32),
        np.zeros(term_count, np.float32),
        np.zeros(term_count, np.float32),
        np.zeros(term_count, np.float32),
        np.zeros(term_count, np.uint8),
    )
    term_votes, query_labels, estimates, vote_sums, max_child_estimates, states = workspace
    # One spare element, because terms are appended without a branch.
    voted_terms = np.empty(term_count + 1, np.uint32)
    priorities = np.zeros(term_count, np.float32)
    topic_weights = np.empty(len(terms.topics), np.float32)

    for query, protein in enumerate(query_proteins):
        # Mark the query's labels, to leave them out of the term frequencies.
        label_start, label_end = (
            (terms.label_indptr[protein], terms.label_indptr[protein + 1])
            if protein >= 0
            else (0, 0)
        )
        for term in terms.label_terms[label_start:label_end]:
            query_labels[term] = 1
        is_annotated = label_end > label_start
        # The denominator of the frequencies, and the weight of the frequency in the estimate.
        background_size = np.float32(terms.annotated_count - terms.self_count * is_annotated)
        prior_weight = np.float32(1) - min(votes.query_features[query, RIDGE_VOTE], np.float32(1))

        # Collect the terms that a neighbor has or a scorer proposes.
        voted_count = _accumulate_votes(votes, query, terms, workspace, voted_terms)
        for index in range(votes.scorer_indptr[query], votes.scorer_indptr[query + 1]):
            term = voted_terms[voted_count] = votes.scorer_terms[index]
            voted_count += states[term] == 0
            states[term] = _VOTED
            estimates[term] = votes.scorer_scores[index]
        _compute_priorities(
            voted_terms[:voted_count],
            votes,
            terms,
            workspace,
            background_size,
            prior_weight,
            priorities,
        )

        # Select the top candidates, and add a sample of the common terms.
        pair_count = offsets[query]
        for index in find_top_k_indices(priorities[:voted_count], np.int64(MAX_CANDIDATES)):
            term = voted_terms[index]
            columns[pair_count] = term
            is_top_candidate[pair_count] = True
            states[term] = _SELECTED
            pair_count += 1
            for edge in range(terms.parent_indptr[term], terms.parent_indptr[term + 1]):
                parent = terms.parent_terms[edge]
                max_child_estimates[parent] = max(max_child_estimates[parent], estimates[term])
        if common_term_stride:
            for term in terms.common_terms[query % common_term_stride :: common_term_stride]:
                if states[term] != _SELECTED:
                    columns[pair_count] = term
                    pair_count += 1
        offsets[query + 1] = pair_count

        query_topic_weight = _weight_topics(terms, workspace, background_size, topic_weights)
        pairs = slice(offsets[query], pair_count)
        _write_features(
            columns[pairs],
            votes,
            terms,
            workspace,
            query,
            background_size,
            prior_weight,
            topic_weights,
            query_topic_weight,
            features[pairs],
        )
        for pair in range(offsets[query], pair_count):
            is_positive[pair] = query_labels[columns[pair]] > 0

        # Reset the workspace.
        for term in terms.label_terms[label_start:label_end]:
            query_labels[term] = 0
        for term in voted_terms[:voted_count]:
            states[term] = max_child_estimates[term] = vote_sums[term] = estimates[term] = 0
            for channel in range(term_votes.shape[1]):
                term_votes[term, channel] = 0

    end = offsets[-1]
    return offsets, columns[:end], features[:end], is_positive[:end], is_top_candidate[:end]


@jit_helper
def _accumulate_votes(
    votes: VoteArrays, query: int, terms: TermArrays, workspace: _Workspace, voted_terms: Indices
) -> int:
    """Add the weights of the neighbors of `query` to `workspace.votes` at their terms.

    Each SIMD operation covers a block of `LANE_COUNT` channels and takes flat array offsets.

    Returns:
        The number of distinct terms that have a vote. They are written to `voted_terms`.
    """
    voted_count = np.uint64(0)
    slot_count, channel_count = votes.neighbors.shape[1], votes.weights.shape[2]
    label_terms = terms.label_terms
    for slot, neighbor in enumerate(votes.neighbors[query]):
        if neighbor < 0:
            break
        label_start = np.uint64(terms.label_indptr[neighbor])
        label_end = np.uint64(terms.label_indptr[neighbor + 1])
        weight_offset = (query * slot_count + slot) * channel_count
        for index in range(label_start, label_end):
            term = label_terms[index]
            voted_terms[voted_count] = term
            voted_count += np.uint64(1 - workspace.states[term])
            workspace.states[term] = _VOTED
        for block in range(0, channel_count, LANE_COUNT):
            weights = load_vector(votes.weights, weight_offset + block, LANE_COUNT)
            for index in range(label_start, label_end):
                offset = label_terms[index] * channel_count + block
                totals = load_vector(workspace.votes, offset, LANE_COUNT)
                if block < votes.sum_channel_count:
                    store_vector(workspace.votes, offset, totals + weights)
                else:
                    store_vector(workspace.votes, offset, take_maximum(totals, weights))
    return int(np.int64(voted_count))


@jit_helper
def _compute_priorities(
    voted_terms: Indices,
    votes: VoteArrays,
    terms: TermArrays,
    workspace: _Workspace,
    background_size: np.floating,
    prior_weight: np.floating,
    priorities: Floats,
) -> None:
    """Write the priority of each of `voted_terms` as a candidate: support^4 / frequency.

    The support is a weighted sum of the estimate, the scorers' scores and the votes, so a rare
    term needs less of it, by the fourth root of its frequency. `workspace.estimates` holds the
    scorers' scores on entry and the estimates on return. `workspace.vote_sums` is filled too.
    """
    for index, term in enumerate(voted_terms):
        frequency = _compute_frequency(terms, workspace, term, background_size)
        estimate = max(workspace.votes[term, RIDGE_VOTE] + prior_weight * frequency, np.float32(0))
        support = _ESTIMATE_WEIGHT * (estimate + workspace.estimates[term])
        vote_sum = np.float32(0)
        for channel in range(np.uint64(RIDGE_VOTE + 1), np.uint64(len(votes.candidate_weights))):
            support += votes.candidate_weights[channel] * workspace.votes[term, channel]
            vote_sum += workspace.votes[term, channel]
        workspace.estimates[term] = estimate
        workspace.vote_sums[term] = vote_sum
        squared = np.float32(support) * np.float32(support)
        priorities[index] = squared * squared / (frequency + np.float32(_PRIORITY_FREQUENCY_OFFSET))


@jit_helper
def _compute_frequency(
    terms: TermArrays, workspace: _Workspace, term: np.uint32, background_size: np.floating
) -> np.floating:
    """Return the fraction of the annotated proteins, other than the query, that have `term`."""
    protein_count = terms.protein_counts[term] - terms.self_count * workspace.query_labels[term]
    return max(protein_count, np.float32(_MIN_PROTEIN_COUNT)) / background_size


@jit_helper
def _weight_topics(
    terms: TermArrays, workspace: _Workspace, background_size: np.floating, topic_weights: Floats
) -> np.floating:
    """Write each topic's normalized weight per protein to `topic_weights`.

    A topic's weight is its vote sum times its squared inverse document frequency, as in TF-IDF.

    Returns:
        The sum of `topic_weights` over the topics that the query has.
    """
    # The initial total, and the 1 and 2 added to the counts, are pseudocounts.
    total_weight, query_weight = np.float32(1e-3), np.float32(0)
    for index, topic in enumerate(terms.topics):
        has_topic = workspace.query_labels[topic]
        protein_count = terms.protein_counts[topic] - terms.self_count * has_topic
        idf = np.log(background_size / (protein_count + np.float32(1)))
        weight = workspace.vote_sums[topic] * idf**2
        topic_weights[index] = weight / (protein_count + np.float32(2))
        total_weight = total_weight + weight
        query_weight = query_weight + topic_weights[index] * has_topic
    for index in range(len(topic_weights)):
        topic_weights[index] /= total_weight
    return query_weight / total_weight


@jit_helper
def _write_features(
    columns: Indices,
    votes: VoteArrays,
    terms: TermArrays,
    workspace: _Workspace,
    query: int,
    background_size: np.floating,
    prior_weight: np.floating,
    topic_weights: Floats,
    query_topic_weight: np.floating,
    features: Floats,
) -> None:
    """Write the features of `query` to `features`, shape (len(columns), features)."""
    term_votes, zero, one = workspace.votes, np.float32(0), np.float32(1)
    topic_count, vote_feature_count = len(topic_weights), len(votes.feature_channels)
    for pair in range(len(columns)):
        term, pair_features = np.uint32(columns[pair]), features[pair]
        upcoming_term = columns[min(pair + _PREFETCH_DISTANCE_PAIRS, len(columns) - 1)]
        for topic in range(0, topic_count, FLOATS_PER_CACHE_LINE):
            prefetch(terms.topic_cooccurrence, upcoming_term * topic_count + topic)

        # The signed square root of each vote. Ridge weights can be negative.
        for index, channel in enumerate(votes.feature_channels):
            vote = term_votes[term, channel]
            pair_features[index] = np.copysign(np.sqrt(abs(vote)), vote)

        # The initial values describe the root, which every protein has and every vote supports.
        min_parent_estimate, max_parent_estimate = one, zero
        min_parent_frequency, parent_vote_ratio = one, np.float32(len(votes.candidate_weights))
        for parent in terms.parent_terms[terms.parent_indptr[term] : terms.parent_indptr[term + 1]]:
            frequency = _compute_frequency(terms, workspace, parent, background_size)
            estimate = max(term_votes[parent, RIDGE_VOTE] + prior_weight * frequency, zero)
            min_parent_estimate = min(min_parent_estimate, estimate)
            max_parent_estimate = max(max_parent_estimate, estimate)
            if frequency < min_parent_frequency:
                min_parent_frequency = frequency
                parent_vote_ratio = workspace.vote_sums[parent] / frequency

        # How often the term co-occurs with the voted topics, less the query's own contribution.
        topic_support = compute_dot_product(topic_weights, terms.topic_cooccurrence[term])
        topic_support -= terms.self_count * workspace.query_labels[term] * query_topic_weight
        frequency = _compute_frequency(terms, workspace, term, background_size)
        estimate = max(term_votes[term, RIDGE_VOTE] + prior_weight * frequency, zero)
        ratio_offset = np.float32(_ESTIMATE_RATIO_OFFSET)
        term_features = (
            np.log(frequency),
            np.sqrt(frequency),
            terms.levels[term],
            np.sqrt(estimate),
            np.sqrt(min_parent_estimate),
            np.sqrt(max_parent_estimate),
            np.sqrt(workspace.max_child_estimates[term]),
            frequency / min_parent_frequency,
            np.log((estimate + ratio_offset) / (frequency + ratio_offset)),
            np.log(workspace.vote_sums[term] / frequency + np.float32(_VOTE_RATIO_OFFSET)),
            np.log(parent_vote_ratio + np.float32(_VOTE_RATIO_OFFSET)),
            np.log(max(topic_support, zero) / frequency + np.float32(_TOPIC_RATIO_OFFSET)),
        )
        for index, value in enumerate(term_features):
            pair_features[vote_feature_count + index] = value

        query_feature_start = vote_feature_count + len(TERM_FEATURE_NAMES)
        for index in range(votes.query_features.shape[1]):
            pair_features[query_feature_start + index] = votes.query_features[query, index]
