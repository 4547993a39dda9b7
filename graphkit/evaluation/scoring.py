"""Protein-centric metrics for a table of predictions from any tool, as in CAFA's evaluator.

CAFA is the community's function prediction challenge. No method is fitted here: the given scores
are *propagated*, so that a GO term scores at least as high as its descendants, and compared with
the true terms. Each of GO's three aspects is scored separately, and its root term is ignored.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.evaluation.counts import GroundTruth, PredictionCounts
from graphkit.evaluation.metrics import ProteinCentricMetrics
from graphkit.methods.base import BATCH_SIZE
from graphkit.model import ASPECTS, Labels, Ontology, Predictions
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.parallel import map_in_threads, split_batches


def score_predictions(
    ontology: Ontology,
    true_annotations: sparse.csr_array,
    predictions: pd.DataFrame,
    information_accretion: Floats,
) -> pd.DataFrame:
    """Return one row of metrics for each aspect, over the proteins with a true term in it.

    Args:
        ontology: The ontology that indexes all terms.
        true_annotations: Propagated ground truth of shape (proteins, terms).
        predictions: The columns `protein` and `term`, as indices, and `score`.
        information_accretion: The weight of each term, in bits.

    Returns:
        `aspect`, the count `proteins`, and the metrics of `ProteinCentricMetrics`, such as `fmax`
        and `smin`, without confidence intervals. An aspect without true terms has no row.
    """
    is_non_root = ontology.terms.level.to_numpy() > 0
    no_tracked_terms = np.zeros(0, int)  # No per-term metrics are computed.
    records = []
    for aspect in ASPECTS:
        is_in_aspect = (ontology.terms.aspect == aspect).to_numpy()
        # The product with a diagonal matrix clears the columns of the other aspects.
        aspect_annotations = true_annotations @ sparse.diags_array(is_in_aspect, dtype=bool)
        test_proteins = np.flatnonzero(np.diff(aspect_annotations.indptr))
        if not len(test_proteins):
            continue
        labels = Labels.from_propagated_matrix(aspect_annotations[test_proteins], ontology, aspect)
        ground_truth = GroundTruth(
            labels.expand_to_ontology(), information_accretion, no_tracked_terms
        )

        row_by_protein = np.full(true_annotations.shape[0], -1)  # -1: not a test protein
        row_by_protein[test_proteins] = np.arange(len(test_proteins))
        rows, terms, scores = _select_predictions(
            predictions, row_by_protein, is_scored_term=is_in_aspect & is_non_root
        )
        counts = _count_predictions(ontology, aspect, ground_truth, rows, terms, scores)

        records.append({"aspect": aspect} | _compute_metrics(ground_truth, counts))
    return pd.DataFrame(records)


def _select_predictions(
    predictions: pd.DataFrame, row_by_protein: Indices, is_scored_term: Mask
) -> tuple[Indices, Indices, Floats]:
    """Return the ground-truth row, term and score of the test proteins' scored predictions."""
    rows = row_by_protein[predictions.protein.to_numpy()]
    terms, scores = predictions.term.to_numpy(), predictions.score.to_numpy()
    is_counted = (rows >= 0) & is_scored_term[terms]
    return rows[is_counted], terms[is_counted], scores[is_counted]


def _compute_metrics(ground_truth: GroundTruth, counts: PredictionCounts) -> dict[str, float]:
    protein_count = ground_truth.matrix.shape[0]
    metrics = ProteinCentricMetrics(ground_truth, counts)
    values_by_metric = metrics.compute_metrics(weights=np.ones((1, protein_count)))
    estimates = {name: float(values[0]) for name, values in values_by_metric.items()}
    return {"proteins": protein_count, **estimates, **metrics.compute_point_metrics()}


def _count_predictions(
    ontology: Ontology,
    aspect: str,
    ground_truth: GroundTruth,
    rows: Indices,
    terms: Indices,
    scores: Floats,
) -> PredictionCounts:
    """Propagate sparse predictions to the ancestors of their terms, and count them in batches.

    `rows`, `terms` and `scores` have one entry for each prediction, and `rows` indexes
    `ground_truth.matrix`. A pair that occurs several times gets its highest score.
    """
    protein_count = ground_truth.matrix.shape[0]
    distinct_terms = np.flatnonzero(np.bincount(terms, minlength=1))
    ancestor_matrix = ontology.get_ancestor_matrix(distinct_terms)
    scored_labels = Labels.from_propagated_matrix(ancestor_matrix, ontology, aspect)
    # The scored terms are the predicted terms and their non-root ancestors. This lookup table is
    # valid only for them.
    scored_index_by_term = np.searchsorted(scored_labels.terms, np.arange(len(ontology)))
    # The predictions for row r are `order[indptr[r] : indptr[r + 1]]`.
    order = np.argsort(rows, stable=True)
    indptr = np.r_[0, np.cumsum(np.bincount(rows, minlength=protein_count))]

    def count_batch(batch_rows: Indices) -> tuple[Indices, PredictionCounts]:
        """Count consecutive `batch_rows` through a dense (scored terms, proteins) matrix."""
        first_row, last_row = batch_rows[0], batch_rows[-1]
        entries = order[indptr[first_row] : indptr[last_row + 1]]
        matrix = np.zeros((len(scored_labels.terms), len(batch_rows)))
        scored_indices = scored_index_by_term[terms[entries]]
        flat_indices = scored_indices * len(batch_rows) + rows[entries] - first_row
        np.maximum.at(matrix.reshape(-1), flat_indices, scores[entries])
        predictions = Predictions(scored_labels.terms, scored_labels.propagate_scores(matrix))
        return batch_rows, PredictionCounts.from_predictions(ground_truth, batch_rows, predictions)

    counts = PredictionCounts.allocate(ground_truth)
    batches = split_batches(np.arange(protein_count), BATCH_SIZE)
    for batch_rows, batch_counts in map_in_threads(count_batch, batches):
        counts.set_rows(batch_rows, batch_counts)
    return counts
