"""Derive a screen's default cutoffs from the statistical test in its table.

A *screen* lists the proteins that were detected with a tagged protein, the *bait*. A *rule* is a
list of cutoffs, such as `padj <= 0.05` and `log2FC > 0`, and a row that passes them all is a *hit*.
The tests come from the *profiles* that match the table: those of known tools, and then a generic
one. A *two-sided* test also passes depleted proteins, so its rule needs a fold change.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from graphkit.errors import InputError
from graphkit.formats.screens.cutoffs import NO_CUTOFF, Cutoff, compute_pass_rate, match_sample
from graphkit.formats.screens.labels import VERSUS_PATTERN, parse_comparison, split_words
from graphkit.formats.tabular.column import FLAG_VALUES, Column
from graphkit.formats.tabular.flags import is_varying_flag
from graphkit.formats.tabular.profile import StatisticalTest, find_columns
from graphkit.formats.tabular.table import Table
from graphkit.utils.option_names import format_option

# Matches normalized headers such as `neglogp` and `pvaluelog10`, but not `pvalue`.
_LOGARITHM_HEADER_PATTERN = "(neg|minus)?log.*|.*log10.*"
_MAX_SUGGESTIONS = 8
# A q-value may be the confidence that a protein was identified, and no test against controls. The
# software reports only confident identifications, so fewer rows than this would fail it.
_MIN_FAILING_FRACTION = 0.2
_SIGNIFICANCE_LEVEL = 0.05
_NEGATIVE_LOG10_SIGNIFICANCE_LEVEL = 1.3
# Integers are NCBI gene ids if at least this fraction of them are known protein names.
_MIN_GENE_ID_JOIN_RATE = 0.9


def find_default_cutoffs(table: Table, columns: list[Column], bait: str) -> list[Cutoff]:
    """Return the rule of the table's only test, or no cutoffs if it has no numbers or flags.

    Args:
        table: A screen.
        columns: The columns that have no role yet.
        bait: The name of the only bait, or "".

    Raises:
        InputError: If the table has numbers or flags, but not exactly one test. The message lists
            rules that some rows pass.
    """
    for profile in table.profiles:
        for test in profile.tests:
            cutoffs = _find_test_cutoffs(table, test, columns)
            if not cutoffs:
                continue
            if profile.is_generic and test.get("two_sided"):
                # No generic two-sided test is preferred to another, so all are candidates.
                cutoffs = _find_two_sided_cutoffs(table, profile.tests, columns)
            return _build_rule(table, test, list(dict.fromkeys(cutoffs)), columns, bait)

    if suggestions := _suggest_rules(table, columns):
        question = (
            "the table has no test of a bait against its controls, such as that of SAINT, Perseus "
            "or MSstats, so which rows are hits?"
        )
        raise _make_cutoff_error(table, question, suggestions)
    return []


def find_implied_flags(table: Table, rule: list[Cutoff]) -> list[Column]:
    """Return the flag columns that are true on every sampled row that passes `rule`."""
    is_hit = match_sample(table, rule)
    if not is_hit.any():
        return []
    return [
        column
        for column in table.columns
        if column.cell_type == "flag"
        and all(FLAG_VALUES.get(cell.lower()) for cell in compress(column.cells, is_hit))
    ]


def _find_test_cutoffs(table: Table, test: StatisticalTest, columns: list[Column]) -> list[Cutoff]:
    """Return the cutoff of `test` on each of `columns` that can be its statistic."""
    # `<=0.05` gives `<=` and `0.05`, and `=+` gives `=` and `+`.
    comparison, threshold = re.findall("[<>=]+|.+", test["rule"])
    matches = find_columns(test["headers"], columns)
    if comparison == "=":  # R and spreadsheets rewrite a flag's `+`, so its spelling is looked up
        return [
            Cutoff(column, "=", _get_true_value(column) or threshold)
            for column in matches
            if column.cell_type in ("flag", "empty")
        ]
    cutoffs = [
        Cutoff(column, comparison, float(threshold))
        for column in matches
        if _is_probability(table, column)
    ]
    if not test.get("may_be_identification"):
        return cutoffs
    if table.has_tool_profile:
        return []  # a tool's profile lists all of its tests
    max_pass_rate = 1 - _MIN_FAILING_FRACTION
    return [cutoff for cutoff in cutoffs if compute_pass_rate(table, [cutoff]) <= max_pass_rate]


def _find_two_sided_cutoffs(
    table: Table, tests: list[StatisticalTest], columns: list[Column]
) -> list[Cutoff]:
    cutoffs: list[Cutoff] = []
    for test in tests:
        if test.get("two_sided"):
            cutoffs += _find_test_cutoffs(table, test, columns)
    return cutoffs


def _build_rule(
    table: Table,
    test: StatisticalTest,
    test_cutoffs: list[Cutoff],
    columns: list[Column],
    bait: str,
) -> list[Cutoff]:
    """Return the only rule that `test_cutoffs` allow. A two-sided test gets a fold change too.

    Raises:
        InputError: If there are several tests, or if enrichment cannot be told from depletion.
    """
    if test.get("two_sided"):
        rules, is_certain = _list_two_sided_rules(table, test, test_cutoffs, columns, bait)
    else:
        rules, is_certain = [[cutoff] for cutoff in test_cutoffs], True
    if len(rules) == 1 and is_certain:
        return rules[0]
    if len(test_cutoffs) > 1:
        question = "the table has several tests, so which rows are hits?"
    else:
        question = "which rows are hits, and which column distinguishes enriched from depleted?"
    raise _make_cutoff_error(table, question, rules)


def _list_two_sided_rules(
    table: Table,
    test: StatisticalTest,
    test_cutoffs: list[Cutoff],
    columns: list[Column],
    bait: str,
) -> tuple[list[list[Cutoff]], bool]:
    """Return the candidate rules, and whether a single one can be used without confirmation."""
    p_value_columns = table.get_columns("p_value")
    other_columns = [column for column in columns if column not in p_value_columns]
    fold_changes = _find_fold_changes(table, other_columns)
    is_certain = True
    if not fold_changes:
        # No header names a fold change, but a column with negative values may be its logarithm.
        signed_columns = [
            column for column in columns if column.is_numeric and _has_negative_values(column)
        ]
        fold_changes = dict.fromkeys(signed_columns, 0)
        # Two other measurements may be the means of the bait and of the control.
        has_means = sum(map(_is_measurement, other_columns)) > 1
        is_certain = not (signed_columns or has_means or test.get("may_be_identification"))

    if direction_cutoffs := _find_direction_cutoffs(table, fold_changes):
        rules = [[cutoff, direction] for cutoff in test_cutoffs for direction in direction_cutoffs]
        return rules, False
    if not fold_changes:
        return [[cutoff] for cutoff in test_cutoffs], is_certain
    rules = [
        [cutoff, fold_change]
        for cutoff in test_cutoffs
        for fold_change in _match_fold_changes(cutoff.column, fold_changes, bait)
    ]
    return rules, is_certain


def _find_fold_changes(table: Table, columns: list[Column]) -> dict[Column, int]:
    """Return the fold changes among `columns`, each with its neutral value.

    That is the value for no change: 0 for a logarithm, and 1 for a plain ratio.
    """
    for role in "log_ratio", "ratio":
        fold_changes = {
            column: 0 if role == "log_ratio" or _has_negative_values(column) else 1
            for column in table.get_columns(role)
            if column in columns and column.is_numeric
        }
        if fold_changes:
            return fold_changes
    return {}


def _find_direction_cutoffs(table: Table, fold_changes: Mapping[Column, int]) -> list[Cutoff]:
    """Return a cutoff for each value of a column such as `up`/`down`.

    There are none if a fold change is ever below its neutral value, and so shows the direction.
    """
    if any(column.numeric_values.min() < neutral for column, neutral in fold_changes.items()):
        return []
    return [
        Cutoff(column, "=", value)
        for column in table.get_columns("direction")
        if len(column.distinct_values) > 1
        for value in column.distinct_values
    ]


def _match_fold_changes(
    test_column: Column, fold_changes: Mapping[Column, int], bait: str
) -> list[Cutoff]:
    """Return the cutoffs of the `fold_changes` whose header is most similar to `test_column`'s.

    For example, `YAP1_vs_IgG_p.adj` selects `YAP1_vs_IgG_ratio` over `TAZ_vs_IgG_ratio`. The
    similarity is the number of shared words, and then the length of the shared label. Each cutoff
    is `>` the neutral value, or `<` if the header names the control first.
    """
    test_words = set(split_words(test_column.header))
    labels = {
        column: _get_common_label(test_column.header, column.header) for column in fold_changes
    }
    similarities = {
        column: (len(test_words.intersection(split_words(column.header))), len(label))
        for column, label in labels.items()
    }
    max_similarity = max(similarities.values())

    cutoffs = []
    for column, label in labels.items():
        if similarities[column] < max_similarity:
            continue
        if not label and re.search(VERSUS_PATTERN, column.header):
            label = column.header
        _, is_inverted = parse_comparison(label, bait)
        comparison = "<" if is_inverted else ">"
        cutoffs.append(
            Cutoff(column, comparison, fold_changes[column], is_fold_change=not is_inverted)
        )
    return cutoffs


def _get_common_label(first_header: str, second_header: str) -> str:
    """Return the common suffix of two headers, or else their common prefix, or "".

    Examples:
        >>> _get_common_label("YAP1_vs_IgG_p.adj", "YAP1_vs_IgG_ratio")
        'YAP1_vs_IgG'
        >>> _get_common_label("YAP1 p-value", "YAP1 ratio")  # a comparison needs two words
        ''
    """
    # A token is a run of letters and digits, or any other single character.
    first_tokens = re.findall(r"[^\W_]+|.", first_header)
    second_tokens = re.findall(r"[^\W_]+|.", second_header)
    suffix_tokens = _get_common_prefix(first_tokens[::-1], second_tokens[::-1])[::-1]
    prefix_tokens = _get_common_prefix(first_tokens, second_tokens)
    for label in "".join(suffix_tokens), "".join(prefix_tokens):
        if len(split_words(label)) > 1:
            return label.strip(" :_.")
    return ""


def _get_common_prefix(first_tokens: list[str], second_tokens: list[str]) -> list[str]:
    prefix = []
    for first_token, second_token in zip(first_tokens, second_tokens, strict=False):
        if first_token != second_token:
            break
        prefix.append(first_token)
    return prefix


def _suggest_rules(table: Table, columns: list[Column]) -> list[list[Cutoff]]:
    """Return a rule for each flag or measurement in `columns`: flags first, then abundances."""
    flags = [column for column in columns if not column.is_numeric and is_varying_flag(column)]
    abundances = [column for column in table.get_columns("abundance") if column in columns]
    candidates = (
        column
        for column in dict.fromkeys(flags + abundances + columns)
        if column in flags or _is_measurement(column)
    )
    # The surplus allows for the rules that no row passes, which the error message omits.
    return [[_suggest_cutoff(table, column)] for column in islice(candidates, 2 * _MAX_SUGGESTIONS)]


def _suggest_cutoff(table: Table, column: Column) -> Cutoff:
    """Return a cutoff at a flag's true value, a p-value's significance level, or the median."""
    if is_varying_flag(column):
        return Cutoff(column, "=", _get_true_value(column))
    values = column.numeric_values
    if column in table.get_columns("p_value"):
        if column.match_header(_LOGARITHM_HEADER_PATTERN) and values.max() > 0:
            return Cutoff(column, ">=", _NEGATIVE_LOG10_SIGNIFICANCE_LEVEL)
        if values.between(0, 1).any():
            return Cutoff(column, "<=", _SIGNIFICANCE_LEVEL)
    median = values.replace([np.inf, -np.inf], np.nan).median()
    rounded_median = float(f"{median:.3g}")
    if rounded_median == 0:
        return Cutoff(column, ">", threshold=0)
    return Cutoff(column, ">=", rounded_median)


def _make_cutoff_error(table: Table, question: str, rules: list[list[Cutoff]]) -> InputError:
    """Return an error that lists, as options, the first `rules` that any sampled row passes."""
    lines = [
        f"{question} A hit passes every {format_option('cutoff')}. Use one of these, or your own:"
    ]
    passing_rules = (rule for rule in rules if compute_pass_rate(table, rule))
    for rule in islice(passing_rules, _MAX_SUGGESTIONS):
        lines.append("  " + " ".join(_format_cutoff_option(table, cutoff) for cutoff in rule))
    lines.append(f"  {format_option('cutoff', NO_CUTOFF)}   (every row is a hit)")
    return table.context.make_error("\n".join(lines))


def _format_cutoff_option(table: Table, cutoff: Cutoff) -> str:
    name = table.format_column(cutoff.column)
    return format_option("cutoff", f"{name}{cutoff.comparison}{cutoff.format_threshold()}")


def _is_measurement(column: Column) -> bool:
    """Return whether `column` has numbers that are neither row numbers nor NCBI gene ids."""
    has_gene_ids = (
        column.cell_type == "integer"
        and not column.is_count
        and column.join_rate >= _MIN_GENE_ID_JOIN_RATE
    )
    return column.is_numeric and not (has_gene_ids or column.is_row_number)


def _is_probability(table: Table, column: Column) -> bool:
    """Return whether `column` has numbers of at most 1, and not the header of a logarithm."""
    if column.match_header(_LOGARITHM_HEADER_PATTERN) or not column.is_numeric:
        return False
    # The last row may be a total.
    without_last_row = replace(column, cells=column.cells[:-1] or column.cells)
    return compute_pass_rate(table, [Cutoff(without_last_row, ">", threshold=1)]) == 0


def _has_negative_values(column: Column) -> bool:
    return column.match_values("[-\N{MINUS SIGN}].*", min_fraction=0)


def _get_true_value(flag: Column) -> str:
    """Return the column's spelling of true, or "" if it has no true value."""
    return next((value for value in flag.distinct_values if FLAG_VALUES.get(value.lower())), "")
