"""The reader of tables of proteins and GO terms, such as CAFA's ground truth or a tool's export.

Such a table has no fixed layout. `term_roles` assigns each column a *role* (one of `ROLES`, or
`species`), and this module reads the rows by those roles. A cell may list several GO terms.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.formats.annotations.rows import normalize_annotations
from graphkit.formats.annotations.term_lists import explode_term_lists
from graphkit.formats.annotations.term_roles import (
    NO_TERMS_MESSAGE,
    assign_term_roles,
    find_alias_columns,
    group_term_columns,
    is_inferred,
)
from graphkit.formats.annotations.tool_columns import ToolColumnCollector
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.identifiers.id_table import build_genes
from graphkit.formats.tabular.column import GO_ID_PATTERN, TERM_CELL_PATTERN, Column
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.formats.tabular.table import (
    CONSTANT_COLUMN_INDEX,
    MAX_UNNAMED_COLUMNS,
    RoleAssignment,
    Table,
    list_assigned_columns,
)
from graphkit.model.annotations import PREDICT_COMMAND_REFERENCE, UNSTATED_CODE
from graphkit.utils.arrays import to_string_array

ROLES = "protein", "term", "evidence", "reference", "qualifier", "date"
_NO_GO_ID_REASON = "no GO id"
_GO_ID_DIGITS = 7


def read_term_table(context: ParseContext) -> ParsedTable:
    """Return the annotations of a term table, and its genes with the aliases that it lists.

    There is one row per protein and GO id, with the columns `object` (the protein's id), `term`,
    `evidence`, `reference`, `negated`, `date` and `relation`.
    """
    table = Table(context, ROLES, is_ragged=True)
    roles = assign_term_roles(table)
    aliases = find_alias_columns(table, roles)
    alias_columns = list_assigned_columns(aliases)
    # The empty `protein` entry puts that role first in the load summary's list of columns.
    table.record_roles({"protein": [], "other names": alias_columns} | roles)
    if is_inferred(roles):
        context.statistics.notes.append("these terms were computed from sequences, so they are IEA")
        context.statistics.applied_options.add("by_sequence")

    # `build_genes` expects each alias column under its index as a string.
    gene_indices = {str(column.index): column.index for column in alias_columns}
    gene_indices |= _get_column_indices(roles, "protein", "species")
    citation_indices = _get_column_indices(roles, "reference", "date")
    # `iter_annotations` fills these as a side effect, so that one pass collects everything.
    gene_chunks = []
    tool_columns = ToolColumnCollector(table)

    def iter_annotations() -> Iterator[pd.DataFrame]:
        for block in table.iter_cells():
            rows = _parse_protein_rows(table, block, gene_indices | citation_indices)
            gene_chunks.append(rows[list(gene_indices)].drop_duplicates())
            tool_columns.add_block(block, rows.protein)
            block = block.filter_rows(np.isin(block.line_numbers, rows.index))
            yield normalize_annotations(context, _attach_terms(context, rows, block, roles))

    annotations = context.concat_chunks(iter_annotations())
    if annotations.empty and _NO_GO_ID_REASON in context.statistics.dropped:
        raise context.make_error(NO_TERMS_MESSAGE)
    # Only the table of `annotate` names a homolog.
    if "graphkit" in (profile.name for profile in table.profiles) and "homolog" not in table.header:
        annotations["reference"] = PREDICT_COMMAND_REFERENCE
    genes = _build_annotated_genes(context, pd.concat(gene_chunks), annotations, aliases)
    return ParsedTable(annotations, genes, tool_columns.to_rows())


def _get_column_indices(roles: RoleAssignment, *role_names: str) -> dict[str, int]:
    """Return the index of the first column of each of `role_names` that `roles` has."""
    return {role: roles[role][0].index for role in role_names if role in roles}


def _parse_protein_rows(table: Table, block: CellBlock, indices: dict[str, int]) -> pd.DataFrame:
    """Return the columns at `indices`, for the rows with a valid protein of the selected taxon."""
    context = table.context
    if block.max_width > max(len(table.header), MAX_UNNAMED_COLUMNS):
        raise context.make_error(
            f"a row has {block.max_width:,} cells, more than the limit of "
            f"{MAX_UNNAMED_COLUMNS:,}. Put each term on its own row."
        )
    rows = clean_id_columns(context, block.to_frame(indices), protein=indices["protein"])
    if "species" in rows:
        rows = context.filter_species(rows, "species")
    is_decimal = rows.protein.str.fullmatch(r"[0-9]+\.[0-9]+")
    context.raise_on_invalid_rows(
        rows, is_decimal, "'{protein}' is a number where a protein should be."
    )
    return rows


def _attach_terms(
    context: ParseContext, rows: pd.DataFrame, block: CellBlock, roles: RoleAssignment
) -> pd.DataFrame:
    """Return `rows` expanded to one row for each GO id in the corresponding row of `block`."""
    rows = rows.assign(**{role: "" for role in ("reference", "date") if role not in rows})
    # An unprefixed number is a PubMed id.
    references = rows.reference.str.replace("^([0-9]+)$", r"PMID:\1", regex=True)
    rows = rows.assign(object=rows.protein, reference=references)

    group_frames = [_assign_group_cells(rows, block, group) for group in group_term_columns(roles)]
    term_masks = [frame.term.str.contains(GO_ID_PATTERN).to_numpy() for frame in group_frames]
    has_term = np.any(term_masks, axis=0)
    # This call only counts the rows in which no group has a GO id. The next line removes them.
    context.drop_rows(rows, ~has_term, _NO_GO_ID_REASON, "protein")
    rows = pd.concat(frame[mask] for frame, mask in zip(group_frames, term_masks, strict=True))
    if is_inferred(roles):  # a code beside a term is a homolog's, so only the GO ids are kept
        rows["term"] = rows.term.str.findall(GO_ID_PATTERN).str.join(" ").astype("str")
    return explode_term_lists(context, rows, default_code=UNSTATED_CODE)


def _assign_group_cells(
    rows: pd.DataFrame, block: CellBlock, group: RoleAssignment
) -> pd.DataFrame:
    """Return `rows` with the `term`, `evidence` and `qualifier` of one group of term columns."""
    cells_by_role = {role: _join_cells(block, role, columns) for role, columns in group.items()}
    return rows.assign(**cells_by_role)


def _join_cells(
    block: CellBlock, role: str, columns: list[Column]
) -> pd.arrays.ArrowStringArray | str:
    """Return each row's cells in `columns`, joined by tabs, or one string for all rows."""
    if not columns:
        return ""
    if columns[0].index == CONSTANT_COLUMN_INDEX:
        return columns[0].header
    arrays = []
    for column in columns:
        cells = block.get_column(column.index)
        if role == "term" and not column.match_values(TERM_CELL_PATTERN, min_fraction=0):
            cells = _format_go_ids(cells)  # no cell has a GO id, so they are unprefixed numbers
        arrays.append(cells)
    separator = to_string_array(["\t"])[0]  # an Arrow scalar with the type of `arrays`
    return pc.binary_join_element_wise(*arrays, separator).to_pandas().array


def _format_go_ids(numbers: pa.Array) -> pa.Array:
    """Convert each positive number, such as `6281`, to a GO id, such as `GO:0006281`."""
    padded_numbers = pc.utf8_lpad(numbers, width=_GO_ID_DIGITS, padding="0")
    return pc.replace_substring_regex(padded_numbers, "^(0*[1-9][0-9]*)$", r"GO:\1")


def _build_annotated_genes(
    context: ParseContext,
    gene_rows: pd.DataFrame,
    annotations: pd.DataFrame,
    aliases: RoleAssignment,
) -> list[GeneRecord]:
    """Return a gene, with its aliases and taxon, for each protein that has an annotation."""
    gene_rows = gene_rows[gene_rows.protein.isin(annotations.object.unique())]
    genes = build_genes(context, gene_rows, key="protein", roles=aliases)
    if "species" in gene_rows:
        taxa = context.parse_species(gene_rows.species)
        taxon_by_protein = dict(zip(gene_rows.protein.tolist(), taxa.tolist(), strict=True))
        for gene in genes:
            gene.taxon = taxon_by_protein.get(gene.key, 0)
    return genes
