"""Llewellyn's predictions for proteins of unknown function, with expected accuracies.

GFL (Llewellyn and Eisenberg, 2008) ranks the *classes*, which are general GO terms, for each
protein that has interactions but no experimental or training annotation in the aspect. The
*expected accuracy* at rank k is the probability that the top k classes include a true one.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.methods import Settings
from graphkit.methods.gfl import Gfl
from graphkit.methods.gfl.accuracy import MAX_LIST_LENGTH, build_class_table
from graphkit.methods.gfl.confidence import select_informative_classes
from graphkit.methods.term_selection import find_uncharacterized
from graphkit.model import Cache, Proteome, Queries
from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import (
    StudyInput,
    StudyResult,
    add_panel_column,
    concat_results,
    prepend_columns,
)

# The paper's two examples are listed even in datasets that annotate them.
_EXAMPLE_PROTEIN_IDS = "YDR387C", "YAL027W"
_ACCURACY_THRESHOLDS = np.arange(0.2, 1, 0.05).round(2)


def run_study(study_input: StudyInput) -> StudyResult:
    """Classify the uncharacterised proteins, with priors from both other aspects.

    Returns:
        The top classes of each protein. The detail `counts` has the number of proteins that reach
        each expected accuracy, for each list length.
    """
    settings = replace(study_input.settings, use=("network", "aspects"))
    tables = [
        prepend_columns(_classify_unknown(proteome, aspect, settings), dataset=name, aspect=aspect)
        for name, proteome, aspect in study_input.iterate_cases(["process"])
    ]
    table = concat_results(tables, requirement="protein of unknown function")
    counts = _count_proteins_by_accuracy(table[table.uncharacterized])
    figure = draw_line_panels(
        add_panel_column(counts),
        panel_column="panel",
        series_column="list",
        x=("expected_accuracy", "Minimum expected accuracy"),
        y=("proteins", "Uncharacterised proteins"),
        panel_size=(4.6, 3.2),
    )
    return StudyResult(table, figure, {"counts": counts})


def _count_proteins_by_accuracy(table: pd.DataFrame) -> pd.DataFrame:
    """Count the proteins that reach each of `_ACCURACY_THRESHOLDS`, for each list length."""
    rows = []
    for (name, aspect, rank), group in table.groupby(["dataset", "aspect", "rank"], sort=False):
        for threshold in _ACCURACY_THRESHOLDS:
            protein_count = (group.expected_accuracy >= threshold).sum()
            rows.append((name, aspect, f"list of {rank}", threshold, protein_count))
    return pd.DataFrame(
        rows, columns=["dataset", "aspect", "list", "expected_accuracy", "proteins"]
    )


def _classify_unknown(proteome: Proteome, aspect: str, settings: Settings) -> pd.DataFrame:
    """Return a row for each of a protein's top `MAX_LIST_LENGTH` classes.

    The columns are `protein`, `name`, `rank`, `term`, `term_name`, `posterior`, `expected_accuracy`
    and `uncharacterized`, which is False only for the paper's examples.
    """
    model = Gfl.train_model(proteome, proteome.annotations.get_labels(aspect), settings, Cache())
    classes = select_informative_classes(model.labels)
    proteins = proteome.proteins
    # An unverified id may be an RNA or belong to another species, so it is excluded.
    is_unknown = find_uncharacterized(proteome.annotations, aspect) & ~proteins.is_unverified
    is_example = proteins.table.id.isin(_EXAMPLE_PROTEIN_IDS).to_numpy()
    targets = np.flatnonzero((is_unknown | is_example) & (proteome.network.degree > 0))
    table = build_class_table(
        proteome.ontology,
        proteins.table.iloc[targets],
        classes,
        model.compute_class_posteriors(classes, Queries.known(targets), model.prior_options),
        model.fit_accuracy_curve(classes),
        MAX_LIST_LENGTH,
    )
    table["uncharacterized"] = table.protein.isin(proteins.table.id[is_unknown])
    return table
