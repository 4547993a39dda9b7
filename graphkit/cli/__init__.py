"""The command line. Each command is one call of the Python API.

A command's parameters have the same names as those of the function that it calls, so it forwards
them with `locals()`. No module here imports NumPy, pandas or numba eagerly, which keeps `--help`
fast.
"""

import atexit
import gc
import logging
import os
import signal
import sys
from contextlib import ExitStack
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import graphkit as gk
from graphkit.cli import data, db, enrich, evaluate, explore, predict, screen
from graphkit.errors import GraphkitError
from graphkit.utils.option_names import use_command_line_names
from graphkit.utils.progress import replace_control_characters
from graphkit.utils.signals import interrupt_on_termination

# Imports create a million objects that never become garbage. Scanning them would take 0.3 s.
_GC_ALLOCATION_THRESHOLD = 200_000


class _CommandGroup(TyperGroup):
    """The root command, which rejects repeated options and exits quietly on a closed pipe."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, command_args = super().resolve_command(ctx, args)
        if command and not isinstance(command, TyperGroup):
            command_context = command.context_class(command, ctx, name, resilient_parsing=True)
            # The parser's third result lists a parameter once for each time that it was given.
            _, _, options = command.make_parser(command_context).parse_args(list(command_args))
            _reject_repeated_options(options)
        return name, command, command_args

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os._exit(0)  # The reader closed the pipe, as `| head` does.


def _reject_repeated_options(options: list[Any]) -> None:
    """Raise `GraphkitError` where typer would silently keep an option's last value."""
    for option in options:
        count = options.count(option)
        is_repeatable = option.multiple or getattr(option, "is_flag", False)
        if count > 1 and not is_repeatable:
            raise GraphkitError(f"{option.opts[0]} takes one value, but was given {count} times.")


app = typer.Typer(
    name="graphkit",
    cls=_CommandGroup,
    help="Predict protein function from interaction networks and sequence homology.",
    epilog="Example: graphkit demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command_module in data, predict, screen, enrich, explore, evaluate:
    app.add_typer(command_module.app)
app.add_typer(db.app, name="db")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"graphkit {gk.__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass  # The signature declares `--version`, and `_print_version` handles it.


def _handle_first_interrupt(*_: object) -> None:
    """Raise `KeyboardInterrupt`, and let a second Ctrl+C end the process without cleanup.

    Stored datasets do not depend on the cleanup.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt


def _configure_process() -> None:
    """Set up signals, option names, logging and garbage collection for one command."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _handle_first_interrupt)
    exit_stack = ExitStack()
    # Exit handlers run in reverse order, so this one ends the process after all the others.
    atexit.register(exit_stack.close)
    exit_stack.enter_context(interrupt_on_termination())
    exit_stack.enter_context(use_command_line_names())
    # The driver's errors are raised as exceptions too, so its log would only repeat them.
    logging.getLogger("neo4j").addHandler(logging.NullHandler())
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)
    atexit.register(gc.freeze)  # The final garbage collection then skips all existing objects.


def main() -> None:
    """Run the command line, and report expected errors without a traceback."""
    _configure_process()
    try:
        app(prog_name="graphkit")
    except GraphkitError as error:
        sys.exit(f"Error: {replace_control_characters(str(error))}")
    except MemoryError:
        sys.exit("Error: there is not enough memory for this. Stored datasets are safe.")
    except OSError as error:
        location = error.filename or "input or output failed"
        sys.exit(f"Error: {location}: {error.strerror or error}.")
