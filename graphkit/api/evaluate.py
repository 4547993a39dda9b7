"""The public functions `evaluate` and `score`, which measure the accuracy of predictions.

`evaluate` fits graphkit's methods and tests them, and `score` tests a file of predictions. In a
*time split*, a dataset predicts the annotations that were made after it. The metrics are those of
CAFA, the community challenge in protein function prediction. A term's *information accretion* is
the information, in bits, that it adds to its parent terms.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from graphkit.api.dataset import Dataset, open_datasets
from graphkit.api.method_options import MethodOptions
from graphkit.api.types import (
    Aspects,
    Columns,
    Datasets,
    File,
    InputNames,
    Linkages,
    MethodNames,
    Scheduler,
    Split,
    StrPath,
    Tables,
    ZorchSettings,
)
from graphkit.api.validation import validate_arguments
from graphkit.errors import GraphkitError
from graphkit.evaluation import runner
from graphkit.evaluation.counts import compute_information_accretion
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.groups import SPLIT_STRATEGIES, assign_groups
from graphkit.evaluation.results import Evaluation
from graphkit.evaluation.scoring import score_predictions
from graphkit.formats.networks.string_db import STRING_SOURCE_PREFIX, parse_channel
from graphkit.formats.writers.tables import validate_table_output
from graphkit.loading import benchmark_files
from graphkit.methods import Settings, uses_sequences
from graphkit.methods.settings import METHOD_INPUTS, ScoredPairs
from graphkit.model.identifiers import get_equivalent_taxa
from graphkit.model.ontology import parse_aspects
from graphkit.prediction.cluster import configure_execution
from graphkit.prediction.decoys import build_decoy_queries
from graphkit.prediction.outputs import write_if_requested
from graphkit.prediction.reference_leakage import exclude_leaking_interologs
from graphkit.utils import filesystem
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import ProgressCallback, log
from graphkit.utils.text import parse_choice, split_options
lazy from graphkit.evaluation.summary_text import summarize_evaluation
lazy from graphkit.reports.evaluation import REPORT_FILES, write_report

_COMBINED_SCORE_PROBLEM = (
    "STRING's combined score, which is derived from the same pathways and papers as the ground "
    "truth."
)


@validate_arguments
def evaluate(
    datasets: Datasets,
    *,
    method: MethodNames | None = None,
    aspect: Aspects | None = None,
    use: InputNames | None = None,
    linkage: Linkages | None = None,
    zorch: ZorchSettings | None = None,
    folds: int | None = None,
    split: Split | None = None,
    truth: Tables | None = None,
    truth_ontology: File | None = None,
    columns: Columns | None = None,
    seed: int = 0,
    output: StrPath | None = None,
    scheduler: Scheduler | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Evaluate methods by cross-validation on the same seeded folds, or on a time split.

    Args:
        datasets: Datasets of one organism. The first one's annotations are the ground truth.
        method: Methods to evaluate. The default is `ensemble`, with `fs-average` if there is a
            network and `homologs` if there are sequences. `frequency` is always added.
        aspect: GO aspects to evaluate. The default is all three.
        use: Inputs that `ensemble` trains on. The default is all except `aspects`.
        linkage: For `gfl`: zorch, fs-weight, homology, a table of scored pairs, or a list of these.
        zorch: For `gfl`: any of core_decay, decay, exponent and threshold.
        folds: Number of cross-validation folds. The default is 10.
        split: The unit that is held out: single proteins (`random`), whole `species`, or each
            `cluster` of similar sequences.
        truth: Later annotations, for a time split instead of cross-validation. The test set is
            the proteins that had no term in an aspect.
        truth_ontology: The ontology release of `truth`. New terms count as their old ancestors.
        columns: Column roles of `truth`, as in `"protein=1,term=GO"`.
        seed: Seed for all random choices.
        output: Directory for the tables, the figures and `report.html`.
        scheduler: Address or client of a Dask cluster that runs the folds.
        jobs: Maximum number of local threads.
        progress: Callback that replaces the progress bars.

    Returns:
        The result tables. `summary` has each metric, such as `fmax`, with its confidence interval,
        by `dataset`, `method` and `aspect`. It also measures the terms that `predict` would list.

    Examples:
        >>> result = gk.evaluate("demo", method="fs-average", aspect="process", folds=4)
        >>> result.summary.method.tolist()
        ['fs-average', 'frequency']
    """
    if truth is None:
        _reject_time_split_options(truth_ontology, columns)
    else:
        _reject_cross_validation_options(folds, split)
    split_strategy = parse_choice(split or "random", SPLIT_STRATEGIES, "split")
    if output:
        input_files = truth, truth_ontology, linkage
        filesystem.validate_output(output, *input_files, file_patterns=REPORT_FILES)
    aspects = parse_aspects(aspect)
    opened_datasets = open_datasets(datasets)
    first_dataset = opened_datasets[0]
    summary = first_dataset.record.summary
    may_use_sequences = "sequence" in (split_options(use) or METHOD_INPUTS)
    methods = runner.select_methods(
        split_options(method),
        has_network=bool(summary["interactions"]),
        has_sequences=bool(summary["sequences"]) and may_use_sequences,
    )
    settings = first_dataset.settings(MethodOptions(use, seed, linkage, zorch), methods)
    validate_comparable_datasets(opened_datasets)
    _reject_combined_score_linkages(settings)

    first_proteome = first_dataset.interactome()
    test_annotations = None
    if truth is not None:
        test_annotations = benchmark_files.read_test_annotations(
            truth, truth_ontology, columns, first_dataset.record, first_proteome
        )
    ground_truth = test_annotations or first_proteome.annotations
    needs_sequences = any(uses_sequences(name, settings) for name in methods)
    build_decoys = partial(
        build_decoy_queries, aspects=aspects, seed=settings.seed, ground_truth=ground_truth
    )
    proteomes, decoys = {}, {}
    with configure_execution(jobs=jobs):
        for dataset in opened_datasets:
            if needs_sequences:
                # This adds the alignments, and the predictions of the dataset's references.
                proteomes[dataset.name] = dataset.learned_from(aspects, settings, ground_truth)
                if proteomes[dataset.name].sequences:
                    decoys[dataset.name] = dataset.run_on_latest_revision(build_decoys)
            else:
                # Folds of sequence clusters need the first dataset's alignments.
                is_clustered = split_strategy == "cluster" and dataset is first_dataset
                proteomes[dataset.name] = dataset.interactome(aligned=is_clustered)
    proteomes = {
        name: exclude_leaking_interologs(proteome, ground_truth)
        for name, proteome in proteomes.items()
    }

    groups = assign_groups(proteomes[first_dataset.name], split_strategy)
    if folds is None:
        folds = runner.choose_fold_count(split_strategy, groups)
    experiment = Experiment(proteomes, settings, folds, test_annotations, groups, needs_sequences)
    test_sets = runner.list_test_sets(experiment, aspects)
    with configure_execution(scheduler, jobs):
        evaluation = runner.evaluate_methods(experiment, methods, test_sets, decoys)

    log.info("%s", "\n".join(summarize_evaluation(evaluation).values()))
    if output:
        protocol = runner.describe_protocol(experiment, split_strategy, folds, seed)
        with filesystem.write_atomically(output) as directory:
            write_report(evaluation, protocol, directory)
        log.info("Wrote %s, with its tables and figures beside it.", Path(output) / "report.html")
    return evaluation


@validate_arguments
def score(
    predictions: Tables,
    truth: Tables,
    *,
    ontology: File,
    truth_ontology: File | None = None,
    columns: Columns | None = None,
    ia: File | None = None,
    output: StrPath | None = None,
) -> pd.DataFrame:
    """Score any tool's predictions with CAFA's metrics. This does not need Neo4j.

    Args:
        predictions: Rows of target, term and score.
        truth: The ground truth: a GAF, or a table of proteins and their terms.
        ontology: The Gene Ontology release that the predictions were made with.
        truth_ontology: The ontology release of `truth`. New terms count as their old ancestors.
        columns: Column roles of `truth`, as in `"protein=1,term=GO"`.
        ia: File of term weights. The default is the information accretion in `truth`.
        output: A .tsv, .csv, .xlsx, .parquet or .json file to write the result to.

    Returns:
        One row per `aspect` that has a true term, with its count of `proteins` and its metrics,
        such as `fmax`, `weighted_fmax`, `smin` and `coverage`.

    Examples:
        >>> demo.export("files")
        >>> _ = demo.predict(output="predicted.tsv", cafa=True)
        >>> truth, go = "files/annotations.tsv", "files/ontology.obo"
        >>> gk.score("predicted.tsv", truth, ontology=go).aspect.tolist()
        ['process', 'function', 'component']
    """
    validate_table_output(output, predictions, truth, ontology, truth_ontology, ia)
    gene_ontology = benchmark_files.read_ontology_file(ontology)
    target_ids, ground_truth = benchmark_files.read_ground_truth(
        truth, truth_ontology, gene_ontology, columns
    )
    if ia is None:
        term_weights = compute_information_accretion(ground_truth, gene_ontology)
    else:
        term_weights = benchmark_files.read_term_weights(ia, gene_ontology)
    prediction_rows = benchmark_files.read_prediction_files(predictions, target_ids, gene_ontology)
    metrics = score_predictions(gene_ontology, ground_truth, prediction_rows, term_weights)
    log.info(
        "Each aspect is scored over the proteins with a true term in it, without the roots. "
        "Term weights: %s.",
        "information accretion in the truth" if ia is None else f"from {format_option('ia')}",
    )
    return write_if_requested(metrics, output)


def validate_comparable_datasets(datasets: Sequence[Dataset], one_organism: bool = True) -> None:
    """Raise `GraphkitError` if an evaluation on `datasets` would be misleading.

    Args:
        datasets: The datasets. STRING's combined score leaks labels, so a network may contain it
            only if the user asked for that channel by name.
        one_organism: Require that all datasets are of the same species.
    """
    all_metadata = [dataset.record for dataset in datasets]
    taxa = [metadata.taxon for metadata in all_metadata if metadata.taxon]
    if one_organism and len(set(map(get_equivalent_taxa, taxa))) > 1:
        raise GraphkitError(
            f"These datasets are of different organisms: taxa {', '.join(map(str, taxa))}. "
            "Evaluate them one at a time."
        )
    for metadata in all_metadata:
        source_names = metadata.summary["sources"]["source"]
        requested_channels = [parse_channel(name) for name in metadata.options.get("channels", ())]
        has_combined_score = f"{STRING_SOURCE_PREFIX}combined" in source_names
        if has_combined_score and "combined" not in requested_channels:
            raise GraphkitError(
                f"Dataset '{metadata.name}' has {_COMBINED_SCORE_PROBLEM} Load a `links.detailed` "
                f"file, or accept the bias by loading with {format_option('channels', 'combined')}."
            )


def _reject_time_split_options(truth_ontology: File | None, columns: Columns | None) -> None:
    if truth_ontology is not None or columns:
        option = "columns" if truth_ontology is None else "truth-ontology"
        raise GraphkitError(
            f"{format_option(option)} has no effect without {format_option('truth')}."
        )


def _reject_cross_validation_options(folds: int | None, split: Split | None) -> None:
    if folds is not None or split:
        option = "split" if split else "folds"
        raise GraphkitError(
            f"{format_option(option)} and {format_option('truth')} are mutually exclusive."
        )


def _reject_combined_score_linkages(settings: Settings) -> None:
    """Raise `GraphkitError` if a linkage is STRING's combined score, which leaks labels."""
    for linkage in settings.linkages:
        if isinstance(linkage, ScoredPairs) and linkage.is_combined:
            raise GraphkitError(
                f"{format_option('linkage')} has {_COMBINED_SCORE_PROBLEM} Use a channel of a "
                "`links.detailed` file, as in FILE#coexpression, or accept the bias by writing "
                "FILE#combined."
            )
