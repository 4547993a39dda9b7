"""Reader for UniProt's id mapping files.

idmapping.dat is in long form, with one row per id. idmapping_selected.tab is in wide form, with
one row per accession. An accession, such as P04637, identifies a UniProt entry. The loader uses its
other ids to match proteins between files.
"""

import re
from collections.abc import Iterator

import pandas as pd

from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.model.identifiers import UNIPROT_PATTERN, canonicalize_ids

# Only the types that identify a single gene: a cluster, a structure or a family has many.
# fmt: off
_STABLE_ID_TYPES = {
    "UniProtKB-ID", "GeneID", "Gene_OrderedLocusName", "RefSeq", "Ensembl", "Ensembl_PRO",
    "EnsemblGenome", "EnsemblGenome_PRO", "STRING", "DIP", "HGNC", "MGI", "RGD", "SGD", "FlyBase",
    "WormBase", "Araport", "TAIR", "PomBase", "ZFIN", "BioGRID", "BioGrid",
}
# fmt: on
_NAME_TYPES = {"Gene_Name", "Gene_Synonym", "Gene_ORFName"}
_GENE_ID_TYPES = _STABLE_ID_TYPES | _NAME_TYPES
_TAXON_TYPE = "NCBI_TaxID"

# As in `P04637 GeneID 7157`.
_LONG_COLUMNS = {"accession": 0, "id_type": 1, "value": 2}
_WIDE_MIN_WIDTH = 13  # cells per row, up to and including the taxon
# Some older wide files have an additional column of International Protein Index (IPI) ids. It
# shifts the later columns by one, so that the last UniRef cluster id is at this index.
_SHIFTED_UNIREF_INDEX = 10


def is_idmapping(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_long_row) or context.find_head_row(_is_wide_row))


def read_idmapping(context: ParseContext) -> ParsedTable:
    """Return a gene record for each accession of the selected species.

    The accession is the record's `key`. Only the long form has a `symbol` and `synonyms`.
    """
    if context.find_head_row(_is_long_row):
        return ParsedTable(genes=_read_long_form(context))
    return ParsedTable(genes=_read_wide_form(context))


def _is_long_row(row: list[str]) -> bool:
    if len(row) < len(_LONG_COLUMNS):
        return False
    accession, id_type, *_ = row
    return id_type in _GENE_ID_TYPES and bool(re.match(UNIPROT_PATTERN, accession))


def _is_wide_row(row: list[str]) -> bool:
    """Return whether `row` is wide enough, and starts like `P04637 P53_HUMAN`."""
    if len(row) < _WIDE_MIN_WIDTH:
        return False
    accession, entry_name, *_ = row
    return bool(re.fullmatch(UNIPROT_PATTERN, accession) and re.fullmatch(r"\w+_\w+", entry_name))


def _read_long_form(context: ParseContext) -> list[GeneRecord]:
    rows = context.concat_chunks(
        _filter_entries_by_species(context, entries) for entries in _iter_complete_entries(context)
    )
    rows["value"] = canonicalize_ids(rows.value)
    genes = {accession: GeneRecord(accession) for accession in rows.accession.unique().tolist()}
    for accession, id_type, value in iter_records(rows, *_LONG_COLUMNS):
        gene = genes[accession]
        if id_type == "Gene_Name" and not gene.symbol:
            gene.symbol = value
        elif id_type in _NAME_TYPES:
            gene.synonyms.append(value)
        elif id_type in _STABLE_ID_TYPES:
            # A number without a prefix would be taken for an NCBI gene id.
            needs_prefix = value.isdigit() and id_type != "GeneID"
            gene.ids.append(f"{id_type}:{value}" if needs_prefix else value)
    return list(genes.values())


def _iter_complete_entries(context: ParseContext) -> Iterator[pd.DataFrame]:
    """Yield the long form's relevant rows in chunks that never split an accession's rows."""
    first_line = context.find_data_start(_is_long_row)
    pending_rows = pd.DataFrame()
    for rows in context.iter_frames(_LONG_COLUMNS, first_line, min_width=len(_LONG_COLUMNS)):
        is_relevant = rows.id_type.isin([*_GENE_ID_TYPES, _TAXON_TYPE])
        rows = context.drop_rows(
            rows, ~is_relevant, "a kind of id that does not name one gene", "id_type"
        )
        rows = pd.concat([pending_rows, rows.assign(accession=canonicalize_ids(rows.accession))])
        # The last entry may continue, with its taxon, in the next block.
        is_last_entry = rows.accession.isin(rows.accession.tail(1))
        pending_rows = rows[is_last_entry]
        yield rows[~is_last_entry]
    yield pending_rows


def _filter_entries_by_species(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Filter the long form's rows by the taxon in their accession's `NCBI_TaxID` row."""
    taxon_rows = rows[rows.id_type == _TAXON_TYPE].drop_duplicates("accession")
    taxon_by_accession = taxon_rows.value.set_axis(taxon_rows.accession)
    taxa = taxon_by_accession.reindex(rows.accession, fill_value="")
    return context.filter_species(rows.assign(taxon=taxa.array), "taxon")


def _read_wide_form(context: ParseContext) -> list[GeneRecord]:
    first_line, first_row = context.find_head_row(_is_wide_row) or (1, [])
    has_ipi_column = bool(first_row) and first_row[_SHIFTED_UNIREF_INDEX].startswith("UniRef")
    offset = 1 if has_ipi_column else 0
    columns = {
        "accession": 0,
        "entry_name": 1,
        "gene_ids": 2,
        "refseq_ids": 3,
        "taxon": 12 + offset,
        "ensembl_gene_ids": 18 + offset,
        "ensembl_protein_ids": 20 + offset,
    }
    frames = context.iter_frames(columns, first_line, _WIDE_MIN_WIDTH)
    rows = context.concat_chunks(context.filter_species(frame, "taxon") for frame in frames)
    id_columns = ["gene_ids", "refseq_ids", "ensembl_gene_ids", "ensembl_protein_ids"]
    versioned_ids = rows.entry_name.str.cat(rows[id_columns], sep=";")
    # Remove the versions: `NP_000537.3` becomes `NP_000537`.
    rows["ids"] = versioned_ids.str.replace(r"\.[0-9]+(;|$)", r"\1", regex=True)
    return [
        GeneRecord(accession, ids=split_names(ids, separator=";"))
        for accession, ids in iter_records(rows, "accession", "ids")
    ]
