"""Features for a term's frequency in the query's species and in the species of its neighbors.

In a dataset of several species, they tell the ensemble's classifiers which GO terms are typical of
an organism. A *query* is a protein being predicted, and its *neighbors* are the annotated proteins
most similar to it. The neighbors' species are informative even if the query's is unknown.
"""

from dataclasses import dataclass

import numpy as np

from graphkit.evidence.species import MIN_SPECIES_PROTEINS, SpeciesEvidence
from graphkit.methods.ensemble.features import get_self_count
from graphkit.methods.ensemble.neighbors import SIMILARITY_VOTE, PooledNeighbors
from graphkit.methods.ensemble.scorer import Scorer, ScorerOutput
from graphkit.model import Labels, Queries
from graphkit.utils.arrays import Floats, Indices, Mask, get_sparse_entries

# Keeps the logarithm of a frequency stable near zero.
_FREQUENCY_OFFSET = 0.001
# Prevents a division by zero for a query with no neighbor in a large enough species.
_MIN_TOTAL_WEIGHT = 1e-12


@dataclass(frozen=True, eq=False)
class SpeciesFrequencyScorer(Scorer):
    """Leave-one-out term frequencies, averaged over a distribution of species.

    Attributes:
        species: The evidence whose vectors are the one-hot species of each protein.
        annotated_counts: The number of annotated proteins of each species.
        term_counts: The number of proteins with each term, shape (terms, species).
    """

    species: SpeciesEvidence
    annotated_counts: Floats
    term_counts: Floats

    @classmethod
    def fit(cls, species: SpeciesEvidence, labels: Labels) -> SpeciesFrequencyScorer:
        """Count the labels of each species."""
        membership = species.space.vectors
        return cls(species, labels.is_annotated @ membership, labels.matrix.T @ membership)

    def score_queries(
        self, queries: Queries, neighbors: PooledNeighbors, labels: Labels
    ) -> ScorerOutput:
        membership = self.species.space.vectors
        query_labels = queries.select_rows(labels.matrix)
        is_annotated = np.diff(query_labels.indptr) > 0

        # Each of these arrays has the shape (queries, species). `self_counts` is the query's own
        # contribution to its species' counts, which is subtracted so that its labels do not leak.
        self_counts = membership[queries.indices] * is_annotated[:, None] * get_self_count(labels)
        annotated_counts = self.annotated_counts - self_counts
        has_enough_proteins = annotated_counts >= MIN_SPECIES_PROTEINS

        # The query's own species, or zeros if it is unknown or too small.
        query_vectors = self.species.find_neighbors(queries, labels.is_annotated).query_vectors
        query_species = query_vectors * has_enough_proteins
        if self.species.matches_any_name(queries.hidden_inputs):
            query_species *= 0

        neighbor_species = _average_neighbor_species(neighbors, membership, has_enough_proteins)
        distributions = {"species": query_species, "neighbours' species": neighbor_species}

        def compute_features(rows: Indices, columns: Indices) -> dict[str, Floats]:
            """Return each feature's values for the pairs of query `rows` and term `columns`."""
            term_counts = self.term_counts[columns]
            is_positive = get_sparse_entries(query_labels, rows, columns)
            features = {}
            for name, distribution in distributions.items():
                # frequency = sum over species of probability * term count / annotated count
                weights = (distribution / np.maximum(annotated_counts, 1)).astype(np.float32)
                frequencies = np.einsum("ij,ij->i", weights[rows], term_counts)
                self_contributions = is_positive * (weights * self_counts).sum(axis=1)[rows]
                frequencies = np.maximum(frequencies - self_contributions, 0)
                features[f"{name}: log frequency"] = np.log(frequencies + _FREQUENCY_OFFSET)
                features[f"{name}: root of frequency"] = np.sqrt(frequencies)
            features["species: is known"] = query_species.sum(axis=1)[rows]
            return features

        return ScorerOutput(compute_features)


def _average_neighbor_species(
    neighbors: PooledNeighbors, membership: Floats, is_included: Mask
) -> Floats:
    """Return the distribution of the neighbors' species, weighted by squared similarity.

    `membership` is one-hot, shape (proteins, species). `is_included` and the result have the shape
    (queries, species).
    """
    weights = neighbors.weights[:, :, SIMILARITY_VOTE].astype(float) ** 2  # 0 for padding.
    # i is the query, j the neighbor and k the species.
    distribution = np.einsum("ij,ijk->ik", weights, membership[neighbors.proteins])
    distribution = distribution * is_included
    distribution /= np.maximum(distribution.sum(axis=1, keepdims=True), _MIN_TOTAL_WEIGHT)
    return distribution
