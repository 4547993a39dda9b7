"""The rules that keep a reference from leaking a dataset's labels."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.methods.reference import Reference
from graphkit.model import Sequences
from graphkit.prediction.reference_leakage import (
    find_leaking_annotations,
    match_cited_publications,
    match_dataset_species,
    match_later_publications,
)
from graphkit.prediction.references import ReferenceSubset, get_training_references
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    get_family_terms,
    make_gaf_row,
    make_homolog,
)

HUMAN, YEAST, YEAST_STRAIN, E_COLI = 9606, 4932, 559292, 83333
PUBMED_ID_2005, PUBMED_ID_2012, PUBMED_ID_2020 = 15_630_000, 22_210_000, 31_900_000


@pytest.fixture
def make_annotations(make_load_arguments):
    """A function from pairs of an evidence code and a PubMed id to annotations of P1, P2, ..."""

    def make_annotations(*citations):
        gaf_rows = [
            make_gaf_row(f"P{index}", "B", code, paper=pubmed_id)
            for index, (code, pubmed_id) in enumerate(citations, 1)
        ]
        return load_in_memory(**make_load_arguments(annotations="".join(gaf_rows))).annotations

    return make_annotations


def make_reference(taxa, annotations=None):
    """Return a reference with one protein per taxon, and the first `REFERENCE_SEQUENCES`."""
    sequences = Sequences.from_strings(REFERENCE_SEQUENCES[: len(taxa)])
    return Reference(None, annotations, sequences, np.array(taxa), None)


def make_revision(annotations):
    """Return a stand-in for a stored dataset of one yeast protein."""
    return SimpleNamespace(
        annotations=annotations,
        metadata=SimpleNamespace(taxon=YEAST, summary={}),
        proteins=["P1"],
        sequences=Sequences.from_strings([make_homolog(9)]),
    )


def load_yeast_dataset(name, reference, write_file, annotation_columns):
    """Store two yeast sequences, of which N1 has an experimental term."""
    fasta = "".join(f">N{family} OX={YEAST_STRAIN}\n{make_homolog(family)}\n" for family in (1, 2))
    annotations = pd.DataFrame(
        {"protein": ["N1"], "term": get_family_terms(1)[0], "evidence": "IDA", **annotation_columns}
    )
    path = write_file("new.fa", fasta)
    return gk.load(name, sequences=path, annotations=annotations, reference=reference)


def get_only_training_reference(dataset, is_evaluation):
    (subset,) = dataset.run_on_latest_revision(
        lambda revision: get_training_references(
            revision, revision.annotations if is_evaluation else None
        )
    )
    return subset


@pytest.mark.parametrize(
    ("dataset_taxon", "dataset_size", "expected_mask"),
    [
        pytest.param(YEAST, 10, [False, False, True], id="known taxa decide alone"),
        pytest.param(0, 10, [True, True, False], id="enough identical sequences imply a species"),
        pytest.param(0, 11, [True, False, False], id="fewer match only themselves"),
    ],
)
def test_match_dataset_species(dataset_taxon, dataset_size, expected_mask):
    reference = make_reference([HUMAN, HUMAN, YEAST])
    # Only the first sequence is also in the reference.
    residues = [REFERENCE_SEQUENCES[0], *REFERENCE_SEQUENCES[100 : 100 + dataset_size - 1]]
    taxa = np.full(dataset_size, dataset_taxon)

    mask = match_dataset_species(reference, Sequences.from_strings(residues), taxa)

    assert mask.tolist() == expected_mask


def test_match_cited_publications_considers_only_test_labels(make_annotations):
    ground_truth = make_annotations(("IDA", 1), ("IEA", 2))
    annotations = make_annotations(("IDA", 1), ("IDA", 2), ("IDA", 3))

    assert match_cited_publications(annotations, ground_truth).tolist() == [True, False, False]


def test_match_later_publications_uses_latest_training_year(make_annotations):
    training_annotations = make_annotations(("IDA", PUBMED_ID_2012))
    annotations = make_annotations(("IDA", PUBMED_ID_2005), ("IDA", PUBMED_ID_2020))

    assert match_later_publications(annotations, training_annotations).tolist() == [False, True]


@pytest.mark.parametrize(
    ("dataset_code", "evaluation", "expected_mask"),
    [
        ("IEA", None, [False, False, False]),
        ("IDA", None, [True, False, False]),
        ("IDA", "cross-validation", [True, True, False]),
        ("IDA", "time split", [True, True, True]),
    ],
)
def test_find_leaking_annotations_applies_rules_by_use(
    make_annotations, dataset_code, evaluation, expected_mask
):
    # One row for each rule: the same species, a cited publication, and a later publication.
    reference_annotations = make_annotations(
        ("IDA", PUBMED_ID_2005), ("IDA", PUBMED_ID_2012), ("IDA", PUBMED_ID_2020)
    )
    reference = make_reference([YEAST, HUMAN, HUMAN], reference_annotations)
    revision = make_revision(make_annotations((dataset_code, PUBMED_ID_2012)))
    ground_truths = {
        None: None,
        "cross-validation": revision.annotations,
        "time split": make_annotations(("IDA", PUBMED_ID_2012), ("IDA", PUBMED_ID_2020 + 1)),
    }

    mask = find_leaking_annotations(revision, reference, ground_truths[evaluation])

    assert mask.tolist() == expected_mask


@pytest.mark.parametrize(
    ("evaluation", "expected_mask"),
    [
        (None, [False, False, False, False]),
        ("cross-validation", [False, True, True, True]),
        ("time split", [False, False, True, True]),
    ],
)
def test_evaluation_excludes_inferred_rows_that_may_copy_a_test_label(
    make_annotations, evaluation, expected_mask
):
    annotations = make_annotations(
        *((code, PUBMED_ID_2005) for code in ("IDA", "ISO", "IBA", "IEA"))
    )
    rows = annotations.rows.assign(date=["2020-01-01", "2011-12-30", "2012-01-02", ""])
    reference = make_reference([HUMAN] * 4, replace(annotations, rows=rows))
    revision = make_revision(make_annotations(("IDA", PUBMED_ID_2012)))
    ground_truths = {
        "cross-validation": revision.annotations,
        "time split": make_annotations(("IDA", PUBMED_ID_2020)),
    }

    mask = find_leaking_annotations(revision, reference, ground_truths.get(evaluation))

    assert mask.tolist() == expected_mask


def test_excluding_only_inferred_rows_reuses_the_classifiers(make_annotations):
    annotations = make_annotations(("IDA", 1), ("IEA", 2))
    complete = ReferenceSubset(None, make_reference([HUMAN, HUMAN], annotations))

    assert complete.exclude_rows(np.array([False, True]), retrain=True).parent is complete
    assert complete.exclude_rows(np.array([True, True]), retrain=True).parent is None


def test_stored_reference_excludes_dataset_species_and_cited_publications(
    reference_dataset, dataset_name, write_file
):
    annotation_columns = {"reference": "PMID:7"}
    dataset = load_yeast_dataset(dataset_name, reference_dataset, write_file, annotation_columns)

    for is_evaluation in False, True:
        reference = get_only_training_reference(dataset, is_evaluation).reference

        rows = reference.annotations.rows
        assert set(reference.taxa[rows.protein]) == {HUMAN, E_COLI}
        assert ("PMID:7" not in set(rows.reference)) == is_evaluation
    gk.drop(dataset)


def test_reference_is_retrained_only_for_evaluation(reference_dataset, dataset_name, write_file):
    dataset = load_yeast_dataset(dataset_name, reference_dataset, write_file, {})
    complete = reference_dataset.run_on_latest_revision(ReferenceSubset.from_revision)
    complete_fingerprint = complete.get_or_fit_model("process").stacking.fingerprint
    is_other_species = complete.reference.taxa != YEAST

    for is_evaluation in False, True:
        model = get_only_training_reference(dataset, is_evaluation).get_or_fit_model("process")

        assert (model.stacking.fingerprint != complete_fingerprint) == is_evaluation
        # In both cases, the dataset's species has no vote.
        assert model.feature_extractor.labels.is_annotated.tolist() == is_other_species.tolist()
    best_row = dataset.predict("N2", aspect="process").iloc[0]
    assert best_row.term == get_family_terms(2)[0]
    assert best_row.score > 0.5
    gk.drop(dataset)
