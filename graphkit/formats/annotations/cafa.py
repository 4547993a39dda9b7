"""Readers for the inputs of a CAFA evaluation: predictions and term weights.

CAFA, the Critical Assessment of Functional Annotation, is a benchmark of GO term prediction. A
submission has lines such as `T96060000001 GO:0006281 0.87`: a target protein, a term and a score.
"""

from collections.abc import Iterator

import pandas as pd

from graphkit.formats.annotations.rows import is_go_id
from graphkit.formats.core.context import ParseContext
from graphkit.formats.tabular.profile import find_columns
from graphkit.formats.tabular.table import Table

# The first words of the lines before and after a submission's predictions.
_METADATA_KEYWORDS = ["AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END"]
# By role, the accepted headers in order of preference. Case and punctuation are ignored.
_HEADER_PATTERNS = {"protein": "protein|target|entry|entry id", "score": "score|probability"}


def read_predictions(context: ParseContext) -> Iterator[pd.DataFrame]:
    """Yield chunks of `protein`, `term` and `score`, from a submission or the output of `predict`.

    Raises:
        InputError: If no row has a GO id, or a score is not between 0 and 1.
    """
    context.statistics.format = "cafa"
    first_prediction = context.find_head_row(lambda row: any(map(is_go_id, row)))
    if not first_prediction:
        raise context.make_error("no row has a target, a GO id and a score.")
    first_line, first_row = first_prediction
    columns = _find_prediction_columns(context, first_row)
    for rows in context.iter_frames(columns, first_line):
        is_metadata = _match_metadata(rows)
        rows = context.drop_rows(rows, is_metadata, "not a prediction of a term", "protein")
        scores = context.parse_numbers(rows, "score")
        context.raise_on_invalid_rows(
            rows, ~scores.between(0, 1), "the score '{score}' is not between 0 and 1."
        )
        yield rows.assign(score=scores)


def read_term_weights(context: ParseContext) -> pd.DataFrame:
    """Return rows of `term` and `weight`, from lines such as `GO:0006281 3.2`.

    CAFA's weight is the information accretion: -log2 of the probability that a protein has the
    term, given that it has the term's parents.

    Raises:
        InputError: If a weight is negative or missing.
    """
    context.statistics.format = "weights"
    first_line = context.find_data_start(lambda row: is_go_id(row[0]))
    rows = context.concat_chunks(context.iter_frames({"term": 0, "weight": 1}, first_line))
    weights = context.parse_numbers(rows, "weight")
    is_valid = weights >= 0  # false for NaN
    context.raise_on_invalid_rows(
        rows, ~is_valid, "the weight '{weight}' is not a non-negative number."
    )
    return rows.assign(weight=weights)


def _find_prediction_columns(context: ParseContext, first_row: list[str]) -> dict[str, int]:
    """Return the column indices of `protein`, `term` and `score`.

    `term` is the first GO id of `first_row`. The other two are found by header if both have one,
    and are otherwise the columns before and after `term`.
    """
    term_index = next(index for index, cell in enumerate(first_row) if is_go_id(cell))
    indices = {"protein": max(term_index - 1, 0), "term": term_index, "score": term_index + 1}
    table = Table(context)
    matches_by_role = {
        role: find_columns(pattern, table.columns) for role, pattern in _HEADER_PATTERNS.items()
    }
    if all(matches_by_role.values()):
        indices |= {role: matches[0].index for role, matches in matches_by_role.items()}
    return indices


def _match_metadata(rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the keyword lines, and of free-text predictions, whose term is `Text`."""
    is_metadata = rows.protein.isin(_METADATA_KEYWORDS) | (rows.term == "Text")
    # In a tab-separated file, a line such as `MODEL 1` is a single cell.
    lacks_score = rows.score == ""
    if lacks_score.any():
        is_metadata |= lacks_score & rows.protein.str.match("|".join(_METADATA_KEYWORDS))
    return is_metadata
