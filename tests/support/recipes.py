"""Synthetic provider files, served at the URLs of the shipped recipes."""

import io
import secrets
import zipfile

from benchmarks import real_data
from graphkit.loading.recipes import Recipe
from tests.support.format_examples import COMPLEX_PORTAL_HEADER
from tests.support.synthetic_data import ONTOLOGY, make_gaf_row, make_gene_info, make_go_id

TAXON_BY_ORGANISM = dict(
    zip(real_data.ORGANISMS, [559292, 7227, 6239, 3702, 10116, 10090, 9606], strict=True)
)


def make_zip_archive(**members):
    """Return the bytes of a zip file that has `members`, by name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def serve_recipe(server, monkeypatch, recipe, taxon=None, mirror=None, **files):
    """Serve `files`, by role, at a shipped recipe's URLs on the mock `server`.

    Returns:
        The mirror's path on the server. Pass it as `mirror` to serve a second recipe there.
    """
    mirror = mirror or f"/{secrets.token_hex(4)}"
    monkeypatch.setenv("GRAPHKIT_DATA_MIRROR", server.url + mirror)
    entries = Recipe.from_file(recipe, taxon).files
    for role, contents in files.items():
        content_list = contents if isinstance(contents, list) else [contents]
        for entry, content in zip(entries[role], content_list, strict=True):
            server.files[mirror + entry.location.partition("https:/")[2]] = content
    return mirror


def make_organism_files(taxon):
    """Return the files of an organism's recipe, by role: two genes and one interaction."""
    biogrid_row = "1 11 22 1 2 - - ONE TWO - - Y2H physical - PUBMED:1 {0} {0} Low".replace(
        " ", "\t"
    )
    biogrid_members = {
        f"BIOGRID-ORGANISM-{organism}-5.0.1.tab3.txt": biogrid_row.format(organism_taxon)
        for organism, organism_taxon in TAXON_BY_ORGANISM.items()
    }
    return {
        "ontology": ONTOLOGY.encode(),
        "annotations": make_gaf_row("S1", "B", symbol="ONE", taxon=taxon).encode(),
        "network": make_zip_archive(**biogrid_members),
        "ids": [
            make_gene_info((11, "ONE", "-"), (22, "TWO", "-"), taxon=taxon).encode(),
            b"P11111\tGeneID\t11\n",
        ],
        # The header's symbol is wrong, so only the accession maps it to gene 11.
        "sequences": b">sp|P11111|ONE_X GN=TWO\nMKV\n",
        "complexes": f"{COMPLEX_PORTAL_HEADER}CPX-1\tA dimer\tP11111(2)\n".encode(),
    }


def format_swissprot_entry(accession, residues, *terms, taxon=9606, cross_references=()):
    """Return a Swiss-Prot flat-file entry for up to 200 `residues` and (term, evidence) pairs."""
    lines = [
        f"ID   {accession}_HUMAN             Reviewed;         {len(residues)} AA.",
        f"AC   {accession}; Q00000;",
        "DT   18-JUN-2025, entry version 9.",
        "DE   RecName: Full=A protein {ECO:0000305};",
        f"GN   Name=g{accession} {{ECO:0000303}}; Synonyms=x;",
        "OS   Homo sapiens (Human).",
        f"OX   NCBI_TaxID={taxon};",
        *(f"DR   GO; {make_go_id(term)}; P:a term; {code}:UniProtKB." for term, code in terms),
        *(f"DR   {cross_reference}; Name." for cross_reference in cross_references),
        f"SQ   SEQUENCE   {len(residues)} AA;  1 MW;  0 CRC64;",
        *(
            f"     {residues[start : start + 10]} {residues[start + 10 : start + 20]}"
            for start in range(0, 200, 20)
        ),
    ]
    return "\n".join(lines) + "\n//\n"
