"""Reading the inputs of an evaluation: ground truth, other tools' predictions, term weights.

The *ground truth* is the annotations that predictions are scored against, and its proteins are the
*targets*. In a *time split*, it was published later than the dataset and may use a later ontology.
The files follow the conventions of CAFA, the community benchmark of function prediction. A file
argument is a path, a URL or a DataFrame, and `files` may be a list of them.
"""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.formats.annotations import cafa
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.statistics import ParseStatistics, format_parse_statistics
from graphkit.formats.tabular.column_options import ColumnOptions, parse_column_options
from graphkit.loading.build import merge_annotation_rows
from graphkit.loading.dataset_tables import build_stored_tables
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import InputFile, InputTable
from graphkit.loading.parse import parse_files, validate_columns_used
from graphkit.loading.recipes import ensure_list
from graphkit.loading.term_mapping import map_eco_codes, map_to_earlier_ontology
from graphkit.model import Annotations, Ontology, Proteome
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES, EXCLUDED_RELATIONS, UNSTATED_CODE
from graphkit.model.identifiers import canonicalize_ids
from graphkit.store.metadata import DatasetMetadata
from graphkit.utils.arrays import Floats, find_indices
from graphkit.utils.progress import log
from graphkit.utils.text import format_list


def read_ontology_file(file: Any) -> Ontology:
    return parse_files("ontology", file, ReadOptions())[0].content


def read_test_annotations(
    files: Any,
    truth_ontology_file: Any,
    columns: ColumnOptions | None,
    metadata: DatasetMetadata,
    proteome: Proteome,
) -> Annotations:
    """Return the later annotations of a time split, mapped to a stored dataset's proteins.

    Rows count as labels under the dataset's evidence codes, or if they state no code.

    Args:
        files: Annotation files or tables.
        truth_ontology_file: The ontology release of `files`, or None if it is the dataset's.
        columns: Column roles of `files`.
        metadata: The dataset's metadata.
        proteome: The dataset's content.
    """
    options = ReadOptions(taxon=metadata.taxon, columns=parse_column_options(columns))
    name_index = NameIndex(proteome.proteins.build_symbol_maps)
    truth_tables = _parse_truth_files(
        files, truth_ontology_file, proteome.ontology, options, name_index
    )
    # Without a network, a dataset's proteins are defined by its sequences.
    protein_roles = ("ids", "network") if len(proteome.network.a) else ("ids", "sequences")
    stored_tables = [
        table for table in build_stored_tables(metadata, proteome) if table.role in protein_roles
    ]
    mapper = IdentifierMapper(stored_tables + truth_tables, metadata.taxon)
    rows = merge_annotation_rows(truth_tables, mapper, proteome.ontology)
    # The mapper's proteins include those that only `files` have. They get -1, and are dropped.
    dataset_indices = find_indices(mapper.proteins.table.id, proteome.proteins.table.id)
    rows["protein"] = dataset_indices[rows.protein]
    for table in truth_tables:
        log.info("%s", format_parse_statistics(table.statistics))
    return replace(
        proteome.annotations,
        rows=rows[rows.protein >= 0],
        training_codes=proteome.annotations.training_codes | {UNSTATED_CODE},
    )


def read_ground_truth(
    files: Any, truth_ontology_file: Any, ontology: Ontology, columns: ColumnOptions | None
) -> tuple[pd.Index, sparse.csr_array]:
    """Read the ground truth of `score`. Only positive, experimental rows count.

    Returns:
        The target ids, and their propagated terms as a matrix of shape (targets, terms).
    """
    options = ReadOptions(columns=parse_column_options(columns))
    chunks = []
    for table in _parse_truth_files(files, truth_ontology_file, ontology, options):
        rows = _select_experimental_rows(table)
        chunks.append(_resolve_current_terms(table.statistics, rows, ontology))
        log.info("%s", format_parse_statistics(table.statistics))
    rows = pd.concat(chunks)
    if rows.empty:
        raise GraphkitError(
            "The truth has no experimental annotation with a term of this ontology."
        )
    target_indices, target_ids = pd.factorize(rows.object)
    pairs = pd.DataFrame({"protein": target_indices, "term": rows.term.to_numpy()})
    # Only the propagation to ancestors is used, which needs no other column and no training codes.
    annotations = Annotations(pairs, ontology, len(target_ids), training_codes=frozenset())
    return target_ids, annotations.build_propagated_matrix(np.ones(len(pairs), bool))


def read_prediction_files(files: Any, target_ids: pd.Index, ontology: Ontology) -> pd.DataFrame:
    """Return rows of `protein` (an index into `target_ids`), `term` (an index) and `score`."""
    chunks = []
    with ExitStack() as exit_stack:
        for file in ensure_list(files):
            for source in InputFile.from_argument("predictions", file, exit_stack).sources:
                context = ParseContext(source)
                for rows in cafa.read_predictions(context):
                    chunks.append(_index_predictions(context, rows, target_ids, ontology))
                log.info("%s", format_parse_statistics(context.statistics))
    if all(chunk.empty for chunk in chunks):
        raise GraphkitError(
            "No prediction is about a target of the truth, whose ids look like: "
            f"{format_list(target_ids[:3])}."
        )
    return pd.concat(chunks)


def read_term_weights(file: Any, ontology: Ontology) -> Floats:
    """Return a weight for each term of `ontology`. As in CAFA, an unlisted term has weight 0."""
    with ExitStack() as exit_stack:
        input_file = InputFile.from_argument("weights", ensure_list(file)[0], exit_stack)
        rows = cafa.read_term_weights(ParseContext(input_file.sources[0]))
    term_indices = find_indices(rows.term, ontology.terms.id)
    is_in_ontology = term_indices >= 0
    weights = np.zeros(len(ontology))
    weights[term_indices[is_in_ontology]] = rows.weight[is_in_ontology]
    return weights


def _parse_truth_files(
    files: Any,
    truth_ontology_file: Any,
    ontology: Ontology,
    options: ReadOptions,
    name_index: NameIndex | None = None,
) -> list[InputTable]:
    """Parse annotation files, and map terms of `truth_ontology_file` back to `ontology`."""
    truth_ontology = None
    if truth_ontology_file is not None:
        truth_ontology = read_ontology_file(truth_ontology_file)
    tables = parse_files("annotations", files, options, name_index)
    validate_columns_used(options, [table.statistics for table in tables])
    return [map_to_earlier_ontology(table, truth_ontology, ontology) for table in tables]


def _select_experimental_rows(table: InputTable) -> pd.DataFrame:
    """Return the positive, experimental rows of `table`, and count the others as dropped."""
    rows = map_eco_codes(table.rows, extra_codes={})
    is_label = rows.evidence.isin(ASSUMED_EXPERIMENTAL_CODES) & ~rows.negated
    is_label &= ~rows.relation.isin(EXCLUDED_RELATIONS)
    reason = "NOT, or not experimental"
    return table.statistics.drop_rows(rows, ~is_label, reason, "object", "evidence")


def _index_predictions(
    context: ParseContext, rows: pd.DataFrame, target_ids: pd.Index, ontology: Ontology
) -> pd.DataFrame:
    """Return `protein` and `term` as indices, with `score`. Rows that match none are dropped."""
    name_codes, names = pd.factorize(rows.protein)
    target_index_by_code = find_indices(canonicalize_ids(pd.Series(names)), target_ids)
    rows["target"] = target_index_by_code[name_codes]
    rows = context.drop_rows(rows, rows.target < 0, "not a target of the truth", "protein")
    rows = _resolve_current_terms(context.statistics, rows, ontology)
    return pd.DataFrame({"protein": rows.target, "term": rows.term, "score": rows.score})


def _resolve_current_terms(
    statistics: ParseStatistics, rows: pd.DataFrame, ontology: Ontology
) -> pd.DataFrame:
    """Replace term ids by indices, and drop the rows of unknown or obsolete terms.

    CAFA follows secondary ids, but not the replacements of obsolete terms.
    """
    term_codes, term_ids = pd.factorize(rows.term)
    term_ids = term_ids.str.upper()
    obsolete_ids = ontology.former_ids.id[ontology.former_ids.obsolete]
    is_obsolete = find_indices(term_ids, obsolete_ids) >= 0
    term_index_by_code = np.where(is_obsolete, -1, ontology.find_indices(term_ids))
    term_indices = term_index_by_code[term_codes]
    reason = "obsolete term, or not in the ontology"
    rows = statistics.drop_rows(rows, term_indices < 0, reason, "term")
    return rows.assign(term=term_indices[term_indices >= 0])
