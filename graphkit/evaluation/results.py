"""The result tables of an evaluation: metrics with confidence intervals, differences and curves.

A *run* is one method on one dataset in one GO aspect. Fmax is the best F-measure over all score
thresholds, and `metrics` defines the others. An *informative* term is frequent while none of its
children is. A *time split* tests against later annotations instead of held-out folds.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphkit.evaluation.counts import SCORE_THRESHOLDS, PredictionCounts
from graphkit.evaluation.experiment import HoldoutSet
from graphkit.evaluation.metrics import (
    ProteinCentricMetrics,
    compute_auroc_and_average_precision,
    compute_micro_precision_recall,
    draw_bootstrap_weights,
)
from graphkit.evaluation.term_lists import ListCounts
from graphkit.utils.arrays import Floats, Indices, Mask

# The label of each bin of node degrees, and its lower bound.
DEGREE_BINS = {"0": 0, "1": 1, "2-4": 2, "5-9": 5, "10-24": 10, "25-99": 25, "100+": 100}
# Mean average precision excludes the general terms, which have more test proteins than this.
MAX_TERM_SIZE = 300
_INTERVAL_PERCENTILES = 2.5, 97.5


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of `evaluate`. Every table has the columns `dataset`, `method` and `aspect`.

    Attributes:
        summary: Each metric, with its 95% bootstrap confidence interval in the columns that end in
            `_low` and `_high`. The metrics of the terms that `predict` lists by default are
            `listed`, `first_right`, `any_right`, `specific_confirmed`, `specific_precision`,
            `lead_confirmed`, `lead_precision`, `decoys_listed` and `seed_agreement`. An undefined
            metric is missing. Several datasets add `missing`, the number of test proteins without
            evidence in the dataset, and `shared_fmax`, the Fmax on the proteins that have evidence
            in all datasets.
        differences: Each metric minus that of another dataset or method, with the confidence
            interval of a paired bootstrap.
        thresholds: CAFA's precision, recall, F-measure and semantic distance at each threshold.
        informative: The precision-recall curve, micro-averaged over the informative terms.
        terms: The area under the ROC curve and the average precision of each term.
        calibration: For each bin of scores, the mean score and the fraction that is correct.
        degrees: Fmax by the number of interaction partners.
    """

    summary: pd.DataFrame
    differences: pd.DataFrame
    thresholds: pd.DataFrame
    informative: pd.DataFrame
    terms: pd.DataFrame
    calibration: pd.DataFrame
    degrees: pd.DataFrame

    def _repr_html_(self) -> str:
        return self.summary.to_html()


class _RunKey(NamedTuple):
    """Identifies one run. The field names are the leading columns of every table."""

    dataset: str
    method: str
    aspect: str


class EvaluationBuilder:
    """Builds an `Evaluation` run by run, so that only one run's counts are in memory at a time."""

    def __init__(
        self, degree: Indices, seed: int, has_evidence: dict[str, Mask] | None = None
    ) -> None:
        """Start with no runs.

        Args:
            degree: The partner count of each protein of the primary (first) dataset, which
                supplies the test proteins.
            seed: Seed of the bootstrap. All runs get the same samples, so differences are paired.
            has_evidence: By dataset name, a mask of the primary proteins that have evidence in it:
                an interaction or, if the experiment uses sequences, a sequence.
        """
        self._degree = degree
        self._seed = seed
        self._has_evidence = has_evidence or {}
        self._table_chunks: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._bootstrap_values: dict[_RunKey, dict[str, Floats]] = {}

    def add_result(
        self,
        dataset: str,
        method: str,
        test_set: HoldoutSet,
        counts: PredictionCounts,
        list_counts: ListCounts | None = None,
    ) -> None:
        """Add the rows of one run: `method` on `dataset`, in the aspect of `test_set`.

        `list_counts` adds the metrics of the listed terms. Pass it for all runs or for none.
        """
        run = _RunKey(dataset, method, test_set.aspect)
        metrics = ProteinCentricMetrics(test_set.ground_truth, counts)
        term_metrics = build_term_metrics_table(test_set, counts)
        self._bootstrap_values[run] = self._bootstrap_metrics(
            test_set, metrics, term_metrics, list_counts
        )

        informative = test_set.informative_indices
        tables = {
            "summary": self._build_summary_row(run, test_set, metrics, list_counts),
            "thresholds": _build_threshold_table(test_set, metrics),
            "informative": compute_micro_precision_recall(
                counts.tracked_scores[informative], test_set.ground_truth.is_positive[informative]
            ),
            "terms": term_metrics,
            "calibration": metrics.build_calibration_table(),
            "degrees": self._build_degree_table(test_set, metrics),
        }
        for name, table in tables.items():
            column_order = [*run._fields, *table.columns]
            self._table_chunks[name].append(table.assign(**run._asdict())[column_order])

    def build(self) -> Evaluation:
        """Return the tables of all runs that were added."""
        tables = {
            name: pd.concat(chunks, ignore_index=True)
            for name, chunks in self._table_chunks.items()
        }
        return Evaluation(differences=self._build_difference_table(), **tables)

    def _bootstrap_metrics(
        self,
        test_set: HoldoutSet,
        metrics: ProteinCentricMetrics,
        term_metrics: pd.DataFrame,
        list_counts: ListCounts | None,
    ) -> dict[str, Floats]:
        """Return each metric on the original data, followed by its bootstrap replicates.

        Each metric resamples what it averages over: proteins, terms or decoys.
        """
        weights = draw_bootstrap_weights(len(test_set.proteins), self._seed)
        is_small = term_metrics.proteins <= MAX_TERM_SIZE
        values = metrics.compute_metrics(weights) | {
            "average_precision": self._bootstrap_mean(term_metrics.average_precision[is_small]),
            "roc": self._bootstrap_mean(term_metrics.roc[term_metrics.informative]),
        }
        if list_counts:
            values |= list_counts.compute_metrics(weights)
            is_decoy_listed = pd.Series(list_counts.is_decoy_listed, dtype=float)
            values["decoys_listed"] = self._bootstrap_mean(is_decoy_listed)
        return values

    def _bootstrap_mean(self, values: pd.Series) -> Floats:
        """Return the mean of `values`, ignoring NaN, followed by its bootstrap replicates."""
        valid_values = values.dropna().to_numpy()
        weights = draw_bootstrap_weights(len(valid_values), self._seed)
        divisor = len(valid_values) if len(valid_values) else np.nan
        return weights @ valid_values / divisor

    def _build_summary_row(
        self,
        run: _RunKey,
        test_set: HoldoutSet,
        metrics: ProteinCentricMetrics,
        list_counts: ListCounts | None,
    ) -> pd.DataFrame:
        row: dict[str, float] = {"proteins": len(test_set.proteins)}
        for name, values in self._bootstrap_values[run].items():
            row[name], row[f"{name}_low"], row[f"{name}_high"] = compute_confidence_interval(values)

        if len(self._has_evidence) > 1:
            row |= self._compute_shared_protein_metrics(run.dataset, test_set.proteins, metrics)

        table = pd.DataFrame([row | metrics.compute_point_metrics()])
        if list_counts:
            table = table.join(pd.DataFrame([list_counts.sum_listed_terms()]).astype("Int64"))
        return table

    def _compute_shared_protein_metrics(
        self, dataset: str, proteins: Indices, metrics: ProteinCentricMetrics
    ) -> dict[str, float]:
        """Return the columns `missing` and `shared_fmax` of `Evaluation.summary`."""
        has_evidence = self._has_evidence[dataset][proteins]
        is_in_all_datasets = np.all([*self._has_evidence.values()], axis=0)[proteins]
        weights = is_in_all_datasets[None].astype(float)  # A weight of 0 excludes a protein.
        return {
            "missing": int(np.sum(~has_evidence)),
            "shared_fmax": metrics.compute_metrics(weights)["fmax"][0],
        }

    def _build_degree_table(
        self, test_set: HoldoutSet, metrics: ProteinCentricMetrics
    ) -> pd.DataFrame:
        """Return `partners` (a label of `DEGREE_BINS`), `proteins` and `fmax` by non-empty bin."""
        bin_indices = np.digitize(self._degree[test_set.proteins], list(DEGREE_BINS.values())) - 1
        is_in_bin = np.arange(len(DEGREE_BINS))[:, None] == bin_indices  # shape (bins, proteins)
        table = pd.DataFrame(
            {
                "partners": list(DEGREE_BINS),
                "proteins": is_in_bin.sum(axis=1),
                "fmax": metrics.compute_metrics(is_in_bin.astype(float))["fmax"],
            }
        )
        return table[table.proteins > 0]

    def _build_difference_table(self) -> pd.DataFrame:
        """Return the paired difference of each metric between every two runs of one aspect."""
        rows = []
        for run, other_run in combinations(self._bootstrap_values, 2):
            if run.aspect != other_run.aspect:
                continue
            other_values = self._bootstrap_values[other_run]
            for metric, values in self._bootstrap_values[run].items():
                interval = compute_confidence_interval(values - other_values[metric])
                rows.append((*run, other_run.dataset, other_run.method, metric, *interval))
        key_columns = [*_RunKey._fields, "other_dataset", "other_method", "measure"]
        return pd.DataFrame(rows, columns=[*key_columns, "difference", "low", "high"])


def compute_confidence_interval(values: Floats) -> tuple[float, float, float]:
    """Return the point estimate and the bounds of its 95% percentile bootstrap interval.

    Args:
        values: A statistic for each row of `draw_bootstrap_weights`, so the point estimate comes
            first. NaN replicates are ignored.

    Examples:
        >>> estimate, replicates = 48.0, np.arange(101)
        >>> compute_confidence_interval(np.r_[estimate, replicates, np.nan])
        (48.0, 2.5, 97.5)
    """
    estimate, replicates = values[0], values[1:]
    replicates = replicates[~np.isnan(replicates)]
    if not len(replicates):
        return float(estimate), np.nan, np.nan
    low, high = np.percentile(replicates, _INTERVAL_PERCENTILES)
    return float(estimate), float(low), float(high)


def build_term_metrics_table(test_set: HoldoutSet, counts: PredictionCounts) -> pd.DataFrame:
    """Return a row for each tracked term, which is one with enough test proteins to be evaluated.

    The columns are `term` (its id), `term_name`, `level` (its distance from the root), `proteins`
    (the count of positives), `informative`, `roc` (the AUROC) and `average_precision`.
    """
    ground_truth = test_set.ground_truth
    auroc, average_precision = compute_auroc_and_average_precision(
        counts.tracked_scores, ground_truth.is_positive
    )
    terms = test_set.labels.ontology.terms.iloc[ground_truth.tracked_terms].reset_index(drop=True)
    return pd.DataFrame(
        {
            "term": terms.id,
            "term_name": terms.name,
            "level": terms.level,
            "proteins": ground_truth.is_positive.sum(axis=1),
            "informative": terms.index.isin(test_set.informative_indices),
            "roc": auroc,
            "average_precision": average_precision,
        }
    )


def _build_threshold_table(test_set: HoldoutSet, metrics: ProteinCentricMetrics) -> pd.DataFrame:
    curves = metrics.compute_curves(np.ones((1, len(test_set.proteins))))
    columns = {name: values[0] for name, values in curves.items()}
    return pd.DataFrame({"threshold": SCORE_THRESHOLDS.round(2)} | columns)
