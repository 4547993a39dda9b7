"""The parser of the `--columns` option, as in `a=Bait,b=3` and `screen.tsv:a=2,b=3`.

The option assigns a *role*, the meaning of a column, to a header or a 1-based column number. `a`
and `b` are the two proteins of an interaction. This module checks only the syntax and the roles;
the reader of each table looks up the headers.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphkit.errors import GraphkitError
from graphkit.formats.annotations import term_table
from graphkit.formats.core.cell_values import normalize_header
from graphkit.formats.identifiers import id_table
from graphkit.formats.networks import edge_list
from graphkit.formats.screens import screen_table
from graphkit.formats.sequences import blast, domains, enzyme
from graphkit.formats.tabular.table import FLAG_ROLES
from graphkit.utils.option_names import format_option

ColumnOptions = str | Sequence[str] | Mapping[str, str | int]

_READERS = edge_list, term_table, id_table, blast, domains, enzyme, screen_table
_ROLES = (*dict.fromkeys(role for reader in _READERS for role in reader.ROLES), *FLAG_ROLES)
# The keys are in lower case and without punctuation, so `Protein_A` is a spelling of `a`.
_ROLE_BY_SPELLING = {role: role for role in _ROLES} | {
    "proteina": "a",
    "proteinb": "b",
    "pubmed": "publication",
    "terms": "term",
}
# Matches `screen.tsv:` in `screen.tsv:a=2`, and captures the file name. A file name may contain
# commas, colons and equals signs, but not `ROLE=`, so `a=2,x.tsv:b=3` does not start with one.
_FILE_PREFIX_PATTERN = rf"((?:(?!\b(?:{'|'.join(_ROLES)})=).)+):(?=\s*\w+\s*=)"
# The groups are the file name or "", and the text up to the next comma: `screen.tsv` and `a=2`.
_PAIR_PATTERN = re.compile(rf"\s*(?:{_FILE_PREFIX_PATTERN})?([^,]*),?")


class _Pair(NamedTuple):
    """One `[FILE:]LEFT=RIGHT`, before it is known which side is the role."""

    file_name: str
    left: str
    right: str


def parse_column_options(option: ColumnOptions | None) -> tuple[tuple[str, str], ...]:
    """Return pairs of `[FILE:]ROLE` and header.

    Args:
        option: A string such as `score=SAINT,a=Bait`, several such strings, or a mapping. Either
            side of a pair may be the role. A `FILE:` prefix applies to the rest of its string.

    Raises:
        GraphkitError: If a pair lacks a valid role or a header.

    Examples:
        >>> parse_column_options("score=SAINT,hits.tsv:a=2,Prey=b")
        (('score', 'SAINT'), ('hits.tsv:a', '2'), ('hits.tsv:b', 'Prey'))
    """
    headers: dict[str, str] = {}
    for pairs in _split_option(option):
        prefix = ""
        for file_name, left, right in pairs:
            role, header = _parse_pair(left.strip(), right.strip())
            if not (role and header):
                raise GraphkitError(
                    f"{format_option('columns')} takes ROLE=HEADER pairs, as in "
                    f"a=Bait,b=Prey,score=SAINT, got '{left}={right}'. "
                    f"The roles are {', '.join(_ROLES)}."
                )
            if file_name:
                prefix = f"{file_name.strip()}:"
            headers[prefix + role] = header
    return tuple(headers.items())


def _split_option(option: ColumnOptions | None) -> list[list[_Pair]]:
    """Return the pairs of each string, or of each entry of a mapping."""
    if isinstance(option, str):
        return [_split_pairs(option)]
    if isinstance(option, Mapping):
        return [[_convert_entry(key, value)] for key, value in option.items()]
    return [_split_pairs(text) for text in option or ()]


def _convert_entry(key: str, value: str | int) -> _Pair:
    file_name, _, left = str(key).rpartition(":")
    return _Pair(file_name, left, right=str(value))


def _split_pairs(text: str) -> list[_Pair]:
    pairs = []
    for file_name, pair_text in _PAIR_PATTERN.findall(text):
        if pair_text.strip():
            left, _, right = pair_text.partition("=")
            pairs.append(_Pair(file_name, left, right))
    return pairs


def _parse_pair(left: str, right: str) -> tuple[str, str]:
    """Return the role, or "" if neither side is one, and the header."""
    left_role = _parse_role(left)
    # In `Protein=a`, both sides are roles, but only `a` is a role of an edge list.
    is_reversed = right in ("a", "b") and left_role not in edge_list.ROLES
    if left_role and not is_reversed:
        return left_role, right
    return _parse_role(right), left


def _parse_role(text: str) -> str:
    """Return the role that `text` spells, or "" if there is none."""
    return _ROLE_BY_SPELLING.get(normalize_header(text), "")
