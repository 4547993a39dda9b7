"""Building an association network from each matrix of `load --profiles`.

A gene's *profile* is its values across the samples of a matrix, and its *profile partners* are the
genes with the most similar profiles. A dataset stores the partners, and not the matrix. So the
table of a stored dataset or an export has pairs, and is built like any other association network.
"""

import numpy as np
import pandas as pd

from graphkit.errors import InputError
from graphkit.evidence import profile_cleaning, profile_similarity
from graphkit.evidence.profile_similarity import MIN_SAMPLE_COUNT
from graphkit.formats.networks.profile_matrix import ProfileMatrix
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import InputTable
from graphkit.loading.networks import make_empty_observations, make_unique_name, merge_observations
from graphkit.model.proteome import PROFILE_PREFIX
from graphkit.store.metadata import DEPMAP_NAME, DEPMAP_URL
from graphkit.utils.arrays import Floats, Indices
from graphkit.utils.text import format_count, format_list

_DECIMALS = 4


def build_profile_observations(
    tables: list[InputTable], mapper: IdentifierMapper
) -> dict[str, pd.DataFrame]:
    """Return the observations of each table's network, by a unique name with `PROFILE_PREFIX`.

    That name is also their `source`, their `score` is the similarity, and their `reliability` is
    the pair's weight.
    """
    observations_by_name: dict[str, pd.DataFrame] = {}
    for table in tables:
        if isinstance(table.content, ProfileMatrix):
            observations, source = _derive_observations(table, mapper), _get_matrix_name(table)
        else:
            observations = merge_observations([table], mapper)
            source = observations.source.mode()[0].removeprefix(PROFILE_PREFIX)
        name = make_unique_name(PROFILE_PREFIX + source, observations_by_name)
        observations_by_name[name] = observations.assign(source=name)
        table.profile_names.add(name)
    return observations_by_name


def _get_matrix_name(table: InputTable) -> str:
    name: str = table.content.name
    return DEPMAP_NAME if table.file and table.file.url == DEPMAP_URL else name


def _derive_observations(table: InputTable, mapper: IdentifierMapper) -> pd.DataFrame:
    """Return a row for each pair of profile partners in a matrix."""
    statistics = table.statistics
    protein_indices, values = _select_profiles(table, mapper)
    pairs = profile_similarity.find_profile_pairs(values)
    if not len(pairs.a):
        raise InputError(
            statistics.file,
            f"no two of its {len(values):,} profiles are more similar than chance would make "
            f"them in {values.shape[1]:,} samples. It needs more samples, or more varied ones.",
        )
    similarities = pairs.similarity.round(_DECIMALS)
    statistics.notes.append(
        f"{len(np.union1d(pairs.a, pairs.b)):,} of {len(values):,} proteins have a partner, with "
        f"similarities from {similarities.min():.2f} to {similarities.max():.2f}"
    )
    template = make_empty_observations()
    observations = pd.DataFrame(
        {"a": protein_indices[pairs.a], "b": protein_indices[pairs.b], "score": similarities}
    ).assign(reliability=pairs.weight.round(_DECIMALS), publication="", provider=0)
    return observations.reindex(columns=template.columns).astype(template.dtypes)


def _clean_values(table: InputTable) -> Floats:
    """Return the values of the samples only, with NaN for each zero that is a missing value."""
    values: Floats = table.content.values
    notes = table.statistics.notes
    is_ignored = profile_cleaning.match_non_sample_columns(values)
    if is_ignored.any():
        names = [table.content.sample_names[index] for index in np.flatnonzero(is_ignored)]
        values = values[:, ~is_ignored]
        notes.append(
            f"ignored, because the values are not on the scale of the other {values.shape[1]:,} "
            f"samples: {format_list(names, max_items=20)}. If one is a sample, rescale it"
        )
    if profile_cleaning.has_zeros_for_missing_values(values):
        is_zero = values == 0
        values = np.where(is_zero, np.nan, values)
        notes.append(
            f"0 is far below the other values, so it is read as missing in "
            f"{format_count(int(is_zero.sum()), 'cell')}"
        )
    return values


def _select_profiles(table: InputTable, mapper: IdentifierMapper) -> tuple[Indices, Floats]:
    """Return the sorted indices of the proteins that have a usable profile, and those profiles."""
    statistics, values = table.statistics, _clean_values(table)
    sample_count = int(np.isfinite(values).any(axis=0).sum())
    if sample_count < MIN_SAMPLE_COUNT:
        raise InputError(
            statistics.file,
            f"a profile needs at least {MIN_SAMPLE_COUNT} samples, and it has {sample_count}.",
        )
    rows = table.rows.assign(protein=mapper.get_protein_indices(table, table.rows.object))
    rows = statistics.drop_rows(rows, rows.protein < 0, "of no protein of the dataset", "object")
    values = values[rows.row]
    if profile_similarity.is_abundance(values):
        values = profile_similarity.compute_log_abundances(values)
        statistics.notes.append(
            "the values are counts or intensities, so their logarithms are compared, and a missing "
            "value counts as 0"
        )

    is_informative = profile_similarity.match_informative_rows(values)
    rows = statistics.drop_rows(
        rows, ~is_informative, "nearly constant, or too few values", "object"
    )
    reason = "averaged with another profile of the same protein"
    statistics.count_rows(statistics.changed, rows, rows.protein.duplicated(), reason, "object")
    profiles = (
        pd.DataFrame(values[is_informative], copy=False).groupby(rows.protein.to_numpy()).mean()
    )
    is_informative = profile_similarity.match_informative_rows(profiles.to_numpy())
    if is_informative.sum() < 2:
        raise InputError(statistics.file, "fewer than 2 proteins have a profile that varies.")
    return profiles.index.to_numpy()[is_informative], profiles.to_numpy()[is_informative]
