"""The multi-label network, its inputs, and its scorer, on a synthetic reference."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import expit

from graphkit.evidence.alignment.homologs import HomologHits
from graphkit.evidence.composition import compute_terminus_features
from graphkit.methods import Settings
from graphkit.methods.ensemble import multilabel_mlp, multilabel_scorer
from graphkit.methods.ensemble.feature_extractor import FeatureExtractor
from graphkit.methods.ensemble.multilabel_mlp import MultilabelMlp
from graphkit.model import Cache, Embeddings, Hits, Queries, Sequences
from graphkit.model.sequences import AMINO_ACIDS
from tests.support.loading import load_in_memory

PROTEIN_COUNT = 1200
PROTEINS = np.arange(PROTEIN_COUNT)
TAXA = np.where(PROTEINS % 2, 9606, 10090)
# Every protein has the first term. The second follows from the embedding, the third is random, and
# the fourth is a child of the second that is too rare for an output.
COMMON, LEARNABLE, RANDOM, RARE = TERM_IDS = [f"GO:000000{number}" for number in (2, 3, 4, 5)]
ROOT = "GO:0008150"


@pytest.fixture(scope="module")
def proteome(tmp_path_factory):
    """Two species. Only protein 0 has homologs: 1 and 2, with 200 and 100 bits."""
    rng = np.random.default_rng(0)
    directory = tmp_path_factory.mktemp("reference")
    vectors = rng.standard_normal((PROTEIN_COUNT, 8), np.float32)
    is_random = (rng.random(PROTEIN_COUNT) < 0.5) & (PROTEINS != 2) | (PROTEINS == 1)
    masks = PROTEINS >= 0, vectors[:, 0] > 0, is_random, vectors[:, 0] > 2.3
    rows = [
        (f"P{protein:04}", term)
        for term, mask in zip(TERM_IDS, masks, strict=True)
        for protein in PROTEINS[mask]
    ]
    pd.DataFrame(rows, columns=["protein", "term"]).to_csv(directory / "terms.csv", index=False)
    residues = rng.choice(list(AMINO_ACIDS), (PROTEIN_COUNT, 40))
    (directory / "sequences.fa").write_text(
        "".join(f">P{i:04} OX={TAXA[i]}\n{''.join(residues[i])}\n" for i in PROTEINS)
    )
    parents = {ROOT: None, COMMON: ROOT, LEARNABLE: ROOT, RANDOM: ROOT, RARE: LEARNABLE}
    (directory / "go.obo").write_text(
        "format-version: 1.2\n"
        + "".join(
            f"\n[Term]\nid: {term}\nname: {term}\nnamespace: biological_process\n"
            + (f"is_a: {parent}\n" if parent else "")
            for term, parent in parents.items()
        )
    )
    proteome = load_in_memory(
        sequences=directory / "sequences.fa",
        annotations=directory / "terms.csv",
        ontology=directory / "go.obo",
    )
    hits = Hits(
        query=np.array([0, 0], np.int32),
        target=np.array([1, 2], np.int32),
        evalue=np.array([1e-50, 1e-20]),
        bits=np.array([200, 100], np.float32),
        diagonal=np.zeros(2, np.int32),
    )
    return replace(proteome, embeddings=Embeddings(vectors), hits=hits)


@pytest.fixture(scope="module")
def extractor(proteome):
    labels = proteome.annotations.get_labels("process")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(multilabel_scorer, "MIN_ANNOTATED_PROTEINS", PROTEIN_COUNT)
        monkeypatch.setattr(
            multilabel_scorer, "_EMBEDDING_NETWORK_SIZE", (128, 40)
        )  # enough to memorize
        return FeatureExtractor.fit(proteome, labels, Settings(), Cache())


def get_column(labels, term_id):
    return labels.ontology.terms.id.iloc[labels.terms].tolist().index(term_id)


def predict_logits(extractor, queries):
    return extractor.scorers[-1].predict_logits(
        extractor.evidence, extractor.prepare_queries(queries)
    )


def compute_accuracy(extractor, queries, term_id):
    column = get_column(extractor.labels, term_id)
    output = extractor.scorers[-1].term_outputs[column]
    expected = extractor.labels.matrix.toarray()[:, column]
    return np.mean((predict_logits(extractor, queries)[:, output] > 0) == expected)


def make_new_copies(proteome):
    """Return all proteins as new queries."""
    queries = Queries.new(
        PROTEIN_COUNT, sequences=proteome.sequences, embeddings=proteome.embeddings
    )
    no_hits = HomologHits.from_hits(proteome.hits[:0], PROTEIN_COUNT, PROTEIN_COUNT)
    return no_hits.attach_to_queries(replace(queries, taxa=TAXA), proteome.sequences)


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(size=shape) for shape in ((3, 4), 4, (4, 2), 2)]
    inputs, targets, weights = rng.normal(size=(5, 3)), rng.random((5, 2)) < 0.5, rng.random(5)
    dropout_scales, prior_logits = 2.0 * (rng.random((5, 4)) < 0.7), rng.normal(size=2)

    def compute_loss():
        hidden = np.maximum(inputs @ parameters[0] + parameters[1], 0) * dropout_scales
        probabilities = expit(hidden @ parameters[2] + parameters[3] + prior_logits)
        return -weights @ np.log(np.where(targets, probabilities, 1 - probabilities)).sum(axis=1)

    gradients = multilabel_mlp._compute_gradients(
        parameters, inputs, dropout_scales, prior_logits, targets, weights
    )

    for values, gradient in zip(parameters, gradients, strict=True):
        for index in np.ndindex(values.shape):
            loss = compute_loss()
            values[index] += 1e-7
            assert gradient[index] == approx((compute_loss() - loss) / 1e-7, abs=1e-4)
            values[index] -= 1e-7


def test_network_learns_a_nonlinear_label_from_uncentered_inputs():
    inputs = np.random.default_rng(0).normal(5, size=(4000, 2))
    targets = np.c_[(inputs[:, 0] > 5) ^ (inputs[:, 1] > 5), inputs[:, 0] > 6]

    network = MultilabelMlp.fit(
        inputs,
        sparse.csr_array(targets),
        np.ones(4000),
        [],
        seed=0,
        hidden_layer_size=128,
        epoch_count=6,
    )

    assert np.mean((network.predict_logits(inputs) > 0) == targets, axis=0).min() > 0.93


def test_known_proteins_are_scored_out_of_sample(extractor, proteome):
    known = Queries.known(PROTEINS)

    assert compute_accuracy(extractor, known, LEARNABLE) > 0.8
    assert compute_accuracy(extractor, known, RANDOM) == approx(0.5, abs=0.05)
    # The control: a network that was trained on a protein has memorized its random label.
    assert compute_accuracy(extractor, make_new_copies(proteome), RANDOM) > 0.65


def test_hidden_embedding_is_treated_as_missing(extractor):
    queries = replace(Queries.known(PROTEINS), hidden_inputs=frozenset({"embedding"}))

    assert compute_accuracy(extractor, queries, LEARNABLE) == approx(0.5, abs=0.05)


def test_new_protein_does_not_depend_on_its_batch(extractor, proteome):
    queries = make_new_copies(proteome)[:70]

    np.testing.assert_array_equal(
        predict_logits(extractor, queries[37:38])[0], predict_logits(extractor, queries)[37]
    )


def test_new_protein_has_the_inputs_of_its_known_copy(extractor, proteome):
    known, new = (
        extractor.scorers[-1].encoder.encode_queries(
            extractor.evidence, extractor.prepare_queries(queries[3:50])
        )
        for queries in (Queries.known(PROTEINS), make_new_copies(proteome))
    )

    assert {"embedding", "composition", "species", "termini"} <= set(known)
    for name, block in known.items():
        assert new[name] == approx(block, abs=2e-3), name


def test_restricted_networks_forget_the_excluded_annotations(extractor, proteome, monkeypatch):
    monkeypatch.setattr(multilabel_scorer, "_EMBEDDING_NETWORK_SIZE", (128, 40))
    annotations, labels = proteome.annotations, extractor.labels
    is_human = TAXA == 9606
    restricted = extractor.restrict_annotations(
        annotations.filter_rows(~is_human[annotations.rows.protein])
    )
    column = get_column(labels, RANDOM)

    logits = predict_logits(restricted, make_new_copies(proteome))
    is_predicted = logits[:, restricted.scorers[-1].term_outputs[column]] > 0
    is_correct = is_predicted == labels.matrix.toarray()[:, column]

    assert is_correct[is_human].mean() == approx(0.5, abs=0.06)
    assert is_correct[~is_human].mean() > 0.65


@pytest.mark.parametrize(
    "hidden_inputs, total_weight, vote_weight",
    [((), 4 + 1, 4), (("species",), 4, 4), (("sequence",), 0, 0)],
)
def test_homologs_vote_by_squared_bit_score(extractor, hidden_inputs, total_weight, vote_weight):
    """Protein 1 has the term and the weight 4. Protein 2 is of the query's species."""
    queries = replace(Queries.known([0]), hidden_inputs=frozenset(hidden_inputs))
    scorer = extractor.scorers[-1]

    votes = scorer.encoder.encode_queries(extractor.evidence, queries)["process"][0]

    output = scorer.term_outputs[get_column(extractor.labels, RANDOM)]
    assert votes[output] ** 2 == approx(vote_weight / (total_weight + 0.3), abs=2e-3)


def test_rare_term_takes_the_output_of_its_rarest_ancestor(extractor):
    scorer, labels = extractor.scorers[-1], extractor.labels

    output = scorer.term_outputs[get_column(labels, RARE)]

    assert scorer.output_columns[output] == get_column(labels, LEARNABLE)


@pytest.mark.parametrize("length", [0, 1, 2, 9, 26, 100])
def test_terminus_features_count_the_residues_of_slices(length):
    sequence = "".join(np.random.default_rng(length).choice(list(AMINO_ACIDS + "X"), length))
    bounds = (1, 2), (2, 10), (10, 25), (25, 60), (-25, -3), (-3, None), (-1, None)
    expected = [sequence[slice(*ends)].count(letter) for ends in bounds for letter in AMINO_ACIDS]

    assert compute_terminus_features(Sequences.from_strings([sequence]))[0] ** 2 == approx(expected)
