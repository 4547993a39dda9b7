"""Groups of sequences that are no independent evidence in an enrichment test.

Close paralogs get their inferred terms from the same homologs, and enter a gene list together, as
tandem duplicates or through ambiguous reads or peptides. One inference then counts many times.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphkit.evidence.alignment.homologs import MAX_HOMOLOG_EVALUE
from graphkit.evidence.alignment.identity import compute_identity_and_coverage
from graphkit.evidence.alignment.search import search_sequences
from graphkit.model import Sequences
from graphkit.utils.arrays import Indices, build_incidence_matrix

# Distant homologs, such as most pairs of kinases, stay apart: a list of them is a real result.
_MIN_IDENTITY, _MIN_COVERAGE = 0.4, 0.5
_MAX_HITS = 20  # for each sequence. Single linkage joins a larger family.


def assign_families(sequences: Sequences) -> Indices:
    """Return a family number for each sequence, by single linkage. An empty one is a singleton."""
    hits = search_sequences(sequences, None, _MAX_HITS)
    hits = hits[hits.evalue <= MAX_HOMOLOG_EVALUE]
    identity, coverage = compute_identity_and_coverage(hits, sequences, sequences).T
    hits = hits[(identity >= _MIN_IDENTITY) & (coverage >= _MIN_COVERAGE)]
    links = build_incidence_matrix(hits.query, hits.target, (len(sequences), len(sequences)))
    return connected_components(links, directed=False)[1]


def count_independent_members(
    membership: sparse.csr_array, experimental: sparse.csr_array, families: Indices
) -> Indices:
    """Count each set's experimental members, plus one for each family with only inferred members.

    Args:
        membership: Boolean matrix (proteins, sets).
        experimental: The entries of `membership` that have experimental evidence.
        families: Each protein's family number.

    Examples:
        >>> membership = sparse.csr_array([[True, True], [True, True], [True, False]])
        >>> experimental = sparse.csr_array([[False, True], [False, True], [False, False]])
        >>> count_independent_members(membership, experimental, np.array([0, 0, 0])).tolist()
        [1, 2]
    """
    protein_count = len(families)
    shape = protein_count, protein_count
    family_matrix = build_incidence_matrix(families, np.arange(protein_count), shape)
    has_member = (family_matrix @ membership).astype(int)
    return has_member.maximum(family_matrix.astype(int) @ experimental).sum(axis=0)
