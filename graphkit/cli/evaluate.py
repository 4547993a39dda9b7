"""Commands that measure the accuracy of methods: `evaluate`, `score` and `study`.

Each calls the `graphkit` function of the same name. Their parameters have the same names too, so
`**locals()` forwards them. The *truth* is the annotations that predictions are tested against, and
the metrics are those of CAFA, the community challenge in protein function prediction.
"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option
lazy import pandas as pd

import graphkit as gk
from graphkit.cli.options import (
    AspectsOption,
    JobsOption,
    LinkageOption,
    OutputFileOption,
    SchedulerOption,
    SeedOption,
    UseOption,
    ZorchOption,
    format_examples,
    make_output_option,
)
from graphkit.cli.tables import print_table
from graphkit.methods import CONTROL_METHOD

app = typer.Typer()

# The columns that fit on a terminal; a pipe gets all. Over all score thresholds, `fmax` is the
# maximum F-measure, and `smin` is the minimum semantic distance from the truth.
_METRIC_COLUMNS = ["fmax", "weighted_fmax", "smin", "coverage"]
_TERMINAL_COLUMNS = ["dataset", "method", "aspect", "proteins", *_METRIC_COLUMNS]
# The metrics of the terms that `predict` lists, which a terminal gets as a second table.
_LIST_METRICS = [
    "listed",
    "specific_confirmed",
    "specific_precision",
    "lead_confirmed",
    "lead_precision",
    "decoys_listed",
    "seed_agreement",
]

OutputDirectoryOption = Annotated[
    Path | None, make_output_option("Directory for the tables and figures.", metavar="DIR")
]
TruthColumnsOption = Annotated[
    list[str] | None,
    Option(metavar="MAP", help="Column roles of the truth, as in protein=1,term=GO; repeatable."),
]
TruthOntologyOption = Annotated[
    str | None,
    Option(metavar="FILE", help="The truth's later ontology; new terms count as their ancestors."),
]


@app.command(
    epilog=format_examples(
        "graphkit evaluate yeast --output results",
        "graphkit evaluate yeast with-my-screen --aspect process",
    )
)
def evaluate(
    datasets: Annotated[
        list[str],
        Argument(
            metavar="DATASET...", help="Datasets of one organism; the first has the ground truth."
        ),
    ],
    method: Annotated[
        list[str] | None,
        Option(
            metavar="M", help=f"A method to evaluate; repeatable. {CONTROL_METHOD} is always added."
        ),
    ] = None,
    aspect: AspectsOption = None,
    use: UseOption = None,
    linkage: LinkageOption = None,
    zorch: ZorchOption = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="Number of cross-validation folds; 10 by default.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="BY", help="How folds are formed: random, species or cluster.")
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="FILE", help="A later annotation file, for a time split.")
    ] = None,
    truth_ontology: TruthOntologyOption = None,
    columns: TruthColumnsOption = None,
    seed: SeedOption = 0,
    output: OutputDirectoryOption = None,
    scheduler: SchedulerOption = None,
    jobs: JobsOption = None,
) -> None:
    """Measure how well methods predict held-out or later annotations."""
    summary = gk.evaluate(**locals()).summary
    if not sys.stdout.isatty():
        print_table(summary)
        return
    if summary.dataset.nunique() == 1:
        summary = summary.drop(columns="dataset")
    print_table(summary, terminal_columns=_TERMINAL_COLUMNS)
    for aspect, rows in summary.groupby("aspect", sort=False):
        print(f"\nThe {aspect} terms that `predict` lists by default:")
        print_table(_pivot_list_metrics(rows))


def _pivot_list_metrics(summary: pd.DataFrame) -> pd.DataFrame:
    """Return one aspect's defined `_LIST_METRICS` as rows, with a column for each method."""
    keys = ["dataset"] if "dataset" in summary else []
    values = summary.melt([*keys, "method"], _LIST_METRICS, var_name="measure", ignore_index=False)
    values = values.sort_index(kind="stable")
    table = values.pivot_table("value", [*keys, "measure"], "method", sort=False)
    return table.reset_index()


@app.command(
    epilog=format_examples("graphkit score predictions.tsv truth.tsv --ontology go-basic.obo")
)
def score(
    predictions: Annotated[str, Argument(help="Rows of target, term and score, as in CAFA.")],
    truth: Annotated[str, Argument(help="The ground truth: rows of target and term, or a GAF.")],
    ontology: Annotated[
        str, Option(metavar="FILE", help="The Gene Ontology, as OBO or obographs JSON.")
    ],
    truth_ontology: TruthOntologyOption = None,
    columns: TruthColumnsOption = None,
    ia: Annotated[
        str | None, Option(metavar="FILE", help="Term weights; by default computed from the truth.")
    ] = None,
    output: OutputFileOption = None,
) -> None:
    """Score any tool's predictions with CAFA's metrics. This does not need Neo4j."""
    print_table(gk.score(**locals()), output, terminal_columns=_TERMINAL_COLUMNS)


@app.command(epilog=format_examples("graphkit study roc yeast fly human --output figures"))
def study(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="The study; omit it to list the studies.")
    ] = None,
    datasets: Annotated[
        list[str] | None, Argument(metavar="DATASET...", help="Datasets to run the study on.")
    ] = None,
    aspect: Annotated[
        list[str] | None,
        Option(metavar="A", help="process, function or component; by default as in the paper."),
    ] = None,
    seed: SeedOption = 0,
    output: OutputDirectoryOption = None,
    scheduler: SchedulerOption = None,
    jobs: JobsOption = None,
) -> None:
    """Reproduce an analysis of Chua 2007 or Llewellyn 2008 on any datasets."""
    print_table(gk.study(**locals()).table)
