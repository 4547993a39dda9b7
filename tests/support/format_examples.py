"""A small synthetic file in each input format, about the proteins P1 to P9."""

import json
from dataclasses import dataclass

from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf_row,
    make_gene_info,
    make_go_id,
    make_sequence_families,
)

RECORD_COUNT = 8
COMPLEX_PORTAL_HEADER = (
    "#Complex ac\tRecommended name\tIdentifiers (and stoichiometry) of molecules in complex\n"
)
_TERM = make_go_id("B")
_SEQUENCES = make_sequence_families(RECORD_COUNT + 1, 1)


@dataclass(frozen=True)
class FormatExample:
    """A file's text, the role to parse it in, and the row and gene counts of the result.

    For an ontology, `row_count` is the number of terms.
    """

    role: str
    text: str
    row_count: int = RECORD_COUNT
    gene_count: int = RECORD_COUNT
    file_name: str = "input"


def make_mitab_row(protein_a="P1", protein_b="P2", interaction_type="0915"):
    """Return one line of MITAB 2.5. `interaction_type` is the number of a PSI-MI term."""
    return (
        f'x:{protein_a}\tx:{protein_b}\t-\t-\t-\t-\tpsi-mi:"MI:0018"(two hybrid)\t-\tpubmed:1\t'
        f'taxid:4932\ttaxid:4932\tpsi-mi:"MI:{interaction_type}"(x)\t-\t-\t-\n'
    )


def make_biogrid_row(gene_a, gene_b, throughput="Low Throughput"):
    """Return one line of TAB2 for two Entrez ids, whose symbols are `P<id>`."""
    return (
        f"1\t{gene_a}\t{gene_b}\t{gene_a}\t{gene_b}\t-\t-\tP{gene_a}\tP{gene_b}\t-\t-\tTwo-hybrid\t"
        f"physical\tAuthor (2020)\t1\t9606\t9606\t{throughput}\n"
    )


def _join_records(format_record, header=""):
    """Return `header` and the text of the records numbered from 1."""
    return header + "".join(map(format_record, range(1, RECORD_COUNT + 1)))


def _make_network(format_record, header=""):
    """Return the example of a chain in which record `n` links P`n` to the next protein."""
    return FormatExample(
        "network", _join_records(format_record, header), gene_count=RECORD_COUNT + 1
    )


def _make_ids(format_record, header=""):
    return FormatExample("ids", _join_records(format_record, header), row_count=0)


def _format_swissprot_entry(index):
    return (
        f"ID   P{index}_YEAST   Reviewed;   200 AA.\nAC   Q0000{index};\n"
        f"OX   NCBI_TaxID=4932;\nDR   GO; {_TERM}; P:term B; IDA:SGD.\n"
        f"SQ   SEQUENCE   200 AA;\n     {_SEQUENCES[index]}\n//\n"
    )


def _format_obographs():
    namespace = {"pred": "oboInOwl#hasOBONamespace", "val": "biological_process"}
    iris = [f"http://purl.obolibrary.org/obo/GO_000000{index}" for index in range(RECORD_COUNT)]
    nodes = [
        {"id": iri, "lbl": "a term", "meta": {"basicPropertyValues": [namespace]}} for iri in iris
    ]
    edges = [{"sub": iri, "pred": "is_a", "obj": iris[0]} for iri in iris[1:]]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}, indent=1)


# By the keys of `FORMATS`. A `gene-list` is an `id-table` that graphkit exported.
FORMAT_EXAMPLES = {
    "obo": FormatExample("ontology", ONTOLOGY, row_count=6, gene_count=0),
    "interologs": FormatExample(
        "interologs",
        _join_records(
            lambda n: f"P{n}\tP{n + 1}\tinterologs: yeast\t{n}\t0.5\tA + B [Y1 + Y2]\n",
            "protein_a\tprotein_b\tsource\tpublication\treliability\torigin\n",
        ),
        gene_count=RECORD_COUNT + 1,
    ),
    "obographs": FormatExample("ontology", _format_obographs(), gene_count=0),
    "taxon-table": FormatExample(
        "taxonomy",
        _join_records(lambda n: f"{make_go_id(n)}\tNCBITaxon:2\n", "defined_class\ttaxon\n"),
        gene_count=0,
        file_name="only_in_taxon.tsv",
    ),
    "interpro2go": FormatExample(
        "interpro",
        _join_records(lambda n: f"InterPro:IPR00000{n} A domain > GO:term B ; {_TERM}\n"),
        gene_count=0,
    ),
    "interpro-tree": FormatExample(
        "interpro",
        _join_records(lambda n: f"--IPR00000{n}::A child::\n", "IPR000100::A parent::\n"),
        gene_count=0,
    ),
    "fasta": FormatExample("sequences", _join_records(lambda n: f">P{n}\n{_SEQUENCES[n]}\n")),
    "swissprot": FormatExample("sequences", _join_records(_format_swissprot_entry)),
    "gaf": FormatExample(
        "annotations", _join_records(lambda n: make_gaf_row(f"P{n}", "B"), "!gaf-version: 2.1\n")
    ),
    "gpad": FormatExample(
        "annotations",
        _join_records(
            lambda n: f"DB\tP{n}\tinvolved_in\t{_TERM}\tPMID:1\tECO:0000314\t\t\t20200101\tDB\n"
        ),
    ),
    "eco": FormatExample(
        "annotations", _join_records(lambda n: f"ECO:000100{n}\tIDA\n"), gene_count=0
    ),
    "gene2go": FormatExample(
        "annotations", _join_records(lambda n: f"4932\t{n}\t{_TERM}\tIDA\t-\tterm B\t1\tProcess\n")
    ),
    "gmt": FormatExample(
        "annotations",
        _join_records(lambda n: f"{make_go_id(n)}\ta set\tP{n}\tP9\n"),
        row_count=2 * RECORD_COUNT,
        gene_count=RECORD_COUNT + 1,
        file_name="sets.gmt",
    ),
    "term-table": FormatExample(
        "annotations", _join_records(lambda n: f"P{n}\t{_TERM}\n", "protein\tterm\n")
    ),
    "mitab": _make_network(lambda n: make_mitab_row(f"P{n}", f"P{n + 1}")),
    "biogrid": _make_network(lambda n: make_biogrid_row(n, n + 1)),
    "string": _make_network(
        lambda n: f"4932.P{n} 4932.P{n + 1} 900 900\n",
        "protein1 protein2 experimental combined_score\n",
    ),
    "sif": _make_network(lambda n: f"P{n}\tpp\tP{n + 1}\n"),
    "edge-list": _make_network(lambda n: f"P{n}\tP{n + 1}\t0.5\n", "protein_a\tprotein_b\tscore\n"),
    "gpi": _make_ids(lambda n: f"DB:S{n}\tP{n}\t\t\tprotein\tNCBITaxon:4932\n"),
    "string-names": _make_ids(
        lambda n: f"4932.Y{n}\tP{n}\t200\ta protein\n",
        "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n",
    ),
    "gene-info": _make_ids(lambda n: make_gene_info((n, f"P{n}", "-"))),
    "sgd-features": _make_ids(
        lambda n: f"S00000000{n}\tORF\tVerified\tYAL00{n}C\tP{n}" + "\t" * 11 + "a protein\n"
    ),
    "idmapping": _make_ids(lambda n: f"Q0000{n}\tGene_Name\tP{n}\nQ0000{n}\tNCBI_TaxID\t4932\n"),
    "id-table": _make_ids(lambda n: f"{n}\tP{n}\n", "GeneID\tSymbol\n"),
    "blast": FormatExample(
        "homology",
        _join_records(lambda n: f"P{n}\tP{n + 1}\t50.0\t100\t50\t0\t1\t100\t1\t100\t1e-{n}0\t99\n"),
        gene_count=RECORD_COUNT + 1,
    ),
    "embeddings": FormatExample("embeddings", _join_records(lambda n: f"P{n}\t0.{n}\t-1.5\t2.5\n")),
    "matrix": FormatExample(
        "profiles", _join_records(lambda n: f"P{n}\t0.{n}\t-1.5\tNA\n", "gene\tS1\tS2\tS3\n")
    ),
    "complex-portal": FormatExample(
        "complexes",
        _join_records(lambda n: f"CPX-{n}\tA complex\tQ0000{n}(2)\n", COMPLEX_PORTAL_HEADER),
    ),
    "complex-table": FormatExample(
        "complexes",
        _join_records(lambda n: f"C1\tA complex\tP{n}\n", "complex\tcomplex_name\tprotein\n"),
    ),
    "enzyme": FormatExample(
        "enzymes", _join_records(lambda n: f"ID   1.1.1.{n}\nDR   Q0000{n}, P{n}_YEAST ;\n//\n")
    ),
    "ec-table": FormatExample(
        "enzymes", _join_records(lambda n: f"P{n}\t1.1.1.{n}\n", "protein\tec\n")
    ),
    "domains": FormatExample(
        "domains", _join_records(lambda n: f"P{n}\tPF0000{n}\n", "protein\tdomain\n")
    ),
}
