"""STRING's files of protein names."""

from tests.support.parsing import read_file


def test_info_file_is_read_after_conversion_to_csv(write_file):
    text = "#string_protein_id,preferred_name,protein_size,annotation\n4932.A,ONE,9,a; b\n"
    table, _ = read_file(write_file("info", text), "ids")
    (gene,) = table.genes
    assert (gene.key, gene.symbol, gene.description) == ("A", "ONE", "a; b")
