"""Parsing of samples of InterPro's own files."""

from tests.support.parsing import read_file


def test_interpro2go_sample_is_parsed(samples_directory):
    table, _ = read_file(samples_directory / "interpro/interpro2go", "interpro")

    assert len(table.rows) == 6


def test_family_tree_sample_is_parsed(samples_directory):
    _, statistics = read_file(samples_directory / "interpro/ParentChildTreeFile.txt", "interpro")

    assert statistics.rows == 33
