"""The state of parsing one source, and the streaming and validation steps that readers share.

Every reader takes a `ParseContext`. A `Source` is one input, such as a file or an archive member,
and its *head* is its first lines, from which the layout is detected. A *taxon* is an NCBI Taxonomy
id, or 0 if it is unspecified.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from graphkit.errors import InputError
from graphkit.formats.core.cell_values import (
    MISSING_VALUES,
    SPREADSHEET_ERRORS,
    get_id_shape,
    normalize_headers,
)
from graphkit.formats.core.cells import COMMENT_PATTERN, CellBlock, detect_separator
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.source import Source
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.model.identifiers import get_equivalent_taxa, map_strains_to_species
from graphkit.utils.arrays import Indices, to_string_array
from graphkit.utils.escaping import escape_surrogates
from graphkit.utils.option_names import format_option
from graphkit.utils.parallel import get_thread_count, map_in_threads
from graphkit.utils.text import format_list

MAX_ROW_COUNT = 30_000_000
# A file may have this many rows whatever its size. Beyond that it may have one row per byte on
# disk, which stops a decompression bomb: real compressed files take three or more bytes per row.
BASE_ROW_LIMIT = 2_000_000
# The fraction of a file's rows that one species needs to be selected without `--taxon`.
_MIN_MAJORITY_SPECIES_FRACTION = 0.8
_MAX_SPLIT_THREAD_COUNT = 3
_HEADER_SEARCH_ROW_COUNT = 50
# A head of this length may be only part of the file.
_TRUNCATED_HEAD_CHARACTERS = 100_000
_MAX_ERROR_VALUE_CHARACTERS = 60
# In lower case. `n.d.` is "not determined".
_MISSING_NUMBERS = [*MISSING_VALUES, "#n/a", "n.d.", "nd"]
# Matches `3`, `-0.5`, `.5` and `1e-30`, but not `1,5`, `inf` or `0x1F`.
_NUMBER_PATTERN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
# Matches `1,234`, which may be 1234 or 1.234, but not `0,234` or `1,23`, which are decimals.
_AMBIGUOUS_COMMA_PATTERN = r"[1-9][0-9]{0,2},[0-9]{3}"

type RowPredicate = Callable[[list[str]], object]  # tests a row's cells; any truthy result passes


class ParseContext:
    """One pass over one source.

    A typical reader finds the first data line with `find_data_start`, streams the rows with
    `iter_frames`, passes each frame through `filter_species`, `drop_rows` and
    `raise_on_invalid_rows`, and joins the frames with `concat_chunks`.

    Attributes:
        source: The text to parse.
        options: The user's filters, resolved for this file.
        name_index: The protein names from the other files, which help to identify columns.
        is_export: Whether graphkit wrote the file, so that its layout is known and its ids are
            final.
        column_scope: The `FILE` for a suggested `--columns FILE:...`, or empty if the load has no
            other table that the option would apply to.
        sequence_ids: The ids of the load's only FASTA in their order, for a matrix of embeddings
            without ids. Empty if any record was dropped.
        parse_cache: Intermediate results, shared between the contexts of a file with several roles.
        role: The option of `load` that the source was passed to. `parse_source` sets it.
        statistics: Output: the counts of rows read, dropped and changed.
        taxon: Output: `options.taxon`, or else the species that `filter_species` selected.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions | None = None,
        name_index: NameIndex | None = None,
        is_export: bool = False,
        *,
        column_scope: str = "",
        sequence_ids: Sequence[str] = (),
        parse_cache: dict[str, Any] | None = None,
    ) -> None:
        self.source = source
        self.options = options or ReadOptions()
        self.name_index = NameIndex() if name_index is None else name_index
        self.is_export = is_export
        self.column_scope = column_scope
        self.sequence_ids = sequence_ids
        self.parse_cache = {} if parse_cache is None else parse_cache
        self.role = ""
        self.statistics = ParseStatistics(source.name)
        self.taxon = self.options.taxon
        self._row_counts_by_taxon: Counter[int] = Counter()

    @property
    def file_stem(self) -> str:
        """The base name without format and compression suffixes: `hits` for `data/hits.tsv.gz`."""
        base_name = escape_surrogates(Path(self.source.name).name)
        return re.sub(r"(?i)(\.[a-z][a-z0-9]{1,3})?(\.(gz|bz2|xz|zst))?$", "", base_name)

    @cached_property
    def separator(self) -> str:
        """The column separator. A space stands for any run of whitespace."""
        return detect_separator(self.source.head_text)

    @cached_property
    def head_rows(self) -> list[tuple[int, list[str]]]:
        """The line number and the cells of the first non-blank rows, including comments."""
        text = self.source.head_text
        may_be_truncated = len(text) > _TRUNCATED_HEAD_CHARACTERS
        if may_be_truncated and self.separator != "\t" and text.count('"') % 2:
            text = text[: text.rindex('"')]  # the head ends inside a quoted cell
        block = CellBlock.from_text(self.source.name, text, first_line=1, separator=self.separator)
        return list(block.iter_head_rows())

    def find_head_row(self, predicate: RowPredicate) -> tuple[int, list[str]] | None:
        """Return the first of `head_rows` whose cells satisfy `predicate`, or None."""
        return next(((line, row) for line, row in self.head_rows if predicate(row)), None)

    def find_data_start(self, is_data_row: RowPredicate) -> int:
        """Return the number of the first line after any title or header; 1 if no row matches.

        An earlier row whose first cell has the same sequence of letter and digit runs as that of
        the first matching row (RAD52 and CDC28) is malformed data, not a title. It is included, so
        that it is reported instead of skipped.
        """
        first_match = self.find_head_row(is_data_row)
        if not first_match:
            return 1
        match_line, match_cells = first_match
        id_shape = get_id_shape(match_cells[0])
        similar_row = self.find_head_row(
            lambda cells: len(cells) > 1 and get_id_shape(cells[0]) == id_shape
        )
        if not similar_row:
            return match_line
        similar_line, _ = similar_row
        return min(match_line, similar_line)

    def validate_header(self, expected_indices: Mapping[str, int]) -> None:
        """Raise if a header shows that the columns of a fixed-layout format have been moved.

        Args:
            expected_indices: The zero-based index of each column, by normalized header. A row
                with at least two of these headers is taken to be the file's header.
        """
        for line_number, row in self.head_rows[:_HEADER_SEARCH_ROW_COUNT]:
            headers = normalize_headers(row)
            present_headers = [header for header in expected_indices if header in headers]
            if len(present_headers) < 2:
                continue
            for header in present_headers:
                expected_index, actual_index = expected_indices[header], headers.index(header)
                if expected_index >= len(headers) or headers[expected_index] != header:
                    raise self.make_error(
                        f"'{row[actual_index]}' is not where {self.statistics.format} has it: it "
                        f"is column {actual_index + 1}, not {expected_index + 1}. Use the file as "
                        "it was downloaded, or write `edge-list:`, `term-table:` or `id-table:` "
                        "before its name.",
                        line_number,
                    )

    def iter_cell_blocks(self, first_line: int) -> Iterator[CellBlock]:
        """Yield the rows from `first_line` on in blocks, without blank rows and comments."""
        return self._map_cell_blocks(first_line, lambda cell_block: cell_block)

    def iter_frames(
        self, columns: Mapping[str, int], first_line: int, min_width: int = 0
    ) -> Iterator[pd.DataFrame]:
        """Yield the rows of `iter_cell_blocks` as tables of strings, indexed by line number.

        Args:
            columns: The zero-based index of each column to extract, by name. A further column,
                `width`, has each row's cell count.
            first_line: The number of the first line to read.
            min_width: The cell count below which a row is an error.
        """
        for frame in self._map_cell_blocks(first_line, lambda block: block.to_frame(columns)):
            self.raise_on_invalid_rows(
                frame,
                frame.width < min_width,
                f"{{width}} columns where {self.statistics.format} has at least {min_width}. "
                "Is the file cut short?",
            )
            yield frame

    def _map_cell_blocks[Result](
        self, first_line: int, convert: Callable[[CellBlock], Result]
    ) -> Iterator[Result]:
        """Split and `convert` the source's blocks on worker threads, and count their rows."""
        # An exported table has no comments, so an id in it may start with `#`.
        is_comment_free = self.is_export and self.source.name.endswith(".tsv")

        def parse_block(numbered_block: tuple[int, str]) -> tuple[int, Result]:
            block_start, text = numbered_block
            cell_block = CellBlock.from_text(self.source.name, text, block_start, self.separator)
            is_data = cell_block.line_numbers >= first_line
            if not is_comment_free:
                is_data &= ~_match_comments(cell_block.get_column(0))
            cell_block = cell_block.filter_rows(is_data)
            return len(cell_block.line_numbers), convert(cell_block)

        thread_count = min(get_thread_count(), _MAX_SPLIT_THREAD_COUNT)
        numbered_blocks = self.source.iter_numbered_blocks()
        for row_count, result in map_in_threads(parse_block, numbered_blocks, thread_count):
            self.statistics.rows += row_count
            yield result

    def concat_chunks(self, chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Consume and concatenate `chunks`, which must not be empty.

        Raises:
            InputError: As soon as the rows exceed a limit, or at the end if `filter_species` found
                no clear majority.
        """
        row_limit = max(self.source.byte_count, int(BASE_ROW_LIMIT * self.source.limit_fraction))
        frames, row_count = [], 0
        for chunk in chunks:
            frames.append(chunk)
            row_count += len(chunk)
            if row_count > MAX_ROW_COUNT:
                raise self.make_error(
                    f"more than the limit of {MAX_ROW_COUNT:,} rows would be kept. Filter it, for "
                    f"example with {format_option('min-score')}.",
                    int(chunk.index[-1]),
                )
            if row_count > row_limit:
                raise self.make_error(
                    f"it expands past the limit of {row_limit:,} rows for its size. If it is real "
                    "data, decompress it first.",
                    int(chunk.index[-1]),
                )
        self._validate_species_majority()
        return pd.concat(frames)

    def make_error(self, message: str, line_number: int | None = None) -> InputError:
        """Return an error that names this source. `message` starts in lower case."""
        return InputError(self.source.name, message, line_number)

    def raise_on_invalid_rows(self, rows: pd.DataFrame, mask: ArrayLike, message: str) -> None:
        """Raise an `InputError` for the first of `rows` in `mask`, if there is one.

        In `message`, each `{column}` is replaced by that row's value.
        """
        invalid_indices = np.flatnonzero(mask)
        if not invalid_indices.size:
            return
        row = rows.iloc[invalid_indices[0]]

        def format_value(placeholder: re.Match[str]) -> str:
            return str(row.get(placeholder[1], placeholder[0]))[:_MAX_ERROR_VALUE_CHARACTERS]

        line_number = int(rows.index[invalid_indices[0]])
        raise self.make_error(re.sub(r"\{(\w+)\}", format_value, message), line_number)

    def drop_rows(
        self, rows: pd.DataFrame, mask: ArrayLike, reason: str, *example_columns: str
    ) -> pd.DataFrame:
        """Return `rows` without those in `mask`, which `statistics` counts under `reason`."""
        return self.statistics.drop_rows(rows, mask, reason, *example_columns)

    def parse_numbers(self, rows: pd.DataFrame, column: str) -> pd.Series:
        """Return a column of strings as floats, with NaN for a missing value.

        Raises:
            InputError: If a cell is not a number, or its comma could separate thousands.
        """
        cells = rows[column]
        with suppress(pa.ArrowInvalid):  # fast path: every cell is a plain finite number
            floats = pc.cast(to_string_array(cells), pa.float64())
            values = floats.to_numpy(zero_copy_only=False, writable=True)
            if np.isfinite(values).all():
                return pd.Series(values, rows.index)

        # `raise_on_invalid_rows` replaces this with the invalid cell.
        placeholder = f"{{{column}}}"
        is_missing = cells.str.lower().isin(_MISSING_NUMBERS)
        has_ambiguous_comma = cells.str.fullmatch(_AMBIGUOUS_COMMA_PATTERN)
        self.raise_on_invalid_rows(
            rows,
            has_ambiguous_comma,
            f"is the comma in {column} '{placeholder}' a decimal? Use a point.",
        )
        cells = _normalize_numbers(cells)
        is_valid = is_missing | cells.str.fullmatch(_NUMBER_PATTERN)
        self.raise_on_invalid_rows(rows, ~is_valid, f"{column} '{placeholder}' is not a number.")
        return cells.mask(is_missing).astype("float64[pyarrow]").astype(float)

    def parse_species(self, cells: pd.Series) -> Indices:
        """Return each cell's taxon, with a strain mapped to its species; 0 if it has none."""
        return map_strains_to_species(_parse_taxa(cells))

    def filter_species(self, rows: pd.DataFrame, *taxon_columns: str) -> pd.DataFrame:
        """Return the rows in which every taxon is unspecified or equivalent to `taxon`.

        If `taxon` is None, it is set to the most frequent taxon of the first chunk that has any.
        The role `reference` (annotations to transfer by homology) inverts the filter, since those
        of the dataset's own species would leak the labels that are to be predicted.
        """
        # Shape: (column count, row count).
        taxa = np.array([_parse_taxa(rows[column]) for column in taxon_columns])
        if self.role == "reference":
            # Without `taxon`, -1 stands in for it, so that the unspecified taxa (0) do not match.
            dataset_taxa = get_equivalent_taxa(self.taxon or -1)
            is_dataset_species = np.isin(taxa, list(dataset_taxa)).any(axis=0)
            return self.drop_rows(
                rows, is_dataset_species, "the dataset's own species", *taxon_columns
            )
        if self.options.keep_all_species:
            return rows
        if self.options.taxon is None:
            self._count_taxa(taxa)
            if self.taxon is None and self._row_counts_by_taxon:
                self.taxon, _ = self._row_counts_by_taxon.most_common(1)[0]
        accepted_taxa = [0, *get_equivalent_taxa(self.taxon or 0)]
        is_selected = np.isin(taxa, accepted_taxa).all(axis=0)
        return self.drop_rows(rows, ~is_selected, "another species", *taxon_columns)

    def _count_taxa(self, taxa: Indices) -> None:
        """Count the rows whose taxa all agree, except for pseudo-taxa such as -1 (in vitro)."""
        is_single_taxon = (taxa == taxa[0]).all(axis=0)
        distinct_taxa, row_counts = np.unique(taxa[0, is_single_taxon], return_counts=True)
        for taxon, row_count in zip(distinct_taxa.tolist(), row_counts.tolist(), strict=True):
            if taxon > 0:
                self._row_counts_by_taxon[taxon] += row_count

    def _validate_species_majority(self) -> None:
        """Raise if `taxon` was inferred, and has too small a fraction of the counted rows."""
        row_counts = self._row_counts_by_taxon
        selected_count = sum(row_counts[taxon] for taxon in get_equivalent_taxa(self.taxon or 0))
        if selected_count < _MIN_MAJORITY_SPECIES_FRACTION * row_counts.total():
            species = [f"{taxon} ({count:,} rows)" for taxon, count in row_counts.most_common()]
            raise self.make_error(
                f"it contains several species: {format_list(species)}. Choose one with "
                f"{format_option('taxon')}."
            )


def _match_comments(first_cells: pa.Array) -> np.ndarray:
    """Return a mask of the comment rows: the vectorized form of `is_comment`."""
    has_prefix = pc.match_substring_regex(first_cells, f"^(?:{COMMENT_PATTERN})")
    is_spreadsheet_error = pc.is_in(first_cells, to_string_array(SPREADSHEET_ERRORS))
    return np.asarray(pc.and_not(has_prefix, is_spreadsheet_error), bool)


def _normalize_numbers(cells: pd.Series) -> pd.Series:
    """Rewrite decimal commas, Unicode's minus sign, infinity and percentages as plain numbers.

    Examples:
        >>> _normalize_numbers(pd.Series(["0,5", "-Inf", "5%", "12"])).tolist()
        ['0.5', '-1e30', '5e-2', '12']
    """
    cells = cells.str.replace(",", ".", regex=False).str.replace("\N{MINUS SIGN}", "-")
    cells = cells.str.replace(r"(?i)^([-+]?)inf$", r"\g<1>1e30", regex=True)
    return cells.str.replace(r"^([-+0-9.]+) ?%$", r"\1e-2", regex=True)


def _parse_taxa(cells: pd.Series) -> Indices:
    """Return the first integer in each cell, as in `taxon:4932|taxon:9606`; 0 if it has none."""
    codes, distinct_cells = pd.factorize(cells)
    matches = [re.search(r"-?[0-9]{1,9}", cell) for cell in distinct_cells]
    return np.array([int(match[0]) if match else 0 for match in matches], int)[codes]
