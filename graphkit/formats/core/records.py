"""The values that the file readers return.

Each file names genes in its own way. The next stage of a load, identifier mapping, matches the
`GeneRecord`s of all files by their names and assigns each a protein index.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(slots=True)
class GeneRecord:
    """One file's description of a gene or a gene product.

    Attributes:
        key: The identifier that the file's rows use for it.
        symbol: The gene symbol, or empty.
        ids: Other stable identifiers, such as database accessions.
        synonyms: Other names, which unrelated genes may share.
        description: The product's name, as free text.
        is_protein: False for RNAs, pseudogenes and other non-coding features.
        mapping_status: For a stored or exported gene, the outcome of its identifier mapping, such
            as `joined`. Empty for a gene that has yet to be mapped.
        is_product: Whether it is one of a gene's possibly several products, such as an isoform.
        taxon: The NCBI taxon, or 0 if the file does not specify it.
    """

    key: str
    symbol: str = ""
    ids: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    description: str = ""
    is_protein: bool = True
    mapping_status: str = ""
    is_product: bool = False
    taxon: int = 0


@dataclass
class ParsedTable:
    """The content of one source.

    Attributes:
        rows: The data, indexed by line number. The columns depend on the type of input, such as
            `a` and `b` for the two proteins of an interaction. A file of identifiers has none.
        genes: The genes that the file describes or that `rows` refer to.
        tool_rows: The result of `ToolColumnCollector.to_rows`, for a tool's table.
    """

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    genes: list[GeneRecord] = field(default_factory=list)
    tool_rows: pd.DataFrame | None = None


def iter_records(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[Any, ...]]:
    """Return each row's values in `columns` as Python objects, converted a column at a time."""
    return zip(*(frame[column].tolist() for column in columns), strict=True)
