"""Properties of the whole public API: documentation, option names, progress and thread safety."""

import ast
import doctest
import inspect
import re
import typing
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import threadpoolctl

import graphkit as gk
from graphkit.api import types
from graphkit.api.validation import find_converter
from graphkit.errors import GraphkitError
from graphkit.evaluation.groups import SPLIT_STRATEGIES
from graphkit.methods.ensemble import Ensemble
from graphkit.methods.settings import METHOD_INPUTS
from graphkit.model import ASPECTS
from graphkit.utils import directories
from tests.support import synthetic_data
from tests.support.loading import load_in_memory

PUBLIC_FUNCTIONS = {
    name: getattr(gk, name) for name in gk.__all__ if inspect.isfunction(getattr(gk, name))
} | {
    f"Dataset.{name}": method
    for name, method in vars(gk.Dataset).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
# Files and third-party objects, which are validated by the code that uses them.
UNCONVERTED_PARAMETERS = {
    *("self", "ax", "scheduler", "linkage", "network", "annotations", "ontology", "ids"),
    *("sequences", "homology", "embeddings", "reference", "interpro", "predictions", "truth"),
    *(
        "truth_ontology",
        "ia",
        "associations",
        "partners",
        "taxonomy",
        "domains",
        "complexes",
        "enzymes",
        "file",
    ),
    "profiles",
}


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_has_typed_and_documented_parameters(name):
    signature = inspect.signature(PUBLIC_FUNCTIONS[name])
    docstring = inspect.getdoc(PUBLIC_FUNCTIONS[name])
    args_section = docstring.partition("Args:")[2].partition("\n\n")[0]

    documented_names = re.findall(r"(?m)^    \**(\w+): ", args_section)

    assert "Any" not in str(signature)
    assert documented_names == [name for name in signature.parameters if name != "self"]


def test_validated_functions_have_a_converter_for_every_option():
    unconverted_names = {
        parameter.name
        for function in PUBLIC_FUNCTIONS.values()
        if hasattr(function, "__wrapped__")
        for parameter in inspect.signature(function).parameters.values()
        if find_converter(parameter.annotation) is None
    }

    assert unconverted_names == UNCONVERTED_PARAMETERS


@pytest.mark.neo4j
@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_docstring_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"gk": gk, "pd": pd, "demo": gk.demo()}
    docstring = inspect.getdoc(PUBLIC_FUNCTIONS[name])
    example = doctest.DocTestParser().get_doctest(docstring, namespace, name, None, None)

    results = doctest.DocTestRunner().run(example)

    assert results.attempted > 0
    assert results.failed == 0


def test_literal_aliases_list_every_choice():
    query_directory = directories.get_resource_directory("cypher") / "browser"
    choices_by_alias = {
        types.Aspect: ASPECTS,
        types.InputName: METHOD_INPUTS,
        types.Split: SPLIT_STRATEGIES,
        types.BrowserQuery: [path.stem for path in query_directory.iterdir()],
    }
    for alias, choices in choices_by_alias.items():
        assert set(typing.get_args(alias.__value__)) == set(choices)


def test_predict_options_list_every_parameter_that_the_overloads_omit():
    parameter_names = inspect.signature(gk.Dataset.predict).parameters.keys()

    remaining_names = parameter_names - types.PredictOptions.__annotations__.keys()

    assert remaining_names == {"self", "proteins", "output", "stream"}


def test_class_names_are_unique_across_the_package():
    name_counts = Counter(
        node.name
        for path in Path(gk.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef)
    )

    assert [name for name, count in name_counts.items() if count > 1] == []


def test_errors_name_options_in_the_syntax_of_the_interface(
    worked_example_dataset, make_load_arguments, run_cli
):
    with pytest.raises(GraphkitError, match=r'^`linkage` has no effect without method="gfl"\.$'):
        worked_example_dataset.predict("A", linkage="fs-weight")
    process = run_cli("predict", "worked", "--linkage", "zorch", ok=False)
    assert "--linkage has no effect without --method gfl" in process.stderr

    with pytest.raises(GraphkitError, match="Add replace=True to overwrite"):
        gk.load("worked", **make_load_arguments())
    with pytest.raises(GraphkitError, match=r"`min_score` has no effect.* `columns`"):
        load_in_memory(**make_load_arguments(), min_score=1)
    two_scores = pd.DataFrame({"a": ["A"], "b": ["B"], "x": [0.5], "y": [1.5]})
    with pytest.raises(GraphkitError, match='columns="score=x"'):
        load_in_memory(**make_load_arguments(two_scores), min_score=1)
    # A complete shell command keeps its command-line syntax.
    with pytest.raises(GraphkitError, match="`graphkit load more --from FIRST --network"):
        gk.study("more-edges", worked_example_dataset)


def test_progress_callback_replaces_the_console_output(dataset_name, tmp_path, capsys):
    calls = []

    def record_progress(step, completed, total):
        calls.append((step, completed, total))

    load_arguments = synthetic_data.write_random_dataset(tmp_path, 2, 300)
    dataset = gk.load(dataset_name, **load_arguments, progress=record_progress)
    dataset.predict("G1", aspect="process", progress=record_progress)

    steps = list(dict.fromkeys(step for step, _, _ in calls))
    assert steps == ["Reading the files", "Writing to Neo4j", "Fitting ensemble for process (once)"]
    assert any(total and 0 < completed < total for _, completed, total in calls)
    # A step is announced as "Step ...". Compilation is no step, and ", ..." truncates a list.
    stderr = re.sub(r"Compiling for this machine.*|, \.\.\.", "", capsys.readouterr().err)
    assert " ..." not in stderr


def test_threads_that_share_a_dataset_fit_each_model_once(dataset_name, tmp_path, monkeypatch):
    dataset = gk.load(dataset_name, **synthetic_data.write_full_dataset(tmp_path, 2, 300))
    fitted_aspects = []
    train_model = Ensemble.train_model

    def record_training(training_data, labels, *arguments):
        fitted_aspects.append(labels.aspect)
        return train_model(training_data, labels, *arguments)

    def predict(request_index):
        return dataset.predict(["G1", "G7"], jobs=request_index % 3 or None)

    monkeypatch.setattr(Ensemble, "train_model", record_training)
    # Load every native thread pool before recording the pools' limits.
    dataset.fit("process", method="frequency")
    import scipy.linalg  # noqa: F401

    original_thread_pools = threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(6) as executor:
        tables = list(executor.map(predict, range(12)))

    assert sorted(fitted_aspects) == sorted(ASPECTS)
    assert all(table.equals(tables[0]) for table in tables)
    assert threadpoolctl.threadpool_info() == original_thread_pools
