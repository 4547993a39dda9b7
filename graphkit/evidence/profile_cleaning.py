"""Detecting the parts of a matrix of genes by samples that are not measurements."""

import numpy as np
import pandas as pd

from graphkit.evidence.profile_similarity import is_abundance
from graphkit.utils.arrays import Floats, Mask

_MAX_GENE_COUNT = 2000  # the genes from which the scale of each column is estimated
_TAIL_FRACTION = 0.001  # the fraction of the values at each end that is outside their range
# The limit of a column's median deviation from the genes' medians, as a multiple of the typical
# column's. Counts and intensities have a higher one, because library sizes differ.
_MAX_DEVIATION_RATIO = 5
_MAX_ABUNDANCE_DEVIATION_RATIO = 300
# Zeros are separate from a range that starts above this value and this many standard deviations.
# Sparse log(1 + count) data also has a gap above 0, but a narrower one.
_MIN_LOG_INTENSITY = 3
_MIN_GAP_DEVIATIONS = 2


def match_non_sample_columns(values: Floats) -> Mask:
    """Return a mask of the columns that are not on the samples' scale, such as positions or ids.

    Such a column deviates from the genes' medians far more than the typical column, and most of its
    values are outside the range of the other columns. A column with negative values among counts or
    intensities is also matched. Zeros are excluded, because they may be missing values.
    """
    subset = values[:: max(len(values) // _MAX_GENE_COUNT, 1)]
    table = pd.DataFrame(np.where(subset == 0, np.nan, subset), dtype=float)
    deviations = table.sub(table.median(axis=1), axis=0).abs()
    scales = deviations.where(deviations > 0).median()
    ratios = (scales / scales.median()).to_numpy()
    is_deviant: Mask = ratios > _MAX_DEVIATION_RATIO
    is_signed: Mask = (values < 0).any(axis=0)

    unsigned_values = subset[:, ~is_deviant & ~is_signed]
    has_abundances = is_signed.mean() < 0.25 and (
        is_abundance(unsigned_values) or _has_only_integers(unsigned_values)
    )
    if has_abundances:
        is_deviant = ratios > _MAX_ABUNDANCE_DEVIATION_RATIO
    if is_deviant.any():
        tails = [_TAIL_FRACTION, 1 - _TAIL_FRACTION]
        low, high = np.nanquantile(table.loc[:, ~is_deviant], tails)
        outside_counts = ((table < low) | (table > high)).sum()
        is_deviant &= (2 * outside_counts > table.count()).to_numpy()
    return is_deviant | is_signed if has_abundances else is_deviant


def has_zeros_for_missing_values(values: Floats) -> bool:
    """Return whether `values` has zeros that are far below all others, as log intensities may.

    Examples:
        >>> has_zeros_for_missing_values(np.array([0, 20.5, 22.1, 25.3]))
        True
        >>> has_zeros_for_missing_values(np.array([0, 0.5, 2.1, 5.3]))
        False
    """
    if (values < 0).any() or not (values == 0).any():
        return False
    positive_values = values[values > 0]
    if _has_only_integers(positive_values):
        return False
    min_gap = max(_MIN_LOG_INTENSITY, _MIN_GAP_DEVIATIONS * float(positive_values.std(dtype=float)))
    return bool(np.quantile(positive_values, _TAIL_FRACTION) > min_gap)


def _has_only_integers(values: Floats) -> bool:
    return not (values % 1 > 0).any()
