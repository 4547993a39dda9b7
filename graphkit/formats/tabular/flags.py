"""Detect boolean columns that may mark rows as negative results or artefacts.

A *flag* is a column of values such as true/false, 1/0 or pass/fail. Ignoring one could load rows
that the file marks as negative, so the user must assign it a role with `--columns`: `include`,
`exclude` or `ignore`.
"""

import re

from graphkit.formats.tabular.ambiguity import RoleChoice
from graphkit.formats.tabular.column import FLAG_VALUES, Column
from graphkit.formats.tabular.table import Table
from graphkit.utils.text import format_list

# Any spelling of true or false, in any case: `TRUE`, `no`, `+`, `not significant`.
_FLAG_PATTERN = f"(?i){'|'.join(map(re.escape, FLAG_VALUES))}"
# A non-numeric column is still a flag if at least this fraction of its values are flag values.
_MIN_FLAG_FRACTION = 0.6


def choose_flags(table: Table, used_columns: list[Column], has_declared_roles: bool) -> RoleChoice:
    """Return the choice between filtering on the table's unused flag columns and ignoring them.

    Args:
        table: The table to inspect.
        used_columns: The columns that have another role.
        has_declared_roles: Whether `--columns` or a tool's profile assigns the main roles. If so,
            only a flag with the header of an outcome, such as `label`, is ambiguous.

    Returns:
        Three role assignments if there are such flags: `include` or `exclude` for the first one, or
            `ignore` for all. Otherwise a single empty assignment, which is unambiguous.
    """
    # An `attribute`, such as `essential`, only describes a row. A column with an exclusion pattern,
    # such as `contaminant`, already filters the rows.
    exempt_columns = [*used_columns, *table.get_columns("attribute"), *table.exclusion_patterns]
    outcome_columns = table.get_columns("outcome")
    flags = [
        column
        for column in table.unassigned_columns
        if column not in exempt_columns
        and (column in outcome_columns or not has_declared_roles)
        and is_varying_flag(column)
    ]
    if not flags:
        return RoleChoice([{}])
    first_flag, *other_flags = flags
    options = [
        {"include": [first_flag], "ignore": other_flags},
        {"exclude": [first_flag], "ignore": other_flags},
        {"ignore": flags},
    ]
    question = (
        f"Do the flags under {format_list(flags)} select rows? The role `include` keeps only the "
        "rows where a flag is true, `exclude` drops those, and `ignore` keeps every row."
    )
    return RoleChoice(options, question)


def is_varying_flag(column: Column) -> bool:
    """Return whether `column` is a flag that is true on some rows, and false or empty on others."""
    is_flag = column.cell_type == "flag" or (
        not column.is_numeric
        and column.match_values(_FLAG_PATTERN, min_fraction=_MIN_FLAG_FRACTION)
    )
    if not is_flag:
        return False
    cells = column.cells + column.unsampled_cells
    truth_values = {FLAG_VALUES.get(cell.lower(), False) for cell in cells}
    # In a table of two rows, the row numbers 0 and 1 would otherwise count as a flag.
    return len(truth_values) > 1 and not (column.index == 0 and column.is_row_number)
