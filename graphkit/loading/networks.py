"""Merging network tables into observations: one row per pair, source, publication and provider.

An observation is one report that two proteins interact. Its *source* is the type of experiment, and
its *provider* is the file or database that reported it. The build step of a load calls this module,
and then merges the observations of each pair into one edge. *Associations* are networks that are
not physical, such as co-expression; each is kept separately under a name.
"""

from collections.abc import Container
from itertools import chain, count

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graphkit.errors import InputError
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import InputTable, validate_has_rows
from graphkit.model.network import OBSERVATION_COLUMNS
from graphkit.utils.arrays import Indices, Mask, find_indices
from graphkit.utils.option_names import format_option

_COLUMN_TYPES = {"a": "int64", "b": "int64", **OBSERVATION_COLUMNS}
# A file with more self-loops than both limits is rejected: the two columns that were read as the
# partners are probably two names of one protein.
_MAX_SELF_LOOP_FRACTION = 0.9
_MAX_SELF_LOOP_COUNT = 10


def make_empty_observations() -> pd.DataFrame:
    return pd.DataFrame(columns=[*_COLUMN_TYPES]).astype(_COLUMN_TYPES)


def merge_observations(tables: list[InputTable], mapper: IdentifierMapper) -> pd.DataFrame:
    """Return the distinct observations of `tables`, and fill each table's `provider_indices`.

    Returns:
        The protein indices `a` < `b` and `OBSERVATION_COLUMNS`, sorted by pair.
    """
    frames, provider_count = [], 0
    for table_index, table in enumerate(tables):
        rows, providers = _map_pairs(table, mapper, provider_count)
        frames.append(rows.assign(table_index=table_index))
        table.provider_indices.update(providers)
        provider_count += len(providers)
    rows = pd.concat(frames)
    validate_has_rows(tables, "interaction", row_count=len(rows))

    rows["source"] = _unify_case(rows.source)
    rows = _drop_duplicates(rows, tables)[[*_COLUMN_TYPES]]
    rows["provider"] = _renumber_providers(rows.provider, tables)
    return rows.reset_index(drop=True)


def name_associations(tables: list[InputTable]) -> dict[str, InputTable]:
    """Return the association `tables` by unique name, sorted.

    A table is named after its most frequent source, which by default is its file's name. A name
    that is taken gets a numeric suffix, in the table's `source` column too.
    """
    tables_by_name: dict[str, InputTable] = {}
    for table in tables:
        validate_has_rows([table], "association")
        sources = table.rows.source
        main_source = sources.mode()[0]
        name = make_unique_name(main_source, tables_by_name)
        table.content.rows = table.rows.assign(source=sources.replace(main_source, name))
        tables_by_name[name] = table
    return dict(sorted(tables_by_name.items()))


def make_unique_name(name: str, used_names: Container[str]) -> str:
    """Return `name`, with the lowest numeric suffix that makes it unique if it is in `used_names`.

    Examples:
        >>> make_unique_name("screen", {"screen", "screen 2"})
        'screen 3'
    """
    candidates = chain([name], (f"{name} {suffix}" for suffix in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


def _map_pairs(
    table: InputTable, mapper: IdentifierMapper, first_provider_index: int
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Convert the proteins and providers of `table` to indices, and drop self-loops.

    Returns:
        The rows, with the protein indices `a` < `b` and the file's identifiers as `key_a` and
        `key_b`; and each provider's index by name, counting from `first_provider_index`.
    """
    statistics, rows = table.statistics, table.rows
    a, b = mapper.get_protein_indices(table, rows.a), mapper.get_protein_indices(table, rows.b)
    is_mapped = (a >= 0) & (b >= 0)
    reason = "not between two of the dataset's proteins"
    rows = statistics.drop_rows(rows, ~is_mapped, reason, "a", "b")
    a, b = a[is_mapped], b[is_mapped]

    provider_codes, providers = pd.factorize(rows.provider, sort=True)
    rows = rows.rename(columns={"a": "key_a", "b": "key_b"}).assign(
        a=np.minimum(a, b), b=np.maximum(a, b), provider=provider_codes + first_provider_index
    )
    is_self_loop = a == b
    max_self_loops = max(_MAX_SELF_LOOP_FRACTION * len(rows), _MAX_SELF_LOOP_COUNT)
    if table.is_new and is_self_loop.sum() > max_self_loops:
        message = (
            "nearly every row pairs a protein with itself. Name its columns with "
            f"{format_option('columns')}."
        )
        raise InputError(statistics.file, "\n  ".join([message, *statistics.notes]))
    rows = statistics.drop_rows(rows, is_self_loop, "a protein with itself", "key_a", "key_b")
    return rows, {name: index for index, name in enumerate(providers, first_provider_index)}


def _renumber_providers(providers: pd.Series, tables: list[InputTable]) -> Indices:
    """Return `providers` renumbered without gaps, and update each table's `provider_indices`.

    An export then loads back with the same indices.
    """
    used_indices, new_providers = np.unique(providers, return_inverse=True)
    for table in tables:
        new_indices = {
            provider: int(used_indices.searchsorted(index))
            for provider, index in table.provider_indices.items()
            if index in used_indices
        }
        table.provider_indices.clear()
        table.provider_indices.update(new_indices)
    return new_providers


def _unify_case(sources: pd.Series) -> pd.Index:
    """Replace each value by the first one that differs from it only in case.

    Examples:
        >>> _unify_case(pd.Series(["Two-hybrid", "FRET", "two-Hybrid"])).tolist()
        ['Two-hybrid', 'FRET', 'Two-hybrid']
    """
    codes, spellings = pd.factorize(sources)
    lowercase_spellings = spellings.str.lower()
    first_spelling_indices = find_indices(lowercase_spellings, lowercase_spellings)
    return spellings[first_spelling_indices[codes]]


def _drop_duplicates(rows: pd.DataFrame, tables: list[InputTable]) -> pd.DataFrame:
    """Sort `rows`, and keep the best row of each observation.

    A `core` (small-scale) row is best, then the highest `reliability`, then the highest `score`.
    Each dropped row is counted in the statistics of `tables[row.table_index]`.
    """
    keys = [
        rows.a,
        rows.b,
        pd.factorize(rows.source, sort=True)[0],
        pd.factorize(rows.publication, sort=True)[0],
        rows.provider,
    ]
    # Negated, so that the highest value sorts first. NaN sorts last.
    tie_breakers = [
        -rows[column].to_numpy(float, na_value=np.nan)
        for column in ("core", "reliability", "score")
    ]
    order = np.lexsort([*keys, *tie_breakers][::-1])  # lexsort's last key is the primary one
    is_duplicate = _mark_duplicates(keys, order)

    for table_index, table in enumerate(tables):
        statistics = table.statistics
        is_dropped = is_duplicate & (rows.table_index == table_index)
        reason = "the same evidence again"
        statistics.count_rows(statistics.dropped, rows, is_dropped, reason, "key_a", "key_b")
    is_kept = ~is_duplicate[order]
    return rows.iloc[order[is_kept]]


def _mark_duplicates(keys: list[ArrayLike], order: Indices) -> Mask:
    """Return a mask of the rows that equal their predecessor in `order` in all of `keys`."""
    equals_previous_by_key = [np.diff(np.asarray(key)[order]) == 0 for key in keys]
    is_duplicate = np.zeros(len(order), bool)
    is_duplicate[order[1:]] = np.all(equals_previous_by_key, axis=0)
    return is_duplicate
