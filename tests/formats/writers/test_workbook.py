"""Excel output."""

import math

import openpyxl
import pandas as pd

from graphkit.formats.writers.tables import write_table


def test_infinity_markup_and_long_text_are_written_as_text(tmp_path, caplog):
    table = pd.DataFrame({"text": ["<r>a & b</r>", "x" * 40_000], "fold": [math.inf, 2]})

    write_table(table, tmp_path / "out.xlsx")

    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx")["Results"].values
    assert rows == [("<r>a & b</r>", "inf"), ("x" * 32_767, 2)]
    assert "row 3, column 1 is truncated" in caplog.text
