"""Readers and a writer for GO's taxon constraints and the tree of the taxa that they refer to.

A taxon constraint restricts a GO term to some species, so that it is not predicted for others. Both
are rows of `subject`, `relation` and `object`: a term is `only_in` or `never_in` a taxon, as in
("GO:0007595", "only_in", "40674"), lactation in mammals; a taxon has a `name`, and `is_a` member of
another. Taxa have no `NCBITaxon:` prefix. A *union* is a taxon that GO defines as a set of others.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from graphkit.formats.core.cell_values import normalize_headers
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import ParsedTable, iter_records
from graphkit.model.taxonomy import TAXONOMY_COLUMNS

_TAXON_PREFIX = "NCBITaxon:"
# Captures `40674` in `NCBITaxon:40674`, and `Union:0000004` in `NCBITaxon_Union:0000004`.
_TAXON_PATTERN = r"NCBITaxon[:_]([0-9]+|Union[:_][0-9]+)"
# The six groups are unpacked in `_iter_obo_statements`. The last alternative matches
# `is_a: NCBITaxon:40674` and `relationship: only_in_taxon NCBITaxon:40674`.
_OBO_LINE = re.compile(
    r"(?m)^\s*(?:"
    r"(\[)"  # a stanza's heading
    r"|id: *(GO:[0-9]+)"
    rf"|id: *{_TAXON_PATTERN}"
    r"|name: *(.*\S)"
    rf"|(?:relationship: *|property_value: *)?(\S+?):? +{_TAXON_PATTERN}"  # a relation to a taxon
    r")"
)
# An OBO file writes a relation by name or by Relation Ontology id.
_CONSTRAINT_BY_RELATION = {
    "RO:0002160": "only_in",
    "RO:0002162": "only_in",
    "only_in_taxon": "only_in",
    "in_taxon": "only_in",
    "RO:0002161": "never_in",
    "never_in_taxon": "never_in",
}
# For the writer: the text that precedes a row's `object`.
_OBO_PREFIX_BY_RELATION = {
    "name": "name: ",
    "is_a": f"is_a: {_TAXON_PREFIX}",
    "member_of": f"relationship: member_of {_TAXON_PREFIX}",
    "only_in": f"relationship: only_in_taxon {_TAXON_PREFIX}",
    "never_in": f"relationship: never_in_taxon {_TAXON_PREFIX}",
}


def is_taxon_table(context: ParseContext) -> bool:
    return context.find_head_row(_is_table_header) is not None


def read_taxon_table(context: ParseContext) -> ParsedTable:
    """Return the constraints in GO's only_in_taxon or never_in_taxon table."""
    header = context.find_head_row(_is_table_header)
    if not header:
        raise context.make_error(
            "a table of constraints needs the columns defined_class and taxon."
        )
    relation = _infer_table_relation(context)

    header_line, header_cells = header
    headers = normalize_headers(header_cells)
    columns = {"subject": headers.index("definedclass"), "taxon": headers.index("taxon")}
    rows = context.concat_chunks(context.iter_frames(columns, header_line + 1))
    if rows.empty:
        raise context.make_error("it has no constraint.")
    has_term = rows.subject.str.fullmatch("(?i)GO:[0-9]+")
    has_taxon = rows.taxon.str.fullmatch(f"(?i){_TAXON_PATTERN}")
    context.raise_on_invalid_rows(
        rows, ~(has_term & has_taxon), "'{subject}' and '{taxon}' are not a term and a taxon."
    )
    rows = rows.assign(
        subject=rows.subject.str.upper(),
        relation=relation,
        object=rows.taxon.str[len(_TAXON_PREFIX) :].map(_normalize_taxon).astype("str"),
    )
    return ParsedTable(rows[TAXONOMY_COLUMNS])


def read_taxonomy_obo(context: ParseContext) -> ParsedTable:
    """Return the constraints and the taxa in an OBO file."""
    rows = pd.DataFrame(_iter_obo_statements(context), columns=TAXONOMY_COLUMNS, dtype="str")
    if rows.empty:
        raise context.make_error("it has neither a taxon nor a taxon constraint.")
    context.statistics.rows = len(rows)
    return ParsedTable(rows)


def format_taxonomy_obo(rows: pd.DataFrame) -> Iterator[str]:
    """Yield one stanza per row, from which `read_taxonomy_obo` reads `rows`.

    Examples:
        >>> rows = pd.DataFrame([("GO:0007595", "only_in", "40674")], columns=TAXONOMY_COLUMNS)
        >>> print(next(format_taxonomy_obo(rows)).strip())
        [Term]
        id: GO:0007595
        relationship: only_in_taxon NCBITaxon:40674
    """
    for subject, relation, value in iter_records(rows, *TAXONOMY_COLUMNS):
        stanza_id = subject if subject.startswith("GO:") else _TAXON_PREFIX + subject
        yield f"[Term]\nid: {stanza_id}\n{_OBO_PREFIX_BY_RELATION[relation]}{value}\n\n"


def _is_table_header(row: list[str]) -> bool:
    return {"definedclass", "taxon"} <= set(normalize_headers(row))


def _infer_table_relation(context: ParseContext) -> str:
    """Return `only_in` or `never_in` from the file's name. Both tables have the same columns."""
    keywords = set(re.findall("only|never", Path(context.source.name).name.lower()))
    if len(keywords) != 1:
        raise context.make_error(
            "a table of constraints must be called only_in_taxon or never_in_taxon, since its "
            "name determines its meaning."
        )
    return f"{keywords.pop()}_in"


def _iter_obo_statements(context: ParseContext) -> Iterator[tuple[str, str, str]]:
    """Yield the subject, the relation and the object of each relevant line."""
    current_term = current_taxon = ""  # at most one is set, by the current stanza's id
    for block in context.source.iter_blocks():
        for heading, term_id, taxon_id, name, relation, target in _OBO_LINE.findall(block):
            if heading or term_id or taxon_id:
                current_term, current_taxon = term_id, _normalize_taxon(taxon_id)
            elif current_term and relation in _CONSTRAINT_BY_RELATION:
                yield current_term, _CONSTRAINT_BY_RELATION[relation], _normalize_taxon(target)
            elif current_taxon and name:
                yield current_taxon, "name", name
            elif current_taxon and relation in ("is_a", "member_of"):
                yield current_taxon, relation, _normalize_taxon(target)
            elif current_taxon and relation == "union_of":  # `target` is a member of this union
                yield _normalize_taxon(target), "is_a", current_taxon


def _normalize_taxon(taxon: str) -> str:
    """Spell a union as `Union:0000004`. A numeric taxon is unchanged."""
    return taxon.capitalize().replace("_", ":")
