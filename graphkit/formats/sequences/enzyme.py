"""Readers of the proteins' EC numbers: ENZYME's flat file (enzyme.dat), and a plain table.

An EC (Enzyme Commission) number such as 2.7.1.1 identifies a reaction by four levels of classes. A
partial one such as 2.7.1.- identifies only a class. Both readers return rows of `object` (a
protein's id) and one `ec`.
"""

import re

import pandas as pd

from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.sequences.swissprot import iter_entries
from graphkit.formats.tabular.ambiguity import RoleChoice, resolve_choices
from graphkit.formats.tabular.flags import choose_flags
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.formats.tabular.protein_columns import choose_protein_column
from graphkit.formats.tabular.table import RoleAssignment, Table
from graphkit.model.enzymes import EC_PATTERN

ROLES = "protein", "ec"

_ENTRY_ID = re.compile(rf"(?m)^ID +({EC_PATTERN})\s*$")
_PROTEIN_LINE = re.compile(r"(?m)^DR +(.*)")
# Captures the accession in `P07327, ADH1A_HUMAN;`.
_ACCESSION = re.compile(r"(\w+) *,")
_EC_CELL_PATTERN = rf"(?is)(?:EC[: ]?)?{EC_PATTERN}.*"
_MIN_EC_CELL_FRACTION = 0.5


def is_enzyme(context: ParseContext) -> bool:
    """Return whether a line such as `ID   1.1.1.1` is in the head of the file."""
    return _ENTRY_ID.search(context.source.head_text) is not None


def read_enzyme(context: ParseContext) -> ParsedTable:
    """Return the Swiss-Prot accessions that each entry of ENZYME lists."""
    if release := re.search(r"Release of (\S+)", context.source.head_text):
        context.statistics.release = release[1]
    records = []
    for line_number, text in iter_entries(context):
        accessions = _ACCESSION.findall(" ".join(_PROTEIN_LINE.findall(text)))
        entry_ids = _ENTRY_ID.findall(text)
        if accessions and len(entry_ids) != 1:
            message = "this entry needs exactly one line with an EC number, as in `ID   1.1.1.1`."
            raise context.make_error(message, line_number)
        records += [(line_number, accession, entry_ids[0]) for accession in accessions]
    context.statistics.rows = len(records)
    rows = pd.DataFrame(records, columns=["line", "object", "ec"]).set_index("line")
    return _add_genes(context, rows)


def read_ec_table(context: ParseContext) -> ParsedTable:
    """Return the rows of a table of proteins and EC numbers. A cell may list several numbers."""
    table = Table(context, ROLES)
    roles = _assign_roles(table)
    table.record_roles(roles)
    indices = {"object": roles["protein"][0].index, "cell": roles["ec"][0].index}

    def parse_block(cell_block: CellBlock) -> pd.DataFrame:
        rows = clean_id_columns(context, cell_block.to_frame(indices), object=indices["object"])
        rows = rows.assign(ec=rows.cell.str.findall(EC_PATTERN))
        rows = context.drop_rows(rows, rows.ec.map(len) == 0, "no EC number", "object")
        return rows[["object", "ec"]].explode("ec").astype("str")

    return _add_genes(context, context.concat_chunks(map(parse_block, table.iter_cells())))


def _assign_roles(table: Table) -> RoleAssignment:
    """Return the columns of the protein and of its EC numbers."""
    ec_columns = table.get_declared_columns("ec") or [
        column
        for column in table.unassigned_columns
        if column.match_values(_EC_CELL_PATTERN, _MIN_EC_CELL_FRACTION)
    ]
    if not ec_columns:
        raise table.context.make_error("no column has EC numbers such as 2.7.1.1.")
    excluded_columns = [*ec_columns, *table.get_columns("related")]
    columns = [column for column in table.unassigned_columns if column not in excluded_columns]
    protein_choice = choose_protein_column(table, "protein", columns)
    has_declared_roles = bool(table.get_declared_columns("protein"))
    flag_choice = choose_flags(
        table, ec_columns + protein_choice.list_columns(), has_declared_roles
    )
    ec_choice = RoleChoice(
        [{"ec": [column]} for column in ec_columns], "Which column has the EC numbers?"
    )
    return resolve_choices(table, protein_choice, ec_choice, flag_choice)


def _add_genes(context: ParseContext, rows: pd.DataFrame) -> ParsedTable:
    if rows.empty:
        raise context.make_error("no protein has an EC number.")
    return ParsedTable(rows, [GeneRecord(key) for key in rows.object.unique().tolist()])
