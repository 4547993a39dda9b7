"""Helpers for the tests of table readers: parse a table, and replay an error's suggestions."""

import re
import shlex
from contextlib import contextmanager

import pytest

from graphkit import formats
from graphkit.errors import InputError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.name_index import NameIndex
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.source import make_text_source
from graphkit.formats.screens.screen_table import read_screen
from graphkit.formats.tabular.column_options import parse_column_options
from graphkit.utils.option_names import use_command_line_names
from tests.support.synthetic_data import make_go_id

# The genes TOY1 to TOY16, by symbol and by the accessions Q0ZZ01 to Q0ZZ16.
TOY_SYMBOL_BY_NAME = {
    name: f"TOY{index}" for index in range(1, 17) for name in (f"TOY{index}", f"Q0ZZ{index:02}")
}
# The network of the fixture `load_human`, which most of its tests spell in other layouts.
HUMAN_EDGES = {"BRCA2-MDM4", "MDM4-TP53"}

_FILENAME = "table.tsv"
_COMPARED_COLUMNS = "a", "b", "object", "term", "evidence", "domain"
_SUGGESTION_PATTERN = r"(?m)^  (--.*?)(?:   \(.*)?$"


def read_table(
    text,
    role,
    columns=(),
    cutoff=(),
    bait=None,
    symbol_by_name=TOY_SYMBOL_BY_NAME,
    symbol_by_synonym=(),
    **read_options,
):
    """Parse `text`, and return one sorted string for each hit, gene or row.

    Args:
        text: The content of the table.
        role: `screen`, or an input of `load` such as `network`, `annotations` or `ids`.
        columns: The values of `--columns`.
        cutoff: The values of `--cutoff`.
        bait: The value of `--bait`.
        symbol_by_name: The primary names of the known genes.
        symbol_by_synonym: Their other names.
        **read_options: Other fields of `ReadOptions`.
    """
    options = ReadOptions(
        columns=parse_column_options(columns),
        keep_non_physical=role == "associations",
        **read_options,
    ).resolve_for_file(_FILENAME)
    name_index = NameIndex(lambda: (symbol_by_name, dict(symbol_by_synonym)))
    context = ParseContext(make_text_source(_FILENAME, text), options, name_index)
    if role == "screen":
        screen_rows = read_screen(context, cutoff, bait).rows
        rows = screen_rows.loc[screen_rows.is_hit, ["bait", "prey"]].to_numpy()
    elif role == "ids":
        genes = formats.parse_source(context, role).genes
        rows = [[gene.key, gene.symbol, *gene.ids] for gene in genes]
    else:
        rows = formats.parse_source(context, role).rows.filter(_COMPARED_COLUMNS).to_numpy()
    return sorted(" ".join(row) for row in rows)


@contextmanager
def expect_suggestions(match=None):
    """Expect an `InputError`, and yield a list that receives its suggestions after the block."""
    suggestions = []
    with use_command_line_names(), pytest.raises(InputError, match=match) as raised:
        yield suggestions
    suggestions += parse_suggestions(raised.value.cause)


def parse_suggestions(message):
    """Return each line of command-line options in `message` as a dict of keyword arguments."""
    suggestions = []
    for line in re.findall(_SUGGESTION_PATTERN, message):
        tokens, arguments = shlex.split(line), {}
        for option, value in zip(tokens[::2], tokens[1::2], strict=True):
            arguments.setdefault(option.removeprefix("--"), []).append(value)
        suggestions.append(arguments)
    return suggestions


def list_column_options(suggestions):
    """Return the value of `--columns` in each of `suggestions`."""
    return [value for suggestion in suggestions for value in suggestion["columns"]]


def get_edge_symbols(proteome):
    """Return each edge as its two sorted display names, such as `BRCA2-MDM4`."""
    names, network = proteome.proteins.table.name, proteome.network
    return {"-".join(sorted(names[[a, b]])) for a, b in zip(network.a, network.b, strict=True)}


def get_annotation_strings(proteome):
    """Return each annotation as `PROTEIN:[NOT:]TERM:CODE`, with the toy ontology's term letters."""
    names, term_ids = proteome.proteins.table.name, proteome.ontology.terms.id
    letter_by_term_id = {make_go_id(letter): letter for letter in "ABC"}
    strings = set()
    for row in proteome.annotations.rows.itertuples():
        negation = "NOT:" if row.negated else ""
        letter = letter_by_term_id[term_ids[row.term]]
        strings.add(f"{names[row.protein]}:{negation}{letter}:{row.evidence}")
    return strings


def get_file_statistics(metadata, suffix="network.tsv"):
    """Return the load summary's entry for the file whose name ends in `suffix`."""
    return next(entry for entry in metadata.summary["files"] if entry["file"].endswith(suffix))
