"""Identify the columns of protein names, by joining them with the names in the other inputs.

A `Column` is a sample of a table's column. Its *join count* and *join rate* are the number and the
fraction of its distinct values that are known protein names. Two columns are *aliases* if they name
the same gene on each row, as an accession and a symbol do. A *profile* describes the columns of a
known tool's export.
"""

from collections.abc import Callable

from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.tabular.ambiguity import RoleChoice
from graphkit.formats.tabular.column import PROTEIN_WORD_PATTERN, Column
from graphkit.formats.tabular.table import Table

# Matches normalized headers such as `genename` and `uniprotid`, but not `genecount`.
_PROTEIN_HEADER_PATTERN = f"{PROTEIN_WORD_PATTERN}+|query|target"
_MAX_CANDIDATES = 30  # the search for aliases is quadratic in the number of candidates
_MIN_RELATIVE_JOIN_RATE = 0.95  # the fraction of the highest join rate that counts as a tie
# A join rate is significant above the first value, or above the second with this many matches.
_HIGH_JOIN_RATE, _LOW_JOIN_RATE = 0.5, 0.1
_MIN_JOIN_COUNT = 5
_MAX_PAIRS_PER_VALUE = 1.25  # in a correspondence that is nearly one-to-one


def choose_protein_column(
    table: Table, role: str, columns: list[Column], fallback_role: str = ""
) -> RoleChoice:
    """Return the candidates for `role`, which is a single column of proteins.

    Args:
        table: The table to inspect.
        role: The role to assign.
        columns: The columns to search if neither `--columns` nor a tool's profile declares `role`.
        fallback_role: Another role whose declared columns can serve as `role`.

    Returns:
        One option, `{role: [column]}`, per candidate. Several options make the choice ambiguous.

    Raises:
        InputError: If there is no candidate.
    """
    declared_columns = table.get_declared_columns(role) or table.get_declared_columns(fallback_role)
    if declared_columns:
        return RoleChoice([{role: [select_best_joined(declared_columns)]}])
    candidates = find_protein_columns(columns, expected_count=1)
    if not candidates:
        raise table.context.make_error("no column contains protein names.", table.first_data_line)
    options = [{role: [column]} for column in candidates]
    return RoleChoice(options, "Which column contains the proteins?")


def find_protein_columns(
    columns: list[Column], expected_count: int, header_pattern: str = ""
) -> list[Column]:
    """Return the `columns` that may contain proteins.

    The candidates pass through a series of filters, on the cells first and on the headers last.
    A filter is skipped if it would leave fewer than `expected_count` columns.

    Args:
        columns: The columns to search.
        expected_count: The number of protein columns that the reader needs. A longer result is
            ambiguous.
        header_pattern: A regular expression for the headers that win a tie.

    Examples:
        >>> from graphkit.formats.core.name_index import NameIndex
        >>> name_index = NameIndex(lambda: ({"TP53": "TP53", "MDM2": "MDM2"}, {}))
        >>> sample = Column(0, "sample", ["S1", "S2"], name_index)
        >>> hit = Column(1, "hit", ["TP53", "MDM2"], name_index)
        >>> [column.header for column in find_protein_columns([sample, hit], expected_count=1)]
        ['hit']
    """
    candidates = [
        column for column in columns if column.cell_type in ("name", "integer", "flag", "text")
    ]

    def filter_candidates(predicate: Callable[[Column], bool]) -> None:
        if len(candidates) <= expected_count:
            return
        matches = list(filter(predicate, candidates))
        if len(matches) >= expected_count:
            candidates[:] = matches

    def is_best_alias(column: Column) -> bool:
        """Columns that name the same gene on each row give the same result, so one suffices."""
        aliases = [other for other in candidates if are_aliases(column, other)]
        return column is select_best_joined(aliases)

    filter_candidates(lambda column: column.cell_type != "flag" and not column.is_row_number)
    filter_candidates(lambda column: column.cell_type != "text" and not column.is_count)
    filter_candidates(lambda column: column.join_count > 0)
    filter_candidates(_has_significant_join)
    del candidates[_MAX_CANDIDATES:]
    filter_candidates(is_best_alias)
    if header_pattern:
        filter_candidates(lambda column: column.match_header(header_pattern))
    filter_candidates(lambda column: column.match_header(_PROTEIN_HEADER_PATTERN))
    filter_candidates(lambda column: column.cell_type == "name")

    if not any(column.join_count or column.is_numeric for column in candidates):
        # No other input can confirm a candidate yet. If the first ones are wrong, the load fails
        # later, when it checks that the files share protein names.
        return candidates[:expected_count]
    return candidates


def select_best_joined(columns: list[Column]) -> Column:
    """Return the first of `columns` whose join rate is close to the highest."""
    if len(columns) == 1:
        return columns[0]
    min_join_rate = _MIN_RELATIVE_JOIN_RATE * max(column.join_rate for column in columns)
    return next(column for column in columns if column.join_rate >= min_join_rate)


def are_aliases(first: Column, second: Column, has_id_headers: bool = False) -> bool:
    """Return whether two columns name the same gene on most rows.

    If too few of their names are known, the columns are aliases if their cells correspond one to
    one and both headers refer to proteins.

    Args:
        first: One column.
        second: Another column of the same table.
        has_id_headers: Whether the caller already knows that both headers refer to proteins.
    """
    if first is second:
        return True
    if (has_same_genes := compare_symbols(first, second)) is not None:
        return has_same_genes
    if not has_id_headers:
        has_id_headers = all(
            column.match_header(_PROTEIN_HEADER_PATTERN) for column in (first, second)
        )
    return has_id_headers and _is_one_to_one(first, second)


def compare_symbols(first: Column, second: Column) -> bool | None:
    """Return whether most rows have the same gene in both columns; None if too few are known."""
    is_same_gene = [
        first_symbol == second_symbol
        for first_symbol, second_symbol in zip(first.gene_symbols, second.gene_symbols, strict=True)
        if first_symbol and second_symbol
    ]
    if len(is_same_gene) <= min(len(first.values), len(second.values)) / 2:
        return None
    return sum(is_same_gene) > len(is_same_gene) / 2


def _has_significant_join(column: Column) -> bool:
    """Return whether more values join than by coincidence, as `MS` or `12` does in any column."""
    return column.join_rate > _HIGH_JOIN_RATE or (
        column.join_rate > _LOW_JOIN_RATE and column.join_count >= _MIN_JOIN_COUNT
    )


def _is_one_to_one(first: Column, second: Column) -> bool:
    """Return whether nearly every value of either column occurs with one value of the other."""
    pairs = {
        pair
        for pair in zip(first.cells, second.cells, strict=True)
        if MISSING_VALUES.isdisjoint(map(str.lower, pair))
    }
    if not pairs:
        return False
    first_values = {first_value for first_value, _ in pairs}
    second_values = {second_value for _, second_value in pairs}
    return len(pairs) <= _MAX_PAIRS_PER_VALUE * min(len(first_values), len(second_values))
