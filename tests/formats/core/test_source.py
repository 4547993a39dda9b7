"""Opening compressed files and workbooks, and the limits on their size."""

import bz2
import datetime
import gzip
import lzma
import zipfile

import openpyxl
import pytest

from graphkit.errors import InputError
from graphkit.formats.core.source import list_file_sources, make_text_source
from tests.support.loading import load_in_memory
from tests.support.parsing import assert_rejected, read_file


def write_workbook(path, *sheets):
    """Write each list of rows as a sheet, and return `path`."""
    workbook = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


SCREEN_ROWS = [["My screen"], [], ["bait", "prey", "score"], [7157, "P2", 0.5]]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, bytes])
def test_compression_is_detected_from_the_content(write_file, compress):
    table, _ = read_file(write_file("edges.gz", compress(b"A B\nB C\n")), "network")
    assert len(table.rows) == 2


def test_workbook_numbers_are_read_as_integer_ids(tmp_path):
    table, _ = read_file(write_workbook(tmp_path / "screen.xlsx", SCREEN_ROWS), "network")
    assert table.rows[["a", "b", "score"]].to_numpy().tolist() == [["7157", "P2", 0.5]]


def test_workbook_date_is_rejected_with_its_row_number(tmp_path):
    rows = [*SCREEN_ROWS, [datetime.date(2024, 9, 2), "P2", 1]]
    assert_rejected(write_workbook(tmp_path / "screen.xlsx", rows), "network", "line 5: .*SEPT2")


def test_workbook_with_several_sheets_requires_a_sheet_name(tmp_path):
    path = write_workbook(tmp_path / "screen.xlsx", SCREEN_ROWS, [["P1", "P3"]])
    assert_rejected(path, "network", "choose one sheet")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("<!DOCTYPE html><html>", "web page"),
        ("A\tB\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_head_text_rejects_content_that_is_not_data(write_file, content, message):
    assert_rejected(write_file("input", content), "network", message)


def test_blocks_end_at_line_breaks_and_have_line_numbers():
    source = make_text_source("input", "one\ntwo\nthree\nfour\n")
    assert list(source.iter_numbered_blocks(5)) == [
        (1, "one\ntwo\n"),
        (3, "three\n"),
        (4, "four\n"),
    ]


@pytest.mark.extended
def test_line_over_the_length_limit_is_rejected(write_file):
    path = write_file("long", "A\tB\nA\t" + "B" * (24 << 20))
    assert_rejected(path, "network", "line 2: the line is longer")


def test_file_over_the_expansion_limit_is_rejected(write_file):
    content = bz2.compress((b"#" * 999 + b"\n") * 80_000, compresslevel=1)
    (source,) = list_file_sources(write_file("comments.bz2", content))
    with pytest.raises(InputError, match="expands past"):
        list(source.iter_blocks())


@pytest.mark.extended
def test_load_rejects_a_gzip_file_with_too_many_rows_for_its_size(make_load_arguments):
    network = gzip.compress(b"P1 P2\nP2 P3\n" * 3_000_000)

    with pytest.raises(InputError, match="rows for its size"):
        load_in_memory(**make_load_arguments(network))


@pytest.mark.parametrize(
    ("member_count", "row_count", "message"),
    [(40, 200_000, "rows for its size"), (1001, 1, "1,000 members")],
)
def test_load_rejects_a_zip_file_with_too_many_rows_or_members(
    make_load_arguments, tmp_path, member_count, row_count, message
):
    path = tmp_path / "many.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for index in range(member_count):
            archive.writestr(f"{index}.tsv", "P1 P2\n" * row_count)

    with pytest.raises(InputError, match=message):
        load_in_memory(**make_load_arguments(path))
