"""The lines of a GFF3 or GTF file.

Both formats have one *feature*, such as a gene or an exon, on each line of nine tab-separated
columns. They differ in the last column, the *attributes*: `ID=g1.t1;Parent=g1` in GFF3, and
`transcript_id "g1.t1"; gene_id "g1";` in GTF.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from graphkit.errors import InputError
from graphkit.formats.core.source import Source

# The values are escaped as in GFF3, so a comma separates the items of a list.
type Attributes = dict[str, str]

_COLUMN_COUNT = 9
_MAX_QUOTED_LENGTH = 60
_RESERVED_CHARACTER = re.compile(r'[;=&,%"\x00-\x1f\x7f]')  # NCBI's reader interprets `"` too.
_GFF3_ATTRIBUTES = re.compile(r"\.?|(?:(?:[^=;]++=[^;]*+| *+)(?:;|$))*+")


@dataclass(slots=True)
class Feature:
    """One line's columns. `start` and `end` are 1-based and inclusive."""

    sequence_id: str
    source: str
    type: str
    start: int
    end: int
    score: str
    strand: str
    phase: str
    attribute_text: str

    def format_line(self) -> str:
        return (
            f"{self.sequence_id}\t{self.source}\t{self.type}\t{self.start}\t{self.end}\t"
            f"{self.score}\t{self.strand}\t{self.phase}\t{self.attribute_text or '.'}\n"
        )


def iter_numbered_entries(source: Source) -> Iterator[tuple[int, Feature | str]]:
    """Yield each line's number and its feature, or its text if it is a comment, blank or FASTA.

    Raises:
        InputError: If a line is none of those.
    """
    _ = source.head_text  # raises for an empty or binary file, or a web page
    is_in_fasta = False
    for first_line, block in source.iter_numbered_blocks():
        for line_number, line in enumerate(block.removesuffix("\n").split("\n"), first_line):
            is_in_fasta = is_in_fasta or line.startswith(("##FASTA", ">"))
            if not line.strip():
                yield line_number, ""
            elif is_in_fasta or line[0] == "#":
                yield line_number, line
            else:
                yield line_number, _parse_feature(source, line, line_number)


def iter_gff3_entries(source: Source) -> Iterator[Feature | str]:
    """Yield the entries of `iter_numbered_entries`, after checking their attributes' syntax."""
    for line_number, entry in iter_numbered_entries(source):
        if isinstance(entry, Feature) and not _GFF3_ATTRIBUTES.fullmatch(entry.attribute_text):
            raise make_attribute_error(source, entry, line_number, "GFF3's `tag=value;tag=value`")
        yield entry


def make_attribute_error(
    source: Source, feature: Feature, line_number: int, syntax: str
) -> InputError:
    text = feature.attribute_text[:_MAX_QUOTED_LENGTH]
    return InputError(source.name, f"the attributes '{text}' do not match {syntax}.", line_number)


def parse_attributes(text: str) -> Attributes:
    """Parse GFF3's last column. The values of a repeated tag become one list.

    Examples:
        >>> parse_attributes("ID=cds1; Note=a%2Cb;Note=c;")
        {'ID': 'cds1', 'Note': 'a%2Cb,c'}
    """
    attributes: Attributes = {}
    for item in text.split(";"):
        tag, separator, value = item.lstrip().partition("=")
        if separator:
            attributes[tag] = f"{attributes[tag]},{value}" if tag in attributes else value
    return attributes


def format_attributes(attributes: Attributes) -> str:
    return ";".join([f"{tag}={value}" for tag, value in attributes.items()])


@lru_cache
def escape_value(text: str) -> str:
    """Percent-encode the characters that are reserved in GFF3's attributes.

    Examples:
        >>> escape_value("1,4-glucan; 5' end")
        "1%2C4-glucan%3B 5' end"
    """
    return _RESERVED_CHARACTER.sub(lambda match: f"%{ord(match[0]):02X}", text)


def _parse_feature(source: Source, line: str, line_number: int) -> Feature:
    columns = line.rstrip("\t").split("\t", _COLUMN_COUNT - 1)
    if len(columns) == _COLUMN_COUNT - 1:
        columns.append(".")
    if len(columns) != _COLUMN_COUNT:
        cause = f"GFF3 and GTF have {_COLUMN_COUNT} tab-separated columns, got {len(columns)}."
        raise InputError(source.name, cause, line_number)
    sequence_id, origin, feature_type, start, end, *other_columns = columns
    if not (start.isdecimal() and end.isdecimal() and 0 < int(start) <= int(end)):
        cause = f"start and end must be ascending positive integers, got '{start}' and '{end}'."
        raise InputError(source.name, cause, line_number)
    return Feature(sequence_id, origin, feature_type, int(start), int(end), *other_columns)
