"""Atomic writes, and the ownership of files in an output directory."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import graphkit as gk
from graphkit.errors import GraphkitError
from graphkit.utils import provenance
from graphkit.utils.filesystem import validate_output, write_atomically, write_text
from graphkit.utils.manifest import MANIFEST_NAME

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and signals")

# Defines two functions that receive a signal while they write to the path in sys.argv[1].
SIGNAL_SCRIPT_PRELUDE = """
import os, signal, sys, time
from graphkit.utils.filesystem import write_atomically, write_text
from graphkit.utils.parallel import run_in_background

def write_in_main_thread():
    with write_atomically(sys.argv[1]) as temporary_path:
        temporary_path.write_text("new")
        signal.raise_signal(getattr(signal, sys.argv[2]))

def write_in_other_thread(**options):
    def generate_chunks():
        yield "new"
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.2)

    with run_in_background(lambda: write_text(sys.argv[1], generate_chunks())) as future:
        future.result()
"""


def write_directory(path, command="screen", **text_by_name):
    """Write an output directory as `command` would."""
    validate_output(path, file_patterns=text_by_name)
    with provenance.record_command(command, {}), write_atomically(path) as directory:
        directory.mkdir()
        for name, text in text_by_name.items():
            (directory / name).write_text(text)


def read_directory(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.name != MANIFEST_NAME}


def run_signal_script(statements, path, signal_name):
    command = [sys.executable, "-c", SIGNAL_SCRIPT_PRELUDE + statements, path, signal_name]
    return subprocess.run(command, capture_output=True).returncode


@pytest.mark.parametrize(
    ("command", "file_name"),
    [
        ("screen", "methods.txt"),
        ("evaluate", "summary.tsv"),
        ("evaluate", "roc.png"),
        ("study", "roc.pdf"),
        ("study", "roc-curves.tsv"),
    ],
)
def test_command_rejects_overwriting_a_user_file_before_it_starts(
    worked_example_dataset, tmp_path, command, file_name
):
    (tmp_path / file_name).write_text("user data")
    # Each call would fail with another message if it began its work.
    arguments_by_command = {
        "screen": (worked_example_dataset, pd.DataFrame()),
        "evaluate": ("none",),
        "study": ("roc", worked_example_dataset),
    }

    with pytest.raises(GraphkitError, match=f"would overwrite {file_name},"):
        getattr(gk, command)(*arguments_by_command[command], output=tmp_path)
    assert read_directory(tmp_path) == {file_name: "user data"}


def test_study_reruns_beside_user_files_until_its_output_is_edited(
    worked_example_dataset, tmp_path
):
    (tmp_path / "statistics-notes.tsv").write_text("user data")
    for _ in range(2):
        gk.study("statistics", worked_example_dataset, output=tmp_path)

    (tmp_path / "statistics.tsv").write_text("edited")

    with pytest.raises(GraphkitError, match=r"would overwrite statistics\.tsv,"):
        gk.study("statistics", worked_example_dataset, output=tmp_path)


def test_rerun_deletes_only_its_own_unmodified_stale_files(tmp_path):
    write_directory(tmp_path, "study", other="1")
    write_directory(tmp_path, "evaluate", figure="1", summary="1")
    write_directory(tmp_path, "study", table="1", stale="1", edited="1")
    (tmp_path / "edited").write_text("user data")

    write_directory(tmp_path, "study", table="2", figure="2")

    expected = {"other": "1", "summary": "1", "edited": "user data", "table": "2", "figure": "2"}
    assert read_directory(tmp_path) == expected


def test_user_file_created_during_the_write_is_kept(tmp_path):
    with (
        pytest.raises(GraphkitError, match="overwrite b,"),
        write_atomically(tmp_path) as directory,
    ):
        for name in "ab":
            write_text(directory / name, ["output"])
        (tmp_path / "b").write_text("user data")

    assert read_directory(tmp_path) == {"b": "user data"}


def test_concurrent_runs_leave_one_complete_output(tmp_path, monkeypatch):
    original_replace = Path.replace

    def replace_slowly(source, target):
        time.sleep(0.005)
        return original_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_slowly)
    outputs = [dict.fromkeys([*"abcd", f"only{index}"], str(index)) for index in range(4)]

    with ThreadPoolExecutor(len(outputs)) as pool:
        list(pool.map(lambda output: write_directory(tmp_path / "out", **output), outputs))

    assert read_directory(tmp_path / "out") in outputs


@posix_only
def test_rewritten_file_keeps_its_mode_and_is_private_meanwhile(tmp_path):
    path = tmp_path / "a"
    write_directory(tmp_path, a="1")
    path.chmod(0o600)

    write_directory(tmp_path, a="2")
    assert path.stat().st_mode & 0o777 == 0o600

    os.utime(path, (0, 0))
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("3")
        assert temporary_path.parent.stat().st_mode & 0o077 == 0
    assert path.read_text() == "3"
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.stat().st_mtime > 0


def test_export_into_a_mount_point(worked_example_dataset, tmp_path, monkeypatch):
    (mount_point := tmp_path / "mount").mkdir()

    def replace_within_device(source, target):
        if not source.is_relative_to(mount_point) and target.is_relative_to(mount_point):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace_within_device)

    gk.export(worked_example_dataset, output=mount_point)

    assert "recipe.toml" in read_directory(mount_point)


def test_write_to_a_mounted_file(tmp_path, monkeypatch):
    def raise_busy_error(source, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    (tmp_path / "a").touch()
    monkeypatch.setattr(Path, "replace", raise_busy_error)

    write_text(tmp_path / "a", ["new"])

    assert read_directory(tmp_path) == {"a": "new"}


@posix_only
@pytest.mark.parametrize(
    ("signal_name", "statement", "expected_text"),
    [
        ("SIGTERM", "write_in_main_thread()", "old"),
        ("SIGHUP", "write_in_main_thread()", "old"),
        ("SIGTERM", "from graphkit import cli; cli.app = write_in_other_thread; cli.main()", "new"),
    ],
)
def test_termination_leaves_no_temporary_file(tmp_path, signal_name, statement, expected_text):
    (tmp_path / "a").write_text("old")
    statements = f"signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{statement}"

    return_code = run_signal_script(statements, tmp_path / "a", signal_name)

    assert return_code == -getattr(signal, signal_name)
    assert read_directory(tmp_path) == {"a": expected_text}


@posix_only
def test_ignored_sighup_does_not_interrupt_a_write(tmp_path):
    statements = "signal.signal(signal.SIGHUP, signal.SIG_IGN)\nwrite_in_main_thread()"

    assert run_signal_script(statements, tmp_path / "a", "SIGHUP") == 0
    assert read_directory(tmp_path) == {"a": "new"}
