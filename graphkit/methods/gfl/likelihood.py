"""The likelihood of a linked protein's annotations under each hypothesis about the target.

The Bayesian method GFL predicts a target protein from the proteins linked to it. A hypothesis, or
description, is a GO term that best describes a protein. A primary annotation is a term as it was
stated, and may stand for a more specific description. A link's level is its source of scores (its
linkage) and its binned strength.

For one link level, the probability that the linked protein's true description is g, given that
the target's is h, is

    L(g | h) = (N(g, h) + m * G(g | h)) / (N(h) + m)

N counts the linked pairs of annotated proteins, and m is `PSEUDOCOUNT_PAIRS`. Those counts are
sparse, so they are shrunk towards a general model that depends only on semantic similarity:

    G(g | h) ~ frequency(g) * P(similarity(g, h) | linked) / P(similarity(g, h) | random pair)
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkit.methods.gfl.hypotheses import SIMILARITY_BIN_COUNT, Hypotheses
from graphkit.methods.gfl.links import SCORE_BIN_COUNT, Links
from graphkit.utils.arrays import Floats, Indices, get_csr_arrays
from graphkit.utils.jit import jit_kernel
from graphkit.utils.parallel import split_batches

# The number of linked pairs at which a hypothesis's counts outweigh the general model.
PSEUDOCOUNT_PAIRS = 30
# The sample of protein pairs from which P(similarity | random pair) is estimated.
_RANDOM_PAIR_COUNT = 100_000
# Bounds the memory of one batch of likelihoods to 64 MB.
_MAX_BATCH_ELEMENTS = 1 << 24


class _LevelModel(NamedTuple):
    """The parameters of L(g | h) at one link level.

    Attributes:
        pair_counts: Linked pairs by primary annotation, shape (linked protein's, target's).
        similarity_ratios: P(bin | linked) / P(bin | random pair) for each similarity bin.
        general_weights: For each h, m divided by the normalizing constant of G(g | h).
        inverse_totals: For each h, 1 / (N(h) + m).
    """

    pair_counts: sparse.csr_array
    similarity_ratios: Floats
    general_weights: Floats
    inverse_totals: Floats


class Likelihood:
    """The likelihood model, fitted on the links between annotated proteins.

    Args:
        hypotheses: The hypotheses.
        annotation_weights: 1 / n at each of a protein's n primary annotations, shape
            (proteins, hypotheses).
        confidences: The probability that each primary annotation is correct, shape
            (proteins, hypotheses).
        links: The training links.
    """

    def __init__(
        self,
        hypotheses: Hypotheses,
        annotation_weights: sparse.csr_array,
        confidences: sparse.csr_array,
        links: Links,
    ) -> None:
        self._hypotheses = hypotheses
        self._confidences = confidences
        self._transposed_distributions = hypotheses.distributions.T.tocsr()
        self._level_models = _fit_level_models(hypotheses, annotation_weights, links)

    def iter_log_likelihoods(self, links: Links) -> Iterator[tuple[Indices, Indices, Floats]]:
        """Compute the log-likelihoods of `links` in batches.

        Links with the same level and linked protein share one row. The links of a linkage that
        had no training pairs are skipped.

        Yields:
            Indices into `links`, the row of each of those links, and the log-likelihoods with the
            shape (rows, hypotheses).
        """
        for level in np.unique(links.level).tolist():
            model = self._get_nearest_level_model(level)
            if model is None:
                continue
            link_indices = np.flatnonzero(links.level == level)
            proteins, link_rows = np.unique(links.linked[link_indices], return_inverse=True)
            confidences = self._confidences[proteins]
            terms, annotation_terms = np.unique(confidences.indices, return_inverse=True)
            term_likelihoods = self._compute_term_likelihoods(model, terms)
            indptr = confidences.indptr.astype(np.int64)

            batch_size = max(_MAX_BATCH_ELEMENTS // len(self._hypotheses), 1)
            for batch in split_batches(np.arange(len(proteins)), batch_size):
                start, end = batch[0], batch[-1] + 1
                likelihoods = compute_expected_maximum(
                    term_likelihoods, indptr[start : end + 1], annotation_terms, confidences.data
                )
                log_likelihoods = np.log(likelihoods, out=likelihoods)
                is_in_batch = (link_rows >= start) & (link_rows < end)
                yield link_indices[is_in_batch], link_rows[is_in_batch] - start, log_likelihoods

    def _get_nearest_level_model(self, level: int) -> _LevelModel | None:
        """Return the model of the nearest level of the same linkage that had training pairs."""
        linkage = level // SCORE_BIN_COUNT
        levels = [fitted for fitted in self._level_models if fitted // SCORE_BIN_COUNT == linkage]
        if not levels:
            return None
        nearest_level = min(levels, key=lambda fitted: (abs(fitted - level), fitted))
        return self._level_models[nearest_level]

    def _compute_term_likelihoods(self, model: _LevelModel, terms: Indices) -> Floats:
        """Return the likelihood of each primary annotation in `terms`: (terms, hypotheses).

        An annotation stands for a distribution over descriptions g, so its likelihood is the
        expectation of L(g | h). `terms` are hypothesis indices.
        """
        hypotheses = self._hypotheses
        # The descriptions that `terms` can stand for, and P(description | term) by description.
        term_weights = hypotheses.distributions[terms].T.tocsr()
        descriptions = np.flatnonzero(np.diff(term_weights.indptr))
        term_weights = term_weights[descriptions]
        # Likewise for all terms whose pair counts contribute to those descriptions.
        source_weights = self._transposed_distributions[descriptions]
        source_terms = np.unique(source_weights.indices)
        source_weights = source_weights[:, source_terms]
        source_counts = (model.pair_counts[source_terms] @ hypotheses.distributions).toarray()
        return _average_likelihoods(
            descriptions,
            hypotheses.similarity_bins,
            hypotheses.frequencies.astype(np.float32),
            model.similarity_ratios,
            model.general_weights,
            model.inverse_totals,
            source_counts,
            *get_csr_arrays(source_weights),
            source_weights.data,
            *get_csr_arrays(term_weights),
            term_weights.data,
            len(terms),
        )


def _fit_level_models(
    hypotheses: Hypotheses, annotation_weights: sparse.csr_array, links: Links
) -> dict[int, _LevelModel]:
    """Fit a model for each level at which two annotated proteins are linked."""
    is_annotated = np.diff(annotation_weights.indptr) > 0
    links = links.filter_rows(is_annotated[links.target] & is_annotated[links.linked])

    def compute_similarity_bins(first: Indices, second: Indices) -> Indices:
        return _compute_pair_similarities(
            first.astype(np.int64),
            second.astype(np.int64),
            *get_csr_arrays(annotation_weights),
            hypotheses.similarity_bins,
        )

    random_bins = compute_similarity_bins(*_sample_random_pairs(np.flatnonzero(is_annotated)))
    random_counts = np.bincount(random_bins, minlength=SIMILARITY_BIN_COUNT) + 1
    random_distribution = random_counts / random_counts.sum()
    link_bins = compute_similarity_bins(links.target, links.linked)
    bin_frequencies = _sum_frequencies_by_bin(hypotheses.similarity_bins, hypotheses.frequencies)

    models = {}
    for level in np.unique(links.level).tolist():
        is_at_level = links.level == level
        similarity_ratios = _compute_similarity_ratios(link_bins[is_at_level], random_distribution)
        general_weights = PSEUDOCOUNT_PAIRS / (bin_frequencies @ similarity_ratios)

        pair_counts = _count_annotation_pairs(
            annotation_weights, links.linked[is_at_level], links.target[is_at_level]
        )
        target_counts = pair_counts.sum(axis=0) @ hypotheses.distributions
        inverse_totals = 1 / (target_counts + PSEUDOCOUNT_PAIRS)
        models[level] = _LevelModel(
            pair_counts,
            similarity_ratios.astype(np.float32),
            general_weights.astype(np.float32),
            inverse_totals.astype(np.float32),
        )
    return models


def _compute_similarity_ratios(link_bins: Indices, random_distribution: Floats) -> Floats:
    """Return P(bin | linked) / P(bin | random pair), given the similarity bin of each link.

    A pseudocount of one random pair keeps an unobserved similarity from being impossible.

    Examples:
        >>> _compute_similarity_ratios(np.array([0, 9, 9]), np.full(10, 0.1)).round(2).tolist()
        [2.75, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 5.25]
    """
    linked_counts = np.bincount(link_bins, minlength=SIMILARITY_BIN_COUNT)
    linked_distribution = (linked_counts + random_distribution) / (len(link_bins) + 1)
    return linked_distribution / random_distribution


def _count_annotation_pairs(
    annotation_weights: sparse.csr_array, linked: Indices, targets: Indices
) -> sparse.csr_array:
    """Count the links by primary annotation, shape (linked protein's, target's)."""
    protein_count = annotation_weights.shape[0]
    adjacency = sparse.csr_array(
        (np.ones(len(targets), np.float32), (linked, targets)), shape=(protein_count, protein_count)
    )
    return (annotation_weights.T @ adjacency @ annotation_weights).tocsr()


def _sample_random_pairs(proteins: Indices) -> tuple[Indices, Indices]:
    """Return about `_RANDOM_PAIR_COUNT` ordered pairs of distinct proteins, or all if fewer exist.

    The two arrays hold each pair's first and second protein. Each protein is paired with the
    proteins at evenly spaced cyclic shifts in a fixed shuffle.
    """
    count = len(proteins)
    if count < 2:
        return proteins[:0], proteins[:0]
    shift_count = min(count - 1, _RANDOM_PAIR_COUNT // count + 1)
    shifts = np.unique(np.linspace(1, count - 1, shift_count).astype(int))
    # Proteins with adjacent ids are often paralogs, so shuffle them first.
    shuffled = np.random.default_rng(0).permutation(proteins)
    shifted_indices = (shifts[:, None] + np.arange(count)).ravel() % count
    return np.tile(shuffled, len(shifts)), shuffled[shifted_indices]


@jit_kernel
def _compute_pair_similarities(
    first: Indices, second: Indices, indptr: Indices, terms: Indices, similarity_bins: Indices
) -> Indices:
    """Return, for each pair of proteins, the highest similarity bin between their annotations.

    `indptr` and `terms` list each protein's primary annotations in CSR format.
    """
    pair_bins = np.zeros(len(first), np.uint8)
    for pair in range(len(first)):
        for i in range(indptr[first[pair]], indptr[first[pair] + 1]):
            for j in range(indptr[second[pair]], indptr[second[pair] + 1]):
                pair_bins[pair] = max(pair_bins[pair], similarity_bins[terms[i], terms[j]])
    return pair_bins


@jit_kernel
def _sum_frequencies_by_bin(similarity_bins: Indices, frequencies: Floats) -> Floats:
    """Return the total frequency of the hypotheses at each similarity to h: (hypotheses, bins)."""
    totals = np.zeros((len(similarity_bins), SIMILARITY_BIN_COUNT))
    for g in range(len(similarity_bins)):
        for h in range(len(similarity_bins)):
            totals[h, similarity_bins[g, h]] += frequencies[g]
    return totals


@jit_kernel
def _average_likelihoods(
    descriptions: Indices,
    similarity_bins: Indices,
    frequencies: Floats,
    similarity_ratios: Floats,
    general_weights: Floats,
    inverse_totals: Floats,
    source_counts: Floats,
    source_indptr: Indices,
    source_indices: Indices,
    source_weights: Floats,
    term_indptr: Indices,
    term_indices: Indices,
    term_weights: Floats,
    term_count: int,
) -> Floats:
    """Return the sum over g of P(g | term) * L(g | h), shape (terms, hypotheses).

    Each L(g | h) is first scaled to a mean of 1 over h, which makes 1 the likelihood of an
    uninformative annotation. The dense matrix L is computed one row at a time and never stored.

    Args:
        descriptions: The hypotheses g that any of the terms can stand for.
        similarity_bins: The binned semantic similarity, shape (hypotheses, hypotheses).
        frequencies: Each hypothesis's fraction of all primary annotations.
        similarity_ratios, general_weights, inverse_totals: The fields of the level's `_LevelModel`.
        source_counts: Linked pairs, shape (linked protein's annotation, target's hypothesis).
        source_indptr, source_indices, source_weights: P(g | annotation) as a CSR matrix
            (descriptions, rows of `source_counts`).
        term_indptr, term_indices, term_weights: P(g | term) as a CSR matrix (descriptions, terms).
        term_count: The number of terms.
    """
    hypothesis_count = len(inverse_totals)
    term_likelihoods = np.zeros((term_count, hypothesis_count), np.float32)
    likelihoods = np.empty(hypothesis_count, np.float32)
    for row, g in enumerate(descriptions):
        # m * G(g | h)
        bins = similarity_bins[g]
        for h in range(hypothesis_count):
            likelihoods[h] = frequencies[g] * similarity_ratios[bins[h]] * general_weights[h]
        # + N(g, h)
        for entry in range(source_indptr[row], source_indptr[row + 1]):
            counts, source_weight = source_counts[source_indices[entry]], source_weights[entry]
            for h in range(hypothesis_count):
                likelihoods[h] += source_weight * counts[h]
        # / (N(h) + m)
        total = 0.0
        for h in range(hypothesis_count):
            likelihoods[h] *= inverse_totals[h]
            total += likelihoods[h]

        for entry in range(term_indptr[row], term_indptr[row + 1]):
            term_row = term_likelihoods[term_indices[entry]]
            term_weight = np.float32(term_weights[entry] * hypothesis_count / total)
            for h in range(hypothesis_count):
                term_row[h] += term_weight * likelihoods[h]
    return term_likelihoods


@jit_kernel
def compute_expected_maximum(
    term_likelihoods: Floats, indptr: Indices, terms: Indices, confidences: Floats
) -> Floats:
    """Return the expected maximum likelihood among each protein's correct annotations.

    Annotations are correct independently. Annotation i is the maximum if it is correct and every
    annotation with a higher likelihood is wrong. If all are wrong, the likelihood is 1.

    Args:
        term_likelihoods: Shape (terms, hypotheses).
        indptr, terms, confidences: The probability that each annotation is correct, as a CSR
            matrix (proteins, terms).

    Returns:
        Shape (proteins, hypotheses).
    """
    hypothesis_count = term_likelihoods.shape[1]
    expectations = np.empty((len(indptr) - 1, hypothesis_count), np.float32)
    contribution = np.empty(hypothesis_count, np.float32)
    one = np.float32(1)
    for protein, expectation in enumerate(expectations):
        start, end = indptr[protein], indptr[protein + 1]
        all_wrong_probability = 1.0
        for i in range(start, end):
            all_wrong_probability *= 1 - confidences[i]
        expectation[:] = all_wrong_probability

        for i in range(start, end):
            likelihoods = term_likelihoods[terms[i]]
            for h in range(hypothesis_count):
                contribution[h] = confidences[i] * likelihoods[h]
            for j in range(start, end):
                competing = term_likelihoods[terms[j]]
                error_rate = np.float32(1 - confidences[j])
                # The earlier annotation wins a tie.
                if j < i:
                    for h in range(hypothesis_count):
                        contribution[h] *= error_rate if competing[h] >= likelihoods[h] else one
                elif j > i:
                    for h in range(hypothesis_count):
                        contribution[h] *= error_rate if competing[h] > likelihoods[h] else one
            for h in range(hypothesis_count):
                expectation[h] += contribution[h]
    return expectations
