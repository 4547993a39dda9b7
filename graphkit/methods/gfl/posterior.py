"""GFL fitted to one set of annotations: the log-prior and log-likelihood of each hypothesis.

GFL (Generalized Functional Linkages) is a Bayesian classifier. A *hypothesis* states that one GO
term best describes the *target* protein, and the evidence is the annotations of the proteins
*linked* to the target. A link's strength is binned, and by default is its *zorch*, a proximity in
the interaction network. A *primary* annotation is one as stated, before propagation to ancestors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.methods.gfl.confidence import estimate_confidences
from graphkit.methods.gfl.hypotheses import (
    Hypotheses,
    estimate_unknown_probabilities,
    get_primary_labels,
)
from graphkit.methods.gfl.likelihood import Likelihood
from graphkit.methods.gfl.links import SCORE_BIN_COUNT, Links
from graphkit.methods.gfl.prior import CoAnnotationPrior
from graphkit.model import Annotations, Proteome, Queries
from graphkit.utils.arrays import (
    Floats,
    Indices,
    build_incidence_matrix,
    get_row_indices,
    make_mask,
)

# The weight of a link in each score bin: roughly the zorch that falls in that bin.
LINK_WEIGHTS = np.array([0.05, 0.1, 0.16, 0.25, 0.4, 0.7, 1.4, 3], np.float32)
# The probability mass that a link of weight 1 adds to a uniform prior of mass 1, on the linked
# protein's own annotations. A third or three times as much changes accuracy by less than 0.01.
DIRECT_ANNOTATION_WEIGHT = 0.1
# A finite lower bound on a row's maximum, which avoids the NaN of -inf minus -inf.
_MIN_ROW_MAXIMUM = -1e30


@dataclass(frozen=True)
class PriorOptions:
    """What the prior depends on besides the target's NOT annotations.

    Attributes:
        aspects: The other aspects in which the target's annotations are used.
        weights: By term index, a factor for the term and its descendants. 0 excludes them.
    """

    aspects: Sequence[str] = ()
    weights: Mapping[int, float] = field(default_factory=dict)


class PosteriorModel:
    """The prior and the likelihood of GFL. Their costly parts are computed on first use.

    Args:
        organisms: The annotations of the linked proteins, followed by those of other organisms.
        unknown_probabilities: For each ontology term, the probability that no more specific term
            fits a protein that is annotated with it.
        aspect: The aspect to predict.
        links: The links between the proteins of `organisms[0]`.
        weigh_evidence: Whether each evidence code has its own confidence. If not, all get the
            highest.

    Attributes:
        hypotheses: The hypotheses, which index the columns of all results.
        links: The links whose linked protein is annotated in `aspect`.
    """

    def __init__(
        self,
        organisms: Sequence[Annotations],
        unknown_probabilities: Floats,
        aspect: str,
        links: Links,
        weigh_evidence: bool = True,
    ) -> None:
        self._organisms = list(organisms)
        self._annotations = organisms[0]
        self._aspect = aspect
        self._weigh_evidence = weigh_evidence
        self._last_descendant_matrix: tuple[Indices, sparse.csr_array] | None = None
        self._priors_by_aspect: dict[str, CoAnnotationPrior] = {}
        self._is_annotated = self._annotations.get_labels(aspect).is_annotated
        self.hypotheses = Hypotheses(self._organisms, aspect, unknown_probabilities)
        self.links = links.filter_rows(self._is_annotated[links.linked])

    @classmethod
    def from_proteome(
        cls, proteome: Proteome, aspect: str, links: Links, weigh_evidence: bool = True
    ) -> PosteriorModel:
        """Return a model that is trained on all annotations of `proteome`."""
        organisms = [proteome.annotations, *proteome.organism_annotations]
        unknown_probabilities = estimate_unknown_probabilities(proteome.ontology, proteome.interpro)
        return cls(organisms, unknown_probabilities, aspect, links, weigh_evidence)

    @cached_property
    def confidences(self) -> pd.DataFrame:
        """A row per `evidence` code, with its `confidence` and the number of `trials` behind it.

        The confidence is the estimated probability that an annotation with the code is correct.
        """
        return estimate_confidences(self._annotations, self._aspect, self.links)

    @cached_property
    def likelihood(self) -> Likelihood:
        """The likelihood model of single links."""
        return Likelihood(
            self.hypotheses, self._annotation_weights, self._build_confidence_matrix(), self.links
        )

    def get_descendant_matrix(self, terms: Indices) -> sparse.csr_array:
        """Return 1 where a hypothesis is at or below a term, shape (terms, hypotheses).

        The result is reused as long as `terms` is the same object.
        """
        if self._last_descendant_matrix is not None:
            cached_terms, cached_matrix = self._last_descendant_matrix
            if cached_terms is terms:
                return cached_matrix
        matrix = self.hypotheses.ancestor_matrix[:, terms].T.tocsr().astype(float)
        self._last_descendant_matrix = terms, matrix
        return matrix

    def get_target_links(self, targets: Indices) -> Links:
        """Return the links of `targets`, with `target` as an index into it.

        A protein that occurs several times in `targets` gets a copy of its links for each.
        """
        is_target = make_mask(targets, self._annotations.protein_count)
        links = self.links.filter_rows(is_target[self.links.target])
        shape = self._annotations.protein_count, len(targets)
        occurrences = build_incidence_matrix(targets, np.arange(len(targets)), shape)[links.target]
        links = links.filter_rows(get_row_indices(occurrences))
        return replace(links, target=occurrences.indices.astype(np.int32))

    def filter_usable_links(self, links: Links) -> Links:
        """Return the links to annotated proteins.

        The result is empty if no training link joins two annotated proteins.
        """
        has_training_pairs = self._is_annotated[self.links.target].any()
        return links.filter_rows(self._is_annotated[links.linked] & has_training_pairs)

    def compute_log_likelihood(self, links: Links, target_count: int) -> Floats:
        """Combine the log-likelihoods of each target's links: shape (targets, hypotheses).

        Args:
            links: Links whose targets are in the range of `target_count`.
            target_count: The number of rows of the result.
        """
        hypothesis_count = len(self.hypotheses)
        log_likelihoods = np.zeros((target_count, hypothesis_count), np.float32)
        targets = links.target
        if not len(targets):
            return log_likelihoods

        weights = LINK_WEIGHTS[links.level % SCORE_BIN_COUNT]
        exponents = _compute_link_exponents(targets, weights, target_count)
        for link_indices, rows, batch_values in self.likelihood.iter_log_likelihoods(links):
            exponent_matrix = sparse.csr_array(
                (exponents[link_indices], (targets[link_indices], rows)),
                shape=(target_count, len(batch_values)),
            )
            log_likelihoods += exponent_matrix @ batch_values

        # The hypotheses that the linked proteins are annotated with get an extra factor, because
        # the pair counts are too sparse to show how often they share exactly the same term.
        weight_matrix = sparse.csr_array(
            (weights, (targets, links.linked)),
            shape=(target_count, self._annotations.protein_count),
        )
        votes = weight_matrix @ self._annotation_weights @ self.hypotheses.distributions
        log_factors = np.log1p(DIRECT_ANNOTATION_WEIGHT * hypothesis_count * votes.data)
        log_likelihoods[get_row_indices(votes), votes.indices] += log_factors
        return log_likelihoods

    def compute_log_prior(self, targets: Queries, options: PriorOptions) -> Floats:
        """Return the unnormalized log-prior, shape (targets, hypotheses).

        A hypothesis at or below a NOT annotation, or a term of weight 0, gets -inf. A NOT
        annotation states that the target lacks a term.
        """
        annotations, ancestor_matrix = self._annotations, self.hypotheses.ancestor_matrix
        log_priors = np.zeros((len(targets), len(self.hypotheses)), np.float32)
        for aspect in options.aspects:
            target_labels = targets.select_rows(get_primary_labels(annotations, aspect))
            log_priors += self._get_coannotation_prior(aspect).compute_log_prior(target_labels)
        for term, weight in options.weights.items():
            descendants, _ = ancestor_matrix[:, [term]].nonzero()
            log_priors[:, descendants] += np.log(weight) if weight else -np.inf
        negated_terms = annotations.build_direct_matrix(annotations.is_negative)
        negated_hypotheses = targets.select_rows(negated_terms) @ ancestor_matrix.T
        log_priors[negated_hypotheses.nonzero()] = -np.inf
        return log_priors

    @cached_property
    def _annotation_weights(self) -> sparse.csr_array:
        return self.hypotheses.compute_annotation_weights(self._annotations)

    def _get_coannotation_prior(self, aspect: str) -> CoAnnotationPrior:
        if aspect not in self._priors_by_aspect:
            prior = CoAnnotationPrior(self.hypotheses, self._organisms, aspect)
            self._priors_by_aspect[aspect] = prior
        return self._priors_by_aspect[aspect]

    def _build_confidence_matrix(self) -> sparse.csr_array:
        """Return the confidence of each primary annotation's best code: (proteins, hypotheses)."""
        annotations = self._annotations
        is_label = annotations.match_evidence(annotations.training_codes)
        rows = annotations.rows[is_label & annotations.match_aspect(self._aspect)]
        code_confidences = self.confidences.set_index("evidence").confidence
        if self._weigh_evidence:
            rows = rows.assign(confidence=rows.evidence.map(code_confidences))
        else:
            rows = rows.assign(confidence=code_confidences.max())
        rows = rows.groupby(["protein", "term"], as_index=False).confidence.max()
        cells = rows.protein, np.searchsorted(self.hypotheses.terms, rows.term)
        return sparse.csr_array(
            (rows.confidence.to_numpy(np.float32), cells),
            shape=(annotations.protein_count, len(self.hypotheses)),
        )


def _compute_link_exponents(targets: Indices, weights: Floats, target_count: int) -> Floats:
    """Return the exponent that tempers each link's likelihood, as links are not independent.

    It is w / sqrt(sum(w) * max(w)), over the weights w of one target's links.

    Examples:
        The four equal links of target 0 count as two, and the only link of target 1 as one:

        >>> _compute_link_exponents(np.array([0, 0, 0, 0, 1]), np.ones(5), target_count=2).tolist()
        [0.5, 0.5, 0.5, 0.5, 1.0]
    """
    weight_sums = np.bincount(targets, weights)
    max_weights = np.zeros(target_count)
    np.maximum.at(max_weights, targets, weights)
    normalizers = np.sqrt(weight_sums[targets] * max_weights[targets])
    return (weights / normalizers).astype(np.float32)


def normalize_log_probabilities(log_values: Floats) -> Floats:
    """Return the softmax of each row. A row that is entirely -inf becomes zeros."""
    row_maxima = log_values.max(axis=1, keepdims=True, initial=_MIN_ROW_MAXIMUM)
    probabilities = np.exp(log_values - row_maxima, dtype=float)
    # A row's maximum becomes exp(0) = 1, so only a row of zeros has a sum below 1.
    probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1)
    return probabilities
