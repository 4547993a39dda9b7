"""Reading the rows of an edge list: dropped rows, negative results and damaged names."""

import os

import pytest

from graphkit.errors import InputError
from tests.support.loading import load_with_metadata
from tests.support.parsing import get_drop_counts
from tests.support.tables import HUMAN_EDGES, get_edge_symbols, get_file_statistics, read_table

NO_INTERACTION_REASON = "marked as no interaction"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nBRCA2,MDM4\n\nParticipant,Participant name\nBRCA2,FACD\n", "line 4: another table"),
        ('*Vertices 2\n1 "TP53"\n2 "MDM4"\n*Edges\n1 2\n', "Pajek"),
    ],
)
def test_file_with_several_sections_is_rejected(load_human, text, message):
    with pytest.raises(InputError, match=message):
        load_human(text)


@pytest.mark.parametrize(
    "date", ["9/2/22", "01. Mrz", "44806", "2022/09/02", "Sep-02", "1-sept", "02.09.22", "2-Sep-22"]
)
def test_symbol_converted_to_a_date_is_rejected(load_human, date):
    with pytest.raises(InputError, match=f"line 2: '{date}' is a date"):
        load_human(f"BRCA2\tMDM4\nMDM4\t{date}\nXK\tTP53\n")


def test_date_serial_number_among_numeric_ids_is_an_id(load_human):
    assert get_edge_symbols(load_human("675\t4194\n4194\t44806\n")) == {"BRCA2-MDM4", "FAR-MDM4"}


def test_dropped_rows_and_ambiguous_ids_are_reported(load_human_with_metadata):
    text = "BRCA2,MDM4\nBRCA2,NA\nTP53,-\nTP53,O15151;P51587\nTotal,4\n"

    metadata, proteome = load_human_with_metadata(text)

    statistics = get_file_statistics(metadata)
    assert get_drop_counts(statistics) == {"no protein's name": 2, "a total or a note": 1}
    assert "1 id ambiguous, fitting several genes, on 1 row: O15151;P51587" in statistics["notes"]
    assert get_edge_symbols(proteome) == {"BRCA2-MDM4", "O15151;P51587 (ambiguous)-TP53"}


@pytest.mark.parametrize(
    ("header", "positive_cell", "negative_cell", "expected_reason"),
    [
        ("Interaction", "yes", "no", NO_INTERACTION_REASON),
        ("interacts?", "1", "0", NO_INTERACTION_REASON),
        ("is_positive", "TRUE", "FALSE", NO_INTERACTION_REASON),
        ("Negative", "false", "true", "marked under Negative"),
        ("Type", "physical", "No interaction", NO_INTERACTION_REASON),
        ("Interaction", "interacting", "non-interacting", NO_INTERACTION_REASON),
    ],
)
def test_negative_results_are_dropped(
    load_human_with_metadata, header, positive_cell, negative_cell, expected_reason
):
    text = (
        f"Bait,Prey,{header}\n"
        f"BRCA2,MDM4,{positive_cell}\nMDM4,TP53,{positive_cell}\nBRCA2,TP53,{negative_cell}\n"
    )

    metadata, proteome = load_human_with_metadata(text)

    assert get_edge_symbols(proteome) == HUMAN_EDGES
    assert get_drop_counts(get_file_statistics(metadata)) == {expected_reason: 1}


def test_no_interaction_value_drops_its_row_under_any_header():
    text = "Bait,Prey,Result\nTOY1,TOY2,interaction\nTOY1,TOY3,no interaction\n"
    assert read_table(text, "network") == ["TOY1 TOY2"]


def test_outcomes_after_thousands_of_positive_rows_are_checked(load_human):
    positive_rows = "a,b,interacts\n" + "BRCA2,MDM4,1\nMDM4,TP53,1\n" * 2000

    assert get_edge_symbols(load_human(positive_rows + "BRCA2,TP53,0\n")) == HUMAN_EDGES
    with pytest.raises(InputError, match=r"line 4002: 'weak' is neither.*ignore=interacts"):
        load_human(positive_rows + "BRCA2,TP53,weak\n")


def test_omnipath_source_column_contains_proteins(get_case_arguments):
    arguments = get_case_arguments("omnipath", network="omnipath.tsv")

    metadata, proteome = load_with_metadata(**arguments)

    assert len(proteome.network.a) == 7
    assert metadata.summary["sources"]["source"] == ["omnipath"]


def test_source_name_escapes_a_file_name_that_is_not_utf8(make_load_arguments, write_file):
    network = write_file(os.fsdecode(b"r\xe9seau.tsv"), "P1\tP2\nP2\tP3\n")
    metadata, _ = load_with_metadata(**make_load_arguments(network))
    assert metadata.summary["sources"]["source"] == ["r\\udce9seau"]
