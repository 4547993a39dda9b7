"""Two-fold cross-fitting: no protein is scored by a classifier that was trained on it.

This step of the ensemble learns to map the features of a (protein, GO term) *pair* to a logit that
the protein has the term. A protein's *top candidates* are the terms with the most support from
similar proteins, and *common terms* are those that many proteins have. A *hidden* input is one that
feature extraction treats as missing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkit.evidence.base import Evidence
from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.ensemble.feature_extractor import (
    FeatureExtractor,
    mask_proteins_with_evidence,
)
from graphkit.methods.ensemble.feature_kernel import MAX_CANDIDATES
from graphkit.methods.ensemble.features import Candidates
from graphkit.methods.ensemble.mlp import WEIGHT_DECAY, MlpClassifier
from graphkit.model import Labels, Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.parallel import iter_until_cancelled, map_in_threads, split_batches
from graphkit.utils.serialization import Serializable

# Caps the training time of larger proteomes. It is about the number of annotated yeast proteins.
MAX_TRAINING_PROTEINS = 4000
# The training set is a fixed sample of the data. `Settings.seed` affects only its optimization.
_SAMPLE_SEED = 0
_FOLD_COUNT = 2  # `Stacking.fit` assumes exactly two.
# Per classifier. More pairs add little, because those of one protein are highly correlated.
_MAX_TRAINING_PAIRS = 350_000
# Per protein, the common terms that are added to its top candidates as training examples.
_COMMON_TERM_SAMPLE_SIZE = 80

# A dataset of several species trains on this multiple of the proteins and pairs. With more data
# it also needs less regularization.
_MULTI_SPECIES_SCALE = 2.5
_MULTI_SPECIES_WEIGHT_DECAY = 0.02

# A new protein may lack any of these groups of inputs, such as the network if it has only a
# sequence. The training set gets at least `_MIN_PROTEINS_WITHOUT_INPUT` examples of each case.
_OPTIONAL_INPUT_GROUPS = (
    frozenset({"network", "associations"}),
    frozenset({"sequence"}),
    frozenset({"embedding", "domains"}),
)
_MIN_PROTEINS_WITHOUT_INPUT = 300


class _PairSample(NamedTuple):
    """A fold's training pairs, and the candidates of its calibration proteins in batches."""

    features: Floats
    is_positive: Mask
    calibration_proteins: Indices
    calibration_batches: tuple[Candidates, ...]


class _TrainedFold(NamedTuple):
    """A fold's classifier, with the fold's calibration proteins and their candidates in batches."""

    classifier: MlpClassifier
    proteins: Indices
    batches: tuple[Candidates, ...]


@dataclass(frozen=True, eq=False)
class Stacking(Serializable):
    """Two classifiers, each trained on half of the training proteins.

    Attributes:
        classifiers: The classifier of each fold.
        protein_folds: The fold in which each protein was a training example, or -1 for neither.
        feature_names: The names of the classifiers' inputs.
    """

    classifiers: tuple[MlpClassifier, ...]
    protein_folds: Indices
    feature_names: list[str]

    @classmethod
    def fit(
        cls, extractor: FeatureExtractor, proteins: Indices, seed: int
    ) -> tuple[Stacking, Indices, sparse.csr_array]:
        """Train the classifiers on `proteins`, which must be in random order.

        Returns:
            The fitted instance, a sample of up to about `MAX_TRAINING_PROTEINS` of the proteins,
            and the out-of-fold logits of their top candidates, shape (sample, terms).
        """
        labels = extractor.labels
        folds = [np.sort(proteins[fold::_FOLD_COUNT]) for fold in range(_FOLD_COUNT)]
        protein_folds = np.full(len(labels.is_annotated), -1, np.int8)
        for fold, fold_proteins in enumerate(folds):
            protein_folds[fold_proteins] = fold

        results = list(map_in_threads(partial(_train_classifier, extractor, seed=seed), folds))
        classifiers = tuple(result.classifier for result in results)

        def predict_out_of_fold(fold: int) -> list[sparse.csr_array]:
            other_classifier = classifiers[1 - fold]
            return [
                batch.to_matrix(
                    other_classifier.predict_logits(batch.features),
                    len(labels.terms),
                    top_candidates_only=True,
                )
                for batch in results[fold].batches
            ]

        first_logits, second_logits = map_in_threads(predict_out_of_fold, range(_FOLD_COUNT))
        logits = sparse.vstack(first_logits + second_logits, format="csr")
        first_batch = results[0].batches[0]  # All batches have the same features.
        stacking = cls(classifiers, protein_folds, first_batch.feature_names)
        return stacking, np.concatenate([result.proteins for result in results]), logits

    def predict_logits(
        self, extractor: FeatureExtractor, queries: Queries, common_term_stride: int = 0
    ) -> sparse.csr_array:
        """Return the logits of a batch's candidates, shape (queries, terms).

        Each is the mean over the classifiers that were not trained on the query: one for a
        training protein, and both for any other. A `common_term_stride` of n adds every n-th
        common term to the top candidates, and 0 adds none.
        """
        candidates = extractor.extract_candidates(queries, common_term_stride)
        query_folds = np.where(queries.is_new, -1, self.protein_folds[queries.indices])
        pair_counts = np.diff(candidates.offsets)  # `offsets` delimits each query's pairs.
        pair_folds = np.repeat(query_folds, pair_counts)
        logit_sums = np.zeros(len(pair_folds), np.float32)
        for fold, classifier in enumerate(self.classifiers):
            is_unseen = pair_folds != fold
            # Indexing copies the features, so skip it where possible.
            features = candidates.features if is_unseen.all() else candidates.features[is_unseen]
            logit_sums[is_unseen] += classifier.predict_logits(features)
        logits = np.where(pair_folds < 0, logit_sums / _FOLD_COUNT, logit_sums)
        return candidates.to_matrix(logits, len(extractor.labels.terms))


def sample_training_proteins(
    proteome: Proteome, labels: Labels, eligible_proteins: Indices
) -> Indices:
    """Return a random sample of `eligible_proteins`, in random order.

    The sample is uniform for a dataset of one species. For several species, a protein's weight is
    inversely proportional to its number of direct annotations, because proteins with few terms
    resemble newly studied ones.
    """
    rng = np.random.default_rng(_SAMPLE_SEED)
    is_single_species = proteome.taxa is None
    if is_single_species:
        return rng.permutation(eligible_proteins)[:MAX_TRAINING_PROTEINS]

    term_counts = proteome.annotations.count_direct_terms(labels.aspect)[eligible_proteins]
    # Weighted sampling without replacement, by exponential keys (Efraimidis and Spirakis).
    order = np.argsort(rng.exponential(size=len(eligible_proteins)) * term_counts)
    # A sample of all proteins would cancel the weighting, so take about a third.
    sample_size = max(len(eligible_proteins) // 3, MAX_TRAINING_PROTEINS // 4)
    sample_size = min(sample_size, int(MAX_TRAINING_PROTEINS * _MULTI_SPECIES_SCALE))
    return rng.permutation(eligible_proteins[order[:sample_size]])


def _train_classifier(extractor: FeatureExtractor, proteins: Indices, seed: int) -> _TrainedFold:
    """Train one fold's classifier, with the settings for one species or for several."""
    queries = extractor.prepare_queries(Queries.known(proteins))
    augmented_queries = _sample_hidden_input_queries(extractor.evidence, proteins)
    max_pairs, weight_decay = _MAX_TRAINING_PAIRS, WEIGHT_DECAY
    if extractor.taxa is not None:
        max_pairs, weight_decay = int(max_pairs * _MULTI_SPECIES_SCALE), _MULTI_SPECIES_WEIGHT_DECAY
        # Repeat half of the proteins as if their species were not in the dataset.
        augmented_queries.append(replace(queries[::2], hidden_inputs=frozenset({"species"})))
    sample = _sample_pairs(extractor, queries, augmented_queries, max_pairs)
    classifier = MlpClassifier.fit(sample.features, sample.is_positive, seed, weight_decay)
    return _TrainedFold(classifier, sample.calibration_proteins, sample.calibration_batches)


def _sample_pairs(
    extractor: FeatureExtractor, queries: Queries, augmented_queries: list[Queries], max_pairs: int
) -> _PairSample:
    """Return evenly spaced pairs of all queries, and whole batches of `queries` for calibration."""
    common_term_count = len(extractor.term_arrays.common_terms)
    common_term_stride = max(common_term_count // _COMMON_TERM_SAMPLE_SIZE, 1)
    # The pairs are sampled batch by batch, to save memory, so the stride is from an upper bound.
    pairs_per_query = min(MAX_CANDIDATES + _COMMON_TERM_SAMPLE_SIZE, len(extractor.labels.terms))
    query_count = len(queries) + sum(map(len, augmented_queries))
    pair_stride = query_count * pairs_per_query // max_pairs + 1
    calibration_stride = math.ceil(len(queries) * _FOLD_COUNT / MAX_TRAINING_PROTEINS)
    features, is_positive, calibration_batches = [], [], []
    for group in queries, *augmented_queries:
        for index, batch in enumerate(iter_until_cancelled(split_batches(group, BATCH_SIZE))):
            candidates = extractor.extract_candidates(batch, common_term_stride)
            features.append(np.ascontiguousarray(candidates.features[::pair_stride]))
            is_positive.append(candidates.is_positive[::pair_stride])
            if group is queries and index % calibration_stride == 0:
                calibration_batches.append((batch.indices, candidates))
    proteins, batches = zip(*calibration_batches, strict=True)
    return _PairSample(
        np.concatenate(features), np.concatenate(is_positive), np.concatenate(proteins), batches
    )


def _sample_hidden_input_queries(evidence: Sequence[Evidence], proteins: Indices) -> list[Queries]:
    """Return, for each optional input group, a sample of one fold with that group hidden.

    A sample is empty if enough of `proteins` lack the group already.
    """
    protein_count = len(evidence[0].space.is_present)
    samples = []
    for group in _OPTIONAL_INPUT_GROUPS:
        hidden_evidence = [source for source in evidence if source.matches_any_name(group)]
        other_evidence = [source for source in evidence if not source.matches_any_name(group)]
        has_group = mask_proteins_with_evidence(hidden_evidence, protein_count)[proteins]
        has_other = mask_proteins_with_evidence(other_evidence, protein_count)[proteins]
        shortfall = _MIN_PROTEINS_WITHOUT_INPUT // _FOLD_COUNT - int(np.sum(~has_group))
        shuffled = np.random.default_rng(_SAMPLE_SEED).permutation(proteins[has_group & has_other])
        samples.append(replace(Queries.known(shuffled[: max(shortfall, 0)]), hidden_inputs=group))
    return samples
