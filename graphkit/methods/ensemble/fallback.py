"""The model that replaces the ensemble when too few proteins are annotated to train it.

It learns nothing, and combines two sources of scores. One is a weighted vote of a query protein's
network neighbors or homologs. The other is the predictions of *references*: other datasets of
annotated sequences, such as Swiss-Prot, that are large enough to train their own ensemble.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.methods.base import Method
from graphkit.methods.ensemble.feature_extractor import add_inferred_terms
from graphkit.methods.family_adjustment import (
    EXPERIMENTAL_REFERENCE_COEFFICIENTS,
    INFERRED_REFERENCE_COEFFICIENTS,
    adjust_for_family,
)
from graphkit.methods.fs_average import FsAverage
from graphkit.methods.homologs import Homologs
from graphkit.methods.postprocessing import Postprocessor
from graphkit.methods.settings import Settings
from graphkit.methods.taxon_constraints import TaxonConstraints
from graphkit.model import Annotations, Cache, Labels, Proteome, Queries
from graphkit.model.basis import BASIS_DTYPE
from graphkit.model.reference_predictions import ReferencePredictions
from graphkit.model.taxonomy import Taxonomy
from graphkit.utils.arrays import Floats, Indices, get_row_indices
from graphkit.utils.option_names import format_option

# Completes "The score is ..." for a model that was trained on several species, as a reference's is.
CROSS_SPECIES_SCORE_DESCRIPTION = (
    "the probability that experiments will show the term, calibrated on known proteins that have "
    "few terms, as newly studied ones do"
)


@dataclass(frozen=True, eq=False)
class FallbackMethod(Method):
    """The elementwise maximum of the references' probabilities and an uncalibrated vote.

    Attributes:
        base_methods: The voting methods in order of priority: `FsAverage`, then `Homologs`. A
            query is scored by the first that returns any nonzero score for it.
        reference_predictions: The predictions of the references, if those are probabilities.
        reference_labels: The references' labels, which count towards the background frequencies.
    """

    base_methods: tuple[Method, ...]
    reference_predictions: ReferencePredictions | None
    reference_labels: Labels | None

    is_local = False
    basis = None

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> FallbackMethod:
        """Select the base methods that the dataset supports, and fit them.

        Raises:
            GraphkitError: If `settings.inputs` has neither "network" nor "sequence".
        """
        use_sequence = "sequence" in settings.inputs
        if not use_sequence and "network" not in settings.inputs:
            raise GraphkitError(
                f"Too few proteins have a {labels.aspect} annotation to train on the inputs "
                f"{', '.join(settings.inputs)}. {format_option('use')} must include network or "
                "sequence."
            )
        predictions = proteome.reference_predictions.get(labels.aspect) if use_sequence else None
        has_reference_probabilities = predictions is not None and predictions.is_probability
        method_types = _select_method_types(proteome, labels, settings, predictions)
        base_methods = tuple(
            method_type.train_model(proteome, labels, settings, cache)
            for method_type in method_types
        )
        return cls(
            labels,
            proteome.annotations.build_negated_matrix(labels),
            base_methods,
            reference_predictions=predictions if has_reference_probabilities else None,
            reference_labels=predictions.labels if predictions else None,
        )

    @classmethod
    def from_references(
        cls,
        annotations: Annotations,
        reference_predictions: ReferencePredictions,
        taxonomy: Taxonomy | None,
        clades: Indices | None,
    ) -> FallbackMethod:
        """Return a model that scores proteins from reference predictions alone.

        Its scores equal those of `Ensemble.fit` on a dataset of the same proteins that has no
        training labels and no network. Select the proteins with `Queries.known`.

        Args:
            annotations: The proteins' existing annotations, with no training codes. Their
                inferred terms raise scores, and their NOT terms zero them.
            reference_predictions: The references' predictions for the proteins, in one aspect.
            taxonomy: The taxon tree with GO's constraints, or None to apply none.
            clades: The taxon whose constraints apply to each protein, or 0 for none.
        """
        reference_labels = reference_predictions.labels
        is_probability = reference_predictions.is_probability
        labels = annotations.get_labels(reference_labels.aspect).add_terms(reference_labels.terms)
        labels = add_inferred_terms(labels, annotations)
        negated_terms = annotations.build_negated_matrix(labels)
        postprocessor = Postprocessor(
            annotations.build_inferred_matrix(labels.aspect)[:, labels.terms],
            ranks_inferred_first=not is_probability,
            taxon_constraints=TaxonConstraints.from_taxonomy(taxonomy, clades),
        )
        base_methods: tuple[Method, ...] = ()
        if not is_probability:
            homolog_vote = Homologs(
                labels,
                negated_terms,
                training_hits=None,
                sequences=None,
                transferred_scores=reference_predictions.transferred,
                reference_labels=reference_labels,
            )
            base_methods = (homolog_vote,)
        return cls(
            labels,
            negated_terms,
            base_methods,
            reference_predictions=reference_predictions if is_probability else None,
            reference_labels=reference_labels,
            postprocessor=postprocessor,
        )

    @property
    def is_probability(self) -> bool:
        return self.has_probabilities and not self.base_methods

    @property
    def has_probabilities(self) -> bool:
        return self.reference_predictions is not None

    @property
    def score_description(self) -> str:
        if self.is_probability:
            return CROSS_SPECIES_SCORE_DESCRIPTION
        description = "; or with no partner, ".join(
            method.score_description for method in self.base_methods
        )
        if self.has_probabilities:
            description += ", or a reference's probability if that is higher"
        return f"{description}: too few proteins are annotated to learn probabilities from"

    @property
    def weight_description(self) -> str:
        if self.base_methods:
            return self.base_methods[0].weight_description
        return Homologs.weight_description

    @cached_property
    def background_labels(self) -> Labels:
        if self.reference_labels is None:
            return self.labels
        return self.labels.concat_proteins(self.reference_labels)

    def prepare_queries(self, queries: Queries, min_score: float = 0) -> Queries:
        for method in self.base_methods:
            queries = method.prepare_queries(queries, min_score)
        return queries

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        scores = np.zeros((len(self.labels.terms), len(queries)))
        for method in self.base_methods:
            is_scored = scores.any(axis=0)
            scores = np.where(is_scored, scores, method.compute_scores(queries, min_score))
        if self.reference_predictions:
            transferred = self.reference_predictions.transferred.select_queries(
                queries, self.labels
            )
            coefficients = EXPERIMENTAL_REFERENCE_COEFFICIENTS
            if self.reference_predictions.has_inferred_terms:
                coefficients = INFERRED_REFERENCE_COEFFICIENTS
            frequencies = self.reference_predictions.labels.find_frequencies(self.labels.terms)
            probabilities = adjust_for_family(
                transferred.scores, transferred.family, frequencies, coefficients
            )
            cells = transferred.scores.indices, get_row_indices(transferred.scores)
            scores[cells] = np.maximum(scores[cells], probabilities)
        return scores

    def get_family_terms(self, queries: Queries) -> sparse.csr_array | None:
        if self.reference_predictions is None:
            return None
        return self.reference_predictions.transferred.select_family(queries, self.labels)

    def find_basis(self, queries: Queries, rows: Indices, columns: Indices) -> Indices:
        flags = np.zeros(len(rows), BASIS_DTYPE)
        for method in self.base_methods:
            is_scored = method.compute_scores(queries, 0)[columns, rows] > 0
            flags |= is_scored * method.find_basis(queries, rows, columns)
        if self.reference_predictions:
            transferred = self.reference_predictions.transferred.select_queries(
                queries, self.labels
            )
            flags |= transferred.find_basis(rows, columns)
        return flags

    def compute_neighbor_weights(self, queries: Queries) -> sparse.csr_array:
        """Return each query's weights from the first base method that finds it any neighbor."""
        weights = super().compute_neighbor_weights(queries)  # All zeros.
        for method in self.base_methods:
            has_no_neighbors = weights.sum(axis=1) == 0
            row_filter = sparse.diags_array(has_no_neighbors.astype(float))
            weights = weights + row_filter @ method.compute_neighbor_weights(queries)
        return weights.tocsr()

    def list_supporters(self, query: Queries, columns: Indices) -> pd.DataFrame:
        for method in self.base_methods:
            if method.predict(query).scores.any():
                return method.list_supporters(query, columns)
        return super().list_supporters(query, columns)


def _select_method_types(
    proteome: Proteome, labels: Labels, settings: Settings, predictions: ReferencePredictions | None
) -> list[type[Method]]:
    """Return the voting methods that the dataset supports, in order of priority."""
    has_network = "network" in settings.inputs and len(proteome.network.a) > 0
    has_homology = "sequence" in settings.inputs and bool(proteome.sequences or proteome.hits)

    method_types: list[type[Method]] = []
    # Without labels the neighbors cannot vote, so references alone are used if there are any.
    if has_network and (labels.is_annotated.any() or predictions is None):
        method_types.append(FsAverage)
    if predictions is not None and predictions.is_probability:
        return method_types  # Reference probabilities replace the homolog vote.
    if has_homology or not method_types:  # At least one source of scores is required.
        method_types.append(Homologs)
    return method_types
