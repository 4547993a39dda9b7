"""Output files of predictions can be read by other tools, and record their provenance."""

import json

import networkx as nx
import openpyxl
import pytest
from goatools.anno.gaf_reader import GafReader
from gseapy.parser import read_gmt
from pyarrow import parquet

import graphkit as gk
from graphkit.errors import GraphkitError
from tests.support.parsing import read_file
from tests.support.synthetic_data import make_homolog


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_gaf_and_gmt_are_read_by_goatools_and_gseapy(synthetic_dataset, tmp_path):
    predictions = synthetic_dataset.predict(["G1", "G50"], output=tmp_path / "out.gaf")
    synthetic_dataset.predict(["G1", "G50"], output=tmp_path / "out.gmt")

    associations = GafReader(str(tmp_path / "out.gaf"), prt=None).associations
    gaf_rows = [(row.DB_ID, row.GO_ID, row.Evidence_Code, row.Taxon) for row in associations]
    assert gaf_rows == [(row.protein, row.term, "IEA", [4932]) for row in predictions.itertuples()]
    gene_sets = read_gmt(str(tmp_path / "out.gmt"))
    best_term = predictions.term[0]
    for term in best_term, synthetic_dataset.ontology.get_ancestor_ids(best_term)[-1]:
        assert "G1" in next(genes for label, genes in gene_sets.items() if term in label)


def test_gaf_of_new_sequences_requires_a_taxon(reference_dataset, tmp_path):
    sequences, output = {"N": make_homolog(1)}, tmp_path / "new.gaf"
    with pytest.raises(GraphkitError, match="species"):
        gk.annotate(sequences, reference=reference_dataset, output=output)

    gk.annotate(sequences, reference=reference_dataset, taxon=7227, output=output)

    rows = read_file(output, "annotations")[0].rows
    assert set(zip(rows.object, rows.evidence, strict=True)) == {("N", "IEA")}


def test_graphml_has_the_proteins_their_edges_and_best_predictions(synthetic_dataset, tmp_path):
    neighbors = synthetic_dataset.neighbors("G1", level=1, output=tmp_path / "neighbors.graphml")

    graph = nx.read_graphml(tmp_path / "neighbors.graphml")
    assert set(graph) == {"G1", *neighbors.protein} == {"G1", *graph["G1"]}
    best_row = synthetic_dataset.predict(list(graph), aspect="process", top=1, novel=True).iloc[0]
    node = graph.nodes[best_row.protein]
    assert node["predicted_process"] == best_row.term_name
    assert node["process_score"] == best_row.score

    synthetic_dataset.predict(["G1", neighbors.protein[0]], output=tmp_path / "pair.graphml")
    assert nx.read_graphml(tmp_path / "pair.graphml").number_of_edges() == 1


def test_output_files_record_the_version_options_and_inputs(synthetic_dataset, tmp_path):
    for suffix in "xlsx", "parquet", "html":
        output = tmp_path / f"out.{suffix}"
        predictions = synthetic_dataset.predict("G1", top=2, seed=3, output=output)

    workbook = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [row[2] for row in workbook["Results"].values] == ["term", *predictions.term]
    parquet_metadata = parquet.read_metadata(tmp_path / "out.parquet").metadata[b"graphkit"]
    for provenance in dict(workbook["About"].values), json.loads(parquet_metadata):
        assert (provenance["graphkit"], provenance["seed"]) == (gk.__version__, "3")
        assert provenance["options"] == "proteins = G1; top = 2"
        assert "release toy-1" in provenance["synthetic: ontology ontology"]
    assert "release toy-1" in (tmp_path / "out.html").read_text()
