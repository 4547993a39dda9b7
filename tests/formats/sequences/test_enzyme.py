"""EC numbers from ENZYME's flat file and from tables."""

import pytest

from tests.support.parsing import assert_rejected, read_file

ENZYME = """\
CC   Release of 02-Sep-2026
//
ID   1.1.1.1
DE   alcohol dehydrogenase.
CC   -!- Formerly EC 1.1.1.32.
DR   P07327, ADH1A_HUMAN;  P80222, ADH1_ALLMI ;
DR   A0A0H3KZS3, ADH_ECOLI;
//
ID   1.1.1.5
DE   Transferred entry: 1.1.1.303 and 1.1.1.304.
//
ID   1.1.1.n4
DR   P07327, ADH1A_HUMAN;
//
"""


def read_pairs(path):
    content, _ = read_file(path, "enzymes")
    return (content.rows.object + " " + content.rows.ec).tolist()


def test_flat_file_gives_each_accession_the_number_of_its_entry(write_file):
    assert read_pairs(write_file("enzyme.dat", ENZYME)) == [
        "P07327 1.1.1.1",
        "P80222 1.1.1.1",
        "A0A0H3KZS3 1.1.1.1",
        "P07327 1.1.1.n4",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENZYME.removesuffix("//\n"), "cut short"),
        (ENZYME.replace("ID   1.1.1.n4\n", ""), "line 12: this entry needs exactly one line"),
        ("protein\tdomain\nP1\tPF00069\n", "no column has EC numbers"),
    ],
)
def test_invalid_file_is_rejected(write_file, text, message):
    assert_rejected(write_file("input", text), "enzymes", message)


def test_table_cell_may_list_full_and_partial_numbers(write_file):
    text = "Entry\tLength\tEC number\nP11111\t90\t2.7.1.1; 3.1.-.-\nP22222\t80\t\n"
    assert read_pairs(write_file("uniprot.tsv", text)) == ["P11111 2.7.1.1", "P11111 3.1.-.-"]
