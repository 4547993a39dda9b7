"""A table with several possible role assignments raises an error that suggests each of them."""

import random

import pandas as pd
import pytest

from graphkit.errors import InputError
from tests.support.seeds import list_seeds
from tests.support.tables import (
    HUMAN_EDGES,
    expect_suggestions,
    get_edge_symbols,
    list_column_options,
    read_table,
)

TERM_A, TERM_B = "GO:9900001", "GO:9900002"
# The rows that result from including a flag's rows, excluding them, and ignoring the flag.
FLAG_RESULTS = [["TOY1 TOY2"], ["TOY1 TOY3"], ["TOY1 TOY2", "TOY1 TOY3"]]


@pytest.mark.parametrize(
    ("role", "text", "expected_results"),
    [
        pytest.param(
            "network", "a,b,Significant\nTOY1,TOY2,+\nTOY1,TOY3,\n", FLAG_RESULTS, id="flag"
        ),
        pytest.param(
            "network",
            "TOY1,TOY2,1\n" * 1200 + "TOY1,TOY3,0\n",
            FLAG_RESULTS,
            id="flag-first-false-after-head",
        ),
        pytest.param(
            "network",
            "bait,prey,FDR\nTOY1,TOY2,0.01\nTOY1,TOY3,0.9\n",
            [["TOY1 TOY2", "TOY1 TOY3"]],
            id="unfiltered-test-results",
        ),
        pytest.param(
            "annotations",
            f"gene,GO,GO of neighbour\nTOY1,{TERM_A},{TERM_B}\n",
            [
                [f"TOY1 {TERM_A} UNSTATED"],
                [f"TOY1 {TERM_B} UNSTATED"],
                [f"TOY1 {TERM_A} UNSTATED", f"TOY1 {TERM_B} UNSTATED"],
            ],
            id="second-term-column",
        ),
        pytest.param(
            "annotations",
            "gene,GO ID\nTOY1,6281\nTOY2,7101\n",
            [["TOY1 GO:0006281 UNSTATED", "TOY2 GO:0007101 UNSTATED"]],
            id="unprefixed-go-ids",
        ),
        pytest.param(
            "annotations",
            f"query,term,evidence,similarity\nTOY1,{TERM_A},IDA,0.75\n",
            [[f"TOY1 {TERM_A} IEA"], [f"TOY1 {TERM_A} IDA"]],
            id="prediction-with-homolog-evidence",
        ),
        pytest.param(
            "screen",
            "bait,prey,logFC,padj,FDR\nTOY1,TOY2,2.5,0.01,0.5\nTOY1,TOY3,2.5,0.5,0.01\n",
            [["TOY1 TOY3"], ["TOY1 TOY2"], ["TOY1 TOY2", "TOY1 TOY3"]],
            id="second-p-value",
        ),
        pytest.param(
            "screen",
            "bait,prey,BFDR,In CRAPome\nTOY1,TOY2,0.005,yes\nTOY1,TOY3,0.005,no\n",
            FLAG_RESULTS,
            id="flag-beside-test",
        ),
    ],
)
def test_each_suggestion_selects_one_interpretation(role, text, expected_results):
    with expect_suggestions() as suggestions:
        read_table(text, role)

    results = [sorted(set(read_table(text, role, **options))) for options in suggestions]

    assert results == expected_results


@pytest.mark.parametrize(
    ("text", "options", "expected_columns"),
    [
        ("BRCA2 MDM4 TP53\nMDM4 TP53 XK\n", {}, ["a=1,b=2", "a=1,b=3", "a=2,b=3"]),
        (
            "Bait,Prey,Hit\nBRCA2,MDM4,XK\nMDM4,TP53,XK\nTP53,A2M,XK\n",
            {},
            ["a=Bait,b=Prey", "a=Bait,b=Hit"],
        ),
        ("BRCA2 MDM4 0.9 14.5\nMDM4 TP53 0.8 3.5\n", {"min_score": 0.5}, ["score=3", "score=4"]),
        ("a,b,Fold\nBRCA2,MDM4,9\nMDM4,TP53,8\n", {"min_score": 2}, ["score=Fold"]),
        ("BRCA2 MDM4 1e-9\nMDM4 TP53 1e-5\n", {"min_score": 0}, ["score=3"]),
        (
            "a,b,Mol. weight,AvgP\nBRCA2,MDM4,54.5,0.9\nMDM4,TP53,43.7,0.9\n",
            {"min_score": 0.8},
            ["score=Mol. weight", "score=AvgP"],
        ),
        (
            "a,b,Score,SaintScore\nBRCA2,MDM4,54.5,0.9\nMDM4,TP53,43.7,0.9\n",
            {"min_score": 0.8},
            ["score=Score", "score=SaintScore"],
        ),
    ],
)
def test_error_suggests_every_plausible_assignment(load_human, text, options, expected_columns):
    with expect_suggestions(r"network\.tsv, line") as suggestions:
        load_human(text, **options)

    assert list_column_options(suggestions) == expected_columns
    proteome = load_human(text, **options, columns=expected_columns[0])
    assert get_edge_symbols(proteome) >= HUMAN_EDGES


def test_suggestions_use_python_syntax_outside_the_command_line():
    with pytest.raises(InputError, match='\n  columns="a=1,b=2"'):
        read_table("TOY1 TOY2 TOY3\nTOY2 TOY3 TOY4\n", "network")


def test_suggestion_is_scoped_to_its_file_if_there_are_several(load_human, write_file):
    networks = [write_file("1.tsv", "BRCA2 MDM4 0.1\n"), write_file("my 2.tsv", "XK MDM4 TP53\n")]
    with expect_suggestions() as suggestions:
        load_human(networks)

    assert get_edge_symbols(load_human(networks, **suggestions[2])) == HUMAN_EDGES


@pytest.mark.extended
@pytest.mark.parametrize("seed", list_seeds(40))
def test_suggestions_are_valid_for_headers_with_special_characters(seed):
    rng = random.Random(seed)
    headers = ["a", "b", "2", "x,y", "Student's", "p=q", "one+two", "one two", "-x", "A:B", "<1>"]
    duplicate_headers = ["a", "x,y"]
    genes = [f"TOY{index}" for index in range(1, 17)]
    gene_columns = [rng.sample(genes, 8) for _ in range(3)]
    score_columns = [[row + offset for row in range(8)] for offset in (0.5, 0.25)]
    columns = rng.sample([*gene_columns, ["yes", "no"] * 4, *score_columns], rng.randint(5, 6))
    header = rng.sample(headers + duplicate_headers, len(columns))
    text = pd.DataFrame(zip(*columns, strict=True)).to_csv(index=False, header=header, sep="\t")

    with expect_suggestions() as suggestions:
        read_table(text, "network", min_score=0)

    assert suggestions
    for options in suggestions:
        assert read_table(text, "network", min_score=0, **options)
