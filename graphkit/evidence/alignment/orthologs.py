"""Likely orthologs between two proteomes: reciprocal best hits, and the hits that nearly are.

A *hit* is a local alignment of a query sequence with a target sequence. Orthologs are the genes of
two species that descend from one gene. After a later duplication a gene has several, whose hits
then have similar scores.
"""

import numpy as np
import pandas as pd

from graphkit.evidence.alignment.identity import compute_identity_and_coverage
from graphkit.evidence.alignment.search import search_sequences
from graphkit.model import Sequences

MAX_ORTHOLOGS = 3  # per protein, in either direction
_MAX_HITS = 20  # per query
_MAX_EVALUE = 1e-5
_MIN_SCORE_RATIO = 0.7  # of a hit's bit score to the best one of either protein
# A hit competes with the others in proportion to this power of its bit score.
_UNIQUENESS_EXPONENT = 8


def find_orthologs(queries: Sequences, targets: Sequences) -> pd.DataFrame:
    """Return a row for each likely pair of orthologs, sorted by `target`.

    Returns:
        The indices `query` and `target`, and these values from 0 to 1:

        - `identity`: the fraction of identical columns in the alignment.
        - `coverage`: the aligned fraction of the longer sequence.
        - `uniqueness`: the query's share among the hits of the target. It is near 1 if no other
          query comes close, and 1 / n among n equal paralogs.
    """
    hits = search_sequences(queries, targets, _MAX_HITS)
    hits = hits[hits.evalue <= _MAX_EVALUE]
    pairs = pd.DataFrame({"query": hits.query, "target": hits.target}, dtype=np.int64)
    bit_scores = pd.Series(hits.bit_scores, dtype=float)
    is_ortholog = np.ones(len(pairs), bool)
    for side in "query", "target":
        groups = bit_scores.groupby(pairs[side])
        ratios = bit_scores / groups.transform("max")
        ranks = groups.rank(method="first", ascending=False)
        is_ortholog &= ((ratios >= _MIN_SCORE_RATIO) & (ranks <= MAX_ORTHOLOGS)).to_numpy()
    weights = bit_scores**_UNIQUENESS_EXPONENT
    pairs["uniqueness"] = weights / weights.groupby(pairs.target).transform("sum")

    hits = hits[is_ortholog]
    identity, query_coverage = compute_identity_and_coverage(hits, queries, targets).T
    length_ratios = np.minimum(queries.lengths[hits.query] / targets.lengths[hits.target], 1)
    pairs = pairs[is_ortholog].assign(identity=identity, coverage=query_coverage * length_ratios)
    return pairs.sort_values(["target", "query"], ignore_index=True)
