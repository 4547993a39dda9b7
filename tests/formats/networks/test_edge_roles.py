"""Assigning the score, p-value and publication columns of an edge list."""

import pandas as pd
import pytest

from graphkit import formats
from graphkit.errors import GraphkitError, InputError
from graphkit.formats.core.context import ParseContext
from graphkit.formats.core.options import ReadOptions
from graphkit.formats.core.source import make_text_source
from tests.support.loading import load_in_memory
from tests.support.tables import get_edge_symbols, read_table


@pytest.mark.parametrize("score_header", ["SaintScore", "combined_score", "MIscore", None])
def test_min_score_finds_the_score_column(get_case_arguments, write_file, score_header):
    arguments = get_case_arguments("saint-min-score", network="list.txt")
    if score_header != "SaintScore":
        table = pd.read_csv(arguments["network"], sep="\t")[["Bait", "Prey", "SaintScore"]]
        header = ["protein1", "protein2", score_header] if score_header else False
        arguments["network"] = write_file("list", table.to_csv(index=False, header=header))

    proteome = load_in_memory(**arguments, min_score=0.8)

    assert get_edge_symbols(proteome) == {"TOY1-TOY2", "TOY1-TOY3", "TOY4-TOY5", "TOY4-TOY6"}


@pytest.mark.parametrize(
    "text",
    ["P1 P2\n", "a,b,BFDR\nP1,P2,0.01\n", "P1 P2 12345678\n"],
    ids=["no-numbers", "p-value", "pubmed-id"],
)
def test_min_score_without_a_score_column_is_rejected(make_load_arguments, text):
    with pytest.raises(GraphkitError, match="no network has a score"):
        load_in_memory(**make_load_arguments(text), min_score=0.8)


@pytest.mark.parametrize(
    "text",
    [
        "Bait,Prey,FDR\n" + "TOY1,TOY2,0.01\n" * 1200 + "TOY1,TOY3,0.9\n" * 100,
        "Bait;Prey;BFDR\nTOY1;TOY2;0,001\nTOY1;TOY3;0,8\n",
        "Bait,Prey,AvgP,SaintScore,BFDR\nTOY1,TOY2,0.99,0.99,0.001\nTOY1,TOY3,0.1,0.1,0.8\n",
        "Köder;Beute;Interaktion\nTOY1;TOY2;WAHR\nTOY1;TOY3;FALSCH\n",
    ],
    ids=["sorted-by-fdr", "decimal-comma", "saint", "german-booleans"],
)
def test_network_with_negative_results_is_ambiguous(text):
    with pytest.raises(InputError, match="Use one of these"):
        read_table(text, "network")


@pytest.mark.parametrize(("columns", "expected"), [((), ""), ((("publication", "3"),), "7")])
def test_publication_count_is_a_pubmed_id_only_by_the_columns_option(columns, expected):
    source = make_text_source("table.csv", "a,b,Publications\nTOY1,TOY2,7\n")
    context = ParseContext(source, ReadOptions(columns=columns))

    rows = formats.parse_source(context, "network").rows

    assert rows.publication.tolist() == [expected]
