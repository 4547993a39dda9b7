"""Terms that a clade cannot have, lacks in a reference, or has only in part."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphkit.methods.ensemble.fallback import FallbackMethod
from graphkit.methods.taxon_constraints import TaxonConstraints, add_absent_terms
from graphkit.methods.term_selection import TermSelector
from graphkit.model import Annotations, Queries
from graphkit.model.reference_predictions import ReferencePredictions, TransferredScores
from graphkit.model.taxonomy import BACTERIA, EUKARYOTA
from tests.support.clades import (
    AMOEBA,
    ARABIDOPSIS,
    FLY,
    FUNGI,
    HUMAN,
    MAMMALIA,
    METAZOA,
    PLANTS,
    UNCLASSIFIED,
    YEAST,
    make_taxonomy,
)
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import OBO_HEADER, make_go_id, make_is_a_line, make_obo_stanza

# Nucleus, plastid, lactation, brain development and its child, a rare term, and a universal one.
TERMS = "NPLBCRU"
# The species, terms and protein count of each group of reference proteins.
REFERENCE_GROUPS = [
    (HUMAN, "BNU", 200),
    (HUMAN, "CLRU", 3),
    (YEAST, "NU", 200),
    (YEAST, "B", 1),  # an annotation error
    (ARABIDOPSIS, "NPU", 100),
    (UNCLASSIFIED, "RU", 500),
]


@pytest.fixture
def ontology(make_load_arguments, write_file):
    stanzas = [make_obo_stanza(t, make_is_a_line("B" if t == "C" else "X")) for t in TERMS]
    path = write_file("clades.obo", OBO_HEADER + make_obo_stanza("X") + "".join(stanzas))
    return load_in_memory(**make_load_arguments(annotations="P1:B") | {"ontology": path}).ontology


def make_annotations(ontology, protein_terms, training_codes=frozenset({"IDA"})):
    pairs = [(protein, term) for protein, terms in enumerate(protein_terms) for term in terms]
    rows = pd.DataFrame(pairs, columns=["protein", "term"]).astype({"protein": int})
    rows["term"] = ontology.find_indices(pd.Series(map(make_go_id, rows.term), dtype="str"))
    rows = rows.assign(evidence="IDA", negated=False)
    return Annotations(rows, ontology, len(protein_terms), training_codes)


def format_terms(ontology, terms):
    return "".join(sorted(name[-1] for name in ontology.terms.name.iloc[terms]))


@pytest.fixture
def reference_annotations(ontology):
    return make_annotations(
        ontology, [terms for _, terms, count in REFERENCE_GROUPS for _ in range(count)]
    )


@pytest.fixture
def taxonomy(reference_annotations):
    asserted = make_taxonomy(
        (make_go_id("N"), "only_in", EUKARYOTA),
        (make_go_id("P"), "never_in", FUNGI),
        (make_go_id("L"), "only_in", MAMMALIA),
    )
    taxa = np.array([taxon for taxon, _, count in REFERENCE_GROUPS for _ in range(count)])
    return add_absent_terms(asserted, reference_annotations, asserted.find_major_clades(taxa))


@pytest.mark.parametrize(
    ("taxon", "expected"),
    [
        (HUMAN, "P"),
        (FLY, "LP"),
        (METAZOA, "LP"),
        (YEAST, "BCLP"),
        (FUNGI, "BCLP"),
        (PLANTS, "BCL"),
        (AMOEBA, "L"),
        (EUKARYOTA, "BCLP"),
        (BACTERIA, "LN"),
        (0, "BCLNP"),
        (UNCLASSIFIED, "BCLNP"),
    ],
)
def test_doubtful_terms_of_each_taxon(ontology, taxonomy, taxon, expected):
    is_doubtful = taxonomy.find_doubtful_terms(taxon, ontology, np.arange(len(ontology)))

    assert format_terms(ontology, np.flatnonzero(is_doubtful)) == expected


def test_unlisted_terms_keep_their_scores_and_own_terms_are_listed(
    ontology, taxonomy, reference_annotations
):
    clades = np.array([PLANTS, EUKARYOTA, EUKARYOTA, FUNGI])
    annotations = make_annotations(ontology, ["", "", "P", ""], training_codes=frozenset())
    scores = np.zeros((4, len(ontology)), np.float32)
    scores[:, ontology.find_indices(pd.Series(map(make_go_id, "BNP")))] = 0.9
    scores = sparse.csr_array(scores)
    predictions = ReferencePredictions(
        TransferredScores(scores, scores, np.ones(4), family=0 * scores, basis=0 * scores),
        reference_annotations.get_labels("process"),
        is_probability=True,
    )
    model = FallbackMethod.from_references(annotations, predictions, taxonomy, clades)

    def select_terms(top):
        selector = TermSelector(annotations, model)
        rows = selector.select_terms(model, Queries.known(range(4)), top, novel=False)
        return [format_terms(ontology, rows.term[rows.query == query]) for query in range(4)]

    assert select_terms(top=None) == ["BNP", "BNP", "BNP", "BN"]
    assert [terms.replace("N", "") for terms in select_terms(top=5)] == ["P", "", "P", ""]


def test_terms_that_a_dataset_is_trained_on_are_listed(ontology, taxonomy, reference_annotations):
    reference_terms = reference_annotations.get_labels("process").terms
    labels = make_annotations(ontology, ["P", ""]).get_labels("process").add_terms(reference_terms)
    constraints = TaxonConstraints(taxonomy, np.array([EUKARYOTA, EUKARYOTA]))

    is_unlisted = constraints.find_unlisted_terms(Queries.known([1]), labels)

    assert format_terms(ontology, labels.terms[is_unlisted[:, 0]]) == "BCL"


@pytest.mark.parametrize(("contaminant_count", "expected"), [(1, "BCL"), (10, "BCLNP")])
def test_new_protein_gets_the_clade_of_nearly_all_known_ones(
    ontology, taxonomy, reference_annotations, contaminant_count, expected
):
    labels = reference_annotations.get_labels("process")
    labels = replace(labels, matrix=labels.matrix[:0])
    constraints = TaxonConstraints(taxonomy, np.repeat([0, PLANTS], [contaminant_count, 20]))

    is_unlisted = constraints.find_unlisted_terms(Queries.new(1, sequences=["MKV"]), labels)

    assert format_terms(ontology, labels.terms[is_unlisted[:, 0]]) == expected
