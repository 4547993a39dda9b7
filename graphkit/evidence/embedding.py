"""Evidence from embeddings, such as those of a protein language model.

A query's neighbours are the dataset's proteins whose vectors have the highest cosine with its own,
after standardisation and PCA. The ensemble method predicts the query's terms from theirs.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.evidence.base import Evidence, NeighborResult, Vote
from graphkit.evidence.neighbors.spaces import DenseSpace, NeighborSearch, SimilarityKernel
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Cache, Embeddings, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.model.cache import PersistentKey
from graphkit.utils.arrays import Floats, Mask, normalize_rows

_RELATED_NEIGHBOR_COUNT = 30
_MIN_STANDARD_DEVIATION = 1e-9  # avoids a division by zero for a constant dimension


@dataclass(frozen=True)
class _EmbeddingKey(PersistentKey[Evidence]):
    embeddings_fingerprint: str
    has_sequences: bool


@dataclass(frozen=True, eq=False)
class EmbeddingEvidence(Evidence):
    """Nearest neighbours by standardised embeddings.

    Attributes:
        scale: The reciprocal of each dimension's standard deviation.
        neighbor_search: Projects the scaled embeddings into `space` and searches it.
        is_basis: Whether the nearest neighbours justify listing a term. A shuffled sequence has
            neighbours that are as near, so they do only if there are no sequences to align.
        features: For a dataset of several species, the known proteins' scaled and centered
            embeddings as float16 unit vectors. Unlike `space`, they have all dimensions.
    """

    space: DenseSpace
    scale: Floats
    neighbor_search: NeighborSearch
    is_basis: bool
    features: Floats | None = None

    input_name = "sequence"
    similarity_kernel = SimilarityKernel(weight=1, exponent=3, network_agreement=0.5)

    @classmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        embeddings = proteome.embeddings
        if embeddings is None:
            return []

        has_sequences = proteome.sequences is not None

        def fit_embedding() -> Evidence:
            features, is_present = embeddings.vectors, embeddings.is_present
            deviations = features.std(axis=0, where=is_present[:, None])
            scale = 1 / np.maximum(deviations, _MIN_STANDARD_DEVIATION)
            space, search = NeighborSearch.fit(proteome, features * scale, is_present)
            evidence = cls("embedding", space, scale, search, is_basis=not has_sequences)
            if proteome.taxa is None:
                return evidence
            return replace(evidence, features=evidence._normalize_embeddings(embeddings))

        return [
            cache.get_or_compute(
                _EmbeddingKey(embeddings.fingerprint, has_sequences), fit_embedding
            )
        ]

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        new_features = None
        if embeddings := queries.embeddings:  # only for proteins that are not in the dataset
            if embeddings.vectors.shape[1] != len(self.scale):
                raise GraphkitError(
                    f"The new proteins' embeddings have {embeddings.vectors.shape[1]} dimensions, "
                    f"but the dataset's have {len(self.scale)}, so another language model computed "
                    "them. Load the dataset again."
                )
            new_features = embeddings.vectors * self.scale, embeddings.is_present
        vectors, cosines = self.neighbor_search.find_neighbors(self.space, queries, new_features)
        vote = Vote("closest", cosines, max_neighbors=120, pseudocount=0.3, exponent=4)
        return NeighborResult([vote], vectors)

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        if not self.is_basis:
            return {}
        (vote,) = self.find_neighbors(queries, self.space.is_present).votes
        return {Basis.EMBEDDING: keep_top_k(vote.weights, _RELATED_NEIGHBOR_COUNT)}

    def get_features(self, queries: Queries) -> Floats:
        """Return the queries' rows of `features`, or zeros for a query without an embedding."""
        assert self.features is not None
        if not queries.is_new:
            return self.features[queries.indices]
        if queries.embeddings is None:
            return np.zeros((len(queries), len(self.scale)), np.float16)
        return self._normalize_embeddings(queries.embeddings)

    def _normalize_embeddings(self, embeddings: Embeddings) -> Floats:
        centered = embeddings.vectors * self.scale - self.neighbor_search.projection.mean
        centered[~embeddings.is_present] = 0
        return normalize_rows(centered).astype(np.float16)
