"""Reader for Gene Product Information (GPI) 1.1 to 2.0, which names the proteins of a GPAD.

A GPAD file has GO annotations by id only. Its GPI file has one row per gene product, with that id
(`object`), its names, its type, its taxon and its ids in other databases (`xrefs`).
"""

import re

from graphkit.formats.annotations.gaf import build_object_ids
from graphkit.formats.annotations.rows import is_protein_type, parse_release_date
from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.model.identifiers import canonicalize_ids, strip_database_prefix

# As in version 1.1. Version 1.2 inserts a first column for the database.
# fmt: off
_COLUMNS = {
    "object": 0, "symbol": 1, "description": 2, "synonyms": 3, "type": 4, "taxon": 5, "xrefs": 7,
}
# fmt: on
_VERSION_2_XREFS_INDEX = 9


def is_gpi(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_gpi(context: ParseContext) -> ParsedTable:
    """Return a gene record for each gene product of the selected species.

    The `key` is the id that the GPAD reader returns for the same product. RNAs and complexes are
    included, with `is_protein` false.
    """
    context.statistics.release = parse_release_date(context)
    first_line, first_row = context.find_head_row(_is_data_row) or (1, [""])
    # Only version 1.2 has a database column, which shifts the taxon by one.
    has_database_column = _is_data_row(first_row) and not _has_taxon(first_row, _COLUMNS["taxon"])
    offset = 1 if has_database_column else 0
    columns = {name: index + offset for name, index in _COLUMNS.items()} | {"database": 0}
    if ":" in first_row[0]:  # version 2.0 has `database:id`
        columns["xrefs"] = _VERSION_2_XREFS_INDEX

    frames = context.iter_frames(columns, first_line, min_width=columns["taxon"] + 1)
    rows = context.concat_chunks(context.filter_species(frame, "taxon") for frame in frames)
    if not has_database_column:
        # Version 1.1 names its database in a header comment. The database is only used as the
        # prefix of numeric ids, so that they are not read as NCBI gene ids; `GPI` is a placeholder.
        namespace = re.search(r"(?m)^!namespace:\s*(\w+)", context.source.head_text)
        rows["database"] = namespace[1] if namespace else "GPI"
        rows["object"] = rows.object.map(strip_database_prefix).astype("str")
    rows["object"] = build_object_ids(rows.database, canonicalize_ids(rows.object))
    rows["is_protein"] = is_protein_type(rows.type)

    genes = [
        GeneRecord(
            key,
            symbol,
            ids=[strip_database_prefix(xref) for xref in split_names(xrefs)],
            synonyms=split_names(synonyms),
            description=description,
            is_protein=is_protein,
        )
        for key, symbol, xrefs, synonyms, description, is_protein in iter_records(
            rows, "object", "symbol", "xrefs", "synonyms", "description", "is_protein"
        )
    ]
    return ParsedTable(genes=genes)


def _is_data_row(row: list[str]) -> bool:
    return _has_taxon(row, _COLUMNS["taxon"]) or _has_taxon(row, _COLUMNS["taxon"] + 1)


def _has_taxon(row: list[str], index: int) -> bool:
    """Return whether `row[index]` exists, and is like `taxon:9606` or `NCBITaxon:9606`."""
    return index < len(row) and bool(re.match(r"(?i)(ncbi)?taxon:", row[index]))
