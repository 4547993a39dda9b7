"""A keyed diff of two versions of a table whose rows refer to proteins and terms by id.

`dataset_diff` uses it to compare two datasets. A `TableSchema` reduces each row to a key of two
strings, `protein` and `item`, and a value. For example, an alignment's key is the ids of its two
proteins, and its value is its remaining columns.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

_KEY_COLUMNS = ["protein", "item"]
_CHECKSUM_COLUMNS = "sequence", "vector"  # their values are too long to print


@dataclass(frozen=True)
class TableSchema:
    """The mapping from the columns of a table to those of a diff.

    Attributes:
        kind: The name of one row, for the `kind` column of the diff.
        protein_column: The column of protein ids, if there is one.
        item_columns: The other key columns, or None for all of them. The remaining columns are
            the row's value.
        has_partner: Whether the item is a protein id too.
        is_undirected: Whether the protein and its partner are interchangeable.
    """

    kind: str
    protein_column: str | None = None
    item_columns: tuple[str, ...] | None = None
    has_partner: bool = False
    is_undirected: bool = False


_SCHEMAS = {
    "sequences": TableSchema("sequence", protein_column="protein", item_columns=()),
    "embeddings": TableSchema("embedding", protein_column="protein", item_columns=()),
    "domains": TableSchema("domain", protein_column="protein"),
    "complexes": TableSchema("subunit", protein_column="protein", item_columns=("complex",)),
    "enzymes": TableSchema("EC number", protein_column="protein"),
    "homology": TableSchema("alignment", protein_column="a", item_columns=("b",), has_partner=True),
    "associations": TableSchema(
        "association", protein_column="a", item_columns=("b",), has_partner=True, is_undirected=True
    ),
    "reference": TableSchema("reference annotation"),
    "interpro_terms": TableSchema("InterPro term"),
    "interpro_tree": TableSchema("InterPro link"),
    "unused_genes": TableSchema("unused gene", item_columns=("id",)),
}


def get_schema(table_name: str) -> TableSchema:
    """Return the schema of a stored table. By default, the entire row is the key."""
    table_type = table_name.partition(" ")[0]  # "associations NAME" has the type "associations".
    return _SCHEMAS.get(table_type, TableSchema(f"{table_name} row"))


def diff_table(
    schema: TableSchema, old: pd.DataFrame, new: pd.DataFrame, renamed_ids: dict[str, str]
) -> pd.DataFrame:
    """Return `protein`, `item`, `old`, `new` and `change` for each key whose rows differ.

    Args:
        schema: The key columns of both tables.
        old: The earlier version.
        new: The later version.
        renamed_ids: The new id of each protein of `old` whose id changed.

    Returns:
        Rows sorted by `change`, which is `added`, `changed` or `removed`. If a key has several
        values in one version, they are joined by `|`.

    Examples:
        >>> schema = TableSchema("domain", protein_column="protein", item_columns=("domain",))
        >>> old = pd.DataFrame({"protein": ["P1", "P2"], "domain": "SH2", "start": [10, 20]})
        >>> new = pd.DataFrame({"protein": ["P1", "P3"], "domain": "SH2", "start": [15, 30]})
        >>> diff_table(schema, old, new, renamed_ids={}).to_numpy().tolist()
        [['P3', 'SH2', '', '30', 'added'],
         ['P1', 'SH2', '10', '15', 'changed'],
         ['P2', 'SH2', '20', '', 'removed']]
    """
    rows = pd.concat([old.assign(version="old"), new.assign(version="new")], ignore_index=True)
    columns = [name for name in rows if name not in ("version", schema.protein_column)]
    item_columns = columns if schema.item_columns is None else list(schema.item_columns)
    value_columns = [name for name in columns if name not in item_columns]

    protein, item = _build_keys(schema, rows, item_columns, renamed_ids)
    rows = rows[["version", *value_columns]].assign(protein=protein, item=item).drop_duplicates()

    # A row that both versions have occurs twice. Keep all rows of each key that has any other.
    unmatched_rows = rows.drop_duplicates([*_KEY_COLUMNS, *value_columns], keep=False)
    rows = rows.merge(unmatched_rows[_KEY_COLUMNS].drop_duplicates())
    values = _pivot_values(rows, value_columns)
    change = np.select([values.old.isna(), values.new.isna()], ["added", "removed"], "changed")
    table = values.fillna("").assign(change=change).reset_index()
    return table.sort_values("change", kind="stable")


def _build_keys(
    schema: TableSchema, rows: pd.DataFrame, item_columns: list[str], renamed_ids: dict[str, str]
) -> tuple[pd.Series | str, pd.Series]:
    """Return each row's `protein` ("" if the schema has none) and `item`, in the new ids."""

    def rename_old_ids(ids: pd.Series) -> pd.Series:
        is_renamed = (rows.version == "old") & ids.isin(renamed_ids)
        return ids.mask(is_renamed, ids[is_renamed].map(renamed_ids))

    protein = rename_old_ids(rows[schema.protein_column]) if schema.protein_column else ""
    item = _format_rows(rows[item_columns])
    if schema.has_partner:
        item = rename_old_ids(item)
    if schema.is_undirected:
        # Put the smaller id first, so that A-B and B-A are the same key.
        is_ordered = protein <= item
        protein, item = item.mask(is_ordered, protein), item.where(is_ordered, protein)
    return protein, item


def _pivot_values(rows: pd.DataFrame, value_columns: list[str]) -> pd.DataFrame:
    """Return each key's values as text in `old` and `new`; NaN if that version lacks the key."""
    # Tabs, newlines and the runs of spaces that empty cells leave become one space.
    texts = _format_rows(rows[value_columns]).str.replace(r"\s{2,}|[\t\n]", " ", regex=True)
    # A grouped sum concatenates strings without a Python call for each group. It gives "|a|b",
    # whose first separator is then removed.
    prefixed_texts = ("|" + texts).astype(object)
    joined_texts = prefixed_texts.groupby([rows.protein, rows["item"], rows.version]).sum().str[1:]
    return joined_texts.unstack().reindex(columns=["old", "new"]).astype("str")


def _format_rows(table: pd.DataFrame) -> pd.Series:
    """Return the cells of each row joined by spaces, with a checksum for a sequence or a vector."""
    texts = pd.Series("", table.index, "str")
    for name, column in table.items():
        if name in _CHECKSUM_COLUMNS:
            column = column.map(_format_checksum, na_action="ignore")
        texts += " " + column.astype("str").fillna("")
    return texts.str.strip()


def _format_checksum(text: str) -> str:
    return f"CRC32:{zlib.crc32(text.encode()):08x}"
