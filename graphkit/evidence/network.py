"""Evidence from a network: direct partners, FS-Weighted neighbours and random walks.

Each of the three is a `Vote`: a weighting of a query protein's neighbours, from whose terms the
ensemble method predicts the query's. An edge's *reliability* is the probability that its proteins
share a function, and *FS-Weight* is the reliability-weighted overlap of two proteins' partners.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from graphkit.evidence.base import Evidence, NeighborResult, Vote
from graphkit.evidence.graph.fs_weight import compute_averaging_weights
from graphkit.evidence.graph.random_walk import compute_random_walks
from graphkit.evidence.neighbors.spaces import DenseSpace, PcaProjection, SimilarityKernel
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Cache, Network, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.model.cache import PersistentKey
from graphkit.model.proteome import PROFILE_PREFIX
from graphkit.utils.arrays import Mask

_WALK_DIMENSIONS = 128  # On yeast, 256 gain nothing and 64 lose 0.003 of Fmax.
_RELATED_WALK_NEIGHBORS = 30  # about the size of a large complex
_ASSOCIATION_PREFIX = "associations "


@dataclass(frozen=True)
class _NetworkEvidenceKey(PersistentKey[Evidence]):
    name: str
    network_fingerprint: str


@dataclass(frozen=True, eq=False)
class InteractionEvidence(Evidence):
    """Neighbours in the physical interaction network.

    Attributes:
        space: The principal components of each protein's *sketch*, which is a fixed-length hash of
            the probabilities that a random walk from it visits each protein.
        network: The weighted edges, without the experiments that reported them.
        projection: Maps a sketch into `space`.
        walk_neighbors: (proteins, proteins) matrix of the proteins that each walk visits most.
    """

    space: DenseSpace
    network: Network
    projection: PcaProjection
    walk_neighbors: sparse.csr_array

    input_name = "network"
    similarity_kernel = SimilarityKernel(weight=1, exponent=3)

    @classmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        fitted_evidence = []
        for name, observed_network in cls._get_networks(proteome).items():
            network = observed_network.without_observations
            edge_count = len(network.a)
            if edge_count:
                key = _NetworkEvidenceKey(name, network.fingerprint)
                fit_network = partial(cls._fit, name, network)
                fitted_evidence.append(cache.get_or_compute(key, fit_network))
        return fitted_evidence

    @classmethod
    def _get_networks(cls, proteome: Proteome) -> dict[str, Network]:
        """Return the networks to fit, by the name of their evidence."""
        return {"network": proteome.network}

    @classmethod
    def _fit(cls, name: str, network: Network) -> Evidence:
        all_proteins = Queries.known(np.arange(network.protein_count))
        sketches, walk_neighbors = compute_random_walks(network, all_proteins)
        has_partners = network.degree > 0
        projection = PcaProjection.fit(sketches, has_partners, _WALK_DIMENSIONS)
        space = DenseSpace(projection(sketches, has_partners))
        return cls(name, space, network, projection, walk_neighbors)

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        partners = self._get_partners(queries)
        if queries.is_new:
            sketches, walk_neighbors = compute_random_walks(self.network, queries)
            has_partners = np.diff(partners.indptr) > 0
            vectors = self.projection(sketches, has_partners)
        else:
            walk_neighbors = self.walk_neighbors[queries.indices]
            vectors = self.space.get_vectors(queries.indices)
        averaging_weights = compute_averaging_weights(self.network, queries, is_annotated)
        votes = [
            Vote("partners", partners, max_neighbors=150, pseudocount=0.5, candidate_weight=1),
            Vote(
                "averaging",
                averaging_weights,
                max_neighbors=150,
                pseudocount=1,
                candidate_weight=1,
                has_max_feature=True,
            ),
            Vote("walks", walk_neighbors, max_neighbors=200, pseudocount=0.002, candidate_weight=1),
        ]
        query_features = {
            "degree": np.log1p(np.diff(partners.indptr)),
            "whole averaging weight": np.log1p(averaging_weights.sum(axis=1)),
        }
        return NeighborResult(votes, vectors, query_features)

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        if queries.partners is None:
            walk_neighbors = queries.select_rows(self.walk_neighbors)
        else:
            _, walk_neighbors = compute_random_walks(self.network, queries)
        return {
            Basis.PARTNERS: self._discount_hubs(self._get_partners(queries)),
            Basis.NETWORK: keep_top_k(walk_neighbors, _RELATED_WALK_NEIGHBORS),
        }

    def _get_partners(self, queries: Queries) -> sparse.csr_array:
        """Return the (queries, proteins) matrix of the reliabilities of the queries' edges."""
        if queries.partners is None:
            return queries.select_rows(self._reliability_matrix)
        return queries.partners

    def _discount_hubs(self, partners: sparse.csr_array) -> sparse.csr_array:
        """Divide each entry of `partners` by the square root of the partner's degree."""
        degrees = np.maximum(self.network.degree[partners.indices], 1)
        weights = (partners.data / np.sqrt(degrees)).astype(np.float32)
        return sparse.csr_array((weights, partners.indices, partners.indptr), partners.shape)

    @cached_property
    def _reliability_matrix(self) -> sparse.csr_array:
        """The symmetric (proteins, proteins) matrix of edge reliabilities."""
        return self.network.build_matrix(self.network.reliability.astype(np.float32))


class AssociationEvidence(InteractionEvidence):
    """Neighbours in a functional association network, such as co-expression."""

    input_name = "associations"
    similarity_kernel = SimilarityKernel(weight=1, exponent=3, network_agreement=0.5)

    @classmethod
    def _get_networks(cls, proteome: Proteome) -> dict[str, Network]:
        networks = proteome.associations.items()
        return {_ASSOCIATION_PREFIX + name: network for name, network in networks}

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        if queries.is_new:  # Drop their physical partners, which are not edges of this network.
            queries = Queries.new(len(queries))
        return super().find_neighbors(queries, is_annotated)

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        is_profile = self.name.startswith(_ASSOCIATION_PREFIX + PROFILE_PREFIX)
        partners = self._discount_hubs(queries.select_rows(self._reliability_matrix))
        return {Basis.PROFILES if is_profile else Basis.ASSOCIATIONS: partners}
