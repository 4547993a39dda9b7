"""A synthetic taxonomy with all kingdoms, and a species in each."""

import pandas as pd

from graphkit.model.taxonomy import ARCHAEA, BACTERIA, EUKARYOTA, TAXONOMY_COLUMNS, Taxonomy

FUNGI, METAZOA, PLANTS, MAMMALIA = 4751, 33208, 33090, 40674
HUMAN, FLY, YEAST, ARABIDOPSIS, AMOEBA = 9606, 7227, 4932, 3702, 44689
BACTERIUM, ARCHAEON = 83333, 243232
UNCLASSIFIED = 10665  # not in the taxonomy
_CHILDREN = {
    1: [EUKARYOTA, BACTERIA, ARCHAEA],
    EUKARYOTA: [FUNGI, METAZOA, PLANTS, AMOEBA],
    METAZOA: [MAMMALIA, FLY],
    MAMMALIA: [HUMAN],
    FUNGI: [YEAST],
    PLANTS: [ARABIDOPSIS],
    BACTERIA: [BACTERIUM],
    ARCHAEA: [ARCHAEON],
}


def make_taxonomy(*constraints):
    """Return the taxonomy with `constraints`, each of which is (GO id, relation, taxon)."""
    links = [(child, "is_a", parent) for parent in _CHILDREN for child in _CHILDREN[parent]]
    return Taxonomy(pd.DataFrame([*links, *constraints], columns=TAXONOMY_COLUMNS).astype("str"))
