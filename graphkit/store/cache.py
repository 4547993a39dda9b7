"""The disk cache of what is read or computed from a dataset, such as its edges and fitted models.

Each revision (one loaded version of a dataset) has a directory, with one zip file per entry. Large
arrays are compressed files beside them, named by their content, so that entries share equal ones.
While a load is still writing a revision, its entries go to a staging directory, `REVISION.draft`.

All of it is safe to delete. A file's modification time is that of its last use, and the least
recently used files are evicted when the cache exceeds its size limit.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pandas as pd
lazy from filelock import FileLock

from graphkit.errors import GraphkitError
from graphkit.model.cache import Cache, CacheKey
from graphkit.utils import directories, filesystem, serialization

DEFAULT_LIMIT_GIGABYTES = 2

_NAME_LENGTH = 24  # Hexadecimal digits.
# Smaller arrays stay in their entry's file. The size of a data frame is its number of cells.
_MIN_SHARED_ARRAY_SIZE = 50_000
_COMPRESSION_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}
_PROCESS_START_TIME = time.time()


class DiskCache(Cache):
    """A cache that also writes the value of each persistent key to a zip file in `directory`.

    If a value contains another cached value, its file refers to that value's file by name, so the
    shared part is stored and loaded only once.
    """

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        self._size_limit = get_size_limit()
        self._value_by_entry_name: dict[str, Any] = {}
        self._entry_name_by_object_id: dict[int, str] = {}
        self._written_array_names: set[str] = set()

    def is_available(self, key: CacheKey[Any]) -> bool:
        entry_name = _compute_entry_name(key.identifier)
        return key in self or (self.directory / f"{entry_name}.zip").exists()

    def _load_or_compute[Value](self, key: CacheKey[Value], factory: Callable[[], Value]) -> Value:
        """Return the value in the file of `key`, or else call `factory` and write that file."""
        entry_name = _compute_entry_name(key.identifier)
        # A missing, corrupt or read-only cache is not an error: the value is computed instead.
        with suppress(Exception):
            return self._read_entry(entry_name)
        value = factory()
        with suppress(OSError, GraphkitError):
            self._write_entry(entry_name, value)
        _evict_files(self._size_limit)
        return value

    def _read_entry(self, entry_name: str) -> Any:
        """Return an entry's value, recursively reading the entries that its file refers to."""
        if entry_name in self._value_by_entry_name:
            return self._value_by_entry_name[entry_name]
        path = self._touch_file(f"{entry_name}.zip")
        value = serialization.read_archive(path, resolve_reference=self._resolve_reference)
        return self._register_entry(entry_name, value)

    def _resolve_reference(self, name: str) -> Any:
        """Invert `_make_reference`. Arrays are not shared in memory, as SciPy may sort in place."""
        if not name.endswith(".zst"):
            return self._read_entry(name)
        with zstd.open(self._touch_file(name)) as file:
            return serialization.read_array(cast(IO[bytes], file), name)

    def _touch_file(self, name: str) -> Path:
        """Return the path of the file `name`, and set its modification time to now."""
        path = self.directory / name
        with suppress(OSError):
            os.utime(path)
        return path

    def _write_entry(self, entry_name: str, value: object) -> None:
        # Only the owner may read the directory, because a dataset may be unpublished.
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filesystem.write_atomically(self.directory / f"{entry_name}.zip") as temporary_path:
            serialization.write_archive(value, temporary_path, get_reference=self._make_reference)
        self._register_entry(entry_name, value)

    def _make_reference(self, value: object) -> str | None:
        """Return the name of the entry that `value` is, or write it if it is a large array."""
        if entry_name := self._entry_name_by_object_id.get(id(value)):
            return entry_name
        if isinstance(value, np.ndarray | pd.DataFrame) and value.size >= _MIN_SHARED_ARRAY_SIZE:
            return self._write_array(value)
        return None

    def _write_array(self, array: Any) -> str:
        """Write `array` to a file that is named by its content, and return that name."""
        buffer = BytesIO()
        serialization.write_array(array, buffer)
        digest = hashlib.sha256(buffer.getbuffer()).hexdigest()[:_NAME_LENGTH]
        name = f"{digest}{serialization.get_array_suffix(array)}.zst"
        # A file of another process is written again, in case its corruption caused this write.
        if name not in self._written_array_names:
            with filesystem.write_atomically(self.directory / name) as temporary_path:
                content = zstd.compress(buffer.getbuffer(), options=_COMPRESSION_OPTIONS)
                temporary_path.write_bytes(content)
            self._written_array_names.add(name)
        return name

    def _register_entry[Value](self, entry_name: str, value: Value) -> Value:
        """Return `value`, or the equal one that another thread registered first."""
        value = self._value_by_entry_name.setdefault(entry_name, value)
        self._entry_name_by_object_id[id(value)] = entry_name
        return value


def get_revision_directory(revision: str) -> Path:
    return _get_root_directory() / revision


def delete_cache(revision: str) -> None:
    shutil.rmtree(get_revision_directory(revision), ignore_errors=True)


@contextmanager
def open_staging_cache(revision: str, is_stored: Callable[[], bool]) -> Iterator[DiskCache]:
    """Yield a cache for a revision that is still being written to Neo4j.

    On exit it becomes the revision's cache if `is_stored()` is true, and is deleted otherwise.
    """
    staging_directory = get_revision_directory(f"{revision}.draft")
    with ExitStack() as lock_stack:
        with suppress(OSError):
            lock_stack.enter_context(_create_staging_lock(staging_directory))
        try:
            yield DiskCache(staging_directory)
        finally:
            # The rename fails if another command has already cached something for the revision.
            with suppress(OSError, GraphkitError):
                if is_stored():
                    staging_directory.rename(get_revision_directory(revision))
            lock_stack.close()
            delete_staging_caches()


def delete_staging_caches() -> None:
    """Delete the staging caches of failed or killed loads, which may contain unpublished data."""
    # The pattern matches the directories `REVISION.draft` and their locks, `REVISION.draft.lock`.
    for path in _get_root_directory().glob("*.draft*"):
        staging_directory = path.with_name(path.name.removesuffix(".lock"))
        with suppress(OSError), _create_staging_lock(staging_directory) as lock:
            delete_cache(staging_directory.name)
            Path(lock.lock_file).unlink()


def get_size_limit() -> float:
    """Return GRAPHKIT_CACHE_GB or its default, in bytes."""
    value = os.environ.get("GRAPHKIT_CACHE_GB") or DEFAULT_LIMIT_GIGABYTES
    try:
        return float(value) * 1e9
    except ValueError as error:
        raise GraphkitError(f"GRAPHKIT_CACHE_GB must be a number, got '{value}'.") from error


def _evict_files(size_limit: float) -> None:
    """Delete the least recently used files until the rest have at most `size_limit` bytes.

    Files that were used since this process started are kept, so that one job never evicts its own.
    """
    statuses = {}
    for path in _get_root_directory().glob("*/*.z*"):
        with suppress(OSError):  # Another process may have deleted it.
            statuses[path] = path.stat()
    size = sum(status.st_size for status in statuses.values())
    for path, status in sorted(statuses.items(), key=lambda item: item[1].st_mtime):
        if size <= size_limit or status.st_mtime >= _PROCESS_START_TIME:
            return
        size -= status.st_size
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()  # It fails unless that was the last file.


def _get_root_directory() -> Path:
    return directories.get_cache_directory() / "datasets"


def _create_staging_lock(staging_directory: Path) -> Any:
    """Return a lock whose acquisition raises TimeoutError, an OSError, while a load holds it."""
    return FileLock(f"{staging_directory}.lock", timeout=0)


def _compute_entry_name(key_identifier: str) -> str:
    digest = hashlib.sha256(key_identifier.encode() + _compute_source_checksum()).hexdigest()
    return digest[:_NAME_LENGTH]


@cache
def _compute_source_checksum() -> bytes:
    """Return a digest of the package's source, so that a change of code invalidates every entry."""
    source_files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in source_files)).digest()
