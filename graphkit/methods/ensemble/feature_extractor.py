"""Feature extraction for the ensemble: from queries to candidate terms with feature vectors.

A *query* is a protein being predicted. Each type of *evidence*, such as interactions or sequence,
finds its most similar annotated proteins, and these *neighbors* vote for their own GO terms. The
best supported terms become *candidates*, whose features go to the classifiers in `stacking`.
*Labels* are the training annotations, and a *reference* is another dataset of annotated sequences.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphkit.evidence.base import Evidence
from graphkit.evidence.registry import fit_evidence
from graphkit.evidence.species import SpeciesEvidence
from graphkit.methods.ensemble.feature_kernel import TermArrays
from graphkit.methods.ensemble.features import Candidates, build_term_arrays, select_topics
from graphkit.methods.ensemble.multilabel_scorer import MultilabelScorer
from graphkit.methods.ensemble.neighbors import (
    MULTI_SPECIES_RIDGE_NEIGHBOR_COUNT,
    RIDGE_NEIGHBOR_COUNT,
    PooledNeighbors,
)
from graphkit.methods.ensemble.reference_scorer import ReferenceScorer
from graphkit.methods.ensemble.scorer import Scorer
from graphkit.methods.ensemble.species_scorer import SpeciesFrequencyScorer
from graphkit.methods.settings import Settings
from graphkit.model import Annotations, Cache, Labels, Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.serialization import Serializable


@dataclass(frozen=True, eq=False)
class FeatureExtractor(Serializable):
    """Builds the features of (query, term) pairs from fitted evidence and training labels.

    Attributes:
        evidence: The sources of neighbors.
        scorers: The sources of features that do not come from neighbor votes.
        labels: The labels with which neighbors vote.
        taxa: Each protein's species, or None if the dataset has only one.
        topics: The columns of the topics, which are terms of medium size, and their co-occurrence
            counts with every term, shape (terms, topics). They are slow to compute.
    """

    evidence: list[Evidence]
    scorers: list[Scorer]
    labels: Labels
    taxa: Indices | None
    topics: tuple[Indices, Floats]

    @classmethod
    def fit(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> FeatureExtractor:
        """Fit every type of evidence that `proteome` has and `settings.inputs` selects."""
        evidence = fit_evidence(proteome, labels.aspect, settings.inputs, cache)
        scorers = _fit_species_scorers(evidence, labels)
        if MultilabelScorer.is_applicable(evidence, labels):
            scorers.append(MultilabelScorer.fit(evidence, labels, proteome.annotations))
        if _uses_references(proteome, labels.aspect, settings):
            transferred = proteome.reference_predictions[labels.aspect].transferred
            scorers.append(ReferenceScorer.fit(transferred, proteome.network))
        return cls(evidence, scorers, labels, proteome.taxa, select_topics(labels))

    def restrict_annotations(self, annotations: Annotations) -> FeatureExtractor:
        """Return an extractor with the same evidence, whose features use only `annotations`.

        The multi-label networks are trained again, because their weights encode the other rows.
        """
        labels = annotations.get_labels(self.labels.aspect)
        scorers = _fit_species_scorers(self.evidence, labels)
        if any(isinstance(scorer, MultilabelScorer) for scorer in self.scorers):
            scorers.append(MultilabelScorer.fit(self.evidence, labels, annotations))
        return FeatureExtractor(self.evidence, scorers, labels, self.taxa, select_topics(labels))

    @cached_property
    def has_evidence(self) -> Mask:
        """Whether each training protein has any type of evidence."""
        return mask_proteins_with_evidence(self.evidence, len(self.labels.is_annotated))

    @cached_property
    def term_arrays(self) -> TermArrays:
        """`labels` and `topics` in the layout of the feature kernel."""
        return build_term_arrays(self.labels, *self.topics)

    def prepare_queries(self, queries: Queries) -> Queries:
        """Attach what each type of evidence precomputes for all queries at once."""
        for source in self.evidence:
            queries = source.precompute_queries(queries)
        return queries

    def find_neighbors(self, queries: Queries) -> PooledNeighbors:
        """Return the annotated neighbors of each query.

        They exclude the query itself and, if `queries.hidden_inputs` has "species", all proteins
        of its species. Training uses that to simulate a species that the dataset lacks.
        """
        exclusion_groups: Indices = np.arange(len(self.labels.is_annotated))
        if self.taxa is not None and "species" in queries.hidden_inputs:
            exclusion_groups = self.taxa
        return PooledNeighbors.from_evidence(
            self.evidence,
            self.prepare_queries(queries),
            self.labels.is_annotated,
            exclusion_groups,
            RIDGE_NEIGHBOR_COUNT if self.taxa is None else MULTI_SPECIES_RIDGE_NEIGHBOR_COUNT,
        )

    def extract_candidates(self, queries: Queries, common_term_stride: int = 0) -> Candidates:
        """Return the candidate terms of a batch of queries, with their features.

        Args:
            queries: The batch.
            common_term_stride: Also include every n-th common term (one with at least
                `MIN_COMMON_TERM_SIZE` proteins), or none if 0.
        """
        queries = self.prepare_queries(queries)
        neighbors = self.find_neighbors(queries)
        outputs = [scorer.score_queries(queries, neighbors, self.labels) for scorer in self.scorers]
        return Candidates.from_neighbors(
            queries, neighbors, outputs, self.term_arrays, common_term_stride
        )


def extend_labels(proteome: Proteome, labels: Labels, settings: Settings) -> Labels:
    """Add empty columns for the terms that only references or inferred annotations contain."""
    if _uses_references(proteome, labels.aspect, settings):
        labels = labels.add_terms(proteome.reference_predictions[labels.aspect].labels.terms)
    if "inferred" in settings.inputs:
        labels = add_inferred_terms(labels, proteome.annotations)
    return labels


def add_inferred_terms(labels: Labels, annotations: Annotations) -> Labels:
    """Add empty columns for the terms that occur only in inferred annotations."""
    inferred_matrix = annotations.build_inferred_matrix(labels.aspect)
    inferred_labels = Labels.from_propagated_matrix(inferred_matrix, labels.ontology, labels.aspect)
    return labels.add_terms(inferred_labels.terms)


def mask_proteins_with_evidence(evidence: list[Evidence], protein_count: int) -> Mask:
    """Return a mask of the training proteins that have at least one type in `evidence`."""
    has_evidence = np.zeros(protein_count, bool)
    for source in evidence:
        has_evidence |= source.space.is_present
    return has_evidence


def _fit_species_scorers(evidence: list[Evidence], labels: Labels) -> list[Scorer]:
    return [
        SpeciesFrequencyScorer.fit(source, labels)
        for source in evidence
        if isinstance(source, SpeciesEvidence)
    ]


def _uses_references(proteome: Proteome, aspect: str, settings: Settings) -> bool:
    return aspect in proteome.reference_predictions and "sequence" in settings.inputs
