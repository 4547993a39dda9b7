"""The optional inputs of a recipe that a dataset was loaded without.

A *recipe* is a TOML file that lists a dataset's inputs. A load continues if an optional file fails,
or the default *reference* (Swiss-Prot, whose terms are transferred by homology). What is missing is
stored in the dataset's summary, and written to the recipe of an export.
"""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class SkippedFile:
    """An optional file that could not be downloaded or parsed. The field names are stored.

    Attributes:
        role: The argument of `load` that the file belongs to.
        location: Its redacted URL, or its path.
        checksum: Its SHA-256, or "" if it could not be downloaded.
        cause: The error message.
    """

    role: str
    location: str
    checksum: str
    cause: str

    @classmethod
    def from_recipe_entry(cls, entry: str) -> Self:
        """Parse the `ROLE:LOCATION` of an exported recipe."""
        role, _, location = entry.partition(":")
        return cls(role, location, "", f"{location}: the exported dataset was loaded without it.")


@dataclass(frozen=True)
class MissingInputs:
    """What a dataset lacks of its recipe. Results warn of it, and exports preserve it.

    Attributes:
        lacks_reference: The recipe names the default reference, which could not be loaded.
        skipped_files: The optional files that were skipped.
    """

    lacks_reference: bool = False
    skipped_files: tuple[SkippedFile, ...] = ()

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> Self:
        """Read the entries of a stored dataset's summary."""
        skipped_files = tuple(SkippedFile(**entry) for entry in summary.get("skipped", ()))
        return cls(summary.get("lacks_reference", False), skipped_files)

    def __or__(self, other: MissingInputs) -> MissingInputs:
        return MissingInputs(
            self.lacks_reference or other.lacks_reference, self.skipped_files + other.skipped_files
        )

    def to_recipe_entries(self) -> dict[str, Any]:
        """Return the entries for an exported recipe, omitting the empty ones."""
        entries: dict[str, Any] = {}
        if self.lacks_reference:
            entries["lacks_reference"] = True
        if self.skipped_files:
            entries["skipped"] = [f"{file.role}:{file.location}" for file in self.skipped_files]
        return entries
