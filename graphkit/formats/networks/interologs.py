"""The reader of the transferred interactions that `export` writes.

Each row is one publication's observation of an interolog: an edge that `load --interologs`
transferred from the pair of proteins `origin` in the dataset that `source` names.
"""

import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.tabular.id_cleaning import remove_formula_guards

HEADER_BY_COLUMN = {
    "a": "protein_a",
    "b": "protein_b",
    "source": "source",
    "publication": "publication",
    "reliability": "reliability",
    "origin": "origin",
}


def is_interolog_table(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_header))


def read_interolog_table(context: ParseContext) -> ParsedTable:
    """Return the columns of `HEADER_BY_COLUMN`, and a gene for each protein id."""
    columns = {name: index for index, name in enumerate(HEADER_BY_COLUMN)}
    frames = context.iter_frames(columns, context.find_data_start(_is_header) + 1, len(columns))
    rows = context.concat_chunks(frames)[[*columns]].apply(remove_formula_guards)
    reliabilities = context.parse_numbers(rows, "reliability")
    context.raise_on_invalid_rows(
        rows, ~reliabilities.between(0, 1), "reliability '{reliability}' is not between 0 and 1."
    )
    for name in "a", "b", "source", "origin":
        context.raise_on_invalid_rows(rows, rows[name] == "", f"{HEADER_BY_COLUMN[name]} is empty.")
    genes = [GeneRecord(key) for key in pd.concat([rows.a, rows.b]).unique()]
    return ParsedTable(rows.assign(reliability=reliabilities), genes)


def _is_header(row: list[str]) -> bool:
    return row == [*HEADER_BY_COLUMN.values()]
