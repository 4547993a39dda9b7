"""Abstention, family terms and stability, from stored datasets to the printed result."""

import logging

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from tests.support.synthetic_data import (
    REFERENCE_SEQUENCES,
    get_family_terms,
    make_homolog,
    write_reference_dataset,
)


@pytest.fixture(scope="module")
def decoys():
    rng = np.random.default_rng(0)
    sequences = {}
    for index, sequence in enumerate(REFERENCE_SEQUENCES[::18]):
        shuffled = "".join(rng.permutation(list(sequence)))
        variants = {"shuffled": shuffled, "reversed": sequence[::-1], "short": shuffled[:10]}
        sequences |= {f"{name}{index}": variant for name, variant in variants.items()}
    return sequences


def test_annotate_lists_nothing_for_decoys_and_says_why(reference_dataset, decoys, caplog):
    sequences = decoys | {"real": make_homolog(3)}

    with caplog.at_level(logging.INFO, "graphkit"):
        table = gk.annotate(sequences, reference=reference_dataset)

    assert set(table.protein) == {"real"}
    assert set(get_family_terms(3)) <= set(table.term)
    assert set(table.basis) == {"homologs"}
    assert "No lead for 60 sequences (no homolog in species): shuffled0, " in caplog.text
    all_terms = gk.annotate(decoys, reference=reference_dataset, all=True)
    assert set(all_terms.protein) >= {name for name in decoys if "short" not in name}
    assert set(all_terms.basis) == {"none"}


def test_predict_lists_nothing_for_decoys_unless_they_have_a_partner(full_dataset, decoys, caplog):
    table = full_dataset.predict(sequences=decoys, partners={"shuffled0": ["G16", "G17", "G18"]})

    assert set(table.protein) == {"shuffled0"}
    assert "partners|network" in set(table.basis)
    assert table.attrs["with no annotated partner or homolog"] == list(decoys)[1:]
    assert "No lead for 59 proteins (no annotated partner or homolog)" in caplog.text


def test_term_that_a_family_has_only_by_inference_is_listed_as_near_certain(dataset_name, tmp_path):
    files = write_reference_dataset(tmp_path)
    rows = pd.read_table(files["annotations"])
    # Each family also gets, electronically, the function of the family with an index higher by 7.
    inferred_terms = [get_family_terms(index // 6 + 7)[1] for index in range(360)]
    inferred = pd.DataFrame({"protein": rows.protein.unique(), "term": inferred_terms})
    annotations = pd.concat([rows, inferred.assign(evidence="IEA", reference="GO_REF:0000002")])
    reference = gk.load(dataset_name, **files | {"annotations": annotations})

    table = gk.annotate({"new": make_homolog(3)}, reference=reference, aspect="function")

    table = table.set_index("term")
    experimental, electronic = table.loc[get_family_terms(3)[1]], table.loc[get_family_terms(10)[1]]
    assert (experimental.evidence, electronic.evidence) == ("IDA", "IEA")
    assert electronic.homolog.startswith("R3x")
    assert electronic.score < 0.2 < 0.5 < experimental.score
    assert electronic.certainty > 0.9


def test_explain_names_partners_and_the_reason_if_there_is_no_lead(
    synthetic_dataset, dataset_name, tmp_path
):
    pairs = [("NEW1", "NEW2"), ("G1", "G2"), ("G3", "G4")]
    network = pd.DataFrame(pairs, columns=["protein1", "protein2"])
    dataset = gk.load(dataset_name, from_=synthetic_dataset, network=network)

    explanation = dataset.explain("NEW1", aspect="process", output=tmp_path / "page.html")

    assert explanation.no_lead == {"process": "no annotated partner or homolog"}
    assert explanation.terms.empty
    assert explanation.partners.name.tolist() == ["NEW2"]
    assert "No lead in process:" in (tmp_path / "page.html").read_text(encoding="utf-8")
