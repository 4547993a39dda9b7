"""GAF rows with fewer columns than the specification has."""

import pytest

from tests.support.parsing import assert_rejected, read_file
from tests.support.synthetic_data import make_gaf, make_gaf_row, make_go_id


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_row_without_the_last_optional_column_is_read(write_file, line_ending):
    cells = make_gaf_row("P1", "B").split("\t")[:15]
    table, _ = read_file(write_file("input", "\t".join(cells) + "\t" + line_ending), "annotations")
    expected_row = ["P1", make_go_id("B"), "IDA", "PMID:1", False, "2020-01-01", ""]
    assert table.rows.to_numpy().tolist() == [expected_row]


def test_truncated_row_is_rejected_with_its_line(write_file):
    path = write_file("input", make_gaf("P1:A") + "DB\tP2\tP2")
    assert_rejected(path, "annotations", "line 3: 3 columns")
