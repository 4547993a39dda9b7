"""Splitting the label of a comparison into the bait's condition and the control."""

import pytest

from graphkit.formats.screens.labels import parse_comparison


@pytest.mark.parametrize(
    ("label", "expected_condition", "is_inverted"),
    [
        ("YAP1-Ctrl", "YAP1", False),
        ("Ctrl-YAP1", "YAP1", True),
        ("NKX2-1-IgG", "NKX2-1", False),
        ("YAP1_HeLa-HeLa_Ctrl", "YAP1_HeLa", False),
        ("GFP vs YAP1", "YAP1", True),
        ("GFP_GFP-YAP1", "YAP1", True),
        ("GFP-YAP1_GFP", "GFP-YAP1", False),
        ("YAP1-TAZ", "YAP1", False),
        ("GFP-YAP1_vs_GFP-TAZ", "GFP-YAP1", False),
        ("YAP1", "YAP1", False),
    ],
)
def test_parse_comparison_returns_the_bait_and_the_order(label, expected_condition, is_inverted):
    assert parse_comparison(label) == (expected_condition, is_inverted)


def test_parse_comparison_keeps_a_combining_accent_in_the_name():
    assert parse_comparison("Cafe\N{COMBINING ACUTE ACCENT}-Ctrl") == ("Caf\xe9", False)
