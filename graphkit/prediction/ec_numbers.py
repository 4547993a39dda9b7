"""Transferring EC (Enzyme Commission) numbers from a query's homologs.

A *full* number such as 2.7.1.1 identifies a reaction by four levels of classes. A *partial* one
such as 2.7.1.- has fewer levels, and is given if the homologs agree on no more than that.
"""

import numpy as np
import pandas as pd

from graphkit.methods.reference import Reference
from graphkit.prediction.label_transfer import HomologVote

MIN_EC_PROBABILITY = 0.75
LEVEL_COUNT = 4


def list_hit_numbers(vote: HomologVote, level: int = LEVEL_COUNT) -> pd.Series:
    """Return the distinct EC numbers of each hit's target, cut to `level` levels, by hit index."""
    enzymes = _list_enzymes(vote.reference)
    enzymes = enzymes[enzymes.protein.isin(vote.hits.target)]
    numbers = _truncate_numbers(enzymes.ec, level)
    enzymes = enzymes.assign(ec=numbers)[numbers.str.count("-") == LEVEL_COUNT - level]
    hits = pd.DataFrame({"protein": vote.hits.target}).reset_index(names="hit")
    return hits.merge(enzymes.drop_duplicates()).set_index("hit").ec


def score_ec_numbers(vote: HomologVote, level: int = LEVEL_COUNT) -> pd.DataFrame:
    """Return each `query` with its hits' `ec` numbers of `level`, by descending `probability`."""
    # The homologs of one part of a fusion protein must not outvote those of the other.
    rows = pd.concat(
        part.predict_labels(list_hit_numbers(part, level), "ec") for part in vote.fusion_parts
    )
    rows = rows.sort_values("probability", ascending=False, kind="stable")
    rows = rows.rename(columns={"label": "ec"}).drop_duplicates(["query", "ec"])
    return rows[["query", "ec", "probability"]]


def assign_ec_numbers(vote: HomologVote) -> pd.DataFrame:
    """Return rows of a `query` and an `ec` number, without the classes of the query's other rows.

    A query's rows are sorted by descending level, and then by descending probability.
    """
    assigned = pd.DataFrame({"query": np.zeros(0, int), "ec": pd.array([], "str")})
    for level in range(LEVEL_COUNT, 0, -1):
        rows = score_ec_numbers(vote, level)
        rows = rows[rows.probability >= MIN_EC_PROBABILITY]
        implied = assigned.assign(ec=_truncate_numbers(assigned.ec, level))
        is_new = (
            ~pd.concat([implied, rows[["query", "ec"]]]).duplicated().to_numpy()[len(implied) :]
        )
        assigned = pd.concat([assigned, rows.loc[is_new, ["query", "ec"]]], ignore_index=True)
    return assigned.sort_values("query", kind="stable", ignore_index=True)


def list_term_numbers(reference: Reference) -> pd.DataFrame:
    """Return each `term` (an index) that GO equates with a number, and that number as `ec`."""
    xrefs = reference.annotations.ontology.xrefs
    xrefs = xrefs[xrefs.xref.str.startswith("EC:")]
    return xrefs[["term"]].assign(ec=xrefs.xref.str.removeprefix("EC:"))


def _list_enzymes(reference: Reference) -> pd.DataFrame:
    """Return rows of `protein` and `ec`: the reference's own, or else those of its GO terms."""
    if reference.enzymes is not None:
        return reference.enzymes
    rows = reference.annotations.rows[reference.annotations.is_positive]
    rows = rows.loc[rows.relation == "", ["protein", "term"]]  # not `contributes_to`
    return rows.merge(list_term_numbers(reference))[["protein", "ec"]]


def _truncate_numbers(numbers: pd.Series, level: int) -> pd.Series:
    """Return the class of each of `numbers` that has `level` levels.

    Examples:
        >>> _truncate_numbers(pd.Series(["2.7.11.1", "3.-.-.-"]), level=2).tolist()
        ['2.7.-.-', '3.-.-.-']
    """
    prefix_pattern = rf"^([^.]+(?:\.[^.]+){{{level - 1}}}).*"
    return numbers.str.replace(prefix_pattern, r"\1", regex=True) + ".-" * (LEVEL_COUNT - level)
