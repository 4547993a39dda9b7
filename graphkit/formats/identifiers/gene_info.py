"""Reader for NCBI's gene_info. The file may contain every species, so it is filtered by chunk.

Each row has one gene's NCBI id, symbol, locus tag, synonyms and ids in other databases (`xrefs`).
The loader uses these names to match proteins between files. A list is separated by `|`, and `-` is
a missing value.
"""

import re

from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.model.identifiers import strip_database_prefix

# fmt: off
_COLUMNS = {
    "taxon": 0, "gene_id": 1, "symbol": 2, "locus": 3, "synonyms": 4, "xrefs": 5, "description": 8,
    "type": 9,
}
# fmt: on
# The expected index of each header, in lower case without punctuation, to detect moved columns.
_HEADER_INDICES = {"geneid": 1, "symbol": 2, "synonyms": 4, "dbxrefs": 5, "typeofgene": 9}
_MIN_WIDTH = 10  # a row with fewer cells is an error
_MIN_DETECTION_WIDTH = 13  # a row needs this many cells to identify the format
# The values of `type_of_gene`. `\w+RNA` matches `tRNA`, `ncRNA` and the like.
_GENE_TYPE_PATTERN = r"(?i)protein-coding|pseudo|other|unknown|biological-region|\w+RNA"
# Every other type, including `other` and `unknown`, counts as a protein.
_NON_CODING_TYPE_SUFFIXES = "rna", "pseudo", "region"


def is_gene_info(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_gene_info(context: ParseContext) -> ParsedTable:
    """Return a record for each gene of the selected species, keyed by NCBI gene id."""
    context.validate_header(_HEADER_INDICES)
    frames = context.iter_frames(_COLUMNS, context.find_data_start(_is_data_row), _MIN_WIDTH)
    rows = context.concat_chunks(context.filter_species(frame, "taxon") for frame in frames)
    genes = [
        GeneRecord(
            gene_id,
            symbol,
            ids=[*split_names(locus), *map(strip_database_prefix, split_names(xrefs))],
            synonyms=split_names(synonyms),
            description=description,
            is_protein=not gene_type.lower().endswith(_NON_CODING_TYPE_SUFFIXES),
        )
        for gene_id, symbol, locus, synonyms, xrefs, description, gene_type in iter_records(
            rows, "gene_id", "symbol", "locus", "synonyms", "xrefs", "description", "type"
        )
    ]
    return ParsedTable(genes=genes)


def _is_data_row(row: list[str]) -> bool:
    return (
        len(row) >= _MIN_DETECTION_WIDTH
        and (row[_COLUMNS["taxon"]] + row[_COLUMNS["gene_id"]]).isdigit()
        and bool(re.fullmatch(_GENE_TYPE_PATTERN, row[_COLUMNS["type"]]))
    )
