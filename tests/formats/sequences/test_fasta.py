"""FASTA records that are not proteins."""

from tests.support.parsing import assert_rejected


def test_nucleotide_sequences_are_rejected(write_file):
    assert_rejected(write_file("input", ">P1\n" + "ACGT" * 20), "sequences", "DNA")
