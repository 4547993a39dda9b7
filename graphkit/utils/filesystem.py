"""Atomic writes of files and directories, and validation of output paths.

A command calls `validate_output` before its work, and `write_atomically` after it. The output is
created in a temporary staging directory and then renamed. An output directory also has a manifest,
which lists the files of each run (one call of a command), so that no other file is overwritten.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import SoftFileLock

from graphkit.errors import GraphkitError
from graphkit.utils import provenance
from graphkit.utils.escaping import escape_surrogates
from graphkit.utils.signals import interrupt_on_termination
lazy from graphkit.utils import manifest
lazy from graphkit.utils.download import compute_sha256
lazy from graphkit.utils.parallel import run_in_background

PathLike = str | os.PathLike[str]
_LOCK_TIMEOUT_SECONDS = 60


def validate_output(
    output: PathLike | None, *inputs: object, file_patterns: Iterable[str] = ()
) -> None:
    """Check that `output` can be written, before a command starts its work.

    Args:
        output: The file or directory to write, or None if there is none.
        inputs: The command's input arguments. Those that are not paths are ignored.
        file_patterns: If `output` is a directory, glob patterns for the files to write in it.

    Raises:
        GraphkitError: `output` is not writable, or would overwrite an input. In a directory, also
            if it would overwrite any file other than graphkit's own unmodified output.
    """
    if output is None:
        return
    path = Path(output).expanduser()
    if _is_stream(path):
        return
    patterns = list(file_patterns)
    is_directory = bool(patterns)
    with _report_write_errors(path):
        targets = [path]
        if is_directory:
            targets = [file for pattern in patterns for file in path.glob(pattern)]
        for target in targets:
            if _refers_to_file(inputs, target):
                raise GraphkitError(f"{target} is an input of this command. Choose another output.")
            if target.is_dir():
                raise GraphkitError(f"Cannot write {target}: it is a directory.")

        path = path.resolve()
        _probe_write_access(path, is_directory)
        if is_directory and targets:
            with _lock_directory(path):
                manifest.check_replaceable(path, filter(os.path.lexists, targets))


def write_text(path: PathLike, chunks: Iterable[str]) -> None:
    """Write the concatenated `chunks` to `path` atomically, as UTF-8 with Unix line endings."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.writelines(map(escape_surrogates, chunks))


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and move what the block creates there to `path` if it succeeds.

    The block may create a file, or a directory of files, which are merged into an existing one.
    A device or a pipe cannot be replaced, so it is yielded itself.

    Raises:
        GraphkitError: In place of any OSError.
    """
    path = Path(path).expanduser()
    if _is_stream(path):
        yield path
        return
    with _report_write_errors(path):
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Stage inside an existing directory: it may be a mount point, or have a read-only parent.
        with _create_staging_directory(path if path.is_dir() else path.parent) as staging_directory:
            temporary_path = staging_directory / (path.name or "output")
            yield temporary_path
            if temporary_path.is_dir():
                _merge_directory_uninterruptibly(temporary_path, path)
            else:
                _replace_file(temporary_path, path)


def _probe_write_access(path: Path, is_directory: bool) -> None:
    """Attempt a write near `path`, because permission bits do not show a read-only file system."""
    ancestors = [path, *path.parents] if is_directory else path.parents
    nearest_existing = next(filter(os.path.lexists, ancestors))
    with _create_staging_directory(nearest_existing) as staging_directory:
        (staging_directory / (path.name or "probe")).touch()


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _refers_to_file(argument: object, path: Path) -> bool:
    """Return whether `argument`, a location `[FORMAT:]PATH[#SHEET]` or a list, names `path`."""
    if isinstance(argument, list | tuple):
        return any(_refers_to_file(item, path) for item in argument)
    if not isinstance(argument, str | os.PathLike):
        return False
    # A colon or a hash sign may also be part of the file name, so try each interpretation.
    location = os.fspath(argument)
    candidates = {location, location.partition(":")[2]}
    candidates |= {candidate.rpartition("#")[0] for candidate in candidates}
    for candidate in candidates - {""}:
        with suppress(OSError, ValueError):
            if path.samefile(Path(candidate).expanduser()):
                return True
    return False


@contextmanager
def _report_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = str(error.strerror or error).rstrip(".")
        raise GraphkitError(f"Cannot write {path}: {reason}.") from error


@contextmanager
def _create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield a temporary directory in `parent` that other users cannot read."""
    directory = parent / f".graphkit-{secrets.token_hex(4)}"
    with interrupt_on_termination():
        try:
            # On Windows, 0o700 sets an ACL that files would keep instead of the inherited one.
            directory.mkdir(mode=0o700 if os.name == "posix" else 0o777)
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)


def _lock_directory(directory: Path) -> SoftFileLock:
    """Return a lock file. Unlike `flock`, it works on network mounts and is deleted on release."""
    return SoftFileLock(directory / ".graphkit.lock", timeout=_LOCK_TIMEOUT_SECONDS)


def _replace_file(source: Path, target: Path) -> None:
    """Move `source` to `target`, which keeps its owner, group, mode and ACL."""
    if target.is_file():
        _copy_permissions(from_file=target, to_file=source)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(source, target)  # `target` is a single file mounted into a container.


def _copy_permissions(from_file: Path, to_file: Path) -> None:
    """Copy the owner, group, mode and ACL, as far as the user and the file system allow."""
    file_stat = from_file.stat()
    if os.name == "posix":
        # An id of -1 leaves the owner or the group unchanged.
        with suppress(OSError):  # Requires membership of the group.
            os.chown(to_file, -1, file_stat.st_gid)
        with suppress(OSError):  # Requires root.
            os.chown(to_file, file_stat.st_uid, -1)
    with suppress(PermissionError):  # FAT and SMB mounts have one mode for all files.
        shutil.copystat(from_file, to_file)
        os.utime(to_file)  # `copystat` also copied the old modification time.


def _merge_directory_uninterruptibly(source: Path, target: Path) -> None:
    """Call `_merge_directory` on another thread, while holding the lock of `target`.

    A signal interrupts only the main thread, so it cannot leave a mix of old and new files.
    """
    target.mkdir(exist_ok=True)
    with (
        _lock_directory(target),
        run_in_background(lambda: _merge_directory(source, target)) as future,
    ):
        future.result()


def _merge_directory(source: Path, target: Path) -> None:
    """Move the files of `source` into `target`, and record them in its manifest.

    If this is a rerun of an earlier command, that run's other files are stale. They are deleted,
    unless they have been modified.
    """
    checksums = {file.name: compute_sha256(file) for file in source.iterdir()}
    new_run = manifest.Run(provenance.get_entries().get("command", ""), checksums)
    destinations = [target / name for name in checksums]
    manifest.check_replaceable(target, filter(os.path.lexists, destinations))

    earlier_runs = manifest.read_manifest(target)
    superseded_runs = [run for run in earlier_runs if run.is_superseded_by(new_run)]
    retained_runs = [run for run in earlier_runs if run not in superseded_runs]
    stale_files = [
        file
        for file in target.iterdir()
        if file.name not in checksums and any(run.owns_file(file) for run in superseded_runs)
    ]
    manifest.write_manifest(source, [*retained_runs, new_run])
    for name in *checksums, manifest.MANIFEST_NAME:
        _replace_file(source / name, target / name)
    for file in stale_files:
        file.unlink()
