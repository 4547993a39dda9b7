"""Annotations for a dataset that has a network but no annotations: those of its closest homologs.

A new genome gets its network from `load --interologs`, and none of its proteins has a term that
could vote. Each then gets the terms of its closest homologs in the dataset's references,
which are datasets of annotated sequences such as Swiss-Prot. These annotations are never stored.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphkit.evidence.alignment.homologs import get_precomputed_homologs
from graphkit.methods import Settings
from graphkit.model import Annotations, Ontology, Proteome
from graphkit.model.annotations import make_empty_annotation_rows
from graphkit.model.cache import CacheKey
from graphkit.prediction.reference_scores import build_training_data, search_reference
from graphkit.prediction.references import ReferenceSubset, get_training_references
from graphkit.store.reader import Revision

HOMOLOG_ANNOTATIONS_NOTE = (
    "The dataset has no annotations, so its proteins count as having the terms of their closest "
    "homologs."
)
_EVIDENCE_CODE = "IEA"
_MAX_EVALUE = 1e-10
_MIN_SCORE_RATIO = 0.9  # of a homolog's bit score to that of the protein's best annotated one


@dataclass(frozen=True)
class _HomologAnnotationsKey(CacheKey[Annotations]):
    revision_key: str


def uses_homolog_annotations(revision: Revision) -> bool:
    summary = revision.metadata.summary
    return bool(revision.references and summary["interactions"] and not summary["annotations"])


def get_network_annotations(revision: Revision) -> Annotations:
    """Return the annotations that network methods use: the dataset's own, or else its homologs'."""
    annotations = revision.annotations
    if not uses_homolog_annotations(revision):
        return annotations

    def transfer_annotations() -> Annotations:
        tables = [
            _list_homolog_terms(revision, subset, annotations.ontology)
            for subset in get_training_references(revision)
        ]
        empty_rows = make_empty_annotation_rows()
        rows = pd.concat([empty_rows, *tables]).drop_duplicates(["protein", "term"])
        rows = _drop_foreign_terms(revision, rows.astype(empty_rows.dtypes))
        rows = rows.sort_values(["protein", "term"], ignore_index=True)
        return replace(annotations, rows=rows, training_codes=frozenset({_EVIDENCE_CODE}))

    key = _HomologAnnotationsKey(revision.revision_key)
    return revision.cache.get_or_compute(key, transfer_annotations)


def with_network_annotations(revision: Revision, proteome: Proteome) -> Proteome:
    """Return `proteome`, a part of `revision`, with the result of `get_network_annotations`."""
    return replace(proteome, annotations=get_network_annotations(revision))


def _drop_foreign_terms(revision: Revision, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the annotation `rows` whose term is neither excluded nor doubtful in their clade."""
    proteome = build_training_data(revision, aspects=[], settings=Settings())
    taxonomy, clades = proteome.taxonomy, proteome.constraint_taxa
    if taxonomy is None or clades is None:
        return rows
    is_foreign = taxonomy.match_foreign_terms(
        clades[rows.protein], proteome.ontology, rows.term.to_numpy()
    )
    return rows[~is_foreign]


def _list_homolog_terms(
    revision: Revision, subset: ReferenceSubset, ontology: Ontology
) -> pd.DataFrame:
    """Return annotation rows from one reference, best homolog first. `reference` names it."""
    reference = subset.reference
    homologs = get_precomputed_homologs(search_reference(revision, subset), reference.sequences)
    assert homologs is not None
    labels = reference.annotations.rows[subset.is_label].drop_duplicates(["protein", "term"])
    hits = homologs.hits
    hits = hits[(hits.evalue <= _MAX_EVALUE) & np.isin(hits.target, labels.protein)]
    best_scores = pd.Series(hits.bit_scores).groupby(hits.query).transform("max").to_numpy()
    hits = hits[hits.bit_scores >= _MIN_SCORE_RATIO * best_scores]

    pairs = pd.DataFrame({"query": hits.query, "protein": hits.target}).merge(labels, on="protein")
    term_ids = reference.annotations.ontology.terms.id.array[pairs.term]
    rows = {
        "protein": pairs["query"],
        "term": ontology.find_indices(term_ids),
        "evidence": _EVIDENCE_CODE,
        "reference": "homolog " + reference.proteins.table.id.array[pairs.protein],
        "negated": False,
        "relation": pairs.relation,
        "date": "",
    }
    return pd.DataFrame(rows).query("term >= 0")
