"""Cross-fitting of the ensemble's classifiers."""

import numpy as np

from graphkit.methods.ensemble import Ensemble
from graphkit.methods.ensemble.feature_extractor import FeatureExtractor
from graphkit.methods.ensemble.mlp import MlpClassifier
from graphkit.model import Queries


def test_no_protein_is_scored_by_a_classifier_that_was_trained_on_it(full_dataset, monkeypatch):
    """The last feature is overwritten with the protein's index, and any leak returns NaN."""
    proteins_by_classifier = {}
    extract_candidates = FeatureExtractor.extract_candidates
    fit_classifier = MlpClassifier.fit
    predict_logits = MlpClassifier.predict_logits

    def extract_tagged_candidates(extractor, queries, common_term_stride=0):
        candidates = extract_candidates(extractor, queries, common_term_stride)
        candidates.features[:, -1] = np.repeat(queries.indices, np.diff(candidates.offsets))
        return candidates

    def fit_and_record_proteins(features, *arguments, **keyword_arguments):
        classifier = fit_classifier(features, *arguments, **keyword_arguments)
        proteins_by_classifier[classifier] = np.unique(features[:, -1])
        return classifier

    def predict_nan_on_leak(classifier, features):
        is_leak = np.isin(features[:, -1], proteins_by_classifier[classifier])
        return np.where(is_leak, np.nan, predict_logits(classifier, features))

    monkeypatch.setattr(FeatureExtractor, "extract_candidates", extract_tagged_candidates)
    monkeypatch.setattr(MlpClassifier, "fit", fit_and_record_proteins)
    monkeypatch.setattr(MlpClassifier, "predict_logits", predict_nan_on_leak)

    model = Ensemble.fit(full_dataset.interactome(), "process")

    assert [len(proteins) > 250 for proteins in proteins_by_classifier.values()] == [True, True]
    assert np.isfinite(model.studied_calibration.shifts).all()
    assert np.isfinite(model.unstudied_calibration.coefficients).all()
    assert np.isfinite(model.unstudied_calibration.curve.shifts).all()
    for min_score in 0, 0.01:
        assert np.isfinite(model.predict(Queries.known(range(900)), min_score).scores).all()
