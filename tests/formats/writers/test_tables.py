"""JSON and Parquet output, and failures that affect every output format."""

import errno
import json
import math
import os
import subprocess
import sys

import pandas as pd
import pytest

from graphkit.errors import GraphkitError
from graphkit.formats.writers.tables import write_table

LATIN_1_NAME = "caf\udce9"  # as Python decodes the bytes b"caf\xe9"
# A subprocess runs this, since a file size limit applies to the whole process.
FULL_DISK_SCRIPT = """
import resource
import pandas as pd
from graphkit.errors import GraphkitError
from graphkit.formats.writers.tables import write_table

for path, size_limit, row_count in (
    ("full.xlsx", resource.RLIM_INFINITY, 1),
    ("on-close.xlsx", 2000, 1),
    ("on-row.xlsx", 2000, 1000),
    ("out.parquet", 2000, 100_000),
):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, resource.RLIM_INFINITY))
    try:
        write_table(pd.DataFrame({"n": range(row_count)}), path)
    except (GraphkitError, OSError) as error:
        print(error)
"""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file system")


def test_json_has_exact_floats_and_nulls(tmp_path):
    values = [1.23456789e-13, 1 / 3, math.inf, math.nan]
    table = pd.DataFrame({"p": values, "flag": pd.array([True, None, False, True])})

    write_table([table[:0], table[:1], table[1:]], tmp_path / "out.json")

    records = json.loads((tmp_path / "out.json").read_text())
    assert [record["p"] for record in records] == [*values[:2], None, None]
    assert [record["flag"] for record in records] == [True, None, False, True]


def test_parquet_accepts_chunks_with_different_category_counts(tmp_path):
    names = [f"P{index}" for index in range(300)]
    chunks = [
        pd.DataFrame({"protein": pd.Categorical(chunk_names)})
        for chunk_names in (names[:1], names[1:])
    ]
    write_table(chunks, tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").protein.tolist() == names


@linux_only
def test_full_disk_raises_one_error_and_leaves_no_file(tmp_path):
    """`/dev/full` simulates a full output disk, and a file size limit a full TMPDIR."""
    (tmp_path / "full.xlsx").symlink_to("/dev/full")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-B", "-c", FULL_DISK_SCRIPT]

    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert (process.stderr, len(process.stdout.splitlines())) == ("", 4)
    assert [path.name for path in tmp_path.iterdir()] == ["full.xlsx"]


@linux_only
@pytest.mark.parametrize(
    "suffix", ["xlsx", "gaf", "gmt", "graphml", "html", "parquet", "json", "csv", "tsv"]
)
def test_provenance_accepts_latin_1_file_names(worked_example_dataset, write_file, suffix):
    protein_list = write_file(f"{LATIN_1_NAME}.txt", "A\nB\n")
    output = protein_list.with_suffix(f".{suffix}")
    worked_example_dataset.predict(protein_list, output=output)
    assert output.stat().st_size > 0


def test_failed_write_keeps_the_old_file(worked_example_dataset, write_file):
    def generate_chunks():
        yield worked_example_dataset.predict()
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write_file("out.tsv", "earlier results")

    with pytest.raises(GraphkitError, match=r"out\.tsv: No space left"):
        write_table(generate_chunks(), path)
    assert {file.name: file.read_text() for file in path.parent.iterdir()} == {
        "out.tsv": "earlier results"
    }
