"""FS-Weighted Averaging (Chua, Sung and Wong 2007): predicts GO terms from interactions alone.

A level-1 neighbor is a direct interaction partner, and a level-2 neighbor is a partner's partner.
The FS-Weight (functional similarity weight) of two proteins, from 0 to 1, is the overlap of their
partners, weighted by the reliability of the interactions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from graphkit.evidence.graph.fs_weight import compute_averaging_weights
from graphkit.methods.base import Method
from graphkit.methods.settings import Settings
from graphkit.model import Cache, Labels, Network, Proteome, Queries
from graphkit.utils.arrays import Floats


@dataclass(frozen=True, eq=False)
class FsAverage(Method):
    """A weighted vote of the annotated level-1 and level-2 neighbors.

    With S the FS-Weight, the weight w(u, v) of neighbor v for query u is S(u, v) if v is a partner,
    plus max(S(u, x) S(x, v), S(u, v)) for each path u-x-v. With y(v, t) = 1 if v has term t:

        score(u, t) = sum_v w(u, v) y(v, t) / (1 + sum_v w(u, v))
    """

    network: Network

    name = "fs-average"
    is_default_baseline = True
    score_description = (
        "the weighted fraction of level-1 and level-2 neighbours with the term, not a probability"
    )
    weight_description = "its part of the score: they add up to it"

    @classmethod
    def train_model(
        cls, proteome: Proteome, labels: Labels, settings: Settings, cache: Cache
    ) -> Self:
        negated_terms = proteome.annotations.build_negated_matrix(labels)
        return cls(labels, negated_terms, proteome.network.without_observations)

    def compute_scores(self, queries: Queries, min_score: float) -> Floats:
        return self.labels.sum_votes(self.compute_neighbor_weights(queries))

    def compute_neighbor_weights(self, queries: Queries) -> sparse.csr_array:
        """Return what each protein adds to the score of each of its terms: (queries, proteins)."""
        # Unannotated proteins are left out of the denominator: they are no evidence against a term.
        weights = compute_averaging_weights(self.network, queries, self.labels.is_annotated)
        denominators = 1 + weights.sum(axis=1)
        weights.data /= np.repeat(denominators, np.diff(weights.indptr))
        return weights
