"""Baseline methods: term frequency, and the two that Chua, Sung and Wong (2007) compare with.

Each scores GO terms for *queries*, the proteins to predict. A *partner* is a protein that interacts
directly with the query. *Leave-one-out* means that the query's own annotations are not counted.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.methods.base import Method
from graphkit.methods.settings import Settings
from graphkit.model import Cache, Labels, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.utils.arrays import Floats, Indices, get_row_indices
from graphkit.utils.jit import jit_kernel

# The statistic of a term that no partner has. Negative statistics are not ranked.
_UNRANKED = -1
# Rounding makes equal chi-square values tie regardless of the order of floating-point operations.
_CHI_SQUARE_DECIMALS = 9


class Frequency(Method):
    """The naive baseline: a term's score is its leave-one-out frequency in the training data."""

    name = "frequency"
    basis = Basis.FREQUENCY
    uses_network = False
    requires_network = False
    score_description = (
        "the fraction of the other annotated proteins with the term; the network plays no part"
    )

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Self:
        return cls(labels, proteome.annotations.build_negated_matrix(labels))

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        return _compute_leave_one_out_frequencies(self.labels, queries)


@dataclass(frozen=True, eq=False)
class NeighborCount(Method):
    """Neighbor counting: terms are ranked by the number of direct partners that have them.

    Attributes:
        adjacency: The unweighted adjacency matrix (proteins, proteins).
    """

    adjacency: sparse.csr_array

    name = "neighbor-count"
    basis = Basis.PARTNERS
    score_description = "1 / rank of the term by the number of direct partners that have it"
    weight_description = "one vote"

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Self:
        edge_count = len(proteome.network.a)
        adjacency = proteome.network.build_matrix(np.ones(edge_count))
        return cls(labels, proteome.annotations.build_negated_matrix(labels), adjacency)

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        partner_counts = self.labels.sum_votes(self.get_partners(queries))
        return compute_reciprocal_ranks(self.compute_statistic(queries, partner_counts))

    def list_supporters(self, query: Queries, columns: Indices) -> pd.DataFrame:
        partners = self.get_partners(query)
        return self.build_supporter_table(columns, partners.indices, partners.data)

    def get_partners(self, queries: Queries) -> sparse.csr_array:
        """Return a matrix (queries, proteins) with 1 at each query's direct partners."""
        if queries.partners is None:  # Only new proteins carry their own edges.
            return queries.select_rows(self.adjacency)
        return (queries.partners > 0).astype(float)

    def compute_statistic(self, queries: Queries, partner_counts: Floats) -> Floats:
        """Return the values by which terms are ranked, negative for terms that no partner has.

        Args:
            queries: The batch being scored.
            partner_counts: The number of partners with each term, shape (terms, queries).
        """
        return np.where(partner_counts > 0, partner_counts, _UNRANKED)


class ChiSquare(NeighborCount):
    """Terms are ranked by (observed - expected)^2 / expected among the direct partners.

    The expected count is the term's frequency times the number of annotated partners.
    """

    name = "chi-square"
    score_description = (
        "1 / rank of the term by the chi-square of its count among the direct partners"
    )

    def compute_statistic(self, queries: Queries, partner_counts: Floats) -> Floats:
        annotated_partner_counts = self.get_partners(queries) @ self.labels.is_annotated
        frequencies = _compute_leave_one_out_frequencies(self.labels, queries)
        expected_counts = frequencies * annotated_partner_counts
        chi_squares = np.divide(
            np.square(partner_counts - expected_counts),
            expected_counts,
            out=np.full_like(partner_counts, _UNRANKED),
            where=partner_counts > 0,
        )
        return chi_squares.round(_CHI_SQUARE_DECIMALS)


def _compute_leave_one_out_frequencies(labels: Labels, queries: Queries) -> Floats:
    """Return term frequencies among the annotated proteins except the query: (terms, queries)."""
    query_labels = queries.select_rows(labels.matrix)
    is_query_annotated = np.diff(query_labels.indptr) > 0
    other_protein_counts = np.maximum(labels.is_annotated.sum() - is_query_annotated, 1)
    frequencies = np.repeat(labels.protein_counts[:, None].astype(float), len(queries), axis=1)
    frequencies[query_labels.indices, get_row_indices(query_labels)] -= 1
    frequencies /= other_protein_counts
    return frequencies


@jit_kernel
def compute_reciprocal_ranks(statistic: Floats) -> Floats:
    """Return 1 / rank of each term per protein, in descending order of `statistic`.

    Ties share their best rank, and negative values score zero.

    Args:
        statistic: Shape (terms, proteins), which is also the shape of the result.

    Examples:
        >>> statistic = np.array([[5.0], [5.0], [2.0], [-1.0]])
        >>> compute_reciprocal_ranks(statistic).round(2).tolist()
        [[1.0], [1.0], [0.33], [0.0]]
    """
    term_count, protein_count = statistic.shape
    # Collect each protein's rankable terms in one row-major pass.
    ranked_terms = np.empty((protein_count, term_count), np.int32)
    ranked_counts = np.zeros(protein_count, np.int64)
    for term in range(term_count):
        for protein in range(protein_count):
            if statistic[term, protein] >= 0:
                ranked_terms[protein, ranked_counts[protein]] = term
                ranked_counts[protein] += 1

    scores = np.zeros((term_count, protein_count))
    for protein in range(protein_count):
        terms = ranked_terms[protein, : ranked_counts[protein]]
        sort_keys = -statistic[:, protein][terms]
        rank, previous_key = 0, np.inf
        for position, index in enumerate(np.argsort(sort_keys)):
            if sort_keys[index] != previous_key:
                rank, previous_key = position + 1, sort_keys[index]
            scores[terms[index], protein] = 1 / rank
    return scores
