"""The model for datasets that are too small for the ensemble."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from graphkit.methods.ensemble import Ensemble
from graphkit.methods.ensemble.fallback import FallbackMethod
from graphkit.model import Network, Queries
from graphkit.model.reference_predictions import ReferencePredictions, TransferredScores
from tests.support.loading import load_in_memory


def test_small_dataset_falls_back_to_fs_average(worked_example_dataset):
    model = Ensemble.fit(worked_example_dataset.interactome(), "process")
    scores = worked_example_dataset.predict("A").score
    expected_scores = worked_example_dataset.predict("A", method="fs-average").score

    assert "not a probability" in model.score_description
    assert scores.tolist() == approx(expected_scores.tolist())


@pytest.mark.parametrize("is_probability", [True, False])
def test_from_references_matches_a_fit_without_labels_or_network(
    make_load_arguments, is_probability
):
    proteome = load_in_memory(**make_load_arguments(annotations="P1:B P2:C:IEA P3:B:IDA:NOT"))
    protein_count = len(proteome.proteins)
    scores = np.random.default_rng(0).random((protein_count, len(proteome.ontology)), np.float32)
    transferred = TransferredScores(
        sparse.csr_array(scores),
        sparse.csr_array(50 * scores),
        np.full(protein_count, 100.0),
        family=sparse.csr_array(scores**2),
        basis=sparse.csr_array(scores.shape),
    )
    reference_labels = proteome.annotations.get_labels("process")
    predictions = ReferencePredictions(transferred, reference_labels, is_probability)
    annotations = replace(proteome.annotations, training_codes=frozenset())
    bare_proteome = replace(
        proteome,
        annotations=annotations,
        network=Network.from_isolated_proteins(np.ones(protein_count)),
        reference_predictions={"process": predictions},
    )
    expected_model = Ensemble.fit(bare_proteome, "process")

    model = FallbackMethod.from_references(annotations, predictions, taxonomy=None, clades=None)

    queries = Queries.known(range(protein_count))
    assert model.predict(queries).scores.any()
    assert model.fingerprint == expected_model.fingerprint
