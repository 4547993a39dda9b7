"""The reader of tables whose rows list equivalent ids of a gene, such as a BioMart download.

The loader uses the resulting gene records to match proteins between files. Each column gets one of
`ROLES`, where `entrez` is an NCBI gene id. The *key* is the column that distinguishes the genes:

    Gene stable ID     Gene name    NCBI gene ID    Gene Synonym
    ENSG00000141510    TP53         7157            LFS1
    ENSG00000141510    TP53         7157            P53
    ENSG00000012048    BRCA1        672             RNF53

The roles are `id` (the key), `symbol`, `entrez` and `synonyms`. The first two rows become
`GeneRecord("ENSG00000141510", symbol="TP53", ids=["7157"], synonyms=["LFS1", "P53"])`.

A role is *declared* by `--columns` or by a *profile*, or else inferred from headers and cells. A
profile describes the columns of a known tool's output (see `tabular/profile.py`). `is_export` means
that `graphkit export` wrote the file, so its headers are fixed and its ids are already canonical.
"""

import re
from collections.abc import Iterable

import pandas as pd

from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.id_cleaning import (
    clean_id_columns,
    raise_on_damaged_ids,
    remove_formula_guards,
)
from graphkit.formats.tabular.profile import find_columns
from graphkit.formats.tabular.protein_columns import compare_symbols, find_protein_columns
from graphkit.formats.tabular.table import RoleAssignment, Table, list_assigned_columns
from graphkit.model.identifiers import canonicalize_ids

ROLES = "id", "entrez", "symbol", "synonyms", "description"
# In order of precedence, for a header that matches several.
NAME_ROLES = "synonyms", "entrez", "id", "symbol"
_KEY_ROLES = "id", "entrez", "symbol"  # the roles whose columns can be the key
# By role, the header pattern in the id table that `graphkit export` writes.
_EXPORT_HEADER_PATTERNS = {
    "id": "id|identifiers",
    "symbol": "name",
    "synonyms": "synonyms",
    "description": "description",
    "mapping": "mapping",
}
# Normalized headers, the empty one included, that NCBI gene ids can have without naming NCBI.
_GENERIC_ID_HEADER_PATTERN = "|id|gene|from|to|input|query|target|converted(alias|id)|identifiers"
# Splits `A|B`, `A; B`, `A /// B`, `A B`, `A,B` and `672,675`, but not the gene name `ADE5,7`.
_LIST_SEPARATOR_PATTERN = r"\s*(?:[|;]|///)\s*|,? +|,(?=[0-9]{3}|[A-Z])"
# A table of transcripts repeats a gene's id, but on average at most this often. A column whose
# values repeat more often contains categories.
_MAX_ROWS_PER_GENE = 40
# These are case-sensitive, because `na` and `nan` are symbols of fly genes.
_MISSING_CELLS = [*(MISSING_VALUES - {"na", "nan"}), "NA", "N/A", "NaN", "NULL", "None"]


def read_id_table(context: ParseContext) -> ParsedTable:
    """Return a gene for each distinct key."""
    table = Table(context, ROLES)
    roles = _assign_export_roles(table) if context.is_export else _assign_roles(table)
    key_column = _select_key_column(table, roles)
    table.record_roles({role: roles.get(role, []) for role in ROLES})

    other_roles = {
        role: [column for column in columns if column is not key_column]
        for role, columns in roles.items()
    }
    other_columns = {str(column.index): [column] for column in list_assigned_columns(other_roles)}
    frames = table.iter_frames({"key": [key_column]} | other_columns)
    # `key=0` names the id column, and gives the index that a row must reach to be complete. With 0,
    # a row that ends before `key_column` is dropped for its missing id instead of raising an error.
    rows = context.concat_chunks(clean_id_columns(context, frame, key=0) for frame in frames)
    is_entrez_key = key_column in roles.get("entrez", ())
    # An unprefixed number would be read as an NCBI gene id.
    if key_column.cell_type == "integer" and not is_entrez_key and not context.is_export:
        rows["key"] = _get_namespace_prefix(key_column) + rows.key
    return ParsedTable(genes=build_genes(context, rows, key="key", roles=other_roles))


def build_genes(
    context: ParseContext, rows: pd.DataFrame, key: str, roles: RoleAssignment
) -> list[GeneRecord]:
    """Return a gene for each distinct value of `rows[key]`.

    Args:
        context: The source of `rows`.
        rows: Contains each column of `roles` under the label `str(column.index)`.
        key: The label of the column of `rows` that identifies a gene.
        roles: The columns that contain a gene's other names or its description.
    """
    is_export = context.is_export
    genes = {gene_key: GeneRecord(gene_key) for gene_key in rows[key].unique()}
    missing_cells = [""] if is_export else _MISSING_CELLS
    column_roles = [(column, role) for role, columns in roles.items() for column in columns]
    for column, role in sorted(column_roles, key=lambda pair: pair[0].index):
        label = str(column.index)
        has_value = ~rows[label].isin(missing_cells)
        distinct_rows = rows[has_value].drop_duplicates([key, label])
        if role == "symbol" and not is_export:
            raise_on_damaged_ids(context, distinct_rows, label)
        cells = remove_formula_guards(distinct_rows[label])
        distinct_rows[label] = cells if is_export else canonicalize_ids(cells)
        prefix = "" if role == "entrez" or is_export else _get_namespace_prefix(column)
        for gene_key, cell in iter_records(distinct_rows, key, label):
            _add_cell(genes[gene_key], role, cell, prefix, is_export)
    return list(genes.values())


class _RoleAssigner:
    """Assigns each column of a table to at most one role: the first that claims it.

    Attributes:
        roles: The columns that are assigned so far.
        remaining: The columns that can still be assigned, in table order.
    """

    def __init__(self, columns: Iterable[Column]) -> None:
        self.roles: RoleAssignment = {}
        self.remaining = list(columns)

    def assign_columns(self, role: str, columns: list[Column]) -> None:
        """Add those of `columns` that are still unassigned to `role`."""
        self.roles.setdefault(role, []).extend(self.filter_remaining(columns))
        self.remaining = [column for column in self.remaining if column not in columns]

    def filter_remaining(self, columns: list[Column]) -> list[Column]:
        """Return those of `columns` that are still unassigned, in the order of `columns`."""
        return [column for column in columns if column in self.remaining]


def _select_key_column(table: Table, roles: RoleAssignment) -> Column:
    """Return the first `id` of `--columns`, or else the leftmost column of ids or symbols."""
    candidates = [column for role in _KEY_ROLES for column in roles.get(role, ()) if column.values]
    if not candidates or len(list_assigned_columns(roles)) < 2:
        raise table.context.make_error(
            "a table of ids needs at least two columns of ids.", table.first_data_line
        )
    if "id" in table.user_roles:
        return table.user_roles["id"][0]
    return min(candidates, key=lambda column: column.index)


def _assign_export_roles(table: Table) -> RoleAssignment:
    """Return the roles of a table that `graphkit export` wrote."""
    return {
        role: find_columns(header_pattern, table.columns)
        for role, header_pattern in _EXPORT_HEADER_PATTERNS.items()
    }


def _assign_roles(table: Table) -> RoleAssignment:
    """Return the declared roles, completed by inference unless a tool's profile lists the ids."""
    assigner = _RoleAssigner(table.columns)
    # "symbol" is last in `NAME_ROLES`, but a declared symbol takes precedence, so it is also listed
    # before them. Its second iteration assigns nothing.
    for role in "description", "symbol", *NAME_ROLES:
        assigner.assign_columns(role, table.get_declared_columns(role))
    has_profile_ids = any(
        "id" in profile.columns and not profile.is_generic for profile in table.profiles
    )
    if not has_profile_ids:
        _infer_roles(table, assigner)
    return assigner.roles


def _infer_roles(table: Table, assigner: _RoleAssigner) -> None:
    """Assign roles by header. Any other column that distinguishes the genes is an id."""
    max_distinct_count = max(len(column.distinct_values) for column in table.columns)
    assigner.assign_columns("description", table.get_columns("description"))
    assigner.remaining = assigner.filter_remaining(_find_id_candidates(table, max_distinct_count))
    assigner.assign_columns("synonyms", table.get_columns("synonyms"))
    _assign_entrez_columns(table, assigner)
    assigner.assign_columns("id", table.get_columns("id"))
    _assign_name_columns(table, assigner)

    # A value that many genes share, such as `Approved`, is not an id. Column 0 is exempt, because
    # it is usually the key, which repeats if the table has a row per transcript or synonym.
    id_columns = assigner.roles["id"]
    gene_count = len(id_columns[0].distinct_values) if id_columns else max_distinct_count
    other_id_columns = [
        column
        for column in assigner.remaining
        if column.cell_type not in ("text", "empty")
        and (len(column.distinct_values) > gene_count / 2 or column.index == 0)
    ]
    assigner.assign_columns("id", other_id_columns)


def _assign_entrez_columns(table: Table, assigner: _RoleAssigner) -> None:
    """Assign the NCBI gene ids by header, or else by content. Row numbers are discarded."""
    entrez_columns = [
        column
        for column in table.get_columns("entrez")
        # A number, or a list such as `672; 675`.
        if column.match_values("[0-9][0-9;, /]*") or not column.values
    ]
    assigner.assign_columns("entrez", entrez_columns)
    if len(table.columns) > 2:  # with two columns, 1, 2, 3 may be sorted NCBI gene ids
        assigner.remaining = [column for column in assigner.remaining if not column.is_row_number]
    if not assigner.roles["entrez"]:
        assigner.assign_columns("entrez", _infer_entrez_column(table, assigner.remaining))


def _assign_name_columns(table: Table, assigner: _RoleAssigner) -> None:
    """Assign the columns with a header such as `Name`.

    Free text is the description, the best-matching header is the symbol, and the others, such as
    transcript names, are synonyms.
    """
    name_columns = table.get_columns("symbol")
    text_columns = [column for column in name_columns if column.cell_type == "text"]
    assigner.assign_columns("description", text_columns)
    if not assigner.roles["symbol"]:
        assigner.assign_columns("symbol", assigner.filter_remaining(name_columns)[:1])
    assigner.assign_columns("synonyms", name_columns)


def _find_id_candidates(table: Table, max_distinct_count: int) -> list[Column]:
    """Return the columns that neither header, type nor repetition rules out as a gene's names."""
    # Related columns, such as `Ortholog`, name another gene; the others are like `Chromosome`.
    excluded_columns = table.get_columns("related") + table.get_columns("no_identifier")

    def is_categorical(column: Column) -> bool:
        # The cap keeps rows that only repeat a gene from making its id look like a category.
        capped_value_count = min(max_distinct_count, len(column.values))
        return capped_value_count > _MAX_ROWS_PER_GENE * len(column.distinct_values)

    return [
        column
        for column in table.unassigned_columns
        if column not in excluded_columns
        # A "number" column has fractions or negative values. An "integer" column may contain ids.
        and column.cell_type not in ("number", "term")
        and not is_categorical(column)
    ]


def _infer_entrez_column(table: Table, columns: list[Column]) -> list[Column]:
    """Return the integer column that contains NCBI gene ids by its content, or an empty list.

    Raises:
        InputError: If there are several candidates.
    """
    candidates = [
        column
        for column in columns
        if column.match_values("[0-9]+")
        and column.match_header(_GENERIC_ID_HEADER_PATTERN)
        # False means that two columns name different genes, and None that too few are known.
        and all(compare_symbols(column, other) is not False for other in table.columns)
    ]
    protein_columns = find_protein_columns(candidates, expected_count=1)
    options = [{"entrez": [column]} for column in protein_columns]
    choice = RoleChoice(options or [{}], question="Which column contains the NCBI gene ids?")
    return resolve_choices(table, choice).get("entrez", [])


def _get_namespace_prefix(column: Column) -> str:
    """Return a prefix such as `HGNC:` for numeric ids, from the first word of the header.

    Only NCBI gene ids are left without one. Otherwise the ids of two databases would collide.
    """
    return f"{re.split('[ _]', str(column))[0]}:"


def _add_cell(gene: GeneRecord, role: str, cell: str, prefix: str, is_export: bool) -> None:
    """Store `cell` in the field of `gene` for `role`. Numeric ids get `prefix`.

    Examples:
        >>> gene = GeneRecord("ENSG00000141510")
        >>> _add_cell(gene, role="id", cell="11998; P04637", prefix="HGNC:", is_export=False)
        >>> gene.ids
        ['HGNC:11998', 'P04637']
    """
    if role == "description":
        gene.description = gene.description or cell
    elif role == "mapping":
        # Only `graphkit export` writes this role. The normal status, `joined`, is stored as "".
        gene.mapping_status = cell if cell != "joined" else ""
    elif role == "symbol" and not gene.symbol:
        gene.symbol = cell
    else:
        names = re.split(r"\|" if is_export else _LIST_SEPARATOR_PATTERN, cell)
        if role in ("symbol", "synonyms"):
            gene.synonyms += names
        else:
            gene.ids += [prefix + name if name.isdigit() else name for name in names if name]
