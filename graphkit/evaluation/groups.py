"""Groups of proteins that are held out together in grouped cross-validation.

If close relatives fall into different folds, a method can copy a test protein's terms from them,
which overstates its accuracy on unfamiliar proteins. A split by species or by sequence cluster
keeps such relatives in one fold. `splits.assign_folds` distributes the groups over the folds.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphkit.errors import GraphkitError
from graphkit.model import Proteome
from graphkit.utils.arrays import Indices, build_incidence_matrix
from graphkit.utils.option_names import format_option

SPLIT_STRATEGIES = "random", "species", "cluster"
# The alignment bit score that links two proteins, per residue of the longer sequence. This is
# about 35% identity over the full length.
_MIN_BITS_PER_RESIDUE = 0.5


def assign_groups(proteome: Proteome, split: str) -> Indices:
    """Return an integer label for each protein, equal within a group and not always consecutive.

    Args:
        proteome: The dataset. `cluster` requires its `hits`, the alignments among its sequences.
        split: One of `SPLIT_STRATEGIES`. With `random`, each protein is its own group.
    """
    if split == "species":
        if proteome.taxa is None:
            raise GraphkitError(
                f"{format_option('split', 'species')} requires a dataset of several species."
            )
        return proteome.taxa
    if split == "cluster":
        return _cluster_sequences(proteome)
    return np.arange(len(proteome.proteins))


def _cluster_sequences(proteome: Proteome) -> Indices:
    """Return the labels of a single-linkage clustering by sequence similarity."""
    if not (proteome.hits and proteome.sequences):
        raise GraphkitError(
            f"{format_option('split', 'cluster')} requires a dataset that was loaded with "
            f"{format_option('sequences')}."
        )
    hits, lengths = proteome.hits, proteome.sequences.lengths
    longer_lengths = np.maximum(lengths[hits.query], lengths[hits.target])
    links = hits[hits.bit_scores >= _MIN_BITS_PER_RESIDUE * longer_lengths]
    protein_count = len(proteome.proteins)
    graph = build_incidence_matrix(links.query, links.target, (protein_count, protein_count))
    _, labels = connected_components(graph, directed=False)
    return labels
