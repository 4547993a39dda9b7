"""Chua, Table 2: the correlation between FS-Weight and sharing a level-4 term.

FS-Weight (Chua et al., 2007) is the overlap of two proteins' interaction partners, from 0 to 1. It
is computed for pairs that interact or have a common partner. A level-4 GO term is four steps below
the root. Only proteins that have such a term are counted.
"""

import numpy as np
import pandas as pd

from graphkit.evidence.graph.fs_weight import compute_fs_weights
from graphkit.evidence.graph.reliability import SharedFunctionTest
from graphkit.model import Network, Proteome, Queries
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, concat_results, prepend_columns
from graphkit.utils.arrays import Floats, Indices, get_row_indices
from graphkit.utils.parallel import map_on_executor, split_batches

_BATCH_SIZE = 256
_CURVE_POINT_COUNT = 100
_MIN_PLOTTED_PAIRS = 10


def run_study(study_input: StudyInput) -> StudyResult:
    """Correlate each distinct FS-Weight with the fraction of pairs that share a term.

    Returns:
        One row per dataset and aspect, with the count `pairs` and the coefficient `pearson`. The
        detail `curves` has the fraction `sharing` at a sample of the `fs_weight` thresholds.
    """
    rows, curves = [], []
    for name, proteome, aspect in study_input.iterate_cases():
        weights, sharing_weights = _compute_sorted_weights(proteome, aspect)
        thresholds, pair_counts, fractions = _compute_sharing_fractions(weights, sharing_weights)
        if len(thresholds) < 2 or np.ptp(fractions) == 0:
            continue  # The correlation is undefined.
        pearson = np.corrcoef(thresholds, fractions)[0, 1]
        rows.append((name, aspect, len(weights), pearson))

        points = _select_curve_points(thresholds)
        curve = pd.DataFrame(
            {
                "fs_weight": thresholds[points],
                "pairs": pair_counts[points],
                "sharing": fractions[points],
            }
        )
        curves.append(prepend_columns(curve, dataset=name, aspect=aspect))

    curve_table = concat_results(curves, requirement="pair of proteins with level-4 terms")
    min_pair_count = min(curve_table.pairs.max(), _MIN_PLOTTED_PAIRS)
    figure = draw_line_panels(
        curve_table[curve_table.pairs >= min_pair_count],
        panel_column="aspect",
        series_column="dataset",
        x=("fs_weight", "Minimum FS-Weight"),
        y=("sharing", "Fraction with a term in common"),
        ylim=(0, 1.02),
    )
    table = pd.DataFrame(rows, columns=["dataset", "aspect", "pairs", "pearson"])
    return StudyResult(table, figure, {"curves": curve_table})


def _compute_sharing_fractions(
    weights: Floats, sharing_weights: Floats
) -> tuple[Floats, Indices, Floats]:
    """Return each distinct weight, how many pairs reach it, and the fraction that share a term.

    Args:
        weights: The sorted weights of all pairs.
        sharing_weights: The sorted weights of the pairs that share a term.

    Examples:
        >>> weights, sharing_weights = np.array([0.1, 0.1, 0.4, 0.4, 0.8]), np.array([0.4, 0.8])
        >>> thresholds, counts, fractions = _compute_sharing_fractions(weights, sharing_weights)
        >>> thresholds.tolist(), counts.tolist(), fractions.round(2).tolist()
        ([0.1, 0.4, 0.8], [5, 3, 1], [0.4, 0.67, 1.0])
    """
    # In a sorted array, a value's first index is the count of lower values.
    thresholds, lower_counts = np.unique(weights, return_index=True)
    pair_counts = len(weights) - lower_counts
    sharing_counts = len(sharing_weights) - np.searchsorted(sharing_weights, thresholds)
    return thresholds, pair_counts, sharing_counts / pair_counts


def _select_curve_points(thresholds: Floats) -> Indices:
    """Return the index of the first threshold at or above each of evenly spaced weights."""
    grid = np.linspace(0, thresholds[-1], _CURVE_POINT_COUNT)
    return np.unique(np.searchsorted(thresholds, grid).clip(max=len(thresholds) - 1))


def _compute_sorted_weights(proteome: Proteome, aspect: str) -> tuple[Floats, Floats]:
    """Return the sorted FS-Weights of all annotated pairs, and of those that share a term."""
    function_test = SharedFunctionTest(proteome.annotations.get_labels(aspect))
    batches = split_batches(np.flatnonzero(function_test.is_annotated), _BATCH_SIZE)
    if not batches:
        return np.zeros(0, np.float32), np.zeros(0, np.float32)

    # A cluster's workers each receive a copy of the network. FS-Weight does not read its large
    # table of observations (the experimental reports of each edge), so that is dropped.
    shared_state = proteome.network.without_observations, function_test
    batch_results = list(map_on_executor(_compute_batch_weights, shared_state, batches))
    all_weights = np.concatenate([weights for weights, _ in batch_results])
    sharing_weights = np.concatenate([weights for _, weights in batch_results])
    return np.sort(all_weights), np.sort(sharing_weights)


def _compute_batch_weights(
    shared_state: tuple[Network, SharedFunctionTest], proteins: Indices
) -> tuple[Floats, Floats]:
    """Return the weights of the annotated pairs of `proteins`, and of those that share a term."""
    network, function_test = shared_state
    weight_matrix = compute_fs_weights(network, Queries.known(proteins))
    a, b = proteins[get_row_indices(weight_matrix)], weight_matrix.indices
    is_counted = (a < b) & function_test.is_annotated[b]  # Each unordered pair counts once.
    weights = weight_matrix.data[is_counted].astype(np.float32)
    _, shares_term = function_test.compare_pairs(a[is_counted], b[is_counted])
    return weights, weights[shares_term]
