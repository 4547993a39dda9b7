"""The load summary: what was read, mapped and dropped. Its keys are stored with the dataset.

`build_summary` computes it as a JSON object at the end of a load, and `format_summary` converts it
to the text that `load` and `datasets` print. Summaries of earlier releases lack some keys.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from graphkit.formats.core.statistics import ParseStatistics, format_parse_statistics
from graphkit.loading.build import BuildResult
from graphkit.loading.id_mapping.gene_index import AMBIGUOUS, UNMAPPED
from graphkit.model import ASPECTS
from graphkit.model.network import INTEROLOG_PREFIX, match_transferred
from graphkit.model.proteins import NOT_A_PROTEIN
from graphkit.store.metadata import list_warnings
from graphkit.utils.arrays import Mask, make_mask
from graphkit.utils.text import format_count, format_list

_MAX_EXAMPLE_IDS = 3


def build_summary(result: BuildResult, statistics: list[ParseStatistics]) -> dict[str, Any]:
    """Return the summary of a dataset and of the parsing of its files, as JSON values.

    Returns:
        Counts such as `proteins` and `interactions`, the `notes` for the user, and:

        - `files`: `statistics`, as dicts.
        - `gene_list`: whether an input lists all the genes of the organism.
        - `connected`: the number of proteins that have an interaction.
        - `joined`: the number of those that also have an annotation.
        - `core`: the number of interactions that a small-scale experiment supports.
        - `transferred`: the number that are only interologs, from the `interolog_sources`.
        - `species`: the number of species, or 0 unless there are several.
        - `annotated`: by GO aspect, the number of connected proteins that have training labels.
          Without a network, all proteins count.
        - `evidence`: the evidence codes that occur and are trained on.
        - `problems`: see `_summarize_mapping_problems`.
        - `sources`: the columns of a table with the reliability of each type of experiment.
    """
    proteome = result.proteome
    network, annotations, proteins = proteome.network, proteome.annotations, proteome.proteins.table
    is_connected = network.degree > 0
    has_annotation_rows = make_mask(annotations.rows.protein.to_numpy(), len(proteins))
    is_counted = is_connected | ~is_connected.any()  # without a network, every protein counts

    notes = list(result.notes)
    if not (network.is_transferred.all() or network.core.any()):
        notes.append(
            "No file marks small-scale experiments, so every edge counts as high-throughput."
        )

    return {
        "files": [file_statistics.to_dict() for file_statistics in statistics],
        "gene_list": result.has_gene_list,
        "proteins": len(proteins),
        "connected": int(is_connected.sum()),
        "joined": int((is_connected & has_annotation_rows).sum()),
        "interactions": len(network.a),
        "core": int(network.core.sum()),
        "transferred": int(network.is_transferred.sum()),
        "interolog_sources": _list_interolog_sources(network.observations),
        "annotations": len(annotations.rows),
        "sequences": int(proteome.sequences.is_present.sum()) if proteome.sequences else 0,
        "domains": len(proteome.domains.names) if proteome.domains else 0,
        "complexes": 0 if proteome.complexes is None else proteome.complexes.complex.nunique(),
        "enzymes": 0 if proteome.enzymes is None else proteome.enzymes.protein.nunique(),
        "species": 0 if proteome.taxa is None else len(np.unique(proteome.taxa[proteome.taxa > 0])),
        "associations": {name: len(edges.a) for name, edges in proteome.associations.items()},
        "annotated": {
            aspect: int(np.sum(annotations.get_labels(aspect).is_annotated & is_counted))
            for aspect in ASPECTS
        },
        "evidence": sorted(annotations.training_codes & set(annotations.rows.evidence.unique())),
        "problems": _summarize_mapping_problems(proteins, is_connected),
        "sources": result.reliability_estimator.summarize_sources(annotations).to_dict("list"),
        "notes": notes,
    }


def format_summary(name: str, summary: dict[str, Any]) -> str:
    """Return the stored `summary` of the dataset `name` as text."""
    lines = [*map(format_parse_statistics, summary["files"]), "", _format_headline(name, summary)]
    lines += [f"  {detail}" for detail in _iter_details(name, summary)]
    return "\n".join(lines)


def _list_interolog_sources(observations: pd.DataFrame) -> list[str]:
    sources = observations.source[match_transferred(observations)].unique()
    return sorted(source.removeprefix(INTEROLOG_PREFIX) for source in sources)


def _summarize_mapping_problems(proteins: pd.DataFrame, is_connected: Mask) -> dict[str, list[Any]]:
    """Return `[connected protein count, example ids]` for each failed mapping status.

    Examples:
        >>> proteins = pd.DataFrame({"id": ["P1", "P2"], "mapping": ["joined", "unmapped"]})
        >>> _summarize_mapping_problems(proteins, is_connected=np.array([True, True]))
        {'unmapped': [1, ['P2']]}
    """
    problems: dict[str, list[Any]] = {}
    for status in UNMAPPED, AMBIGUOUS, NOT_A_PROTEIN:
        ids = proteins.id[is_connected & (proteins.mapping == status)]
        if len(ids):
            problems[status] = [len(ids), ids.head(_MAX_EXAMPLE_IDS).tolist()]
    return problems


def _format_headline(name: str, summary: dict[str, Any]) -> str:
    annotations = format_count(summary["annotations"], "annotation")
    if summary["interactions"]:
        counts = f"{summary['core']:,} small-scale"
        if transferred_count := summary.get("transferred"):
            counts += f", {transferred_count:,} transferred"
        return (
            f"{name}: {format_count(summary['interactions'], 'interaction')} ({counts}) among "
            f"{summary['connected']:,} proteins, and {annotations}."
        )
    sequences = format_count(summary["sequences"], "sequence")
    if summary["species"]:
        sequences += f" of {summary['species']:,} species"
    return f"{name}: {sequences}, {annotations}, and no network."


def _iter_details(name: str, summary: dict[str, Any]) -> Iterator[str]:
    """Yield the lines that follow the headline: counts, mapping problems, notes and warnings."""
    if summary["interactions"]:
        isolated = f"{summary['proteins'] - summary['connected']:,} more have no interaction."
        joined = f"{summary['joined']:,} of these proteins joined the annotations; "
        yield joined + isolated if summary["annotations"] else isolated
    counts = ", ".join(f"{count:,} for {aspect}" for aspect, count in summary["annotated"].items())
    evidence_codes = " ".join(summary["evidence"]) or "none"
    yield f"With training labels: {counts} (evidence: {evidence_codes})."
    for reference in summary.get("references", ()):
        yield f"It also uses the reference {reference}."

    sources = summary["sources"]
    reliabilities = [
        f"{source} {reliability:.2f}"
        for source, reliability in zip(sources["source"], sources["reliability"], strict=True)
    ]
    if summary["sequences"] and reliabilities:  # without a network, the headline counts them
        yield f"{format_count(summary['sequences'], 'sequence')}."
    if domain_count := summary.get("domains"):
        yield f"{format_count(domain_count, 'kind')} of domain."
    if complex_count := summary.get("complexes"):
        yield f"Complexes: {complex_count:,}."
    if enzyme_count := summary.get("enzymes"):
        yield f"{format_count(enzyme_count, 'protein')} with an EC number."
    for network_name, count in summary.get("associations", {}).items():
        associations = format_count(count, "association")
        yield f"{associations} of {network_name}, kept apart from the interactions."
    for status, (count, example_ids) in summary["problems"].items():
        examples = ", ".join([*example_ids, "..."] if count > len(example_ids) else example_ids)
        yield (
            f"{count:,} {status}, kept without annotations: {examples} "
            f"(see `graphkit datasets {name} --unmapped`)"
        )
    if reliabilities:
        yield f"Estimated reliability: {format_list(reliabilities)}."

    yield from summary["notes"]
    for file in summary.get("skipped", ()):
        yield f"Skipped: {file['cause']}"
    yield from list_warnings(name, summary)
