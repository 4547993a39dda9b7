"""Annotating one batch of sequences. This runs locally or on a worker, without the database.

`AnnotationRun` passes each batch to `Annotator.annotate_batch`. The sequences are the queries, and
the reference is a dataset of annotated sequences, such as Swiss-Prot, whose GO terms are
transferred. A hit is an alignment of a `query` with a `target`, a protein of the reference. A
sequence's clade is the taxon whose constraints rule out terms for it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphkit.evidence.alignment.homologs import (
    MAX_HOMOLOG_EVALUE,
    HomologHits,
    get_precomputed_homologs,
)
from graphkit.methods import Method
from graphkit.methods.analysis.supporting_evidence import find_annotated_homologs
from graphkit.methods.clade_inference import CladeSummary, infer_clades
from graphkit.methods.ensemble.fallback import FallbackMethod
from graphkit.methods.reference import Reference
from graphkit.methods.term_selection import PredictionRows, TermSelector, describe_scores
from graphkit.model import Annotations, Hits, Queries, Sequences
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES
from graphkit.model.reference_predictions import ReferencePredictions
from graphkit.model.taxonomy import Taxonomy
from graphkit.prediction.label_transfer import HomologVote
from graphkit.prediction.per_protein import build_protein_table
from graphkit.prediction.pipeline import AspectQueries, Pipeline, split_task
from graphkit.utils.arrays import Indices, Mask, make_mask, take_categorical
from graphkit.utils.parallel import map_in_threads

# The columns of `find_annotated_homologs`, and their names in the result.
_HOMOLOG_COLUMNS = {
    "protein": "homolog",
    "name": "homolog_name",
    "species": "species",
    "identity": "identity",
    "coverage": "coverage",
    "evidence": "evidence",
    "reference": "reference",
}
_NUMERIC_HOMOLOG_COLUMNS = "identity", "coverage"
# Matches ".1" in "NP_414542.1", but not the isoform suffix in "P04637-2".
_VERSION_SUFFIX = r"\.[0-9]+$"


@dataclass(frozen=True, eq=False)
class SequenceBatch:
    """Sequences that are annotated together.

    Attributes:
        table: The `id`, `name` and FASTA `header` of each sequence.
        queries: The sequences, with their taxa and embeddings.
        annotation_rows: The user's annotations. Their `protein` is an index into `queries`.
        tool_columns: Each sequence's values in the table of the user's annotation tool.
    """

    table: pd.DataFrame
    queries: Queries
    annotation_rows: pd.DataFrame
    tool_columns: pd.DataFrame


@dataclass(frozen=True, eq=False)
class BatchResult:
    """The predictions for one batch, with the counts that a run logs.

    Attributes:
        table: One row per sequence and predicted term.
        protein_table: One row per sequence, or None without `Annotator.builds_protein_table`.
            `AnnotationRun` completes it with `NameOwners.remove_paralog_names`.
        sequence_count: Count of sequences in the batch.
        matched_count: Count of sequences that have a homolog in the reference.
        unmatched_ids: The sequences that get no term and have no homolog.
        inconclusive_ids: Those that get no term although they have one.
        clade_summary: The inferred clades, and the species that the taxonomy lacks.
        score_description: Sentences that define the score in each aspect.
    """

    table: pd.DataFrame
    protein_table: pd.DataFrame | None
    sequence_count: int
    matched_count: int
    unmatched_ids: list[str]
    inconclusive_ids: list[str]
    clade_summary: CladeSummary
    score_description: str


@dataclass(frozen=True, eq=False)
class Annotator:
    """The reference, models and options with which a worker annotates batches.

    Attributes:
        reference: The annotated proteins to transfer terms from.
        reference_models: The reference's model of each aspect.
        extended_taxonomy: The result of `ReferenceSubset.get_extended_taxonomy`.
        top: Maximum term count per sequence and aspect, or None for every scored term.
        threshold: Minimum score, or None for the defaults of `TermSelector`.
        adds_homolog_columns: Whether to report the closest homolog that has each term.
        adds_taxon_column: Whether to report each sequence's taxon, as a GAF requires.
        builds_protein_table: Whether to also return the table with one row per sequence.
        organism_clades: The clades inferred from the whole input, or None if it is one batch.
    """

    reference: Reference
    reference_models: list[Method]
    extended_taxonomy: Taxonomy | None
    top: int | None
    threshold: float | None
    adds_homolog_columns: bool
    adds_taxon_column: bool
    builds_protein_table: bool = False
    organism_clades: dict[int, int] | None = None

    def annotate_batch(self, batch: SequenceBatch) -> BatchResult:
        """Run all stages of the pipeline on `batch`."""
        reference = self.reference
        queries = reference.search_homologs(batch.queries)
        homologs = get_precomputed_homologs(queries, reference.sequences)
        assert homologs is not None

        annotations = self._collect_annotations(batch, homologs)
        clades, clade_summary = infer_clades(reference, queries, self.organism_clades)
        is_significant = homologs.hits.evalue <= MAX_HOMOLOG_EVALUE
        has_homolog = make_mask(homologs.hits.query[is_significant], len(queries))
        is_scored = self._mask_scored_queries(queries, has_homolog, annotations)
        models = []
        for reference_model in self.reference_models:
            # Reassigning `queries` lets later aspects reuse the results that are attached here.
            queries = reference_model.prepare_queries(queries)
            predictions = reference.predict_terms(
                reference_model, queries, annotations.ontology, is_scored
            )
            models.append(self._transfer_scores(predictions, annotations, clades))
        rows = self._select_terms(models, annotations, np.flatnonzero(is_scored))

        extra_columns = {}
        if self.adds_homolog_columns:
            extra_columns = dict(self._build_homolog_columns(queries, rows).items())
        if self.adds_taxon_column and queries.taxa is not None:
            extra_columns["taxon"] = queries.taxa[rows.query]
        protein_table = None
        if self.builds_protein_table:
            vote = HomologVote.from_search(reference, queries, clades)
            protein_table = build_protein_table(vote, batch.table, rows, self.threshold is not None)
            protein_table = protein_table.join(batch.tool_columns)
        has_term = make_mask(rows.query, len(queries))
        return BatchResult(
            table=rows.to_table(batch.table, annotations.ontology, **extra_columns),
            protein_table=protein_table,
            sequence_count=len(queries),
            matched_count=int(has_homolog.sum()),
            unmatched_ids=batch.table.id[~has_term & ~has_homolog].tolist(),
            inconclusive_ids=batch.table.id[~has_term & has_homolog].tolist(),
            clade_summary=clade_summary,
            score_description=describe_scores(models),
        )

    def _collect_annotations(self, batch: SequenceBatch, homologs: HomologHits) -> Annotations:
        """Return the user's annotations, and the reference's for the queries that it contains."""
        matches = self._match_reference_proteins(batch, homologs)
        reference_rows = self.reference.annotations.rows
        reference_rows = reference_rows[reference_rows.protein.isin(matches.protein)]
        reference_rows = reference_rows.merge(matches, on="protein")
        reference_rows["protein"] = reference_rows.pop("query")
        rows = pd.concat([batch.annotation_rows, reference_rows], ignore_index=True)
        ontology = self.reference.annotations.ontology
        return Annotations(rows, ontology, len(batch.queries), training_codes=frozenset())

    def _match_reference_proteins(
        self, batch: SequenceBatch, homologs: HomologHits
    ) -> pd.DataFrame:
        """Return the pairs of a `query` and a `protein` of the reference that are the same protein.

        They must have identical sequences, and either the same id or the same species.
        """
        reference, sequences, taxa = self.reference, batch.queries.sequences, batch.queries.taxa
        assert sequences is not None and taxa is not None
        hits = _filter_identical_hits(homologs.hits, sequences, reference.sequences)

        query_ids = batch.table.id.array[hits.query]
        unversioned_ids = batch.table.id.str.replace(_VERSION_SUFFIX, "", regex=True)
        target_ids = reference.proteins.table.id.array[hits.target]
        is_same_id = np.asarray(
            (query_ids == target_ids) | (unversioned_ids.array[hits.query] == target_ids), bool
        )
        query_taxa = taxa[hits.query]
        # Taxon 0 is an unknown species, which matches none.
        is_same_species = (query_taxa == reference.taxa[hits.target]) & (query_taxa > 0)
        # Identical paralogs, such as histones, have separate experiments, so an id takes priority.
        has_id_match = make_mask(hits.query[is_same_id], len(sequences))[hits.query]
        hits = hits[is_same_id | (is_same_species & ~has_id_match)]
        return pd.DataFrame({"query": hits.query, "protein": hits.target})

    def _mask_scored_queries(
        self, queries: Queries, has_homolog: Mask, annotations: Annotations
    ) -> Mask:
        """Return a mask of the queries to score: for lists, those that can have a `Basis`."""
        if self.top is None:
            return np.ones(len(queries), bool)
        is_scored = has_homolog | make_mask(annotations.rows.protein.to_numpy(), len(queries))
        if queries.domains is not None:
            is_scored |= np.diff(queries.domains.matrix.indptr) > 0
        return is_scored

    def _transfer_scores(
        self, predictions: ReferencePredictions, annotations: Annotations, clades: Indices
    ) -> Method:
        """Return a model that has the batch as its known proteins, scored by `predictions`.

        A dataset of sequences without labels gets the same model, so `annotate` and `predict`
        agree. The experimental terms in `annotations` score 1.
        """
        is_experimental = annotations.match_evidence(ASSUMED_EXPERIMENTAL_CODES)
        in_aspect = annotations.match_aspect(predictions.labels.aspect)
        certain_terms = annotations.build_propagated_matrix(is_experimental & in_aspect)
        return FallbackMethod.from_references(
            annotations,
            predictions.add_certain_terms(certain_terms),
            self.extended_taxonomy,
            clades,
        )

    def _select_terms(
        self, models: list[Method], annotations: Annotations, indices: Indices
    ) -> PredictionRows:
        """Return the selected terms of the batch's sequences at `indices`."""
        selectors = [TermSelector(annotations, model) for model in models]
        pipeline = Pipeline(models, selectors, self.top, self.threshold)
        # Each sequence is scored in every aspect, as a known protein of each model.
        task = [AspectQueries(indices, Queries.known(indices)) for _ in models]
        return PredictionRows.concatenate(list(map_in_threads(pipeline.run_task, split_task(task))))

    def _build_homolog_columns(self, queries: Queries, rows: PredictionRows) -> pd.DataFrame:
        """Return for each of `rows` the closest homolog that has its term.

        Args:
            queries: The batch, with its hits attached.
            rows: The predicted pairs of a query and a term.

        Returns:
            The columns that `_HOMOLOG_COLUMNS` maps to. Without a homolog, they are "" or NaN.
        """
        term_aspects = self.reference.annotations.ontology.terms.aspect
        aspect_tables = []
        for model in self.reference_models:
            row_indices = np.flatnonzero(
                (term_aspects == model.labels.aspect).to_numpy()[rows.term]
            )
            term_ids = model.labels.ontology.terms.id.iloc[rows.term[row_indices]]
            closest = find_annotated_homologs(
                self.reference,
                model.labels.aspect,
                queries,
                rows.query[row_indices],
                term_ids,
                max_homologs=1,
            )
            # `pair` indexes this aspect's rows. The new index refers to all of `rows`.
            closest = closest.set_axis(row_indices[closest.pair])
            aspect_tables.append(closest[list(_HOMOLOG_COLUMNS)])
        homologs = pd.concat(aspect_tables).rename(columns=_HOMOLOG_COLUMNS)
        return _fill_missing_rows(homologs, row_count=len(rows.term))


def _filter_identical_hits(hits: Hits, queries: Sequences, targets: Sequences) -> Hits:
    """Return the hits whose query and target have the same sequence."""
    # Comparing the lengths first avoids decoding most of the sequences.
    hits = hits[queries.lengths[hits.query] == targets.lengths[hits.target]]
    query_strings = queries[hits.query].to_strings()
    target_strings = targets[hits.target].to_strings()
    string_pairs = zip(query_strings, target_strings, strict=True)
    return hits[np.array([query == target for query, target in string_pairs], bool)]


def _fill_missing_rows(homologs: pd.DataFrame, row_count: int) -> pd.DataFrame:
    """Return `homologs` reindexed to `range(row_count)`, with categorical text columns.

    Examples:
        >>> homologs = pd.DataFrame({"homolog": ["P04637"], "identity": [0.9]}, index=[1])
        >>> _fill_missing_rows(homologs, row_count=3).to_dict("list")
        {'homolog': ['', 'P04637', ''], 'identity': [nan, 0.9, nan]}
    """
    # A row without a homolog points to an appended row of missing values.
    homolog_count = len(homologs)
    homolog_indices = np.full(row_count, homolog_count)
    homolog_indices[homologs.index] = np.arange(homolog_count)
    homologs = homologs.reset_index(drop=True).reindex(range(homolog_count + 1))
    columns = {}
    for name, values in homologs.items():
        if name in _NUMERIC_HOMOLOG_COLUMNS:
            columns[name] = values.to_numpy()[homolog_indices]
        else:
            columns[name] = take_categorical(values.astype("str").fillna(""), homolog_indices)
    return pd.DataFrame(columns)
