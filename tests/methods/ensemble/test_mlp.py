"""The multilayer perceptron."""

import numpy as np
from scipy.special import expit

from graphkit.methods.ensemble.mlp import MlpClassifier


def test_classifier_recovers_nonlinear_probabilities():
    rng = np.random.default_rng(0)
    features = rng.normal(5, 2, (60_000, 3)).astype(np.float32)
    true_probabilities = expit((features[:, 0] - 5) * (features[:, 1] - 5) / 3 - 1)
    is_positive = rng.random(len(features)) < true_probabilities

    classifier = MlpClassifier.fit(features, is_positive, seed=0)

    probabilities = expit(classifier.predict_logits(features))
    assert np.abs(probabilities - true_probabilities).mean() < 0.02
