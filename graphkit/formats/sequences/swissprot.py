"""Reader for UniProt's flat-file format, as in uniprot_sprot.dat.

An entry is a series of lines that start with a two-letter code, and ends with `//`. Only the
entries with an experimentally supported GO term are kept, with their terms under every evidence
code. A file provides sequences, annotations, domains and EC numbers, and `context.role` selects
among them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from graphkit.formats.annotations.rows import normalize_annotations
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.sequences.fasta import SEQUENCE_COLUMNS, clean_sequences
from graphkit.model.annotations import EXPERIMENTAL_CODES
from graphkit.model.enzymes import EC_PATTERN
from graphkit.model.taxonomy import DOMAINS, KINGDOMS

_ENTRY_TERMINATOR = "\n//"
_MAX_ENTRY_CHARACTERS = 64 << 20

# Captures the term and the evidence code of `DR   GO; GO:0005634; C:nucleus; IDA:UniProtKB.`
_ANNOTATION = re.compile(r"\nDR   GO; (GO:[0-9]+); [^\n]*; ([A-Z]+):")
# Captures the accession of `DR   InterPro; IPR000719; Prot_kinase_dom.` InterProScan reports
# InterPro's accessions, and HMMER only Pfam's.
_DOMAIN = re.compile(r"\nDR   (?:InterPro|Pfam); (\w+);")
# Each captures one value: `P53_HUMAN`, the last change such as `27-MAR-2024`, `9606`, and all the
# lines after `SQ`.
_SIMPLE_FIELDS = {
    "entry_name": re.compile(r"ID   (\S+)"),
    "date": re.compile(r"\nDT   (\S+), entry version"),
    "taxon": re.compile(r"\nOX   NCBI_TaxID=([0-9]+)"),
    "sequence": re.compile(r"\nSQ   .*\n((?s:.*))"),
}
# The consecutive lines of accessions, description, gene names, organism and its lineage.
_WRAPPED_FIELDS = {
    code: re.compile(rf"\n{code}   (.*(?:\n{code}   .*)*)")
    for code in ("AC", "DE", "GN", "OS", "OC")
}
# As in `Name=TP53 {ECO:0000303|PubMed:123};`.
_EVIDENCE_TAG = re.compile(r" ?\{ECO:[^}]*\}")
# A comma or a semicolon ends a name only before a space: ARG5,6 and PHT4;1 are names.
_SYMBOL = re.compile(r"(?:Name|OrderedLocusNames|ORFNames)=(.*?)[,;](?: |$)")
# Captures the protein's name in `RecName: Full=Cellular tumor antigen p53;`.
_DESCRIPTION = re.compile(r"(?:Rec|Sub)Name: Full=(.*?);(?: |$)")
# Captures the number in `EC=2.7.1.1;`, of the whole protein or of one of its domains or chains.
_EC_NUMBER = re.compile(rf"\bEC=({EC_PATTERN})")
# The column of `entries` that has the list of values for each of these roles.
_LIST_COLUMN_BY_ROLE = {"domains": "domain", "enzymes": "ec"}


@dataclass(frozen=True, eq=False)
class _ParsedFile:
    """The content of a file for all of its roles. Tables are indexed by an entry's first line.

    Attributes:
        entries: The entries with an experimental annotation, with the columns `object`,
            `secondary_accessions`, `symbol`, `description`, `organism`, `clade`, the lists
            `domain` and `ec`, and `_SIMPLE_FIELDS`.
        annotations: All annotations of those entries, as `object`, `term` and `evidence`.
        entry_count: The number of entries in the file, including the others.
    """

    entries: pd.DataFrame
    annotations: pd.DataFrame
    entry_count: int


def is_swissprot(context: ParseContext) -> bool:
    """Return whether a line such as `ID   P53_HUMAN  Reviewed;  393 AA.` precedes an `AC` line."""
    return re.search(r"(?m)^ID   \S+ .* AA\.\s+AC   ", context.source.head_text) is not None


def read_swissprot(context: ParseContext) -> ParsedTable:
    """Return the rows of `context.role`. A file in several roles is parsed once.

    Sequences have the columns `object` (the primary accession), `sequence`, `taxon`, `organism`
    and `clade` (the taxon id of its kingdom or else its domain, or 0).
    Annotations have `object`, `term`, `evidence`, `reference`, `negated`, `date` and `relation`.
    Domains have `object` and `domain`, and enzymes have `object` and `ec`.
    """
    if __name__ not in context.parse_cache:
        context.parse_cache[__name__] = _parse_file(context)
    parsed_file: _ParsedFile = context.parse_cache[__name__]
    entries = parsed_file.entries
    context.statistics.rows = parsed_file.entry_count
    context.statistics.release = _find_latest_date(entries.date)
    context.statistics.notes.append(
        f"{len(entries):,} entries have an experimental term, and are kept"
    )

    entries = context.filter_species(entries, "taxon")
    if column := _LIST_COLUMN_BY_ROLE.get(context.role):
        rows = entries[["object", column]].explode(column).dropna().astype("str")
        return ParsedTable(rows, [GeneRecord(key) for key in entries.object.tolist()])
    entries = entries.assign(taxon=context.parse_species(entries.taxon))
    genes = _build_genes(entries)
    if context.role == "sequences":
        entries = entries.assign(sequence=clean_sequences(entries.sequence))
        return ParsedTable(entries[[*SEQUENCE_COLUMNS, "clade"]], genes)
    annotations = parsed_file.annotations[parsed_file.annotations.index.isin(entries.index)]
    annotations = annotations.assign(reference="", qualifier="", date="")
    return ParsedTable(normalize_annotations(context, annotations), genes)


def _build_genes(entries: pd.DataFrame) -> list[GeneRecord]:
    return [
        GeneRecord(
            entry.object,
            entry.symbol,
            ids=entry.secondary_accessions,
            synonyms=[entry.entry_name],
            description=entry.description,
            taxon=entry.taxon,
        )
        for entry in entries.itertuples()
    ]


def _find_latest_date(entry_dates: pd.Series) -> str:
    """Return the latest of `entry_dates` as YYYY-MM-DD, or "". The file has no release date."""
    dates = pd.to_datetime(entry_dates, format="%d-%b-%Y", errors="coerce").dropna()
    return f"{dates.max():%Y-%m-%d}" if len(dates) else ""


def _parse_file(context: ParseContext) -> _ParsedFile:
    entries, annotations = [], []
    entry_count = 0
    for line_number, text in iter_entries(context):
        entry_count += 1
        terms_and_codes = _ANNOTATION.findall(text)
        if any(code in EXPERIMENTAL_CODES for _, code in terms_and_codes):
            entry = _parse_entry(text)
            entries.append(entry | {"line": line_number})
            annotations += [
                (line_number, entry["object"], term, code) for term, code in terms_and_codes
            ]
    if not entries:
        raise context.make_error("none of its entries has an experimental GO term.")

    entry_table = pd.DataFrame(entries).set_index("line")
    is_truncated = (entry_table.object == "") | (entry_table.sequence == "")
    context.raise_on_invalid_rows(entry_table, is_truncated, "{entry_name} is cut short.")
    annotation_table = pd.DataFrame(annotations, columns=["line", "object", "term", "evidence"])
    return _ParsedFile(entry_table, annotation_table.set_index("line"), entry_count)


def _parse_entry(text: str) -> dict[str, object]:
    r"""Return an entry's fields, with its primary accession as `object`. Missing ones are empty.

    Examples:
        >>> entry = _parse_entry("ID   P53_HUMAN\nAC   P04637;\nAC   Q15086;\nGN   Name=TP53;")
        >>> entry["object"], entry["secondary_accessions"], entry["symbol"], entry["taxon"]
        ('P04637', ['Q15086'], 'TP53', '')
    """
    accessions = re.findall(r"\w+", _unwrap_field("AC", text))
    names = _unwrap_field("DE", text)
    simple_fields = {name: _search_group(pattern, text) for name, pattern in _SIMPLE_FIELDS.items()}
    return simple_fields | {
        "object": accessions[0] if accessions else "",
        "secondary_accessions": accessions[1:],
        "symbol": _search_group(_SYMBOL, _unwrap_field("GN", text)),
        "description": _search_group(_DESCRIPTION, names),
        "organism": _unwrap_field("OS", text).partition("(")[0].rstrip(". "),
        "clade": _parse_major_clade(_unwrap_field("OC", text)),
        "domain": _DOMAIN.findall(text),
        "ec": _EC_NUMBER.findall(names),
    }


def _parse_major_clade(lineage: str) -> int:
    """Return the taxon id of the kingdom in an `OC` field, or else of its domain, or 0.

    Examples:
        >>> _parse_major_clade("Eukaryota; Fungi; Dikarya."), _parse_major_clade("Eukaryota; Sar.")
        (4751, 2759)
    """
    names = re.findall(r"\w+", lineage)[:2]
    return next((taxon for taxon, name in (KINGDOMS | DOMAINS).items() if name in names), 0)


def _unwrap_field(code: str, text: str) -> str:
    """Return the lines of `text` that start with `code`, joined and without evidence tags."""
    # A value may wrap anywhere, also inside its evidence tag.
    joined_lines = _search_group(_WRAPPED_FIELDS[code], text).replace(f"\n{code}   ", " ")
    return _EVIDENCE_TAG.sub("", joined_lines)


def _search_group(pattern: re.Pattern[str], text: str) -> str:
    """Return the first group of the first match, or an empty string."""
    match = pattern.search(text)
    return match[1] if match else ""


def iter_entries(context: ParseContext) -> Iterator[tuple[int, str]]:
    """Yield the number of each entry's first line, and the entry's text."""
    line_number = 1
    remainder = ""
    for block in context.source.iter_blocks():
        *entries, remainder = (remainder + block).split(_ENTRY_TERMINATOR)
        for entry in entries:
            # Every entry but the first starts with the line break after the previous `//`.
            first_line = line_number + 1 if entry.startswith("\n") else line_number
            yield first_line, entry
            line_number += entry.count("\n") + 1
        if len(remainder) > _MAX_ENTRY_CHARACTERS:
            break  # the error below reports the unterminated entry
    if remainder.strip():
        raise context.make_error(
            "this entry has no // at its end. Is the file cut short?", line_number + 1
        )
