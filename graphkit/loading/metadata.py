"""Building the metadata that is stored with a new revision of a dataset.

This is the last step before a load writes to Neo4j; a *revision* is one stored version. The
metadata has a `FileEntry` (a dict) for each input file, whose `role` is the argument of `load` that
it was passed as. A network's rows each have a *provider* index, and the entry of a network file
lists the indices of its rows, so that an update can replace only those.
"""

import secrets
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from graphkit.errors import InputError
from graphkit.loading.build import BuildResult
from graphkit.loading.inputs import FileEntry, FileKey, InputFile, InputTable, select_tables
from graphkit.loading.language_model import LanguageModel
from graphkit.loading.missing_inputs import SkippedFile
from graphkit.loading.plan import LoadPlan
from graphkit.loading.request import get_file_name
from graphkit.loading.summary import build_summary
from graphkit.store.auxiliary_tables import extract_tables
from graphkit.store.metadata import DatasetMetadata

_REVISION_ID_BYTES = 12


def build_metadata(
    plan: LoadPlan,
    tables: list[InputTable],
    result: BuildResult,
    failures: Mapping[InputFile, InputError],
) -> DatasetMetadata:
    """Return the metadata of the dataset in `result`, with a new revision id.

    Args:
        plan: The plan that was executed.
        tables: The tables that the dataset was built from.
        result: The dataset.
        failures: The optional files that were dropped, each with its error.
    """
    proteome = result.proteome
    failed_keys = {file.key for file in failures}
    entries = [
        _add_parse_results(entry, tables, proteome.ontology.checksum)
        for entry in plan.entries
        if FileKey.from_entry(entry) not in failed_keys
    ]
    statistics = [table.statistics for table in tables if table.statistics.rows]
    summary = build_summary(result, [*statistics, *result.transfer_statistics])
    summary["references"] = list(plan.options.references)
    summary["lacks_reference"] = _lacks_reference(plan)
    summary["skipped"] = [asdict(file) for file in _list_skipped_files(plan, failures, entries)]
    summary["is_refetchable"] = _is_refetchable(entries)
    summary |= _summarize_language_model(plan)
    return DatasetMetadata(
        name=plan.name,
        taxon=result.taxon,
        ontology=proteome.ontology.checksum,
        revision=secrets.token_hex(_REVISION_ID_BYTES),
        files=entries,
        options=plan.stored_options,
        summary=summary,
        evidence=sorted(proteome.annotations.training_codes),
        tables=list(extract_tables(proteome)),
        loaded=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _summarize_language_model(plan: LoadPlan) -> dict[str, Any]:
    """Return the summary's entry for the model that computed the embeddings, if it is known."""
    if option := plan.options.language_model:
        return {"language_model": asdict(LanguageModel.from_option(option))}
    if plan.base is None or any(file.role == "embeddings" for file, _ in plan.inputs):
        return {"language_model": None}
    base_summary = plan.base.metadata.summary
    if "language_model" not in base_summary:  # The base is of release 0.2.
        return {}
    return {"language_model": base_summary["language_model"]}


def _lacks_reference(plan: LoadPlan) -> bool:
    """Return whether this load or its base failed to get a reference, and none replaces it."""
    if plan.options.references:
        return False
    if plan.missing_inputs.lacks_reference:
        return True
    return plan.base is not None and plan.base.missing_inputs.lacks_reference


def _add_parse_results(
    entry: FileEntry, tables: list[InputTable], ontology_checksum: str
) -> FileEntry:
    """Return `entry` with the keys that are known only after parsing.

    These are `release` and `read_as` (the detected format), and also `ontology` (its checksum) for
    annotations, `providers` for a network and `profile_names` for profiles.
    """
    key = FileKey.from_entry(entry)
    file_tables = [table for table in tables if table.file and table.file.key == key]
    # A file of the extended dataset that was not parsed again keeps its stored entry.
    if not file_tables:
        return _renumber_providers(entry, tables) if "providers" in entry else entry
    statistics = file_tables[-1].statistics
    entry = entry | {"release": statistics.release, "read_as": statistics.format}
    if entry["role"] == "annotations":
        entry["ontology"] = ontology_checksum
    elif entry["role"] == "profiles":
        entry["profile_names"] = sorted(
            name for table in file_tables for name in table.profile_names
        )
    elif entry["role"] == "network":
        entry["providers"] = sorted(
            index for table in file_tables for index in table.provider_indices.values()
        )
    return entry


def _renumber_providers(entry: FileEntry, tables: list[InputTable]) -> FileEntry:
    """Return the entry of a stored network file, with its provider indices in the new dataset."""
    network = next(table for table in select_tables(tables, "network") if table.is_stored)
    new_indices = [
        new_index
        for old_index, new_index in network.provider_indices.items()
        if int(old_index) in entry["providers"]
    ]
    return entry | {"providers": sorted(new_indices)}


def _list_skipped_files(
    plan: LoadPlan, failures: Mapping[InputFile, InputError], entries: list[FileEntry]
) -> list[SkippedFile]:
    """Return the optional files that the new dataset lacks, with the latest error of each."""
    skipped_files = []
    if plan.base:  # `entries` may now include a file that the base lacked
        loaded_names = {get_file_name(entry["name"]) for entry in entries}
        skipped_files += [
            file
            for file in plan.base.missing_inputs.skipped_files
            if get_file_name(file.location) not in loaded_names
        ]
    skipped_files += plan.missing_inputs.skipped_files
    for file, error in failures.items():
        location = file.url or error.file
        skipped_files.append(
            SkippedFile(file.role, location, file.checksum, f"{location}: {error.cause}")
        )
    # One element per location: a later error overwrites an earlier one.
    return list({file.location: file for file in skipped_files}.values())


def _is_refetchable(entries: list[FileEntry]) -> bool:
    """Return whether `update` with no arguments can replace the downloads among `entries`.

    Only the rows of networks and profiles record their file, and ids accumulate. In any other
    role, a download cannot be replaced if a local file shares the role.

    Examples:
        >>> download = {"role": "annotations", "url": "https://example.org/sgd.gaf"}
        >>> _is_refetchable([download, {"role": "network", "url": ""}])
        True
        >>> _is_refetchable([download, {"role": "annotations", "url": ""}])
        False
    """
    downloaded_roles = {entry["role"] for entry in entries if entry.get("url")}
    local_roles = {entry["role"] for entry in entries if not entry.get("url")}
    local_roles -= {"network", "profiles", "ids"}
    return bool(downloaded_roles) and downloaded_roles.isdisjoint(local_roles)
