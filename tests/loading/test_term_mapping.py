"""Mapping annotated terms to the dataset's ontology."""

import pytest

import graphkit as gk
from tests.support.loading import get_file_statistics, get_term_ids
from tests.support.parsing import get_drop_counts
from tests.support.synthetic_data import ONTOLOGY, make_go_id, make_obo_stanza


def test_obsolete_terms_follow_replaced_by_but_not_consider(dataset_name, make_load_arguments):
    ontology = ONTOLOGY + make_obo_stanza(
        "X", "is_obsolete: true", f"replaced_by: {make_go_id('B')}"
    )
    ontology += make_obo_stanza("Y", "is_obsolete: true", f"consider: {make_go_id('C')}")

    arguments = make_load_arguments(annotations="P1:X P2:Y", ontology=ontology)
    dataset = gk.load(dataset_name, **arguments)
    metadata, proteome = dataset.record, dataset.interactome()

    assert get_term_ids(proteome, "P1") == {make_go_id("A"), make_go_id("B")}
    assert get_term_ids(proteome, "P2") == set()
    statistics = get_file_statistics(metadata, ".gaf")
    assert get_drop_counts(statistics) == {"obsolete term with no replacement": 1}
    assert statistics["changed"]["obsolete term, replaced"]["count"] == 1


@pytest.mark.neo4j
def test_unknown_term_is_dropped_and_reported_in_the_stored_summary(
    dataset_name, make_load_arguments
):
    dataset = gk.load(dataset_name, **make_load_arguments(annotations="P1:B P2:Q"))

    assert get_file_statistics(dataset.record, ".gaf")["dropped"] == {
        "term not in the ontology (toy-1)": {
            "count": 1,
            "examples": [f"line 3 ({make_go_id('Q')})"],
        }
    }
    assert get_term_ids(dataset.interactome(), "P1") == {make_go_id("A"), make_go_id("B")}
