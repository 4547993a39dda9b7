"""Updating a dataset: replacing some of its files with newer releases.

Each new file is matched to the stored files that it replaces in its *role* (an argument of `load`,
such as `network`). The load pipeline then builds a new revision from the new files and the
remaining rows of the *base*, the stored dataset. An `InputFile` is a new, opened file, and a
`FileEntry` is the dict that describes a stored one.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphkit import formats
from graphkit.errors import GraphkitError
from graphkit.formats.core.context import ParseContext
from graphkit.loading.base_dataset import BaseDataset
from graphkit.loading.inputs import FileEntry, FileKey, InputFile, select_entries
from graphkit.loading.interologs import resolve_interolog_sources
from graphkit.loading.missing_inputs import MissingInputs
from graphkit.loading.pipeline import WriteHook, build_dataset, validate_dataset_name, write_dataset
from graphkit.loading.plan import LoadPlan, make_file_entry
from graphkit.loading.recipes import ROLES, RecipeEntry, ensure_list
from graphkit.loading.request import FilesByRole, LoadOptions, LoadRequest
from graphkit.loading.resolve_files import resolve_inputs
from graphkit.loading.update_urls import resolve_urls
from graphkit.model import Proteome
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DatasetMetadata
from graphkit.store.migrations import add_legacy_urls
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log
from graphkit.utils.text import format_list

# For each new file, the stored files that it replaces.
type Replacements = dict[InputFile, list[FileEntry]]

# A network in one of these formats replaces the stored one in that format. Any other network may
# be the user's own data, so it must be matched by name.
_PROVIDER_FORMATS = "biogrid", "string", "mitab"


def update_dataset(
    name: str,
    target_name: str,
    files: Mapping[str, Any],
    columns: Any,
    full_urls: list[str],
    write_hook: WriteHook,
) -> tuple[Proteome, Proteome] | None:
    """Replace files of the dataset `name`, and store the result atomically as `target_name`.

    Args:
        name: The dataset to update.
        target_name: `name` itself, or a name that is not taken.
        files: The newer files, by role. If there are none, the stored URLs are downloaded again.
        columns: The column assignments for the newer files.
        full_urls: Complete URLs, for the stored ones whose credentials were redacted.
        write_hook: Returns the context manager that is active while Neo4j writes the result.

    Returns:
        The old and the new data, or None if nothing changed.
    """
    validate_dataset_name(target_name)
    base = BaseDataset.from_name(name)
    # Earlier storage formats did not record each download's `url`.
    stored_entries = add_legacy_urls(base.metadata.files)
    base = replace(base, metadata=replace(base.metadata, files=stored_entries))
    arguments = {role: ensure_list(files.get(role)) for role in ROLES}
    is_refetch = not any(arguments.values())
    if is_refetch:
        arguments, replaced_networks = _list_downloads(base, full_urls, target_name)
    elif full_urls:
        raise GraphkitError(f"{format_option('url')} has no effect when newer files are passed.")
    else:
        arguments["network"], replaced_networks = _parse_networks(
            arguments["network"], base.metadata
        )
    options = base.merge_options(LoadOptions.from_dict({"columns": columns}))

    def validate_target() -> bool:
        """Raise if the base was replaced or the target is taken; else return True, to write."""
        base.validate_current()
        if target_name != name and Catalog().list_metadata(target_name):
            raise GraphkitError(f"There is a dataset '{target_name}' already. Choose another name.")
        return True

    validate_target()  # before any download, and again under the write lock
    with ExitStack() as cleanup:
        request = LoadRequest(target_name, arguments, options)
        new_files, missing_inputs = resolve_inputs(request, cleanup)
        replacements = _match_files(new_files, replaced_networks, base.metadata, is_refetch)
        if target_name == name and not columns and _is_unchanged(replacements, base.metadata):
            log.info("Dataset '%s' already holds these files; nothing changed.", name)
            return None
        plan = resolve_interolog_sources(_plan_update(request, base, replacements, missing_inputs))
        metadata, proteome = build_dataset(plan)
    write_dataset(plan, metadata, proteome, validate_target, write_hook)
    return base.proteome, proteome


def _list_downloads(
    base: BaseDataset, full_urls: list[str], target_name: str
) -> tuple[FilesByRole, list[FileEntry | None]]:
    """Return the URLs of `base` by role, and the stored entry of each network among them."""
    arguments: FilesByRole = {role: [] for role in ROLES}
    replaced_networks: list[FileEntry | None] = []
    for entry, url in resolve_urls(base, full_urls, target_name):
        location = f"{entry['format']}:{url}" if entry["format"] else url
        argument = RecipeEntry(location, is_optional=True) if entry.get("is_optional") else location
        arguments[entry["role"]].append(argument)
        if entry["role"] == "network":
            replaced_networks.append(entry)
    return arguments, replaced_networks


def _parse_networks(
    arguments: list[Any], metadata: DatasetMetadata
) -> tuple[list[Any], list[FileEntry | None]]:
    """Split each `[OLD=]NEW` into the new network, and the stored entry that OLD names or None."""
    stored_entries = select_entries(metadata.files, "network")
    networks = []
    replaced_networks: list[FileEntry | None] = []
    for argument in arguments:
        text = argument if isinstance(argument, str) else ""  # a table or graph has no OLD
        old_name, _, location = text.partition("=")
        matches = [entry for entry in stored_entries if location and _get_name(entry) == old_name]
        if len(matches) > 1:
            raise GraphkitError(
                f"Dataset '{metadata.name}' has several networks called {old_name}. Load it again."
            )
        networks.append(location if matches else argument)
        replaced_networks.append(matches[0] if matches else None)
    return networks, replaced_networks


def _match_files(
    files: list[InputFile],
    replaced_networks: list[FileEntry | None],
    metadata: DatasetMetadata,
    is_refetch: bool,
) -> Replacements:
    """Determine which stored files each of the new `files` replaces.

    Args:
        files: The new files.
        replaced_networks: For each network argument, the stored entry that it names, or None.
        metadata: The stored dataset.
        is_refetch: `files` are the stored URLs, downloaded again.
    """
    networks = [file for file in files if file.role == "network"]
    if len(networks) < len(replaced_networks):
        raise GraphkitError(f"The same {format_option('network')} was passed twice.")
    entry_by_network = dict(zip(networks, replaced_networks, strict=True))
    if is_refetch:
        # Count the stored downloads: a skipped file that now succeeds replaces nothing, and a
        # stored file that now fails is still replaced.
        new_roles = [entry["role"] for entry in metadata.files if entry.get("url")]
    else:
        new_roles = [file.role for file in files]

    replacements: Replacements = {}
    for file in files:
        entries = select_entries(metadata.files, file.role)
        if file.role == "ids":  # gene names only accumulate
            replacements[file] = _match_origin(file, entries)
        elif file.role == "network":
            replaced_entry = entry_by_network[file] or _match_network(file, entries, metadata.name)
            replacements[file] = [replaced_entry]
        elif file.role == "profiles":
            replacements[file] = _match_origin(file, entries)
            if not (replacements[file] or is_refetch):
                if new_roles.count("profiles") < len(entries):
                    raise GraphkitError(
                        f"Which of {_format_names(entries)} does {file.name} replace? Give it that "
                        f"name, or pass {format_option('profiles')} for each of them."
                    )
                replacements[file] = entries
        # The rows of any other role do not record their file, so all are replaced together.
        elif new_roles.count(file.role) >= len(entries):
            replacements[file] = entries
        else:
            raise GraphkitError(
                f"Dataset '{metadata.name}' has its {file.role} from {_format_names(entries)}, and "
                f"does not record which rows came from which. Pass {format_option(file.role)} for "
                "each of them, new or unchanged."
            )
    return replacements


def _match_network(file: InputFile, entries: list[FileEntry], dataset_name: str) -> FileEntry:
    """Return the one of the network `entries` that has the origin or the provider of `file`."""
    if not entries:
        raise GraphkitError(f"Dataset '{dataset_name}' has no network. Add one with `load --from`.")
    format_name = formats.detect_format(ParseContext(file.sources[0]), "network", file.format)
    matches = _match_origin(file, entries)
    if not matches and format_name in _PROVIDER_FORMATS:
        matches = [entry for entry in entries if entry.get("read_as") == format_name]
    if len(matches) != 1:
        example = format_option("network", f"{_get_name(entries[0])}={file.url or file.name}")
        raise GraphkitError(
            f"Which of {_format_names(entries)} does {file.name} replace? Put that name before "
            f"it, as in {example}."
        )
    return matches[0]


def _match_origin(file: InputFile, entries: list[FileEntry]) -> list[FileEntry]:
    """Return the `entries` that have the URL of `file`, or else those that have its name."""
    url_matches = [entry for entry in entries if file.url and entry.get("url") == file.url]
    if url_matches:
        return url_matches
    return [entry for entry in entries if entry["name"] == file.name]


def _is_unchanged(replacements: Replacements, metadata: DatasetMetadata) -> bool:
    """Return whether applying `replacements` would store the same dataset again."""
    old_entries = [entry for entries in replacements.values() for entry in entries]
    # Annotations that were parsed with an earlier ontology may have terms that now resolve.
    if any(entry.get("ontology", metadata.ontology) != metadata.ontology for entry in old_entries):
        return False
    old_urls = {entry.get("url") for entry in old_entries}
    if any(file.url and file.url not in old_urls for file in replacements):
        return False
    old_keys = {FileKey.from_entry(entry) for entry in old_entries}
    return old_keys == {file.key for file in replacements}


def _plan_update(
    request: LoadRequest,
    base: BaseDataset,
    replacements: Replacements,
    missing_inputs: MissingInputs,
) -> LoadPlan:
    """Return a plan that parses each new file with the options of the file that it replaces."""
    options, stored_entries = request.options, base.metadata.files
    replaced_entries = [
        entry for entry in stored_entries if any(entry in old for old in replacements.values())
    ]
    entries = [entry for entry in stored_entries if entry not in replaced_entries]
    inputs = []
    for file, old_entries in replacements.items():
        entry = make_file_entry(file, options)
        predecessors = old_entries if len(old_entries) == 1 else _match_origin(file, old_entries)
        if predecessors:
            entry["options"] = predecessors[0]["options"] | entry["options"]
        entries.append(entry)
        inputs.append((file, LoadOptions.from_dict(entry["options"])))
    if any(file.role == "sequences" for file in replacements):  # they must be embedded again
        options = replace(options, language_model=base.metadata.language_model_name)
    return LoadPlan(
        name=request.name,
        base=base,
        entries=entries,
        inputs=inputs,
        options=options,
        explicit_options=frozenset({"columns"} if options.columns else ()),
        missing_inputs=missing_inputs,
        replaced_entries=replaced_entries,
        predictions_source=base.metadata.name,
    )


def _get_name(entry: FileEntry) -> str:
    """Return the file name of `entry`, whose `name` is a whole URL for a download."""
    return Path(entry["name"]).name


def _format_names(entries: list[FileEntry]) -> str:
    return format_list([_get_name(entry) for entry in entries], max_items=20)
