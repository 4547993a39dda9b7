"""Chua's novel predictions: FS-Weighted Averaging for uncharacterised proteins.

FS-Weighted Averaging (Chua et al., 2007) scores GO terms by a weighted vote of a protein's partners
and their partners. An uncharacterised protein has no experimental or training annotation in the
aspect. Cross-validation first selects the terms that are predicted well, and their thresholds.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.results import build_term_metrics_table
from graphkit.methods.base import BATCH_SIZE, Method
from graphkit.methods.fs_average import FsAverage
from graphkit.methods.term_selection import find_uncharacterized
from graphkit.model import Proteome, Queries
from graphkit.reports.figures.style import create_panels
from graphkit.studies.base import StudyInput, StudyResult, prepend_columns, split_by_panel
from graphkit.utils.arrays import Floats, Indices, build_incidence_matrix, get_row_indices
from graphkit.utils.parallel import split_batches

MIN_TERM_SIZE = 30
MIN_ROC = 0.7
SCORE_QUANTILE = 0.7
_PLOTTED_TERM_COUNT = 10


def run_study(study_input: StudyInput) -> StudyResult:
    """List the predictions that pass the paper's filters, together with their ancestors.

    A term needs `MIN_TERM_SIZE` proteins and a cross-validated ROC of `MIN_ROC`. A prediction must
    reach the `SCORE_QUANTILE` quantile of the held-out scores of the term's own proteins.

    Returns:
        One row per protein and term, with its `score`, and whether it `passed` the filters itself.
    """
    experiments = {
        name: Experiment({name: proteome}, study_input.settings)
        for name, proteome in study_input.datasets.items()
    }
    tables = [
        prepend_columns(
            _predict_novel(experiments[name], name, aspect), dataset=name, aspect=aspect
        )
        for name, _, aspect in study_input.iterate_cases()
    ]
    table = pd.concat(tables, ignore_index=True)
    return StudyResult(table, _draw_term_counts(table))


def _select_reliable_terms(
    experiment: Experiment, dataset_name: str, aspect: str
) -> tuple[Indices, Floats]:
    """Return the ontology indices of the terms that pass, and each one's score threshold."""
    test_set = experiment.get_test_set(aspect)
    counts = experiment.evaluate_method(dataset_name, FsAverage, aspect)
    metrics = build_term_metrics_table(test_set, counts)
    reliable_indices = np.flatnonzero(
        (metrics.proteins >= MIN_TERM_SIZE) & (metrics.roc >= MIN_ROC)
    )
    ground_truth = test_set.ground_truth
    thresholds = []
    for index in reliable_indices:
        positive_scores = counts.tracked_scores[index][ground_truth.is_positive[index]]
        thresholds.append(np.quantile(positive_scores, SCORE_QUANTILE, method="inverted_cdf"))
    return ground_truth.tracked_terms[reliable_indices], np.array(thresholds)


def _predict_novel(experiment: Experiment, dataset_name: str, aspect: str) -> pd.DataFrame:
    """Return the predictions. `passed` is false for a term that is listed only as an ancestor."""
    proteome = experiment.primary_proteome
    reliable_terms, thresholds = _select_reliable_terms(experiment, dataset_name, aspect)
    model = FsAverage.fit(proteome, aspect)
    reliable_columns = np.searchsorted(model.labels.terms, reliable_terms)
    targets = np.flatnonzero(
        find_uncharacterized(proteome.annotations, aspect)
        & ~proteome.proteins.is_unverified
        & (proteome.network.degree > 0)
    )
    # Without targets, one empty batch still gives the table its columns.
    batches = split_batches(targets, BATCH_SIZE) if len(targets) else [targets]
    tables = [
        _predict_batch(proteome, model, batch, reliable_columns, thresholds) for batch in batches
    ]
    return pd.concat(tables).sort_values(
        ["protein", "score", "term"], ascending=[True, False, True]
    )


def _predict_batch(
    proteome: Proteome, model: Method, batch: Indices, reliable_columns: Indices, thresholds: Floats
) -> pd.DataFrame:
    """Return the predictions that reach `thresholds`, and their ancestors.

    `reliable_columns` has the index in `model.labels.terms` of each threshold's term.
    """
    scores = model.predict(Queries.known(batch)).scores  # Shape (terms, batch).
    reliable_scores = scores[reliable_columns]
    is_passing = (reliable_scores >= thresholds[:, None]) & (reliable_scores > 0)
    term_indices, query_indices = np.nonzero(is_passing)

    # Both matrices have the shape (batch, terms). The second adds the terms' ancestors.
    passed = build_incidence_matrix(query_indices, reliable_columns[term_indices], scores.T.shape)
    propagated = passed @ model.labels.ancestor_matrix
    rows, columns = get_row_indices(propagated), propagated.indices
    proteins = proteome.proteins.table.iloc[batch[rows]]
    terms = proteome.ontology.terms.iloc[model.labels.terms[columns]]
    return pd.DataFrame(
        {
            "protein": proteins.id.array,
            "name": proteins.name.array,
            "term": terms.id.array,
            "term_name": terms.name.array,
            "score": scores[columns, rows],
            "passed": passed.toarray()[rows, columns],
        }
    )


def _draw_term_counts(table: pd.DataFrame) -> Figure:
    panels = split_by_panel(table[table.passed])
    with create_panels(list(panels), max_columns=1, panel_size=(7, 2.6)) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            counts = rows.term_name.value_counts().head(_PLOTTED_TERM_COUNT)[::-1]
            ax.barh(range(len(counts)), counts, tick_label=[name[:60] for name in counts.index])
            ax.set(xlabel=f"Proteins, of {rows.protein.nunique():,} with a prediction")
            ax.locator_params("x", integer=True)
    return figure
