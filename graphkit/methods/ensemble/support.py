"""The direct evidence for a (query, term) pair: the related proteins that have the term.

The classifiers score every term for every query, even for a shuffled sequence, whose composition
resembles that of some proteins. This module tells such a guess from a supported prediction, and
measures how strongly a query's few best partners agree on a term.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import gammainc

from graphkit.evidence.base import Evidence
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.model import Labels, Queries
from graphkit.model.basis import BASIS_DTYPE, Basis
from graphkit.utils.arrays import Floats, Indices, get_row_indices, get_sparse_entries

# The kinds of partners whose agreement is measured, in the order of the result's columns.
CONSENSUS_BASES = Basis.PARTNERS, Basis.PROFILES, Basis.ASSOCIATIONS
_CONSENSUS_PARTNER_COUNT = 10
_MIN_PROBABILITY = 1e-30  # keeps the logarithm finite


def find_basis(
    evidence: Sequence[Evidence], labels: Labels, queries: Queries, rows: Indices, columns: Indices
) -> Indices:
    """Return the `Basis` flags of each pair of a query `rows[i]` and a term `columns[i]`."""
    flags = np.zeros(len(rows), BASIS_DTYPE)
    for source in evidence:
        for basis, weights in source.find_related_proteins(queries).items():
            votes = _keep_voters(weights, labels, queries) @ labels.matrix
            flags[get_sparse_entries(votes, rows, columns) > 0] |= BASIS_DTYPE(basis)
    return flags


def compute_consensus(
    evidence: Sequence[Evidence], labels: Labels, queries: Queries, rows: Indices, columns: Indices
) -> Floats:
    """Return how unlikely the agreement of the best partners is, shape (pairs, `CONSENSUS_BASES`).

    If k of a query's best annotated partners have a term, the value is log(1 - log p), where p is
    the Poisson probability that k - 1 of them have it by chance. One partner alone thus gives 0. A
    partner with many terms, such as a chaperone or a kinase, raises the expected count.
    """
    consensus = np.zeros((len(rows), len(CONSENSUS_BASES)))
    term_counts = np.diff(labels.matrix.indptr)
    relative_term_counts = term_counts * labels.is_annotated.sum() / term_counts.sum()
    for source in evidence:
        if source.input_name not in ("network", "associations"):
            continue
        for basis, weights in source.find_related_proteins(queries).items():
            if basis not in CONSENSUS_BASES:
                continue
            partners = keep_top_k(_keep_voters(weights, labels, queries), _CONSENSUS_PARTNER_COUNT)
            partners.data[:] = 1
            counts = get_sparse_entries(partners @ labels.matrix, rows, columns)
            pairs = np.flatnonzero(counts > 1)
            partner_masses = (partners @ relative_term_counts)[rows[pairs]]
            expected_counts = partner_masses * labels.term_frequencies[columns[pairs]]
            probabilities = gammainc(counts[pairs] - 1, expected_counts) + _MIN_PROBABILITY
            cells = pairs, CONSENSUS_BASES.index(basis)
            consensus[cells] = np.maximum(consensus[cells], np.log1p(-np.log(probabilities)))
    return consensus


def _keep_voters(weights: sparse.csr_array, labels: Labels, queries: Queries) -> sparse.csr_array:
    """Return `weights`, shape (queries, proteins), without unannotated proteins and the query."""
    voters = weights.copy()
    is_other = weights.indices != queries.indices[get_row_indices(weights)]
    voters.data *= labels.is_annotated[weights.indices] & is_other
    voters.eliminate_zeros()
    return voters
