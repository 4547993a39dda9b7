"""Reading the sequences and interactions of proteins that are not in a dataset.

`predict` accepts such proteins by their sequences, by their partners (the dataset's proteins that
they interact with), or by both. This module converts that input to `Queries`, the input of a model,
and stores nothing. An edge's reliability is the probability that it joins proteins with a function
in common. In a parsed file, `object` is a sequence's id, and `a` and `b` are an edge's two ids.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.records import GeneRecord
from graphkit.formats.core.statistics import format_parse_statistics
from graphkit.formats.sequences import fasta
from graphkit.formats.tabular.column_options import ColumnOptions, parse_column_options
from graphkit.loading.inputs import InputTable
from graphkit.loading.language_model import embed_with_dataset_model
from graphkit.loading.parse import parse_files, validate_columns_used
from graphkit.loading.scored_pairs import map_genes_to_protein_indices
from graphkit.model import Queries, Sequences
from graphkit.prediction.fasta_batches import make_fasta_source
from graphkit.store.reader import Revision
from graphkit.utils.arrays import find_indices
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log
from graphkit.utils.text import format_count, format_list


def read_new_proteins(
    revision: Revision, sequences: Any, partners: Any, columns: ColumnOptions | None
) -> tuple[pd.DataFrame, Queries]:
    """Return a table of new proteins in input order, and the corresponding queries.

    Args:
        revision: The dataset that the proteins are compared with.
        sequences: FASTA files or `Source` objects, a mapping from id to residues, or None.
        partners: Edge lists, a mapping from id to names of the dataset's proteins, or None.
        columns: The columns to read from `partners`.

    Returns:
        The table has the columns `id` and `taxon`, which is 0 unless a FASTA header states it.
    """
    if columns and partners is None:
        raise GraphkitError(
            f"{format_option('columns')} has no effect without {format_option('partners')}."
        )
    residues_by_id: dict[str, str] = {}
    taxon_by_id: dict[str, int] = {}
    if sequences is not None:
        residues_by_id, taxon_by_id = _read_sequences(revision, sequences)
    ids = list(residues_by_id)

    partner_matrix = None
    if partners is not None:
        edges = _read_edges(revision, partners, columns, ids)
        ids = list(dict.fromkeys([*ids, *edges.new_id]))
        # The matrix has a row per new protein and a column per protein of the dataset.
        coordinates = find_indices(edges.new_id, ids), edges.partner.to_numpy()
        shape = len(ids), len(revision.proteins)
        partner_matrix = sparse.csr_array((edges.reliability.to_numpy(), coordinates), shape)
    if not ids:
        raise GraphkitError(f"No new protein was given in {format_option('sequences')}.")

    taxa = [taxon_by_id.get(protein_id, 0) for protein_id in ids]
    table = pd.DataFrame({"id": ids, "taxon": taxa})
    if not residues_by_id:
        return table, Queries.new(len(ids), partner_matrix)
    new_sequences = Sequences.from_strings(residues_by_id.get(protein_id, "") for protein_id in ids)
    embeddings = embed_with_dataset_model(revision.metadata, new_sequences)
    return table, Queries.new(len(ids), partner_matrix, new_sequences, embeddings)


def _read_sequences(revision: Revision, sequences: Any) -> tuple[dict[str, str], dict[str, int]]:
    """Return the residues by id, and the header's taxon by id.

    If a file repeats an id, its longest sequence is kept. An earlier file takes priority.

    Raises:
        GraphkitError: If the dataset has no sequences, or already has one of the ids.
    """
    metadata = revision.metadata
    if "sequences" not in metadata.tables:
        raise GraphkitError(
            f"Dataset '{metadata.name}' has no sequences to compare with. Load it with "
            f"{format_option('sequences')}."
        )
    if isinstance(sequences, Mapping):
        sequences = make_fasta_source(sequences)

    residues_by_id: dict[str, str] = {}
    taxon_by_id: dict[str, int] = {}
    for parsed in parse_files("sequences", sequences, ReadOptions(taxon=metadata.taxon)):
        rows, statistics = parsed.content.rows, parsed.statistics
        rows = rows.iloc[np.argsort(-rows.sequence.str.len().to_numpy(), stable=True)]
        is_repeat = rows.object.duplicated() | rows.object.isin(residues_by_id)
        rows = statistics.drop_rows(rows, is_repeat, "another sequence of the same id", "object")
        taxon_by_id |= rows.set_index("object").taxon.to_dict()
        rows = fasta.drop_short_sequences(statistics, rows).sort_index()  # In file order again.
        residues_by_id |= rows.set_index("object").sequence.to_dict()
        if statistics.dropped:
            log.info("%s", format_parse_statistics(statistics))

    _validate_ids_are_new(revision, residues_by_id)
    return residues_by_id, taxon_by_id


def _validate_ids_are_new(revision: Revision, protein_ids: Collection[str]) -> None:
    genes = [GeneRecord(protein_id) for protein_id in protein_ids]
    index_by_id = map_genes_to_protein_indices(genes, revision)
    existing_ids = [protein_id for protein_id, index in index_by_id.items() if index >= 0]
    if existing_ids:
        raise GraphkitError(
            f"Dataset '{revision.metadata.name}' has {format_list(existing_ids)} already. Predict "
            "those proteins by name, or use a different id for a modified sequence."
        )


def _read_edges(
    revision: Revision, partners: Any, columns: ColumnOptions | None, sequence_ids: list[str]
) -> pd.DataFrame:
    """Return one row per pair, with `new_id`, `partner` (a protein index) and `reliability`."""
    metadata = revision.metadata
    if not metadata.summary["interactions"]:
        raise GraphkitError(
            f"{format_option('partners')} requires a network, but dataset '{metadata.name}' has no "
            "network."
        )
    if isinstance(partners, Mapping):
        partners = _build_edge_list(partners)

    options = ReadOptions(taxon=metadata.taxon, columns=parse_column_options(columns))
    # The parser detects the id columns by these names: the dataset's and the new sequences'.
    name_index = NameIndex(
        revision.proteins.build_symbol_maps, lambda: (dict.fromkeys(sequence_ids, ""), {})
    )
    parsed_files = parse_files("network", partners, options, name_index)
    if not parsed_files:
        raise GraphkitError(f"No new protein was given in {format_option('partners')}.")
    validate_columns_used(options, [parsed.statistics for parsed in parsed_files])

    edges = pd.concat([_resolve_edges(revision, parsed) for parsed in parsed_files])
    if edges.empty:
        raise GraphkitError(
            f"No row of {format_option('partners')} pairs a new protein with a protein of dataset "
            f"'{metadata.name}'. To add interactions among existing proteins, load a copy of it "
            f"with {format_option('from')} and {format_option('network')}."
        )
    log.info("%s of new proteins.", format_count(len(edges), "interaction"))
    return edges.groupby(["new_id", "partner"], sort=False, as_index=False).reliability.max()


def _build_edge_list(partners: Mapping[Any, Any]) -> pd.DataFrame:
    """Return a mapping from a new protein to one or several partners as a table of pairs."""
    pairs = []
    for protein_id, names in partners.items():
        # A single partner is a string, which is a `Collection` too, or a numeric gene id.
        is_collection = isinstance(names, Collection) and not isinstance(names, Mapping)
        if not (isinstance(names, int) or (is_collection and len(names))):
            raise GraphkitError(
                f"The values of {format_option('partners')} must be nonempty lists of names, but "
                f"that of {protein_id!r} is not. To weight partners, pass a table with a "
                "`reliability` column."
            )
        partner_names = [names] if isinstance(names, str | int) else names
        pairs += [(protein_id, name) for name in partner_names]
    return pd.DataFrame(pairs, columns=["protein_a", "protein_b"])


def _resolve_edges(revision: Revision, parsed: InputTable) -> pd.DataFrame:
    """Return the rows of one file that connect a new protein to a protein of the dataset."""
    rows, statistics = parsed.content.rows, parsed.statistics
    index_by_key = map_genes_to_protein_indices(parsed.content.genes, revision)
    # An id that is not in the dataset has the index -1, so the larger index is the partner's.
    indices_a = rows.a.map(index_by_key).to_numpy()
    indices_b = rows.b.map(index_by_key).to_numpy()
    rows = rows.assign(
        new_id=rows.a.where(indices_a < 0, rows.b), partner=np.maximum(indices_a, indices_b)
    )
    are_both_known = (indices_a >= 0) & (indices_b >= 0)
    rows = statistics.drop_rows(rows, are_both_known, "both are in the dataset already", "a", "b")
    rows = statistics.drop_rows(rows, rows.partner < 0, "neither is in the dataset", "a", "b")

    rows = rows.assign(reliability=_fill_reliabilities(revision, rows))
    if rows.score.notna().any():
        statistics.notes.append("each partner counts by its score")
    is_zero = rows.reliability <= 0
    rows = statistics.drop_rows(rows, is_zero, "a score or reliability of 0", "a", "b")
    log.info("%s", format_parse_statistics(statistics))
    return rows


def _fill_reliabilities(revision: Revision, rows: pd.DataFrame) -> pd.Series:
    """Return each row's `reliability`, or else the dataset's mean scaled by the row's `score`."""
    sources = revision.metadata.summary["sources"]  # The types of experiment.
    mean_reliability = np.average(sources["reliability"], weights=sources["pairs"])
    return rows.reliability.fillna(mean_reliability * _normalize_scores(rows.score))


def _normalize_scores(scores: pd.Series) -> pd.Series:
    """Return `scores` if all are in [0, 1], or else their percentile ranks. Missing ones are 1.

    Examples:
        >>> _normalize_scores(pd.Series([0.2, 0.9, None])).tolist()
        [0.2, 0.9, 1.0]
        >>> _normalize_scores(pd.Series([200, 900, None])).tolist()
        [0.5, 1.0, 1.0]
    """
    if not scores.dropna().between(0, 1).all():
        scores = scores.rank(pct=True, method="max")
    return scores.fillna(1)
