"""The options that control how a source is parsed.

A source is one input file or table. A command builds one `ReadOptions` from its arguments, and
passes the result of `resolve_for_file` to the reader of each file.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class ReadOptions:
    """The user's filters, and the modes that the calling command needs.

    Attributes:
        taxon: The NCBI taxon whose rows are kept, or None for the file's majority species.
        genetic: Keep genetic interactions.
        rna: Keep protein-RNA interactions.
        channels: The evidence channels to use from a STRING database file, or empty for the
            default.
        min_score: Drop the interactions that score less.
        max_pubmed: Drop the interactions whose PubMed id is greater or missing. The ids grow over
            time, so this approximates a date limit.
        columns: The (role, header) pairs of `--columns`, such as `("score", "SAINT")`. A role is
            the meaning of a column. With a prefix, as in `hits.tsv:score`, it applies to one file.
        needs_score: Require a score column in an edge list.
        keep_non_physical: Keep interactions of every type, as for a network of associations.
        keep_sequence_ids: Ids denote sequences, so keep their isoform and version suffixes.
        keep_all_species: Do not filter by taxon. A dataset without a network may mix species.
        keep_tool_columns: Also return the columns that a tool's profile lists as `kept_columns`.
        file_min_scores: The (file name, score) pairs that override `min_score` for one file.
    """

    taxon: int | None = None
    genetic: bool = False
    rna: bool = False
    channels: tuple[str, ...] = ()
    min_score: float | None = None
    max_pubmed: int | None = None
    columns: tuple[tuple[str, str], ...] = ()
    needs_score: bool = False
    keep_non_physical: bool = False
    keep_sequence_ids: bool = False
    keep_all_species: bool = False
    keep_tool_columns: bool = False
    file_min_scores: tuple[tuple[str, float], ...] = ()

    def resolve_for_file(self, file_name: str) -> Self:
        """Return the options for one file, in which its own settings override the shared ones.

        Files are matched by base name.
        """
        base_name = Path(file_name).name
        shared_columns, file_columns = {}, {}
        for scoped_role, header in self.columns:
            scope, _, role = scoped_role.rpartition(":")
            if not scope:
                shared_columns[role] = header
            elif Path(scope).name == base_name:
                file_columns[role] = header
        min_score_by_file = {Path(scope).name: score for scope, score in self.file_min_scores}
        return replace(
            self,
            columns=tuple((shared_columns | file_columns).items()),
            min_score=min_score_by_file.get(base_name, self.min_score),
            file_min_scores=(),
        )
