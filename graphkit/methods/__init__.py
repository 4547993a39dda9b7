"""The registry of prediction methods: the algorithms that score GO terms for proteins.

`METHODS` maps each value of the `method` option to its class. To add a method, subclass `Method`
in a new module and add one line to `METHODS`. Other modules read a method's capabilities from its
class attributes and never compare method names.
"""

import pkgutil
from collections.abc import Iterator, Mapping

from graphkit.utils.text import parse_choice
lazy from graphkit.methods.base import Method
lazy from graphkit.methods.settings import Settings

__all__ = [
    "CONTROL_METHOD",
    "DEFAULT_METHOD",
    "METHODS",
    "Method",
    "Settings",
    "parse_method_name",
    "uses_sequences",
]


class _MethodRegistry(Mapping[str, "type[Method]"]):
    """A mapping from method names to classes that imports each class on first access.

    The command line lists the names in `--help`, which must not wait for pandas and numba.
    """

    def __init__(self, class_paths: Mapping[str, str]) -> None:
        self._class_paths = class_paths

    def __getitem__(self, name: str) -> type[Method]:
        return pkgutil.resolve_name(self._class_paths[name])

    def __contains__(self, name: object) -> bool:
        return name in self._class_paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._class_paths)

    def __len__(self) -> int:
        return len(self._class_paths)


METHODS = _MethodRegistry(
    {
        "ensemble": "graphkit.methods.ensemble:Ensemble",
        "fs-average": "graphkit.methods.fs_average:FsAverage",
        "gfl": "graphkit.methods.gfl:Gfl",
        "neighbor-count": "graphkit.methods.baselines:NeighborCount",
        "chi-square": "graphkit.methods.baselines:ChiSquare",
        "homologs": "graphkit.methods.homologs:Homologs",
        "frequency": "graphkit.methods.baselines:Frequency",
    }
)
DEFAULT_METHOD = "ensemble"
# Uses no evidence about the predicted protein. Every evaluation includes it as a lower bound.
CONTROL_METHOD = "frequency"


def parse_method_name(name: str | None) -> str:
    """Return the key of `METHODS` that `name` refers to, or the default if `name` is empty."""
    return parse_choice(name or DEFAULT_METHOD, METHODS, "method")


def uses_sequences(name: str, settings: Settings) -> bool:
    """Return whether the method `name` reads sequences and reference datasets under `settings`."""
    return METHODS[name].uses_sequences and "sequence" in settings.inputs
