"""Annotation transfer by homology: a vote of the homologs, weighted by bit score.

A *hit* is an alignment of a query protein with another sequence, and its *bit score* measures
their similarity. A *homolog* is a hit with an E-value of at most `MAX_HOMOLOG_EVALUE`. A
*reference* is another dataset of annotated sequences, such as Swiss-Prot.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from graphkit.evidence.alignment.homologs import (
    MAX_HOMOLOG_EVALUE,
    HomologHits,
    get_precomputed_homologs,
    precompute_homologs,
)
from graphkit.evidence.homology import ensure_hits
from graphkit.methods.base import Method
from graphkit.methods.settings import Settings
from graphkit.model import Cache, Labels, Proteome, Queries, Sequences
from graphkit.model.basis import Basis
from graphkit.model.reference_predictions import TransferredScores
from graphkit.utils.arrays import Floats, get_row_indices


@dataclass(frozen=True, eq=False)
class Homologs(Method):
    """A bit-score-weighted vote of the homologs in the dataset and in its references.

        score(u, t) = (bit scores of u's homologs with term t) / (those of all annotated homologs)

    Attributes:
        training_hits: The alignments among the training proteins, or None if there are none.
        sequences: The training sequences, against which new proteins are searched.
        transferred_scores: The votes of the homologs in reference datasets, if there are any.
        reference_labels: Their labels if the dataset has none, which give the terms' frequencies.
    """

    training_hits: HomologHits | None
    sequences: Sequences | None
    transferred_scores: TransferredScores | None
    reference_labels: Labels | None = None

    name = "homologs"
    basis = Basis.HOMOLOGS
    uses_network = False
    requires_network = False
    uses_sequences = True
    requires_sequences = True
    is_local = False
    is_default_baseline = True
    score_description = (
        "the fraction of the homologs that have the term, each weighted by its bit score"
    )
    weight_description = "its bit score"

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Self:
        transferred_scores = reference_labels = None
        if reference_predictions := proteome.reference_predictions.get(labels.aspect):
            labels = labels.add_terms(reference_predictions.labels.terms)
            transferred_scores = reference_predictions.transferred
            reference_labels = None if labels.is_annotated.any() else reference_predictions.labels

        training_hits = sequences = None
        if labels.is_annotated.any() and (hits := ensure_hits(proteome, cache).hits):
            protein_count = len(proteome.proteins)
            training_hits = HomologHits.from_hits(hits, protein_count, protein_count)
            sequences = proteome.sequences

        negated_terms = proteome.annotations.build_negated_matrix(labels)
        return cls(
            labels, negated_terms, training_hits, sequences, transferred_scores, reference_labels
        )

    @cached_property
    def background_labels(self) -> Labels:
        if self.reference_labels is None:
            return self.labels
        return self.labels.concat_proteins(self.reference_labels)

    def prepare_queries(self, queries: Queries, min_score: float = 0) -> Queries:
        return precompute_homologs(queries, self.sequences)

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        votes, vote_totals = sum_bit_scores(self.compute_neighbor_weights(queries), self.labels)
        if self.transferred_scores:
            transferred = self.transferred_scores.select_queries(queries, self.labels)
            votes = votes + transferred.votes
            vote_totals = vote_totals + transferred.vote_totals
        query_indices = get_row_indices(votes)
        scores = np.zeros((len(self.labels.terms), len(queries)))
        scores[votes.indices, query_indices] = votes.data / vote_totals[query_indices]
        return np.minimum(scores, 1, out=scores)  # Rounding can push a ratio above 1.

    def compute_neighbor_weights(self, queries: Queries) -> sparse.csr_array:
        """Return the bit scores of each query's homologs in the dataset: (queries, proteins)."""
        # `prepare_queries` searched for new proteins. Training proteins were aligned in `fit`.
        if self.training_hits and not queries.is_new:
            return build_bit_score_matrix(self.training_hits[queries.indices])
        homologs = get_precomputed_homologs(queries, self.sequences)
        if homologs is None:
            return super().compute_neighbor_weights(queries)
        return build_bit_score_matrix(homologs)


def build_bit_score_matrix(homologs: HomologHits) -> sparse.csr_array:
    """Return the bit scores of the significant hits as a matrix (queries, proteins)."""
    is_significant = homologs.hits.evalue <= MAX_HOMOLOG_EVALUE
    # `eliminate_zeros` works in place, and the matrix shares its index arrays with `homologs`.
    bit_scores = homologs.build_matrix(homologs.hits.bit_scores * is_significant).copy()
    bit_scores.eliminate_zeros()
    return bit_scores


def sum_bit_scores(bit_scores: sparse.csr_array, labels: Labels) -> tuple[sparse.csr_array, Floats]:
    """Return the numerators and denominators of the homolog vote.

    Args:
        bit_scores: Shape (queries, proteins).
        labels: The labels of those proteins.

    Returns:
        The summed bit scores of the homologs with each term, shape (queries, terms), and those of
        all annotated homologs, shape (queries,).
    """
    return bit_scores @ labels.matrix, bit_scores @ labels.is_annotated
