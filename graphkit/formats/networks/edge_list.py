"""The reader of edge lists: two columns of proteins, and optional attributes of each pair.

An edge list has no fixed layout. `edge_roles` assigns each column a *role* (one of `ROLES`, or
`species`), and this module reads the rows by those roles. `a` and `b` are the two proteins, and
`interacts` is false for a pair that was tested and does not interact.
"""

import re

import pandas as pd

from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.networks.edge_roles import ATTRIBUTE_ROLES, assign_edge_roles
from graphkit.formats.networks.interactions import (
    NO_INTERACTION_REASON,
    build_interaction_rows,
    filter_by_min_score,
)
from graphkit.formats.networks.pair_columns import CYTOSCAPE_EDGE_PATTERN
from graphkit.formats.tabular.ambiguity import format_columns_option
from graphkit.formats.tabular.column import (
    BOOLEAN_VALUES,
    FLAG_VALUES,
    PROTEIN_WORD_PATTERN,
    Column,
)
from graphkit.formats.tabular.id_cleaning import clean_id_columns, remove_formula_guards
from graphkit.formats.tabular.table import RoleAssignment, Table

ROLES = "a", "b", "score", "interacts", *ATTRIBUTE_ROLES
# A cell such as `Gene symbol` or `bait_id`. Among the data rows, it is a second table's header.
_PROTEIN_HEADER_PATTERN = f"(?i)(({PROTEIN_WORD_PATTERN}|bait|prey|source|target)[ _]?)+"
# The line `*Vertices 120` of a file from the network program Pajek, which numbers its nodes.
_PAJEK_PATTERN = r"(?im)^\*vertices "


def read_edge_list(context: ParseContext) -> ParsedTable:
    """Return the interactions of an edge list, and a gene for each protein name in them.

    The rows have the columns `a`, `b`, `source`, `publication`, `provider`, `score`, `reliability`
    and `core`.
    """
    if re.search(_PAJEK_PATTERN, context.source.head_text):
        raise context.make_error(
            "Pajek's format is not supported. Save the network with one pair of names on each row."
        )
    table = Table(context, ROLES)
    roles = assign_edge_roles(table)
    table.record_roles(roles)
    # `iter_frames` reads one column per role, so each species column gets a role of its own.
    taxon_roles = {f"taxon_{column.index}": [column] for column in roles.pop("species", [])}
    frames = table.iter_frames(roles | taxon_roles)
    rows = context.concat_chunks(
        _parse_interactions(table, frame, roles, list(taxon_roles)) for frame in frames
    )
    return ParsedTable(rows, [GeneRecord(key) for key in pd.concat([rows.a, rows.b]).unique()])


def _parse_interactions(
    table: Table, rows: pd.DataFrame, roles: RoleAssignment, taxon_columns: list[str]
) -> pd.DataFrame:
    """Return the interactions in one block of `rows`, whose columns are named by role."""
    context = table.context
    if roles["a"] == roles["b"]:  # Cytoscape has both proteins in one cell: `A (pp) B`
        rows[["a", "type", "b"]] = rows.a.str.extract(f"^{CYTOSCAPE_EDGE_PATTERN}$").fillna("")
    elif table.header and not context.is_export:
        context.raise_on_invalid_rows(
            rows,
            _match_protein_headers(rows.a) & _match_protein_headers(rows.b),
            "another table starts here. Save each table in its own file.",
        )
    rows = clean_id_columns(context, rows, a=roles["a"][0].index, b=roles["b"][0].index)
    if taxon_columns:
        rows = context.filter_species(rows, *taxon_columns)
    if "interacts" in roles:
        rows = _drop_negative_results(table, rows, roles["interacts"])
    return build_interaction_rows(context, _parse_attributes(context, rows))


def _match_protein_headers(cells: pd.Series) -> pd.Series:
    """Return a mask of the `cells` that look like the header of a protein column."""
    distinct_cells = pd.Series(cells.unique(), dtype="str")
    return cells.isin(distinct_cells[distinct_cells.str.fullmatch(_PROTEIN_HEADER_PATTERN)])


def _drop_negative_results(
    table: Table, rows: pd.DataFrame, outcome_columns: list[Column]
) -> pd.DataFrame:
    """Drop the rows whose `interacts` is false. Rows where it is missing are kept."""
    cells = rows.interacts.str.lower()
    # `-` is a missing value elsewhere, but here it is the opposite of `+`.
    outcomes = cells.map(FLAG_VALUES | {"-": False}).astype("boolean")
    ignore_option = format_columns_option(table, {"ignore": outcome_columns})
    table.context.raise_on_invalid_rows(
        rows,
        outcomes.isna() & ~cells.isin(MISSING_VALUES),
        f"'{{interacts}}' is neither yes nor no. To keep every row, use {ignore_option}",
    )
    is_negative = ~outcomes.to_numpy(bool, na_value=True)
    return table.context.drop_rows(rows, is_negative, NO_INTERACTION_REASON, "a", "b")


def _parse_attributes(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Convert and validate the optional columns of `rows`, and apply `--min-score`."""
    if "source" in rows:
        sources = remove_formula_guards(rows.source)
        rows["source"] = sources.where(rows.source != "", context.file_stem)
    if "publication" in rows:
        rows["publication"] = remove_formula_guards(rows.publication)
    if "reliability" in rows:
        rows["reliability"] = _parse_reliabilities(context, rows)
    if "core" in rows:
        rows["core"] = _parse_core_flags(context, rows)
    if "score" in rows:
        rows["score"] = context.parse_numbers(rows, "score")
        rows = filter_by_min_score(context.statistics, rows, context.options.min_score)
    return rows


def _parse_reliabilities(context: ParseContext, rows: pd.DataFrame) -> pd.Series:
    reliabilities = context.parse_numbers(rows, "reliability")
    is_out_of_range = (reliabilities < 0) | (reliabilities > 1)
    context.raise_on_invalid_rows(
        rows, is_out_of_range, "reliability '{reliability}' is not between 0 and 1. Is it a score?"
    )
    return reliabilities


def _parse_core_flags(context: ParseContext, rows: pd.DataFrame) -> pd.Series:
    """Return whether each row's experiment was small-scale, or NA if `core` is missing."""
    cells = rows.core.str.lower()
    is_core = cells.map(BOOLEAN_VALUES | {"core": True}).astype("boolean")
    is_invalid = is_core.isna() & ~cells.isin(MISSING_VALUES)
    context.raise_on_invalid_rows(rows, is_invalid, "core '{core}' is neither true nor false.")
    return is_core
