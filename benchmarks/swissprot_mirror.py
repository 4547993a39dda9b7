"""A local mirror of the `swissprot` recipe's files, at the size that the providers serve.

The flat file is synthetic, in the layout of real entries. Its 82,404 entries with experimental
terms have CAFA6's sequences, headers and terms, and the inferred terms and domains of Swiss-Prot
2023. The other entries repeat those sequences under new accessions, with only inferred terms.
"""

import gzip
import re
import shutil
import textwrap
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA_DIRECTORY, GO_2026, TAXONOMY
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.ontology import taxonomy
from graphkit.loading.parse import parse_files
from graphkit.loading.recipes import Recipe
from graphkit.model.annotations import EXPERIMENTAL_CODES

ENTRY_COUNT = 575_000
# With this many references, features and cross-references, the file has about 4 GB.
_STUDIED_BLOCK_COUNT, _UNSTUDIED_BLOCK_COUNT = 23, 6
FLAT_FILE = "ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete/uniprot_sprot.dat.gz"  # noqa: E501
GAF = "current.geneontology.org/annotations/gaf/{}-uniprot.gaf.gz"
_REAL_GAFS = {
    "HUMAN": "human/goa-2019-01",
    "MOUSE": "mouse/goa-2019-01",
    "RAT": "rat/goa-2019-01",
    "DANRE": "zebrafish/goa-2026-07",
    "DROME": "fly/goa-2019-01",
    "CAEEL": "worm/wb-2017",
    "ARATH": "arabidopsis/goa-2019-01",
    "YEAST": "yeast/sgd-2025-01",
    "SCHPO": "fungi/pombase-2017",
}
_DERIVED_GAFS = {"DICDI": "44689", "ECOLI": "83333"}  # the real data has no GAF of these
_HEADER = r">sp\|(\w+)\|(\S+) (.*?) OS=(.*?) OX=([0-9]+)(?: GN=(\S+))?.*\n([^>]*)"
_BLOCK = """\
RN   [{index}]
RP   NUCLEOTIDE SEQUENCE [LARGE SCALE GENOMIC DNA], FUNCTION, AND SUBUNIT.
RX   PubMed={a}; DOI=10.1000/{b};
RA   Author A.{c}, Author B., Author C., Author D., Author E., Author F.;
RT   "A synthetic title of the usual length for a paper about a protein.";
RL   J. Synth. Biol. {c}:{d}-{e}(2004).
CC   -!- FUNCTION: A synthetic comment on what it does (PubMed:{a}).
CC       {{ECO:0000269|PubMed:{a}}}.
DR   EMBL; AK{b}; BAG{f}.1; -; mRNA.
DR   RefSeq; NP_{a}.1; NM_{b}.2.
FT   REGION          {c}..{d}
FT                   /evidence="ECO:0000256|SAM:MobiDB-lite"
"""


def build_mirror(directory: Path) -> None:
    """Write each of the recipe's files to `directory/HOST/PATH`."""

    def prepare_path(url: str) -> Path:
        path = directory / url.removeprefix("https://")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    with gzip.open(DATA_DIRECTORY / "cafa6/train_sequences.fasta.gz", "rt") as file:
        proteins = re.findall(_HEADER, file.read())
    terms = _read_terms()
    _write_flat_file(prepare_path(FLAT_FILE), proteins, terms)
    for code, name in _REAL_GAFS.items():
        shutil.copy(DATA_DIRECTORY / f"{name}.gaf.gz", prepare_path(GAF.format(code)))
    for code, taxon in _DERIVED_GAFS.items():
        accessions = [protein[0] for protein in proteins if protein[4] == taxon]
        rows = terms[terms.accession.isin(accessions)].itertuples()
        lines = (
            f"UniProtKB\t{row.accession}\t{row.accession}\t\t{row.term}\tPMID:{row.Index}\t"
            f"{row.evidence}\t\tP\t\t\tprotein\ttaxon:{taxon}\t20250101\tUniProt\t\t\n"
            for row in rows
        )
        prepare_path(GAF.format(code)).write_bytes(gzip.compress("".join(lines).encode()))
    shutil.copy(GO_2026, prepare_path("purl.obolibrary.org/obo/go/go-basic.obo"))
    only_in, never_in, tree, groupings = TAXONOMY
    parts = parse_files("taxonomy", [only_in, never_in], ReadOptions())
    constraints = taxonomy.format_taxonomy_obo(pd.concat(part.content.rows for part in parts))
    for url in (file.location for file in Recipe.from_file("swissprot", None).files["taxonomy"]):
        if "constraints" in url:
            prepare_path(url).write_text("format-version: 1.2\n" + "".join(constraints))
        else:
            shutil.copy(groupings if "groupings" in url else tree, prepare_path(url))


def _read_terms() -> pd.DataFrame:
    """Return CAFA6's terms with their codes of 2023 or else EXP, and the inferred terms of 2023."""
    terms_2023 = pd.read_csv(DATA_DIRECTORY / "swissprot-2023/terms.tsv.gz", sep="\t")
    is_experimental = terms_2023.evidence.isin(EXPERIMENTAL_CODES)
    current = pd.read_csv(
        DATA_DIRECTORY / "cafa6/train_terms.tsv.gz", sep="\t", usecols=["EntryID", "term"]
    )
    current = current.rename(columns={"EntryID": "accession"})
    current = current.merge(terms_2023[is_experimental], how="left").fillna({"evidence": "EXP"})
    terms = pd.concat([current, terms_2023[~is_experimental]])
    return terms.drop_duplicates(["accession", "term"], ignore_index=True)


def _write_flat_file(path: Path, proteins: list[tuple[str, ...]], terms: pd.DataFrame) -> None:
    def join_lines(accessions: pd.Series, lines: pd.Series) -> dict[str, str]:
        return lines.groupby(accessions).agg("".join).to_dict()

    lines = "DR   GO; " + terms.term + "; P:name of the term; " + terms.evidence + ":UniProtKB.\n"
    is_inferred = ~terms.evidence.isin(EXPERIMENTAL_CODES)
    all_terms = join_lines(terms.accession, lines)
    inferred_terms = join_lines(terms.accession[is_inferred], lines[is_inferred])
    table = pd.read_csv(DATA_DIRECTORY / "swissprot-2023/domains.tsv.gz", sep="\t")
    domains = join_lines(table.accession, "DR   InterPro; " + table.interpro + "; Name.\n")
    rng = np.random.default_rng(0)
    with gzip.open(path, "wt", compresslevel=4) as file:
        for index in rng.permutation(ENTRY_COUNT).tolist():
            protein = proteins[index % len(proteins)]
            is_studied = index < len(proteins)
            block_count = _STUDIED_BLOCK_COUNT if is_studied else _UNSTUDIED_BLOCK_COUNT
            go_lines = (all_terms if is_studied else inferred_terms).get(protein[0], "")
            body = _format_blocks(rng, block_count) + go_lines + domains.get(protein[0], "")
            suffix = f"{index % 1000:03}Z{index // 1000:03}"
            accessions = f"{protein[0] if is_studied else f'A0Z{suffix}'}; B0Z{suffix};"
            file.write(_format_entry(protein, accessions, body))


def _format_blocks(rng: np.random.Generator, block_count: int) -> str:
    return "".join(
        _BLOCK.format(index=index, a=a, b=b, c=a % 97, d=b % 997, e=c % 997, f=c)
        for index, (a, b, c) in enumerate(rng.integers(10**6, 10**7, (block_count, 3)).tolist())
    )


def _format_entry(protein: tuple[str, ...], accessions: str, body: str) -> str:
    _, name, description, organism, taxon, gene, text = protein
    residues = text.replace("\n", "")
    groups = [residues[start : start + 10] for start in range(0, len(residues), 10)]
    lines = [
        f"ID   {name:<23} Reviewed; {len(residues):>11} AA.",
        f"AC   {accessions}",
        "DT   04-APR-2006, integrated into UniProtKB/Swiss-Prot.",
        "DT   18-JUN-2025, entry version 100.",
        f"DE   RecName: Full={description} {{ECO:0000305}};",
        *([f"GN   Name={gene} {{ECO:0000303|PubMed:1,", "GN   ECO:0000305};"] if gene else []),
        *(f"OS   {line}" for line in textwrap.wrap(f"{organism}.", 75)),
        "OC   Synthetic; Lineage.",
        f"OX   NCBI_TaxID={taxon};",
        f"{body}PE   1: Evidence at protein level;",
        f"SQ   SEQUENCE {len(residues):>5} AA;  1 MW;  0000000000000000 CRC64;",
        *(f"     {' '.join(line_groups)}" for line_groups in batched(groups, 6, strict=False)),
    ]
    return "\n".join(lines) + "\n//\n"
