"""Rejecting protein ids that were damaged when a table was saved."""

import pytest

from tests.support.parsing import assert_rejected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A\tB\nA\tKö\n".encode("cp1252"), "line 2: .*not UTF-8"),
        ("A\tB\nC\n", "line 2: a protein's name is missing"),
        ("A\tB\n2-Sep\tC\n", "line 2: '2-Sep' is a date"),
        ("A\tB\n#N/A\tC\n", "line 2: '#N/A' is a spreadsheet's error"),
    ],
)
def test_damaged_id_is_rejected_with_its_line(write_file, content, message):
    assert_rejected(write_file("input", content), "network", message)
