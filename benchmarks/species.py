"""Transfer from other species: accuracy and speed, beside the aligners' votes."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

import graphkit as gk
from benchmarks import aligners
from benchmarks import swissprot_releases as releases
from benchmarks.measurement import (
    format_interval,
    measure_command,
    measure_seconds,
    publish_table,
)
from benchmarks.real_data import (
    CAFA3,
    CANDIDA,
    DATA_DIRECTORY,
    DATASETS,
    GO_2025,
    GO_2026,
    POMBE,
    SWISSPROT_2023,
    load_dataset,
)
from graphkit.evidence.alignment.search import search_sequences
from graphkit.loading.language_model import run_language_model
from graphkit.model import ASPECTS, Sequences
from graphkit.model.ontology import PROTEIN_BINDING

DIAMOND = next(iter(aligners.COMMANDS_BY_ALIGNER))
SAMPLE_SIZE = 1000
SPEED_RUN_COUNT = 3
# The dataset name and the arguments of `evaluate` for each time split.
TIME_SPLITS = {
    "yeast, 2017 to 2025": (
        "yeast-2017",
        {"truth": DATA_DIRECTORY / "yeast/sgd-2025-01.gaf.gz", "truth_ontology": GO_2026},
    ),
    "fly, 2017 to 2025": (
        "fly-2017",
        {"truth": DATA_DIRECTORY / "fly/fb-2025-02.gaf.gz", "truth_ontology": GO_2026},
    ),
}
_LABEL_BY_METRIC = {
    "fmax": "Fmax",
    "weighted_fmax": "Weighted Fmax",
    "calibration_error": "Calibration error",
}


def run_benchmarks():
    measure_recent()
    measure_cafa3()
    measure_cafa3_inputs()
    measure_held_out_species()
    measure_inferred_terms()
    measure_with_networks()
    measure_domains()
    measure_language_models()
    measure_speed()


def measure_cafa3():
    reference = load_dataset("cafa3").interactome()
    queries, truth = read_cafa3_test_set()
    queries_by_id = strip_descriptions(queries)
    gk.annotate(dict(islice(queries_by_id.items(), 1)), reference="cafa3")  # Fits the reference.
    rows = []
    for label, sequences in ("graphkit", queries), ("graphkit, species not given", queries_by_id):
        start = time.perf_counter()
        predictions = annotate_sequences(sequences, "cafa3")
        seconds = time.perf_counter() - start
        metrics = score_predictions(predictions, truth)
        rows.append({"Tool": label, **format_metrics(metrics), "Time": f"{seconds:.0f} s"})
    for aligner in aligners.COMMANDS_BY_ALIGNER:
        hits, seconds = aligners.run_aligner(aligner, queries_by_id, reference)
        metrics = score_best_vote(hits, reference, truth)
        rows.append({"Tool": aligner, **format_metrics(metrics), "Time": f"{seconds:.0f} s"})
    publish_table("results.md", "cafa3", rows)


def measure_cafa3_inputs():
    """Add the InterPro domains of 2023 on both sides, and then a language model."""
    queries, truth = read_cafa3_test_set()
    domains = pd.read_table(SWISSPROT_2023 / "domains.tsv.gz")
    targets = pd.read_table(CAFA3 / "test_proteins.tsv.gz")
    target_domains = targets.merge(domains, on="accession")[["target", "interpro"]]
    target_domains = target_domains[target_domains.target.isin(truth.target)]
    rows = []
    for label, model in ("Domains", None), ("Domains and ESM-2 8M", "facebook/esm2_t6_8M_UR50D"):
        files = DATASETS["cafa3"] | {"domains": domains, "language_model": model}
        dataset = gk.load("cafa3-esm" if model else "cafa3-domains", **files)
        predictions = annotate_sequences(queries, dataset, domains=target_domains)
        rows.append({"Added": label, **format_metrics(score_predictions(predictions, truth))})
    publish_table("results.md", "cafa3-inputs", rows)


def measure_recent():
    """Predict the proteins that were first studied from 2023 to 2025, with Swiss-Prot of 2023."""
    dataset = releases.load_2023()
    records, truth = releases.select_2025_test_set()
    queries, reference = releases.to_queries(records), dataset.interactome()
    metrics = score_predictions(annotate_sequences(queries, dataset), truth, GO_2025)
    rows = [{"Tool": "graphkit", "Proteins": format_counts(metrics), **format_metrics(metrics)}]
    hits, _ = aligners.run_aligner(DIAMOND, strip_descriptions(queries), reference)
    all_codes = replace(reference, annotations=reference.annotations.with_all_codes())
    for label, voters in ("experimental terms", reference), ("all terms", all_codes):
        metrics = score_best_vote(hits, voters, truth, GO_2025)
        row = {"Tool": f"{DIAMOND}, {label}", "Proteins": format_counts(metrics)}
        rows.append(row | format_metrics(metrics))
    publish_table("results.md", "recent", rows)


def measure_held_out_species():
    dataset, sequences_by_species = load_reference_without("cafa3-without", releases.HELD_OUT_TAXA)
    reference = dataset.interactome()
    rows = []
    for species, sequences in sequences_by_species.items():
        queries, truth = sample_test_set(sequences)
        metrics = score_predictions(annotate_sequences(queries, dataset), truth)
        hits, _ = aligners.run_aligner(DIAMOND, strip_descriptions(queries), reference)
        diamond_fmax = format_by_aspect(score_best_vote(hits, reference, truth).fmax)
        rows.append({"Species": species, **format_metrics(metrics), "DIAMOND's Fmax": diamond_fmax})
    publish_table("results.md", "left-out", rows)


def measure_inferred_terms():
    """Measure what a query's own InterPro2GO terms add, with worm held out.

    Unlike most databases, WormBase keeps inferred terms that experiments have since confirmed.
    """
    dataset, sequences_by_species = load_reference_without("cafa3-without-worm", {"worm": 6239})
    queries, truth = sample_test_set(sequences_by_species["worm"])
    gaf = pd.read_table(DATASETS["worm"]["annotations"], names=range(17), comment="!", dtype=str)
    gaf = gaf.rename(columns={2: "symbol", 4: "term", 6: "evidence", 7: "with_from"})
    gaf = gaf[(gaf.evidence == "IEA") & gaf.with_from.str.contains("InterPro:")]
    id_by_symbol = {header.partition(" GN=")[2]: header.split()[0] for header in queries}
    inferred = gaf.assign(protein=gaf.symbol.map(id_by_symbol))[["protein", "term", "evidence"]]
    inferred = inferred.dropna()
    predictions_by_label = {
        "InterPro2GO's terms alone": inferred.assign(score=1),
        "graphkit": annotate_sequences(queries, dataset),
        "graphkit, given those terms": annotate_sequences(queries, dataset, annotations=inferred),
    }
    rows = [
        {"From": label, "Fmax": format_by_aspect(score_predictions(predictions, truth).fmax)}
        for label, predictions in predictions_by_label.items()
    ]
    publish_table("results.md", "inferred", rows)


def measure_with_networks():
    splits = TIME_SPLITS | {"rat, ten folds": ("rat-sequences", {})}
    rows = []
    for label, (name, split_options) in splits.items():
        extended = load_with_reference(name)
        evaluation = gk.evaluate([name, extended], method=["ensemble", "homologs"], **split_options)
        for aspect, summary in evaluation.summary.groupby("aspect", sort=False):
            summary = summary.set_index(["dataset", "method"])
            ensemble = summary.loc[extended.name, "ensemble"]
            interval = format_interval(ensemble.fmax, ensemble.fmax_low, ensemble.fmax_high)
            rows.append(
                {
                    "Dataset": label,
                    "Aspect": aspect,
                    "Proteins": f"{ensemble.proteins:,}",
                    "With the reference": interval,
                    "Without": summary.fmax[name, "ensemble"],
                    "Homologs' vote": summary.fmax[extended.name, "homologs"],
                    "Frequency": summary.fmax[name, "frequency"],
                    "Calibration error": ensemble.calibration_error,
                }
            )
    publish_table("results.md", "with-networks", rows)


def measure_domains():
    dataset = load_dataset("pombe")
    domains_file = POMBE.with_name("pombase-domains-2025-09.tsv.gz")
    extended = gk.load("pombe-domains", from_=dataset, domains=domains_file)
    summary = gk.evaluate([dataset, extended], method="ensemble").summary
    summary = summary.query("method == 'ensemble'").set_index(["dataset", "aspect"])
    rows = [
        {"Inputs": "sequences", **format_metrics(summary.loc[dataset.name])},
        {"Inputs": "sequences and domains", **format_metrics(summary.loc[extended.name])},
    ]
    publish_table("results.md", "domains", rows)


def measure_language_models():
    """Evaluate ESM-2 on pombe's proteins that have a function. Larger models are only timed."""
    proteome = load_dataset("pombe").interactome()
    indices = np.flatnonzero(proteome.annotations.get_labels("function").is_annotated)
    sequences = proteome.sequences[indices].to_strings()
    sequence_by_id = dict(zip(proteome.proteins.table.id[indices], sequences, strict=True))
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        fasta_file = aligners.write_fasta(sequence_by_id, f"{directory}/p.fa")
        files = DATASETS["pombe"] | {"sequences": fasta_file}
        for variant in "none", "t6_8M", "t12_35M", "t30_150M", "t33_650M":
            row = {"ESM-2": variant}
            model = None if variant == "none" else f"facebook/esm2_{variant}_UR50D"
            if model:
                seconds = time_embedding(model, sequence_by_id.values())
                row["Minutes for 6,000 proteins"] = f"{seconds * 6000 / 60:.0f}"
            if variant in ("none", "t6_8M", "t12_35M"):
                dataset = gk.load(f"pombe-{variant}", **files, language_model=model)
                summary = gk.evaluate(dataset, method="ensemble", folds=5).summary
                summary = summary.query("method == 'ensemble'").set_index("aspect")
                row["Fmax"] = format_by_aspect(summary.fmax)
            rows.append(row)
    publish_table("results.md", "language-models", pd.DataFrame(rows).fillna(""))


def measure_speed():
    """Time `annotate` of Candida with a fitted reference, and the aligners' searches in it."""
    candida, dataset = aligners.read_fasta(CANDIDA), load_dataset("cafa3")
    reference = dataset.interactome()
    annotate = partial(measure_command, "annotate", CANDIDA, "--reference", dataset.name)
    annotate()  # Fits the reference.
    # The two alternate, because the machine's speed drifts.
    runs = [
        (annotate().seconds, aligners.run_aligner(DIAMOND, candida, reference)[1])
        for _ in range(SPEED_RUN_COUNT)
    ]
    annotate_seconds, diamond_seconds = np.median(runs, axis=0)
    cells = {
        "`annotate`": f"{annotate_seconds:.1f} s",
        f"{DIAMOND}'s search alone": f"{diamond_seconds:.1f} s",
    }
    for aligner in "DIAMOND", "MMseqs2":
        _, seconds = aligners.run_aligner(aligner, candida, reference)
        cells[f"{aligner}'s search alone"] = f"{seconds:.1f} s"

    queries = Sequences.from_strings(candida.values())
    for label, targets in (
        ("Our search alone", reference.sequences),
        ("In ten times as many", add_mutated_copies(reference.sequences, 9)),
    ):
        seconds = measure_seconds(partial(search_sequences, queries, targets, 60), 1)
        cells[label] = f"{seconds:.1f} s"
    publish_table("speed.md", "annotate", {"What": list(cells), "Measured": list(cells.values())})


def read_cafa3_test_set():
    """Return the sequences by header, and the terms, of the targets with no earlier knowledge."""
    truth = pd.read_table(CAFA3 / "test_truth_leaf.tsv.gz").query("type == 'NK'")
    records = releases.read_records(CAFA3 / "test_sequences.fasta.gz")
    queries = releases.to_sequence_dict(records[records.index.isin(truth.target)])
    return queries, truth[["target", "term"]]


def load_with_reference(name):
    return gk.load(f"{name}-reference", from_=load_dataset(name), reference=load_dataset("cafa3"))


def load_reference_without(name, taxon_by_species):
    """Load CAFA3's training set without the terms of some species, and return their sequences."""
    records = releases.read_records(DATASETS["cafa3"]["sequences"])
    sequences_by_species = {
        species: releases.to_sequence_dict(records[records.taxon == taxon])
        for species, taxon in taxon_by_species.items()
    }
    # Other strains of E. coli would leak its labels.
    is_held_out = records.taxon.isin(taxon_by_species.values()) | records.header.str.contains(
        "_ECO"
    )
    terms = pd.read_table(DATASETS["cafa3"]["annotations"])
    terms = terms[~terms.accession.isin(records.index[is_held_out])]
    return gk.load(name, **DATASETS["cafa3"] | {"annotations": terms}), sequences_by_species


def sample_test_set(sequence_by_header):
    """Return a random sample of the sequences, and their experimental terms."""
    headers = np.random.default_rng(0).permutation(list(sequence_by_header))[:SAMPLE_SIZE]
    terms = pd.read_table(DATASETS["cafa3"]["annotations"], usecols=["accession", "term"])
    is_sampled = terms.accession.isin([header.split()[0] for header in headers])
    queries = {header: sequence_by_header[header] for header in headers}
    return queries, terms[is_sampled & (terms.term != PROTEIN_BINDING)]


def strip_descriptions(sequence_by_header):
    return {header.split()[0]: sequence for header, sequence in sequence_by_header.items()}


def annotate_sequences(sequence_by_header, reference, **options):
    """Return all scores. The sequences go through a FASTA file, so headers give their species."""
    with tempfile.TemporaryDirectory() as directory:
        fasta_file = aligners.write_fasta(sequence_by_header, f"{directory}/queries.fa")
        output = f"{directory}/out.tsv"
        gk.annotate(fasta_file, reference=reference, output=output, cafa=True, **options)
        return pd.read_table(output, names=["protein", "term", "score"])


def score_predictions(predictions, truth, ontology=DATASETS["cafa3"]["ontology"]):
    table = predictions[["protein", "term", "score"]]
    return gk.score(table, truth, ontology=ontology).set_index("aspect")


def score_best_vote(hits, reference, truth, ontology=DATASETS["cafa3"]["ontology"]):
    """Return each aspect's metrics for the vote settings that are best on the test set itself."""
    metrics = pd.concat(
        score_predictions(aligners.predict_by_vote(hits, reference, *settings), truth, ontology)
        for settings in aligners.VOTE_SETTINGS
    )
    return metrics.sort_values("fmax").groupby("aspect").last()


def time_embedding(model, sequences):
    """Return the seconds per sequence of up to 400 residues, excluding the model's start-up."""
    sample = [sequence[:400] for sequence in islice(sequences, 13)]
    run_language_model(sample[:1], model, "cpu")
    startup_seconds = measure_seconds(partial(run_language_model, sample[:1], model, "cpu"), 1)
    total_seconds = measure_seconds(partial(run_language_model, sample, model, "cpu"), 1)
    return (total_seconds - startup_seconds) / (len(sample) - 1)


def add_mutated_copies(sequences, copy_count):
    """Append synthetic homologs, each with a third of its residues replaced."""
    rng, letters = np.random.default_rng(0), sequences.letters
    copies = [
        np.where(rng.random(len(letters)) < 1 / 3, rng.permutation(letters), letters)
        for _ in range(copy_count)
    ]
    lengths = np.tile(sequences.lengths, copy_count + 1)
    return Sequences(np.concatenate([letters, *copies]), np.r_[0, np.cumsum(lengths)])


def format_by_aspect(values):
    return " / ".join(f"{values[aspect]:.3f}" for aspect in ASPECTS if aspect in values)


def format_counts(metrics):
    return " / ".join(f"{metrics.proteins[aspect]:,}" for aspect in ASPECTS)


def format_metrics(metrics):
    return {label: format_by_aspect(metrics[name]) for name, label in _LABEL_BY_METRIC.items()}
