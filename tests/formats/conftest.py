"""Fixtures for the tests of table readers."""

import pytest

from tests.support.loading import load_with_metadata
from tests.support.synthetic_data import make_gaf_row, make_gene_info

HUMAN_TAXON = 9606
# NCBI gene id, symbol and synonyms.
HUMAN_GENES = [
    (1, "A1BG", "-"),  # the first three ids look like row numbers
    (2, "A2M", "-"),
    (3, "A2MP1", "-"),
    (7504, "XK", "NA"),  # the synonym looks like a missing value
    (675, "BRCA2", "-"),
    (4194, "MDM4", "-"),
    (7157, "TP53", "p53"),
    (44806, "FAR", "-"),  # the id is a spreadsheet's serial number for 2 September 2022
]
ACCESSION_BY_SYMBOL = {"BRCA2": "P51587", "MDM4": "O15151", "TP53": "P04637"}


@pytest.fixture
def load_human_with_metadata(make_load_arguments, write_file):
    """A function that loads a network, and any other inputs, together with `HUMAN_GENES`."""

    def load_human_with_metadata(network="BRCA2 MDM4\nMDM4 TP53\n", **overrides):
        gaf_text = "".join(
            make_gaf_row(accession, "A", symbol=symbol, taxon=HUMAN_TAXON)
            for symbol, accession in ACCESSION_BY_SYMBOL.items()
        )
        arguments = make_load_arguments(network, gaf_text)
        arguments["ids"] = write_file("genes", make_gene_info(*HUMAN_GENES, taxon=HUMAN_TAXON))
        return load_with_metadata(**arguments | overrides)

    return load_human_with_metadata


@pytest.fixture
def load_human(load_human_with_metadata):
    """Like `load_human_with_metadata`, but the function returns only the proteome."""

    def load_human(*arguments, **overrides):
        _, proteome = load_human_with_metadata(*arguments, **overrides)
        return proteome

    return load_human
