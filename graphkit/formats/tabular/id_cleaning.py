"""Validating and normalizing the protein ids of a table that a spreadsheet or R may have saved.

The table readers call `clean_id_columns` on each block of rows. A *damaged* id, such as the gene
SEPT2 converted to the date `2-Sep`, is an error, since the original cannot be recovered. A *primary
name* is a gene's id or symbol in another input file, and is exempt from several checks.
"""

import re
from collections.abc import Iterable
from datetime import date, timedelta

import pandas as pd

from graphkit.formats.core.cell_values import MISSING_VALUES, SPREADSHEET_ERRORS
from graphkit.formats.core.context import ParseContext
from graphkit.formats.tabular.header import SENTENCE_PATTERN
from graphkit.model.identifiers import (
    FLY_TAXON,
    STABLE_ID_PATTERN,
    canonicalize_ids,
    strip_fasta_prefixes,
)
from graphkit.utils.arrays import Mask

# A month's name or abbreviation in several European languages: `sep`, `févr`, `märz`, `okt`.
_MONTH_PATTERN = (
    "(?:jan|f.[bv]|m.r|mr[zt]|a[bpv]r|ma[iy]|ju[ln]|aug|ago|se[pt]|o[cktu]t|nov|d.[cz])[a-z]*"
)
# The forms in which spreadsheets write a date. The symbols `SEPT2` and `MAR1` do not match.
_DATE_PATTERN = (
    # 2-Sep
    rf"(?i)[0-9]{{1,2}}[-./ ]+{_MONTH_PATTERN}\.?(?:[-./ ]+[0-9]{{2,4}})?"
    # Sep-02
    r"|(?:mar|mrz|sep|o[ck]t|de[cz]|apr)(?:-[0-9]{2}|\.? [0-9]{1,2})(?:,? [0-9]{4})?"
    # 2024-09-02 and 2.9.2024, optionally with a time
    r"|(?:[0-9]{4}(?:[-/.][0-9]{1,2}){2}|(?:[0-9]{1,2}[-/.]){2}(?:[0-9]{2}){1,2})(?:[ T][0-9:]+)?"
    # 9/2 and 9月2日
    r"|[0-9]{1,2}/[0-9]{1,2}|.*[0-9]月.*"
)
# Spreadsheets store a date as a serial number: the count of days since this one.
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_DATE_SERIAL_PATTERN = "[345][0-9]{4}"  # 30000 to 59999: the years 1982 to 2064
# The dates that symbols such as FEB1, MARCH11, SEPT15 and DEC1 are converted to.
_SYMBOL_MONTHS = 2, 3, 4, 9, 10, 11, 12
_MAX_SYMBOL_DAY = 15
# The conversion adds the year in which the file was edited.
_MIN_SYMBOL_YEAR, _MAX_SYMBOL_YEAR = 2000, 2050

_REENTER_ADVICE = "format the column as text and enter the name again."
# The error message for each way in which an id is damaged, in the order of checking.
_MESSAGE_BY_DAMAGE_PATTERN = {
    _DATE_PATTERN: "is a date. Spreadsheets turn genes such as SEPT2, MARCH1 and OCT1 into dates: "
    + _REENTER_ADVICE,
    # 2.31E+19, from a clone id such as 2310009E13
    r"[0-9][.,][0-9]+E\+[0-9]+": f"was turned into a number by a spreadsheet: {_REENTER_ADVICE}",
    "|".join(map(re.escape, SPREADSHEET_ERRORS)): "is a spreadsheet's error, not a name.",
    # U+FFFD, which replaces an invalid byte in decoding
    "(?s).*\ufffd.*": "is not UTF-8. Save the file as UTF-8.",
    # A control character, or 200 leading characters without a list separator
    r"(?s).*[\x00-\x1f].*|[^;|]{200}.*": "cannot be a name. Is a quotation mark unclosed?",
}
# A total (`Grand Total`, `n = 12`), a footnote (`* see text`) or a horizontal rule (`---`). The
# gene `SUM1` does not match.
_FOOTER_PATTERN = (
    r"(?i)(grand |sub-?)?(totals?|sum|summe|gesamt|count|mean|average)\b.*|n ?=.*|\*.*|[-:=]{3,}"
)
# Symbols of fly genes that are also missing-value markers.
_FLY_SYMBOLS = "nan", "na"


def clean_id_columns(
    context: ParseContext, rows: pd.DataFrame, **column_indices: int
) -> pd.DataFrame:
    """Return the rows that have a protein id in each id column, with those ids normalized.

    Totals, notes and rows with a missing id are dropped and counted. An id loses its database
    prefix and, unless ids denote sequences, its isoform and version. The ids in a file that
    graphkit exported only lose their formula guards.

    Args:
        context: The parse state.
        rows: Strings, indexed by line number. The column `width` has each row's cell count.
        column_indices: Each id column's zero-based index in the file, by its name in `rows`. The
            indices distinguish an empty cell from a truncated row.

    Raises:
        InputError: If a row is truncated or an id is damaged.
    """
    id_columns = list(column_indices)
    if context.is_export:
        return rows.assign(**{column: remove_formula_guards(rows[column]) for column in id_columns})

    for column in id_columns:
        is_note = _match_notes(context, rows, column, id_columns)
        rows = context.drop_rows(rows, is_note, "a total or a note", column)
    context.raise_on_invalid_rows(
        rows,
        rows.width <= max(column_indices.values()),
        "a protein's name is missing. Does this row use a different separator than the others?",
    )
    for column in id_columns:
        is_missing = rows[column].isin(_list_missing_markers(context, rows[column]))
        rows = context.drop_rows(rows, is_missing, "no protein's name", *id_columns)
    for column in id_columns:
        raise_on_damaged_ids(context, rows, column)

    normalize_ids = strip_fasta_prefixes if context.options.keep_sequence_ids else canonicalize_ids
    return rows.assign(
        **{column: normalize_ids(remove_formula_guards(rows[column])) for column in id_columns}
    )


def raise_on_damaged_ids(context: ParseContext, rows: pd.DataFrame, column: str) -> None:
    """Raise if a spreadsheet, a wrong encoding or an unclosed quote has damaged an id."""
    distinct_ids = _get_distinct_cells(rows[column])
    for pattern, message in _MESSAGE_BY_DAMAGE_PATTERN.items():
        damaged_ids = distinct_ids[distinct_ids.str.fullmatch(pattern)].tolist()
        if pattern == _DATE_PATTERN:
            damaged_ids = _remove_primary_names(context, damaged_ids)
            damaged_ids += _list_date_serials(distinct_ids)
        if damaged_ids:
            is_damaged = rows[column].isin(damaged_ids)
            context.raise_on_invalid_rows(rows, is_damaged, f"'{{{column}}}' {message}")


def remove_formula_guards(cells: pd.Series) -> pd.Series:
    """Remove the apostrophe that keeps a spreadsheet from evaluating a cell: `'=A1` gives `=A1`."""
    if not cells.str.startswith("'").any():
        return cells
    return cells.str.replace(r"^'('*[=+@-])", r"\1", regex=True)


def _get_distinct_cells(cells: pd.Series) -> pd.Series:
    return pd.Series(cells.unique(), dtype="str")


def _remove_primary_names(context: ParseContext, names: Iterable[str]) -> list[str]:
    return [name for name in names if not context.name_index.is_primary_name(name)]


def _match_notes(
    context: ParseContext, rows: pd.DataFrame, column: str, id_columns: Iterable[str]
) -> Mask:
    """Return a mask of the rows in which `column` contains a total or a note instead of an id."""
    distinct_cells = _get_distinct_cells(rows[column])

    def match_unknown_names(pattern: str) -> Mask:
        matches = distinct_cells[distinct_cells.str.fullmatch(pattern)]
        return rows[column].isin(_remove_primary_names(context, matches)).to_numpy()

    is_footer = match_unknown_names(_FOOTER_PATTERN)
    partner_column = next((other for other in id_columns if other != column), None)
    if partner_column is None:
        return is_footer
    is_sentence = match_unknown_names(SENTENCE_PATTERN)
    if not is_sentence.any():
        return is_footer
    # A sentence may be a protein's full name, so it is a note only if the row's other id cell is
    # empty or a number.
    lacks_partner = rows[partner_column].str.fullmatch("[0-9.]*").to_numpy(bool)
    return is_footer | (is_sentence & lacks_partner)


def _list_missing_markers(context: ParseContext, cells: pd.Series) -> list[str]:
    """Return the missing-value markers in `cells` that are not also gene symbols."""
    distinct_cells = _get_distinct_cells(cells)
    markers = distinct_cells[distinct_cells.str.lower().isin(MISSING_VALUES)].tolist()
    # In a column of accessions, no marker is a symbol.
    if not any(markers) or distinct_cells.str.fullmatch(STABLE_ID_PATTERN).mean() > 0.5:
        return markers

    def is_gene_symbol(marker: str) -> bool:
        if context.taxon == FLY_TAXON and marker in _FLY_SYMBOLS:
            return True
        return marker.isalpha() and context.name_index.is_primary_name(marker)

    return [marker for marker in markers if not is_gene_symbol(marker)]


def _list_date_serials(distinct_ids: pd.Series) -> list[str]:
    """Return the integers that are probably symbols which a spreadsheet converted to dates.

    Such an integer may also be a valid NCBI gene id, so it counts only in a column of symbols.

    Examples:
        >>> _list_date_serials(pd.Series(["TP53", "MDM2", "45537"]))  # SEPT2 as 2024-09-02
        ['45537']
        >>> _list_date_serials(pd.Series(["7157", "4193", "45537"]))
        []
    """
    if distinct_ids.str.isdecimal().mean() > 0.5:
        return []
    serials = distinct_ids[distinct_ids.str.fullmatch(_DATE_SERIAL_PATTERN)]
    return [serial for serial in serials if _is_symbol_date(int(serial))]


def _is_symbol_date(serial: int) -> bool:
    """Return whether the date with this serial number can result from a gene symbol."""
    day = _SPREADSHEET_EPOCH + timedelta(days=serial)
    return (
        _MIN_SYMBOL_YEAR <= day.year <= _MAX_SYMBOL_YEAR
        and day.month in _SYMBOL_MONTHS
        and day.day <= _MAX_SYMBOL_DAY
    )
