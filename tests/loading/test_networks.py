"""Merging network files, DataFrames and graphs."""

import networkx as nx
import pandas as pd

from tests.support.loading import (
    get_edge_names,
    get_term_ids,
    load_in_memory,
)
from tests.support.synthetic_data import make_go_id


def test_experiment_reported_by_two_providers_counts_once(make_load_arguments, write_file):
    header = "a\tb\tsource\tpubmed\n"
    first_rows = "P1\tP2\tTwo-hybrid\t5\n"
    second_rows = "P2\tP1\ttwo hybrid array\t5\nP2\tP3\tpull down\t6\nP2\tP3\tpull down\t7\n"
    paths = [write_file("1.tsv", header + first_rows), write_file("2.tsv", header + second_rows)]

    network = load_in_memory(**make_load_arguments(paths)).network

    assert network.reliability.tolist() == [0.5, 0.75]
    sources = network.join_observation_values("source", "|").tolist()
    assert sources == ["Two-hybrid|two hybrid array", "pull down"]


def test_dataframes_and_graphs_load_like_files(make_load_arguments):
    graph = nx.Graph([("P1", "P2", {"reliability": 0.9}), ("P2", "P3", {"reliability": 0.2})])
    annotations = pd.DataFrame({"GO": [make_go_id("B"), make_go_id("C")], "gene": ["P1", "P3"]})
    networks = [graph, nx.to_pandas_edgelist(graph), nx.to_pandas_edgelist(graph, "left", "right")]

    for network in networks:
        proteome = load_in_memory(**make_load_arguments(network) | {"annotations": annotations})

        assert get_edge_names(proteome) == {"P1-P2", "P2-P3"}
        assert proteome.network.reliability.round(9).tolist() == [0.9, 0.2]
        assert get_term_ids(proteome, "P3") == {make_go_id("C")}


def test_max_pubmed_drops_later_and_undated_interactions(make_load_arguments):
    arguments = make_load_arguments("a,b,pubmed\nP1,P2,100\nP2,P3,101\nP1,P3,\n")

    assert get_edge_names(load_in_memory(**arguments, max_pubmed=100)) == {"P1-P2"}
