"""Ranked lists of general classes, and the expected accuracy of such a list.

A *class* is a general GO term, such as one of a GO slim. The Bayesian method GFL gives each protein
a posterior probability for each class. A list of its k most probable classes is a *hit* if it
contains a class that the protein has, and top-k accuracy is the fraction of lists that are hits.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.optimize import isotonic_regression

from graphkit.model import Labels, Ontology
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.serialization import Serializable

# Accuracy is estimated for lists of 1 to this many classes.
MAX_LIST_LENGTH = 3
_PROTEINS_PER_BIN = 100


@dataclass(frozen=True, eq=False)
class AccuracyCurve(Serializable):
    """Top-k accuracy as a monotonic function of a protein's highest class posterior.

    Attributes:
        posteriors: The median top posterior of each bin of proteins, in ascending order.
        accuracies: The fraction of each bin's lists that contain a true class, shape
            (bins, MAX_LIST_LENGTH).
    """

    posteriors: Floats
    accuracies: Floats

    @classmethod
    def fit(cls, top_posteriors: Floats, hits: Mask) -> AccuracyCurve:
        """Fit an isotonic regression to equal-sized bins of proteins. With none, it predicts NaN.

        Args:
            top_posteriors: Each protein's highest class posterior.
            hits: Whether each protein's top-k list is a hit, shape (proteins, MAX_LIST_LENGTH).
        """
        if not len(top_posteriors):
            return cls(posteriors=np.zeros(1), accuracies=np.full((1, MAX_LIST_LENGTH), np.nan))
        bin_count = max(len(top_posteriors) // _PROTEINS_PER_BIN, 1)
        bins = np.array_split(np.argsort(top_posteriors), bin_count)
        median_posteriors = np.array([np.median(top_posteriors[indices]) for indices in bins])
        bin_accuracies = np.array([hits[indices].mean(axis=0) for indices in bins])
        accuracies = np.array([isotonic_regression(column).x for column in bin_accuracies.T]).T
        return cls(median_posteriors, accuracies)

    def predict_accuracy(self, top_posteriors: Floats) -> Floats:
        """Return the expected top-k accuracies, shape (proteins, MAX_LIST_LENGTH)."""
        return np.array(
            [np.interp(top_posteriors, self.posteriors, column) for column in self.accuracies.T]
        ).T


def evaluate_class_lists(
    class_posteriors: Floats, labels: Labels, proteins: Indices, classes: Indices
) -> tuple[Floats, Mask]:
    """Compare `class_posteriors`, shape (proteins, classes), with the true terms in `labels`.

    Returns:
        For the proteins with a nonzero posterior, the highest posterior, and whether each top-k
        list is a hit, shape (those proteins, MAX_LIST_LENGTH).
    """
    ground_truth = labels.expand_to_ontology()[proteins][:, classes].toarray()
    hits = compute_top_k_hits(class_posteriors, ground_truth)
    has_evidence = class_posteriors.any(axis=1)
    return class_posteriors[has_evidence].max(axis=1, initial=0), hits[has_evidence]


def compute_top_k_hits(class_scores: Floats, ground_truth: Mask) -> Mask:
    """Return whether each protein's k best classes include a true one with a positive score.

    Args:
        class_scores: Shape (proteins, classes).
        ground_truth: The same shape.

    Returns:
        Shape (proteins, MAX_LIST_LENGTH), with a column for each k from 1.

    Examples:
        The only true class is ranked second:

        >>> class_scores = np.array([[0.2, 0.7, 0.1]])
        >>> compute_top_k_hits(class_scores, np.array([[True, False, False]])).tolist()
        [[False, True, True]]
    """
    ranking = np.argsort(-class_scores, axis=1, stable=True)[:, :MAX_LIST_LENGTH]
    hits = np.take_along_axis(ground_truth & (class_scores > 0), ranking, axis=1)
    missing_ranks = MAX_LIST_LENGTH - hits.shape[1]  # Positive if there are fewer classes.
    hits = np.pad(hits, pad_width=[(0, 0), (0, missing_ranks)])
    return np.logical_or.accumulate(hits, axis=1)


def build_class_table(
    ontology: Ontology,
    proteins: pd.DataFrame,
    classes: Indices,
    class_posteriors: Floats,
    accuracy_curve: AccuracyCurve,
    top: int,
) -> pd.DataFrame:
    """Return a row for each of a protein's `top` most probable classes.

    The column `expected_accuracy` is the probability that the list down to this rank contains a
    true class. It is NaN beyond `MAX_LIST_LENGTH`.

    Args:
        ontology: The ontology of `classes`.
        proteins: The `id` and `name` of each protein.
        classes: Term indices.
        class_posteriors: Shape (proteins, classes). Classes with a posterior of 0 are not listed.
        accuracy_curve: Fitted on the same classes.
        top: The maximum number of rows per protein.
    """
    ranking = np.argsort(-class_posteriors, axis=1, stable=True)[:, :top]
    rows, ranks = np.nonzero(np.take_along_axis(class_posteriors, ranking, axis=1) > 0)
    class_indices = ranking[rows, ranks]
    accuracies = accuracy_curve.predict_accuracy(class_posteriors.max(axis=1, initial=0))
    accuracies = np.pad(accuracies, [(0, 0), (0, ranking.shape[1])], constant_values=np.nan)
    row_proteins = proteins.iloc[rows]
    row_terms = ontology.terms.iloc[classes[class_indices]]
    return pd.DataFrame(
        {
            "protein": row_proteins.id.array,
            "name": row_proteins.name.array,
            "rank": ranks + 1,
            "term": row_terms.id.array,
            "term_name": row_terms.name.array,
            "posterior": class_posteriors[rows, class_indices],
            "expected_accuracy": accuracies[rows, ranks],
        }
    )
