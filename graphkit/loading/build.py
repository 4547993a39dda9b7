"""Building a `Proteome` from input tables, counting every row that is dropped.

This step of a load follows parsing and identifier mapping. An `InputTable` has one file's rows in
one role (an argument of `load`), `IdentifierMapper` gives the protein index of each identifier in
them, and the `Proteome` is the dataset's merged content. This module also selects the *training
codes*: the GO evidence codes of the annotations that methods learn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphkit.errors import GraphkitError
from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.formats.core.statistics import ParseStatistics
from graphkit.formats.networks.interactions import match_genetic_interactions
from graphkit.loading.auxiliary_tables import build_auxiliary_tables, validate_taxonomy
from graphkit.loading.id_mapping.mapper import IdentifierMapper
from graphkit.loading.inputs import InputTable, select_tables, validate_has_rows
from graphkit.loading.networks import (
    make_empty_observations,
    make_unique_name,
    merge_observations,
    name_associations,
)
from graphkit.loading.profiles import build_profile_observations
from graphkit.loading.request import LoadOptions
from graphkit.loading.term_mapping import map_eco_codes, resolve_terms
from graphkit.model import Annotations, Network, Ontology, Proteome
from graphkit.model.annotations import (
    ASSUMED_EXPERIMENTAL_CODES,
    EVIDENCE_CODES,
    NO_DATA_CODE,
    UNSTATED_CODE,
    make_empty_annotation_rows,
)
from graphkit.store.auxiliary_tables import attach_tables
from graphkit.utils.arrays import Mask, make_mask
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

# If a smaller fraction of the annotated proteins has experimental terms, methods also train on
# inferred annotations.
_MIN_EXPERIMENTAL_FRACTION = 0.1
# These formats accompany a GPAD annotation file, but contain no annotations: GPI lists its genes,
# and `eco` maps its Evidence Ontology (ECO) classes to GO evidence codes.
_COMPANION_FORMATS = "gpi", "eco"
# Rows that agree in these columns are duplicates.
_ANNOTATION_KEY = ["protein", "term", "evidence", "reference", "negated", "relation"]


@dataclass(frozen=True, eq=False)
class BuildResult:
    """A built dataset, with what its summary needs.

    Attributes:
        proteome: The dataset.
        reliability_estimator: Summarizes the reliability of each type of experiment.
        notes: Remarks for the user, which are stored in the summary.
        has_gene_list: Whether an input lists all the genes of the organism.
        taxon: The species, or None if it is unknown or there are several.
        transfer_statistics: The counts of each dataset from which interactions were transferred.
    """

    proteome: Proteome
    reliability_estimator: ReliabilityEstimator
    notes: list[str]
    has_gene_list: bool
    taxon: int | None
    transfer_statistics: Sequence[ParseStatistics] = ()


def validate_tables(tables: list[InputTable]) -> None:
    """Raise if parsing left no rows in a required role, or if the taxonomy is incomplete."""
    networks, sequences = select_tables(tables, "network"), select_tables(tables, "sequences")
    # Interactions are required, unless there are sequences and no network was passed or stored.
    if not sequences or any(table.is_new or len(table.rows) for table in networks):
        validate_has_rows(networks, "interaction")
    else:
        validate_has_rows(sequences, "sequence")
    annotation_tables = _drop_companion_tables(select_tables(tables, "annotations"))
    if any(table.is_new for table in annotation_tables):
        validate_has_rows(annotation_tables, "annotation")
    validate_taxonomy(select_tables(tables, "taxonomy"))


def build_proteome(
    tables: list[InputTable], mapper: IdentifierMapper, options: LoadOptions
) -> BuildResult:
    """Merge `tables`, which have passed `validate_tables`, over the proteins of `mapper`."""
    ontology: Ontology = select_tables(tables, "ontology")[-1].content
    observations = make_empty_observations()
    if mapper.has_network:
        observations = merge_observations(select_tables(tables, "network"), mapper)
    reliability_estimator = ReliabilityEstimator(observations)
    annotations, notes = _build_annotations(tables, mapper, ontology, options)

    network = reliability_estimator.estimate_reliabilities(annotations)
    associations = _build_associations(tables, mapper, annotations)
    has_interactions = network.strength > 1  # an isolated protein has strength 1
    proteins = mapper.proteins.mark_unverified(has_interactions, mapper.has_gene_list)

    proteome = Proteome(
        proteins, annotations, network, associations, unused_genes=mapper.unused_genes or None
    )
    auxiliary_tables = build_auxiliary_tables(tables, mapper, ontology, options.language_model)
    proteome = attach_tables(proteome, auxiliary_tables)
    if proteome.taxa is not None:  # several species
        annotations, pruning_notes = _prune_annotations(annotations)
        proteome = replace(proteome, annotations=annotations)
        notes += pruning_notes

    taxon = options.taxon or _find_single_taxon(mapper.taxa)
    return BuildResult(proteome, reliability_estimator, notes, mapper.has_gene_list, taxon)


def merge_annotation_rows(
    tables: list[InputTable], mapper: IdentifierMapper, ontology: Ontology
) -> pd.DataFrame:
    """Return the distinct annotations of `tables` by protein and term index, sorted.

    The columns are those of `_ANNOTATION_KEY`, and `date`.
    """
    eco_codes: dict[str, str] = {}
    for table in tables:
        if table.statistics.format == "eco":  # the first file's code for a class wins
            eco_codes = dict(zip(table.rows.eco, table.rows.code, strict=True)) | eco_codes
    tables = _drop_companion_tables(tables)
    rows = pd.concat([_map_annotations(table, mapper, ontology, eco_codes) for table in tables])
    rows = rows[[*_ANNOTATION_KEY, "date"]].drop_duplicates(_ANNOTATION_KEY)
    validate_has_rows(tables, "annotation", len(rows))
    return rows.sort_values(_ANNOTATION_KEY, ignore_index=True)


def _build_associations(
    tables: list[InputTable], mapper: IdentifierMapper, annotations: Annotations
) -> dict[str, Network]:
    """Return a network for each table of associations or profiles, sorted by name."""
    observations_by_name = build_profile_observations(select_tables(tables, "profiles"), mapper)
    for name, table in name_associations(select_tables(tables, "associations")).items():
        unique_name = make_unique_name(name, observations_by_name)
        observations_by_name[unique_name] = merge_observations([table], mapper)
    return {
        name: ReliabilityEstimator(observations_by_name[name]).estimate_reliabilities(annotations)
        for name in sorted(observations_by_name)
    }


def _find_single_taxon(taxa: np.ndarray) -> int | None:
    """Return the only known taxon in `taxa`, or None. Taxon 0 means unknown.

    Examples:
        >>> _find_single_taxon(np.array([9606, 0, 9606]))
        9606
        >>> _find_single_taxon(np.array([9606, 4932])) is None
        True
    """
    known_taxa: set[int] = set(taxa[taxa > 0].tolist())
    return known_taxa.pop() if len(known_taxa) == 1 else None


def _drop_companion_tables(tables: list[InputTable]) -> list[InputTable]:
    return [table for table in tables if table.statistics.format not in _COMPANION_FORMATS]


def _map_annotations(
    table: InputTable, mapper: IdentifierMapper, ontology: Ontology, eco_codes: dict[str, str]
) -> pd.DataFrame:
    """Return the distinct rows of `table` with `protein` and `term` as indices."""
    statistics = table.statistics
    rows = mapper.add_protein_column(table, resolve_terms(table, ontology))
    reason = "not a protein" if mapper.has_network else "of a protein with no sequence"
    rows = statistics.drop_rows(rows, rows.protein < 0, reason, "object")
    rows = map_eco_codes(rows, eco_codes)
    is_unknown = ~rows.evidence.isin([*EVIDENCE_CODES, NO_DATA_CODE, UNSTATED_CODE])
    reason = "unknown evidence code, not learned from"
    statistics.count_rows(statistics.changed, rows, is_unknown, reason, "evidence")
    rows = rows.assign(term_id=rows.term, term=rows.term_index)
    is_duplicate = rows.duplicated(_ANNOTATION_KEY)
    return statistics.drop_rows(rows, is_duplicate, "the same evidence again", "object", "term_id")


def _build_annotations(
    tables: list[InputTable], mapper: IdentifierMapper, ontology: Ontology, options: LoadOptions
) -> tuple[Annotations, list[str]]:
    """Return the annotations with their training codes, and any note on how those were chosen."""
    annotation_tables = select_tables(tables, "annotations")
    rows = make_empty_annotation_rows()
    if any(len(table.rows) for table in _drop_companion_tables(annotation_tables)):
        rows = merge_annotation_rows(annotation_tables, mapper, ontology)
    annotations = Annotations(rows, ontology, len(mapper.proteins), training_codes=frozenset())

    # These codes mean "inferred from physical interaction" (IPI) or "from genetic interaction"
    # (IGI, HGI). Training on them is circular if methods predict from those interactions.
    circular_codes = {"IPI"} if mapper.has_network else set()
    associations = [table.rows for table in select_tables(tables, "associations")]
    if options.genetic or any(match_genetic_interactions(rows).any() for rows in associations):
        circular_codes |= {"IGI", "HGI"}
    codes, notes = _select_training_codes(annotations, options.evidence, circular_codes)
    return replace(annotations, training_codes=codes), notes


def _select_training_codes(
    annotations: Annotations, requested_codes: tuple[str, ...], circular_codes: set[str]
) -> tuple[frozenset[str], list[str]]:
    """Return the evidence codes to train on, and a note if inferred codes were added.

    Args:
        annotations: All annotations of the dataset.
        requested_codes: The user's codes, which may include `DEFAULT` and `ALL`. If empty, the
            experimental codes are used, or every code if too few proteins have those.
        circular_codes: The codes to exclude, unless the user requests them.
    """
    default_codes = ASSUMED_EXPERIMENTAL_CODES - circular_codes
    present_codes = frozenset(annotations.rows.evidence.unique()) - {NO_DATA_CODE}
    if requested_codes:
        groups = {"DEFAULT": default_codes, "ALL": present_codes}
        codes = frozenset().union(*(groups.get(code, {code}) for code in requested_codes))
        if codes.isdisjoint(present_codes):
            raise GraphkitError(
                f"{format_option('evidence', ','.join(requested_codes))} matches no annotation: "
                f"the annotations have {format_list(sorted(present_codes), max_items=30)}."
            )
        return codes, []

    fallback_codes = present_codes - circular_codes
    experimental_count = _count_annotated_proteins(annotations, default_codes)
    annotated_count = _count_annotated_proteins(annotations, fallback_codes)
    if experimental_count >= _MIN_EXPERIMENTAL_FRACTION * annotated_count:
        return default_codes, []
    note = (
        f"Only {experimental_count:,} of {annotated_count:,} annotated proteins have experimental "
        "terms, so methods also learn from electronic and other inferred annotations."
    )
    return fallback_codes, [note]


def _count_annotated_proteins(annotations: Annotations, codes: frozenset[str]) -> int:
    protein_indices = annotations.rows.protein.to_numpy()[annotations.match_evidence(codes)]
    return int(make_mask(protein_indices, annotations.protein_count).sum())


def _prune_annotations(annotations: Annotations) -> tuple[Annotations, list[str]]:
    """Return the annotations that a multi-species dataset stores, and a note on the others.

    Its files repeat millions of annotations, under several codes and with and without the
    publication. Every label and NOT is stored, and the inferred rows that add a term to those.
    """
    rows, notes = annotations.rows, []
    is_used = (rows.evidence.isin(annotations.training_codes) | rows.negated).to_numpy()
    # Rows are sorted, so one without a reference precedes its duplicates that have one.
    is_repeated = rows.duplicated(["protein", "term", "evidence", "negated"], keep="last")
    is_redundant = (is_repeated & (rows.reference == "")).to_numpy()
    is_selected = _select_inferred_rows(annotations)
    if not is_used.all():
        notes.append(
            f"Of {np.sum(~is_used):,} annotations under evidence codes that are not learned from, "
            f"{is_selected.sum():,} inferred ones add a term to their protein and are stored."
        )
    return annotations.filter_rows(is_used & ~is_redundant | is_selected), notes


def _select_inferred_rows(annotations: Annotations) -> Mask:
    """Return a mask of one row for each inferred term that no other term of its protein implies.

    A curated code is preferred to IEA, and then the earliest date, which a time split can keep.
    """
    is_label = annotations.match_evidence(annotations.training_codes)
    is_candidate = annotations.is_inferred & ~is_label
    if not is_candidate.any():
        return is_candidate
    propagated = annotations.build_propagated_matrix(is_label | is_candidate)
    proper_ancestors = propagated @ annotations.ontology.parent_matrix
    implied = proper_ancestors + annotations.build_direct_matrix(is_label)
    rows = annotations.rows.reset_index(drop=True)[is_candidate]
    rows = rows[~implied[rows.protein.to_numpy(), rows.term.to_numpy()]]
    rows = rows.assign(is_electronic=rows.evidence == "IEA", is_undated=rows.date == "")
    rows = rows.sort_values(["is_electronic", "is_undated", "date"])
    return make_mask(rows.drop_duplicates(["protein", "term"]).index.to_numpy(), len(is_label))
