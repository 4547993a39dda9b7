"""Looking up which datasets are stored, and which of them are references of others.

A "reference" is a dataset, such as Swiss-Prot, whose annotations are transferred by sequence
homology to other datasets, its "dependents". Each load of a dataset creates a new "revision".
A dataset's "format" is the version of the graph schema in which it is stored.
"""

import json
from typing import Any

from graphkit.errors import DatabaseError, UnknownNameError
from graphkit.store.connection import Database, connect
from graphkit.store.metadata import FORMAT_VERSION, DatasetMetadata
from graphkit.utils.progress import log
from graphkit.utils.text import format_list


class Catalog:
    """The `Dataset` nodes of a database. Nothing is cached: every call queries the server.

    Args:
        database: An open connection. By default the catalog connects, which starts the local
            server if necessary.
    """

    def __init__(self, database: Database | None = None) -> None:
        self._database = database or connect()

    def list_names(self) -> list[str]:
        """Return the sorted names of all datasets, including those in a newer format."""
        return [node["name"] for node in self._read_nodes()]

    def list_metadata(self, name: str | None = None) -> list[DatasetMetadata]:
        """Return the metadata of all datasets, or of the zero or one that are called `name`.

        Without `name`, a dataset in a newer format is skipped with a warning.

        Raises:
            DatabaseError: Dataset `name` is stored in a newer format.
        """
        all_metadata = []
        for node in self._read_nodes(name):
            if node["format"] <= FORMAT_VERSION:
                all_metadata.append(DatasetMetadata.from_properties(node))
                continue
            message = (
                f"Dataset '{node['name']}' was stored by a newer graphkit (format "
                f"{node['format']}; this version reads up to {FORMAT_VERSION}). Upgrade graphkit."
            )
            if name:
                raise DatabaseError(message)
            log.warning("%s", message)
        return all_metadata

    def get_metadata(self, name: str) -> DatasetMetadata:
        """Return the metadata of the current revision of dataset `name`.

        Raises:
            UnknownNameError: No dataset has that name.
        """
        if matches := self.list_metadata(name):
            return matches[0]
        if stored_names := self.list_names():
            hint = f"Stored: {format_list(stored_names, max_items=20)}."
        else:
            hint = "Create one with `graphkit load` or `graphkit demo`."
        raise UnknownNameError(f"There is no dataset '{name}'. {hint}")

    def add_references(self, metadata: DatasetMetadata) -> list[DatasetMetadata]:
        """Return `metadata`, followed by the current metadata of each of its references."""
        return [metadata, *map(self.get_metadata, metadata.references)]

    def list_dependent_datasets(self, reference: str) -> list[str]:
        """Return the names of the datasets that use `reference`, including newer formats."""
        return [node["name"] for node in self._read_nodes() if reference in _get_references(node)]

    def find_unlinked_datasets(self, name: str | None) -> list[str]:
        """Return the names of the datasets whose HOMOLOGOUS relationships are missing or outdated.

        These relationships link a dataset's proteins to their homologs in its references.

        Args:
            name: Consider only this dataset and its dependents; None for all datasets.
        """
        nodes = self._read_nodes()
        current_revisions = {node["name"]: node["revision"] for node in nodes}
        unlinked_names = []
        for node in nodes:
            references = _get_references(node)
            involved_names = [node["name"], *references]
            is_selected = name is None or name in involved_names
            if not references or not is_selected or node["format"] > FORMAT_VERSION:
                continue
            # `linked` lists the revisions of `involved_names` that were last linked, if any.
            linked_revisions = node.get("linked", "").split()
            expected_revisions = [current_revisions.get(involved) for involved in involved_names]
            if linked_revisions != expected_revisions:
                unlinked_names.append(node["name"])
        return unlinked_names

    def _read_nodes(self, name: str | None = None) -> list[dict[str, Any]]:
        """Return the properties of all `Dataset` nodes sorted by name, or of the one named."""
        return self._database.run_query("list_datasets", name=name)["datasets"]


def _get_references(node: dict[str, Any]) -> list[str]:
    """Return a node's reference names without parsing the rest, which may be in a newer format."""
    return json.loads(node.get("options", "{}")).get("references", [])
