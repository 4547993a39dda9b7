"""Reference datasets: annotated sequences from which terms and taxa are transferred to queries.

A typical reference is Swiss-Prot, and the *queries* are the sequences of another organism. A *hit*
is an alignment of a query with a reference protein (its target), and a *homolog* is a significant
hit. Taxa are NCBI taxon ids.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd
from scipy import sparse

from graphkit.evidence.alignment.homologs import (
    HomologHits,
    get_precomputed_homologs,
    precompute_homologs,
)
from graphkit.methods.base import Method
from graphkit.methods.family import predict_family_terms
from graphkit.methods.homologs import build_bit_score_matrix, sum_bit_scores
from graphkit.model import Annotations, Labels, Ontology, Proteins, Queries, Sequences
from graphkit.model.basis import BASIS_DTYPE, Basis
from graphkit.model.reference_predictions import ReferencePredictions, TransferredScores
from graphkit.model.taxonomy import Taxonomy
from graphkit.utils.arrays import Indices, Mask, build_incidence_matrix, get_row_indices
from graphkit.utils.parallel import use_single_blas_thread
from graphkit.utils.serialization import Serializable

# Where Swiss-Prot's inferred annotations are kept, they are about half of a reference's rows.
_MIN_INFERRED_FRACTION = 0.2


@dataclass(frozen=True, eq=False)
class Reference(Serializable):
    """The parts of a dataset that are needed to annotate other sequences.

    Attributes:
        proteins: The reference's proteins.
        annotations: Their annotations.
        sequences: Their sequences.
        taxa: Each protein's species, or 0 if it is unknown.
        taxonomy: The taxon tree with GO's constraints, if the dataset has one.
        enzymes: Rows of a `protein` index and one of its EC numbers, `ec`, if the dataset has any.
    """

    proteins: Proteins
    annotations: Annotations
    sequences: Sequences
    taxa: Indices
    taxonomy: Taxonomy | None
    enzymes: pd.DataFrame | None = None

    @cached_property
    def major_clades(self) -> Indices:
        """Each protein's kingdom or else domain, or 0 if the taxonomy lacks its species."""
        return (self.taxonomy or Taxonomy.make_empty()).find_major_clades(self.taxa)

    @cached_property
    def has_inferred_terms(self) -> bool:
        """Whether a substantial part of the annotations is curated or electronic."""
        inferred_count = self.annotations.is_inferred.sum()
        return bool(inferred_count > _MIN_INFERRED_FRACTION * self.annotations.is_positive.sum())

    def search_homologs(self, queries: Queries) -> Queries:
        """Return `queries` with their homologs in this reference attached."""
        return precompute_homologs(queries, self.sequences)

    def get_species_names(self, proteins: Indices) -> list[str]:
        """Return the species name of each of `proteins`, or "" if its species is unknown."""
        taxonomy = self.taxonomy or Taxonomy.make_empty()
        taxa = self.taxa[proteins].tolist()
        names = {taxon: taxonomy.get_name(taxon) if taxon else "" for taxon in set(taxa)}
        return [names[taxon] for taxon in taxa]

    def predict_terms(
        self, model: Method, queries: Queries, ontology: Ontology, is_scored: Mask | bool = True
    ) -> ReferencePredictions:
        """Return a model's scores, the homolog vote and the family's terms for new proteins.

        The vote for a term is the summed bit score of the homologs that have it. The result's
        matrices have the shape (queries, terms of `ontology`).

        Args:
            model: A model that was fitted on this reference.
            queries: The result of `search_homologs`. A query with no sequence gets no scores.
            ontology: The ontology of the result, which can be another release than the model's.
            is_scored: A mask of the queries to run `model` on. The others get no scores either.
        """
        homologs = get_precomputed_homologs(queries, self.sequences)
        assert homologs is not None and queries.sequences is not None
        scores = _score_queries(model, queries, queries.sequences.is_present & is_scored)
        votes, vote_totals = sum_bit_scores(build_bit_score_matrix(homologs), model.labels)

        labels = model.labels
        family = sparse.csr_array(scores.shape, dtype=np.float32)
        basis = _find_other_basis(model, queries, scores)
        transferred = TransferredScores(scores, votes, vote_totals, family, basis)
        transferred = transferred.map_matrices(_make_translator(labels, ontology))
        labels = _translate_labels(labels, ontology)
        if not model.is_probability:  # The family's probabilities assume a large reference.
            return ReferencePredictions(transferred, labels, is_probability=False)

        family_labels = self.label_homologs(homologs, labels.aspect)
        family = predict_family_terms(
            homologs,
            queries.sequences.lengths,
            self.sequences.lengths,
            family_labels,
            model.labels.find_frequencies(family_labels.terms),
            self.has_inferred_terms,
        )
        family = _make_translator(family_labels, ontology)(family)
        family_terms = ontology.get_ancestor_matrix(np.unique(family.indices))
        labels = labels.add_terms(
            Labels.from_propagated_matrix(family_terms, ontology, labels.aspect).terms
        )
        transferred = replace(transferred, family=family)
        return ReferencePredictions(transferred, labels, True, self.has_inferred_terms)

    def label_homologs(self, homologs: HomologHits, aspect: str) -> Labels:
        """Return the annotations of the targets of `homologs`, under every evidence code."""
        annotations = self.annotations.filter_proteins(homologs.hits.target)
        return annotations.with_all_codes().get_labels(aspect)


def _score_queries(model: Method, queries: Queries, is_scored: Mask) -> sparse.csr_array:
    """Return the scores, shape (queries, terms), with empty rows where `is_scored` is false."""
    rows = np.flatnonzero(is_scored)
    if not len(rows):
        return sparse.csr_array((len(queries), len(model.labels.terms)), dtype=np.float32)
    # A classifier is trained on these scores and would amplify differences in their rounding.
    with use_single_blas_thread():
        scores = model.predict_sparse(queries[rows])
    return build_incidence_matrix(rows, np.arange(len(rows)), (len(queries), len(rows))) @ scores


def _find_other_basis(
    model: Method, queries: Queries, scores: sparse.csr_array
) -> sparse.csr_array:
    """Return the `Basis` flags besides `HOMOLOGS` of the entries of `scores`."""
    basis = sparse.csr_array(scores.shape, dtype=np.float32)
    if queries.domains is None or not queries.domains.matrix.nnz:
        return basis
    basis = scores.copy()
    flags = model.find_basis(model.prepare_queries(queries), get_row_indices(basis), basis.indices)
    basis.data = (flags & BASIS_DTYPE(~Basis.HOMOLOGS)).astype(np.float32)
    basis.eliminate_zeros()
    return basis


def remap_term_columns(
    matrix: sparse.csr_array, new_columns: Indices, column_count: int
) -> sparse.csr_array:
    """Move each column of a non-negative matrix, taking the maximum where several are merged.

    Args:
        matrix: Shape (queries, old terms).
        new_columns: The new index of each column, or -1 to drop it.
        column_count: The number of columns of the float32 result.

    Examples:
        >>> scores = sparse.csr_array([[0.25, 0.5, 0.75, 1.0]])
        >>> remap_term_columns(scores, np.array([1, 1, 0, -1]), column_count=2).toarray().tolist()
        [[0.75, 0.5]]
    """
    old_columns = np.flatnonzero(new_columns >= 0)
    # One matrix product would sum merged columns, so each pass moves at most one per new column.
    pass_numbers = pd.Series(old_columns).groupby(new_columns[old_columns]).cumcount().to_numpy()
    matrix = matrix.astype(np.float32)
    shape = len(new_columns), column_count
    pass_results = []
    for pass_number in range(pass_numbers.max(initial=0) + 1):
        columns = old_columns[pass_numbers == pass_number]
        pass_results.append(matrix @ build_incidence_matrix(columns, new_columns[columns], shape))
    return reduce(sparse.csr_array.maximum, pass_results)


def _make_translator(
    labels: Labels, ontology: Ontology
) -> Callable[[sparse.csr_array], sparse.csr_array]:
    """Return a function that moves a matrix's columns from those of `labels` to `ontology`."""
    new_columns = _find_term_indices(labels, ontology)
    return partial(remap_term_columns, new_columns=new_columns, column_count=len(ontology))


def _translate_labels(labels: Labels, ontology: Ontology) -> Labels:
    """Express `labels` in `ontology`, which may be another release."""
    if _is_same_release(labels.ontology, ontology):
        return labels
    term_indices = _find_term_indices(labels, ontology)
    columns = np.flatnonzero(term_indices >= 0)
    propagated = labels.matrix[:, columns] @ ontology.get_ancestor_matrix(term_indices[columns])
    return Labels.from_propagated_matrix(propagated, ontology, labels.aspect)


def _find_term_indices(labels: Labels, ontology: Ontology) -> Indices:
    """Return the index in `ontology` of each of `labels.terms`.

    It is -1 for a term that `ontology` lacks or has in another aspect.
    """
    if _is_same_release(labels.ontology, ontology):
        return labels.terms
    term_indices = ontology.find_indices(labels.ontology.terms.id.array[labels.terms])
    term_indices[ontology.terms.aspect.to_numpy()[term_indices] != labels.aspect] = -1
    return term_indices


def _is_same_release(first: Ontology, second: Ontology) -> bool:
    return first is second or first.checksum == second.checksum
