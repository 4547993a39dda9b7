"""Writing networks as GraphML, for Cytoscape and other graph tools.

GraphML is XML. It declares each attribute once, as a `<key>` with an id, a type and a *domain*
(`graph`, `node` or `edge`), and gives each value as a `<data>` element that refers to that id.
"""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

import pandas as pd

from graphkit.utils.escaping import escape_identifier, escape_surrogates

# GraphML's attribute types and their literals are Java's.
_ATTRIBUTE_TYPE_BY_DTYPE_KIND = {"f": "double", "i": "long", "u": "long", "b": "boolean"}
_JAVA_LITERALS = {"True": "true", "False": "false", "inf": "Infinity", "-inf": "-Infinity"}
# The control characters and noncharacters, which are replaced by spaces. XML forbids most of them.
_ILLEGAL_XML_CHARACTERS = re.compile(r"[\x00-\x1f\ufffe\uffff]")


def format_graphml(
    nodes: pd.DataFrame, edges: pd.DataFrame, metadata: Mapping[str, str]
) -> Iterator[str]:
    """Yield the text of an undirected graph.

    The schema requires node ids and attribute names to be XML name tokens, so they are escaped:
    `A/B` becomes `A_x002F_B`. The node attribute `protein` has the unchanged id.

    Args:
        nodes: Each node's `id`. The other columns become attributes.
        edges: The node ids of each edge, as `a` and `b`. The other columns become attributes.
        metadata: The attributes of the graph itself.
    """
    graph_attributes = pd.DataFrame(
        [{escape_surrogates(name): escape_surrogates(value) for name, value in metadata.items()}]
    )
    node_attributes = nodes.rename(columns={"id": "protein"})
    edge_attributes = edges.drop(columns=["a", "b"])

    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield from _format_key_declarations(graph_attributes, "graph")
    yield from _format_key_declarations(node_attributes, "node")
    yield from _format_key_declarations(edge_attributes, "edge")
    graph_elements = "".join(_format_data_elements(graph_attributes, "graph"))
    yield f'<graph edgedefault="undirected">{graph_elements}\n'

    escaped_ids = {node_id: escape_identifier(node_id) for node_id in nodes.id.tolist()}
    node_elements = _format_data_elements(node_attributes, "node")
    for escaped_id, elements in zip(escaped_ids.values(), node_elements, strict=True):
        yield f'<node id="{escaped_id}">{elements}</node>\n'
    edge_elements = _format_data_elements(edge_attributes, "edge")
    for id_a, id_b, elements in zip(edges.a.tolist(), edges.b.tolist(), edge_elements, strict=True):
        yield f'<edge source="{escaped_ids[id_a]}" target="{escaped_ids[id_b]}">{elements}</edge>\n'
    yield "</graph>\n</graphml>\n"


def _format_key_id(domain: str, column_index: int) -> str:
    """Return an attribute's key, such as `n0`. `domain` is `graph`, `node` or `edge`."""
    return f"{domain[0]}{column_index}"


def _format_key_declarations(attributes: pd.DataFrame, domain: str) -> Iterator[str]:
    """Yield a `<key>` element for each column of `attributes`."""
    for column_index, (label, values) in enumerate(attributes.items()):
        key_id = _format_key_id(domain, column_index)
        name = escape_identifier(label.replace(" ", "_"))
        attribute_type = _ATTRIBUTE_TYPE_BY_DTYPE_KIND.get(values.dtype.kind, "string")
        yield (
            f'<key id="{key_id}" for="{domain}" attr.name="{name}" attr.type="{attribute_type}"/>\n'
        )


def _format_data_elements(attributes: pd.DataFrame, domain: str) -> Iterator[str]:
    """Yield the concatenated `<data>` elements of each row. A missing value has no element.

    Examples:
        >>> attributes = pd.DataFrame({"name": ["A&B", None], "is_hit": [True, False]})
        >>> for elements in _format_data_elements(attributes, domain="node"):
        ...     print(elements)
        <data key="n0">A&amp;B</data><data key="n1">true</data>
        <data key="n1">false</data>
    """
    elements_by_column = [
        _format_column(values, _format_key_id(domain, column_index))
        for column_index, (_, values) in enumerate(attributes.items())
    ]
    for row_elements in zip(*elements_by_column, strict=True):
        yield _ILLEGAL_XML_CHARACTERS.sub(" ", "".join(row_elements))


def _format_column(values: pd.Series, key_id: str) -> list[str]:
    """Return the `<data>` element of each value, or "" for a missing value."""
    start_tag = f'<data key="{key_id}">'
    literals = _JAVA_LITERALS if values.dtype.kind in _ATTRIBUTE_TYPE_BY_DTYPE_KIND else {}
    texts = map(str, values.tolist())
    return [
        "" if is_missing else f"{start_tag}{escape(literals.get(text, text))}</data>"
        for text, is_missing in zip(texts, values.isna().tolist(), strict=True)
    ]
