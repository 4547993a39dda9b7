"""Cutoffs: conditions on a column that a row of a screen must pass to be a hit.

A *screen* is a table of the proteins (*preys*) that were detected with a tagged protein (the
*bait*), and a *hit* is a significant detection. A fold change compares the two conditions of a
*label* such as `YAP1-Ctrl`. The label is *inverted* if it names the control first, as in
`Ctrl-YAP1`: an enriched prey is then below the threshold, not above it.
"""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError, InputError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.screens.labels import split_words
from graphkit.formats.tabular.column import Column
from graphkit.formats.tabular.table import Table
from graphkit.utils.arrays import Mask
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

NO_CUTOFF = "none"  # the value of `--cutoff` that makes every row a hit
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
# Matches `BFDR <= 0.05` and `p<1e-3`, but not `BFDR<=high`. Groups: column, operator and number.
_INEQUALITY_PATTERN = r"\s*(.+?)\s*(<=|>=|<|>)\s*([-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*"
_MAX_LISTED_COLUMNS = 30


@dataclass(frozen=True)
class Cutoff:
    """A condition on one column.

    Attributes:
        column: The column to test.
        comparison: `<`, `<=`, `>` or `>=` for a number, or `=` for text.
        threshold: The number or the text to compare with.
        is_fold_change: Whether the comparison is reversed on the rows whose label names the
            control first.
    """

    column: Column
    comparison: str
    threshold: float | str
    is_fold_change: bool = False

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {self.format_threshold()}"

    def format_threshold(self) -> str:
        return self.threshold if isinstance(self.threshold, str) else f"{self.threshold:.12g}"

    def evaluate(
        self, context: ParseContext, cells: pd.Series, is_inverted: np.ndarray | bool = False
    ) -> tuple[pd.Series, pd.Series]:
        """Return the numbers in `cells`, which are NaN for text, and a mask of those that pass.

        Args:
            context: The source of `cells`.
            cells: Cells of `column`. An upper bound such as `<0.01` is read as just below 0.01.
            is_inverted: For each cell or for all, whether its label names the control first.

        Raises:
            InputError: If `threshold` is a number and a cell is not.
        """
        if isinstance(self.threshold, str):
            return pd.Series(np.nan, cells.index), cells.str.lower() == self.threshold.lower()
        values = self._parse_values(context, cells)
        is_passing = _OPERATORS[self.comparison](values, self.threshold)
        if self.is_fold_change:
            inverted_rows = np.broadcast_to(is_inverted, len(cells))
            is_passing = is_passing.mask(inverted_rows, values < self.threshold)
        return values, is_passing

    def _parse_values(self, context: ParseContext, cells: pd.Series) -> pd.Series:
        # The name is a `{field}` of the error message, so it must consist of word characters.
        field_name = "_".join(split_words(str(self.column)))
        values = context.parse_numbers(cells.str.lstrip("< ").to_frame(field_name), field_name)
        is_upper_bound = cells.str.startswith("<")
        return values.mask(is_upper_bound, np.nextafter(values, -np.inf))


def parse_cutoff(table: Table, text: str) -> Cutoff:
    r"""Parse a value of `--cutoff`, such as `BFDR<=0.05` or `Significant=+`.

    Raises:
        GraphkitError: If `text` is malformed, or refers to a column that `table` lacks.

    Examples:
        >>> from graphkit.formats.core.source import make_text_source
        >>> source = make_text_source("hits.csv", "Prey,BFDR\nTEAD1,0.01\nACTB,0.6\nLATS1,<0.05")
        >>> table = Table(ParseContext(source))
        >>> cutoff = parse_cutoff(table, "bfdr<0.05")
        >>> str(cutoff), match_sample(table, [cutoff]).tolist()
        ('BFDR < 0.05', [True, False, True])
    """
    name, _, value = map(str.strip, text.partition("="))
    # The `=` of `<=` and `>=` does not make an equality.
    is_equality = name and value and not name.endswith(("<", ">"))
    if is_equality and (column := table.find_column(name)):
        return Cutoff(column, "=", value)

    match = re.fullmatch(_INEQUALITY_PATTERN, text)
    if not match:
        raise GraphkitError(
            f"{format_option('cutoff')} must be a column, a comparison and a number, in quotes, as "
            f"in 'BFDR<=0.05' or 'SaintScore>=0.8', or be {NO_CUTOFF} alone; "
            f"got '{text}'."
        )
    name, comparison, threshold = match.groups()
    if not (column := table.find_column(name)):
        headers = format_list(table.columns, _MAX_LISTED_COLUMNS)
        raise table.context.make_error(f"the table has no column {name}, only {headers}.")
    return Cutoff(column, comparison, float(threshold))


def match_sample(table: Table, cutoffs: list[Cutoff]) -> Mask:
    """Return a mask of the sampled rows that pass all `cutoffs`; all false if a cell is invalid."""
    masks = []
    for cutoff in cutoffs:
        cells = pd.Series(cutoff.column.cells, dtype="str")
        try:
            _, is_passing = cutoff.evaluate(table.context, cells)
        except InputError:
            return np.zeros(len(cells), bool)
        masks.append(is_passing)
    return np.all(masks, axis=0)


def compute_pass_rate(table: Table, cutoffs: list[Cutoff]) -> float:
    """Return the fraction of the sampled rows that pass all `cutoffs`.

    The denominator counts only the rows that have a value in the first cutoff's column.
    """
    return match_sample(table, cutoffs).sum() / max(len(cutoffs[0].column.values), 1)
