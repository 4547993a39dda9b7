"""The examples in the docstrings of internal modules produce the output that they show.

The examples of the public API need a database, and run in `tests/api/test_public_api.py`.
"""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphkit

PACKAGE_DIRECTORY = Path(graphkit.__file__).parent
PUBLIC_MODULE_PREFIXES = "graphkit.api", "graphkit.app.server"


def list_modules_with_examples():
    module_names = []
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
        module_name = ".".join(parts).removesuffix(".__init__")
        has_examples = ">>>" in path.read_text(encoding="utf-8")
        if has_examples and not module_name.startswith(PUBLIC_MODULE_PREFIXES):
            module_names.append(module_name)
    return module_names


@pytest.mark.parametrize("module_name", list_modules_with_examples())
def test_examples_produce_their_output(module_name):
    results = doctest.testmod(
        importlib.import_module(module_name),
        extraglobs={"np": np, "pd": pd, "sparse": sparse},
        optionflags=doctest.NORMALIZE_WHITESPACE,
        verbose=False,
    )

    assert results.attempted > 0
    assert results.failed == 0
