"""Converting a stored dataset to tables that are keyed by id, for extending or exporting it.

This inverts the build step of a load. A `Proteome` refers to proteins and terms by index; these
tables have ids, as parsed files do. Each is a `ParsedTable` (rows, and a `GeneRecord` for each gene
that they name) in a *role*, the argument of `load` that would take it. The protein id is in the
column `object`, or in `a` and `b` for a pair.
"""

import numpy as np
import pandas as pd

from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.formats.networks.interologs import HEADER_BY_COLUMN
from graphkit.loading.inputs import InputTable
from graphkit.model import Network, Proteins, Proteome
from graphkit.model.annotations import UNSTATED_CODE
from graphkit.model.network import match_transferred
from graphkit.model.proteins import NOT_A_PROTEIN
from graphkit.store.auxiliary_tables import extract_tables
from graphkit.store.metadata import DatasetMetadata

_PROVIDER_DIGITS = 4  # zero-padded, provider indices sort as text in numeric order


def build_stored_tables(metadata: DatasetMetadata, proteome: Proteome) -> list[InputTable]:
    """Return a stored dataset as input for the builder. Its identifiers are not mapped again."""

    def make_statistics(role: str, row_count: int) -> ParseStatistics:
        is_gene_list = role == "ids" and metadata.summary["gene_list"]
        format_name = "gene-list" if is_gene_list else "stored"
        return ParseStatistics(f"{role} of dataset {metadata.name}", format_name, rows=row_count)

    tables = [InputTable("ontology", make_statistics("ontology", row_count=0), proteome.ontology)]
    for role, content in list_dataset_contents(proteome):
        row_count = len(content.rows)
        # The index is the line number, and 0 means that there is none.
        rows = content.rows.set_axis(np.zeros(row_count, int)) if row_count else content.rows
        statistics = make_statistics(role, row_count)
        tables.append(InputTable(role, statistics, ParsedTable(rows, content.genes)))
    return tables


def list_dataset_contents(proteome: Proteome) -> list[tuple[str, ParsedTable]]:
    """Return every table of `proteome` except the ontology, each with its role in `load`."""
    protein_ids = proteome.proteins.table.id
    genes = build_gene_records(proteome.proteins)
    if proteome.unused_genes:
        genes += build_gene_records(proteome.unused_genes)
    observations = _list_observations(proteome.network, protein_ids)
    is_transferred = match_transferred(observations)
    interactions = observations[~is_transferred].drop(columns="origin", errors="ignore")
    annotations = proteome.annotations.rows
    annotations = annotations.assign(
        object=protein_ids.array[annotations.protein],
        term=proteome.ontology.terms.id.array[annotations.term],
    ).drop(columns="protein")

    contents = [
        ("ids", ParsedTable(genes=genes)),
        # The network lists every protein, which preserves those without an edge.
        ("network", ParsedTable(interactions, _make_key_records(protein_ids))),
        ("annotations", ParsedTable(annotations, _make_key_records(annotations.object))),
    ]
    if is_transferred.any():
        interologs = observations.loc[is_transferred, [*HEADER_BY_COLUMN]]
        contents.append(("interologs", _make_pair_table(interologs)))
    for name, network in proteome.associations.items():
        role = "profiles" if name in proteome.profile_networks else "associations"
        contents.append((role, _make_pair_table(_list_observations(network, protein_ids))))
    for name, table in extract_tables(proteome).items():
        contents += _convert_auxiliary_table(name, table)
    return contents


def build_gene_records(proteins: Proteins) -> list[GeneRecord]:
    """Return a record for each protein, with all of its names and its mapping status."""
    table = proteins.table.assign(name=proteins.unmarked_names)
    rows = iter_records(table, "id", "name", "identifiers", "aliases", "description", "mapping")
    return [
        GeneRecord(
            key=protein_id,
            symbol=name if name != protein_id else "",
            ids=stable_ids,
            synonyms=[alias for alias in aliases if alias != name and alias not in stable_ids],
            description=description,
            is_protein=mapping_status != NOT_A_PROTEIN,
            mapping_status=mapping_status,
        )
        for protein_id, name, stable_ids, aliases, description, mapping_status in rows
    ]


def _convert_auxiliary_table(name: str, table: pd.DataFrame) -> list[tuple[str, ParsedTable]]:
    """Return the roles and contents for one of the tables of `extract_tables`."""
    match name:
        case "sequences" | "embeddings" | "domains" | "complexes" | "enzymes":
            genes = _make_key_records(table.protein)
            # Only the sequences of a dataset with several species have a `taxon` column.
            for gene, taxon in zip(genes, table.get("taxon", ()), strict=False):
                gene.taxon = taxon
            return [(name, ParsedTable(table.rename(columns={"protein": "object"}), genes))]
        case "taxonomy":
            return [(name, ParsedTable(table))]
        case "homology":
            return [(name, _make_pair_table(table))]
        case "reference":
            table = table.rename(columns={"gene": "object"})
            # Only positive, experimental rows were stored, without these three columns.
            table = table.assign(evidence=UNSTATED_CODE, negated=False, relation="")
            return [(name, ParsedTable(rows)) for _, rows in table.groupby("organism")]
        case "interpro_terms" | "interpro_tree":
            return [("interpro", ParsedTable(table))]
    return []  # associations and unused genes are converted by the caller


def _list_observations(network: Network, protein_ids: pd.Series) -> pd.DataFrame:
    """Return one row per report of an edge, with `a` and `b` as ids and `provider` as text."""
    observations: pd.DataFrame = network.observations
    return observations.assign(
        a=protein_ids.array[observations.a],
        b=protein_ids.array[observations.b],
        provider=observations.provider.astype("str").str.zfill(_PROVIDER_DIGITS),
    )


def _make_pair_table(pairs: pd.DataFrame) -> ParsedTable:
    """Return `pairs` with a record for each distinct protein id in `a` or `b`.

    Examples:
        >>> table = _make_pair_table(pd.DataFrame({"a": ["P1", "P2"], "b": ["P2", "P3"]}))
        >>> [gene.key for gene in table.genes]
        ['P1', 'P2', 'P3']
    """
    return ParsedTable(pairs, _make_key_records(np.r_[pairs.a, pairs.b]))


def _make_key_records(keys: pd.Series | np.ndarray) -> list[GeneRecord]:
    """Return a record with no other names for each distinct key."""
    return [GeneRecord(key) for key in pd.unique(keys).tolist()]
