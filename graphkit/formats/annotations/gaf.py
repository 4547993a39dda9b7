"""Reader for GO annotation files (GAF), versions 1.0 to 2.2.

A GAF is tab-separated, with one annotation per row: a gene product (`object`, an id in `database`),
a GO `term`, and the `evidence` code and `reference` that support it. Each row also repeats the
product's names, so the file serves as a source of identifiers too.
"""

import re

import pandas as pd

from graphkit.formats.annotations.rows import (
    is_go_id,
    is_protein_type,
    normalize_annotations,
    parse_release_date,
)
from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.model.annotations import PREDICT_COMMAND_REFERENCE
from graphkit.model.identifiers import canonicalize_ids, strip_database_prefix

# fmt: off
_COLUMNS = {
    "database": 0, "object": 1, "symbol": 2, "qualifier": 3, "term": 4, "reference": 5,
    "evidence": 6, "description": 9, "synonyms": 10, "type": 11, "taxon": 12, "date": 13,
}
# fmt: on
_ASPECT_INDEX = 8  # the column with P (process), F (function) or C (component)
_PREDICT_HEADER_PATTERN = r"(?ms)^!generated-by: graphkit\b.*^!command: predict\b"
_MIN_WIDTH = 14  # cells per row, up to and including `date`


def is_gaf(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row)) or "!gaf-version" in context.source.head_text


def read_gaf(context: ParseContext) -> ParsedTable:
    """Return the annotations of the selected species' proteins, and a record of each protein.

    The rows have the columns `object`, `term`, `evidence`, `reference`, `negated`, `date` and
    `relation`. Annotations of RNAs, complexes and pseudogenes are dropped.
    """
    context.statistics.release = parse_release_date(context)
    genes: dict[str, GeneRecord] = {}

    def parse_chunk(rows: pd.DataFrame) -> pd.DataFrame:
        rows = context.filter_species(rows, "taxon")
        is_protein = is_protein_type(rows.type)
        rows = context.drop_rows(rows, ~is_protein, "not a protein", "object", "type")
        rows["object"] = build_object_ids(rows.database, rows.object)
        _register_genes(context, rows, genes)
        return normalize_annotations(context, rows)

    first_line = context.find_data_start(_is_data_row)
    frames = context.iter_frames(_COLUMNS, first_line, _MIN_WIDTH)
    rows = context.concat_chunks(map(parse_chunk, frames))
    if re.search(_PREDICT_HEADER_PATTERN, context.source.head_text):
        rows["reference"] = PREDICT_COMMAND_REFERENCE
    return ParsedTable(rows, list(genes.values()))


def build_object_ids(databases: pd.Series, ids: pd.Series) -> pd.Series:
    """Return `ids` without isoforms and versions, and with a prefix on non-NCBI numeric ids.

    An unprefixed number denotes an NCBI gene id.

    Examples:
        >>> databases = pd.Series(["RGD", "NCBIGene", "UniProtKB"])
        >>> build_object_ids(databases, pd.Series(["619", "7157", "P04637-2"])).tolist()
        ['RGD:619', '7157', 'P04637']
    """
    is_numeric = ids.str.isdigit()
    if is_numeric.any():
        prefixed_ids = databases[is_numeric] + ":" + ids[is_numeric]
        ids = ids.mask(is_numeric, prefixed_ids.map(strip_database_prefix))
    return canonicalize_ids(ids)


def _is_data_row(row: list[str]) -> bool:
    return (
        len(row) > _ASPECT_INDEX
        and is_go_id(row[_COLUMNS["term"]])
        and row[_ASPECT_INDEX].upper() in ("P", "F", "C")
    )


def _register_genes(
    context: ParseContext, rows: pd.DataFrame, genes: dict[str, GeneRecord]
) -> None:
    """Add each new `object` of `rows` to `genes`, as its first row describes it."""
    distinct_rows = rows[rows.object != ""].drop_duplicates("object")
    distinct_rows = distinct_rows.assign(taxon=context.parse_species(distinct_rows.taxon))
    for key, symbol, synonyms, description, taxon in iter_records(
        distinct_rows, "object", "symbol", "synonyms", "description", "taxon"
    ):
        if key not in genes:
            genes[key] = GeneRecord(
                key, symbol, synonyms=split_names(synonyms), description=description, taxon=taxon
            )
