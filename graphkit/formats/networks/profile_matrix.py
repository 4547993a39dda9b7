"""Reader for a matrix of genes by samples, such as CRISPR gene effects or expression levels.

A gene's *profile* is its values across the samples. The genes may be the rows or, as in DepMap's
files, the columns. A *label column* has text or ids, and every other column has values.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graphkit.formats.core.cell_values import MISSING_VALUES, is_comment, normalize_header
from graphkit.formats.core.cells import CellBlock
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.tabular.id_cleaning import clean_id_columns
from graphkit.model.identifiers import canonicalize_ids
from graphkit.utils.arrays import Floats, to_string_array
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

MAX_VALUE_COUNT = 200_000_000  # 800 MB as float32, and ten times DepMap's gene effects
_MAX_MAGNITUDE = 1e30  # `parse_numbers` converts infinity, such as the logarithm of 0, to this
# An axis has genes if this fraction of its labels are known names. Both axes have genes if the
# lower fraction is also at least `_AMBIGUITY_RATIO` of the higher one.
_MIN_KNOWN_FRACTION = 0.05
_AMBIGUITY_RATIO = 0.5
# A symbol with a stable id, as DepMap writes it: `A1BG (1)` or `TSPAN6 (ENSG00000000003)`.
_SYMBOL_AND_ID_PATTERN = r"^(\S+) \((\w+)\)$"
# The normalized headers of numeric columns that describe a gene, as in featureCounts' output.
_LABEL_HEADER_PATTERN = (
    r"(ncbi|entrez)?(gene)?id|entrez(gene)?|(gene|effective)?length|start|end|stop"
    r"|chr(om|omosome)?|strand|gweight|gorder|(grand)?total|sum|(base)?mean|average"
)
_NUMBER_PATTERN = r"(?i)[-+\u2212]?([0-9.,]+(e[-+]?[0-9]+)? ?%?|inf)"
_COMMON_MISSING_VALUES = ["", "NA", "NaN", "nan"]
_TYPED_ROW_COUNT = 20  # the rows from which a column's type is detected


@dataclass(kw_only=True)
class ProfileMatrix(ParsedTable):
    """A matrix, whose `rows` have a gene's key in `object` and an index of `values` in `row`.

    Attributes:
        values: (genes, samples) float32 array, with NaN for a missing value.
        sample_names: The label of each sample, or its line if it is a row without one.
        name: The file's name without its suffixes.
    """

    values: Floats
    sample_names: list[str]
    name: str


def read_profile_matrix(context: ParseContext) -> ProfileMatrix:
    """Return the matrix with the genes as its rows, whichever axis they are in the file.

    Raises:
        InputError: If a value is not a number, or if both axes or neither have the dataset's genes.
    """
    header_line, header = _find_header(context)
    header, labels, values = _read_cells(context, header_line, header)
    value_headers = pd.Series(np.delete(np.array(header, object), labels.columns), dtype="str")
    gene_index = _find_gene_column(context, header, labels, value_headers)

    if gene_index is None:
        is_summary = labels.map(_is_label_header).any(axis=1).to_numpy()
        values = (values[~is_summary] if is_summary.any() else values).T
        sample_names = [
            next(filter(None, cells), f"line {line_number}")
            for line_number, *cells in labels[~is_summary].itertuples()
        ]
        gene_labels = value_headers.set_axis(np.full(len(value_headers), header_line))
        context.statistics.rows = len(values)
    else:
        gene_labels, sample_names = labels[gene_index], value_headers.tolist()
    context.statistics.notes.append(
        f"{len(values):,} genes as {'columns' if gene_index is None else 'rows'}, and "
        f"{values.shape[1]:,} samples"
    )
    # If the genes are the columns, the first column names the samples.
    if ignored_headers := [header[index] for index in labels if index != (gene_index or 0)]:
        names = format_list([name or "(unnamed)" for name in ignored_headers])
        context.statistics.notes.append(f"columns that are not values: {names}")

    keys, symbols = _split_labels(gene_labels)
    rows = pd.DataFrame({"object": keys, "symbol": symbols, "row": range(len(keys)), "width": 1})
    rows = clean_id_columns(context, rows, object=0)
    genes = rows.drop_duplicates("object")
    records = list(map(GeneRecord, genes.object, genes.symbol, strict=True))
    return ProfileMatrix(
        rows[["object", "row"]],
        records,
        values=values,
        sample_names=sample_names,
        name=context.file_stem,
    )


def _find_header(context: ParseContext) -> tuple[int, list[str]]:
    """Return the line number and the cells of the first row that is not a title or a comment."""
    max_cell_count = max(sum(map(bool, row)) for _, row in context.head_rows)
    rows = [item for item in context.head_rows if 2 * sum(map(bool, item[1])) > max_cell_count]
    index = next((index for index, (_, row) in enumerate(rows) if not is_comment(row[0])), None)
    if index is None:
        raise context.make_error("it has no row of data.")
    line_number, row = rows[index]
    is_decimal = pd.Series(row[1:], dtype="str").str.fullmatch(r"-?[0-9]*[.,][0-9]+(?i:e.*)?")
    is_data = row[0] in context.name_index and _match_numbers(row[1:]).all()
    if is_data or (row[0] and is_decimal.sum() > len(row) / 2 and not context.name_index):
        if index and len(rows[index - 1][1]) == len(row):  # a header such as `#gene`
            return rows[index - 1]
        return line_number - 1, [f"column {number}" for number in range(1, len(row) + 1)]
    return line_number, row


def _read_cells(
    context: ParseContext, header_line: int, header: list[str]
) -> tuple[list[str], pd.DataFrame, Floats]:
    """Read the rows that follow the header.

    Returns:
        A header for each column; the label columns, named by their index and indexed by line
        number; and the values of the other columns.
    """
    label_frames = []
    value_blocks: list[Floats] = []
    label_indices: list[int] = []
    for block in context.iter_cell_blocks(header_line + 1):
        if not len(block.line_numbers):
            continue
        if not value_blocks:
            if len(block.rows[0]) == len(header) + 1:  # R writes no header above the row names
                header = ["", *header]
            _validate_widths(context, block, len(header))
            label_indices = _find_label_indices(context, header, block)
        _validate_widths(context, block, len(header))
        if context.statistics.rows * len(header) > MAX_VALUE_COUNT:
            raise context.make_error(
                f"it has more than the limit of {MAX_VALUE_COUNT:,} values. Average similar "
                "samples, or keep a subset of them."
            )
        columns = {index: block.get_column(index).to_pandas() for index in label_indices}
        label_frames.append(
            pd.DataFrame(columns, range(len(block.rows))).set_axis(block.line_numbers)
        )
        value_blocks.append(_parse_values(context, block, len(header), label_indices))
    if not value_blocks:
        raise context.make_error("it has no row of data.")
    return header, pd.concat(label_frames), np.concatenate(value_blocks)


def _validate_widths(context: ParseContext, block: CellBlock, width: int) -> None:
    rows = block.to_frame({})
    message = f"{{width}} columns where the header has {width}. Is the file cut short?"
    context.raise_on_invalid_rows(rows, rows.width != width, message)


def _match_numbers(cells: list[str]) -> np.ndarray:
    """Return a mask of the cells that are numbers or missing values."""
    series = pd.Series(cells, dtype="str")
    is_missing = series.str.lower().isin(MISSING_VALUES)
    return np.asarray(is_missing | series.str.fullmatch(_NUMBER_PATTERN), bool)


def _is_label_header(name: str) -> bool:
    return bool(re.fullmatch(_LABEL_HEADER_PATTERN, normalize_header(name)))


def _find_label_indices(context: ParseContext, header: list[str], block: CellBlock) -> list[int]:
    """Return the indices of the columns that have text, ids or summaries instead of values."""
    cells = block.clean_cells(block.rows[:_TYPED_ROW_COUNT].flatten()).to_pylist()
    is_label = _match_numbers(cells).reshape(-1, len(header)).mean(axis=0) <= 0.5
    has_integer_ids = all(map(str.isdecimal, cells[:: len(header)]))
    is_label[0] |= has_integer_ids and not _compute_known_fraction(context, pd.Series(header[:1]))
    for index, name in enumerate(header):
        is_description = _is_label_header(name) and not context.name_index.is_primary_name(name)
        is_label[index] |= not name or is_description
    for role in "protein", "ignore":
        is_label[_find_assigned_columns(context, header, role)] = True
    if is_label.all():
        raise context.make_error(
            "it has no column of numbers. A matrix has a row or a column for each gene, and "
            f"{format_option('associations')} takes pairs of genes."
        )
    indices: list[int] = np.flatnonzero(is_label).tolist()
    return indices


def _find_assigned_columns(context: ParseContext, header: list[str], role: str) -> list[int]:
    """Return the indices of the columns that `--columns` assigns to `role` by header or number."""
    assignment = dict(context.options.columns).get(role, "")
    indices = []
    for name in filter(None, assignment.split("+")):
        if name in header:
            indices.append(header.index(name))
        elif name.isdecimal() and 1 <= int(name) <= len(header):
            indices.append(int(name) - 1)
        else:
            return []
    if indices:
        context.statistics.applied_options.add(f"{role}={assignment}")
    return indices


def _parse_values(
    context: ParseContext, block: CellBlock, width: int, label_indices: list[int]
) -> Floats:
    """Return the numbers of `block` outside the label columns, with NaN if one is not finite."""
    row_count = len(block.line_numbers)
    cells = block.clean_cells(block.rows.flatten())
    is_value = np.ones((row_count, width), bool)
    is_value[:, label_indices] = False
    # Without the usual missing values, `parse_numbers` takes its fast path.
    is_missing = np.asarray(pc.is_in(cells, to_string_array(_COMMON_MISSING_VALUES)))
    is_parsed = is_value.ravel() & ~is_missing
    rows = cells.filter(is_parsed).to_pandas().to_frame("value")
    rows = rows.set_axis(block.line_numbers.repeat(width)[is_parsed])
    numbers = context.parse_numbers(rows, "value").to_numpy()
    values = np.full(row_count * width, np.nan, np.float32)
    values[is_parsed] = np.where(np.abs(numbers) < _MAX_MAGNITUDE, numbers, np.nan)
    return values[is_value.ravel()].reshape(row_count, -1)


def _find_gene_column(
    context: ParseContext, header: list[str], labels: pd.DataFrame, value_headers: pd.Series
) -> int | None:
    """Return the index of the label column that has the genes, or None if the header has them."""
    if assigned_indices := _find_assigned_columns(context, header, "protein"):
        return assigned_indices[0]
    if labels.columns.empty:
        return None
    if not context.name_index:
        return int(labels.columns[0])
    fractions = {index: _compute_known_fraction(context, labels[index]) for index in labels}
    gene_index = max(fractions, key=fractions.__getitem__)
    row_fraction = fractions[gene_index]
    column_fraction = _compute_known_fraction(context, value_headers)
    lower_fraction, higher_fraction = sorted([row_fraction, column_fraction])

    if higher_fraction < _MIN_KNOWN_FRACTION:
        raise context.make_error(
            "neither its rows nor its columns are named after the dataset's genes.\n"
            f"  its rows: {format_list(labels[gene_index].head(4).tolist())}\n"
            f"  its columns: {format_list(value_headers.head(4).tolist())}\n"
            f"If it is of this organism, add {format_option('ids')} with a table of equivalent ids."
        )
    if lower_fraction >= _AMBIGUITY_RATIO * higher_fraction:
        raise context.make_error(
            f"{row_fraction:.0%} of its rows and {column_fraction:.0%} of its columns are named "
            "after genes, so its orientation is ambiguous. To compare its rows, add "
            f"{format_option('columns', f'protein={gene_index + 1}')}. To compare its columns, "
            "transpose it too."
        )
    return int(gene_index) if row_fraction > column_fraction else None


def _compute_known_fraction(context: ParseContext, labels: pd.Series) -> float:
    """Return the number of distinct known gene names in `labels`, divided by its length.

    Row numbers, fraction numbers and time points are also NCBI gene ids, so ascending integers
    with a constant step do not count.
    """
    if labels.str.fullmatch("[0-9]{1,9}").all() and labels.astype(int).diff().nunique() <= 1:
        return 0
    keys, symbols = _split_labels(labels.drop_duplicates())
    names = zip(canonicalize_ids(keys), symbols, strict=True)
    known_count = sum(
        any(name and name in context.name_index for name in gene_names) for gene_names in names
    )
    return known_count / len(labels)


def _split_labels(labels: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each label's key, and its symbol if it has both.

    Examples:
        >>> keys, symbols = _split_labels(pd.Series(["A1BG (1)", "TP53"]))
        >>> keys.tolist(), symbols.tolist()
        (['1', 'TP53'], ['A1BG', ''])
    """
    has_id = labels.str.fullmatch(_SYMBOL_AND_ID_PATTERN)
    keys = labels.str.replace(_SYMBOL_AND_ID_PATTERN, r"\2", regex=True)
    symbols = labels.str.replace(_SYMBOL_AND_ID_PATTERN, r"\1", regex=True)
    return keys, symbols.where(has_id.to_numpy(), "")
