"""The differences between two datasets' proteins, interactions, annotations, terms and tables.

This is the data part of `graphkit diff`. A `Proteome` is a dataset in memory, in which proteins
and GO terms are indices that differ between datasets. An *annotation* states that a protein has a
term (or, if `negated`, lacks it), with evidence codes such as IDA. An *observation* is one report
of an interaction.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphkit.evaluation.table_diff import TableSchema, diff_table, get_schema
from graphkit.model import Annotations, Proteome
from graphkit.utils.arrays import Indices, Mask, find_indices, invert_index

_DIFF_COLUMNS = "kind", "change", "protein", "name", "item", "item_name", "old", "new"
_ANNOTATION_KEY = ["protein", "term", "negated"]

type _ColumnValues = Any  # one string for all rows, or an array with a string for each row


@dataclass(frozen=True, eq=False)
class DatasetDiff:
    """Two versions of a dataset, and the index maps between them.

    An index map has -1 for a protein or a term that the other version lacks. A term that GO has
    merged into another maps to that term.

    A diff is a table with one row per change and these string columns, "" where they do not apply:

    - `kind`, `change`: what changed and how, such as "interaction" and "added".
    - `protein`, `name`: the protein's id and name.
    - `item`, `item_name`: the id and name of the partner or the term, or another key of the row.
    - `old`, `new`: the values that differ.
    """

    old: Proteome
    new: Proteome

    @cached_property
    def protein_old_to_new(self) -> Indices:
        return self.new.proteins.match_proteins(self.old.proteins)

    @cached_property
    def protein_new_to_old(self) -> Indices:
        # `invert_index` appends an element for lookups of -1, which is no protein.
        return invert_index(self.protein_old_to_new, len(self.new.proteins))[:-1]

    @cached_property
    def term_old_to_new(self) -> Indices:
        return self.new.ontology.find_indices(self.old.ontology.terms.id)

    @cached_property
    def term_new_to_old(self) -> Indices:
        return self.old.ontology.find_indices(self.new.ontology.terms.id)

    @cached_property
    def remapped_old_annotations(self) -> Annotations:
        """The old annotations in the new indices, without those of removed proteins and terms."""
        rows, is_mapped = self._remap_annotation_rows(self.old.annotations.rows)
        return replace(self.new.annotations, rows=rows[is_mapped])

    def list_changes(
        self, get_tables: Callable[[Proteome], dict[str, pd.DataFrame]]
    ) -> pd.DataFrame:
        """Return a row for each change in the data.

        Args:
            get_tables: Returns the auxiliary tables of a dataset, such as its sequences, by name.
        """
        changes = [
            *self._diff_proteins(),
            *self._diff_interactions(),
            *self._diff_annotations(),
            *self._diff_terms(),
            *self._diff_auxiliary_tables(get_tables(self.old), get_tables(self.new)),
            self._diff_training_codes(),
        ]
        return pd.concat(changes, ignore_index=True)

    def build_term_changes(
        self,
        kind: str,
        change: _ColumnValues,
        proteins: Indices,
        terms: Indices,
        old_values: _ColumnValues,
        new_values: _ColumnValues,
    ) -> pd.DataFrame:
        """Return a row for each pair of `proteins` and `terms`, which index the new dataset."""
        protein_rows = self.new.proteins.table.iloc[proteins]
        term_rows = self.new.ontology.terms.iloc[terms]
        return _build_rows(kind, change, protein_rows, term_rows, old_values, new_values)

    def _diff_proteins(self) -> list[pd.DataFrame]:
        schema = TableSchema("protein", protein_column="protein", item_columns=("attribute",))
        old_attributes = _list_protein_attributes(self.old)
        new_attributes = _list_protein_attributes(self.new)
        return [
            _build_rows("protein", "added", self.new.proteins.table[self.protein_new_to_old < 0]),
            _build_rows("protein", "removed", self.old.proteins.table[self.protein_old_to_new < 0]),
            self._diff_values(schema, old_attributes, new_attributes, change="changed"),
        ]

    def _diff_interactions(self) -> list[pd.DataFrame]:
        schema = TableSchema(
            "interaction",
            protein_column="a",
            item_columns=("b",),
            has_partner=True,
            is_undirected=True,
        )
        added = _find_unmatched_edges(self.new, self.old, self.protein_new_to_old)
        removed = _find_unmatched_edges(self.old, self.new, self.protein_old_to_new)
        old_observations = _list_observations(self.old)
        new_observations = _list_observations(self.new)
        return [
            _build_rows("interaction", "added", *added),
            _build_rows("interaction", "removed", *removed),
            self._diff_values(schema, old_observations, new_observations, change="other evidence"),
        ]

    def _diff_annotations(self) -> list[pd.DataFrame]:
        old_rows = _list_evidence_codes(self.old.annotations)
        remapped_rows, is_mapped = self._remap_annotation_rows(old_rows)
        code_changes = self._diff_evidence_codes(remapped_rows[is_mapped])
        # An annotation whose codes changed is not reported again for its citation or date.
        citation_changes = self._diff_citations().merge(
            code_changes[["protein", "item"]], how="left_anti"
        )
        return [code_changes, self._list_lost_annotations(old_rows[~is_mapped]), citation_changes]

    def _diff_evidence_codes(self, remapped_old_rows: pd.DataFrame) -> pd.DataFrame:
        """Compare the codes of each annotation. Terms that were merged pool their old codes."""
        old_codes = _join_evidence_codes(remapped_old_rows)
        new_codes = _join_evidence_codes(_list_evidence_codes(self.new.annotations))
        codes = pd.concat([old_codes, new_codes], axis=1, keys=["old", "new"])
        codes = codes.fillna("").reset_index()
        codes = codes[codes.old != codes.new]
        change = np.select(
            [codes.old == "", codes.new == ""], ["added", "withdrawn"], default="other evidence"
        )
        order = np.argsort(change, stable=True)  # groups the rows by type of change
        codes = codes.iloc[order]
        return self.build_term_changes(
            "annotation", change[order], codes.protein, codes.term, codes.old.array, codes.new.array
        )

    def _list_lost_annotations(self, old_rows: pd.DataFrame) -> pd.DataFrame:
        """Return the diff of `old_rows`, whose protein or term the new dataset lacks."""
        codes = _join_evidence_codes(old_rows).reset_index()
        change = np.where(self.term_old_to_new[codes.term] < 0, "lost with its term", "withdrawn")
        proteins = self.old.proteins.table.iloc[codes.protein]
        terms = self.old.ontology.terms.iloc[codes.term]
        return _build_rows("annotation", change, proteins, terms, codes.evidence.array)

    def _diff_citations(self) -> pd.DataFrame:
        """Return the annotations of both versions whose codes, publications or dates differ."""
        protein_ids = self.new.proteins.table.id.array
        term_ids = self.new.ontology.terms.id.array

        def list_citations(annotations: Annotations) -> pd.DataFrame:
            rows = annotations.rows
            citations = rows[["evidence", "reference", "date"]]
            return citations.assign(protein=protein_ids[rows.protein], term=term_ids[rows.term])

        return self._diff_values(
            TableSchema("annotation", protein_column="protein", item_columns=("term",)),
            list_citations(self.remapped_old_annotations),
            list_citations(self.new.annotations),
            change="other reference or date",
        )

    def _diff_terms(self) -> list[pd.DataFrame]:
        old_terms, new_terms = self.old.ontology.terms, self.new.ontology.terms
        # Row i is old term i in the new ontology. It is meaningless where `has_successor` is False.
        successors = new_terms.iloc[self.term_old_to_new].reset_index(drop=True)
        has_successor = self.term_old_to_new >= 0
        is_merged = has_successor & (successors.id != old_terms.id)
        has_same_id = has_successor & ~is_merged
        is_renamed = has_same_id & (successors.name != old_terms.name)
        reparented_terms = self._find_reparented_terms(has_same_id.to_numpy())

        def build_term_rows(
            change: str, terms: pd.DataFrame, new_values: _ColumnValues = ""
        ) -> pd.DataFrame:
            return _build_rows("term", change, proteins=None, items=terms, new_values=new_values)

        return [
            build_term_rows("given other parents", new_terms.iloc[reparented_terms]),
            build_term_rows("added", new_terms[self.term_new_to_old < 0]),
            build_term_rows("obsolete", old_terms[~has_successor]),
            build_term_rows("replaced", old_terms[is_merged], successors.id[is_merged].array),
            build_term_rows("renamed", old_terms[is_renamed], successors.name[is_renamed].array),
        ]

    def _find_reparented_terms(self, has_same_id: Mask) -> Indices:
        """Return the new indices of the terms of both versions whose links to parents differ.

        Args:
            has_same_id: A mask of the old terms that keep their id in the new ontology.
        """
        old_links = self.old.ontology.links
        old_links = old_links[has_same_id[old_links.child]]
        old_links = old_links.assign(
            child=self.term_old_to_new[old_links.child],
            parent=self.term_old_to_new[old_links.parent],
        )
        links = pd.concat([old_links.drop_duplicates(), self.new.ontology.links.drop_duplicates()])
        # A link that both versions have occurs twice, so `keep=False` leaves those that differ.
        children = np.unique(links.drop_duplicates(keep=False).child)
        return children[self.term_new_to_old[children] >= 0]

    def _diff_auxiliary_tables(
        self, old_tables: dict[str, pd.DataFrame], new_tables: dict[str, pd.DataFrame]
    ) -> list[pd.DataFrame]:
        changes = []
        for name, table in sorted((old_tables | new_tables).items()):
            empty_table = table.iloc[:0]
            old, new = old_tables.get(name, empty_table), new_tables.get(name, empty_table)
            changes.append(self._diff_table(get_schema(name), old, new))
        return changes

    def _diff_training_codes(self) -> pd.DataFrame:
        """Compare the sets of evidence codes whose annotations the methods train on."""
        old_codes = pd.DataFrame({"code": [*self.old.annotations.training_codes]})
        new_codes = pd.DataFrame({"code": [*self.new.annotations.training_codes]})
        return self._diff_table(TableSchema("training evidence code"), old_codes, new_codes)

    def _diff_table(
        self, schema: TableSchema, old: pd.DataFrame, new: pd.DataFrame
    ) -> pd.DataFrame:
        """Return the result of `diff_table`, with the names of its proteins and items."""
        rows = diff_table(schema, old, new, self._renamed_protein_ids)
        name_tables = self.new.proteins.table, self.old.proteins.table, self.new.ontology.terms
        id_names = pd.concat([table[["id", "name"]] for table in name_tables])
        names = np.r_[id_names.name, [""]]  # an unknown id has the index -1
        rows = rows.assign(
            kind=schema.kind,
            name=names[find_indices(rows.protein, id_names.id)],
            item_name=names[find_indices(rows["item"], id_names.id)],
        )
        return rows[list(_DIFF_COLUMNS)].astype("str").rename_axis(columns=None)

    def _diff_values(
        self, schema: TableSchema, old: pd.DataFrame, new: pd.DataFrame, change: str
    ) -> pd.DataFrame:
        """Return the diff of only the keys that both versions have, labelled with `change`."""
        rows = self._diff_table(schema, old, new)
        return rows[rows.change == "changed"].assign(change=change)

    def _remap_annotation_rows(self, old_rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """Return `old_rows` in the new indices, and a mask of the rows that have both indices."""
        rows = old_rows.assign(
            protein=self.protein_old_to_new[old_rows.protein],
            term=self.term_old_to_new[old_rows.term],
        )
        return rows, (rows.protein >= 0) & (rows.term >= 0)

    @cached_property
    def _renamed_protein_ids(self) -> dict[str, str]:
        """The new id by old id, for the proteins of both versions whose id changed."""
        is_mapped = self.protein_old_to_new >= 0
        old_ids = self.old.proteins.table.id[is_mapped]
        new_ids = self.new.proteins.table.id.iloc[self.protein_old_to_new[is_mapped]]
        id_pairs = zip(old_ids, new_ids, strict=True)
        return {old_id: new_id for old_id, new_id in id_pairs if old_id != new_id}


def summarize_changes(changes: pd.DataFrame) -> str:
    """Return a line for each kind of row in `changes`, such as `proteins: 2 added, 1 removed`."""
    counts = changes.groupby(["kind", "change"], sort=False).size()
    lines = []
    for kind, kind_counts in counts.groupby("kind", sort=False):
        phrases = [f"{count:,} {change}" for (_, change), count in kind_counts.items()]
        lines.append(f"  {kind}s: {', '.join(phrases)}")
    return "\n".join(lines)


def _find_unmatched_edges(
    proteome: Proteome, other: Proteome, index_map: Indices
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the protein rows of both endpoints of the edges of `proteome` that `other` lacks.

    `index_map` has the index in `other` of each protein of `proteome`, or -1.
    """
    network, proteins = proteome.network, proteome.proteins.table
    a, b = index_map[network.a], index_map[network.b]
    is_unmatched = (a < 0) | (b < 0) | (other.network.find_edges(a, b) < 0)
    return proteins.iloc[network.a[is_unmatched]], proteins.iloc[network.b[is_unmatched]]


def _list_protein_attributes(proteome: Proteome) -> pd.DataFrame:
    """Return the protein table in long format: `protein`, `attribute` and `value`."""
    table = proteome.proteins.table
    joined_lists = {name: table[name].map("|".join) for name in ("aliases", "identifiers")}
    table = table.assign(protein=table.id, name=proteome.proteins.unmarked_names, **joined_lists)
    return table.astype("str").melt("protein", var_name="attribute")


def _list_observations(proteome: Proteome) -> pd.DataFrame:
    """Return the observations by protein id, without `provider`, which depends on file order."""
    rows: pd.DataFrame = proteome.network.observations
    rows = rows if "origin" in rows else rows.assign(origin="")
    protein_ids = proteome.proteins.table.id.array
    return rows.assign(a=protein_ids[rows.a], b=protein_ids[rows.b]).drop(columns="provider")


def _list_evidence_codes(annotations: Annotations) -> pd.DataFrame:
    """Return the distinct codes of each annotation, as in `IDA` or `IDA(contributes_to)`."""
    rows = annotations.rows
    evidence = rows.evidence.where(rows.relation == "", rows.evidence + "(" + rows.relation + ")")
    return rows[_ANNOTATION_KEY].assign(evidence=evidence).drop_duplicates()


def _join_evidence_codes(rows: pd.DataFrame) -> pd.Series:
    """Return each annotation's sorted codes, indexed by `_ANNOTATION_KEY`.

    Examples:
        >>> rows = pd.DataFrame({"term": [1, 1, 2], "evidence": ["IMP", "IDA", "IDA"]})
        >>> _join_evidence_codes(rows.assign(protein=0, negated=[False, False, True])).tolist()
        ['IDA IMP', 'NOT IDA']
    """
    rows = rows.drop_duplicates([*_ANNOTATION_KEY, "evidence"]).sort_values("evidence")
    prefixes = np.where(rows.negated, " NOT ", " ")
    rows = rows.assign(evidence=prefixes + rows.evidence.astype(object))
    return rows.groupby(_ANNOTATION_KEY).evidence.sum().astype("str").str.strip()


def _build_rows(
    kind: str,
    change: _ColumnValues,
    proteins: pd.DataFrame | None,
    items: pd.DataFrame | None = None,
    old_values: _ColumnValues = "",
    new_values: _ColumnValues = "",
) -> pd.DataFrame:
    """Return rows of a diff. `proteins` and `items` have `id` and `name`, and equal lengths."""
    columns = dict.fromkeys(_DIFF_COLUMNS, "")
    columns |= {"kind": kind, "change": change, "old": old_values, "new": new_values}
    if proteins is not None:
        columns |= {"protein": proteins.id.array, "name": proteins.name.array}
    if items is not None:
        columns |= {"item": items.id.array, "item_name": items.name.array}
    return pd.DataFrame(columns).astype("str")
