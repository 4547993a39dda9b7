"""Finding the genes whose profiles are most similar.

A *profile* is a gene's values across samples, such as its CRISPR effect in each cell line. Samples
are correlated, by tissue or by batch, so plain correlation joins many unrelated genes. The samples
are therefore *whitened*: the strong principal components are scaled to the same variance. The
*similarity* of two genes is the cosine of their whitened profiles.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from graphkit.model.network import find_unique_pairs
from graphkit.utils.arrays import Floats, Indices, Mask, normalize_rows
from graphkit.utils.parallel import map_in_threads, use_single_blas_thread

MAX_PARTNER_COUNT = 10
MIN_SAMPLE_COUNT = 6
MAX_FALSE_DISCOVERY_RATE = 0.05
# A gene needs this many values other than its lowest and its highest. Any two genes that are
# detected in one sample only, and the same one, have identical profiles.
_MIN_DISTINCT_VALUE_COUNT = 3
# Non-negative values are abundances if the mean exceeds the median of the positive ones by this
# factor. The ratio is near 1 on a logarithmic scale, and above 3 for counts and intensities.
_MIN_ABUNDANCE_SKEW = 2
# Whitening flattens only the components above a variance floor, which is this multiple of the upper
# quartile of the variances. The others may be noise between replicates, and must not be amplified.
_VARIANCE_FLOOR_FACTOR = 0.5
# With fewer genes per component, the floor is raised. A component may then be a single module of
# genes, which whitening would remove.
_MIN_GENES_PER_COMPONENT = 15
_MIN_VARIANCE = 1e-3  # above the rounding errors of linearly dependent samples
_MIN_WEIGHT = 0.01
_MAX_DIMENSIONS = 2048  # more samples are hashed into this many, which bounds time and memory
_BLOCK_VALUE_COUNT = 1 << 22  # the cosines that one thread holds at a time
_NULL_GENE_COUNT = 1000  # the genes whose cosines estimate the null distribution


class ProfilePairs(NamedTuple):
    """Pairs of row indices `a` < `b`, sorted, with the `similarity` and `weight` of each.

    A weight is near 0 at the similarity that a gene's best partner reaches by chance, and 1 for
    identical profiles. It depends on no annotation, and is comparable between matrices.
    """

    a: Indices
    b: Indices
    similarity: Floats
    weight: Floats


def is_abundance(values: Floats) -> bool:
    """Return whether `values` are non-negative and skewed, as counts and intensities are.

    Examples:
        >>> is_abundance(np.array([0, 3, 10, 2000])), is_abundance(np.array([0, 1.6, 3.3, 11]))
        (True, False)
    """
    positive_values = values[values > 0]
    if (values < 0).any() or not len(positive_values):
        return False
    mean = positive_values.mean(dtype=float)
    return bool(mean > _MIN_ABUNDANCE_SKEW * np.median(positive_values, overwrite_input=True))


def compute_log_abundances(values: Floats) -> Floats:
    """Return `log(1 + values / unit)`, with 0 for a missing value, which was not detected.

    The unit is the first quartile of the positive values, so the result has no unit of its own.
    """
    unit = np.quantile(values[values > 0], 0.25, overwrite_input=True)
    log_values: Floats = np.log1p(np.nan_to_num(values) / np.float32(unit))
    return log_values


def match_informative_rows(values: Floats) -> Mask:
    """Return a mask of the rows that have enough values, and vary in enough of them."""
    lowest = np.fmin.reduce(values, axis=1, keepdims=True)
    highest = np.fmax.reduce(values, axis=1, keepdims=True)
    varying_counts = np.minimum((values > lowest).sum(axis=1), (values < highest).sum(axis=1))
    has_enough_values = np.isfinite(values).sum(axis=1) >= MIN_SAMPLE_COUNT
    is_informative: Mask = has_enough_values & (varying_counts >= _MIN_DISTINCT_VALUE_COUNT)
    return is_informative


def find_profile_pairs(values: Floats) -> ProfilePairs:
    """Return each gene's most similar genes, where the similarity is unlikely to be chance.

    Args:
        values: (genes, samples) array with NaN for a missing value. Every row is informative.
    """
    with use_single_blas_thread():
        vectors = _whiten_profiles(values)
        dimension_count = _estimate_dimensions(vectors)
    a, b, similarity = _find_nearest_pairs(vectors)

    # Genes that lack the same samples are compared in fewer dimensions.
    value_counts = np.isfinite(values).sum(axis=1)
    dimension_counts = np.maximum(value_counts[a], value_counts[b]) - 1
    # For random vectors in d dimensions, 1 - cosine**2 has the distribution Beta((d - 1) / 2, 1/2).
    shapes = (np.minimum(dimension_counts, dimension_count) - 1) / 2
    p_values = special.betainc(shapes, 0.5, 1 - similarity**2) / 2
    is_kept = _match_discoveries(p_values, test_count=special.comb(len(values), 2))

    chance_similarity = np.sqrt(1 - special.betaincinv(shapes[is_kept], 0.5, 2 / len(values)))
    relative_distance = (1 - similarity[is_kept]) / (1 - chance_similarity)
    weight = np.maximum(1 - relative_distance**2, _MIN_WEIGHT)
    return ProfilePairs(a[is_kept], b[is_kept], similarity[is_kept], weight)


def _whiten_profiles(values: Floats) -> Floats:
    """Return the profiles as centred, whitened unit vectors. A missing value becomes the mean."""
    vectors = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True), copy=False)
    vectors = vectors.astype(np.float32, copy=False)
    vectors /= np.abs(vectors).max(axis=1, keepdims=True)  # so that no square overflows
    vectors = normalize_rows(_hash_samples(vectors))
    # The triangular factor has the same singular values and right vectors, and is much smaller.
    _, deviations, axes = np.linalg.svd(np.linalg.qr(vectors, mode="r"), full_matrices=False)
    floor = _VARIANCE_FLOOR_FACTOR * np.quantile(deviations**2, 0.75)
    floor *= max(_MIN_GENES_PER_COMPONENT * len(deviations) / len(vectors), 1) ** 2
    variances = np.maximum(deviations**2, max(floor, _MIN_VARIANCE))
    return normalize_rows(vectors @ (axes.T / np.sqrt(variances)).astype(np.float32))


def _hash_samples(vectors: Floats) -> Floats:
    """Return at most `_MAX_DIMENSIONS` columns, by a count sketch, which preserves cosines."""
    if vectors.shape[1] <= _MAX_DIMENSIONS:
        return vectors
    sample_count: int = vectors.shape[1]
    is_negated = np.random.default_rng(0).random(sample_count) < 0.5
    signs = np.where(is_negated, -1, 1).astype(np.float32)
    sketch = np.zeros((len(vectors), _MAX_DIMENSIONS), np.float32)
    for start in range(0, sample_count, _MAX_DIMENSIONS):
        columns = slice(start, start + _MAX_DIMENSIONS)
        block = vectors[:, columns] * signs[columns]
        sketch[:, : block.shape[1]] += block
    return sketch


def _estimate_dimensions(vectors: Floats) -> float:
    """Return the dimension in which random unit vectors have the median squared cosine of these.

    It is below the number of samples if those are correlated. The median ignores true partners.
    """
    sample = vectors[:: -(-len(vectors) // _NULL_GENE_COUNT)]
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    # In d dimensions, the squared cosine has the distribution Beta(1/2, (d - 1) / 2).
    median = np.clip(np.median(cosines**2), 1e-9, 0.5)
    return float(2 * special.btdtrib(0.5, 0.5, median) + 1)


def _find_nearest_pairs(vectors: Floats) -> tuple[Indices, Indices, Floats]:
    """Return `a` < `b` and the cosine, if positive, where either is among the other's nearest."""
    gene_count = len(vectors)
    partner_count = min(MAX_PARTNER_COUNT, gene_count - 1)
    block_size = max(_BLOCK_VALUE_COUNT // gene_count, 1)

    def search_block(start: int) -> tuple[Indices, Floats]:
        cosines = vectors[start : start + block_size] @ vectors.T
        np.fill_diagonal(cosines[:, start:], -np.inf)
        partners = np.argpartition(cosines, -partner_count)[:, -partner_count:].copy()
        return partners, np.take_along_axis(cosines, partners, axis=1)

    blocks = map_in_threads(search_block, range(0, gene_count, block_size))
    partners, cosines = (np.concatenate(arrays).ravel() for arrays in zip(*blocks, strict=True))
    genes = np.arange(gene_count).repeat(partner_count)
    a, b, pair_indices = find_unique_pairs(np.minimum(genes, partners), np.maximum(genes, partners))
    similarity = np.zeros(len(a))
    np.maximum.at(similarity, pair_indices, cosines)
    is_positive = similarity > 0
    return a[is_positive], b[is_positive], np.minimum(similarity[is_positive], 1)


def _match_discoveries(p_values: Floats, test_count: float) -> Mask:
    """Apply Benjamini and Hochberg's procedure to the lowest `p_values` of `test_count` tests.

    Examples:
        >>> _match_discoveries(np.array([0.0002, 0.2, 0.0009]), test_count=100).tolist()
        [True, False, True]
    """
    sorted_values = np.sort(p_values)
    limits = MAX_FALSE_DISCOVERY_RATE * np.arange(1, len(p_values) + 1) / test_count
    return p_values <= sorted_values[sorted_values <= limits].max(initial=-1)
