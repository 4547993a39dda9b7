"""A sample of one table column, with its inferred cell type and its overlap with known proteins.

The table readers use these properties to infer the meaning of each column. A value *joins* if it is
a protein name in another input file. A *flag* is a boolean column, and a *normalized* header is in
lower case, without spaces or punctuation.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal

import pandas as pd

from graphkit.formats.core.cell_values import MISSING_VALUES, normalize_header
from graphkit.formats.core.name_index import NameIndex
from graphkit.model.identifiers import canonicalize_ids, split_protein_group

GO_ID_PATTERN = r"(?i:GO[:_][0-9]+)"
TERM_CELL_PATTERN = rf"(?s).*{GO_ID_PATTERN}.*"  # a cell that contains a GO id
# Matches `3`, `-0.5`, `0,5`, `1e-30`, `12%` and `Inf`, but not `<0.01`. U+2212 is the minus sign.
NUMBER_PATTERN = r"[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?%?|[-+]?[Ii]nf"
# One word of a normalized header that refers to a protein or its id.
PROTEIN_WORD_PATTERN = (
    "(?:proteins?|prot|genes?|node|interactor|partner|participant|entity|entry|orf|locus|ids?|"
    "identifiers?|symbols?|names?|uniprot(?:kb)?|swissprot|entrez|ncbi|ensembl|refseq|hgnc|string|"
    "accessions?|acc?|official|systematic|standard|preferred|primary|stable|product|majority)"
)
# The normalized headers that R, pandas and spreadsheets generate for an unnamed column: `v1`,
# `unnamed0`, `3`.
PLACEHOLDER_HEADER_PATTERN = r"(v|x|var|col|column|field|unnamed)?[0-9]+"

BOOLEAN_VALUES = (
    dict.fromkeys(["true", "t", "yes", "y", "1"], True)
    | dict.fromkeys(["false", "f", "no", "n", "0"], False)
    # Spreadsheets write booleans in the user's language.
    | dict.fromkeys(["wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], True)
    | dict.fromkeys(["falsch", "faux", "falso", "onwaar"], False)
)
# Booleans, and the words for the outcome of a test.
FLAG_VALUES = (
    BOOLEAN_VALUES
    | dict.fromkeys(["+", "+1", "positive", "pos", "pass", "significant"], True)
    | dict.fromkeys(["-1", "negative", "neg", "fail", "not significant", "ns"], False)
    | {"hit": True, "no hit": False}
)

HEAD_ROW_COUNT = 200  # a sample starts with this many consecutive rows
MAX_HEADER_LENGTH = 60  # limits the backtracking of header patterns

# Perseus, a proteomics tool, prefixes each header with the column's type, as in `T: Gene names`.
_PERSEUS_TYPE_PREFIX_PATTERN = "^[CNTEM]: "
_INDEX_HEADER_PATTERN = "index|idx|no|nr|n|row(number|names?|id)?|rank"
_NON_INTEGER_PATTERN = r".*[.,%-].*"  # a fraction or a negative number, which cannot be an id
# Has a space that is not part of a list separator: `DNA repair`, but not `P1; P2` or `P1 / P2`.
_FREE_TEXT_PATTERN = r"(?s).*[^;,/] [^/].*"
_MAX_INTEGER_DIGITS = 18
# Ranks and spectral counts (a mass spectrometer's measure of abundance) are valid NCBI gene ids
# too, but few of those ids are this small.
_MAX_MEDIAN_COUNT = 1000
# A categorical column has at most this many distinct values, which repeat this often on average.
_MAX_CATEGORIES = 20
_MIN_ROWS_PER_CATEGORY = 3
# About a quarter of the small integers are not the id of a human gene, so counts join less often.
_MIN_GENE_ID_JOIN_RATE = 0.95

type CellType = Literal["empty", "flag", "integer", "number", "term", "text", "name"]


@dataclass(frozen=True, eq=False)
class Column:
    """A sample of one column. Columns compare by identity.

    Attributes:
        index: The 0-based position in the row.
        header: The header cell, or "" if the table has no header.
        cells: The cells of the first rows and of evenly spaced later rows.
        name_index: The protein names in the command's other inputs.
        unsampled_cells: The distinct cells of the remaining rows. They are collected only if all
            of `cells` are missing values or flags.
    """

    index: int
    header: str
    cells: list[str]
    name_index: NameIndex
    unsampled_cells: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return self.header or f"column {self.index + 1}"

    @cached_property
    def normalized_header(self) -> str:
        """The header without case, punctuation and Perseus's type prefix; "" for a placeholder."""
        header = normalize_header(re.sub(_PERSEUS_TYPE_PREFIX_PATTERN, "", self.header))
        return "" if re.fullmatch(PLACEHOLDER_HEADER_PATTERN, header) else header

    @cached_property
    def values(self) -> list[str]:
        """The cells that are not missing values."""
        cells = self.cells + self.unsampled_cells
        return [cell for cell in cells if cell.lower() not in MISSING_VALUES]

    @cached_property
    def distinct_values(self) -> list[str]:
        """`values` without duplicates, in order of first occurrence."""
        return list(dict.fromkeys(self.values))

    def match_header(self, pattern: str) -> bool:
        """Return whether the regular expression `pattern` matches all of `normalized_header`."""
        header = self.normalized_header
        return len(header) < MAX_HEADER_LENGTH and re.fullmatch(pattern, header) is not None

    def match_values(self, pattern: str, min_fraction: float = 0.8) -> bool:
        """Return whether `pattern` fully matches `min_fraction` of `values`, and at least one."""
        matches = set(filter(re.compile(pattern).fullmatch, self.distinct_values))
        match_count = sum(value in matches for value in self.values)
        return match_count >= max(min_fraction * len(self.values), 1)

    @cached_property
    def cell_type(self) -> CellType:
        """The type of most `values`.

        A numeric column is `integer`, and so may contain ids, unless 5% of its values are fractions
        or negative.

        Examples:
            >>> samples = [["7157", "NA"], ["3", "0.5"], ["GO:0006281"], ["DNA repair"], ["TP53"]]
            >>> [Column(0, "", cells, NameIndex()).cell_type for cells in samples]
            ['integer', 'number', 'term', 'text', 'name']
        """
        if not self.values:
            return "empty"
        if all(value.lower() in FLAG_VALUES for value in self.distinct_values):
            return "flag"
        if self.match_values(NUMBER_PATTERN):
            has_non_integers = self.match_values(_NON_INTEGER_PATTERN, min_fraction=0.05)
            return "number" if has_non_integers else "integer"
        if self.match_values(TERM_CELL_PATTERN, min_fraction=0.5):
            return "term"
        return "text" if self.match_values(_FREE_TEXT_PATTERN, min_fraction=0.5) else "name"

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most values are numbers, or upper bounds such as `<0.01`."""
        return self.match_values(f"<? ?({NUMBER_PATTERN})", min_fraction=0.5)

    @cached_property
    def numeric_values(self) -> pd.Series:
        """`values` as floats, with NaN for those that are not numbers."""
        values = pd.Series(self.values, dtype="str").str.replace(",", ".")
        return pd.to_numeric(values, errors="coerce").astype(float)

    @cached_property
    def is_row_number(self) -> bool:
        """Whether all cells are integers that are consecutive or have the header of an index."""
        if not self.cells or len(self._integers) < len(self.cells):
            return False
        head_integers = self._integers[: HEAD_ROW_COUNT // 2]
        is_consecutive = all(second - first == 1 for first, second in pairwise(head_integers))
        # Up to three consecutive integers may be gene ids, unless they start at 0 or 1.
        is_counter = is_consecutive and (head_integers[0] <= 1 or len(self.cells) > 3)
        return is_counter or self.match_header(_INDEX_HEADER_PATTERN)

    @cached_property
    def is_count(self) -> bool:
        """Whether the values are flags, or small integers that are evidently not NCBI gene ids."""
        if self.cell_type == "flag":
            return True
        if self.cell_type != "integer" or median(self._integers or [0]) >= _MAX_MEDIAN_COUNT:
            return False
        has_gene_ids = (
            len(self.distinct_values) > _MAX_CATEGORIES and self.join_rate > _MIN_GENE_ID_JOIN_RATE
        )
        return not (has_gene_ids or self.match_header(".*(entrez|geneid).*"))

    @cached_property
    def join_count(self) -> int:
        """The number of distinct values that are in `name_index`; 0 if they match by coincidence.

        A protein group, such as `P1;P2`, counts if any of its members is in the index.
        """
        names = canonicalize_ids(pd.Series(self.distinct_values, dtype="str")).tolist()
        match_count = sum(
            name in self.name_index
            or any(member in self.name_index for member in split_protein_group(name))
            for name in names
        )
        # A category label, such as the aspects P, F and C, is often a synonym of some gene.
        max_categories = min(_MAX_CATEGORIES, len(self.values) / _MIN_ROWS_PER_CATEGORY)
        may_be_categorical = match_count < len(names) <= max_categories
        if may_be_categorical and not any(map(self.name_index.is_primary_name, names)):
            return 0
        return match_count

    @property
    def join_rate(self) -> float:
        """`join_count` as a fraction of the distinct values."""
        return self.join_count / max(len(self.distinct_values), 1)

    @cached_property
    def gene_symbols(self) -> list[str]:
        """For each of `cells`, the lower-case symbol of the gene that it names, or ""."""
        names = canonicalize_ids(pd.Series(self.cells, dtype="str")).tolist()
        return [self.name_index.get_symbol(name).lower() for name in names]

    @cached_property
    def _integers(self) -> list[int]:
        """The values of the `cells` that are non-negative integers, in row order."""
        return [
            int(cell)
            for cell in self.cells
            if cell.isdecimal() and len(cell) <= _MAX_INTEGER_DIGITS
        ]
