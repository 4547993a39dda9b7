"""`Dataset.predict` and `Dataset.neighbors`, from Python and from the command line."""

import json

import pandas as pd
import pytest
from pytest import approx

import graphkit as gk
from graphkit.errors import UnknownNameError
from graphkit.methods import METHODS
from tests.support.synthetic_data import (
    make_gaf_row,
    make_go_id,
    make_sequence_families,
)

RESULT_COLUMNS = ["protein", "name", "term", "term_name", "aspect", "score", "known"]
TERM_A, TERM_B, TERM_C = map(make_go_id, "ABC")  # B is a child of A.
SAVED_PREDICTIONS_QUERY = """
MATCH (p:Protein {dataset: $dataset})-[r:PREDICTED]->(t)
RETURN p.id, r.method, t.id, r.score
"""


def get_scores_by_pair(table):
    pairs = zip(table.protein, table.term, strict=True)
    return dict(zip(pairs, table.score, strict=True))


@pytest.mark.parametrize("method", METHODS)
def test_single_protein_scores_equal_whole_proteome_scores(dataset_for_method, method):
    full_table = dataset_for_method.predict(method=method, all=True)
    for protein in ["G0", "G17", "G333", "G599"]:
        table = gk.open(dataset_for_method.name).predict(protein, method=method, all=True)

        assert len(table) > 0
        expected_scores = get_scores_by_pair(full_table[full_table.protein == protein])
        assert get_scores_by_pair(table) == approx(expected_scores, rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_in_range_and_consistent_with_ontology(dataset_for_method, method):
    table = dataset_for_method.predict(["G1", "G50", "G400"], method=method, all=True)

    assert list(table) == [*RESULT_COLUMNS, "query", "certainty", "basis"]
    assert set(table.aspect) == {"process", "function", "component"}
    assert ((table.score > 0) & (table.score <= 1)).all()
    ontology = dataset_for_method.ontology
    roots = set(ontology.terms.id[ontology.terms.level == 0])
    assert roots.isdisjoint(table.term)
    scores = get_scores_by_pair(table)
    for (protein, term), score in scores.items():
        ancestors = set(ontology.get_ancestor_ids(term)) - roots
        assert all(scores[protein, ancestor] >= score for ancestor in ancestors)


def test_default_selection_has_at_most_five_unrelated_terms(synthetic_dataset):
    ontology = synthetic_dataset.ontology

    table = synthetic_dataset.predict(["G1", "G50"])

    assert table.protein.unique().tolist() == ["G1", "G50"]
    for _, rows in table.groupby(["protein", "aspect"]):
        assert 1 <= len(rows) <= 5
        assert all(set(ontology.get_ancestor_ids(term)).isdisjoint(rows.term) for term in rows.term)
    first_terms = table[table.protein == "G1"].drop_duplicates("aspect").term.tolist()
    assert len(first_terms) == 3
    assert synthetic_dataset.predict("G1", top=1).term.tolist() == first_terms


@pytest.mark.parametrize("method", METHODS)
def test_own_annotations_do_not_vote_and_negated_terms_are_excluded(
    dataset_name, make_load_arguments, write_file, method
):
    arguments = make_load_arguments("P1 P2\nP2 P3\nP1 P3\n", "P1:C P2:B P3:B P3:A:IDA:NOT")
    family = make_sequence_families(1, 3)
    fasta = "".join(f">P{index}\n{residues}\n" for index, residues in enumerate(family, 1))
    dataset = gk.load(dataset_name, **arguments, sequences=write_file("family.fa", fasta))

    assert set(dataset.predict("P1", method=method, all=True).term) == {TERM_A, TERM_B}
    assert set(dataset.predict("P3", method=method, all=True).term) == {TERM_C}


def test_known_novel_and_uncharacterized_follow_evidence_codes(dataset_name, make_load_arguments):
    network = "P1 P2\nP2 P3\nP1 P3\nP3 P4\n"
    annotations = "P1:A P1:B:IEA P2:B P2:C P3:C P4:A:IEA"
    dataset = gk.load(dataset_name, **make_load_arguments(network, annotations))

    table = dataset.predict("P1", all=True)

    known_by_term = dict(zip(table.term, table.known, strict=True))
    assert known_by_term == {TERM_A: "experimental", TERM_B: "inferred", TERM_C: "no"}
    assert dataset.predict("P1", novel=True).term.tolist() == [TERM_C]
    assert set(dataset.predict(uncharacterized=True).protein) == {"P4"}
    assert dataset.predict("P1", uncharacterized=True).empty


def test_terms_without_evidence_code_are_known_as_experimental(dataset_name, make_load_arguments):
    annotations = pd.DataFrame({"protein": ["P1", "P2"], "term": [TERM_B, TERM_B]})
    dataset = gk.load(dataset_name, **make_load_arguments() | {"annotations": annotations})

    assert dataset.known("P1").known.tolist() == ["experimental"]
    assert set(dataset.predict("P1", all=True).known) == {"experimental"}


def test_outcomes_are_in_attrs_and_in_log(dataset_name, make_load_arguments, run_cli):
    dataset = gk.load(dataset_name, **make_load_arguments("P1 P2\n", "P1:B P2:B P9:C"))
    names = ["P1", "P9", "NOPE"]

    outcomes = dataset.predict(names, method="fs-average").attrs
    log_text = run_cli("predict", dataset_name, *names, "--method", "fs-average").stderr

    for outcome, name in {"used": "P1", "outside the network": "P9", "unknown": "NOPE"}.items():
        assert outcomes[outcome] == [name]
        assert f"1 protein {outcome}: {name}" in log_text
    assert "The score is" in log_text


def test_aliases_resolve_and_invalid_names_get_suggestions(dataset_name, make_load_arguments):
    gaf_rows = [
        make_gaf_row("S1", "B", symbol="RAD52", synonyms="P1|shared|DUR1,2"),
        make_gaf_row("S2", "B", symbol="IMP2'", synonyms="P2|shared|rad52"),
    ]
    dataset = gk.load(dataset_name, **make_load_arguments("P1 P2\n", "".join(gaf_rows)))

    for alias in "P1", "S1", "RAD52", "rad52", " Rad52 ", "DUR1,2":
        assert dataset.neighbors(alias).name.tolist() == ["IMP2'"]
    with pytest.raises(UnknownNameError, match="Did you mean RAD52"):
        dataset.predict("RAD25x")
    with pytest.raises(UnknownNameError, match=r"ambiguous.*RAD52 \(P1\), IMP2' \(P2\)"):
        dataset.predict("shared")


def test_save_replaces_only_predictions_of_same_protein_and_method(
    dataset_name, make_load_arguments
):
    def list_rows(table, method):
        rows = table[["protein", "term", "score"]].values
        return [(protein, method, term, score) for protein, term, score in rows]

    dataset = gk.load(dataset_name, **make_load_arguments("P1 P2\nP2 P3\n", "P1:B P2:C P3:A"))

    other_method = dataset.predict("P1", method="frequency", save=True)
    all_proteins = dataset.predict(save=True, all=True)
    replacement = dataset.predict("P1", save=True, top=1)

    expected_rows = [
        *list_rows(other_method, "frequency"),
        *list_rows(all_proteins[all_proteins.protein != "P1"], "ensemble"),
        *list_rows(replacement, "ensemble"),
    ]
    saved_rows = map(tuple, dataset.query(SAVED_PREDICTIONS_QUERY).values)
    assert sorted(saved_rows) == sorted(expected_rows)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet", "json"])
def test_output_file_equals_returned_table(worked_example_dataset, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    readers = {
        "tsv": lambda: pd.read_csv(path, sep="\t"),
        "csv": lambda: pd.read_csv(path),
        "parquet": lambda: pd.read_parquet(path),
        "json": lambda: pd.DataFrame(json.loads(path.read_text())).astype({"certainty": float}),
    }

    table = worked_example_dataset.predict(output=path)

    pd.testing.assert_frame_equal(readers[suffix](), table)
    assert list(tmp_path.iterdir()) == [path]


def test_names_are_escaped_in_cypher_and_csv(dataset_name, make_load_arguments, tmp_path):
    formula, cypher, markup = "=1+1", "a'}) DETACH DELETE (n", 'say "hi", <b>'
    network = "".join(f"P1\t{name}\n" for name in (formula, cypher, markup))
    dataset = gk.load(dataset_name, **make_load_arguments(network))

    assert dataset.neighbors(cypher, level=1).protein.tolist() == ["P1"]
    dataset.neighbors("P1", output=tmp_path / "out.csv")
    assert set(pd.read_csv(tmp_path / "out.csv").protein) == {f"'{formula}", cypher, markup}
