"""The tables and the text with which the `datasets` command describes what is stored.

`DatasetMetadata` has a dataset's name, input files, options and load summary (its counts).
"""

import pandas as pd

from graphkit.store.catalog import Catalog
from graphkit.store.metadata import DatasetMetadata, get_origin
from graphkit.utils import provenance
from graphkit.utils.progress import log
lazy from graphkit.loading.id_mapping.gene_index import JOINED
lazy from graphkit.loading.summary import format_summary
lazy from graphkit.reports.methods_section import format_methods_paragraph

_COUNT_COLUMNS = "proteins", "interactions", "annotations", "sequences"


def build_dataset_table(all_metadata: list[DatasetMetadata]) -> pd.DataFrame:
    """Return a row for each dataset: `name`, `taxon`, `_COUNT_COLUMNS` and the time `loaded`.

    `taxon` is NA if the species is unknown or there are several.
    """
    rows = [
        [metadata.name, metadata.taxon, *map(metadata.summary.get, _COUNT_COLUMNS), metadata.loaded]
        for metadata in all_metadata
    ]
    table = pd.DataFrame(rows, columns=["name", "taxon", *_COUNT_COLUMNS, "loaded"])
    return table.astype({"taxon": "Int64"})


def list_unmapped_ids(proteins: pd.DataFrame) -> pd.DataFrame:
    """Return the proteins whose identifier the load could not map to one protein-coding gene.

    Args:
        proteins: A dataset's protein table, with the columns `id`, `name` and `mapping`.

    Returns:
        `protein` (the id), `name` and `mapping`: `unmapped`, `ambiguous` or `not a protein`.
    """
    table = proteins.loc[proteins.mapping != JOINED, ["id", "name", "mapping"]]
    return table.rename(columns={"id": "protein"}).reset_index(drop=True)


def log_details(metadata: DatasetMetadata) -> None:
    """Log a dataset's load summary, options and files, and a paragraph for a paper's methods."""
    log.info("%s", format_summary(metadata.name, metadata.summary))
    log.info("  Options: %s.", provenance.format_options(metadata.options) or "the defaults")
    for entry in metadata.files:
        log.info("  %s: %s, SHA-256 %s", entry["role"], get_origin(entry), entry["checksum"])
    paragraph = format_methods_paragraph(Catalog().add_references(metadata))
    log.info("\nFor a methods section:\n%s\n", paragraph)
