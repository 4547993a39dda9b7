"""Reader for protein embeddings: a table with an id and a vector per row, or a file of arrays.

An embedding is a vector of fixed length that a model, such as a protein language model, computes
for a protein. Proteins with similar vectors tend to have the same function.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.sequences.array_files import read_vectors
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.formats.tabular.table import Table
from graphkit.utils.arrays import encode_vectors

MIN_DIMENSIONS = 2
MAX_DIMENSIONS = 20_000
# The exclusive limit on a component. `parse_numbers` converts infinity to this value, and NaN fails
# every comparison, so one test rejects both.
_MAX_MAGNITUDE = 1e30
_INVALID_NUMBER_MESSAGE = "a number is missing, or too large."


def read_embeddings(context: ParseContext) -> ParsedTable:
    """Return one row for each distinct protein id, and a gene record with that id.

    The columns are `object`, the id, and `vector`, its float32 components encoded in base 64.

    Raises:
        InputError: If a component is missing or too large, or if the vectors' length varies or is
            outside `MIN_DIMENSIONS` to `MAX_DIMENSIONS`.
    """
    if context.source.array_format:
        rows = context.concat_chunks([_read_array_file(context)])
    else:
        rows = context.concat_chunks(_iter_table_chunks(context))
    rows = context.drop_rows(rows, rows.object.duplicated(), "a second row for one id", "object")
    return ParsedTable(rows[["object", "vector"]], [GeneRecord(key) for key in rows.object])


def _read_array_file(context: ParseContext) -> pd.DataFrame:
    """Return the rows of `read_embeddings` from an HDF5 or NumPy file."""
    ids, vectors = read_vectors(context)
    _validate_dimensions(context, vectors.shape[1])
    context.statistics.rows = len(ids)
    # A binary file has no line numbers, which the index 0 indicates. `clean_id_columns` expects a
    # cell count (`width`) and a column index, so each id is a row of one cell.
    rows = pd.DataFrame({"object": pd.array(ids, "str"), "width": 1}, index=np.zeros(len(ids), int))
    is_valid = (np.abs(vectors) < _MAX_MAGNITUDE).all(axis=1)
    context.raise_on_invalid_rows(
        rows, ~is_valid, f"in the vector of {{object}}, {_INVALID_NUMBER_MESSAGE}"
    )
    rows["vector"] = pd.array(encode_vectors(vectors), "str")
    return clean_id_columns(context, rows, object=0)


def _iter_table_chunks(context: ParseContext) -> Iterator[pd.DataFrame]:
    """Yield the rows of `read_embeddings` from lines such as `P04637,0.12,-0.53,...`."""
    table = Table(context)
    id_index = _find_id_index(table)
    first_row = next(row for line, row in context.head_rows if line == table.first_data_line)
    width = len(first_row)
    vector_start = id_index + 1
    vector_end = width if first_row[-1] else width - 1  # each row may end with a separator
    _validate_dimensions(context, dimension_count=vector_end - vector_start)

    for cell_block in table.iter_cells():
        rows = cell_block.to_frame({"object": id_index})
        context.raise_on_invalid_rows(
            rows, rows.width != width, f"{{width}} columns where the other rows have {width}."
        )
        vectors = _parse_vectors(context, cell_block, vector_start, vector_end)
        rows["vector"] = pd.array(encode_vectors(vectors), "str")
        yield clean_id_columns(context, rows, object=id_index)


def _parse_vectors(
    context: ParseContext, cell_block: CellBlock, start: int, end: int
) -> np.ndarray:
    """Return the numbers in the columns `start:end`. Shape (row count, dimension count)."""
    dimension_count = end - start
    # All components are parsed as one column, indexed by their line numbers.
    cells = pc.list_slice(cell_block.rows, start, end).flatten()
    components = cell_block.clean_cells(cells).to_pandas().to_frame("value")
    components = components.set_axis(cell_block.line_numbers.repeat(dimension_count))
    values = context.parse_numbers(components, "value")
    is_valid = values.abs() < _MAX_MAGNITUDE
    context.raise_on_invalid_rows(components, ~is_valid, _INVALID_NUMBER_MESSAGE)
    return values.to_numpy().reshape(-1, dimension_count)


def _find_id_index(table: Table) -> int:
    """Return the index of the id column: 1 if R or pandas has put row numbers first, else 0."""
    first_column, *other_columns = table.columns
    if first_column.is_row_number and other_columns and other_columns[0].cell_type == "name":
        return 1
    return 0


def _validate_dimensions(context: ParseContext, dimension_count: int) -> None:
    if not MIN_DIMENSIONS <= dimension_count <= MAX_DIMENSIONS:
        raise context.make_error(
            f"each protein needs a name and from {MIN_DIMENSIONS} to {MAX_DIMENSIONS:,} numbers, "
            f"and has {dimension_count:,}."
        )
