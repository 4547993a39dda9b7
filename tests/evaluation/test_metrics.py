"""Term-centric metrics against scikit-learn, and the determinism of protein-centric metrics."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import average_precision_score, roc_auc_score
from threadpoolctl import threadpool_limits

from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.metrics import (
    ProteinCentricMetrics,
    compute_auroc_and_average_precision,
    compute_micro_precision_recall,
    draw_bootstrap_weights,
)
from graphkit.methods import METHODS, Settings
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import write_random_dataset


def make_scores_and_labels(seed):
    """Return random scores with many ties and zeros, and labels that they correlate with."""
    rng, shape = np.random.default_rng(seed), (20, 80)
    is_positive = rng.random(shape) < 0.2
    scores = np.round(rng.random(shape) + 0.3 * is_positive, 1)
    is_predicted = rng.random(shape) < 0.7
    return (scores * is_predicted).astype(np.float32), is_positive


@pytest.mark.parametrize("seed", range(3))
def test_auroc_and_average_precision_match_scikit_learn(seed):
    scores, is_positive = make_scores_and_labels(seed)

    auroc, average_precision = compute_auroc_and_average_precision(scores, is_positive)

    rows = list(zip(is_positive, scores, strict=True))
    assert auroc == approx([roc_auc_score(*row) for row in rows])
    assert average_precision == approx([average_precision_score(*row) for row in rows])


@pytest.mark.parametrize("seed", range(3))
def test_micro_precision_recall_matches_its_definition(seed):
    scores, is_positive = make_scores_and_labels(seed)

    for point in compute_micro_precision_recall(scores, is_positive).itertuples():
        is_predicted = scores >= np.float32(point.threshold)
        assert point.precision == approx(is_positive[is_predicted].mean())
        assert point.recall == approx(is_predicted[is_positive].mean())


def test_metrics_are_independent_of_the_blas_thread_count(tmp_path):
    proteome = load_in_memory(**write_random_dataset(tmp_path, 1, 1500))
    experiment = Experiment({"toy": proteome}, Settings(), fold_count=2)
    test_set = experiment.get_test_set("process")
    counts = experiment.evaluate_method("toy", METHODS["frequency"], "process")
    weights = draw_bootstrap_weights(len(test_set.proteins), seed=0)

    def compute_metrics(thread_count):
        with threadpool_limits(thread_count, user_api="blas"):
            return ProteinCentricMetrics(test_set.ground_truth, counts).compute_metrics(weights)

    np.testing.assert_equal(compute_metrics(2), compute_metrics(1))
