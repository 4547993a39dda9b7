"""Chua, Table 1: how many proteins share a function with level-1 and level-2 neighbours.

*Direct* neighbours (the paper's level 1) are a protein's interaction partners, and *indirect* ones
(level 2) are their partners. As in Chua et al. (2007), a function is a GO term at depth 4, four
steps below the root. A protein is *annotated* if it has such a term and at least one interaction.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse

from graphkit.evidence.graph.reliability import SharedFunctionTest
from graphkit.model import Network, Proteome
from graphkit.reports.figures.style import COLORS, create_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column
from graphkit.utils.arrays import Mask, get_row_indices
from graphkit.utils.parallel import split_batches

_BATCH_SIZE = 512
_LABEL_BY_COLUMN = {
    "level_1_only": "Level 1 only",
    "both_levels": "Both",
    "level_2_only": "Level 2 only",
    "neither": "Neither",
}


def run_study(study_input: StudyInput) -> StudyResult:
    """Return one row per dataset and aspect, with the columns of `_compute_statistics`."""
    table = pd.DataFrame(
        [
            {"dataset": name, "aspect": aspect, **_compute_statistics(proteome, aspect)}
            for name, proteome, aspect in study_input.iterate_cases(["process"])
        ]
    )
    return StudyResult(table, _draw_fractions(table))


def match_neighbor_labels(network: Network, labels: sparse.csr_array) -> tuple[Mask, Mask]:
    """Return, for each stored entry of `labels`, whether a neighbour also has that term.

    Args:
        network: The interactions.
        labels: Shape (proteins, terms).

    Returns:
        One mask for direct neighbours and one for indirect neighbours.
    """
    adjacency = network.build_matrix(np.ones(len(network.a), np.float32))
    # These count the one-step and two-step paths to proteins with each term. The full two-step
    # product would be large, so it is computed in batches and reduced to the entries of `labels`.
    one_step_counts = adjacency @ labels
    two_step_counts = np.concatenate(
        [
            take_entries(adjacency[batch] @ one_step_counts, labels[batch])
            for batch in split_batches(np.arange(network.protein_count), _BATCH_SIZE)
        ]
    )
    # Each partner contributes one two-step path back to the protein itself.
    self_path_counts = network.degree[get_row_indices(labels)]
    return take_entries(one_step_counts, labels) > 0, two_step_counts > self_path_counts


def take_entries(matrix: sparse.csr_array, pattern: sparse.csr_array) -> np.ndarray:
    """Return the values of `matrix` at the stored entries of `pattern`, in their order.

    This sorts the indices of `matrix` in place.

    Examples:
        >>> matrix = sparse.csr_array([[1, 2], [3, 4]])
        >>> take_entries(matrix, pattern=sparse.csr_array([[0, 1], [1, 0]])).tolist()
        [2, 3]
    """
    matrix.sort_indices()
    return matrix[get_row_indices(pattern), pattern.indices] if pattern.nnz else np.zeros(0)


def _compute_statistics(proteome: Proteome, aspect: str) -> dict[str, float]:
    """Return one row of the table.

    `interactions` counts the edges with an annotated endpoint, and `annotated_partners` is an
    annotated protein's mean count of annotated partners. The last four values partition the
    annotated proteins by whether direct or indirect neighbours share one of their terms.
    """
    network = proteome.network
    function_test = SharedFunctionTest(proteome.annotations.get_labels(aspect))
    is_annotated = function_test.is_annotated & (network.degree > 0)
    denominator = max(int(is_annotated.sum()), 1)
    labels = function_test.matrix
    direct_matches, indirect_matches = match_neighbor_labels(network, labels)
    in_direct = _find_proteins_with_match(labels, direct_matches)[is_annotated]
    in_indirect = _find_proteins_with_match(labels, indirect_matches)[is_annotated]
    annotated_edge_count = np.sum(is_annotated[network.a] & is_annotated[network.b])
    return {
        "interactions": int(np.sum(is_annotated[network.a] | is_annotated[network.b])),
        "annotated_proteins": int(is_annotated.sum()),
        "annotated_partners": 2 * annotated_edge_count / denominator,
        "level_1_only": np.sum(in_direct & ~in_indirect) / denominator,
        "both_levels": np.sum(in_direct & in_indirect) / denominator,
        "level_2_only": np.sum(~in_direct & in_indirect) / denominator,
        "neither": np.sum(~in_direct & ~in_indirect) / denominator,
    }


def _find_proteins_with_match(labels: sparse.csr_array, is_match: Mask) -> Mask:
    """Return whether `is_match` is true for any of each protein's stored entries in `labels`."""
    return np.bincount(get_row_indices(labels), weights=is_match, minlength=labels.shape[0]) > 0


def _draw_fractions(table: pd.DataFrame) -> Figure:
    """Draw one stacked bar per row of `table`."""
    title = "Neighbours that share a level-4 term"
    bar_names = add_panel_column(table).panel
    colors = [*COLORS[:3], "#DDDDDD"]
    with create_panels([title], panel_size=(7, 0.9 + 0.3 * len(table))) as (figure, (ax,)):
        left_edges = np.zeros(len(table))
        for (column, label), color in zip(_LABEL_BY_COLUMN.items(), colors, strict=True):
            ax.barh(bar_names, table[column], left=left_edges, label=label, color=color)
            left_edges += table[column].to_numpy()
        ax.set(xlabel="Fraction of annotated proteins", xlim=(0, 1))
        ax.invert_yaxis()
    return figure
