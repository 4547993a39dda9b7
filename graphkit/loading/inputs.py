"""The types that pass between the steps of a load: files, and the tables read from them.

An `InputFile` is an opened input that is not parsed yet. Parsing yields an `InputTable` for each of
its text streams, and a `FileEntry` is the description of it that is stored with the dataset. Each
has a *role*: the argument of `load` that it was passed as, such as `network`.
"""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pandas as pd

from graphkit.errors import GraphkitError, InputError
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.core.source import Source, list_file_sources, make_table_source
from graphkit.formats.core.statistics import ParseStatistics, format_parse_statistics
from graphkit.formats.networks.string_db import STRING_CHANNELS
from graphkit.loading.recipes import RecipeEntry, is_url, split_format_prefix
from graphkit.utils import download
from graphkit.utils.text import strip_url_secrets
from graphkit.utils.urls import redact_url

# An element of `DatasetMetadata.files`. `InputFile.to_entry` sets role, name, url, checksum,
# format, options and is_optional. Parsing adds release and read_as (the detected format), and also
# ontology (its checksum) for annotations, providers (their indices) for a network, and
# profile_names (those of its networks) for profiles.
type FileEntry = dict[str, Any]


class FileKey(NamedTuple):
    """Identifies an input by its content, whatever its name or location."""

    role: str
    checksum: str
    fragment: str  # the sheet or STRING channel after `#`

    @classmethod
    def from_entry(cls, entry: FileEntry) -> FileKey:
        """Return the key of a stored file.

        Examples:
            >>> FileKey.from_entry({"role": "network", "checksum": "9f2", "name": "a.xlsx#Hits"})
            FileKey(role='network', checksum='9f2', fragment='Hits')
        """
        _, _, fragment = entry["name"].partition("#")
        return cls(entry["role"], entry["checksum"], fragment)


@dataclass(frozen=True, eq=False)
class InputFile:
    """A local file, a downloaded file or an in-memory table, in one role.

    Attributes:
        role: The argument that it was passed as.
        name: Its file name, or its URL without credentials and query; then any `#fragment`.
        checksum: The SHA-256 of its content.
        sources: Its text streams: one, or one for each member of an archive.
        format: The format that the user stated, or None to detect it.
        is_export: `export` wrote the file, so its layout is known and its ids are final.
        channel: The STRING channel that `FILE#coexpression` selects.
        url: The redacted URL, or "" if it was not downloaded.
        is_optional: The load continues if the file cannot be downloaded or parsed.
        edges: For a network that the caller has built, its rows. It then has no `sources`.
    """

    role: str
    name: str
    checksum: str
    sources: list[Source]
    format: str | None = None
    is_export: bool = False
    channel: str = ""
    url: str = ""
    is_optional: bool = False
    edges: ParsedTable | None = None

    @classmethod
    def from_argument(cls, role: str, argument: Any, cleanup: ExitStack) -> InputFile:
        """Open an input, downloading it if it is a URL.

        Args:
            role: The name of the argument.
            argument: A path, URL, `RecipeEntry`, DataFrame, graph, `Source` or `InputFile`.
            cleanup: Deletes temporary files on exit. The result is readable until then.
        """
        match argument:
            case InputFile():
                return argument
            case Source():
                return cls(role, argument.name, checksum="", sources=[argument])
            case RecipeEntry():
                return _open_location(role, argument, cleanup)
            case str():
                return _open_location(role, RecipeEntry(argument), cleanup)
        if isinstance(argument, pd.DataFrame) or hasattr(argument, "edges"):  # a NetworkX graph
            source, checksum = make_table_source(argument)
            return cls(role, source.name, checksum, [source])
        raise GraphkitError(
            f"{role} takes paths, URLs, DataFrames or NetworkX graphs, "
            f"not a {type(argument).__name__}."
        )

    @property
    def key(self) -> FileKey:
        _, _, fragment = self.name.partition("#")
        return FileKey(self.role, self.checksum, fragment)

    def to_entry(self, options: dict[str, Any]) -> FileEntry:
        """Return the metadata to store for this file, with the `options` it is parsed with."""
        return {
            "role": self.role,
            "name": self.name,
            "url": self.url,
            "checksum": self.checksum,
            "format": self.format or "",
            "options": options,
            "is_optional": self.is_optional,
        }


@dataclass(frozen=True, eq=False)
class InputTable:
    """The rows that one source, a screen or a stored dataset contributes in one role.

    Attributes:
        role: The argument of `load` that the rows belong to.
        statistics: The counts of rows read, changed and dropped. Later steps add to them.
        content: An `Ontology` for the role `ontology`, and otherwise a `ParsedTable`.
        file: The file that the rows are from, or None if they are from a stored dataset.
        provider_indices: For a network, the stored index of each value in its `provider` column.
            `merge_observations` fills it.
        profile_names: For profiles, the name of the network that `build_profile_observations` made.
    """

    role: str
    statistics: ParseStatistics
    content: Any
    file: InputFile | None = None
    provider_indices: dict[str, int] = field(default_factory=dict)
    profile_names: set[str] = field(default_factory=set)

    @property
    def rows(self) -> pd.DataFrame:
        return self.content.rows

    @property
    def genes(self) -> list[GeneRecord]:
        return self.content.genes

    @property
    def is_stored(self) -> bool:
        """Whether the rows are those of a stored dataset."""
        return self.file is None

    @property
    def is_new(self) -> bool:
        """Whether its identifiers still need mapping. Stored and exported ones are final."""
        return self.file is not None and not self.file.is_export


def select_tables(tables: Sequence[InputTable], *roles: str) -> list[InputTable]:
    """Return the tables that have one of `roles`, in the order of `roles`."""
    return [table for role in roles for table in tables if table.role == role]


def select_entries(entries: Iterable[FileEntry], role: str) -> list[FileEntry]:
    """Return the file entries that have `role`."""
    return [entry for entry in entries if entry["role"] == role]


def validate_has_rows(tables: list[InputTable], noun: str, row_count: int | None = None) -> None:
    """Raise an error that shows the statistics of `tables` if no row of them remains.

    Args:
        tables: The tables of one role.
        noun: What a row is called in the message.
        row_count: The number of remaining rows; by default that of `tables`.
    """
    if row_count is None:
        row_count = sum(len(table.rows) for table in tables)
    if not row_count:
        statistics = [format_parse_statistics(table.statistics) for table in tables]
        raise GraphkitError("\n".join([f"No {noun} is left to load.", *statistics]))


def _open_location(role: str, entry: RecipeEntry, cleanup: ExitStack) -> InputFile:
    """Open `[FORMAT:]PATH_OR_URL[#FRAGMENT]`, where the fragment is a sheet or a STRING channel."""
    format_name, location = split_format_prefix(entry.location)
    fragment = url = ""
    if is_url(location):
        url = redact_url(location)
        location, _, fragment = location.partition("#")
        fragment = unquote(fragment)
        path, name = download.download_cached(location), strip_url_secrets(location)
    else:
        # The `#` starts a fragment only if it is not part of an existing file's name.
        if "#" in location and not Path(location).exists():
            location, _, fragment = location.rpartition("#")
        path = _copy_if_pipe(Path(location).expanduser(), cleanup)
        name = path.name

    # An Excel workbook is a zip file. Its fragment is a sheet, even one named like a channel.
    is_channel = fragment.lower() in STRING_CHANNELS and not zipfile.is_zipfile(path)
    sheet = fragment if fragment and not is_channel else None
    sources = list_file_sources(path, sheet)
    if not sources:
        raise InputError(name, "the archive contains no data.")
    return InputFile(
        role=role,
        name=f"{name}#{fragment}" if fragment else name,
        checksum=download.compute_sha256(path),
        sources=sources,
        format=format_name,
        is_export=entry.is_export,
        channel=fragment if is_channel else "",
        url=url,
    )


def _copy_if_pipe(path: Path, cleanup: ExitStack) -> Path:
    """Return a path that can be read repeatedly: `path`, or a temporary copy of a pipe."""
    if not path.is_fifo():
        return path
    copy_path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / path.name
    with path.open("rb") as pipe, copy_path.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return copy_path
