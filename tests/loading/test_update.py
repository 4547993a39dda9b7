"""Replacing a dataset's files with newer ones."""

import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.loading import get_edge_names, get_term_ids
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf,
    make_gene_info,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
)

pytestmark = pytest.mark.neo4j


@pytest.fixture
def dataset_with_screen(dataset_name, make_load_arguments, write_file):
    """A dataset with a thresholded network, a second network, and custom evidence codes."""
    network = "a\tb\tscore\nP1\tP2\t0.9\nP2\tP3\t0.9\nP3\tP4\t0.1\n"
    arguments = make_load_arguments(network, "P1:B P2:A P3:C P3:M:IBA")
    arguments["network"] = [arguments["network"], write_file("screen.tsv", "bait\tprey\nP1\tP9\n")]
    return gk.load(dataset_name, **arguments, min_score="network.tsv:0.5", evidence="default,IBA")


def test_update_drops_withdrawn_rows_and_keeps_other_files_and_options(
    dataset_with_screen, write_file
):
    dataset = dataset_with_screen
    network = write_file("newer.tsv", "a\tb\tscore\nP1\tP2\t0.9\nP1\tP3\t0.8\nP2\tP4\t0.2\n")
    annotations = write_file("newer.gaf", make_gaf("P1:B P2:C P3:M:IBA"))
    with pytest.raises(GraphkitError, match=r"Which of network\.tsv, screen\.tsv"):
        gk.update(dataset, network=network)

    gk.update(dataset, annotations=annotations, network=f"network.tsv={network}")

    proteome, metadata = dataset.interactome(), dataset.record
    assert get_edge_names(proteome) == {"P1-P2", "P1-P3", "P1-P9"}
    assert get_term_ids(proteome, "P2") == {make_go_id("C")}
    assert get_term_ids(proteome, "P3") == set()
    assert get_term_ids(proteome, "P3", "function") == {make_go_id("M")}
    file_names = {entry["name"] for entry in metadata.files}
    assert file_names == {"go.obo", "screen.tsv", "newer.tsv", "newer.gaf"}

    gk.update(dataset, annotations=annotations)
    assert dataset.record.revision == metadata.revision

    gk.update(dataset, network=f"screen.tsv={write_file('again.tsv', 'P1 P8')}")
    assert get_edge_names(dataset.interactome()) == {"P1-P2", "P1-P3", "P1-P8"}


def test_failed_update_changes_nothing(dataset_with_screen, write_file):
    metadata = dataset_with_screen.record
    truncated_gaf = write_file("bad.gaf", make_gaf("P1:B") + "cut\tshort\n")

    with pytest.raises(GraphkitError, match="line 3"):
        gk.update(dataset_with_screen, annotations=truncated_gaf)
    with pytest.raises(GraphkitError, match="files on this machine"):
        gk.update(dataset_with_screen)

    assert dataset_with_screen.record == metadata


def test_user_annotations_are_never_merged_or_dropped_silently(
    dataset_with_screen, dataset_name, write_file, caplog
):
    user_annotations = write_file("lab.tsv", f"protein\tterm\nP9\t{make_go_id('C')}\n")
    newer_gaf = write_file("newer.gaf", make_gaf("P1:C"))

    dataset = gk.load(
        f"{dataset_name}-lab", from_=dataset_with_screen, annotations=user_annotations
    )
    assert "ADDED to the annotations" in caplog.text
    with pytest.raises(GraphkitError, match="for each of them"):
        gk.update(dataset, annotations=newer_gaf)

    gk.update(dataset, annotations=[newer_gaf, user_annotations])
    assert dataset.record.summary["annotations"] == 2


def test_update_equals_a_fresh_load(dataset_name, make_load_arguments, write_file):
    gene_info = make_gene_info(
        (1, "P1", "-"), (2, "P2", "-"), (3, "P3", "-"), (4, "PS4", "-", "pseudo"), (5, "P5", "-")
    )
    arguments = make_load_arguments() | {"ids": write_file("gene_info", gene_info)}
    # This annotates two genes that were unused, one of them a pseudogene.
    newer_gaf = write_file("newer.gaf", make_gaf("P1:C P2:B PS4:B P5:A"))

    updated = gk.update(gk.load(dataset_name, **arguments), annotations=newer_gaf)

    fresh = gk.load(f"{dataset_name}-fresh", **arguments | {"annotations": newer_gaf})
    assert gk.diff(updated, fresh, data_only=True).empty


def test_update_without_files_downloads_the_urls_again(
    provider_server, dataset_name, make_load_arguments
):
    provider_server.files["/a.gaf"] = make_gaf("P1:B P2:A").encode()
    arguments = make_load_arguments() | {"annotations": f"{provider_server.url}/a.gaf"}
    dataset = gk.load(dataset_name, **arguments)
    provider_server.files["/a.gaf"] = make_gaf("P1:C").encode()

    assert gk.update(dataset).known(["P1", "P2"]).term.tolist() == [make_go_id("C")]


def test_unrelated_network_replaces_nothing_and_a_new_ontology_restores_terms(
    dataset_name, make_load_arguments, write_file
):
    arguments = make_load_arguments(annotations="P1:B P2:Z")
    dataset = gk.load(dataset_name, **arguments)
    with pytest.raises(GraphkitError, match="Which of"):
        gk.update(dataset, network=write_file("screen.tsv", "P1 P3\n"))

    newer_ontology = write_file("newer.obo", ONTOLOGY + make_obo_stanza("Z", make_is_a_line("R")))
    gk.update(dataset, ontology=newer_ontology)
    gk.update(dataset, annotations=arguments["annotations"])

    assert dataset.known("P2").term.tolist() == [make_go_id("Z")]
