"""Every command and its Python call, cold and warm, on the demo, on yeast and on human."""

import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import graphkit as gk
from benchmarks.measurement import measure_command, measure_seconds, publish_table
from benchmarks.real_data import load_dataset
from graphkit.store import cache

# The query, and the other end of its paths.
PROTEINS_BY_DATASET = {
    "demo": ("UNK1", "REP1"),
    "yeast": ("RAD52", "SEC4"),
    "human": ("BRCA2", "ATG5"),
}


def run_benchmarks():
    cells_by_label = defaultdict(dict)
    with tempfile.TemporaryDirectory() as directory:
        for name, proteins in PROTEINS_BY_DATASET.items():
            dataset = gk.demo() if name == "demo" else load_dataset(name)
            for label, *call in list_calls(dataset, *proteins, Path(directory)):
                cells_by_label[label][name] = time_call(dataset, *call)
    rows = [{"Command": label, **cells} for label, cells in cells_by_label.items()]
    publish_table("speed.md", "commands", rows)


def list_calls(dataset, protein, distant_protein, output_directory):
    """Return the label, command name, arguments and options of each call."""
    process = {"aspect": "process"}
    page_options = process | {"output": output_directory / "page.html"}
    gene_list = output_directory / "genes.txt"
    gene_list.write_text("\n".join(dataset.neighbors(protein).protein[:50]), encoding="utf-8")
    return [
        ("neighbors", "neighbors", [protein], {}),
        ("zorch", "zorch", [protein], {}),
        ("paths", "paths", [protein, distant_protein], {}),
        ("enrich", "enrich", [gene_list], {}),
        ("predict, one protein", "predict", [protein], process),
        ("predict, all", "predict", [], process),
        ("predict, all, fs-average", "predict", [], process | {"method": "fs-average"}),
        ("predict, one protein, gfl", "predict", [protein], process | {"method": "gfl"}),
        ("explain, as a page", "explain", [protein], page_options),
        ("candidates", "candidates", ["DNA repair"], {}),
        ("draw", "draw", [protein], {"output": output_directory / "figure.svg"}),
        ("draw, as a page", "draw", [protein], {"output": output_directory / "network.html"}),
        ("export", "export", [], {"output": output_directory / "network.graphml"}),
        ("evaluate, fs-average", "evaluate", [], process | {"method": "fs-average"}),
    ]


def time_call(dataset, command, arguments, options):
    """Return the times as a cold command, a warm command and a Python call, with peak memory."""
    cli_options = [f"--{option}={value}" for option, value in options.items()]
    cli_arguments = command, dataset.name, *arguments, *cli_options
    if dataset.name != "human":
        measure_command(*cli_arguments)  # Excludes compilation from the measurement.
    cache.delete_cache(dataset.record.revision)
    cold = measure_command(*cli_arguments)
    warm = measure_command(*cli_arguments)

    function = partial(gk.evaluate, dataset) if command == "evaluate" else getattr(dataset, command)
    if command not in ("evaluate", "export"):
        function(*arguments, **options)
    python_seconds = measure_seconds(partial(function, *arguments, **options), 1)
    return (
        f"{cold.seconds:.1f} / {warm.seconds:.1f} / {python_seconds:.2f} s, "
        f"{cold.peak_gigabytes:.2f} GB"
    )
