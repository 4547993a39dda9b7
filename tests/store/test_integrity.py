"""Detection of damaged datasets, and the advice for repairing them."""

import re

import pytest

import graphkit as gk
from graphkit.errors import DatabaseError
from tests.support.loading import assert_proteomes_equal, load_in_memory
from tests.support.synthetic_data import ONTOLOGY

DUPLICATE_TERMS = (
    "MATCH (term:Term {ontology: $ontology}) CREATE (copy:GraphKit:Term) "
    "SET copy = properties(term)"
)
DUPLICATE_LINKS = "MATCH (a:Term {ontology: $ontology})-[:IS_A]->(b) CREATE (a)-[:IS_A]->(b)"
DELETE_PROTEIN = "MATCH (protein:Protein {dataset: $dataset, id: 'P3'}) DETACH DELETE protein"


@pytest.mark.parametrize(
    ("damage_query", "is_ontology_damaged"),
    [(DUPLICATE_TERMS, True), (DUPLICATE_LINKS, True), (DELETE_PROTEIN, False)],
    ids=["duplicate-terms", "duplicate-links", "missing-protein"],
)
def test_damage_error_names_the_datasets_to_drop(
    dataset_name, make_load_arguments, damage_query, is_ontology_damaged
):
    # A unique release name keeps other tests from sharing the damaged ontology.
    arguments = make_load_arguments(ontology=ONTOLOGY.replace("toy-1", dataset_name))
    dataset, sibling = gk.load(dataset_name, **arguments), gk.load(f"{dataset_name}2", **arguments)
    dataset.query(damage_query, ontology=dataset.record.ontology)
    operations = [dataset.predict, lambda: gk.load(dataset_name, **arguments, replace=True)]
    expected_names = [dataset.name]
    if is_ontology_damaged:
        operations.append(lambda: gk.load(f"{dataset_name}3", **arguments))
        expected_names.append(sibling.name)

    for operation in operations:
        with pytest.raises(DatabaseError, match="damaged") as raised:
            operation()
        assert re.findall(r"`graphkit drop (\w+)`", str(raised.value)) == expected_names

    for name in expected_names:
        gk.drop(name)
    repaired_dataset = gk.load(dataset_name, **arguments)
    assert_proteomes_equal(repaired_dataset.interactome(), load_in_memory(**arguments))
