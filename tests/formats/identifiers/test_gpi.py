"""The types of gene products in GPI."""

from tests.support.parsing import read_file

PROTEIN_TYPES = ["PR:000000001", "SO:0001217", "SO:0000704", "protein"]
RNA_TYPES = [f"SO:{term:07}" for term in (655, 252, 253, 274, 275, 276, 1877, 2127)]
COMPLEX_TYPE = "GO:0032991"


def test_rnas_and_complexes_are_not_proteins(write_file):
    types = [*PROTEIN_TYPES, *RNA_TYPES, COMPLEX_TYPE]
    text = "".join(
        f"DB:S{index}\tP{index}\t\t\t{product_type}\tNCBITaxon:4932\n"
        for index, product_type in enumerate(types)
    )
    table, _ = read_file(write_file("gpi", text), "ids")
    expected_flags = [product_type in PROTEIN_TYPES for product_type in types]
    assert [gene.is_protein for gene in table.genes] == expected_flags
