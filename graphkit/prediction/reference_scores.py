"""Searching a dataset's references for homologs, and scoring with the references' models.

A reference is a stored dataset of annotated sequences, such as Swiss-Prot. Its model scores another
dataset's proteins from their hits (alignments with the reference's sequences), and these scores are
an input of that dataset's own model. A `Revision` is one stored version of a dataset, and a
`ReferenceSubset` is a reference without the annotations that would leak the dataset's labels.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.evidence.homology import align_all_pairs
from graphkit.loading.language_model import embed_with_dataset_model
from graphkit.methods import Settings
from graphkit.methods.clade_inference import infer_clades, log_inferred_clades
from graphkit.model import Annotations, Ontology, Proteome, Queries
from graphkit.model.cache import CacheKey, PersistentKey
from graphkit.model.identifiers import map_strains_to_species
from graphkit.model.reference_predictions import ReferencePredictions
from graphkit.model.taxonomy import Taxonomy
from graphkit.prediction.reference_leakage import has_experimental_annotations
from graphkit.prediction.references import ReferenceSubset, get_training_references
from graphkit.prediction.taxa import get_protein_taxa
from graphkit.store.reader import Revision
from graphkit.utils import progress
from graphkit.utils.arrays import Indices


@dataclass(frozen=True)
class _ReferenceHitsKey(PersistentKey[HomologHits]):
    """A dataset's hits in a reference. They depend only on sequences, so all subsets share them."""

    reference_revision: str


@dataclass(frozen=True)
class _ReferencePredictionsKey(PersistentKey[ReferencePredictions]):
    reference_revision: str
    subset_fingerprint: str
    aspect: str


@dataclass(frozen=True)
class _InferredCladesKey(CacheKey[Indices]):
    reference_revision: str
    subset_fingerprint: str


@dataclass(frozen=True)
class _DomainDatabasesKey(CacheKey[tuple[str, ...]]):
    reference_revision: str


def search_reference(revision: Revision, subset: ReferenceSubset) -> Queries:
    """Return all proteins of a dataset as new queries, with their hits in a reference attached.

    "New" means that they are not proteins of the reference. The hits are cached.
    """
    query_sequences, target_sequences = revision.sequences, subset.reference.sequences
    reference_metadata = subset.revision.metadata

    def search_homologs() -> HomologHits:
        with progress.show_progress(f"Searching reference {reference_metadata.name} (once)"):
            # A reference contains most proteins of a studied species, so its own alignments can
            # be reused, unless they come from a homology table, which lacks bit scores. Other
            # datasets are searched in full, so that their scores equal those of `annotate`.
            has_homology_table = "homology" in reference_metadata.tables
            if has_homology_table or not has_experimental_annotations(revision):
                return HomologHits.from_search(query_sequences, target_sequences)
            target_hits = align_all_pairs(target_sequences, subset.revision.cache)
            return HomologHits.from_search_reusing_hits(
                query_sequences, target_sequences, target_hits
            )

    key = _ReferenceHitsKey(reference_metadata.revision)
    hits = revision.cache.get_or_compute(key, search_homologs)
    queries = Queries.new(len(query_sequences), sequences=query_sequences)
    queries = replace(queries, taxa=get_protein_taxa(revision))
    return hits.attach_to_queries(queries, target_sequences)


def build_training_data(
    revision: Revision,
    aspects: Sequence[str],
    settings: Settings,
    ground_truth: Annotations | None = None,
) -> Proteome:
    """Return a dataset's proteome with its references' predictions and its taxon constraints.

    The proteome is the dataset's data in memory, on which a method is fitted. Taxon constraints
    rule out the terms that cannot occur in a species, such as photosynthesis in a mammal.

    Args:
        revision: The dataset.
        aspects: The aspects for which the references predict.
        settings: References are used only if its inputs include `sequence`.
        ground_truth: The test annotations, or None outside an evaluation.
    """
    proteome = revision.load_proteome()
    subsets = []
    if "sequence" in settings.inputs:
        subsets = get_training_references(revision, ground_truth)

    taxonomy, constraint_taxa = _select_taxon_constraints(revision, proteome.taxonomy, subsets)
    predictions_by_aspect = {}
    if subsets:
        for aspect in aspects:
            predictions = (
                _get_reference_predictions(revision, subset, aspect, proteome.ontology)
                for subset in subsets
            )
            # `|` combines references: it takes the maximum of their scores, and adds their votes.
            predictions_by_aspect[aspect] = reduce(operator.or_, predictions)
    return replace(
        proteome,
        reference_predictions=predictions_by_aspect,
        taxonomy=taxonomy,
        constraint_taxa=constraint_taxa,
    )


def attach_reference_scores(
    revision: Revision,
    queries: Queries,
    aspects: Sequence[str],
    ground_truth: Annotations | None = None,
) -> Queries:
    """Return `queries` with the scores of the dataset's references attached for each aspect.

    Only new proteins with sequences need this. The scores of a dataset's own proteins are part of
    its training data. `ground_truth` is the test annotations, or None outside an evaluation.
    """
    if not queries.sequences:
        return queries
    subsets = get_training_references(revision, ground_truth)
    if not subsets:
        return queries

    taxa = map_strains_to_species(np.full(len(queries), revision.metadata.taxon or 0))
    searches = []
    for subset in subsets:
        embedded_queries = _attach_embeddings(replace(queries, taxa=taxa), subset)
        searches.append((subset, subset.reference.search_homologs(embedded_queries)))

    ontology = revision.annotations.ontology
    for aspect in aspects:
        scores = (
            _predict_terms(subset, aspect, searched_queries, ontology).transferred
            for subset, searched_queries in searches
        )
        # `|` combines references: it takes the maximum of their scores, and adds their votes.
        queries = reduce(operator.or_, scores).attach_to_queries(queries, aspect)
    return queries


def _get_reference_predictions(
    revision: Revision, subset: ReferenceSubset, aspect: str, ontology: Ontology
) -> ReferencePredictions:
    """Return the cached predictions of one reference for all proteins of a dataset."""

    def predict_all_proteins() -> ReferencePredictions:
        queries = _attach_embeddings(search_reference(revision, subset), subset)
        domains = revision.load_proteome().domains
        if domains is None:
            return _predict_terms(subset, aspect, queries, ontology)
        databases = revision.cache.get_or_compute(  # Cached, so that it warns only once.
            _DomainDatabasesKey(subset.revision.metadata.revision),
            lambda: subset.select_domain_databases(domains.names),
        )
        model = subset.get_or_fit_model(aspect, databases)
        return subset.reference.predict_terms(model, replace(queries, domains=domains), ontology)

    key = _ReferencePredictionsKey(subset.revision.metadata.revision, subset.fingerprint, aspect)
    return revision.cache.get_or_compute(key, predict_all_proteins)


def _select_taxon_constraints(
    revision: Revision, taxonomy: Taxonomy | None, subsets: list[ReferenceSubset]
) -> tuple[Taxonomy | None, Indices]:
    """Return the taxonomy whose constraints apply, and each protein's taxon in it.

    If the dataset's own `taxonomy` has no constraints, the first reference with some provides them.
    """
    if not (taxonomy and taxonomy.has_constraints):
        for subset in subsets:
            if extended_taxonomy := subset.get_extended_taxonomy():
                return extended_taxonomy, _get_inferred_clades(revision, subset)
    return taxonomy, get_protein_taxa(revision)


def _get_inferred_clades(revision: Revision, subset: ReferenceSubset) -> Indices:
    """Return for each protein of a dataset the taxon whose constraints apply, or 0."""

    def infer_and_log_clades() -> Indices:
        clades, summary = infer_clades(subset.reference, search_reference(revision, subset))
        log_inferred_clades(summary)
        return clades

    key = _InferredCladesKey(subset.revision.metadata.revision, subset.fingerprint)
    return revision.cache.get_or_compute(key, infer_and_log_clades)


def _predict_terms(
    subset: ReferenceSubset, aspect: str, queries: Queries, ontology: Ontology
) -> ReferencePredictions:
    """Score `queries`, which have their hits attached, and map the terms to `ontology`."""
    return subset.reference.predict_terms(subset.get_or_fit_model(aspect), queries, ontology)


def _attach_embeddings(queries: Queries, subset: ReferenceSubset) -> Queries:
    """Return `queries` embedded by the reference's language model, if it has one."""
    assert queries.sequences
    embeddings = embed_with_dataset_model(subset.revision.metadata, queries.sequences)
    return replace(queries, embeddings=embeddings)
