"""Counts of the rows that a reader read, dropped and changed, and their text summary.

Each input file has one `ParseStatistics`. The *load summary*, which a load prints and stores with
the dataset, has a section for each.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graphkit.utils.text import format_count

MAX_EXAMPLE_COUNT = 3
_MAX_EXAMPLE_VALUE_CHARACTERS = 40


@dataclass
class RowCount:
    """The number of rows that share one reason, and the first few, such as `line 7 (P1 P2)`."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class ParseStatistics:
    """The outcome of parsing one source.

    Datasets store every field but `applied_options` as JSON. The field names, the reasons and the
    notes are therefore part of the stored format.

    Attributes:
        file: The source's name.
        format: The name of its format.
        release: The provider's version or date, or empty if the file has none.
        rows: The number of data rows read, including the dropped ones.
        dropped: The rows that were discarded, by reason.
        changed: The rows that were kept with a caveat, by reason.
        notes: Decisions that the reader made, such as which columns it used.
        applied_options: The options that had an effect, such as `score=SAINT` of `--columns`, so
            that a load can reject the others.
    """

    file: str
    format: str = ""
    release: str = ""
    rows: int = 0
    dropped: dict[str, RowCount] = field(default_factory=dict)
    changed: dict[str, RowCount] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    applied_options: set[str] = field(default_factory=set)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that a load summary stores."""
        fields = asdict(self)
        del fields["applied_options"]
        return fields

    def drop_rows(
        self, rows: pd.DataFrame, mask: ArrayLike, reason: str, *example_columns: str
    ) -> pd.DataFrame:
        """Return `rows` without those in `mask`, which are counted as dropped for `reason`.

        `rows` is indexed by line number. The summary shows the `example_columns` of the first few.
        """
        mask = np.asarray(mask, bool)
        if not mask.any():
            return rows
        self.count_rows(self.dropped, rows, mask, reason, *example_columns)
        return rows[~mask]

    @staticmethod
    def count_rows(
        counts: dict[str, RowCount],
        rows: pd.DataFrame,
        mask: ArrayLike,
        reason: str,
        *example_columns: str,
    ) -> None:
        """Add the rows in `mask` to `counts[reason]`.

        Args:
            counts: `dropped` or `changed`.
            rows: A table indexed by line number.
            mask: True for each row to count.
            reason: The text that the load summary shows.
            example_columns: The columns whose values an example shows after its line number.
        """
        row_indices = np.flatnonzero(mask)
        if not len(row_indices):
            return
        row_count = counts.setdefault(reason, RowCount())
        row_count.count += len(row_indices)
        example_indices = row_indices[: MAX_EXAMPLE_COUNT - len(row_count.examples)]
        for line_number, row in rows.iloc[example_indices].iterrows():
            values = [row[column] for column in example_columns]
            row_count.examples.append(_format_example(line_number, values))


def format_parse_statistics(statistics: ParseStatistics | dict[str, Any]) -> str:
    """Return a file's section of the load summary, from its statistics or their stored form.

    Examples:
        >>> statistics = ParseStatistics("edges.tsv", format="edge-list", rows=2)
        >>> rows = pd.DataFrame({"a": ["RAD52", "NA"]}, index=[6, 7])
        >>> rows = statistics.drop_rows(rows, rows.a == "NA", "no protein's name", "a")
        >>> print(format_parse_statistics(statistics))
        edges.tsv (edge-list): 2 rows read
          1 dropped, no protein's name: line 7 (NA)
    """
    fields = statistics.to_dict() if isinstance(statistics, ParseStatistics) else statistics
    format_and_release = ", ".join(filter(None, [fields["format"], fields["release"]]))
    lines = [f"{fields['file']} ({format_and_release}): {format_count(fields['rows'], 'row')} read"]
    lines += [f"  {note}" for note in fields["notes"]]
    for outcome, counts in ("dropped", fields["dropped"]), ("kept", fields["changed"]):
        for reason, row_count in counts.items():
            # Line 0 stands for a format without line numbers, such as JSON.
            examples = ", ".join(row_count["examples"]).replace("line 0 ", "")
            lines.append(f"  {row_count['count']:,} {outcome}, {reason}: {examples}")
    return "\n".join(lines)


def _format_example(line_number: object, values: list[object]) -> str:
    if not values:
        return f"line {line_number}"
    truncated_values = [str(value)[:_MAX_EXAMPLE_VALUE_CHARACTERS] for value in values]
    return f"line {line_number} ({' '.join(truncated_values)})"
