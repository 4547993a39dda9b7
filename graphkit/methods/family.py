"""The terms that a query's protein family has, by a vote of its homologs in a reference.

Nobody repeats an experiment on a textbook function, so most members of a family have it only as an
*inferred* (curated or electronic) annotation. Here homologs therefore vote with their annotations
under every evidence code. Each *region* of the query has its own vote, so that the domains of a
fusion protein do not outvote each other. A logistic regression maps a region's votes to the
probability that the query would be given the term under any code, and the highest one counts.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.evidence.alignment.homologs import MAX_HOMOLOG_EVALUE, HomologHits
from graphkit.model import Hits, Labels
from graphkit.utils.arrays import Floats, Indices, build_incidence_matrix, get_row_indices
from graphkit.utils.parallel import map_in_threads, split_batches

# The coefficients of the columns of `compute_family_features`, by aspect and by whether the
# reference has inferred annotations. They cannot be learned from a reference without those, so
# `benchmarks/coefficients.py` fits them on Swiss-Prot. No slope is negative, so that a term is
# never more probable than its ancestors.
COEFFICIENTS = {
    ("process", True): (0.31, 2.81, 0.12, 0.06, 0.13, -1.82),
    ("process", False): (0.71, 1.72, 0.0, 0.16, 0.13, -0.29),
    ("function", True): (0.51, 2.12, 0.16, 0.0, 0.16, -0.43),
    ("function", False): (0.7, 1.16, 0.0, 0.04, 0.31, 1.68),
    ("component", True): (0.37, 2.77, 0.15, 0.0, 0.04, -2.13),
    ("component", False): (0.83, 1.26, 0.0, 0.05, 0.03, -0.51),
}
MIN_STORED_PROBABILITY = 0.05

# A hit votes in a region if it covers this fraction of it.
_MIN_REGION_OVERLAP = 0.3
# A query that covers less of a homolog, as a fragment does, may lack the part that has the
# function. The homolog then casts only part of its weight for its terms.
_FULL_COVERAGE = 0.7
# Added to each vote's total: the weight of one hit of 50 bits to a target of 170 residues.
_BROAD_PSEUDOCOUNT = 0.3
_CLOSE_PSEUDOCOUNT = 15.0**2
_MAX_BITS_PER_RESIDUE = 2  # about that of an identical sequence
# These keep the logarithms finite, and a term's frequency within the range of the fit.
_VOTE_RANGE = 0.003, 0.997
_MIN_MASS = 0.01
_FREQUENCY_RANGE = 1e-5, 1 / 8
_BATCH_SIZE = 256  # queries


def predict_family_terms(
    homologs: HomologHits,
    query_lengths: Indices,
    target_lengths: Indices,
    labels: Labels,
    frequencies: Floats,
    has_inferred_terms: bool,
) -> sparse.csr_array:
    """Return the probabilities of at least `MIN_STORED_PROBABILITY`, shape (queries, columns).

    Args:
        homologs: The queries' hits in the reference.
        query_lengths, target_lengths: The length of each query, and of each reference protein.
        labels: The homologs' annotations under every evidence code.
        frequencies: For each column of `labels`, the fraction of the reference that has the term.
        has_inferred_terms: Whether the reference has inferred annotations.
    """
    coefficients = np.array(COEFFICIENTS[labels.aspect, has_inferred_terms])

    def predict_batch(rows: Indices) -> sparse.csr_array:
        region_queries, matrix, features = compute_family_features(
            homologs[rows].hits, query_lengths[rows], target_lengths, labels, frequencies
        )
        # Unlike a BLAS product, this sum rounds a row alike in every batch.
        probabilities = expit((features * coefficients).sum(axis=1)).astype(np.float32)
        is_stored = probabilities >= MIN_STORED_PROBABILITY
        cells = region_queries[get_row_indices(matrix)[is_stored]], matrix.indices[is_stored]
        return _build_maximum_matrix(probabilities[is_stored], *cells, (len(rows), matrix.shape[1]))

    batches = split_batches(np.arange(len(query_lengths)), _BATCH_SIZE)
    return sparse.vstack(list(map_in_threads(predict_batch, batches)), format="csr")


def compute_family_features(
    hits: Hits, query_lengths: Indices, target_lengths: Indices, labels: Labels, frequencies: Floats
) -> tuple[Indices, sparse.csr_array, Floats]:
    """Return each region's query, a matrix (regions, columns) of terms, and its entries' features.

    `hits` must be sorted by query. With d a hit's bits per residue of its target, the features are:

    - the logit of the *broad* vote, in which a hit has the weight d;
    - the *close* vote, with the weight (d * bits)^2, and its logit;
    - the logarithm of the *mass*: the sum of d^2 over the hits that have the term;
    - the logarithm of the term's frequency, and a constant 1.
    """
    hits = hits[(hits.evalue <= MAX_HOMOLOG_EVALUE) & labels.is_annotated[hits.target]]
    assert hits.diagonal is not None
    # A hit covers the residues that its target does when it is laid on the alignment's diagonal.
    starts = np.maximum(hits.diagonal, 0)
    stops = np.minimum(hits.diagonal + target_lengths[hits.target], query_lengths[hits.query])
    region_queries, region_hits = _find_regions(hits.query, starts, stops)
    voters = hits[region_hits.indices]
    densities = voters.bit_scores.astype(float) / target_lengths[voters.target]
    coverages = (stops - starts)[region_hits.indices] / target_lengths[voters.target]
    coverage_factors = np.minimum(coverages / _FULL_COVERAGE, 1) ** 2

    def sum_weights(weights: Floats) -> tuple[sparse.csr_array, Floats]:
        """Return the weight of each term's voters, and for each entry its region's total."""
        shape = len(region_queries), len(target_lengths)
        matrix = sparse.csr_array((weights, voters.target, region_hits.indptr), shape)
        totals = matrix @ labels.is_annotated
        matrix.data = weights * coverage_factors
        # All calls give the same entries in the same order, because all weights are positive.
        sums = matrix @ labels.matrix
        return sums, totals[get_row_indices(sums)]

    broad, broad_totals = sum_weights(densities)
    close, close_totals = sum_weights((densities * voters.bit_scores) ** 2)
    mass, _ = sum_weights(np.minimum(densities, _MAX_BITS_PER_RESIDUE) ** 2)
    broad_votes = (broad.data / (broad_totals + _BROAD_PSEUDOCOUNT)).clip(*_VOTE_RANGE)
    close_votes = (close.data / (close_totals + _CLOSE_PSEUDOCOUNT)).clip(*_VOTE_RANGE)
    features = [
        logit(broad_votes),
        close_votes,
        logit(close_votes),
        np.log(mass.data + _MIN_MASS),
        np.log(frequencies[broad.indices].clip(*_FREQUENCY_RANGE)),
        np.ones(broad.nnz),
    ]
    return region_queries, broad, np.column_stack(features)


def _find_regions(
    hit_queries: Indices, starts: Indices, stops: Indices
) -> tuple[Indices, sparse.csr_array]:
    """Return the query of each region, and a boolean matrix (regions, hits) of its voters.

    Each hit covers the residues `start:stop` of its query. In each round, a query's shortest hit
    that votes in no region yet defines a new one.
    """
    lengths = stops - starts
    pending = np.lexsort((lengths, hit_queries))
    anchors, voters = [pending[:0]], [pending[:0]]
    while len(pending):
        queries, first_indices = np.unique(hit_queries[pending], return_index=True)
        anchor_by_query = np.full(hit_queries.max() + 1, -1)
        anchor_by_query[queries] = pending[first_indices]
        anchor = anchor_by_query[hit_queries]
        overlaps = np.minimum(stops, stops[anchor]) - np.maximum(starts, starts[anchor])
        is_voter = (anchor >= 0) & (overlaps >= _MIN_REGION_OVERLAP * lengths[anchor])
        anchors.append(anchor[is_voter])
        voters.append(np.flatnonzero(is_voter))
        pending = pending[~is_voter[pending]]
    distinct_anchors, regions = np.unique(np.concatenate(anchors), return_inverse=True)
    shape = len(distinct_anchors), len(lengths)
    region_hits = build_incidence_matrix(regions, np.concatenate(voters), shape)
    return hit_queries[distinct_anchors], region_hits


def _build_maximum_matrix(
    values: Floats, rows: Indices, columns: Indices, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return a matrix with the highest of the `values` that are given for each cell."""
    order = np.argsort(-values)
    _, first_indices = np.unique((rows * shape[1] + columns)[order], return_index=True)
    entries = order[first_indices]
    return sparse.csr_array((values[entries], (rows[entries], columns[entries])), shape)
