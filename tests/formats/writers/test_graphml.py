"""GraphML output against its schema."""

import io
import math
import re

import networkx as nx
import pandas as pd

from graphkit.formats.writers.graphml import format_graphml


def test_output_has_nmtokens_legal_characters_and_java_doubles():
    ids = ["IMP2'", "IMP2_x0027_", "a\x01b", "a b"]
    scores = [math.inf, -math.inf, None, 1]
    nodes = pd.DataFrame({"id": ids, "name": "x\ufffe<", "score": scores})
    edges = pd.DataFrame({"a": ids[:1], "b": ids[1:2], "core": True})

    text = "".join(format_graphml(nodes, edges, {"dataset a: b (c)": "d"}))

    for token in re.findall(r' (?:id|source|target|attr\.name)="([^"]*)"', text):
        assert re.fullmatch(r"[\w.:-]+", token)
    assert ">-Infinity<" in text
    graph = nx.read_graphml(io.BytesIO(text.encode()))
    assert [score for _, score in graph.nodes(data="score")] == scores
    (edge,) = graph.edges
    assert [graph.nodes[node]["protein"] for node in edge] == ids[:2]
