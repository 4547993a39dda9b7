"""Pooling of neighbors."""

from dataclasses import replace

import numpy as np

from graphkit.evidence.neighbors.spaces import DenseSpace
from graphkit.evidence.network import InteractionEvidence
from graphkit.methods.ensemble.neighbors import RIDGE_NEIGHBOR_COUNT, PooledNeighbors
from graphkit.model import Cache, Queries
from graphkit.utils.parallel import use_single_blas_thread
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import write_random_dataset


def test_neighbor_weights_are_independent_of_the_batch(tmp_path):
    """Dask and local runs use different batches, and must give the same scores."""
    proteome = load_in_memory(**write_random_dataset(tmp_path, 1, 600))
    [interactions] = InteractionEvidence.fit_all(proteome, "process", Cache())
    proteins = np.arange(len(proteome.proteins))
    is_annotated = np.ones(len(proteins), bool)
    # Groups of eight proteins share a vector, so that similarities tie.
    space = DenseSpace(interactions.space.vectors[proteins // 8 * 8])
    # A second set of walks makes rows long enough for NumPy to switch its sorting algorithm.
    reversed_walks = interactions.walk_neighbors[proteins[::-1]]
    evidence = [
        replace(interactions, space=space),
        replace(interactions, name="reversed", space=space, walk_neighbors=reversed_walks),
    ]

    def find_neighbors(indices):
        queries = Queries.known(indices)
        with use_single_blas_thread():
            return PooledNeighbors.from_evidence(
                evidence, queries, is_annotated, proteins, RIDGE_NEIGHBOR_COUNT
            )

    batch = find_neighbors(proteins[:200])

    for index, count in enumerate(np.sum(batch.proteins >= 0, axis=1)):
        single = find_neighbors([index])
        np.testing.assert_array_equal(single.weights[0, :count], batch.weights[index, :count])
