"""Choosing the GO slim of a report: the few broad terms by which the proteins are counted."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphkit.errors import GraphkitError
from graphkit.formats.ontology.slim import read_slim
from graphkit.model import Ontology
from graphkit.utils.arrays import Indices
from graphkit.utils.filesystem import PathLike
from graphkit.utils.option_names import format_option

DEFAULT_SLIM = "goslim_generic"


class Slim(NamedTuple):
    """The indices of a slim's terms other than the roots, and a phrase that names them."""

    terms: Indices
    description: str


def select_slim(ontology: Ontology, slim: PathLike | None) -> Slim:
    """Return the slim that the user chose, or else `DEFAULT_SLIM`.

    Args:
        ontology: The reference's ontology. If it lacks the default, its roots' children are used.
        slim: One of its slims, with or without the prefix `goslim_`, or a file of terms.

    Raises:
        GraphkitError: If `slim` is neither, or has no term of the ontology.
    """
    levels = ontology.terms.level.to_numpy()
    slim_names = sorted(ontology.slims.slim.unique())
    name = "goslim_" + os.fspath(slim or DEFAULT_SLIM).removeprefix("goslim_")
    if name in slim_names:
        terms = ontology.slims.term[ontology.slims.slim == name].to_numpy()
        description = f"the GO slim {name}"
    elif not slim:
        terms = np.flatnonzero(levels == 1)
        description = "the terms directly below GO's roots"
    elif Path(slim).expanduser().is_file():
        terms = ontology.find_indices(read_slim(slim))
        description = f"the GO slim in {Path(slim).name}"
    else:
        raise GraphkitError(
            f"{format_option('slim')} must be a file or a slim of the reference's ontology, got "
            f"'{slim}'. The ontology has {', '.join(slim_names) or 'none'}."
        )
    terms = np.unique(terms[(terms >= 0) & (levels[terms] > 0)])
    if slim and not len(terms):
        raise GraphkitError(f"{slim} has no term of the reference's ontology.")
    return Slim(terms, description)
