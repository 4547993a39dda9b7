"""Writing the paragraph for a paper's methods section that describes a stored dataset.

The text is generated from the `DatasetMetadata` that a load recorded: its input `files`, its
`options`, and the counts in its `summary`. A file's *role* is the type of input that it supplied,
such as "network". A *reference dataset* has annotated sequences from which terms are transferred.
"""

from pathlib import Path
from typing import Any

from graphkit.store.metadata import DEPMAP_NAME, DEPMAP_URL, DatasetMetadata
from graphkit.utils import provenance
from graphkit.utils.text import format_count
lazy from graphkit.evidence.profile_similarity import MAX_FALSE_DISCOVERY_RATE, MAX_PARTNER_COUNT

# An entry is listed if its key occurs in the paragraph.
_BIBLIOGRAPHY_BY_CITATION = {
    "Chua et al., 2007": "Chua HN, Sung WK, Wong L (2007). Using indirect protein interactions for "
    "the prediction of Gene Ontology functions. BMC Bioinformatics 8(Suppl 4):S8.",
    "Ashburner et al., 2000": "Ashburner M et al. (2000). Gene Ontology: tool for the unification "
    "of biology. Nature Genetics 25:25-29.",
    "Gene Ontology Consortium, 2026": "The Gene Ontology Consortium (2026). The Gene Ontology "
    "knowledgebase in 2026. Nucleic Acids Research 54:D1779-D1792. doi:10.1093/nar/gkaf1292.",
    "Oughtred et al., 2021": "Oughtred R et al. (2021). The BioGRID database: a comprehensive "
    "biomedical resource of curated protein, genetic, and chemical interactions. Protein Science "
    "30:187-200.",
    "Szklarczyk et al., 2023": "Szklarczyk D et al. (2023). The STRING database in 2023. Nucleic "
    "Acids Research 51:D638-D646.",
    "UniProt Consortium": "The UniProt Consortium. UniProt: the Universal Protein Knowledgebase in "
    "2027. Nucleic Acids Research, gkag1225. doi:10.1093/nar/gkag1225.",
    "Lin et al., 2023": "Lin Z et al. (2023). Evolutionary-scale prediction of atomic-level "
    "protein structure with a language model. Science 379:1123-1130.",
    "DepMap, Broad, 2024": "DepMap, Broad (2024). DepMap 24Q4 Public. Figshare+. "
    "doi:10.25452/figshare.plus.27993248.",
    "Benjamini and Hochberg, 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate. Journal of the Royal Statistical Society B 57:289-300.",
}
# For each file format: its provider's name, and the citation.
_PROVIDERS = {
    "biogrid": ("BioGRID", "Oughtred et al., 2021"),
    "string": ("STRING", "Szklarczyk et al., 2023"),
    "enzyme": ("ENZYME", "Bairoch, 2000"),
    "swissprot": ("Swiss-Prot", "UniProt Consortium"),
}
# The subject of the sentence on each optional role.
_OPTIONAL_INPUT_NAMES = {
    "sequences": "Sequences",
    "domains": "Domains",
    "complexes": "Curated complexes",
    "enzymes": "EC numbers",
    "associations": "Functional associations",
    "profiles": "Gene profiles",
}


def format_methods_paragraph(all_metadata: list[DatasetMetadata], extra_text: str = "") -> str:
    """Return the paragraph, a blank line, and one line per cited publication.

    Args:
        all_metadata: The dataset's metadata, followed by that of its reference datasets.
        extra_text: Sentences to append to the paragraph. Their citations are listed too.
    """
    metadata, *references = all_metadata
    sentences = []
    if any(file["role"] == "network" for file in metadata.files):
        sentences.append(_describe_network(metadata))
    if metadata.summary.get("interolog_sources"):
        sentences.append(_describe_interologs(metadata))
    for role, input_name in _OPTIONAL_INPUT_NAMES.items():
        if files := _describe_files(metadata, role):
            sentences.append(f"{input_name} were taken from {files}.")
    if any(file.get("read_as") == "matrix" for file in metadata.files):
        sentences.append(_describe_profile_partners())
    if model_name := metadata.language_model_name:
        sentences.append(_describe_language_model(model_name))

    sentences += _describe_terms(all_metadata)
    for reference in references:
        sentences.append(
            f"Terms were also transferred from homologs among {reference.summary['sequences']:,} "
            f"annotated sequences from {_describe_files(reference, role='sequences')}."
        )
    sentences.append(
        f"Terms were predicted with the ensemble of graphkit {provenance.get_version()}, which "
        "weighs the terms of similar proteins, and gives each prediction a probability."
    )

    return _append_bibliography(" ".join([*sentences, extra_text]).strip())


def format_annotation_methods(
    all_metadata: list[DatasetMetadata], protein_count: int, extra_text: str
) -> str:
    """Like `format_methods_paragraph`, for proteins that the dataset annotated as a reference."""
    metadata = all_metadata[0]
    introduction = (
        f"The {format_count(protein_count, 'protein sequence')} were annotated with graphkit "
        f"{provenance.get_version()}, which weighs the terms of each protein's homologs and gives "
        f"each prediction a probability. The reference had {metadata.summary['sequences']:,} "
        f"sequences from {_describe_files(metadata, role='sequences')}."
    )
    if enzyme_files := _describe_files(metadata, role="enzymes"):
        introduction += f" Their EC numbers were taken from {enzyme_files}."
    return _append_bibliography(
        " ".join([introduction, *_describe_terms(all_metadata), extra_text])
    )


def _describe_terms(all_metadata: list[DatasetMetadata]) -> list[str]:
    """Return the sentences on the first dataset's ontology and annotations."""
    metadata, *references = all_metadata
    ontology = _describe_files(metadata, role="ontology")
    if not ontology:  # A dataset that was loaded without one uses that of its first reference.
        ontology = _describe_files(references[0], role="ontology")
    sentences = [
        "Terms are those of the Gene Ontology (Ashburner et al., 2000; Gene Ontology Consortium, "
        f"2026) in {ontology}."
    ]
    if metadata.summary["annotations"]:
        sentences.append(
            f"Annotations from {_describe_files(metadata, role='annotations')} were propagated "
            "over is_a and part_of, and those with the evidence codes "
            f"{', '.join(metadata.summary['evidence'])} were used for training."
        )
    return sentences


def _append_bibliography(paragraph: str) -> str:
    bibliography = sorted(
        entry for citation, entry in _BIBLIOGRAPHY_BY_CITATION.items() if citation in paragraph
    )
    return "\n".join([paragraph, "", *bibliography])


def _describe_network(metadata: DatasetMetadata) -> str:
    interaction_types = "physical and genetic" if metadata.options.get("genetic") else "physical"
    transferred_count = metadata.summary.get("transferred", 0)
    edge_count = metadata.summary["interactions"] - transferred_count
    network = format_count(edge_count, f"{interaction_types} interaction")
    if not transferred_count:
        network += f" among {metadata.summary['connected']:,} proteins"
    return (
        f"A network of {network} was built "
        f"from {_describe_files(metadata, role='network')}. Each kind of experiment was weighted "
        "by how often its pairs share a biological process (Chua et al., 2007)."
    )


def _describe_interologs(metadata: DatasetMetadata) -> str:
    sources = " and ".join(metadata.summary["interolog_sources"])
    return (
        f"The interactions of {sources} were transferred to the orthologs of their proteins, which "
        f"added {format_count(metadata.summary['transferred'], 'interolog')}. Each was weighted by "
        "a logistic regression on the two alignments and the evidence for the original pair."
    )


def _describe_profile_partners() -> str:
    return (
        "After the samples were whitened, each gene was "
        f"linked to the {MAX_PARTNER_COUNT} genes with the highest cosine similarity, at a false "
        f"discovery rate of {MAX_FALSE_DISCOVERY_RATE:.0%} (Benjamini and Hochberg, 1995)."
    )


def _describe_language_model(model_name: str) -> str:
    is_esm2 = model_name == "auto" or "esm2" in model_name  # "auto" selects an ESM-2 model.
    citation = " (Lin et al., 2023)" if is_esm2 else ""
    return f"Sequences were embedded with the language model {Path(model_name).name}{citation}."


def _describe_files(metadata: DatasetMetadata, role: str) -> str:
    """Return the files of `role` as "A, B and C", or an empty string if there is none."""
    descriptions = [_describe_file(file) for file in metadata.files if file["role"] == role]
    if len(descriptions) < 2:
        return "".join(descriptions)
    return f"{', '.join(descriptions[:-1])} and {descriptions[-1]}"


def _describe_file(file: dict[str, Any]) -> str:
    """Return a file's provider or name, with its release, filters and citation in parentheses.

    Args:
        file: An entry of `DatasetMetadata.files`. Its `read_as` is the format that was parsed.

    Examples:
        >>> file = {"name": "links.txt", "read_as": "string", "release": "12.0"}
        >>> _describe_file(file | {"options": {"min_score": 700}})
        'STRING (release 12.0; scores of 700 and more; Szklarczyk et al., 2023)'
    """
    name, citation = _PROVIDERS.get(file.get("read_as", ""), (Path(file["name"]).name, ""))
    if file.get("url") == DEPMAP_URL:
        name, citation = f"the CRISPR gene effects of {DEPMAP_NAME}", "DepMap, Broad, 2024"
    filters = file["options"]
    details = []
    if file["release"]:
        details.append(f"release {file['release'].removeprefix('releases/')}")
    if "channels" in filters:
        details.append(f"channels {', '.join(filters['channels'])}")
    if "min_score" in filters:
        details.append(f"scores of {filters['min_score']:g} and more")
    if "max_pubmed" in filters:
        details.append(f"papers up to PubMed id {filters['max_pubmed']}")
    if citation:
        details.append(citation)
    return f"{name} ({'; '.join(details)})" if details else name
