"""Role assignment for edge lists: the columns of the proteins, the score and the attributes.

An edge list is any delimited file with a pair of proteins on each row. A *role* is a column's
meaning. It is *declared* by `--columns` or by the profile of a known tool's export, or else
inferred from headers and cells. A `RoleChoice` lists alternative assignments; if it has several, or
needs confirmation, `resolve_choices` raises an error that asks the user to select one.
"""

from collections.abc import Callable

from graphkit.formats.networks.interactions import INTERACTION_TYPE_PATTERN, NEGATIVE_TYPE_PATTERN
from graphkit.formats.networks.pair_columns import choose_pair_columns
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.column import BOOLEAN_VALUES, Column
from graphkit.formats.tabular.flags import choose_flags, is_varying_flag
from graphkit.formats.tabular.table import RoleAssignment, Table, list_assigned_columns

# In order: the type of experiment, its paper, the probability that the edge is correct, whether the
# experiment was small-scale, the type of interaction, and the database that reported it.
ATTRIBUTE_ROLES = "source", "publication", "reliability", "core", "type", "provider"
_BOOLEAN_PATTERN = f"(?i){'|'.join(BOOLEAN_VALUES)}"
_PUBMED_ID_PATTERN = "[0-9]{7,8}"
_NEGATIVE_EXPONENT_PATTERN = ".*[eE]-.*"  # as in the p-value `3e-08`
_SIGNIFICANCE_LEVEL = 0.05
_MAX_LISTED_COLUMNS = 3  # in an error message
# By role, a predicate that a column must satisfy in addition to its header. `Interaction` may be
# the header of types, outcomes or signs, and `Publications` that of a count.
_CELL_VALIDATORS: dict[str, Callable[[Column], bool]] = {
    "type": lambda column: not is_varying_flag(column),
    "interacts": lambda column: column.match_values(_BOOLEAN_PATTERN),
    "publication": lambda column: (
        not (column.normalized_header == "publications" and column.is_count)
    ),
}


def assign_edge_roles(table: Table) -> RoleAssignment:
    """Return the roles of the columns of an edge list.

    The proteins are `a` and `b`. The optional roles are `ATTRIBUTE_ROLES`, `score`, `species` and
    `interacts`, a boolean that is false for a pair that was tested and does not interact.

    Raises:
        InputError: If the table has no pair of protein columns, or if the roles are ambiguous.
    """
    roles = _assign_roles_by_header(table)
    type_columns = _find_type_columns(_list_remaining_columns(table, roles))
    roles.setdefault("type", type_columns[:1])

    remaining_columns = _list_remaining_columns(table, roles)
    named_scores = table.get_columns("score")
    pair_choice = choose_pair_columns(
        table, [column for column in remaining_columns if column not in named_scores]
    )
    protein_columns = pair_choice.list_columns()
    remaining_columns = [column for column in remaining_columns if column not in protein_columns]
    # `source` is assigned after the proteins, because it is also Cytoscape's header for `a`.
    source_columns = [
        column for column in remaining_columns if column.normalized_header == "source"
    ]
    roles.setdefault("source", source_columns[:1])

    score_choice = _choose_score_column(table, remaining_columns)
    choices = [pair_choice, score_choice, RoleChoice([roles])]
    if not table.context.is_export:
        choices += _choose_row_filters(table, remaining_columns, score_choice.list_columns())
    return resolve_choices(table, *choices)


def _assign_roles_by_header(table: Table) -> RoleAssignment:
    """Return the attribute roles that `--columns` assigns, or a header with plausible cells."""
    roles = table.get_first_columns(*ATTRIBUTE_ROLES, "interacts")
    roles["species"] = table.get_columns("species")
    for role, is_valid in _CELL_VALIDATORS.items():
        if role in roles and role not in table.user_roles and not is_valid(roles[role][0]):
            del roles[role]
    if "interacts" in roles and roles["interacts"][0] in table.exclusion_patterns:
        del roles["interacts"]  # under a header such as `Negative`, the true rows are dropped
    return roles


def _list_remaining_columns(table: Table, roles: RoleAssignment) -> list[Column]:
    assigned_columns = list_assigned_columns(roles)
    return [column for column in table.unassigned_columns if column not in assigned_columns]


def _find_type_columns(columns: list[Column]) -> list[Column]:
    """Return the `columns` of interaction types, then those with a value like `no interaction`."""
    type_columns = [
        column
        for column in columns
        if column.normalized_header != "source"
        and column.match_values(INTERACTION_TYPE_PATTERN, min_fraction=0.5)
    ]
    return type_columns + [
        column for column in columns if column.match_values(NEGATIVE_TYPE_PATTERN, min_fraction=0)
    ]


def _choose_score_column(table: Table, columns: list[Column]) -> RoleChoice:
    """Return the candidates for `score`. They are ambiguous only if an option uses the score."""
    if declared_columns := table.get_declared_columns("score"):
        return RoleChoice([{"score": declared_columns[:1]}])
    p_value_columns = table.get_columns("p_value")
    numeric_columns = [
        column
        for column in columns
        if column not in p_value_columns and (column.is_numeric or not column.values)
    ]
    named_scores = _find_named_scores(table, numeric_columns)
    if not _uses_score(table):
        exact_matches = [column for column in named_scores if column.normalized_header == "score"]
        candidates = exact_matches or named_scores
        return RoleChoice([{"score": candidates} if len(candidates) == 1 else {}])

    if named_scores:
        candidates = named_scores
        needs_confirmation = False
    else:
        candidates = [column for column in numeric_columns if _has_measurements(column)]
        is_uncertain = any(_is_uncertain_score(column) for column in candidates)
        needs_confirmation = is_uncertain and not table.context.options.needs_score
    return RoleChoice(
        [{"score": [column]} for column in candidates] or [{}],
        question="Which column is the score, in which higher is better?",
        needs_confirmation=needs_confirmation,
    )


def _find_named_scores(table: Table, numeric_columns: list[Column]) -> list[Column]:
    """Return the `numeric_columns` with a known score header, or else with a similar header."""
    if matches := [column for column in table.get_columns("score") if column in numeric_columns]:
        return matches
    return [column for column in numeric_columns if column.match_header(".*(score|confidence).*")]


def _uses_score(table: Table) -> bool:
    options = table.context.options
    # `keep_non_physical` is set for associations, such as co-expression. In such a list, an unnamed
    # third column of numbers is their strength.
    has_strength = options.keep_non_physical and len(table.columns) == 3 and not table.header
    return options.min_score is not None or options.needs_score or has_strength


def _has_measurements(column: Column) -> bool:
    """Return whether a numeric `column` has values other than row numbers or PubMed ids."""
    if not column.values or column.is_row_number:
        return False
    return not column.match_values(_PUBMED_ID_PATTERN)


def _is_uncertain_score(column: Column) -> bool:
    """Return whether `column`, which is not named as a score, has another header or p-values."""
    if column.normalized_header:
        return True
    return column.match_values(_NEGATIVE_EXPONENT_PATTERN, min_fraction=0.1)


def _choose_row_filters(
    table: Table, remaining_columns: list[Column], score_columns: list[Column]
) -> list[RoleChoice]:
    """Return the choices about flags and p-values, which may mark rows as negative results."""
    options = table.context.options
    used_columns = [column for column in table.columns if column not in remaining_columns]
    used_columns += score_columns
    # An association with a sign, such as `negative` or -1, still exists. Only a boolean negates it.
    if options.keep_non_physical:
        used_columns += [
            column
            for column in remaining_columns
            if any(value.lower() not in BOOLEAN_VALUES for value in column.values)
        ]
    has_declared_roles = all(table.get_declared_columns(role) for role in ("a", "b"))
    choices = [choose_flags(table, used_columns, has_declared_roles)]

    accepts_score = (
        options.min_score is not None or options.needs_score or options.keep_non_physical
    )
    is_scored = accepts_score and bool(score_columns)
    has_user_pair = "a" in table.user_roles and "b" in table.user_roles
    if not is_scored and not has_user_pair:
        choices.append(_choose_p_values(table))
    return choices


def _choose_p_values(table: Table) -> RoleChoice:
    """Return a choice that needs confirmation if a p-value exceeds `_SIGNIFICANCE_LEVEL`."""
    columns = [
        column
        for column in table.get_columns("p_value")
        if _SIGNIFICANCE_LEVEL < column.numeric_values.max() <= 1
    ]
    headers = " or ".join(map(str, columns[:_MAX_LISTED_COLUMNS]))
    question = (
        f"Some rows have a {headers} above {_SIGNIFICANCE_LEVEL}. To keep only the hits, use "
        "`graphkit screen`. Is every row an interaction?"
    )
    return RoleChoice([{"ignore": columns}], question, needs_confirmation=bool(columns))
