"""Parsing `--columns`, and resolving it against a table."""

import networkx as nx
import pandas as pd
import pytest

from graphkit.formats.tabular.column_options import parse_column_options
from tests.support.loading import get_edge_names, load_in_memory


@pytest.mark.parametrize("filename", ["a,b.tsv", "x=1.tsv", "book.xlsx#Sheet 1", "C:/data/net.tsv"])
def test_file_prefix_may_contain_separators(filename):
    expected = (f"{filename}:a", "2"), (f"{filename}:b", "Prey")
    assert parse_column_options(f"{filename}:a=2,b=Prey") == expected


def test_dataframe_labels_take_precedence_over_column_numbers(make_load_arguments):
    network = pd.DataFrame([["P3", "P1", "P2"]])

    proteome = load_in_memory(**make_load_arguments(network), columns={"a": 1, "b": 2})

    assert get_edge_names(proteome) == {"P1-P2"}


def test_graph_edge_attributes_do_not_replace_the_endpoints(make_load_arguments):
    graph = nx.Graph([("P1", "P2", {"source": "P3", "target": "P4"})])
    assert get_edge_names(load_in_memory(**make_load_arguments(graph))) == {"P1-P2"}
