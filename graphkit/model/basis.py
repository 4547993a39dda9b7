"""The kinds of evidence on which a predicted term can rest, as the column `basis` reports them.

Each is evidence that a shuffled sequence with no partner would not have. A term with none of them
is scored only from sequence composition, weak similarities and its frequency.
"""

from enum import IntFlag, auto

import numpy as np
import pandas as pd

from graphkit.utils.arrays import Indices

BASIS_DTYPE = np.uint16
NO_BASIS = "none"


class Basis(IntFlag):
    """The proteins that have a predicted term, by their relation to the query."""

    ANNOTATION = auto()  # the query itself, by an existing annotation
    HOMOLOGS = auto()
    DOMAINS = auto()  # proteins with a shared domain
    PARTNERS = auto()  # direct physical partners
    NETWORK = auto()  # close proteins in the physical network
    PROFILES = auto()  # proteins with a similar profile, such as co-essential ones
    ASSOCIATIONS = auto()  # direct partners in any other association network
    ASPECTS = auto()  # proteins with similar inferred terms, or terms in the other two aspects
    EMBEDDING = auto()  # the nearest proteins by embedding, in a dataset without sequences
    FREQUENCY = auto()  # all annotated proteins, for the naive baseline


def format_basis(flags: Indices) -> pd.Categorical:
    """Return the names of each value's flags, joined by "|".

    Examples:
        >>> list(format_basis(np.array([Basis.PARTNERS | Basis.HOMOLOGS, 0])))
        ['homologs|partners', 'none']
    """
    codes, values = pd.factorize(flags, sort=True)
    names = [(Basis(value).name or NO_BASIS).lower() for value in values.tolist()]
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"))
