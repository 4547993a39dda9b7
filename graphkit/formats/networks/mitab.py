"""Reader for PSI-MITAB 2.5 to 2.8, as IntAct, MINT, DIP, BioGRID, FlyBase and iRefIndex write it.

A cell is a list of `database:value(description)` entries, separated by `|`, such as
`uniprotkb:P04637|uniprotkb:TP53(gene name)`. A row is an interaction between the *interactors* `a`
and `b`. Methods and types are terms of the PSI-MI ontology, such as MI:0018 (two hybrid).
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.networks.interactions import build_interaction_rows, filter_by_min_score
from graphkit.model.identifiers import UNIPROT_PATTERN, strip_database_prefix

# fmt: off
_COLUMNS = {
    "a": 0, "b": 1, "alternative_ids_a": 2, "alternative_ids_b": 3, "aliases_a": 4, "aliases_b": 5,
    "methods": 6, "publications": 8, "taxon_a": 9, "taxon_b": 10, "interaction_type": 11,
    "provider": 12, "confidence": 14, "throughput": 15, "molecule_type_a": 20,
    "molecule_type_b": 21, "negative": 35,
}
# fmt: on
_MIN_WIDTH = 15  # MITAB 2.5
# In a narrower file, the columns after the 15th are specific to the provider, as `throughput` is.
_MITAB_26_WIDTH = 36

# One entry of a cell. A `|` inside double quotes does not end it.
_ENTRY = re.compile(r'(?:"[^"]*"|[^|"])+')
# Captures the database, value and description of `psi-mi:"MI:0018"(two hybrid)`. The first and the
# last are optional, and each may be quoted.
_ENTRY_FIELDS = re.compile(r'(?:("[^"]*"|[^:(]*):)?("[^"]*"|.*?)(?:\(("[^"]*"|[^()]*)\))?')
# Group 1 is P04637 in `P04637`, the isoform `P04637-2` and the chain `P04637-PRO_0000185703`.
_UNIPROT_ACCESSION = re.compile(rf"({UNIPROT_PATTERN})(-[0-9]+|-PRO_[0-9]+)?")
# The databases whose values, such as checksums and structures, do not identify a gene.
_IGNORED_DATABASE = re.compile(r"(?i)i?c?rogid|irefindex|pdb|crc64|psi-mi$|unknown")
# The databases whose ids identify a gene.
_GENE_DATABASE = re.compile(r"(?i)entrez|flybase|wormbase|sgd")
_MI_NUMBER_DIGITS = 4  # as in MI:0018
_GENETIC_INTERFERENCE_METHOD = "MI:0254"
_PROTEIN_TYPE_PATTERN = r"^-?$|MI:032[679]"  # unspecified, protein, peptide or unknown
# A molecule type described as `(mrna)` or `(ribonucleic acid)`, but not `(deoxyribonucleic acid)`.
_RNA_TYPE_PATTERN = r"(?i)[(\"]\w*rna|\(ribonucleic"

# An interactor's three cells, in order.
_PRIMARY_IDS, _ALTERNATIVE_IDS, _ALIASES = range(3)
# By the cell that contains an id, its rank. The id with the lowest rank becomes the gene's key,
# because other files are most likely to have that id too.
_UNIPROT_RANKS = {_PRIMARY_IDS: 0, _ALTERNATIVE_IDS: 2}
_GENE_ID_RANKS = {_PRIMARY_IDS: 1, _ALTERNATIVE_IDS: 3}
_OTHER_ID_RANK = 4


def is_mitab(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_mitab(context: ParseContext) -> ParsedTable:
    """Return one row per interaction and experiment, with the detection method as `source`.

    The rows have the gene keys `a` and `b`, and `source`, `publication`, `provider`, `score`,
    `reliability` and `core`. The genes are those that the rows refer to.
    """
    gene_by_cell: dict[str, GeneRecord] = {}
    rows = context.concat_chunks(_iter_interactions(context, gene_by_cell))
    # Of the records that share a key, the first is used.
    gene_by_key = {gene.key: gene for gene in reversed(gene_by_cell.values())}
    used_keys = pd.concat([rows.a, rows.b]).unique()
    return ParsedTable(rows, [gene_by_key[key] for key in used_keys])


def _is_data_row(row: list[str]) -> bool:
    if len(row) <= _COLUMNS["taxon_b"]:
        return False
    taxon_cells = row[_COLUMNS["taxon_a"]], row[_COLUMNS["taxon_b"]]
    return any(cell.lower().startswith("taxid:") for cell in taxon_cells)


def _iter_interactions(
    context: ParseContext, gene_by_cell: dict[str, GeneRecord]
) -> Iterator[pd.DataFrame]:
    """Yield the interactions in chunks, and add each new cell of `a` or `b` to `gene_by_cell`."""
    # Providers spell a method in several ways, so the first name of each MI id is used throughout.
    method_name_by_id: dict[str, str] = {}
    first_line = context.find_data_start(_is_data_row)
    for rows in context.iter_frames(_COLUMNS, first_line, _MIN_WIDTH):
        rows = _drop_non_protein_pairs(context, rows)
        rows = context.filter_species(rows, "taxon_a", "taxon_b")
        for side in "ab":
            rows[side] = _register_genes(rows, side, gene_by_cell)
        rows = _add_evidence_columns(rows)
        rows = filter_by_min_score(context.statistics, rows, context.options.min_score)
        rows = _explode_experiments(rows, method_name_by_id, default_source=context.file_stem)
        yield build_interaction_rows(context, rows)


def _drop_non_protein_pairs(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the observed interactions of proteins or RNAs; `rna` marks those with an RNA."""
    # MITAB 2.5 lacks these columns, and `-` is the format's missing value.
    rows.loc[rows.width < _MITAB_26_WIDTH, ["molecule_type_a", "molecule_type_b", "negative"]] = "-"
    lacks_interactor = rows.a.str.fullmatch(r"[-|\s]*") | rows.b.str.fullmatch(r"[-|\s]*")
    rows = context.drop_rows(rows, lacks_interactor, "only one interactor", "a", "b")
    rows = context.drop_rows(rows, rows.negative.str.lower() == "true", "negative result", "a", "b")

    has_rna = pd.Series(False, rows.index)
    has_other_molecule = pd.Series(False, rows.index)
    for side in "ab":
        ids = rows[side] + "|" + rows[f"alternative_ids_{side}"]
        molecule_type = rows[f"molecule_type_{side}"]
        is_rna = ids.str.contains("(?i)rnacentral:") | molecule_type.str.contains(_RNA_TYPE_PATTERN)
        is_chemical_or_complex = ids.str.contains(r"(?i)(?:^|\|)(?:chebi|complex)")
        is_protein = molecule_type.str.contains(_PROTEIN_TYPE_PATTERN) & ~is_chemical_or_complex
        has_rna |= is_rna
        has_other_molecule |= ~(is_protein | is_rna)
    return context.drop_rows(
        rows.assign(rna=has_rna), has_other_molecule, "not between two proteins", "a", "b"
    )


def _add_evidence_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with the columns `score`, `core`, `type` and `experiment`.

    `score` is the provider's confidence, as in `intact-miscore:0.56`, or NaN. `core` is whether the
    provider classifies the interaction as small-scale (DIP's `dip-quality-status:core`), or NA if
    it does not classify it. `experiment` is the list from `_parse_experiments`.
    """
    score = rows.confidence.str.extract(r"(?:miscore|mint-score):([01]\.?[0-9]*)", expand=False)
    quality = rows.confidence + rows.throughput.where(rows.width < _MITAB_26_WIDTH, "")
    has_quality = quality.str.contains("dip-quality|small scale|high through")
    is_core = quality.str.contains("status:core|small scale").astype("boolean")
    # Genetic interference makes an interaction genetic whatever its type, so that method is
    # appended to `type`, where `build_interaction_rows` detects it.
    genetic_method = rows.methods.where(rows.methods.str.contains(_GENETIC_INTERFERENCE_METHOD), "")
    return rows.assign(
        score=score.astype(float),
        core=is_core.where(has_quality),
        type=rows.interaction_type + genetic_method,
        experiment=[
            _parse_experiments(methods, publications)
            for methods, publications in iter_records(rows, "methods", "publications")
        ],
    )


def _explode_experiments(
    rows: pd.DataFrame, method_name_by_id: dict[str, str], default_source: str
) -> pd.DataFrame:
    """Return one row per experiment, with its `source` and `publication`.

    New methods are added to `method_name_by_id`.
    """
    rows = rows.explode("experiment")
    sources, publications = [], []
    for method_id, method_name, publication in rows.experiment:
        first_name = method_name_by_id.setdefault(method_id, method_name)
        sources.append(first_name or default_source)
        publications.append(publication)
    rows["source"] = pd.array(sources, "str")
    rows["publication"] = pd.array(publications, "str")
    rows["provider"] = rows.provider.where(rows.publication != "", "")
    return rows


def _register_genes(
    rows: pd.DataFrame, side: str, gene_by_cell: dict[str, GeneRecord]
) -> list[str]:
    """Return the key of each row's interactor `side`, and add new cells to `gene_by_cell`."""
    for primary_ids, alternative_ids, aliases in iter_records(
        rows.drop_duplicates(side), side, f"alternative_ids_{side}", f"aliases_{side}"
    ):
        if primary_ids not in gene_by_cell:
            gene_by_cell[primary_ids] = _parse_gene(primary_ids, alternative_ids, aliases)
    return [gene_by_cell[primary_ids].key for primary_ids in rows[side].tolist()]


def _parse_entries(cell: str) -> list[tuple[str, str, str]]:
    """Return the database, value and description of each entry that has a value."""
    entries = []
    for entry in _ENTRY.findall(cell):
        if match := _ENTRY_FIELDS.fullmatch(entry.strip()):
            database, value, description = [field.strip('"') for field in match.groups("")]
            if value not in ("", "-"):
                entries.append((database, value, description))
    return entries


def _parse_gene(primary_ids: str, alternative_ids: str, aliases: str) -> GeneRecord:
    """Return the record of an interactor, keyed by a UniProt accession or a gene id if possible.

    If no entry is an id, the key is the whole `primary_ids` cell.

    Examples:
        >>> gene = _parse_gene(
        ...     primary_ids="intact:EBI-366083",
        ...     alternative_ids="uniprotkb:P04637-2",
        ...     aliases="uniprotkb:TP53(gene name)|uniprotkb:P53(gene name synonym)",
        ... )
        >>> gene.key, gene.symbol, gene.ids, gene.synonyms
        ('P04637', 'TP53', ['EBI-366083'], ['P53'])
    """
    symbol = ""
    synonyms = []
    ranked_ids = []
    for cell_index, cell in enumerate((primary_ids, alternative_ids, aliases)):
        for database, value, description in _parse_entries(cell):
            if _is_symbol(description or database, value, cell_index):
                if symbol:
                    synonyms.append(value)
                else:
                    symbol = value
            elif not description and _IGNORED_DATABASE.match(database):
                continue
            elif ranked_id := _rank_id(database, value, description, cell_index):
                ranked_ids.append(ranked_id)
            else:
                synonyms.append(value)
    ranked_ids.sort(key=lambda ranked_id: ranked_id[0])
    ids = [id_ for _, id_ in ranked_ids]
    key = ids[0] if ids else primary_ids
    return GeneRecord(key, symbol, ids=ids[1:], synonyms=synonyms)


def _is_symbol(entry_type: str, value: str, cell_index: int) -> bool:
    """Return whether `value` is a gene symbol. `entry_type` is its description or its database."""
    if entry_type == "gene name":
        return True
    # BioGRID lists symbols under `entrez gene/locuslink`.
    return entry_type.startswith("entrez") and cell_index != _PRIMARY_IDS and not value.isdigit()


def _rank_id(
    database: str, value: str, description: str, cell_index: int
) -> tuple[int, str] | None:
    """Return an entry's rank and normalized id, or None if it is a name instead of an id."""
    if cell_index == _ALIASES:
        return None
    if accession := _UNIPROT_ACCESSION.fullmatch(value):
        return _UNIPROT_RANKS[cell_index], accession[1]
    if cell_index == _ALTERNATIVE_IDS and (description or database.endswith("name")):
        return None
    rank = _GENE_ID_RANKS[cell_index] if _GENE_DATABASE.match(database) else _OTHER_ID_RANK
    return rank, strip_database_prefix(f"{database}:{value}".lstrip(":"))


@lru_cache(maxsize=1 << 14)
def _parse_experiments(methods_cell: str, publications_cell: str) -> list[tuple[str, str, str]]:
    """Return the method's MI number, the method's name and the publication of each experiment.

    DIP and merged files list several experiments in one row. Methods and publications are paired
    by index, and the shorter list is cycled. A missing method or publication is "".
    """
    methods = [
        (mi_id[-_MI_NUMBER_DIGITS:], description or mi_id)
        for _, mi_id, description in _parse_entries(methods_cell)
    ]
    if not methods:
        methods = [("", "")]
    publications = _parse_publications(publications_cell)
    return [
        (*methods[index % len(methods)], publications[index % len(publications)])
        for index in range(max(len(methods), len(publications)))
    ]


def _parse_publications(cell: str) -> list[str]:
    """Return all PubMed ids in `cell`, or else its first DOI, or else one empty string."""
    if pubmed_ids := re.findall(r"(?i)pubmed:([0-9]+)", cell):
        return pubmed_ids
    doi = re.search(r"(?i)doi:[^|]+", cell)
    return [doi[0] if doi else ""]
