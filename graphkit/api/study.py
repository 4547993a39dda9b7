"""The public function `study`, which reproduces an analysis of the papers on any datasets.

The papers are Chua 2007 and Llewellyn 2008, whose prediction methods graphkit implements. `STUDIES`
maps each study's name to the function that runs it on datasets in memory.
"""

import inspect
from pathlib import Path

import pandas as pd

from graphkit.api.dataset import open_datasets
from graphkit.api.evaluate import validate_comparable_datasets
from graphkit.api.types import Aspects, Datasets, Scheduler, StrPath, StudyName
from graphkit.api.validation import validate_arguments
from graphkit.errors import GraphkitError
from graphkit.formats.writers.tables import write_table
from graphkit.methods import Settings
from graphkit.methods.settings import SEED_MODULUS
from graphkit.model.ontology import parse_aspects
from graphkit.prediction.cluster import configure_execution
from graphkit.reports.figures.style import FIGURE_SUFFIXES, save_figure
from graphkit.studies import STUDIES, StudyInput, StudyResult
from graphkit.utils import filesystem
from graphkit.utils.progress import ProgressCallback, log, show_progress
from graphkit.utils.text import parse_choice

_DETAIL_NAMES = "terms", "curves", "counts", "gain"  # all keys of any `StudyResult.details`
_OUTPUT_SUFFIXES = ".tsv", *(f"-{detail}.tsv" for detail in _DETAIL_NAMES), *FIGURE_SUFFIXES


@validate_arguments
def study(
    name: StudyName | None = None,
    datasets: Datasets | None = None,
    *,
    aspect: Aspects | None = None,
    seed: int = 0,
    output: StrPath | None = None,
    scheduler: Scheduler | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> StudyResult:
    """Reproduce one of the papers' analyses.

    Args:
        name: The study. Without a name, the result's table lists the studies.
        datasets: Datasets to run the study on.
        aspect: GO aspects to analyze. The default is the aspects that the paper used.
        seed: Seed for all random choices.
        output: Directory for the tables and the figure.
        scheduler: Address or client of a Dask cluster that runs the folds.
        jobs: Maximum number of local threads.
        progress: Callback that replaces the progress bars.

    Returns:
        The study's main `table`, its `figure`, and further tables by name as `details`.

    Examples:
        >>> gk.study("statistics", "demo").table.dataset[0]
        'demo'
    """
    if name is None:
        if datasets or aspect or output:
            raise GraphkitError(
                "The study's name is missing. Pass no arguments to list the studies."
            )
        return StudyResult(_list_studies(), None)
    name = parse_choice(name, STUDIES, "study")
    opened_datasets = open_datasets(datasets or [])
    filesystem.validate_output(output, file_patterns=[name + suffix for suffix in _OUTPUT_SUFFIXES])
    # Only "more-edges" compares networks of the same proteins. Other studies may mix species.
    validate_comparable_datasets(opened_datasets, one_organism=name == "more-edges")

    proteomes = {dataset.name: dataset.interactome() for dataset in opened_datasets}
    aspects = parse_aspects(aspect) if aspect else None
    study_input = StudyInput(proteomes, aspects, Settings(seed=seed % SEED_MODULUS))
    with configure_execution(scheduler, jobs), show_progress(f"Running the study '{name}'"):
        result = STUDIES[name](study_input)

    if output:
        with filesystem.write_atomically(output) as directory:
            _write_result(result, name, directory)
        log.info("Wrote %s.tsv and its figure.", Path(output) / name)
    return result


def _list_studies() -> pd.DataFrame:
    """Return each study's name and the first paragraph of its module's docstring."""
    rows = []
    for name, run_study in STUDIES.items():
        first_paragraph = (inspect.getmodule(run_study).__doc__ or "").partition("\n\n")[0]
        rows.append((name, " ".join(first_paragraph.split())))
    return pd.DataFrame(rows, columns=["study", "about"])


def _write_result(result: StudyResult, name: str, directory: Path) -> None:
    write_table(result.table, directory / f"{name}.tsv")
    for detail_name, table in result.details.items():
        write_table(table, directory / f"{name}-{detail_name}.tsv")
    if result.figure:
        for suffix in FIGURE_SUFFIXES:
            save_figure(result.figure, directory / f"{name}{suffix}")
