"""GFL's hypotheses: the mutually exclusive descriptions of a protein.

GFL (Generalized Functional Linkages) is a Bayesian classifier, and each of its hypotheses states
that one GO term best describes the protein. A *primary* annotation is one as it was stated, before
propagation to ancestor terms. InterPro is a hierarchy of protein families with their GO terms.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.model import Annotations, Labels, Ontology
from graphkit.model.proteome import InterPro
from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    build_incidence_matrix,
    get_csr_arrays,
    get_row_indices,
)
from graphkit.utils.jit import jit_kernel

# The bins of the similarity of two terms. Few enough that each has linked protein pairs at every
# link strength.
SIMILARITY_BIN_COUNT = 10
# Equals the estimate for a term of which InterPro has no case.
DEFAULT_UNKNOWN_PROBABILITY = 0.5
# Prevents a division by zero if every term has the frequency 1, and so no information.
_MIN_INFORMATION = 1e-9
# Keeps a rounding error from moving a term to the next similarity bin.
_BIN_TOLERANCE = 1e-9


class Hypotheses:
    """One hypothesis for each term that is a primary (direct) annotation in any organism.

    The hypothesis of a term that has others below it is the paper's "conditional unknown": this
    term, and nothing more specific.

    Args:
        organisms: The annotations of each organism, all in the same ontology.
        aspect: The GO aspect to predict.
        unknown_probabilities: For each ontology term, the probability that no more specific term
            fits a protein that is annotated with it.

    Attributes:
        ontology: The ontology of the terms.
        aspect: Their aspect.
        terms: Each hypothesis's term index, in ascending order, so ancestors come first.
        frequencies: The fraction of all primary annotations that are to each hypothesis's term.
        ancestor_matrix: Boolean, shape (hypotheses, ontology terms), true at each hypothesis's
            term and its ancestors.
        is_unknown: Whether each hypothesis is a conditional unknown.
        distributions: Shape (hypotheses, hypotheses). Row i is the distribution of the true
            hypothesis of a protein that is annotated with term i.
    """

    def __init__(
        self, organisms: list[Annotations], aspect: str, unknown_probabilities: Floats
    ) -> None:
        self.ontology: Ontology = organisms[0].ontology
        self.aspect = aspect
        self._primary_labels = sparse.vstack(
            [get_primary_labels(organism, aspect) for organism in organisms], format="csr"
        )
        counts = np.bincount(self._primary_labels.indices, minlength=len(self.ontology))
        self.terms: Indices = np.flatnonzero(counts)
        self.frequencies: Floats = counts[self.terms] / max(float(counts.sum()), 1)
        self.ancestor_matrix = self.ontology.get_ancestor_matrix(self.terms)

        # Ancestors come first, so the strict lower triangle holds each term's proper ancestors.
        ancestors = sparse.tril(self.ancestor_matrix[:, self.terms], k=-1, format="csr")
        self.distributions, self.is_unknown = _build_distributions(
            ancestors, self.frequencies, unknown_probabilities[self.terms]
        )

    def __len__(self) -> int:
        return len(self.terms)

    def get_class_membership(self, classes: Indices) -> sparse.csr_array:
        """Return the most specific classes of each hypothesis: boolean (hypotheses, classes).

        Args:
            classes: Term indices in ascending order. They can be nested, as in a GO slim.
        """
        is_within = self.ancestor_matrix[:, classes]
        class_ancestors = self.ontology.get_ancestor_matrix(classes)[:, classes]
        is_within_subclass = is_within @ sparse.tril(class_ancestors, k=-1, format="csr")
        return is_within > is_within_subclass  # On booleans, > is "and not".

    def compute_annotation_weights(self, annotations: Annotations) -> sparse.csr_array:
        """Return 1 / n at each of a protein's n primary annotations: (proteins, hypotheses)."""
        weights = get_primary_labels(annotations, self.aspect)[:, self.terms].astype(np.float32)
        weights.data /= np.diff(weights.indptr)[get_row_indices(weights)]
        return weights

    @cached_property
    def similarity_bins(self) -> Indices:
        """The binned Resnik similarity, shape (hypotheses, hypotheses).

        It is the information content of the most informative common ancestor of the two terms.
        """
        propagated = self._primary_labels[:, self.terms] @ self.ancestor_matrix
        labels = Labels.from_propagated_matrix(propagated, self.ontology, self.aspect)
        descendant_hypotheses = self.ancestor_matrix[:, labels.terms].T.tocsr()
        similarity_bins = _compute_resnik_similarities(
            _bin_information_content(labels.term_frequencies),
            *get_csr_arrays(labels.parent_matrix),
            *get_csr_arrays(descendant_hypotheses),
            len(self),
        )
        return similarity_bins[np.searchsorted(labels.terms, self.terms)]


def get_primary_labels(annotations: Annotations, aspect: str) -> sparse.csr_array:
    """Return the training annotations of `aspect`, not propagated: (proteins, ontology terms)."""
    is_label = annotations.match_evidence(annotations.training_codes)
    return annotations.build_direct_matrix(is_label & annotations.match_aspect(aspect))


def estimate_unknown_probabilities(ontology: Ontology, interpro: InterPro | None) -> Floats:
    """Return, for each term, the probability that no more specific term fits a protein with it.

    A case is an InterPro subfamily whose parent family maps to the term, and which itself maps to
    the term or to a descendant. The estimate is the fraction of cases that map only to the term,
    with Laplace smoothing.
    """
    if interpro is None:
        return np.full(len(ontology), DEFAULT_UNKNOWN_PROBABILITY)
    cases = _find_subfamily_cases(ontology, interpro)
    same_term_counts = np.bincount(cases.term, cases.is_same_term, minlength=len(ontology))
    case_counts = np.bincount(cases.term, minlength=len(ontology))
    return (same_term_counts + 1) / (case_counts + 2)


def _find_subfamily_cases(ontology: Ontology, interpro: InterPro) -> pd.DataFrame:
    """Return the cases of `estimate_unknown_probabilities`: `term`, `child` and `is_same_term`."""
    entry_terms = pd.DataFrame(
        {"entry": interpro.terms.entry, "term": ontology.find_indices(interpro.terms.term)}
    )
    # A row per parent family's term (`term`) and subfamily's term (`term_of_child`).
    pairs = interpro.tree.merge(entry_terms, left_on="parent", right_on="entry")
    pairs = pairs.merge(entry_terms, left_on="child", right_on="entry", suffixes=("", "_of_child"))

    child_ancestors = ontology.get_ancestor_matrix(pairs.term_of_child.to_numpy())
    parent_terms = build_incidence_matrix(np.arange(len(pairs)), pairs.term, child_ancestors.shape)
    is_case = child_ancestors.multiply(parent_terms).sum(axis=1) > 0
    pairs = pairs.assign(is_same_term=pairs.term == pairs.term_of_child)[is_case]
    return pairs.groupby(["term", "child"], as_index=False).is_same_term.all()


def _build_distributions(
    ancestors: sparse.csr_array, frequencies: Floats, unknown_probabilities: Floats
) -> tuple[sparse.csr_array, Mask]:
    """Return `Hypotheses.distributions` and `Hypotheses.is_unknown`.

    Examples:
        Term 0 keeps its unknown probability, and its two children share the rest by frequency:

        >>> ancestors = sparse.csr_array([[0, 0, 0], [1, 0, 0], [1, 0, 0]], dtype=bool)
        >>> frequencies = np.array([0.2, 0.6, 0.2])
        >>> distributions, _ = _build_distributions(ancestors, frequencies, np.full(3, 0.5))
        >>> distributions.toarray().tolist()
        [[0.5, 0.375, 0.125], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    shape = ancestors.shape
    descendants = ancestors.T.tocsr() @ sparse.diags_array(frequencies, shape=shape)
    descendant_totals = descendants.sum(axis=1)
    is_unknown = descendant_totals > 0
    diagonal = np.where(is_unknown, unknown_probabilities, 1)
    rows = get_row_indices(descendants)
    descendants.data *= (1 - diagonal)[rows] / descendant_totals[rows]
    distributions = descendants + sparse.diags_array(diagonal, shape=shape)
    return distributions.tocsr().astype(np.float32), is_unknown


def _bin_information_content(frequencies: Floats) -> Indices:
    """Scale -log(frequency) so that the rarest term is in the last bin, and round it up."""
    information = -np.log(frequencies)
    relative_information = information / max(information.max(initial=0), _MIN_INFORMATION)
    bins = np.ceil(relative_information * (SIMILARITY_BIN_COUNT - 1) - _BIN_TOLERANCE)
    return bins.astype(np.uint8)


@jit_kernel
def _compute_resnik_similarities(
    term_bins: Indices,
    parent_indptr: Indices,
    parent_terms: Indices,
    descendant_indptr: Indices,
    descendant_hypotheses: Indices,
    hypothesis_count: int,
) -> Indices:
    """Return the binned Resnik similarities (terms, hypotheses), by dynamic programming.

    A term's similarity to a hypothesis at or below it is its own information content. To any
    other hypothesis, it is the maximum of its parents' similarities.

    Args:
        term_bins: Each term's binned information content. Parents precede their children.
        parent_indptr, parent_terms: Each term's parents, in CSR format.
        descendant_indptr, descendant_hypotheses: The hypotheses at or below each term, likewise.
        hypothesis_count: The number of hypotheses.
    """
    similarities = np.zeros((len(term_bins), hypothesis_count), np.uint8)
    for term in range(len(term_bins)):
        row = similarities[term]
        for entry in range(parent_indptr[term], parent_indptr[term + 1]):
            parent_row = similarities[parent_terms[entry]]
            for hypothesis in range(hypothesis_count):
                row[hypothesis] = max(row[hypothesis], parent_row[hypothesis])
        for entry in range(descendant_indptr[term], descendant_indptr[term + 1]):
            row[descendant_hypotheses[entry]] = term_bins[term]
    return similarities
