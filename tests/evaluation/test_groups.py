"""Splits that hold out whole species or sequence clusters."""

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.evaluation.groups import assign_groups
from graphkit.evaluation.splits import assign_folds
from tests.support.synthetic_data import (
    write_reference_dataset,
)

REFERENCE_SIZE, FAMILY_SIZE = 360, 6  # Of `write_reference_dataset`.


def test_time_split_requires_no_network(tmp_path, dataset_name):
    arguments = write_reference_dataset(tmp_path)
    later_path = arguments["annotations"]
    later_rows = pd.read_table(later_path)
    earlier_rows = later_rows[~later_rows.protein.str.endswith("x0")]
    dataset = gk.load(dataset_name, **arguments | {"annotations": earlier_rows})

    evaluation = gk.evaluate(dataset, truth=later_path, method="homologs", aspect="function")

    row = evaluation.summary.set_index("method").loc["homologs"]
    assert (row.proteins, row.fmax) == (60, 1)
    gk.drop(dataset)


@pytest.mark.parametrize(("split", "group_size"), [("species", 120), ("cluster", FAMILY_SIZE)])
def test_grouped_folds_hold_out_complete_groups(reference_dataset, split, group_size):
    proteome = reference_dataset.interactome(aligned=True)
    families = proteome.proteins.table.id.str.partition("x")[0].to_numpy()
    true_groups = proteome.taxa if split == "species" else families
    is_eligible = np.ones(REFERENCE_SIZE, bool)

    folds = assign_folds(proteome.annotations, is_eligible, 3, 0, assign_groups(proteome, split))

    for fold in folds:
        _, group_sizes = np.unique(true_groups[fold], return_counts=True)
        assert set(group_sizes) == {group_size}


def test_cluster_split_removes_homolog_signal(reference_dataset):
    def compute_fmax(split):
        evaluation = gk.evaluate(
            reference_dataset, method="homologs", aspect="function", split=split, folds=3
        )
        return evaluation.summary.set_index("method").fmax["homologs"]

    assert compute_fmax("species") == 1
    assert compute_fmax("cluster") < 0.2
