"""Functional links: the proteins that are linked to each target, with binned scores.

The Bayesian method GFL predicts a *target* protein from the annotations of its linked proteins. A
*linkage* is a source of scored links: "zorch" (the amount that reaches a protein along short,
decaying walks on the network), "fs-weight" (the overlap of two proteins' interaction partners) or a
user's table of pairs. GFL fits one likelihood per *level*, which is one score bin of one linkage.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkit.evidence.graph.fs_weight import compute_fs_weights
from graphkit.evidence.neighbors.top_k import keep_top_k
from graphkit.methods.settings import ScoredPairs, Settings
from graphkit.methods.zorch import Zorch
from graphkit.model import Network, Proteome, Queries
from graphkit.model.network import find_unique_pairs
from graphkit.utils.arrays import Floats, Indices, Mask, find_indices, get_row_indices
from graphkit.utils.parallel import map_in_threads, split_batches
from graphkit.utils.serialization import Serializable

# The score bins of each linkage. Each tuple below has the 7 boundaries between them.
SCORE_BIN_COUNT = 8
_ZORCH_BIN_EDGES = (0.07, 0.13, 0.2, 0.3, 0.5, 1, 2)
# For other linkages. Strong links are rare and most informative, so their bins are narrower.
_BIN_EDGE_QUANTILES = (0.3, 0.55, 0.7, 0.82, 0.9, 0.95, 0.98)
# Each target keeps only this many of its strongest "fs-weight" links.
_MAX_FS_WEIGHT_LINKS = 50
_BATCH_SIZE = 256


class _ScoredLinks(NamedTuple):
    """The links of one linkage, before binning."""

    target: Indices
    linked: Indices
    score: Floats


@dataclass(frozen=True, eq=False)
class Links(Serializable):
    """A table of directed links, with one row per target, linked protein and linkage.

    Attributes:
        target: The index of the protein whose function is predicted.
        linked: The index of the protein whose annotations are the evidence.
        score: The strength of the link, on its linkage's scale.
        level: The linkage's index times `SCORE_BIN_COUNT`, plus the score's bin.
        bin_edges: For each linkage, the scores that separate its bins.
    """

    target: Indices
    linked: Indices
    score: Floats
    level: Indices
    bin_edges: list[Floats]

    @classmethod
    def from_proteome(cls, proteome: Proteome, settings: Settings) -> Links:
        """Return the links of every protein under each of `settings.linkages`."""
        all_proteins = Queries.known(np.arange(proteome.network.protein_count))
        linkage_links, bin_edges = [], []
        for linkage in settings.linkages:
            if isinstance(linkage, ScoredPairs):
                links = _convert_scored_pairs(proteome, linkage)
            else:
                links = _find_network_links(proteome.network, all_proteins, linkage, settings.zorch)
            linkage_links.append(links)
            # A linkage with no links has no quantiles, so it gets the fixed edges as a placeholder.
            if linkage == "zorch" or not len(links.score):
                bin_edges.append(np.array(_ZORCH_BIN_EDGES))
            else:
                bin_edges.append(np.quantile(links.score, _BIN_EDGE_QUANTILES))
        return cls._from_linkages(linkage_links, bin_edges)

    def link_new_proteins(self, network: Network, queries: Queries, settings: Settings) -> Links:
        """Return the links of new proteins in the same bins. Targets are indices into `queries`."""
        linkage_links = []
        for linkage in settings.linkages:
            if isinstance(linkage, ScoredPairs):  # These name only training proteins.
                links = _ScoredLinks(self.target[:0], self.linked[:0], self.score[:0])
            else:
                links = _find_network_links(network, queries, linkage, settings.zorch)
            linkage_links.append(links)
        return self._from_linkages(linkage_links, self.bin_edges)

    def filter_rows(self, rows: Mask | Indices) -> Links:
        """Return the links that a mask or an index array selects."""
        return Links(
            self.target[rows], self.linked[rows], self.score[rows], self.level[rows], self.bin_edges
        )

    @classmethod
    def _from_linkages(cls, linkage_links: list[_ScoredLinks], bin_edges: list[Floats]) -> Links:
        """Assign levels to the links of each linkage, and concatenate them."""
        levels = [
            _assign_levels(links.score, bin_edges[index], linkage_index=index)
            for index, links in enumerate(linkage_links)
        ]
        target = np.concatenate([links.target for links in linkage_links])
        linked = np.concatenate([links.linked for links in linkage_links])
        score = np.concatenate([links.score for links in linkage_links])
        level = np.concatenate(levels).astype(np.int16)
        return cls(target.astype(np.int32), linked.astype(np.int32), score, level, bin_edges)


def _assign_levels(scores: Floats, bin_edges: Floats, linkage_index: int) -> Indices:
    """Return the level of each score of one linkage.

    Examples:
        >>> scores, bin_edges = np.array([0.05, 0.07, 0.4, 9]), np.array(_ZORCH_BIN_EDGES)
        >>> _assign_levels(scores, bin_edges, linkage_index=0).tolist()
        [0, 1, 4, 7]
        >>> _assign_levels(scores, bin_edges, linkage_index=1).tolist()
        [8, 9, 12, 15]
    """
    return linkage_index * SCORE_BIN_COUNT + np.searchsorted(bin_edges, scores, side="right")


def _convert_scored_pairs(proteome: Proteome, pairs: ScoredPairs) -> _ScoredLinks:
    """Link each pair of known, distinct proteins in both directions, with its highest score."""
    protein_ids = proteome.proteins.table.id
    a, b = find_indices(pairs.rows["a"], protein_ids), find_indices(pairs.rows["b"], protein_ids)
    is_valid = (a >= 0) & (b >= 0) & (a != b)
    a, b, pair_scores = a[is_valid], b[is_valid], pairs.rows.score.to_numpy()[is_valid]
    target, linked, link_indices = find_unique_pairs(np.r_[a, b], np.r_[b, a])
    scores = np.full(len(target), -np.inf)
    np.maximum.at(scores, link_indices, np.tile(pair_scores, 2))
    return _ScoredLinks(target, linked, scores)


def _find_network_links(
    network: Network, queries: Queries, linkage: str, zorch: Zorch
) -> _ScoredLinks:
    """Return the links of the "zorch" or "fs-weight" linkage. Targets index `queries`."""
    if linkage == "zorch":
        scores = _compute_zorch_scores(network, queries, zorch)
    else:
        scores = _compute_fs_weight_scores(network, queries)
    return _ScoredLinks(get_row_indices(scores), scores.indices, scores.data)


def _compute_zorch_scores(network: Network, queries: Queries, zorch: Zorch) -> sparse.csr_array:
    """Return the zorch of each link above the lowest bin, shape (queries, proteins).

    The links in that bin are the majority and only add noise. A target that has no other link
    keeps its strongest one.
    """
    scores = zorch.compute_amounts(network, queries)
    min_scores = np.minimum(scores.max(axis=1).toarray(), _ZORCH_BIN_EDGES[0])
    scores.data[scores.data < min_scores[get_row_indices(scores)]] = 0
    scores.eliminate_zeros()
    return scores


def _compute_fs_weight_scores(network: Network, queries: Queries) -> sparse.csr_array:
    """Return the FS-Weight of each query's strongest links, shape (queries, proteins)."""

    def score_batch(batch: Queries) -> sparse.csr_array:
        return keep_top_k(compute_fs_weights(network, batch), _MAX_FS_WEIGHT_LINKS)

    batches = split_batches(queries, _BATCH_SIZE)
    return sparse.vstack(list(map_in_threads(score_batch, batches)), format="csr")
