"""Reading protein names from lists and tables.

This expands the `proteins` argument of calls such as `predict`, which may mix names and files, into
names. `targets` then resolves those names to proteins of the dataset.
"""

import os
from contextlib import ExitStack

from graphkit.errors import GraphkitError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.statistics import format_parse_statistics
from graphkit.formats.identifiers.name_list import read_name_list
from graphkit.formats.tabular.column_options import ColumnOptions, parse_column_options
from graphkit.loading.inputs import InputFile
from graphkit.loading.parse import validate_columns_used
from graphkit.model import Proteins
from graphkit.utils.filesystem import PathLike
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log


def read_protein_lists(
    entry_lists: list[list[PathLike]],
    columns: ColumnOptions | None,
    proteins: Proteins,
    taxon: int | None,
) -> list[list[str]]:
    """Return for each list the names that are passed directly, followed by those in its files.

    Args:
        entry_lists: Lists of protein names as strings, and of files of names as path objects.
        columns: The column to read from a table. A file of any of the lists must have it.
        proteins: The dataset's proteins, whose names identify that column by default.
        taxon: NCBI id of the dataset's species.
    """
    options = ReadOptions(taxon=taxon, columns=parse_column_options(columns))
    name_lists = [[entry for entry in entries if isinstance(entry, str)] for entries in entry_lists]
    paths = [
        (names, os.fspath(entry))
        for names, entries in zip(name_lists, entry_lists, strict=True)
        for entry in entries
        if not isinstance(entry, str)
    ]
    if columns and not paths:
        raise GraphkitError(
            f"{format_option('columns')} has no effect without a file of "
            f"{format_option('proteins')}."
        )

    # The reader uses this set of the dataset's names to detect a table's protein column.
    name_index = NameIndex(proteins.build_symbol_maps)
    statistics = []
    for names, path in paths:
        with ExitStack() as cleanup:
            file = InputFile.from_argument("proteins", path, cleanup)
            for source in file.sources:
                context = ParseContext(source, options.resolve_for_file(file.name), name_index)
                names.extend(read_name_list(context))
                statistics.append(context.statistics)
                if context.statistics.notes or context.statistics.dropped:
                    log.info("%s", format_parse_statistics(context.statistics))
    validate_columns_used(options, statistics)
    return name_lists
