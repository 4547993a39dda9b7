"""The `graphkit db` commands, which control the local Neo4j server that stores the datasets.

Each calls the function of the same name in `graphkit.db`. A command's docstring is its help text.
"""

import typer

import graphkit as gk
from graphkit.cli.options import format_examples
from graphkit.utils.progress import log

_NAME_COLUMN_WIDTH = 15  # fits the longest name, "password file:", and a space

app = typer.Typer(
    help="Start, stop or inspect Neo4j. Other commands start it when they need it.",
    epilog=format_examples("graphkit db status"),
    no_args_is_help=True,
)


@app.command(epilog=format_examples("graphkit db start"))
def start() -> None:
    """Start the local server, downloading it first if necessary."""
    _print_status(gk.db.start())


@app.command(epilog=format_examples("graphkit db stop"))
def stop() -> None:
    """Stop the local server. Its data is kept."""
    was_running = gk.db.stop()
    log.info("Neo4j has stopped." if was_running else "Neo4j was not running.")


@app.command(epilog=format_examples("graphkit db status"))
def status() -> None:
    """Show whether a server is running, and its address."""
    _print_status(gk.db.status())


def _print_status(properties: dict[str, str]) -> None:
    """Print one `name: value` line per property, with the values aligned."""
    for name, value in properties.items():
        print(f"{name + ':':{_NAME_COLUMN_WIDTH}}{value}")
