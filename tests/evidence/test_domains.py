"""Evidence from shared domains."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

import graphkit as gk
from graphkit.evidence.domains import DomainEvidence
from graphkit.model import Cache, Queries
from graphkit.model.sequences import Domains
from tests.support.synthetic_data import (
    make_sequence_families,
    write_reference_dataset,
)

REFERENCE_SIZE, FAMILY_SIZE = 360, 6  # Of `write_reference_dataset`.


def fit_evidence(has_domain, aspect="process", cache=None):
    """Fit to a boolean (proteins, domains) array, whose column i is the domain PF0000i."""
    proteins, columns = np.nonzero(has_domain)
    names = [f"PF{column:05}" for column in columns]
    proteome = SimpleNamespace(domains=Domains.from_pairs(proteins, names, len(has_domain)))
    (evidence,) = DomainEvidence.fit_all(proteome, aspect, cache or Cache())
    return evidence


def test_new_protein_has_the_idf_cosines_of_its_known_domains():
    has_domain = np.random.default_rng(0).random((30, 8)) < 0.3
    has_domain[0] = np.isin(range(8), [2, 5])
    evidence = fit_evidence(has_domain)
    domains = Domains.from_pairs([1, 1, 1, 2], ["PF00005", "IPR000001", "PF00002", "PF99999"], 3)
    queries = evidence.precompute_queries(replace(Queries.new(3), domains=domains))

    result = evidence.find_neighbors(queries[1:], np.ones(30, bool))

    weights = has_domain * np.log(31 / has_domain.sum(axis=0))
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
    expected_cosines = [weights @ weights[0], np.zeros(30)]
    np.testing.assert_allclose(result.votes[0].weights.toarray(), expected_cosines, atol=1e-6)
    np.testing.assert_array_equal(result.query_vectors, [evidence.space.vectors[0], np.zeros(128)])


def test_evidence_is_shared_by_aspects_and_reproducible():
    has_domain, cache = np.eye(4, dtype=bool), Cache()

    evidence = fit_evidence(has_domain, cache=cache)

    assert fit_evidence(has_domain, "function", cache=cache) is evidence
    assert fit_evidence(has_domain).fingerprint == evidence.fingerprint


def test_shared_domains_relate_proteins_that_do_not_align(tmp_path, dataset_name):
    arguments = write_reference_dataset(tmp_path)
    members = [divmod(index, FAMILY_SIZE) for index in range(REFERENCE_SIZE)]
    ids = [f"R{family}x{member}" for family, member in members]
    unrelated_sequences = make_sequence_families(REFERENCE_SIZE, 1, 9)
    records = map(">{}\n{}\n".format, ids, unrelated_sequences, strict=True)
    arguments["sequences"].write_text("".join(records))
    domains = pd.DataFrame({"protein": ids, "domain": [f"PF{family:05}" for family, _ in members]})
    datasets = [
        gk.load(dataset_name, **arguments),
        gk.load(f"{dataset_name}-domains", **arguments, domains=domains),
    ]

    summary = gk.evaluate(datasets, method="ensemble", aspect="function", folds=3).summary

    fmax_without_domains, fmax_with_domains = summary[summary.method == "ensemble"].fmax
    assert fmax_without_domains < 0.7
    assert fmax_with_domains > 0.9
    for dataset in datasets:
        gk.drop(dataset)
