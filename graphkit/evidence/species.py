"""Evidence from a protein's species, for a dataset of several species.

It finds no neighbours, but increases the ensemble method's similarity of proteins from the same
species, because each species has its own annotation biases. A species is an NCBI taxon id, or 0
if it is unknown.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.evidence.base import Evidence, NeighborResult
from graphkit.evidence.neighbors.spaces import DenseSpace, SimilarityKernel
from graphkit.model import Cache, Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, Mask

MIN_SPECIES_PROTEINS = 100  # With fewer, a species' term frequencies are mostly noise.
# A species with a smaller fraction of the proteins is annotated from one or two screens. Most of
# Candida's component annotations are the cell wall, which is untypical of its other proteins.
_MIN_SPECIES_FRACTION = 0.01
_MAX_SPECIES_COUNT = 32  # Each adds a dimension to every protein's vector.


@dataclass(frozen=True, eq=False)
class SpeciesEvidence(Evidence):
    """A one-hot encoding of the species with the most proteins.

    Attributes:
        space: Each known protein's one-hot vector; all zeros if its species is not in `taxa`.
        taxa: The taxon id of each dimension of `space`.
    """

    space: DenseSpace
    taxa: Indices

    input_name = "sequence"
    similarity_kernel = SimilarityKernel(weight=0.3, exponent=1)

    @classmethod
    def fit_all(cls, proteome: Proteome, aspect: str, cache: Cache) -> list[Evidence]:
        if proteome.taxa is None:
            return []
        taxa, protein_counts = np.unique(proteome.taxa[proteome.taxa > 0], return_counts=True)
        largest = np.argsort(-protein_counts, stable=True)[:_MAX_SPECIES_COUNT]
        min_count = max(MIN_SPECIES_PROTEINS, _MIN_SPECIES_FRACTION * protein_counts.sum())
        taxa = taxa[largest[protein_counts[largest] >= min_count]]
        if not len(taxa):
            return []
        return [cls("species", DenseSpace(_encode_one_hot(proteome.taxa, taxa)), taxa)]

    def find_neighbors(self, queries: Queries, is_annotated: Mask) -> NeighborResult:
        if not queries.is_new:
            return NeighborResult([], self.space.get_vectors(queries.indices))
        query_taxa = np.zeros(len(queries), int) if queries.taxa is None else queries.taxa
        return NeighborResult([], _encode_one_hot(query_taxa, self.taxa))


def _encode_one_hot(values: Indices, categories: Indices) -> Floats:
    """Return a (values, categories) array that is 1 where the two are equal, and 0 elsewhere."""
    return (values[:, None] == categories).astype(np.float32)
