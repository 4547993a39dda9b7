"""Start, stop and inspect the database server. Other commands start it when they need it."""

import os
from typing import TYPE_CHECKING

from graphkit.errors import GraphkitError
from graphkit.store.server.configuration import LOOPBACK_ADDRESS
from graphkit.store.server.local_server import LocalServer
from graphkit.utils.directories import get_cache_directory, get_home_directory
lazy from graphkit.store.catalog import Catalog
lazy from graphkit.store.connection import connect

if TYPE_CHECKING:
    from py2neo import Graph


def start() -> dict[str, str]:
    """Start the local server, downloading it first if necessary, and return its `status()`."""
    if not _uses_external_server():
        LocalServer().start()
    return status()


def stop() -> bool:
    """Stop the local server, and return whether it was running. Its data is kept."""
    if _uses_external_server():
        raise GraphkitError("NEO4J_URI names an external server, which graphkit does not stop.")
    return LocalServer().stop()


def status() -> dict[str, str]:
    """Return whether the server is running, its addresses and its datasets. Nothing is started."""
    directories = {"home": str(get_home_directory()), "cache": str(get_cache_directory())}
    local_details = {}
    if not _uses_external_server():
        server = LocalServer()
        state = server.wait_if_starting()
        if state is None:
            return {"status": "stopped", **directories}
        local_details = {
            "password file": str(server.password_file),
            "browser": f"http://{LOOPBACK_ADDRESS}:{state.http_port}/browser/",
            "pid": str(state.pid),
        }
    database = connect()
    return {
        "status": "running",
        "uri": database.uri,
        "user": database.user,
        **local_details,
        **directories,
        "datasets": ", ".join(Catalog(database).list_names()) or "none",
    }


def py2neo() -> "Graph":  # noqa: UP037  # py2neo may not be installed.
    """Return a py2neo `Graph` for the same database, for scripts that use that library."""
    try:
        return connect().create_py2neo_graph()
    except ImportError as error:
        raise GraphkitError(
            'py2neo is not installed. Run pip install ".[py2neo]" in graphkit\'s directory.'
        ) from error


def _uses_external_server() -> bool:
    return bool(os.environ.get("NEO4J_URI"))
