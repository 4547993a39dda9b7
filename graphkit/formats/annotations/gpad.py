"""Reader for Gene Product Association Data (GPAD), versions 1.1 and 2.0.

GPAD has one GO annotation per row, like a GAF, but without gene names or taxa. Its evidence is an
Evidence Ontology (ECO) class such as ECO:0000314, instead of a GO evidence code such as IDA.
"""

import pandas as pd

from graphkit.formats.annotations.eco import is_eco_id
from graphkit.formats.annotations.gaf import build_object_ids
from graphkit.formats.annotations.rows import is_go_id, normalize_annotations, parse_release_date
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.model.identifiers import strip_database_prefix

# Version 1.1 starts with the database, the id and the qualifier. Version 2.0 starts with
# `database:id`, the negation and the relation.
# fmt: off
_COLUMNS = {
    "column_1": 0, "column_2": 1, "column_3": 2, "term": 3, "reference": 4, "evidence": 5,
    "date": 8, "properties": 11,
}
# fmt: on
_MIN_WIDTH = 9


def is_gpad(context: ParseContext) -> bool:
    return bool(context.find_head_row(_is_data_row))


def read_gpad(context: ParseContext) -> ParsedTable:
    """Return the annotations, and a record with only the id of each gene product.

    The rows have the columns `object` (that id), `term`, `evidence`, `reference`, `negated`, `date`
    and `relation`. The products' names are in a separate Gene Product Information (GPI) file.
    """
    context.statistics.release = parse_release_date(context)
    frames = context.iter_frames(_COLUMNS, context.find_data_start(_is_data_row), _MIN_WIDTH)
    rows = context.concat_chunks(_parse_chunk(context, frame) for frame in frames)
    return ParsedTable(rows, [GeneRecord(key) for key in rows.object.unique()])


def _is_data_row(row: list[str]) -> bool:
    return (
        len(row) >= _MIN_WIDTH
        and is_go_id(row[_COLUMNS["term"]])
        and is_eco_id(row[_COLUMNS["evidence"]])
    )


def _parse_chunk(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` as normalized annotations. The version is detected for each row."""
    is_version_2 = rows.column_1.str.contains(":", regex=False)
    version_1_ids = build_object_ids(rows.column_1, rows.column_2)
    version_2_ids = rows.column_1[is_version_2].map(strip_database_prefix)
    rows["object"] = version_1_ids.mask(is_version_2, version_2_ids)
    rows["qualifier"] = rows.column_3.mask(is_version_2, rows.column_2)
    # A GO evidence code among the properties, as in `go_evidence=IDA`, overrides the ECO class.
    evidence_codes = rows.properties.str.extract(r"go_evidence=(\w+)", expand=False)
    rows["evidence"] = evidence_codes.fillna(rows.evidence)
    return normalize_annotations(context, rows)
