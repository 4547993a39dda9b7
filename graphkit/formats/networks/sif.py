"""Reader for Cytoscape's simple interaction format: a node, a relation, then its partners.

The SIF row `RAD51 pp RAD52 RAD54` states two protein-protein (`pp`) interactions of RAD51. A row
with only a name is a node without partners. Detection must distinguish SIF from an edge list such
as `RAD51 pp RAD52 0.9`, whose fourth column is an attribute and not a second partner.
"""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.core.cell_values import is_comment
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.networks.interactions import RELATION_PATTERN, build_interaction_rows
from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.id_cleaning import clean_id_columns

_FIRST_PARTNER_INDEX = 2
_SECOND_PARTNER_INDEX = 3
# A column of labels repeats each of its values at least this often, on average.
_MIN_ROWS_PER_LABEL = 4
_MAX_SUFFIX_CHARACTERS = len(".sif.bz2")  # `.sif` and the longest compression suffix


def is_sif(context: ParseContext) -> bool:
    """Return whether most rows have a known relation, or else the file's suffix is `.sif`."""
    rows = [row for _, row in context.head_rows if sum(map(bool, row)) > 1]
    if _has_edge_attributes(context, rows):
        return False
    if sum(map(_is_interaction_row, rows)) > len(rows) / 2:
        return True
    has_sif_suffix = ".sif" in context.source.name.lower()[-_MAX_SUFFIX_CHARACTERS:]
    return has_sif_suffix and all(len(row) > _FIRST_PARTNER_INDEX for row in rows)


def read_sif(context: ParseContext) -> ParsedTable:
    """Return one row per node and partner. The genes include the nodes without a partner.

    The node is in the column `a` and the partner in `b`. `source` is the file's stem, and the other
    observation columns, such as `publication` and `score`, have their missing values.
    """
    isolated_nodes: list[pd.Series] = []

    def parse_block(cell_block: CellBlock) -> pd.DataFrame:
        rows = cell_block.to_frame({"a": 0, "type": 1, "first_partner": _FIRST_PARTNER_INDEX})
        context.raise_on_invalid_rows(
            rows,
            (rows.type != "") & (rows.first_partner == ""),
            "'{a} {type}' lacks a partner: a row is a name, a relation and its partners.",
        )
        isolated_nodes.append(clean_id_columns(context, rows[rows.type == ""], a=0).a)
        pairs = _explode_partners(cell_block, rows)
        pairs = clean_id_columns(context, pairs, a=0, b=_FIRST_PARTNER_INDEX)
        return build_interaction_rows(context, pairs)

    cell_blocks = context.iter_cell_blocks(_find_data_start(context))
    rows = context.concat_chunks(map(parse_block, cell_blocks))
    keys = pd.concat([rows.a, rows.b, *isolated_nodes]).unique()
    return ParsedTable(rows, [GeneRecord(key) for key in keys])


def _is_interaction_row(row: list[str]) -> bool:
    has_partner = len(row) > _FIRST_PARTNER_INDEX and row[_FIRST_PARTNER_INDEX] != ""
    return has_partner and bool(re.fullmatch(RELATION_PATTERN, row[1]))


def _has_edge_attributes(context: ParseContext, rows: list[list[str]]) -> bool:
    """Return whether a score or a label follows the first partner, as in an edge list."""
    wide_rows = [row for row in rows if any(row[_SECOND_PARTNER_INDEX:]) and not is_comment(row[0])]
    if not wide_rows:
        return False

    first_row = rows[0]
    # A header that names a fourth column indicates an edge list, if enough rows have its width.
    has_wide_header = (
        wide_rows[0] is first_row
        and not _is_interaction_row(first_row)
        and any(map(_is_interaction_row, wide_rows))
    )
    if has_wide_header:
        full_row_count = sum(len(row) == len(first_row) for row in wide_rows[1:])
        return full_row_count >= len(wide_rows) / 2

    partner_column = _sample_column(context, wide_rows, _FIRST_PARTNER_INDEX)
    fourth_column = _sample_column(context, wide_rows, _SECOND_PARTNER_INDEX)
    if _is_label_column(fourth_column, rows):
        return True
    # A second partner would have the cell type (name, number, text) of the first.
    return len(wide_rows) > 1 and fourth_column.cell_type != partner_column.cell_type


def _sample_column(context: ParseContext, rows: list[list[str]], index: int) -> Column:
    cells = [row[index] for row in rows]
    return Column(index, header="", cells=cells, name_index=context.name_index)


def _is_label_column(column: Column, rows: list[list[str]]) -> bool:
    """Return whether `column` repeats a few values that are not nodes or relations in `rows`."""
    values = set(column.distinct_values)
    is_repetitive = 0 < len(values) <= len(column.cells) / _MIN_ROWS_PER_LABEL
    nodes_and_relations = (cell for row in rows for cell in row[:_SECOND_PARTNER_INDEX])
    return is_repetitive and values.isdisjoint(nodes_and_relations)


def _find_data_start(context: ParseContext) -> int:
    """Return the first line after any title or header. A single word is an isolated node."""
    if not context.find_head_row(_is_interaction_row):
        return 1

    def is_data_row(row: list[str]) -> bool:
        is_isolated_node = not any(row[1:]) and " " not in row[0]
        return is_isolated_node or _is_interaction_row(row)

    return context.find_data_start(is_data_row)


def _explode_partners(cell_block: CellBlock, rows: pd.DataFrame) -> pd.DataFrame:
    """Repeat each of `rows` for each of its partners in `cell_block`, which becomes `b`."""
    partner_lists = pc.list_slice(cell_block.rows, _FIRST_PARTNER_INDEX)
    partners = cell_block.clean_cells(partner_lists.flatten())
    row_indices = np.asarray(pc.list_parent_indices(partner_lists))  # one for each partner
    pairs = rows.iloc[row_indices].assign(b=partners.to_pandas().array)
    return pairs[pairs.b != ""]
