"""Expand cells that list several GO terms, each of which may have its own evidence code or NOT.

The reader of plain protein-term tables uses this to turn a cell such as
`GO:0005634 (IDA); NOT GO:0005737` into one annotation per term. An evidence code, such as IDA or
IEA, states how an annotation was made. NOT is the qualifier for a term that the protein lacks.
"""

import re

import pandas as pd

from graphkit.formats.annotations.rows import QUALIFIER_PATTERN
from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import iter_records
from graphkit.formats.tabular.column import GO_ID_PATTERN
from graphkit.model.annotations import EVIDENCE_CODES, UNSTATED_CODE

_CODE_PATTERN = "|".join([*sorted(EVIDENCE_CODES), "ND", UNSTATED_CODE])
# As in `IDA`, `IEA:UniProtKB`, `ECO:0000314` and `IDA|IMP`.
EVIDENCE_CELL_PATTERN = f"(?i)(({_CODE_PATTERN})(:.*)?|ECO[:_][0-9]+)([|,;] ?({_CODE_PATTERN}))*"
# The text after the code in `IPI WITH SGD:S01`, `IEA:UniProtKB` and `IC:SGD`, but not in
# `ECO:0000314`.
_CODE_SUFFIX_PATTERN = r" WITH .*|(?:(?<=^[A-Z]{3})(?<!ECO)|(?<=^IC)|(?<=^ND)):.*"
# A code in the text after a GO id, as in `GO:0005634:IEA`, `GO:0005634 (IEA)` and UniProt's
# `GO:0005634; C:nucleus; IEA:InterPro`. A code that is followed by a word is part of a term's
# name, as in `IMP dehydrogenase activity`.
_INLINE_CODE_PATTERN = (
    rf"^\W+({_CODE_PATTERN})\b(?![ -][a-z0-9])|[(\[]({_CODE_PATTERN})[)\]:]|; ({_CODE_PATTERN}):"
)
# A NOT in the text before a GO id, but not the one in `CCR4-NOT complex`.
_INLINE_NEGATION_PATTERN = r"(?i)(?:^|[;|,])\s*NOT\b"
# A code or a NOT anywhere in a cell. A false match only sends the row to the slower parser.
_CODE_OR_NEGATION_PATTERN = rf"\b(?:{_CODE_PATTERN})\b|(?i:\bNOT\b)"
_TRUE_PATTERN = "true|yes|y|1"  # in a column such as `is_negated`
_NEGATION_PREFIX = "NOT|"


def explode_term_lists(
    context: ParseContext, rows: pd.DataFrame, default_code: str
) -> pd.DataFrame:
    """Return a row for each GO id in `rows.term`, with its own `evidence` and `qualifier`.

    Args:
        context: The source of `rows`.
        rows: Each of `term`, `evidence` and `qualifier` contains the cells of all columns of that
            role, joined by tabs.
        default_code: The evidence code of a term that has none.

    Raises:
        InputError: If it is ambiguous which term a code or a NOT belongs to.
    """
    rows = rows.assign(qualifier=_merge_qualifiers(rows.qualifier))
    codes_by_cell = {
        cell: _parse_evidence_codes(cell) or [default_code] for cell in rows.evidence.unique()
    }
    single_code_cells = [cell for cell, codes in codes_by_cell.items() if len(codes) == 1]
    # The terms of most rows share one code and one qualifier, which allows a vectorized path.
    is_uniform = ~rows.term.str.contains(_CODE_OR_NEGATION_PATTERN)
    is_uniform &= rows.evidence.isin(single_code_cells)
    annotations = _explode_uniform_rows(rows[is_uniform], codes_by_cell)
    if not is_uniform.all():
        mixed_annotations = _explode_mixed_rows(context, rows[~is_uniform], codes_by_cell)
        annotations = pd.concat([annotations, mixed_annotations]).sort_index(kind="stable")

    _raise_on_ambiguous_negation(context, annotations)
    return annotations.astype(dict.fromkeys(["term", "evidence", "qualifier"], "str"))


def _merge_qualifiers(joined_cells: pd.Series) -> pd.Series:
    """Return each row's qualifiers joined by `|`. A boolean that is true adds a NOT."""
    has_true_flag = joined_cells.str.contains(rf"(?i)(?:^|\t)(?:{_TRUE_PATTERN})(?:$|\t)")
    qualifiers = joined_cells.str.replace("\t", "|")
    return qualifiers.mask(has_true_flag, _NEGATION_PREFIX + qualifiers)


def _explode_uniform_rows(rows: pd.DataFrame, codes_by_cell: dict[str, list[str]]) -> pd.DataFrame:
    """Expand the rows whose terms all have the row's evidence code and qualifier."""
    code_by_cell = {cell: codes[0] for cell, codes in codes_by_cell.items()}
    rows = rows.assign(evidence=rows.evidence.map(code_by_cell).astype("str"))
    if rows.term.str.fullmatch(GO_ID_PATTERN).all():
        return rows
    return rows.assign(term=rows.term.str.findall(GO_ID_PATTERN)).explode("term")


def _explode_mixed_rows(
    context: ParseContext, rows: pd.DataFrame, codes_by_cell: dict[str, list[str]]
) -> pd.DataFrame:
    """Expand the rows that have several evidence codes, or a code or a NOT beside a term."""
    entry_lists = [
        _parse_term_list(term_cell, codes_by_cell[evidence_cell])
        for term_cell, evidence_cell in iter_records(rows, "term", "evidence")
    ]
    context.raise_on_invalid_rows(
        rows,
        [not entries for entries in entry_lists],
        "the number of terms differs from the number of evidence codes in '{evidence}'. "
        "Put each term on its own row.",
    )
    rows = rows.assign(entry=entry_lists).explode("entry")
    entries = rows.entry.tolist()
    return rows.assign(
        term=[term for term, _, _ in entries],
        evidence=[code for _, code, _ in entries],
        qualifier=[prefix for _, _, prefix in entries] + rows.qualifier,
    )


def _raise_on_ambiguous_negation(context: ParseContext, annotations: pd.DataFrame) -> None:
    """Reject a line that has several terms and a list of qualifiers that includes NOT."""
    has_several_terms = annotations.index.duplicated(keep=False)  # the index is the line number
    has_negation = annotations.qualifier.str.contains(r"(?i)\bNOT\b")
    # One qualifier, such as `NOT|enables` or the `NOT|true` of a boolean, applies to every term.
    is_single_qualifier = annotations.qualifier.str.strip("|").str.fullmatch(
        f"{QUALIFIER_PATTERN}|NOT.({_TRUE_PATTERN})"
    )
    context.raise_on_invalid_rows(
        annotations,
        has_negation & has_several_terms & ~is_single_qualifier,
        "it is ambiguous which term the NOT in '{qualifier}' applies to. "
        "Put each term on its own row.",
    )


def _parse_evidence_codes(joined_cells: str) -> list[str]:
    """Return the codes in a row's tab-joined evidence cells. If all are equal, return only one.

    Only one cell is used: the first that starts with a GO evidence code (not an ECO id), or else
    the first that is not a missing value. The result is empty if all are missing values.
    """
    cells = joined_cells.upper().split("\t")
    code_lists = [_split_codes(cell) for cell in cells if cell.lower() not in MISSING_VALUES]
    if not code_lists:
        return []
    go_code_lists = [codes for codes in code_lists if codes[0] in EVIDENCE_CODES]
    codes = go_code_lists[0] if go_code_lists else code_lists[0]
    return codes[:1] if len(set(codes)) == 1 else codes


def _split_codes(cell: str) -> list[str]:
    """Return `["IDA", "IEA"]` for `IDA|IEA:UniProtKB`. Free text is one item."""
    is_list = re.fullmatch(EVIDENCE_CELL_PATTERN, cell) or "|" in cell
    items = re.split("[|,;]", cell) if is_list else [cell]
    return [re.sub(_CODE_SUFFIX_PATTERN, "", item.strip()) for item in items]


def _parse_term_list(cell: str, codes: list[str]) -> list[tuple[str, str, str]]:
    """Return the GO id, evidence code and qualifier prefix (`NOT|` or "") of each entry of `cell`.

    Args:
        cell: Text that contains one or more GO ids.
        codes: The row's evidence codes: one for all terms, one for each term, or several for a
            single term. A code beside a GO id takes precedence.

    Returns:
        An empty list if `codes` cannot be matched to the terms.

    Examples:
        >>> _parse_term_list("GO:0005634 (IDA); NOT GO:0005737", codes=["IEA"])
        [('GO:0005634', 'IDA', ''), ('GO:0005737', 'IEA', 'NOT|')]
    """
    parts = re.split(f"({GO_ID_PATTERN})", cell)  # text, GO id, text, ..., GO id, text
    texts, terms = parts[::2], parts[1::2]
    occurrences = list(zip(texts[:-1], terms, texts[1:], strict=True))
    if len(occurrences) == 1:
        occurrences = occurrences * len(codes)
    elif len(codes) == 1:
        codes = codes * len(occurrences)
    if len(codes) != len(occurrences):
        return []

    entries = []
    for (text_before, term, text_after), row_code in zip(occurrences, codes, strict=True):
        match = re.search(_INLINE_CODE_PATTERN, text_after)
        # `lastindex` is the group of the alternative that matched.
        code = match[match.lastindex or 0] if match else row_code
        is_negated = (
            re.search(_INLINE_NEGATION_PATTERN, text_before.replace("\t", ";"))
            or "(NOT)" in text_after
        )
        entries.append((term, code, _NEGATION_PREFIX if is_negated else ""))
    return entries
