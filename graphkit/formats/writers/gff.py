"""Writing gene models as GFF3, with the names and terms of their proteins as attributes.

NCBI's table2asn takes the product name and the EC numbers from a CDS (coding sequence) and the gene
name from a gene, whereas genome browsers show a transcript's attributes. So a CDS and its
transcript get all the attributes, and a gene gets its name. A value that the file has is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphkit.formats.genes.features import Attributes, format_attributes, parse_attributes
from graphkit.formats.genes.gene_models import GeneModel, GeneModelFile
from graphkit.model.proteins import HYPOTHETICAL_PROTEIN

_VERSION_DIRECTIVE = re.compile(r"#+\s*g[ft]f-version\b")
_VERSION_3_DIRECTIVE = re.compile(r"##gff-version\s+3(\.[0-9]+)*")
_LIST_TAGS = "Ontology_term", "Dbxref", "inference"
_GENE_NAME_TAGS = "gene", "predicted_gene"


def format_gff3(file: GeneModelFile, attributes_by_model: Mapping[GeneModel, str]) -> Iterator[str]:
    """Yield the lines of `file` as GFF3, with added attributes.

    Args:
        file: The gene models.
        attributes_by_model: The attributes to add to a model, as GFF3 text, which is compact.
    """
    models_by_entry: dict[int, list[GeneModel]] = defaultdict(list)
    for model in attributes_by_model:
        for element in model.elements:
            for index in element.entry_indices:
                models_by_entry[index].append(model)

    has_fasta_directive = False
    for index, entry in enumerate(file.iter_entries()):
        if index == 0:
            has_version = isinstance(entry, str) and _VERSION_3_DIRECTIVE.fullmatch(entry)
            yield f"{entry}\n" if has_version else "##gff-version 3\n"
        if isinstance(entry, str):
            if entry.startswith(("##FASTA", ">")) and not has_fasta_directive:
                has_fasta_directive = True
                yield "##FASTA\n" if entry[0] == ">" else ""
            # Concatenated files and Pyrodigal's metagenomes repeat the directive, which is invalid.
            if not _VERSION_DIRECTIVE.match(entry):
                yield f"{entry}\n"
            continue
        if models := models_by_entry.get(index):
            alternatives = [_get_additions(model, attributes_by_model[model]) for model in models]
            is_gene = any(model.gene and index in model.gene.entry_indices for model in models)
            if additions := _select_additions(alternatives, is_gene):
                attributes = parse_attributes(entry.attribute_text)
                entry.attribute_text = format_attributes(_merge(attributes, additions))
        yield entry.format_line()


def _get_additions(model: GeneModel, attribute_text: str) -> Attributes:
    """Parse a model's new attributes. One that the model already has gets the prefix `predicted_`.

    That attribute is omitted if it adds nothing to the existing one.
    """
    additions = parse_attributes(attribute_text)
    for element in model.elements:
        for tag, existing in element.function_attributes.items():
            value = additions.pop(tag, existing)
            if value.lower() not in (existing.lower(), HYPOTHETICAL_PROTEIN):
                additions[f"predicted_{tag}"] = value
    if "gene" in additions and not model.gene:  # Genome browsers label a feature by its `Name`.
        additions["Name"] = additions["gene"]
    return additions


def _select_additions(alternatives: list[Attributes], is_gene: bool) -> Attributes:
    """Return the attributes that apply to a line that all of `alternatives` share.

    A gene gets the name of its named isoforms, if they agree. A CDS that several transcripts share
    gets the attributes that all of them have.
    """
    if is_gene:
        names = {
            (tag, additions[tag])
            for additions in alternatives
            for tag in _GENE_NAME_TAGS
            if tag in additions
        }
        selected = dict(names) if len(names) == 1 else {}
        return {"Name": selected["gene"], **selected} if "gene" in selected else selected
    first, *others = alternatives
    return {
        tag: value
        for tag, value in first.items()
        if all(other.get(tag) == value for other in others)
    }


def _merge(attributes: Attributes, additions: Attributes) -> Attributes:
    """Add `additions` to `attributes`, and return those.

    Examples:
        >>> _merge({"Name": "g1", "Dbxref": "A:1"}, {"Name": "eno", "Dbxref": "B:2,A:1"})
        {'Name': 'g1', 'Dbxref': 'A:1,B:2'}
    """
    for tag, value in additions.items():
        existing = attributes.get(tag, "")
        if tag in _LIST_TAGS:
            items = filter(None, f"{existing},{value}".split(","))
            attributes[tag] = ",".join(dict.fromkeys(items))
        elif not existing or tag.startswith("predicted_"):
            attributes[tag] = value
        elif tag == "product" and value != HYPOTHETICAL_PROTEIN:  # `existing` is the placeholder.
            attributes |= {"product": value, "original_product": existing}
    return attributes
