"""A delimited table: its sampled columns, their declared roles, and its filtered rows.

A reader of a format without fixed columns creates a `Table`, selects a column for each *role* (a
meaning, such as `protein` or `score`), and streams the rows with `iter_frames`. A role is
*declared* by the user's `--columns` option or by a *profile*, which describes a known tool's
export. The *generic* profile has common headers and matches every table. A *flag* is a boolean
column.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.core.cell_values import MISSING_VALUES, normalize_header
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.formats.tabular.column import FLAG_VALUES, HEAD_ROW_COUNT, Column
from graphkit.formats.tabular.header import NumberedRow, detect_header, has_row_names
from graphkit.formats.tabular.profile import find_columns, load_profiles
from graphkit.model.annotations import EVIDENCE_CODES
from graphkit.utils.text import format_list

# Every table accepts these: keep only the rows where a flag is true, drop those, or skip a column.
FLAG_ROLES = "include", "exclude", "ignore"
MAX_COLUMNS = 25_000
MAX_UNNAMED_COLUMNS = 2000
# The index of a pseudo-column that has one value on all rows, as from `--columns evidence=IEA`.
CONSTANT_COLUMN_INDEX = -1

_SAMPLE_SIZE = 1000  # the number of evenly spaced rows in a sample
_HEADER_PREFIX_LENGTH = 3  # the number of cells by which a repeated header is recognized
_MAX_TITLE_LENGTH = 40
_MAX_LISTED_TITLES = 3
_MAX_LISTED_COLUMNS = 8
_TRUE_PATTERN = "|".join(re.escape(value) for value, is_true in FLAG_VALUES.items() if is_true)
_MISSING_OR_FLAG_VALUES = MISSING_VALUES | FLAG_VALUES.keys()
_NO_DATA_MESSAGE = "the table has no data rows."

type RoleAssignment = dict[str, list[Column]]  # the columns of each role


class Table:
    r"""A source, parsed as a table with a header and a sample of each column.

    Attributes:
        context: The source, the user's options and the parse statistics.
        header: The cells of the header, or an empty list.
        first_data_line: The line number of the first data row.
        columns: A sample of every column.
        profiles: The matching profiles, with the generic one last. If one tool added columns to
            another's export, both tools match.
        user_roles: The roles that `--columns` assigns to columns of this table.

    Examples:
        >>> from graphkit.formats.core.source import make_text_source
        >>> text = "Hits of the screen\ngene,score\nRAD52,0.9\nRAD51,0.4\n"
        >>> table = Table(ParseContext(make_text_source("hits.csv", text)))
        >>> table.header, table.first_data_line
        (['gene', 'score'], 3)
        >>> table.find_column("score").cells
        ['0.9', '0.4']
    """

    def __init__(
        self,
        context: ParseContext,
        roles: Collection[str] = (),
        is_ragged: bool = False,
        field_names: list[str] | None = None,
    ) -> None:
        """Locate the header, sample the columns and match the profiles.

        Args:
            context: The source and the user's options.
            roles: The roles of `--columns` that the reader accepts, in addition to `FLAG_ROLES`.
            is_ragged: Whether later rows may have more columns than the first ones.
            field_names: The header, if the format declares it elsewhere than in a header row.

        Raises:
            InputError: If the table has no data rows, or more than `MAX_COLUMNS` columns.
        """
        self.context = context
        self._accepted_roles = {*roles, *FLAG_ROLES}
        titles, header_row, data_rows = detect_header(context)
        header_line, self._raw_header = header_row or (None, [])
        if not data_rows:
            raise context.make_error(_NO_DATA_MESSAGE, header_line)
        self.first_data_line = data_rows[0][0]
        self.header = field_names or _align_header(self._raw_header, data_rows)
        if len(self.header) > MAX_COLUMNS:
            raise context.make_error(
                f"the table has {len(self.header):,} columns, more than the limit of "
                f"{MAX_COLUMNS:,}."
            )

        sample, self.columns = self._sample_columns(is_ragged)
        if self._has_unnamed_row_numbers():
            self.columns[0] = replace(self.columns[0], header="row number")
        self.profiles = [
            profile for profile in load_profiles() if profile.match_table(self.columns)
        ]
        self.user_roles = self._resolve_user_roles()
        self._remove_filtered_rows_from_sample(sample)
        if titles:
            self._record_titles(titles)

    @property
    def has_tool_profile(self) -> bool:
        """Whether the table is recognized as the export of a known tool."""
        return len(self.profiles) > 1  # the generic profile always matches

    @cached_property
    def unassigned_columns(self) -> list[Column]:
        """The columns that `--columns` does not assign and that no profile ignores."""
        excluded_columns = list_assigned_columns(self.user_roles)
        for profile in self.profiles:
            if "ignore" in profile.columns:
                excluded_columns += find_columns(profile.columns["ignore"], self.columns)
        return [column for column in self.columns if column not in excluded_columns]

    @property
    def exclusion_patterns(self) -> dict[Column, str]:
        """By column, the profiles' regular expression for the cells whose rows are dropped."""
        if self.context.is_export:
            return {}
        patterns: dict[Column, list[str]] = {}
        for column, pattern in self._iter_profile_exclusions():
            patterns.setdefault(column, []).append(pattern)
        # One of these roles from the user disables the profiles' rules for that column.
        for overriding_role in "include", "ignore", "type":
            for column in self.user_roles.get(overriding_role, ()):
                patterns.pop(column, None)
        return {column: "|".join(alternatives) for column, alternatives in patterns.items()}

    def get_columns(self, role: str, use_generic: bool = True) -> list[Column]:
        """Return the columns of `role` by `--columns`, or else by the first profile that has any.

        Args:
            role: The role to look up.
            use_generic: Whether to fall back on the generic profile's header patterns.
        """
        if role in self.user_roles:
            return self.user_roles[role]
        for profile in self.profiles:
            if role not in profile.columns or (profile.is_generic and not use_generic):
                continue
            if columns := find_columns(profile.columns[role], self.unassigned_columns):
                return columns
        return []

    def get_declared_columns(self, role: str) -> list[Column]:
        """Return the columns that `--columns` or a tool's profile assigns to `role`."""
        return self.get_columns(role, use_generic=False)

    def get_first_columns(self, *roles: str) -> RoleAssignment:
        """Return the preferred column of each of `roles` that has one."""
        return {role: columns[:1] for role in roles if (columns := self.get_columns(role))}

    def find_column(self, name: str) -> Column | None:
        """Return the column that `name` refers to, or None.

        Args:
            name: The label of a DataFrame's column, a 1-based column number, or a header.

        Raises:
            InputError: If several headers match `name`.
        """
        labels = self.context.source.column_labels
        if name in labels:
            return self.columns[labels.index(name)]
        normalized_name = normalize_header(name)
        if normalized_name.isdecimal() and 0 < int(normalized_name) <= len(self.columns):
            return self.columns[int(normalized_name) - 1]
        matches = self._match_headers(name)
        if len(matches) > 1:
            numbers = " or ".join(str(column.index + 1) for column in matches)
            raise self.context.make_error(
                f"several columns have the header '{name}'. Use the column number {numbers}."
            )
        return matches[0] if matches else None

    def make_constant_column(self, value: str) -> Column:
        """Return a pseudo-column that has `value` on every row. The value is its `header`."""
        return Column(
            CONSTANT_COLUMN_INDEX, header=value, cells=[], name_index=self.context.name_index
        )

    def format_column(self, column: Column) -> str:
        """Return a name that `find_column` resolves to `column` and that needs no escaping."""
        if column.index == CONSTANT_COLUMN_INDEX:
            return column.header
        labels = self.context.source.column_labels
        if labels and labels[column.index].isdecimal():
            return labels[column.index]
        # Punctuation other than `_`, `.` and `-` is removed: `Score (A/B)` gives `Score A B`.
        words = re.findall(r"[\w.-]+", column.header.replace("'", ""))
        name = " ".join(words).strip("- ")
        # A name without a letter would be parsed as a column number, and `a` or `b` as a role.
        is_valid_name = re.search(r"[^\W\d_]", name) and name not in ("a", "b")
        if is_valid_name and self._match_headers(name) == [column]:
            return name
        return str(column.index + 1)

    def record_roles(self, roles: Mapping[str, Sequence[Column]]) -> None:
        """Add the column of each role, and the matching tools, to the notes of the load summary."""
        filter_roles = {role: self.user_roles.get(role, []) for role in ("include", "exclude")}
        notes = self.context.statistics.notes
        notes.append(self._format_roles({**roles, **filter_roles}))
        if self.has_tool_profile:
            tool_names = [profile.name for profile in self.profiles if not profile.is_generic]
            notes.append(f"recognised as an export of {' and '.join(tool_names)}")

    def iter_cells(self) -> Iterator[CellBlock]:
        """Yield blocks of data rows, without those that a profile, `include` or `exclude` drops."""
        exclusion_patterns = self.exclusion_patterns
        for block in self._iter_data_blocks(self.context):
            yield self._filter_rows(block, exclusion_patterns, self.context.statistics)

    def iter_frames(self, roles: RoleAssignment) -> Iterator[pd.DataFrame]:
        """Yield the blocks of `iter_cells` as frames of strings, indexed by line number.

        Each role's first column is named by the role. `width` has each row's cell count.
        """
        indices = {role: columns[0].index for role, columns in roles.items() if columns}
        return (block.to_frame(indices) for block in self.iter_cells())

    def _iter_data_blocks(self, context: ParseContext) -> Iterator[CellBlock]:
        """Yield blocks of data rows, without the headers that concatenated files repeat."""
        header_prefix = self._raw_header[:_HEADER_PREFIX_LENGTH]
        prefix_indices = {str(index): index for index in range(len(header_prefix))}
        for block in context.iter_cell_blocks(self.first_data_line):
            if header_prefix:
                frame = block.to_frame(prefix_indices)
                is_header = (frame.drop(columns="width") == header_prefix).all(axis=1).to_numpy()
                context.drop_rows(frame, is_header, reason="the header again")
                block = block.filter_rows(~is_header)
            yield block

    def _filter_rows(
        self, block: CellBlock, exclusion_patterns: dict[Column, str], statistics: ParseStatistics
    ) -> CellBlock:
        """Apply `exclusion_patterns` and the user's flags, and count drops in `statistics`."""
        include_columns = self.user_roles.get("include", [])
        flag_columns = self.user_roles.get("exclude", []) + include_columns
        patterns = exclusion_patterns | dict.fromkeys(flag_columns, _TRUE_PATTERN)
        for column, pattern in patterns.items():
            frame = block.to_frame({"value": column.index})
            is_match = frame.value.str.fullmatch(f"(?i:{pattern})")
            if column in include_columns:
                is_dropped, reason = ~is_match, f"not marked under {column}"
            else:
                is_dropped, reason = is_match, f"marked under {column}"
            statistics.drop_rows(frame, is_dropped, reason)
            block = block.filter_rows(~is_dropped.to_numpy())
        return block

    def _iter_profile_exclusions(self) -> Iterator[tuple[Column, str]]:
        """Yield a column and a cell pattern for each exclusion rule of the matching profiles."""
        for profile in reversed(self.profiles):
            rules = list(profile.exclude.items())
            if not self.context.options.keep_non_physical:
                rules += profile.not_physical.items()
            for header_pattern, cell_pattern in rules:
                for column in find_columns(header_pattern, self.columns):
                    yield column, cell_pattern
            for header_pattern, cell_pattern in profile.exclude_names.items():
                for column in find_columns(header_pattern, self.columns):
                    if column.cell_type in ("name", "text"):
                        yield column, cell_pattern

    def _sample_columns(self, is_ragged: bool) -> tuple[CellBlock, list[Column]]:
        """Return a sample of the rows of the first block, and its columns.

        Empty and boolean columns also collect their distinct cells from the whole table, because
        the few rows that such a column marks are often sorted to the end.
        """
        context = self.context
        # A separate context keeps this pass out of the parse statistics.
        scan_context = ParseContext(
            context.source, context.options, context.name_index, context.is_export
        )
        columns: list[Column] = []
        for block in self._iter_data_blocks(scan_context):
            if not len(block.line_numbers):
                continue
            if not columns:
                sample = _sample_rows(block)
            column_count = max(len(self.header), min(block.max_width, MAX_UNNAMED_COLUMNS))
            columns += [
                self._make_column(sample, index) for index in range(len(columns), column_count)
            ]
            flag_columns = list(filter(_is_empty_or_flag, columns))
            needs_full_scan = is_ragged or (flag_columns and not context.is_export)
            if not needs_full_scan:
                break
            for column in flag_columns:
                _collect_unsampled_cells(column, block)
        if not columns:
            raise context.make_error(_NO_DATA_MESSAGE, self.first_data_line)
        return sample, columns

    def _make_column(self, sample: CellBlock, index: int) -> Column:
        """Return the sampled column at `index`, with any comment marker removed from its header."""
        header = self.header[index].lstrip("#! ") if index < len(self.header) else ""
        return Column(index, header, sample.get_column(index).to_pylist(), self.context.name_index)

    def _remove_filtered_rows_from_sample(self, sample: CellBlock) -> None:
        """Keep the rows that will be dropped from influencing the inference of roles."""
        discarded_statistics = ParseStatistics(file="")
        filtered_sample = self._filter_rows(sample, self.exclusion_patterns, discarded_statistics)
        is_retained = np.isin(sample.line_numbers, filtered_sample.line_numbers)
        if is_retained.any() and not is_retained.all():
            self.columns = [
                replace(column, cells=list(compress(column.cells, is_retained)))
                for column in self.columns
            ]
            self.user_roles = self._resolve_user_roles()  # columns compare by identity

    def _has_unnamed_row_numbers(self) -> bool:
        """Return whether the first column is the index that R or pandas writes without a header.

        After filtering or sorting, such an index is no longer consecutive.
        """
        first_column, *other_columns = self.columns
        is_unnamed_index = (
            self.header
            and not first_column.header
            and first_column.cell_type == "integer"
            and len(first_column.distinct_values) == len(first_column.cells)
        )
        if not is_unnamed_index:
            return False
        # The integers may be gene ids, unless two other columns can supply a row's ids.
        id_column_count = sum(
            column.cell_type in ("name", "term", "integer") and not column.is_count
            for column in other_columns
        )
        return id_column_count > 1

    def _resolve_user_roles(self) -> RoleAssignment:
        """Return the roles of `--columns` that the reader accepts and whose columns exist."""
        context = self.context
        names_by_role = dict([*context.source.column_roles, *context.options.columns])
        roles = {}
        for role, name in names_by_role.items():
            if role in self._accepted_roles and (columns := self._resolve_columns(role, name)):
                roles[role] = columns
                context.statistics.applied_options.add(f"{role}={name}")
        return roles

    def _resolve_columns(self, role: str, name: str) -> list[Column]:
        """Return the columns of `name`: one column, several joined by `+`, or an evidence code."""
        if column := self.find_column(name):
            return [column]
        parts = name.split("+")
        columns = [column for part in parts if (column := self.find_column(part))]
        if len(columns) == len(parts):
            return columns
        if role == "evidence" and name.upper() in EVIDENCE_CODES:
            return [self.make_constant_column(name.upper())]
        return []

    def _match_headers(self, name: str) -> list[Column]:
        """Return the columns whose header equals `name`, exactly if any does, else normalized."""
        normalized_name = normalize_header(name)
        if not normalized_name:
            return []
        matches = [
            column
            for column in self.columns
            if normalized_name in (normalize_header(column.header), column.normalized_header)
        ]
        exact_matches = [column for column in matches if column.header == name]
        return exact_matches or matches

    def _format_roles(self, roles: Mapping[str, Sequence[Column]]) -> str:
        """Return a note such as `columns: a = Bait, b = Prey; not used: Score`."""
        assignments = [
            f"{role} = {' + '.join(map(str, columns))}"
            for role, columns in roles.items()
            if columns
        ]
        note = f"{'columns' if self.header else 'no header'}: {', '.join(assignments)}"
        used_columns = set(list_assigned_columns(roles))
        unused_columns = [
            column for column in self.columns if column not in used_columns and column.values
        ]
        if unused_columns:
            note += f"; not used: {format_list(unused_columns, _MAX_LISTED_COLUMNS)}"
        return note

    def _record_titles(self, titles: list[NumberedRow]) -> None:
        """Add a note on the skipped rows above the header to the load summary."""
        descriptions = [
            f"line {line} ({' '.join(cells).strip()[:_MAX_TITLE_LENGTH]})" for line, cells in titles
        ]
        note = f"passed over as a title: {format_list(descriptions, _MAX_LISTED_TITLES)}"
        self.context.statistics.notes.append(note)


def list_assigned_columns(roles: Mapping[str, Sequence[Column]]) -> list[Column]:
    """Return the columns of all `roles` in one list."""
    return [column for columns in roles.values() for column in columns]


def _align_header(header: list[str], data_rows: list[NumberedRow]) -> list[str]:
    """Return `header`, with an empty first cell added if the rows start with R's row names."""
    rows = [cells for _, cells in data_rows if cells != header]
    return ["", *header] if header and has_row_names(header, rows) else header


def _sample_rows(block: CellBlock) -> CellBlock:
    """Return the first rows and evenly spaced later ones, since a sorted table's head is biased."""
    row_count = len(block.line_numbers)
    is_sampled = np.arange(row_count) < HEAD_ROW_COUNT
    is_sampled[np.linspace(0, row_count - 1, _SAMPLE_SIZE).round().astype(int)] = True
    return block.filter_rows(is_sampled)


def _is_empty_or_flag(column: Column) -> bool:
    # This avoids `cell_type`, whose cached value would miss the cells that are collected later.
    cells = column.cells + column.unsampled_cells
    return all(cell.lower() in _MISSING_OR_FLAG_VALUES for cell in cells)


def _collect_unsampled_cells(column: Column, block: CellBlock) -> None:
    """Append the new distinct cells of `column` in `block` to its `unsampled_cells`."""
    distinct_cells = pc.unique(block.get_column(column.index))[:_SAMPLE_SIZE].to_pylist()
    new_cells = set(distinct_cells).difference(column.cells, column.unsampled_cells)
    column.unsampled_cells.extend(sorted(new_cells))
