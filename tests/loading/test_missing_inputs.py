"""The `swissprot` recipe, and the recipes that use it, when a provider's file is unusable."""

import gzip
import logging
import re
import shlex

import pytest

import graphkit as gk
from graphkit.errors import DownloadError, GraphkitError
from graphkit.formats.sequences import swissprot
from graphkit.loading.recipes import Recipe
from graphkit.store.metadata import list_warnings
from tests.support.loading import (
    load_with_metadata,
)
from tests.support.parsing import read_file
from tests.support.recipes import format_swissprot_entry, make_organism_files, serve_recipe
from tests.support.synthetic_data import (
    TAXON_TREE,
    make_gaf,
    make_gaf_row,
    make_go_id,
    make_sequence_families,
)

SEQUENCES = make_sequence_families(2, 1)
FLAT_FILE = "".join(
    format_swissprot_entry(accession, residues, ("B", "IDA"))
    for accession, residues in zip(["P11111", "P33333"], SEQUENCES, strict=True)
).encode()
CONSTRAINT = f"[Term]\nid: {make_go_id('C')}\nrelationship: RO:0002161 NCBITaxon:2\n"
GROUPINGS = "[Term]\nid: NCBITaxon_Union:0000001\nunion_of: NCBITaxon:2\n"
FLAT_FILE_NAME = "uniprot_sprot.dat.gz"  # required
RAT_GAF_NAME = "RAT-uniprot.gaf.gz"  # optional
RECIPE_FILE_COUNT = 19  # the flat file counts once for each of its four roles


@pytest.fixture
def served_paths(provider_server, monkeypatch):
    """Serve the recipes `swissprot` and `rat`, and return each URL's path by its file name."""
    rat_files = make_organism_files(10116)
    rat_files["sequences"] = f">sp|P11111|ONE_X GN=TWO\n{SEQUENCES[0]}\n".encode()
    mirror = serve_recipe(provider_server, monkeypatch, "rat", **rat_files)
    gafs = [make_gaf_row("P11111", "B", paper=index, taxon=9606).encode() for index in range(11)]
    taxonomy = [
        f"format-version: 1.2\n{text}".encode() for text in (CONSTRAINT, GROUPINGS, TAXON_TREE)
    ]
    files = {"sequences": FLAT_FILE, "annotations": [FLAT_FILE, *gafs], "taxonomy": taxonomy}
    serve_recipe(provider_server, monkeypatch, "swissprot", mirror=mirror, **files)
    return {path.rpartition("/")[2]: path for path in provider_server.files}


@pytest.fixture
def drop_datasets(dataset_name):
    """Drop the test's dataset and the default reference afterwards."""
    yield
    for name in dataset_name, "swissprot":
        if name in gk.datasets().name.tolist():
            gk.drop(name)


def parse_command(message):
    """Return the arguments of the `graphkit` command in `message`."""
    return shlex.split(re.search(r"`graphkit ([^`]+)`", message)[1])


def get_warning(dataset):
    return " ".join(list_warnings(dataset.name, dataset.record.summary))


def get_idmapping_path(served_paths):
    (path,) = (path for file_name, path in served_paths.items() if "idmapping" in file_name)
    return path


def list_sequenced_proteins(dataset):
    proteome = dataset.interactome()
    return proteome.proteins.table.name[proteome.sequences.is_present].tolist()


def test_file_with_two_roles_is_downloaded_and_parsed_once(
    served_paths, provider_server, monkeypatch
):
    calls, parse_file = [], swissprot._parse_file

    def record_call(context):
        calls.append(context)
        return parse_file(context)

    monkeypatch.setattr(swissprot, "_parse_file", record_call)
    metadata, proteome = load_with_metadata("swissprot")

    assert len(calls) == 1
    assert len(provider_server.requests) == RECIPE_FILE_COUNT - 3
    releases = {entry["release"] for entry in metadata.files if entry["read_as"] == "swissprot"}
    assert releases == {"2025-06-18"}
    assert proteome.taxonomy.has_constraints


@pytest.mark.parametrize(
    ("file_name", "content", "expected_names"),
    [
        (RAT_GAF_NAME, None, [RAT_GAF_NAME]),
        (RAT_GAF_NAME, gzip.compress(bytes(range(256)) * 99)[:150], [RAT_GAF_NAME]),
        (RAT_GAF_NAME, b"!gaf-version: 2.2\n", [RAT_GAF_NAME]),
        (RAT_GAF_NAME, b"The service is down.\n", [RAT_GAF_NAME]),
        (RAT_GAF_NAME, make_gaf("X1:B X2:B").encode(), [RAT_GAF_NAME]),
        (
            "ncbitaxon_import.obo",
            None,
            ["ncbitaxon_import.obo", "go-computed-taxon-constraints.obo"],
        ),
    ],
    ids=[
        "missing",
        "truncated",
        "no rows",
        "error text",
        "other ids",
        "constraints without a tree",
    ],
)
def test_unusable_optional_file_is_skipped_and_recorded(
    served_paths, provider_server, file_name, content, expected_names
):
    provider_server.files[served_paths[file_name]] = content

    metadata, proteome = load_with_metadata("swissprot")

    skipped_names = [file["location"].rpartition("/")[2] for file in metadata.summary["skipped"]]
    assert skipped_names == expected_names
    assert len(metadata.files) == RECIPE_FILE_COUNT - len(expected_names)
    assert proteome.sequences.is_present.sum() == 2
    assert proteome.taxonomy.has_constraints == (file_name == RAT_GAF_NAME)


def test_shipped_github_urls_are_pinned_to_commits():
    files = Recipe.from_file("swissprot", None).files
    urls = [entry.location for entries in files.values() for entry in entries]
    revisions = [url.split("/")[5] for url in urls if "githubusercontent" in url]

    assert revisions
    assert all(re.fullmatch("[0-9a-f]{40}", revision) for revision in revisions)


@pytest.mark.parametrize(
    ("gene_lines", "expected_symbol"),
    [
        ("Name=ARG5,6; OrderedLocusNames=YER069W;", "ARG5,6"),
        ("Name=PHT4;1 {ECO:0000303|PubMed:1,\nGN   ECO:0000305}; Synonyms=ANTR1;", "PHT4;1"),
        ("ORFNames=CG1, CG2;\nGN   and\nGN   Name=other;", "CG1"),
    ],
)
def test_flat_file_yields_gene_names_and_secondary_accessions(
    write_file, gene_lines, expected_symbol
):
    text = re.sub("GN   .*", f"GN   {gene_lines}", FLAT_FILE.decode())
    text = text.replace("Q00000;", "Q00000;\nAC   Q00001;")

    gene = read_file(write_file("flat.dat", text), "sequences")[0].genes[0]

    assert (gene.key, gene.symbol, gene.ids) == ("P11111", expected_symbol, ["Q00000", "Q00001"])


@pytest.mark.neo4j
@pytest.mark.usefixtures("drop_datasets")
class TestStoredDataset:
    """A stored dataset warns of what it lacks, with a command that adds it."""

    def test_warning_names_a_skipped_file(self, served_paths, provider_server, caplog, run_cli):
        content = provider_server.files.pop(served_paths[RAT_GAF_NAME])
        gk.load("swissprot")
        caplog.clear()
        with caplog.at_level(logging.WARNING, "graphkit"):
            assert len(gk.annotate({"new": SEQUENCES[0]}))
        assert caplog.text.count(f"without {RAT_GAF_NAME}") == 1

        provider_server.files[served_paths[RAT_GAF_NAME]] = content
        run_cli(*parse_command(caplog.text))
        assert gk.open("swissprot").record.summary["skipped"] == []

    def test_advice_for_a_missing_required_file_works(
        self, served_paths, provider_server, write_file, monkeypatch, run_cli
    ):
        monkeypatch.chdir(write_file(FLAT_FILE_NAME, FLAT_FILE).parent)
        del provider_server.files[served_paths[FLAT_FILE_NAME]]
        with pytest.raises(DownloadError) as error:
            gk.annotate({"new": SEQUENCES[0]})

        run_cli(*parse_command(str(error.value)))

        assert len(gk.open("swissprot").record.files) == RECIPE_FILE_COUNT

    def test_results_warn_of_a_missing_reference(
        self, served_paths, provider_server, dataset_name, caplog, run_cli, tmp_path
    ):
        provider_server.files[served_paths[FLAT_FILE_NAME]] = FLAT_FILE[:-20]
        dataset = gk.load(dataset_name, recipe="rat")
        caplog.clear()
        with caplog.at_level(logging.WARNING, "graphkit"):
            dataset.predict(output=tmp_path / "page.html")
        assert "lacks the reference 'swissprot'" in caplog.text
        assert '<p class="note">Dataset' in (tmp_path / "page.html").read_text()

        provider_server.files[served_paths[FLAT_FILE_NAME]] = FLAT_FILE
        run_cli(*parse_command(caplog.text))
        assert dataset.record.references == ["swissprot"]
        assert dataset.record.summary["lacks_reference"] is False

    def test_update_skips_a_damaged_file_and_downloads_it_later(
        self, served_paths, provider_server
    ):
        dataset, path = gk.load("swissprot"), served_paths[RAT_GAF_NAME]
        content, provider_server.files[path] = (
            provider_server.files[path],
            b"The service is down.\n",
        )
        for _ in range(2):
            gk.update(dataset)
            assert len(dataset.record.files) == RECIPE_FILE_COUNT - 1
            assert len(dataset.record.summary["skipped"]) == 1

        provider_server.files[path] = content
        gk.update(dataset)
        assert len(dataset.record.files) == RECIPE_FILE_COUNT
        assert dataset.record.summary["skipped"] == []

    def test_advice_keeps_user_annotations(
        self, served_paths, provider_server, write_file, run_cli
    ):
        content = provider_server.files.pop(served_paths[RAT_GAF_NAME])
        user_gaf = write_file("lab.gaf", make_gaf_row("P33333", "C", taxon=9606))
        dataset = gk.load(
            "swissprot", from_=gk.load("swissprot"), annotations=user_gaf, replace=True
        )
        provider_server.files[served_paths[RAT_GAF_NAME]] = content
        with pytest.raises(GraphkitError, match=r"Pass `annotations` for each"):
            gk.update(dataset)

        run_cli(*parse_command(get_warning(dataset)))

        assert dataset.record.summary["skipped"] == []
        assert make_go_id("C") in dataset.known("P33333").term.tolist()

    def test_advice_for_skipped_ids_maps_the_sequences_again(
        self, served_paths, provider_server, dataset_name, run_cli
    ):
        path = get_idmapping_path(served_paths)
        content = provider_server.files.pop(path)
        dataset = gk.load(dataset_name, recipe="rat")
        assert list_sequenced_proteins(dataset) == ["TWO"]

        provider_server.files[path] = content
        command = parse_command(get_warning(dataset))
        assert command == ["update", dataset_name]
        run_cli(*command)
        assert list_sequenced_proteins(dataset) == ["ONE"]
        assert dataset.record.summary["skipped"] == []

    def test_export_preserves_the_missing_inputs(
        self, served_paths, provider_server, dataset_name, tmp_path
    ):
        del provider_server.files[served_paths[FLAT_FILE_NAME]]
        del provider_server.files[get_idmapping_path(served_paths)]
        gk.load(dataset_name, recipe="rat").export(tmp_path / "export")

        dataset = gk.load(dataset_name, recipe=tmp_path / "export", replace=True)

        expected = "lacks the reference 'swissprot'.* was loaded without .*idmapping"
        assert re.search(expected, get_warning(dataset))
