"""The table of a protein's neighbors in the interaction network.

A level-1 neighbor is a direct interaction partner, and a level-2 neighbor is a partner's partner.
The FS-Weight (functional similarity weight) of two proteins, from 0 to 1, is the overlap of their
partners, weighted by the reliability of the interactions.
"""

import pandas as pd

from graphkit.evidence.graph.fs_weight import compute_fs_weights
from graphkit.model import Proteome, Queries


def build_neighbor_table(one_hop: Proteome, two_hop: Proteome | None, target: int) -> pd.DataFrame:
    """Return the neighbors of the protein `target`, in descending order of FS-Weight.

    Args:
        one_hop: A proteome whose network has only the edges of `target`.
        two_hop: The same proteins with all edges within two hops of `target`, or None to list
            only direct partners.
        target: A protein index.

    Returns:
        A row per neighbor with the columns `protein` (its id), `name`, `level` (1 or 2),
        `fs_weight` and `sources`: the types of experiment that report its edge with `target`,
        joined by "|", or "" at level 2.
    """
    edges = one_hop.network
    table = pd.DataFrame(
        {
            "neighbor": edges.a + edges.b - target,  # The end of each edge that is not `target`.
            "level": 1,
            "fs_weight": edges.fs_weight,
            "sources": edges.join_observation_values("source", "|"),
        }
    )
    if two_hop:
        weights = compute_fs_weights(two_hop.network, Queries.known([target]))
        two_hop_table = pd.DataFrame(
            {"neighbor": weights.indices, "level": 2, "fs_weight": weights.data, "sources": ""}
        )
        # A direct partner keeps its level-1 row.
        table = pd.concat([table, two_hop_table]).drop_duplicates("neighbor")
    table = table.sort_values(["fs_weight", "neighbor"], ascending=[False, True], ignore_index=True)
    proteins = one_hop.proteins.table.iloc[table.pop("neighbor")].reset_index(drop=True)
    return pd.concat([proteins[["id", "name"]].rename(columns={"id": "protein"}), table], axis=1)
