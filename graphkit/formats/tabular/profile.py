"""Declarative descriptions of other tools' exports. The entries are in `profiles/*.toml`.

A *profile* recognizes a tool's table by its headers or cells, and gives the *role* (the meaning,
such as `protein` or `score`) of its columns, so that the user need not. Some describe *screens*:
experiments that detect the proteins which bind a *bait*. A *hit* is a significant detection.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

from graphkit.formats.tabular.column import Column

GENERIC_PROFILE_NAME = "generic"
_PROFILE_DIRECTORY = Path(__file__).with_name("profiles")


class StatisticalTest(TypedDict):
    """The default cutoff of a screen.

    Attributes:
        headers: The header pattern of the test statistic.
        rule: The comparison that a hit passes, as in `<=0.05`.
        two_sided: Whether depleted proteins pass too, so that a hit also needs a positive fold
            change.
        may_be_identification: Whether mass-spectrometry software uses the same header for the
            confidence that a protein is present, which is no test of enrichment.
    """

    headers: str
    rule: str
    two_sided: NotRequired[bool]
    may_be_identification: NotRequired[bool]


@dataclass(frozen=True)
class Profile:
    """The signature and the column roles of one tool's export.

    A header pattern lists alternatives with `|`, in order of preference. Each is a 1-based column
    number, or a glob with the wildcards `*` and `?` that ignores case and punctuation.

    Attributes:
        name: The name of the tool.
        signature: Header patterns, each of which must match a column.
        cell_signature: By header pattern, a regular expression that most values must match.
        columns: By role, its header pattern. A column with the role `ignore` gets no other role.
        exclude: By header pattern, a regular expression for the cells whose rows are dropped.
        exclude_names: Like `exclude`, but applied only to columns of names or text.
        not_physical: Like `exclude`, for relations other than physical interactions, such as
            co-expression. It is not applied to a file of `--associations`.
        evidence: The evidence code of every annotation, if the tool infers its annotations.
        tests: The tool's tests of a bait against its controls, in order of preference.
        domain_pattern: A regular expression whose matches in a cell, or their group, are domains.
        kept_columns: The header pattern of each column that `annotate --per-protein` repeats, by
            its name there.
    """

    name: str
    signature: list[str] = field(default_factory=list)
    cell_signature: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    exclude: dict[str, str] = field(default_factory=dict)
    exclude_names: dict[str, str] = field(default_factory=dict)
    not_physical: dict[str, str] = field(default_factory=dict)
    evidence: str = ""
    tests: list[StatisticalTest] = field(default_factory=list)
    domain_pattern: str = ""
    kept_columns: dict[str, str] = field(default_factory=dict)

    @property
    def is_generic(self) -> bool:
        """Whether this is the fallback profile, which matches every table."""
        return self.name == GENERIC_PROFILE_NAME

    def match_table(self, columns: Sequence[Column]) -> bool:
        """Return whether `columns` satisfy both `signature` and `cell_signature`."""
        if not all(find_columns(header_pattern, columns) for header_pattern in self.signature):
            return False
        return all(
            any(column.match_values(value_pattern) for column in find_columns(headers, columns))
            for headers, value_pattern in self.cell_signature.items()
        )


@cache
def load_profiles() -> list[Profile]:
    """Return all profiles, with the generic one last."""
    profiles = [
        Profile(name, **fields)
        for path in sorted(_PROFILE_DIRECTORY.glob("*.toml"))
        for name, fields in tomllib.loads(path.read_text(encoding="utf-8")).items()
    ]
    return sorted(profiles, key=lambda profile: profile.is_generic)


def find_columns(header_pattern: str, columns: Sequence[Column]) -> list[Column]:
    """Return the `columns` that `header_pattern` matches, in the order of its alternatives.

    Examples:
        >>> from graphkit.formats.core.name_index import NameIndex
        >>> headers = ["Score", "Entry", "gene_names (primary)"]
        >>> columns = [Column(i, header, [], NameIndex()) for i, header in enumerate(headers)]
        >>> [column.header for column in find_columns("Gene Names*|2", columns)]
        ['gene_names (primary)', 'Entry']
    """
    matches = []
    for alternative in _split_alternatives(header_pattern):
        if alternative.isdecimal():
            matches += [column for column in columns if column.index + 1 == int(alternative)]
        else:
            matches += [
                column for column in columns if fnmatchcase(column.normalized_header, alternative)
            ]
    return list(dict.fromkeys(matches))


@cache
def _split_alternatives(header_pattern: str) -> list[str]:
    """Return the normalized alternatives: `Gene Names*|GO_ID` gives `genenames*` and `goid`."""
    return re.sub(r"[^\w*?|]|_", "", header_pattern.lower()).split("|")
