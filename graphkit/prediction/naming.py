"""Choosing each query's homolog, and the product name and gene name that it supports.

An *ortholog* is the same gene in another species, and a *paralog* is another member of its family.
Only a likely ortholog gives a query a gene name or a *specific* product name, such as "enolase 2".
Any other homolog gives a *generic* name, such as "enolase", in a form that weakens with evidence.
"""

import numpy as np
import pandas as pd

from graphkit.methods.analysis.supporting_evidence import build_hit_table
from graphkit.model.proteins import HYPOTHETICAL_PROTEIN
from graphkit.prediction.ec_numbers import MIN_EC_PROBABILITY
from graphkit.prediction.label_transfer import HomologVote
from graphkit.prediction.product_names import (
    ProductName,
    Strength,
    format_product,
    is_gene_symbol,
    parse_product_name,
)
from graphkit.utils.arrays import Indices, rank_within_groups

# The probability is of a name that Swiss-Prot's entries confirm. Most close homologs that they do
# not confirm are orthologs under another species' nomenclature, so those need only the second.
_MIN_GENE_PROBABILITY = 0.9
_MIN_CLOSE_GENE_PROBABILITY = 0.7
# Swiss-Prot lacks most paralogs of most prokaryotes, so a distant hit only seems to be unique.
_MIN_PROKARYOTE_ORTHOLOG_IDENTITY = 0.4
_MIN_SPECIFIC_PROBABILITY = 0.7
# A generic name has a strength if its probability reaches the first value, or else if the homolog
# has the identity of the second value over the fraction of both sequences of the third.
_THRESHOLDS_BY_STRENGTH = {
    Strength.FUNCTION: (0.6, 0.5, 0.8),
    Strength.PUTATIVE: (0.3, 0.35, 0.7),
    Strength.FAMILY: (0.15, 0, 0.5),
}
# Below those, a homolog that covers this fraction of the query gives its family. One of which the
# query covers this fraction is a domain.
_MIN_PART_COVERAGE = 0.7


def list_hit_names(vote: HomologVote) -> pd.DataFrame:
    """Return for each hit its transferable `gene` symbol, and the fields of `ProductName`."""
    keys = 2 * vote.hits.target.astype(int) + vote.is_prokaryote[vote.hits.query]
    distinct_keys, key_indices = np.unique(keys, return_inverse=True)
    targets, is_for_prokaryote = np.divmod(distinct_keys, 2)
    proteins = vote.reference.proteins
    rows = proteins.table.iloc[targets]
    names = proteins.unmarked_names.iloc[targets]
    symbols = [name if is_gene_symbol(name) else "" for name in names.where(names != rows.id, "")]
    products = map(
        parse_product_name, rows.description, symbols, is_for_prokaryote.tolist(), strict=True
    )
    table = pd.DataFrame(list(products), columns=ProductName._fields).assign(gene=symbols)
    table = table.astype(dict.fromkeys(table, "str") | {"max_strength": int})
    table = table.iloc[key_indices].reset_index(drop=True)
    # One homolog's "putative" does not count if another has the same name without it.
    best_strengths = table.groupby([vote.hits.query, table.generic]).max_strength.transform("max")
    is_confirmed = (table.max_strength == Strength.PUTATIVE) & (best_strengths == Strength.FUNCTION)
    is_confirmed &= ~vote.is_same_protein
    table.loc[is_confirmed, "max_strength"] = int(Strength.FUNCTION)
    table.loc[is_confirmed, "specific"] = table.specific.str.removeprefix("putative ")
    table.loc[vote.is_other_domain, ["specific", "family"]] = ""
    return table


def normalize_names(names: pd.Series) -> pd.Series:
    """Return the nonempty `names` in the form in which they are compared between species."""
    return names[names != ""].str.lower().str.replace("[- ]", "", regex=True)


def assign_names(vote: HomologVote, ec_agreements: Indices) -> pd.DataFrame:
    """Return a row for each query that has a homolog, indexed by query.

    Args:
        vote: The queries' hits.
        ec_agreements: For each hit, how many of its target's full EC numbers its query was given.
            It is -1 if the target has some, and the query was given none of them.

    Returns:
        The columns of `build_hit_table` for the chosen homolog, `gene_name`, `product`, and
        `paralog_product`: the product if another sequence turns out to be the ortholog.
    """
    names = list_hit_names(vote)
    genes, specifics = (_predict_ortholog_labels(vote, names[key]) for key in ("gene", "specific"))
    generics = vote.predict_labels(normalize_names(names.generic), "generic")
    limits = np.where(vote.is_close[genes.hit], _MIN_CLOSE_GENE_PROBABILITY, _MIN_GENE_PROBABILITY)
    genes = genes[genes.probability >= limits].drop_duplicates("query")
    genes["spelling"] = _choose_spellings(vote, names.gene, genes.hit.to_numpy()).array
    specifics = specifics[specifics.probability >= _MIN_SPECIFIC_PROBABILITY]
    orthologs = np.r_[np.flatnonzero(vote.is_same_named_protein), genes.hit, specifics.hit]
    best_hits = np.flatnonzero(rank_within_groups(vote.hits.query) == 0)
    bifunctional_hits = np.flatnonzero(ec_agreements > 1)
    # A query's homolog is its first among these candidates.
    candidates = np.r_[orthologs, bifunctional_hits, generics.hit, best_hits]
    queries, first_indices = np.unique(vote.hits.query[candidates], return_index=True)
    chosen_hits, is_ortholog = candidates[first_indices], first_indices < len(orthologs)

    table = build_hit_table(vote.reference, vote.hits[chosen_hits], vote.queries)
    is_distant = (table.identity < _MIN_PROKARYOTE_ORTHOLOG_IDENTITY).to_numpy()
    is_short = vote.is_short_target[chosen_hits]  # Such a homolog names only a domain.
    is_ortholog &= ~is_short & ~(is_distant & vote.is_prokaryote[queries])
    names = names.iloc[chosen_hits].reset_index(drop=True)
    labels = normalize_names(names.generic).reindex(names.index)
    pairs = pd.DataFrame({"query": queries, "label": labels})
    table["probability"] = pairs.merge(generics, how="left").probability.fillna(0)
    strengths = _find_strengths(vote, queries, table, ec_agreements[chosen_hits])
    strengths = np.minimum(strengths, names.max_strength)
    strengths = np.where(is_short, np.minimum(strengths, Strength.DOMAIN), strengths)

    products = pd.Series(
        map(format_product, names.generic, strengths, names.family, strict=True), dtype="str"
    )
    table["paralog_product"] = products
    table["product"] = names.specific.where(is_ortholog & (names.specific != ""), products)
    gene_names = genes.set_index("hit").spelling.reindex(chosen_hits, fill_value="")
    table["gene_name"] = gene_names.where(is_ortholog, "").array
    # Without a function, the product is named by its symbol, which is capitalized in prokaryotes.
    symbols = table.gene_name.str[:1].str.upper() + table.gene_name.str[1:]
    symbols = symbols.where(vote.is_prokaryote[queries], table.gene_name)
    has_only_symbol = (symbols != "") & (table["product"] == HYPOTHETICAL_PROTEIN)
    table["product"] = table["product"].mask(has_only_symbol, "protein " + symbols)
    return table.set_axis(queries)


def _predict_ortholog_labels(vote: HomologVote, names: pd.Series) -> pd.DataFrame:
    """Return `predict_labels` for a column of `list_hit_names`, by the hits of the query's domain.

    Prokaryotes and eukaryotes have separate nomenclatures, so one is no evidence against the other.
    """
    hit_indices = np.flatnonzero(~vote.is_other_domain)
    labels = normalize_names(names.iloc[hit_indices].reset_index(drop=True))
    rows = vote.within_domain.predict_labels(labels, str(names.name))
    return rows.assign(hit=hit_indices[rows.hit])


def _choose_spellings(vote: HomologVote, symbols: pd.Series, hit_indices: Indices) -> pd.Series:
    """Return the `symbols` of `hit_indices`, in upper case if another hit of the query has that.

    Upper case is the usual form in eukaryotes, whereas "Eno1" is a convention of rodents.
    """
    chosen = symbols.iloc[hit_indices]
    pairs = pd.MultiIndex.from_arrays([vote.hits.query[hit_indices], chosen.str.upper()])
    has_upper_case = pairs.isin(pd.MultiIndex.from_arrays([vote.hits.query, symbols]))
    is_verbatim = (
        vote.is_same_protein[hit_indices] | vote.is_prokaryote[vote.hits.query[hit_indices]]
    )
    return chosen.mask(has_upper_case & ~is_verbatim, chosen.str.upper())


def _find_strengths(
    vote: HomologVote, queries: Indices, homologs: pd.DataFrame, ec_agreements: Indices
) -> Indices:
    """Return each query's `Strength`, given its homolog's row of hit values with `probability`."""
    assert vote.queries.sequences is not None
    aligned_lengths = homologs.coverage * vote.queries.sequences.lengths[queries]
    target_coverages = aligned_lengths / vote.reference.sequences.lengths[homologs.supporter]
    coverages = np.minimum(homologs.coverage, target_coverages)
    conditions = {
        strength: (homologs.probability >= probability)
        | ((homologs.identity >= identity) & (coverages >= coverage))
        for strength, (probability, identity, coverage) in _THRESHOLDS_BY_STRENGTH.items()
    }
    conditions[Strength.FAMILY] |= homologs.coverage >= _MIN_PART_COVERAGE
    conditions[Strength.DOMAIN] = target_coverages >= _MIN_PART_COVERAGE
    strengths = np.select(list(conditions.values()), list(conditions), Strength.NONE)
    # An enzyme's name and its EC number state the same, so they should be about equally certain.
    is_doubtful = (ec_agreements < 0) & (homologs.probability < MIN_EC_PROBABILITY)
    raised = np.maximum(strengths + (ec_agreements > 0), Strength.FAMILY * (ec_agreements > 0))
    return np.minimum(raised, np.where(is_doubtful, Strength.PUTATIVE, Strength.FUNCTION))
