"""The probability that a query shares a label with its homologs in a reference.

A *label* is a string that a reference protein has: a gene name, a product name or an EC number. The
*carriers* of a label are the query's homologs that have it. A logistic regression maps their votes,
and the alignment of the best carrier, to the probability that curators would give it to the query.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from graphkit.evidence.alignment.homologs import MAX_HOMOLOG_EVALUE, get_precomputed_homologs
from graphkit.evidence.alignment.identity import compute_identity_and_coverage
from graphkit.methods.reference import Reference
from graphkit.model import Hits, Queries
from graphkit.model.taxonomy import ARCHAEA, BACTERIA, Taxonomy
from graphkit.utils.arrays import Floats, Indices, Mask, rank_within_groups

LABEL_TYPES = "ec", "gene", "specific", "generic"
# For each feature of `HomologVote.compute_features`, its coefficient for each of `LABEL_TYPES`.
# `benchmarks/names.py` fits them on Swiss-Prot.
COEFFICIENTS = {
    "close_vote": (1.85, -0.22, 0.2, 2.39),
    "close_logit": (-0.43, 0.11, 0.04, -0.61),
    "broad_logit": (0.47, 0.46, 0.38, 0.34),
    "clade_logit": (0.43, 0.23, 0.31, 0.65),
    "species": (0.09, -0.67, -0.56, 0.18),
    "species_by_vote": (0.44, 1.3, 1.26, 0.14),
    "bits": (0.35, 0.02, 0.0, 0.02),
    "query_density": (-0.4, 0.48, 0.43, 0.13),
    "target_density": (0.13, 0.17, 0.22, -0.13),
    "density_by_vote": (1.01, 0.71, 0.65, 1.07),
    "best_fraction": (0.51, 0.72, 0.56, 0.73),
    "rival_margin": (0.65, -1.96, -1.45, 0.04),
    "paralog_margin": (0.1, 1.77, 1.24, 0.42),
    "carrier_range": (0.3, 0.79, 0.47, 0.5),
    "label_count": (-0.82, 0.0, 0.0, 0.0),
    "length_ratio": (-0.11, -1.0, -0.73, -0.55),
    "intercept": (-3.82, -0.22, -0.51, -2.32),
}

# A hit's weight in a vote is its fraction of the query's best bit score, raised to these powers.
_BROAD_EXPONENT, _CLOSE_EXPONENT = 2, 6
_OTHER_CLADE_WEIGHT = 0.1  # a further factor in the clade's vote, for a hit outside the clade
_VOTE_RANGE = 0.02, 0.98  # keeps the logits finite
_NO_HIT_BITS = 30  # stands for a missing rival; about the score of a random match
_MIN_SAME_IDENTITY = 0.97  # over both whole sequences, for a hit to count as the query itself
_MIN_SAME_BITS_PER_RESIDUE = 1  # Weaker hits are not aligned to test that.
_MIN_CLOSE_BITS_PER_RESIDUE = 1.2  # of the longer sequence; about 60% identity over all of it
_MIN_WHOLE_FRACTION = 0.7  # of a sequence, for a hit to cover all of it
_MIN_SHORT_TARGET_RATIO = 3  # of the query's length to that of a short target
_MAX_PART_OVERLAP = 0.3  # of a hit, for it to be in another part of a fusion protein


@dataclass(frozen=True, eq=False)
class HomologVote:
    """The significant hits of a batch of queries.

    Attributes:
        reference: The proteins that were searched.
        queries: The queries, which have sequences.
        clades: Each query's kingdom or else domain, or 0 if that is unknown.
        hits: Sorted by query, and then by descending bit score.
    """

    reference: Reference
    queries: Queries
    clades: Indices
    hits: Hits

    @classmethod
    def from_search(cls, reference: Reference, queries: Queries, taxa: Indices) -> HomologVote:
        """Create the vote from the result of `reference.search_homologs`.

        Args:
            reference: The proteins that were searched.
            queries: That result.
            taxa: Each query's stated or inferred taxon, or 0.
        """
        homologs = get_precomputed_homologs(queries, reference.sequences)
        assert homologs is not None
        clades = (reference.taxonomy or Taxonomy.make_empty()).find_major_clades(taxa)
        hits = homologs.hits[homologs.hits.evalue <= MAX_HOMOLOG_EVALUE]
        # Of equal hits, that of the query's own species comes first, and then one of its clade.
        species = taxa if queries.taxa is None else queries.taxa
        is_other_species = reference.taxa[hits.target] != species[hits.query]
        is_other_clade = reference.major_clades[hits.target] != clades[hits.query]
        order = np.lexsort([is_other_clade, is_other_species, -hits.bit_scores, hits.query])
        return cls(reference, queries, clades, hits[order])

    @cached_property
    def is_prokaryote(self) -> Mask:
        """Mask of the queries that are known to be of a bacterium or an archaeon."""
        return np.isin(self.clades, [BACTERIA, ARCHAEA])

    @cached_property
    def is_other_domain(self) -> Mask:
        """Mask of the hits that are known to be between a prokaryote and another organism."""
        target_clades = self.reference.major_clades[self.hits.target]
        is_known = (target_clades > 0) & (self.clades[self.hits.query] > 0)
        is_prokaryote_target = np.isin(target_clades, [BACTERIA, ARCHAEA])
        return np.asarray(is_known & (is_prokaryote_target != self.is_prokaryote[self.hits.query]))

    @cached_property
    def is_close(self) -> Mask:
        """Mask of the hits in the query's clade that are very similar to it over both sequences."""
        table = self._hit_table
        lengths = np.maximum(table.query_length, table.target_length)
        return np.asarray(
            table.is_same_clade & (table.bits >= _MIN_CLOSE_BITS_PER_RESIDUE * lengths)
        )

    @cached_property
    def is_short_target(self) -> Mask:
        """Mask of the hits whose query is at least `_MIN_SHORT_TARGET_RATIO` times as long."""
        table = self._hit_table
        return np.asarray(table.query_length >= _MIN_SHORT_TARGET_RATIO * table.target_length)

    @cached_property
    def is_same_protein(self) -> Mask:
        """Mask of the best hits that are practically identical to their query."""
        assert self.queries.sequences is not None
        hits, table = self.hits, self._hit_table
        is_strong = hits.bit_scores >= _MIN_SAME_BITS_PER_RESIDUE * table.query_length.to_numpy()
        is_same = (rank_within_groups(hits.query) == 0) & is_strong
        identity, coverage = compute_identity_and_coverage(
            hits[is_same], self.queries.sequences, self.reference.sequences
        ).T
        coverage *= np.minimum(table.query_length / table.target_length, 1).to_numpy()[is_same]
        is_same[is_same] = (identity >= _MIN_SAME_IDENTITY) & (coverage >= _MIN_WHOLE_FRACTION)
        return np.asarray(is_same)

    @cached_property
    def is_same_named_protein(self) -> Mask:
        """`is_same_protein` without the targets whose header had only an id."""
        proteins = self.reference.proteins.table
        has_name = (proteins.description != "") | (proteins.name != proteins.id)
        return np.asarray(self.is_same_protein & has_name.to_numpy()[self.hits.target])

    @cached_property
    def within_domain(self) -> HomologVote:
        """The vote without the hits of `is_other_domain`."""
        return replace(self, hits=self.hits[~self.is_other_domain])

    @cached_property
    def fusion_parts(self) -> tuple[HomologVote, HomologVote]:
        """The votes on each query's first part, and on the second part of a fusion protein.

        The first part is covered by the best hit whose whole target fits into a part of the query.
        A hit that covers the whole query is in both votes, unless a complete target lies beside it.
        """
        hits, table = self.hits, self._hit_table
        assert hits.diagonal is not None
        # A hit covers the residues that its target does when it is laid on the hit's diagonal.
        starts = np.maximum(hits.diagonal, 0)
        stops = np.minimum(hits.diagonal + table.target_length, table.query_length).to_numpy()
        lengths = stops - starts
        is_complete = lengths >= _MIN_WHOLE_FRACTION * table.target_length.to_numpy()
        is_whole_query = lengths >= _MIN_WHOLE_FRACTION * table.query_length.to_numpy()
        is_whole_query &= ~_is_beside_complete_hit(hits.query, starts, stops, is_complete)
        parts = np.flatnonzero(is_complete & ~is_whole_query)
        first_part_by_query = np.zeros(len(self.queries), int)
        queries, first_indices = np.unique(hits.query[parts], return_index=True)
        first_part_by_query[queries] = parts[first_indices]
        first_parts = first_part_by_query[hits.query]
        overlaps = np.minimum(stops, stops[first_parts]) - np.maximum(starts, starts[first_parts])
        is_second_part = is_complete & ~is_whole_query & (overlaps < _MAX_PART_OVERLAP * lengths)
        is_fusion = np.isin(hits.query, hits.query[is_second_part])
        second_hits = hits[is_second_part | (is_fusion & is_whole_query)]
        return replace(self, hits=hits[~is_second_part]), replace(self, hits=second_hits)

    def predict_labels(self, labels: pd.Series, label_type: str) -> pd.DataFrame:
        """Return a row for each query and label, sorted by query and by descending probability.

        A query that the reference contains has exactly that protein's labels.

        Args:
            labels: The labels of the hits' targets, indexed by hit in ascending order. A hit may
                have any number of labels.
            label_type: One of `LABEL_TYPES`.

        Returns:
            The columns `query`, `label`, `hit` (the index of the best carrier) and `probability`.
        """
        rows, features = self.compute_features(labels)
        coefficients = np.array(list(COEFFICIENTS.values()))[:, LABEL_TYPES.index(label_type)]
        # Unlike a BLAS product, this sum rounds a row alike in every batch.
        probabilities = expit((features * coefficients).sum(axis=1))
        is_same = self.is_same_protein if label_type == "ec" else self.is_same_named_protein
        is_contained = np.isin(rows["query"], self.hits.query[is_same])
        probabilities[is_contained] = is_same[rows.hit[is_contained]]
        rows["probability"] = probabilities
        return rows.iloc[np.lexsort([-probabilities, rows["query"]])]

    def compute_features(self, labels: pd.Series) -> tuple[pd.DataFrame, Floats]:
        """Return `query`, `label` and `hit` as in `predict_labels`, and those rows' features."""
        hits, table = self.hits, self._hit_table
        carriers = table.iloc[labels.index].assign(hit=labels.index, label=labels.array)
        carriers["label_count"] = np.bincount(carriers.hit)[carriers.hit]
        groups = carriers.groupby(["query", "label"], sort=False)
        group_indices, carrier_ranks = groups.ngroup().to_numpy(), groups.cumcount().to_numpy()
        best = carriers[carrier_ranks == 0]
        bits = best.bits.to_numpy()

        def compute_vote(column: str) -> Floats:
            totals = np.bincount(hits.query, table[column])[best["query"]]
            return np.asarray(np.bincount(group_indices, carriers[column]) / totals).clip(
                *_VOTE_RANGE
            )

        # The best hit without the label follows the carriers that precede every other hit.
        leading_counts = np.bincount(group_indices, carrier_ranks == carriers["rank"]).astype(int)
        rivals = best.hit.to_numpy() - best["rank"].to_numpy() + leading_counts
        has_rival = np.r_[hits.query, -1][rivals] == best["query"]
        rival_bits = np.where(has_rival, np.r_[table.bits, 0][rivals], _NO_HIT_BITS)

        vote = compute_vote("close_weight")
        log_species_count = np.log(groups.species.nunique().to_numpy())
        log_target_density = np.log(bits / best.target_length)
        features = {
            "close_vote": vote,
            "close_logit": logit(vote),
            "broad_logit": logit(compute_vote("broad_weight")),
            "clade_logit": logit(compute_vote("clade_weight")),
            "species": log_species_count,
            "species_by_vote": log_species_count * vote,
            "bits": np.log(bits),
            "query_density": np.log(bits / best.query_length),
            "target_density": log_target_density,
            "density_by_vote": log_target_density * vote,
            "best_fraction": np.log(best.broad_weight),
            "rival_margin": np.log(bits / rival_bits).clip(-1, 1),
            "paralog_margin": np.log(bits / best.paralog_bits).clip(-1, 1),
            "carrier_range": np.log(bits / groups.bits.min().to_numpy()),
            "label_count": np.log(best.label_count),
            "length_ratio": np.abs(np.log(best.query_length / best.target_length)),
            "intercept": np.ones(len(best)),
        }
        matrix = np.column_stack([features[name] for name in COEFFICIENTS])
        return best[["query", "label", "hit"]].reset_index(drop=True), matrix

    @cached_property
    def _hit_table(self) -> pd.DataFrame:
        """The values of each hit that do not depend on labels.

        `paralog_bits` is the score of the query's best other hit in the same species.
        """
        assert self.queries.sequences is not None
        hits, reference = self.hits, self.reference
        bits, ranks = hits.bit_scores.astype(float), rank_within_groups(hits.query)
        fractions = bits / bits[np.arange(len(bits)) - ranks]
        is_same_clade = reference.major_clades[hits.target] == self.clades[hits.query]
        table = pd.DataFrame(
            {
                "query": hits.query,
                "rank": ranks,
                "bits": bits,
                "is_same_clade": is_same_clade,
                "species": reference.taxa[hits.target],
                "query_length": self.queries.sequences.lengths[hits.query],
                "target_length": reference.sequences.lengths[hits.target],
                "broad_weight": fractions**_BROAD_EXPONENT,
                "close_weight": fractions**_CLOSE_EXPONENT,
            }
        )
        table["clade_weight"] = table.close_weight * np.where(is_same_clade, 1, _OTHER_CLADE_WEIGHT)
        species_bits = table.groupby(["query", "species"], sort=False).bits
        table["paralog_bits"] = species_bits.transform("first").where(
            species_bits.cumcount() > 0, species_bits.shift(-1, fill_value=_NO_HIT_BITS)
        )
        return table


def _is_beside_complete_hit(
    query_indices: Indices, starts: Indices, stops: Indices, is_complete: Mask
) -> Mask:
    """Return a mask of the hits that cover under `_MAX_PART_OVERLAP` of some complete hit.

    Args:
        query_indices: Each hit's query. Only the hits of one query are compared.
        starts: The index of the first query residue that each hit covers.
        stops: The index after the last such residue.
        is_complete: Mask of the hits that cover most of their target.
    """
    margins = _MAX_PART_OVERLAP * (stops - starts)
    bounds = pd.DataFrame({"start": starts + margins, "stop": stops - margins})
    bounds_by_query = bounds.where(pd.Series(is_complete), axis=0).groupby(query_indices)
    last_starts = bounds_by_query.start.transform("max").to_numpy()
    first_stops = bounds_by_query.stop.transform("min").to_numpy()
    return np.asarray((last_starts > stops) | (first_stops < starts))
