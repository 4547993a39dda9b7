"""Reader for BioGRID's TAB, TAB2 and TAB3 formats.

BioGRID is a database of protein and genetic interactions. Each row is one report of an interaction
between two genes, `a` and `b`. A gene's `locus` is its systematic name, such as YAL001C, and its
`entrez` id is its NCBI gene id. TAB, the oldest format, is called TAB1 in this module.
"""

import re
from collections.abc import Iterator

import pandas as pd

from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.networks.interactions import build_interaction_rows
from graphkit.model.identifiers import LOCUS_PATTERN

# fmt: off
_TAB1_COLUMNS = {
    "locus_a": 0, "locus_b": 1, "symbol_a": 2, "symbol_b": 3, "synonyms_a": 4, "synonyms_b": 5,
    "source": 6, "publication": 8, "taxon_a": 9, "taxon_b": 10,
}
# TAB2 and TAB3 agree in these columns, except that only TAB3 has Swiss-Prot accessions.
_TAB2_COLUMNS = {
    "entrez_a": 1, "entrez_b": 2, "biogrid_a": 3, "biogrid_b": 4, "locus_a": 5, "locus_b": 6,
    "symbol_a": 7, "symbol_b": 8, "synonyms_a": 9, "synonyms_b": 10, "source": 11, "type": 12,
    "publication": 14, "taxon_a": 15, "taxon_b": 16, "throughput": 17,
    "accessions_a": 23, "accessions_b": 26,
}
# The expected index of each header, in lower case without punctuation, to detect moved columns.
_TAB2_HEADER_INDICES = {
    "entrezgeneinteractora": 1, "entrezgeneinteractorb": 2, "systematicnameinteractora": 5,
    "officialsymbolinteractora": 7, "officialsymbolinteractorb": 8, "experimentalsystem": 11,
    "organisminteractora": 15, "organismidinteractora": 15, "throughput": 17,
}
# fmt: on
_TAB1_MIN_WIDTH = 11
_TAB2_MIN_WIDTH = 18
_TAB3_MIN_WIDTH = 27


def is_biogrid(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_tab2_row) or context.find_head_row(_is_tab1_header))


def read_biogrid(context: ParseContext) -> ParsedTable:
    """Return the interactions, with the experimental system as `source`, and their genes.

    The rows have the gene keys `a` and `b`, and `source` (such as `Two-hybrid`), `publication`,
    `provider`, `score`, `reliability` and `core`.
    """
    context.statistics.release = _parse_release(context)
    genes: dict[str, GeneRecord] = {}
    rows = context.concat_chunks(_iter_interactions(context, genes))
    used_keys = pd.concat([rows.a, rows.b]).unique()
    return ParsedTable(rows, [genes[key] for key in used_keys])


def _is_tab1_header(row: list[str]) -> bool:
    return (
        len(row) >= _TAB1_MIN_WIDTH
        and row[0].upper() == "INTERACTOR_A"
        and row[_TAB1_COLUMNS["source"]].upper() == "EXPERIMENTAL_SYSTEM"
    )


def _is_tab2_row(row: list[str]) -> bool:
    return (
        len(row) >= _TAB2_MIN_WIDTH
        and row[0].isdigit()
        and row[_TAB2_COLUMNS["type"]].lower() in ("physical", "genetic")
    )


def _parse_release(context: ParseContext) -> str:
    """Return the version, such as `4.4.229`, in the file's name or TAB1's preamble, or ""."""
    if match := re.search(r"[0-9]\.[0-9]\.[0-9]+", context.file_stem):
        return match[0]
    match = re.search(r"(?<=File Version: )\S+", context.source.head_text)
    return match[0] if match else ""


def _iter_interactions(
    context: ParseContext, genes: dict[str, GeneRecord]
) -> Iterator[pd.DataFrame]:
    """Yield the interactions in chunks, and add their genes to `genes` by key."""
    if tab1_header := context.find_head_row(_is_tab1_header):
        header_line, _ = tab1_header
        frames = _iter_tab1_frames(context, header_line + 1)
    else:
        frames = _iter_tab2_frames(context)
    for rows in frames:
        rows = context.filter_species(rows, "taxon_a", "taxon_b")
        for side in "ab":
            rows[side] = _register_genes(rows, side, genes)
        yield build_interaction_rows(context, rows)


def _iter_tab1_frames(context: ParseContext, first_line: int) -> Iterator[pd.DataFrame]:
    """Yield TAB1's rows, with TAB3's `entrez`, `biogrid` and `accessions` columns added."""
    for rows in context.iter_frames(_TAB1_COLUMNS, first_line, _TAB1_MIN_WIDTH):
        for side in "ab":
            locus = rows[f"locus_{side}"]
            # TAB1 writes the NCBI gene id 7157 as the locus `ETG7157`.
            is_entrez_id = locus.str.fullmatch("ETG[0-9]+")
            rows[f"entrez_{side}"] = locus.str.removeprefix("ETG").where(is_entrez_id, "")
            rows[f"biogrid_{side}"] = rows[f"accessions_{side}"] = ""
        yield rows


def _iter_tab2_frames(context: ParseContext) -> Iterator[pd.DataFrame]:
    """Yield the rows of TAB2 or TAB3, with `core` true for a low-throughput experiment.

    `core` is false for a high-throughput experiment, and NA if the row states neither.
    """
    context.validate_header(_TAB2_HEADER_INDICES)
    first_line = context.find_data_start(_is_tab2_row)
    for rows in context.iter_frames(_TAB2_COLUMNS, first_line, _TAB2_MIN_WIDTH):
        # TAB2 has no accessions: its cells at those indices contain other fields.
        rows.loc[rows.width < _TAB3_MIN_WIDTH, ["accessions_a", "accessions_b"]] = ""
        throughput = rows.throughput.str.lower()
        is_low_throughput = throughput.str.contains("low").astype("boolean")
        yield rows.assign(core=is_low_throughput.where(throughput.str.contains("through")))


def _register_genes(rows: pd.DataFrame, side: str, genes: dict[str, GeneRecord]) -> pd.Series:
    """Return the key of each row's interactor `side`, and add the new genes to `genes`."""

    def get_cells(field: str) -> pd.Series:
        return rows[f"{field}_{side}"].replace("-", "")  # BioGRID's missing value

    biogrid_ids = get_cells("biogrid")
    biogrid_ids = ("biogrid:" + biogrid_ids).where(biogrid_ids != "", "")
    keys = _select_keys(get_cells("locus"), get_cells("entrez"), biogrid_ids, get_cells("symbol"))

    distinct_rows = rows.assign(key=keys, biogrid_id=biogrid_ids).drop_duplicates("key")
    id_columns = f"entrez_{side}", f"locus_{side}", "biogrid_id", f"accessions_{side}"
    for key, symbol, synonyms, *id_cells in iter_records(
        distinct_rows, "key", f"symbol_{side}", f"synonyms_{side}", *id_columns
    ):
        if key not in genes:
            genes[key] = GeneRecord(
                key,
                symbol="".join(split_names(symbol)),  # "" for `-`
                ids=split_names("|".join(id_cells)),
                synonyms=split_names(synonyms),
            )
    return keys


def _select_keys(
    loci: pd.Series, entrez_ids: pd.Series, biogrid_ids: pd.Series, symbols: pd.Series
) -> pd.Series:
    """Return the locus where it is the standard id, as in yeast, or else the best available id.

    Examples:
        >>> _select_keys(
        ...     loci=pd.Series(["YAL001C", "RP11-1", ""]),
        ...     entrez_ids=pd.Series(["851262", "7157", ""]),
        ...     biogrid_ids=pd.Series(["biogrid:1", "biogrid:2", "biogrid:3"]),
        ...     symbols=pd.Series(["TFC3", "TP53", "ORF8"]),
        ... ).tolist()
        ['YAL001C', '7157', 'biogrid:3']
    """
    keys = loci.where(loci.str.fullmatch(LOCUS_PATTERN), entrez_ids)
    for fallback_keys in loci, biogrid_ids, symbols:
        keys = keys.where(keys != "", fallback_keys)
    return keys
