"""Backward compatibility: the stored data, exports and manuals of earlier releases still work.

    python -m tests.released [VERSION ...]

Each release is installed from git into its own environment. Requires uv and the real data.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

import graphkit as gk
from benchmarks.aligners import read_fasta
from benchmarks.measurement import format_cli_options
from benchmarks.previous_release import COMMIT_BY_VERSION, REPOSITORY, install_release
from benchmarks.real_data import DATA_DIRECTORY
from graphkit.store.server.local_server import LocalServer
from tests.support.synthetic_data import write_full_dataset

SAVED_PREDICTIONS_QUERY = (
    "MATCH (protein:Protein {dataset: $dataset})-[prediction:PREDICTED]->(term) "
    "RETURN protein.id AS protein, term.id AS term, prediction.score AS score"
)
TUTORIALS_BY_VERSION = {"0.1": ["tutorial.md"], "0.2": ["tutorial.md", "screens.md"]}
# Terms and proteins that each tutorial's text says its commands print.
EXPECTED_OUTPUT_BY_TUTORIAL = {
    "tutorial.md": ["ribosome biogenesis", "preribosome", "NSA2", "ALB1"],
    "screens.md": ["STRIPAK"],
}


def run_command(*arguments):
    process = subprocess.run([*map(str, arguments)], capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout


def read_code_blocks(commit, page, language):
    """Return the concatenated code blocks in `language` of a manual page at `commit`."""
    text = run_command("git", "-C", REPOSITORY, "show", f"{commit}:docs/{page}")
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", text))


def kill_server_during_startup():
    """Kill the first start of the current Neo4j, which upgrades an older version's store files."""
    server = LocalServer()
    server.launch()
    while "======== Neo4j" not in server.log_file.read_text(encoding="utf-8"):
        time.sleep(0.05)
    time.sleep(1)
    process = psutil.Process(server._read_state().pid)
    process.kill()
    process.wait()


def assert_scores_match_file(table, path):
    def normalize_scores(scores):
        scores = scores[["protein", "term", "score"]].astype({"protein": "str", "term": "str"})
        return scores.sort_values(["protein", "term"], ignore_index=True)

    pd.testing.assert_frame_equal(
        normalize_scores(table), normalize_scores(pd.read_table(path)), rtol=1e-3, atol=1e-4
    )


def check_stored_data(old_program):
    """Store and export a dataset with `old_program`, and read both with the current code."""
    files = write_full_dataset(Path(), 5, 900)
    del files["associations"]  # 0.1 has no such option.
    run_command(old_program, "load", "legacy", *format_cli_options(files))
    run_command(old_program, "predict", "legacy", "--save", "--output", "saved.tsv")
    run_command(
        old_program, "predict", "legacy", "--method=fs-average", "--all", "--output=fs-average.tsv"
    )
    run_command(old_program, "export", "legacy", "--output", "export")
    run_command(old_program, "db", "stop")
    kill_server_during_startup()

    stored_dataset = gk.open("legacy")
    assert_scores_match_file(stored_dataset.query(SAVED_PREDICTIONS_QUERY), "saved.tsv")
    expected_sequences = set(read_fasta(files["sequences"]).values())
    for dataset in stored_dataset, gk.load("imported", recipe="export"):
        assert_scores_match_file(dataset.predict(method="fs-average", all=True), "fs-average.tsv")
        proteome = dataset.interactome()
        assert set(proteome.sequences.to_strings()) - {""} == expected_sequences
        assert len(dataset.predict()) > len(proteome.proteins)
    reloaded_dataset = gk.load("legacy", **files, replace=True)
    assert_scores_match_file(reloaded_dataset.query(SAVED_PREDICTIONS_QUERY), "saved.tsv")


def check_manual(version):
    """Run the tutorials and the Python examples of a release with the current code."""
    commit = COMMIT_BY_VERSION[version]
    for page in TUTORIALS_BY_VERSION[version]:
        output = ""
        for line in read_code_blocks(commit, page, "sh").replace("\\\n", "").splitlines():
            arguments = [word.replace("$DATA", str(DATA_DIRECTORY)) for word in shlex.split(line)]
            output += run_command(sys.executable, "-m", *arguments)
        assert [text for text in EXPECTED_OUTPUT_BY_TUTORIAL[page] if text not in output] == []
    exec(read_code_blocks(commit, "python.md", "python"), {})


def check_release(version):
    commit = COMMIT_BY_VERSION[version]
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        os.environ["GRAPHKIT_HOME"] = f"{directory}/home"
        try:
            check_stored_data(install_release(commit, Path(directory)))
            check_manual(version)
        finally:
            gk.db.stop()
    print(f"Release {version}: its stored data, export, tutorials and Python examples all work.")


if __name__ == "__main__":
    os.environ.pop("NEO4J_URI", None)
    for version in sys.argv[1:] or COMMIT_BY_VERSION:
        check_release(version)
