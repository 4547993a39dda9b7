"""Calibration for unstudied proteins, fitted on a temporal split.

The ensemble's classifiers are trained on studied (annotated) proteins, whose interactions often
come from the same publications as their annotations, so the scores are too high for unstudied
proteins. To correct this, the dataset is truncated to its state some years earlier, the proteins
that had no GO term then are scored, and the map from logit to probability is fitted to the terms
that they have received since. That map also learns which terms newly studied proteins receive, and
how much more or less the agreement of their best partners counts for them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.ensemble.calibration import CalibrationCurve, compute_score_histogram
from graphkit.methods.ensemble.feature_extractor import FeatureExtractor, extend_labels
from graphkit.methods.ensemble.stacking import Stacking
from graphkit.methods.ensemble.support import compute_consensus
from graphkit.methods.settings import Settings
from graphkit.methods.temporal_split import (
    estimate_latest_year,
    estimate_publication_years,
    truncate_at_year,
)
from graphkit.model import Annotations, Cache, Labels, Proteome, Queries
from graphkit.model.cache import CacheKey
from graphkit.utils.arrays import Floats, Indices, get_row_indices, get_sparse_entries
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.regression import fit_logistic_regression
from graphkit.utils.serialization import Serializable

# The dataset is truncated by each of these numbers of years. One year yields too few proteins, and
# after six the data no longer resemble today's.
LOOKBACK_YEARS = (2, 4)
MIN_CALIBRATION_PROTEINS = 30
# The calibration has about ten parameters, so more proteins would not change it.
_MAX_CALIBRATION_PROTEINS = 600
# The penalty on the curve's curvature. It is high, because the proteins are few and the errors in
# one protein's terms are correlated.
_CALIBRATION_SMOOTHING = 200
# Shrinks the shift's coefficients towards 0, for the same reasons.
_COEFFICIENT_PENALTY = 30
# In `compute_term_priors`: the age at which a protein's weight has fallen by a factor of e, the age
# of an annotation that cites no paper, and the count of proteins that shrinks a ratio towards 1.
_RECENCY_YEARS = 4
_UNDATED_AGE_YEARS = 25
_PRIOR_PSEUDOCOUNT = 2


@dataclass(frozen=True)
class _TruncatedProteomeKey(CacheKey[Proteome]):
    """Shares a truncated dataset between aspects. `proteome` is compared by identity."""

    proteome: Proteome
    lookback_years: int


@dataclass(frozen=True, eq=False)
class TemporalCalibration(Serializable):
    """The map from a classifier's logits to probabilities for unstudied proteins.

    Attributes:
        term_priors: The result of `compute_term_priors` for today's labels.
        coefficients: The weights of the columns of `_compute_covariates`, which shift a logit.
        curve: Maps the shifted logits to probabilities.
    """

    term_priors: Floats
    coefficients: Floats
    curve: CalibrationCurve

    @classmethod
    def fit(
        cls,
        proteome: Proteome,
        labels: Labels,
        settings: Settings,
        stacking: Stacking,
        cache: Cache,
    ) -> TemporalCalibration | None:
        """Calibrate `stacking` on the proteins that received their first term in recent years.

        Returns:
            None if there are fewer than `MIN_CALIBRATION_PROTEINS` such proteins, as when the
            annotations cite no publications.
        """
        splits = list(_score_past_splits(proteome, labels, settings, stacking, cache))
        if all(len(split.weights) < MIN_CALIBRATION_PROTEINS for split in splits):
            return None
        coefficients = _fit_coefficients(splits)
        histograms = []
        for split in splits:
            logits = split.logits.copy()
            logits.data = _shift_logits(logits.data, split.covariates, coefficients)
            histograms.append(
                compute_score_histogram(logits, split.labels, split.ground_truth, split.weights)
            )
        curve = CalibrationCurve.fit(np.sum(histograms, axis=0), _CALIBRATION_SMOOTHING)
        return cls(compute_term_priors(proteome.annotations, labels), coefficients, curve)

    def calibrate(
        self, extractor: FeatureExtractor, queries: Queries, logits: sparse.csr_array
    ) -> Floats:
        """Return the probability of each entry of `logits`, which has a row per query."""
        covariates = _compute_covariates(extractor, self.term_priors, queries, logits)
        return self.curve(_shift_logits(logits.data, covariates, self.coefficients))


class _PastSplit(NamedTuple):
    """The predictions of one truncated dataset for the proteins that were annotated later.

    Attributes:
        labels: The labels of the truncated dataset, which define the columns.
        logits, ground_truth: Shape (test proteins, columns).
        covariates: One row for each entry of `logits`.
        weights: The weight of each test protein.
    """

    labels: Labels
    logits: sparse.csr_array
    ground_truth: sparse.csr_array
    covariates: Floats
    weights: Floats


def compute_term_priors(annotations: Annotations, labels: Labels) -> Floats:
    """Return how typical each term is of newly studied proteins, shape (terms, 2).

    Each column is the log ratio of a weighted frequency to the plain one. The first weights a
    protein by the reciprocal of its number of direct terms, and the second by how recently it was
    first annotated. Terms that pathway databases give to well-studied proteins are low in both.
    """
    term_counts = annotations.count_direct_terms(labels.aspect)
    is_label = annotations.match_evidence(annotations.training_codes)
    is_label = is_label & annotations.match_aspect(labels.aspect)
    ages = estimate_latest_year(annotations) - estimate_publication_years(
        annotations.rows.reference
    )
    protein_ages = np.zeros(annotations.protein_count)
    label_ages = np.nan_to_num(ages[is_label], nan=_UNDATED_AGE_YEARS)
    np.maximum.at(protein_ages, annotations.rows.protein.to_numpy()[is_label], label_ages)

    columns = []
    for weights in 1 / np.maximum(term_counts, 1), np.exp(-protein_ages / _RECENCY_YEARS):
        weights = weights * labels.is_annotated
        weights *= weights.sum() / (weights @ weights)  # They now sum to the effective sample size.
        observed, expected = weights @ labels.matrix, weights.sum() * labels.term_frequencies
        columns.append(np.log((observed + _PRIOR_PSEUDOCOUNT) / (expected + _PRIOR_PSEUDOCOUNT)))
    return np.column_stack(columns)


def _score_past_splits(
    proteome: Proteome, labels: Labels, settings: Settings, stacking: Stacking, cache: Cache
) -> Iterator[_PastSplit]:
    """Yield a split for each of `LOOKBACK_YEARS` that has test proteins."""
    latest_year = estimate_latest_year(proteome.annotations)
    if np.isnan(latest_year):
        return
    cache = cache.make_memory_view()  # The evidence of a truncated dataset is not worth persisting.

    for years in LOOKBACK_YEARS:
        past_proteome = cache.get_or_compute(
            _TruncatedProteomeKey(proteome, years),
            partial(truncate_at_year, proteome, latest_year - years),
        )
        past_labels = past_proteome.annotations.get_labels(labels.aspect)
        past_labels = extend_labels(past_proteome, past_labels, settings)
        test_proteins = np.flatnonzero(labels.is_annotated & ~past_labels.is_annotated)
        # Skip a split with no new proteins, or with at least as many as were annotated before it.
        if not 0 < len(test_proteins) < past_labels.is_annotated.sum():
            continue

        extractor = FeatureExtractor.fit(past_proteome, past_labels, settings, cache)
        test_proteins = test_proteins[extractor.has_evidence[test_proteins]]
        if not len(test_proteins):
            continue
        stride = len(test_proteins) // _MAX_CALIBRATION_PROTEINS + 1
        test_proteins = test_proteins[::stride]

        logits = _predict_logits(stacking, extractor, test_proteins)
        # Today's labels, in the term columns of the truncated dataset.
        ground_truth = labels.expand_to_ontology()[test_proteins][:, past_labels.terms]
        weights = _compute_protein_weights(proteome.annotations, labels.aspect, test_proteins)
        term_priors = compute_term_priors(past_proteome.annotations, past_labels)
        covariates = _compute_covariates(
            extractor, term_priors, Queries.known(test_proteins), logits
        )
        yield _PastSplit(past_labels, logits, ground_truth, covariates, weights)


def _compute_covariates(
    extractor: FeatureExtractor, term_priors: Floats, queries: Queries, logits: sparse.csr_array
) -> Floats:
    """Return for each entry of `logits`: 1, the logit, the term's priors and its consensus."""
    rows, columns = get_row_indices(logits), logits.indices
    consensus = compute_consensus(extractor.evidence, extractor.labels, queries, rows, columns)
    return np.column_stack([np.ones(len(rows)), logits.data, term_priors[columns], consensus])


def _fit_coefficients(splits: list[_PastSplit]) -> Floats:
    """Fit the shift of the logits by logistic regression on all splits."""
    covariates = np.concatenate([split.covariates for split in splits])
    logits = np.concatenate([split.logits.data for split in splits])
    targets, weights = [], []
    for split in splits:
        rows = get_row_indices(split.logits)
        targets.append(get_sparse_entries(split.ground_truth, rows, split.logits.indices))
        weights.append(split.weights[rows])
    penalty = _COEFFICIENT_PENALTY * np.eye(covariates.shape[1])
    return fit_logistic_regression(
        covariates, np.concatenate(targets), penalty, np.concatenate(weights), offsets=logits
    )


def _shift_logits(logits: Floats, covariates: Floats, coefficients: Floats) -> Floats:
    # Unlike a BLAS product, this sum rounds a row alike in every batch.
    return logits + (covariates * coefficients).sum(axis=1).astype(logits.dtype)


def _predict_logits(
    stacking: Stacking, extractor: FeatureExtractor, proteins: Indices
) -> sparse.csr_array:
    """Return the logits of the top candidates of `proteins`, shape (proteins, terms)."""
    batches = split_batches(Queries.known(proteins), BATCH_SIZE)
    batch_logits = map_in_threads(partial(stacking.predict_logits, extractor), batches)
    return sparse.vstack(list(batch_logits), format="csr")


def _compute_protein_weights(annotations: Annotations, aspect: str, proteins: Indices) -> Floats:
    """Return each protein's weight in the calibration, 1 / sqrt(n).

    Each publication annotates some number of `proteins`, and n is the lowest such number among the
    protein's publications. One high-throughput screen can give hundreds of proteins the same first
    term, which says little about the next screen.
    """
    rows = annotations.rows[["protein", "reference"]]
    is_label = annotations.match_evidence(annotations.training_codes)
    is_label = is_label & annotations.match_aspect(aspect)
    citations = rows[is_label & rows.protein.isin(proteins)].drop_duplicates()
    publication_sizes = citations.groupby("reference").protein.transform("size")
    min_sizes = publication_sizes.groupby(citations.protein).min()
    return min_sizes[proteins].to_numpy() ** -0.5
