"""Checks on the real human interactome, in memory. They share a module so that it loads once."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import real_data
from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.methods.analysis.complexes import ComplexIndex
from graphkit.methods.analysis.gene_sets import GeneSets
from tests.support.loading import load_in_memory


@pytest.fixture(scope="module")
def human(real_data_directory):
    return load_in_memory(**real_data.DATASETS["human"])


def test_gene_ids_of_other_species_are_unverified(human):
    genes = pd.read_csv(real_data.DATASETS["human"]["ids"], sep="\t", dtype=str)
    coding_ids = set(genes.GeneID[genes.type_of_gene == "protein-coding"])
    is_connected = human.network.degree > 0
    protein_ids = human.proteins.table.id[is_connected]
    is_unverified = human.proteins.is_unverified[is_connected]
    assert not set(protein_ids[is_unverified]) & coding_ids
    assert set(protein_ids[~is_unverified]) <= set(genes.GeneID)


def match_proteins(proteome, names):
    gene_sets = GeneSets.from_annotations(proteome.annotations, proteome.proteins)
    index = ComplexIndex.from_gene_sets(gene_sets, proteome.network.degree > 0)
    proteins = np.array([proteome.proteins.get_index(name) for name in names])
    return index.match_neighborhoods(proteome, proteins).set_axis(names)


def test_unstudied_proteins_sit_with_their_later_published_partners(human):
    matches = match_proteins(human, ["AKIRIN2", "CINP"])
    # AKIRIN2 binds the proteasome to import it, and is no subunit.
    assert {"PSMB2", "PSMB3"} <= set(matches.neighbors["AKIRIN2"].split("|"))
    assert not matches.probability["AKIRIN2"] > 0.3
    assert set(matches.neighbors["CINP"].split("|")[:3]) == {"SPATA5", "SPATA5L1", "C1orf109"}


def test_hubs_name_no_complex_and_only_direct_partners_are_listed(human):
    matches = match_proteins(human, ["C16orf72", "C12orf45"])
    assert set(matches.neighbors["C16orf72"].split("|")) == {"HUWE1", "UNK", "FAM9B", "ELAVL1"}
    assert matches.complex_name.tolist() == ["", ""]


def test_noisy_pull_down_does_not_move_a_subunit_to_the_ribosome(human, real_data_directory):
    hits = pd.read_csv(real_data_directory / "human/opencell-er.csv.gz")[["target", "prey"]]
    index_by_name, _ = human.proteins.resolve_names({*hits.target, *hits.prey}, suggest=False)
    pairs = hits.map(index_by_name.get).dropna().query("target != prey").astype(int)
    screen = pd.DataFrame({"a": pairs.min(axis=1), "b": pairs.max(axis=1)})
    screen = screen.assign(source="screen", publication="", provider=1)
    observations = pd.concat([human.network.observations, screen], ignore_index=True)
    network = ReliabilityEstimator(observations).estimate_reliabilities(human.annotations)

    match = match_proteins(replace(human, network=network), ["EMC9"]).iloc[0]

    assert match.among > 100
    assert match.complex_name == "ER membrane protein complex"
    assert all(name.startswith("EMC") for name in match.neighbors.split("|"))
