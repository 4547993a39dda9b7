"""Files, archive members, workbook sheets and in-memory tables as uniform streams of text.

Every reader takes its input from a `Source`, which decompresses and decodes it and enforces the
size limits. `list_file_sources`, `make_table_source` and `make_text_source` create one.
"""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
from xopen import xopen
lazy from python_calamine import CalamineError, CalamineWorkbook

from graphkit.errors import InputError
from graphkit.utils.download import is_web_page
from graphkit.utils.escaping import SEPARATORS_TO_SPACES
from graphkit.utils.option_names import format_option

BLOCK_CHARACTERS = 4 << 20
_HEAD_CHARACTERS = 128 << 10
MAX_LINE_CHARACTERS = 16 << 20

# Limits against decompression bombs. Any file may expand to `BASE_CHARACTER_LIMIT`, and beyond
# that by `MAX_EXPANSION_RATIO`. Providers' files expand at most about 50-fold.
BASE_CHARACTER_LIMIT = 64 << 20
MAX_EXPANSION_RATIO = 500
MAX_EXPANDED_CHARACTERS = 500 << 30
MAX_ARCHIVE_MEMBERS = 1000
_MAX_WORKBOOK_BYTES = 1 << 30  # uncompressed

# The first four bytes of a file.
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ZIP_SIGNATURE = b"PK\x03\x04"
_ARRAY_FORMAT_BY_SIGNATURE = {b"\x89HDF": "hdf5", b"\x93NUM": "npy"}
# The members that identify a zip as an Office Open XML or OpenDocument file.
_WORKBOOK_MEMBER_NAMES = "[Content_Types].xml", "mimetype"
# Archive members to skip: `__MACOSX/a.tsv`, `.DS_Store`, `docs/README.txt` and `LICENSE`.
_NON_DATA_MEMBER_PATTERN = r"(?i)(^|/)(__MACOSX|\.|readme|licen[cs]e)"


@dataclass(frozen=True, eq=False)
class Source:
    """One input that can be read repeatedly.

    Attributes:
        name: The name for messages and the load summary.
        byte_count: The size before decompression, on which the expansion limits depend.
        open_binary: Opens a new stream of the bytes, which may be compressed.
        has_header: Whether the first row is known to be a header.
        limit_fraction: The fraction of the base limits that applies. An archive's members share
            them equally.
        column_labels: The column labels of an in-memory table.
        column_roles: The (role, label) pairs of the columns whose meaning is known in advance,
            such as `("a", "protein_a")` for the first protein of a graph's edges.
        array_format: `hdf5`, `npy` or `npz` for a binary file of arrays; empty for text.
    """

    name: str
    byte_count: int
    open_binary: Callable[[], IO[bytes]]
    has_header: bool = False
    limit_fraction: float = 1
    column_labels: tuple[str, ...] = ()
    column_roles: tuple[tuple[str, str], ...] = ()
    array_format: str = ""

    @cached_property
    def head_text(self) -> str:
        """The first complete lines, for format detection.

        Raises:
            InputError: If the source is binary, empty or a web page.
        """
        if self.array_format:
            raise InputError(
                self.name,
                f"this is a binary {self.array_format} file, which only "
                f"{format_option('embeddings')} takes.",
            )
        blocks = self.iter_numbered_blocks(_HEAD_CHARACTERS, allow_partial_line=True)
        _, text = next(blocks, (1, ""))
        if not text.strip():
            raise InputError(self.name, "the file is empty.")
        if is_web_page(text):
            raise InputError(
                self.name,
                "this is a web page, not data. The download probably failed; download it again.",
            )
        if "\0" in text:
            raise InputError(self.name, "this is not UTF-8 text. Save it as UTF-8, or as .xlsx.")
        return text

    def iter_blocks(self) -> Iterator[str]:
        """Yield the text in blocks of complete lines."""
        return (block for _, block in self.iter_numbered_blocks())

    def iter_numbered_blocks(
        self,
        block_characters: int = BLOCK_CHARACTERS,
        max_line_characters: int = MAX_LINE_CHARACTERS,
        allow_partial_line: bool = False,
    ) -> Iterator[tuple[int, str]]:
        """Yield the number of each block's first line, and the block's text.

        Args:
            block_characters: The length of a block before it is extended to the end of its line.
            max_line_characters: The maximum length of that extension.
            allow_partial_line: End the block at that maximum instead of raising.

        Raises:
            InputError: If the source is damaged, or a line or the decompressed text is too long.
        """
        character_limit = self._compute_character_limit()
        line_count = character_count = 0
        with self._open_text() as stream:
            while block := stream.read(block_characters):
                first_line = line_count + 1
                rest_of_line = stream.readline(max_line_characters)
                if len(rest_of_line) == max_line_characters and not allow_partial_line:
                    raise InputError(
                        self.name,
                        f"the line is longer than the limit of {max_line_characters:,} characters.",
                        first_line + block.count("\n"),
                    )
                block += rest_of_line
                line_count += block.count("\n")
                character_count += len(block)
                if character_count > character_limit:
                    raise InputError(
                        self.name,
                        f"it expands past the limit of {character_limit:,} characters for its "
                        "size.",
                        line_count,
                    )
                # Concatenated files contain byte order marks, and pasted text zero-width spaces.
                yield first_line, block.replace("\ufeff", "").replace("\u200b", "")

    def _compute_character_limit(self) -> int:
        """Return the maximum length of the decompressed text."""
        base_limit = int(BASE_CHARACTER_LIMIT * self.limit_fraction)
        expansion_limit = self.byte_count * MAX_EXPANSION_RATIO
        return min(max(expansion_limit, base_limit), MAX_EXPANDED_CHARACTERS)

    @contextmanager
    def _open_text(self) -> Iterator[IO[str]]:
        """Open the decompressed text, in which an invalid byte becomes U+FFFD."""
        try:
            with (
                self.open_binary() as binary_stream,
                xopen(binary_stream, threads=0, encoding="utf-8-sig", errors="replace") as stream,
            ):
                yield stream
        except InputError:
            raise
        except Exception as error:  # the decompressors have no common exception class
            raise _make_read_error(self.name, error) from error


def list_file_sources(path: Path, sheet_name: str | None = None) -> list[Source]:
    """Return the sources in a file: the members of a zip, one sheet of a workbook, or itself.

    The file's type is detected from its content, not its suffix.

    Args:
        path: The file.
        sheet_name: A workbook's sheet, or None if the workbook has only one that is not empty.
    """
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        members = _list_zip_members(path) if signature == _ZIP_SIGNATURE else []
    except (OSError, zipfile.BadZipFile) as error:
        raise _make_read_error(str(path), error) from error

    if members and all(member.filename.endswith(".npy") for member in members):
        return [_make_array_source(path, array_format="npz")]
    is_zipped_workbook = any(member.filename in _WORKBOOK_MEMBER_NAMES for member in members)
    if is_zipped_workbook or signature == _XLS_SIGNATURE:
        if sum(member.file_size for member in members) > _MAX_WORKBOOK_BYTES:
            raise InputError(str(path), "the workbook is too large. Save the sheet as text.")
        return [_make_sheet_source(path, sheet_name)]

    if sheet_name:
        raise InputError(str(path), f"it is not a workbook, so it has no sheet '{sheet_name}'.")
    if signature == _ZIP_SIGNATURE:
        return _make_member_sources(path, [member for member in members if _is_data_member(member)])
    if signature in _ARRAY_FORMAT_BY_SIGNATURE:
        return [_make_array_source(path, _ARRAY_FORMAT_BY_SIGNATURE[signature])]
    return [Source(str(path), path.stat().st_size, partial(_open_without_name, path))]


def make_table_source(table: Any) -> tuple[Source, str]:
    r"""Return a source for a DataFrame or a NetworkX graph, and the SHA-256 of its content.

    The content is tab-separated text. A graph has a row per edge, with its attributes and the
    columns `protein_a` and `protein_b`. A DataFrame's index becomes a column unless it is numeric
    and unnamed.

    Examples:
        >>> table = pd.DataFrame({"gene_id": [7157.0, np.nan]}, index=["TP53", "MDM2"])
        >>> source, _ = make_table_source(table)
        >>> source.head_text.splitlines()
        ['index\tgene_id', 'TP53\t7157', 'MDM2\t']
    """
    column_roles: tuple[tuple[str, str], ...] = ()
    if isinstance(table, pd.DataFrame):
        name = "table"
        index_has_data = not pd.api.types.is_numeric_dtype(table.index) or table.index.name
        if index_has_data:
            table = table.reset_index(allow_duplicates=True)
    else:
        name = str(table.graph.get("name") or "graph")
        column_roles = ("a", "protein_a"), ("b", "protein_b")
        table = _convert_graph_to_frame(table)

    # `convert_dtypes` makes a column of integral floats an integer column: 7157, not 7157.0.
    rows = table.convert_dtypes().astype("str").fillna("").to_numpy().tolist()
    has_header = not all(isinstance(label, int) for label in table.columns)
    if has_header:
        rows.insert(0, list(table.columns))
    content = _encode_tsv(rows)
    source = Source(
        name,
        len(content),
        partial(io.BytesIO, content),
        has_header=has_header,
        column_labels=tuple(map(str, table.columns)),
        column_roles=column_roles,
    )
    return source, hashlib.sha256(content).hexdigest()


def make_text_source(name: str, text: str) -> Source:
    return Source(name, len(text), lambda: io.BytesIO(text.encode()))


def _convert_graph_to_frame(graph: Any) -> pd.DataFrame:
    edges = [
        {**attributes, "protein_a": node_a, "protein_b": node_b}
        for node_a, node_b, attributes in graph.edges(data=True)
    ]
    return pd.DataFrame(edges, dtype=object)


def _make_array_source(path: Path, array_format: str) -> Source:
    return Source(
        str(path), path.stat().st_size, lambda: path.open("rb"), array_format=array_format
    )


def _open_without_name(path: Path) -> IO[bytes]:
    """Open `path` so that xopen detects the compression from the content, not the suffix.

    Browsers sometimes decompress a download and keep its `.gz`.
    """
    file = io.FileIO(path)
    file.name = ""
    return io.BufferedReader(file)


def _list_zip_members(path: Path) -> list[zipfile.ZipInfo]:
    with zipfile.ZipFile(path) as archive:
        return archive.infolist()


def _is_data_member(member: zipfile.ZipInfo) -> bool:
    return member.file_size > 0 and not re.search(_NON_DATA_MEMBER_PATTERN, member.filename)


def _make_member_sources(path: Path, members: list[zipfile.ZipInfo]) -> list[Source]:
    """Return a source for each of a zip's `members`, after checking for a decompression bomb."""
    if len(members) > MAX_ARCHIVE_MEMBERS:
        raise InputError(
            str(path),
            f"it has more than the limit of {MAX_ARCHIVE_MEMBERS:,} members: {len(members):,}.",
        )
    if sum(member.compress_size for member in members) > path.stat().st_size:
        raise InputError(str(path), "the archive is damaged: its members overlap.")
    return [
        Source(
            f"{path}/{member.filename}",
            member.compress_size,
            partial(_open_member, path, member),
            limit_fraction=1 / len(members),
        )
        for member in members
    ]


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    # The underlying file stays open until the member's stream is closed.
    with zipfile.ZipFile(path) as archive:
        return archive.open(member)


def _make_sheet_source(path: Path, sheet_name: str | None) -> Source:
    """Return a workbook's sheet as tab-separated text, with its row numbers as line numbers."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            }
            nonempty_names = [name for name, sheet in sheets.items() if sheet.height]
            selected_name = _select_sheet_name(path, nonempty_names, sheet_name)
            rows = sheets[selected_name].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise _make_read_error(str(path), error) from error
    # A workbook stores every number as a float, including gene ids.
    rows = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in rows
    ]
    content = _encode_tsv(rows)
    return Source(str(path), len(content), partial(io.BytesIO, content))


def _select_sheet_name(path: Path, nonempty_names: list[str], requested_name: str | None) -> str:
    """Return `requested_name`, or the name of the only non-empty sheet if it is None."""
    if not nonempty_names:
        raise InputError(str(path), "the workbook is empty.")
    matching_names = [name for name in nonempty_names if requested_name in (None, name)]
    if len(matching_names) != 1:
        raise InputError(
            str(path),
            f"choose one sheet, as in '{path}#NAME'. It has: {', '.join(nonempty_names)}.",
        )
    return matching_names[0]


def _encode_tsv(rows: list[list[Any]]) -> bytes:
    """Return `rows` as UTF-8 TSV. A tab or a line break inside a cell becomes a space."""
    lines = ("\t".join(str(cell).translate(SEPARATORS_TO_SPACES) for cell in row) for row in rows)
    return "\n".join(lines).encode()


def _make_read_error(source_name: str, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(source_name, f"cannot be read: {error.strerror}.")
    return InputError(
        source_name, f"the file is damaged or cut short ({error}). Download it again."
    )
