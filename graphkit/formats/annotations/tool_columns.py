"""The columns of an annotation tool's table that `annotate --per-protein` repeats beside its own.

A tool's profile names them in `kept_columns`: eggNOG-mapper's description and KEGG pathways, for
example. No prediction depends on them.
"""

import pandas as pd

from graphkit.formats.core.cell_values import MISSING_VALUES
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.tabular.profile import find_columns
from graphkit.formats.tabular.table import Table

# The kept columns with this suffix have free text. The others have lists of ids.
TEXT_COLUMN_SUFFIX = "_description"


class ToolColumnCollector:
    """Collects the kept columns of `table`, if its options have `keep_tool_columns`."""

    def __init__(self, table: Table) -> None:
        profiles = table.profiles if table.context.options.keep_tool_columns else []
        self._indices = {
            name: columns[0].index
            for profile in profiles
            for name, header_pattern in profile.kept_columns.items()
            if (columns := find_columns(header_pattern, table.columns))
        }
        self._chunks: list[pd.DataFrame] = []

    def add_block(self, block: CellBlock, protein_ids: pd.Series) -> None:
        """Add the rows of `block` whose line numbers are the index of `protein_ids`."""
        if self._indices:
            cells = block.to_frame(self._indices).drop(columns="width").loc[protein_ids.index]
            rows = cells.assign(object=protein_ids).melt("object", var_name="column")
            self._chunks.append(rows.drop_duplicates())

    def to_rows(self) -> pd.DataFrame | None:
        """Return rows of `object` (a protein's id), `column` and one `value`, which may be "".

        The result is None if no column is kept.
        """
        if not self._chunks:
            return None
        rows = pd.concat(self._chunks, ignore_index=True).astype("str")
        rows["value"] = rows.value.mask(rows.value.str.lower().isin(MISSING_VALUES), "")
        is_text = rows.column.str.endswith(TEXT_COLUMN_SUFFIX)
        lists = rows[~is_text].assign(value=rows.value[~is_text].str.split("[,|]", regex=True))
        rows = pd.concat([rows[is_text], lists.explode("value")]).sort_index(kind="stable")
        return rows.astype("str").drop_duplicates()
