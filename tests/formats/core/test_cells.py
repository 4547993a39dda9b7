"""Separators, quoting and line endings."""

import pytest

from tests.support.parsing import assert_rejected, read_file

EDGE_LIST_DIALECTS = {
    "tsv": "protein_a\tprotein_b\tsource\tscore\nP1\tP2\tY2H\t0.5\nP2\tDUR1,2\tMS\t12\n",
    "excel-csv": '\ufeffBait,Prey,Source,Score\r\nP1,P2,Y2H,0.5\r\n\r\n,,,\r\nP2,"DUR1,2",MS,12',
    "title-and-decimal-comma": (
        "Table S1: my screen, 2024\n\nGene A;Gene B;Method;Score\nP1;P2;Y2H;0,5\nP2;DUR1,2;MS;12\n"
    ),
    "spaces": "#node1 node2 source weight\nP1  P2 Y2H .5\n# a remark\n P2 DUR1,2 MS 1.2e1 \n",
    "r-write-csv": (
        '"","from","to","source","score"\n"1","P1","P2","Y2H",0.5\n"2","P2","DUR1,2","MS",12\n'
    ),
    "r-write-table": (
        '"from"\t"to"\t"source"\t"score"\n'
        '"1"\t"P1"\t"P2"\t"Y2H"\t0.5\n"2"\t"P2"\t"DUR1,2"\t"MS"\t12\n'
    ),
    "carriage-returns-and-repeated-header": (
        "score\tSOURCE\tPROTEIN_U\tPROTEIN_V\r0.5\tY2H\tP1\tP2\r"
        "score\tSOURCE\tPROTEIN_U\tPROTEIN_V\r12\tMS\tP2\tDUR1,2\r"
    ),
}


@pytest.mark.parametrize("dialect", EDGE_LIST_DIALECTS)
def test_every_dialect_gives_the_same_rows(write_file, dialect):
    table, _ = read_file(write_file("edges", EDGE_LIST_DIALECTS[dialect]), "network")
    expected_rows = [["P1", "P2", "Y2H", 0.5], ["P2", "DUR1,2", "MS", 12.0]]
    assert table.rows[["a", "b", "source", "score"]].to_numpy().tolist() == expected_rows


def test_integer_ids_lose_their_float_suffix(write_file):
    table, _ = read_file(write_file("edges", "a,b,pubmed\n7157.0,672.0,12345678.0\n"), "network")
    expected_rows = [["7157", "672", "12345678"]]
    assert table.rows[["a", "b", "publication"]].to_numpy().tolist() == expected_rows


def test_unclosed_quote_is_rejected_with_its_line(write_file):
    assert_rejected(write_file("input", 'A,B\n"C,D\nE,F\n'), "network", "line 2: a quotation mark")
