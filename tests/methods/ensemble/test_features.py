"""A query's labels must not leak into its features."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphkit.methods.ensemble import Ensemble, features
from graphkit.model import Queries
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import OBO_HEADER, make_gaf_row, make_is_a_line, make_obo_stanza


def build_feature_table(extractor, protein):
    """Return the features of one protein's candidates, indexed and sorted by term column."""
    candidates = extractor.extract_candidates(Queries.known([protein]))
    table = pd.DataFrame(candidates.features, candidates.columns, candidates.feature_names)
    return table.sort_index()


def test_features_are_unchanged_by_removing_the_query_labels(full_dataset, monkeypatch):
    # `replace` drops the cached properties, so that the patch below takes effect.
    extractor = replace(full_dataset.fit("process").feature_extractor)
    monkeypatch.setattr(features, "get_self_count", lambda labels: 1)  # Its value for GO.
    labels = extractor.labels

    for protein in np.flatnonzero(labels.is_annotated)[::97]:
        row_filter = sparse.diags_array(np.arange(len(labels.is_annotated)) != protein, dtype=bool)
        reduced_labels = replace(labels, matrix=row_filter @ labels.matrix)
        topics = features.select_topics(reduced_labels)
        reduced_extractor = replace(extractor, labels=reduced_labels, topics=topics)

        actual = build_feature_table(extractor, protein)
        expected = build_feature_table(reduced_extractor, protein)

        assert len(actual) > 20
        pd.testing.assert_frame_equal(actual, expected, atol=2e-3)


@pytest.mark.parametrize("class_sizes", [[30] * 10, [5] * 40, [60] * 5 + [1] * 3])
def test_random_classes_of_equal_size_are_predicted_at_chance_level(write_file, class_sizes):
    rng = np.random.default_rng(0)
    root, class_terms = 1, 2 + np.arange(len(class_sizes))
    protein_terms = rng.permutation(np.repeat(class_terms, class_sizes)).tolist()
    # The network is sparse: if the walks reached every protein, the query's class would stand out
    # by having one vote fewer.
    edges = rng.integers(2000, size=(6000, 2))
    stanzas = [make_obo_stanza(term, make_is_a_line(root)) for term in class_terms.tolist()]
    gaf_rows = [make_gaf_row(f"P{protein}", term) for protein, term in enumerate(protein_terms)]
    proteome = load_in_memory(
        network=write_file("network.tsv", "".join(f"P{a}\tP{b}\n" for a, b in edges)),
        annotations=write_file("annotations.gaf", "".join(gaf_rows)),
        ontology=write_file("go.obo", OBO_HEADER + make_obo_stanza(root) + "".join(stanzas)),
    )

    model = Ensemble.fit(proteome, "process")

    proteins = np.flatnonzero(model.labels.is_annotated)
    predicted_columns = model.predict(Queries.known(proteins)).scores.argmax(axis=0)
    accuracy = model.labels.matrix.toarray()[proteins, predicted_columns].mean()
    assert isinstance(model, Ensemble)
    assert accuracy < max(class_sizes) / sum(class_sizes) + 0.08
