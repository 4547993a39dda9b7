"""Caching fitted models."""

import graphkit as gk
from graphkit.methods.ensemble import Ensemble
from graphkit.utils.directories import get_cache_directory
from tests.support.synthetic_data import (
    write_random_dataset,
)


def test_cached_model_is_reused_unless_it_is_corrupt_or_stale(dataset_name, tmp_path, monkeypatch):
    fit_count = 0
    train_model = Ensemble.train_model

    def count_and_train(*arguments):
        nonlocal fit_count
        fit_count += 1
        return train_model(*arguments)

    def reopen_and_predict(**options):
        return gk.open(dataset_name).predict("G17", aspect="process", **options)

    monkeypatch.setattr(Ensemble, "train_model", count_and_train)
    dataset = gk.load(dataset_name, **write_random_dataset(tmp_path, 2, 300))
    original = reopen_and_predict()
    assert reopen_and_predict().equals(original)
    assert fit_count == 1

    for path in (get_cache_directory() / "datasets" / dataset.record.revision).iterdir():
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0xFF
        path.write_bytes(content)
    assert reopen_and_predict().equals(original)

    assert not reopen_and_predict(use="network,aspects").equals(original)

    gk.load(dataset_name, **write_random_dataset(tmp_path, 3, 300), replace=True)
    assert not reopen_and_predict().equals(original)
    assert fit_count == 4
