"""FS-Weight, compared with the worked example, the authors' output and a brute-force version."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graphkit.evidence.graph.fs_weight import compute_fs_weights
from graphkit.model import Queries
from tests.support import brute_force
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import write_random_dataset


def test_fs_weights_match_the_worked_example(worked_example_dataset):
    expected = {
        ("A", "B"): 0.340426,
        ("A", "C"): 0.446765,
        ("A", "D"): 0.161233,
        ("B", "C"): 0.414455,
        ("B", "D"): 0.307692,
        ("C", "D"): 0.407228,
    }

    weights = {
        (protein, row.protein): row.fs_weight
        for protein in "ABC"
        for row in worked_example_dataset.neighbors(protein).itertuples()
    }

    assert {pair: weights[pair] for pair in expected} == approx(expected, abs=1e-6)
    assert ("A", "E") not in weights


def test_neighbors_are_filtered_by_level_and_weight(worked_example_dataset):
    assert worked_example_dataset.neighbors("A").level.tolist() == [1, 1, 2]
    assert worked_example_dataset.neighbors("A", level=1).protein.tolist() == ["C", "B"]
    assert worked_example_dataset.neighbors("A", min_weight=0.4).protein.tolist() == ["C"]


def test_fs_weights_match_the_authors_output(real_data_directory, make_load_arguments):
    directory = real_data_directory / "fsweight"
    csv_options = {"sep": "\t", "header": None, "keep_default_na": False}
    edges = pd.read_csv(directory / "MIPS_P", **csv_options)
    expected = pd.read_csv(directory / "weights_wo_reliability.txt", **csv_options)
    network = pd.DataFrame({"protein_a": edges[0], "protein_b": edges[1], "reliability": 1})

    proteome = load_in_memory(**make_load_arguments(network, "TFC3:A"))

    weights = proteome.network.build_matrix(proteome.network.fs_weight)
    protein_ids = pd.Index(proteome.proteins.table.id)
    actual = weights[protein_ids.get_indexer(expected[0]), protein_ids.get_indexer(expected[1])]
    assert len(expected) == 2448
    assert actual == approx(expected[3].to_numpy(), abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_fs_weights_match_brute_force(tmp_path, seed):
    proteome = load_in_memory(**write_random_dataset(tmp_path, seed, 50))
    network, proteins = proteome.network, np.arange(len(proteome.proteins))
    partners = brute_force.build_partner_map(proteome)
    expected = np.array(
        [[brute_force.compute_fs_weight(partners, u, v) for v in proteins] for u in proteins]
    )
    np.fill_diagonal(expected, 0)

    weights = compute_fs_weights(network, Queries.known(proteins))

    assert weights.toarray() == approx(expected, abs=1e-12)
    assert network.fs_weight == approx(expected[network.a, network.b], abs=1e-12)
