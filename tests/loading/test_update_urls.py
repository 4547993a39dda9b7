"""`update` downloads exactly the URLs that were loaded, and no secret is stored."""

import json
import re
import shlex

import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.store.migrations import recover_url
from tests.support.loading import get_edge_names
from tests.support.synthetic_data import make_gaf


def serve_annotations(server, path, annotations):
    """Serve a GAF file at `path`, and return its URL."""
    server.files[path] = make_gaf(annotations).encode()
    return server.url + path


def get_suggested_urls(dataset):
    """Return the --url values of the command that a rejected update suggests."""
    with pytest.raises(GraphkitError, match="nothing was fetched") as error:
        gk.update(dataset)
    command = shlex.split(re.search("`(.*)`", str(error.value))[1])
    assert command[:4] == ["graphkit", "update", dataset.name, "--url"]
    return command[4::2]


def get_annotation_count(dataset):
    return dataset.record.summary["annotations"]


@pytest.mark.neo4j
def test_update_distinguishes_urls_that_differ_only_in_the_query(
    provider_server, dataset_name, make_load_arguments
):
    provider_server.files |= {"/n?page=1": b"P1 P2\n", "/n?page=2": b"P2 P3\n", "/n": b"P1 P9\n"}
    urls = [f"{provider_server.url}/n?page={page}" for page in (1, 2)]
    dataset = gk.load(dataset_name, **make_load_arguments(urls))

    provider_server.files["/n?page=2"] = b"P2 P4\n"
    assert get_edge_names(gk.update(dataset).interactome()) == {"P1-P2", "P2-P4"}

    provider_server.files["/n?page=1"] = b"P1 P3\n"
    gk.update(dataset, network=urls[0])
    assert get_edge_names(dataset.interactome()) == {"P1-P3", "P2-P4"}


@pytest.mark.neo4j
def test_update_records_a_new_url_for_unchanged_content(
    provider_server, dataset_name, make_load_arguments
):
    old_url = serve_annotations(provider_server, "/a?version=1", "P1:B")
    new_url = serve_annotations(provider_server, "/a?version=2", "P1:B")
    dataset = gk.load(dataset_name, **make_load_arguments() | {"annotations": old_url})
    gk.update(dataset, annotations=new_url)

    serve_annotations(provider_server, "/a?version=2", "P1:B P2:A")

    assert get_annotation_count(gk.update(dataset)) == 2


@pytest.mark.neo4j
def test_update_rejects_a_redacted_url_and_suggests_a_working_command(
    provider_server, dataset_name, make_load_arguments, run_cli
):
    serve_annotations(provider_server, "/a?limit=all", "P1:C")  # what an anonymous client gets
    annotations_url = serve_annotations(provider_server, "/a?limit=all&token=SECRET", "P1:B P2:A")
    provider_server.files["/n"] = b"a b score\nP1 P2 0.9\nP2 P3 0.1\n"
    network_url = provider_server.url.replace("//", "//me:SECRET@") + "/n"
    arguments = make_load_arguments([network_url]) | {"annotations": annotations_url}
    dataset = gk.load(dataset_name, **arguments, min_score=f"{network_url}:0.5")
    serve_annotations(provider_server, "/a?limit=all&token=SECRET", "P1:B P2:A P2:C")
    provider_server.requests.clear()

    suggested_urls = get_suggested_urls(dataset)
    with pytest.raises(GraphkitError, match="nothing was fetched"):
        gk.update(dataset, url=suggested_urls)
    with pytest.raises(GraphkitError, match="matches none"):
        gk.update(dataset, url=f"{provider_server.url}/other?token=SECRET")
    assert provider_server.requests == []

    options = [f"--url={url.replace('<redacted>', 'SECRET')}" for url in suggested_urls]
    stderr = run_cli("update", dataset_name, *options).stderr
    assert get_annotation_count(dataset) == 3
    assert "SECRET" not in stderr + repr(dataset.record)


def downgrade_to_format_2(dataset):
    """Remove the stored URLs, which format 2 did not record, and reopen the dataset."""
    entries = [
        {key: entry[key] for key in entry.keys() - {"url"}} for entry in dataset.record.files
    ]
    dataset.query(
        "MATCH (d:GraphKit:Dataset {name: $dataset}) SET d.format = 2, d.files = $files",
        files=json.dumps(entries),
    )
    return gk.open(dataset.name)


@pytest.mark.neo4j
def test_format_2_url_that_lost_its_query_must_be_passed_once(
    provider_server, dataset_name, make_load_arguments
):
    serve_annotations(provider_server, "/a", "P1:C")
    url = serve_annotations(provider_server, "/a?limit=all", "P1:B P2:A")
    dataset = gk.load(dataset_name, **make_load_arguments() | {"annotations": url})
    dataset = downgrade_to_format_2(dataset)

    assert get_suggested_urls(dataset) == [f"{provider_server.url}/a<redacted>"]
    assert get_annotation_count(gk.update(dataset, url=url)) == 2
    serve_annotations(provider_server, "/a?limit=all", "P1:B P2:A P3:C")
    assert get_annotation_count(gk.update(dataset)) == 3


@pytest.mark.neo4j
def test_format_2_plain_url_is_downloaded_again(provider_server, dataset_name, make_load_arguments):
    url = serve_annotations(provider_server, "/a", "P1:B")
    dataset = gk.load(dataset_name, **make_load_arguments() | {"annotations": url})
    dataset = downgrade_to_format_2(dataset)
    serve_annotations(provider_server, "/a", "P1:B P2:A")

    assert get_annotation_count(gk.update(dataset)) == 2


def test_format_2_urls_of_shipped_recipes_need_no_cached_file():
    urls = [
        "https://current.geneontology.org/annotations/gaf/YEAST-mod.gaf.gz",
        "https://downloads.thebiogrid.org/Download/BioGRID/Latest-Release/BIOGRID-ORGANISM-LATEST.tab3.zip",
        "https://raw.githubusercontent.com/geneontology/go-ontology/master/src/ontology/imports/ncbitaxon_import.obo",
    ]

    assert [recover_url({"name": url, "checksum": ""}) for url in urls] == urls
