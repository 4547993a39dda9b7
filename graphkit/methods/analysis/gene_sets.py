"""The named sets of a dataset's proteins: GO terms, and curated complexes.

A term's members are the proteins that have it or a descendant, under any evidence code. A *curated
complex* is one of `load --complexes`, such as an entry of Complex Portal.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.model import Annotations, Ontology, Proteins
from graphkit.utils.arrays import Mask, build_incidence_matrix, find_indices


@dataclass(frozen=True, eq=False)
class GeneSets:
    """The curated complexes, followed by the terms in the ontology's order.

    Attributes:
        membership: Boolean matrix (proteins, sets).
        table: Each set's `id`, `name`, `aspect`, `is_complex`, `is_curated` and `term`. That is a
            term's own index, and for a curated complex that of its GO complex, or -1.
    """

    membership: sparse.csr_array
    table: pd.DataFrame

    @classmethod
    def from_annotations(
        cls, annotations: Annotations, proteins: Proteins, complexes: pd.DataFrame | None = None
    ) -> GeneSets:
        """Return the sets of `annotations`, and of `complexes` as in `Proteome.complexes`."""
        ontology = annotations.ontology
        membership = annotations.build_propagated_matrix(annotations.is_positive)
        table = ontology.terms[["id", "name", "aspect"]].assign(
            is_complex=ontology.is_complex, is_curated=False, term=np.arange(len(ontology))
        )
        if complexes is None:
            return cls(membership, table)

        first_rows = complexes.drop_duplicates("complex")
        complex_table = pd.DataFrame({"id": first_rows.complex, "name": first_rows.complex_name})
        complex_table = complex_table.assign(
            aspect="component",
            is_complex=True,
            is_curated=True,
            term=_find_complex_terms(first_rows.terms, ontology),
        )
        subunits = build_incidence_matrix(
            find_indices(complexes.protein, proteins.table.id),
            find_indices(complexes.complex, complex_table.id),
            (len(proteins), len(complex_table)),
        )
        return cls(
            sparse.hstack([subunits, membership], format="csr"),
            pd.concat([complex_table, table], ignore_index=True),
        )

    @property
    def has_set(self) -> Mask:
        """Mask of the proteins that are in any set."""
        return np.diff(self.membership.indptr) > 0

    def select_sets(self, is_selected: Mask) -> GeneSets:
        """Return a copy with only the selected sets. The index of `table` keeps its labels."""
        columns = np.flatnonzero(is_selected)
        return GeneSets(self.membership[:, columns], self.table.iloc[columns])

    def select_proteins(self, is_selected: Mask) -> GeneSets:
        """Return a copy in which the other proteins are in no set. Indices do not change."""
        diagonal = sparse.diags_array(is_selected, dtype=bool, format="csr")
        return replace(self, membership=diagonal @ self.membership)


def _find_complex_terms(term_lists: pd.Series, ontology: Ontology) -> pd.Series:
    """Return the most specific GO complex in each list of ids that are joined by "|", or -1."""
    term_ids = term_lists.str.split("|").explode()
    terms = ontology.find_indices(term_ids)
    # A term has a higher index than its ancestors.
    return (
        pd.Series(np.where(ontology.is_complex[terms], terms, -1), term_ids.index)
        .groupby(level=0)
        .max()
    )
