"""The metrics of the default list, against a brute-force version on a synthetic dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from graphkit.evaluation.decoys import DECOYS_PER_TYPE, generate_decoys
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.results import EvaluationBuilder
from graphkit.methods import METHODS, Method, Settings
from graphkit.methods.term_selection import DEFAULT_TOP, TermSelector
from graphkit.model import Queries, Sequences
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import (
    OBO_HEADER,
    make_gaf_row,
    make_is_a_line,
    make_obo_stanza,
    make_sequence_families,
)

PROTEIN_COUNT, MODULE_SIZE, PARENT_COUNT, LEAF_COUNT = 320, 5, 8, 96
FIRST_LEAF = 1 + PARENT_COUNT
FRACTIONS = [
    "listed",
    "first_right",
    "any_right",
    "specific_confirmed",
    "specific_precision",
    "lead_confirmed",
    "lead_precision",
    "decoys_listed",
    "seed_agreement",
]
LEAD_COLUMNS = ["lead_confirmed", "lead_precision", "lead_count"]
DECOYS = Queries.new(80, sequences=make_sequence_families(80, 1))


@dataclass(frozen=True, eq=False)
class NoisyVote(Method):
    """A vote of the partners, with seeded noise. A new protein's first residue may add a term."""

    adjacency: object
    noise: object

    name = "noisy-vote"
    score_description = "a noisy fraction of the partners"
    uses_sequences = True
    uses_seed = True

    @classmethod
    def train_model(cls, proteome, labels, settings, cache):
        adjacency = proteome.network.build_matrix(np.ones(len(proteome.network.a)))
        noise = np.random.default_rng(settings.seed).random(labels.matrix.shape)
        return cls(labels, proteome.annotations.build_negated_matrix(labels), adjacency, noise)

    def compute_scores(self, queries, min_score):
        votes = self.labels.sum_votes(queries.select_rows(self.adjacency))
        scores = np.minimum(votes / 2, 1) * self.noise[queries.indices].T
        scores[scores < 0.45] = 0
        if queries.is_new:
            scores[-1] = [sequence < "K" for sequence in queries.sequences.to_strings()]
        return scores


@pytest.fixture(scope="module")
def proteomes(tmp_path_factory):
    """An earlier and a later proteome. Two in five proteins have only inferred terms at first."""
    rng = np.random.default_rng(0)
    ontology = OBO_HEADER + make_obo_stanza(0)
    for term in range(1, FIRST_LEAF + LEAF_COUNT):
        parent = 0 if term < FIRST_LEAF else 1 + term % PARENT_COUNT
        ontology += make_obo_stanza(term, make_is_a_line(parent))

    earlier_rows, later_rows, edges = [], [], []
    module_terms = FIRST_LEAF + rng.integers(LEAF_COUNT, size=(PROTEIN_COUNT // MODULE_SIZE, 2))
    for protein in range(PROTEIN_COUNT):
        module, member = divmod(protein, MODULE_SIZE)
        edges.append(f"G{protein} G{module * MODULE_SIZE + (member + 1) % MODULE_SIZE}\n")
        edges.append(f"G{protein} G{rng.integers(PROTEIN_COUNT)}\n")
        for term in module_terms[module, : rng.integers(1, 3)].tolist():
            later_rows.append(make_gaf_row(f"G{protein}", term))
            if member not in (0, 2):
                earlier_rows.append(later_rows[-1])
            elif rng.random() < 0.4:
                earlier_rows.append(make_gaf_row(f"G{protein}", term, "IEA"))

    directory = tmp_path_factory.mktemp("lists")

    def load_proteome(rows):
        texts = {
            "network": edges,
            "ontology": ontology,
            "annotations": ["!gaf-version: 2.1\n", *rows],
        }
        for role, lines in texts.items():
            (directory / role).write_text("".join(lines), encoding="utf-8")
        return load_in_memory(**{role: directory / role for role in texts})

    earlier, later = load_proteome(earlier_rows), load_proteome(later_rows)
    assert earlier.proteins.table.id.equals(later.proteins.table.id)
    return earlier, later


def evaluate_lists(experiment, method=NoisyVote, decoys=DECOYS, dataset="first"):
    """Return the row of the summary."""
    builder = EvaluationBuilder(experiment.primary_proteome.network.degree, seed=0)
    counts = experiment.evaluate_method_with_lists(dataset, method, "process", decoys)
    builder.add_result(dataset, method.name, experiment.get_test_set("process"), *counts)
    return builder.build().summary.iloc[0]


def collect_terms(annotations, codes):
    """Return each protein's terms under `codes`, with their ancestors other than the root."""
    parents = annotations.ontology.parent_matrix.tolil().rows
    terms_by_protein = {}
    for row in annotations.rows[annotations.rows.evidence.isin(codes)].itertuples():
        terms_by_protein.setdefault(row.protein, set()).update([row.term, *parents[row.term]])
    return terms_by_protein


def list_terms(proteome, queries, seed=0, novel=False):
    """Return the list of each query, predicted alone."""
    model = NoisyVote.fit(proteome, "process", Settings(seed=seed))
    selector = TermSelector(proteome.annotations, model)
    return [
        selector.select_terms(model, queries[index : index + 1], DEFAULT_TOP, novel).term.tolist()
        for index in range(len(queries))
    ]


def compute_expected_metrics(folds, ground_truth):
    """Compute the metrics with sets. `folds` has pairs of a training proteome and test proteins."""
    true_terms = collect_terms(ground_truth, ["IDA"])
    # For each test protein, whether each of its terms is confirmed.
    outcomes = {"listed": [], "specific": [], "lead": []}
    for proteome, proteins in folds:
        labels = list(collect_terms(proteome.annotations, ["IDA"]).values())
        known_terms = collect_terms(proteome.annotations, ["IDA", "IEA"])
        specific_terms = {
            term
            for term in range(len(proteome.ontology))
            if 64 * sum(term in terms for terms in labels) <= len(labels)
        }
        lists = list_terms(proteome, Queries.known(proteins))
        novel_lists = list_terms(proteome, Queries.known(proteins), novel=True)
        for protein, terms, novel_terms in zip(proteins, lists, novel_lists, strict=True):
            leads = set(novel_terms) & specific_terms - known_terms.get(protein, set())
            subsets = {"listed": terms, "specific": set(terms) & specific_terms, "lead": leads}
            for name, subset in subsets.items():
                outcomes[name].append([term in true_terms[protein] for term in subset])

    proteome, proteins = folds[0]
    lists_by_seed = [list_terms(proteome, Queries.known(proteins), seed) for seed in (0, 1)]
    pairs = zip(*lists_by_seed, strict=True)
    expected = {
        "listed": np.mean([bool(flags) for flags in outcomes["listed"]]),
        "first_right": np.mean([flags[0] for flags in outcomes["listed"] if flags]),
        "any_right": np.mean([any(flags) for flags in outcomes["listed"] if flags]),
        "decoys_listed": np.mean([bool(terms) for terms in list_terms(proteome, DECOYS)]),
        "seed_agreement": np.mean([a[:1] == b[:1] for a, b in pairs if a or b]),
    }
    for name in "specific", "lead":
        all_flags = [flag for flags in outcomes[name] for flag in flags]
        expected[f"{name}_confirmed"] = np.mean([any(flags) for flags in outcomes[name]])
        expected[f"{name}_precision"] = np.mean(all_flags)
        expected[f"{name}_count"] = len(all_flags)
    return expected


def test_time_split_agrees_with_brute_force(proteomes):
    earlier, later = proteomes
    experiment = Experiment({"first": earlier}, Settings(), test_annotations=later.annotations)
    proteins = sorted(set(range(PROTEIN_COUNT)) - set(collect_terms(earlier.annotations, ["IDA"])))
    expected = compute_expected_metrics([(earlier, proteins)], later.annotations)

    row = evaluate_lists(experiment)

    assert row[list(expected)].to_dict() == pytest.approx(expected)
    for name in FRACTIONS:
        assert 0 < row[f"{name}_low"] < row[name] < row[f"{name}_high"] <= 1, name
    assert row.lead_confirmed < row.specific_confirmed  # Some only repeat an inferred term.


def test_cross_validation_agrees_with_brute_force_and_has_no_leads(proteomes):
    _, proteome = proteomes
    experiment = Experiment({"first": proteome}, Settings(), fold_count=3)
    annotations, folds = proteome.annotations, []
    for fold in experiment.get_folds("process"):
        is_training = ~annotations.rows.protein.isin(fold.test_proteins).to_numpy()
        training_proteome = replace(proteome, annotations=annotations.filter_rows(is_training))
        folds.append((training_proteome, fold.test_proteins))
    expected = compute_expected_metrics(folds, annotations)
    expected = {name: value for name, value in expected.items() if name not in LEAD_COLUMNS}

    row = evaluate_lists(experiment)

    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert all(0 < expected[name] < 1 for name in FRACTIONS if name in expected)
    assert row[LEAD_COLUMNS].isna().all()


def test_undefined_metrics_are_missing(proteomes):
    earlier, later = proteomes
    small = replace(earlier, annotations=earlier.annotations.filter_proteins(np.arange(60)))
    experiment = Experiment({"first": small}, Settings(), test_annotations=later.annotations)

    row = evaluate_lists(experiment, METHODS["neighbor-count"])

    assert row[FRACTIONS].dropna().index.tolist() == ["listed", "first_right", "any_right"]
    assert np.isnan(evaluate_lists(experiment, decoys=None).decoys_listed)


def test_method_without_lists_has_zero_rates_and_no_precision(proteomes):
    earlier, later = proteomes
    experiment = Experiment({"first": earlier}, Settings(), test_annotations=later.annotations)

    row = evaluate_lists(experiment, METHODS["homologs"])  # The dataset has no sequences.

    zero_metrics = "listed", "specific_confirmed", "lead_confirmed", "decoys_listed"
    assert row[FRACTIONS].dropna().to_dict() == dict.fromkeys(zero_metrics, 0)


def test_decoys_are_seeded_shuffles_and_fragments_of_distinct_sequences():
    originals = make_sequence_families(DECOYS_PER_TYPE + 50, 1)
    sequences = Sequences.from_strings([*originals, *[""] * 50])

    decoys = generate_decoys(sequences, seed=3).to_strings()

    shuffled, fragments = decoys[:DECOYS_PER_TYPE], decoys[DECOYS_PER_TYPE:]
    compositions = {tuple(sorted(sequence)) for sequence in shuffled}
    assert len(compositions) == DECOYS_PER_TYPE
    assert compositions < {tuple(sorted(sequence)) for sequence in originals}
    assert [len(fragment) for fragment in fragments] == [10] * DECOYS_PER_TYPE
    all_residues = " ".join(originals)
    assert not any(decoy in all_residues for decoy in decoys)
    assert generate_decoys(sequences, seed=3).to_strings() == decoys
    assert generate_decoys(sequences, seed=4).to_strings() != decoys
