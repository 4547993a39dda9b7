"""Reader for STRING's links files and web exports, and STRING's rule for combining scores.

STRING is a database of functional links between proteins. It scores each pair in several
*channels*, or types of evidence, such as co-expression, and combines them into one probability.
graphkit stores each channel's score as a separate *observation*: one report of an edge.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from graphkit.formats.core.cell_values import normalize_header, normalize_headers
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.records import GeneRecord, ParsedTable, iter_records
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.formats.networks.interactions import build_interaction_rows, filter_by_min_score
from graphkit.utils.option_names import format_option
from graphkit.utils.text import parse_choice

# The pattern of each channel's headers, in lower case and without punctuation. A score that is
# `transferred` from other species is combined with the direct score of its channel.
STRING_CHANNELS = {
    "neighborhood": "neighborhood(transferred|onchromosome)?",
    "fusion": "(gene)?fusion",
    "cooccurrence": "(phylogenetic)?cooccurr?ence",
    "coexpression": "coexpression(transferred)?",
    "experimental": "experiment(al|s|stransferred|allydeterminedinteraction)",
    "database": "database(transferred|annotated)?",
    "textmining": "(automated)?textmining(transferred)?",
    "combined": "combinedscore",
}
# These derive from the same pathways and publications as GO annotations, so they would reveal the
# annotations that an evaluation holds out.
LEAKING_CHANNELS = ("database", "textmining", "combined")
STRING_SOURCE_PREFIX = "STRING "

# The prior probability of a link, which every score includes.
_PRIOR = 0.041
# Downloaded files have scores from 0 to this; web exports from 0 to 1.
_MAX_INTEGER_SCORE = 1000
_INTERACTOR_HEADERS = "protein1", "protein2", "node1", "node2"
# Web exports have symbols as `node1` and `node2`, and STRING's ids in these columns.
_EXPORT_ID_HEADER_PATTERN = "node[12](string|external)id"
_STRING_ID_PATTERN = r"[0-9]{3}\.[0-9]*[A-Za-z]"  # matches in 4932.YAL001C, but not in 100.25


def is_string_links(context: ParseContext) -> bool:
    """Return whether the file has STRING's header, and also its channels or its ids.

    The header alone is not enough, since users copy it into their own tables.
    """
    header = context.find_head_row(_is_links_header)
    if not header:
        return False
    header_line, header_cells = header
    channel_headers = _group_channel_headers(normalize_headers(header_cells))
    if sum(map(len, channel_headers.values())) > 1:
        return True
    first_row = next((row for line, row in context.head_rows if line > header_line), [])
    return bool(re.search(_STRING_ID_PATTERN, " ".join(first_row)))


def read_string_links(context: ParseContext) -> ParsedTable:
    """Return one observation per pair and selected channel with a score, which is from 0 to 1.

    The rows have the protein ids `a` and `b` without their taxon prefix, the `score`, and a
    `source` such as `STRING coexpression`. The other observation columns have their missing values.
    """
    header_line, header_cells = context.find_head_row(_is_links_header) or (0, [])
    headers = normalize_headers(header_cells)
    channel_headers = _select_channels(context, headers, header_line)
    context.statistics.release = parse_string_release(context)

    id_indices = _find_export_id_indices(headers)
    columns = _build_column_indices(headers, id_indices, channel_headers)
    max_score = 1 if "node1" in headers else _MAX_INTEGER_SCORE  # `node1` marks a web export
    genes: dict[str, GeneRecord] = {}

    def iter_observations() -> Iterator[pd.DataFrame]:
        for rows in context.iter_frames(columns, header_line + 1, min_width=len(headers)):
            rows = _filter_species(context, rows)
            rows = _filter_by_channel_scores(context, rows, channel_headers, max_score)
            _register_genes(rows, genes, keys_are_symbols=bool(id_indices))
            for channel in channel_headers:
                yield build_interaction_rows(context, _extract_channel(rows, channel))

    rows = context.concat_chunks(iter_observations())
    return ParsedTable(rows, list(genes.values()))


def filter_stored_observations(
    statistics: ParseStatistics, rows: pd.DataFrame, options: ReadOptions
) -> pd.DataFrame:
    """Apply `channels` and `min_score` to a stored dataset's observations, as to a file's.

    For STRING's observations, `min_score` applies to a pair's combined score.
    """
    string_sources = [STRING_SOURCE_PREFIX + channel for channel in STRING_CHANNELS]
    is_from_string = rows.source.isin(string_sources).to_numpy()
    other_rows = filter_by_min_score(statistics, rows[~is_from_string], options.min_score)
    string_rows = rows[is_from_string]

    if options.channels and len(string_rows):
        sources = [STRING_SOURCE_PREFIX + parse_channel(name) for name in options.channels]
        if set(sources).issubset(string_rows.source.unique()):
            statistics.applied_options.add("channels")
        string_rows = statistics.drop_rows(
            string_rows, ~string_rows.source.isin(sources), "not in the chosen channels", "source"
        )
    if options.min_score is not None and len(string_rows):
        string_rows = _filter_by_pair_score(statistics, string_rows, options.min_score)
    return pd.concat([other_rows, string_rows])


def parse_channel(name: str) -> str:
    """Return the key of `STRING_CHANNELS` for a channel's name or any of its headers."""
    header = normalize_header(name)
    for channel, pattern in STRING_CHANNELS.items():
        if re.fullmatch(pattern, header):
            return channel
    return parse_choice(name, STRING_CHANNELS, "STRING channel")


def parse_string_release(context: ParseContext) -> str:
    """Return the version in the file's name, such as `v12.0`, or an empty string."""
    match = re.search(r"v[0-9]+(\.[0-9])?", context.file_stem)
    return match[0] if match else ""


def strip_taxon_prefix(string_ids: pd.Series) -> pd.Series:
    """Convert each id such as `4932.YAL001C` to `YAL001C`."""
    return string_ids.str.replace(r"^[0-9]+\.", "", regex=True)


def _is_links_header(row: list[str]) -> bool:
    headers = normalize_headers(row)
    return "combinedscore" in headers and len(_find_interactor_indices(headers)) == 2


def _find_interactor_indices(headers: list[str]) -> list[int]:
    return [headers.index(header) for header in _INTERACTOR_HEADERS if header in headers]


def _find_export_id_indices(headers: list[str]) -> list[int]:
    """Return the indices of a web export's STRING ids, or an empty list for a links file."""
    id_headers = [header for header in headers if re.fullmatch(_EXPORT_ID_HEADER_PATTERN, header)]
    return [headers.index(header) for header in sorted(id_headers)]


def _build_column_indices(
    headers: list[str], id_indices: list[int], channel_headers: dict[str, list[str]]
) -> dict[str, int]:
    """Return the indices of the keys `a` and `b`, the ids `id_a` and `id_b`, and the scores."""
    key_indices = _find_interactor_indices(headers)
    indices = key_indices + (id_indices or key_indices)  # in a links file, the keys are the ids
    columns = dict(zip(("a", "b", "id_a", "id_b"), indices, strict=False))
    for score_headers in channel_headers.values():
        columns |= {header: headers.index(header) for header in score_headers}
    return columns


def _group_channel_headers(headers: list[str]) -> dict[str, list[str]]:
    """Return the score headers of each channel that has any."""
    return {
        channel: score_headers
        for channel, pattern in STRING_CHANNELS.items()
        if (score_headers := [header for header in headers if re.fullmatch(pattern, header)])
    }


def _select_channels(
    context: ParseContext, headers: list[str], header_line: int
) -> dict[str, list[str]]:
    """Return the score headers of each requested channel, or else of each default channel."""
    available = _group_channel_headers(headers)
    if not available:
        raise context.make_error(
            "it lacks STRING's header, `protein1 protein2 ... combined_score`."
        )
    requested = [parse_channel(name) for name in context.options.channels]
    if "combined" in requested and len(requested) > 1:
        raise context.make_error(
            f"the combined score includes the other channels, so {format_option('channels')} must "
            f"have either it or them, got {', '.join(requested)}."
        )
    for channel in requested:
        if channel not in available:
            raise context.make_error(
                f"it has no {channel} channel, only {', '.join(available)}. STRING's "
                "`links.detailed` files have channels.",
                header_line,
            )
    selected = requested or _list_default_channels(available)
    context.statistics.applied_options.add("channels")
    context.statistics.notes.append(f"channels: {', '.join(selected)}")
    return {channel: available[channel] for channel in selected}


def _list_default_channels(available: Iterable[str]) -> list[str]:
    """Return every channel that does not leak labels, or else the combined score."""
    non_leaking = [channel for channel in available if channel not in LEAKING_CHANNELS]
    return non_leaking or ["combined"]


def _filter_species(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Filter by the taxon prefix of the ids, and strip that prefix from `a` and `b`."""
    for side in "ab":
        # `4932.YAL001C` becomes `4932`, and an id without a taxon becomes "".
        rows[f"taxon_{side}"] = rows[f"id_{side}"].str.replace(
            r"^([0-9]+)\..*|.*", r"\1", regex=True
        )
        rows[side] = strip_taxon_prefix(rows[side])
    return context.filter_species(rows, "taxon_a", "taxon_b")


def _filter_by_channel_scores(
    context: ParseContext, rows: pd.DataFrame, channel_headers: dict[str, list[str]], max_score: int
) -> pd.DataFrame:
    """Add each `<channel>_score` and their combined `score`, and filter the rows by it.

    A row is dropped if `score` is 0 or below the option `min_score`.
    """
    for channel, score_headers in channel_headers.items():
        scores = [_parse_scores(context, rows, header, max_score) for header in score_headers]
        rows[f"{channel}_score"] = _combine_scores(scores)
    rows["score"] = _combine_scores([rows[f"{channel}_score"] for channel in channel_headers])
    rows = context.drop_rows(rows, rows.score == 0, "no score in the chosen channels", "a", "b")
    return filter_by_min_score(context.statistics, rows, _to_probability(context.options.min_score))


def _parse_scores(
    context: ParseContext, rows: pd.DataFrame, header: str, max_score: int
) -> pd.Series:
    """Return a column's scores as probabilities, with 0 for a missing score."""
    scores = context.parse_numbers(rows, header).fillna(0) / max_score
    context.raise_on_invalid_rows(
        rows, ~scores.between(0, 1), f"{header} '{{{header}}}' is not between 0 and {max_score}."
    )
    return scores


def _register_genes(
    rows: pd.DataFrame, genes: dict[str, GeneRecord], keys_are_symbols: bool
) -> None:
    """Add the interactors of `rows` to `genes`, by key."""
    for side in "ab":
        distinct_rows = rows.drop_duplicates(side)
        distinct_rows = distinct_rows.assign(id=strip_taxon_prefix(distinct_rows[f"id_{side}"]))
        for key, protein_id in iter_records(distinct_rows, side, "id"):
            if key not in genes:
                genes[key] = GeneRecord(
                    key, symbol=key if keys_are_symbols else "", ids=[protein_id]
                )


def _extract_channel(rows: pd.DataFrame, channel: str) -> pd.DataFrame:
    """Return `a`, `b`, `score` and `source` for the pairs that `channel` scores."""
    score_column = f"{channel}_score"
    channel_rows = rows.loc[rows[score_column] > 0, ["a", "b", score_column]]
    channel_rows = channel_rows.set_axis(["a", "b", "score"], axis=1)
    return channel_rows.assign(source=STRING_SOURCE_PREFIX + channel)


def _filter_by_pair_score(
    statistics: ParseStatistics, rows: pd.DataFrame, min_score: float
) -> pd.DataFrame:
    """Return the observations of the pairs whose channels combine to at least `min_score`."""
    pair_indices, pairs = pd.factorize(rows.a + "\t" + rows.b)
    channel_indices, channels = pd.factorize(rows.source)
    scores = np.zeros((len(channels), len(pairs)))
    # An observation without a score counts as certain, so that its pair is kept.
    scores[channel_indices, pair_indices] = rows.score.fillna(1)
    # `filter_by_min_score` reads `score`, so the pair's score temporarily replaces the channel's.
    rows = rows.assign(channel_score=rows.score, score=_combine_scores(scores)[pair_indices])
    rows = filter_by_min_score(statistics, rows, _to_probability(min_score))
    return rows.assign(score=rows.channel_score).drop(columns="channel_score")


def _combine_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Combine probabilities by STRING's rule: a noisy-OR that counts the prior only once.

    Args:
        scores: Shape (channel count, pair count).

    Returns:
        Shape (pair count,). A pair with at most one score above the prior keeps its best score.

    Examples:
        >>> coexpression = [0.5, 0.5, 0.0]
        >>> experimental = [0.5, 0.0, 0.02]
        >>> _combine_scores([coexpression, experimental]).round(3).tolist()
        [0.739, 0.5, 0.02]
    """
    scores = np.asarray(scores)
    scores_without_prior = np.maximum(scores - _PRIOR, 0) / (1 - _PRIOR)
    no_link_probability = np.prod(1 - scores_without_prior, axis=0)
    has_several_scores = (scores > _PRIOR).sum(axis=0) > 1
    return np.where(has_several_scores, 1 - no_link_probability * (1 - _PRIOR), scores.max(axis=0))


def _to_probability(score: float | None) -> float | None:
    """Return a threshold on the scale from 0 to 1: 700 becomes 0.7, and 0.7 is unchanged."""
    return score / _MAX_INTEGER_SCORE if score and score > 1 else score
