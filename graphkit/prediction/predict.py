"""Running the prediction pipeline on a stored dataset, for its proteins or for new ones.

`PredictionRun` implements `Dataset.predict`. A `Revision` is one stored version of a dataset. The
`Targets` are the proteins to predict, with their ids and names, and their `queries` are the same
proteins as a model's input. A model (of type `Method`) is a method fitted to one GO aspect, and a
`Task` lists the queries that each model scores.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.methods import METHODS, Method, Settings, uses_sequences
from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.term_selection import PredictionRows, describe_scores, resolve_min_score
from graphkit.model.basis import format_basis
from graphkit.prediction.annotation_tables import summarize_known_terms
from graphkit.prediction.cluster import Scheduler, configure_execution
from graphkit.prediction.homolog_annotations import (
    HOMOLOG_ANNOTATIONS_NOTE,
    uses_homolog_annotations,
)
from graphkit.prediction.model_cache import (
    MAX_NEIGHBORHOOD_QUERIES,
    get_or_fit_model,
    get_term_selector,
    precompute_queries,
)
from graphkit.prediction.pipeline import AspectQueries, Pipeline, Task, collect_indices, split_task
from graphkit.prediction.reference_scores import attach_reference_scores
from graphkit.prediction.targets import (
    Outcome,
    Targets,
    get_no_lead_reason,
    log_no_lead,
    log_outcomes,
)
from graphkit.store import writer
from graphkit.store.reader import Revision
from graphkit.utils.arrays import Floats, Indices, Mask, find_indices, make_mask, take_categorical
from graphkit.utils.option_names import format_option
from graphkit.utils.parallel import map_on_executor, split_batches
from graphkit.utils.progress import log
from graphkit.utils.text import format_count

MAX_SAVED_PREDICTIONS = 500_000  # They are written in one transaction.
_CHUNK_ROW_COUNT = 1_000_000  # Exceeds `MAX_SAVED_PREDICTIONS`, so a saved run has one chunk.
# A worker prepares the queries of a task together, which is efficient only for many of them.
_QUERIES_PER_CLUSTER_TASK = 1024
_NUMERIC_COLUMNS = "score", "certainty", "priority"


@dataclass(frozen=True)
class PredictionOptions:
    """The options of one prediction run.

    Attributes:
        method: A key of `METHODS`.
        aspects: The aspects to predict.
        top: Maximum term count per protein and aspect, or None for every scored term.
        novel: Whether to omit the terms that a protein already has.
        uncharacterized: Whether to skip proteins that have an experimental term in the aspect.
        save: Whether to store the rows as PREDICTED relationships.
        scheduler: The Dask cluster to run on, or None for local threads.
        jobs: Maximum count of local threads.
        threshold: Minimum score, or None for the defaults of `TermSelector`.
        logs_outcomes: Whether to log the score description and each protein's outcome.
        sorts_by_priority: Whether to add a `priority` column and sort by it. `uncharacterized`
            with a `top` implies this.
    """

    method: str
    aspects: list[str]
    top: int | None
    novel: bool = False
    uncharacterized: bool = False
    save: bool = False
    scheduler: Scheduler | None = None
    jobs: int | None = None
    threshold: float | None = None
    logs_outcomes: bool = True
    sorts_by_priority: bool = False


class PredictionRun:
    """One call of `predict`.

    The constructor searches the references and fits the models. Iterating scores the targets, and
    yields the result in one or more chunks with categorical text columns. If `options.save` is set,
    iterating also writes the predictions to the database.

    A chunk has one row per protein and predicted term: `protein`, `name`, `term`, `term_name`,
    `aspect`, `score`, `known` (how the protein already has the term: "no", "inferred" or
    "experimental"), `certainty` and `basis`. `_build_chunk` describes the optional columns.

    Attributes:
        models: The fitted model of each aspect.
        uses_sequences: Whether the models use sequences and references.
        outcomes: The ids of the named proteins by `Outcome`. Empty until iteration ends.
    """

    def __init__(
        self, revision: Revision, targets: Targets, options: PredictionOptions, settings: Settings
    ) -> None:
        if targets.queries.is_new:
            _validate_options_for_new_proteins(options)
        self.revision = revision
        self.targets = targets
        self.options = options
        self.uses_sequences = uses_sequences(options.method, settings)
        self.outcomes: dict[str, list[str]] = {}
        with configure_execution(jobs=options.jobs):
            self.models, self._task = self._fit_and_prepare(settings)

    @property
    def score_description(self) -> str:
        """Sentences that define the score in each aspect."""
        description = describe_scores(self.models)
        if METHODS[self.options.method].requires_network and uses_homolog_annotations(
            self.revision
        ):
            description += f" {HOMOLOG_ANNOTATIONS_NOTE}"
        return description

    @property
    def scored_indices(self) -> Indices:
        """The indices in `targets` of the proteins that are scored in at least one aspect."""
        return collect_indices(self._task)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        options = self.options
        selectors = [get_term_selector(self.revision, model) for model in self.models]
        pipeline = Pipeline(self.models, selectors, options.top, options.threshold, options.novel)
        task_size = BATCH_SIZE if options.scheduler is None else _QUERIES_PER_CLUSTER_TASK
        tasks = split_task(self._task, task_size)

        has_prediction = np.zeros((len(self.models), len(self.targets.queries)), bool)
        model_indices = find_indices(
            self.revision.annotations.ontology.terms.aspect, options.aspects
        )
        buffered_rows: list[PredictionRows] = []
        buffered_count = 0
        with configure_execution(options.scheduler, options.jobs):
            for rows in map_on_executor(Pipeline.run_task, pipeline, tasks):
                has_prediction[model_indices[rows.term], rows.query] = True
                buffered_rows.append(rows)
                buffered_count += len(rows.query)
                if options.save and buffered_count > MAX_SAVED_PREDICTIONS:
                    option = format_option("save", value=True)
                    raise GraphkitError(
                        f"{option} stores at most {MAX_SAVED_PREDICTIONS:,} predictions at once. "
                        "Choose fewer proteins or terms."
                    )
                if buffered_count > _CHUNK_ROW_COUNT and not self._sorts_by_priority:
                    yield self._build_chunk(PredictionRows.concatenate(buffered_rows))
                    buffered_rows, buffered_count = [], 0

        rows = PredictionRows.concatenate(buffered_rows)
        if options.save:
            self._save_predictions(rows)
        yield self._build_chunk(rows)
        if options.logs_outcomes:
            self._report_outcomes(has_prediction)

    def to_table(self) -> pd.DataFrame:
        """Return all chunks as one table.

        Its text columns are strings if `top` is set, and otherwise categorical, to save memory.
        """
        table = pd.concat(list(self), ignore_index=True)
        if self.options.top is None:
            return table
        return table.astype({column: "str" for column in table if column not in _NUMERIC_COLUMNS})

    @property
    def _sorts_by_priority(self) -> bool:
        options = self.options
        return options.sorts_by_priority or (options.uncharacterized and options.top is not None)

    def _fit_and_prepare(self, settings: Settings) -> tuple[list[Method], Task]:
        """Return the model of each aspect, and the queries that each model scores."""
        revision, options, queries = self.revision, self.options, self.targets.queries
        load_network = None
        if len(queries) <= MAX_NEIGHBORHOOD_QUERIES and not queries.is_new:
            # Only a method that needs just the nearby edges calls this, and all aspects share it.
            load_network = cache(lambda: revision.load_neighborhood(self.targets.queries.indices))
        queries = attach_reference_scores(revision, queries, options.aspects)

        models, task = [], []
        for aspect in options.aspects:
            model = get_or_fit_model(revision, options.method, aspect, settings, load_network)
            min_score = resolve_min_score(model, options.top, options.threshold)
            indices = self._select_query_indices(model)
            if options.scheduler is not None:  # The workers prepare their own queries.
                aspect_queries = queries[indices]
            elif options.uncharacterized:
                aspect_queries = precompute_queries(revision, model, queries[indices], min_score)
            else:  # Reassigning `queries` lets later aspects reuse the precomputed results.
                aspect_queries = queries = precompute_queries(revision, model, queries, min_score)
            models.append(model)
            task.append(AspectQueries(indices, aspect_queries))
        return models, task

    def _select_query_indices(self, model: Method) -> Indices:
        """Return the indices in `targets` of the proteins that `model` scores."""
        queries = self.targets.queries
        indices = np.arange(len(queries))
        if not self.options.uncharacterized:
            return indices
        is_uncharacterized = get_term_selector(self.revision, model).is_uncharacterized
        is_eligible = is_uncharacterized & ~self.revision.proteins.is_unverified
        return indices[is_eligible[queries.indices]]

    def _save_predictions(self, rows: PredictionRows) -> None:
        """Replace the method's saved predictions for each scored protein and aspect."""
        proteins_by_aspect = {
            model.labels.aspect: aspect_queries.queries.indices.tolist()
            for model, aspect_queries in zip(self.models, self._task, strict=True)
        }
        protein_indices = self.targets.queries.indices[rows.query]
        table = pd.DataFrame(rows._asdict())
        table = table.assign(protein=protein_indices, basis=format_basis(rows.basis))
        writer.save_predictions(
            self.revision.all_metadata, self.options.method, proteins_by_aspect, table
        )
        log.info("Saved %s as PREDICTED relationships.", format_count(len(table), "prediction"))

    def _build_chunk(self, rows: PredictionRows) -> pd.DataFrame:
        """Return `rows` as a table, with these additional columns where they apply.

        - `priority`: the protein's value of `_compute_priorities`, if the run sorts by it.
        - `query`: the name that the user passed, if the proteins were selected by name.
        - `known_terms`: the protein's experimental terms in the aspect, if `top` is set as well.
        """
        annotations, target_table = self.revision.annotations, self.targets.table
        extra_columns = {}
        if self._sorts_by_priority:
            priorities = self._compute_priorities(rows)
            rows = rows.sort_by(-priorities[rows.query])
            extra_columns["priority"] = priorities[rows.query].round(2)
        if "query" in target_table:
            extra_columns["query"] = take_categorical(target_table["query"], rows.query)
            if self.options.top:
                known_terms = self._list_known_terms(
                    rows.query, annotations.ontology.terms.aspect.iloc[rows.term]
                )
                extra_columns["known_terms"] = pd.array(known_terms, "str")
        return rows.to_table(target_table, annotations.ontology, **extra_columns)

    def _list_known_terms(self, query_indices: Indices, aspects: pd.Series) -> list[str]:
        """Return the experimental terms' names for each pair of a query and an aspect."""
        proteins = self.targets.queries.indices
        summaries = summarize_known_terms(self.revision.annotations, proteins)
        keys = zip(proteins[query_indices].tolist(), aspects.tolist(), strict=True)
        return [summaries.get(key, "") for key in keys]

    def _compute_priorities(self, rows: PredictionRows) -> Floats:
        """Return for each target the expected bits from testing its best term in each aspect.

        A term's expected bits are its score times its information content. A target's priority is
        the sum over the aspects of the maximum among its `rows`.
        """
        term_aspects = self.revision.annotations.ontology.terms.aspect
        best_bits = np.zeros((len(self.models), len(self.targets.queries)))
        for model, aspect_bits in zip(self.models, best_bits, strict=True):
            in_aspect = (term_aspects == model.labels.aspect).to_numpy()[rows.term]
            selector = get_term_selector(self.revision, model)
            bits = selector.get_information_bits(rows.term[in_aspect])
            np.maximum.at(aspect_bits, rows.query[in_aspect], rows.score[in_aspect] * bits)
        return best_bits.sum(axis=0)

    def _match_targets_with_evidence(self) -> Mask:
        """Return a mask of the targets that have an interaction or a sequence in use."""
        revision, queries = self.revision, self.targets.queries
        if queries.partners is not None:
            has_interactions = np.diff(queries.partners.indptr) > 0  # The row is not empty.
        else:
            has_interactions = _select_mask_entries(revision.has_interactions, queries.indices)

        sequences = queries.sequences
        if self.uses_sequences and not queries.is_new and "sequences" in revision.metadata.tables:
            sequences = revision.sequences[queries.indices]
        return has_interactions if sequences is None else has_interactions | sequences.is_present

    def _find_unsupported_targets(self, is_empty: Mask) -> Mask:
        """Return a mask (models, targets) of the empty lists that no relative of any kind supports.

        `is_empty` has the same shape.
        """
        is_unsupported = np.zeros_like(is_empty)
        for index, (model, (indices, queries)) in enumerate(
            zip(self.models, self._task, strict=True)
        ):
            selector = get_term_selector(self.revision, model)
            for rows in split_batches(np.flatnonzero(is_empty[index, indices]), BATCH_SIZE):
                is_supported = selector.match_supported_queries(model, queries[rows])
                is_unsupported[index, indices[rows]] = ~is_supported
        return is_unsupported

    def _report_outcomes(self, has_aspect_prediction: Mask) -> None:
        """Log the score description and the outcome of each target, and set `outcomes`.

        `has_aspect_prediction` has the shape (models, targets).
        """
        targets, options, ids = self.targets, self.options, self.targets.table.id
        is_aspect_scored = np.array([make_mask(task.indices, len(ids)) for task in self._task])
        is_scored, has_prediction = is_aspect_scored.any(axis=0), has_aspect_prediction.any(axis=0)
        is_empty = is_scored & ~has_prediction
        has_evidence = self._match_targets_with_evidence()
        is_unverified = _select_mask_entries(
            self.revision.proteins.is_unverified, targets.queries.indices
        )
        # Only for named proteins is an empty list reported if another aspect has terms.
        is_aspect_empty = is_aspect_scored & ~has_aspect_prediction & (is_empty | targets.are_named)
        is_aspect_unsupported = self._find_unsupported_targets(is_aspect_empty)
        is_unsupported = (is_aspect_unsupported == is_aspect_empty).all(axis=0)

        min_score = max(
            resolve_min_score(model, options.top, options.threshold) for model in self.models
        )
        empty_outcome = _get_empty_outcome(min_score, options.novel)
        masks = {
            Outcome.USED: has_prediction,
            Outcome.NO_EVIDENCE: is_empty & ~has_evidence,
            Outcome.NO_SUPPORT: is_empty & has_evidence & is_unsupported,
            empty_outcome: is_empty & has_evidence & ~is_unsupported,
            Outcome.CHARACTERIZED: ~is_scored & ~is_unverified,
            Outcome.UNVERIFIED: ~is_scored & is_unverified,
        }
        outcomes = {key.value: ids[mask].tolist() for key, mask in masks.items()}
        outcomes[Outcome.UNKNOWN.value] = targets.unknown_names
        log.info("%s", self.score_description)
        log_outcomes(outcomes, targets.are_named, options.threshold)
        self.outcomes = outcomes if targets.are_named else {}

        reasons = [
            get_no_lead_reason(outcome, options.threshold)
            for outcome in (Outcome.NO_SUPPORT, empty_outcome)
        ]
        for model, empty, unsupported in zip(
            self.models, is_aspect_empty, is_aspect_unsupported, strict=True
        ):
            for reason, mask in zip(reasons, (unsupported, empty & ~unsupported), strict=True):
                if reason:
                    names = targets.table.name[mask & has_prediction].tolist()
                    log_no_lead(names, reason, "protein", aspect=model.labels.aspect)


def _select_mask_entries(protein_mask: Mask, protein_indices: Indices) -> Mask:
    """Return `protein_mask[protein_indices]`, with False for a new protein, whose index is -1.

    Examples:
        >>> _select_mask_entries(np.array([False, True]), np.array([1, 0, -1])).tolist()
        [True, False, False]
    """
    padded_mask: Mask = np.r_[protein_mask, False]
    return padded_mask[protein_indices]


def _get_empty_outcome(min_score: float, novel: bool) -> Outcome:
    """Return the outcome of a protein that has evidence but no reported term."""
    if min_score:
        return Outcome.NO_LIKELY_NOVEL_TERM if novel else Outcome.NO_LIKELY_TERM
    return Outcome.NO_NOVEL_TERM if novel else Outcome.NO_SCORED_TERM


def _validate_options_for_new_proteins(options: PredictionOptions) -> None:
    flags = {
        "save": options.save,
        "novel": options.novel,
        "uncharacterized": options.uncharacterized,
    }
    for flag, is_set in flags.items():
        if is_set:
            raise GraphkitError(
                f"{format_option(flag, value=True)} cannot be used with new proteins: they are "
                "not in the graph and have no annotations."
            )
