"""Splitting blocks of delimited text into rows of cells, with each row's line number.

A *block* is a string of complete lines, and a *cell* is one field of a row. Readers split a file
one block at a time, into Arrow arrays, so that no Python object is created per cell. Only quoted
text with a separator other than a tab goes through the `csv` module.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.errors import InputError
from graphkit.utils.arrays import Indices, Mask

# The start of a comment line, a Markdown code fence, or Excel's separator hint.
COMMENT_PATTERN = r"[#!]|```|sep=.?$"

_HEAD_LINE_COUNT = 1000
_SEPARATOR_SAMPLE_CHARACTERS = 200_000
# Text whose separator characters are part of a cell, and so must not count in `detect_separator`.
_EMBEDDED_SEPARATOR_PATTERN = (
    r'(?<=")[^"\n]*\t[^"\n]*(?="[,;\n])(?<!\t)'  # a quoted cell with a tab
    r"|\b(?:sp|tr|ref|gi)\|[\w.-]+\|?"  # sp|P00502|GSTA1_RAT
    r"|(?<=GO:[0-9]{7})[,;|] ?(?=GO:)"  # the comma in GO:0006281,GO:0006310
    r"|\{'[^{}\n]*\}"  # NetworkX's edge attributes: {'weight': 1, 'core': 0}
)
# Two or more spaces between values, as in `P1   P2`, but not after a separator, as in `P1,  P2`. A
# line with `_MIN_ALIGNMENT_GAP_COUNT` of them is space-aligned, even if it also has commas.
_ALIGNMENT_GAP_PATTERN = r"[^\s,;|] {2,}[^\s,;|]"
_MIN_ALIGNMENT_GAP_COUNT = 6
# In tab-separated text, a quoted cell with one or two tabs or line breaks, as spreadsheets write
# it: `"DNA<newline>repair"`. The lookarounds require the quotes to be at the cell's boundaries, so
# that a stray quote inside a cell does not match. The groups are the cell and the rest of its row.
_MULTILINE_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"\t\n]*[\t\n]){1,2}[^"\t\n]+)"(?![^\t\n])(.*)')


def detect_separator(head_text: str) -> str:
    r"""Return the column separator of the text that starts with `head_text`.

    It is a tab if any line has one, else whichever of `;`, `,` and `|` splits most lines, else a
    space, which stands for any run of whitespace.

    Examples:
        >>> detect_separator("RAD52;0,9\nRAD51;1\n")
        ';'
        >>> detect_separator("RAD52 GO:0006281,GO:0006310\n")
        ' '
    """
    sample = re.sub(_EMBEDDED_SEPARATOR_PATTERN, "", head_text[:_SEPARATOR_SAMPLE_CHARACTERS])
    lines = [line.strip() for line in sample.split("\n", _HEAD_LINE_COUNT)[:_HEAD_LINE_COUNT]]
    commented_header = lines[0] if lines[0].startswith("#") else ""
    lines = [line for line in lines if line and not re.match(COMMENT_PATTERN, line)]
    if any("\t" in line for line in lines):
        return "\t"
    if _is_space_aligned(lines):
        return " "

    split_line_counts = {separator: sum(separator in line for line in lines) for separator in ";,|"}

    def rank_separator(separator: str) -> tuple[int, int, bool]:
        """Return a sort key: the lines that it splits, then two criteria that break a tie."""
        # A character whose count varies between lines delimits a list inside a cell.
        has_constant_width = len({line.count(separator) for line in lines}) == 1
        return split_line_counts[separator], commented_header.count(separator), has_constant_width

    best_separator = max(split_line_counts, key=rank_separator)
    return best_separator if split_line_counts[best_separator] > len(lines) / 2 else " "


def split_lines(block: str) -> pa.Array:
    """Return the lines of `block` as Arrow strings, without their line breaks."""
    text = pa.array([block.removesuffix("\n")], pa.large_string())
    return pc.split_pattern(text, "\n").flatten()


@dataclass(frozen=True)
class CellBlock:
    """The non-blank rows of one block of text.

    Rows may differ in width. Every cell is a string: no types or missing values are inferred.

    Attributes:
        line_numbers: Each row's line number in the file, from 1.
        rows: An Arrow list array of raw cells, which `clean_cells` has yet to trim.
        has_quotes: Whether cells may still be enclosed in quotation marks.
    """

    line_numbers: Indices
    rows: pa.Array
    has_quotes: bool

    @classmethod
    def from_text(cls, file_name: str, block: str, first_line: int, separator: str) -> CellBlock:
        """Split `block`, which starts at line `first_line`. `file_name` is for error messages."""
        has_quotes = '"' in block
        if has_quotes and separator != "\t":
            line_numbers, rows = _parse_quoted_csv(file_name, block, first_line, separator)
            return cls(line_numbers, rows, has_quotes=False)

        if has_quotes:
            block = _MULTILINE_CELL.sub(_flatten_multiline_cell, block)
        lines = split_lines(block)
        content_lengths = pc.binary_length(pc.ascii_ltrim(lines, characters=f" \t{separator}"))
        has_content = pc.greater(content_lengths, 0)
        lines = lines.filter(has_content)
        if separator == " ":
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(lines, separator)
        return cls(first_line + np.flatnonzero(has_content), rows, has_quotes)

    @property
    def max_width(self) -> int:
        """The cell count of the widest row."""
        return pc.max(pc.list_value_length(self.rows)).as_py() or 0

    def get_column(self, index: int) -> pa.Array:
        """Return the cleaned cells of a zero-based column; empty for the rows that lack it."""
        # Arrow stores the cells of all rows in one array, and the start of each row as an offset.
        row_offsets = self.rows.offsets.to_numpy()
        cell_indices = row_offsets[:-1] + index
        is_past_row_end = cell_indices >= row_offsets[1:]
        cells = self.rows.values.take(pa.array(cell_indices, mask=is_past_row_end))
        return self.clean_cells(cells.fill_null(""))

    def to_frame(self, columns: Mapping[str, int]) -> pd.DataFrame:
        """Return a table indexed by line number.

        Args:
            columns: The zero-based index of each column to extract, by name. A further column,
                `width`, has each row's cell count.
        """
        frame = pd.DataFrame(
            {name: self.get_column(index).to_pandas() for name, index in columns.items()}
        )
        frame["width"] = pc.list_value_length(self.rows).to_numpy()
        return frame.set_axis(self.line_numbers)

    def filter_rows(self, mask: Mask) -> CellBlock:
        """Return the rows for which `mask` is true."""
        if mask.all():
            return self
        return CellBlock(self.line_numbers[mask], self.rows.filter(mask), self.has_quotes)

    def iter_head_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cleaned cells of each of the first rows."""
        rows = self.rows[:_HEAD_LINE_COUNT]
        line_numbers = self.line_numbers[:_HEAD_LINE_COUNT].tolist()
        widths = pc.list_value_length(rows).to_pylist()
        cells = iter(self.clean_cells(rows.flatten()).to_pylist())
        for line_number, width in zip(line_numbers, widths, strict=True):
            yield line_number, [next(cells) for _ in range(width)]

    def clean_cells(self, cells: pa.Array) -> pa.Array:
        """Return `cells` without outer whitespace, enclosing quotes, or an integer's `.0`."""
        cells = pc.utf8_trim_whitespace(cells)
        if pc.any(pc.ends_with(cells, ".0")).as_py():
            # pandas and R write an integer column that has a missing value as floats: 7157.0.
            cells = pc.replace_substring_regex(cells, r"^([0-9]+)\.0$", r"\1")
        if self.has_quotes and pc.any(pc.starts_with(cells, '"')).as_py():
            cells = _unquote_cells(cells)
        return cells


def _unquote_cells(cells: pa.Array) -> pa.Array:
    """Unquote only the fully quoted cells, since providers leave stray quotes in free text."""
    is_fully_quoted = pc.match_substring_regex(cells, r'^"([^"]|"")*"$')
    inner_text = pc.utf8_slice_codeunits(cells, start=1, stop=-1)
    unquoted_cells = pc.replace_substring(inner_text, pattern='""', replacement='"')
    return pc.if_else(is_fully_quoted, pc.utf8_trim_whitespace(unquoted_cells), cells)


def _is_space_aligned(lines: list[str]) -> bool:
    """Return whether most `lines` pad their columns with runs of spaces."""
    gap_counts = [len(re.findall(_ALIGNMENT_GAP_PATTERN, line)) for line in lines]
    aligned_line_count = sum(count >= _MIN_ALIGNMENT_GAP_COUNT for count in gap_counts)
    return aligned_line_count > len(lines) / 2


def _flatten_multiline_cell(match: re.Match[str]) -> str:
    """Return a match of `_MULTILINE_CELL` on one line, with spaces in the cell."""
    cell, rest_of_row = match.groups()
    # Blank lines replace the removed line breaks, so later rows keep their line numbers.
    return re.sub("[\t\n]", " ", cell) + rest_of_row + "\n" * cell.count("\n")


def _parse_quoted_csv(
    file_name: str, block: str, first_line: int, separator: str
) -> tuple[Indices, pa.Array]:
    """Return the line numbers and the unquoted cells of the non-blank rows, by CSV's rules."""
    unclosed_quote_message = "a quotation mark is never closed."
    reader = csv.reader(io.StringIO(block), delimiter=separator, skipinitialspace=True)
    line_numbers, rows = [], []
    line_number = first_line
    try:
        for row in reader:
            if any(row):
                line_numbers.append(line_number)
                rows.append(row)
            line_number = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(file_name, unclosed_quote_message, line_number) from error
    # The reader accepts an unclosed quote, and puts the rest of the block into the last cell.
    if rows and rows[-1][-1].endswith("\n") and block.count('"') % 2:
        raise InputError(file_name, unclosed_quote_message, line_numbers[-1])
    return np.array(line_numbers, int), pa.array(rows, pa.list_(pa.large_string()))
