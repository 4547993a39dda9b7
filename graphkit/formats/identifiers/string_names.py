"""Reader for STRING's `protein.aliases` and `protein.info` files.

STRING is a database of protein networks, with ids such as `4932.YAL001C`: a taxon and a protein.
`protein.info` has each protein's symbol and description. `protein.aliases` has one row per other
name, with the `source` database of that name. The loader uses both to match proteins between files.
"""

from collections.abc import Iterable, Iterator

import pandas as pd

from graphkit.formats.core.cell_values import normalize_headers
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.networks.string_db import parse_string_release, strip_taxon_prefix
from graphkit.model.identifiers import canonicalize_ids

_INFO_COLUMNS = {"id": 0, "name": 1, "description": 3}
_ALIAS_COLUMNS = {"id": 0, "name": 1, "source": 2}
_MIN_WIDTH = 2

# The sources of stable ids that identify a single gene, such as `UniProt_AC` and `Ensembl_gene`.
_ID_SOURCE_PATTERN = (
    r"UniProt_(?:AC|ID|GN_OrderedLocusNames)$|_(?:GeneID|SGD|FlyBase|WormBase|HGNC_ID|Araport)$"
    r"|^Ensembl(?:_gene|_translation|_UniProt|_RefSeq|_HGNC_entrez_id)?$|^SGD_(?:ID|PRIMARY)$"
)
# The sources of gene symbols, such as `UniProt_GN_Name` and `Ensembl_HGNC_symbol`.
_SYMBOL_SOURCE_PATTERN = (
    r"UniProt_GN_Name$|^SGD_NAME$|HGNC(?:_symbol)?$|^KEGG_NAME$|^Ensembl_EntrezGene$"
)
# The sources of other names, such as `UniProt_GN_Synonyms` and `Ensembl_HGNC_prev_symbol`.
_SYNONYM_SOURCE_PATTERN = r"synonyms?(?:_|$)|GN_ORFNames$|_(?:prev|alias)_symbol"


def is_string_names(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_header))


def read_string_names(context: ParseContext) -> ParsedTable:
    """Return a gene record for each protein, keyed by its STRING id without the taxon."""
    header_line, header_cells = context.find_head_row(_is_header) or (0, [])
    context.statistics.release = parse_string_release(context)
    if "preferredname" in normalize_headers(header_cells):
        return ParsedTable(genes=_read_info(context, header_line + 1))
    return ParsedTable(genes=_read_aliases(context, header_line + 1))


def _is_header(row: list[str]) -> bool:
    headers = normalize_headers(row)
    return (
        len(headers) >= _MIN_WIDTH
        and headers[0] in ("stringproteinid", "proteinexternalid")
        and headers[1] in ("alias", "preferredname")
    )


def _read_info(context: ParseContext, first_line: int) -> list[GeneRecord]:
    rows = _collect_rows(context, context.iter_frames(_INFO_COLUMNS, first_line, _MIN_WIDTH))
    return [
        GeneRecord(key, symbol, description=description)
        for key, symbol, description in iter_records(rows, "key", "name", "description")
    ]


def _read_aliases(context: ParseContext, first_line: int) -> list[GeneRecord]:
    """Return a record for each protein. Its symbol is the first that is not a number."""
    rows = _collect_rows(context, _iter_gene_aliases(context, first_line))
    rows["is_id"] = rows.source.str.contains(_ID_SOURCE_PATTERN, case=False)
    rows["is_symbol"] = rows.source.str.contains(_SYMBOL_SOURCE_PATTERN, case=False)
    genes = {key: GeneRecord(key) for key in rows.key.unique()}
    for key, name, is_id, is_symbol in iter_records(rows, "key", "name", "is_id", "is_symbol"):
        gene = genes[key]
        if is_symbol and not gene.symbol and not name.isdigit():
            gene.symbol = name
        elif is_id:
            gene.ids.append(name)
        else:
            gene.synonyms.append(name)
    return list(genes.values())


def _iter_gene_aliases(context: ParseContext, first_line: int) -> Iterator[pd.DataFrame]:
    """Yield the aliases that are ids, symbols or synonyms, in chunks."""
    pattern = f"{_ID_SOURCE_PATTERN}|{_SYMBOL_SOURCE_PATTERN}|{_SYNONYM_SOURCE_PATTERN}"
    for rows in context.iter_frames(_ALIAS_COLUMNS, first_line, _MIN_WIDTH):
        identifies_gene = rows.source.str.contains(pattern, case=False)
        yield context.drop_rows(
            rows, ~identifies_gene, "a kind of alias that does not name one gene", "source"
        )


def _collect_rows(context: ParseContext, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return the rows of the selected species, with a `key` and a canonical `name`.

    `key` is `id` without its taxon. A canonical name has no database prefix, isoform or version.
    """

    def filter_chunk(rows: pd.DataFrame) -> pd.DataFrame:
        has_taxon_prefix = rows.id.str.match(r"[0-9]+\.")
        context.raise_on_invalid_rows(rows, ~has_taxon_prefix, "'{id}' is not a STRING id.")
        # `filter_species` reads the first integer of a cell, which is the id's taxon prefix.
        return context.filter_species(rows, "id")

    rows = context.concat_chunks(map(filter_chunk, frames))
    return rows.assign(key=strip_taxon_prefix(rows.id), name=canonicalize_ids(rows.name))
