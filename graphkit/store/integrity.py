"""Detection of a stored dataset that differs from what was loaded.

The reader verifies a revision (one loaded version of a dataset) on its first read. Datasets with
the same GO ontology share one stored copy, identified by its checksum, so damage affects them all.

In graphkit 0.1, killing one of two concurrent loads could leave each term stored twice, with
annotations that point to the wrong terms. The intended terms cannot be recovered, so the errors
tell the user to drop the dataset and load it again.
"""

import shlex

from graphkit.errors import DatabaseError
from graphkit.model import Ontology
from graphkit.store.connection import Database
from graphkit.store.metadata import DatasetMetadata


def verify_dataset(database: Database, metadata: DatasetMetadata, ontology: Ontology) -> None:
    """Compare the graph with the ontology checksum and the counts in `metadata`.

    Args:
        database: The server that stores the dataset.
        metadata: What the load recorded.
        ontology: The dataset's ontology, as it was read from the graph.

    Raises:
        DatabaseError: The dataset or its ontology is damaged.
    """
    if ontology.checksum != metadata.ontology or not ontology.terms.id.is_unique:
        affected_names = group_datasets_by_ontology(database).get(
            metadata.ontology, [metadata.name]
        )
        raise make_damaged_ontology_error(affected_names)

    # The query returns the protein nodes' `indices`, and the relationship counts.
    counts = database.run_query("count_proteins", dataset=metadata.name)
    counts["proteins"] = len(counts["indices"])
    for entity in "proteins", "interactions", "annotations":
        expected_count = metadata.summary[entity]
        if counts[entity] != expected_count:
            raise DatabaseError(
                f"Dataset '{metadata.name}' is damaged: it was loaded with {expected_count:,} "
                f"{entity}, and has {counts[entity]:,}. {_format_repair_advice([metadata.name])}"
            )


def group_datasets_by_ontology(database: Database) -> dict[str, list[str]]:
    """Return the names of the datasets that use each stored ontology, by its checksum."""
    ontologies = database.run_query("list_ontologies")
    return dict(zip(ontologies["checksum"], ontologies["datasets"], strict=True))


def make_damaged_ontology_error(dataset_names: list[str]) -> DatabaseError:
    """Return the error for a damaged ontology that `dataset_names` share."""
    return DatabaseError(
        "A stored ontology is damaged, so the annotations that point to its terms are "
        f"unreliable. {_format_repair_advice(dataset_names)}"
    )


def _format_repair_advice(dataset_names: list[str]) -> str:
    commands = " and ".join(f"`graphkit drop {shlex.quote(name)}`" for name in dataset_names)
    return (
        f"To repair it, run {commands}, and then load the input files again. "
        "`graphkit datasets NAME` lists them until the dataset is dropped."
    )
