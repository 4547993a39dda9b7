"""Locating the header row among titles, comments and annotation rows."""

import pytest

from tests.support.tables import HUMAN_EDGES, get_edge_symbols, read_table


@pytest.mark.parametrize("last_row", ["TOY4\tTOY5\t", "TOY4\tTOY5\tweak"])
def test_header_above_a_mostly_empty_last_column_is_not_a_title(last_row):
    text = f"Bait protein\tPrey protein\tOur remarks\nTOY1\tTOY2\t\nTOY1\tTOY3\t\n{last_row}\n"
    rows = read_table(text, "network", columns="a=Prey protein,b=Bait protein")
    assert len(rows) == 3


def test_perseus_annotation_row_is_not_the_header():
    text = (
        "Gene names\tStudent's T-test q-value A_B\tStudent's T-test Difference A_B\tid\n"
        "#!{Type}T\tN\tN\tT\nTOY2\t0.01\t2.5\t\nTOY3\t0.5\t2.5\t\n"
    )
    mirrored_text = "".join("\t".join(line.split("\t")[::-1]) + "\n" for line in text.splitlines())
    assert read_table(text, "screen", bait="TOY1") == ["TOY1 TOY2"]
    assert read_table(mirrored_text, "screen", bait="TOY1") == ["TOY1 TOY2"]


def test_commented_header_is_found_below_a_title():
    text = "Values\n#proteinId\tgotermId\tgoAcc\n880010\t17\tGO:9900001\n"
    assert read_table(text, "annotations") == ["880010 GO:9900001 IEA"]


@pytest.mark.parametrize("header", ["", "Bait,Prey,Score\n"])
def test_concatenated_files_lose_repeated_headers_and_invisible_characters(load_human, header):
    text = f"\ufeff{header}BRCA2,MDM4\u200b,0.5\n\ufeff{header}MDM4,TP53,0.7\n"
    assert get_edge_symbols(load_human(text)) == HUMAN_EDGES
