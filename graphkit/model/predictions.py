"""The scores that a model returns for a batch of queries.

A query is a protein whose Gene Ontology terms are predicted. `Method.predict` returns this type.
"""

from dataclasses import dataclass

from graphkit.utils.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Predictions:
    """A dense term-by-query score matrix.

    Attributes:
        terms: The ontology index of each row's term.
        scores: Array of shape (terms, queries). Zero means not predicted, and no term scores
            higher than any of its ancestors.
    """

    terms: Indices
    scores: Floats
