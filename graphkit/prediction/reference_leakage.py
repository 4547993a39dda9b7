"""The rules that keep a reference from leaking a dataset's labels.

A reference is a dataset of annotated sequences, such as Swiss-Prot, whose terms are transferred by
homology. It may contain the annotations that another dataset is trained on (its labels) or
evaluated on (the ground truth), which would inflate the scores. Four rules find them, and
`find_leaking_annotations` decides which of the rules apply:

- `match_dataset_species`: the proteins of the dataset's own species.
- `match_cited_publications`: the annotations from publications that the ground truth cites.
- `match_later_publications`: the annotations published after the cutoff of a time split, the
  evaluation in which an old dataset predicts the annotations that were made later.
- `match_later_inferences`: the inferred annotations that may be later than that cutoff. An
  ortholog's ISO, IBA or IEA row is often a copy of a test protein's experiment, and does not cite
  its publication. Cross-validation has no cutoff, so it excludes every inferred annotation.

`exclude_leaking_interologs` applies the two rules on publications to transferred interactions.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.evidence.graph.reliability import ReliabilityEstimator
from graphkit.methods.reference import Reference
from graphkit.methods.temporal_split import estimate_latest_year, estimate_publication_years
from graphkit.model import Annotations, Proteome, Sequences
from graphkit.model.annotations import ASSUMED_EXPERIMENTAL_CODES
from graphkit.model.network import match_transferred
from graphkit.prediction.taxa import get_protein_taxa
from graphkit.store.reader import Revision
from graphkit.utils.arrays import Indices, Mask

# Where taxa are missing, a species is taken to be the dataset's if it has identical copies of at
# least this fraction of the dataset's sequences.
_MIN_IDENTICAL_FRACTION = 0.1


def find_leaking_annotations(
    revision: Revision, reference: Reference, ground_truth: Annotations | None = None
) -> Mask:
    """Return a mask of the rows of `reference.annotations` that would leak labels.

    Args:
        revision: The dataset whose proteins are predicted.
        reference: The dataset from which annotations are transferred.
        ground_truth: The test annotations, or None outside an evaluation.
    """
    reference_rows = reference.annotations.rows
    is_leak = np.zeros(len(reference_rows), bool)
    # Outside an evaluation, a dataset without experimental annotations may use its own species.
    if ground_truth is not None or has_experimental_annotations(revision):
        taxa = get_protein_taxa(revision)
        is_same_species = match_dataset_species(reference, revision.sequences, taxa)
        is_leak |= is_same_species[reference_rows.protein]
    if ground_truth is None:
        return is_leak

    is_leak |= match_cited_publications(reference.annotations, ground_truth)
    # In cross-validation, the ground truth is the dataset's own annotations.
    is_time_split = not ground_truth.rows.equals(revision.annotations.rows)
    if is_time_split:
        is_leak |= match_later_publications(reference.annotations, revision.annotations)
        is_leak |= match_later_inferences(reference.annotations, revision.annotations)
    else:
        is_leak |= reference.annotations.is_inferred
    return is_leak


def exclude_leaking_interologs(proteome: Proteome, ground_truth: Annotations) -> Proteome:
    """Return `proteome` without the transferred observations that would leak test labels.

    They cite the publication of a test label or, in a time split, one after the cutoff.
    """
    observations: pd.DataFrame = proteome.network.observations
    is_transferred = match_transferred(observations)
    if not is_transferred.any():
        return proteome
    is_leak = ("PMID:" + observations.publication).isin(_list_pubmed_ids(ground_truth))
    if not ground_truth.rows.equals(proteome.annotations.rows):
        cutoff_year = estimate_latest_year(proteome.annotations)
        is_leak |= estimate_publication_years(observations.publication) > cutoff_year
    estimator = ReliabilityEstimator(
        observations[~(is_leak & is_transferred)].reset_index(drop=True)
    )
    return replace(proteome, network=estimator.estimate_reliabilities(proteome.annotations))


def match_dataset_species(reference: Reference, sequences: Sequences, taxa: Indices) -> Mask:
    """Return a mask of the proteins of `reference` that belong to a dataset's species.

    If a taxon is missing on either side, identical sequences match too. So does the whole species
    with the most identical sequences, if these reach `_MIN_IDENTICAL_FRACTION`.

    Args:
        reference: The reference whose proteins are tested.
        sequences: The sequence of each protein of the dataset.
        taxa: The species of each protein of the dataset, or 0 if unknown.
    """
    is_match = np.isin(reference.taxa, taxa[taxa > 0])
    if taxa.all() and reference.taxa.all():  # No taxon is 0 (unknown).
        return is_match

    is_identical = reference.sequences.find_identical(sequences) >= 0
    is_match |= is_identical
    species, counts = np.unique(reference.taxa[is_identical], return_counts=True)
    if counts.max(initial=0) >= _MIN_IDENTICAL_FRACTION * sequences.is_present.sum():
        is_match |= (reference.taxa == species[counts.argmax()]) & (reference.taxa > 0)
    return is_match


def match_cited_publications(annotations: Annotations, ground_truth: Annotations) -> Mask:
    """Return a mask of the rows of `annotations` that share a PubMed id with a test label.

    A homolog is often annotated from the same publication as the test protein.
    """
    is_cited: Mask = annotations.rows.reference.isin(_list_pubmed_ids(ground_truth)).to_numpy()
    return is_cited


def _list_pubmed_ids(ground_truth: Annotations) -> pd.Series:
    """Return the distinct citations of the form "PMID:1234" of the test labels."""
    is_label = ground_truth.match_evidence(ground_truth.training_codes)
    # The column `reference` is an annotation's citation, such as "PMID:1234" or "GO_REF:0000002".
    citations = ground_truth.rows.reference[is_label]
    return citations[citations.str.startswith("PMID:")].drop_duplicates()


def match_later_publications(annotations: Annotations, training_annotations: Annotations) -> Mask:
    """Return a mask of the rows of `annotations` that are newer than `training_annotations`.

    Both sides are compared by their estimated year of publication.
    """
    cutoff_year = estimate_latest_year(training_annotations)
    return estimate_publication_years(annotations.rows.reference) > cutoff_year


def match_later_inferences(annotations: Annotations, training_annotations: Annotations) -> Mask:
    """Return a mask of the inferred rows that are undated or newer than `training_annotations`."""
    dates = pd.to_datetime(annotations.rows.date, format="%Y-%m-%d", errors="coerce").dt
    years = (dates.year + dates.day_of_year / 366).to_numpy(float)
    is_earlier = years <= estimate_latest_year(training_annotations)  # False if either is NaN.
    return annotations.is_inferred & ~is_earlier


def has_experimental_annotations(revision: Revision) -> bool:
    return bool(revision.annotations.match_evidence(ASSUMED_EXPERIMENTAL_CODES).any())
