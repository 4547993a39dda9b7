"""The baseline for loading: obonet, pandas, and batches of `UNWIND ... MERGE`."""

import csv

import networkx as nx
import obonet
import pandas as pd

from graphkit.store.connection import connect

_BATCH_SIZE = 10_000
_RELATIONS = "is_a", "part_of"
_GAF_COLUMNS = {1: "object", 4: "term", 5: "reference", 6: "evidence", 8: "aspect"}


def read_files(files):
    """Return the ontology as a NetworkX graph, the annotations and the edges."""
    ontology = obonet.read_obo(files["ontology"])
    options = {"sep": "\t", "dtype": str, "keep_default_na": False, "quoting": csv.QUOTE_NONE}
    annotations = pd.read_csv(
        files["annotations"], comment="!", header=None, usecols=range(14), **options
    ).rename(columns=_GAF_COLUMNS)
    features = pd.read_csv(files["ids"], header=None, **options)
    orf_by_sgd_id = dict(zip(features[0], features[3], strict=True))
    annotations["protein"] = annotations["object"].map(orf_by_sgd_id)
    return ontology, annotations.dropna(subset="protein"), pd.read_csv(files["network"], **options)


def read_labels(files):
    """Return each protein's propagated process terms, which are a peer's input."""
    ontology, annotations, _ = read_files(files)
    graph = nx.DiGraph(
        [(child, parent) for child, parent, relation in ontology.edges if relation in _RELATIONS]
    )
    annotations = annotations[
        (annotations.aspect == "P")
        & annotations.evidence.isin(["IDA", "IMP", "IGI", "IEP", "TAS", "IC"])
        & annotations.term.isin(graph)
    ]
    ancestors = {term: nx.descendants(graph, term) | {term} for term in annotations.term.unique()}
    return annotations.groupby("protein").term.agg(
        lambda terms: set().union(*map(ancestors.get, terms))
    )


def load_files(files):
    ontology, annotations, edges = read_files(files)
    for label in "BaselineTerm", "BaselineProtein":
        constraint = f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        connect().run_cypher(constraint, {})
    _write_rows(
        "MERGE (t:BaselineTerm {id: row[0]}) SET t.name = row[1], t.aspect = row[2]",
        [[term_id, term["name"], term["namespace"]] for term_id, term in ontology.nodes(data=True)],
    )
    for relation in _RELATIONS:
        _write_rows(
            "MATCH (a:BaselineTerm {id: row[0]}), (b:BaselineTerm {id: row[1]}) "
            f"MERGE (a)-[:{relation}]->(b)",
            [[child, parent] for child, parent, key in ontology.edges if key == relation],
        )
    _write_rows(
        "MERGE (:BaselineProtein {id: row})",
        list({*edges.protein_a, *edges.protein_b, *annotations.protein}),
    )
    _write_rows(
        "MATCH (a:BaselineProtein {id: row[0]}), (b:BaselineProtein {id: row[1]}) "
        "MERGE (a)-[r:BINDS]->(b) SET r.source = row[2]",
        edges.to_numpy().tolist(),
    )
    _write_rows(
        "MATCH (p:BaselineProtein {id: row[0]}), (t:BaselineTerm {id: row[1]}) "
        "MERGE (p)-[r:HAS {evidence: row[2]}]->(t) SET r.reference = row[3]",
        annotations[["protein", "term", "evidence", "reference"]].to_numpy().tolist(),
    )


def delete_nodes():
    connect().run_cypher(
        "MATCH (n:BaselineTerm|BaselineProtein) CALL { WITH n DETACH DELETE n } IN TRANSACTIONS", {}
    )


def _write_rows(query, rows):
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = rows[start : start + _BATCH_SIZE]
        connect().run_cypher(f"UNWIND $rows AS row {query}", {"rows": batch})
