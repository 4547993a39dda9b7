"""Selecting which of a protein's thousands of scored terms to report.

This is the last stage of prediction, after `Method.predict`. A *query* is a protein being
predicted. A *term* is an index into the ontology and a *column* is an index into the model's terms.
A *list* is a query's few best terms. It holds only terms that have a `Basis`, so it can be empty:
the query then has "no lead".
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.methods.base import Method
from graphkit.methods.term_ranking import TermRanker
from graphkit.model import ASPECTS, Annotations, Ontology, Queries
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES, EXPERIMENTAL_CODES
from graphkit.model.basis import BASIS_DTYPE, format_basis
from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    find_indices,
    find_true_cells,
    get_row_indices,
    get_sparse_entries,
    make_mask,
    rank_within_groups,
    take_categorical,
)
from graphkit.utils.text import format_list

DEFAULT_TOP = 5
# By default, a list of probabilities has the terms from the first value. If none of them is
# specific, it ends with the best specific terms from the second value, as weak leads.
DEFAULT_MIN_SCORE = 0.1
MIN_WEAK_LEAD_SCORE = 0.04
_MAX_WEAK_LEADS = 2
# A weak lead that fewer proteins have would usually rest on a single partner.
_MIN_WEAK_LEAD_PROTEINS = 5
CERTAINTY_DESCRIPTION = (
    "The certainty is the score or, if higher, the probability that curators would give the term "
    "to a member of this protein family."
)
# How a protein is already annotated with a term: not at all, only by non-experimental evidence, or
# by experiment. `TermSelector` computes the indices arithmetically, so the order matters.
KNOWN_LEVELS = ("no", "inferred", "experimental")
_INFERRED_LEVEL = KNOWN_LEVELS.index("inferred")
_EXPERIMENTAL_LEVEL = KNOWN_LEVELS.index("experimental")


class PredictionRows(NamedTuple):
    """Predicted pairs of a query and a term, as columns of equal length.

    Attributes:
        query: Index among the queries.
        term: Index in the ontology.
        score: The model's score.
        known: Index in `KNOWN_LEVELS`: how the query is already annotated with the term.
        certainty: The higher of the score and the family's probability, or NaN if the model has
            no probabilities.
        basis: The flags of `Basis`.
    """

    query: Indices
    term: Indices
    score: Floats
    known: Indices
    certainty: Floats
    basis: Indices

    @classmethod
    def concatenate(cls, parts: list[PredictionRows]) -> PredictionRows:
        """Return the rows of all `parts` in order. The list may be empty."""
        dtypes = int, int, float, np.int8, float, BASIS_DTYPE
        empty = cls(*(np.zeros(0, dtype) for dtype in dtypes))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def sort_by(self, keys: Indices | Floats) -> PredictionRows:
        """Return the rows in ascending order of `keys`. The sort is stable."""
        return self.select_rows(np.argsort(keys, stable=True))

    def select_rows(self, selection: Indices | Mask) -> PredictionRows:
        """Return the rows that the indices or the mask `selection` select."""
        return PredictionRows(*(column[selection] for column in self))

    def to_table(
        self, proteins: pd.DataFrame, ontology: Ontology, **extra_columns: object
    ) -> pd.DataFrame:
        """Return the rows as a result table with categorical text columns.

        Args:
            proteins: The `id` and `name` of each query.
            ontology: The ontology that `term` refers to.
            extra_columns: Columns to insert before the last two, `certainty` and `basis`.
        """
        is_used = make_mask(self.term, len(ontology))
        used_terms = ontology.terms[is_used]
        term_codes = (np.cumsum(is_used) - 1)[self.term]  # Indices into `used_terms`.
        aspect_codes = find_indices(used_terms.aspect, ASPECTS)[term_codes]
        columns = {
            "protein": take_categorical(proteins.id, self.query),
            "name": take_categorical(proteins.name, self.query),
            "term": take_categorical(used_terms.id, term_codes),
            "term_name": take_categorical(used_terms.name, term_codes),
            "aspect": pd.Categorical.from_codes(aspect_codes, ASPECTS),
            "score": self.score,
            "known": pd.Categorical.from_codes(self.known, KNOWN_LEVELS),
            **extra_columns,
            "certainty": self.certainty,
            "basis": format_basis(self.basis),
        }
        return pd.DataFrame(columns, copy=False)


def describe_scores(models: list[Method]) -> str:
    """Return sentences that define the models' scores, naming the aspects if these differ."""
    aspects_by_description: dict[str, list[str]] = {}
    for model in models:
        description = model.full_score_description
        aspects_by_description.setdefault(description, []).append(model.labels.aspect)
    sentences = [
        f"The score for {format_list(aspects)} is {description}."
        for description, aspects in aspects_by_description.items()
    ]
    if len(sentences) == 1:
        sentences = [f"The score is {models[0].full_score_description}."]
    if any(model.has_families for model in models):
        sentences.append(CERTAINTY_DESCRIPTION)
    return " ".join(sentences)


def resolve_min_score(model: Method, top: int | None, threshold: float | None = None) -> float:
    """Return the minimum score to report, which is `threshold` if that is given.

    The default is `MIN_WEAK_LEAD_SCORE` for a list of probabilities, and otherwise 0.
    """
    if threshold is not None:
        return threshold
    return MIN_WEAK_LEAD_SCORE if top and model.has_probabilities else 0


def find_uncharacterized(annotations: Annotations, aspect: str) -> Mask:
    """Return a mask of the proteins with no experimental or training annotation in `aspect`."""
    has_code = annotations.match_evidence(EXPERIMENTAL_CODES | annotations.training_codes)
    proteins = annotations.rows.protein.to_numpy()[has_code & annotations.match_aspect(aspect)]
    return ~make_mask(proteins, annotations.protein_count)


class TermSelector:
    """Turns a model's scores for one aspect into prediction rows.

    Args:
        annotations: The existing annotations of the known proteins.
        model: A model whose background labels define the terms and their frequencies.

    Attributes:
        is_uncharacterized: A mask of the proteins with no experimental or training annotation in
            the model's aspect.
    """

    def __init__(self, annotations: Annotations, model: Method) -> None:
        labels = model.background_labels
        self._ranker = TermRanker(labels)
        is_positive = annotations.is_positive & annotations.match_aspect(labels.aspect)
        is_experimental = is_positive & annotations.match_evidence(ASSUMED_EXPERIMENTAL_CODES)

        def build_term_matrix(row_mask: Mask) -> sparse.csr_array:
            return annotations.build_propagated_matrix(row_mask)[:, labels.terms].astype(np.int8)

        # An experimental term is in both matrices, so the sum is the index in `KNOWN_LEVELS`.
        self._known_levels = build_term_matrix(is_positive) + build_term_matrix(is_experimental)
        self._known_levels.sort_indices()
        self.is_uncharacterized = find_uncharacterized(annotations, labels.aspect)

    def select_terms(
        self,
        model: Method,
        queries: Queries,
        top: int | None,
        novel: bool,
        threshold: float | None = None,
    ) -> PredictionRows:
        """Score one batch, and return the selected terms by query.

        Args:
            model: The model that scores and postprocesses.
            queries: One batch of queries.
            top: The length of a query's list, which is ordered by utility. None selects every
                scored term, by descending score.
            novel: Whether to omit the terms that a query already has.
            threshold: Minimum score, or None for the default of `resolve_min_score`.
        """
        min_score = resolve_min_score(model, top, threshold)
        queries = model.prepare_queries(queries, min_score)
        scores = model.predict(queries, min_score).scores
        known_levels = queries.select_rows(self._known_levels)
        if novel:
            scores[known_levels.indices, get_row_indices(known_levels)] = 0
        if threshold:  # Before the ranking, or an unlikely term would displace a likely ancestor.
            scores *= scores >= threshold
        family = model.get_family_terms(queries)
        if family is None:
            family = sparse.csr_array(known_levels.shape, dtype=np.float32)

        if top is None:
            rows, columns = np.nonzero(scores.T)
            order = np.lexsort((-scores[columns, rows], rows))
            rows, columns = rows[order], columns[order]
            basis = _find_basis(model, queries, rows, columns)
        else:
            has_default_limits = threshold is None and model.has_probabilities
            values = self._build_list_values(model, queries, scores, family, has_default_limits)
            rows, columns, basis = self._build_lists(
                model, queries, values, top, has_default_limits
            )

        row_scores = scores[columns, rows]
        certainties = np.maximum(row_scores, get_sparse_entries(family, rows, columns))
        return PredictionRows(
            query=rows,
            term=self._ranker.labels.terms[columns],
            score=row_scores,
            known=get_sparse_entries(known_levels, rows, columns),
            certainty=certainties if model.has_probabilities else np.full(len(rows), np.nan),
            basis=basis,
        )

    def match_supported_queries(self, model: Method, queries: Queries) -> Mask:
        """Return a mask of the queries that have a `Basis` for any term, however unlikely."""
        # Whatever supports a term supports an ancestor just below the root.
        top_columns = np.flatnonzero(model.labels.levels == 1)
        rows = np.repeat(np.arange(len(queries)), len(top_columns))
        flags = _find_basis(model, queries, rows, np.tile(top_columns, len(queries)))
        return make_mask(rows[flags > 0], len(queries))

    def get_information_bits(self, terms: Indices) -> Floats:
        """Return the information content of each of `terms`, in bits."""
        return self._ranker.information_bits[self._ranker.labels.find_columns(terms)]

    def _build_list_values(
        self,
        model: Method,
        queries: Queries,
        scores: Floats,
        family: sparse.csr_array,
        has_default_limits: bool,
    ) -> Floats:
        """Return the values by which terms are ranked, with 0 for those that may not be listed."""
        values = scores.copy()
        cells = family.indices, get_row_indices(family)
        known_levels = queries.select_rows(self._known_levels)
        is_curated = (known_levels == _INFERRED_LEVEL).sum(axis=1)[cells[1]] > 0
        family_limits = self._ranker.get_family_limits(family.indices, is_curated)
        # A score of 0 marks a term that a constraint or an option has removed.
        is_family_term = (family.data >= family_limits) & (scores[cells] > 0)
        values[cells] = np.maximum(values[cells], family.data * is_family_term)
        if has_default_limits:
            is_rare = self._ranker.labels.protein_counts < _MIN_WEAK_LEAD_PROTEINS
            may_be_weak = self._ranker.is_specific & ~is_rare
            limits = np.where(may_be_weak, MIN_WEAK_LEAD_SCORE, DEFAULT_MIN_SCORE)
            values *= values >= limits[:, None]
        if model.postprocessor and (constraints := model.postprocessor.taxon_constraints):
            is_unlisted = constraints.find_unlisted_terms(queries, model.labels)
            is_experimental = known_levels == _EXPERIMENTAL_LEVEL
            is_unlisted[is_experimental.T.nonzero()] = False
            values[is_unlisted] = 0
        return values

    def _build_lists(
        self, model: Method, queries: Queries, values: Floats, top: int, has_default_limits: bool
    ) -> tuple[Indices, Indices, Indices]:
        """Return the query row, the column and the basis of each listed term, best first."""
        if model.basis is None:
            columns, rows = find_true_cells(values > 0)
            basis = np.zeros(values.shape, BASIS_DTYPE)
            basis[columns, rows] = _find_basis(model, queries, rows, columns)
            values[columns, rows] *= basis[columns, rows] > 0
        else:
            basis = np.broadcast_to(BASIS_DTYPE(model.basis), values.shape)

        weak_limit = DEFAULT_MIN_SCORE if has_default_limits else 0.0
        rows, columns = self._ranker.rank_terms(values, top, model.is_probability, weak_limit)
        is_kept = values[columns, rows] >= weak_limit
        # Weak terms come last. The best are kept for a query with no stronger specific term.
        has_lead = make_mask(rows[is_kept & self._ranker.is_specific[columns]], len(queries))
        weak_entries = np.flatnonzero(~is_kept & ~has_lead[rows])
        ranks = rank_within_groups(rows[weak_entries])
        is_kept[weak_entries[ranks < _MAX_WEAK_LEADS]] = True
        rows, columns = rows[is_kept], columns[is_kept]
        return rows, columns, basis[columns, rows]


def _find_basis(model: Method, queries: Queries, rows: Indices, columns: Indices) -> Indices:
    """Return the `Basis` flags of each pair, including that of the query's own inferred terms."""
    flags = model.find_basis(queries, rows, columns)
    if model.postprocessor:
        flags |= model.postprocessor.find_basis(queries, rows, columns)
    return flags
