"""Small ontologies and labels, built from term names."""

import numpy as np
import pandas as pd

from graphkit.model import Annotations, Ontology

ROOT = "root"


def make_ontology(parent_by_term, aspect="process"):
    """Return a tree below `ROOT`. Parents must precede their children, and a name is also an id."""
    names = [ROOT, *parent_by_term]
    levels = {ROOT: 0}
    for term, parent in parent_by_term.items():
        levels[term] = levels[parent] + 1
    terms = pd.DataFrame({"id": names, "name": names, "aspect": aspect, "level": levels.values()})
    parents = [names.index(parent) for parent in parent_by_term.values()]
    links = pd.DataFrame({"child": range(1, len(names)), "parent": parents, "part_of": False})
    former_ids = pd.DataFrame(columns=["id", "term", "obsolete"]).astype({"id": "str"})
    return Ontology(terms, links, former_ids, release="synthetic")


def make_annotations(ontology, terms_by_protein):
    """Return experimental annotations. Each element is one protein's terms, joined by spaces."""
    pairs = [(index, term) for index, text in enumerate(terms_by_protein) for term in text.split()]
    rows = pd.DataFrame(pairs, columns=["protein", "term"]).astype({"protein": int, "term": "str"})
    rows = rows.assign(term=ontology.find_indices(rows.term), evidence="IDA", negated=False)
    return Annotations(rows, ontology, len(terms_by_protein), frozenset({"IDA"}))


def find_columns(labels, *terms):
    return labels.find_columns(labels.ontology.find_indices(np.array(terms)))
