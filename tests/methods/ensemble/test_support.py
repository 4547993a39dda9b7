"""The basis of each term, the partners' consensus, and the calibration that uses it."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from graphkit.evidence.homology import ensure_hits
from graphkit.evidence.registry import fit_evidence
from graphkit.methods.ensemble.support import compute_consensus, find_basis
from graphkit.methods.ensemble.temporal_calibration import compute_term_priors
from graphkit.model import Cache, Queries
from graphkit.model.basis import Basis
from tests.support.labels import find_columns, make_annotations, make_ontology
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_go_id, write_full_dataset

INPUTS = "network", "sequence", "associations"


def test_basis_matches_brute_force(tmp_path):
    proteome = ensure_hits(load_in_memory(**write_full_dataset(tmp_path, 5, 90)), Cache())
    labels, hits = proteome.annotations.get_labels("process"), proteome.hits
    evidence = fit_evidence(proteome, "process", INPUTS, Cache())
    rows, columns = np.indices(labels.matrix.shape).reshape(2, -1)

    flags = find_basis(evidence, labels, Queries.known(range(90)), rows, columns)

    (associations,) = proteome.associations.values()
    significant = hits[hits.evalue <= 0.001]
    pairs_by_basis = {
        Basis.PARTNERS: (proteome.network.a, proteome.network.b),
        Basis.ASSOCIATIONS: (associations.a, associations.b),
        Basis.HOMOLOGS: (significant.query, significant.target),
    }
    has_term = labels.matrix.toarray()
    for basis, pairs in pairs_by_basis.items():
        expected = np.zeros_like(has_term)
        for first, second in zip(*pairs, strict=True):
            expected[first] |= has_term[second]
            expected[second] |= has_term[first]
        assert 0 < expected.mean() < 1
        assert ((flags & basis) > 0).tolist() == expected.ravel().tolist()


def test_consensus_matches_a_worked_example(make_load_arguments):
    # Q has four partners. Three have C and one has A, of 20 annotated proteins.
    network = "".join(f"Q\tP{index}\n" for index in range(4))
    network += "".join(f"P{index}\tP{index + 1}\n" for index in range(4, 19))
    ontology = make_ontology({make_go_id("A"): "root", make_go_id("C"): "root"})
    proteome = load_in_memory(**make_load_arguments(network=network, annotations="P0:C"))
    ids = proteome.proteins.table.id
    terms = ["" if name == "Q" else make_go_id("C" if int(name[1:]) < 3 else "A") for name in ids]
    labels = make_annotations(ontology, terms).get_labels("process")
    evidence = fit_evidence(proteome, "process", INPUTS, Cache())
    query = Queries.known([proteome.proteins.get_index("Q")])
    columns = find_columns(labels, make_go_id("C"), make_go_id("A"))

    consensus = compute_consensus(evidence, labels, query, np.zeros(2, int), columns)

    expected_count = 4 * 3 / 20
    at_least_two = 1 - math.exp(-expected_count) * (1 + expected_count)
    assert consensus.tolist() == [approx([math.log(1 - math.log(at_least_two)), 0, 0]), [0, 0, 0]]


@pytest.mark.parametrize(("column", "typical_term"), [(0, "sole"), (1, "recent")])
def test_term_priors_favor_the_terms_of_newly_studied_proteins(column, typical_term):
    ontology = make_ontology(dict.fromkeys(["sole", "recent", "shared", "other"], "root"))
    annotations = make_annotations(ontology, ["sole", "recent shared", "shared other"] * 50)
    is_recent = annotations.rows.protein % 3 == 1
    references = np.where(is_recent, "PMID:30000000", "PMID:11000000")
    annotations = replace(annotations, rows=annotations.rows.assign(reference=references))
    labels = annotations.get_labels("process")

    priors = compute_term_priors(annotations, labels)[:, column]

    assert priors.argmax() == find_columns(labels, typical_term)[0]
    assert priors[find_columns(labels, "other")[0]] < 0 < priors.max()
