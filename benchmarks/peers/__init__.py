"""Other tools on the same folds, each in its own environment and with its best settings.

`python -m benchmarks peers.settings` repeats the search for those settings.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

import graphkit as gk
from benchmarks import baseline_loader
from benchmarks.measurement import DOCS_DIRECTORY, format_interval, measure_seconds, publish_table
from benchmarks.real_data import DATASETS, load_dataset
from graphkit.evaluation.counts import PredictionCounts
from graphkit.evaluation.experiment import Experiment
from graphkit.evaluation.metrics import ProteinCentricMetrics, draw_bootstrap_weights
from graphkit.evaluation.results import compute_confidence_interval
from graphkit.methods import METHODS, Settings
from graphkit.model import Predictions, Queries
from graphkit.reports.figures.style import COLORS, create_panels, save_figure
from graphkit.utils import directories

FOLD_COUNT = 3  # Of ten. Fitting one model per term makes the peers too slow for more.
TUNING_SEED = 77
_DAMPING_FACTORS = 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 0.85
_PENALTIES = 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30


@dataclass(frozen=True)
class Peer:
    """Another tool.

    Attributes:
        label: Its name in the table.
        name: Its key in `implementations.SCORER_FACTORIES`.
        packages: The requirements of its environment.
        grid: For each hyperparameter, the value that `measure_settings` found, and all candidates.
        python: The Python version or executable of its environment.
    """

    label: str
    name: str
    packages: list[str]
    grid: dict[str, tuple]
    python: str = sys.executable


@dataclass(frozen=True)
class Result:
    """A tool's Fmax on each bootstrap sample, its seconds from files, and its best settings."""

    fmax_samples: np.ndarray
    seconds: float
    settings: str = ""


PEERS = [
    Peer(
        "PecanPy node2vec + logistic regression",
        "node2vec",
        ["pecanpy", "scikit-learn", "scipy<1.13", "setuptools"],
        {"window": (4, (1, 2, 4, 10, 20)), "c": (3, _PENALTIES)},
        python="3.12",  # PecanPy does not install on a later one.
    ),
    Peer(
        "pygrank PageRank",
        "pygrank",
        ["pygrank", "scipy", "networkx"],
        {"alpha": (0.1, _DAMPING_FACTORS)},
    ),
    Peer(
        "scikit-network PageRank",
        "sknetwork",
        ["scikit-network"],
        {"alpha": (0.2, _DAMPING_FACTORS)},
    ),
    Peer(
        "Mashup + kernel ridge (our rewrite)",
        "mashup",
        ["scikit-learn"],
        {"gamma": (1, (0.125, 0.25, 0.5, 1, 2, 4)), "penalty": (0.3, _PENALTIES)},
    ),
]


class FoldEvaluator:
    """Evaluates graphkit's methods and the peers on the same folds of biological process."""

    def __init__(self, proteome, seed, fold_count):
        self.proteome = proteome
        self.experiment = Experiment({"yeast": proteome}, Settings(seed=seed))
        self.test_set = self.experiment.get_test_set("process")
        self.labels = proteome.annotations.get_labels("process")
        self.folds = self.experiment.get_folds("process")[:fold_count]
        self.test_proteins = [
            np.intersect1d(fold.test_proteins, self.test_set.proteins) for fold in self.folds
        ]

    def evaluate_method(self, method_name):
        """Return the Fmax samples of one of graphkit's methods."""
        dataset, settings = self.experiment.datasets["yeast"], Settings(has_held_out_labels=True)
        return self._bootstrap_fmax(
            METHODS[method_name]
            .fit(dataset.get_training_proteome(fold), "process", settings)
            .predict(Queries.known(proteins))
            for fold, proteins in zip(self.folds, self.test_proteins, strict=True)
        )

    def evaluate_peer(self, peer, python, settings):
        """Return a peer's Fmax samples, and its seconds to fit once and score every protein."""
        network = self.proteome.network
        # An edge's weight grows with its number of experiment types, which uses no labels.
        sources = network.join_observation_values("source", "|").str.split("|")
        weights = 1 - 0.5 ** sources.str.len().to_numpy()
        all_proteins = np.arange(network.protein_count)
        test_masks = [np.isin(all_proteins, proteins) for proteins in self.test_proteins]
        script = Path(__file__).with_name("implementations.py")
        with tempfile.TemporaryDirectory() as directory:
            np.savez(
                f"{directory}/input.npz",
                a=network.a,
                b=network.b,
                weights=weights,
                labels=self.labels.matrix.toarray(),
                test_masks=test_masks,
            )
            subprocess.run([python, script, peer.name, json.dumps(settings), directory], check=True)
            with np.load(f"{directory}/output.npz") as output:
                seconds = float(output["seconds"])
                fold_scores = [
                    output[f"arr_{index}"].T.astype(float, order="C")
                    for index in range(len(test_masks))
                ]
        fold_predictions = (
            Predictions(self.labels.terms, self.labels.propagate_scores(scores))
            for scores in fold_scores
        )
        return self._bootstrap_fmax(fold_predictions), seconds

    def _bootstrap_fmax(self, fold_predictions):
        rows = np.searchsorted(self.test_set.proteins, np.concatenate(self.test_proteins))
        truth = replace(self.test_set.ground_truth, matrix=self.test_set.ground_truth.matrix[rows])
        counts = PredictionCounts.allocate(truth)
        offset = 0
        for predictions in fold_predictions:
            indices = offset + np.arange(predictions.scores.shape[1])
            counts.set_rows(indices, PredictionCounts.from_predictions(truth, indices, predictions))
            offset += len(indices)
        sample_weights = draw_bootstrap_weights(offset, 0)
        return ProteinCentricMetrics(truth, counts).compute_metrics(sample_weights)["fmax"]


def run_benchmarks():
    proteome = load_dataset("yeast").interactome()
    evaluator = FoldEvaluator(proteome, 0, FOLD_COUNT)
    results = {
        f"graphkit {method}": Result(evaluator.evaluate_method(method), time_from_files(method))
        for method in ("ensemble", "fs-average")
    }
    read_seconds = measure_seconds(lambda: baseline_loader.read_labels(DATASETS["yeast"]))
    for peer in PEERS:
        settings = {name: best_value for name, (best_value, _) in peer.grid.items()}
        fmax_samples, seconds = evaluator.evaluate_peer(peer, install_peer(peer), settings)
        description = ", ".join(f"{name} {value}" for name, value in settings.items())
        results[peer.label] = Result(fmax_samples, read_seconds + seconds, description)
    publish_results(results)
    draw_results(results)


def measure_settings():
    """Print each peer's best settings, on a fold of another seed."""
    evaluator = FoldEvaluator(load_dataset("yeast").interactome(), TUNING_SEED, 1)
    for peer in PEERS:
        print(peer.label, tune_peer(peer, install_peer(peer), evaluator), flush=True)


def install_peer(peer):
    """Create the peer's virtual environment, and return its Python executable."""
    directory = directories.get_cache_directory() / "peers" / peer.name
    python = directory / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not directory.exists():
        subprocess.run([*uv, "venv", "--python", peer.python, directory], check=True)
    install_options = "--compile-bytecode", "--python", python
    subprocess.run([*uv, "pip", "install", *install_options, *peer.packages], check=True)
    return python


def tune_peer(peer, python, evaluator):
    """Return settings that no adjacent point of the peer's grid improves on (hill climbing)."""

    @cache
    def compute_fmax(point):
        settings = dict(zip(peer.grid, point, strict=True))
        fmax_samples, _ = evaluator.evaluate_peer(peer, python, settings)
        print(settings, f"{fmax_samples[0]:.4f}", flush=True)
        return fmax_samples[0]

    point = tuple(initial_value for initial_value, _ in peer.grid.values())
    while True:
        candidates = [point]
        for axis, (name, (_, values)) in enumerate(peer.grid.items()):
            index = values.index(point[axis])
            if index in (0, len(values) - 1):
                print(f"{name} {point[axis]} is at the edge of its grid", flush=True)
            for value in values[max(index - 1, 0) : index + 2]:
                candidates.append((*point[:axis], value, *point[axis + 1 :]))
        best_point = max(candidates, key=compute_fmax)
        if best_point == point:
            return dict(zip(peer.grid, point, strict=True))
        point = best_point


def time_from_files(method):
    """Return the median seconds to load yeast into an empty database and predict every protein."""
    durations = []
    for _ in range(3):
        for name in gk.datasets().name:
            gk.drop(name)
        durations.append(
            measure_seconds(
                lambda: load_dataset("yeast").predict(method=method, aspect="process"), 1
            )
        )
    return statistics.median(durations)


def publish_results(results):
    ensemble = results["graphkit ensemble"]
    rows = []
    for label, result in results.items():
        deficit = compute_confidence_interval(ensemble.fmax_samples - result.fmax_samples)
        time_ratio = result.seconds / ensemble.seconds
        rows.append(
            {
                "Tool": label,
                "Best settings": result.settings,
                "Fmax": format_interval(*compute_confidence_interval(result.fmax_samples)),
                "Behind the ensemble": "" if result is ensemble else format_interval(*deficit),
                "From files to predictions": f"{result.seconds:.0f} s ({time_ratio:.1f} x)",
            }
        )
    publish_table("results.md", "peers", rows)


def draw_results(results):
    title = "Yeast, biological process, network only"
    colors = COLORS[:4] + COLORS[4:7:2]
    with create_panels([title], panel_size=(6.5, 3.3)) as (figure, (ax,)):
        for (label, result), color in zip(results.items(), colors, strict=True):
            fmax, low, high = compute_confidence_interval(result.fmax_samples)
            errors = [[fmax - low], [high - fmax]]
            ax.errorbar(result.seconds, fmax, errors, fmt="o", ms=6, color=color, label=label)
        ax.set(xlabel="Seconds from files to predictions for every protein", ylabel="Fmax")
        ax.set_xlim(left=0)
    save_figure(figure, DOCS_DIRECTORY / "images/peers.png")
