"""The input and result types of a study, and table helpers that studies share.

A study reproduces one figure or table of a paper. It is a function `run_study` from a `StudyInput`
to a `StudyResult`. It runs once per dataset and *aspect* (GO subontology: process, function or
component), and usually draws each such pair in its own *panel* (subplot).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from graphkit.errors import GraphkitError
from graphkit.methods import Settings
from graphkit.model import ASPECTS, Proteome


@dataclass(frozen=True)
class StudyInput:
    """The data and settings that a study runs on.

    Attributes:
        datasets: Each dataset's proteins, network and annotations, by name.
        aspects: The GO aspects that the user requested, or None for the study's default.
        settings: Method settings, including the random seed.
    """

    datasets: dict[str, Proteome]
    aspects: list[str] | None
    settings: Settings

    def iterate_cases(
        self, default_aspects: Sequence[str] = ASPECTS
    ) -> Iterator[tuple[str, Proteome, str]]:
        """Yield the dataset name, proteome and aspect of every combination."""
        for name, proteome in self.datasets.items():
            for aspect in self.aspects or default_aspects:
                yield name, proteome, aspect


@dataclass(frozen=True)
class StudyResult:
    """The result of a study.

    Attributes:
        table: The main table.
        figure: The study's figure.
        details: Further tables by name, such as the points of the figure.
    """

    table: pd.DataFrame
    figure: Figure | None
    details: dict[str, pd.DataFrame] = field(default_factory=dict)


def concat_results(
    tables: list[pd.DataFrame], requirement: str = "informative term"
) -> pd.DataFrame:
    """Concatenate the non-empty tables.

    Raises:
        GraphkitError: If all tables are empty. The message names `requirement` as missing.
    """
    non_empty_tables = [table for table in tables if len(table)]
    if not non_empty_tables:
        raise GraphkitError(f"The data is too small for this study: it has no {requirement}.")
    return pd.concat(non_empty_tables, ignore_index=True)


def prepend_columns(table: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """Return `table` with `columns` inserted before its own. A scalar fills its whole column.

    Examples:
        >>> prepend_columns(pd.DataFrame({"roc": [0.7, 0.9]}), dataset="yeast")
          dataset  roc
        0   yeast  0.7
        1   yeast  0.9
    """
    return table.assign(**columns)[[*columns, *table]]


def add_panel_column(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with a `panel` column of dataset and aspect, such as "yeast, process"."""
    return table.assign(panel=table.dataset + ", " + table.aspect)


def split_by_panel(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the rows of each dataset and aspect, by panel title."""
    return dict(list(add_panel_column(table).groupby("panel", sort=False)))
