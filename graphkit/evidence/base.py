"""The interface of an evidence type, and the results that it returns.

An evidence type (interactions, homology, ...) finds the *neighbours* of a *query* protein: the
most similar *known* proteins, which are those of the dataset. A query is either known or *new*.
The ensemble method then predicts the query's Gene Ontology terms from those of its neighbours.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import sparse

from graphkit.evidence.neighbors.spaces import QueryVectors, SimilarityKernel, Space
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Cache, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.serialization import Serializable


@dataclass(frozen=True, eq=False)
class Vote:
    """One weighting of a query's neighbours. Each vote gives the ensemble one feature per term.

    The feature is the fraction of the neighbours' weight that belongs to those with the term.

    Attributes:
        name: Part of the feature's name.
        weights: (queries, known proteins) matrix.
        max_neighbors: The number of annotated neighbours to keep, by descending weight.
        pseudocount: Added to the total weight, so that a few weak neighbours give a small fraction.
        exponent: Applied to each weight, so that the nearest neighbours dominate.
        candidate_weight: The weight of the fraction in selecting a query's candidate terms.
        has_max_feature: Whether the largest weight of a neighbour with the term is a feature too.
    """

    name: str
    weights: sparse.csr_array
    max_neighbors: int
    pseudocount: float
    exponent: int = 1
    candidate_weight: float = 0
    has_max_feature: bool = False

    def select_neighbors(
        self, is_annotated: Mask, protein_groups: Indices, query_groups: Indices
    ) -> sparse.csr_array:
        """Return `weights` with only each query's top annotated neighbours outside its own group.

        Args:
            is_annotated: Mask of the known proteins that may vote.
            protein_groups: The exclusion group of each known protein. Proteins of one group, and
                so a protein and itself, never vote for each other.
            query_groups: The group of each query; -1 for a new protein.

        Examples:
            Protein 0 is in the query's group, and protein 1 is not annotated.

            >>> weights = sparse.csr_array([[4, 3, 2, 1]])
            >>> vote = Vote("partners", weights, max_neighbors=1, pseudocount=0)
            >>> is_annotated = np.array([True, False, True, True])
            >>> neighbors = vote.select_neighbors(is_annotated, np.arange(4), np.array([0]))
            >>> neighbors.toarray().tolist()
            [[0.0, 0.0, 2.0, 0.0]]
        """
        weights = self.weights
        entry_query_groups = np.repeat(query_groups, np.diff(weights.indptr))
        is_eligible = is_annotated[weights.indices]
        is_eligible &= protein_groups[weights.indices] != entry_query_groups
        arrays = weights.data * is_eligible, weights.indices, weights.indptr
        return keep_top_k(sparse.csr_array(arrays, weights.shape), self.max_neighbors)


@dataclass(frozen=True, eq=False)
class NeighborResult:
    """The result of `Evidence.find_neighbors` for a batch of queries.

    Attributes:
        votes: The weightings of the neighbours.
        query_vectors: The queries in the evidence's space: (queries, dimensions) unit vectors if
            it is dense, and (queries, known proteins) cosines if it is sparse.
        query_features: Term-independent features by name, each of shape (queries,).
    """

    votes: list[Vote]
    query_vectors: QueryVectors
    query_features: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Evidence(Serializable, ABC):
    """One type of evidence, fitted to the known proteins.

    It must not use the annotations of the aspect that is being predicted.

    Attributes:
        name: The prefix of its features' names.
        space: The known proteins' vectors.
        input_name: The value of the option `use` that enables this type.
        similarity_kernel: How its cosines add to the ensemble's similarity of two proteins.
    """

    name: str
    space: Space

    input_name: ClassVar[str]
    similarity_kernel: ClassVar[SimilarityKernel]

    @classmethod
    @abstractmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        """Return an instance for each input of this type that `proteome` has; [] for none.

        Args:
            proteome: The dataset in memory: its proteins, network, sequences and annotations.
            aspect: The subontology that is being predicted: process, function or component.
            cache: Stores the fitted instances that the models of several aspects can share.
        """

    @abstractmethod
    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        """Find the neighbours of a batch of `queries` that went through `precompute_queries`.

        Only neighbours that are `is_annotated` will vote, so the others may be omitted.
        """

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        """Return the neighbours that are close enough to justify listing their terms.

        The default is none, which suits evidence that finds neighbours even for a shuffled
        sequence.

        Returns:
            For each kind of relation, a (queries, known proteins) matrix of positive weights.
        """
        return {}

    def precompute_queries(self, queries: Queries) -> Queries:
        """Attach to `queries` whatever is faster to compute for all of them than per batch."""
        return queries

    def matches_any_name(self, names: frozenset[str]) -> bool:
        """Return whether `names` contains `name` or `input_name`."""
        return self.name in names or self.input_name in names
