"""Writing tables as TSV, CSV, Excel, Parquet, JSON or CAFA predictions, one chunk at a time.

`write_table` selects the format by the file's suffix. A large result arrives as *chunks*, which are
DataFrames with the same columns. CAFA is the community benchmark for predicting protein function.
The *provenance* is a record of the command and the inputs that produced a result.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import parquet

from graphkit.errors import GraphkitError
from graphkit.formats.writers.cafa import format_cafa_rows
from graphkit.formats.writers.workbook import write_workbook
from graphkit.utils import filesystem, provenance
from graphkit.utils.arrays import to_string_array
from graphkit.utils.escaping import escape_surrogates

type TableChunks = Iterable[pd.DataFrame]  # consecutive rows of one table
type _Writer = Callable[[TableChunks, IO[bytes]], None]
type _CellEscaper = Callable[[pd.Series], pd.Series]

# The most rows that are formatted at once, which bounds the memory for their text.
_BATCH_ROW_COUNT = 200_000


def validate_table_output(
    path: filesystem.PathLike | None,
    *inputs: object,
    cafa: bool = False,
    extra_suffixes: Iterable[str] = (),
) -> None:
    """Raise if a table cannot be written to `path`, so that a command fails before its work.

    Args:
        path: The output file, or None for no output.
        inputs: The command's inputs, which `path` must not overwrite.
        cafa: Whether the output is in CAFA's format, which accepts any suffix of a text file.
        extra_suffixes: The suffixes that the caller writes itself, such as `.graphml`.
    """
    if path is not None:
        _validate_suffix(path, cafa, [*_WRITER_BY_SUFFIX, *extra_suffixes])
        filesystem.validate_output(path, *inputs)


def write_table(
    table: pd.DataFrame | TableChunks, path: filesystem.PathLike, cafa: bool = False
) -> None:
    """Write `table` atomically, in the format of the suffix of `path` or else in CAFA's."""
    _validate_suffix(path, cafa, [*_WRITER_BY_SUFFIX])
    write_chunks = write_cafa if cafa else _WRITER_BY_SUFFIX[Path(path).suffix.lower()]
    chunks = [table] if isinstance(table, pd.DataFrame) else table
    with filesystem.write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        write_chunks(chunks, file)


def write_tsv(chunks: TableChunks, file: IO[bytes]) -> None:
    """Write a header and the rows. A cell is quoted if it starts with `"` or has a separator."""
    _write_delimited(chunks, file, separator="\t", quoting_pattern='^"|[\t\r\n]')


def write_cafa(chunks: TableChunks, file: IO[bytes]) -> None:
    """Write each protein, term and score, separated by tabs, with no header or escaping."""
    for rows in format_cafa_rows(chunks):
        _write_rows(rows, file, separator="\t", escape_cells=lambda cells: cells)


def _validate_suffix(path: filesystem.PathLike, cafa: bool, known_suffixes: list[str]) -> None:
    """Raise for an unknown suffix or, if `cafa`, for that of a known format other than TSV."""
    suffix = Path(path).suffix.lower()
    if not cafa and suffix not in known_suffixes:
        raise GraphkitError(
            f"Cannot determine a format from '{path}'. Its suffix must be one of "
            f"{', '.join(known_suffixes)}."
        )
    if cafa and suffix in known_suffixes and _WRITER_BY_SUFFIX.get(suffix) is not write_tsv:
        raise GraphkitError(f"CAFA's format is text with tabs, so it cannot be a {suffix} file.")


def _write_csv(chunks: TableChunks, file: IO[bytes]) -> None:
    _write_delimited(chunks, file, separator=",", quoting_pattern='[",\r\n]')


def _write_delimited(
    chunks: TableChunks, file: IO[bytes], separator: str, quoting_pattern: str
) -> None:
    """Write a header and the rows. A cell that contains `quoting_pattern` is quoted."""
    escape_cells = partial(_escape_cells, quoting_pattern=quoting_pattern)
    for chunk_index, chunk in enumerate(chunks):
        if chunk_index == 0:
            _write_rows(pd.DataFrame([chunk.columns]), file, separator, escape_cells)
        _write_rows(chunk, file, separator, escape_cells)


def _escape_cells(cells: pd.Series, quoting_pattern: str) -> pd.Series:
    """Quote the cells that contain `quoting_pattern`, and guard formulas against a spreadsheet.

    A cell that is already guarded gets another apostrophe, so a reader always removes exactly one.

    Examples:
        >>> cells = pd.Series(["TP53", "ADE5,7", "=A1", "'=A1"])
        >>> _escape_cells(cells, quoting_pattern=",").tolist()
        ['TP53', '"ADE5,7"', "'=A1", "''=A1"]
    """
    cells = cells.str.replace(r"^('*[=+@-])", r"'\1", regex=True)
    quoted_cells = '"' + cells.str.replace('"', '""', regex=False) + '"'
    return cells.mask(cells.str.contains(quoting_pattern), quoted_cells)


def _write_rows(
    table: pd.DataFrame, file: IO[bytes], separator: str, escape_cells: _CellEscaper
) -> None:
    """Write the rows of `table` as lines, which are assembled in Arrow."""
    separator_scalar, newline_scalar, empty_scalar = to_string_array([separator, "\n", ""])
    for batch in _iter_batches([table]):
        columns = (_format_cells(column, escape_cells) for _, column in batch.items())
        # The last argument of each join is its separator.
        lines = pc.binary_join_element_wise(*columns, separator_scalar)
        lines = pc.binary_join_element_wise(lines, newline_scalar, empty_scalar)
        # An Arrow string array stores its values consecutively, so its buffer is the file's text.
        _, _, text_buffer = lines.buffers()
        byte_count = pc.sum(pc.binary_length(lines)).as_py()
        file.write(text_buffer[:byte_count])


def _iter_batches(chunks: TableChunks) -> Iterator[pd.DataFrame]:
    """Yield the rows of `chunks` in non-empty batches of at most `_BATCH_ROW_COUNT`."""
    for chunk in chunks:
        for start in range(0, len(chunk), _BATCH_ROW_COUNT):
            yield chunk.iloc[start : start + _BATCH_ROW_COUNT]


def _format_cells(column: pd.Series, escape_cells: _CellEscaper) -> pa.Array:
    """Return a column as strings, empty for a missing value. Each distinct text is escaped once."""
    if pd.api.types.is_numeric_dtype(column):
        return to_string_array(pc.cast(pa.array(column), pa.large_string())).fill_null("")
    codes, distinct_values = pd.factorize(column)  # the code of a missing value is -1
    escaped_values = to_string_array(escape_cells(pd.Series(distinct_values).astype("str")))
    return escaped_values.take(pa.array(codes, mask=codes < 0)).fill_null("")


def _write_excel(chunks: TableChunks, file: IO[bytes]) -> None:
    write_workbook({"Results": chunks}, file)


def _write_parquet(chunks: TableChunks, file: IO[bytes]) -> None:
    """Write the rows, and the provenance as JSON under the metadata key `graphkit`."""
    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first_table = next(tables, None)
    if first_table is None:
        return
    schema = _unify_categorical_types(first_table.schema)
    # Without a stored Arrow schema, categoricals are read back as plain strings.
    with parquet.ParquetWriter(file, schema, store_schema=False) as writer:
        for table in chain([first_table], tables):
            writer.write_table(table.cast(schema))
        metadata = {
            escape_surrogates(name): escape_surrogates(value)
            for name, value in provenance.get_entries().items()
        }
        writer.add_key_value_metadata({"graphkit": json.dumps(metadata)})


def _unify_categorical_types(schema: pa.Schema) -> pa.Schema:
    """Return `schema` with int32 codes for categoricals, whose code width varies between chunks."""
    categorical_type = pa.dictionary(pa.int32(), pa.large_string())
    return pa.schema(
        field.with_type(categorical_type) if pa.types.is_dictionary(field.type) else field
        for field in schema
    )


def _write_json(chunks: TableChunks, file: IO[bytes]) -> None:
    """Write an array of objects. Infinity and NaN, which JSON lacks, become null.

    `DataFrame.to_json` is not used, because it rounds to 15 decimals, which truncates p-values.
    """
    file.write(b"[")
    for batch_index, batch in enumerate(_iter_batches(chunks)):
        if batch_index > 0:
            file.write(b",")
        finite_batch = batch.replace([math.inf, -math.inf], math.nan)
        records = pa.Table.from_pandas(finite_batch, preserve_index=False).to_pylist()
        array_text = json.dumps(records, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        file.write(array_text[1:-1].encode())  # without the brackets
    file.write(b"]\n")


_WRITER_BY_SUFFIX: dict[str, _Writer] = {
    ".tsv": write_tsv,
    ".txt": write_tsv,
    ".csv": _write_csv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".json": _write_json,
}
