"""The step of a load that adds interologs: interactions transferred through orthologs.

A *source* is a stored dataset with interactions and sequences. The transferred observations are
copied into the new dataset, which does not depend on the source afterwards. In a copy or an export
they are a table in the role `interologs`, so they never change which proteins the dataset has.
"""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError, UnknownNameError
from graphkit.evidence.graph.interologs import transfer_interactions
from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.formats.core.statistics import ParseStatistics, format_parse_statistics
from graphkit.formats.networks.interactions import filter_by_max_pubmed, match_genetic_interactions
from graphkit.loading.build import BuildResult
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import FileEntry, InputFile, InputTable, select_tables
from graphkit.loading.ortholog_complexes import drop_changed_subunits, transfer_complexes
from graphkit.loading.plan import LoadPlan
from graphkit.model import Proteome, Sequences
from graphkit.model.network import INTEROLOG_PREFIX, OBSERVATION_COLUMNS, match_transferred
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DatasetMetadata
from graphkit.store.reader import Revision
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import show_progress
from graphkit.utils.text import format_count
lazy from graphkit.evidence.alignment.orthologs import find_orthologs

_ROLE = "interologs"


def resolve_interolog_sources(plan: LoadPlan, names: tuple[str, ...] = ()) -> LoadPlan:
    """Return `plan` with the revisions to transfer from, and with a file entry for each.

    These are the datasets `names` and, if new sequences are read, the base's sources that are
    still stored.

    Raises:
        UnknownNameError: One of `names` is not a stored dataset.
        GraphkitError: It is the new dataset itself, or either lacks what a transfer needs.
    """
    sources = []
    if plan.base and any(file.role == "sequences" for file, _ in plan.inputs):
        stored_sources = plan.base.metadata.summary.get("interolog_sources", ())
        sources += [
            metadata
            for name in stored_sources
            for metadata in Catalog().list_metadata(name)
            if _is_usable_source(metadata) and name != plan.name
        ]
    sources += [_get_source(plan, name) for name in names]

    entries = list(plan.entries)
    for metadata in sources:
        entry = _make_source_entry(metadata)
        keys = [(other["role"], other["name"]) for other in entries]
        if (_ROLE, metadata.name) in keys:
            entries[keys.index((_ROLE, metadata.name))] = entry
        else:
            entries.append(entry)
    revisions = {metadata.name: Revision(metadata) for metadata in sources}
    return replace(plan, entries=entries, interolog_sources=revisions)


def add_interologs(
    plan: LoadPlan, tables: list[InputTable], mapper: IdentifierMapper, result: BuildResult
) -> BuildResult:
    """Return `result` with the interologs among `tables` and those of the plan's sources.

    Raises:
        GraphkitError: The dataset has several species, or a source gives it no interaction.
    """
    proteome, stored_tables = result.proteome, select_tables(tables, _ROLE)
    if not (stored_tables or plan.interolog_sources):
        return result
    if proteome.taxa is not None:
        raise GraphkitError(
            f"The sequences are of several species, and {format_option(_ROLE)} builds the network "
            f"of one. Select it with {format_option('taxon')}."
        )
    sequences = proteome.sequences or Sequences.from_strings([""] * len(proteome.proteins))
    frames = [_map_stored_rows(table, plan, mapper, sequences) for table in stored_tables]
    if plan.base:
        proteome = replace(proteome, complexes=drop_changed_subunits(proteome, plan.base.proteome))
    all_statistics = []
    max_pubmed = plan.stored_options.get("max_pubmed")
    for name, revision in plan.interolog_sources.items():
        with show_progress(f"Transferring the interactions of {name}"):
            source = revision.load_proteome()
            assert source.sequences
            orthologs = find_orthologs(sequences, source.sequences)
            rows, statistics = transfer_dataset(sequences, source, name, max_pubmed, orthologs)
        complexes = transfer_complexes(proteome, source, name, orthologs)
        proteome = replace(proteome, complexes=complexes)
        frames.append(rows)
        all_statistics.append(statistics)

    estimator = ReliabilityEstimator(combine_observations(proteome.network.observations, frames))
    network = estimator.estimate_reliabilities(proteome.annotations)
    proteins = mapper.proteins.mark_unverified(network.strength > 1, mapper.has_gene_list)
    return replace(
        result,
        proteome=replace(proteome, proteins=proteins, network=network),
        reliability_estimator=estimator,
        transfer_statistics=all_statistics,
    )


def transfer_dataset(
    sequences: Sequences,
    source: Proteome,
    name: str,
    max_pubmed: int | None = None,
    orthologs: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, ParseStatistics]:
    """Return the result of `transfer_interactions`, and the counts for the load summary.

    Only the source's own physical interactions up to `max_pubmed` are transferred, and only they
    contribute to the reliabilities. `orthologs` is the result of `find_orthologs`, if known.

    Raises:
        GraphkitError: No interaction is transferred.
    """
    assert source.sequences
    network = source.network
    observations: pd.DataFrame = network.observations
    statistics = ParseStatistics(f"network of dataset {name}", _ROLE, rows=len(observations))
    names = source.proteins.table.name.array
    # The index is the line number, and 0 means that there is none.
    rows = observations.assign(a=names[observations.a], b=names[observations.b])
    rows = rows.assign(row=np.arange(len(rows))).set_axis(np.zeros(len(rows), int))
    rows = statistics.drop_rows(rows, match_transferred(rows), "itself transferred", "a", "b")
    is_genetic = match_genetic_interactions(rows)
    rows = statistics.drop_rows(rows, is_genetic, "genetic interaction", "a", "b")
    rows = filter_by_max_pubmed(statistics, rows, max_pubmed)
    if len(rows) < len(observations):
        estimator = ReliabilityEstimator(observations.iloc[rows.row].reset_index(drop=True))
        network = estimator.estimate_reliabilities(source.annotations)

    if orthologs is None:
        orthologs = find_orthologs(sequences, source.sequences)
    transferred = transfer_interactions(orthologs, network, source.proteins, name)
    edge_count = len(transferred.drop_duplicates(["a", "b"]))
    statistics.notes.append(
        f"{orthologs['query'].nunique():,} of {sequences.is_present.sum():,} sequences have an "
        f"ortholog in it, and get {format_count(edge_count, 'interaction')}"
    )
    if not edge_count:
        raise GraphkitError(
            f"No interaction can be transferred from '{name}'.\n"
            f"{format_parse_statistics(statistics)}"
        )
    return transferred, statistics


def combine_observations(own_rows: pd.DataFrame, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Return a dataset's own observations and the transferred ones in `frames`, sorted by pair.

    Each source is a provider, so a publication that two datasets list for a pair counts once.
    """
    keys = ["a", "b", "source", "publication"]
    rows = pd.concat(frames).sort_values("reliability", kind="stable")
    rows = rows.drop_duplicates(keys, keep="last").sort_values(keys)
    if rows.empty:
        return own_rows
    providers = own_rows.provider.nunique() + pd.factorize(rows.source, sort=True)[0]
    rows = rows.assign(provider=providers, score=np.nan, core=False)
    rows = pd.concat([own_rows.assign(origin=""), rows.astype(OBSERVATION_COLUMNS)])
    return rows.astype({"origin": "str"}).sort_values(["a", "b"], kind="stable", ignore_index=True)


def _get_source(plan: LoadPlan, name: str) -> DatasetMetadata:
    """Return the metadata of the dataset `name`, or raise if `plan` cannot transfer from it."""
    option = format_option(_ROLE)
    if name == plan.name:
        raise GraphkitError(f"Dataset '{name}' cannot be its own source of {option}.")
    try:
        metadata = Catalog().get_metadata(name)
    except UnknownNameError as error:
        raise UnknownNameError(f"{option} takes a stored dataset. {error}") from error
    if not _is_usable_source(metadata):
        raise GraphkitError(
            f"Dataset '{name}' cannot be a source of {option} without sequences, and interactions "
            "of its own."
        )
    if not plan.has_role("sequences"):
        raise GraphkitError(f"{option} needs {format_option('sequences')}, to find orthologs.")
    return metadata


def _is_usable_source(metadata: DatasetMetadata) -> bool:
    summary = metadata.summary
    return "sequences" in metadata.tables and summary["interactions"] > summary.get(
        "transferred", 0
    )


def _make_source_entry(metadata: DatasetMetadata) -> FileEntry:
    """Return the file entry of a source. Its checksum covers the source's files and options."""
    inputs = [[entry["checksum"], entry.get("options")] for entry in metadata.files]
    text = json.dumps([inputs, metadata.options], sort_keys=True)
    file = InputFile(_ROLE, metadata.name, hashlib.sha256(text.encode()).hexdigest(), sources=[])
    return file.to_entry(options={}) | {"release": ""}


def _map_stored_rows(
    table: InputTable, plan: LoadPlan, mapper: IdentifierMapper, sequences: Sequences
) -> pd.DataFrame:
    """Return the rows of a stored or exported `table` that still hold, by protein index."""
    statistics, rows = table.statistics, table.rows
    is_replaced = rows.source.isin([INTEROLOG_PREFIX + name for name in plan.interolog_sources])
    rows = statistics.drop_rows(rows, is_replaced, "transferred again", "a", "b")
    rows = filter_by_max_pubmed(statistics, rows, plan.options.max_pubmed)

    # The last element is for the index -1, of a protein that the dataset no longer has.
    residues = np.array([*sequences.to_strings(), ""], object)
    a, b = mapper.get_protein_indices(table, rows.a), mapper.get_protein_indices(table, rows.b)
    is_valid = (residues[a] != "") & (residues[b] != "") & (a != b)
    if table.is_stored and plan.base and (base := plan.base.proteome).sequences:
        old_residues = pd.Series(base.sequences.to_strings(), base.proteins.table.id, object)
        for indices, ids in (a, rows.a), (b, rows.b):
            is_valid &= residues[indices] == old_residues[ids].to_numpy()
    reason = "of a sequence that was changed or removed"
    rows = statistics.drop_rows(rows, ~is_valid, reason, "a", "b")
    return rows.assign(a=np.minimum(a, b)[is_valid], b=np.maximum(a, b)[is_valid])
