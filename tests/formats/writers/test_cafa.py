"""CAFA output against the submission rules."""

import numpy as np
import pandas as pd
import pytest

from graphkit.errors import GraphkitError
from graphkit.formats.writers.tables import write_table


def write_and_split(table, output_directory):
    """Write `table` in CAFA's format, and return the cells of each line."""
    path = output_directory / "out.txt"
    write_table(table, path, cafa=True)
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_scores_have_three_significant_figures_and_ids_are_unchanged(tmp_path):
    ids = ["-b", "=c", '"d', "'e", "f", "zero"]
    scores = [0.12345678, 0.99996, 1.2345e-7, 0.0009996, 0.5, 0]
    rows = write_and_split(pd.DataFrame({"protein": ids, "term": "T", "score": scores}), tmp_path)
    assert [protein for protein, _, _ in rows] == ids[:-1]
    assert [score for _, _, score in rows] == ["0.123", "1", "0.000000123", "0.001", "0.5"]


def test_each_target_keeps_its_best_1500_terms(tmp_path):
    scores = np.linspace(0.1, 0.9, 2000)
    table = pd.DataFrame({"protein": ["B", *"A" * 1999], "term": range(2000), "score": scores})
    terms = [int(term) for _, term, _ in write_and_split(table, tmp_path)]
    assert terms == [0, *range(500, 2000)]


def test_id_with_a_tab_is_rejected(tmp_path):
    with pytest.raises(GraphkitError, match="separator"):
        write_and_split(pd.DataFrame({"protein": ["a\tb"], "term": "T", "score": 1.0}), tmp_path)
