"""Serialization of an edge's observations as its `evidence` property in Neo4j.

An edge joins the proteins with indices `a` and `b`, and an observation is one experiment's report
of it. The evidence text has one line for each observation, with the `OBSERVATION_COLUMNS` (source,
publication, provider, score, reliability and core) separated by tabs, and then the `origin` of a
transferred one. A missing value is an empty field, and trailing empty fields are omitted.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.model.network import OBSERVATION_COLUMNS, find_unique_pairs
from graphkit.utils.arrays import Indices, group_strings, to_string_array

_FIELD_TYPES = OBSERVATION_COLUMNS | {"origin": "str"}


def serialize_observations(observations: pd.DataFrame) -> pd.Series:
    """Return the evidence text of each distinct edge, in the order of `(a, b)`.

    Args:
        observations: One row per observation, with the columns `a`, `b` and `OBSERVATION_COLUMNS`.
    """
    columns = [
        pc.cast(pa.array(observations[name]), pa.large_string())
        for name in _FIELD_TYPES
        if name in observations
    ]
    # Arrow requires a separator of the same type as the strings that it joins.
    tab, newline = to_string_array(["\t", "\n"])
    lines = pc.binary_join_element_wise(*columns, tab, null_handling="replace")
    unique_a, _, edge_indices = find_unique_pairs(observations.a, observations.b)
    lines_by_edge = group_strings(edge_indices, pc.ascii_rtrim(lines, "\t"), len(unique_a))
    return pc.binary_join(lines_by_edge, newline).to_pandas()


def parse_observations(a: Indices, b: Indices, evidence: pa.Array) -> pd.DataFrame:
    """Return a row for each observation, with the columns `a`, `b` and `OBSERVATION_COLUMNS`.

    The column `origin` is present only if an observation was transferred.

    Args:
        a: Index of each edge's first protein.
        b: Index of each edge's second protein.
        evidence: Each edge's evidence text.
    """
    lines_by_edge = pc.split_pattern(evidence, "\n")
    edge_indices = np.asarray(pc.list_parent_indices(lines_by_edge))
    # A fixed-size slice pads the omitted trailing fields with nulls.
    fields = pc.list_slice(
        pc.split_pattern(lines_by_edge.flatten(), "\t"),
        0,
        len(_FIELD_TYPES),
        return_fixed_size_list=True,
    )
    table = pd.DataFrame({"a": a[edge_indices], "b": b[edge_indices]})
    for field_index, (name, dtype) in enumerate(_FIELD_TYPES.items()):
        values = pc.list_element(fields, field_index)
        if dtype != "str":  # An empty number or boolean is null; an empty string stays "".
            values = pc.if_else(pc.equal(values, ""), None, values)
            values = pc.cast(values, pa.type_for_alias(dtype))
        table[name] = values.to_pandas().astype(dtype)
    return table.fillna({"origin": ""}) if table.origin.count() else table.drop(columns="origin")


def list_distinct_values(evidence: str, column: str) -> list[str]:
    """Return the distinct non-empty values of `column` in one edge's evidence text, in order."""
    field_index = list(OBSERVATION_COLUMNS).index(column)
    values = (line.split("\t")[field_index] for line in evidence.split("\n"))
    return [value for value in dict.fromkeys(values) if value]
