"""Reader for the tabular output of BLAST, DIAMOND and MMseqs2, with any selection of columns.

These tools search for similar sequences. Each row is a *hit*: an alignment of a *query* protein
with a *subject* from the searched database. Its E-value is the number of equally good hits expected
by chance, so lower is better; for its bit score, higher is better. The table may lack a header, so
each column's *role* (one of `ROLES`) is inferred from the cells where necessary.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.formats.tabular.protein_columns import find_protein_columns
from graphkit.formats.tabular.table import RoleAssignment, Table

ROLES = "query", "subject", "evalue"

# The default layout, `-outfmt 6`, is: query, subject, identity, seven integers (length, mismatches,
# gaps, query start and end, subject start and end), E-value and bit score.
_DEFAULT_WIDTH = 12
_SUBJECT_INDEX = 1
_IDENTITY_INDEX = 2
_INTEGER_INDICES = slice(3, 10)
_EVALUE_INDEX = 10
_BIT_SCORE_INDEX = 11
# In residues. A row with a shorter alignment is treated as another table of integers.
_MIN_ALIGNMENT_LENGTH = 6
# A hit with this bit score has an E-value below 1 in any real database.
_SIGNIFICANT_BIT_SCORE = 50

_UNSIGNED_NUMBER_PATTERN = r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?"
_NEGATIVE_EXPONENT_PATTERN = r"[0-9.,]+[eE]-[0-9]+"  # as in `2e-35` and `1,5E-08`


def is_blast(context: ParseContext) -> bool:
    """Return whether the file has the default layout, or BLAST's comment or header."""
    if context.find_head_row(
        lambda row: _has_default_layout(row) and not row[_SUBJECT_INDEX].isdecimal()
    ):
        return True
    # A first line such as `# BLASTP 2.15.0+`, or a header that starts with the field `qseqid`.
    return re.match(r"# T?BLAST|#? ?qseqid\t", context.source.head_text) is not None


def read_blast(context: ParseContext) -> ParsedTable:
    """Return rows of `a` (the query), `b` (the subject) and `evalue`: each pair's best hit."""
    # BLAST's -outfmt 7 lists its fields in a comment.
    fields_comment = re.search(r"(?m)^# Fields: (.*)", context.source.head_text)
    field_names = fields_comment[1].split(", ") if fields_comment else None
    table = Table(context, ROLES, field_names=field_names)
    roles = _assign_roles(table)
    table.record_roles({role: roles[role] for role in ROLES})

    def parse_hits(rows: pd.DataFrame) -> pd.DataFrame:
        rows = clean_id_columns(
            context, rows, a=roles["query"][0].index, b=roles["subject"][0].index
        )
        evalues = context.parse_numbers(rows, "evalue")
        is_valid = evalues >= 0  # false for NaN
        context.raise_on_invalid_rows(
            rows, ~is_valid, "'{evalue}' is not an E-value. Is the file cut short?"
        )
        rows = rows.assign(evalue=evalues)
        return context.drop_rows(rows, rows.a == rows.b, "a hit on itself", "a")

    columns = {"a": roles["query"], "b": roles["subject"], "evalue": roles["evalue"]}
    rows = context.concat_chunks(map(parse_hits, table.iter_frames(columns)))
    rows = rows.sort_values("evalue", kind="stable")
    is_weaker = rows.duplicated(["a", "b"])
    rows = context.drop_rows(rows, is_weaker, "a weaker hit of the same pair", "a", "b")
    genes = [GeneRecord(key) for key in pd.concat([rows.a, rows.b]).unique()]
    return ParsedTable(rows[["a", "b", "evalue"]], genes)


def _has_default_layout(row: Sequence[str]) -> bool:
    """Return whether `row` has the cell types and plausible coordinates of `-outfmt 6`.

    Examples:
        >>> _has_default_layout("P04637 P02340 77.4 393 83 3 1 393 4 390 2e-180 578".split())
        True
        >>> _has_default_layout("P04637 P02340 0.9 1 0 0 1 2 0 1 0.5 3".split())
        False
    """
    if len(row) < _DEFAULT_WIDTH or not all(cell.isdecimal() for cell in row[_INTEGER_INDICES]):
        return False
    length, _mismatches, _gaps, query_start, query_end = map(int, row[_INTEGER_INDICES][:5])
    has_numbers = all(
        re.fullmatch(_UNSIGNED_NUMBER_PATTERN, row[index])
        for index in (_IDENTITY_INDEX, _EVALUE_INDEX, _BIT_SCORE_INDEX)
    )
    query_span = abs(query_end - query_start)
    return has_numbers and query_start > 0 and min(length, query_span) >= _MIN_ALIGNMENT_LENGTH


def _has_consistent_evalue(row: Sequence[str]) -> bool:
    """Return whether the E-value of a row in the default layout agrees with its bit score."""
    return float(row[_EVALUE_INDEX]) < 1 or float(row[_BIT_SCORE_INDEX]) < _SIGNIFICANT_BIT_SCORE


def _assign_roles(table: Table) -> RoleAssignment:
    """Return the columns of `ROLES`: by `--columns` or header, or else by their content."""
    named_roles = table.get_first_columns(*ROLES)
    columns = [
        column for column in table.unassigned_columns if [column] not in named_roles.values()
    ]
    column_cells = [column.cells for column in table.columns]
    sample_rows = list(zip(*column_cells, strict=True))  # the transpose
    is_default_layout = all(map(_has_default_layout, sample_rows))

    choices = [RoleChoice([named_roles])]
    if "evalue" not in named_roles:
        default_columns = []
        if is_default_layout and all(map(_has_consistent_evalue, sample_rows)):
            default_columns = table.columns[_EVALUE_INDEX : _EVALUE_INDEX + 1]
        evalue_choice = _choose_evalue_column(table, columns, default_columns)
        choices.append(evalue_choice)
        columns = [column for column in columns if column not in evalue_choice.list_columns()]
    if missing_roles := [role for role in ("query", "subject") if role not in named_roles]:
        choices.append(_choose_id_columns(table, columns, missing_roles, is_default_layout))
    return resolve_choices(table, *choices)


def _choose_evalue_column(
    table: Table, columns: list[Column], default_columns: list[Column]
) -> RoleChoice:
    """Return the candidates for the E-value among `columns`.

    Only E-values have negative exponents. Without any, `default_columns` is used: the E-value's
    column if the table has the default layout. Any other column needs the user's confirmation.
    """
    numeric_columns = [column for column in columns if column.is_numeric]
    exponent_columns = [
        column
        for column in numeric_columns
        if column.match_values(_NEGATIVE_EXPONENT_PATTERN, min_fraction=0)
    ]
    candidates = exponent_columns or default_columns
    needs_confirmation = not candidates
    if needs_confirmation:
        candidates = [column for column in numeric_columns if column.cell_type != "integer"]
    if not candidates:
        raise table.context.make_error(
            "no column contains E-values. Search with -outfmt 6.", table.first_data_line
        )
    return RoleChoice(
        [{"evalue": [column]} for column in candidates],
        question="Which column is the E-value? If none is, search again with -outfmt 6.",
        needs_confirmation=needs_confirmation,
    )


def _choose_id_columns(
    table: Table, columns: list[Column], roles: list[str], is_default_layout: bool
) -> RoleChoice:
    """Return the ways to assign `roles`, which are the query, the subject or both, in order."""
    if is_default_layout:
        candidates = columns[: len(roles)]
    else:
        candidates = find_protein_columns(columns, expected_count=len(roles))
    assignments = [
        {role: [column] for role, column in zip(roles, combination, strict=True)}
        for combination in combinations(candidates, len(roles))
    ]
    if not assignments:
        raise table.context.make_error(
            "a table of hits needs a query and a subject.", table.first_data_line
        )
    return RoleChoice(assignments, question="Which columns hold the query and the subject?")
