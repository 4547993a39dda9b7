"""Information accretion."""

from graphkit.evaluation.counts import compute_information_accretion
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import make_go_id


def test_information_accretion_counts_a_protein_once_for_each_term(make_load_arguments):
    # P1 has A both directly and through its child B.
    arguments = make_load_arguments(annotations="P1:A P1:B P2:B P3:C P4:C")
    annotations = load_in_memory(**arguments).annotations
    propagated = annotations.build_propagated_matrix(annotations.is_positive)

    bits = compute_information_accretion(propagated, annotations.ontology)

    terms = annotations.ontology.find_indices([make_go_id(term) for term in "ABC"])
    assert bits[terms].tolist() == [1, 0, 1]
