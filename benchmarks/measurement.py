"""Measuring time and memory, and writing result tables into the manual."""

import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil

from graphkit.loading.recipes import ensure_list

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
# A child's peak memory starts at its parent's, so commands run under this small process.
_MONITOR_SCRIPT = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_MAXRSS_UNITS_PER_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e6


class ResourceUsage(NamedTuple):
    seconds: float
    peak_gigabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.peak_gigabytes:.2f} GB"


def measure_seconds(function, repeats=3):
    """Return the median wall time of `repeats` calls of `function`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def measure_process(*arguments):
    """Return the resource usage of a new Python process with these arguments."""
    command = [sys.executable, "-c", _MONITOR_SCRIPT, sys.executable, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    seconds, max_rss = map(float, process.stdout.split())
    return ResourceUsage(seconds, max_rss / _MAXRSS_UNITS_PER_GIGABYTE)


def measure_command(*arguments):
    """Return the resource usage of a graphkit command."""
    return measure_process("-m", "graphkit", *arguments)


def get_server_memory(directory):
    """Return the resident bytes of the Neo4j server whose home is under `directory`, or 0."""
    for process in psutil.process_iter(["cmdline", "memory_info"]):
        is_server = f"--home-dir={directory}" in " ".join(process.info["cmdline"] or ())
        if is_server and process.info["memory_info"]:
            return process.info["memory_info"].rss
    return 0


def format_cli_options(files_by_role):
    """Return the command-line options of `graphkit load` for these files."""
    return [
        argument
        for role, files in files_by_role.items()
        for file in ensure_list(files)
        for argument in (f"--{role}", file)
    ]


def format_interval(value, low, high, sign=""):
    return f"{value:{sign}.3f} ({low:.3f} to {high:.3f})"


def publish_table(page, table_name, rows):
    """Print a table, and write it between `<!-- table_name -->` and `<!-- end -->` in `page`."""
    table = pd.DataFrame(rows)
    cells = table.map(lambda value: f"{value:.3f}" if isinstance(value, float) else str(value))
    lines = [table.columns, ["---"] * table.shape[1], *cells.to_numpy()]
    markdown = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    markdown = markdown.replace(" nan ", " ")
    print(markdown, flush=True)
    path = DOCS_DIRECTORY / page
    text, match_count = re.subn(
        rf"(?s)(<!-- {table_name} -->\n).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{markdown}\n{match[2]}",
        path.read_text(encoding="utf-8"),
    )
    assert match_count == 1, f"{page} has {match_count} markers for {table_name}"
    path.write_text(text, encoding="utf-8")
