"""The contract of `Method`. These tests cover a new method as soon as it is in `METHODS`."""

import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from graphkit.errors import InputError
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.metrics import compute_auroc_and_average_precision
from graphkit.evidence.graph.fs_weight import build_weighted_network
from graphkit.methods import METHODS, Method, Settings
from graphkit.methods.baselines import Frequency
from graphkit.methods.zorch import Zorch
from graphkit.model import Queries, Sequences
from tests.support.loading import load_in_memory

ALL_PROTEINS = Queries.known(range(900))  # of `full_dataset`
for_each_method = pytest.mark.parametrize("method", METHODS)


class ForeignMethod(Frequency):
    """A valid, serializable method that is defined outside graphkit."""


def replace_annotation_terms(proteome, terms):
    """Return `proteome` with `terms` as the `term` column of its annotation rows."""
    rows = proteome.annotations.rows.assign(term=terms)
    return replace(proteome, annotations=replace(proteome.annotations, rows=rows))


def copy_with_class_path(source, destination, class_path):
    """Copy a saved `Frequency` model, with `class_path` as the name of its class."""
    original_path = b"graphkit.methods.baselines:Frequency"
    with zipfile.ZipFile(source) as archive, zipfile.ZipFile(destination, "w") as copy:
        assert original_path in archive.read("outline.json")
        for name in archive.namelist():
            copy.writestr(name, archive.read(name).replace(original_path, class_path.encode()))
    return destination


@for_each_method
def test_scores_respect_the_ontology_and_are_independent_of_the_batch(full_dataset, method):
    model = full_dataset.fit("process", method=method)

    scores = model.predict(ALL_PROTEINS).scores

    assert 0 <= scores.min() < scores.max() <= 1
    children, parents = model.labels.parent_matrix.nonzero()
    assert (scores[parents] >= scores[children]).all()
    proteins, negated_terms = model.negated_terms.nonzero()
    assert len(proteins) > 10
    assert not scores[negated_terms, proteins].any()
    batch = np.array([700, 3, 256, 3])  # A protein may be repeated.
    assert model.predict(ALL_PROTEINS[batch]).scores == approx(scores[:, batch], abs=1e-4)
    assert model.predict(ALL_PROTEINS[:0]).scores.shape == (len(scores), 0)


@for_each_method
def test_model_survives_saving_and_pickling(full_dataset, method, tmp_path):
    model, path = full_dataset.fit("process", method=method), tmp_path / "model"
    expected_scores = model.predict(ALL_PROTEINS[:50]).scores

    model.save(path)

    with zipfile.ZipFile(path) as archive:
        extensions = {name.rpartition(".")[2] for name in archive.namelist()}
    assert extensions == {"npy", "arrow", "json"}
    for copy in Method.load(path), pickle.loads(pickle.dumps(model)):
        assert copy.score_description == model.score_description
        np.testing.assert_array_equal(copy.predict(ALL_PROTEINS[:50]).scores, expected_scores)


@pytest.mark.parametrize(
    "class_path",
    [
        f"{__name__}:ForeignMethod",  # would load if its module were allowed
        "graphkit.model.cache:Cache",  # in an allowed module, but not serializable
        "pathlib:Path",
    ],
)
def test_load_rejects_an_otherwise_valid_file_that_names_a_foreign_class(
    make_load_arguments, tmp_path, class_path
):
    path = tmp_path / "model"
    Frequency.fit(load_in_memory(**make_load_arguments()), "process").save(path)
    control = copy_with_class_path(path, tmp_path / "control", f"{Frequency.__module__}:Frequency")
    modified = copy_with_class_path(path, tmp_path / "modified", class_path)
    class_name = class_path.partition(":")[2]

    assert type(Method.load(control)) is Frequency
    with pytest.raises(InputError, match=f"a {class_name}, which this release does not have"):
        Method.load(modified)


@for_each_method
def test_new_proteins_score_like_unannotated_training_proteins(full_dataset, method):
    proteome = replace(full_dataset.interactome(), associations={})
    network, sequences = proteome.network, proteome.sequences
    held_out = np.arange(4, 900, 15)
    is_held_out_row = proteome.annotations.rows.protein.isin(held_out).to_numpy()
    proteome = replace(proteome, annotations=proteome.annotations.filter_rows(~is_held_out_row))

    # Remove their edges and sequences too, and pass those as the evidence of new proteins.
    is_remaining = ~np.isin(network.a, held_out) & ~np.isin(network.b, held_out)
    edge_arrays = network.a, network.b, network.reliability, network.core
    reduced_proteome = replace(
        proteome,
        network=build_weighted_network(
            network.protein_count, *(array[is_remaining] for array in edge_arrays)
        ),
        sequences=Sequences.from_strings(
            "" if index in held_out else residues
            for index, residues in enumerate(sequences.to_strings())
        ),
    )
    partners = network.build_matrix(network.reliability)[held_out]
    new_proteins = Queries.new(len(held_out), partners, sequences[held_out])
    settings = Settings(has_held_out_labels=True, zorch=Zorch(core_decay=0.2))

    full_model = METHODS[method].fit(proteome, "process", settings)
    reduced_model = METHODS[method].fit(reduced_proteome, "process", settings)

    known_scores = full_model.predict(Queries.known(held_out)).scores
    new_scores = reduced_model.predict(new_proteins).scores
    assert np.corrcoef(known_scores.ravel(), new_scores.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("use", [None, ("network", "aspects")])
@for_each_method
def test_held_out_labels_do_not_affect_scores(full_dataset, method, use):
    proteome, settings = full_dataset.interactome(aligned=True), Settings(use)
    fold = Experiment({"original": proteome}, settings, 5).get_folds("process")[0]
    rows, is_process = proteome.annotations.rows, proteome.annotations.match_aspect("process")
    is_held_out = rows.protein.isin(fold.test_proteins)
    if use is not None:  # The other aspects are legitimate evidence.
        is_held_out &= is_process
    random_terms = np.random.default_rng(0).choice(rows.term[is_process], len(rows))
    corrupted = replace_annotation_terms(proteome, rows.term.mask(is_held_out, random_terms))

    def predict_test_proteins(full_proteome, masks_annotations):
        dataset = Experiment({"dataset": full_proteome}, settings, 5).datasets["dataset"]
        training = dataset.get_training_proteome(replace(fold, masks_annotations=masks_annotations))
        model = METHODS[method].fit(training, "process", settings)
        if METHODS[method].is_calibrated:
            assert model.unstudied_calibration, "the test must cover the temporal calibration"
        return model.predict(Queries.known(fold.test_proteins)).scores

    scores = predict_test_proteins(proteome, masks_annotations=True)
    assert scores.any()
    np.testing.assert_array_equal(scores, predict_test_proteins(corrupted, masks_annotations=True))
    # The control: without masking, the corruption does change the scores.
    assert not np.array_equal(
        predict_test_proteins(proteome, masks_annotations=False),
        predict_test_proteins(corrupted, masks_annotations=False),
    )


@for_each_method
def test_permuted_labels_are_predicted_at_chance_level(full_dataset, method):
    proteome = full_dataset.interactome(aligned=True)
    is_process = proteome.annotations.match_aspect("process")
    terms = proteome.annotations.rows.term.to_numpy(copy=True)
    terms[is_process] = np.random.default_rng(0).permutation(terms[is_process])

    model = METHODS[method].fit(replace_annotation_terms(proteome, terms), "process")

    proteins = np.flatnonzero(model.labels.is_annotated)
    is_common = model.labels.protein_counts >= 30
    scores = model.predict(Queries.known(proteins)).scores[is_common].astype(np.float32)
    ground_truth = model.labels.matrix[proteins].T.toarray()[is_common]
    auroc, _ = compute_auroc_and_average_precision(scores, ground_truth)
    assert np.nanmean(auroc) < 0.53
