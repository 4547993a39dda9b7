"""Behavior that all commands share: imports, help, output checks and pipes."""

import os
import subprocess
import sys

import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.methods import METHODS
from tests.support.synthetic_data import make_go_id


@pytest.mark.parametrize(
    ("arguments", "unused_modules"),
    [
        (["--help"], {"numpy", "pandas", "numba", "neo4j"}),
        (["predict", "worked", "A"], {"matplotlib", "flask", "jinja2", "distributed", "httpx"}),
    ],
)
def test_command_imports_no_unused_slow_module(
    worked_example_dataset, run_cli, arguments, unused_modules
):
    import_log = run_cli(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr

    imported_modules = {line.rpartition("|")[2].strip() for line in import_log.splitlines()}
    assert "typer" in imported_modules
    assert not imported_modules & unused_modules


def test_help_lists_the_registered_methods(run_cli):
    assert ", ".join(METHODS) in run_cli("predict", "--help", COLUMNS="250").stdout


def test_version_option_prints_the_package_version(run_cli):
    assert run_cli("--version").stdout == f"graphkit {gk.__version__}\n"


def test_single_valued_option_cannot_be_repeated(run_cli):
    process = run_cli("load", "unused", "--taxon", 1, "--taxon", 2, ok=False)

    assert "--taxon takes one value" in process.stderr


def test_output_cannot_overwrite_an_input(
    worked_example_dataset, make_load_arguments, write_file, run_cli, tmp_path
):
    load_arguments = make_load_arguments()
    truth, ontology = load_arguments["annotations"], load_arguments["ontology"]
    names = write_file("hits.txt", "A\nB\n")
    scores = write_file("p.tsv", f"P1\t{make_go_id('B')}\t0.9\n")
    hard_link = tmp_path / "same.txt"
    os.link(names, hard_link)

    for arguments in (
        ["score", scores, truth, "--ontology", ontology, "-o", scores],
        ["predict", "worked", "--proteins", names, "-o", hard_link],
        ["candidates", "worked", "--proteins", names, "-o", names],
    ):
        assert "is an input" in run_cli(*arguments, ok=False).stderr
    assert names.read_text() == "A\nB\n"
    assert scores.read_text().startswith("P1")
    # The report would include a terms.tsv.
    later_annotations = write_file("terms.tsv", f"A\t{make_go_id('x')}\n")
    with pytest.raises(GraphkitError, match="is an input"):
        gk.evaluate(worked_example_dataset, truth=later_annotations, output=tmp_path)


def test_output_is_validated_before_the_protein_is_looked_up(
    worked_example_dataset, write_file, tmp_path
):
    below_a_file = write_file("hits.txt", "A\n") / "p.tsv"
    directory = tmp_path / "directory.tsv"
    directory.mkdir()

    for output in below_a_file, tmp_path / "p.unknown", directory:
        for method_name in "predict", "neighbors", "explain", "classify":
            with pytest.raises(GraphkitError, match=r"Cannot (write|determine a format)"):
                getattr(worked_example_dataset, method_name)("no such protein", output=output)


def test_closed_pipe_ends_the_command_without_an_error(synthetic_dataset):
    arguments = ["predict", "synthetic", "--all", "--method", "frequency"]
    command = [sys.executable, "-m", "graphkit", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0
