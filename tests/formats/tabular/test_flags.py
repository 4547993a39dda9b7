"""A flag column that may mark negative results is ambiguous."""

import pytest

from tests.support.tables import HUMAN_EDGES, expect_suggestions, get_edge_symbols


@pytest.mark.parametrize(
    ("header", "true_cell", "false_cell"),
    [("label", "1", "0"), ("Interaction", "+", "-"), ("Type", "positive", "negative")],
)
def test_label_or_sign_can_be_included_excluded_or_ignored(
    load_human, header, true_cell, false_cell
):
    text = (
        f"Bait,Prey,{header}\n"
        f"BRCA2,MDM4,{true_cell}\nMDM4,TP53,{true_cell}\nBRCA2,TP53,{false_cell}\n"
    )
    with expect_suggestions("select rows") as suggestions:
        load_human(text)

    edge_sets = [get_edge_symbols(load_human(text, **options)) for options in suggestions]

    assert edge_sets == [HUMAN_EDGES, {"BRCA2-TP53"}, HUMAN_EDGES | {"BRCA2-TP53"}]
