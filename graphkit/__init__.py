"""Predict protein function from interactions and homologs. Start with `graphkit.demo()`."""

from graphkit.errors import GraphkitError

# pandas and numba are slow to import, and `graphkit --help` needs neither.
lazy import graphkit.db as db
lazy from graphkit.api.annotate import annotate
lazy from graphkit.api.browser import browser
lazy from graphkit.api.dataset import Dataset
lazy from graphkit.api.datasets import datasets, demo, drop, export, load, open
lazy from graphkit.api.evaluate import evaluate, score
lazy from graphkit.api.releases import diff, update
lazy from graphkit.api.screen import screen
lazy from graphkit.api.study import study
lazy from graphkit.app.server import serve
lazy from graphkit.methods import Method
lazy from graphkit.model import Queries
lazy from graphkit.utils.provenance import get_version as _get_version

__all__ = [
    "Dataset",
    "GraphkitError",
    "Method",
    "Queries",
    "annotate",
    "browser",
    "datasets",
    "db",
    "demo",
    "diff",
    "drop",
    "evaluate",
    "export",
    "load",
    "open",
    "score",
    "screen",
    "serve",
    "study",
    "update",
]


def __getattr__(name: str) -> str:
    if name == "__version__":
        return _get_version()
    raise AttributeError(f"module 'graphkit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
