"""Transferring curated complexes to orthologs."""

from dataclasses import replace

import pandas as pd

from graphkit.loading.ortholog_complexes import drop_changed_subunits, transfer_complexes
from graphkit.model import Sequences
from tests.support.loading import load_in_memory


def test_conserved_complexes_replace_those_of_an_earlier_transfer(make_load_arguments):
    members = {"conserved": "P0 P1 P2", "lost": "P0 P1 P2 P3 P4", "single": "P0 P4"}
    rows = [(name, name, protein) for name, text in members.items() for protein in text.split()]
    complexes = pd.DataFrame(rows, columns=["complex", "complex_name", "protein"])
    source = load_in_memory(**make_load_arguments("P0 P1\nP2 P3\nP3 P4\n"), complexes=complexes)
    proteome = load_in_memory(**make_load_arguments("N0 N1\nN1 N2\n", "N0:B N1:B"))
    orthologs = pd.DataFrame({"query": [0, 1, 2], "target": [0, 1, 1]})

    transferred = transfer_complexes(proteome, source, "old", orthologs)

    assert transferred.protein.tolist() == ["N0", "N1", "N2"]
    assert set(transferred.complex_name) == {"conserved (by orthology to old)"}
    proteome = replace(proteome, complexes=transferred)
    assert len(transfer_complexes(proteome, source, "old", orthologs[:2])) == 2
    assert transfer_complexes(proteome, source, "old", orthologs[:1]) is None


def test_changed_sequence_leaves_only_its_transferred_complexes(make_load_arguments):
    names = ["curated", "conserved (by orthology to old)"]
    complexes = pd.DataFrame({"protein": ["N0", "N0", "N1", "N1"], "complex_name": names * 2})
    base = load_in_memory(**make_load_arguments("N0 N1\n", "N0:B N1:B"))
    base = replace(base, sequences=Sequences.from_strings(["MKV", "MAL"]), complexes=complexes)
    proteome = replace(base, sequences=Sequences.from_strings(["MAL", "MAL"]))

    rows = drop_changed_subunits(proteome, base)

    assert rows.to_numpy().tolist() == [["N0", names[0]], ["N1", names[0]], ["N1", names[1]]]
