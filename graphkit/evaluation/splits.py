"""Train-test splits: cross-validation folds, time splits, and the training data of each fold.

Cross-validation masks the annotations of one fold of proteins at a time. A time split trains on the
whole dataset, and tests against later annotations. A `Proteome` is a dataset in memory.

Several datasets can be evaluated on the same split. The first is the primary dataset: it supplies
the test proteins, and protein indices refer to it unless stated otherwise.
"""

import heapq
from dataclasses import dataclass, field

import numpy as np

from graphkit.errors import GraphkitError
from graphkit.evidence.graph.reliability import ReliabilityEstimator, reweight_networks
from graphkit.model import Annotations, Cache, Network, Proteome
from graphkit.model.cache import CacheKey
from graphkit.utils.arrays import Indices, Mask, make_mask
from graphkit.utils.option_names import format_option

_MIN_FOLD_COUNT = 2


@dataclass(frozen=True, eq=False)
class Fold:
    """One set of test proteins.

    Attributes:
        test_proteins: Indices into the primary dataset.
        masks_annotations: Whether their annotations are removed for training. False in a time
            split, whose ground truth is not part of the dataset.
        masked_aspect: The only aspect to remove, or None for all aspects.
    """

    test_proteins: Indices
    masks_annotations: bool = True
    masked_aspect: str | None = None


@dataclass(frozen=True)
class _TrainingProteomeKey(CacheKey[Proteome]):
    test_proteins: bytes  # the fold's index array, in a hashable form
    masked_aspect: str | None


@dataclass(frozen=True)
class _ReliabilityEstimatorKey(CacheKey[ReliabilityEstimator]):
    network_id: int  # `id(network)`, which is unique because the dataset keeps the network alive


@dataclass(frozen=True, eq=False)
class EvaluationDataset:
    """A dataset whose proteins are matched to those of the primary dataset.

    Attributes:
        proteome: The dataset, with all of its annotations.
        protein_indices: For each primary protein, its index in `proteome`, or -1.
        cache: Intermediate results that all folds and methods share.
    """

    proteome: Proteome
    protein_indices: Indices
    cache: Cache = field(default_factory=Cache)

    def mask_annotations(self, fold: Fold) -> Annotations:
        """Return the annotations without the rows that `fold` holds out."""
        annotations = self.proteome.annotations
        test_proteins = self.protein_indices[fold.test_proteins]
        is_test_protein = make_mask(test_proteins[test_proteins >= 0], annotations.protein_count)
        is_masked = is_test_protein[annotations.rows.protein.to_numpy()]
        if fold.masked_aspect:
            is_masked &= annotations.match_aspect(fold.masked_aspect)
        return annotations.filter_rows(~is_masked)

    def get_training_proteome(self, fold: Fold) -> Proteome:
        """Return the dataset without the annotations that `fold` holds out.

        Edge weights are estimated from annotations, so they are recomputed to prevent leakage.
        """
        if not fold.masks_annotations:
            return self.proteome

        def build_training_proteome() -> Proteome:
            annotations = self.mask_annotations(fold)
            return reweight_networks(self.proteome, annotations, self._get_reliability_estimator)

        key = _TrainingProteomeKey(fold.test_proteins.tobytes(), fold.masked_aspect)
        return self.cache.get_or_compute(key, build_training_proteome)

    def reindex_mask(self, mask: Mask) -> Mask:
        """Convert a mask of this dataset's proteins to a mask of the primary proteins."""
        # The index -1, of a protein that this dataset lacks, selects the appended False.
        return np.r_[mask, False][self.protein_indices]

    def _get_reliability_estimator(self, network: Network) -> ReliabilityEstimator:
        key = _ReliabilityEstimatorKey(id(network))
        return self.cache.get_or_compute(key, lambda: ReliabilityEstimator(network.observations))


def align_datasets(proteomes: dict[str, Proteome]) -> dict[str, EvaluationDataset]:
    """Match the proteins of each dataset to those of the first, which is the primary dataset.

    Raises:
        GraphkitError: If the datasets have different ontology releases.
    """
    primary_name, primary = next(iter(proteomes.items()))
    for name, proteome in proteomes.items():
        ontology = proteome.ontology
        if ontology is not primary.ontology and ontology.checksum != primary.ontology.checksum:
            raise GraphkitError(
                f"Dataset '{name}' has another ontology release than '{primary_name}'. "
                f"Load all datasets with the same {format_option('ontology')}."
            )
    return {
        name: EvaluationDataset(proteome, proteome.proteins.match_proteins(primary.proteins))
        for name, proteome in proteomes.items()
    }


def find_proteins_with_evidence(
    datasets: dict[str, EvaluationDataset], by_sequence: bool = False
) -> dict[str, Mask]:
    """Return, by dataset name, a mask of the primary proteins that have evidence in that dataset.

    Args:
        datasets: The result of `align_datasets`.
        by_sequence: Whether a sequence counts as evidence. An interaction always does.
    """
    masks = {}
    for name, dataset in datasets.items():
        proteome = dataset.proteome
        has_evidence = proteome.network.degree > 0
        if by_sequence and proteome.sequences:
            has_evidence |= proteome.sequences.is_present
        masks[name] = dataset.reindex_mask(has_evidence)
    return masks


def assign_folds(
    annotations: Annotations,
    is_eligible: Mask,
    fold_count: int,
    seed: int,
    groups: Indices | None = None,
) -> list[Indices]:
    """Return the test proteins of each fold of a grouped k-fold cross-validation.

    Args:
        annotations: The ground truth. Only proteins with a training label in any aspect are used.
        is_eligible: A mask of the proteins that may be tested.
        fold_count: The number of folds, k.
        seed: Seed of the random order of groups that have the same size.
        groups: A label for each protein. A group is never split between folds. By default, each
            protein is its own group.

    Raises:
        GraphkitError: If `fold_count` is less than 2 or exceeds the number of groups.
    """
    if fold_count < _MIN_FOLD_COUNT:
        raise GraphkitError(
            f"{format_option('folds')} must be at least {_MIN_FOLD_COUNT}, got {fold_count}."
        )
    is_label = annotations.match_evidence(annotations.training_codes)
    labeled_proteins = annotations.rows.protein.to_numpy()[is_label]
    proteins = np.flatnonzero(make_mask(labeled_proteins, annotations.protein_count) & is_eligible)

    group_labels = proteins if groups is None else groups[proteins]
    _, group_indices, group_sizes = np.unique(group_labels, return_inverse=True, return_counts=True)
    if fold_count > len(group_sizes):
        unit = "proteins" if len(group_sizes) == len(proteins) else "groups of proteins"
        raise GraphkitError(
            f"The data is too small for {fold_count:,} folds: {len(group_sizes):,} {unit} have "
            "terms."
        )
    protein_folds = _distribute_groups(group_sizes, fold_count, seed)[group_indices]
    return [proteins[protein_folds == fold] for fold in range(fold_count)]


def find_newly_annotated(
    datasets: dict[str, EvaluationDataset], test_annotations: Annotations, aspect: str
) -> Mask:
    """Return a mask of the test proteins of a time split.

    These have a term of `aspect` in `test_annotations`, and none in any of `datasets`.
    """
    was_annotated = [
        dataset.reindex_mask(dataset.proteome.annotations.get_labels(aspect).is_annotated)
        for dataset in datasets.values()
    ]
    return test_annotations.get_labels(aspect).is_annotated & ~np.any(was_annotated, axis=0)


def _distribute_groups(group_sizes: Indices, fold_count: int, seed: int) -> Indices:
    """Return the fold of each group, by greedy partitioning: largest group to smallest fold.

    Examples:
        Both folds get six proteins: 5 + 1 and 4 + 2.

        >>> _distribute_groups(np.array([5, 4, 2, 1]), fold_count=2, seed=0).tolist()
        [0, 1, 1, 0]
    """
    shuffled_groups = np.random.default_rng(seed).permutation(len(group_sizes))
    largest_first = shuffled_groups[np.argsort(-group_sizes[shuffled_groups], stable=True)]
    group_folds = np.zeros(len(group_sizes), int)
    fold_heap = [(0, fold) for fold in range(fold_count)]  # a min-heap of (size, fold)
    for group in largest_first.tolist():
        fold_size, fold = fold_heap[0]
        group_folds[group] = fold
        heapq.heapreplace(fold_heap, (fold_size + int(group_sizes[group]), fold))
    return group_folds
