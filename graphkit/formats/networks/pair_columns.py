"""Identify the two protein columns, with the roles `a` and `b`, of an edge list or a screen.

A screen is an experiment that tests a *bait* protein (side `a`) against many *prey* (side `b`); a
prey that passes is a *hit*. A `Column` is a sample of cells. Its `join_count` and `join_rate` are
the number and fraction of its distinct values that the other input files have as protein names.
"""

from itertools import combinations, product

from graphkit.formats.tabular.ambiguity import RoleChoice
from graphkit.formats.tabular.column import PROTEIN_WORD_PATTERN, Column
from graphkit.formats.tabular.protein_columns import (
    compare_symbols,
    find_protein_columns,
    select_best_joined,
)
from graphkit.formats.tabular.table import Table
from graphkit.utils.option_names import format_option

CYTOSCAPE_EDGE_PATTERN = r"(\S+) \(([^()]+)\) (\S+)"  # as in `A (interacts with) B`
# Zero or more words such as `protein`, `gene` and `id`. Headers are matched in lower case and
# without punctuation.
_PROTEIN_WORDS = f"{PROTEIN_WORD_PATTERN}*"
# As in `Protein A`, `gene1`, `Bait ID` and `node_u`. The letters u, v, x and y do not match alone.
_SIDE_HEADER_PATTERNS = {
    "a": f"{_PROTEIN_WORDS}([a1]|bait|query){_PROTEIN_WORDS}|{PROTEIN_WORD_PATTERN}+[ux]",
    "b": f"{_PROTEIN_WORDS}([b2]|prey|hit){_PROTEIN_WORDS}|{PROTEIN_WORD_PATTERN}+[vy]",
}
# These are also the headers of databases and coordinates, so they only break a tie.
_DIRECTION_HEADER_PATTERN = f"{_PROTEIN_WORDS}(source|target|from|to){_PROTEIN_WORDS}"
# A smaller square table of numbers without a header may be an edge list of numeric gene ids.
_MIN_UNLABELED_MATRIX_SIZE = 5
# The `join_rate` that divides columns of known proteins from other columns.
_PROTEIN_JOIN_RATE = 0.5
# The `join_rate` above which a column with the ambiguous header `a`, `b` or `hit` has proteins.
_AMBIGUOUS_HEADER_JOIN_RATE = 0.95


def choose_pair_columns(table: Table, columns: list[Column]) -> RoleChoice:
    """Return the candidates for the roles `a` and `b` among `columns`.

    Raises:
        InputError: If there is no candidate pair, or if the table is an adjacency matrix.
    """
    context = table.context
    pairs = _find_candidate_pairs(table, columns)
    if not pairs:
        raise context.make_error(
            "an edge list needs two columns of proteins. Assign them the roles a and b with "
            f"{format_option('columns')}.",
            table.first_data_line,
        )
    first_column = pairs[0][0]
    if len(pairs) == 1 and first_column.cells.count("") > len(first_column.cells) / 2:
        raise context.make_error(
            f"most cells of {first_column} are empty. If they were merged, fill in every row.",
            table.first_data_line,
        )
    options = [{"a": [a], "b": [b]} for a, b in pairs]
    return RoleChoice(options, question="Which two columns contain the proteins?")


def find_side_columns(table: Table, side: str, columns: list[Column]) -> list[Column]:
    """Return the candidates for `side`, `a` or `b`, by `--columns`, a profile or their header."""
    if declared_columns := table.get_declared_columns(side):
        return [select_best_joined(declared_columns)]
    candidates = [
        column
        for column in columns
        if column.match_header(_SIDE_HEADER_PATTERNS[side])
        and (column.cell_type != "flag" or column.join_count)
    ]
    has_gene_column = any(
        column.match_header(f"{PROTEIN_WORD_PATTERN}+") and column.join_rate > _PROTEIN_JOIN_RATE
        for column in columns
    )
    if has_gene_column:  # then `B` may be a replicate, and `hit` a class label
        candidates = [
            column
            for column in candidates
            if not column.match_header("a|b|hit") or column.join_rate > _AMBIGUOUS_HEADER_JOIN_RATE
        ]
    return find_protein_columns(candidates, expected_count=1)


def find_partner_columns(
    side_columns: list[Column], columns: list[Column], side: str
) -> list[Column]:
    """Return the candidates among `columns` for the other protein of each pair.

    Args:
        side_columns: The candidates for one protein. They and their aliases are excluded.
        columns: The columns to search.
        side: The role of `side_columns`, `a` or `b`.
    """
    candidates = [
        column
        for column in columns
        if column not in side_columns
        and not column.match_header(_SIDE_HEADER_PATTERNS[side])
        and not any(compare_symbols(column, side_column) for side_column in side_columns)
    ]
    return find_protein_columns(
        candidates, expected_count=1, header_pattern=_DIRECTION_HEADER_PATTERN
    )


def reject_matrix(table: Table) -> None:
    """Raise an `InputError` if `table` is a matrix with a column for each protein."""
    if _is_matrix(table):
        raise table.context.make_error(
            "the table is a matrix, with a column for each protein. Save it with one pair on each "
            "row: two proteins, and their score.",
            table.first_data_line,
        )


def _find_candidate_pairs(table: Table, columns: list[Column]) -> list[tuple[Column, Column]]:
    """Return the possible `(a, b)` columns. A side without its header is found by content."""
    a_columns = find_side_columns(table, "a", columns)
    b_columns = find_side_columns(table, "b", columns)
    if a_columns and b_columns:
        # Only Cytoscape's `A (interacts with) B` has both proteins in one column.
        if a_columns == b_columns and not a_columns[0].match_values(CYTOSCAPE_EDGE_PATTERN):
            raise table.context.make_error(
                f"{format_option('columns')} assigns both proteins to {a_columns[0]}."
            )
        return list(product(a_columns, b_columns))

    reject_matrix(table)
    if a_columns:
        partner_columns = find_partner_columns(a_columns, columns, side="a")
        pairs = list(product(a_columns, partner_columns))
    elif b_columns:
        partner_columns = find_partner_columns(b_columns, columns, side="b")
        pairs = list(product(partner_columns, b_columns))
    else:
        protein_columns = find_protein_columns(
            columns, expected_count=2, header_pattern=_DIRECTION_HEADER_PATTERN
        )
        pairs = list(combinations(protein_columns, 2))
    return [pair for pair in pairs if not _is_name_and_number(pair, a_columns + b_columns)]


def _is_name_and_number(pair: tuple[Column, Column], side_columns: list[Column]) -> bool:
    """Return whether `pair` is a column of names beside numbers that are not evidently gene ids.

    Args:
        pair: Two candidate protein columns.
        side_columns: The columns whose header already identifies them as proteins.
    """
    has_names = any(column.cell_type == "name" for column in pair)
    return has_names and any(
        column.is_numeric
        and (column.is_count or column.is_row_number or column.join_rate < _PROTEIN_JOIN_RATE)
        for column in pair
        if column not in side_columns
    )


def _is_matrix(table: Table) -> bool:
    """Return whether `table` is numeric, and is square or has proteins as its column labels."""
    first_column, *value_columns = table.columns
    is_numeric = all(column.is_numeric or not column.values for column in value_columns)
    if len(value_columns) < 2 or not is_numeric:
        return False
    is_square = _MIN_UNLABELED_MATRIX_SIZE <= len(table.columns) == len(first_column.cells)
    if is_square and not table.header:
        return True
    has_column_labels = table.header or not first_column.cells[0]
    if not has_column_labels:
        return False
    protein_header_count = sum(
        not column.header.isdigit() and column.header in column.name_index
        for column in value_columns
    )
    return max(_count_shared_labels(table), protein_header_count) > len(value_columns) / 2


def _count_shared_labels(table: Table) -> int:
    """Return the number of column labels that are also row labels."""
    first_column, *value_columns = table.columns
    # pandas numbers both rows and columns. Such labels indicate a matrix only if the values are
    # counts or weights, and not gene ids.
    has_weights = all(column.is_count or column.cell_type == "number" for column in value_columns)
    if not has_weights and first_column.is_row_number:
        return 0
    column_labels = table.header[1:] or [column.cells[0] for column in value_columns]
    return len(set(column_labels) & set(first_column.values))
