"""A vote of the studied proteins whose inferred annotations resemble an unstudied protein's.

Most unstudied proteins have *inferred* (curated or electronic) terms, such as "mitochondrion" and
"methyltransferase activity". The studied proteins with similar inferred terms, in all three
aspects, show which of those terms experiments tend to confirm, and what else they find. Classifiers
cannot learn the weight of this vote, because a studied protein's inferred terms are often copied
from its own experiments. So `benchmarks/coefficients.py` fits it on time splits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Annotations, Labels, Queries
from graphkit.utils.arrays import Floats, Indices, Mask, find_true_cells, get_sparse_entries
from graphkit.utils.serialization import Serializable

# The coefficients of logit(score), sqrt(vote) and 1: first for a protein without a family in a
# reference, and then for one with a family, whose score already reflects much of the vote.
COEFFICIENTS = (0.5, 3.65, -2.4), (0.7, 1.76, -1.19)

_VOTER_COUNT = 40
_MIN_SUPPORTER_COSINE = 0.25  # A voter that is less similar is no basis for listing a term.
# A more frequent term says little about similarity, and would make the product of vectors dense.
_MAX_TERM_FREQUENCY = 1 / 8
# Added to the voters' total weight, so that a few dissimilar ones give a small vote.
_PSEUDOCOUNT = 0.05
_MAX_SCORE = 0.997  # keeps the logit finite


@dataclass(frozen=True, eq=False)
class AnnotationVote(Serializable):
    """The vote in one aspect.

    Attributes:
        vectors: Each protein's inferred terms, weighted by their information content and scaled to
            unit length, shape (proteins, ontology terms).
        labels: The labels with which studied proteins vote.
    """

    vectors: sparse.csr_array
    labels: Labels

    @classmethod
    def fit(cls, annotations: Annotations, labels: Labels) -> AnnotationVote:
        """Build the vectors from the inferred rows of `annotations`."""
        vectors = annotations.build_propagated_matrix(annotations.is_inferred).astype(np.float32)
        protein_count = np.count_nonzero(np.diff(vectors.indptr))
        frequencies = vectors.sum(axis=0)[vectors.indices] / protein_count
        vectors.data *= -np.log(frequencies) * (frequencies <= _MAX_TERM_FREQUENCY)
        vectors.eliminate_zeros()
        norms = np.sqrt(vectors.power(2).sum(axis=1))
        vectors.data /= np.repeat(norms, np.diff(vectors.indptr))
        return cls(vectors, labels)

    def match_queries(self, queries: Queries) -> Mask:
        """Return a mask of the queries that have a vector and no label."""
        has_vector = np.diff(queries.select_rows(self.vectors).indptr) > 0
        return has_vector & ~self.labels.is_annotated[queries.indices]

    def compute_weights(self, queries: Queries) -> sparse.csr_array:
        """Return each voter's fraction of the vote, shape (queries, proteins)."""
        weights = self._find_voters(queries).power(2)
        return sparse.diags_array(1 / (weights.sum(axis=1) + _PSEUDOCOUNT)) @ weights

    def compute_votes(self, queries: Queries) -> Floats:
        """Return the fraction of the vote that each term gets, shape (terms, queries)."""
        return self.labels.sum_votes(self.compute_weights(queries))

    def match_supported_pairs(self, queries: Queries, rows: Indices, columns: Indices) -> Mask:
        """Return whether a very similar voter of the query `rows[i]` has the term `columns[i]`."""
        is_similar = self._find_voters(queries) >= _MIN_SUPPORTER_COSINE
        return get_sparse_entries(is_similar @ self.labels.matrix, rows, columns) > 0

    def adjust_scores(self, scores: Floats, queries: Queries, has_family: Mask) -> None:
        """Combine propagated `scores`, shape (terms, queries), with the vote in place.

        A zero stays zero, and no term comes to score higher than its ancestors.
        """
        rows = np.flatnonzero(self.match_queries(queries))
        if not len(rows):
            return
        columns, row_indices = find_true_cells((scores > 0)[:, rows])
        votes = self.compute_votes(queries[rows])[columns, row_indices]
        cells = columns, rows[row_indices]
        coefficients = np.array(COEFFICIENTS)[has_family[cells[1]].astype(int)]
        scores[cells] = expit((compute_vote_features(scores[cells], votes) * coefficients).sum(1))

    def _find_voters(self, queries: Queries) -> sparse.csr_array:
        """Return the cosines of each unstudied query's voters, shape (queries, proteins)."""
        row_filter = sparse.diags_array(self.match_queries(queries).astype(np.float32))
        vectors = row_filter @ queries.select_rows(self.vectors)
        return keep_top_k(vectors @ self._voter_vectors, _VOTER_COUNT)

    @cached_property
    def _voter_vectors(self) -> sparse.csr_array:
        """The vectors of the proteins that have labels, shape (ontology terms, proteins)."""
        is_voter = sparse.diags_array(self.labels.is_annotated.astype(np.float32))
        return (is_voter @ self.vectors).T.tocsr()


def compute_vote_features(scores: Floats, votes: Floats) -> Floats:
    """Return for each pair the values that `COEFFICIENTS` weight.

    Examples:
        >>> compute_vote_features(np.array([0.5]), np.array([0.25])).tolist()
        [[0.0, 0.5, 1.0]]
    """
    logits = logit(np.minimum(scores, _MAX_SCORE))
    return np.column_stack([logits, np.sqrt(votes), np.ones(len(votes))])
