"""Parsing input files into tables, in an order that lets each file use the earlier ones.

A file has one *source* (text stream), or one per member of an archive, and each source becomes an
`InputTable`. A file's *role* is the argument of `load` that it was passed as. A *plain table* has
no fixed layout, so its protein columns are detected with a `NameIndex`: the gene names of the files
that were parsed before it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from graphkit import formats
from graphkit.errors import GraphkitError, InputError
from graphkit.formats.core.context import MAX_ROW_COUNT, ParseContext
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.records import GeneRecord, ParsedTable
from graphkit.formats.core.source import Source
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.loading.inputs import InputFile, InputTable, select_tables
from graphkit.loading.recipes import ensure_list
from graphkit.model.identifiers import canonicalize_ids, get_equivalent_taxa
from graphkit.utils.option_names import format_option


@dataclass(frozen=True, eq=False)
class ParseResult:
    """The outcome of `parse_inputs`.

    Attributes:
        tables: One table for each source, in the order of the inputs.
        taxon: The species that was passed in, or else the first that a file states.
        failures: The error of each optional file that could not be parsed.
    """

    tables: list[InputTable]
    taxon: int | None
    failures: dict[InputFile, InputError]


def parse_inputs(
    inputs: Sequence[tuple[InputFile, ReadOptions]], taxon: int | None, name_index: NameIndex
) -> ParseResult:
    """Parse each file with its options.

    Formats with fixed columns are parsed first. Plain tables follow, so that their columns can be
    matched against the gene names in the other files.

    Args:
        inputs: The files, each with the options that apply to it.
        taxon: The dataset's species, or None to take it from the files.
        name_index: The gene names known so far. Those of the parsed files are added to it.
    """
    parser = _Parser(taxon, name_index)
    plain_table_jobs = []
    for file, options in inputs:
        with parser.catch_optional_failure(file):
            if file.edges is not None:
                statistics = ParseStatistics(file.name, "edge-list", rows=len(file.edges.rows))
                parser.tables.append(InputTable(file.role, statistics, file.edges, file))
            for source in _select_sources(file, parser.taxon):
                job = _ParseJob.from_source(file, source, options)
                if job.format in formats.TABLE_FORMATS:
                    plain_table_jobs.append(job)
                else:
                    parser.parse_source(job, name_index)
    parser.parse_plain_tables(plain_table_jobs)

    tables = [
        table
        for file, _ in inputs
        for table in parser.tables
        if table.file is file and file not in parser.failures
    ]
    return ParseResult(tables, parser.taxon, parser.failures)


def parse_files(
    role: str, files: Any, options: ReadOptions, name_index: NameIndex | None = None
) -> list[InputTable]:
    """Parse files of one role without loading them.

    Args:
        role: The role that determines which formats are accepted.
        files: One argument of `InputFile.from_argument`, or a list of them.
        options: The parsers' options, which may be scoped to single files.
        name_index: The gene names that identify the protein columns of plain tables.
    """
    with ExitStack() as cleanup:
        input_files = [InputFile.from_argument(role, file, cleanup) for file in ensure_list(files)]
        inputs = [(file, options.resolve_for_file(file.name)) for file in input_files]
        name_index = NameIndex() if name_index is None else name_index
        return parse_inputs(inputs, options.taxon, name_index).tables


def validate_columns_used(options: ReadOptions, statistics: list[ParseStatistics]) -> None:
    """Raise if no parsed source used one of the assignments in `options.columns`."""
    applied_options = set().union(*(source.applied_options for source in statistics))
    for scoped_role, header in options.columns:
        role = scoped_role.rpartition(":")[2]
        if f"{role}={header}" not in applied_options:
            raise GraphkitError(
                f"{format_option('columns')} has {scoped_role}={header}, but no table that was "
                "read takes that role and has such a column. Providers' formats have fixed "
                "columns; to read a file as a plain table, write `edge-list:` or `term-table:` "
                "before its name."
            )


def collect_gene_names(genes: list[GeneRecord]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the genes' symbols by primary name (key or symbol) and by alias, for a `NameIndex`.

    Examples:
        >>> collect_gene_names([GeneRecord("7157", symbol="TP53", synonyms=["P53"])])
        ({'7157': 'TP53', 'TP53': 'TP53'}, {'P53': 'TP53'})
    """
    primary_names = {
        name: gene.symbol for gene in genes for name in (gene.key, gene.symbol) if name
    }
    aliases = {name: gene.symbol for gene in genes for name in (*gene.ids, *gene.synonyms)}
    return primary_names, aliases


@dataclass(frozen=True, eq=False)
class _ParseJob:
    """A source whose format has been detected."""

    file: InputFile
    source: Source
    options: ReadOptions
    format: str

    @classmethod
    def from_source(cls, file: InputFile, source: Source, options: ReadOptions) -> _ParseJob:
        context = ParseContext(source, options, is_export=file.is_export)
        return cls(file, source, options, formats.detect_format(context, file.role, file.format))


class _Parser:
    """Accumulates the tables, the species and the gene names while sources are parsed."""

    def __init__(self, taxon: int | None, name_index: NameIndex) -> None:
        self.taxon = taxon
        self.tables: list[InputTable] = []
        self.failures: dict[InputFile, InputError] = {}
        self._name_index = name_index
        # By checksum and source name, so that a file with several roles is parsed once.
        self._parse_caches: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)

    @contextmanager
    def catch_optional_failure(self, file: InputFile) -> Iterator[None]:
        """Record an `InputError` in `failures` if `file` is optional, and otherwise raise it."""
        try:
            yield
        except InputError as error:
            if not file.is_optional:
                raise
            self.failures[file] = error

    def parse_plain_tables(self, jobs: list[_ParseJob]) -> None:
        """Parse `jobs` in the order of `TABLE_FORMATS`, which starts with tables of ids."""
        has_several_files = len({job.file for job in jobs if not job.file.is_export}) > 1
        edge_lists = [job.source for job in jobs if job.format == "edge-list"]
        for job in sorted(jobs, key=lambda job: formats.TABLE_FORMATS.index(job.format)):
            name_index = self._name_index
            # If no parsed file has gene names yet, sample them from the unparsed edge lists.
            if job.format == "term-table" and edge_lists and not name_index:
                name_index = NameIndex(partial(_sample_names, edge_lists))
            column_scope = Path(job.file.name).name if has_several_files else ""
            with self.catch_optional_failure(job.file):
                self.parse_source(job, name_index, column_scope)

    def parse_source(self, job: _ParseJob, name_index: NameIndex, column_scope: str = "") -> None:
        """Parse one source, append its table, and record its species and gene names.

        Args:
            job: The source and its format.
            name_index: The gene names that identify the protein columns of a plain table.
            column_scope: The `FILE` for a `--columns FILE:...` that an error suggests, or "".
        """
        file = job.file
        context = ParseContext(
            job.source,
            self._resolve_options(job),
            name_index,
            is_export=file.is_export,
            column_scope=column_scope,
            sequence_ids=self._list_sequence_ids() if file.role == "embeddings" else [],
            parse_cache=self._parse_caches[file.checksum, job.source.name],
        )
        content = formats.parse_source(context, file.role, job.format)
        self.tables.append(InputTable(file.role, context.statistics, content, file))
        self.taxon = context.taxon
        # A reference file names the genes of another species.
        if isinstance(content, ParsedTable) and file.role != "reference":
            self._name_index.add_provider(partial(collect_gene_names, content.genes))
        row_count = sum(len(table.rows) for table in self.tables if table.role != "ontology")
        if row_count > MAX_ROW_COUNT:
            raise context.make_error(
                f"with it, the files exceed the limit of {MAX_ROW_COUNT:,} rows."
            )

    def _resolve_options(self, job: _ParseJob) -> ReadOptions:
        """Return the options of `job` with the species so far, and its file's STRING channel."""
        options = replace(job.options, taxon=self.taxon)
        if channel := job.file.channel:
            if job.format != "string":
                raise InputError(
                    job.source.name, f"it is not a STRING file, so it has no channel {channel}."
                )
            options = replace(options, channels=(channel,))
        if job.file.role in ("associations", "profiles"):
            options = replace(options, keep_non_physical=True)
        return options

    def _list_sequence_ids(self) -> list[str]:
        """Return the ids of the only FASTA file in order, or [] if a record was dropped.

        They label the rows of a matrix of embeddings that has no ids.
        """
        tables = select_tables(self.tables, "sequences")
        if len(tables) != 1 or tables[0].statistics.dropped:
            return []
        return tables[0].rows.object.tolist()


def _sample_names(edge_lists: list[Source]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the first cells of unparsed edge lists, as aliases for a `NameIndex`."""
    cells = [
        cell
        for source in edge_lists
        for _, row in ParseContext(source).head_rows[1:]
        for cell in row
    ]
    aliases = canonicalize_ids(pd.Series(cells, dtype="str")).tolist()
    return {}, dict.fromkeys(aliases, "")  # no primary names, and no alias has a known symbol


def _select_sources(file: InputFile, taxon: int | None) -> list[Source]:
    """Return the sources to parse: all, except in BioGRID's archive of one member per organism."""
    organism_sources = [
        source for source in file.sources if "BIOGRID-ORGANISM-" in Path(source.name).name
    ]
    if len(organism_sources) < 2:
        return file.sources
    if taxon is None:
        raise InputError(
            file.name, f"it contains several organisms. Choose one with {format_option('taxon')}."
        )
    # Every row of a member names its organism, so the first lines are enough.
    taxon_ids = "|".join(map(str, get_equivalent_taxa(taxon)))
    # Matches a column that starts with `9606`, or MITAB's `taxid:9606`, but not `96061`.
    taxon_pattern = re.compile(rf"(\t|taxid:)({taxon_ids})\b")
    sources = [source for source in organism_sources if taxon_pattern.search(source.head_text)]
    if not sources:
        raise InputError(file.name, f"none of its members is about taxon {taxon}.")
    return sources
