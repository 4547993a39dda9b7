"""Resolve candidate role assignments, or raise an error that lists the alternatives.

A *role* is the meaning of a table's column, such as `protein` or `score`, and a `RoleAssignment`
maps roles to lists of columns. A reader collects its candidates as `RoleChoice`s. If several
remain, it does not guess: the error shows the `--columns` option that selects each one.
"""

from dataclasses import dataclass
from itertools import islice, product

from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.table import FLAG_ROLES, RoleAssignment, Table, list_assigned_columns
from graphkit.utils.option_names import format_option

_MAX_SUGGESTIONS = 9
_MAX_EXAMPLES_PER_ROLE = 3
_MAX_EXAMPLE_LENGTH = 30


@dataclass(frozen=True)
class RoleChoice:
    """The alternative assignments of one or more roles.

    Attributes:
        options: The candidate assignments; at least one.
        question: The question that the error message asks if the choice is ambiguous.
        needs_confirmation: Whether the choice is ambiguous even with a single option.
    """

    options: list[RoleAssignment]
    question: str = ""
    needs_confirmation: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return len(self.options) > 1 or self.needs_confirmation

    def list_columns(self) -> list[Column]:
        """Return the columns that any option assigns."""
        return [column for option in self.options for column in list_assigned_columns(option)]


def resolve_choices(table: Table, *choices: RoleChoice) -> RoleAssignment:
    """Return the union of the only option of each of `choices`.

    Raises:
        InputError: If any choice is ambiguous. The message lists values for `--columns`, each of
            which resolves all the ambiguous choices and repeats the user's own assignments.
    """
    ambiguous_choices = [choice for choice in choices if choice.is_ambiguous]
    if not ambiguous_choices:
        return _merge_assignments(*(choice.options[0] for choice in choices))

    questions = " ".join(choice.question for choice in ambiguous_choices)
    lines = [f"{questions} Use one of these:"]
    combinations = product(*(choice.options for choice in ambiguous_choices))
    for options in islice(combinations, _MAX_SUGGESTIONS):
        lines.append(_format_suggestion(table, _merge_assignments(*options)))
    raise table.context.make_error("\n".join(lines), table.first_data_line)


def format_columns_option(table: Table, roles: RoleAssignment) -> str:
    """Return the `--columns` option that adds `roles` to those that the user assigned.

    For example, `--columns a=Bait,b=Prey,ignore=Known+Novel`, in which `+` joins the columns of one
    role. The value starts with `FILE:` if the option could apply to another table too.
    """
    all_roles = table.user_roles | roles
    if "ignore" in all_roles:
        all_roles["ignore"] = table.user_roles.get("ignore", []) + roles.get("ignore", [])
    value = ",".join(
        f"{role}={'+'.join(map(table.format_column, columns))}"
        for role, columns in all_roles.items()
    )
    if table.context.column_scope:
        value = f"{table.context.column_scope}:{value}"
    return format_option("columns", value)


def _format_suggestion(table: Table, roles: RoleAssignment) -> str:
    """Return an indented `--columns` option, followed by the first value of each column."""
    examples = [
        column.values[0][:_MAX_EXAMPLE_LENGTH]
        for role, columns in roles.items()
        for column in columns[:_MAX_EXAMPLES_PER_ROLE]
        # The values of a boolean column would not help the user to choose.
        if column.values and role not in FLAG_ROLES
    ]
    line = f"  {format_columns_option(table, roles)}"
    return f"{line}   (first values: {', '.join(examples)})" if examples else line


def _merge_assignments(*assignments: RoleAssignment) -> RoleAssignment:
    """Return the non-empty roles. A later assignment overrides, except that `ignore` adds up."""
    merged: RoleAssignment = {}
    for assignment in assignments:
        for role, columns in assignment.items():
            if role == "ignore":
                merged[role] = merged.get(role, []) + columns
            else:
                merged[role] = columns
    return {role: columns for role, columns in merged.items() if columns}
