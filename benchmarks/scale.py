"""Scaling on synthetic inputs that nothing was tuned to: many proteins, many edges, a large hub."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import graphkit as gk
from benchmarks.measurement import (
    format_cli_options,
    measure_command,
    measure_seconds,
    publish_table,
)
from benchmarks.real_data import GO
from graphkit.evidence.neighbors.ivf_index import IvfIndex
from graphkit.evidence.neighbors.spaces import NEIGHBOR_COUNT, VECTOR_DIMENSIONS
from graphkit.formats.core.options import ReadOptions
from graphkit.loading.parse import parse_files
from graphkit.utils.arrays import normalize_rows

_MODULE_SIZE = 50


@dataclass(frozen=True)
class DatasetShape:
    protein_count: int
    edge_count: int
    hub_degree: int = 0
    has_embeddings: bool = False


SHAPES = {
    "10,000 proteins, 100,000 edges": DatasetShape(10_000, 100_000),
    "100,000 proteins, 1 million edges": DatasetShape(100_000, 1_000_000),
    "500,000 proteins with embeddings, 1 million edges": DatasetShape(500_000, 1_000_000, 0, True),
    "20,000 proteins, 330,000 edges": DatasetShape(20_000, 330_000),
    "20,000 proteins, 3.3 million edges": DatasetShape(20_000, 3_300_000),
    "25,000 proteins, 100,000 edges, a hub of 20,000": DatasetShape(25_000, 100_000, 20_000),
}


def run_benchmarks():
    measure_nearest_neighbors()
    measure_commands()


def measure_nearest_neighbors():
    """Measure the time and the recall of the index that composition and embeddings use."""
    rng = np.random.default_rng(0)
    rows = []
    for vector_count in 10_000, 100_000, 500_000:
        clusters = rng.integers(vector_count // _MODULE_SIZE, size=vector_count)
        vectors = normalize_rows(draw_clustered_vectors(rng, clusters))
        seconds = measure_seconds(
            lambda vectors=vectors: IvfIndex.fit(vectors).search(vectors, NEIGHBOR_COUNT),
            repeats=3 if vector_count <= 100_000 else 1,
        )
        queries = vectors[:200]
        exact_neighbors = np.argsort(-(queries @ vectors.T))[:, 1:11]  # Column 0 is the query.
        similarities = IvfIndex.fit(vectors).search(queries, NEIGHBOR_COUNT).toarray()
        recall = np.mean(np.take_along_axis(similarities, exact_neighbors, axis=1) > 0)
        rows.append(
            {
                "Proteins": f"{vector_count:,}",
                "Time": f"{seconds:.2f} s",
                "Recall of the ten nearest": f"{recall:.0%}",
            }
        )
    publish_table("speed.md", "nearest", rows)


def measure_commands():
    terms = parse_files("ontology", GO, ReadOptions())[0].content.terms
    term_ids = terms.id[terms.aspect == "process"].sample(2000, random_state=0).to_numpy()
    rows = []
    for index, (label, shape) in enumerate(SHAPES.items()):
        name = f"synthetic-{index}"
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            path_count = write_dataset(directory, term_ids, shape)
            files = {path.stem: path for path in directory.iterdir()} | {"ontology": GO}
            process, averaging = "--aspect=process", "--method=fs-average"
            page = f"--output={directory / 'page.html'}"
            arguments_by_step = {
                "load": ("load", name, *format_cli_options(files), "--replace"),
                "all, fs-average": ("predict", name, process, averaging),
                "all, ensemble": ("predict", name, process),
                "explain G0, fs-average": ("explain", name, "G0", process, averaging, page),
            }
            row = {"Synthetic input": label, "Paths": f"{path_count / 1e6:,.0f} million"}
            for step, arguments in arguments_by_step.items():
                row[step] = str(measure_command(*arguments))
        print(row, flush=True)
        rows.append(row)
        gk.drop(name)
    publish_table("speed.md", "scale", rows)


def draw_clustered_vectors(rng, clusters):
    """Return one Gaussian vector for each element of `clusters`, around its cluster's centre."""
    centers = rng.standard_normal((clusters.max() + 1, VECTOR_DIMENSIONS), np.float32)
    return centers[clusters] + rng.standard_normal((len(clusters), VECTOR_DIMENSIONS), np.float32)


def write_dataset(directory, term_ids, shape):
    """Write a synthetic dataset, and return its number of two-step paths.

    Half of the edges are local to a module of 50 proteins, whose members mostly share two terms.
    """
    rng = np.random.default_rng(0)
    protein_count, edge_count = shape.protein_count, shape.edge_count
    a = rng.integers(protein_count, size=edge_count)
    max_offset = max(_MODULE_SIZE, 10 * edge_count // protein_count)
    is_local = rng.random(edge_count) < 0.5
    local_partners = (a + rng.integers(1, max_offset, edge_count)) % protein_count
    b = np.where(is_local, local_partners, rng.integers(protein_count, size=edge_count))
    edges = pd.DataFrame(
        {
            "protein_a": np.r_[a, np.zeros(shape.hub_degree, int)],
            "protein_b": np.r_[b, np.arange(1, shape.hub_degree + 1)],
        }
    )
    ("G" + edges.astype("str")).to_csv(directory / "network.tsv", sep="\t", index=False)

    row_count = 2 * protein_count
    proteins = rng.integers(protein_count, size=row_count)
    terms_by_module = rng.choice(term_ids, (protein_count // _MODULE_SIZE + 1, 2))
    module_terms = terms_by_module[proteins // _MODULE_SIZE, rng.integers(2, size=row_count)]
    terms = np.where(rng.random(row_count) < 0.7, module_terms, rng.choice(term_ids, row_count))
    annotations = pd.DataFrame({"protein": [f"G{index}" for index in proteins], "term": terms})
    annotations.to_csv(directory / "annotations.tsv", sep="\t", index=False)

    if shape.has_embeddings:
        vectors = draw_clustered_vectors(rng, np.arange(protein_count) // _MODULE_SIZE)
        embeddings = pd.DataFrame(vectors.round(2)).rename("G{}".format)
        embeddings.to_csv(directory / "embeddings.tsv", sep="\t", header=False)
    degrees = np.bincount(edges.to_numpy().ravel())
    return float(degrees @ degrees)
