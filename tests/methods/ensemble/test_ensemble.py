"""The ensemble as a whole: its inputs, its determinism and its cache."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import graphkit as gk
from graphkit.methods import Settings
from graphkit.methods.ensemble import Ensemble
from graphkit.model import Cache
from tests.support.loading import (
    assert_proteomes_equal,
    get_term_ids,
)
from tests.support.synthetic_data import (
    make_sequence_families,
    write_full_dataset,
)


def test_fit_is_determined_by_the_seed(synthetic_dataset):
    proteome = synthetic_dataset.interactome()

    model, same_seed_model, other_seed_model = (
        Ensemble.fit(proteome, "process", Settings(seed=seed)) for seed in (0, 0, 1)
    )

    assert model.fingerprint == same_seed_model.fingerprint != other_seed_model.fingerprint
    # The PubMed ids of this dataset allow no temporal split.
    assert "too few papers" in model.score_description


def test_top_terms_have_the_same_scores_as_in_the_full_table(full_dataset):
    top_terms = full_dataset.predict(aspect="process")
    all_terms = full_dataset.predict(aspect="process", all=True)

    all_terms = all_terms.astype({"protein": "str", "term": "str"})
    merged = top_terms.merge(all_terms, on=["protein", "term"], suffixes=("_top", "_all"))
    assert len(merged) == len(top_terms)
    assert merged.score_top.to_numpy() == approx(merged.score_all.to_numpy(), abs=1e-4)


def test_associations_improve_predictions_and_appear_in_explanations(
    full_dataset, dataset_name, tmp_path
):
    # Keep a quarter of the network, because the full one leaves almost nothing to improve.
    files = write_full_dataset(tmp_path, 5, 900)
    network_lines = files["network"].read_text().splitlines(keepends=True)
    files["network"].write_text("".join(network_lines[:900]))
    dataset = gk.load(dataset_name, **files)

    network_fmax, combined_fmax = (
        gk.evaluate(dataset, method="ensemble", aspect="process", use=use, folds=3).summary.fmax[0]
        for use in ("network", "network,associations")
    )
    explanation = full_dataset.explain("G17", use="network,associations")

    assert combined_fmax > network_fmax + 0.04
    assert 0 < explanation.terms.associations.max() < 1


@pytest.mark.parametrize("role", ["sequences", "embeddings"])
def test_protein_without_interactions_is_predicted_from_its_sequence(
    synthetic_dataset, dataset_name, write_file, tmp_path, role
):
    # 40 families of 15 proteins. ISOLATED takes the sequence of G20, in the family G15 to G29.
    protein_ids = ["ISOLATED" if index == 20 else f"G{index}" for index in range(600)]
    family_ids = [f"G{index}" for index in range(15, 30)]
    if role == "sequences":
        records = zip(protein_ids, make_sequence_families(40, 15), strict=True)
        fasta = "".join(f">{protein_id}\n{residues}\n" for protein_id, residues in records)
        sequence_input = write_file("sequences.fa", fasta)
    else:
        rng = np.random.default_rng(0)
        vectors = rng.normal(size=(40, 16)).repeat(15, axis=0) + rng.normal(0, 0.3, (600, 16))
        sequence_input = pd.DataFrame(vectors, index=protein_ids).reset_index()
    proteome = synthetic_dataset.interactome()
    family_term_counts = Counter(
        term for protein_id in family_ids for term in get_term_ids(proteome, protein_id)
    )
    is_annotated = proteome.annotations.get_labels("process").is_annotated
    annotated_family_size = is_annotated[synthetic_dataset.proteins.id.isin(family_ids)].sum()
    background = synthetic_dataset.predict("G0", method="frequency", all=True)

    dataset = gk.load(dataset_name, from_=synthetic_dataset, **{role: sequence_input})

    top_term = dataset.predict("ISOLATED", aspect="process").term[0]
    family_frequency = family_term_counts[top_term] / annotated_family_size
    assert family_frequency > 4 * background.set_index("term").score[top_term]
    network_only = dataset.predict("ISOLATED", aspect="process", use="network")
    assert network_only.attrs["outside the network"] == ["ISOLATED"]
    assert dataset.explain("ISOLATED", aspect="process").terms.sequence.min() > 0.9

    dataset.export(tmp_path / "export")
    reloaded = gk.load(dataset_name + "2", recipe=tmp_path / "export")
    assert_proteomes_equal(reloaded.interactome(), dataset.interactome())


def test_fits_that_share_a_cache_do_not_share_different_evidence(full_dataset):
    proteome, cache = full_dataset.interactome(aligned=True), Cache()
    insignificant_hits = replace(proteome.hits, evalue=np.full_like(proteome.hits.evalue, 10))

    first_model = Ensemble.fit(replace(proteome, hits=insignificant_hits), "process", cache=cache)
    second_model = Ensemble.fit(proteome, "process", cache=cache)

    assert first_model.fingerprint != second_model.fingerprint
    assert second_model.fingerprint == Ensemble.fit(proteome, "process").fingerprint


def test_inferred_labels_outrank_all_other_terms(tmp_path, dataset_name):
    """Predictions must not be worse than the input if that has only electronic annotations."""
    arguments = write_full_dataset(tmp_path, 5, 450)
    gaf_text = arguments["annotations"].read_text()
    for code in "IDA", "IMP", "TAS", "IPI":
        gaf_text = gaf_text.replace(f"\t{code}\t", "\tIEA\t")
    arguments["annotations"].write_text(gaf_text.replace("\tNOT\t", "\t\t"))
    dataset = gk.load(dataset_name, **arguments)

    table = dataset.predict(aspect="function", all=True)

    gk.drop(dataset)
    annotated_proteins = table.protein[table.known == "inferred"]
    table = table[table.protein.isin(annotated_proteins)]
    assert table[table.known == "inferred"].score.min() >= 0.5
    assert table[table.known == "no"].score.max() <= 0.5
