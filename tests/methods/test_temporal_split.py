"""Truncation of a dataset at an earlier year."""

from graphkit.methods.temporal_split import truncate_at_year
from tests.support.loading import get_edge_names, load_in_memory
from tests.support.synthetic_data import make_gaf_row

PUBMED_ID_2004 = 15_000_000
PUBMED_ID_2014 = 25_000_000


def test_truncation_drops_later_rows_and_keeps_undated_ones(make_load_arguments):
    network = f"a,b,pubmed\nP1,P2,{PUBMED_ID_2004}\nP2,P3,{PUBMED_ID_2014}\nP1,P3,\n"
    gaf = make_gaf_row("P1", "A", paper=PUBMED_ID_2004)
    gaf += make_gaf_row("P2", "A", paper=PUBMED_ID_2014)
    proteome = load_in_memory(**make_load_arguments(network, gaf))

    truncated = truncate_at_year(proteome, 2010)

    assert get_edge_names(truncated) == {"P1-P2", "P1-P3"}
    assert truncated.annotations.get_labels("process").is_annotated.tolist() == [True, False, False]
