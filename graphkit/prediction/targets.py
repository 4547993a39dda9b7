"""Resolving the proteins that a call refers to, and reporting the outcome for each.

`predict`, `candidates` and similar calls start by converting their arguments to `Targets`: proteins
of the dataset, or new proteins that the user describes by sequences or interaction partners. A
`Revision` is the stored version of the dataset in which names are resolved.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError, UnknownNameError
from graphkit.model import Proteins, Queries
from graphkit.store.reader import Revision
from graphkit.utils.filesystem import PathLike
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log
from graphkit.utils.text import format_count, format_list
lazy from graphkit.formats.tabular.column_options import ColumnOptions
lazy from graphkit.prediction.new_proteins import read_new_proteins
lazy from graphkit.prediction.protein_lists import read_protein_lists

_MAX_NAME_ERRORS = 10
_MAX_LOGGED_IDS = 5


class Outcome(StrEnum):
    """What a call did with a protein. The values are public: they are the keys of `.attrs`.

    `.attrs` is the metadata dict of a result table. The values also appear in log messages.
    """

    USED = "used"
    NO_EVIDENCE = "outside the network"  # It has neither an interaction nor a usable sequence.
    NO_SUPPORT = "with no annotated partner or homolog"
    # It has evidence, but no term is reported. NOVEL applies if its existing terms are omitted, and
    # LIKELY applies if there is a minimum score.
    NO_SCORED_TERM = "with no evidence for any term"
    NO_NOVEL_TERM = "with nothing new"
    NO_LIKELY_TERM = "with nothing worth acting on"
    NO_LIKELY_NOVEL_TERM = "with nothing new worth acting on"
    # The two reasons for which the option `uncharacterized` skips a protein.
    CHARACTERIZED = "characterized already"
    UNVERIFIED = "not known to be a protein of the organism"
    UNKNOWN = "unknown"  # The name matches no protein, or several.


# Why a protein with one of these outcomes has an empty list.
NO_LEAD_REASONS = {
    Outcome.NO_SUPPORT: "no annotated partner or homolog",
    Outcome.NO_LIKELY_TERM: "the evidence supports only general or unlikely terms",
    Outcome.NO_LIKELY_NOVEL_TERM: "the evidence supports only known, general or unlikely terms",
}


@dataclass(frozen=True, eq=False)
class Targets:
    """The proteins that a call refers to.

    Attributes:
        queries: The input of a model: protein indices, or new proteins' sequences and partners.
        table: The `id`, `name` and `description` of each query. Proteins that were selected by
            name also have a `query` column with the user's spelling.
        are_named: Whether the user chose the proteins. False means all proteins of the dataset.
        unknown_names: The names that did not resolve to exactly one protein.
    """

    queries: Queries
    table: pd.DataFrame
    are_named: bool = True
    unknown_names: list[str] = field(default_factory=list)

    @classmethod
    def from_arguments(
        cls,
        revision: Revision,
        proteins: Sequence[PathLike] | None,
        columns: ColumnOptions | None = None,
        sequences: object = None,
        partners: object = None,
    ) -> Targets:
        """Resolve the arguments of a call. If all are None, the targets are all proteins.

        Args:
            revision: The dataset in which to resolve names.
            proteins: Protein names as strings, and files of names as path objects.
            columns: The columns to read from the files of `proteins` or `partners`.
            sequences: New proteins, as FASTA files or as a mapping from id to residues.
            partners: New proteins, as edge lists or as a mapping from id to partners' names.

        Raises:
            UnknownNameError: If none of the names resolves.
        """
        if sequences is not None or partners is not None:
            if proteins is not None:
                option = format_option("partners" if sequences is None else "sequences")
                raise GraphkitError(
                    f"{format_option('proteins')} and {option} are mutually exclusive: name "
                    "proteins of the dataset, or describe new ones."
                )
            table, queries = read_new_proteins(revision, sequences, partners, columns)
            return cls(queries, table.assign(name=table.id, description=""))

        if proteins is None and not columns:
            all_proteins = Queries.known(np.arange(len(revision.proteins)))
            return cls(all_proteins, revision.proteins.table, are_named=False)

        entries = list(proteins or ())
        if columns or select_paths(entries):
            taxon = revision.metadata.taxon
            (names,) = read_protein_lists([entries], columns, revision.proteins, taxon)
        else:
            names = [name for name in entries if isinstance(name, str)]
        return cls._from_names(revision.proteins, names)

    @classmethod
    def _from_names(cls, proteins: Proteins, names: list[str]) -> Targets:
        """Return one target per distinct protein, and log a warning for each unresolved name.

        If several names resolve to one protein, its `query` has all of them, joined by "|".
        """
        index_by_name, error_by_name = proteins.resolve_names(names)
        errors = list(error_by_name.values())
        if not index_by_name:
            message = "\n".join(errors[:_MAX_NAME_ERRORS]) if errors else "No protein was named."
            raise UnknownNameError(message)
        for error in errors:
            log.warning("%s", error)

        names_by_index: dict[int, list[str]] = {}
        for name, index in index_by_name.items():
            names_by_index.setdefault(index, []).append(name)
        indices = np.array(list(names_by_index), int)
        spellings = pd.array(["|".join(aliases) for aliases in names_by_index.values()], "str")
        table = proteins.table.iloc[indices].reset_index(drop=True).assign(query=spellings)
        return cls(Queries.known(indices), table, unknown_names=list(error_by_name))


def select_paths(proteins: Sequence[PathLike] | None) -> list[PathLike]:
    """Return the files in a `proteins` argument. A string is a protein name, never a file."""
    return [entry for entry in proteins or () if not isinstance(entry, str)]


def get_no_lead_reason(outcome: Outcome, threshold: float | None) -> str:
    """Return why a protein with `outcome` has no lead, or "" if that is not what it means."""
    if threshold and outcome in (Outcome.NO_LIKELY_TERM, Outcome.NO_LIKELY_NOVEL_TERM):
        return f"no term that could be listed reaches {format_option('threshold')} {threshold:g}"
    return NO_LEAD_REASONS.get(outcome, "")


def log_outcomes(
    outcomes: dict[str, list[str]], are_named: bool, threshold: float | None = None
) -> None:
    """Log a warning for each outcome, unless every protein was used.

    Args:
        outcomes: Protein ids by `Outcome` value.
        are_named: Whether the user named the proteins. If so, every unused protein is listed.
            Otherwise the lists are truncated, and `USED` and `CHARACTERIZED` are omitted.
        threshold: The user's minimum score, if any.
    """
    if not any(ids for outcome, ids in outcomes.items() if outcome != Outcome.USED):
        return
    for outcome, ids in outcomes.items():
        is_expected = outcome in (Outcome.USED, Outcome.CHARACTERIZED)
        if not ids or (is_expected and not are_named):
            continue
        max_ids = len(ids) if are_named and outcome != Outcome.USED else _MAX_LOGGED_IDS
        if reason := get_no_lead_reason(Outcome(outcome), threshold):
            log_no_lead(ids, reason, "protein", max_ids)
        else:
            count = format_count(len(ids), "protein")
            log.warning("%s %s: %s", count, outcome, format_list(ids, max_ids))


def log_no_lead(
    ids: list[str], reason: str, noun: str, max_ids: int = _MAX_LOGGED_IDS, aspect: str = ""
) -> None:
    """Log that the proteins `ids`, if there are any, get no term in `aspect` or in any aspect."""
    if ids:
        scope = f" in {aspect}" if aspect else ""
        count = format_count(len(ids), noun)
        log.warning("No lead%s for %s (%s): %s", scope, count, reason, format_list(ids, max_ids))
