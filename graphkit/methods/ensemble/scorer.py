"""The interface for features that describe a (query, term) pair without a neighbor vote.

Most of the ensemble's features come from *neighbors*: annotated proteins that resemble the *query*
protein and vote for their own GO terms. A `Scorer` adds others, such as a term's frequency in the
query's species. `FeatureExtractor` calls it before it selects the *candidates*, the (query, term)
pairs that the classifiers score, so a scorer can also propose candidates.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from scipy import sparse

from graphkit.methods.ensemble.neighbors import PooledNeighbors
from graphkit.model import Labels, Queries
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.serialization import Serializable


@dataclass(frozen=True, eq=False)
class ScorerOutput:
    """A scorer's result for a batch of queries.

    Attributes:
        compute_features: Takes the query row and the term column of each candidate pair, and
            returns one array per feature name. It is called once the candidates are selected.
        candidate_scores: Approximate probabilities, shape (queries, terms), of the terms that the
            scorer proposes as candidates.
    """

    compute_features: Callable[[Indices, Indices], dict[str, Floats]]
    candidate_scores: sparse.csr_array | None = None


class Scorer(Serializable, ABC):
    """A source of additional features and candidates for the ensemble."""

    @abstractmethod
    def score_queries(
        self, queries: Queries, neighbors: PooledNeighbors, labels: Labels
    ) -> ScorerOutput:
        """Score a batch of queries. A query's own labels must not affect its features.

        Args:
            queries: The batch.
            neighbors: Each query's neighbors, with their weights.
            labels: The training annotations. `labels.terms` defines the term columns.
        """
