"""FS-Weighted Averaging and the baselines, compared with the worked example and brute force."""

import pytest
from pytest import approx

import graphkit as gk
from graphkit.methods import METHODS
from graphkit.model import Queries
from tests.support import brute_force
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_go_id, write_random_dataset


def test_fs_average_matches_the_worked_example(worked_example_dataset):
    table = worked_example_dataset.predict("A", method="fs-average", all=True)

    expected = {make_go_id("x"): 0.505934, make_go_id("y"): 0.169548}
    assert dict(zip(table.term, table.score, strict=True)) == approx(expected, abs=1e-6)


@pytest.mark.parametrize(("seed", "aspect"), [(0, "process"), (1, "function"), (2, "component")])
@pytest.mark.parametrize("method", brute_force.SCORING_FUNCTIONS)
def test_scores_match_brute_force(tmp_path, method, seed, aspect):
    proteome = load_in_memory(**write_random_dataset(tmp_path, seed, 70))
    partners = brute_force.build_partner_map(proteome)
    labels = brute_force.build_label_map(proteome, aspect)
    ancestors = brute_force.build_ancestor_map(proteome.ontology)
    model = METHODS[method].fit(proteome, aspect)

    predictions = model.predict(Queries.known(range(len(proteome.proteins))))

    for protein, scores in enumerate(predictions.scores.T):
        raw_scores = brute_force.SCORING_FUNCTIONS[method](partners, labels, protein)
        expected = brute_force.postprocess_scores(proteome, ancestors, raw_scores, protein)
        actual = dict(zip(predictions.terms[scores > 0], scores[scores > 0], strict=True))
        assert actual == approx(expected)


def test_frequency_control_scores_each_term_by_its_frequency(dataset_name, make_load_arguments):
    dataset = gk.load(dataset_name, **make_load_arguments("P1 P5\n", "P1:B P2:A P3:C P4:C P5:B"))

    predictions = dataset.predict("P5", method="frequency", all=True)

    expected_scores = {make_go_id("A"): 0.5, make_go_id("B"): 0.25, make_go_id("C"): 0.5}
    assert dict(zip(predictions.term, predictions.score, strict=True)) == expected_scores
