"""The counts on the page of `annotate --report`, which are accumulated one batch at a time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graphkit.model.proteins import HYPOTHETICAL_PROTEIN
from graphkit.prediction.per_protein import ID_SEPARATOR

# The columns of the per-protein table, with what a protein has if its cell is not empty.
_LABEL_BY_COLUMN = {
    "homolog": "A homolog",
    "product": "A product name",
    "gene_name": "A gene name",
    "go_terms": "A GO term",
    "process": "A process",
    "function": "A function",
    "component": "A component",
    "ec": "An EC number",
    "pathways": "A pathway",
}
_LABEL_BY_MIN_IDENTITY = {0.8: "80% or more", 0.6: "60% to 80%", 0.4: "40% to 60%", 0: "Under 40%"}
_LABEL_BY_MIN_CERTAINTY = {0.8: "0.8 or more", 0.5: "0.5 to 0.8", 0.3: "0.3 to 0.5", 0: "Under 0.3"}
_ENZYME_CLASSES = (
    "Oxidoreductases",
    "Transferases",
    "Hydrolases",
    "Lyases",
    "Isomerases",
    "Ligases",
    "Translocases",
)
_MAX_LISTED_VALUES = 8


@dataclass
class GenomeSummary:
    """Counts of proteins, and of their terms.

    Attributes:
        protein_count: All proteins.
        by_column: Those with a value in each column. `HYPOTHETICAL_PROTEIN` is no value.
        by_identity: Those in each band of identity to their homolog, by its label.
        by_enzyme_class: Those with an EC number of each top-level class, by its label.
        by_product: Those with each product name.
        by_species: Those whose homolog is of each species.
        by_certainty: The pairs of a protein and a listed term in each band of certainty.
    """

    protein_count: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    by_identity: Counter[str] = field(default_factory=Counter)
    by_enzyme_class: Counter[str] = field(default_factory=Counter)
    by_product: Counter[str] = field(default_factory=Counter)
    by_species: Counter[str] = field(default_factory=Counter)
    by_certainty: Counter[str] = field(default_factory=Counter)

    @classmethod
    def from_tables(
        cls, proteins: Iterable[pd.DataFrame], terms: Iterable[pd.DataFrame]
    ) -> GenomeSummary:
        """Count the batches with one row per protein, and those with one per protein and term."""
        summary = cls()
        for table in proteins:
            summary._add_proteins(table.replace({"product": {HYPOTHETICAL_PROTEIN: ""}}))
        for table in terms:
            summary.by_certainty.update(_count_bands(table.certainty, _LABEL_BY_MIN_CERTAINTY))
        return summary

    def list_sections(self) -> list[tuple[str, list[tuple[str, int]], int]]:
        """Return each nonempty table of the page: its title, its labels and counts, and a total."""
        sections = {
            "Proteins with": [
                (label, self.by_column[column]) for column, label in _LABEL_BY_COLUMN.items()
            ],
            "Enzyme classes": list(self.by_enzyme_class.items()),
            "Identity to the homolog": list(self.by_identity.items()),
            "Species of the homolog": self.by_species.most_common(_MAX_LISTED_VALUES),
            "Most frequent products": self.by_product.most_common(_MAX_LISTED_VALUES),
        }
        tables = [(title, rows, self.protein_count) for title, rows in sections.items()]
        certainties = list(self.by_certainty.items())
        tables.insert(
            1, ("Certainty of all terms in terms.tsv", certainties, self.by_certainty.total())
        )
        return [table for table in tables if any(count for _, count in table[1])]

    def _add_proteins(self, table: pd.DataFrame) -> None:
        self.protein_count += len(table)
        for column in _LABEL_BY_COLUMN:
            self.by_column[column] += int((table[column] != "").sum())
        self.by_identity.update(_count_bands(table.identity, _LABEL_BY_MIN_IDENTITY))
        for number, name in enumerate(_ENZYME_CLASSES, start=1):
            is_in_class = table.ec.str.contains(rf"(?:^|{ID_SEPARATOR}){number}\.")
            self.by_enzyme_class[f"{number} {name}"] += int(is_in_class.sum())
        self.by_product.update(filter(None, table["product"].tolist()))
        self.by_species.update(filter(None, table.species.tolist()))


def _count_bands(values: pd.Series, label_by_minimum: dict[float, str]) -> dict[str, int]:
    """Count `values` in the bands that start at the descending keys. NaN is in none.

    Examples:
        >>> _count_bands(pd.Series([1, 0.5, 0.2, np.nan]), {0.5: "high", 0: "low"})
        {'high': 2, 'low': 1}
    """
    counts = np.diff([0, *((values >= minimum).sum() for minimum in label_by_minimum)])
    return dict(zip(label_by_minimum.values(), counts.tolist(), strict=True))
