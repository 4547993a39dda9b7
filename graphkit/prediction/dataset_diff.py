"""Comparing two datasets of one organism, in their data and in their predictions.

`DatasetDiff` matches the proteins and terms of the two datasets, and lists the changes in the data.
This module adds the changes in the novel predictions: terms that a protein does not have yet. A
`Revision` is one stored version of a dataset.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.evaluation.dataset_diff import DatasetDiff
from graphkit.methods import DEFAULT_METHOD, Settings
from graphkit.methods.term_selection import DEFAULT_TOP
from graphkit.model import Annotations
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES
from graphkit.model.identifiers import get_equivalent_taxa
from graphkit.prediction.model_cache import get_or_fit_model, score_pairs
from graphkit.prediction.predict import PredictionOptions, PredictionRun
from graphkit.prediction.targets import Targets
from graphkit.store.auxiliary_tables import extract_tables
from graphkit.store.reader import DatasetHandle, Revision
from graphkit.utils.arrays import Floats, Indices, Mask, find_indices, get_sparse_entries

_MIN_SCORE_CHANGE = 0.2  # Twice the score difference that a change of the random seed causes.
_CHANGE_ORDER = ("confirmed", "fell", "rose")


def compare_datasets(old_name: str, new_name: str, aspects: Sequence[str]) -> pd.DataFrame:
    """Return a row for each change in the data, and in the predictions of `aspects`.

    The columns are strings: `kind` (such as "prediction"), `change`, `protein` and `name`, `item`
    and `item_name` (such as a term), and the values `old` and `new`. Unused cells are empty.
    """
    old_handle, new_handle = DatasetHandle(old_name), DatasetHandle(new_name)

    def compare_with_new(old: Revision) -> pd.DataFrame:
        return new_handle.run_on_latest_revision(lambda new: _compare_revisions(old, new, aspects))

    return old_handle.run_on_latest_revision(compare_with_new)


def _compare_revisions(old: Revision, new: Revision, aspects: Sequence[str]) -> pd.DataFrame:
    old_taxon, new_taxon = old.metadata.taxon, new.metadata.taxon
    if old_taxon and new_taxon and old_taxon not in get_equivalent_taxa(new_taxon):
        raise GraphkitError(
            f"These datasets are of different organisms: taxa {old_taxon} and {new_taxon}."
        )
    diff = DatasetDiff(old.load_proteome(), new.load_proteome())
    tables = [diff.list_changes(extract_tables)]
    tables += [_compare_predictions(old, new, diff, aspect) for aspect in aspects]
    return pd.concat(tables, ignore_index=True)


def _compare_predictions(
    old: Revision, new: Revision, diff: DatasetDiff, aspect: str
) -> pd.DataFrame:
    """Return the top novel predictions that experiments confirmed, or whose score changed.

    A prediction is confirmed if `old` made it and only `new` has an experimental annotation for it.
    """
    pairs = _merge_pairs(_predict_novel_terms(old, aspect), _predict_novel_terms(new, aspect), diff)
    proteins, terms = pairs.protein.to_numpy(), pairs.term.to_numpy()

    # A pair that only one dataset lists is scored in the other.
    old_proteins, old_terms = diff.protein_new_to_old[proteins], diff.term_new_to_old[terms]
    old_scores = pairs.score_old.fillna(
        pd.Series(_score_pairs(old, aspect, old_proteins, old_terms))
    )
    new_scores = pairs.score_new.fillna(pd.Series(_score_pairs(new, aspect, proteins, terms)))

    is_confirmed = (
        _has_experimental_term(new.annotations, proteins, terms)
        & ~_has_experimental_term(diff.remapped_old_annotations, proteins, terms)
        & pairs.score_old.notna()
    )
    order, changes = _rank_changes(old_scores, new_scores, is_confirmed)
    old_text = old_scores.iloc[order].map("{:.2f}".format).to_numpy()
    new_text = new_scores.iloc[order].map("{:.2f}".format).to_numpy()
    return diff.build_term_changes(
        "prediction", changes, proteins[order], terms[order], old_text, new_text
    )


def _merge_pairs(
    old_pairs: pd.DataFrame, new_pairs: pd.DataFrame, diff: DatasetDiff
) -> pd.DataFrame:
    """Return each `protein` and `term` of either table, with its `score_old` and `score_new`."""
    # Convert to the new dataset's indices. A protein or term that it lacks gets -1, and is dropped.
    old_pairs = old_pairs.assign(
        protein=diff.protein_old_to_new[old_pairs.protein],
        term=diff.term_old_to_new[old_pairs.term],
    )
    old_pairs = old_pairs[(old_pairs.protein >= 0) & (old_pairs.term >= 0)]
    old_pairs = old_pairs.drop_duplicates(["protein", "term"])
    return old_pairs.merge(
        new_pairs, how="outer", on=["protein", "term"], suffixes=("_old", "_new")
    )


def _rank_changes(
    old_scores: pd.Series, new_scores: pd.Series, is_confirmed: pd.Series
) -> tuple[Indices, np.ndarray]:
    """Return the indices of the changed pairs, and each one's change, in `_CHANGE_ORDER`.

    Confirmed pairs are sorted by descending old score, and the others by size of the change.

    Examples:
        >>> old_scores = pd.Series([0.1, 0.5, 0.9, 0.4])
        >>> new_scores = pd.Series([0.6, 0.6, 0.2, 1.0])
        >>> is_confirmed = pd.Series([False, False, False, True])
        >>> order, changes = _rank_changes(old_scores, new_scores, is_confirmed)
        >>> order.tolist(), changes.tolist()
        ([3, 2, 0], ['confirmed', 'fell', 'rose'])
    """
    score_changes = new_scores - old_scores
    changes = np.select(
        [is_confirmed, score_changes >= _MIN_SCORE_CHANGE, score_changes <= -_MIN_SCORE_CHANGE],
        ["confirmed", "rose", "fell"],
        default="",
    )
    magnitudes = np.where(is_confirmed, old_scores, abs(score_changes))
    change_ranks = find_indices(changes.tolist(), _CHANGE_ORDER)
    order = np.lexsort([-magnitudes, change_ranks])  # The last key is the primary one.
    order = order[changes[order] != ""]  # Drop the unchanged pairs.
    return order, changes[order]


def _predict_novel_terms(revision: Revision, aspect: str) -> pd.DataFrame:
    """Return every protein's top novel terms, as `protein` index, `term` index and `score`."""
    options = PredictionOptions(
        method=DEFAULT_METHOD, aspects=[aspect], top=DEFAULT_TOP, novel=True, logs_outcomes=False
    )
    targets = Targets.from_arguments(revision, proteins=None)
    table = pd.concat(PredictionRun(revision, targets, options, Settings()))
    return pd.DataFrame(
        {
            "protein": find_indices(table.protein.astype("str"), revision.proteins.table.id),
            "term": revision.annotations.ontology.find_indices(table.term.astype("str")),
            "score": table.score.array,
        }
    )


def _score_pairs(revision: Revision, aspect: str, proteins: Indices, terms: Indices) -> Floats:
    model = get_or_fit_model(revision, DEFAULT_METHOD, aspect, Settings())
    return score_pairs(revision, model, proteins, terms)


def _has_experimental_term(annotations: Annotations, proteins: Indices, terms: Indices) -> Mask:
    """Return for each pair whether an experimental annotation implies it."""
    is_experimental = annotations.match_evidence(ASSUMED_EXPERIMENTAL_CODES)
    return get_sparse_entries(annotations.build_propagated_matrix(is_experimental), proteins, terms)
