"""Normalization of annotation rows, shared by all annotation readers.

An annotation states that an `object` has a GO `term`. `object` is GO's name for the annotated gene
product: here, its id in the file, which the loader later maps to a protein. The `qualifier` has the
relation between the two, such as `enables`, and may negate the annotation with NOT.
"""

import re

import numpy as np
import pandas as pd

from graphkit.formats.core.context import ParseContext
from graphkit.formats.tabular.column import GO_ID_PATTERN
from graphkit.model.annotations import EXCLUDED_RELATIONS
from graphkit.model.identifiers import canonicalize_ids

# The relations that assert less than GO's default ones (`enables`, `involved_in`, `located_in` and
# the like), by Relation Ontology id.
_WEAK_RELATIONS = {
    "RO:0002326": "contributes_to",
    "RO:0002325": "colocalizes_with",
    "RO:0002264": "acts_upstream_of_or_within",
    "RO:0004032": "acts_upstream_of_or_within_positive_effect",
    "RO:0004033": "acts_upstream_of_or_within_negative_effect",
    "RO:0002263": "acts_upstream_of",
    "RO:0004034": "acts_upstream_of_positive_effect",
    "RO:0004035": "acts_upstream_of_negative_effect",
}
# Any relation, by name or id: `enables`, `located in`, `acts_upstream_of_or_within`, `RO:0002327`.
_RELATION_PATTERN = (
    r"enables|(involved|located|is.active).in|part.of|contributes.to|colocali[sz]es.with"
    r"|acts.upstream.of[\w ,]*|(RO|BFO):[0-9]+"
)
# A whole qualifier cell: `NOT`, `enables` or `NOT|enables`.
QUALIFIER_PATTERN = rf"(?i)NOT|(NOT[|_ ]+)?({_RELATION_PATTERN})"
# NOT as a word, as in `NOT|enables` and `not_enables`, but not inside `annotated`.
_NEGATION_PATTERN = r"(?i)(?:^|[\W_])NOT(?:$|[\W_])"

# Types such as `tRNA`, `snoRNA_gene`, `protein_complex` and `pseudogene`. `[^m]rna$` matches a name
# that ends in RNA, except `mRNA`, which encodes a protein. `^GO:|^SO:` rejects every type that is a
# GO or Sequence Ontology id; `_PROTEIN_TYPE_ID_PATTERN` then accepts some of those again.
_NON_PROTEIN_TYPE_PATTERN = r"(?i)[^m]rna$|rna_gene|^rna|ncrna|complex|ribozyme|pseudogen|^GO:|^SO:"
# Protein Ontology ids such as `PR:000000001`, and the Sequence Ontology types that can encode a
# protein: gene, protein-coding gene, transposable element gene, polypeptide, mRNA and transcript.
# The other Sequence Ontology types for gene products are RNAs.
_PROTEIN_TYPE_ID_PATTERN = "PR:|SO:(?:0000704|0001217|0000111|0000104|0000234|0000673)"

# Captures the first PubMed id of a cell: 2674664 in `SGD_REF:S000039579|PMID:2674664`.
_PUBMED_REFERENCE_PATTERN = r"(?i)^.*?PMID: ?([0-9]+).*$"
# Captures the year, month and day of `20240117` or `2024-01-17T09:30`.
_DATE_PATTERN = r"^([0-9]{4})-?([0-9]{2})-?([0-9]{2}).*"
# Captures the date, up to its last digit, in `!Generated: 2024-01-17` or
# `!Submission Date: 1/17/2024`.
_RELEASE_COMMENT_PATTERN = (
    r"(?im)^!\s*(?:date[- ]generated|generated|submission date|date):\s*([^\t\n$]*[0-9])"
)


def is_go_id(cell: str) -> bool:
    """Return whether all of `cell` is a GO id, such as `GO:0006281` or `go_0006281`."""
    return re.fullmatch(GO_ID_PATTERN, cell) is not None


def is_protein_type(object_types: pd.Series) -> pd.Series:
    """Return a mask that is false for RNAs, complexes and pseudogenes.

    Examples:
        >>> object_types = pd.Series(["protein", "mRNA", "tRNA", "protein_complex", "PR:000000001"])
        >>> is_protein_type(object_types).tolist()
        [True, True, False, False, True]
    """
    type_indices, distinct_types = pd.factorize(object_types)
    is_non_protein = distinct_types.str.contains(_NON_PROTEIN_TYPE_PATTERN)
    is_protein = ~is_non_protein | distinct_types.str.contains(_PROTEIN_TYPE_ID_PATTERN)
    return pd.Series(is_protein[type_indices], object_types.index)


def normalize_annotations(context: ParseContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Return annotation rows in the canonical form that every annotation reader returns.

    Args:
        context: The source of `rows`. Dropped rows and weak relations are counted in it.
        rows: The text columns `object`, `term`, `evidence`, `reference`, `qualifier` and `date`.

    Returns:
        The same columns, but with `negated` and `relation` instead of `qualifier`. `negated` is
        true for NOT, and `relation` is a value of `_WEAK_RELATIONS` or "". Rows with an empty
        `object` are dropped.
    """
    rows = context.drop_rows(rows, rows.object == "", "no gene product named", "term")
    qualifier_indices, qualifiers = pd.factorize(rows.qualifier)
    # NFKC normalization converts full-width letters to ASCII.
    is_negated = np.asarray(qualifiers.str.normalize("NFKC").str.contains(_NEGATION_PATTERN), bool)
    relations = pd.array([_parse_weak_relation(qualifier) for qualifier in qualifiers], "str")
    # The entries beside a PubMed id are a database's internal ids for the same paper.
    references = rows.reference.str.replace(_PUBMED_REFERENCE_PATTERN, r"PMID:\1", regex=True)
    annotations = pd.DataFrame(
        {
            "object": rows.object if _keeps_raw_ids(context) else canonicalize_ids(rows.object),
            "term": rows.term.str.upper().str.replace("_", ":", regex=False),
            "evidence": rows.evidence.str.upper().str.replace("ECO_", "ECO:", regex=False),
            "reference": references,
            "negated": is_negated[qualifier_indices],
            "date": rows.date.str.replace(_DATE_PATTERN, r"\1-\2-\3", regex=True),
            "relation": relations[qualifier_indices],
        }
    )
    _count_weak_relations(context, annotations)
    return annotations


def parse_release_date(context: ParseContext) -> str:
    """Return the date in a comment such as `!date-generated: 2024-01-17`, or ""."""
    match = re.search(_RELEASE_COMMENT_PATTERN, context.source.head_text)
    return match[1] if match else ""


def _keeps_raw_ids(context: ParseContext) -> bool:
    """Return whether ids keep their database prefixes, isoforms and versions, as in P04637-2."""
    if context.is_export:  # graphkit's own ids are final, and must reload unchanged
        return True
    # For `annotate`, a term table refers to FASTA records, which may differ only in the isoform.
    return context.options.keep_sequence_ids and context.statistics.format == "term-table"


def _parse_weak_relation(qualifier: str) -> str:
    """Return the longest weak relation that `qualifier` contains by name or by id, or "".

    The longest is used because `acts_upstream_of` is a prefix of five other relations.
    """
    for relation_id, relation in _WEAK_RELATIONS.items():
        qualifier = qualifier.replace(relation_id, relation)
    qualifier = re.sub("[ ,_]+", "_", qualifier.lower()).replace("colocalises", "colocalizes")
    matches = (relation for relation in _WEAK_RELATIONS.values() if relation in qualifier)
    return max(matches, key=len, default="")


def _count_weak_relations(context: ParseContext, annotations: pd.DataFrame) -> None:
    """Count the rows of each weak relation for the load summary."""
    statistics = context.statistics
    for relation in sorted(set(annotations.relation.unique()) - {""}):
        if relation in EXCLUDED_RELATIONS:
            reason = f"{relation}, not learned from"
        else:
            reason = f"{relation}, learned from like the others"
        is_counted = (annotations.relation == relation) & ~annotations.negated
        statistics.count_rows(statistics.changed, annotations, is_counted, reason, "object", "term")
