"""Converting GTF to GFF3.

GTF groups its lines by `gene_id` and `transcript_id`, and may have no line for the gene or the
transcript itself. AUGUSTUS and BRAKER write such lines with a bare id as their attributes. GFF3
needs a line for each, to which the others refer by `Parent`. It also includes the stop codon in the
CDS (coding sequence), which standard GTF does not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from graphkit.formats.core.source import Source
from graphkit.formats.genes.features import (
    Attributes,
    Feature,
    escape_value,
    format_attributes,
    iter_numbered_entries,
    make_attribute_error,
)

# The groups are the tag, and its value with or without quotes.
_ATTRIBUTE = re.compile(r'\s*+([^\s;"=]++) ++(?:"([^"]*+)"|([^\s;"]++))\s*+(?:;|$)')
_ATTRIBUTE_LIST = re.compile(rf"(?:{_ATTRIBUTE.pattern})*+[\s;]*+(?:#(?P<comment>.*))?")
_BARE_ID = re.compile(r'[^\s;"=]+')
# GFF3 reserves the tags that start with a capital. These are the ones that a GTF may use as such.
_STANDARD_TAGS = {"Name", "Alias", "Note", "Dbxref", "Ontology_term"}
_GROUP_ID_TAGS = {"gene": "gene_id", "transcript": "transcript_id", "mRNA": "transcript_id"}
# GFF3's types are terms of the Sequence Ontology.
_TYPE_BY_GTF_TYPE = {
    **dict.fromkeys(["5UTR", "5'-UTR", "five_prime_utr"], "five_prime_UTR"),
    **dict.fromkeys(["3UTR", "3'-UTR", "three_prime_utr"], "three_prime_UTR"),
    **dict.fromkeys(["initial", "internal", "terminal", "single"], "coding_exon"),
    "tss": "TSS",
    "tts": "transcription_end_site",
    "Selenocysteine": "stop_codon_redefined_as_selenocysteine",
}

type _Interval = tuple[int, int]


@dataclass(slots=True, eq=False)
class _Group:
    """A gene or a transcript.

    Attributes:
        id: Its `ID`, which is unique in the file.
        feature: Its own line if `is_declared`, and otherwise the span of its other lines.
        attributes: Those of its own line, without `ID` and `Parent`.
        parent: A transcript's gene.
        cds_intervals: The `start` and `end` of each of its CDS lines.
        stop_intervals: The same for its stop codon, which an intron may split.
    """

    id: str
    feature: Feature
    attributes: Attributes
    is_declared: bool = False
    parent: _Group | None = None
    cds_intervals: list[_Interval] = field(default_factory=list)
    stop_intervals: list[_Interval] = field(default_factory=list)


def is_gtf(source: Source) -> bool:
    """Return whether the first feature that has attributes does not start them with `tag=`."""
    for _, entry in iter_numbered_entries(source):
        if isinstance(entry, Feature) and entry.attribute_text != ".":
            return not re.match(r'\s*[^\s;"=]+=', entry.attribute_text)
    return False


class GtfConverter:
    """The genes and transcripts of a GTF, which the constructor collects in one pass.

    Raises:
        InputError: If a line is malformed.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        # A key is a sequence id, the tag of an id and its value, since callers that run on each
        # sequence separately reuse their ids.
        self._groups: dict[tuple[str, str, str], _Group] = {}
        self._used_ids: set[str] = set()
        for entry, attributes in self._iter_parsed_entries():
            if isinstance(entry, Feature):
                self._add_feature(entry, attributes)

    def iter_entries(self) -> Iterator[Feature | str]:
        """Yield the entries as GFF3. A gene or a transcript precedes its first mention."""
        written_groups: set[_Group] = set()
        for entry, attributes in self._iter_parsed_entries():
            if isinstance(entry, str):
                yield entry
                continue
            groups = self._get_groups(entry, attributes)
            for group in groups:
                if group not in written_groups:
                    written_groups.add(group)
                    yield _convert_group(group)
            if not groups:
                yield replace(entry, attribute_text=format_attributes(attributes))
            elif _GROUP_ID_TAGS.get(entry.type) not in attributes:
                yield from _convert_member(entry, attributes, groups[-1])

    def _iter_parsed_entries(self) -> Iterator[tuple[Feature | str, Attributes]]:
        for line_number, entry in iter_numbered_entries(self._source):
            if isinstance(entry, str):
                yield entry, {}
                continue
            text = entry.attribute_text.strip()
            if entry.type in _GROUP_ID_TAGS and _BARE_ID.fullmatch(text):
                text = f'{_GROUP_ID_TAGS[entry.type]} "{text}"'
            attributes = _parse_attributes(text)
            if attributes is None:
                raise make_attribute_error(
                    self._source, entry, line_number, 'GTF\'s `tag "value";`'
                )
            yield entry, attributes

    def _get_groups(self, feature: Feature, attributes: Attributes) -> list[_Group]:
        """Return the gene and the transcript that a line belongs to, as far as it has them."""
        keys = _list_group_keys(feature, attributes)
        if not keys:
            return []
        group = self._groups[keys[-1]]
        return [group.parent, group] if group.parent else [group]

    def _add_feature(self, feature: Feature, attributes: Attributes) -> None:
        group = None
        for key in _list_group_keys(feature, attributes):
            parent, group = group, self._groups.get(key) or self._add_group(key, feature)
            group.parent = group.parent or parent
            _, tag, _ = key
            if _GROUP_ID_TAGS.get(feature.type) == tag:
                # BRAKER 3 has both a `transcript` and an `mRNA` line for some transcripts.
                group.attributes = attributes | group.attributes
                if not group.is_declared:
                    group.feature, group.is_declared = feature, True
            elif not group.is_declared:
                group.feature.start = min(group.feature.start, feature.start)
                group.feature.end = max(group.feature.end, feature.end)
        if group and feature.type == "CDS":
            group.cds_intervals.append((feature.start, feature.end))
        elif group and feature.type == "stop_codon":
            group.stop_intervals.append((feature.start, feature.end))

    def _add_group(self, key: tuple[str, str, str], feature: Feature) -> _Group:
        _, tag, name = key
        group_id, number = name, 1
        while group_id in self._used_ids:
            number += 1
            group_id = f"{name}-{number}"
        self._used_ids.add(group_id)
        span = replace(feature, type=tag.removesuffix("_id"), score=".", phase=".")
        self._groups[key] = group = _Group(group_id, span, {tag: name})
        return group


def _list_group_keys(feature: Feature, attributes: Attributes) -> list[tuple[str, str, str]]:
    tags = ["gene_id"] if feature.type == "gene" else ["gene_id", "transcript_id"]
    return [(feature.sequence_id, tag, attributes[tag]) for tag in tags if tag in attributes]


@lru_cache(maxsize=8)  # The lines of a transcript often have the same attributes.
def _parse_attributes(text: str) -> Attributes | None:
    """Return GTF's last column as attributes that are valid in GFF3, or None if it is malformed.

    Examples:
        >>> _parse_attributes('gene_id "a;b"; transcript_id ""; tag "x"; tag "y"; EC_number 1.1')
        {'gene_id': 'a%3Bb', 'tag': 'x,y', 'eC_number': '1.1'}
    """
    match = _ATTRIBUTE_LIST.fullmatch("" if text == "." else text)
    if match is None:
        return None
    items = _ATTRIBUTE.findall(text.removesuffix(f"#{match['comment']}"))
    attributes: Attributes = {}
    for tag, quoted_value, plain_value in [*items, ("Note", match["comment"] or "", "")]:
        if value := escape_value(quoted_value or plain_value):  # GFF3 forbids an empty value.
            name = tag if tag in _STANDARD_TAGS else tag[0].lower() + tag[1:]
            attributes[name] = f"{attributes[name]},{value}" if name in attributes else value
    return attributes


def _convert_group(group: _Group) -> Feature:
    links = {"ID": group.id, "Parent": group.parent.id} if group.parent else {"ID": group.id}
    is_coding_transcript = group.feature.type == "transcript" and group.cds_intervals
    return replace(
        group.feature,
        type="mRNA" if is_coding_transcript else group.feature.type,
        attribute_text=format_attributes(links | group.attributes),
    )


def _convert_member(feature: Feature, attributes: Attributes, parent: _Group) -> Iterator[Feature]:
    """Yield a line that is part of `parent`, such as an exon, and any CDS line that it implies."""
    feature.type = _TYPE_BY_GTF_TYPE.get(feature.type, feature.type)
    feature.attribute_text = f"Parent={parent.id};{format_attributes(attributes)}"
    cds_attribute_text = f"ID={parent.id}.cds;{feature.attribute_text}"
    if feature.type == "CDS":
        feature.attribute_text = cds_attribute_text
        if feature.phase == ".":
            feature.phase = _compute_phase(feature, parent.cds_intervals)
        for start, end in parent.stop_intervals:
            if _is_touching((start, end), (feature.start, feature.end)):
                feature.start, feature.end = min(start, feature.start), max(end, feature.end)
    elif feature.type == "stop_codon" and parent.cds_intervals:
        interval = feature.start, feature.end
        if not any(_is_touching(interval, cds_interval) for cds_interval in parent.cds_intervals):
            # The codon, or the rest of it, is at the start of the next exon.
            phase = str((feature.end - feature.start + 1) % 3)
            yield replace(feature, type="CDS", phase=phase, attribute_text=cds_attribute_text)
    yield feature


def _compute_phase(cds: Feature, cds_intervals: list[_Interval]) -> str:
    """Return the number of bases before the line's first whole codon, for a complete CDS."""
    preceding_length = sum(
        end - start + 1
        for start, end in cds_intervals
        if (start > cds.end if cds.strand == "-" else end < cds.start)
    )
    return str(-preceding_length % 3)


def _is_touching(first: _Interval, second: _Interval) -> bool:
    """Return whether two inclusive intervals overlap or are adjacent."""
    return first[0] <= second[1] + 1 and second[0] <= first[1] + 1
