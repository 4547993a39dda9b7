"""Deriving a screen's cutoffs from its statistical test, or rejecting an ambiguous table."""

import pytest

from graphkit.errors import InputError
from tests.support.synthetic_data import CASES_DIRECTORY
from tests.support.tables import expect_suggestions, read_table

Q_VALUE_TEMPLATE = "bait,prey,log2FC,Q-value\nTOY1,TOY2,2.5,0.001\nTOY1,TOY3,2.5,{}\n"


def make_screen(header, *rows):
    """Return a table whose `rows` are for TOY2 (enriched), TOY3 (depleted) and TOY4 (unchanged)."""
    lines = [header, *(f"TOY{index},{row}" for index, row in enumerate(rows, 2))]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        # Statistics whose headers resemble those of proteins.
        make_screen("Prey,Prey log2FC,Prey FDR", "2.5,0.01", "-2.5,0.01", "0.1,0.9"),
        make_screen("Gene,protein_log2FC,protein_padj", "2.5,0.01", "-2.5,0.01", "0.1,0.9"),
        make_screen("Gene,A,B,logFC,FDR", "11,20,2.5,0.01", "20,11,-2.5,0.01", "9,9,0.1,0.9"),
        make_screen("Gene,logFC,FDR,hit", "2.5,0.01,hit", "-2.5,0.01,hit", "0.1,0.9,no hit"),
        # Comparisons that name the control first.
        make_screen("Gene,log2FC (IgG/TOY1),padj", "-2.5,0.01", "2.5,0.01", "0.1,0.9"),
        make_screen("Gene,contrast,diff,FDR", "Ctrl_vs_TOY1,-2.5,0.01", "Ctrl_vs_TOY1,2.5,0.01"),
        make_screen("Prey,Bait,contrast,diff,FDR", "TOY1,IgG-IP,-2.5,0.01", "TOY1,IgG-IP,2.5,0.01"),
        # Contaminants and decoys.
        make_screen("Gene,Contaminant,BFDR", ",0.001", "x,0.001", ",0.9"),
        make_screen("Gene,UniProt,BFDR", "Q0ZZ02,0.001", "rev_Q0ZZ03,0.001", "CON__Q0ZZ04,0.001"),
    ],
)
def test_only_the_enriched_prey_is_a_hit(text):
    assert read_table(text, "screen", bait="TOY1") == ["TOY1 TOY2"]


@pytest.mark.parametrize(
    "text",
    [
        make_screen("Gene,Fold change,Direction,FDR", "8.5,up,0.01", "7.5,down,0.01", "1.1,up,0.9"),
        make_screen("Gene,-log10 FDR", "1.5", "0.01", "0.02"),
        make_screen("Prey,BFDR,Prey confirmed", "0.001,yes", "0.001,no", "0.9,no"),
    ],
)
def test_first_suggestion_selects_the_enriched_prey(text):
    with expect_suggestions() as suggestions:
        read_table(text, "screen", bait="TOY1")

    assert read_table(text, "screen", bait="TOY1", **suggestions[0]) == ["TOY1 TOY2"]


def test_two_sided_test_with_means_but_no_fold_change_is_ambiguous():
    text = make_screen("Gene,mean IP,mean IgG,FDR", "28.5,25.5,0.01", "22.5,25.5,0.01")
    with pytest.raises(InputError, match="enriched from depleted"):
        read_table(text, "screen", bait="TOY1")


def test_q_value_that_some_rows_fail_is_a_test():
    assert read_table(Q_VALUE_TEMPLATE.format(0.7), "screen") == ["TOY1 TOY2"]


def test_q_value_that_all_rows_pass_is_not_a_test():
    with pytest.raises(InputError, match="no test"):
        read_table(Q_VALUE_TEMPLATE.format(0.002), "screen")


def test_negative_logarithm_is_not_a_p_value():
    text = "bait,prey,logFC,-log10 padj\nTOY1,TOY2,2.5,7.5\nTOY1,TOY3,2.5,0.01\n"
    with pytest.raises(InputError, match="no test"):
        read_table(text, "screen")


def test_total_above_one_in_the_last_row_does_not_disqualify_a_test():
    text = "Bait,Prey,BFDR\nTOY1,TOY2,0.01\nTOY1,TOY3,0.7\nTOY1,TOY4,0.8\nTotal,,1.51\n"
    assert read_table(text, "screen") == ["TOY1 TOY2"]


def test_maxquant_export_requires_a_cutoff():
    text = (CASES_DIRECTORY / "maxquant-identification-q/proteinGroups.txt").read_text("utf-8")
    with expect_suggestions("no test of a bait") as suggestions:
        read_table(text, "screen", bait="TOY1")

    assert all(read_table(text, "screen", bait="TOY1", **options) for options in suggestions)


def test_perseus_export_is_filtered_by_its_t_test():
    text = (CASES_DIRECTORY / "perseus-t-test/perseus.txt").read_text("utf-8")
    expected_hits = [f"TOY1 Q0ZZ{index:02}" for index in (1, 3, 4, 5, 6)]  # the bait and 4 preys
    assert read_table(text, "screen", bait="TOY1") == expected_hits
