"""Evidence from shared domains, which reveal homologs that are too distant to align.

A query's neighbours are the dataset's proteins that share a domain with it, and a rare domain
counts more than a common one. The ensemble method predicts the query's terms from theirs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.evidence.base import Evidence, NeighborResult, Vote
from graphkit.evidence.neighbors.spaces import (
    PROJECTION_SEED,
    VECTOR_DIMENSIONS,
    DenseSpace,
    SimilarityKernel,
)
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Cache, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.model.cache import CacheKey, PersistentKey
from graphkit.model.sequences import Domains
from graphkit.utils.arrays import Floats, Mask, get_row_indices, normalize_rows

_NEIGHBOR_COUNT = 40


@dataclass(frozen=True)
class _DomainEvidenceKey(PersistentKey[Evidence]):
    domains_fingerprint: str


@dataclass(frozen=True)
class _QueryWeightsKey(CacheKey[sparse.csr_array]):
    """The new proteins' IDF weights, in the columns of the dataset's domains."""

    domains_fingerprint: str


@dataclass(frozen=True, eq=False)
class DomainEvidence(Evidence):
    """Cosine similarity of domain sets, weighted by inverse document frequency (IDF).

    Attributes:
        space: The known proteins' weights, projected on `axes`.
        domains: The known proteins' domains.
        axes: A Gaussian random projection, shape (domains, dimensions). PCA would keep only the
            large families.
    """

    space: DenseSpace
    domains: Domains
    axes: Floats

    input_name = "sequence"
    similarity_kernel = SimilarityKernel(weight=1, exponent=2)

    @classmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        domains = proteome.domains
        if domains is None:
            return []

        def fit_domains() -> Evidence:
            rng = np.random.default_rng(PROJECTION_SEED)
            axes = rng.standard_normal((len(domains.names), VECTOR_DIMENSIONS), np.float32)
            vectors = normalize_rows(_compute_weights(domains, corpus=domains) @ axes)
            return cls("domains", DenseSpace(vectors), domains, axes)

        return [cache.get_or_compute(_DomainEvidenceKey(domains.fingerprint), fit_domains)]

    def precompute_queries(self, queries: Queries) -> Queries:
        domains = queries.domains
        if domains is None:
            return queries
        return queries.with_precomputed(
            _QueryWeightsKey(self.domains.fingerprint),
            lambda: _compute_weights(domains.select_columns(self.domains.names), self.domains),
        )

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        weights = self._get_query_weights(queries)
        vote = Vote(
            "shared",
            weights @ self._transposed_weights,
            max_neighbors=_NEIGHBOR_COUNT,
            pseudocount=0.1,
            exponent=2,
            candidate_weight=1,
            has_max_feature=True,
        )
        return NeighborResult([vote], normalize_rows(weights @ self.axes))

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        cosines = self._get_query_weights(queries) @ self._transposed_weights
        return {Basis.DOMAINS: keep_top_k(cosines, _NEIGHBOR_COUNT)}

    def _get_query_weights(self, queries: Queries) -> sparse.csr_array:
        weights = queries.get_precomputed(_QueryWeightsKey(self.domains.fingerprint))
        return queries.select_rows(self._protein_weights) if weights is None else weights

    @cached_property
    def _protein_weights(self) -> sparse.csr_array:
        return _compute_weights(self.domains, corpus=self.domains)

    @cached_property
    def _transposed_weights(self) -> sparse.csr_array:
        return self._protein_weights.T.tocsr()


def _compute_weights(domains: Domains, corpus: Domains) -> sparse.csr_array:
    """Return `domains.matrix` with each domain's IDF in `corpus`, and with unit rows.

    Both arguments must have the same columns.
    """
    protein_count, domain_count = corpus.matrix.shape
    document_frequencies = np.bincount(corpus.matrix.indices, minlength=domain_count)
    weights = domains.matrix.astype(np.float32)
    weights.data[:] = np.log((protein_count + 1) / document_frequencies[weights.indices])
    row_norms = np.sqrt((weights * weights).sum(axis=1))
    weights.data /= row_norms[get_row_indices(weights)]
    return weights
