"""Finding the first data row, parsing numbers, selecting a species, and the row limit."""

import pytest

from graphkit.formats.core import context
from tests.support.parsing import assert_rejected, get_drop_counts, read_file
from tests.support.synthetic_data import make_gaf_row, make_go_id


def make_gaf_of_taxa(taxa):
    return "".join(make_gaf_row(f"P{index}", "B", taxon=taxon) for index, taxon in enumerate(taxa))


@pytest.mark.parametrize(
    "text", ["gene1 gene2\ngene2 gene3\n", "A\tB\nC\tD\n", "1,2\n3,4\n", "A B 0.5\nC D 7\n"]
)
def test_first_data_row_is_not_skipped_as_a_header(write_file, text):
    table, _ = read_file(write_file("edges", text), "network")
    assert len(table.rows) == 2


def test_damaged_first_row_is_not_skipped_as_a_title(write_file):
    path = write_file("terms", f"gene,term\nRAD52,lost\nCDC28,{make_go_id('A')}\n")
    _, statistics = read_file(path, "annotations")
    assert (statistics.rows, get_drop_counts(statistics)) == (2, {"no GO id": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,score\nA,B,high\n" + "A,C,2\n" * 5, "line 2: score 'high' is not a number"),
        ("a\tb\tscore\nA\tB\t1,234\n", "line 2: is the comma"),
        ("a\tb\treliability\nA\tB\t7\n", "line 2: .*between 0 and 1"),
    ],
)
def test_invalid_number_is_rejected_with_its_line(write_file, text, message):
    assert_rejected(write_file("input", text), "network", message)


def test_filter_species_selects_the_majority(write_file):
    path = write_file("input", make_gaf_of_taxa([9606, *[4932] * 4]))
    table, statistics = read_file(path, "annotations")
    assert table.rows.object.tolist() == ["P1", "P2", "P3", "P4"]
    assert get_drop_counts(statistics) == {"another species": 1}


def test_filter_species_requires_a_taxon_without_a_clear_majority(write_file):
    path = write_file("input", make_gaf_of_taxa([9606, *[4932] * 3]))
    assert_rejected(path, "annotations", "several species: 4932 .*9606 .*`taxon`")
    table, _ = read_file(path, "annotations", taxon=9606)
    assert table.rows.object.tolist() == ["P0"]


def test_file_over_the_row_limit_is_rejected(write_file, monkeypatch):
    monkeypatch.setattr(context, "MAX_ROW_COUNT", 2)
    assert_rejected(write_file("input", "A B\nB C\nC D\n"), "network", "limit of 2 rows")
