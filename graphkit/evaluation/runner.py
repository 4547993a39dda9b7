"""Running an experiment for every combination of dataset, method and aspect.

These are the steps of `graphkit evaluate`. An `Experiment` defines the train-test split: either
cross-validation folds, or a time split that tests against later annotations (`test_annotations`).
A test set (`HoldoutSet`) has the test proteins and their true terms in one GO aspect.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import product

from graphkit.errors import GraphkitError
from graphkit.evaluation.experiment import Experiment, HoldoutSet
from graphkit.evaluation.results import Evaluation, EvaluationBuilder
from graphkit.methods import CONTROL_METHOD, DEFAULT_METHOD, METHODS, parse_method_name
from graphkit.model import Queries
from graphkit.utils.arrays import Indices
from graphkit.utils.progress import show_progress

DEFAULT_FOLD_COUNT = 10


def select_methods(
    requested_names: Collection[str], *, has_network: bool, has_sequences: bool
) -> list[str]:
    """Return the distinct names of the methods to evaluate, including the control method.

    The control scores terms by their frequency alone, so any useful method must outperform it.

    Args:
        requested_names: The user's choice. If it is empty, the default method is evaluated with
            each default baseline whose requirements are met.
        has_network: Whether the dataset has interactions.
        has_sequences: Whether the dataset has sequences that the methods may use.
    """
    names = [parse_method_name(name) for name in requested_names]
    if not names:
        names = [DEFAULT_METHOD] + [
            name
            for name, method in METHODS.items()
            if method.is_default_baseline
            and (has_network or not method.requires_network)
            and (has_sequences or not method.requires_sequences)
        ]
    return list(dict.fromkeys([*names, CONTROL_METHOD]))


def choose_fold_count(split: str, groups: Indices) -> int:
    """Return the default fold count. A split by species has at most one fold per species.

    Args:
        split: "random", "species" or "cluster".
        groups: Each protein's group label, which is its species in a split by species.

    Examples:
        >>> groups = np.array([0, 0, 1, 2])
        >>> choose_fold_count("species", groups), choose_fold_count("random", groups)
        (3, 10)
    """
    if split == "species":
        return min(DEFAULT_FOLD_COUNT, len(set(groups)))
    return DEFAULT_FOLD_COUNT


def list_test_sets(experiment: Experiment, aspects: Sequence[str]) -> list[HoldoutSet]:
    """Return the non-empty test sets of `aspects`, or raise `GraphkitError` if there is none."""
    test_sets = [experiment.get_test_set(aspect) for aspect in aspects]
    test_sets = [test_set for test_set in test_sets if len(test_set.proteins)]
    if test_sets:
        return test_sets
    if experiment.test_annotations:
        condition = "gains its first term in the later file"
    else:
        condition = "has a term to hold out"
    raise GraphkitError(
        f"No protein with a partner or a sequence {condition} in {' or '.join(aspects)}."
    )


def evaluate_methods(
    experiment: Experiment,
    method_names: Sequence[str],
    test_sets: Sequence[HoldoutSet],
    decoys: Mapping[str, Queries],
) -> Evaluation:
    """Evaluate each method on each of the experiment's datasets, for each test set.

    Args:
        experiment: The datasets and their folds or time split.
        method_names: Keys of `METHODS`.
        test_sets: One per aspect.
        decoys: The decoys of each dataset that has any, by its name.

    Returns:
        The tables of metrics, with one summary row for each dataset, method and aspect.
    """
    degrees = experiment.primary_proteome.network.degree
    builder = EvaluationBuilder(degrees, experiment.settings.seed, experiment.has_evidence)
    runs = list(product(test_sets, experiment.datasets, method_names))
    with show_progress(f"Evaluating {', '.join(method_names)}") as update_progress:
        for run_count, (test_set, dataset_name, method_name) in enumerate(runs, start=1):
            counts, list_counts = experiment.evaluate_method_with_lists(
                dataset_name, METHODS[method_name], test_set.aspect, decoys.get(dataset_name)
            )
            builder.add_result(dataset_name, method_name, test_set, counts, list_counts)
            update_progress(run_count, len(runs))
    return builder.build()


def describe_protocol(experiment: Experiment, split: str, fold_count: int, seed: int) -> str:
    """Return a paragraph for the report on how the test set and the term weights were chosen."""
    if experiment.test_annotations:
        return (
            "Time split: the test set is the proteins that had no term in an aspect, and have one "
            "in the later file. Term weights are the information accretion in the later file."
        )
    grouping = "" if split == "random" else f" by {split}"
    if experiment.settings.uses_other_aspects:
        removed_aspects = "only the evaluated aspect"
    else:
        removed_aspects = "all three aspects"
    first_dataset_name = next(iter(experiment.datasets))
    return (
        f"{fold_count}-fold cross-validation{grouping} with seed {seed}: a held-out protein loses "
        f"{removed_aspects}, and every model is refitted without it. Cross-validation is "
        "optimistically biased for every method: it holds out well-studied proteins, whose "
        "interactions often come from the same papers as their terms. For unstudied proteins, "
        "expect lower accuracy, and run a time split. Term weights are the information accretion "
        f"in the annotations of {first_dataset_name}."
    )
