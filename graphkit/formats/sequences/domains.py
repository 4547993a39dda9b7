"""Reader for tables of protein domains, as InterProScan, UniProt and organism databases write.

A domain is a conserved part of a protein, identified by an accession such as Pfam's PF00069. The
table has no fixed layout, so each column's *role* (one of `ROLES`) comes from `--columns`, from the
*profile* that describes a known tool's export, or from the headers and cells.
"""

import pandas as pd

from graphkit.formats.annotations.tool_columns import ToolColumnCollector
from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.flags import choose_flags
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.formats.tabular.protein_columns import choose_protein_column
from graphkit.formats.tabular.table import RoleAssignment, Table
from graphkit.model.sequences import DOMAIN_ACCESSION_PATTERN
from graphkit.utils.option_names import format_option

ROLES = "protein", "domain"

# A cell that starts with an accession, as in `PF00069.28;PF07714`.
_ACCESSION_CELL_PATTERN = rf"(?is)(?:{DOMAIN_ACCESSION_PATTERN}).*"
# A column contains domains if at least this fraction of its values match that pattern.
_MIN_ACCESSION_FRACTION = 0.3
# An item between `;`, `,` or `|`, without outer whitespace.
_LIST_ITEM_PATTERN = r"[^;,|\s](?:[^;,|]*[^;,|\s])?"


def read_domains(context: ParseContext) -> ParsedTable:
    """Return rows of `object` (a protein's id) and one `domain`, and a record of each protein.

    A cell of the file may list several domains. Rows without any are dropped.
    """
    table = Table(context, ROLES)
    roles = _assign_roles(table)
    table.record_roles(roles)
    if any(profile.evidence for profile in table.profiles):  # A tool computed them from sequences.
        context.statistics.applied_options.add("by_sequence")
    domain_pattern = next(
        (profile.domain_pattern for profile in table.profiles if profile.domain_pattern),
        _LIST_ITEM_PATTERN,
    )
    protein_index = roles["protein"][0].index
    domain_indices = {f"domains_{column.index}": column.index for column in roles["domain"]}
    tool_columns = ToolColumnCollector(table)

    def parse_block(cell_block: CellBlock) -> pd.DataFrame:
        rows = cell_block.to_frame({"object": protein_index} | domain_indices)
        rows = clean_id_columns(context, rows, object=protein_index)
        tool_columns.add_block(cell_block, rows.object)
        domain_cells = pd.concat(rows[name] for name in domain_indices)
        domains = _extract_domains(domain_cells, domain_pattern)
        rows = context.drop_rows(rows, ~rows.index.isin(domains.index), "no domain", "object")
        # Both are indexed by line number, so the join repeats a protein for each of its domains.
        return rows[["object"]].join(domains.rename("domain"), how="inner").drop_duplicates()

    rows = context.concat_chunks(map(parse_block, table.iter_cells()))
    if rows.empty:
        raise context.make_error("no row has a domain.")
    genes = [GeneRecord(key) for key in rows.object.unique().tolist()]
    return ParsedTable(rows, genes, tool_columns.to_rows())


def _extract_domains(cells: pd.Series, domain_pattern: str) -> pd.Series:
    """Return each match of `domain_pattern` in upper case, under the index of its cell.

    Examples:
        >>> domains = _extract_domains(pd.Series(["PF00069.28; pf07714", "-"]), _LIST_ITEM_PATTERN)
        >>> list(domains.items())
        [(0, 'PF00069'), (0, 'PF07714')]
    """
    domains = cells.str.findall(domain_pattern).explode().dropna().astype("str")
    domains = domains[~domains.str.lower().isin(MISSING_VALUES)]
    # All versions of a Pfam accession denote the same domain.
    return domains.str.upper().str.replace(r"^(PF[0-9]+)\.[0-9]+$", r"\1", regex=True)


def _assign_roles(table: Table) -> RoleAssignment:
    """Return the columns of the protein and of its domains."""
    # A related column, such as `Best hit` or `Parent`, describes another protein or domain.
    related_columns = table.get_columns("related")
    columns = [column for column in table.unassigned_columns if column not in related_columns]
    domain_columns = _find_domain_columns(table, columns)
    if not domain_columns:
        raise table.context.make_error(
            "no row has a protein and a domain such as PF00069 or IPR000719. For domains of other "
            "kinds, name the columns with the roles protein and domain of "
            f"{format_option('columns')}."
        )
    other_columns = [column for column in columns if column not in domain_columns]
    protein_choice = choose_protein_column(table, "protein", other_columns)
    has_declared_roles = bool(table.get_declared_columns("protein"))
    # An unused boolean column may mark rows to drop, in which case the user has to decide.
    flag_choice = choose_flags(
        table, domain_columns + protein_choice.list_columns(), has_declared_roles
    )
    domain_choice = RoleChoice([{"domain": domain_columns}])
    return resolve_choices(table, protein_choice, domain_choice, flag_choice)


def _find_domain_columns(table: Table, columns: list[Column]) -> list[Column]:
    """Return the declared columns, else those with accessions, else those with a generic header."""
    if declared_columns := table.get_declared_columns("domain"):
        return declared_columns
    accession_columns = [
        column
        for column in columns
        if column.match_values(_ACCESSION_CELL_PATTERN, _MIN_ACCESSION_FRACTION)
    ]
    return accession_columns or table.get_columns("domain")
