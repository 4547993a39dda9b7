"""The protein-coding gene models of a GFF3 or GTF file, which is never all in memory.

A *model* is the CDS (coding sequence) of one protein, which has a line for each exon, with the
transcript and the gene that contain it. A prokaryote's CDS may have neither. An *entry index* is a
position in `GeneModelFile.iter_entries`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from graphkit.errors import InputError
from graphkit.formats.core.source import Source
from graphkit.formats.genes.features import Attributes, Feature, iter_gff3_entries, parse_attributes
from graphkit.formats.genes.gtf import GtfConverter, is_gtf
from graphkit.model.proteins import HYPOTHETICAL_PROTEIN

# The numerous features that contain no CDS. Their attributes are not parsed.
_LEAF_TYPES = frozenset(
    [
        "exon",
        "intron",
        "start_codon",
        "stop_codon",
        "five_prime_UTR",
        "three_prime_UTR",
        "match_part",
    ]
)
# The attributes that a FASTA's ids may come from.
_ID_TAGS = "protein_id", "proteinId", "transcript_id", "ID", "locus_tag", "gene_id", "Name"
_FUNCTION_TAGS = "product", "gene", "ec_number"
# As in Ensembl's `transcript:ENST1`, NCBI's `cds-WP_1.1` and a submission's `gnl|lab|ABC_1`.
_ID_PREFIX = re.compile(r"^(?:(?:CDS|cds|transcript|rna|gene)[:-]|gnl\|[^|]+\|)")
# Prodigal's `ID=3_12` is the 12th gene of the 3rd sequence. Its FASTA calls that `SEQUENCE_12`.
_PRODIGAL_ID = re.compile(r"[0-9]+_([0-9]+)")


@dataclass(slots=True, eq=False)
class Element:
    """A gene, a transcript or a CDS.

    Attributes:
        type: The feature's type.
        names: Its identifiers, without escapes or prefixes.
        parent_id: Its first `Parent`, or "".
        entry_indices: Its lines.
        length: The sum of their lengths, in nucleotides.
        function_attributes: The `product`, `gene` and `ec_number` that the file already gives it.
    """

    type: str
    names: list[str]
    parent_id: str
    entry_indices: list[int] = field(default_factory=list)
    length: int = 0
    function_attributes: Attributes = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class GeneModel:
    """A CDS, with its transcript and its gene if the file has them."""

    cds: Element
    transcript: Element | None
    gene: Element | None

    @property
    def elements(self) -> list[Element]:
        return [element for element in (self.cds, self.transcript, self.gene) if element]


class GeneModelFile:
    """A GFF3 or GTF file. The constructor validates it, and collects its `models`.

    Raises:
        InputError: If a line is malformed, or there is no CDS.
    """

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._source = source
        self._converter = GtfConverter(source) if is_gtf(source) else None
        self.models = self._collect_models()
        if not self.models:
            raise InputError(self.name, "it has no CDS feature. Use the gene caller's GFF3 or GTF.")

    def iter_entries(self) -> Iterator[Feature | str]:
        """Yield each line as GFF3: its feature, or its text if it is not one."""
        if self._converter:
            return self._converter.iter_entries()
        return iter_gff3_entries(self._source)

    def _collect_models(self) -> list[GeneModel]:
        # Every key starts with the sequence id, because concatenated files may reuse an `ID`.
        containers: dict[tuple[str, str], Element] = {}
        coding_sequences: dict[tuple[str, str, str], Element] = {}
        polypeptide_names: dict[tuple[str, str], list[str]] = {}
        for index, feature in enumerate(self.iter_entries()):
            if isinstance(feature, str) or feature.type in _LEAF_TYPES:
                continue
            attributes = parse_attributes(feature.attribute_text)
            sequence_id, feature_id = feature.sequence_id, attributes.get("ID", "")
            if feature.type == "CDS":
                for parent_id in attributes.get("Parent", "").split(","):
                    # With a parent, the lines of one CDS may have different ids.
                    cds_id = attributes.get("protein_id", "") if parent_id else feature_id
                    key = sequence_id, parent_id, cds_id if parent_id or cds_id else str(index)
                    _add_line(coding_sequences, key, index, feature, attributes)
            elif "Derives_from" in attributes:
                polypeptide_names[sequence_id, attributes["Derives_from"]] = _list_names(attributes)
            if feature_id and feature.type != "CDS":
                _add_line(containers, (sequence_id, feature_id), index, feature, attributes)

        models = []
        for (sequence_id, parent_id, cds_id), cds in coding_sequences.items():
            if match := _PRODIGAL_ID.fullmatch(cds_id):
                cds.names.insert(0, f"{unquote(sequence_id)}_{match[1]}")
            cds.names += polypeptide_names.get((sequence_id, parent_id), [])
            parent = containers.get((sequence_id, parent_id))
            if parent is None:
                cds.names += _list_names({"ID": parent_id})
                models.append(GeneModel(cds, None, None))
            elif parent.type.endswith("gene"):
                models.append(GeneModel(cds, None, parent))
            else:
                models.append(
                    GeneModel(cds, parent, containers.get((sequence_id, parent.parent_id)))
                )
        return models


def _add_line[Key](
    elements: dict[Key, Element], key: Key, index: int, feature: Feature, attributes: Attributes
) -> None:
    if key not in elements:
        parent_id, _, _ = attributes.get("Parent", "").partition(",")
        elements[key] = Element(feature.type, _list_names(attributes), parent_id)
    element = elements[key]
    element.entry_indices.append(index)
    element.length += feature.end - feature.start + 1
    element.function_attributes |= _select_function_attributes(feature, attributes)


def _list_names(attributes: Attributes) -> list[str]:
    """Return each identifier of a feature, without and with its prefix."""
    values = [unquote(attributes[tag]) for tag in _ID_TAGS if attributes.get(tag)]
    return list(dict.fromkeys([*(_ID_PREFIX.sub("", value) for value in values), *values]))


def _select_function_attributes(feature: Feature, attributes: Attributes) -> Attributes:
    """Return the feature's `product`, `gene` and `ec_number`, without the placeholders."""
    # Prokka writes `eC_number`, and funannotate `EC_number`.
    selected = {
        tag.lower(): value
        for tag, value in attributes.items()
        if tag.lower() in _FUNCTION_TAGS and value.lower() not in ("", HYPOTHETICAL_PROTEIN)
    }
    if numbers := re.findall(r"(?:^|,)EC:([^,]+)", attributes.get("Dbxref", "")):  # as in Bakta
        selected.setdefault("ec_number", ",".join(numbers))
    # These attributes repeat an id if the gene has no name.
    name = attributes.get("gene_name") or (feature.type == "gene" and attributes.get("Name"))
    if name and not any(name in attributes.get(tag, "") for tag in ("ID", "gene_id", "locus_tag")):
        selected.setdefault("gene", name)
    return selected
