"""Patterns and normalization rules for protein and taxon identifiers.

Databases decorate the same id in different ways. Its *canonical* form has no database prefix,
isoform or version: `uniprotkb:P04637-2` becomes `P04637`. Parsers and name lookups share these
rules, so that ids from different files compare equal. A *taxon* is an NCBI Taxonomy id.
"""

import re

import numpy as np
import pandas as pd

from graphkit.utils.arrays import Indices

FLY_TAXON = 7227
ARABIDOPSIS_TAXON = 3702
# Providers list these organisms under the species, which has the lowest id, or under a strain.
_EQUIVALENT_TAXA = (
    frozenset({4932, 559292}),  # Saccharomyces cerevisiae
    frozenset({4896, 284812}),  # Schizosaccharomyces pombe
    frozenset({5476, 237561}),  # Candida albicans
    frozenset({83333, 316407, 511145}),  # Escherichia coli K-12
)

# A UniProt accession of 6 or 10 characters: P04637 or A0A023GPI8, but not P53_HUMAN.
UNIPROT_PATTERN = r"(?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})"
# Group 1 is the gene in `g1.t2` (BRAKER), `FUN_000001-T2`, `gene-RB` or `gene-mRNA-2` (MAKER) and
# `DN1_c0_g1_i2.p1` (Trinity). Group 2 is the gene in `P04637-2` (UniProt) and `AT1G01010.2`.
_ISOFORM_ID_PATTERN = (
    r"^(?:(.+)(?:\.t[0-9]+|-T[0-9]+|-[RP][A-Z]|-mRNA-[0-9]+|_i[0-9]+(?:\.p[0-9]+)?)"
    r"|([OPQ][0-9]\w{3}[0-9]|.*[0-9.][Gg][0-9]{5,})[-.][0-9]+)$"
)
# A yeast open reading frame: YAL001C or YBR089C-A, but not the gene symbol YAP1.
YEAST_ORF_PATTERN = r"Y[A-P][LR][0-9]{3}[WC](?:-[A-Z])?"
# The systematic locus names of yeast and Arabidopsis, in any case: YAL001C or At1g01010. Providers
# list them among synonyms, but they are stable ids.
LOCUS_PATTERN = rf"(?i)(?:{YEAST_ORF_PATTERN}|AT[1-5CM]G[0-9]{{5}})"
# Ids that may be followed by a version: ENSG00000141510 (Ensembl), NP_000537 (RefSeq), AT1G01010.
_VERSIONABLE_PATTERN = r"ENS[A-Z]{1,5}[0-9]{11}|[ANWXY]P_[0-9]+|(?i:AT[1-5CM]G)[0-9]{5}"
# A database id with an optional isoform or version: 7157, P04637-2, NP_000537.3, FBgn0039044 or
# WBGene00000467, but not a gene symbol such as TP53.
STABLE_ID_PATTERN = (
    rf"[0-9]+|(?:{UNIPROT_PATTERN}|{_VERSIONABLE_PATTERN}|FB[a-z]{{2}}[0-9]+|WBGene[0-9]+)"
    r"(?:[-.][0-9]+)?"
)

# The database names that may precede an id and a colon. The last five are KEGG's organism codes.
_DATABASE_PATTERN = (
    "uniprot(?:kb)?|swiss-?prot|refseq|ensembl|flybase|fb|wormbase|wb|sgd|tair|agi_locuscode|"
    "pombase|entrez(?: ?gene)?(?:/locuslink)?|ncbi_?gene|geneid|hsa|mmu|rno|sce|ath"
)
# Captures the accession of `sp|P04637|P53_HUMAN` or `gi|120407068|ref|NP_000537.3|`. A list of
# headers that are joined by `;` does not match.
_FASTA_HEADER_PATTERN = r"^(?:gi\|[0-9]+\|)?(?:sp|tr|ref|gb|emb|dbj)\|([^|;]+)[^;]*$"
# Each of these two patterns has three alternatives, and each alternative captures the plain id.
_PREFIX_PATTERN = (
    rf"{_FASTA_HEADER_PATTERN}"  # sp|P04637|P53_HUMAN
    rf"|^(?i:{_DATABASE_PATTERN}):([^;|]+)$"  # uniprotkb:P04637
    r"|^[0-9]{3,}\.([0-9]*[A-Za-z][^;]*)$"  # STRING's 4932.YAL001C
)
_SUFFIX_PATTERN = (
    rf"^({UNIPROT_PATTERN})-(?:[0-9]+|PRO_[0-9]+)$"  # P04637-2 or P04637-PRO_0000185703
    rf"|^({_VERSIONABLE_PATTERN})\.[0-9]+(?:\|ENS.*)?$"  # NP_000537.3
    r"|^(.+?)(?:\.[0-9]:pep)$"  # PomBase's SPAC1002.01.1:pep
)
_CAPTURED_ID = r"\1\2\3"  # the groups of the two alternatives that did not match are empty

# Splits `A;B`, `A /// B` and `A, B`. A bare `,` or `|` splits only before a UniProt accession,
# because gene names such as ADE5,7 contain them.
_GROUP_SEPARATOR = re.compile(
    rf"\s*(?:;|///|,\s|,(?={UNIPROT_PATTERN})|\|(?={UNIPROT_PATTERN}(?:$|[-|])))\s*"
)
# An id that embeds one accession, which the matching alternative captures. In order:
# `lcl|NC_000913.3_prot_NP_414542.1_1`, `jgi|Aspni7|1143|x`, `gnl|db|abc1` and `AF-P04637-F1`.
_COMPOUND_ID = re.compile(
    r"lcl\|.*_prot_([A-Z]{2,3}_?[0-9]{5,}(?:\.[0-9]+)?)_[0-9]+"  # NCBI's translated CDS
    r"|jgi\|[^|]+\|([0-9]+)(?:\|.*)?"  # JGI
    r"|(?:lcl|gnl\|[^|]+)\|([^|]*[A-Za-z][^|]*)"  # NCBI's local and general ids
    rf"|AF(?:DB:AF)?-({UNIPROT_PATTERN})-F1.*"  # AlphaFold DB
)
# Captures the accession of NP_414542.1 or of GenBank's AAC73112.1. The version is required.
_VERSIONED_ACCESSION = re.compile(rf"({_VERSIONABLE_PATTERN}|[A-Z]{{3}}[0-9]{{5,7}})\.[0-9]+")
_ACCESSION = re.compile(
    rf"{UNIPROT_PATTERN}|(?:{_VERSIONABLE_PATTERN})(?:\.[0-9]+)?|{_VERSIONED_ACCESSION.pattern}"
)


def canonicalize_ids(ids: pd.Series) -> pd.Series:
    """Return `ids` without their database prefixes and their isoform, chain or version suffixes.

    Examples:
        >>> ids = pd.Series(["sp|P04637-2|P53_HUMAN", "NP_000537.3", "4932.YAL001C", "NKX2-1"])
        >>> canonicalize_ids(ids).tolist()
        ['P04637', 'NP_000537', 'YAL001C', 'NKX2-1']
    """
    has_separator = ids.str.contains("[-.:|]").to_numpy(bool)
    if not has_separator.any():
        return ids
    # Ids repeat on many rows, so the patterns are applied once per distinct id.
    inverse, unique_ids = pd.factorize(ids[has_separator])
    for pattern in _PREFIX_PATTERN, _SUFFIX_PATTERN:
        unique_ids = unique_ids.str.replace(pattern, _CAPTURED_ID, regex=True)
    canonical_ids = ids.array.copy()
    canonical_ids[has_separator] = unique_ids.array[inverse]
    return pd.Series(canonical_ids, ids.index)


def canonicalize_id(id_: str) -> str:
    """Apply `canonicalize_ids` to one id, without the overhead of a Series."""
    for pattern in _PREFIX_PATTERN, _SUFFIX_PATTERN:
        id_ = re.sub(pattern, _CAPTURED_ID, id_)
    return id_


def strip_fasta_prefixes(ids: pd.Series) -> pd.Series:
    """Reduce `sp|P04637-2|NAME` to `P04637-2`. Isoform and version distinguish sequences."""
    return ids.str.replace(_FASTA_HEADER_PATTERN, r"\1", regex=True)


def strip_database_prefix(prefixed_id: str) -> str:
    """Reduce `database:id` to `id`, unless that is a number from a database other than NCBI.

    An unprefixed number means an NCBI gene id, so other databases' numbers would collide.
    """
    database, _, id_ = prefixed_id.partition(":")
    if not id_ or (id_.isdigit() and not re.match(r"(?i)entrez|ncbi_?gene|geneid", database)):
        return prefixed_id
    return id_


def extract_accessions(compound_id: str) -> list[str]:
    """Return the accessions inside an id such as `lcl|NC_000913.3_prot_NP_414542.1_1`.

    A versioned accession appears in both forms, here `["NP_414542", "NP_414542.1"]`. The result is
    empty for a plain id and for a protein group, which names several proteins.
    """
    if "|" not in compound_id and not compound_id.startswith("AF"):
        return []
    if match := _COMPOUND_ID.fullmatch(compound_id):
        captured_accession = match[match.lastindex or 0]
        return list_versions(captured_accession)
    if split_protein_group(compound_id):
        return []
    accessions = filter(_ACCESSION.fullmatch, compound_id.split("|"))
    return [version for accession in accessions for version in list_versions(accession)]


def list_versions(accession: str) -> list[str]:
    """Return `["NP_414542", "NP_414542.1"]` for `NP_414542.1`; `[accession]` if unversioned."""
    match = _VERSIONED_ACCESSION.fullmatch(accession)
    return [match[1], accession] if match else [accession]


def split_protein_group(name: str) -> list[str]:
    """Return the canonical ids in a mass-spectrometry protein group, or [] for a single id.

    A protein group, such as `P04637;P38398`, lists proteins that the peptides cannot distinguish.
    """
    members = _GROUP_SEPARATOR.split(name) if re.search("[;/,|]", name) else []
    if len(members) < 2:
        return []
    return [canonicalize_id(member) for member in members if member]


def get_equivalent_taxa(taxon: int) -> frozenset[int]:
    """Return `taxon` and the ids of the species or reference strains that mean the same."""
    return next((group for group in _EQUIVALENT_TAXA if taxon in group), frozenset({taxon}))


def map_strains_to_species(taxa: Indices) -> Indices:
    """Replace the id of each reference strain by that of its species."""
    unique_taxa, inverse = np.unique(taxa, return_inverse=True)
    species = [min(get_equivalent_taxa(taxon)) for taxon in unique_taxa.tolist()]
    return np.array(species, np.int64)[inverse]


def remove_isoform_suffixes(ids: pd.Series) -> pd.Series:
    """Return the gene of each of a gene caller's transcript `ids`. Any other id is unchanged.

    Examples:
        >>> remove_isoform_suffixes(pd.Series(["g1.t2", "snap-0.1-mRNA-1", "contig_1_2"])).tolist()
        ['g1', 'snap-0.1', 'contig_1_2']
    """
    return ids.str.replace(_ISOFORM_ID_PATTERN, r"\1\2", regex=True)
