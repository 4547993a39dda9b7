"""How `screen` selects the hits of a table, and maps its bait labels to proteins."""

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.screens.baits import resolve_baits
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_gaf_row


@pytest.mark.parametrize(
    ("score_columns", "cutoff", "expected_hit_count"),
    [
        ({"BFDR": [0, 0.03, 0.5]}, None, 1),
        ({"BFDR": [0, 0.03, 0.5]}, "bfdr <= 0.05", 2),
        ({"BFDR": [0, 0.03, 0.5], "Spec": [1, 9, 9]}, ["BFDR<0.1", "Spec>2"], 1),
        ({"SaintScore": [0.9, 0.8, 0.1]}, None, 2),
        ({"adj.P.Val": [0.01, 0.01, 0.5], "logFC": [2.5, -3.5, 1.5]}, None, 1),
        ({"zscore": [9.5, 0.5, 3.5]}, "none", 3),
        ({}, None, 3),
        ({"BFDR": ["<0.01", ".5", ".001"]}, None, 2),
        ({"p.adj": [0.01, 0.01, 0.01], "diff": [2.5, -3.5, 1.5]}, None, 2),
        ({"T-test q-value": [0.01, 0.01, 0.01], "FoldChange": [2.5, 0.05, 1.5]}, None, 2),
        (
            {"AvgP": [0.9, 0.9, 0.1], "SaintScore": [0.9, 0.9, 0.1], "MIST": [0.1, 0.1, 0.9]},
            None,
            2,
        ),
        ({"significant": ["TRUE", "FALSE", "TRUE"]}, "significant=true", 2),
    ],
)
def test_cutoff_selects_the_hits(
    worked_example_dataset, dataset_name, tmp_path, score_columns, cutoff, expected_hit_count
):
    table = pd.DataFrame({"bait": "A", "prey": ["C", "D", "E"]} | score_columns)
    # The report is slow, so it is written only for the edge case of a single hit.
    output = tmp_path if expected_hit_count == 1 else None

    screen = gk.screen(
        worked_example_dataset, table, cutoff=cutoff, name=dataset_name, output=output
    )

    gk.drop(dataset_name)
    assert len(screen.interactions) == expected_hit_count


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"zscore": [9.5, 0.5]}, {}, "which rows are hits"),
        ({"significant": ["TRUE", "FALSE"]}, {}, "significant=TRUE"),
        ({"FDR": [0, 0], "t": [-3.5, 2.5]}, {}, "enriched from depleted"),
        ({"BFDR": [0.5, 0.5]}, {}, "no row has BFDR <= 0.01"),
        ({"BFDR": [0, 0.5]}, {"cutoff": "0.05"}, "a column, a comparison and a number"),
        ({"BFDR": [0, 0.5]}, {"cutoff": "FDR<0.1"}, "no column FDR"),
        ({"prey": ["X1", "X2"]}, {}, "not proteins of this dataset"),
        ({"bait": "A_B"}, {}, "could be A or B"),
        ({}, {"bait": {"Z": "A"}}, "The baits are A"),
    ],
)
def test_ambiguous_screen_is_rejected_before_anything_is_stored(
    worked_example_dataset, dataset_name, columns, options, message
):
    table = pd.DataFrame({"bait": "A", "prey": ["C", "D"]} | columns)

    with pytest.raises(GraphkitError, match=message):
        gk.screen(worked_example_dataset, table, name=dataset_name, **options)

    assert dataset_name not in gk.datasets().name.tolist()


def test_bait_comes_from_the_option_or_from_a_column_after_the_preys(
    worked_example_dataset, dataset_name
):
    preys = pd.DataFrame({"Gene": ["C", "D", "E"], "BFDR": [0, 0, 0.5]})
    with pytest.raises(GraphkitError, match='bait="PROTEIN"'):
        gk.screen(worked_example_dataset, preys, name=dataset_name)

    for table, bait in (preys, "A"), (preys.assign(Condition="A_HeLa"), None):
        hits = gk.screen(worked_example_dataset, table, bait=bait, name=dataset_name).interactions

        assert hits[["bait_id", "protein"]].to_numpy().tolist() == [["A", "C"], ["A", "D"]]


@pytest.mark.parametrize(
    ("label", "expected_id"),
    [
        ("YAP1_HeLa", "YAP1"),
        ("BirA*-FLAG-yap1", "YAP1"),
        ("YAP1 S127A (N-term)", "YAP1"),
        ("MYC_YAP1", "YAP1"),
        ("GFP-MYC", "MYC"),
        ("NKX2-1_293T", "NKX2-1"),
        ("YAP1_NKX2-1", None),
        ("BirA_only", None),
        ("YAP1_KO", "YAP1"),
        ("H-Ras", "HRAS"),
        ("BirA-NES", None),
        ("CTRL", None),
        ("SARS-CoV2_N", None),
        *((label, None) for label in ("Tat", "FLAG-TAT", "MBP", "Myc", "MYC", "SARS2_N", "NLS")),
        ("nsp3", None),
        ("NSP1", "NSP1"),
    ],
)
def test_resolve_baits_ignores_tags_controls_and_viral_proteins(
    make_load_arguments, label, expected_id
):
    # Many of these gene names are also tags, cell lines or viral proteins.
    network = "YAP1 MYC\nNKX2-1 NKX2\nHELA MYC\nHRAS NES\nCTRL SARS\nTAT MBP\nSARS2 NSP1\n"
    alias_by_gene = {"YAP1": "", "PHGDH": "NLS", "SH2D3C": "NSP3"}
    gaf = "".join(make_gaf_row(gene, "B", synonyms=alias) for gene, alias in alias_by_gene.items())
    proteins = load_in_memory(**make_load_arguments(network, gaf)).proteins

    protein_index = resolve_baits([label], proteins, {}).gene_index[0]

    assert (proteins.table.id[protein_index] if protein_index >= 0 else None) == expected_id
