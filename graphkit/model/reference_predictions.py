"""Predictions that reference datasets make for a dataset's proteins, in one GO aspect.

A *reference* is a dataset of annotated sequences, such as Swiss-Prot, whose terms are transferred
by homology. Each homolog *votes* for its terms with the bit score of its alignment. Term indices
refer to the ontology of the predicted proteins, not to that of the reference.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphkit.model.basis import BASIS_DTYPE, Basis
from graphkit.model.cache import CacheKey
from graphkit.model.labels import Labels
from graphkit.model.queries import Queries
from graphkit.utils.arrays import Floats, Indices, get_sparse_entries
from graphkit.utils.serialization import Serializable


@dataclass(frozen=True, eq=False)
class TransferredScores(Serializable):
    """Matrices of the shape (proteins, ontology terms). `a | b` combines those of two references.

    Attributes:
        scores: The predictions of the references' models.
        votes: The summed bit scores of the homologs that have each term as a training label.
        vote_totals: Each protein's summed bit scores of all its annotated homologs.
        family: The probability that each term is one of the protein's family, under any code.
        basis: The `Basis` flags besides `HOMOLOGS`, which `votes` and `family` imply.
    """

    scores: sparse.csr_array
    votes: sparse.csr_array
    vote_totals: Floats
    family: sparse.csr_array
    basis: sparse.csr_array

    def __getitem__(self, rows: Indices | slice) -> TransferredScores:
        selected = self.map_matrices(lambda matrix: matrix[rows])
        return replace(selected, vote_totals=self.vote_totals[rows])

    def __or__(self, other: TransferredScores) -> TransferredScores:
        return TransferredScores(
            self.scores.maximum(other.scores),
            self.votes + other.votes,
            self.vote_totals + other.vote_totals,
            self.family.maximum(other.family),
            self.basis.maximum(other.basis),
        )

    def map_matrices(
        self, function: Callable[[sparse.csr_array], sparse.csr_array]
    ) -> TransferredScores:
        """Return a copy with `function` applied to each matrix."""
        scores, votes, family, basis = map(
            function, (self.scores, self.votes, self.family, self.basis)
        )
        return TransferredScores(scores, votes, self.vote_totals, family, basis)

    def find_basis(self, rows: Indices, columns: Indices) -> Indices:
        """Return the `Basis` flags of each pair of a row and a column."""
        has_homolog = get_sparse_entries(self.votes + self.family, rows, columns) > 0
        flags = get_sparse_entries(self.basis, rows, columns).astype(BASIS_DTYPE)
        return flags | has_homolog * BASIS_DTYPE(Basis.HOMOLOGS)

    def attach_to_queries(self, queries: Queries, aspect: str) -> Queries:
        """Return `queries` with these rows, one per query, stored for `select_queries`.

        This is for new proteins, which are not in the dataset and so have no row index.
        """
        return queries.with_precomputed(_TransferredScoresKey(aspect), lambda: self)

    def select_queries(self, queries: Queries, labels: Labels) -> TransferredScores:
        """Return the rows of `queries`, restricted to the columns of `labels`.

        New proteins get the rows that are attached to them, or zeros.
        """
        selected = self._select_rows(queries, labels.aspect)
        return selected.map_matrices(lambda matrix: matrix[:, labels.terms])

    def select_family(self, queries: Queries, labels: Labels) -> sparse.csr_array:
        """Return `select_queries(queries, labels).family`, without slicing the other matrices."""
        if queries.is_new:
            return self._select_rows(queries, labels.aspect).family[:, labels.terms]
        return self.family[queries.indices][:, labels.terms]

    def _select_rows(self, queries: Queries, aspect: str) -> TransferredScores:
        if not queries.is_new:
            return self[queries.indices]
        attached_rows = queries.get_precomputed(_TransferredScoresKey(aspect))
        if attached_rows is not None:
            return attached_rows
        return replace(self.map_matrices(queries.select_rows), vote_totals=np.zeros(len(queries)))


@dataclass(frozen=True)
class _TransferredScoresKey(CacheKey[TransferredScores]):
    aspect: str


@dataclass(frozen=True, eq=False)
class ReferencePredictions(Serializable):
    """Transferred scores with their references' labels. `a | b` combines two references.

    Attributes:
        transferred: The scores and votes.
        labels: The labels of the references' proteins, which provide the term frequencies.
        is_probability: Whether the references are large enough for calibrated scores.
        has_inferred_terms: Whether `transferred.family` uses annotations that the scores do not.
    """

    transferred: TransferredScores
    labels: Labels
    is_probability: bool
    has_inferred_terms: bool = False

    def __or__(self, other: ReferencePredictions) -> ReferencePredictions:
        return ReferencePredictions(
            self.transferred | other.transferred,
            self.labels.concat_proteins(other.labels),
            self.is_probability and other.is_probability,
            self.has_inferred_terms or other.has_inferred_terms,
        )

    def add_certain_terms(self, term_matrix: sparse.csr_array) -> ReferencePredictions:
        """Return a copy with a score of 1 and a unanimous vote for the terms in `term_matrix`.

        Args:
            term_matrix: Propagated boolean (proteins, ontology terms) matrix.
        """
        if not term_matrix.nnz:
            return self
        transferred, labels = self.transferred, self.labels
        certain_scores = term_matrix.astype(np.float32)
        # A unanimous vote equals the protein's total, which must be positive even with no homolog.
        vote_totals = np.maximum(transferred.vote_totals, 1)
        votes = transferred.votes
        if not self.is_probability:  # Otherwise the votes only tell which terms a homolog has.
            votes = votes.maximum(sparse.diags_array(vote_totals) @ certain_scores).tocsr()
        transferred = replace(
            transferred,
            scores=transferred.scores.maximum(certain_scores),
            votes=votes,
            vote_totals=vote_totals,
            basis=transferred.basis + certain_scores * int(Basis.ANNOTATION),
        )
        certain_labels = Labels.from_propagated_matrix(term_matrix, labels.ontology, labels.aspect)
        return replace(self, transferred=transferred, labels=labels.add_terms(certain_labels.terms))
