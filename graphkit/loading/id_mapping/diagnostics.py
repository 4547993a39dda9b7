"""The errors and notes that tell the user which identifiers could not be mapped.

A load matches the genes of its files by name, which fails if they use different types of id and no
file relates those. An `InputTable` is one parsed file, a *key* is the identifier that its rows use
for a gene, and its *role* is the argument of `load` that it was passed as.
"""

import re
from collections import Counter

import pandas as pd

from graphkit.errors import InputError
from graphkit.loading.inputs import InputTable
from graphkit.model.identifiers import UNIPROT_PATTERN, YEAST_ORF_PATTERN
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_count, format_list

_EXAMPLE_COUNT = 4
_MAX_LISTED_IDS = 10
_MAX_CLASSIFIED_IDS = 2000
# The file that maps each type of identifier to the others. The first matching pattern wins.
_ID_FILE_BY_PATTERN = {
    # NCBI gene ids: 7157
    r"[0-9]+": "NCBI's gene_info file for the organism",
    # Ensembl, FlyBase and STRING protein ids: ENSP00000269305, FBpp0083753, 4932.YAL001C
    r"ENS[A-Z]*P[0-9]+|FBpp[0-9]+|[0-9]+\..+": "STRING's protein.aliases file, or a BioMart table",
    # Ensembl gene and transcript ids: ENSG00000141510
    r"ENS[A-Z]*[GT][0-9]+": "a BioMart table with the gene names, or NCBI's gene_info file",
    # UniProt, DIP and RefSeq ids: P04637, DIP-368N, NP_000537
    rf"{UNIPROT_PATTERN}|DIP-.+|[NX]P_[0-9]+": "UniProt's idmapping.dat file for the organism",
    # Yeast loci and SGD ids: YAL001C, S000000001
    rf"{YEAST_ORF_PATTERN}|S[0-9]{{9}}": "SGD_features.tab",
}


def make_overlap_error(
    table: InputTable,
    shared_count: int,
    gene_count: int,
    targets: list[InputTable],
    target_role: str,
) -> InputError:
    """Return the error for a table that shares too few genes with `targets`.

    It shows identifiers of both sides, and names the file that is likely to map them.

    Args:
        table: The table whose identifiers do not match.
        shared_count: The number of its genes that `targets` have.
        gene_count: The number of its genes.
        targets: The tables that it should share genes with.
        target_role: Their role.
    """
    keys = [gene.key for gene in table.genes]
    target_genes = [gene for target in targets for gene in target.genes]
    target_examples = [
        f"{gene.key} ({gene.symbol})" if gene.symbol else gene.key
        for gene in _sample_evenly(target_genes)
    ]
    id_file = _suggest_id_file(keys, [gene.key for gene in target_genes])
    return InputError(
        table.statistics.file,
        f"only {shared_count:,} of its {gene_count:,} proteins are in the {target_role}.\n"
        f"  its ids look like: {format_list(_sample_evenly(keys))}\n"
        f"  those of the {target_role}: {format_list(target_examples)}\n"
        f"If both are of one organism, add {format_option('ids')} with {id_file}.",
    )


def note_unmapped_keys(table: InputTable, keys: list[str], reason: str) -> None:
    """Add a note to the statistics of `table` that lists `keys`, those on the most rows first."""
    if not keys:
        return
    # The columns of keys: `a` and `b` in a table of pairs, and `object` in any other.
    cells = table.rows.filter(["a", "b", "object"])
    is_unmapped = cells.isin(keys)
    occurrences = pd.concat([cells[column][is_unmapped[column]] for column in cells])
    sorted_keys = list(dict.fromkeys([*occurrences.value_counts().index, *keys]))
    row_count = int(is_unmapped.any(axis=1).sum())
    table.statistics.notes.append(
        f"{format_count(len(keys), 'id')} {reason}, on {format_count(row_count, 'row')}: "
        f"{format_list(sorted_keys, _MAX_LISTED_IDS)}"
    )


def _sample_evenly[Item](items: list[Item]) -> list[Item]:
    """Return up to `_EXAMPLE_COUNT` evenly spaced `items`."""
    step = max(len(items) // _EXAMPLE_COUNT, 1)
    return items[::step][:_EXAMPLE_COUNT]


def _suggest_id_file(keys: list[str], target_keys: list[str]) -> str:
    """Return the file that is likely to map `keys` to `target_keys`.

    Examples:
        >>> _suggest_id_file(["YAL001C", "YAL002W"], ["TFC3", "VPS8"])
        'SGD_features.tab'
    """
    patterns = {_detect_id_pattern(keys), _detect_id_pattern(target_keys)}
    for pattern, id_file in _ID_FILE_BY_PATTERN.items():
        if pattern in patterns:
            return id_file
    return "a table of equivalent ids"


def _detect_id_pattern(keys: list[str]) -> str:
    """Return the pattern in `_ID_FILE_BY_PATTERN` that most `keys` match, or ""."""
    counts = Counter(
        next((pattern for pattern in _ID_FILE_BY_PATTERN if re.fullmatch(pattern, key)), "")
        for key in keys[:_MAX_CLASSIFIED_IDS]
    )
    return counts.most_common(1)[0][0] if counts else ""
