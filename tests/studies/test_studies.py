"""Every study recovers the structure of synthetic data, and simple ones match brute force.

In the synthetic dataset, the proteins of a module share terms and partners, and evidence codes are
assigned at random.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.studies import STUDIES
from graphkit.studies.noise import perturb_network
from tests.support import brute_force, synthetic_data
from tests.support.loading import get_edge_names, get_term_ids
from tests.support.synthetic_data import CHAIN_ONTOLOGY, MODULE_SIZE, make_gaf_row

PROTEIN_COUNT = 600


def make_blast_row(query, target, evalue):
    return f"{query}\t{target}\t50\t9\t1\t0\t1\t9\t1\t9\t{evalue}\t80\n"


@pytest.fixture(scope="module")
def homology_dataset(synthetic_dataset, tmp_path_factory):
    hits_file = tmp_path_factory.mktemp("hits") / "hits.tsv"
    hits_file.write_text(
        "".join(
            make_blast_row(f"G{index}", f"G{index + 1}", f"1e-{index % 30}")
            for index in range(PROTEIN_COUNT - 1)
        )
    )
    return gk.load("with-homology", from_=synthetic_dataset, homology=hits_file)


@pytest.fixture
def run_study(homology_dataset, tmp_path):
    """A function that runs a study, checks the files that it writes, and returns its table."""

    def run_study(name, *other_datasets):
        datasets = [homology_dataset, *other_datasets]
        result = gk.study(name, datasets, aspect="process", output=tmp_path)
        assert pd.read_csv(tmp_path / f"{name}.tsv", sep="\t").shape == result.table.shape
        assert all(ax.has_data() and ax.get_xlabel() for ax in result.figure.axes)
        assert all((tmp_path / f"{name}.{suffix}").exists() for suffix in ("svg", "pdf", "png"))
        return result.table

    return run_study


def compute_module_agreement(predictions, dataset):
    """Return the fraction of predicted terms that at least two members of the module have."""
    proteome = dataset.interactome()
    term_sets = [get_term_ids(proteome, f"G{index}") for index in range(PROTEIN_COUNT)]
    module_starts = predictions.protein.str[1:].astype(int) // MODULE_SIZE * MODULE_SIZE
    member_counts = [
        sum(term in terms for terms in term_sets[start : start + MODULE_SIZE])
        for start, term in zip(module_starts, predictions.term, strict=True)
    ]
    return np.mean(np.array(member_counts) >= 2)


def is_increasing(values):
    """Return whether `values` never decrease and are not constant."""
    return pd.Series(values).is_monotonic_increasing and len(set(values)) > 1


def test_every_study_has_a_test():
    tested_names = {
        name
        for name in STUDIES
        for function_name in globals()
        if function_name.startswith(f"test_{name.replace('-', '_')}_")
    }
    assert tested_names == set(STUDIES)


def test_statistics_finds_most_shared_terms_at_both_levels(run_study):
    row = run_study("statistics").iloc[0]
    assert row.both_levels > row.level_2_only > row.neither


def test_coverage_shifts_to_homologs_as_the_evalue_threshold_rises(run_study):
    table = run_study("coverage")
    assert is_increasing(table.homology)
    assert is_increasing(-table.direct)


def test_correlation_is_strongly_positive(run_study):
    assert run_study("correlation").pearson[0] > 0.7


def test_precision_recall_ranks_fs_average_first(run_study):
    best_f = run_study("precision-recall").set_index("method").best_f
    assert best_f["fs-average"] > best_f.drop("fs-average").max() + 0.05


def test_roc_ranks_fs_average_first(run_study):
    mean_roc = run_study("roc").set_index("method").mean_roc
    assert mean_roc["fs-average"] > mean_roc.drop("fs-average").max() > 0.7


def test_more_edges_within_modules_improve_every_method(run_study, synthetic_dataset):
    edges = [
        (f"G{index}", f"G{index // MODULE_SIZE * MODULE_SIZE + (index + offset) % MODULE_SIZE}")
        for index in range(PROTEIN_COUNT)
        for offset in (1, 4)
    ]
    denser_dataset = gk.load("more-edges", from_=synthetic_dataset, network=pd.DataFrame(edges))
    best_f = run_study("more-edges", denser_dataset).set_index(["dataset", "method"]).best_f
    assert (best_f["more-edges"] > best_f["with-homology"]).tolist() == [True] * 3


def test_noise_hurts_more_when_edges_are_removed(run_study):
    mean_roc = run_study("noise").groupby(["change", "percent"]).mean_roc.mean()
    assert is_increasing(mean_roc[[("removed", 50), ("added", 50), ("none", 0)]])


def test_indirect_lists_terms_by_descending_gain(run_study):
    gains = run_study("indirect").gain
    assert is_increasing(gains[::-1])
    assert gains.min() > 1


def test_novel_predictions_match_their_modules(run_study, homology_dataset):
    table = run_study("novel")
    assert compute_module_agreement(table[table.passed], homology_dataset) > 0.9


def test_zorch_tuning_improves_on_the_published_values(run_study):
    roc = run_study("zorch-tuning").set_index("settings").roc
    assert roc["best"] > roc["paper"] > 0.5


def test_gfl_accuracy_exceeds_the_shuffled_control(run_study):
    accuracy = run_study("gfl-accuracy").groupby("entrant").accuracy.mean()
    assert accuracy["GFL, uniform prior"] > 3 * accuracy["shuffled targets"]


def test_gfl_calibration_expects_the_observed_accuracy(run_study):
    table = run_study("gfl-calibration")
    assert np.corrcoef(table.expected, table.observed)[0, 1] > 0.85
    means = table.groupby("list")[["expected", "observed"]].mean()
    assert means.expected.tolist() == approx(means.observed.tolist(), abs=0.03)


def test_gfl_links_loses_accuracy_as_links_are_dropped(run_study):
    table = run_study("gfl-links").query("targets == 'all targets'").set_index("stringency")
    assert is_increasing(-table.links)
    assert table.accuracy[0] > table.accuracy[100] + 0.05


def test_gfl_classes_beats_random_assignment(run_study):
    table = run_study("gfl-classes")
    expected_by_chance = table.predicted @ table.proteins / table.predicted.sum()
    assert table.right.sum() > 3 * expected_by_chance


def test_gfl_evidence_gives_randomly_assigned_codes_high_confidence(run_study):
    table = run_study("gfl-evidence")
    assert set(table.evidence) == {"IDA", "IMP", "TAS"}
    assert table.confidence.min() > 0.8


def test_gfl_unknown_predictions_match_their_modules(run_study, homology_dataset):
    table = run_study("gfl-unknown")
    confident = table[(table["rank"] == 1) & (table.expected_accuracy > 0.4)]
    assert compute_module_agreement(confident, homology_dataset) > 0.8


@pytest.mark.parametrize(
    "study", sorted(STUDIES.keys() - {"statistics", "zorch-tuning", "gfl-unknown"})
)
def test_study_reports_what_a_tiny_dataset_lacks(worked_example_dataset, study):
    messages = {"coverage": "needs `homology`", "more-edges": "two datasets"}
    with pytest.raises(GraphkitError, match=messages.get(study, "too small")):
        gk.study(study, worked_example_dataset)


def test_studies_without_a_minimum_size_run_on_a_tiny_dataset(worked_example_dataset):
    assert gk.study("zorch-tuning", worked_example_dataset).table.roc.tolist() == [1, 1]
    predictions = gk.study("gfl-unknown", worked_example_dataset).table
    assert predictions.query("protein == 'A'").term_name.tolist() == ["term x", "term y"]


def test_statistics_and_coverage_match_a_worked_example(
    dataset_name, make_load_arguments, write_file
):
    # In the chain P1-P2-P3-P4, P1 and P3 share term 4 at level 2, and P3 and P4 share term 5.
    annotations = [("P1", 4), ("P3", 4), ("P3", 5), ("P4", 5), ("P2", 2)]
    gaf_text = "".join(make_gaf_row(protein, term) for protein, term in annotations)
    gk.load(
        dataset_name,
        **make_load_arguments("P1 P2\nP2 P3\nP3 P4\n", gaf_text, CHAIN_ONTOLOGY),
        homology=write_file("hits", make_blast_row("P1", "P3", "1e-5")),
    )

    statistics = gk.study("statistics", dataset_name).table
    assert statistics.iloc[0, 2:].tolist() == approx([3, 3, 2 / 3, 1 / 3, 1 / 3, 1 / 3, 0])
    coverage = gk.study("coverage", dataset_name, aspect="process").table
    fractions = coverage[["homology", "direct", "indirect"]].to_numpy().tolist()
    assert fractions[0] == [0, 0.5, 0.5]
    assert fractions[-1] == [0.25, 0.5, 0.25]


def test_correlation_matches_brute_force(dataset_name, tmp_path):
    arguments = synthetic_data.write_random_dataset(tmp_path, 4, 60)
    proteome = gk.load(dataset_name, **arguments).interactome()
    partners, levels = brute_force.build_partner_map(proteome), proteome.ontology.terms.level
    terms_by_protein = {
        protein: level_4_terms
        for protein, terms in brute_force.build_label_map(proteome, "process").items()
        if (level_4_terms := {term for term in terms if levels[term] == 4})
    }
    pairs = [
        (np.float32(brute_force.compute_fs_weight(partners, u, v)), bool(u_terms & v_terms))
        for u, u_terms in terms_by_protein.items()
        for v, v_terms in terms_by_protein.items()
        if u < v
    ]
    thresholds = sorted({weight for weight, _ in pairs if weight})
    fractions = [
        np.mean([shares_term for weight, shares_term in pairs if weight >= threshold])
        for threshold in thresholds
    ]
    expected = np.corrcoef(thresholds, fractions)[0, 1]

    table = gk.study("correlation", dataset_name, aspect="process").table

    assert table.pearson.item() == approx(expected, abs=1e-4)


@pytest.mark.parametrize("fraction", [0.3, -0.3])
def test_perturb_network_changes_the_requested_fraction_of_edges(synthetic_dataset, fraction):
    proteome = synthetic_dataset.interactome()
    original_edges = get_edge_names(proteome)
    perturbed_edges = get_edge_names(perturb_network(proteome, fraction, np.random.default_rng(0)))
    expected_change = round(fraction * len(original_edges))
    assert len(perturbed_edges) - len(original_edges) == expected_change
    assert len(original_edges ^ perturbed_edges) == abs(expected_change)
