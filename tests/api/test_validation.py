"""Arguments of public functions are converted according to their annotations, or rejected."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.api import types
from graphkit.api.converters import InvalidArgumentError
from graphkit.api.validation import find_converter
from graphkit.errors import GraphkitError
from tests.support.synthetic_data import make_go_id


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (int, "3", 3),
        (int | None, np.float32(3), 3),
        (int, 2**62 + 1, 2**62 + 1),
        (Literal[1, 2], np.int8(1), 1),
        (float, "0.5", 0.5),
        (bool, np.True_, True),
        (types.Name, 7157.0, "7157"),
        (types.Strings, "IDA", ["IDA"]),
        (types.ProteinNames, (7157, Path("hits.txt")), ["7157", Path("hits.txt")]),
        (types.Columns, {"a": 1}, {"a": "1"}),
        (types.Columns, "a=1", ["a=1"]),
        (types.MinScores, 1, [1.0]),
    ],
)
def test_converter_normalizes_an_unambiguous_value(annotation, value, expected):
    converted = find_converter(annotation)(value)

    assert (converted, type(converted)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, True),
        (int, 2**63),
        (float, "inf"),
        (bool, 2),
        (types.NcbiId, 0),
        (types.StrPath, ""),
        (types.Strings, {"a": "b"}),
        (types.ProteinNames, np.zeros((2, 2))),
        (types.TermWeights, "GO:0006281=5"),
    ],
)
def test_converter_rejects_an_invalid_value(annotation, value):
    with pytest.raises(InvalidArgumentError):
        find_converter(annotation)(value)


@pytest.mark.neo4j
def test_numeric_dataset_name_is_not_a_taxon_when_files_are_given(make_load_arguments, write_file):
    annotations = write_file("terms", f"P1\t{make_go_id('A')}\n")

    dataset = gk.load("2024", **make_load_arguments() | {"annotations": annotations})

    assert dataset.record.taxon is None
    gk.drop(dataset)


def test_public_functions_convert_arguments_or_name_the_invalid_one(
    dataset_name, make_load_arguments
):
    annotations = pd.DataFrame({"gene": [7157], "go": [make_go_id("B")]})
    load_arguments = make_load_arguments("7157 4194\n") | {"annotations": annotations}
    dataset = gk.load(dataset_name, **load_arguments, taxon="4932")

    assert gk.datasets(dataset).taxon.tolist() == [4932]
    assert dataset.neighbors(np.int64(7157), level=np.int8(1)).protein.tolist() == ["4194"]
    for proteins in 4194, np.array([4194]), pd.Series([4194.0]), {"4194"}:
        predictions = dataset.predict(proteins, top=np.int64(1), seed=np.uint8(1))
        assert set(predictions.protein) == {"4194"}
    for call, message in (
        (lambda: dataset.candidates(["4194"]), r"`term` must be a string, got \['4194'\]"),
        (lambda: dataset.predict(top="many"), "`top` must be an integer, got 'many'"),
        (lambda: dataset.predict(top=1.5), "`top` must be an integer, got 1.5"),
        (lambda: dataset.predict(novel="no"), "`novel` must be True or False"),
        (lambda: dataset.predict(dataset.proteins), "`proteins` must be .* got a DataFrame"),
        (lambda: dataset.neighbors(None), "`protein` must be"),
        (lambda: dataset.neighbors("4194", min_weight=float("nan")), "`min_weight` must be"),
        (lambda: gk.load(dataset_name, **make_load_arguments(), taxon="yeast"), "`taxon` must be"),
        (lambda: gk.open(None), "`name` must be"),
    ):
        with pytest.raises(GraphkitError, match=message):
            call()

    gk.drop(dataset)
    assert dataset_name not in set(gk.datasets().name)
