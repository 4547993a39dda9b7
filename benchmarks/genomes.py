"""`annotate` on Pyrodigal's E. coli: each interface, the report, and the tutorial's figure."""

import resource
import shutil
import tempfile
from functools import partial
from pathlib import Path

import graphkit as gk
from benchmarks import aligners
from benchmarks.measurement import DOCS_DIRECTORY, measure_command, measure_seconds, publish_table
from benchmarks.pages import open_app, time_request
from benchmarks.real_data import DATA_DIRECTORY
from benchmarks.swissprot_releases import load_2023
from graphkit.app.views.sequence import MAX_SEQUENCE_COUNT

GENOMES = DATA_DIRECTORY / "genomes"
PROTEINS = GENOMES / "pyrodigal.faa.gz"


def run_benchmarks():
    measure_interfaces()
    measure_report()


def measure_interfaces():
    """Time one sequence and the app's largest input, after a first call of each interface."""
    reference = load_2023()
    records = list(aligners.read_fasta(PROTEINS).items())
    rows = []
    with tempfile.TemporaryDirectory() as directory, open_app(reference) as client:
        fasta_file = Path(directory) / "queries.fa"

        def request_page():
            response = client.post("sequence", data={"text": fasta_file.read_text()})
            time_request(client, response.next_request.url)

        annotate = partial(gk.annotate, fasta_file, reference=reference)
        run_command = partial(
            measure_command, "annotate", fasta_file, "--reference", reference.name
        )
        function_by_label = {
            "Command": run_command,
            "Command, `--per-protein`": partial(run_command, "--per-protein"),
            "Python": annotate,
            "Python, `per_protein`": partial(annotate, per_protein=True),
            "App": request_page,
        }
        aligners.write_fasta(dict(records[:1]), fasta_file)
        for function in function_by_label.values():
            function()
        for batch in records[1:2], records[2 : 2 + MAX_SEQUENCE_COUNT]:
            aligners.write_fasta(dict(batch), fasta_file)
            row = {"Sequences": len(batch)}
            for label, function in function_by_label.items():
                row[label] = f"{measure_seconds(function, 1):.1f} s"
            rows.append(row)
    publish_table("speed.md", "annotate-interfaces", rows)


def measure_report():
    reference = load_2023().name
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        measure_command("annotate", GENOMES / "braker.aa.gz", "--reference", reference)  # fits it
        report = ["--per-protein", "--report", directory / "report"]
        options_by_label = {
            "None": ["--output", directory / "terms.tsv"],
            "`--per-protein --report`": report,
            "`--per-protein --report --gff`": [*report, "--gff", GENOMES / "pyrodigal.gff3.gz"],
        }
        usages = [measure_annotate(reference, options) for options in options_by_label.values()]
        shutil.copy(directory / "report/go-slim.png", DOCS_DIRECTORY / "images")
    plain_seconds, _ = usages[0]
    rows = [
        {
            "Options": label,
            "CPU time": f"{seconds:.1f} s",
            "Ratio": f"{seconds / plain_seconds:.2f}",
            "Memory": f"{gigabytes:.1f} GB",
        }
        for label, (seconds, gigabytes) in zip(options_by_label, usages, strict=True)
    ]
    publish_table("speed.md", "genome", rows)


def measure_annotate(reference, options):
    """Return the CPU seconds and the peak gigabytes of one run."""
    start = get_child_cpu_seconds()
    usage = measure_command("annotate", PROTEINS, "--reference", reference, *options)
    return get_child_cpu_seconds() - start, usage.peak_gigabytes


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
