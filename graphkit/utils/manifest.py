"""The manifest of an output directory: which files graphkit wrote, and their checksums.

The manifest is a JSON list of `Run`s. `utils.filesystem` consults it so that a command overwrites
or deletes only graphkit's own unmodified output, and never a user's file.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from graphkit.errors import GraphkitError
from graphkit.utils.download import compute_sha256

MANIFEST_NAME = ".graphkit-manifest.json"


@dataclass(frozen=True)
class Run:
    """The output of one call of `command`. `checksums` maps file names to SHA-256 digests."""

    command: str
    checksums: dict[str, str]

    def is_superseded_by(self, other: Run) -> bool:
        """Return whether `other` is a rerun: the same command, with a file name in common.

        The command alone is not enough, because `study` writes different files for each study.
        """
        return self.command == other.command and bool(self.checksums.keys() & other.checksums)

    def owns_file(self, path: Path) -> bool:
        """Return whether this run wrote `path`, and it has not been modified since."""
        is_recorded = path.name in self.checksums and path.is_file() and not path.is_symlink()
        return is_recorded and compute_sha256(path) == self.checksums[path.name]


def read_manifest(directory: Path) -> list[Run]:
    """Return the recorded runs. A missing or corrupt manifest records none."""
    try:
        entries = json.loads((directory / MANIFEST_NAME).read_bytes())
        return [Run(entry["command"], dict(entry["checksums"])) for entry in entries]
    except OSError, ValueError, TypeError, KeyError:
        return []


def write_manifest(directory: Path, runs: list[Run]) -> None:
    text = json.dumps([asdict(run) for run in runs], indent=1, sort_keys=True)
    (directory / MANIFEST_NAME).write_text(f"{text}\n", encoding="utf-8")


def check_replaceable(directory: Path, paths: Iterable[Path]) -> None:
    """Raise if any of `paths`, which exist in `directory`, is not unmodified graphkit output."""
    runs = read_manifest(directory)
    names = sorted({path.name for path in paths if not any(run.owns_file(path) for run in runs)})
    if names:
        raise GraphkitError(
            f"Cannot write {directory}: that would overwrite {', '.join(names)}, which graphkit "
            "has no record of writing, or which changed since. Move or delete these files, or "
            "choose another directory."
        )
