"""Splitting a dataset into batches: the parameters of the `write_*` queries.

`store.writer` sends the batches to Neo4j. Their source is a `Proteome`, a dataset in memory, in
which proteins and GO terms are identified by index. A batch sends one list for each column, which
is much faster than one map for each row.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphkit.model import Annotations, Network, Ontology, Proteome
from graphkit.store.auxiliary_tables import extract_tables
from graphkit.store.observations import list_distinct_values, serialize_observations
from graphkit.store.predictions import PREDICTION_PROPERTIES
from graphkit.utils.arrays import Indices, find_indices

# Batches ten times as large exceed the processor's cache, and are a third slower.
BATCH_ROW_COUNT = 5_000
# Complex nodes are numbered downwards from here, below the indices of retired proteins and terms.
_FIRST_COMPLEX_INDEX = -(2**31)


class Batch(NamedTuple):
    """One call of a `write_*` query.

    Attributes:
        query_name: The file of `cypher/` to run.
        parameters: Its parameters, without `$dataset` and `$ontology`.
        row_count: The number of rows that it counts for in the progress bar.
    """

    query_name: str
    parameters: dict[str, Any]
    row_count: int


def make_batches(
    query_name: str, table: pd.DataFrame, node_columns: Sequence[str] = ()
) -> Iterator[Batch]:
    """Split `table` into batches of at most `BATCH_ROW_COUNT` rows.

    Args:
        query_name: The query that writes the rows.
        table: Each column becomes a list parameter of the same name.
        node_columns: The columns that contain node indices. They are dictionary-encoded, so that
            the query looks each node up once.

    Examples:
        >>> table = pd.DataFrame({"protein": [70, 30, 70], "score": [0.9, 0.5, 0.1]})
        >>> next(make_batches("write_scores", table, node_columns=["protein"])).parameters
        {'score': [0.9, 0.5, 0.1], 'protein': [1, 0, 1], 'protein_indices': [30, 70]}
    """
    for rows in _split_rows(table):
        parameters = {name: rows[name].tolist() for name in rows if name not in node_columns}
        for name in node_columns:
            codes, node_indices = pd.factorize(rows[name].to_numpy(), sort=True)
            parameters[name] = codes.tolist()
            parameters[f"{name}_indices"] = node_indices.tolist()
        yield Batch(query_name, parameters, len(rows))


def make_ontology_batches(ontology: Ontology) -> Iterator[Batch]:
    """Yield the batches of the terms, and then those of the links between them."""
    yield from make_batches("write_terms", ontology.terms.reset_index())
    yield from make_batches("write_term_links", ontology.links, node_columns=["child", "parent"])


def make_protein_batches(proteome: Proteome, taxon: int | None) -> Iterator[Batch]:
    """Yield the batches of the Protein nodes.

    `taxon` is the NCBI taxon id of all proteins, or None if unknown, which is sent as 0. It is
    ignored if `proteome` has several species.
    """
    table = proteome.proteins.table.assign(
        strength=proteome.network.strength,
        high_throughput_degree=proteome.network.high_throughput_degree,
        taxon=(taxon or 0) if proteome.taxa is None else proteome.taxa,
    )
    return make_batches("write_proteins", table.reset_index())


def make_annotation_batches(annotations: Annotations) -> Iterator[Batch]:
    """Yield the batches of the ANNOTATED, and then of the NOT_ANNOTATED relationships."""
    rows = annotations.rows
    for query_name, is_negated in ("write_annotations", False), ("write_negations", True):
        selected_rows = rows[rows.negated == is_negated]
        yield from make_batches(query_name, selected_rows, node_columns=["protein", "term"])


def make_interaction_batches(network: Network) -> Iterator[Batch]:
    """Yield the batches of the INTERACTS relationships, one for each edge `(a, b)` with a < b.

    The writer runs two consecutive batches concurrently unless they share a protein, so the order
    makes that rare.
    """
    edges = pd.DataFrame(
        {
            "a": network.a,
            "b": network.b,
            "reliability": network.reliability,
            "fs_weight": network.fs_weight,
            "core": network.core,
            "transferred": network.is_transferred,
        }
    )
    edges["evidence"] = serialize_observations(network.observations)
    edges = edges.iloc[_argsort_edges_by_tile(network)]

    # The two halves of the matrix alternate, so that consecutive batches seldom share a protein.
    # The midpoint is rounded down to a whole number of batches.
    midpoint = len(edges) // (2 * BATCH_ROW_COUNT) * BATCH_ROW_COUNT
    first_half = make_batches("write_interactions", edges.iloc[:midpoint], node_columns=["a", "b"])
    second_half = make_batches("write_interactions", edges.iloc[midpoint:], node_columns=["a", "b"])
    for batch in chain.from_iterable(zip_longest(first_half, second_half)):
        if batch is not None:
            batch.parameters.update(_encode_evidence(batch.parameters["evidence"]))
            yield batch


def _argsort_edges_by_tile(network: Network) -> Indices:
    """Return the edge order that makes each batch a roughly square tile of the adjacency matrix.

    A transaction's cost grows with the number of nodes that it touches, which a square minimizes.
    """
    # With n tiles per side, the upper triangle has about n**2 / 2 tiles: one for each batch.
    tiles_per_side = np.sqrt(1 + 2 * len(network.a) / BATCH_ROW_COUNT)
    tile_size = int(network.protein_count / tiles_per_side) + 1
    stripes = network.a // tile_size
    return np.lexsort([network.b, stripes])  # By horizontal stripe of tiles, and then by `b`.


def _encode_evidence(evidence: list[str]) -> dict[str, Any]:
    """Return the parameters for dictionary-encoded evidence, which many edges have in common.

    An edge's evidence is a text that lists the experiments that report it. `evidence_code` has each
    edge's index into the other three lists, which have one item per distinct text.
    """
    codes, unique_texts = pd.factorize(np.array(evidence, object))
    return {
        "evidence_code": codes.tolist(),
        "evidence": unique_texts.tolist(),
        "sources": [list_distinct_values(text, "source") for text in unique_texts],
        "publications": [list_distinct_values(text, "publication") for text in unique_texts],
    }


def get_endpoint_indices(batch: Batch) -> set[int]:
    """Return the indices of the proteins that a batch of edges locks."""
    return {*batch.parameters["a_indices"], *batch.parameters["b_indices"]}


def make_profile_batches(proteome: Proteome) -> Iterator[Batch]:
    """Yield the batches of the SIMILAR_PROFILE relationships, one for each pair and matrix."""
    for name, network in proteome.profile_networks.items():
        observations: pd.DataFrame = network.observations
        links = pd.DataFrame(
            {
                "a": network.a,
                "b": network.b,
                "source": name,
                "similarity": observations.groupby(["a", "b"]).score.max().to_numpy(),
                "reliability": network.reliability,
            }
        )
        links = links.iloc[_argsort_edges_by_tile(network)]
        yield from make_batches("write_profile_links", links, node_columns=["a", "b"])


def make_complex_batches(proteome: Proteome) -> Iterator[Batch]:
    """Yield the batches of the Complex nodes, each with its SUBUNIT_OF relationships."""
    if (rows := proteome.complexes) is None:
        return
    rows = rows.assign(protein=find_indices(rows.protein, proteome.proteins.table.id))
    list_columns = dict.fromkeys(["protein", "stoichiometry", "alternative_set"], pd.Series.tolist)
    complexes = rows.groupby("complex", as_index=False).agg(
        {"complex_name": "first"} | list_columns
    )
    complexes["index"] = _FIRST_COMPLEX_INDEX - complexes.index
    for batch in make_batches("write_complexes", complexes):
        yield batch._replace(row_count=0)


def make_table_batches(proteome: Proteome) -> Iterator[Batch]:
    """Yield the batches of the auxiliary tables, which hold optional data such as sequences.

    Each batch creates one `Table` node with a chunk of rows. A table's nodes have the indices
    -1, -2, ..., outside the range of the protein indices.
    """
    for table_name, table in extract_tables(proteome).items():
        for chunk_number, chunk in enumerate(make_batches("write_table", table), start=1):
            parameters = {"table": table_name, "index": -chunk_number, "columns": chunk.parameters}
            yield Batch(chunk.query_name, parameters, row_count=0)


def make_prediction_batches(predictions: pd.DataFrame) -> Iterator[Batch]:
    """Yield the batches of PREDICTED relationships, with dictionary-encoded properties.

    Args:
        predictions: The node indices `protein` and `term`, `score`, `certainty`, and any of the
            `PREDICTION_PROPERTIES`. `$properties` lists the distinct combinations of those, and
            `$properties_code` has each row's index into that list.
    """
    for rows in _split_rows(predictions):
        properties = rows.filter(PREDICTION_PROPERTIES)
        groups = properties.groupby(list(properties.columns), sort=False)
        parameters = rows[["protein", "term", "score", "certainty"]].to_dict("list")
        parameters["properties_code"] = groups.ngroup().tolist()
        distinct_properties = properties.drop_duplicates().to_dict("records")
        parameters["properties"] = list(map(_omit_empty_properties, distinct_properties))
        yield Batch("write_predictions", parameters, len(rows))


def _omit_empty_properties(properties: dict[str, str]) -> dict[str, str]:
    """Omit what is empty, except `reference_revisions`, whose absence marks an older format."""
    return {
        name: value for name, value in properties.items() if value or name == "reference_revisions"
    }


def _split_rows(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, len(table), BATCH_ROW_COUNT):
        yield table.iloc[start : start + BATCH_ROW_COUNT]
