"""Adding the columns that a GAF requires to predictions: `taxon`, `xref` and `with_from`.

A GAF is a GO Annotation File. `xref` is the protein's database cross-reference, such as
"UniProtKB:P04637", and `with_from` has the cross-references of the proteins on which the prediction
is based, joined by "|". These are supporters (proteins of the dataset that contribute to the score)
and homologs in a reference (another dataset of annotated sequences).
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphkit.formats.writers.xrefs import build_xrefs
from graphkit.methods import Method
from graphkit.methods.analysis.supporting_evidence import (
    find_annotated_homologs,
    find_top_supporters,
)
from graphkit.methods.reference import Reference
from graphkit.model import Queries
from graphkit.model.identifiers import get_equivalent_taxa
from graphkit.prediction.predict import PredictionRun
from graphkit.prediction.reference_scores import search_reference
from graphkit.prediction.references import get_training_references
from graphkit.prediction.taxa import get_protein_taxa
from graphkit.utils.arrays import Indices, find_indices, get_sparse_entries

_MAX_SUPPORTERS = 3


class _ReferenceSearch(NamedTuple):
    """The result of aligning the proteins of a run with one reference."""

    reference: Reference
    queries: Queries  # The targets of a run, with their hits in `reference` attached.
    xrefs: pd.Series  # The cross-reference of each protein of `reference`.


def add_gaf_columns_to_annotations(
    chunks: Iterable[pd.DataFrame], reference: Reference, taxon: int | None
) -> Iterator[pd.DataFrame]:
    """Yield the tables of `annotate` with the GAF columns. With/From is the closest homolog.

    Args:
        chunks: Tables that have a `homolog`, and a species as their `taxon`.
        reference: The reference that the homologs belong to.
        taxon: The user's `taxon` option, which may be a strain.
    """
    homolog_xrefs = build_xrefs(reference.proteins.table)
    for chunk in chunks:
        ids = chunk.protein.astype("str")
        yield chunk.assign(
            taxon=_restore_strain(chunk.taxon.to_numpy(), taxon),
            xref=ids.map(build_xrefs(pd.DataFrame({"id": ids.unique()}))),
            with_from=chunk.homolog.astype("str").map(homolog_xrefs).fillna(""),
        )


def add_gaf_columns_to_predictions(
    chunks: Iterable[pd.DataFrame], run: PredictionRun
) -> Iterator[pd.DataFrame]:
    """Yield the tables of `run` with the GAF columns.

    With/From lists the strongest supporters, then the closest homolog in each reference.
    """
    revision, targets, queries = run.revision, run.targets, run.targets.queries
    protein_xrefs = build_xrefs(revision.proteins.table).to_numpy()
    if queries.is_new:
        query_xrefs = build_xrefs(targets.table).to_numpy()
        # A new protein whose FASTA header states no taxon (0) gets that of the dataset.
        taxa = np.where(targets.table.taxon > 0, targets.table.taxon, revision.metadata.taxon or 0)
    else:
        query_xrefs = protein_xrefs[queries.indices]
        taxa = get_protein_taxa(revision)[queries.indices]
    searches = _search_references(run)

    for chunk in chunks:
        query_indices = find_indices(chunk.protein.astype("str"), targets.table.id)
        term_ids = chunk.term.astype("str")
        with_from = np.empty(len(chunk), object)
        for model in run.models:
            rows = np.flatnonzero(chunk.aspect == model.labels.aspect)
            with_from[rows] = _format_with_from(
                model, queries, query_indices[rows], term_ids.iloc[rows], protein_xrefs, searches
            )
        yield chunk.assign(
            taxon=_restore_strain(taxa[query_indices], revision.metadata.taxon),
            xref=query_xrefs[query_indices],
            with_from=pd.array(with_from, "str"),
        )


def _restore_strain(species: Indices, taxon: int | None) -> Indices:
    """Return `species` with `taxon` substituted for each id that is equivalent to it.

    Predictions use species ids, but the GAF should state the strain if `taxon` is one.

    Examples:
        >>> yeast, yeast_s288c, human = 4932, 559292, 9606
        >>> _restore_strain(np.array([yeast, human]), taxon=yeast_s288c).tolist()
        [559292, 9606]
    """
    if not taxon:
        return species
    return np.where(np.isin(species, list(get_equivalent_taxa(taxon))), taxon, species)


def _search_references(run: PredictionRun) -> list[_ReferenceSearch]:
    """Return the hits of the targets in each reference that `run` uses."""
    queries = run.targets.queries
    if not run.uses_sequences or (queries.is_new and queries.sequences is None):
        return []
    searches = []
    for subset in get_training_references(run.revision):
        reference = subset.reference
        if queries.is_new:
            searched_queries = reference.search_homologs(queries)
        else:
            searched_queries = search_reference(run.revision, subset)[queries.indices]
        xrefs = build_xrefs(reference.proteins.table)
        searches.append(_ReferenceSearch(reference, searched_queries, xrefs))
    return searches


def _format_with_from(
    model: Method,
    queries: Queries,
    query_indices: Indices,
    term_ids: pd.Series,
    protein_xrefs: np.ndarray,
    searches: list[_ReferenceSearch],
) -> list[str]:
    """Return the With/From cell of each pair `(query_indices[i], term_ids[i])` in one aspect."""
    unique_indices, inverse = np.unique(query_indices, return_inverse=True)
    terms = model.labels.ontology.find_indices(term_ids)
    supporters = _find_supporters(model, queries[unique_indices], inverse, terms)
    cells = [protein_xrefs[proteins].tolist() for proteins in supporters]
    for search in searches:
        homologs = find_annotated_homologs(
            search.reference,
            model.labels.aspect,
            search.queries,
            query_indices,
            term_ids,
            max_homologs=1,
        )
        # `pair` indexes `cells`, and `supporter` is the homolog's index in the reference.
        for pair, xref in zip(homologs.pair, search.xrefs.iloc[homologs.supporter], strict=True):
            cells[pair].append(xref)
    return ["|".join(dict.fromkeys(xrefs)) for xrefs in cells]


def _find_supporters(
    model: Method, queries: Queries, query_indices: Indices, terms: Indices
) -> list[list[int]]:
    """Return the strongest supporters' protein indices by pair `(query_indices[i], terms[i])`."""
    supporters = find_top_supporters(model, queries, query_indices, terms)
    if any(supporters):
        return supporters

    # A method without neighbour weights, such as GFL, lists supporters for one query at a time.
    columns = model.labels.find_columns(terms)  # Indices among the model's terms.
    pairs_by_query = pd.Series(query_indices).groupby(query_indices).indices
    for query_index, pairs in pairs_by_query.items():
        query = queries[np.array([query_index])]
        proteins, supported_columns = _list_labelled_supporters(model, query, columns[pairs])
        for pair in pairs:
            is_supporter = supported_columns == columns[pair]
            supporters[pair] = proteins[is_supporter][:_MAX_SUPPORTERS].tolist()
    return supporters


def _list_labelled_supporters(
    model: Method, query: Queries, columns: Indices
) -> tuple[Indices, Indices]:
    """Return parallel arrays of a supporter and the column of its term, by descending weight."""
    table = model.list_supporters(query, columns)
    order = np.argsort(-table.weight.to_numpy(), stable=True)
    proteins, supported_columns = table.supporter.to_numpy()[order], table.column.to_numpy()[order]
    # GFL also lists the prior (-1), proteins that oppose a term, and those with related terms.
    is_labelled = get_sparse_entries(model.labels.matrix, proteins.clip(min=0), supported_columns)
    has_term = (proteins >= 0) & is_labelled
    return proteins[has_term], supported_columns[has_term]
