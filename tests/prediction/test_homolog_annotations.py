"""Network methods on a synthetic genome that has no annotations."""

import pandas as pd

import graphkit as gk
from tests.support.synthetic_data import get_family_terms, make_homolog


def test_partners_vote_with_terms_of_their_homologs(reference_dataset, write_file, dataset_name):
    sequences = write_file("new.fasta", f">N0\n{make_homolog(1)}\n>N1\n{make_homolog(2)}\n")
    network = pd.DataFrame({"a": ["N0"], "b": ["N1"]})
    dataset = gk.load(
        dataset_name, sequences=sequences, network=network, reference=reference_dataset
    )
    process = get_family_terms(2)[0]

    explanation = dataset.explain("N0", term=process, method="fs-average")

    assert explanation.protein.tolist() == ["N1"]
    assert explanation.reference[0].startswith("homolog R2x")
    assert explanation.score[0] > 0
    assert "closest homologs" in explanation.meaning
    assert dataset.interactome().annotations.rows.empty
