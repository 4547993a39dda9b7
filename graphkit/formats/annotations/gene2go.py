"""Reader for NCBI's gene2go. The file may contain every species, so it is filtered by chunk.

Each row is one GO annotation: a taxon, an NCBI gene id (`object`), a GO term, its evidence code, a
qualifier such as `NOT enables`, the term's name, PubMed ids (`reference`) and the aspect.
"""

from graphkit.formats.annotations.rows import is_go_id, normalize_annotations
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable

_COLUMNS = {"taxon": 0, "object": 1, "term": 2, "evidence": 3, "qualifier": 4, "reference": 6}
# The expected index of each header, in lower case without punctuation, to detect moved columns.
_HEADER_INDICES = {"geneid": 1, "goid": 2, "evidence": 3, "qualifier": 4, "pubmed": 6}
_MIN_WIDTH = 8


def is_gene2go(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_gene2go(context: ParseContext) -> ParsedTable:
    """Return the annotations of the selected species, and a record with each NCBI gene id.

    The rows have the columns `object`, `term`, `evidence`, `reference`, `negated`, `date` and
    `relation`. `date` is always "", because the format has none.
    """
    context.validate_header(_HEADER_INDICES)
    frames = context.iter_frames(_COLUMNS, context.find_data_start(_is_data_row), _MIN_WIDTH)
    rows = context.concat_chunks(context.filter_species(frame, "taxon") for frame in frames)
    # The cell is a list of unprefixed PubMed ids such as `123|456`, or `-` if there is none.
    has_pubmed_id = rows.reference.str.match("[0-9]")
    rows["reference"] = ("PMID:" + rows.reference).where(has_pubmed_id, "")
    rows = normalize_annotations(context, rows.assign(date=""))
    return ParsedTable(rows, [GeneRecord(key) for key in rows.object.unique()])


def _is_data_row(row: list[str]) -> bool:
    if len(row) < _MIN_WIDTH:
        return False
    taxon, gene_id, term, *_ = row
    return taxon.isdigit() and gene_id.isdigit() and is_go_id(term)
