"""Tests that an evidence type needs only its own class and a registry entry."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphkit.evidence import registry
from graphkit.evidence.base import Evidence, NeighborResult, Vote
from graphkit.evidence.neighbors.spaces import DenseSpace, SimilarityKernel
from graphkit.methods.ensemble import Ensemble
from graphkit.model import Queries
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import write_random_dataset


@dataclass(frozen=True, eq=False)
class ParityEvidence(Evidence):
    """Two proteins are neighbours if their indices have the same parity."""

    input_name = "sequence"
    similarity_kernel = SimilarityKernel(weight=1, exponent=1)

    @classmethod
    def fit_all(cls, proteome, aspect, cache):
        parities = np.arange(len(proteome.proteins)) % 2
        return [cls("parity", DenseSpace(np.eye(2, dtype=np.float32)[parities]))]

    def find_neighbors(self, queries, is_annotated):
        vectors = self.space.get_vectors(queries.indices)
        cosines = sparse.csr_array(vectors @ self.space.vectors.T)
        return NeighborResult([Vote("same", cosines, max_neighbors=10, pseudocount=1)], vectors)


def test_ensemble_derives_features_from_a_registered_evidence_type(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "EVIDENCE_TYPES", (*registry.EVIDENCE_TYPES, ParityEvidence))
    proteome = load_in_memory(**write_random_dataset(tmp_path, 0, 300))

    model = Ensemble.fit(proteome, "process")

    assert any("parity" in name for name in model.stacking.feature_names)
    assert model.predict(Queries.known([0, 1])).scores.any()
