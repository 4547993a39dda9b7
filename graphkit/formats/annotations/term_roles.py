"""Role assignment for term tables: the columns of the protein, its terms and their evidence.

A term table is any delimited file of proteins and GO ids. A *role* is a column's meaning, such as
`protein`, `term` or `evidence`. It is *declared* by `--columns` or by the profile of a known tool's
export, or else inferred from headers and cells. A `RoleChoice` lists alternative assignments; if it
has several, `resolve_choices` raises an error that asks the user to select one.
"""

import re
import sys
from dataclasses import replace
from itertools import pairwise

from graphkit.formats.annotations.rows import QUALIFIER_PATTERN
from graphkit.formats.annotations.term_lists import EVIDENCE_CELL_PATTERN
from graphkit.formats.identifiers.id_table import NAME_ROLES
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.column import (
    GO_ID_PATTERN,
    PROTEIN_WORD_PATTERN,
    TERM_CELL_PATTERN,
    Column,
)
from graphkit.formats.tabular.flags import choose_flags
from graphkit.formats.tabular.protein_columns import are_aliases, choose_protein_column
from graphkit.formats.tabular.table import (
    CONSTANT_COLUMN_INDEX,
    RoleAssignment,
    Table,
    list_assigned_columns,
)
from graphkit.utils.text import format_list

NO_TERMS_MESSAGE = "no row has a protein and a GO id such as GO:0006281."
_GMT_HINT = "If each row is a gene set, write `gmt:` before the name of this GMT file."
_INFERRED_CODE = "IEA"  # GO's evidence code for a computed annotation that no curator reviewed
# An annotation extension has a GO id that is not an annotation, as in a GAF's
# `occurs_in(GO:0005634)` and AmiGO's `{"relationship": ...}`.
_EXTENSION_PATTERN = r'\{"relationship".*|[a-z]+_[a-z_]+\(\w+:.*'
_SCORED_TERM_PATTERN = rf"{GO_ID_PATTERN}[|:(]\s?[01]\.[0-9].*"  # as in `GO:0006281|0.41`
# Header patterns apply to lower case without punctuation: this one matches `Predicted GO terms`.
_PREDICTED_HEADER_PATTERN = ".*(predict|comput|putative).*"
# One pattern for each GO aspect. The first matches `Biological process`, `GO_BP` and `GO P ids`.
_ASPECT_HEADER_PATTERNS = (
    ".*(process|bp).*|(go)?p(go)?(ids?)?",
    ".*(function|mf).*|(go)?f(go)?(ids?)?",
    ".*(component|cc).*|(go)?c(go)?(ids?)?",
)


def assign_term_roles(table: Table) -> RoleAssignment:
    """Return the roles of the columns of `table`. The `evidence` may be a constant column.

    The roles are `protein` and `term`, and optionally `evidence`, `qualifier`, `reference`, `date`
    and `species`. A constant column is not in the file: its header is the value of every row.

    Raises:
        InputError: If the table has no GO ids or no proteins, or if the roles are ambiguous.
    """
    # A related column, such as `With/From` or `Ortholog`, has another term or protein than the
    # row's.
    related_columns = table.get_columns("related")
    candidates = [column for column in table.unassigned_columns if column not in related_columns]

    roles = table.get_first_columns("reference", "date", "species")
    roles["evidence"] = _find_role_columns(table, "evidence", EVIDENCE_CELL_PATTERN, candidates)
    roles["qualifier"] = _find_role_columns(table, "qualifier", QUALIFIER_PATTERN, candidates)
    # The evidence code of every row if the table is a prediction tool's export, and otherwise "".
    tool_code = next((profile.evidence for profile in table.profiles if profile.evidence), "")
    if tool_code:
        roles |= _make_inferred_roles(table, tool_code)
    candidates = [column for column in candidates if column not in list_assigned_columns(roles)]

    term_choice = _choose_term_columns(table, candidates, roles["evidence"])
    candidates = [column for column in candidates if column not in term_choice.list_columns()]
    protein_choice = _choose_protein_column(table, candidates)
    choices = [RoleChoice([roles]), protein_choice, _mark_predicted_options(table, term_choice)]
    if table.context.is_export:
        return resolve_choices(table, *choices)

    # If the table's meaning is known, scores and most boolean columns need no confirmation.
    has_declared_roles = bool(tool_code) or _has_known_meaning(table, term_choice)
    used_columns = [column for column in table.columns if column not in candidates]
    used_columns += protein_choice.list_columns()
    choices.append(choose_flags(table, used_columns, has_declared_roles))
    if not has_declared_roles and "evidence" not in table.user_roles:
        choices.append(_choose_evidence(table, candidates, roles["evidence"]))
    return resolve_choices(table, *choices)


def find_alias_columns(table: Table, roles: RoleAssignment) -> RoleAssignment:
    """Return the columns of the protein's other names, by role: synonyms, entrez, id or symbol.

    A table of inferred terms has none, because any other name on its rows is a homolog's.
    """
    if is_inferred(roles):
        return {}
    (protein_column,) = roles["protein"]
    excluded_columns = table.get_columns("related") + list_assigned_columns(roles)

    def is_alias(column: Column, role: str) -> bool:
        if column in excluded_columns or (column.cell_type == "text" and role != "synonyms"):
            return False
        if table.get_declared_columns(role):
            return True
        return not column.is_row_number and are_aliases(column, protein_column, has_id_headers=True)

    aliases: RoleAssignment = {}
    for role in NAME_ROLES:
        aliases[role] = [column for column in table.get_columns(role) if is_alias(column, role)]
        excluded_columns += aliases[role]
    return aliases


def is_inferred(roles: RoleAssignment) -> bool:
    """Return whether `roles` assigns the constant evidence code IEA to every annotation."""
    return any(
        column.index == CONSTANT_COLUMN_INDEX and column.header == _INFERRED_CODE
        for column in roles.get("evidence", ())
    )


def group_term_columns(roles: RoleAssignment) -> list[RoleAssignment]:
    """Return groups of `term`, `evidence` and `qualifier` columns that belong together.

    If term and evidence columns alternate, each term column starts a group. Otherwise all columns
    form one group.
    """
    term_roles = {role: roles.get(role, []) for role in ("term", "evidence", "qualifier")}
    term_indices = sorted(column.index for column in term_roles["term"])
    is_alternating = any(
        term_indices[0] < column.index < term_indices[-1] for column in term_roles["evidence"]
    )
    if not is_alternating:
        return [term_roles]

    groups = []
    for start, end in pairwise([0, *term_indices[1:], sys.maxsize]):
        group = {
            role: [column for column in columns if start <= column.index < end]
            for role, columns in term_roles.items()
        }
        # In a GAF without its header, the GO ids after the evidence are the With/From column.
        if group["evidence"] or group["term"][0].normalized_header:
            groups.append(group)
    return groups


def _find_role_columns(
    table: Table, role: str, cell_pattern: str, candidates: list[Column]
) -> list[Column]:
    """Return the declared columns of `role`, or else those that match by header or by content."""
    if declared_columns := table.get_declared_columns(role):
        return declared_columns
    # An unnamed first column is the protein's, even if a name such as the fly's `not` matches.
    content_matches = [
        column
        for column in candidates
        if (column.index > 0 or column.normalized_header) and column.match_values(cell_pattern)
    ]
    return sorted({*table.get_columns(role), *content_matches}, key=lambda column: column.index)


def _make_inferred_roles(table: Table, code: str) -> RoleAssignment:
    """Return the roles for predicted terms, whose evidence, papers and taxa are a homolog's."""
    if "evidence" in table.user_roles:
        return {}
    return {"evidence": [table.make_constant_column(code)], "reference": [], "species": []}


def _mark_predicted_options(table: Table, term_choice: RoleChoice) -> RoleChoice:
    """Return `term_choice` with the evidence code IEA in each option that has predicted terms."""
    inferred_roles = _make_inferred_roles(table, _INFERRED_CODE)
    options = [
        option | inferred_roles if _has_predicted_terms(option["term"]) else option
        for option in term_choice.options
    ]
    return replace(term_choice, options=options)


def _has_known_meaning(table: Table, term_choice: RoleChoice) -> bool:
    """Return whether `protein` and `term` are declared, or all candidate terms are predicted."""
    if table.get_declared_columns("protein") and table.get_declared_columns("term"):
        return True
    return all(_has_predicted_terms(option["term"]) for option in term_choice.options)


def _has_predicted_terms(term_columns: list[Column]) -> bool:
    """Return whether a header marks the terms as predicted, or the terms have scores."""
    return any(
        column.match_header(_PREDICTED_HEADER_PATTERN) or column.match_values(_SCORED_TERM_PATTERN)
        for column in term_columns
    )


def _choose_protein_column(table: Table, candidates: list[Column]) -> RoleChoice:
    """Return the candidates for `protein`, with a hint if the table may be a GMT file."""
    choice = choose_protein_column(table, "protein", candidates)
    if choice.is_ambiguous and table.columns[0].cell_type == "term" and not table.header:
        return replace(choice, question=f"{_GMT_HINT} {choice.question}")
    return choice


def _choose_term_columns(
    table: Table, candidates: list[Column], evidence_columns: list[Column]
) -> RoleChoice:
    """Return the candidates for `term`. Several columns are ambiguous unless they form one list."""
    if declared_columns := table.get_declared_columns("term"):
        return RoleChoice([{"term": declared_columns}])
    term_columns = [
        column for column in candidates if column.match_values(TERM_CELL_PATTERN, min_fraction=0.5)
    ]
    if not term_columns:
        return _choose_unprefixed_term_column(table)

    term_columns = _select_annotation_columns(term_columns, evidence_columns)
    # A header row that is too short can put a protein's header above the terms.
    named_columns = [
        column
        for column in term_columns
        if column.normalized_header and not column.match_header(PROTEIN_WORD_PATTERN)
    ]
    if _is_one_term_list(named_columns):
        return RoleChoice([{"term": term_columns}])
    options = [{"term": [column]} for column in named_columns] + [{"term": term_columns}]
    return RoleChoice(options, question="Which columns contain the protein's own terms?")


def _select_annotation_columns(
    term_columns: list[Column], evidence_columns: list[Column]
) -> list[Column]:
    """Return `term_columns` without annotation extensions and With/From columns."""
    non_extension_columns = [
        column for column in term_columns if not column.match_values(_EXTENSION_PATTERN)
    ]
    if non_extension_columns:
        term_columns = non_extension_columns
    groups = group_term_columns({"term": term_columns, "evidence": evidence_columns})
    return [column for group in groups for column in group["term"]]


def _choose_unprefixed_term_column(table: Table) -> RoleChoice:
    """Return the integer columns with the header of a term, which the user must confirm."""
    options = [
        {"term": [column]}
        for column in table.get_columns("term")
        if column.match_values("[0-9]{1,7}")
    ]
    if not options:
        raise table.context.make_error(NO_TERMS_MESSAGE)
    question = "No column has GO ids. Are these numbers GO ids without their prefix?"
    return RoleChoice(options, question, needs_confirmation=True)


def _is_one_term_list(columns: list[Column]) -> bool:
    """Return whether `columns` together form one list of terms, so that all can be read.

    They do if there is one per aspect, if they are numbered (`GO1`, `GO2`), or if all have the same
    terms in each row.
    """
    header_stems = {column.normalized_header.rstrip("0123456789") for column in columns}
    if _has_one_column_per_aspect(columns) or len(header_stems) <= 1:
        return True
    first_terms, *other_terms = map(_list_terms, columns)
    return all(terms == first_terms for terms in other_terms)


def _has_one_column_per_aspect(columns: list[Column]) -> bool:
    """Return whether every header names a GO aspect, and no two name the same one."""
    if not all(column.match_header("|".join(_ASPECT_HEADER_PATTERNS)) for column in columns):
        return False
    return all(
        sum(column.match_header(pattern) for column in columns) <= 1
        for pattern in _ASPECT_HEADER_PATTERNS
    )


def _list_terms(column: Column) -> list[list[str]]:
    """Return the sorted GO ids of each sampled cell of `column`."""
    return [sorted(re.findall(GO_ID_PATTERN, cell)) for cell in column.cells]


def _choose_evidence(
    table: Table, candidates: list[Column], evidence_columns: list[Column]
) -> RoleChoice:
    """Return the choice between IEA and the table's own codes, if the table has scores.

    Scores suggest that a tool predicted the terms, in which case the codes are those of homologs.
    """
    named_scores = table.get_columns("prediction_score")

    def is_score(column: Column) -> bool:
        is_unnamed_number = not column.normalized_header and column.cell_type == "number"
        return column.is_numeric and (column in named_scores or is_unnamed_number)

    score_columns = list(filter(is_score, candidates))
    # Only `annotate` sets `keep_sequence_ids`, and it treats a term without a code as IEA anyway.
    is_inferred_by_default = table.context.options.keep_sequence_ids and not evidence_columns
    if not score_columns or is_inferred_by_default:
        return RoleChoice([{}])
    return RoleChoice(
        [{"evidence": [table.make_constant_column(_INFERRED_CODE)]}, {"ignore": score_columns}],
        question=f"The table has scores under {format_list(score_columns)}. "
        "Did a tool predict these terms (IEA)?",
    )
