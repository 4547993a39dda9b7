"""Reading gene sets in the GMT format."""

from tests.support.loading import load_in_memory


def test_enrichr_gene_sets_become_annotations(get_case_arguments):
    arguments = get_case_arguments("enrichr-gmt", annotations="sets.gmt")
    assert len(load_in_memory(**arguments).annotations.rows) == 6
