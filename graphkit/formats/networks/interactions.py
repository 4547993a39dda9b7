"""The last step of every network reader: filtering interactions and completing their columns.

Each row is an *observation*: one report that the proteins `a` and `b` interact. Its `source` is the
type of experiment, and its `type` is the file's name for the kind of interaction. By default only
physical protein-protein interactions are kept. `MI:` ids are terms of the PSI-MI ontology.
"""

import numpy as np
import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.model.network import OBSERVATION_COLUMNS
from graphkit.utils.arrays import Mask

# Cytoscape's and Pathway Commons' names of relations. The abbreviations are `pp`, `pd`, `pr` and
# `pm` (protein to protein, DNA, reaction and metabolite), `gi` and `gl` (genetic, and lethal), `rc`
# and `cr` (reaction and compound), and `mp` (metabolite to protein).
RELATION_PATTERN = (
    r"(?i)p[pdrm]|g[il]|rc|cr|mp|ppi|interacts.*|binds|in-complex-with|controls-.*|physical"
)
# Any value of a column of types: those relations, BioGRID's experimental systems such as
# `Affinity Capture-MS`, and cells with a PSI-MI id.
INTERACTION_TYPE_PATTERN = (
    rf"{RELATION_PATTERN}|genetic|(negative|positive) genetic"
    "|(synthetic|dosage|phenotypic) [a-z ]+|pca"
    "|two-hybrid|affinity capture-.*|co-(fractionation|purification|localization|crystal structure)"
    "|reconstituted complex|biochemical activity|protein-(peptide|[dr]na)|fret|.*MI:[0-9]{4}.*"
)
# As in `no interaction`, `non-binder` and `does not bind`.
NEGATIVE_TYPE_PATTERN = r"(?i)^(?:no|not|non|does not)[ _-]?(?:interact|bind)(?:s|ing|ion|er|or)?$"
NO_INTERACTION_REASON = "marked as no interaction"

# A genetic interaction is a joint effect of two mutations, as in `Synthetic Lethality`,
# `Dosage Rescue` and `Negative Genetic`. It does not imply that the proteins bind.
_GENETIC_PATTERN = (
    r"(?i)^(?:synthetic (?:leth|growth|rescue|haplo)|dosage|phenotypic)|\bgenetic\b|^g[il]$"
    # PSI-MI's phenotype results (MI:2383 and its descendants), its obsolete genetic terms, and the
    # methods of genetic interference.
    "|MI:(?:0208|0219|0254|026[1-9]|027[01345]|0439|0441|0600|079[4-9]|080[0-2]|093[0-5]|127[1-9]"
    "|128[0-46-9]|129[0-5]|2224|236[6-9]|23[7-9][0-9]|240[0-2])"
)
_RNA_PATTERN = r"(?i)^(?:affinity capture|protein)-rna$"
_DNA_PATTERN = r"(?i)^(?:pd|protein-dna)$"
# Colocalisation and proximity, predicted and functional associations, and causal statements.
_NON_PHYSICAL_MI_PATTERN = "MI:(?:0403|2364|1110|2286|223[3-9]|224[0-57-9]|2259|226[0-24-9])"
# Association, physical association, direct interaction, and the obsolete physical interaction. A
# row that has one of these is kept even if it also has a non-physical type.
_PHYSICAL_MI_PATTERN = "MI:(?:0914|0915|0407|0218)"

# The value of each column that a format lacks.
_DEFAULT_VALUES: dict[str, object] = {
    "publication": "",
    "provider": "",
    "type": "",
    "score": np.nan,
    "reliability": np.nan,
    "core": np.nan,
    "genetic": False,
    "rna": False,
}
# Two or more PubMed ids, as in `10688190;11283351` and `10688190 11283351`.
_PUBMED_LIST_PATTERN = r"[0-9]+( *[;,|] *[0-9]{5,}| +[0-9]{5,})+"
# Keeps a score that equals the threshold but for a rounding error.
_SCORE_TOLERANCE = 1e-9


def build_interaction_rows(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Apply the filters by type and publication, and fill the columns that the format lacks.

    Args:
        context: The user's options, and the statistics in which dropped rows are counted.
        rows: The interactors' keys in `a` and `b`, and optionally any of `OBSERVATION_COLUMNS`,
            `type` (the file's name for the interaction type), and the flags `genetic` and `rna`.

    Returns:
        The columns `a`, `b` and `OBSERVATION_COLUMNS`, with one row per pair and publication.
        Those are `source` (by default the file's stem), `publication`, `provider` (the reporting
        database), `score`, `reliability` and `core` (whether the experiment was small-scale).
    """
    has_type_labels = "type" in rows or "source" in rows
    defaults = _DEFAULT_VALUES | {"source": context.file_stem}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows})
    context.raise_on_invalid_rows(rows, (rows.a == "") | (rows.b == ""), "an interactor has no id.")

    is_negative = _match_pattern(rows.type, NEGATIVE_TYPE_PATTERN)
    rows = context.drop_rows(rows, is_negative, NO_INTERACTION_REASON, "a", "b")
    if not context.options.keep_non_physical:
        if not has_type_labels:
            # Only the user knows whether a plain list of pairs is genetic. Marking `--genetic` as
            # applied keeps the load from rejecting that option as unused.
            context.statistics.applied_options.add("genetic")
        rows = _drop_non_physical(context, rows)

    rows = _normalize_publications(rows)
    rows = rows.astype(OBSERVATION_COLUMNS | {"a": "str", "b": "str", "provider": "str"})
    rows = filter_by_max_pubmed(context.statistics, rows, context.options.max_pubmed)
    return rows[["a", "b", *OBSERVATION_COLUMNS]]


def match_genetic_interactions(rows: pd.DataFrame) -> Mask:
    """Return a mask of the observations whose `source` is a genetic assay."""
    return _match_pattern(rows.source, _GENETIC_PATTERN)


def filter_by_max_pubmed(
    statistics: ParseStatistics, rows: pd.DataFrame, max_pubmed: int | None
) -> pd.DataFrame:
    """Return the rows whose `publication` is a PubMed id up to `max_pubmed`; all rows for None."""
    if max_pubmed is None:
        return rows
    statistics.applied_options.add("max_pubmed")
    pubmed_ids = pd.to_numeric(rows.publication.where(rows.publication.str.fullmatch("[0-9]+")))
    is_too_recent = pubmed_ids.to_numpy(float, na_value=np.nan) > max_pubmed
    rows = statistics.drop_rows(rows, is_too_recent, "published after --max-pubmed", "publication")
    lacks_pubmed_id = ~rows.publication.str.fullmatch("[0-9]+")
    return statistics.drop_rows(
        rows, lacks_pubmed_id, "no PubMed id to compare with --max-pubmed", "a", "b"
    )


def filter_by_min_score(
    statistics: ParseStatistics, rows: pd.DataFrame, min_score: float | None
) -> pd.DataFrame:
    """Return the rows whose `score` is at least `min_score` or is missing; all rows for None."""
    if min_score is None or rows.score.isna().all():
        return rows
    statistics.applied_options.add("min_score")
    statistics.count_rows(
        statistics.changed, rows, rows.score.isna(), "no score for --min-score", "a", "b"
    )
    is_below = rows.score < min_score - _SCORE_TOLERANCE
    return statistics.drop_rows(rows, is_below, "score below --min-score", "a", "b", "score")


def _drop_non_physical(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the physical protein-protein interactions, and those that an option keeps."""
    if not context.is_export:  # the load that was exported has already applied these options
        rows = _filter_optional_type(
            context,
            rows,
            option_name="genetic",
            is_enabled=context.options.genetic,
            pattern=_GENETIC_PATTERN,
            label="genetic",
        )
        rows = _filter_optional_type(
            context,
            rows,
            option_name="rna",
            is_enabled=context.options.rna,
            pattern=_RNA_PATTERN,
            label="protein-RNA",
        )

    is_protein_dna = _match_source_or_type(rows, _DNA_PATTERN)
    rows = context.drop_rows(rows, is_protein_dna, "protein-DNA interaction", "a", "b")

    is_physical = _match_pattern(rows.type, _PHYSICAL_MI_PATTERN)
    is_non_physical = _match_pattern(rows.type, _NON_PHYSICAL_MI_PATTERN) & ~is_physical
    reason = "not a physical association, but colocalisation, a prediction or a functional link"
    return context.drop_rows(rows, is_non_physical, reason, "a", "b")


def _filter_optional_type(
    context: ParseContext,
    rows: pd.DataFrame,
    *,
    option_name: str,
    is_enabled: bool,
    pattern: str,
    label: str,
) -> pd.DataFrame:
    """Unless `is_enabled`, drop the rows that match `pattern` or have the flag `option_name`."""
    has_type = rows[option_name] | _match_source_or_type(rows, pattern)
    if has_type.any():
        context.statistics.applied_options.add(option_name)
    if is_enabled:
        return rows
    reason = f"{label} interaction (--{option_name} keeps them)"
    return context.drop_rows(rows, has_type, reason, "a", "b")


def _normalize_publications(rows: pd.DataFrame) -> pd.DataFrame:
    """Strip the prefixes of PubMed ids, and repeat a row for each id that it lists.

    Examples:
        >>> rows = pd.DataFrame({"a": ["X", "Y", "Z"]})
        >>> rows["publication"] = ["PMID: 123", "10688190;11283351", "-"]
        >>> _normalize_publications(rows).to_numpy().tolist()
        [['X', '123'], ['Y', '10688190'], ['Y', '11283351'], ['Z', '']]
    """
    rows["publication"] = rows.publication.str.replace(
        r"(?i)(pubmed|pmid):? ?|^(-|na|nan)$", "", regex=True
    )
    is_list = rows.publication.str.fullmatch(_PUBMED_LIST_PATTERN)
    if not is_list.any():
        return rows
    pubmed_id_lists = rows.publication[is_list].str.findall("[0-9]+")
    exploded_rows = rows[is_list].assign(publication=pubmed_id_lists).explode("publication")
    return pd.concat([rows[~is_list], exploded_rows]).sort_index(kind="stable")


def _match_source_or_type(rows: pd.DataFrame, pattern: str) -> Mask:
    return _match_pattern(rows.source, pattern) | _match_pattern(rows.type, pattern)


def _match_pattern(cells: pd.Series, pattern: str) -> Mask:
    """Return a mask of the cells that contain `pattern`, searching each distinct value once."""
    codes, distinct_cells = pd.factorize(cells.astype("str"))
    return np.asarray(distinct_cells.str.contains(pattern), bool)[codes]
