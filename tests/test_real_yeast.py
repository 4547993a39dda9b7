"""End-to-end checks on the real yeast interactome. They share a module so that it loads once."""

import numpy as np
import pytest

import graphkit as gk
from benchmarks import real_data
from graphkit.methods.ensemble import features
from graphkit.model import ASPECTS

pytestmark = pytest.mark.neo4j


@pytest.fixture(scope="module")
def yeast(real_data_directory):
    return real_data.load_dataset("yeast")


def assert_terms_contain(predictions, substring_by_protein):
    for protein, substring in substring_by_protein.items():
        term_names = predictions.term_name[predictions.name == protein]
        assert term_names.str.contains(substring).any(), (protein, term_names.tolist())


def test_load_matches_the_published_network_size(yeast):
    summary = yeast.record.summary
    assert 111_000 < summary["interactions"] < 114_000
    assert 5_700 < summary["joined"] < 6_000
    assert "AD-005" in set(gk.datasets("yeast", unmapped=True).protein)


def test_fs_average_recovers_textbook_processes(yeast):
    expected = {
        "PRP8": "splicing",
        "RAD52": "DNA",
        "SEC4": "vesicle",
        "NUP84": "mRNA export from nucleus",
        "ATG8": "autophagy",
        "POL30": "DNA re",
    }
    predictions = yeast.predict(list(expected), aspect="process", method="fs-average")
    assert_terms_contain(predictions, expected)


def test_fs_average_on_a_neighborhood_equals_the_full_network(yeast):
    options = {"aspect": "process", "method": "fs-average", "top": 1000}
    single = yeast.predict("PRP8", **options)
    batch = yeast.predict([*yeast.proteins.id[:20], "PRP8"], **options)
    assert np.allclose(single.score, batch.score[batch.name == "PRP8"])


def test_term_counts_exclude_the_query_with_the_real_ontology(yeast):
    annotations = yeast.interactome().annotations
    for aspect in ASPECTS:
        assert features.get_self_count(annotations.get_labels(aspect)) == 1


def test_ensemble_beats_fs_average_and_is_calibrated(yeast):
    summary = gk.evaluate(yeast, aspect="process", folds=3, seed=5).summary.set_index("method")
    assert summary.fmax["ensemble"] > summary.fmax["fs-average"] + 0.1
    assert summary.calibration_error["ensemble"] < 0.015
    assert summary.roc["ensemble"] > summary.roc["fs-average"] + 0.02


def test_ensemble_recovers_textbook_processes(yeast):
    expected = {"RAD52": "repair", "PRP8": "splic", "SEC4": "secretion", "CDC28": "cell cycle"}
    assert_terms_contain(yeast.predict(list(expected), aspect="process"), expected)


def test_kinase_sits_with_its_regulators_and_not_with_chaperones(yeast):
    explanation = yeast.explain("CDC28", aspect="component")
    assert explanation.partners.name[0] == "CKS1"
    assert not explanation.partners.name.str.match("SS[AB]|HS[CP]").any()
    assert "polysome" not in explanation.neighborhood
    assert "ligase" not in explanation.neighborhood
