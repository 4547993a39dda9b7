"""The ensemble's own classifier against library classifiers in the same role."""

import time
from types import SimpleNamespace
from unittest import mock

import numpy as np
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measurement import publish_table
from benchmarks.real_data import load_dataset
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.results import EvaluationBuilder
from graphkit.methods import METHODS, Settings
from graphkit.methods.ensemble import stacking
from graphkit.methods.ensemble.mlp import HIDDEN_UNITS, MEMBER_COUNT, MINIBATCH_SIZE, MlpClassifier
from graphkit.utils.parallel import limit_threads

FOLD_COUNT = 3
SEED = 77
# A factory of scikit-learn estimators for each row of the table; None stands for `MlpClassifier`.
ESTIMATOR_FACTORIES = {
    "graphkit's": None,
    "scikit-learn's network, of the same shape": lambda: make_pipeline(
        StandardScaler(),
        MLPClassifier(
            (MEMBER_COUNT * HIDDEN_UNITS,),
            batch_size=MINIBATCH_SIZE,
            learning_rate_init=0.003,
            max_iter=4,
            random_state=0,
        ),
    ),
    "scikit-learn's boosted trees": lambda: HistGradientBoostingClassifier(
        min_samples_leaf=200, l2_regularization=10, early_stopping=False, random_state=0
    ),
    "LightGBM": lambda: LGBMClassifier(min_child_samples=200, reg_lambda=10, n_jobs=1, verbose=-1),
}


class TimedClassifier:
    """A replacement for the class `MlpClassifier` that accumulates training and scoring time."""

    def __init__(self, make_estimator):
        self.make_estimator = make_estimator
        self.training_seconds = 0
        self.scoring_seconds = 0
        self.scored_pair_count = 0

    def fit(self, features, is_positive, seed, weight_decay):
        start = time.perf_counter()
        if self.make_estimator:
            model = self.make_estimator().fit(features, is_positive)
        else:
            model = MlpClassifier.fit(features, is_positive, seed, weight_decay)
        self.training_seconds += time.perf_counter() - start
        return SimpleNamespace(predict_logits=lambda rows: self._predict_logits(model, rows))

    def _predict_logits(self, model, features):
        start = time.perf_counter()
        if self.make_estimator:
            logits = logit(model.predict_proba(features)[:, 1].clip(1e-7, 1 - 1e-7))
        else:
            logits = model.predict_logits(features)
        self.scoring_seconds += time.perf_counter() - start
        self.scored_pair_count += len(features)
        return logits.astype(np.float32)


def run_benchmarks():
    proteome = load_dataset("yeast-sequences").interactome(aligned=True)
    experiment = Experiment({"yeast": proteome}, Settings(seed=SEED), FOLD_COUNT)
    rows = []
    for label, make_estimator in ESTIMATOR_FACTORIES.items():
        classifier = TimedClassifier(make_estimator)
        with mock.patch.object(stacking, "MlpClassifier", classifier), limit_threads(1):
            counts = experiment.evaluate_method("yeast", METHODS["ensemble"], "process")
        builder = EvaluationBuilder(proteome.network.degree, 0)
        builder.add_result("yeast", label, experiment.get_test_set("process"), counts)
        summary = builder.build().summary.iloc[0]
        seconds_per_pair = classifier.scoring_seconds / classifier.scored_pair_count
        rows.append(
            {
                "Stacker": label,
                "Fmax": summary.fmax,
                "Mean ROC": summary.roc,
                "Training": f"{classifier.training_seconds / FOLD_COUNT:.1f} s",
                "A million pairs": f"{seconds_per_pair * 1e6:.2f} s",
            }
        )
    publish_table("speed.md", "stackers", rows)
