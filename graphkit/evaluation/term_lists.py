"""Metrics of the *list*: the few terms that `predict` prints for a protein by default.

A listed term is *confirmed* if the ground truth has it, and *specific* if at most 1 in 64 annotated
training proteins has it. A *lead* is a specific term of the list that `novel` gives, which the
protein did not have under any evidence code. Each metric is a ratio of two sums over the test
proteins, so one table of counts by protein serves all folds and all bootstrap samples.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.methods import Method
from graphkit.methods.base import BATCH_SIZE
from graphkit.methods.term_ranking import MIN_PROTEINS_PER_SPECIFIC_LABEL
from graphkit.methods.term_selection import (
    DEFAULT_TOP,
    KNOWN_LEVELS,
    TermSelector,
    resolve_min_score,
)
from graphkit.model import Annotations, Queries
from graphkit.utils.arrays import Floats, Mask, get_sparse_entries, make_mask
from graphkit.utils.parallel import map_in_threads

# The numerator and the denominator of each metric, as columns of `ListCounts.by_protein`.
_RATIO_BY_METRIC = {
    "listed": ("has_list", "is_tested"),
    "first_right": ("is_first_confirmed", "has_list"),
    "any_right": ("is_any_confirmed", "has_list"),
    "specific_confirmed": ("has_confirmed_specific", "is_tested"),
    "specific_precision": ("confirmed_specific_count", "specific_count"),
    "lead_confirmed": ("has_confirmed_lead", "is_tested"),
    "lead_precision": ("confirmed_lead_count", "lead_count"),
    "seed_agreement": ("has_same_first_term", "has_list_with_either_seed"),
}


@dataclass(eq=False)
class ListCounts:
    """The lists of one method in one aspect, reduced to sufficient statistics.

    Attributes:
        by_protein: One row per test protein, with the columns of `_RATIO_BY_METRIC`. NaN marks a
            count that is undefined.
        is_decoy_listed: Whether each decoy gets a list. It is empty if there are no decoys.
    """

    by_protein: pd.DataFrame
    is_decoy_listed: Mask

    @classmethod
    def allocate(cls, protein_count: int) -> ListCounts:
        """Return the counts of `protein_count` test proteins without a list."""
        columns = list(dict.fromkeys(name for pair in _RATIO_BY_METRIC.values() for name in pair))
        by_protein = pd.DataFrame(0.0, index=range(protein_count), columns=columns)
        return cls(by_protein.assign(is_tested=1.0), np.zeros(0, bool))

    def update_counts(self, fold_counts: ListCounts) -> None:
        """Copy the rows of one fold, which are indexed by test protein, and append its decoys."""
        rows = fold_counts.by_protein
        self.by_protein.loc[rows.index, rows.columns] = rows.astype(float)
        self.is_decoy_listed = np.r_[self.is_decoy_listed, fold_counts.is_decoy_listed]

    def compute_metrics(self, weights: Floats) -> dict[str, Floats]:
        """Return each metric for each row of `weights`, which has a column per test protein.

        A metric is NaN if its denominator is 0 or its counts are undefined.
        """
        sums = pd.DataFrame(weights @ self.by_protein.to_numpy(), columns=self.by_protein.columns)
        return {
            metric: (sums[numerator] / sums[denominator]).to_numpy()
            for metric, (numerator, denominator) in _RATIO_BY_METRIC.items()
        }

    def sum_listed_terms(self) -> pd.Series:
        """Return `specific_count` and `lead_count`, the denominators of the two precisions."""
        return self.by_protein[["specific_count", "lead_count"]].sum(skipna=False)


class TermLists:
    """The lists that one model gives to some queries.

    Args:
        model: A fitted model.
        training_annotations: The annotations that `model` was fitted on. They determine a query's
            known terms, so they must lack the held-out rows.
        queries: Test proteins or decoys.

    Attributes:
        rows: The default lists: `query` (an index into `queries`), `term` and `known`, in the order
            in which `predict` prints them.
    """

    def __init__(self, model: Method, training_annotations: Annotations, queries: Queries) -> None:
        self._model = model
        self._selector = TermSelector(training_annotations, model)
        self._queries = model.prepare_queries(queries, resolve_min_score(model, DEFAULT_TOP))
        self.rows = self._select_rows(novel=False)

    @property
    def has_list(self) -> Mask:
        """Whether each query gets at least one term."""
        return make_mask(self.rows["query"].to_numpy(), len(self._queries))

    def count_outcomes(self, ground_truth: sparse.csr_array, has_leads: bool) -> pd.DataFrame:
        """Return the counts of `ListCounts.by_protein` that depend on the ground truth.

        Args:
            ground_truth: The propagated true terms, shape (queries, ontology terms).
            has_leads: Whether leads are defined. They are not if the queries' annotations were
                held out, because those include the inferred terms.
        """
        default_rows = self._label_rows(self.rows, ground_truth)
        confirmed_rows = default_rows[default_rows.is_confirmed]
        first_rows = default_rows.drop_duplicates("query")
        counts = {
            "has_list": self.has_list,
            "is_first_confirmed": self._count_by_query(first_rows[first_rows.is_confirmed]),
            "is_any_confirmed": self._count_by_query(confirmed_rows) > 0,
        }

        # With fewer annotated proteins, a term that only one of them has is not specific.
        annotated_count = self._model.background_labels.is_annotated.sum()
        has_specific_terms = annotated_count >= MIN_PROTEINS_PER_SPECIFIC_LABEL
        specific_rows = default_rows[default_rows.is_specific] if has_specific_terms else None
        lead_rows = None
        if has_specific_terms and has_leads:
            novel_rows = self._label_rows(self._select_rows(novel=True), ground_truth)
            is_unknown = novel_rows.known == KNOWN_LEVELS.index("no")
            lead_rows = novel_rows[novel_rows.is_specific & is_unknown]
        return pd.DataFrame(
            counts
            | self._count_confirmed_terms("specific", specific_rows)
            | self._count_confirmed_terms("lead", lead_rows)
        )

    def compare_first_terms(self, other: TermLists) -> pd.DataFrame:
        """Return the counts of `seed_agreement`, given another seed's lists of the same queries."""
        first_rows = self.rows.drop_duplicates("query")
        shared_rows = first_rows.merge(other.rows.drop_duplicates("query"), on=["query", "term"])
        return pd.DataFrame(
            {
                "has_same_first_term": self._count_by_query(shared_rows),
                "has_list_with_either_seed": self.has_list | other.has_list,
            }
        )

    def _select_rows(self, novel: bool) -> pd.DataFrame:
        def select_batch(start: int) -> pd.DataFrame:
            batch = self._queries[start : start + BATCH_SIZE]
            rows = self._selector.select_terms(self._model, batch, DEFAULT_TOP, novel=novel)
            columns = {"query": start + rows.query, "term": rows.term, "known": rows.known}
            return pd.DataFrame(columns)

        batch_starts = range(0, len(self._queries), BATCH_SIZE)
        return pd.concat(map_in_threads(select_batch, batch_starts), ignore_index=True)

    def _label_rows(self, rows: pd.DataFrame, ground_truth: sparse.csr_array) -> pd.DataFrame:
        """Return `rows` with the boolean columns `is_confirmed` and `is_specific`."""
        labels = self._model.background_labels
        queries, terms = rows["query"].to_numpy(), rows.term.to_numpy()
        frequencies = labels.term_frequencies[labels.find_columns(terms)]
        return rows.assign(
            is_confirmed=get_sparse_entries(ground_truth, queries, terms),
            is_specific=frequencies <= 1 / MIN_PROTEINS_PER_SPECIFIC_LABEL,
        )

    def _count_confirmed_terms(
        self, term_type: str, rows: pd.DataFrame | None
    ) -> dict[str, Floats | float]:
        """Return the three counts of "specific" or "lead" terms, or NaN if `rows` is None."""
        names = f"{term_type}_count", f"confirmed_{term_type}_count", f"has_confirmed_{term_type}"
        if rows is None:
            return dict.fromkeys(names, np.nan)
        confirmed_counts = self._count_by_query(rows[rows.is_confirmed])
        counts = self._count_by_query(rows), confirmed_counts, confirmed_counts > 0
        return dict(zip(names, counts, strict=True))

    def _count_by_query(self, rows: pd.DataFrame) -> Floats:
        return np.bincount(rows["query"], minlength=len(self._queries))
