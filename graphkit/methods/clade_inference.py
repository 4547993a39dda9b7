"""Inferring the clade of query sequences from their homologs in a reference.

Only domains and kingdoms are inferred, because the best hits of a fish's proteins are mostly
mammalian. An *organism* is all queries with the same stated taxon, where that is 0 or missing from
the taxonomy. Its clade is the consensus of a sample of its sequences. A sequence also has a clade
of its own if its hits are decisive. Taxa are NCBI taxon ids, and clade 0 means unknown.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from graphkit.evidence.alignment.homologs import MAX_HOMOLOG_EVALUE, get_precomputed_homologs
from graphkit.methods.reference import Reference
from graphkit.model import Queries
from graphkit.model.taxonomy import ARCHAEA, BACTERIA, DOMAINS, EUKARYOTA, KINGDOMS, Taxonomy
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.option_names import format_option
from graphkit.utils.progress import log
from graphkit.utils.text import format_count, format_list

# The values of `Taxonomy.find_major_clades`, ascending, and the domain of each.
_CLADES = np.array(sorted([0, *DOMAINS, *KINGDOMS]))
_CLADE_DOMAINS = np.where(np.isin(_CLADES, list(KINGDOMS)), EUKARYOTA, _CLADES)

# A best hit is outranked if one in an unclassified species, such as a virus, scores this many times
# higher. It then casts no vote, and cannot make a sequence prokaryotic.
_MAX_UNCLASSIFIED_RATIO = 1.2

# A sequence has a clade of its own if its best hit scores this many bits per query residue (about
# 50% and 60% identity), and `_MIN_SCORE_RATIO` times as much as any hit outside the clade.
_MIN_DOMAIN_BITS_PER_RESIDUE = 1.0
_MIN_KINGDOM_BITS_PER_RESIDUE = 1.2
_MIN_SCORE_RATIO = 1.3
# More distant hits suffice for a domain if they are a family that is confined to it.
_MIN_FAMILY_SIZE = 3
_MIN_FAMILY_BITS = 100
_MIN_FAMILY_SCORE_RATIO = 3

# The best hits of an organism outside all kingdoms, such as Dictyostelium, are distributed like the
# reference's proteins. So a consensus is a majority whose odds are `_MIN_ODDS_RATIO` times those of
# the clade in the reference, and significantly more than `_NULL_ODDS_RATIO` times.
_MIN_ODDS_RATIO = 4
_NULL_ODDS_RATIO = 2
_MAX_P_VALUE = 0.01
_MIN_VOTES = 10
_MAX_CHANCE_VOTES = 2  # for a clade with very few reference proteins
# Eukaryota can be 90% of a reference, but get at most this fraction of a prokaryote's best hits.
_MAX_DOMAIN_BACKGROUND = 0.55
_SAMPLE_SIZE = 1000


@dataclass
class CladeSummary:
    """The outcome of clade inference, for `log_inferred_clades`.

    Attributes:
        query_counts: The number of queries by inferred clade, where clade 0 means none.
        missing_taxa: The queries' species that the taxonomy lacks, without duplicates.
    """

    query_counts: Counter[int] = field(default_factory=Counter)
    missing_taxa: list[int] = field(default_factory=list)

    def add_batch(self, batch: CladeSummary) -> None:
        """Merge the summary of another batch of queries into this one."""
        self.query_counts += batch.query_counts
        self.missing_taxa = list(dict.fromkeys(self.missing_taxa + batch.missing_taxa))


def infer_clades(
    reference: Reference, queries: Queries, organism_clades: Mapping[int, int] | None = None
) -> tuple[Indices, CladeSummary]:
    """Determine the taxon whose constraints apply to each query.

    That is the query's stated taxon if the taxonomy has it, and otherwise an inferred clade.

    Args:
        reference: The dataset that was searched.
        queries: The result of `Reference.search_homologs`.
        organism_clades: The result of `infer_organism_clades` if `queries` are one of several
            batches, or None if they are the whole input.

    Returns:
        Each query's taxon or 0, and a summary for `log_inferred_clades`.
    """
    assert queries.sequences is not None
    taxa = np.zeros(len(queries), int) if queries.taxa is None else queries.taxa
    if not (reference.taxonomy and reference.taxonomy.has_constraints):
        return np.zeros_like(taxa), CladeSummary()
    rows = np.flatnonzero(_find_missing_taxa(reference.taxonomy, taxa))
    if not len(rows):
        return taxa, CladeSummary()

    if organism_clades is None:
        records = pd.DataFrame({"taxon": taxa, "sequence": queries.sequences.to_strings()})
        sample = _select_sample(reference.taxonomy, [records]).index.to_numpy()
        organism_clades = _find_consensus_clades(reference, replace(queries, taxa=taxa)[sample])
    consensus_clades = np.array([organism_clades.get(taxon, 0) for taxon in taxa[rows].tolist()])
    inferred_clades = _infer_sequence_clades(_CladeHits(reference, queries[rows]), consensus_clades)
    # The reference may state the clade of a species that the hierarchy lacks.
    stated_clades = reference.taxonomy.find_major_clades(taxa[rows])
    clades = taxa.copy()
    clades[rows] = np.where(stated_clades, stated_clades, inferred_clades)
    missing_taxa = np.setdiff1d(taxa[rows], [0]).tolist()
    return clades, CladeSummary(Counter(clades[rows].tolist()), missing_taxa)


def infer_organism_clades(reference: Reference, chunks: Iterable[pd.DataFrame]) -> dict[int, int]:
    """Return the clade of each organism by its stated taxon, by searching a sample of the input.

    Args:
        reference: The dataset to search.
        chunks: Tables with the `taxon` and `sequence` of every query. They are not read if the
            reference has no taxon constraints.
    """
    if not (reference.taxonomy and reference.taxonomy.has_constraints):
        return {}
    sample = _select_sample(reference.taxonomy, chunks)
    if sample.empty:
        return {}
    queries = Queries.new(len(sample), sequences=sample.sequence.tolist())
    queries = replace(queries, taxa=sample.taxon.to_numpy())
    return _find_consensus_clades(reference, reference.search_homologs(queries))


def _find_missing_taxa(taxonomy: Taxonomy, taxa: Indices) -> Mask:
    """Return a mask of the `taxa` that are 0 or not in `taxonomy`."""
    return np.isin(taxa, [taxon for taxon in set(taxa.tolist()) if not taxonomy.get_lineage(taxon)])


def _select_sample(taxonomy: Taxonomy, chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return up to `_SAMPLE_SIZE` distinct rows of `chunks` whose clade must be inferred.

    They are those with the smallest hashes, so neither order nor chunking affects the sample.
    """
    sample = None
    for chunk in chunks:
        is_eligible = _find_missing_taxa(taxonomy, chunk.taxon.to_numpy()) & (chunk.sequence != "")
        rows = chunk.loc[is_eligible, ["taxon", "sequence"]]
        rows["hash"] = pd.util.hash_pandas_object(rows, index=False)
        sample = pd.concat([sample, rows]).drop_duplicates("hash").nsmallest(_SAMPLE_SIZE, "hash")
    assert sample is not None
    return sample


class _CladeHits:
    """The homologs of queries, aggregated by the major clade of their species.

    Attributes:
        best_scores: Shape (queries, `_CLADES`): the highest bit score, or 0.
        counts: Shape (queries, `_CLADES`): the number of homologs.
        top_scores: Each query's highest bit score in a known clade.
        top_columns: The column of that hit, or 0 (unknown) if there is none.
        is_outranked: Whether a hit in an unclassified species scores clearly higher.
        lengths: Each query's residue count.
    """

    def __init__(self, reference: Reference, queries: Queries) -> None:
        homologs = get_precomputed_homologs(queries, reference.sequences)
        assert homologs is not None and queries.sequences is not None
        hits = homologs.hits[homologs.hits.evalue <= MAX_HOMOLOG_EVALUE]
        cells = hits.query, np.searchsorted(_CLADES, reference.major_clades[hits.target])
        self.best_scores = np.zeros((len(queries), len(_CLADES)))
        self.counts = np.zeros(self.best_scores.shape, int)
        np.maximum.at(self.best_scores, cells, hits.bit_scores)
        np.add.at(self.counts, cells, 1)
        self.top_scores = self.best_scores[:, 1:].max(axis=1)
        self.top_columns = np.where(self.top_scores, self.best_scores[:, 1:].argmax(axis=1) + 1, 0)
        self.is_outranked = self.best_scores[:, 0] > _MAX_UNCLASSIFIED_RATIO * self.top_scores
        self.lengths = queries.sequences.lengths

    def get_outgroup_scores(self, is_ingroup: Mask) -> Floats:
        """Return each query's best score in a known clade outside the mask (queries, `_CLADES`)."""
        return np.where(is_ingroup, 0, self.best_scores)[:, 1:].max(axis=1)


def _infer_sequence_clades(hits: _CladeHits, organism_clades: Indices) -> Indices:
    """Return the narrower of each query's own clade and its organism's.

    A query with a close hit that contradicts its organism's clade may be a contaminant. It gets
    what the two have in common: their domain, or 0.
    """
    # A chloroplast protein's best classified hit is often cyanobacterial.
    is_ignored = hits.is_outranked & (_CLADE_DOMAINS[hits.top_columns] != EUKARYOTA)
    top_columns = np.where(is_ignored, 0, hits.top_columns)
    top_clades, top_domains = _CLADES[top_columns], _CLADE_DOMAINS[top_columns]
    in_domain = top_domains[:, None] == _CLADE_DOMAINS
    other_domain_scores = hits.get_outgroup_scores(in_domain)
    other_clade_scores = hits.get_outgroup_scores(top_clades[:, None] == _CLADES)
    bits_per_residue = hits.top_scores / np.maximum(hits.lengths, 1)

    has_close_domain = bits_per_residue >= _MIN_DOMAIN_BITS_PER_RESIDUE
    has_close_domain &= hits.top_scores >= _MIN_SCORE_RATIO * other_domain_scores
    has_family = (hits.counts * in_domain).sum(axis=1) >= _MIN_FAMILY_SIZE
    has_family &= hits.top_scores >= _MIN_FAMILY_BITS
    has_family &= hits.top_scores >= _MIN_FAMILY_SCORE_RATIO * other_domain_scores
    is_close = (bits_per_residue >= _MIN_KINGDOM_BITS_PER_RESIDUE) & (top_clades != 0)
    is_close &= hits.top_scores >= _MIN_SCORE_RATIO * other_clade_scores
    own_clades = np.select([is_close, has_close_domain | has_family], [top_clades, top_domains])

    organism_domains = _CLADE_DOMAINS[np.searchsorted(_CLADES, organism_clades)]
    is_same_domain = organism_domains == top_domains
    return np.select(
        [
            organism_clades == 0,
            ~is_close | (own_clades == organism_clades),
            is_same_domain & (organism_clades == EUKARYOTA),
            is_same_domain,
        ],
        [own_clades, organism_clades, own_clades, organism_domains],
        default=0,
    )


def _find_consensus_clades(reference: Reference, sample: Queries) -> dict[int, int]:
    """Return the clade of each organism in `sample`, where each query votes with its best hit."""
    assert sample.taxa is not None
    hits = _CladeHits(reference, sample)
    has_homolog = hits.counts.any(axis=1)
    sizes = np.bincount(np.searchsorted(_CLADES, reference.major_clades), minlength=len(_CLADES))
    vote_columns = np.where(hits.is_outranked, 0, hits.top_columns)
    clades = {}
    for taxon in np.unique(sample.taxa).tolist():
        columns = vote_columns[has_homolog & (sample.taxa == taxon)]
        clades[taxon] = _find_consensus(np.bincount(columns, minlength=len(_CLADES)), sizes)
    return clades


def _find_consensus(votes: Indices, sizes: Indices) -> int:
    """Return the narrowest clade that the votes agree on, or 0.

    Args:
        votes: The number of best hits in each of `_CLADES`.
        sizes: The number of reference proteins in each of `_CLADES`.
    """
    vote_count = votes[1:].sum()
    if vote_count < max(_MIN_VOTES, votes[0]):
        return 0
    is_eukaryote = _CLADE_DOMAINS == EUKARYOTA
    for kingdom in KINGDOMS:
        column = np.searchsorted(_CLADES, kingdom)
        if 2 * votes[column] > vote_count:
            background = sizes[column] / sizes[is_eukaryote].sum()
            if _is_enriched(votes[column], vote_count, background):
                return kingdom

    # References have so few archaea that most of an archaeon's best hits are bacterial.
    archaea, bacteria = np.searchsorted(_CLADES, [ARCHAEA, BACTERIA])
    archaeal_votes = votes[archaea] - _MAX_CHANCE_VOTES
    may_be_archaeon = archaeal_votes * sizes[bacteria] > votes[bacteria] * sizes[archaea]
    for domain in DOMAINS:
        in_domain = domain == _CLADE_DOMAINS
        domain_votes = votes[in_domain].sum()
        if 2 * domain_votes > votes.sum() and not (domain == BACTERIA and may_be_archaeon):
            background = min(sizes[in_domain].sum() / sizes[1:].sum(), _MAX_DOMAIN_BACKGROUND)
            if _is_enriched(domain_votes, vote_count, background):
                return domain
    return 0


def _is_enriched(count: int, total: int, background: float) -> bool:
    """Return whether `count` of `total` votes clearly exceeds the fraction `background`.

    Examples:
        >>> _is_enriched(65, 100, background=0.2), _is_enriched(65, 100, background=0.6)
        (True, False)
    """

    def scale_odds(ratio: float) -> float:
        return ratio * background / (ratio * background + 1 - background)

    p_value = bdtrc(count - 1, total, scale_odds(_NULL_ODDS_RATIO))
    return bool(count >= scale_odds(_MIN_ODDS_RATIO) * total and p_value <= _MAX_P_VALUE)


def log_inferred_clades(summary: CladeSummary) -> None:
    """Log the number of sequences per inferred clade, and warn of species not in the taxonomy."""
    if summary.missing_taxa:
        log.warning(
            "GO's taxonomy lacks taxon %s, so at most its kingdom is inferred. Specifying an "
            "ancestor taxon, such as 4890 for ascomycetes, is more accurate.",
            format_list(summary.missing_taxa),
        )
    for clade, count in sorted(summary.query_counts.items(), key=lambda item: (-item[1], item[0])):
        if clade:
            outcome = f"the inferred clade is {(DOMAINS | KINGDOMS)[clade]}"
        else:
            outcome = "no clade was inferred from homologs"
        log.info("%s: %s.", format_count(count, "sequence"), outcome)
    if summary.query_counts:
        log.info(
            "Terms that only a narrower clade can have are not listed. %s sets the species.",
            format_option("taxon"),
        )
