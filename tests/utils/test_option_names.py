"""Options in messages have the syntax of the interface in use."""

import pytest

from graphkit.utils.option_names import format_option, use_command_line_names


@pytest.mark.parametrize(
    ("name", "value", "expected_python", "expected_shell"),
    [
        ("min-score", None, "`min_score`", "--min-score"),
        ("all", True, "all=True", "--all"),
        ("from", "old", 'from_="old"', "--from old"),
        ("cutoff", "BFDR<=0.05", 'cutoff="BFDR<=0.05"', "--cutoff 'BFDR<=0.05'"),
        ("bait", {"MYC": "SEC4"}, "bait={'MYC': 'SEC4'}", "--bait MYC=SEC4"),
    ],
)
def test_format_option_follows_the_interface(name, value, expected_python, expected_shell):
    with use_command_line_names():
        assert format_option(name, value) == expected_shell
    assert format_option(name, value) == expected_python
