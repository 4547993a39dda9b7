"""The waits of a new user on the command line, beside those of release 0.2 in the same run."""

import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from benchmarks import aligners
from benchmarks import swissprot_releases as releases
from benchmarks.installation import Installation
from benchmarks.measurement import format_cli_options, publish_table
from benchmarks.real_data import (
    CANDIDA,
    DATASETS,
    GO_2025,
    SWISSPROT_2023,
    TAXONOMY,
)

COMMIT_BY_VERSION = {"0.1": "05eabd8", "0.2": "7c548d0"}
REPOSITORY = Path(__file__).parents[1]
YEAST_OPTIONS = format_cli_options(DATASETS["yeast-sequences"])
HUMAN_OPTIONS = format_cli_options(DATASETS["human-sequences"])
SHORT_STEP_REPEATS = 5


def install_release(commit, directory):
    """Install `commit` into a new environment in `directory`, and return its `graphkit` program."""
    archive, environment = directory / "release.tar.gz", directory / "environment"
    uv_command = sys.executable, "-m", "uv", "--quiet"
    for command in (
        ("git", "-C", REPOSITORY, "archive", commit, "-o", archive),
        (*uv_command, "venv", "-p", sys.executable, environment),
        (*uv_command, "pip", "install", "--compile-bytecode", "-p", environment, archive),
    ):
        subprocess.run(command, check=True)
    return environment / ("Scripts" if sys.platform == "win32" else "bin") / "graphkit"


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name).resolve()
        old_program = install_release(COMMIT_BY_VERSION["0.2"], directory)
        installations = [
            Installation(directory / "old", old_program),
            Installation(directory / "new"),
        ]
        rows = list(_compare_installations(installations, directory))
    publish_table("speed.md", "previous-release", rows)


def _compare_installations(installations, directory):
    """Yield the table's rows. The installations alternate, because the machine's speed drifts."""

    def time_step(label, *commands, repeats=1):
        runs = [[item.time_commands(commands) for item in installations] for _ in range(repeats)]
        return _format_row(label, map(statistics.median, zip(*runs, strict=True)), "s")

    @contextmanager
    def use_new_homes(name):
        with ExitStack() as stack:
            for installation in installations:
                stack.enter_context(installation.use_new_home(name))
            yield

    with use_new_homes("yeast"):
        commands = ["load", "yeast", *YEAST_OPTIONS], ["predict", "yeast", "TMA16"]
        yield time_step("Cold: from yeast's files to one protein's terms", *commands)
        yield time_step("That protein again", commands[1], repeats=SHORT_STEP_REPEATS)

    records, _ = releases.read_2023()
    files = {
        "sequences": aligners.write_fasta(releases.to_sequence_dict(records), directory / "all.fa"),
        "annotations": SWISSPROT_2023 / "terms.tsv.gz",
        "ontology": GO_2025,
        "taxonomy": TAXONOMY,
    }
    first_record = dict(islice(aligners.read_fasta(CANDIDA).items(), 1))
    reference = "--reference", "reference"
    annotate = "annotate", aligners.write_fasta(first_record, directory / "one.fa"), *reference
    with use_new_homes("reference"):
        load = "load", "reference", *format_cli_options(files)
        yield time_step("Cold: from Swiss-Prot's files to one sequence's terms", load, annotate)
        yield time_step("That sequence again", annotate, repeats=SHORT_STEP_REPEATS)
        annotate = "annotate", CANDIDA, *reference, "--output", "terms.tsv"
        yield time_step("Candida's 6,035 sequences", annotate)
        for name, options, protein in (
            ("human", HUMAN_OPTIONS, "CINP"),
            ("yeast", YEAST_OPTIONS, "TMA16"),
        ):
            commands = ["load", name, *options, *reference], ["predict", name, protein]
            label = f"From {name}'s files to one protein's terms, with that reference"
            yield time_step(label, *commands)
        sizes = [installation.get_cache_size() / 1e9 for installation in installations]
        yield _format_row("The cache of those three datasets", sizes, "GB")


def _format_row(label, values, unit):
    old_value, new_value = values
    row = {
        "What": label,
        "Release 0.2": f"{old_value:.3g} {unit}",
        "This release": f"{new_value:.3g} {unit}",
        "Ratio": f"{new_value / old_value:.2f}",
    }
    print(*row.values(), sep="\t", flush=True)
    return row
