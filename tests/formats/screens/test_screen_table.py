"""Reading a screen: its baits, its abundances and the user's cutoffs."""

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import InputError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.source import make_text_source
from graphkit.formats.screens.screen_table import read_screen
from tests.support.synthetic_data import CASES_DIRECTORY
from tests.support.tables import read_table


def test_single_bait_option_is_rejected_for_a_table_of_several_baits():
    with pytest.raises(InputError, match="this one has TOY1, TOY4"):
        read_table("Bait,Prey\nTOY1,TOY2\nTOY4,TOY3\n", "screen", bait="TOY1")


def test_msstats_baits_are_parsed_from_the_comparison_labels():
    text = (CASES_DIRECTORY / "msstats-labels/msstats.csv").read_text("utf-8")
    assert read_table(text, "screen") == [
        *(f"TOY1 Q0ZZ{index:02}" for index in (3, 4, 5)),
        *(f"TOY9 Q0ZZ{index:02}" for index in (11, 12, 13)),
    ]


def test_maxquant_contaminants_are_dropped():
    path = CASES_DIRECTORY / "maxquant-contaminant-flag/proteinGroups.txt"
    table = pd.read_csv(path, sep="\t")
    flags = table[["Only identified by site", "Reverse", "Potential contaminant"]]
    unflagged_count = flags.isna().all(axis=1).sum()

    hits = read_table(path.read_text("utf-8"), "screen", bait="TOY1", cutoff=["none"])

    assert len(hits) == unflagged_count < len(table)


@pytest.mark.parametrize(
    ("headers", "expected_header"),
    [("LFQ intensity IgG,LFQ intensity IP", ""), ("LFQ intensity IgG,Intensity", "Intensity")],
)
def test_abundance_is_never_one_of_several_sample_columns(headers, expected_header):
    source = make_text_source("table.csv", f"Majority protein IDs,{headers}\nQ0ZZ02,1.5,9.5\n")
    screen = read_screen(ParseContext(source), ["none"], "TOY1")
    assert screen.abundance_header == expected_header


@pytest.mark.neo4j
def test_cutoffs_on_headers_with_a_long_common_prefix_both_apply(get_case_arguments, dataset_name):
    dataset = gk.load(
        dataset_name, **get_case_arguments("discoverer-long-headers", network="net.tsv")
    )
    cutoffs = [
        f"Abundance Ratio Adj. P-Value: (TOY1) / ({control})<=0.05" for control in ("IgG", "mutant")
    ]
    path = CASES_DIRECTORY / "discoverer-long-headers/proteins.txt"

    result = gk.screen(dataset, path, bait="TOY1", cutoff=cutoffs)

    assert result.interactions.name.tolist() == ["TOY3", "TOY4"]
