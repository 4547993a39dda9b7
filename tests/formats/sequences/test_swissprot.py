"""What a reference keeps of Swiss-Prot's flat file."""

import re
from unittest.mock import Mock

import numpy as np
import pytest

from graphkit.formats.ontology.taxonomy import format_taxonomy_obo
from graphkit.formats.sequences import swissprot
from tests.support.loading import get_term_ids, load_in_memory
from tests.support.recipes import format_swissprot_entry
from tests.support.synthetic_data import ONTOLOGY, make_go_id, make_homolog


@pytest.fixture
def load_entries(write_file):
    """A function that loads flat-file entries, beside one of a second species."""

    def load_entries(*entries, roles=("sequences", "annotations")):
        yeast_entry = format_swissprot_entry("P99999", make_homolog(9), ("C", "IDA"), taxon=4932)
        path = write_file("uniprot_sprot.dat", "".join(entries) + yeast_entry)
        return load_in_memory(ontology=write_file("go.obo", ONTOLOGY), **dict.fromkeys(roles, path))

    return load_entries


@pytest.mark.parametrize(
    ("terms", "expected_inferred"),
    [
        pytest.param("A:IDA B:IEA M:ISS", "B:IEA M:ISS", id="new terms"),
        pytest.param("B:IDA B:IBA A:IEA", "", id="implied by an experiment"),
        pytest.param("C:IDA A:IBA B:IEA", "B:IEA", id="implied by a more specific term"),
        pytest.param("C:IDA B:IEA B:ISO", "B:ISO", id="curated before electronic"),
        pytest.param("C:IDA F:IEA M:ND", "", id="root and no data"),
    ],
)
def test_inferred_terms_are_stored_once_and_are_not_labels(load_entries, terms, expected_inferred):
    pairs = [term.split(":") for term in terms.split()]

    proteome = load_entries(format_swissprot_entry("P11111", make_homolog(1), *pairs))

    rows = proteome.annotations.rows
    rows = rows[rows.evidence != "IDA"]
    stored = zip(proteome.ontology.terms.id.iloc[rows.term], rows.evidence, strict=True)
    expected_pairs = (term.split(":") for term in expected_inferred.split())
    assert sorted(stored) == sorted((make_go_id(term), code) for term, code in expected_pairs)
    expected_labels = {"A": "A", "B": "AB", "C": "C"}[pairs[0][0]]
    assert get_term_ids(proteome, "P11111") == set(map(make_go_id, expected_labels))


def test_entry_without_an_experimental_term_is_dropped(load_entries):
    proteome = load_entries(
        format_swissprot_entry("P11111", make_homolog(1), ("B", "IDA")),
        format_swissprot_entry("P22222", make_homolog(2), ("B", "IEA")),
    )

    assert proteome.proteins.table.id.tolist() == ["P11111", "P99999"]


def test_domains_come_from_cross_references_in_the_same_pass(load_entries, monkeypatch):
    parse_file = Mock(wraps=swissprot._parse_file)
    monkeypatch.setattr(swissprot, "_parse_file", parse_file)
    cross_references = ["InterPro; IPR000719", "Pfam; PF00069", "PDB; 1ABC"]
    entries = [
        format_swissprot_entry(
            "P11111", make_homolog(1), ("B", "IDA"), cross_references=cross_references
        ),
        format_swissprot_entry("P22222", make_homolog(2), cross_references=["InterPro; IPR000001"]),
    ]

    domains = load_entries(*entries, roles=["sequences", "annotations", "domains"]).domains

    assert domains.names == ["IPR000719", "PF00069"]
    assert domains.matrix.toarray().tolist() == [[True, True], [False, False]]
    assert parse_file.call_count == 1


def test_ec_numbers_come_from_the_names_of_the_protein_and_its_domains(load_entries):
    names = (
        "DE            EC=1.5.1.3 {ECO:0000269|PubMed:1};\nDE   Includes:\n"
        "DE     RecName: Full=Synthase;\nDE              EC=2.1.1.-;\n"
    )
    entry = format_swissprot_entry("P11111", make_homolog(1), ("B", "IDA"))
    entry = re.sub("(?m)^(DE .*\n)", rf"\1{names}", entry, count=1)

    proteome = load_entries(entry, roles=["sequences", "annotations", "enzymes"])

    assert proteome.enzymes.to_numpy().tolist() == [[0, "1.5.1.3"], [0, "2.1.1.-"]]


def test_lineage_lines_give_the_major_clade_of_each_species(
    load_entries, make_load_arguments, write_file
):
    lineages = {
        3888: "Eukaryota; Viridiplantae; Streptophyta;\nOC   Pisum.",
        5811: "Eukaryota; Sar; Alveolata.",
        10665: "Viruses; Duplodnaviria.",
    }
    entries = [
        format_swissprot_entry(f"P{taxon:05}", make_homolog(1), ("B", "IDA"), taxon=taxon).replace(
            "OX   ", f"OC   {lineage}\nOX   "
        )
        for taxon, lineage in lineages.items()
    ]

    taxonomy = load_entries(*entries).taxonomy
    exported = write_file("taxonomy.obo", "".join(format_taxonomy_obo(taxonomy.rows)))
    reloaded = load_in_memory(**make_load_arguments(), taxonomy=exported).taxonomy

    taxa = np.array([*lineages, 4932])
    assert taxonomy.find_major_clades(taxa).tolist() == [33090, 2759, 10239, 0]
    assert reloaded.find_major_clades(taxa).tolist() == [33090, 2759, 10239, 0]
    assert not taxonomy.get_lineage(3888)
