"""The locations of graphkit's data, cache and bundled resources."""

import os
from pathlib import Path

import platformdirs


def get_home_directory() -> Path:
    """Return the directory of the local server's data and settings: GRAPHKIT_HOME, if set."""
    default = platformdirs.user_data_path("graphkit", appauthor=False)
    return _resolve_directory("GRAPHKIT_HOME", default)


def get_cache_directory() -> Path:
    """Return the directory of all that can be downloaded or recomputed: GRAPHKIT_CACHE, if set."""
    default = platformdirs.user_cache_path("graphkit", appauthor=False)
    return _resolve_directory("GRAPHKIT_CACHE", default)


def get_resource_directory(name: str) -> Path:
    """Return the directory `cypher` or `loaders`.

    It is inside the package in an installation, and next to the package in a checkout.
    """
    package_directory = Path(__file__).parents[1]
    installed_path = package_directory / name
    return installed_path if installed_path.is_dir() else package_directory.parent / name


def _resolve_directory(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
