"""Evidence from a protein's terms in the two aspects that are not being predicted.

The aspects are the Gene Ontology's subontologies: process, function and component. To predict a
process, for example, the neighbours are the proteins with similar functions and components. A
protein that is not in the dataset has no terms, and so no neighbours.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphkit.evidence.base import Evidence, NeighborResult, Vote
from graphkit.evidence.neighbors.spaces import (
    PROJECTION_SEED,
    DenseSpace,
    NeighborSearch,
    SimilarityKernel,
)
from graphkit.model import ASPECTS, Cache, Proteome, Queries
from graphkit.model.basis import Basis
from graphkit.utils.arrays import Mask

_SKETCH_WIDTH = 1024  # buckets
_MIN_RELATED_COSINE = 0.5
_DIMENSIONS = 256  # more than other evidence has, because there are thousands of terms
_NEIGHBOR_COUNT = 100  # fewer than other evidence has, because most neighbours are annotated


@dataclass(frozen=True, eq=False)
class OtherAspectsEvidence(Evidence):
    """Nearest neighbours by a count sketch of the terms, weighted by information content.

    A count sketch shortens a protein's vector of terms: each term adds its weight, with a random
    sign, to one random bucket. The weight is -log of the term's frequency.

    Attributes:
        neighbor_search: Projects the sketches into `space` and searches it.
    """

    space: DenseSpace
    neighbor_search: NeighborSearch

    input_name = "aspects"
    similarity_kernel = SimilarityKernel(weight=0.7, exponent=2, network_agreement=0.7)

    @classmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        other_labels = [proteome.annotations.get_labels(name) for name in ASPECTS if name != aspect]
        label_matrix = sparse.hstack([labels.matrix for labels in other_labels], "csr")
        if not label_matrix.nnz:
            return []
        frequencies = np.concatenate([labels.term_frequencies for labels in other_labels])
        rng, term_count = np.random.default_rng(PROJECTION_SEED), len(frequencies)
        buckets = rng.permutation(term_count) % _SKETCH_WIDTH
        signed_weights = -np.log(frequencies) * rng.choice([-1, 1], term_count)
        sketch_matrix = sparse.csr_array(
            (signed_weights, (np.arange(term_count), buckets)),
            (term_count, _SKETCH_WIDTH),
            np.float32,
        )
        sketches = (label_matrix @ sketch_matrix).toarray()
        has_terms = np.diff(label_matrix.indptr) > 0
        space, search = NeighborSearch.fit(
            proteome, sketches, has_terms, _DIMENSIONS, _NEIGHBOR_COUNT
        )
        return [cls("other aspects", space, search)]

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        vectors, cosines = self.neighbor_search.find_neighbors(self.space, queries, None)
        vote = Vote("closest", cosines, max_neighbors=60, pseudocount=0.3, exponent=4)
        return NeighborResult([vote], vectors)

    def find_related_proteins(self, queries: Queries) -> dict[Basis, sparse.csr_array]:
        _, cosines = self.neighbor_search.find_neighbors(self.space, queries, None)
        return {Basis.ASPECTS: cosines * (cosines >= _MIN_RELATED_COSINE)}
