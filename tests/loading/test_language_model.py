"""Embeddings from a protein language model."""

import importlib.util

import numpy as np
import pytest
from pytest import approx

import graphkit as gk
from graphkit.loading import language_model
from graphkit.loading.pipeline import build_in_memory
from graphkit.loading.request import LoadRequest
from graphkit.model import Sequences
from tests.support.requirements import skip_unless

MODEL_NAME = "facebook/esm2_t6_8M_UR50D"


@pytest.mark.filterwarnings("ignore")
def test_embedding_is_independent_of_batch_padding(dataset_name, make_load_arguments, write_file):
    skip_unless(importlib.util.find_spec("transformers"), "the sequence extra")
    import torch
    import transformers

    short_sequence, long_sequence = "MKVLAAGIVGLLLAQ", "MSTNPKPQRKTKRNTNRRPQDVKFPGG"
    fasta = write_file("sequences.fa", f">P1\n{short_sequence}\n>P2\n{long_sequence}\n")
    with torch.inference_mode():
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL_NAME)
        model = transformers.AutoModel.from_pretrained(MODEL_NAME)
        output = model(**tokenizer(short_sequence, return_tensors="pt"))
        # The mean over the residues, without the start and end tokens.
        expected = output.last_hidden_state[0, 1:-1].mean(0).numpy()

    dataset = gk.load(
        dataset_name, **make_load_arguments(), sequences=fasta, language_model=MODEL_NAME
    )

    assert dataset.interactome().embeddings.vectors[0] == approx(expected, abs=1e-4)


@pytest.fixture
def model_calls(monkeypatch):
    """Replace the model with a mock, and list the model name and the lengths of each call."""
    calls = []

    def run_language_model(sequences, model_name, device):
        calls.append((model_name, [len(sequence) for sequence in sequences]))
        return np.ones((len(sequences), 2), np.float32)

    monkeypatch.setattr(language_model, "run_language_model", run_language_model)
    return calls


@pytest.mark.parametrize(
    "load_device, query_device, expected_model, expected_length",
    [
        ("cuda", "cpu", language_model.DEFAULT_GPU_MODEL, 1022),
        ("cpu", "cuda", language_model.DEFAULT_CPU_MODEL, 400),
    ],
)
def test_queries_use_the_model_and_length_of_the_load(
    load_device,
    query_device,
    expected_model,
    expected_length,
    model_calls,
    monkeypatch,
    tmp_path,
    make_load_arguments,
    write_file,
):
    monkeypatch.setattr(language_model, "get_revision_directory", lambda _: tmp_path / "cache")
    files = make_load_arguments() | {"sequences": write_file("sequences.fa", ">P1\nMKVLAAGIV\n")}
    files = {role: [str(path)] for role, path in files.items()}
    monkeypatch.setattr(language_model, "_select_device", lambda: load_device)
    metadata, _ = build_in_memory(
        LoadRequest.from_arguments("test", files, {"language_model": "auto"})
    )

    monkeypatch.setattr(language_model, "_select_device", lambda: query_device)
    language_model.embed_with_dataset_model(metadata, Sequences.from_strings(["A" * 2000]))

    assert model_calls == [(expected_model, [9]), (expected_model, [expected_length])]
    assert metadata.language_model_name == expected_model


def test_relative_model_directory_is_resolved(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)

    assert language_model.LanguageModel.from_option("model").name == str(tmp_path / "model")


@pytest.mark.filterwarnings("ignore")
def test_bfloat16_approximates_float32(monkeypatch):
    skip_unless(importlib.util.find_spec("transformers"), "the sequence extra")
    sequences = ["MKVLAAGIVGLLLAQ", "MSTNPKPQRKTKRNTNRRPQDVKFPGG"]
    expected = language_model.run_language_model(sequences, MODEL_NAME, "cpu")

    monkeypatch.setattr(language_model, "_supports_bfloat16", lambda _: True)
    actual = language_model.run_language_model(sequences, MODEL_NAME, "cpu")

    assert 1e-4 < np.linalg.norm(actual - expected) / np.linalg.norm(expected) < 0.02
