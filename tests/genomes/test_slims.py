"""The slims that an ontology's file defines, and the choice of one for a report."""

import json

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.genomes.slims import select_slim
from graphkit.loading.benchmark_files import read_ontology_file
from tests.support.synthetic_data import OBO_HEADER, make_go_id, make_is_a_line, make_obo_stanza

OBO = OBO_HEADER + "".join(
    [
        make_obo_stanza("R", "subset: goslim_generic"),
        make_obo_stanza("A", make_is_a_line("R"), "subset: goslim_plant", "subset: gocheck_x"),
        make_obo_stanza("B", make_is_a_line("A"), "subset: goslim_generic"),
        make_obo_stanza("C", "is_obsolete: true", "subset: goslim_generic"),
    ]
)


@pytest.fixture
def ontology(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "go.obo").write_text(OBO)
    (tmp_path / "mine.txt").write_text("\n".join(map(make_go_id, "ABZ")))
    (tmp_path / "other.txt").write_text(make_go_id("Z"))
    return read_ontology_file("go.obo")


@pytest.mark.parametrize(
    ("slim", "expected"), [(None, "B"), ("plant", "A"), ("goslim_plant", "A"), ("mine.txt", "AB")]
)
def test_slim_has_its_current_terms_below_the_root(ontology, slim, expected):
    terms = select_slim(ontology, slim).terms
    assert ontology.terms.id[terms].tolist() == list(map(make_go_id, expected))


@pytest.mark.parametrize(
    ("slim", "message"), [("yeast", "has goslim_generic, goslim_plant."), ("other.txt", "no term")]
)
def test_unusable_slim_is_rejected(ontology, slim, message):
    with pytest.raises(GraphkitError, match=message):
        select_slim(ontology, slim)


def test_obographs_has_slims_too(tmp_path):
    metadata = {
        "subsets": ["http://purl.obolibrary.org/obo/go#goslim_plant"],
        "basicPropertyValues": [{"pred": "hasOBONamespace", "val": "biological_process"}],
    }
    graph = {"nodes": [{"id": make_go_id("R"), "meta": metadata}]}
    (tmp_path / "go.json").write_text(json.dumps({"graphs": [graph]}))
    slims = read_ontology_file(tmp_path / "go.json").slims
    assert slims.to_numpy().tolist() == [[0, "goslim_plant"]]


def test_slims_survive_storage_and_export(ontology, dataset_name, tmp_path):
    annotations = pd.DataFrame({"protein": ["p"], "term": [make_go_id("B")]})
    (tmp_path / "p.fasta").write_text(">p\nMKVLEDFHIWMKVLEDFHIW\n")
    dataset = gk.load(dataset_name, sequences="p.fasta", annotations=annotations, ontology="go.obo")
    dataset.export("export")
    stored = dataset.run_on_latest_revision(lambda revision: revision._read_and_verify_ontology())
    for copy in stored, read_ontology_file("export/ontology.obo"):
        pd.testing.assert_frame_equal(copy.slims, ontology.slims)
