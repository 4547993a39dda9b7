"""The training labels of one GO aspect (subontology), as a protein-by-term matrix.

Labels are *propagated*: a protein that has a term also has all of that term's ancestors. Methods
score a query protein by *votes*: each annotated protein adds its weight for that query, such as its
similarity, to each of its own terms.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.model.ontology import Ontology
from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    build_incidence_matrix,
    get_csr_arrays,
    get_row_indices,
    invert_index,
)
from graphkit.utils.jit import jit_kernel
from graphkit.utils.serialization import Serializable


@dataclass(frozen=True, eq=False)
class Labels(Serializable):
    """A protein-by-term label matrix, restricted to the non-root terms that are in use.

    A *term* is an index into the ontology, and a *column* is an index into `terms`.

    Attributes:
        matrix: Boolean (proteins, columns) matrix, propagated to all ancestors.
        terms: The term of each column, ascending, so that parents precede their children.
        ontology: The ontology that `terms` indexes.
        aspect: The aspect of all the terms.

    Examples:
        >>> terms = pd.DataFrame({"name": ["root", "unused", "repair"], "level": [0, 1, 1]})
        >>> ontology = Ontology(terms, pd.DataFrame(), pd.DataFrame(), release="")
        >>> matrix = sparse.csr_array([[True, False, True], [False, False, False]])
        >>> labels = Labels.from_propagated_matrix(matrix, ontology, aspect="process")
        >>> labels.terms.tolist(), labels.matrix.toarray().tolist()
        ([2], [[True], [False]])
    """

    matrix: sparse.csr_array
    terms: Indices
    ontology: Ontology
    aspect: str

    @classmethod
    def from_propagated_matrix(
        cls, propagated_matrix: sparse.csr_array, ontology: Ontology, aspect: str
    ) -> Labels:
        """Create labels from a propagated (proteins, ontology terms) matrix."""
        is_used = np.bincount(propagated_matrix.indices, minlength=len(ontology)) > 0
        terms = np.flatnonzero(is_used & (ontology.terms.level.to_numpy() > 0))
        matrix = propagated_matrix[:, terms]
        matrix.sort_indices()
        return cls(matrix, terms, ontology, aspect)

    @cached_property
    def is_annotated(self) -> Mask:
        """Mask of the proteins that have at least one label."""
        return np.diff(self.matrix.indptr) > 0

    @cached_property
    def protein_counts(self) -> Indices:
        """The number of proteins in each column."""
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    @cached_property
    def term_frequencies(self) -> Floats:
        """The fraction of the annotated proteins in each column."""
        return self.protein_counts / max(self.is_annotated.sum(), 1)

    @cached_property
    def levels(self) -> Indices:
        """The shortest distance of each column's term from the root."""
        return self.ontology.terms.level.to_numpy()[self.terms]

    @cached_property
    def parent_matrix(self) -> sparse.csr_array:
        """Boolean (columns, columns) matrix that is true at `[child, parent]`."""
        return self.ontology.parent_matrix[self.terms][:, self.terms]

    @cached_property
    def ancestor_matrix(self) -> sparse.csr_array:
        """The reflexive transitive closure of `parent_matrix`."""
        return self.ontology.get_ancestor_matrix(self.terms)[:, self.terms]

    def find_columns(self, terms: Indices) -> Indices:
        """Return the column of each term, or -1 if it has none or is -1 itself."""
        return invert_index(self.terms, len(self.ontology))[terms]

    def find_frequencies(self, terms: Indices) -> Floats:
        """Return the frequency of each term, which is 0 if it has no column."""
        return np.append(self.term_frequencies, 0)[self.find_columns(terms)]

    def find_informative_columns(self, min_protein_count: int) -> Indices:
        """Return the columns with at least `min_protein_count` proteins and no such child."""
        is_large = self.protein_counts >= min_protein_count
        has_large_child = self.parent_matrix.T @ is_large
        return np.flatnonzero(is_large & ~has_large_child)

    def propagate_scores(self, scores: Floats) -> Floats:
        """Raise each term's score to the maximum of its descendants' (the true path rule).

        Args:
            scores: Array of shape (columns, queries). It is modified in place and returned.
        """
        _propagate_scores(scores, *get_csr_arrays(self.parent_matrix))
        return scores

    def add_terms(self, terms: Indices) -> Labels:
        """Return labels that also have columns for `terms`, which must include their ancestors."""
        all_terms = np.union1d(self.terms, terms)
        if len(all_terms) == len(self.terms):
            return self
        matrix = self.expand_to_ontology()[:, all_terms]
        return Labels(matrix, all_terms, self.ontology, self.aspect)

    def concat_proteins(self, other: Labels) -> Labels:
        """Return these labels followed by the rows of `other`, over the union of their terms."""
        first, second = self.add_terms(other.terms), other.add_terms(self.terms)
        matrix = sparse.vstack([first.matrix, second.matrix], format="csr")
        return Labels(matrix, first.terms, self.ontology, self.aspect)

    def expand_to_ontology(self) -> sparse.csr_array:
        """Return `matrix` with a column for every term of the ontology."""
        matrix = self.matrix
        shape = matrix.shape[0], len(self.ontology)
        return sparse.csr_array((matrix.data, self.terms[matrix.indices], matrix.indptr), shape)

    def sum_votes(self, weights: sparse.csr_array) -> Floats:
        """Return the summed weight of the proteins that have each term: `(weights @ matrix).T`.

        Args:
            weights: (queries, proteins) matrix. Batches of a few dozen queries are fastest.

        Returns:
            Dense array of shape (columns, queries).
        """
        weight_values = weights.data.astype(float, copy=False)
        return _sum_votes(*get_csr_arrays(weights), weight_values, *self._delta_encoding)

    @cached_property
    def _delta_encoding(self) -> tuple[Indices, Indices, Indices]:
        """`matrix` with each column stored as its difference from its largest child's.

        A term's vote is its largest child's plus that of the few proteins that the child lacks,
        which takes about a third of the additions.

        Returns:
            The CSR arrays of the differences, and each column's largest child (-1 for a leaf).
        """
        largest_children = self._find_largest_children()
        inner_columns = np.flatnonzero(largest_children >= 0)
        # Multiplying by this matrix copies each largest child's column to that of its parent.
        child_to_parent = build_incidence_matrix(
            largest_children[inner_columns], inner_columns, self.parent_matrix.shape
        )
        inherited_matrix = self.matrix @ child_to_parent
        delta_indptr, delta_columns = get_csr_arrays(self.matrix > inherited_matrix)
        return delta_indptr, delta_columns, largest_children

    def _find_largest_children(self) -> Indices:
        """Return each column's child with the most proteins, or -1 for a leaf."""
        children, parents = get_row_indices(self.parent_matrix), self.parent_matrix.indices
        order = np.argsort(self.protein_counts[children], stable=True)
        largest_children = np.full(len(self.terms), -1)
        largest_children[parents[order]] = children[order]  # The last assignment wins.
        return largest_children


@jit_kernel
def _propagate_scores(scores: Floats, parent_indptr: Indices, parents: Indices) -> None:
    """Max-propagate (columns, queries) `scores` up the DAG, in reverse topological order."""
    for child in range(len(scores) - 1, -1, -1):
        child_scores = scores[child]
        for entry in range(parent_indptr[child], parent_indptr[child + 1]):
            parent_scores = scores[parents[entry]]
            for query in range(len(child_scores)):
                parent_scores[query] = max(parent_scores[query], child_scores[query])


@jit_kernel
def _sum_votes(
    weight_indptr: Indices,
    voters: Indices,
    weights: Floats,
    delta_indptr: Indices,
    delta_columns: Indices,
    largest_children: Indices,
) -> Floats:
    """Multiply two sparse matrices into a dense (columns, queries) array.

    The first three arguments are the (queries, proteins) weights in CSR form, and the last three
    are `Labels._delta_encoding`.
    """
    query_count, protein_count = len(weight_indptr) - 1, len(delta_indptr) - 1

    # Transpose the weights to dense (voters, queries), so that the inner loops vectorise.
    voter_rows = np.full(protein_count, -1, np.int32)
    voter_count = 0
    for voter in voters:
        if voter_rows[voter] < 0:
            voter_rows[voter] = voter_count
            voter_count += 1
    dense_weights = np.zeros((voter_count, query_count))
    for query in range(query_count):
        for entry in range(weight_indptr[query], weight_indptr[query + 1]):
            dense_weights[voter_rows[voters[entry]], query] += weights[entry]

    totals = np.zeros((len(largest_children), query_count))
    for voter in range(protein_count):
        if voter_rows[voter] >= 0:
            voter_weights = dense_weights[voter_rows[voter]]
            for entry in range(delta_indptr[voter], delta_indptr[voter + 1]):
                column_totals = totals[delta_columns[entry]]
                for query in range(query_count):
                    column_totals[query] += voter_weights[query]

    # Undo the delta encoding, children first.
    for column in range(len(largest_children) - 1, -1, -1):
        if largest_children[column] >= 0:
            column_totals, child_totals = totals[column], totals[largest_children[column]]
            for query in range(query_count):
                column_totals[query] += child_totals[query]
    return totals
