"""The registry of methods, and the capabilities that they declare."""

import subprocess
import sys

import pytest

from graphkit.methods import METHODS


@pytest.mark.parametrize("name", METHODS)
def test_registry_key_is_the_declared_name(name):
    assert METHODS[name].name == name


def test_listing_the_methods_does_not_import_numpy():
    script = (
        "import sys; from graphkit.methods import METHODS, parse_method_name\n"
        "assert parse_method_name(None) in list(METHODS)\n"
        "assert 'numpy' not in sys.modules"
    )

    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("ensemble", {"sequence"}, True),
        ("gfl", {"network", "aspects"}, True),
        ("gfl", {"aspects"}, False),  # GFL requires the network.
        ("fs-average", {"network"}, True),
        ("fs-average", {"network", "aspects"}, False),
    ],
)
def test_accepts_inputs_follows_the_declared_capabilities(name, inputs, expected):
    assert METHODS[name].accepts_inputs(inputs) is expected
