"""Adjustment of scores for a query's inferred annotations and for GO's taxon constraints.

`Method.predict` applies it to a model's raw scores. An *inferred* annotation has a non-experimental
evidence code, such as IEA. A *taxon constraint* states that a term occurs only in, or never in, a
clade. Taxa are NCBI taxon ids.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.methods.annotation_vote import AnnotationVote
from graphkit.methods.taxon_constraints import TaxonConstraints
from graphkit.model import Labels, Queries
from graphkit.model.basis import BASIS_DTYPE, Basis
from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    find_true_cells,
    get_row_indices,
    get_sparse_entries,
)
from graphkit.utils.serialization import Serializable

# The (slope, intercept) that is applied to the logit of a score, by aspect: first for a protein
# without a family in a reference, and then for one with a family, whose scores already reflect much
# of what its inferred annotations say. Those are often derived from a protein's own experiments, so
# their reliability cannot be learned from the training data without leaking labels. The values were
# fitted on time splits, the second ones by `benchmarks/coefficients.py`.
INFERRED_TERM_COEFFICIENTS = {
    "process": ((0.4, 0.5), (0.65, 0.25)),
    "function": ((0.75, 1.1), (0.85, 0.16)),
    "component": ((0.6, 0.4), (0.6, 0.24)),
}
# The same for the remaining terms of a protein that has inferred terms in the aspect.
OTHER_TERM_COEFFICIENTS = {
    "process": ((0.9, -0.5), (0.88, -0.4)),
    "function": ((1.0, -0.4), (0.91, -0.59)),
    "component": ((1.0, -0.2), (1.02, -0.33)),
}
# The score from which an inferred term is rescaled if no other evidence supports it.
_MIN_INFERRED_SCORE = 0.02
# The lowest result, just above the limit of a list, so that an inferred term can always be listed.
_MIN_RAISED_SCORE = 0.11


@dataclass(frozen=True, eq=False)
class Postprocessor(Serializable):
    """Raises the scores of inferred terms, and zeroes the terms that a query's taxon cannot have.

    Attributes:
        inferred_terms: Boolean matrix (proteins, terms) of inferred annotations, or None to
            ignore them.
        ranks_inferred_first: Map inferred terms to [0.5, 1] and the others to [0, 0.5]. This
            replaces the logistic rescaling if the scores are not calibrated probabilities.
        taxon_constraints: The taxon step, or None to apply no constraints.
        annotation_vote: The last step, or None to omit it. It requires `inferred_terms`.
    """

    inferred_terms: sparse.csr_array | None
    ranks_inferred_first: bool
    taxon_constraints: TaxonConstraints | None
    annotation_vote: AnnotationVote | None = None

    @property
    def description_suffix(self) -> str:
        """The text to append to a method's `score_description`."""
        has_inferred_terms = self.inferred_terms is not None and self.inferred_terms.nnz > 0
        if self.ranks_inferred_first and has_inferred_terms:
            return (
                ". For a protein with inferred terms, that is halved, and those terms get 0.5 more"
            )
        return ""

    def adjust_scores(
        self, scores: Floats, queries: Queries, labels: Labels, has_family: Mask
    ) -> None:
        """Adjust `scores`, shape (terms, queries), in place. `has_family` has one value a query."""
        self._apply_inferred_terms(scores, queries, labels.aspect, has_family)
        if self.taxon_constraints:
            self.taxon_constraints.zero_excluded_terms(scores, queries, labels)

    def adjust_propagated_scores(self, scores: Floats, queries: Queries, has_family: Mask) -> None:
        """Apply the annotation vote to the propagated result of `adjust_scores`, in place."""
        if self.annotation_vote is None or self.inferred_terms is None:
            return
        query_terms = queries.select_rows(self.inferred_terms)
        inferred_cells = query_terms.indices, get_row_indices(query_terms)
        min_scores = np.minimum(scores[inferred_cells], _MIN_RAISED_SCORE)
        self.annotation_vote.adjust_scores(scores, queries, has_family)
        scores[inferred_cells] = np.maximum(scores[inferred_cells], min_scores)

    def find_basis(self, queries: Queries, rows: Indices, columns: Indices) -> Indices:
        """Return the `Basis` flags that each pair gets from the query's inferred terms."""
        if self.inferred_terms is None:
            return np.zeros(len(rows), BASIS_DTYPE)
        is_inferred = get_sparse_entries(queries.select_rows(self.inferred_terms), rows, columns)
        flags = is_inferred * BASIS_DTYPE(Basis.ANNOTATION)
        if self.annotation_vote:
            is_supported = self.annotation_vote.match_supported_pairs(queries, rows, columns)
            flags |= is_supported * BASIS_DTYPE(Basis.ASPECTS)
        return flags

    def _apply_inferred_terms(
        self, scores: Floats, queries: Queries, aspect: str, has_family: Mask
    ) -> None:
        if self.inferred_terms is None:
            return
        query_terms = queries.select_rows(self.inferred_terms)
        if not query_terms.nnz:
            return
        has_inferred_terms = np.diff(query_terms.indptr) > 0
        # Cells are (term indices, query indices) into `scores`.
        inferred_cells = query_terms.indices, get_row_indices(query_terms)
        # These cells include the inferred ones, which are overwritten last.
        scored_cells = find_true_cells((scores > 0) & has_inferred_terms)
        inferred_scores = scores[inferred_cells]

        if self.ranks_inferred_first:
            scores[scored_cells] /= 2
            scores[inferred_cells] = (1 + inferred_scores) / 2
            return
        variants = has_family.astype(int)
        slope, intercept = np.array(OTHER_TERM_COEFFICIENTS[aspect])[variants[scored_cells[1]]].T
        scores[scored_cells] = _rescale_logits(scores[scored_cells], slope, intercept)
        coefficients = np.array(INFERRED_TERM_COEFFICIENTS[aspect])
        slope, intercept = coefficients[variants[inferred_cells[1]]].T
        clipped_scores = np.maximum(inferred_scores, _MIN_INFERRED_SCORE)
        raised_scores = _rescale_logits(clipped_scores, slope, intercept)
        scores[inferred_cells] = np.maximum(inferred_scores, raised_scores.clip(_MIN_RAISED_SCORE))


def _rescale_logits(scores: Floats, slope: Floats, intercept: Floats) -> Floats:
    """Return `scores` after an affine map of their logits (Platt scaling).

    Examples:
        >>> _rescale_logits(np.array([0.25, 0.5, 0.75]), slope=2, intercept=0).round(2).tolist()
        [0.1, 0.5, 0.9]
    """
    return expit(slope * logit(np.minimum(scores, 1)) + intercept)
