"""Ten-fold cross-validation of Chua's three methods, which several studies share.

Chua et al. (2007) compare FS-Weighted Averaging, a weighted vote of a protein's partners and their
partners, with two baselines that use only direct partners. They evaluate the *informative* GO
terms, which are frequent while none of their children is. "ROC" is the area under the ROC curve.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.metrics import compute_micro_precision_recall
from graphkit.evaluation.results import build_term_metrics_table
from graphkit.methods import Method
from graphkit.methods.baselines import ChiSquare, NeighborCount, compute_reciprocal_ranks
from graphkit.methods.fs_average import FsAverage
from graphkit.studies.base import StudyInput, concat_results, prepend_columns
from graphkit.utils.arrays import Floats, Indices

CHUA_METHODS = FsAverage, NeighborCount, ChiSquare


class Comparison(NamedTuple):
    """Two tables, each with the columns `dataset`, `aspect` and `method`.

    Attributes:
        terms: One row per term with enough test proteins: `term`, `term_name`, `level`, the count
            `proteins`, whether it is `informative`, `roc` and `average_precision`.
        curves: One row per score `threshold`, with the `precision` and `recall` of the pooled
            informative terms.
    """

    terms: pd.DataFrame
    curves: pd.DataFrame


def compare_methods(
    experiment: Experiment, aspects: Sequence[str], methods: Sequence[type[Method]] = CHUA_METHODS
) -> Iterator[Comparison]:
    """Yield the result of each dataset, aspect and method. Aspects without terms are skipped."""
    for name in experiment.datasets:
        for test_set in map(experiment.get_test_set, aspects):
            if not len(test_set.ground_truth.tracked_terms):
                continue
            informative = test_set.informative_indices
            for method in methods:
                counts = experiment.evaluate_method(name, method, test_set.aspect)
                if issubclass(method, NeighborCount):  # includes ChiSquare
                    _rerank_terms(counts.tracked_scores, informative)
                curve = compute_micro_precision_recall(
                    counts.tracked_scores[informative],
                    test_set.ground_truth.is_positive[informative],
                )
                keys = {"dataset": name, "aspect": test_set.aspect, "method": method.name}
                yield Comparison(
                    prepend_columns(build_term_metrics_table(test_set, counts), **keys),
                    prepend_columns(curve, **keys),
                )


def _rerank_terms(scores: Floats, terms: Indices) -> None:
    """Rank `terms` again among themselves, in place, because only they are evaluated.

    `scores` has the shape (terms, proteins), and each is 1 / rank, or 0 for an unranked term.
    """
    term_scores = scores[terms].astype(float)
    # A score of 0 becomes -1, which excludes the term from the ranking.
    scores[terms] = compute_reciprocal_ranks(np.where(term_scores > 0, term_scores, -1))


def compare_on_each_dataset(
    study_input: StudyInput,
    default_aspects: Sequence[str],
    methods: Sequence[type[Method]] = CHUA_METHODS,
) -> Comparison:
    """Compare the methods on each dataset separately, with that dataset's own folds."""
    aspects = study_input.aspects or default_aspects
    comparisons: list[Comparison] = []
    for name, proteome in study_input.datasets.items():
        experiment = Experiment({name: proteome}, study_input.settings)
        comparisons.extend(compare_methods(experiment, aspects, methods))
    return concat_comparisons(comparisons)


def concat_comparisons(comparisons: Iterable[Comparison]) -> Comparison:
    comparisons = list(comparisons)
    return Comparison(
        concat_results([comparison.terms for comparison in comparisons]),
        concat_results([comparison.curves for comparison in comparisons]),
    )


def summarize_comparison(terms: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Return one row of metrics over the informative terms per dataset, aspect and method.

    The arguments are the tables of a `Comparison`. The columns are the count `informative_terms`,
    their `mean_roc`, how many reach a ROC of 0.7, and `best_f`, the curve's highest F-measure.
    """
    keys = ["dataset", "aspect", "method"]
    roc_groups = terms[terms.informative].groupby(keys, sort=False).roc
    f_scores = 2 * curves.precision * curves.recall / (curves.precision + curves.recall)
    columns = {
        "informative_terms": roc_groups.size(),
        "mean_roc": roc_groups.mean(),
        "terms_with_roc_0.7": roc_groups.agg(lambda roc: np.sum(roc >= 0.7)).astype(int),
        "best_f": curves.assign(f_score=f_scores).groupby(keys, sort=False).f_score.max(),
    }
    return pd.DataFrame(columns).reset_index()
