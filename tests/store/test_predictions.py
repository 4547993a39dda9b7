"""Saved predictions survive every way of replacing a dataset or its reference."""

from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import DatabaseError, InputError
from graphkit.store import batches
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf,
    make_gaf_row,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
    make_sequence_families,
    write_full_dataset,
)

NETWORK = "P1 P2\nP2 P3\nP1 P3\nP3 P4\n"
NETWORK_WITHOUT_P4 = "P1 P2\nP2 P3\n"
ANNOTATIONS = "P1:B P2:B P3:C P3:M"
SAVED_PREDICTIONS_QUERY = """MATCH (p:GraphKit {dataset: $dataset})-[r:PREDICTED]->(t)
RETURN p.id AS protein, t.id AS term, properties(r) AS properties,
  p:RetiredProtein AS has_retired_protein, t:RetiredTerm AS has_retired_term
ORDER BY protein, term, r.score"""
# B is merged into A, and C is obsolete.
NEWER_ONTOLOGY = ONTOLOGY.replace(
    make_obo_stanza("B", make_is_a_line("A")),
    make_obo_stanza("B", "is_obsolete: true", f"replaced_by: {make_go_id('A')}"),
).replace(make_obo_stanza("C", make_is_a_line("R")), make_obo_stanza("C", "is_obsolete: true"))


@pytest.fixture
def load_dataset(dataset_name, make_load_arguments):
    """A function that loads or replaces this test's dataset. See `make_load_arguments`."""

    def load_dataset(*contents, **options):
        return gk.load(dataset_name, **make_load_arguments(*contents), **options, replace=True)

    return load_dataset


@pytest.fixture
def dataset(load_dataset):
    """A stored dataset with saved predictions."""
    dataset = load_dataset(NETWORK, ANNOTATIONS)
    dataset.predict(method="fs-average", save=True)
    return dataset


def read_saved_table(dataset):
    return dataset.query(SAVED_PREDICTIONS_QUERY)


def read_saved_rows(dataset):
    return read_saved_table(dataset).to_dict("records")


def run_browser_query(dataset, protein):
    url = gk.browser(dataset.name, protein, query="predictions", open=False)
    return dataset.query(parse_qs(urlsplit(url).query)["arg"][0])


def remove_provenance(dataset):
    """Leave only the properties that release 0.1 saved."""
    dataset.query(
        "MATCH (:Protein {dataset: $dataset})-[r:PREDICTED]->() "
        "SET r = {method: r.method, score: r.score}"
    )


def test_update_and_replace_keep_predictions_with_their_revision(dataset, load_dataset, write_file):
    expected_rows, revision = read_saved_rows(dataset), dataset.record.revision
    assert {row["properties"]["revision"] for row in expected_rows} == {revision}
    assert run_browser_query(dataset, "P4").current.all()
    remove_provenance(dataset)
    for row in expected_rows:
        del row["properties"]["basis"]  # Unlike the provenance, it cannot be restored.

    gk.update(dataset, annotations=write_file("newer.gaf", make_gaf("P1:C")))
    assert read_saved_rows(dataset) == expected_rows
    load_dataset("P0 P1\n" + NETWORK, "P2:A")
    assert read_saved_rows(dataset) == expected_rows
    newest_gaf = write_file("newest.gaf", make_gaf("P1:A"))
    copy = gk.update(dataset, annotations=newest_gaf, to=f"{dataset.name}-2")
    assert read_saved_rows(copy) == expected_rows

    rows = run_browser_query(dataset, "P4")
    assert set(zip(rows.revision, rows.current, strict=True)) == {(revision, False)}


def test_predictions_of_removed_proteins_and_terms_are_kept(dataset, load_dataset, tmp_path):
    expected_count = len(read_saved_table(dataset))

    load_dataset(NETWORK_WITHOUT_P4, "P1:A P3:M", NEWER_ONTOLOGY)

    saved = read_saved_table(dataset)
    assert len(saved) == expected_count
    assert set(saved.protein[saved.has_retired_protein]) == {"P4"}
    assert set(saved.term[saved.has_retired_term]) == {make_go_id("C")}
    merged_properties = saved.properties[saved.term == make_go_id("A")]
    assert make_go_id("B") in {properties.get("original_term") for properties in merged_properties}
    assert "term C" in run_browser_query(dataset, "p4").term.tolist()
    assert dataset.proteins.id.tolist() == ["P1", "P2", "P3"]

    dataset.export(tmp_path / "export")
    imported_dataset = gk.load(f"{dataset.name}-2", recipe=tmp_path / "export")
    assert read_saved_rows(imported_dataset) == read_saved_rows(dataset)

    load_dataset(NETWORK, ANNOTATIONS)
    saved = read_saved_table(dataset)
    assert len(saved) == expected_count
    assert not (saved.has_retired_protein | saved.has_retired_term).any()


def test_later_save_replaces_predictions_of_earlier_revisions(dataset, load_dataset):
    load_dataset(NETWORK, "P1:A P2:A P3:M", NEWER_ONTOLOGY)

    table = dataset.predict(method="fs-average", save=True)

    expected_pairs = sorted(table[["protein", "term"]].values.tolist())
    assert read_saved_table(dataset)[["protein", "term"]].values.tolist() == expected_pairs
    assert dataset.query("MATCH (t:RetiredTerm {dataset: $dataset}) RETURN t").empty


def test_predictions_follow_merged_proteins_but_not_into_another_species(
    dataset, load_dataset, write_file
):
    expected_count = len(read_saved_table(dataset))
    merging_ids = write_file("ids.tsv", "id\taccession\nP2\tP4\nP1\tX1\n")

    load_dataset(NETWORK_WITHOUT_P4, ANNOTATIONS, ids=merging_ids)

    saved = read_saved_table(dataset)
    assert len(saved) == expected_count
    assert not saved.has_retired_protein.any()
    p2_properties = saved.properties[saved.protein == "P2"]
    assert {properties.get("original_protein") for properties in p2_properties} == {None, "P4"}

    human_gaf = make_gaf("") + make_gaf_row("P1", "B", taxon=9606)
    load_dataset(NETWORK, human_gaf)

    assert read_saved_table(dataset).has_retired_protein.tolist() == [True] * expected_count


def test_reload_of_a_reference_records_its_revision_on_old_predictions(dataset_name, write_file):
    sequence, unrelated_sequence = make_sequence_families(2, 1)
    reference = gk.load(
        f"{dataset_name}-reference",
        sequences=write_file("reference.fasta", f">K\n{sequence}\n>L\n{unrelated_sequence}\n"),
        annotations=write_file("reference.gaf", make_gaf("K:B L:C")),
        ontology=write_file("go.obo", ONTOLOGY),
    )
    query_fasta = write_file("query.fasta", f">N\n{sequence}\n")
    dataset = gk.load(dataset_name, sequences=query_fasta, reference=reference)
    dataset.predict(aspect="process", save=True)
    expected_revisions = f"{reference.name}@{reference.record.revision}"
    remove_provenance(dataset)

    gk.update(reference, annotations=write_file("newer.gaf", make_gaf("K:C")))

    (properties,) = read_saved_table(dataset).properties
    assert properties["reference_revisions"] == expected_revisions
    assert run_browser_query(dataset, "N").current.tolist() == [False]


def test_incomplete_copy_loses_no_prediction(dataset, load_dataset, monkeypatch):
    expected_rows, expected_metadata = read_saved_rows(dataset), dataset.record
    monkeypatch.setattr(batches, "make_prediction_batches", lambda predictions: [])

    with pytest.raises(DatabaseError, match="nothing was stored"):
        load_dataset()

    assert read_saved_rows(dataset) == expected_rows
    assert dataset.record == expected_metadata


def test_export_restores_predictions_and_a_truncated_file_raises(load_dataset, tmp_path):
    # Quoting, formula escaping or number parsing could each alter one of these ids.
    network = pd.DataFrame({"a": "P1", "b": ["=P2", "'-P3", '"P4', "007"]})
    dataset = load_dataset([network], "P1:B")
    dataset.predict(method="fs-average", save=True)
    expected_rows = read_saved_rows(dataset)
    export_directory = tmp_path / "export"
    dataset.export(export_directory)

    assert len(expected_rows) == 4
    for name in dataset.name, f"{dataset.name}-2":  # With and without saved predictions.
        imported_dataset = gk.load(name, recipe=export_directory, replace=True)
        assert read_saved_rows(imported_dataset) == expected_rows

    path = export_directory / "predictions.tsv"
    path.write_text(path.read_text()[:-60])
    with pytest.raises(InputError, match=r"predictions\.tsv"):
        gk.load(dataset.name, recipe=export_directory, replace=True)


@pytest.mark.parametrize(
    ("new_gene_ids", "expected_symbol"),
    [
        pytest.param({"NEW": 41, "P4": 52}, "NEW", id="symbol-reassigned"),
        pytest.param({"P4": 41, "P5": 52}, "P4", id="unchanged"),
        pytest.param({"P4": 77}, "P4", id="gene-id-changed"),
    ],
)
def test_predictions_follow_the_gene_id_before_the_symbol(
    load_dataset, write_file, new_gene_ids, expected_symbol
):
    def load_genes(gene_id_by_symbol):
        network = "P1 P2\n" + "".join(f"P1 {symbol}\n" for symbol in gene_id_by_symbol)
        rows = "".join(f"{symbol}\t{gene_id}\n" for symbol, gene_id in gene_id_by_symbol.items())
        ids = write_file("ids.tsv", f"symbol\tEntrez\n{rows}")
        return load_dataset(network, "P1:B P2:B", ids=ids)

    load_genes({"P4": 41, "P5": 52}).predict("P4", method="fs-average", save=True)

    saved = read_saved_table(load_genes(new_gene_ids))

    assert set(saved.protein) == {expected_symbol}
    assert not saved.has_retired_protein.any()


def test_certainty_and_basis_are_saved_and_exported(dataset_name, tmp_path):
    dataset = gk.load(dataset_name, **write_full_dataset(tmp_path, 2, 300))
    expected = dataset.predict(["G0", "G1"], aspect="process", save=True)
    dataset.export(tmp_path / "export")
    imported_dataset = gk.load(f"{dataset_name}-2", recipe=tmp_path / "export")

    saved = read_saved_table(imported_dataset)

    expected = expected.sort_values(["protein", "term"])
    properties = pd.DataFrame(saved.properties.tolist())
    assert properties.certainty.tolist() == pytest.approx(expected.certainty.tolist())
    assert properties.basis.tolist() == expected.basis.tolist() != []
