"""Per-protein histograms of predictions and true positives, from which all metrics derive.

A prediction is a score for one protein and one GO term. `experiment` and `scoring` fill these
counts, and `metrics` reads them. A histogram has a fixed size, so the predictions of a batch can be
discarded once it is counted. Only the scores of the *tracked* terms are kept, for per-term metrics.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.model import Ontology, Predictions
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays
from graphkit.utils.jit import jit_kernel

# 0.01 to 0.99. This expression reproduces the floating-point rounding of CAFA's evaluator.
SCORE_THRESHOLDS = np.arange(0.01, 1, 0.01)
_THRESHOLDS_PER_UNIT = 100

# Indices into the last axis of `PredictionCounts.histogram`. "Bits" are information accretion.
_STATISTIC_COUNT = 5
PREDICTED_COUNT, TRUE_POSITIVE_COUNT, PREDICTED_BITS, TRUE_POSITIVE_BITS, SCORE_SUM = range(
    _STATISTIC_COUNT
)


def compute_information_accretion(propagated: sparse.csr_array, ontology: Ontology) -> Floats:
    """Return the information accretion of each term, in bits (Clark and Radivojac, 2013).

        IA(t) = -log2 P(protein has t | protein has all parents of t)

    A protein count of zero is replaced by one.

    Args:
        propagated: Annotations of shape (proteins, terms), with all ancestors and the roots.
        ontology: The ontology that indexes the columns of `propagated`.

    Examples:
        In the chain 0 <- 1 <- 2, terms 1 and 2 each have half of their parent's proteins: 1 bit.

        >>> terms = pd.DataFrame({"name": ["root", "child", "grandchild"]})
        >>> links = pd.DataFrame({"child": [1, 2], "parent": [0, 1]})
        >>> ontology = Ontology(terms, links, former_ids=pd.DataFrame(), release="")
        >>> propagated = sparse.csr_array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 0, 0]])
        >>> compute_information_accretion(propagated, ontology).tolist()
        [0.0, 1.0, 1.0]
    """
    term_sizes = np.bincount(propagated.indices, minlength=len(ontology))
    denominators = _count_proteins_with_all_parents(propagated, ontology.parent_matrix, term_sizes)
    return np.log2(np.maximum(denominators, 1) / np.maximum(term_sizes, 1))


def _count_proteins_with_all_parents(
    propagated: sparse.csr_array, parent_matrix: sparse.csr_array, term_sizes: Indices
) -> Indices:
    """Return how many proteins have all parents of each term. A root gets its own size."""
    parent_counts = np.diff(parent_matrix.indptr)
    # With a single parent, the count is that parent's size.
    protein_counts = np.where(parent_counts == 1, parent_matrix @ term_sizes, term_sizes)

    multi_parent_terms = np.flatnonzero(parent_counts > 1)
    # Shape (proteins, multi-parent terms): how many of the term's parents the protein has.
    overlaps = propagated.astype(np.int8) @ parent_matrix[multi_parent_terms].T.astype(np.int8)
    required_overlaps = parent_counts[multi_parent_terms]
    has_all_parents = overlaps.data == required_overlaps[overlaps.indices]
    protein_counts[multi_parent_terms] = np.bincount(
        overlaps.indices[has_all_parents], minlength=len(multi_parent_terms)
    )
    return protein_counts


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """The true terms of the test proteins in one aspect.

    Attributes:
        matrix: Propagated annotations of shape (test proteins, ontology terms), without roots.
        information_accretion: The weight of each ontology term, in bits.
        tracked_terms: Indices of the terms whose scores are all kept, for term-centric metrics.
    """

    matrix: sparse.csr_array
    information_accretion: Floats
    tracked_terms: Indices

    @cached_property
    def is_positive(self) -> Mask:
        """Whether each protein has each term, shape (tracked terms, test proteins)."""
        return self.matrix[:, self.tracked_terms].T.toarray()


@dataclass(frozen=True, eq=False)
class PredictionCounts:
    """One method's predictions for a set of test proteins, reduced to sufficient statistics.

    Attributes:
        histogram: Shape (proteins, thresholds + 1, statistics). Bin k sums the predictions whose
            score reaches exactly k of `SCORE_THRESHOLDS`, so 0.035 is in bin 3. Bin 0 is empty.
        tracked_scores: The raw scores, shape (tracked terms, proteins); 0 for an unscored term.
    """

    histogram: Floats
    tracked_scores: Floats

    @classmethod
    def allocate(cls, ground_truth: GroundTruth) -> PredictionCounts:
        """Return zero counts for all proteins of `ground_truth`, to be filled by `set_rows`."""
        protein_count = ground_truth.matrix.shape[0]
        return cls(
            histogram=np.zeros((protein_count, len(SCORE_THRESHOLDS) + 1, _STATISTIC_COUNT)),
            tracked_scores=np.zeros((len(ground_truth.tracked_terms), protein_count), np.float32),
        )

    @classmethod
    def from_predictions(
        cls, ground_truth: GroundTruth, proteins: Indices, predictions: Predictions
    ) -> PredictionCounts:
        """Count the predictions for one batch of proteins.

        Args:
            ground_truth: The labels of all test proteins.
            proteins: The batch, as indices into the test proteins of `ground_truth`.
            predictions: `scores` of shape (scored terms, batch proteins), and the ontology index
                of each scored term in `terms`.
        """
        scored_index_by_term = np.full(ground_truth.matrix.shape[1], -1, np.int32)
        scored_index_by_term[predictions.terms] = np.arange(len(predictions.terms))
        scores = np.ascontiguousarray(predictions.scores, float)
        histogram = _compute_histogram(
            scores,
            ground_truth.information_accretion[predictions.terms],
            *get_csr_arrays(ground_truth.matrix[proteins]),
            scored_index_by_term,
            SCORE_THRESHOLDS,
        )

        scored_indices = scored_index_by_term[ground_truth.tracked_terms]
        is_scored = scored_indices >= 0
        tracked_scores = np.zeros((len(scored_indices), len(proteins)), np.float32)
        tracked_scores[is_scored] = scores[scored_indices[is_scored]]
        return cls(histogram, tracked_scores)

    def set_rows(self, proteins: Indices, batch: PredictionCounts) -> None:
        """Copy the counts of `batch` to the test proteins at the indices `proteins`."""
        self.histogram[proteins] = batch.histogram
        self.tracked_scores[:, proteins] = batch.tracked_scores


@jit_kernel
def _compute_histogram(
    scores: Floats,
    term_bits: Floats,
    truth_indptr: Indices,
    truth_terms: Indices,
    scored_index_by_term: Indices,
    thresholds: Floats,
) -> Floats:
    """Return the histogram of shape (proteins, thresholds + 1, statistics).

    Args:
        scores: Shape (scored terms, proteins).
        term_bits: The information accretion of each scored term.
        truth_indptr: CSR `indptr` of the proteins' true terms.
        truth_terms: CSR column indices of the proteins' true terms, as ontology indices.
        scored_index_by_term: Each ontology term's index among the scored terms, or -1.
        thresholds: `SCORE_THRESHOLDS`.
    """
    term_count, protein_count = scores.shape
    histogram = np.zeros((protein_count, len(thresholds) + 1, _STATISTIC_COUNT))
    for scored_index in range(term_count):
        for protein in range(protein_count):
            score = scores[scored_index, protein]
            if score >= thresholds[0]:
                bin_index = _find_bin(score, thresholds)
                histogram[protein, bin_index, PREDICTED_COUNT] += 1
                histogram[protein, bin_index, PREDICTED_BITS] += term_bits[scored_index]
                histogram[protein, bin_index, SCORE_SUM] += score

    for protein in range(protein_count):
        for offset in range(truth_indptr[protein], truth_indptr[protein + 1]):
            scored_index = scored_index_by_term[truth_terms[offset]]
            if scored_index >= 0 and scores[scored_index, protein] >= thresholds[0]:
                bin_index = _find_bin(scores[scored_index, protein], thresholds)
                histogram[protein, bin_index, TRUE_POSITIVE_COUNT] += 1
                histogram[protein, bin_index, TRUE_POSITIVE_BITS] += term_bits[scored_index]
    return histogram


@jit_kernel
def _find_bin(score: float, thresholds: Floats) -> int:
    """Return the number of `thresholds` that `score` reaches.

    The thresholds are evenly spaced, so one comparison with the nearest replaces a binary search.

    Examples:
        >>> [_find_bin(score, SCORE_THRESHOLDS) for score in (0.005, 0.01, 0.035, 1.0)]
        [0, 1, 3, 99]
    """
    # The 1-based index of the nearest threshold. A score below it reaches one threshold fewer.
    nearest = min(max(int(score * _THRESHOLDS_PER_UNIT + 0.5), 1), len(thresholds))
    return nearest - (score < thresholds[nearest - 1])
