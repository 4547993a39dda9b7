"""The default `annotate` in an empty home, with a full-size reference served on loopback."""

import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.installation import Installation
from benchmarks.measurement import get_server_memory, publish_table
from benchmarks.real_data import CANDIDA
from benchmarks.swissprot_mirror import build_mirror

_POLL_SECONDS = 0.5


def run_benchmarks():
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name).resolve()
        build_mirror(directory / "mirror")
        handler = partial(SimpleHTTPRequestHandler, directory=directory / "mirror")
        installation = Installation(directory / "installation")
        with (
            ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
            installation.use_new_home("first"),
        ):
            threading.Thread(target=server.serve_forever, daemon=True).start()
            mirror_url = f"http://127.0.0.1:{server.server_port}"
            installation.environment["GRAPHKIT_DATA_MIRROR"] = mirror_url
            labels = "The first run", "A later run"
            rows = [{"Run": label} | time_annotate(installation) for label in labels]
            server.shutdown()
    publish_table("speed.md", "first-annotation", rows)


def time_annotate(installation):
    """Return the command's time, and the peak resident memory of it and of its Neo4j server."""
    directory = installation.directory
    output = directory / "terms.tsv"
    command = [installation.program, "annotate", CANDIDA, "--output", output]
    samples = []
    start = time.perf_counter()
    with psutil.Popen(command, env=installation.environment) as process:
        while process.poll() is None:
            client_bytes, server_bytes = process.memory_info().rss, get_server_memory(directory)
            samples.append((client_bytes, server_bytes, client_bytes + server_bytes))
            time.sleep(_POLL_SECONDS)
    seconds = time.perf_counter() - start
    assert process.returncode == 0
    peaks = pd.DataFrame(samples, columns=["graphkit's memory", "Neo4j's", "Both at once"]).max()
    return {
        "Time": f"{seconds:.0f} s",
        **{column: f"{peak / 1e9:.1f} GB" for column, peak in peaks.items()},
        "Proteins with terms": f"{pd.read_csv(output, sep='\t').protein.nunique():,}",
    }
