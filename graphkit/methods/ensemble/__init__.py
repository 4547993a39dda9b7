"""The default method: stacked generalization of neighbor votes into calibrated probabilities.

A query passes through these modules in order:

1. `neighbors` pools its neighbors from every type of evidence, and `ridge` weights them by a local
   kernel ridge regression.
2. `features` turns their votes into candidate terms, each with a feature vector. A `Scorer`
   (`reference_scorer`, `species_scorer`, `multilabel_scorer`) adds features. `feature_extractor`
   runs steps 1 and 2.
3. `stacking` maps each feature vector to a logit with two cross-fitted `mlp` classifiers.
4. `calibration` and `temporal_calibration` map the logit to a probability.

`fallback` replaces all of this if too few proteins are annotated. A *query* is a protein being
predicted, and its *neighbors* are the annotated proteins most similar to it by some *evidence*,
such as interactions or sequence. *Labels* are the training annotations, propagated to ancestors.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.methods.annotation_vote import AnnotationVote
from graphkit.methods.base import BATCH_SIZE, Method
from graphkit.methods.ensemble.calibration import CalibrationCurve, compute_score_histogram
from graphkit.methods.ensemble.fallback import CROSS_SPECIES_SCORE_DESCRIPTION, FallbackMethod
from graphkit.methods.ensemble.feature_extractor import FeatureExtractor, extend_labels
from graphkit.methods.ensemble.reference_scorer import ReferenceScorer
from graphkit.methods.ensemble.ridge import Cosines, combine_similarities
from graphkit.methods.ensemble.stacking import Stacking, sample_training_proteins
from graphkit.methods.ensemble.support import find_basis
from graphkit.methods.ensemble.temporal_calibration import TemporalCalibration
from graphkit.methods.family_adjustment import DATASET_COEFFICIENTS, adjust_for_family
from graphkit.methods.postprocessing import Postprocessor
from graphkit.methods.settings import METHOD_INPUTS, SIMILARITY_INPUTS, Settings
from graphkit.methods.taxon_constraints import TaxonConstraints
from graphkit.model import Annotations, Cache, Labels, Proteome, Queries
from graphkit.model.cache import CacheKey
from graphkit.model.reference_predictions import TransferredScores
from graphkit.utils.arrays import Floats, Indices, get_row_indices, invert_index
from graphkit.utils.parallel import map_in_threads, use_single_blas_thread

# Proteins with both labels and evidence. Fewer are not enough to learn probabilities from.
MIN_TRAINING_PROTEINS = 150
# The most neighbors that `list_supporters` returns per term.
MAX_SUPPORTERS = 48
# The penalty on the curvature of the calibration curve, in units of (protein, term) pairs.
_CALIBRATION_SMOOTHING = 20
# Prevents a division by zero for a supporter with no similarity to the query.
_MIN_TOTAL_SIMILARITY = 1e-12


@dataclass(frozen=True)
class CandidateScoresKey(CacheKey[sparse.csr_array]):
    """The probabilities of each query's top candidate terms, shape (queries, terms)."""

    stacking_fingerprint: str


@dataclass(frozen=True, eq=False)
class Ensemble(Method):
    """A stacked ensemble of votes by every type of evidence.

    Attributes:
        feature_extractor: Builds the features of (query, term) pairs.
        stacking: The classifiers that map features to logits.
        training_proteins: The proteins on which the classifiers were trained, or a sample.
        out_of_fold_logits: The logits of those proteins' top candidates, in the same row order.
            They are a by-product of training and are reused for prediction.
        studied_calibration: The calibration for proteins that have labels in the aspect.
        unstudied_calibration: The calibration for the other proteins, or None if it was not
            fitted, in which case `studied_calibration` applies.
    """

    feature_extractor: FeatureExtractor
    stacking: Stacking
    training_proteins: Indices
    out_of_fold_logits: sparse.csr_array
    studied_calibration: CalibrationCurve
    unstudied_calibration: TemporalCalibration | None

    name = "ensemble"
    accepted_inputs = METHOD_INPUTS
    requires_network = False
    uses_sequences = True
    uses_seed = True
    basis = None
    is_local = False
    is_calibrated = True
    is_probability = True
    weight_description = "its say in the vote among the proteins most like the target"

    @property
    def score_description(self) -> str:
        if self.feature_extractor.taxa is not None:
            return CROSS_SPECIES_SCORE_DESCRIPTION
        if self.unstudied_calibration:
            return (
                "the probability that the term is right: calibrated by cross-validation if the "
                "protein has terms in the aspect, and else on proteins that got their first in "
                "recent years"
            )
        return (
            "the probability that the term is right for a well-studied protein. The annotations "
            "cite too few papers to calibrate for unstudied ones, for which it will be too high"
        )

    # Training

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Method:
        """Return an `Ensemble`, or a `FallbackMethod` if there are too few training proteins."""
        annotations = proteome.annotations
        labels = extend_labels(proteome, labels, settings)
        model: Method | None = cls._train_stacking(proteome, labels, settings, cache)
        # `predicts_experiments`: whether a score is the probability of an experimental annotation.
        # It is not if the scores are plain votes, or if the labels include inferred annotations.
        if model is None:
            model = FallbackMethod.train_model(proteome, labels, settings, cache)
            predicts_experiments = model.is_probability
        else:
            is_label = annotations.match_evidence(annotations.training_codes)
            predicts_experiments = not is_label[annotations.is_inferred].any()

        inferred_terms = annotation_vote = None
        if "inferred" in settings.inputs:
            inferred_terms = annotations.build_inferred_matrix(labels.aspect)[:, labels.terms]
            # The vote's weight was fitted on scores that are calibrated for unstudied proteins.
            if predicts_experiments and isinstance(model, Ensemble) and model.unstudied_calibration:
                annotation_vote = AnnotationVote.fit(annotations, labels)
        postprocessor = Postprocessor(
            inferred_terms,
            ranks_inferred_first=not predicts_experiments,
            taxon_constraints=TaxonConstraints.from_taxonomy(
                proteome.taxonomy, proteome.constraint_taxa
            ),
            annotation_vote=annotation_vote,
        )
        return replace(model, postprocessor=postprocessor)

    @classmethod
    def _train_stacking(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Ensemble | None:
        """Train and calibrate the classifiers, or return None if there are too few proteins."""
        if labels.is_annotated.sum() < MIN_TRAINING_PROTEINS:
            return None
        extractor = FeatureExtractor.fit(proteome, labels, settings, cache)
        eligible_proteins = np.flatnonzero(labels.is_annotated & extractor.has_evidence)
        if len(eligible_proteins) < MIN_TRAINING_PROTEINS:
            return None

        sample = sample_training_proteins(proteome, labels, eligible_proteins)
        stacking, training_proteins, logits = Stacking.fit(extractor, sample, settings.seed)

        histogram = compute_score_histogram(
            logits,
            labels,
            ground_truth=labels.matrix[training_proteins],
            protein_weights=np.ones(len(training_proteins)),
        )
        studied_calibration = CalibrationCurve.fit(histogram, _CALIBRATION_SMOOTHING)
        unstudied_calibration = None
        is_single_species = proteome.taxa is None
        if is_single_species and not settings.has_held_out_labels:
            unstudied_calibration = TemporalCalibration.fit(
                proteome, labels, settings, stacking, cache
            )
        return cls(
            labels,
            proteome.annotations.build_negated_matrix(labels),
            extractor,
            stacking,
            training_proteins,
            logits,
            studied_calibration,
            unstudied_calibration,
        )

    def restrict_annotations(self, annotations: Annotations) -> Ensemble | None:
        """Return a model with the same classifiers, in which only `annotations` vote.

        Returns:
            None if fewer than `MIN_TRAINING_PROTEINS` proteins remain annotated.
        """
        labels = annotations.get_labels(self.labels.aspect)
        extractor = self.feature_extractor
        if np.sum(labels.is_annotated & extractor.has_evidence) < MIN_TRAINING_PROTEINS:
            return None
        return Ensemble(
            labels,
            annotations.build_negated_matrix(labels),
            extractor.restrict_annotations(annotations),
            self.stacking,
            self.training_proteins,
            self.out_of_fold_logits,
            self.studied_calibration,
            unstudied_calibration=None,
        ).without_stored_logits()  # They were computed from the unrestricted annotations.

    def without_stored_logits(self) -> Ensemble:
        """Return a smaller model, which scores its training proteins on demand like any other."""
        no_logits = sparse.csr_array((0, len(self.labels.terms)), dtype=np.float32)
        return replace(
            self, training_proteins=self.training_proteins[:0], out_of_fold_logits=no_logits
        )

    # Scoring

    @property
    def precomputed_key(self) -> CandidateScoresKey:
        return CandidateScoresKey(self.stacking.fingerprint)

    def prepare_queries(self, queries: Queries, min_score: float = 0) -> Queries:
        queries = self.feature_extractor.prepare_queries(queries)
        if not min_score:
            return queries
        return queries.with_precomputed(
            self.precomputed_key, lambda: self._score_top_candidates(queries)
        )

    def predict_sparse(self, queries: Queries) -> sparse.csr_array:
        return self._score_top_candidates(self.feature_extractor.prepare_queries(queries))

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        """Return probabilities, shape (terms, queries), that are zero for unscored terms.

        Each query's top candidates, the terms with the most support from its neighbors, are always
        scored. If `min_score` is 0, so are the common terms, which enough training proteins have.
        """
        if min_score:
            probabilities = queries.get_precomputed(self.precomputed_key)
            assert probabilities is not None, "`queries` must come from `prepare_queries`"
        else:
            logits = self.stacking.predict_logits(
                self.feature_extractor, queries, common_term_stride=1
            )
            probabilities = self._calibrate_logits(queries, logits)
        scores = np.zeros((len(self.labels.terms), len(queries)))
        scores[probabilities.indices, get_row_indices(probabilities)] = probabilities.data
        return scores

    def _score_top_candidates(self, queries: Queries) -> sparse.csr_array:
        """Return the probabilities of each query's top candidates, shape (queries, terms)."""
        # `stored_rows` has each query's row in `out_of_fold_logits`, or -1 to compute its logits.
        if queries.hidden_inputs:  # The stored logits were computed with all inputs.
            stored_rows = np.full(len(queries), -1)
        else:
            stored_rows = self._stored_logit_rows[queries.indices]

        def score_batch(batch: Indices) -> sparse.csr_array:
            is_stored = stored_rows[batch] >= 0
            stored, missing = batch[is_stored], batch[~is_stored]
            parts = [self.out_of_fold_logits[stored_rows[stored]]]
            if len(missing):
                parts.append(self.stacking.predict_logits(self.feature_extractor, queries[missing]))
            batch_order = np.argsort(np.concatenate([stored, missing]))
            logits = sparse.vstack(parts, format="csr")[batch_order]
            return self._calibrate_logits(queries[batch], logits)

        # Stored rows cost almost nothing, so each batch gets `BATCH_SIZE` queries without one.
        split_points = np.flatnonzero(stored_rows < 0)[BATCH_SIZE::BATCH_SIZE]
        batches = np.split(np.arange(len(queries)), split_points)
        return sparse.vstack(list(map_in_threads(score_batch, batches)), format="csr")

    @cached_property
    def _stored_logit_rows(self) -> Indices:
        """Each protein's row in `out_of_fold_logits`, or -1. The index -1 also maps to -1."""
        return invert_index(self.training_proteins, self.protein_count)

    def _calibrate_logits(self, queries: Queries, logits: sparse.csr_array) -> sparse.csr_array:
        """Convert `logits`, shape (queries, terms), to probabilities in place, and return them."""
        # The appended value is for new proteins, whose index is -1.
        is_query_studied = np.append(self.labels.is_annotated, False)[queries.indices]
        is_studied = is_query_studied[get_row_indices(logits)]
        studied_probabilities = self.studied_calibration(logits.data)
        if self.unstudied_calibration and not is_studied.all():
            logits.data = self.unstudied_calibration.calibrate(
                self.feature_extractor, queries, logits
            )
            if (family := self.get_family_terms(queries)) is not None:
                frequencies = self.labels.term_frequencies
                logits.data = adjust_for_family(logits, family, frequencies, DATASET_COEFFICIENTS)
            logits.data[is_studied] = studied_probabilities[is_studied]
        else:
            logits.data = studied_probabilities
        return logits

    def get_family_terms(self, queries: Queries) -> sparse.csr_array | None:
        return self._transferred and self._transferred.select_family(queries, self.labels)

    @property
    def _transferred(self) -> TransferredScores | None:
        """The references' predictions, if the model uses any."""
        for scorer in self.feature_extractor.scorers:
            if isinstance(scorer, ReferenceScorer):
                return scorer.transferred
        return None

    # Explanation

    def find_basis(self, queries: Queries, rows: Indices, columns: Indices) -> Indices:
        flags = find_basis(self.feature_extractor.evidence, self.labels, queries, rows, columns)
        if self._transferred:
            transferred = self._transferred.select_queries(queries, self.labels)
            flags |= transferred.find_basis(rows, columns)
        return flags

    def compute_neighbor_weights(self, queries: Queries) -> sparse.csr_array:
        neighbors = self.feature_extractor.find_neighbors(queries)
        influence = neighbors.influence
        rows, slots = np.nonzero(influence)
        weights = sparse.csr_array(
            (influence[rows, slots], (rows, neighbors.proteins[rows, slots])),
            shape=(len(queries), self.protein_count),
        )
        return weights + self._compute_annotation_weights(queries)

    def _compute_annotation_weights(self, queries: Queries) -> sparse.csr_array:
        """Return the weights of the annotation vote, or zeros: shape (queries, proteins)."""
        if self.postprocessor and self.postprocessor.annotation_vote:
            return self.postprocessor.annotation_vote.compute_weights(queries)
        return super().compute_neighbor_weights(queries)

    def list_supporters(self, query: Queries, columns: Indices) -> pd.DataFrame:
        """Return each term's most influential supporters.

        An extra column for each of `SIMILARITY_INPUTS` has the fraction of the supporter's
        similarity to the query that comes from that input.
        """
        with use_single_blas_thread():
            neighbors = self.feature_extractor.find_neighbors(query)
        influence = neighbors.influence[0]
        # A slot is an index into the query's list of neighbors. Those of no influence are dropped.
        slots = np.argsort(-influence)[: np.count_nonzero(influence)]

        weights = _compute_input_fractions(neighbors.cosines, slots).mul(influence[slots], axis=0)
        weights.index = neighbors.proteins[0, slots]
        voters = self._compute_annotation_weights(query)
        weights = weights.add(pd.DataFrame({"aspects": voters.data}, voters.indices), fill_value=0)
        totals = weights.sum(axis=1).sort_values(ascending=False, kind="stable")
        fractions = weights.div(totals, axis=0).fillna(0).loc[totals.index]
        supporters = self.build_supporter_table(
            columns,
            totals.index.to_numpy(),
            totals.to_numpy(),
            **{name: fractions[name].to_numpy() for name in SIMILARITY_INPUTS},
        )
        return supporters.groupby("column", sort=False).head(MAX_SUPPORTERS)


def _compute_input_fractions(cosines: Cosines, slots: Indices) -> pd.DataFrame:
    """Split the first query's similarity to its neighbors in `slots` by `SIMILARITY_INPUTS`."""
    similarities = pd.DataFrame(0.0, index=slots, columns=SIMILARITY_INPUTS)
    for evidence, values in cosines.items():
        similarities[evidence.input_name] += combine_similarities({evidence: values[0, slots]})
    total_similarities = similarities.sum(axis=1).clip(lower=_MIN_TOTAL_SIMILARITY)
    return similarities.div(total_similarities, axis=0)
