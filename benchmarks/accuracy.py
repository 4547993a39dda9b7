"""The default method's accuracy on every dataset, and what each of its inputs adds."""

import pandas as pd

import graphkit as gk
from benchmarks.measurement import format_interval, publish_table
from benchmarks.real_data import ORGANISMS, PROFILES, SGD_2017, load_dataset


def run_benchmarks():
    measure_organisms()
    measure_inputs()


def measure_organisms():
    rows = []
    for name in [*ORGANISMS, "yeast-string"]:
        rows += format_rows(gk.evaluate(load_dataset(name)), Dataset=name)
    publish_table("results.md", "organisms", rows)


def measure_inputs():
    for table_name, dataset_name, split_options in (
        ("folds", "yeast-sequences", {}),
        ("later", "yeast-2011-sequences", {"truth": SGD_2017}),
    ):
        rows = []
        for label, dataset, use in iterate_input_variants(dataset_name):
            aspect = None if split_options or "(default)" in label else "process"
            evaluation = gk.evaluate(dataset, use=use, aspect=aspect, **split_options)
            rows += format_rows(evaluation, Inputs=label)
        table = pd.DataFrame(rows).sort_values("Aspect", ascending=False, kind="stable")
        publish_table("results.md", table_name, table)


def format_rows(evaluation, **leading_columns):
    """Yield one table row per aspect."""
    differences = evaluation.differences.query(
        "measure == 'fmax' and method == 'ensemble' and other_method == 'fs-average'"
    )
    for aspect, summary in evaluation.summary.groupby("aspect", sort=False):
        summary = summary.set_index("method")
        ensemble = summary.loc["ensemble"]
        gain = differences[differences.aspect == aspect].iloc[0]
        yield leading_columns | {
            "Aspect": aspect,
            "Proteins": f"{ensemble.proteins:,}",
            "Fmax": format_interval(ensemble.fmax, ensemble.fmax_low, ensemble.fmax_high),
            "Over averaging": format_interval(gain.difference, gain.low, gain.high, "+"),
            "Frequency": summary.fmax["frequency"],
            "Weighted Fmax": ensemble.weighted_fmax,
            "ROC": ensemble.roc,
            "Averaging's ROC": summary.roc["fs-average"],
            "Calibration error": ensemble.calibration_error,
        }


def iterate_input_variants(name):
    """Yield the label, the dataset and the `use` argument of each combination of inputs."""
    dataset = load_dataset(name)
    # A single insignificant hit replaces the alignments, so that only composition remains.
    query_id, target_id = dataset.proteins.id[dataset.proteins.mapping == "joined"][:2]
    hits = pd.DataFrame({"qseqid": [query_id], "sseqid": [target_id], "evalue": [10]})
    unaligned = gk.load(f"{name}-unaligned", from_=dataset, homology=hits, replace=True)
    yield "network", dataset, "network"
    yield "+ composition", unaligned, "network,sequence"
    yield "+ composition, alignment (default)", dataset, "network,sequence"
    if "2011" not in name:  # The profiles were published in 2016.
        profiled = gk.load(f"{name}-profiles", from_=dataset, associations=PROFILES, replace=True)
        yield "network + genetic profiles", profiled, "network,associations"
        yield "default + genetic profiles", profiled, "network,sequence,associations"
    yield "default + other aspects", dataset, "network,sequence,aspects"
