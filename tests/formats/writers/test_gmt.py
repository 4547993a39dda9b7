"""GMT output."""

import pytest

import graphkit as gk
from tests.support.synthetic_data import make_gene_info, make_go_id


@pytest.mark.neo4j
def test_member_names_have_no_unmapped_suffix(
    dataset_name, make_load_arguments, write_file, tmp_path
):
    ids = write_file("gene_info", make_gene_info((1, "P1", "-")))
    dataset = gk.load(dataset_name, **make_load_arguments("P1 P2\n", "P1:C"), ids=ids)
    output = tmp_path / "out.gmt"

    predictions = dataset.predict("P2", method="fs-average", output=output)

    assert predictions.name[0] == "P2 (unmapped)"
    assert output.read_text() == f"term C ({make_go_id('C')})\tprocess\tP2\n"
