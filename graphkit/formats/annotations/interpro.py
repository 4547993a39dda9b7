"""Readers and writers for InterPro's interpro2go and ParentChildTreeFile.txt.

An InterPro *entry*, such as IPR000719, is a protein family or domain. interpro2go lists the GO
terms that each entry implies, and the tree file lists the more specific entries below each entry.
"""

import re
from collections.abc import Iterator

import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.records import ParsedTable, iter_records

# Captures both ids of `InterPro:IPR000003 Retinoid X receptor > GO:DNA binding ; GO:0003677`.
_MAPPING_LINE = re.compile(r"(?m)^InterPro:(IPR[0-9]+)\b.*(GO:[0-9]+)\s*$")
# Captures the indent and the entry of `--IPR000003::Retinoid X receptor::`.
_TREE_LINE = re.compile(r"(?m)^(-*)(IPR[0-9]+)::")
_TREE_INDENT = "--"  # per level


def is_interpro2go(context: ParseContext) -> bool:
    return _MAPPING_LINE.search(context.source.head_text) is not None


def read_interpro2go(context: ParseContext) -> ParsedTable:
    """Return rows of an InterPro `entry` and a GO `term` that it implies."""
    mappings = [
        mapping
        for block in context.source.iter_blocks()
        for mapping in _MAPPING_LINE.findall(block)
    ]
    context.statistics.rows = len(mappings)
    return ParsedTable(pd.DataFrame(mappings, columns=["entry", "term"], dtype="str"))


def format_interpro2go(rows: pd.DataFrame) -> Iterator[str]:
    """Yield the lines from which `read_interpro2go` reads `rows`."""
    for entry, term in iter_records(rows, "entry", "term"):
        yield f"InterPro:{entry} > {term}\n"


def is_interpro_tree(context: ParseContext) -> bool:
    return _TREE_LINE.search(context.source.head_text) is not None


def read_interpro_tree(context: ParseContext) -> ParsedTable:
    """Return the edges of the hierarchy of entries, as rows of `parent` and `child`."""
    edges = []
    ancestors: list[str] = []  # the path from a root to the previous line's entry
    for block in context.source.iter_blocks():
        for indent, entry in _TREE_LINE.findall(block):
            depth = len(indent) // len(_TREE_INDENT)
            del ancestors[depth:]
            if ancestors:
                edges.append((ancestors[-1], entry))
            ancestors.append(entry)
            context.statistics.rows += 1
    return ParsedTable(pd.DataFrame(edges, columns=["parent", "child"], dtype="str"))


def format_interpro_tree(rows: pd.DataFrame) -> Iterator[str]:
    """Yield the text from which `read_interpro_tree` reads `rows`: one small tree per edge."""
    for parent, child in iter_records(rows, "parent", "child"):
        yield f"{parent}::\n{_TREE_INDENT}{child}::\n"
