"""The prior over hypotheses that follows from a target's annotations in another aspect.

In the Bayesian method GFL, a *hypothesis* states that one GO term best describes the *target*
protein. The target's terms in another aspect make some hypotheses more probable: a nuclear protein
is more likely to take part in transcription. A *primary* annotation is one as it was stated, before
propagation to ancestor terms.
"""

import numpy as np
from scipy import sparse

from graphkit.methods.gfl.hypotheses import Hypotheses, get_primary_labels
from graphkit.model import Annotations
from graphkit.utils.arrays import Floats, Indices, build_incidence_matrix, get_row_indices

# Keeps a combination of term and hypothesis that no organism has from being impossible.
UNSEEN_PSEUDOCOUNT = 2
# Prevents a division by zero for a term, or a whole aspect, with no counts.
_EPSILON = 1e-9


class CoAnnotationPrior:
    """The ratio P(t | h) / P(t) for each hypothesis h and each term t of another aspect.

        ratio(t, h) = (N(t, h) / P(t) + pseudocount) / (N(h) + pseudocount)

    N counts the proteins that are annotated in both aspects, in the organism where it is highest.

    Args:
        hypotheses: The hypotheses about the predicted aspect.
        organisms: The annotations of each organism.
        aspect: The other aspect.
    """

    def __init__(self, hypotheses: Hypotheses, organisms: list[Annotations], aspect: str) -> None:
        self._hypotheses = hypotheses
        # Per organism, matrices (ontology terms, proteins) and (proteins, hypotheses).
        self._organism_matrices = []
        shape = len(hypotheses.ontology), len(hypotheses)
        cooccurrence = sparse.csr_array(shape, dtype=np.float32)
        for organism in organisms:
            labels = organism.get_labels(aspect).expand_to_ontology().astype(np.float32)
            weights = hypotheses.compute_annotation_weights(organism)
            has_both = (np.diff(labels.indptr) > 0) & (np.diff(weights.indptr) > 0)
            self._organism_matrices.append((labels[has_both].T.tocsr(), weights[has_both]))
            cooccurrence = cooccurrence + get_primary_labels(organism, aspect).T @ weights
        self._substitutions = _build_substitution_matrix(cooccurrence.tocsr(), hypotheses)

    def compute_log_prior(self, primary_labels: sparse.csr_array) -> Floats:
        """Return the mean log-ratio over each target's terms, shape (targets, hypotheses).

        The mean replaces the sum because a protein's terms are far from independent.

        Args:
            primary_labels: The targets' annotations in the other aspect, shape
                (targets, ontology terms).
        """
        target_terms = primary_labels @ self._substitutions
        terms = np.unique(target_terms.indices)
        joint_counts, hypothesis_counts = self._count_proteins(terms)
        log_ratios = _compute_log_ratios(joint_counts, hypothesis_counts)

        # Each of a target's n terms gets the weight 1 / n.
        term_weights = target_terms[:, terms].astype(np.float32)
        term_weights.data /= np.diff(term_weights.indptr)[get_row_indices(term_weights)]
        return term_weights @ log_ratios

    def _count_proteins(self, terms: Indices) -> tuple[Floats, Floats]:
        """Return N(t, h), shape (terms, hypotheses), and N(h)."""
        # Spreads an annotation over the hypotheses that it can stand for: itself and descendants.
        distributions = self._hypotheses.distributions
        joint_counts = np.zeros((len(terms), len(self._hypotheses)), np.float32)
        hypothesis_counts = np.zeros(len(self._hypotheses))
        for term_proteins, weights in self._organism_matrices:
            organism_counts = (term_proteins[terms] @ weights @ distributions).toarray()
            organism_totals = weights.sum(axis=0) @ distributions
            np.maximum(joint_counts, organism_counts, out=joint_counts)
            np.maximum(hypothesis_counts, organism_totals, out=hypothesis_counts)
        return joint_counts, hypothesis_counts


def _compute_log_ratios(joint_counts: Floats, hypothesis_counts: Floats) -> Floats:
    """Return log ratio(t, h) from N(t, h) and N(h), shape (terms, hypotheses).

    Examples:
        A term occurs in all 8 proteins of one hypothesis and in none of the other's 8:

        >>> log_ratios = _compute_log_ratios(np.array([[8.0, 0.0]]), np.array([8.0, 8.0]))
        >>> np.exp(log_ratios, dtype=float).round(2).tolist()
        [[1.8, 0.2]]
    """
    term_counts = joint_counts.sum(axis=1)
    term_probabilities = (term_counts[:, None] + _EPSILON) / (hypothesis_counts.sum() + _EPSILON)
    numerators = joint_counts / term_probabilities + UNSEEN_PSEUDOCOUNT
    denominators = hypothesis_counts + UNSEEN_PSEUDOCOUNT
    log_ratios = np.log(numerators / denominators).astype(np.float32)
    log_ratios[term_counts == 0] = 0  # A term with no counts leaves the prior unchanged.
    return log_ratios


def _build_substitution_matrix(
    cooccurrence: sparse.csr_array, hypotheses: Hypotheses
) -> sparse.csr_array:
    """Return a matrix (terms, terms) that replaces one-to-one terms by their parents.

    A term is one-to-one if it co-occurs with a single hypothesis that co-occurs with no other
    term. It then only restates that hypothesis. Every other term maps to itself.

    Args:
        cooccurrence: Primary annotations on the same protein, shape (ontology terms, hypotheses).
        hypotheses: The hypotheses.
    """
    term_count = cooccurrence.shape[0]
    terms_with_one_hypothesis = np.flatnonzero(np.diff(cooccurrence.indptr) == 1)
    paired_hypotheses = cooccurrence.indices[cooccurrence.indptr[terms_with_one_hypothesis]]
    terms_per_hypothesis = np.bincount(cooccurrence.indices, minlength=len(hypotheses))
    replaced = terms_with_one_hypothesis[terms_per_hypothesis[paired_hypotheses] == 1]
    unchanged = np.setdiff1d(np.arange(term_count), replaced)

    shape = term_count, term_count
    parents = build_incidence_matrix(replaced, replaced, shape) @ hypotheses.ontology.parent_matrix
    return build_incidence_matrix(unchanged, unchanged, shape) + parents
