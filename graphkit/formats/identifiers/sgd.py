"""Reader for SGD_features.tab, the Saccharomyces Genome Database's list of genes.

Each row is a *feature* of the yeast genome, such as an open reading frame (ORF), a tRNA or an
intron. A gene has an SGD id (S000000001), a systematic name (`locus`, YAL001C), and usually a
symbol (TFC3). The loader uses these names to match proteins between files.
"""

import re

from graphkit.formats.core.cell_values import split_names
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records

_COLUMNS = {"sgd_id": 0, "type": 1, "locus": 3, "symbol": 4, "aliases": 5, "description": 15}
_MIN_WIDTH = 14  # a row with fewer cells is an error
_MIN_DETECTION_WIDTH = 15  # a row needs this many cells to identify the format
# The feature types other than ORFs that encode a protein.
_OTHER_CODING_TYPES = "transposable_element_gene", "blocked_reading_frame"


def is_sgd_features(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_sgd_features(context: ParseContext) -> ParsedTable:
    """Return a record for each feature, keyed by its systematic name.

    Non-coding features are included, so that their annotations are not attributed to a protein.
    """
    frames = context.iter_frames(_COLUMNS, context.find_data_start(_is_data_row), _MIN_WIDTH)
    rows = context.concat_chunks(frames)
    rows = context.drop_rows(
        rows, rows.locus == "", "part of a gene, or not mapped to the genome", "type"
    )
    genes = [
        GeneRecord(
            locus,
            symbol,
            ids=[sgd_id],
            synonyms=split_names(aliases),
            description=description,
            is_protein="orf" in feature_type.lower() or feature_type in _OTHER_CODING_TYPES,
        )
        for sgd_id, feature_type, locus, symbol, aliases, description in iter_records(
            rows, *_COLUMNS
        )
    ]
    return ParsedTable(genes=genes)


def _is_data_row(row: list[str]) -> bool:
    return len(row) >= _MIN_DETECTION_WIDTH and bool(re.fullmatch(r"(?i)S[0-9]{9}", row[0]))
