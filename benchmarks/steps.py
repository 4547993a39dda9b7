"""Single steps, each beside a baseline or another tool where there is one.

Each `time_*` generator yields rows of a label and a formatted measurement.
"""

import contextlib
import gzip
import io
import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import obonet
import pandas as pd
from goatools.anno.gaf_reader import GafReader
from goatools.anno.genetogo_reader import Gene2GoReader
from goatools.anno.gpad_reader import GpadReader
from goatools.obo_parser import GODag

import graphkit as gk
from benchmarks import baseline_loader
from benchmarks.measurement import measure_command, measure_process, measure_seconds, publish_table
from benchmarks.real_data import DATASETS, GO, SGD_2017, load_dataset
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.results import EvaluationBuilder
from graphkit.evidence.registry import fit_evidence
from graphkit.formats.annotations.eco import ECO_CODES
from graphkit.formats.core.options import ReadOptions
from graphkit.loading.parse import parse_files
from graphkit.methods import METHODS, Settings
from graphkit.methods.base import BATCH_SIZE
from graphkit.model import Cache, Queries
from graphkit.store import cache
from graphkit.utils.parallel import map_in_threads, split_batches

_CAFAEVAL_SCRIPT = (
    "import sys; from cafaeval.evaluation import cafa_eval; "
    "cafa_eval(*sys.argv[1:], no_orphans=True, n_cpu=0)"
)


def run_benchmarks():
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        (directory / "go.obo").write_bytes(gzip.decompress(GO.read_bytes()))
        rows = [
            *time_loading(),
            *time_all_proteins("yeast"),
            *time_all_proteins("human"),
            *time_single_protein(),
            *time_cross_validation(),
            *time_gfl(),
            *time_exploration(directory),
            *time_readers(directory),
            *time_scoring(directory),
        ]
    publish_table("speed.md", "steps", pd.DataFrame(rows, columns=["What", "Measured"]))


def time_loading():
    def time_in_empty_database(load_function, argument):
        baseline_loader.delete_nodes()
        for name in gk.datasets().name:
            gk.drop(name)
        return measure_seconds(partial(load_function, argument), 1)

    # Runs alternate, because the machine's speed varies. The minimum excludes the JVM's warm-up.
    rounds = [
        (
            time_in_empty_database(load_dataset, "yeast"),
            time_in_empty_database(baseline_loader.load_files, DATASETS["yeast"]),
        )
        for _ in range(3)
    ]
    yeast_seconds, baseline_seconds = np.min(rounds, axis=0)
    label = "loading yeast with its ontology, against obonet, pandas and `UNWIND ... MERGE`"
    yield label, format_speedup(yeast_seconds, baseline_seconds)
    human_seconds = time_in_empty_database(load_dataset, "human")
    yield "loading human, against yeast", format_ratio(human_seconds, yeast_seconds)


def time_all_proteins(name):
    proteome = load_dataset(name).interactome()
    product_seconds = get_product_seconds(proteome)
    label = f"{name}: averaging for all proteins, against the product"
    yield label, format_ratio(get_uncached_seconds(name, "fs-average", 5), product_seconds)

    model = METHODS["fs-average"].fit(proteome, "process")
    batches = split_batches(Queries.known(range(len(proteome.proteins))), BATCH_SIZE)
    scoring_seconds = measure_seconds(
        lambda: list(map_in_threads(lambda batch: model.predict(batch).terms, batches))
    )
    yield f"{name}: its scoring alone", format_ratio(scoring_seconds, product_seconds)
    yield f"{name}: its memory", format_peak_memory(name, "fs-average")

    label = f"{name}: fitting the ensemble and predicting all, against the product"
    yield label, format_ratio(get_uncached_seconds(name, "ensemble"), product_seconds)
    yield f"{name}: its memory", format_peak_memory(name, "ensemble")


def time_single_protein():
    for method in "ensemble", "fs-average":
        yield f"one protein from Python, {method}", format_query_latency("yeast", method)
        arguments = "predict", "yeast", "RAD52", "--method", method
        yield f"one protein as a command, {method}", format_command_latency(*arguments)
    yield "`--help`", format_command_latency("--help")


def time_cross_validation():
    def run_experiment():
        experiment = Experiment({"yeast": gk.open("yeast").interactome()}, Settings())
        return experiment, experiment.evaluate_method("yeast", METHODS["fs-average"], "process")

    def compute_metrics():
        builder = EvaluationBuilder(experiment.primary_proteome.network.degree, 0)
        builder.add_result("yeast", "", experiment.get_test_set("process"), counts)

    experiment, counts = run_experiment()
    metric_seconds = measure_seconds(compute_metrics)
    total_seconds = measure_seconds(run_experiment) + metric_seconds
    baseline_seconds = get_uncached_seconds("yeast", "fs-average", 5) + metric_seconds
    label = "ten folds of averaging with their metrics, against one prediction plus the metrics"
    yield label, format_ratio(total_seconds, baseline_seconds)


def time_gfl():
    name = load_dataset("yeast-2007").name
    ratio = format_ratio(
        get_uncached_seconds(name, "gfl", 1), get_uncached_seconds(name, "fs-average")
    )
    yield f"{name}: fitting GFL and predicting all, against averaging", ratio
    yield f"{name}: its memory", format_peak_memory(name, "gfl")
    yield "one more protein, GFL", format_query_latency(name, "gfl", aspect="process")


def time_exploration(directory):
    proteome = load_dataset("yeast-sequences").interactome()
    seconds = measure_seconds(lambda: fit_evidence(proteome, "process", ["sequence"], Cache()))
    ratio = format_ratio(seconds, get_product_seconds(proteome))
    yield "yeast's sequence features, against the product", ratio

    arguments = "explain", "yeast", "RAD52", "--output", directory / "page.html"
    yield "an explanation page, as a command", format_command_latency(*arguments)
    genes = gk.open("yeast").neighbors("PRP8").protein[:30]
    seconds = measure_seconds(lambda: gk.open("yeast").candidates(proteins=genes))
    yield "a gene list ranked, from Python", f"{seconds:.2f} s"


def time_readers(directory):
    obo = directory / "go.obo"
    gaf, gpad, gene2go = write_annotation_formats(directory)
    read_gene2go = partial(Gene2GoReader, taxids=[559292])
    for label, role, path, read_with_peer in [
        ("OBO, against obonet", "ontology", obo, obonet.read_obo),
        ("OBO, against goatools", "ontology", obo, partial(GODag, optional_attrs="relationship")),
        ("GAF, against goatools", "annotations", gaf, GafReader),
        ("GPAD, against goatools", "annotations", gpad, GpadReader),
        ("gene2go, against goatools", "annotations", gene2go, read_gene2go),
    ]:
        with contextlib.redirect_stdout(io.StringIO()):
            peer_seconds = measure_seconds(partial(read_with_peer, str(path)), 2)
        seconds = measure_seconds(partial(parse_files, role, path, ReadOptions()))
        yield f"reading {label}", format_speedup(seconds, peer_seconds)


def time_scoring(directory):
    """Compare with cafaeval on a CAFA-sized test set, and on a submission of all proteins."""
    yeast, obo, truth_file = gk.open("yeast"), directory / "go.obo", directory / "truth"
    subset_file, full_file = directory / "subset/predictions", directory / "full/predictions"

    def time_cafaeval(predictions_file):
        arguments = obo, predictions_file.parent, truth_file
        return measure_process("-c", _CAFAEVAL_SCRIPT, *arguments).seconds

    protein_ids = write_ground_truth(yeast.interactome(), 1000, truth_file)
    yeast.predict(protein_ids, cafa=True, output=subset_file, stream=True)
    arguments = "score", subset_file, truth_file, "--ontology", obo
    measure_command(*arguments)  # Excludes compilation from the measurement.
    speedup = format_speedup(measure_command(*arguments).seconds, time_cafaeval(subset_file))
    yield "the `score` command on 1,000 proteins, against cafaeval", speedup

    write_ground_truth(yeast.interactome(), 3000, truth_file)
    yeast.predict(cafa=True, output=full_file, stream=True)
    with full_file.open() as lines:
        row_count = sum(1 for _ in lines)
    seconds = measure_seconds(lambda: gk.score(full_file, truth_file, ontology=obo), 1)
    label = (
        f"scoring {row_count / 1e6:.1f} million predictions for 3,000 proteins, against cafaeval"
    )
    yield label, format_speedup(seconds, time_cafaeval(full_file))


def write_annotation_formats(directory):
    """Write yeast's annotations as GAF, GPAD and gene2go, and return the three paths."""
    lines = gzip.decompress(SGD_2017.read_bytes()).decode().splitlines()
    rows = [[*line.split("\t"), "", ""][:17] for line in lines if not line.startswith("!")]
    eco_by_code = {code: eco_id for eco_id, code in reversed(ECO_CODES.items())}
    eco_by_code |= {"IEA": "ECO:0000501", "ISS": "ECO:0000250"}
    gaf_lines, gpad_lines = ["!gaf-version: 2.1"], ["!gpa-version: 1.1"]
    gene2go_lines = ["#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory"]
    for row in rows:
        sgd_id, term, reference, code, date = row[1], row[4], row[5], row[6], row[13]
        gaf_lines.append("\t".join(row))
        gpad_lines.append(
            f"SGD\t{sgd_id}\tenables\t{term}\t{reference}\t{eco_by_code[code]}\t\t\t{date}\tSGD\t\t"
        )
        gene2go_lines.append(f"559292\t{int(sgd_id[1:])}\t{term}\t{code}\t-\tname\t1\tProcess")
    paths = [directory / name for name in ("a.gaf", "a.gpad", "gene2go")]
    for path, file_lines in zip(paths, (gaf_lines, gpad_lines, gene2go_lines), strict=True):
        path.write_text("\n".join(file_lines) + "\n")
    return paths


def write_ground_truth(proteome, protein_count, path):
    """Write the experimental terms of the first `protein_count` proteins, and return their ids."""
    annotations = proteome.annotations
    rows = annotations.rows[annotations.match_evidence(annotations.training_codes)]
    rows = rows[rows.protein.isin(rows.protein.unique()[:protein_count])]
    truth = pd.DataFrame(
        {
            "protein": proteome.proteins.table.id.array[rows.protein],
            "term": proteome.ontology.terms.id.array[rows.term],
        }
    )
    truth.to_csv(path, sep="\t", header=False, index=False)
    return truth.protein.unique()


def get_product_seconds(proteome):
    """Return the time of scipy's sparse product of the adjacency matrix with itself."""
    adjacency = proteome.network.build_matrix(np.ones(len(proteome.network.a)))
    return measure_seconds(lambda: adjacency @ adjacency, 5)


def get_uncached_seconds(name, method, repeats=3):
    """Return the median time to predict all proteins, including the fit and reading from Neo4j."""
    durations = []
    for _ in range(1 + repeats):  # The first run compiles the kernels and is not counted.
        delete_models(name)
        durations.append(
            measure_seconds(lambda: gk.open(name).predict(method=method, aspect="process"), 1)
        )
    return statistics.median(durations[1:])


def delete_models(name):
    """Clear a dataset's cache, except for its proteins and their terms."""
    cache.delete_cache(gk.open(name).record.revision)
    _ = gk.open(name).proteins


def format_peak_memory(name, method):
    delete_models(name)
    script = (
        f"import graphkit; graphkit.open('{name}').predict(method='{method}', aspect='process')"
    )
    return f"{measure_process('-c', script).peak_gigabytes:.2f} GB"


def format_query_latency(name, method, aspect=None):
    """Return the median time to predict one protein with a fitted model."""
    dataset = gk.open(name)
    predict = partial(dataset.predict, method=method, aspect=aspect)
    predict(dataset.proteins.id[:20])
    protein_ids = dataset.proteins.id.sample(25, random_state=0)
    durations = [measure_seconds(partial(predict, protein_id), 1) for protein_id in protein_ids]
    return f"{statistics.median(durations):.2f} s"


def format_command_latency(*arguments):
    return f"{statistics.median(measure_command(*arguments).seconds for _ in range(5)):.2f} s"


def format_ratio(seconds, baseline_seconds):
    return f"{seconds / baseline_seconds:.2f} x ({seconds:.2f} s against {baseline_seconds:.2f} s)"


def format_speedup(seconds, peer_seconds):
    return f"{peer_seconds / seconds:.2f} x as fast ({seconds:.2f} s against {peer_seconds:.2f} s)"
