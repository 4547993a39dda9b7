"""`evaluate` and `score`: time splits, and the guard against STRING's combined score."""

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.model import Sequences
from tests.support.loading import assert_proteomes_equal
from tests.support.synthetic_data import (
    ONTOLOGY,
    get_family_terms,
    make_gaf,
    make_go_id,
    make_homolog,
    make_is_a_line,
    make_obo_stanza,
    write_random_dataset,
)

COMBINED_SCORE_LINKS = (
    "protein1 protein2 combined_score\n4932.P1 4932.P2 900\n4932.P2 4932.P3 500\n"
)


def test_combined_score_is_evaluated_only_if_requested_by_name(
    dataset_name, make_load_arguments, write_file, tmp_path
):
    links = write_file("links", COMBINED_SCORE_LINKS)
    dataset = gk.load(dataset_name, **make_load_arguments())
    with pytest.raises(GraphkitError, match="combined score"):
        gk.evaluate(dataset, method="gfl", linkage=links, folds=2)
    gk.evaluate(dataset, method="gfl", linkage=f"{links}#combined", folds=2)

    # The request survives an export and a reload.
    load_arguments = make_load_arguments(COMBINED_SCORE_LINKS)
    original = gk.load(dataset_name + "2", **load_arguments, channels="combined")
    original.export(tmp_path / "out")
    reloaded = gk.load(dataset_name + "3", recipe=tmp_path / "out")
    assert_proteomes_equal(reloaded.interactome(), original.interactome())
    assert reloaded.record.options["channels"] == ["combined"]
    gk.evaluate(reloaded, method="fs-average", folds=2)


def test_terms_of_a_later_ontology_count_as_their_old_ancestors(
    dataset_name, make_load_arguments, write_file
):
    load_arguments = make_load_arguments("P1 P2\nP2 P3\n", "P2:B P3:C")
    dataset = gk.load(dataset_name, **load_arguments)
    new_terms = make_obo_stanza("N", make_is_a_line("B")) + make_obo_stanza(
        "O", make_is_a_line("N")
    )
    later_ontology = write_file("later.obo", ONTOLOGY + new_terms)
    truth = write_file("truth.gaf", make_gaf("P1:O P2:B P3:C"))

    with pytest.raises(GraphkitError, match="gains its first term"):
        gk.evaluate(dataset, method="fs-average", truth=truth)
    evaluation = gk.evaluate(
        dataset, method="fs-average", truth=truth, truth_ontology=later_ontology
    )
    assert (evaluation.summary.proteins[0], evaluation.summary.fmax[0]) == (1, 1)

    metrics = gk.score(
        write_file("p.tsv", f"P1\t{make_go_id('B')}\t0.9\n"),
        write_file("t.tsv", f"P1\t{make_go_id('O')}\n"),
        ontology=load_arguments["ontology"],
        truth_ontology=later_ontology,
    )
    assert metrics.fmax.tolist() == [1]


def test_time_split_reports_the_accuracy_of_the_listed_terms(
    dataset_name, make_load_arguments, write_file
):
    # U and V are predicted to have B, which is correct only for U. W gets no prediction.
    dataset = gk.load(dataset_name, **make_load_arguments("K U\nK V\nW X\nY Z\n", "K:B Y:C"))
    truth = write_file("later.gaf", make_gaf("K:B U:B V:C W:C"))

    row = gk.evaluate(dataset, method="fs-average", truth=truth).summary.iloc[0]

    assert [row.listed, row.first_right, row.any_right] == pytest.approx([2 / 3, 0.5, 0.5])


def test_decoys_are_predicted_like_new_sequences_with_the_references(
    dataset_name, reference_dataset, tmp_path, write_file, monkeypatch
):
    # Only the reference has the families 10 to 12, and no dataset has a homolog of the last decoy.
    decoys = [*map(make_homolog, (10, 11, 12)), make_homolog(13, mutation_rate=1)]
    monkeypatch.setattr(
        "graphkit.prediction.decoys.generate_decoys", lambda *_: Sequences.from_strings(decoys)
    )
    fasta = "".join(f">N{family}\n{make_homolog(family)}\n" for family in (1, 2))
    truth = pd.DataFrame(
        {"protein": ["N1", "N2"], "term": [get_family_terms(family)[0] for family in (1, 2)]}
    )
    dataset = gk.load(
        dataset_name,
        sequences=write_file("new.fa", fasta),
        annotations=truth[:1],
        ontology=write_random_dataset(tmp_path, 5, 30)["ontology"],
        reference=reference_dataset,
    )
    options = {"method": "homologs", "aspect": "process"}

    summary = gk.evaluate(dataset, truth=truth, output=tmp_path / "report", **options).summary

    sequences = {f"D{index}": decoy for index, decoy in enumerate(decoys)}
    assert dataset.predict(sequences=sequences, **options).protein.nunique() == 3
    assert summary.set_index("method").decoys_listed.dropna().to_dict() == {"homologs": 0.75}
    report = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert 'data-label="Decoys with a list">75.0%' in report
    gk.drop(dataset)
