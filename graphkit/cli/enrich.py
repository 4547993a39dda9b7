"""The command that tests a gene list for enriched terms."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import graphkit as gk
from graphkit.cli.options import (
    AspectsOption,
    ColumnsOption,
    DatasetArgument,
    OutputFileOption,
    format_examples,
    omit_arguments,
)
from graphkit.cli.tables import print_table
from graphkit.utils.progress import log

app = typer.Typer()

_TERMINAL_COLUMNS = (
    "term", "term_name", "aspect", "with_term", "background_with_term", "fold_enrichment", "fdr",
    "proteins",
)  # fmt: skip


@app.command(
    epilog=format_examples(
        "graphkit enrich yeast hits.txt",
        "graphkit enrich yeast hits.txt --background detected.txt --figure enriched.pdf",
    )
)
def enrich(
    dataset: DatasetArgument,
    genes: Annotated[Path, Argument(metavar="GENES", help="A list or table of gene names.")],
    background: Annotated[
        Path | None,
        Option(metavar="FILE", help="Every gene that could have been listed; all by default."),
    ] = None,
    aspect: AspectsOption = None,
    predicted: Annotated[
        bool | None,
        Option(
            help="Add the terms that the references predict from sequence; by default if most "
            "genes have no annotation."
        ),
    ] = None,
    fdr: Annotated[float, Option(metavar="X", help="The highest false discovery rate.")] = 0.05,
    redundant: Annotated[
        bool, Option("--redundant", help="Keep terms that repeat the genes of other terms.")
    ] = False,
    columns: ColumnsOption = None,
    figure: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the terms to a .svg, .pdf or .png file.")
    ] = None,
    output: OutputFileOption = None,
) -> None:
    """Find the terms and complexes that are enriched in a list of genes."""
    arguments = omit_arguments(locals(), "dataset")
    print_table(gk.open(dataset).enrich(**arguments), output, terminal_columns=_TERMINAL_COLUMNS)
    if figure:
        log.info("Wrote %s.", figure)
