"""Edge reliabilities, estimated from how often each source's pairs share a function.

An *observation* is one report of an edge. It has a *source* (a type of experiment, such as
two-hybrid), a publication, and a *provider* (the file or database that lists it). A source's
reliability is the fraction of its *testable* pairs, those with both proteins annotated, that share
a function (Chua, Sung and Wong 2007). A source with scores gets one estimate per score bin. The
observations of an edge are combined as independent evidence (noisy-OR).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.evidence.graph.fs_weight import build_weighted_network
from graphkit.model import Annotations, Labels, Network, Proteome
from graphkit.model.network import find_unique_pairs, match_transferred
from graphkit.utils.arrays import Floats, Indices, Mask, get_csr_arrays, make_mask
from graphkit.utils.jit import jit_kernel

SHARED_FUNCTION_LEVEL = 4  # A shared term at this level is a shared function, as in Chua et al.
MAX_SMALL_SCALE_PAIRS = 10  # A publication with at most this many pairs is small-scale (core).
SCORE_BIN_COUNT = 10  # few enough that a source of a thousand pairs has testable pairs in each
BIN_PSEUDOCOUNT = 10  # the weight, in pairs, of the prior that a higher score is more reliable
_MAX_BIN_PRIOR = 0.99


class ReliabilityEstimator:
    """A network's observations, preprocessed once for estimation from any annotations.

    Attributes:
        observations: One row per observation: the protein indices `a` and `b`, `source`,
            `publication` ("" if none) and `provider`. `score`, `reliability` (which overrides the
            estimate) and `core` are missing unless the input states them.
        a: The lower protein index of each unique edge.
        b: The higher protein index of each unique edge.
        core: Whether each edge has a small-scale observation.
        transferred: Whether each edge has only transferred observations, or None if none has.
        sources: The sorted names of the sources.
    """

    def __init__(self, observations: pd.DataFrame) -> None:
        self.observations = observations
        self.a, self.b, edges = find_unique_pairs(observations.a, observations.b)
        has_publication = (observations.publication != "").to_numpy()
        rows = pd.DataFrame({"edge": edges, "has_publication": has_publication})
        for column in "publication", "provider":
            rows[column] = pd.factorize(observations[column], sort=True)[0]
        rows["source"], self.sources = pd.factorize(observations.source, sort=True)
        self.core = _find_core_edges(rows, observations.core, len(self.a))
        is_transferred = ~make_mask(edges[~match_transferred(observations)], len(self.a))
        self.transferred = is_transferred if is_transferred.any() else None

        rows["stated_reliability"] = observations.reliability.to_numpy()
        scores_by_source = observations.score.groupby(rows.source.to_numpy())
        rows["percentile"] = scores_by_source.rank(pct=True).to_numpy()
        rows = rows[_find_independent_rows(rows)]

        # These arrays have one element per independent observation.
        self._edges = rows.edge.to_numpy()
        self._source_indices = rows.source.to_numpy()
        self._stated_reliabilities = rows.stated_reliability.to_numpy()
        percentiles = rows.percentile.to_numpy()
        self._has_score = rows.percentile.notna().to_numpy()
        self._bins = _assign_score_bins(self._source_indices, percentiles)
        self._prior_factors = _compute_prior_factors(percentiles, self._source_indices, self._bins)

        # Parallel arrays (sources or bins, edges), in which an edge occurs once per source or bin.
        self._source_edge_pairs = find_unique_pairs(self._source_indices, self._edges)[:2]
        self._bin_edge_pairs = find_unique_pairs(self._bins, self._edges)[:2]

    def estimate_reliabilities(self, annotations: Annotations) -> Network:
        """Return the network with reliabilities that are estimated from `annotations` alone."""
        is_testable, shares_function = self._test_edges(annotations)
        _, source_reliabilities = self._estimate_sources(is_testable, shares_function)
        reliabilities = source_reliabilities[self._source_indices]
        if self._has_score.any():
            bin_reliabilities = self._estimate_bins(reliabilities, is_testable, shares_function)
            reliabilities = np.where(self._has_score, bin_reliabilities, reliabilities)
        is_estimated = np.isnan(self._stated_reliabilities)
        reliabilities = np.where(is_estimated, reliabilities, self._stated_reliabilities)

        error_probabilities = np.ones(len(self.a))
        np.multiply.at(error_probabilities, self._edges, 1 - reliabilities)
        network = build_weighted_network(
            annotations.protein_count, self.a, self.b, 1 - error_probabilities, self.core
        )
        return replace(network, observations=self.observations, transferred=self.transferred)

    def summarize_sources(self, annotations: Annotations) -> pd.DataFrame:
        """Return each `source` with its `pairs`, `judged` (testable) pairs and `reliability`.

        A source of interologs has the mean reliability that it gives its pairs.
        """
        testable_counts, reliabilities = self._estimate_sources(*self._test_edges(annotations))
        table = pd.DataFrame(
            {
                "source": self.sources,
                "pairs": np.bincount(self._source_edge_pairs[0], minlength=len(self.sources)),
                "judged": testable_counts.astype(int),
                "reliability": reliabilities,
            }
        )
        rows = self.observations[match_transferred(self.observations)]
        error_probabilities = (1 - rows.reliability).groupby([rows.source, rows.a, rows.b]).prod()
        means = 1 - error_probabilities.groupby("source").mean()
        table["reliability"] = table.source.map(means).fillna(table.reliability)
        return table.sort_values("pairs", ascending=False, kind="stable", ignore_index=True)

    def _test_edges(self, annotations: Annotations) -> tuple[Mask, Mask]:
        """Return whether each edge is testable, and whether its proteins share a process term."""
        return SharedFunctionTest(annotations.get_labels("process")).compare_pairs(self.a, self.b)

    def _estimate_sources(self, is_testable: Mask, shares_function: Mask) -> tuple[Floats, Floats]:
        """Return each source's number of testable pairs, and its reliability.

        The estimate is shrunk, with a pseudocount of 1, towards the pooled rate of the other
        sources, or towards 0.5 if there are none.
        """
        testable_counts, shared_counts = _count_outcomes(
            *self._source_edge_pairs, is_testable, shares_function, group_count=len(self.sources)
        )
        other_shared_counts = shared_counts.sum() - shared_counts
        other_testable_counts = testable_counts.sum() - testable_counts
        priors = (other_shared_counts + 0.5) / (other_testable_counts + 1)
        return testable_counts, (shared_counts + priors) / (testable_counts + 1)

    def _estimate_bins(
        self, source_reliabilities: Floats, is_testable: Mask, shares_function: Mask
    ) -> Floats:
        """Return the reliability of each observation's score bin, given that of its source."""
        testable_counts, shared_counts = _count_outcomes(
            *self._bin_edge_pairs, is_testable, shares_function
        )
        priors = np.minimum(source_reliabilities * self._prior_factors, _MAX_BIN_PRIOR)
        bin_reliabilities: Floats = shared_counts[self._bins] + BIN_PSEUDOCOUNT * priors
        bin_reliabilities /= testable_counts[self._bins] + BIN_PSEUDOCOUNT
        return bin_reliabilities


class SharedFunctionTest:
    """Chua's test for a shared function: a common term at `SHARED_FUNCTION_LEVEL`.

    A term's level is its shortest distance from the ontology's root.

    Attributes:
        matrix: The (proteins, terms at that level) matrix of annotations.
        is_annotated: Mask of the proteins that have a term at that level.
    """

    def __init__(self, labels: Labels) -> None:
        self.matrix = labels.matrix[:, np.flatnonzero(labels.levels == SHARED_FUNCTION_LEVEL)]
        self.matrix.sort_indices()
        self.is_annotated: Mask = np.diff(self.matrix.indptr) > 0

    def compare_pairs(self, a: Indices, b: Indices) -> tuple[Mask, Mask]:
        """Return whether each pair is testable (both are annotated), and whether it passes."""
        shares_function = _intersect_rows(
            a.astype(np.int64), b.astype(np.int64), *get_csr_arrays(self.matrix)
        )
        return self.is_annotated[a] & self.is_annotated[b], shares_function


def reweight_networks(
    proteome: Proteome,
    annotations: Annotations,
    get_estimator: Callable[[Network], ReliabilityEstimator | None],
) -> Proteome:
    """Return `proteome` with `annotations`, and with its networks' reliabilities based on them.

    A network for which `get_estimator` returns None is left unchanged.
    """

    def reweight_network(network: Network) -> Network:
        estimator = get_estimator(network)
        return estimator.estimate_reliabilities(annotations) if estimator else network

    associations = {
        name: reweight_network(network) for name, network in proteome.associations.items()
    }
    network = reweight_network(proteome.network)
    return replace(proteome, annotations=annotations, network=network, associations=associations)


def _find_core_edges(rows: pd.DataFrame, stated_core: pd.Series, edge_count: int) -> Mask:
    """Return a mask of the edges with a small-scale observation.

    Where `stated_core` is missing, the publication's number of pairs decides.
    """
    publications = rows.publication.to_numpy()
    pair_counts = np.bincount(find_unique_pairs(publications, rows.edge)[0])
    has_few_pairs = pair_counts[publications] <= MAX_SMALL_SCALE_PAIRS
    is_small_scale = rows.has_publication.to_numpy() & has_few_pairs
    is_core = np.where(
        stated_core.isna(), is_small_scale, stated_core.to_numpy(bool, na_value=False)
    )
    return np.bincount(rows.edge, weights=is_core, minlength=edge_count) > 0


def _find_independent_rows(rows: pd.DataFrame) -> Mask:
    """Return a mask that keeps each experiment once, however many providers curated it.

    Providers name experimental methods differently, so each edge and publication keeps the rows of
    one provider: the one with the most rows, or else the first. Rows without a publication count
    once per source.
    """
    row_counts = rows.groupby(["edge", "publication", "provider"]).edge.transform("size")
    # One integer that orders by row count, and then by lower provider index.
    priorities = row_counts * (rows.provider.max() + 1) - rows.provider
    top_priorities = priorities.groupby([rows.edge, rows.publication]).transform("max")
    preferred_rows = rows[(priorities == top_priorities) | ~rows.has_publication]
    independent_rows = preferred_rows.drop_duplicates(["edge", "source", "publication"])
    return rows.index.isin(independent_rows.index)


def _assign_score_bins(source_indices: Indices, percentiles: Floats) -> Indices:
    """Return each observation's bin. A source has its own bins, the first for a missing score.

    Examples:
        >>> source_indices = np.array([0, 0, 0, 1, 1])
        >>> _assign_score_bins(source_indices, np.array([np.nan, 0.25, 1, np.nan, 1])).tolist()
        [0, 3, 10, 11, 21]
    """
    score_bins: Indices = np.ceil(np.nan_to_num(percentiles) * SCORE_BIN_COUNT).astype(int)
    return source_indices * (SCORE_BIN_COUNT + 1) + score_bins


def _compute_prior_factors(percentiles: Floats, source_indices: Indices, bins: Indices) -> Floats:
    """Return for each observation the ratio of its bin's prior to its source's reliability."""
    percentile_series = pd.Series(percentiles)
    source_means = percentile_series.groupby(source_indices).transform("mean").to_numpy()
    bin_means = percentile_series.groupby(bins).transform("mean").to_numpy()
    prior_factors: Floats = 1 + bin_means - source_means
    return prior_factors


def _count_outcomes(
    groups: Indices, edges: Indices, is_testable: Mask, shares_function: Mask, group_count: int = 0
) -> tuple[Floats, Floats]:
    """Return each group's number of testable edges, and of edges that share a function.

    Edge `edges[i]` belongs to `groups[i]`, which is a source or a score bin. The masks are indexed
    by edge, and `group_count` is the minimum length of the results.
    """
    testable_counts = np.bincount(groups, weights=is_testable[edges], minlength=group_count)
    shared_counts = np.bincount(groups, weights=shares_function[edges], minlength=group_count)
    return testable_counts, shared_counts


@jit_kernel
def _intersect_rows(a: Indices, b: Indices, indptr: Indices, columns: Indices) -> Mask:
    """Test whether the sorted CSR rows `a[i]` and `b[i]` share a column, by a two-pointer merge."""
    intersects = np.zeros(len(a), np.bool_)
    for pair in range(len(a)):
        entry_a, stop_a = indptr[a[pair]], indptr[a[pair] + 1]
        entry_b, stop_b = indptr[b[pair]], indptr[b[pair] + 1]
        while entry_a < stop_a and entry_b < stop_b and not intersects[pair]:
            column_a, column_b = columns[entry_a], columns[entry_b]
            intersects[pair] = column_a == column_b
            entry_a += column_a < column_b
            entry_b += column_b < column_a
    return intersects
