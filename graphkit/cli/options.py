"""Arguments and options that several commands share.

Each alias is a parameter annotation from which typer builds the option and its help. Unless the
alias states a flag, typer derives it from the parameter's name: `seed: SeedOption` is `--seed`.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from graphkit.methods import DEFAULT_METHOD, METHODS


def make_output_option(help: str, metavar: str = "FILE") -> Any:
    """Return the option `--output`, or `-o`, with a command's own help text."""
    return Option("--output", "-o", metavar=metavar, help=help)


def format_examples(*commands: str) -> str:
    """Return the epilog of a command's help, with one example per paragraph."""
    if len(commands) == 1:
        return f"Example: {commands[0]}"
    return "\n\n".join(["Examples:", *commands])


def omit_arguments(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    """Return a command's `locals()` without `names`, as keyword arguments for its API function."""
    return {name: value for name, value in arguments.items() if name not in names}


def merge_protein_arguments(
    names: list[str] | None, files: list[Path] | None
) -> list[str | Path] | None:
    """Return the API's `proteins` argument, in which a string is a name and a path is a file."""
    if not names and not files:
        return None
    return [*(names or []), *(files or [])]


# Positional arguments.
DatasetArgument = Annotated[str, Argument(metavar="DATASET", help="Name of a stored dataset.")]
ProteinArgument = Annotated[str, Argument(metavar="PROTEIN", help="Any name of the protein.")]
ProteinsArgument = Annotated[
    list[str] | None,
    Argument(metavar="[PROTEIN]...", help="Any names of the proteins; all proteins by default."),
]
TermArgument = Annotated[str | None, Argument(metavar="[TERM]", help="Id or name of a GO term.")]

# Input and output.
ProteinFilesOption = Annotated[
    list[Path] | None,
    Option("--proteins", metavar="FILE", help="A list or table of protein names; repeatable."),
]
ColumnsOption = Annotated[
    list[str] | None,
    Option(metavar="MAP", help="Column roles of a table, as in protein=Gene; repeatable."),
]
OutputFileOption = Annotated[
    Path | None, make_output_option("Write to a .tsv, .csv, .xlsx, .parquet or .json file.")
]

# Methods.
MethodOption = Annotated[
    str | None,
    Option(
        "--method", metavar="M", help=f"One of {', '.join(METHODS)}; {DEFAULT_METHOD} by default."
    ),
]
AspectsOption = Annotated[
    list[str] | None,
    Option("--aspect", metavar="A", help="process, function or component; all three by default."),
]
UseOption = Annotated[
    str | None,
    Option(
        metavar="INPUTS",
        help="Inputs to train on: any of network,sequence,associations,inferred,aspects.",
    ),
]
LinkageOption = Annotated[
    list[str] | None,
    Option(
        metavar="L",
        help="For gfl: zorch (default), fs-weight, homology or a file of scored pairs; repeatable.",
    ),
]
ZorchOption = Annotated[
    str | None,
    Option(metavar="SETTINGS", help="Any of core-decay=0.5,decay=0.3,exponent=0.2,threshold=0.25."),
]
SeedOption = Annotated[int, Option(metavar="N", help="Seed for all random choices.")]

# Execution.
SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
JobsOption = Annotated[int | None, Option(metavar="N", help="Maximum number of local threads.")]
