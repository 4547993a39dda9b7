"""A protein's neighbours in a stored network, as a table or as a GraphML subgraph.

This implements `Dataset.neighbors`. A level-1 neighbour interacts with the protein, and a level-2
neighbour interacts with a level-1 neighbour. The FS-Weight of two proteins is the overlap of their
interaction partners, from 0 to 1. A `Revision` is one stored version of a dataset.
"""

import numpy as np
import pandas as pd

from graphkit.methods.analysis.neighbors import build_neighbor_table
from graphkit.prediction.outputs import build_node_table, write_subgraph
from graphkit.store.reader import Revision
from graphkit.utils.filesystem import PathLike


def list_neighbors(revision: Revision, protein: str, level: int, min_weight: float) -> pd.DataFrame:
    """Return one row per neighbour of `protein`, by descending FS-Weight.

    Args:
        revision: The dataset.
        protein: Any name of the protein.
        level: The maximum distance in edges: 1 or 2.
        min_weight: Minimum FS-Weight.

    Returns:
        The columns `protein` (the neighbour's id), `name`, `level`, `fs_weight` and `sources`: the
        types of experiment that report the direct edge, joined by "|", or "" at level 2.
    """
    protein_indices = np.array([revision.proteins.get_index(protein)])
    level_2_proteome = revision.load_neighborhood(protein_indices) if level == 2 else None
    level_1_proteome = revision.load_neighborhood(protein_indices, level=1)
    table = build_neighbor_table(level_1_proteome, level_2_proteome, protein_indices[0])
    return table[table.fs_weight >= min_weight].reset_index(drop=True)


def write_neighbor_graph(
    revision: Revision,
    protein_id: str,
    neighbors: pd.DataFrame,
    predictions: pd.DataFrame,
    output: PathLike,
) -> None:
    """Write a protein, its neighbours and the interactions among them as GraphML.

    Args:
        revision: The dataset.
        protein_id: The central protein. It gets level 0 and an FS-Weight of 1.
        neighbors: The result of `list_neighbors`.
        predictions: Predicted terms for all of these proteins.
        output: The file to write.
    """
    protein_indices = revision.proteins.find_indices([protein_id, *neighbors.protein])[0]
    nodes = build_node_table(revision, protein_indices, predictions)
    nodes = nodes.assign(level=[0, *neighbors.level], fs_weight=[1, *neighbors.fs_weight])
    write_subgraph(revision, nodes, output)
