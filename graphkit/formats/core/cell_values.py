"""Interpreting the text of a single cell: missing values, comments, lists and headers.

The readers apply these helpers to strings that a line of a delimited file was split into.
"""

import re

from graphkit.formats.core.cells import COMMENT_PATTERN

# The spellings of a missing value. Convert a cell to lower case before the lookup.
MISSING_VALUES = frozenset(
    {"", "-", "--", ".", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "none"}
)
SPREADSHEET_ERRORS = ["#N/A", "#NAME?", "#REF!", "#VALUE!"]


def is_comment(first_cell: str) -> bool:
    """Return whether a row is a comment. A spreadsheet error also starts with `#`, but is data."""
    return bool(re.match(COMMENT_PATTERN, first_cell)) and first_cell not in SPREADSHEET_ERRORS


def get_id_shape(cell: str) -> str:
    """Return `cell` with `A` for each run of letters and `0` for each run of digits.

    RAD52 and CDC28 both have the shape `A0`. A cell without a digit is returned unchanged, so that
    a header does not have the shape of a gene symbol.
    """
    if not re.search("[0-9]", cell):
        return cell
    return re.sub("[0-9]+", "0", re.sub("[A-Za-z]+", "A", cell))


def split_names(cell: str, separator: str = "|") -> list[str]:
    """Return the items of a list cell, without empty ones and the placeholder `-`."""
    return [name for item in cell.split(separator) if (name := item.strip()) not in ("", "-")]


def normalize_header(cell: str) -> str:
    """Return `cell` in lower case, with only letters and digits: `Gene_ID (A)` gives `geneida`."""
    return re.sub(r"[\W_]+", "", cell.lower())


def normalize_headers(row: list[str]) -> list[str]:
    return [normalize_header(cell) for cell in row]
