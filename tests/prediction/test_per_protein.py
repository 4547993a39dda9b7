"""The table of `annotate` with one row for each sequence."""

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.prediction import fasta_batches
from graphkit.prediction.per_protein import PER_PROTEIN_COLUMNS
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    get_family_terms,
    make_homolog,
    mutate_sequence,
)

SEQUENCES = {
    "z": make_homolog(1),
    "random": mutate_sequence(REFERENCE_SEQUENCES[0], 1, 0),
    "a": make_homolog(2),
    "short": "MKV",
}


def test_every_sequence_has_one_row_with_its_listed_terms(reference_dataset):
    terms = gk.annotate(SEQUENCES, reference=reference_dataset)

    table = gk.annotate(SEQUENCES, reference=reference_dataset, per_protein=True)

    assert table.protein.tolist() == list(SEQUENCES)
    assert table.homolog.tolist() == ["R1x0", "", "R2x0", ""]
    assert table["product"][1] == "hypothetical protein"
    for row in table.itertuples():
        listed = terms[terms.protein == row.protein]
        assert row.go_terms == ";".join(listed.term)
        assert row.process == "; ".join(listed.term_name[listed.aspect == "process"])


def test_rows_do_not_depend_on_batch_size(reference_dataset, monkeypatch):
    expected = gk.annotate(SEQUENCES, reference=reference_dataset, per_protein=True)

    monkeypatch.setattr(fasta_batches, "SEQUENCES_PER_BATCH", 1)
    chunks = gk.annotate(SEQUENCES, reference=reference_dataset, per_protein=True, stream=True)

    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), expected)


def test_tool_columns_are_kept_also_for_a_row_without_terms(reference_dataset, write_file):
    eggnog = write_file(
        "out.emapper.annotations",
        "#query\tseed_ortholog\tDescription\tPreferred_name\tGOs\tEC\n"
        f"z\t9606.P1\tBinds DNA, weakly\tabc1\t{get_family_terms(1)[0]}\t-\n"
        "a\t9606.P2\t-\t-\t-\t1.1.1.1,2.7.1.1\n",
    )
    row = "z\t" + "0" * 32 + "\t200\tPfam\tPF0000{0}\tX\t5\t90\t1e-9\tT\t01-01-2026\t{1}\n"
    interpro = write_file("ips.tsv", row.format(1, "IPR000001\tKringle") + row.format(2, "-\t-"))

    table = gk.annotate(
        SEQUENCES,
        reference=reference_dataset,
        annotations=eggnog,
        domains=interpro,
        per_protein=True,
    )

    assert table.iloc[:3, len(PER_PROTEIN_COLUMNS) :].to_dict("list") == {
        "eggnog_description": ["Binds DNA, weakly", "", ""],
        "eggnog_name": ["abc1", "", ""],
        "eggnog_ec": ["", "", "1.1.1.1;2.7.1.1"],
        "interpro_description": ["Kringle", "", ""],
        "interpro_entries": ["IPR000001", "", ""],
        "interpro_signatures": ["PF00001;PF00002", "", ""],
    }


@pytest.mark.parametrize("options", [{"all": True}, {"cafa": True}, {"output": "terms.gaf"}])
def test_options_that_list_pairs_are_rejected(options):
    with pytest.raises(GraphkitError, match="per_protein=True cannot be combined with"):
        gk.annotate(SEQUENCES, per_protein=True, **options)
