"""Loading a dataset with references."""

import logging

import pytest

import graphkit as gk
from benchmarks import real_data
from graphkit.errors import GraphkitError
from tests.support.loading import load_in_memory
from tests.support.recipes import format_swissprot_entry, make_organism_files, serve_recipe
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    TAXON_TREE,
    make_gaf_row,
    make_go_id,
    make_homolog,
)

HOMOLOGS_QUERY = """
MATCH (p:Protein {dataset: $dataset})-[h:HOMOLOGOUS]->(q)
RETURN p.id AS id, q.id AS homolog, q.taxon AS taxon, h.identity AS identity
ORDER BY id, h.evalue
"""


def test_taxon_constraints_require_complete_taxonomy(real_data_directory):
    arguments = real_data.DATASETS["pombe"] | {"taxonomy": real_data.TAXONOMY[:3]}

    with pytest.raises(GraphkitError, match="go-taxon-groupings"):
        load_in_memory(**arguments)


def serve_swissprot_and_rat(provider_server, monkeypatch):
    """Serve a Swiss-Prot of three entries, and a rat proteome with a homolog of the first."""
    entries = [
        format_swissprot_entry("P11111", REFERENCE_SEQUENCES[6], ("B", "IDA"), ("C", "IEA")),
        format_swissprot_entry("P22222", REFERENCE_SEQUENCES[60], ("C", "IEA")),
        format_swissprot_entry("P33333", REFERENCE_SEQUENCES[90], ("M", "IMP")),
    ]
    flat_file = "".join(entries).encode()
    gaf_files = [
        make_gaf_row("P11111", "B", paper=42, taxon=9606),
        *(make_gaf_row("P33333", "M", "IMP", paper=paper, taxon=9606) for paper in range(10)),
    ]
    constraints = (
        f"format-version: 1.2\n[Term]\nid: {make_go_id('C')}\n"
        "relationship: RO:0002161 NCBITaxon:2\n"
    )
    tree = f"format-version: 1.2\n{TAXON_TREE}".encode()
    rat_fasta = f">sp|P11111|ONE_X\n{make_homolog(1)}\n".encode()
    rat_files = make_organism_files(10116) | {"sequences": rat_fasta}

    mirror = serve_recipe(provider_server, monkeypatch, "rat", **rat_files)
    serve_recipe(
        provider_server,
        monkeypatch,
        "swissprot",
        mirror=mirror,
        sequences=flat_file,
        annotations=[flat_file, *(gaf_file.encode() for gaf_file in gaf_files)],
        taxonomy=[constraints.encode(), tree, tree + b"\n"],
    )


def test_swissprot_is_downloaded_once_and_used_by_default(
    provider_server, monkeypatch, dataset_name, caplog
):
    serve_swissprot_and_rat(provider_server, monkeypatch)
    try:
        with caplog.at_level(logging.INFO, "graphkit"):
            row = gk.annotate({"new": make_homolog(1)}).iloc[0]
        assert "2 entries have an experimental term" in caplog.text
        assert row.term == make_go_id("B")
        assert (row.homolog_name, row.reference) == ("gP11111", "PMID:42")

        dataset = gk.load(dataset_name, recipe="rat")
        assert dataset.query(HOMOLOGS_QUERY).homolog.tolist() == ["P11111"]
    finally:
        for name in dataset_name, "swissprot":
            if name in gk.datasets().name.tolist():
                gk.drop(name)
