"""Tests of the errors for a saved model that cannot be loaded."""

import json
import zipfile

import numpy as np
import pytest

from graphkit import Method
from graphkit.errors import InputError
from graphkit.model import Embeddings
from graphkit.utils import provenance


def write_model_in_0_2_layout(path, version):
    """Write a minimal archive as 0.2 did: no format number, and classes that have since moved."""
    space = ["graphkit.evidence.spaces:DenseSpace", {"vectors": ["array", "0.npy"]}]
    model = ["graphkit.methods.ensemble:Ensemble", {"evidence": ["list", [space]]}]
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("0.npy", "w") as member:
            np.save(member, np.eye(2))
        archive.writestr("outline.json", json.dumps(["tuple", [version, model]]))


def test_model_saved_by_0_2_is_rejected_with_the_call_that_refits_it(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "get_version", lambda: "0.2.0")  # Only the layout differs.
    path = tmp_path / "process.zip"
    write_model_in_0_2_layout(path, "0.2.0")

    with pytest.raises(InputError, match=r"this model was saved by graphkit 0\.2\.0") as error:
        Method.load(path)

    expected_call = f"graphkit.open(DATASET).fit(ASPECT, method=METHOD).save({str(path)!r})"
    assert expected_call in str(error.value)


def test_object_saved_by_another_release_is_rejected(tmp_path, monkeypatch):
    Embeddings(np.eye(2)).save(tmp_path / "saved.zip")
    assert Embeddings.load(tmp_path / "saved.zip").vectors.tolist() == np.eye(2).tolist()
    monkeypatch.setattr(provenance, "get_version", lambda: "99.0")

    with pytest.raises(InputError, match="Fit it again"):
        Embeddings.load(tmp_path / "saved.zip")


def test_object_of_another_class_is_rejected(tmp_path):
    Embeddings(np.eye(2)).save(tmp_path / "saved.zip")

    with pytest.raises(InputError, match="expected the type Method, got Embeddings"):
        Method.load(tmp_path / "saved.zip")
