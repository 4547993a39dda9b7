"""Reader for FASTA files, with the headers of UniProt, NCBI, Ensembl and organism databases.

A record is a header line, such as
`>sp|P04637|P53_HUMAN Cellular tumor antigen p53 OS=Homo sapiens OX=9606 GN=TP53`, and lines of
amino acids (*residues*). The header's first word is the protein's id, in the column `object`.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.core.cells import split_lines
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.model.identifiers import canonicalize_ids, get_equivalent_taxa, list_versions
from graphkit.model.sequences import AMINO_ACIDS
from graphkit.utils.arrays import group_strings, to_string_array

SEQUENCE_COLUMNS = ["object", "sequence", "taxon", "organism"]
MAX_RESIDUES = 100_000  # over twice the longest known protein
_MIN_KNOWN_RESIDUES = 10  # standard amino acids, which excludes X
_MAX_RECORD_CHARACTERS = 10 * MAX_RESIDUES  # with gaps and spaces
# Residues with stops and gaps, and their positions: `61 mkvla` in GenBank, `MKVLA 60` in EMBL. A
# line of only numbers is the ruler of UniProt's sequence view.
SEQUENCE_LINE_PATTERN = r"(?:[0-9]+[ \t]+)?[A-Za-z*. \t-]*(?:[ \t][0-9]+)?|[0-9 \t]+"
GENBANK_MARKER_LINES = "ORIGIN", "//"  # These enclose the residues.
# Text from a web page or a PDF has spaces such as U+00A0 and U+202F.
_UNICODE_SPACE = re.compile(r"[^\S\t\r\n ]")

# A sequence is nucleic if it is long enough and has this fraction of nucleotide letters. A short
# peptide may consist of those letters, so the minimum length is lower only if all sequences do.
_MIN_NUCLEOTIDE_FRACTION = 0.95
_MIN_NUCLEIC_LENGTH = 50
_MIN_NUCLEIC_LENGTH_IF_ALL = 20

# Header fields. In a pattern with several groups, each alternative has one.
# The gene's id, as in `WBGene00000001`, `SGDID:S000000001`, `[GeneID=7157]`, `[locus_tag=b0001]`,
# `gene:YAL001C` and PomBase's `>SPAC1002.01.1:pep`.
_GENE_ID_PATTERN = (
    r"\b(WBGene[0-9]+|FBgn[0-9]+|ENS[A-Z]*G[0-9]{11})|SGDID:(S[0-9]+)|GeneID[=:]([0-9]+)"
    r"|locus_tag=([^\]\s]+)| gene[:=]([^\s;]+)|>(SP\w+\.\w+)\.[0-9]+:pep"
)
# As in `GN=TP53`, `gene_symbol:TP53`, `[gene=thrL]`, `locus=aap-1` and `:pep mrx11|`.
_SYMBOL_PATTERN = r" GN=(\S+)|gene_symbol:(\S+)|\[gene=([^\]]+)| locus=(\S+)|:pep ([^\s|]+)\|"
_TAXON_PATTERN = " OX=([0-9]+)"
# Captures `Escherichia coli` in `OS=Escherichia coli (strain K12) OX=83333`: the text before a
# parenthesis or the next field.
_ORGANISM_PATTERN = r" OS=([^(=]*[^(=\s])(?: \(| [A-Z]{2}=|$)"
# Captures only the first two words of `OS=`, the genus and the species.
_BINOMIAL_NAME_PATTERN = r" OS=(\S+ [^\s=]+)"
# Only these fields have the protein's own accessions. Free text may contain a homolog's. Group 1 is
# the accession in `[protein_id=NP_414542.1]`, and group 2 is the list after `dbxref=`.
_ACCESSION_FIELD_PATTERN = (
    r"[ \[](?:protein_id=|transcript(?:_id)?[:=]|uniprot=)([\w.-]+)|[ \[]db_?xref=([^\s\];]+)"
)
# An accession in that list, as in `UniProtKB/Swiss-Prot:P0AD86` and `REFSEQ:NP_414542`.
_XREF_ACCESSION_PATTERN = r"(?i)(?:uniprot[\w/-]*|refseq|gb_protein):([\w.-]+)"
# The reversed or shuffled sequences that proteomics search engines add, as in `>rev_sp|P04637|`,
# `>REV__P04637` and `>DECOY_1`, but not a gene such as `>rev-1`.
_DECOY_PATTERN = r"(?i)>\W*(?:(?:rev|reversed?|random|shuffled|xxx)(?:__|[_-]\w*\|)|decoy[_-])"


def is_fasta(context: ParseContext) -> bool:
    """Return whether the first line that is not blank or a comment starts with `>`."""
    return re.match(r"(\s*[;#].*\n)*\s*>", context.source.head_text) is not None


def read_fasta(context: ParseContext) -> ParsedTable:
    """Return rows of `SEQUENCE_COLUMNS`, and a gene record for each distinct id.

    `taxon` is 0 and `organism` is empty if the header does not specify them.
    """
    rows = context.concat_chunks(iter_fasta_chunks(context))
    if context.is_export:  # an exported id may contain spaces
        rows["object"] = rows.text.str[1:].str.replace(" OX=[0-9]+$", "", regex=True)
    else:
        rows["object"] = canonicalize_ids(rows.object)
    if not context.options.keep_all_species:  # other species' genes may have the same symbols
        rows["symbol"] = rows.symbol.where(_match_species(rows.text, context.taxon), "")
    return ParsedTable(rows[SEQUENCE_COLUMNS], _build_genes(context, rows))


def iter_fasta_chunks(context: ParseContext) -> Iterator[pd.DataFrame]:
    """Yield the complete records of each block, indexed by the line number of their header.

    The columns are `SEQUENCE_COLUMNS`, in which `object` is the header's unchanged first word, the
    gene's `symbol`, and the header line as `text`.
    """
    pending_lines = pd.Series([], dtype="str")  # the last record may continue in the next block
    for first_line, block in context.source.iter_numbered_blocks():
        lines = pd.concat([pending_lines, _extract_content_lines(block, first_line)])
        last_header_index = np.flatnonzero(lines.str.startswith(">")).max(initial=0)
        pending_lines = lines.iloc[last_header_index:]
        if last_header_index:
            yield _parse_records(context, lines.iloc[:last_header_index])
        if pending_lines.iloc[1:].str.len().sum() > _MAX_RECORD_CHARACTERS:
            _parse_records(context, pending_lines)  # raises a more specific error, if there is one
            raise context.make_error(
                f"this sequence has over the limit of {_MAX_RECORD_CHARACTERS:,} characters.",
                int(pending_lines.index[0]),
            )
    yield _parse_records(context, pending_lines)


def drop_short_sequences(statistics: ParseStatistics, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows whose `sequence` has enough standard amino acids for a prediction."""
    # Unlike counting the residues, this match stops at the minimum.
    pattern = f"(?:[{AMINO_ACIDS}][^{AMINO_ACIDS}]*){{{_MIN_KNOWN_RESIDUES}}}"
    is_short = ~rows.sequence.str.contains(pattern)
    reason = f"under {_MIN_KNOWN_RESIDUES} known residues"
    return statistics.drop_rows(rows, is_short, reason, "object")


def clean_sequences(sequences: pd.Series) -> pd.Series:
    """Return `sequences` in upper case, without gaps, stops, spaces or digits."""
    return sequences.str.upper().str.replace("[^A-Z]", "", regex=True)


def extract_gene_ids(headers: pd.Series) -> pd.Series:
    """Return the id of the gene that encodes each protein, or an empty string."""
    return canonicalize_ids(_extract_field(headers, _GENE_ID_PATTERN))


def extract_descriptions(headers: pd.Series) -> pd.Series:
    """Return the text between each header's id and UniProt's first field, such as `OS=`."""
    return headers.str.replace(r"^>\s*\S*\s*| ?\b[A-Z]{2}=.*", "", regex=True)


def extract_header_accessions(headers: pd.Series) -> list[list[str]]:
    """Return for each of `headers` the accessions in its `protein_id=` and similar fields.

    Examples:
        >>> headers = pd.Series([">thrL [protein_id=NP_414542.1] [db_xref=UniProtKB:P0AD86]", ">b"])
        >>> extract_header_accessions(headers)
        [['NP_414542', 'NP_414542.1', 'P0AD86'], []]
    """
    accessions: list[list[str]] = [[] for _ in range(len(headers))]
    has_field = headers.str.contains("protein_id=|transcript|uniprot=|xref=").to_numpy()
    for index, header in zip(np.flatnonzero(has_field), headers[has_field].tolist(), strict=True):
        for field_accession, xrefs in re.findall(_ACCESSION_FIELD_PATTERN, header):
            if field_accession:
                accessions[index] += list_versions(field_accession)
            else:
                for xref_accession in re.findall(_XREF_ACCESSION_PATTERN, xrefs):
                    accessions[index] += list_versions(xref_accession)
    return accessions


def _extract_content_lines(block: str, first_line: int) -> pd.Series:
    """Return the stripped lines that are neither blank nor a comment, indexed by line number."""
    if not block.isascii():
        block = _UNICODE_SPACE.sub(" ", block)
    lines = split_lines(block).to_pandas().str.strip()
    lines = lines.set_axis(first_line + np.arange(len(lines)))
    return lines[lines.str.match("[^;#]") & ~lines.isin(GENBANK_MARKER_LINES)]


def _parse_records(context: ParseContext, lines: pd.Series) -> pd.DataFrame:
    """Return one chunk of `iter_fasta_chunks`, from the lines of complete records."""
    line_table = lines.to_frame("text")
    is_header = lines.str.startswith(">").to_numpy()
    record_indices = np.cumsum(is_header) - 1  # -1 before the first header
    is_sequence = (record_indices >= 0) & lines.str.fullmatch(SEQUENCE_LINE_PATTERN).to_numpy()
    context.raise_on_invalid_rows(
        line_table,
        ~(is_header | is_sequence),
        "'{text}' is neither a `>` line nor amino acids below one.",
    )

    rows = line_table[is_header]
    context.statistics.rows += len(rows)
    lines_by_record = group_strings(record_indices[~is_header], lines[~is_header], len(rows))
    empty_separator = to_string_array([""])[0]
    sequences = pc.binary_join(lines_by_record, empty_separator).to_pandas()
    rows = rows.assign(
        object=rows.text.str.replace(r"^>\s*(\S*).*", r"\1", regex=True),
        sequence=clean_sequences(sequences).array,
        symbol=_extract_field(rows.text, _SYMBOL_PATTERN),
        taxon=context.parse_species(_extract_field(rows.text, _TAXON_PATTERN)),
        organism=_extract_field(rows.text, _ORGANISM_PATTERN),
    )
    context.raise_on_invalid_rows(rows, rows.object == "", "this sequence has no id.")
    return _filter_proteins(context, rows)


def _filter_proteins(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the empty, decoy and nucleic records, and raise if most records are nucleic."""
    rows = context.drop_rows(rows, rows.sequence == "", "no sequence", "object")
    is_decoy = rows.text.str.match(_DECOY_PATTERN)
    rows = context.drop_rows(rows, is_decoy, "a search engine's decoy", "object")

    lengths = rows.sequence.str.len()
    is_nucleic = _match_nucleic_acids(rows.sequence, lengths)
    if is_nucleic.mean() > 0.5:  # most records
        context.raise_on_invalid_rows(
            rows, is_nucleic, "{object} is DNA or RNA. Use protein sequences."
        )
    context.raise_on_invalid_rows(
        rows, lengths > MAX_RESIDUES, f"{{object}} has over the limit of {MAX_RESIDUES:,} residues."
    )
    # Among proteins, a sequence without a C may be a repeat of alanine, glycine and threonine.
    is_nucleic &= rows.sequence.str.contains("C")
    return context.drop_rows(rows, is_nucleic, "DNA or RNA", "object")


def _match_nucleic_acids(sequences: pd.Series, lengths: pd.Series) -> pd.Series:
    """Return a mask of the `sequences` that are long and consist mostly of nucleotide letters."""
    is_mostly_bases = sequences.str.count("[ACGTUN]") >= _MIN_NUCLEOTIDE_FRACTION * lengths
    min_length = _MIN_NUCLEIC_LENGTH_IF_ALL if is_mostly_bases.all() else _MIN_NUCLEIC_LENGTH
    return is_mostly_bases & (lengths >= min_length) & sequences.str.contains("[TU]")


def _build_genes(context: ParseContext, rows: pd.DataFrame) -> list[GeneRecord]:
    """Return a record for each distinct `object`, from its first header."""
    rows = rows.drop_duplicates("object")
    rows = rows.assign(
        gene_id=extract_gene_ids(rows.text), accessions=extract_header_accessions(rows.text)
    )
    genes = []
    for key, symbol, gene_id, accessions, taxon in iter_records(
        rows, "object", "symbol", "gene_id", "accessions", "taxon"
    ):
        ids = [gene_id, *accessions] if gene_id else accessions
        genes.append(GeneRecord(key, symbol, ids, is_product=bool(ids), taxon=taxon))
    # In a dataset of several species, no other file has the proteins' descriptions.
    if context.options.keep_all_species and not context.is_export:
        for gene, description in zip(genes, extract_descriptions(rows.text).tolist(), strict=True):
            gene.description = description
    return genes


def _match_species(headers: pd.Series, taxon: int | None) -> pd.Series:
    """Return a mask of the headers that specify `taxon` or no species.

    Older UniProt headers have a species name (`OS=`) but no taxon (`OX=`). They match if a header
    with `taxon` has the same name or, without such a header, if theirs is the most frequent name.
    """
    taxa = _extract_field(headers, _TAXON_PATTERN)
    species_names = _extract_field(headers, _BINOMIAL_NAME_PATTERN)
    has_taxon = taxa != ""
    if taxon:
        matches_taxon = taxa.isin([str(equivalent) for equivalent in get_equivalent_taxa(taxon)])
    else:
        matches_taxon = has_taxon
    if matches_taxon.any():
        accepted_names = species_names[matches_taxon]
    else:
        accepted_names = species_names[~has_taxon & (species_names != "")].mode()[:1]
    matches_name = species_names.isin(["", *accepted_names.unique()])
    return matches_taxon | (~has_taxon & matches_name)


def _extract_field(headers: pd.Series, pattern: str) -> pd.Series:
    """Return the groups of each header's first match of `pattern`, or an empty string."""
    # `str.replace` runs in Arrow, whereas `str.extract` loops in Python.
    group_count = re.compile(pattern).groups
    all_groups = "".join(f"\\{group_number}" for group_number in range(1, group_count + 1))
    # The whole header is replaced by its groups. `^.*$` matches one without `pattern`, giving "".
    return headers.str.replace(f"^.*?(?:{pattern}).*$|^.*$", all_groups, regex=True)
