"""Chua, Figure 2: the fraction of level-4 annotations that homologs and partners suggest.

A level-4 annotation pairs a protein with a GO term four steps below the root. Another protein
*suggests* it by having the same term (Chua et al., 2007). Homologs come from `Hits`, which are
sequence alignments; a lower E-value is more significant. Direct partners interact with the protein,
and indirect partners interact with those.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.evidence.graph.reliability import SharedFunctionTest
from graphkit.evidence.homology import ensure_hits
from graphkit.model import Cache, Hits, Proteome
from graphkit.reports.figures.style import create_panels
from graphkit.studies.base import (
    StudyInput,
    StudyResult,
    concat_results,
    prepend_columns,
    split_by_panel,
)
from graphkit.studies.statistics import match_neighbor_labels, take_entries
from graphkit.utils.arrays import Mask, build_incidence_matrix, get_row_indices, make_mask
from graphkit.utils.option_names import format_option

CLOSE_HOMOLOG_EVALUE = 1e-25
_EVALUE_THRESHOLDS = 10.0 ** np.arange(-10, 1)
_LABEL_BY_COLUMN = {
    "homology": "Homology",
    "direct": "and direct partners",
    "indirect": "and indirect partners",
}


def run_study(study_input: StudyInput) -> StudyResult:
    """Measure what homologs, then direct partners, then indirect partners add to the coverage.

    Homologs are the dataset's own proteins, from `load --homology` or from aligning its
    sequences. Proteins with a close homolog are excluded.

    Returns:
        One row per `evalue` threshold, with the count `annotations`, and the disjoint fractions
        of them that `homology`, then `direct` and then `indirect` partners suggest.
    """
    hits_by_dataset = {
        name: _get_hits(name, proteome) for name, proteome in study_input.datasets.items()
    }
    tables = [
        prepend_columns(
            _compute_coverage(proteome, aspect, hits_by_dataset[name]), dataset=name, aspect=aspect
        )
        for name, proteome, aspect in study_input.iterate_cases()
    ]
    table = concat_results(tables, requirement="level-4 annotation")
    return StudyResult(table, _draw_coverage(table))


def _draw_coverage(table: pd.DataFrame) -> Figure:
    panels = split_by_panel(table)
    with create_panels(list(panels)) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            layers = rows[list(_LABEL_BY_COLUMN)].T
            ax.stackplot(np.log10(rows.evalue), layers, labels=_LABEL_BY_COLUMN.values())
            ax.set(
                xlabel="log10 of the E-value threshold",
                ylabel="Fraction of annotations",
                xlim=(-10, 0),
                ylim=(0, 1),
            )
    return figure


def _compute_coverage(proteome: Proteome, aspect: str, hits: Hits) -> pd.DataFrame:
    """Return one row per E-value threshold, or no rows if no annotation qualifies."""
    protein_count = len(proteome.proteins)
    # Shape (proteins, level-4 terms).
    labels = SharedFunctionTest(proteome.annotations.get_labels(aspect)).matrix
    has_close_homolog = make_mask(hits.query[hits.evalue <= CLOSE_HOMOLOG_EVALUE], protein_count)
    is_eligible = ~has_close_homolog & (proteome.network.degree > 0)
    # The masks below have one element per stored entry of `labels`.
    is_counted = is_eligible[get_row_indices(labels)]
    direct_matches, indirect_matches = match_neighbor_labels(proteome.network, labels)
    in_direct, in_indirect = direct_matches[is_counted], indirect_matches[is_counted]
    columns = ["evalue", "annotations", *_LABEL_BY_COLUMN]
    if not is_counted.any():
        return pd.DataFrame([], columns=columns)

    rows = []
    for threshold in _EVALUE_THRESHOLDS:
        in_homolog = _match_homolog_labels(hits, threshold, labels)[is_counted]
        layers = in_homolog, in_direct & ~in_homolog, in_indirect & ~in_direct & ~in_homolog
        rows.append((threshold, is_counted.sum(), *(layer.mean() for layer in layers)))
    return pd.DataFrame(rows, columns=columns)


def _match_homolog_labels(hits: Hits, max_evalue: float, labels: sparse.csr_array) -> Mask:
    """Return, for each stored entry of `labels`, whether a homolog also has that term."""
    protein_count = labels.shape[0]
    is_hit = hits.evalue <= max_evalue
    homolog_matrix = build_incidence_matrix(
        hits.query[is_hit], hits.target[is_hit], shape=(protein_count, protein_count)
    )
    return take_entries(homolog_matrix @ labels, pattern=labels) > 0


def _get_hits(dataset_name: str, proteome: Proteome) -> Hits:
    hits = ensure_hits(proteome, Cache()).hits
    if hits is None:
        raise GraphkitError(
            f"Dataset '{dataset_name}' needs {format_option('homology')} (a BLAST table) or "
            f"{format_option('sequences')} for this study."
        )
    return hits
