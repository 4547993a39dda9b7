"""Reading saved predictions, and mapping them onto the nodes of another revision.

A saved prediction is a PREDICTED relationship from a protein to a GO term. Each load creates a new
revision of a dataset with new nodes, so the writer copies the predictions, matching them by id.
A protein or a term is "retired" if it has saved predictions but is not in the current revision.
A "reference" is another dataset, such as Swiss-Prot, whose annotations a prediction used.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphkit.model import Proteome
from graphkit.model.identifiers import map_strains_to_species
from graphkit.store.connection import QueryRunner
from graphkit.store.metadata import DatasetMetadata
from graphkit.utils.arrays import Indices, Mask, find_indices, flatten_string_lists

# The text properties of a PREDICTED relationship. An `original_` id is the one under which the
# prediction was saved, if the protein or the term now has another id, and otherwise "".
PREDICTION_PROPERTIES = [
    "basis",
    "method",
    "revision",
    "loaded",
    "reference_revisions",
    "original_protein",
    "original_term",
]
PREDICTION_COLUMN_TYPES = {
    "protein": "str",
    "protein_name": "str",
    "taxon": "int64",
    "term": "str",
    "term_name": "str",
    "aspect": "str",
    "score": "float64",
    "certainty": "float64",
    **dict.fromkeys(PREDICTION_PROPERTIES, "str"),
}
# Rows that are equal in these columns are the same prediction.
_KEY_COLUMNS = ["protein", "term", *(name for name in PREDICTION_PROPERTIES if name != "basis")]
# The columns that describe a retired node, by the column of its id.
_NODE_COLUMNS = {
    "protein": ["protein", "protein_name", "taxon"],
    "term": ["term", "term_name", "aspect"],
}


@dataclass(frozen=True, eq=False)
class MappedPredictions:
    """Saved predictions that are ready to be written to a new revision.

    Attributes:
        rows: The predictions, with node indices in `protein` and `term`. A negative index refers
            to the `index` column of one of the other two tables.
        retired_proteins: A row for each RetiredProtein node to create.
        retired_terms: A row for each RetiredTerm node to create.
    """

    rows: pd.DataFrame
    retired_proteins: pd.DataFrame
    retired_terms: pd.DataFrame


def get_provenance(all_metadata: list[DatasetMetadata]) -> dict[str, str]:
    """Return the properties that record which revisions made a prediction.

    Args:
        all_metadata: The dataset, followed by its references.

    Returns:
        The dataset's `revision` and load time (`loaded`), and `reference_revisions` in the form
        "NAME@REVISION,NAME@REVISION".
    """
    metadata, *references = all_metadata
    return {
        "revision": metadata.revision,
        "loaded": metadata.loaded,
        "reference_revisions": ",".join(
            f"{reference.name}@{reference.revision}" for reference in references
        ),
    }


def read_predictions(run_query: QueryRunner, all_metadata: list[DatasetMetadata]) -> pd.DataFrame:
    """Return a dataset's saved predictions, sorted, with the `PREDICTION_COLUMN_TYPES`.

    Args:
        run_query: Runs a query with `$dataset` set.
        all_metadata: The dataset, followed by its references.
    """
    columns = run_query(
        "read_predictions", taxon=all_metadata[0].taxon, provenance=get_provenance(all_metadata)
    )
    table = pd.DataFrame(columns).astype(PREDICTION_COLUMN_TYPES)[list(PREDICTION_COLUMN_TYPES)]
    return table.sort_values(_KEY_COLUMNS, ignore_index=True)


def map_predictions(
    table: pd.DataFrame, old_proteins: dict[str, Any], proteome: Proteome, taxon: int | None
) -> MappedPredictions:
    """Map predictions onto the proteins and terms of `proteome`, following merges.

    Args:
        table: Predictions with the `PREDICTION_COLUMN_TYPES`. Of rows that are equal in
            `_KEY_COLUMNS`, the first is kept.
        old_proteins: The `id` and `identifiers` columns of the revision that is replaced.
        proteome: The new revision.
        taxon: Its species, if it has only one.
    """
    id_codes, unique_ids = pd.factorize(table.protein)
    protein_indices = _match_proteins(unique_ids, old_proteins, proteome)[id_codes]

    # Two species may use the same symbol as an id.
    is_other_species = _find_species_mismatches(table, protein_indices, proteome, taxon)
    protein_indices[is_other_species] = -1  # Retires the protein.

    term_indices = proteome.ontology.find_indices(table.term)
    rows = table.copy()
    # Retired proteins are numbered -1, -2, ..., and retired terms continue that sequence.
    retired_proteins = _replace_ids_with_indices(
        rows, "protein", protein_indices, proteome.proteins.table.id, first_retired_index=-1
    )
    retired_terms = _replace_ids_with_indices(
        rows,
        "term",
        term_indices,
        proteome.ontology.terms.id,
        first_retired_index=-1 - len(retired_proteins),
    )
    return MappedPredictions(rows.drop_duplicates(_KEY_COLUMNS), retired_proteins, retired_terms)


def _find_species_mismatches(
    table: pd.DataFrame, protein_indices: Indices, proteome: Proteome, taxon: int | None
) -> Mask:
    """Return a mask of the predictions that were matched to a protein of another species."""
    taxa = np.full(len(proteome.proteins), taxon or 0) if proteome.taxa is None else proteome.taxa
    old_species = map_strains_to_species(table.taxon.to_numpy())
    new_species = map_strains_to_species(taxa)[protein_indices]
    are_both_known = (old_species > 0) & (new_species > 0)  # Taxon 0 means unknown.
    return are_both_known & (old_species != new_species)


def _replace_ids_with_indices(
    rows: pd.DataFrame, column: str, indices: Indices, node_ids: pd.Series, first_retired_index: int
) -> pd.DataFrame:
    """Replace the ids in `rows[column]` with node indices in place, and return the retired nodes.

    Args:
        rows: The predictions. Their `original_<column>` is updated too.
        column: "protein" or "term".
        indices: Each row's index in `node_ids`, or -1 if it is retired. Modified in place.
        node_ids: The ids of the new revision's proteins or terms.
        first_retired_index: Negative index from which the retired nodes are numbered downwards.
    """
    old_ids, original_column = rows[column], f"original_{column}"
    is_retired = indices < 0
    # Keep the id under which each prediction was first saved, unless it equals the new id.
    original_ids = rows[original_column].where(rows[original_column] != "", old_ids)
    new_ids = old_ids.where(is_retired, node_ids.array[indices])
    rows[original_column] = original_ids.where(original_ids != new_ids, "")

    retired_nodes = rows.loc[is_retired, _NODE_COLUMNS[column]].drop_duplicates(column)
    retired_offsets = find_indices(old_ids[is_retired], retired_nodes[column])
    indices[is_retired] = first_retired_index - retired_offsets
    rows[column] = indices
    return retired_nodes.assign(index=first_retired_index - np.arange(len(retired_nodes)))


def _match_proteins(ids: pd.Index, old_proteins: dict[str, Any], proteome: Proteome) -> Indices:
    """Return the index in `proteome` of each of the old protein `ids`, or -1 if it has no match.

    An id is matched by the first of these that gives exactly one gene: the same id, a shared
    stable identifier (a database accession), a gene symbol (the `name` column). Synonyms are never
    used, because unrelated genes share them.
    """
    # Unused genes take part, so that a gene that left the dataset is not matched to another one.
    gene_tables = [genes.table for genes in (proteome.proteins, proteome.unused_genes) if genes]
    genes = pd.concat(gene_tables, ignore_index=True)

    # These tables pair a join `key` with an `old` id or with a `new` row of `genes`.
    old_ids = pd.DataFrame({"old": ids, "key": ids})
    new_ids = pd.DataFrame({"new": genes.index, "key": genes.id})
    new_symbols = new_ids.assign(key=genes.name)
    row_indices, identifiers = flatten_string_lists(old_proteins["identifiers"])
    old_identifiers = pd.DataFrame(
        {"old": pd.array(old_proteins["id"], "str")[row_indices], "key": identifiers}
    )
    row_indices, identifiers = flatten_string_lists(genes.identifiers)
    new_identifiers = pd.DataFrame({"new": row_indices, "key": identifiers})

    # An id that is a symbol may have passed to another gene. Match it only by stable identifiers.
    symbol_matches = old_ids.merge(new_ids[genes.id == genes.name], on="key")
    reassigned_ids = _find_reassigned_symbols(symbol_matches, old_identifiers, new_identifiers)
    old_ids = old_ids[~old_ids.old.isin(reassigned_ids)]

    indices_by_id = _find_unique_matches(ids, old_ids, new_ids)
    indices_by_identifier = _find_unique_matches(
        ids, pd.concat([old_ids, old_identifiers]), pd.concat([new_ids, new_identifiers])
    )
    indices_by_symbol = _find_unique_matches(ids, old_ids, new_symbols)
    indices = np.where(indices_by_id >= 0, indices_by_id, indices_by_identifier)
    indices = np.where(indices >= 0, indices, indices_by_symbol)
    # The rows of `genes` after the dataset's proteins are unused genes, which have no node.
    return np.where(indices < len(proteome.proteins), indices, -1)


def _find_unique_matches(ids: pd.Index, old_keys: pd.DataFrame, new_keys: pd.DataFrame) -> Indices:
    """Return the only `new` gene that shares a `key` with each of `ids`, or else -1.

    Examples:
        "A" matches gene 7, "B" is ambiguous, and "C" has no match:

        >>> old_keys = pd.DataFrame({"old": ["A", "B", "C"], "key": ["P1", "P2", "P3"]})
        >>> new_keys = pd.DataFrame({"new": [7, 8, 9], "key": ["P1", "P2", "P2"]})
        >>> _find_unique_matches(pd.Index(["A", "B", "C"]), old_keys, new_keys).tolist()
        [7, -1, -1]
    """
    matches = old_keys.merge(new_keys, on="key").drop_duplicates(["old", "new"])
    unique_matches = matches.drop_duplicates("old", keep=False)
    # An id without a match has index -1, which selects the appended -1.
    match_indices = find_indices(ids, unique_matches.old)
    return np.r_[unique_matches.new, -1][match_indices]


def _find_reassigned_symbols(
    symbol_matches: pd.DataFrame, old_identifiers: pd.DataFrame, new_identifiers: pd.DataFrame
) -> pd.Series:
    """Return the old ids that are symbols and, by the stable identifiers, now name another gene.

    Args:
        symbol_matches: Pairs of an `old` id and the `new` gene that has it as id and symbol.
        old_identifiers: The stable identifiers (`key`) of each `old` id.
        new_identifiers: The stable identifiers (`key`) of each `new` gene.
    """
    identifier_matches = old_identifiers.merge(new_identifiers, on="key")
    # A pair is contradicted if the identifiers match either gene, but not the two to each other.
    # An old id without any identifier cannot be contradicted.
    symbol_matches = symbol_matches[symbol_matches.old.isin(old_identifiers.old)]
    is_old_matched = symbol_matches.old.isin(identifier_matches.old)
    is_new_matched = symbol_matches.new.isin(identifier_matches.new)
    confirmed_ids = symbol_matches.merge(identifier_matches, on=["old", "new"]).old
    is_confirmed = symbol_matches.old.isin(confirmed_ids)
    return symbol_matches.old[(is_old_matched | is_new_matched) & ~is_confirmed]
