"""Ranking a query's scored terms by their value to a biologist, without redundancy.

`term_selection` decides which terms may be listed, and this module orders them. A *column* is an
index into the model's terms. A term's *frequency* is the fraction of annotated proteins that have
it, and its *information content*, -log2(frequency), measures how specific it is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.model import Labels
from graphkit.model.ontology import PROTEIN_BINDING
from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    build_incidence_matrix,
    find_true_cells,
    get_csr_arrays,
    get_row_indices,
)
from graphkit.utils.jit import jit_helper, jit_kernel
from graphkit.utils.simd import count_set_bits

MIN_PROTEINS_PER_SPECIFIC_LABEL = 64  # A specific term has 6 bits of information or more.

# A *grouping* term, such as "binding" or "cell periphery", is one at which curators rarely stop:
# under this fraction of its proteins have none of its children. Its utility is discounted, and it
# is never listed if it is as frequent as the other two constants say.
_MAX_GROUPING_LEAF_FRACTION = 0.1
_GROUPING_DISCOUNT = 0.85
_MIN_VAGUE_FREQUENCY = 1 / 32
_MIN_VAGUE_PROTEINS = 30
# Rarity beyond this adds no utility, or one partner's peculiar term would outrank a shared one.
_MAX_BITS = 9
# An enzyme is identified by its exact reaction, so a specific catalytic activity gains by this
# power of its information content. A possible reaction then outranks its certain grouping term.
_ACTIVITY_EXPONENT = 3
_CATALYTIC_ACTIVITY = "GO:0003824"

# From these probabilities, a term of the query's family is ranked by it instead of by its score.
_MIN_FAMILY_PROBABILITY = 0.5
_MIN_UNCURATED_PROBABILITY = 0.8  # if curators gave the query inferred terms, but not this one
_MIN_ACTIVITY_PROBABILITY = 0.12  # for a catalytic activity, in either case

# A probability above `_SATURATING_PROBABILITY` adds only `_SATURATED_SLOPE` of itself to the gain,
# so that a likely exact activity outranks its certain but general parent.
_SATURATING_PROBABILITY = 0.4
_SATURATED_SLOPE = 0.4
# The fraction of its score that a term keeps if it does not exceed its frequency. It is small
# enough that such a term ranks below those that do.
_MIN_GAIN_FRACTION = 0.02
# A specific term that is no grouping term and has the first probability is not displaced by a
# descendant below the second.
_NEAR_CERTAIN_PROBABILITY = 0.9
_MIN_DISPLACING_PROBABILITY = 0.5
# Scales the utility of a weak term, so that it ranks below all others.
_WEAK_TERM_DISCOUNT = 1e-6
# At most this many candidates are examined per requested term, because redundant ones are skipped.
_MAX_ATTEMPTS_PER_TERM = 3

# A term is redundant if it shares at least `_MIN_SHARED_PROTEINS` proteins with a selected term,
# and those are more than `_MAX_OVERLAP_FRACTION` of its own. If its probability is at least
# `_LIKELY_SCORE`, they must also be more than that fraction of the selected term's.
_MAX_OVERLAP_FRACTION = 0.6
_MIN_SHARED_PROTEINS = 5
_LIKELY_SCORE = 0.3
# With more annotated proteins than this (those of the largest proteome), overlaps use a sample.
_MAX_OVERLAP_PROTEINS = 15_000
_BITS_PER_WORD = 64


@dataclass(frozen=True, eq=False)
class TermRanker:
    """Orders the terms of `labels`, whose proteins determine frequencies and overlaps."""

    labels: Labels

    def rank_terms(
        self, values: Floats, top: int, is_probability: bool, weak_limit: float
    ) -> tuple[Indices, Indices]:
        """Return the query index and the column of each query's `top` terms, best first.

        Args:
            values: Scores of shape (columns, queries), with 0 for a term that may not be listed.
                It may be modified.
            top: Maximum term count per query.
            is_probability: Whether `values` are probabilities.
            weak_limit: A term with a lower value ranks after all others.
        """
        if is_probability:
            self._remove_unlikely_descendants(values)
        selected, selected_counts = _select_top_terms(
            values,
            self.labels.term_frequencies,
            is_probability,
            weak_limit,
            self._term_weights,
            *get_csr_arrays(self._related_terms),
            self._protein_bitsets,
            top,
        )
        is_filled = np.arange(selected.shape[1]) < selected_counts[:, None]
        query_indices, ranks = np.nonzero(is_filled)
        return query_indices, selected[query_indices, ranks]

    def _remove_unlikely_descendants(self, values: Floats) -> None:
        """Zero the terms in `values` that must not displace a near-certain ancestor."""
        columns, rows = find_true_cells(values >= _NEAR_CERTAIN_PROBABILITY)
        is_protected = self.is_specific[columns] & ~self._is_grouping[columns]
        if is_protected.any():
            shape = values.shape[1], values.shape[0]
            is_certain = build_incidence_matrix(rows[is_protected], columns[is_protected], shape)
            rows, descendants = (is_certain @ self._descendant_matrix).nonzero()
            values[descendants, rows] *= values[descendants, rows] >= _MIN_DISPLACING_PROBABILITY

    @cached_property
    def is_specific(self) -> Mask:
        """Mask of the columns that at most 1 in `MIN_PROTEINS_PER_SPECIFIC_LABEL` proteins has."""
        return self.labels.term_frequencies <= 1 / MIN_PROTEINS_PER_SPECIFIC_LABEL

    def get_family_limits(self, columns: Indices, is_curated: Mask) -> Floats:
        """Return for each (query, term) pair the probability from which the family ranks it.

        `is_curated` is whether the pair's query has inferred terms of its own.
        """
        limits = np.where(is_curated, _MIN_UNCURATED_PROBABILITY, _MIN_FAMILY_PROBABILITY)
        limits[self._is_activity[columns]] = _MIN_ACTIVITY_PROBABILITY
        # Large screens give kinds of "protein binding" to whole families, which says nothing.
        limits[self._is_protein_binding[columns]] = np.inf
        return limits

    @cached_property
    def _is_activity(self) -> Mask:
        return self._match_descendants(_CATALYTIC_ACTIVITY)

    @cached_property
    def _is_protein_binding(self) -> Mask:
        return self._match_descendants(PROTEIN_BINDING)

    def _match_descendants(self, term_id: str) -> Mask:
        """Return a mask of the columns at or below a term, which the ontology may lack."""
        ontology = self.labels.ontology
        is_root = (ontology.terms.id == term_id).to_numpy()
        return ontology.include_descendants(is_root)[self.labels.terms]

    @cached_property
    def information_bits(self) -> Floats:
        """The information content of each term in bits, or 0 for "protein binding"."""
        labels = self.labels
        # The pseudocount keeps a term that all proteins have selectable, as a last resort.
        bits = np.log2((labels.is_annotated.sum() + 1) / np.maximum(labels.protein_counts, 1))
        is_informative = labels.ontology.terms.id.iloc[labels.terms] != PROTEIN_BINDING
        return bits * is_informative.to_numpy()

    @cached_property
    def _term_weights(self) -> Floats:
        """`information_bits`, raised for activities, and lowered or 0 for uninformative terms."""
        labels, bits = self.labels, self.information_bits
        specific_bits = np.log2(MIN_PROTEINS_PER_SPECIFIC_LABEL)
        activity_factors = np.maximum(bits / specific_bits, 1) ** _ACTIVITY_EXPONENT
        weights = np.where(self._is_activity, bits * activity_factors, np.minimum(bits, _MAX_BITS))
        weights[self._is_protein_binding & ~self.is_specific] = 0
        is_frequent = labels.term_frequencies > _MIN_VAGUE_FREQUENCY
        is_frequent &= labels.protein_counts >= _MIN_VAGUE_PROTEINS
        weights[self._is_grouping] *= np.where(is_frequent, 0, _GROUPING_DISCOUNT)[
            self._is_grouping
        ]
        return weights

    @cached_property
    def _is_grouping(self) -> Mask:
        protein_counts = self._sampled_matrix.sum(axis=0)
        has_child = self._sampled_matrix @ self.labels.parent_matrix
        leaf_counts = protein_counts - has_child.sum(axis=0)
        return np.asarray(leaf_counts < _MAX_GROUPING_LEAF_FRACTION * protein_counts)

    @cached_property
    def _sampled_matrix(self) -> sparse.csr_array:
        """The labels of all annotated proteins, or of an evenly spaced sample."""
        annotated = np.flatnonzero(self.labels.is_annotated)
        stride = len(annotated) // _MAX_OVERLAP_PROTEINS + 1
        return self.labels.matrix[annotated[::stride]]

    @cached_property
    def _protein_bitsets(self) -> Indices:
        """Each term's sampled proteins as a bitset of 64-bit words, shape (terms, words)."""
        return _pack_columns(self._sampled_matrix)

    @cached_property
    def _related_terms(self) -> sparse.csr_array:
        """Shape (terms, terms): each term itself, its ancestors and its descendants."""
        return self.labels.ancestor_matrix + self._descendant_matrix

    @cached_property
    def _descendant_matrix(self) -> sparse.csr_array:
        return self.labels.ancestor_matrix.T.tocsr()


def _pack_columns(matrix: sparse.csr_array) -> Indices:
    """Return each term's proteins in a boolean matrix (proteins, terms) as a bitset.

    Examples:
        >>> matrix = sparse.csr_array([[True, False], [True, True], [False, True]])
        >>> _pack_columns(matrix).tolist() == [[0b011], [0b110]]
        True
    """
    protein_count, term_count = matrix.shape
    word_count = protein_count // _BITS_PER_WORD + 1
    proteins = get_row_indices(matrix)
    word_indices = matrix.indices * np.int64(word_count) + proteins // _BITS_PER_WORD
    bits = np.uint64(1) << (proteins % _BITS_PER_WORD).astype(np.uint64)
    bitsets = np.zeros((term_count, word_count), np.uint64)
    np.add.at(bitsets.reshape(-1), word_indices, bits)  # Each bit occurs once, so this is OR.
    return bitsets


@jit_kernel
def _select_top_terms(
    scores: Floats,
    frequencies: Floats,
    is_probability: bool,
    weak_limit: float,
    term_weights: Floats,
    related_indptr: Indices,
    related_indices: Indices,
    protein_bitsets: Indices,
    top: int,
) -> tuple[Indices, Indices]:
    """Select terms for each query by greedy non-maximum suppression on the ontology.

    A term's utility is its gain times its weight. Each step takes the term of highest utility
    unless it is redundant, and suppresses its ancestors and descendants.

    Args:
        scores: Shape (terms, queries). Ancestors precede their descendants.
        frequencies: Shape (terms,).
        is_probability, weak_limit: As in `TermRanker.rank_terms`.
        term_weights: Shape (terms,).
        related_indptr: CSR row offsets of the terms that each term suppresses.
        related_indices: CSR column indices of the same matrix.
        protein_bitsets: Shape (terms, words): the proteins that have each term.
        top: Maximum term count per query.

    Returns:
        The selected terms, of shape (queries, top), and the count of valid entries in each row.
    """
    term_count, query_count = scores.shape

    # List each query's candidates: the terms of positive utility. Descendants come first, so that
    # they win ties. The last column of `utilities` absorbs writes for terms that are not listed.
    candidates = np.empty((query_count, term_count), np.uint32)
    utilities = np.empty((query_count, term_count + 1), np.float32)
    candidate_counts = np.zeros(query_count, np.uint32)
    for term in range(term_count - 1, -1, -1):
        term_scores = scores[term]
        is_scored = False
        for query in range(query_count):
            is_scored |= term_scores[query] > 0
        if not is_scored:
            continue
        for query in range(query_count):
            score = term_scores[query]
            gain = _compute_gain(score, frequencies[term], is_probability)
            utility = gain * term_weights[term] * (_WEAK_TERM_DISCOUNT if score < weak_limit else 1)
            # A branchless append: the next term overwrites this slot unless the count advances.
            slot = candidate_counts[query]
            candidates[query, slot] = term
            utilities[query, slot] = utility
            candidate_counts[query] += utility > 0

    top = min(top, term_count)
    selected = np.empty((query_count, top), np.int64)
    selected_counts = np.zeros(query_count, np.int64)
    # Each term's index among the query's candidates, or `term_count` (the spare column) if absent.
    slot_by_term = np.full(term_count, term_count, np.uint32)
    for query in range(query_count):
        query_candidates = candidates[query, : candidate_counts[query]]
        query_utilities = utilities[query]
        for index, candidate in enumerate(query_candidates):
            slot_by_term[candidate] = index

        for _ in range(_MAX_ATTEMPTS_PER_TERM * top):
            best_slot = _find_first_maximum(query_utilities[: len(query_candidates)])
            if best_slot < 0 or selected_counts[query] == top:
                break
            best_term = query_candidates[best_slot]
            previous_terms = selected[query, : selected_counts[query]]
            is_likely = is_probability and scores[best_term, query] >= _LIKELY_SCORE
            if not _is_redundant(protein_bitsets, best_term, previous_terms, is_likely):
                selected[query, selected_counts[query]] = best_term
                selected_counts[query] += 1
            for offset in range(related_indptr[best_term], related_indptr[best_term + 1]):
                query_utilities[slot_by_term[related_indices[offset]]] = 0

        for candidate in query_candidates:
            slot_by_term[candidate] = term_count
    return selected, selected_counts


@jit_helper
def _compute_gain(score: float, frequency: float, is_probability: bool) -> float:
    """Return how much `score` exceeds `frequency`. Only a probability must exceed it."""
    excess = score - frequency
    if not is_probability:
        return max(excess, score * _MIN_GAIN_FRACTION)
    return excess - (1 - _SATURATED_SLOPE) * max(excess - _SATURATING_PROBABILITY, 0)


@jit_helper
def _find_first_maximum(values: Floats) -> int:
    """Return the argmax of non-negative float32 `values`, or -1 if all are zero."""
    bits = values.view(np.int32)  # These order like the floats, and are faster to compare.
    maximum = np.int32(0)
    for index in range(len(bits)):
        maximum = max(maximum, bits[index])
    if maximum > 0:
        for index in range(len(bits)):
            if bits[index] == maximum:
                return index
    return -1


@jit_helper
def _is_redundant(
    protein_bitsets: Indices, term: int, selected_terms: Indices, is_symmetric: bool
) -> bool:
    """Return whether most proteins with `term` also have one of `selected_terms`.

    GO often describes the same biology in unrelated branches. If `is_symmetric`, most proteins with
    the selected term must also have `term`.
    """
    for selected_term in selected_terms:
        shared_count = term_size = selected_size = 0
        for word in range(protein_bitsets.shape[1]):
            term_bits = protein_bitsets[term, word]
            selected_bits = protein_bitsets[selected_term, word]
            shared_count += count_set_bits(term_bits & selected_bits)
            term_size += count_set_bits(term_bits)
            selected_size += count_set_bits(selected_bits)
        protein_count = max(term_size, selected_size) if is_symmetric else term_size
        is_overlapping = shared_count > _MAX_OVERLAP_FRACTION * protein_count
        if shared_count >= _MIN_SHARED_PROTEINS and is_overlapping:
            return True
    return False
