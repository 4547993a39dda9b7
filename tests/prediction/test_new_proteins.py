"""Predictions for proteins that a dataset does not have."""

from collections import Counter

import pytest

from graphkit.errors import GraphkitError
from tests.support.loading import get_term_ids
from tests.support.synthetic_data import (
    MODULE_SIZE,
    make_sequence_families,
)

SEQUENCE = "MKV" * 9


def get_common_module_terms(dataset, first_index):
    """Return the terms of at least four proteins of the module that starts at `first_index`."""
    proteome = dataset.interactome()
    term_counts = Counter(
        term
        for index in range(first_index, first_index + MODULE_SIZE)
        for term in get_term_ids(proteome, f"G{index}")
    )
    return {term for term, count in term_counts.items() if count >= 4}


def test_predict_scores_new_proteins_from_sequences_or_partners(full_dataset, write_file, run_cli):
    sequences = make_sequence_families(60, MODULE_SIZE, 5)  # those of `full_dataset`
    fasta = write_file(
        "new.fa", f">NEW1 a relative\n{sequences[31][5:]}\n>NEW2\n{sequences[301][:150]}\n"
    )
    edges = write_file(
        "screen.csv", "Bait,Prey\nNEW3,G601\nG602,NEW3\nNEW3,G603\nNEW3,NOPE\nG1,G2\n"
    )

    predictions = full_dataset.predict(sequences=fasta, partners=edges, aspect="process", top=1)

    assert predictions.protein.tolist() == ["NEW1", "NEW2", "NEW3"]
    assert set(predictions.known) == {"no"}
    for term, first_index in zip(predictions.term, (30, 300, 600), strict=True):
        assert term in get_common_module_terms(full_dataset, first_index)

    options = "--sequences", fasta, "--partners", edges, "--aspect", "process", "--top", 1
    process = run_cli("predict", "rich", *options)
    printed_terms = [line.split("\t")[2] for line in process.stdout.splitlines()[1:]]
    assert printed_terms == predictions.term.tolist()
    assert "1 dropped, neither is in the dataset" in process.stderr

    from_mappings = full_dataset.predict(
        sequences={"NEW1": sequences[31][5:]},
        partners={"NEW3": ["G601", "G602", "G603"]},
        aspect="process",
        top=1,
    )
    assert from_mappings.term.tolist() == predictions.term[[0, 2]].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sequences": {"G1": SEQUENCE}}, "has G1 already"),
        ({"sequences": {"NEW": "MK3V"}}, "amino acids"),
        ({"sequences": {"NEW": SEQUENCE}, "method": "gfl"}, "`sequences` has no effect"),
        ({"sequences": {"NEW": SEQUENCE}, "proteins": "G1"}, "mutually exclusive"),
        ({"sequences": {"NEW": SEQUENCE}, "save": True}, "save=True cannot be used"),
        ({"partners": {"G1": ["G2"]}}, "load a copy"),
        ({"partners": {"NEW": ["G2"]}, "use": "sequence"}, "`partners` has no effect"),
    ],
)
def test_predict_rejects_invalid_new_proteins(full_dataset, options, message):
    with pytest.raises(GraphkitError, match=message):
        full_dataset.predict(**options)
