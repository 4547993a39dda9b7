"""The records of one gene become one protein, and two genes are never merged."""

import pytest

from graphkit.store.auxiliary_tables import extract_tables
from tests.support.loading import get_edge_names, get_term_ids, load_in_memory
from tests.support.synthetic_data import make_gaf_row, make_gene_info, make_go_id

TERM_A, TERM_B, TERM_C = map(make_go_id, "ABC")


def make_mitab_row(id_a, id_b, alternative_ids_a="-"):
    cells = [id_a, id_b, alternative_ids_a, "-", "-", "-", 'psi-mi:"MI:0018"(two hybrid)', "-"]
    return "\t".join([*cells, "pubmed:1", "taxid:4932", "taxid:4932", "-", "-", "-", "-"]) + "\n"


def list_term_ids(proteome):
    """Return the labels of each protein, in the order of their ids."""
    return [get_term_ids(proteome, protein_id) for protein_id in proteome.proteins.table.id]


def list_sequences(proteome):
    return extract_tables(proteome)["sequences"].values.tolist()


def test_accessions_of_one_gene_become_one_protein(make_load_arguments, write_file):
    annotations = (
        make_gaf_row("P12345", "B", symbol="ONE")
        + make_gaf_row("Q12345-2", "C", symbol="ONE")
        + make_gaf_row("O11111", "A", symbol="OLD")
    )
    ids = write_file("ids", make_gene_info((1, "ONE", "-"), (2, "TWO", "OLD")))

    proteome = load_in_memory(**make_load_arguments("1 2\n", annotations), ids=ids)

    assert proteome.proteins.table[["id", "name"]].values.tolist() == [["1", "ONE"], ["2", "TWO"]]
    assert get_term_ids(proteome, "Q12345") == {TERM_A, TERM_B, TERM_C}
    assert get_term_ids(proteome, "2") == {TERM_A}


def test_shared_synonym_is_ambiguous_and_merges_nothing(make_load_arguments):
    annotations = make_gaf_row("S1", "B", symbol="ONE", synonyms="both|TWO")
    annotations += make_gaf_row("S2", "C", symbol="TWO", synonyms="both")

    proteome = load_in_memory(**make_load_arguments("ONE TWO\nboth ONE\nS1 S2\n", annotations))

    assert get_edge_names(proteome) == {"ONE-TWO", "ONE-both"}
    assert proteome.proteins.table.mapping.tolist() == ["joined", "joined", "ambiguous"]
    assert get_term_ids(proteome, "TWO") == {TERM_C}


def test_symbol_match_excludes_a_synonym_match_of_the_same_gene(make_load_arguments, write_file):
    annotations = make_gaf_row("P11111", "B", symbol="ONE") + make_gaf_row(
        "P22222", "C", symbol="OTHER"
    )
    ids = write_file("ids", make_gene_info((1, "ONE", "OTHER"), (2, "TWO", "-")))

    proteome = load_in_memory(**make_load_arguments("1 2\n", annotations), ids=ids)

    assert get_term_ids(proteome, "1") == {TERM_A, TERM_B}


def test_loci_keep_genes_with_one_symbol_distinct(make_load_arguments):
    annotations = (
        make_gaf_row("P11111", "B", symbol="PAP1", synonyms="At1g00010")
        + make_gaf_row("P22222", "C", symbol="PAP1", synonyms="At2g00020")
        + make_gaf_row("P33333", "A", symbol="H4", synonyms="At3g00030|At4g00040")
    )
    network = "AT1G00010 AT2G00020\nAT3G00030 AT4G00040\nAT5G00050 AT1G00010"

    proteome = load_in_memory(**make_load_arguments(network, annotations))

    assert list_term_ids(proteome) == [{TERM_A, TERM_B}, {TERM_C}, {TERM_A}, {TERM_A}, set()]


def test_fly_symbols_are_case_sensitive_and_may_look_like_missing_values(make_load_arguments):
    annotations = "".join(
        make_gaf_row(f"FBgn{index}", term, symbol=symbol, taxon=7227)
        for index, (symbol, term) in enumerate({"nan": "B", "na": "C", "dl": "A"}.items())
    )

    proteome = load_in_memory(**make_load_arguments("nan\tna\nDl\tdl\n", annotations))

    assert get_edge_names(proteome) == {"na-nan", "Dl-dl"}
    assert [get_term_ids(proteome, symbol) for symbol in ("na", "dl", "Dl")] == [
        {TERM_C},
        {TERM_A},
        set(),
    ]


def test_only_uniprot_accessions_lose_their_suffix(make_load_arguments):
    network = "YAL034W-A YAL034W\nP12345-2 P12345-PRO_01\nP12345 P1\n"

    proteome = load_in_memory(**make_load_arguments(network))

    assert get_edge_names(proteome) == {"YAL034W-YAL034W-A", "P1-P12345"}


def test_numeric_ids_of_different_databases_never_match(make_load_arguments, write_file):
    network = make_mitab_row("entrez gene/locuslink:11", "biogrid:11")
    network += make_mitab_row("biogrid:12", "entrez gene/locuslink:11", "entrez gene/locuslink:22")
    ids = write_file("ids", make_gene_info((11, "ONE", "-"), (22, "TWO", "-")))

    proteome = load_in_memory(**make_load_arguments(network, "ONE:B TWO:C"), ids=ids)

    assert get_edge_names(proteome) == {"11-biogrid:11", "11-22"}
    assert proteome.proteins.table.mapping.tolist() == ["joined", "joined", "unmapped"]


@pytest.mark.parametrize(
    "id_table",
    [
        "Gene stable ID,Gene name,UniProtKB/Swiss-Prot ID\n"
        "ENSG00000000001,,P11111\nENSG00000000002,TWO,\n",
        "ENSG00000000001.4\tP11111\nENSG00000000002\tTWO\n",
        "P11111\tEnsembl\tENSG00000000001.4\nP22222\tEnsembl\tENSG00000000002\n",
        "#string_protein_id\talias\tsource\n"
        "4932.X\tENSG00000000001\tEnsembl_gene\n"
        "4932.X\tP11111\tUniProt_AC\n"
        "4932.X\t1ABC\tUniProt_DR_PDB\n"
        "4932.Y\tENSG00000000002\tEnsembl_gene\n"
        "4932.Y\tTWO\tUniProt_GN_Name\n"
        "4932.Y\t1ABC\tUniProt_DR_PDB\n",
    ],
    ids=["BioMart", "no header", "UniProt idmapping", "STRING aliases"],
)
def test_id_table_links_the_network_to_the_annotations(make_load_arguments, write_file, id_table):
    annotations = make_gaf_row("P11111", "A", symbol="ONE") + make_gaf_row(
        "P22222", "C", symbol="TWO"
    )
    arguments = make_load_arguments("ENSG00000000001 ENSG00000000002\n", annotations)

    proteome = load_in_memory(**arguments, ids=write_file("ids", id_table))

    assert list_term_ids(proteome) == [{TERM_A}, {TERM_C}]


def test_gpad_is_linked_through_gpi_and_eco_files(make_load_arguments, write_file):
    gpad = "".join(
        f"DB:{key}\t{negation}\tRO:1\t{term}\tPMID:1\t{eco_class}\t\t\t2020-01-01\tDB\t\t\n"
        for key, negation, term, eco_class in [
            ("S1", "", TERM_A, "ECO:0000314"),
            ("S1", "NOT", TERM_C, "ECO:0000314"),
            ("S2", "", TERM_C, "ECO:0001225"),
        ]
    )
    gpi = "".join(
        f"DB:S{index}\tP{index}\tname\t\tPR:000000001\tNCBITaxon:4932\t\t\t\t\t\n"
        for index in (1, 2)
    )
    paths = [
        write_file("a.gpad", gpad),
        write_file("a.gpi", gpi),
        write_file("eco.txt", "ECO:0001225\tIMP\t\n"),
    ]

    proteome = load_in_memory(**make_load_arguments() | {"annotations": paths})

    assert [get_term_ids(proteome, id_) for id_ in ("P1", "P2")] == [{TERM_A}, {TERM_C}]


@pytest.mark.parametrize(
    "header",
    [
        "ENSP00000000001.2 pep chromosome:GRCh38:1:1:9:1 gene:ENSG00000000001.7 gene_symbol:X",
        "ENSP00000000001.2|ENST00000000001.1|ENSG00000000001.7|-|-|X-201|X|3",
        "NP_000001.1 X [organism=Homo sapiens] [GeneID=11] [isoform=1]",
        "lcl|NC_1.1_prot_NP_1.1_1 [gene=ONE] [db_xref=GeneID:11]",
        "4932.ENSG00000000001",
        "sp|Q99999-2|X_YEAST Isoform 2 OX=559292 GN=ONE",
    ],
)
def test_sequence_is_linked_to_the_gene_in_its_header(make_load_arguments, write_file, header):
    ids = write_file(
        "ids", "GeneID,Symbol,Ensembl\n11,ONE,ENSG00000000001\n22,TWO,ENSG00000000002\n"
    )
    other_species_record = ">sp|P99999|Y_MOUSE OX=10090 GN=Two\nMKA\n"
    fasta = write_file("proteins.fa", f">{header}\nMKV\n{other_species_record}")

    proteome = load_in_memory(**make_load_arguments("11 22\n", "ONE:A"), ids=ids, sequences=fasta)

    assert list_sequences(proteome) == [["11", "MKV"]]


def test_gene_keeps_its_longest_isoform(get_case_arguments):
    arguments = get_case_arguments("wormbase-isoform-fasta", sequences="wormpep.fa")
    expected = {}
    for record in arguments["sequences"].read_text().split(">")[1:]:
        header, *lines = record.splitlines()
        gene = header.split("gene=")[1].split()[0]
        expected[gene] = max(expected.get(gene, ""), "".join(lines), key=len)

    proteome = load_in_memory(**arguments)

    assert len(proteome.proteins) == 6
    assert dict(list_sequences(proteome)) == expected


def test_symbol_of_two_arabidopsis_genes_links_only_by_accession(make_load_arguments, write_file):
    annotations = make_gaf_row("AT4G36290", "A", symbol="CRT1", taxon=3702)
    annotations += make_gaf_row("AT1G56340", "C", symbol="CRT1a", synonyms="CRT1", taxon=3702)
    arguments = make_load_arguments("AT4G36290 AT1G56340\nAT1G56340 AT1G00010\n", annotations)
    arguments["sequences"] = write_file(
        "proteins.fa", ">sp|O04151|CALR1_ARATH GN=CRT1\nMKV\n>AT1G00010.1\nMA\n"
    )
    ids = write_file("ids", "O04151\tGene_Name\tCRT1\nO04151\tGene_OrderedLocusName\tAt1g56340\n")

    without_ids, with_ids = load_in_memory(**arguments), load_in_memory(**arguments, ids=ids)

    assert list_sequences(without_ids) == [["AT1G00010", "MA"]]
    assert list_sequences(with_ids) == [["AT1G00010", "MA"], ["AT1G56340", "MKV"]]
