"""Readers for curated protein complexes: Complex Portal's ComplexTab, and a table of subunits.

ComplexTab has one row per complex. Its participants are separated by `|`, and each has a copy
number in parentheses, where 0 means unknown:

    P49687-PRO_0000019927(1)    a protein, here one chain of its precursor
    [P0CX31,P0CX32](2)          an alternative set: any one of these proteins is the subunit
    CPX-1641(1)                 a nested complex
    CHEBI:18420(4)              a small molecule. RNAs and DNAs have ids in URS and EBI-

Both readers return a row per complex and protein, with `object` and `SUBUNIT_ATTRIBUTES`.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import pandas as pd

from graphkit.formats.core.cell_values import normalize_headers
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.model.identifiers import UNIPROT_PATTERN, canonicalize_ids
from graphkit.model.proteome import SUBUNIT_ATTRIBUTES

# The normalized header of each column, with the required ones first.
_PORTAL_HEADERS = {
    "complex": "complexac",
    "complex_name": "recommendedname",
    "participants": "identifiersandstoichiometryofmoleculesincomplex",
    "taxon": "taxonomyidentifier",
    "terms": "goannotations",
    "expanded_participants": "expandedparticipantlist",
}
_TABLE_HEADERS = {
    "complex": "complex",
    "complex_name": "complexname",
    "object": "protein",
    "stoichiometry": "stoichiometry",
    "alternative_set": "alternativeset",
    "terms": "terms",
}
_REQUIRED_COLUMN_COUNT = 3
_PARTICIPANT_PATTERN = r"(?:\[[^][()|]+\]|[^][()|,]+)\([0-9]{1,6}\)"


class _Participant(NamedTuple):
    """A subunit: the `ids` of the molecules that can be it, and its copy number or 0."""

    ids: tuple[str, ...]
    stoichiometry: int


def is_complex_portal(context: ParseContext) -> bool:
    return bool(_find_header(context, _PORTAL_HEADERS))


def is_complex_table(context: ParseContext) -> bool:
    """Match only in the role `complexes`, since a table of another role may have these headers."""
    return context.role == "complexes" and bool(_find_header(context, _TABLE_HEADERS))


def read_complex_portal(context: ParseContext) -> ParsedTable:
    """Return the proteins of each complex, including those of its nested complexes."""
    complexes = context.filter_species(_read_columns(context, _PORTAL_HEADERS), "taxon")
    # The expanded list also resolves the nested complexes that are not in the file.
    expanded = complexes.expanded_participants
    lists = expanded.mask(expanded.isin(["", "-"]), complexes.participants)
    complexes = complexes.assign(participants=lists.str.replace(r"\s", "", regex=True))
    context.raise_on_invalid_rows(
        complexes,
        ~complexes.participants.str.fullmatch(
            rf"{_PARTICIPANT_PATTERN}(?:\|{_PARTICIPANT_PATTERN})*"
        ),
        "'{participants}' is not a list of participants such as P12345(1)|[P23456,P34567](0).",
    )
    rows = _list_participants(context, complexes)
    rows["object"] = canonicalize_ids(rows.object)
    is_protein = rows.object.str.fullmatch(UNIPROT_PATTERN)
    is_nested = rows.object.str.startswith("CPX-")
    context.drop_rows(rows, is_nested, "a nested complex that the file lacks", "object")
    context.drop_rows(rows, ~is_protein & ~is_nested, "a participant that is no protein", "object")
    terms = complexes.terms.str.findall(r"GO:[0-9]{7}").str.join("|").astype("str")
    rows = rows[is_protein].join(complexes[["complex", "complex_name"]].assign(terms=terms))
    return _build_parsed_table(context, rows)


def read_complex_table(context: ParseContext) -> ParsedTable:
    """Return the rows of a table with one line per complex and protein, as `export` writes it."""
    rows = _read_columns(context, _TABLE_HEADERS)
    for column in "stoichiometry", "alternative_set":
        is_valid = rows[column].str.fullmatch("[0-9]{0,9}")
        context.raise_on_invalid_rows(rows, ~is_valid, f"{column} '{{{column}}}' is not a count.")
        rows[column] = rows[column].replace("", "0").astype(int)
    if not context.is_export:
        rows["object"] = canonicalize_ids(rows.object)
    return _build_parsed_table(context, rows)


def _find_header(context: ParseContext, headers: Mapping[str, str]) -> tuple[int, list[str]] | None:
    """Return the line number and the cells of the row that has the required `headers`."""
    required_headers = set(list(headers.values())[:_REQUIRED_COLUMN_COUNT])
    return context.find_head_row(lambda row: required_headers <= set(normalize_headers(row)))


def _read_columns(context: ParseContext, headers: Mapping[str, str]) -> pd.DataFrame:
    """Return a column of strings for each of `headers`, which is empty if the file lacks it."""
    required_columns = list(headers)[:_REQUIRED_COLUMN_COUNT]
    header = _find_header(context, headers)
    if not header:
        raise context.make_error(f"no row has the header of {context.statistics.format}.")
    line_number, header_cells = header
    cells = normalize_headers(header_cells)
    indices = {column: cells.index(name) for column, name in headers.items() if name in cells}
    rows = context.concat_chunks(context.iter_frames(indices, line_number + 1))
    # Concatenated files repeat the header.
    rows = rows[~rows.complex.str.lstrip("#").str.lower().isin(["complex", "complex ac"])]
    for column in required_columns:
        message = f"the cell under '{header_cells[indices[column]]}' is empty."
        context.raise_on_invalid_rows(rows, rows[column] == "", message)
    return rows.assign(**{column: "" for column in headers if column not in indices})


def _list_participants(context: ParseContext, complexes: pd.DataFrame) -> pd.DataFrame:
    """Return `object`, `stoichiometry` and `alternative_set`, indexed by each complex's line."""
    list_by_complex = dict(iter_records(complexes, "complex", "participants"))

    @cache
    def expand_complex(complex_id: str) -> list[_Participant]:
        # Equal subunits of several nested complexes add up.
        counts_by_ids: dict[tuple[str, ...], list[int]] = {}
        for participant in _parse_participants(list_by_complex[complex_id]):
            for ids, count in expand_participant(participant):
                counts_by_ids.setdefault(ids, []).append(count)
        return [
            _Participant(ids, sum(counts) if all(counts) else 0)
            for ids, counts in counts_by_ids.items()
        ]

    def expand_participant(participant: _Participant) -> list[_Participant]:
        ids, count = participant
        if len(ids) == 1 and ids[0] in list_by_complex:
            return [_Participant(ids, count * copies) for ids, copies in expand_complex(ids[0])]
        # A set that has complexes becomes the set of all of their molecules.
        nested = [expand_complex(id_) for id_ in ids if id_ in list_by_complex]
        molecules = [id_ for id_ in ids if id_ not in list_by_complex]
        molecules += [id_ for subunits in nested for subunit in subunits for id_ in subunit.ids]
        return [_Participant(tuple(sorted(set(molecules))), 0 if nested else count)]

    records = []
    for line_number, complex_id in complexes.complex.items():
        try:
            subunits = expand_complex(complex_id)
        except RecursionError:
            raise context.make_error(f"{complex_id} contains itself.", line_number) from None
        set_count = 0
        for ids, count in subunits:
            is_set = len(ids) > 1
            set_count += is_set
            records += [(line_number, id_, count, set_count * is_set) for id_ in ids]
    dtypes = {"line": int, "object": "str", "stoichiometry": int, "alternative_set": int}
    return pd.DataFrame(records, columns=list(dtypes)).astype(dtypes).set_index("line")


def _parse_participants(text: str) -> Iterator[_Participant]:
    """Parse a list of participants.

    Examples:
        >>> [tuple(item) for item in _parse_participants("P32797(0)|[P0CX31,P0CX32](2)")]
        [(('P32797',), 0), (('P0CX31', 'P0CX32'), 2)]
    """
    for ids, count in re.findall(r"\[?([^][()|]+)\]?\(([0-9]+)\)", text):
        yield _Participant(tuple(ids.split(",")), int(count))


def _build_parsed_table(context: ParseContext, rows: pd.DataFrame) -> ParsedTable:
    if rows.empty:
        raise context.make_error("no complex has a protein of the dataset's species.")
    genes = [GeneRecord(key) for key in rows.object.unique().tolist()]
    return ParsedTable(rows[["object", *SUBUNIT_ATTRIBUTES]], genes)
