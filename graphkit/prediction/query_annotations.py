"""Matching the user's existing annotations and domains to the sequences of `annotate`.

The user may pass files with the terms or domains of the sequences, such as InterProScan's output.
These files may identify a protein differently from its FASTA header, so a sequence is matched by
its id, then by the accessions in its header, and then by its gene.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.formats.annotations.tool_columns import TEXT_COLUMN_SUFFIX
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.records import GeneRecord
from graphkit.formats.core.statistics import format_parse_statistics
from graphkit.formats.sequences import fasta
from graphkit.formats.tabular.column_options import ColumnOptions, parse_column_options
from graphkit.loading.inputs import InputTable
from graphkit.loading.parse import parse_files, validate_columns_used
from graphkit.loading.term_mapping import map_eco_codes, resolve_terms
from graphkit.model import Ontology
from graphkit.model.annotations import UNSTATED_CODE, make_empty_annotation_rows
from graphkit.model.identifiers import canonicalize_ids
from graphkit.prediction.fasta_batches import FastaInput, list_accessions
from graphkit.prediction.per_protein import ID_SEPARATOR, NAME_SEPARATOR
from graphkit.utils.arrays import find_indices, join_by_group
from graphkit.utils.progress import log
from graphkit.utils.text import format_count, format_list

_EXAMPLE_ID_COUNT = 3


class QueryTables(NamedTuple):
    """The user's data on the sequences.

    Attributes:
        annotations: Annotation rows.
        domains: Rows with the column `domain`.
        tool_values: Rows with the name of a `column` of a tool's table, and one `value` of it.
    """

    annotations: QueryTable
    domains: QueryTable
    tool_values: QueryTable

    def build_tool_columns(self, records: pd.DataFrame) -> pd.DataFrame:
        """Return a row for each FASTA record, with the same tool columns for every batch."""
        rows = self.tool_values.match_rows(records)
        rows = rows[rows.value != ""]
        columns = {}
        for name in self.tool_values.rows.column.unique():
            separator = NAME_SEPARATOR if name.endswith(TEXT_COLUMN_SUFFIX) else ID_SEPARATOR
            cells = rows[rows.column == name]
            columns[name] = join_by_group(cells.protein, cells.value, len(records), separator)
        return pd.DataFrame(columns, index=range(len(records)))


def read_query_tables(
    annotations: Any,
    domains: Any,
    columns: ColumnOptions | None,
    ontology: Ontology,
    fasta_input: FastaInput,
    keep_tool_columns: bool,
) -> QueryTables:
    """Read the user's files of annotations and domains.

    Args:
        annotations: The files of annotations, or None. A row without an evidence code gets IEA.
        domains: The files of domains, or None.
        columns: The columns to read from both.
        ontology: The ontology in which terms are resolved.
        fasta_input: The sequences. Of a table's id columns, the one with their ids is read.
        keep_tool_columns: Whether to fill `tool_values`.
    """
    options = ReadOptions(
        columns=parse_column_options(columns),
        keep_all_species=True,
        keep_sequence_ids=True,
        keep_tool_columns=keep_tool_columns,
    )
    annotation_files = parse_files(
        "annotations", annotations, options, NameIndex(fasta_input.read_ids)
    )
    domain_files = parse_files("domains", domains, options, NameIndex(fasta_input.read_ids))
    files = annotation_files + domain_files
    statistics = [parsed.statistics for parsed in files]
    validate_columns_used(options, statistics)

    # The empty tables provide the columns if there are no files.
    no_annotations = make_empty_annotation_rows().drop(columns="protein").assign(object="")
    annotation_rows = [no_annotations.astype({"object": "str"})]
    for parsed in annotation_files:
        if "term" not in parsed.content.rows:
            raise GraphkitError(f"{parsed.statistics.file} has no annotations.")
        rows = map_eco_codes(resolve_terms(parsed, ontology), {})
        evidence = rows.evidence.replace(UNSTATED_CODE, "IEA")
        annotation_rows.append(rows.assign(term=rows.term_index, evidence=evidence))
    domain_rows = [pd.DataFrame(columns=["object", "domain"], dtype="str")]
    domain_rows += [parsed.content.rows for parsed in domain_files]
    tool_files = [parsed for parsed in files if parsed.content.tool_rows is not None]
    tool_rows = [pd.DataFrame(columns=["object", "column", "value"], dtype="str")]
    tool_rows += [parsed.content.tool_rows for parsed in tool_files]
    for file_statistics in statistics:
        log.info("%s", format_parse_statistics(file_statistics))
    return QueryTables(
        QueryTable(
            "annotations", pd.concat(annotation_rows)[no_annotations.columns], annotation_files
        ),
        QueryTable("domains", pd.concat(domain_rows), domain_files),
        QueryTable("tool columns", pd.concat(tool_rows), tool_files),
    )


class QueryTable:
    """Rows about proteins that are matched to FASTA records one batch at a time.

    Args:
        role: What the rows are, for messages: "annotations" or "domains".
        rows: The rows, with an `object` column: the protein's id in its file.
        files: The parsed files that the rows come from.

    Attributes:
        rows: The same rows, with `id_index` instead of `object`.
        matched_record_count: The number of FASTA records so far that have a row.
    """

    def __init__(self, role: str, rows: pd.DataFrame, files: list[InputTable]) -> None:
        # `_ids` has the distinct protein ids of the files, and an "id index" refers to it.
        id_indices, self._ids = pd.factorize(rows.object)
        self.rows = rows.reset_index(drop=True).drop(columns="object").assign(id_index=id_indices)
        self.matched_record_count = 0
        self._role = role
        self._file_names = [file.statistics.file for file in files]
        # A parser sets "by_sequence" if a tool computed the file's rows from sequences.
        self._is_sequence_specific = all(
            "by_sequence" in file.statistics.applied_options for file in files
        )
        self._is_id_matched = np.zeros(len(self._ids), bool)

        id_by_alias = _map_unambiguous_aliases([gene for file in files for gene in file.genes])
        # An id takes priority over an equal alias.
        id_by_name = pd.concat([pd.Series(self._ids, self._ids), id_by_alias])
        id_by_name = id_by_name[~id_by_name.index.duplicated()]
        self._names = id_by_name.index
        # An unknown name has the index -1, which selects the appended value.
        self._id_index_by_name = np.r_[find_indices(id_by_name, self._ids), -1]

    def match_rows(self, records: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of a batch, with `protein` as an index into `records`.

        The matched ids are also recorded, for `report_unmatched_ids`.

        Args:
            records: FASTA records, with the columns `id` and `header`.
        """
        # Each record keeps its first match, or -1 if it has none.
        id_indices = np.full(len(records), -1)
        if len(self._ids):
            for names in self._iter_candidate_names(records):
                matches = self._id_index_by_name[find_indices(names, self._names)]
                id_indices = np.where(id_indices >= 0, id_indices, matches)
        self._is_id_matched[id_indices[id_indices >= 0]] = True
        self.matched_record_count += int(np.sum(id_indices >= 0))

        proteins = pd.DataFrame({"protein": np.arange(len(records)), "id_index": id_indices})
        rows = self.rows[np.isin(self.rows.id_index, id_indices)]
        return proteins.merge(rows, on="id_index").drop(columns="id_index")

    def report_unmatched_ids(self) -> None:
        """After the last batch, warn about the ids that matched no sequence.

        Raises:
            GraphkitError: If there are files and none of their ids matched.
        """
        unmatched_ids = self._ids[~self._is_id_matched].tolist()
        if self._file_names and not self._is_id_matched.any():
            if unmatched_ids:
                detail = f"Its ids look like: {format_list(unmatched_ids, _EXAMPLE_ID_COUNT)}."
            else:
                detail = "All of its rows were dropped."
            raise GraphkitError(
                f"No protein of {format_list(self._file_names)} is among the sequences. {detail}"
            )
        if unmatched_ids:
            log.warning(
                "No sequence matches %s of the %s: %s",
                format_count(len(unmatched_ids), "id"),
                self._role,
                format_list(unmatched_ids),
            )

    def _iter_candidate_names(self, records: pd.DataFrame) -> Iterator[pd.Series]:
        """Yield columns of names for `records`, from the most specific to the least."""
        yield records.id
        # Every record's first accession, then its second, and so on. "" pads the shorter lists.
        for accessions in zip_longest(*list_accessions(records.id, records.header), fillvalue=""):
            yield pd.Series(accessions, dtype="str")
        # What a tool computed from one sequence does not apply to the gene's other isoforms.
        if not self._is_sequence_specific:
            yield canonicalize_ids(records.id)  # Without the isoform or version suffix.
            yield fasta.extract_gene_ids(records.header)


def _map_unambiguous_aliases(genes: list[GeneRecord]) -> pd.Series:
    """Return the key of each gene, indexed by those of its names that no other gene has.

    Examples:
        >>> genes = [
        ...     GeneRecord("P1", symbol="RAD51", synonyms=["MUT5"]),
        ...     GeneRecord("P2", symbol="RAD52", synonyms=["MUT5"]),
        ... ]
        >>> _map_unambiguous_aliases(genes).to_dict()
        {'RAD51': 'P1', 'RAD52': 'P2'}
    """
    pairs = [
        (alias, gene.key) for gene in genes for alias in {gene.symbol, *gene.ids, *gene.synonyms}
    ]
    aliases = pd.DataFrame(pairs, columns=["alias", "key"], dtype="str").drop_duplicates()
    aliases = aliases[aliases.alias != ""].drop_duplicates("alias", keep=False)
    return aliases.set_index("alias").key
