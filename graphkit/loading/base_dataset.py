"""The stored dataset that `load --from`, `update` and `screen` extend.

The new dataset is built from the stored rows of this *base* and the rows of the new files. A
`FileEntry` is the stored description of one input file, and its `role` is the argument of `load`
that the file was passed as. A `FileKey` identifies the file by role and checksum. The original
files may no longer exist, so a filter can only remove more of the stored rows.
"""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.formats.core.records import ParsedTable
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.formats.networks.interactions import filter_by_max_pubmed
from graphkit.formats.networks.string_db import filter_stored_observations
from graphkit.loading.dataset_tables import build_stored_tables
from graphkit.loading.inputs import FileEntry, FileKey, InputTable, select_entries
from graphkit.loading.missing_inputs import MissingInputs
from graphkit.loading.request import LoadOptions
from graphkit.model import Proteome
from graphkit.model.identifiers import get_equivalent_taxa
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DatasetMetadata, get_origin
from graphkit.store.reader import DatasetHandle, Revision
from graphkit.utils.option_names import format_option

# The options that filter a network's rows. They also apply to the stored rows.
NETWORK_FILTERS = "channels", "min_score", "max_pubmed"
# The options that a copy inherits from its base. The other stored options apply only to the files
# that they were passed with.
_INHERITED_OPTIONS = "evidence", "genetic", "rna"


@dataclass(frozen=True, eq=False)
class BaseDataset:
    """One revision (stored version) of a dataset, read into memory.

    Attributes:
        metadata: Its name, input files, options and load summary.
        proteome: Its proteins, annotations, network and other data.
    """

    metadata: DatasetMetadata
    proteome: Proteome

    @classmethod
    def from_name(cls, name: str) -> BaseDataset:
        """Read the latest revision of the dataset `name`."""
        return DatasetHandle(name).run_on_latest_revision(cls.from_revision)

    @classmethod
    def from_revision(cls, revision: Revision) -> BaseDataset:
        return cls(revision.metadata, revision.load_proteome())

    @property
    def missing_inputs(self) -> MissingInputs:
        """The optional files and the reference that the dataset was loaded without."""
        return MissingInputs.from_summary(self.metadata.summary)

    def validate_current(self) -> None:
        """Raise if this revision was replaced: its successor's changes would be lost."""
        name = self.metadata.name
        revisions = [metadata.revision for metadata in Catalog().list_metadata(name)]
        if revisions != [self.metadata.revision]:
            raise GraphkitError(
                f"Dataset '{name}' was replaced meanwhile, so nothing was stored. "
                "Run the command again."
            )

    def merge_options(self, options: LoadOptions) -> LoadOptions:
        """Return `options` with the species, references and options that a copy inherits."""
        metadata = self.metadata
        if (
            options.taxon
            and metadata.taxon
            and options.taxon not in get_equivalent_taxa(metadata.taxon)
        ):
            raise GraphkitError(
                f"Dataset '{metadata.name}' is of taxon {metadata.taxon}, not {options.taxon}."
            )
        values = {
            key: metadata.options[key] for key in _INHERITED_OPTIONS if key in metadata.options
        }
        values |= options.to_dict()
        values["taxon"] = metadata.taxon or options.taxon
        values["references"] = [*metadata.references, *options.references]
        return LoadOptions.from_dict(values)

    def merge_entries(
        self, entries: list[FileEntry], options: LoadOptions
    ) -> tuple[list[FileEntry], list[FileEntry]]:
        """Merge the request's file `entries` with the stored ones.

        A file that is already stored is parsed again only if its format or options change.

        Returns:
            The entries of all files of the new dataset, and the entries of the files to parse.
        """
        self._validate_unique_names(entries)
        if not select_entries(entries, "network"):
            self._validate_filters(options)
        new_entries = {FileKey.from_entry(entry): entry for entry in entries}
        merged_entries, entries_to_parse = [], []
        for stored_entry in self.metadata.files:
            repeated_entry = new_entries.pop(FileKey.from_entry(stored_entry), None)
            if repeated_entry is None:
                merged_entries.append(_add_filters(stored_entry, options))
                continue
            entry = _merge_entry(stored_entry, repeated_entry)
            merged_entries.append(entry)
            is_changed, is_id_file = entry != stored_entry, entry["role"] == "ids"
            if is_changed and is_id_file:
                raise self._make_untracked_rows_error(stored_entry)
            # An id file is always parsed: that is harmless, and adds any gene that is not stored.
            if is_changed or is_id_file:
                entries_to_parse.append(entry)
        return [*merged_entries, *new_entries.values()], [*entries_to_parse, *new_entries.values()]

    def build_tables(self, excluded_keys: set[FileKey], options: LoadOptions) -> list[InputTable]:
        """Return the stored rows that the new dataset keeps.

        Args:
            excluded_keys: The files that are parsed again or replaced. Their rows are dropped.
            options: The filters for the stored network.
        """
        lacks_ids = any(file.role == "ids" for file in self.missing_inputs.skipped_files)
        stored_keys = {FileKey.from_entry(entry) for entry in self.metadata.files}
        if lacks_ids and stored_keys <= excluded_keys:
            return []  # the stored aliases would repeat the mapping that was made without those ids

        tables = build_stored_tables(self.metadata, self.proteome)
        replaced_names = {
            name
            for entry in _select_entries_by_key(self.metadata.files, excluded_keys)
            for name in entry.get("profile_names", ())
        }
        tables = [
            table
            for table in tables
            if table.role != "profiles" or table.rows.source.iloc[0] not in replaced_names
        ]
        # Ids accumulate, the last ontology wins, and the rows of networks and profiles record their
        # file. The rows of any other role can only be dropped all together.
        for role in {key.role for key in excluded_keys} - {
            "ids",
            "ontology",
            "network",
            "profiles",
        }:
            entries = select_entries(self.metadata.files, role)
            excluded_entries = _select_entries_by_key(entries, excluded_keys)
            if not excluded_entries:
                continue
            if len(excluded_entries) < len(entries):
                raise self._make_untracked_rows_error(excluded_entries[0])
            tables = [table for table in tables if table.role != role]
        return [
            self._filter_network(table, excluded_keys, options)
            if table.role == "network"
            else table
            for table in tables
        ]

    def note_merged_releases(self, tables: list[InputTable]) -> None:
        """Add a warning note to each new table that may be a newer release of a stored file.

        Merging two releases keeps every row that the provider has withdrawn.
        """
        stored_roles = {table.role for table in tables if table.is_stored and table.statistics.rows}
        provider_formats = {entry.get("read_as") for entry in self.metadata.files}
        # These formats are generic, so two files in them need not come from the same provider.
        provider_formats -= {"edge-list", "sif"}
        for table in tables:
            is_same_provider = (
                table.role == "network" and table.statistics.format in provider_formats
            )
            may_be_release = table.role == "annotations" or is_same_provider
            if table.is_new and may_be_release and table.role in stored_roles:
                table.statistics.notes.append(
                    f"ADDED to the {table.role} of '{self.metadata.name}', of which nothing is "
                    "withdrawn. To put a newer release in the place of an older, use "
                    "`graphkit update`"
                )

    def _filter_network(
        self, table: InputTable, excluded_keys: set[FileKey], options: LoadOptions
    ) -> InputTable:
        """Return the stored network without the rows of excluded files, and after the filters."""
        statistics, rows = table.statistics, table.rows
        entries = select_entries(self.metadata.files, "network")
        is_excluded = self._match_network_rows(rows, _select_entries_by_key(entries, excluded_keys))
        rows = statistics.drop_rows(rows, is_excluded, "from a file that is read again", "a", "b")
        rows = filter_by_max_pubmed(statistics, rows, options.max_pubmed)
        rows = self._filter_by_channel_and_score(statistics, rows, options)

        # A protein that loses its last edge leaves the network. One that never had an edge stays.
        ids = self.proteome.proteins.table.id
        isolated_ids = ids[~ids.isin(pd.concat([table.rows.a, table.rows.b]).unique())]
        remaining_ids = {*pd.concat([rows.a, rows.b, isolated_ids]).unique()}
        genes = [gene for gene in table.genes if gene.key in remaining_ids]
        return replace(table, content=ParsedTable(rows, genes))

    def _filter_by_channel_and_score(
        self, statistics: ParseStatistics, rows: pd.DataFrame, options: LoadOptions
    ) -> pd.DataFrame:
        """Apply `channels` to all network `rows`, and `min_score` to the files that have one."""
        thresholded_entries = [
            entry
            for entry in select_entries(self.metadata.files, "network")
            if options.resolve_for_file(entry["name"]).min_score is not None
        ]
        has_threshold = self._match_network_rows(rows, thresholded_entries).to_numpy()
        no_threshold = replace(options, min_score=None)
        return pd.concat(
            [
                filter_stored_observations(statistics, rows[has_threshold], options),
                filter_stored_observations(statistics, rows[~has_threshold], no_threshold),
            ]
        )

    def _match_network_rows(self, rows: pd.DataFrame, entries: list[FileEntry]) -> pd.Series:
        """Return a mask of the stored network `rows` that came from the files of `entries`."""
        # For none or all of the network files, the rows' `provider` indices are not needed.
        if not entries:
            return pd.Series(data=False, index=rows.index)
        if len(entries) == len(select_entries(self.metadata.files, "network")):
            return pd.Series(data=True, index=rows.index)
        if any("providers" not in entry for entry in entries):
            raise self._make_untracked_rows_error(entries[0])
        provider_indices = [index for entry in entries for index in entry["providers"]]
        return rows.provider.astype(int).isin(provider_indices)

    def _validate_unique_names(self, entries: list[FileEntry]) -> None:
        """Reject a new version of a stored file: merging the two would keep the old errors."""
        stored_keys = {FileKey.from_entry(entry) for entry in self.metadata.files}
        stored_origins = {(entry["role"], get_origin(entry)) for entry in self.metadata.files}
        for entry in entries:
            is_additive = entry["role"] in ("network", "associations", "profiles", "annotations")
            is_file = "." in entry["name"]  # in-memory tables share a generic name
            has_stored_name = (entry["role"], get_origin(entry)) in stored_origins
            has_new_content = FileKey.from_entry(entry) not in stored_keys
            if is_additive and is_file and has_stored_name and has_new_content:
                raise GraphkitError(
                    f"Dataset '{self.metadata.name}' has another file called {entry['name']}. To "
                    "have both, rename this one. To replace it, start from a dataset without it."
                )

    def _validate_filters(self, options: LoadOptions) -> None:
        """Raise if a filter is looser than the stored one on every network that it applies to."""
        for key in NETWORK_FILTERS:
            affected = [
                (entry, filters[key])
                for entry in self.metadata.files
                if key in (filters := _get_filters(entry, options))
            ]
            if affected and all(_is_looser(key, value, entry) for entry, value in affected):
                entry, _ = affected[0]
                raise GraphkitError(
                    f"Dataset '{self.metadata.name}' was already filtered with "
                    f"{format_option(key.replace('_', '-'))} {entry['options'][key]}. To restore "
                    f"the dropped rows, add {format_option('network', entry['name'])}."
                )

    def _make_untracked_rows_error(self, entry: FileEntry) -> GraphkitError:
        """Return the error for a file whose stored rows are not separable from other files'."""
        return GraphkitError(
            f"Dataset '{self.metadata.name}' has {entry['name']} already, and does not record "
            "which rows came from it, so it cannot be parsed or filtered differently. Load the "
            f"dataset again from its files, without {format_option('from')}."
        )


def _select_entries_by_key(entries: list[FileEntry], keys: set[FileKey]) -> list[FileEntry]:
    return [entry for entry in entries if FileKey.from_entry(entry) in keys]


def _get_filters(entry: FileEntry, options: LoadOptions) -> dict[str, Any]:
    """Return the values of `NETWORK_FILTERS` that `options` sets for the file of `entry`."""
    if entry["role"] != "network":
        return {}
    values = options.resolve_for_file(entry["name"]).to_dict()
    return {key: values[key] for key in NETWORK_FILTERS if key in values}


def _is_looser(key: str, value: Any, entry: FileEntry) -> bool:
    """Return whether the filter `key=value` admits rows that the file of `entry` has lost.

    Sets of `channels` are not compared.

    Examples:
        >>> entry = {"options": {"min_score": 0.7, "max_pubmed": 1000}}
        >>> _is_looser("min_score", 0.4, entry), _is_looser("max_pubmed", 500, entry)
        (True, False)
    """
    if key == "channels" or key not in entry["options"]:
        return False
    stored_value = entry["options"][key]
    return bool(value < stored_value if key == "min_score" else value > stored_value)


def _add_filters(entry: FileEntry, options: LoadOptions) -> FileEntry:
    """Return a stored `entry` with those filters of `options` that are no looser than its own."""
    filters = _get_filters(entry, options)
    filters = {key: value for key, value in filters.items() if not _is_looser(key, value, entry)}
    return entry | {"options": entry["options"] | filters}


def _merge_entry(stored_entry: FileEntry, repeated_entry: FileEntry) -> FileEntry:
    """Return `stored_entry` overridden by the format and options that it is passed with again."""
    stored_options, new_options = stored_entry["options"], repeated_entry["options"]
    options = stored_options | new_options
    if columns := stored_options.get("columns", {}) | new_options.get("columns", {}):
        options["columns"] = columns
    format_name = repeated_entry["format"] or stored_entry["format"]
    return stored_entry | {"format": format_name, "options": options}
