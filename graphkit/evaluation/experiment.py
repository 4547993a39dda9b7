"""Run methods on identical train-test splits, and count their predictions.

A split is a cross-validation, which hides the annotations of one fold of proteins at a time, or a
*time split*, which trains on the whole dataset and tests against later annotations. Each GO aspect
(subontology) is evaluated separately. A `Proteome` is a dataset in memory. The first is the
*primary* dataset, which supplies the test proteins. `results` turns the counts into metrics.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphkit.evaluation.counts import GroundTruth, PredictionCounts, compute_information_accretion
from graphkit.evaluation.splits import (
    EvaluationDataset,
    Fold,
    align_datasets,
    assign_folds,
    find_newly_annotated,
    find_proteins_with_evidence,
)
from graphkit.evaluation.term_lists import ListCounts, TermLists
from graphkit.methods import Method, Settings
from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.settings import SEED_MODULUS
from graphkit.model import Annotations, Labels, Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, make_mask
from graphkit.utils.parallel import map_on_executor, split_batches

# A term is informative if it has this many test proteins and none of its children does. The second
# size applies if the first leaves fewer than `_MIN_INFORMATIVE_TERMS` informative terms.
_INFORMATIVE_TERM_SIZE = 30
_FALLBACK_INFORMATIVE_TERM_SIZE = 10
_MIN_INFORMATIVE_TERMS = 20
# The count of positive test proteins that a term needs to be tracked, that is, to get per-term
# metrics. The second applies to a test set of fewer than `_LARGE_TEST_SET_SIZE` proteins.
_MIN_POSITIVES = 10
_MIN_POSITIVES_IN_SMALL_SET = 3
_LARGE_TEST_SET_SIZE = 500


@dataclass(frozen=True, eq=False)
class HoldoutSet:
    """The test proteins of all folds in one aspect.

    Attributes:
        aspect: The GO aspect.
        proteins: Indices into the primary dataset.
        labels: The true terms, with one row for each of `proteins`.
        ground_truth: The same labels over all ontology terms, with the term weights.
        informative_indices: The informative terms, as indices into `ground_truth.tracked_terms`.
    """

    aspect: str
    proteins: Indices
    labels: Labels
    ground_truth: GroundTruth
    informative_indices: Indices


class _Run(NamedTuple):
    """The inputs that all folds of one method share. `_evaluate_fold` describes the last two."""

    dataset: EvaluationDataset
    method: type[Method]
    test_set: HoldoutSet
    settings: Settings
    counts_lists: bool = False
    decoys: Queries | None = None


class _FoldTask(NamedTuple):
    """A fold with its `rows` of the test set, of which the dataset has at least one."""

    fold: Fold
    rows: Indices
    is_first: bool


class Experiment:
    """A cross-validation or a time split that is the same for every method and dataset.

    Attributes:
        datasets: The datasets by name, matched to the primary dataset.
        primary_proteome: The first dataset, which supplies the test proteins.
        ground_truth_annotations: `test_annotations`, or else those of the primary dataset.
        has_evidence: By dataset name, a mask of the primary proteins that have evidence in it. A
            protein is tested only if it has evidence in at least one dataset.
    """

    def __init__(
        self,
        datasets: dict[str, Proteome],
        settings: Settings,
        fold_count: int = 10,
        test_annotations: Annotations | None = None,
        groups: Indices | None = None,
        by_sequence: bool = False,
    ) -> None:
        """Match the datasets and assign the folds.

        Args:
            datasets: The datasets by name. The first is the primary dataset.
            settings: The options of the methods. Its seed also determines the folds.
            fold_count: The number of cross-validation folds.
            test_annotations: Later annotations of the primary proteins. If set, the experiment is
                a time split, and `fold_count` and `groups` are ignored.
            groups: A label for each primary protein. A group is held out as a whole.
            by_sequence: Whether a sequence counts as evidence. An interaction always does.
        """
        self.datasets = align_datasets(datasets)
        self.primary_proteome = next(iter(datasets.values()))
        self.settings = settings
        self.test_annotations = test_annotations
        self.ground_truth_annotations = test_annotations or self.primary_proteome.annotations
        self.has_evidence = find_proteins_with_evidence(self.datasets, by_sequence)
        self._is_eligible = np.any([*self.has_evidence.values()], axis=0)
        self._test_sets: dict[str, HoldoutSet] = {}
        self._fold_proteins: list[Indices] = []
        if not test_annotations:
            self._fold_proteins = assign_folds(
                self.ground_truth_annotations, self._is_eligible, fold_count, settings.seed, groups
            )

    def get_test_set(self, aspect: str) -> HoldoutSet:
        """Return the test proteins of `aspect` and their labels. The result is cached."""
        if aspect not in self._test_sets:
            self._test_sets[aspect] = self._build_test_set(aspect)
        return self._test_sets[aspect]

    def get_folds(self, aspect: str) -> list[Fold]:
        """Return the folds for `aspect`. A time split has one fold, which masks nothing."""
        if self.test_annotations:
            return [Fold(self.get_test_set(aspect).proteins, masks_annotations=False)]
        # A method that uses the other aspects as evidence needs them kept. None masks all three.
        masked_aspect = aspect if self.settings.uses_other_aspects else None
        return [Fold(proteins, masked_aspect=masked_aspect) for proteins in self._fold_proteins]

    def evaluate_method(self, dataset: str, method: type[Method], aspect: str) -> PredictionCounts:
        """Fit `method` on each fold of the dataset named `dataset`, and count its predictions."""
        run = _Run(self.datasets[dataset], method, self.get_test_set(aspect), self.settings)
        counts, _ = self._evaluate_folds(run)
        return counts

    def evaluate_method_with_lists(
        self, dataset: str, method: type[Method], aspect: str, decoys: Queries | None = None
    ) -> tuple[PredictionCounts, ListCounts]:
        """Return the result of `evaluate_method`, and the counts of what `predict` would list.

        Args:
            dataset: The name of a dataset.
            method: The method to fit.
            aspect: The GO aspect.
            decoys: New proteins with random sequences, and with the scores of the dataset's
                references attached. A method that does not use sequences ignores them.
        """
        run = _Run(
            self.datasets[dataset],
            method,
            self.get_test_set(aspect),
            self.settings,
            counts_lists=True,
            decoys=decoys if method.uses_sequences else None,
        )
        return self._evaluate_folds(run)

    def _evaluate_folds(self, run: _Run) -> tuple[PredictionCounts, ListCounts]:
        """Merge the counts of all folds. A protein that the dataset lacks gets no prediction."""
        test_set, protein_indices = run.test_set, run.dataset.protein_indices
        is_in_dataset = protein_indices >= 0
        tasks: list[_FoldTask] = []
        for fold in self.get_folds(test_set.aspect):
            is_predicted = make_mask(fold.test_proteins, len(protein_indices)) & is_in_dataset
            if len(rows := np.flatnonzero(is_predicted[test_set.proteins])):
                tasks.append(_FoldTask(fold, rows, is_first=not tasks))

        counts = PredictionCounts.allocate(test_set.ground_truth)
        list_counts = ListCounts.allocate(len(test_set.proteins))
        for batches, fold_list_counts in map_on_executor(_evaluate_fold, run, tasks):
            for rows, batch_counts in batches:
                counts.set_rows(rows, batch_counts)
            if fold_list_counts:
                list_counts.update_counts(fold_list_counts)
        return counts, list_counts

    @cached_property
    def _information_accretion(self) -> Floats:
        annotations = self.ground_truth_annotations
        is_label = annotations.match_evidence(annotations.training_codes)
        propagated = annotations.build_propagated_matrix(is_label)
        return compute_information_accretion(propagated, annotations.ontology)

    def _build_test_set(self, aspect: str) -> HoldoutSet:
        labels = self.ground_truth_annotations.get_labels(aspect)
        if self.test_annotations:
            is_candidate = find_newly_annotated(self.datasets, self.test_annotations, aspect)
        else:
            is_candidate = labels.is_annotated
        proteins = np.flatnonzero(is_candidate & self._is_eligible)
        labels = replace(labels, matrix=labels.matrix[proteins])

        informative_columns = _find_informative_columns(labels)
        tracked_columns = _find_tracked_columns(labels)
        ground_truth = GroundTruth(
            matrix=labels.expand_to_ontology(),
            information_accretion=self._information_accretion,
            tracked_terms=labels.terms[tracked_columns],
        )
        # Every informative term is tracked, because its minimum size is at least `_MIN_POSITIVES`.
        informative_indices = np.searchsorted(tracked_columns, informative_columns)
        return HoldoutSet(aspect, proteins, labels, ground_truth, informative_indices)


def _find_informative_columns(labels: Labels) -> Indices:
    columns = labels.find_informative_columns(_INFORMATIVE_TERM_SIZE)
    if len(columns) >= _MIN_INFORMATIVE_TERMS:
        return columns
    return labels.find_informative_columns(_FALLBACK_INFORMATIVE_TERM_SIZE)


def _find_tracked_columns(labels: Labels) -> Indices:
    is_large = labels.matrix.shape[0] >= _LARGE_TEST_SET_SIZE
    min_positives = _MIN_POSITIVES if is_large else _MIN_POSITIVES_IN_SMALL_SET
    return np.flatnonzero(labels.protein_counts >= min_positives)


def _evaluate_fold(
    run: _Run, task: _FoldTask
) -> tuple[list[tuple[Indices, PredictionCounts]], ListCounts | None]:
    """Fit one fold and predict its test proteins. This may run on a Dask worker.

    Returns:
        The test-set rows and the counts of each batch, and the counts of the fold's lists if
        `run.counts_lists` is set. To save time, only the first fold predicts `run.decoys` and is
        refitted with another seed.
    """
    dataset, test_set, rows = run.dataset, run.test_set, task.rows
    is_time_split = not task.fold.masks_annotations
    training_proteome = dataset.get_training_proteome(task.fold)

    def fit_model(seed: int) -> Method:
        settings = replace(run.settings, seed=seed, has_held_out_labels=not is_time_split)
        return run.method.fit(training_proteome, test_set.aspect, settings, dataset.cache)

    model = fit_model(run.settings.seed)
    queries = Queries.known(dataset.protein_indices[test_set.proteins[rows]])
    prepared_queries = model.prepare_queries(queries)
    ground_truth = test_set.ground_truth
    query_batches = split_batches(prepared_queries, BATCH_SIZE)
    batches = []
    for batch_rows, batch in zip(split_batches(rows, BATCH_SIZE), query_batches, strict=True):
        counts = PredictionCounts.from_predictions(ground_truth, batch_rows, model.predict(batch))
        batches.append((batch_rows, counts))
    if not run.counts_lists:
        return batches, None

    annotations = training_proteome.annotations
    lists = TermLists(model, annotations, prepared_queries)
    outcomes = lists.count_outcomes(ground_truth.matrix[rows], has_leads=is_time_split)
    is_decoy_listed = np.zeros(0, bool)
    if task.is_first and run.decoys:
        is_decoy_listed = TermLists(model, annotations, run.decoys).has_list
    # Only a calibrated method trains classifiers, so the others do not depend on the seed.
    if task.is_first and run.method.uses_seed:
        refitted_model = fit_model((run.settings.seed + 1) % SEED_MODULUS)
        refitted_lists = TermLists(refitted_model, annotations, queries)
        outcomes = outcomes.join(lists.compare_first_terms(refitted_lists))
    return batches, ListCounts(outcomes.set_axis(rows), is_decoy_listed)
