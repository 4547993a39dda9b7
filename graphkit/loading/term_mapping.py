"""Mapping the GO terms and evidence codes of an annotation table to those of a dataset.

A file may use another release of the ontology than the dataset. A *secondary* id is a former id of
a term that was merged into another, and an *obsolete* term was withdrawn, possibly with a
replacement. Some formats state evidence as a class of the Evidence and Conclusion Ontology (ECO),
such as ECO:0000314, instead of a GO evidence code, such as IDA.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphkit.formats.annotations.eco import ECO_CODES
from graphkit.loading.inputs import InputTable
from graphkit.model import Ontology
from graphkit.utils.arrays import find_indices


def resolve_terms(table: InputTable, ontology: Ontology) -> pd.DataFrame:
    """Return the rows of `table` whose term is in `ontology`, with a `term_index` column.

    Secondary ids and replaced obsolete terms are followed. The table's statistics count them, and
    the dropped rows.
    """
    statistics = table.statistics
    term_indices = ontology.find_indices(table.rows.term)
    rows = table.rows.assign(term_index=term_indices)
    is_resolved = term_indices >= 0
    former_indices = find_indices(rows.term, ontology.former_ids.id)
    is_obsolete = np.r_[ontology.former_ids.obsolete, False][former_indices]  # -1 selects False
    is_secondary = (former_indices >= 0) & ~is_obsolete

    release = ontology.release or "release not stated"
    for counts, mask, reason in [
        (statistics.changed, is_obsolete & is_resolved, "obsolete term, replaced"),
        (statistics.changed, is_secondary, "secondary term id, mapped"),
        (statistics.dropped, is_obsolete & ~is_resolved, "obsolete term with no replacement"),
        (statistics.dropped, ~is_obsolete & ~is_resolved, f"term not in the ontology ({release})"),
    ]:
        statistics.count_rows(counts, rows, mask, reason, "term")
    return rows[is_resolved]


def map_eco_codes(rows: pd.DataFrame, extra_codes: dict[str, str]) -> pd.DataFrame:
    """Return `rows` with each ECO class in `evidence` replaced by its GO evidence code, if any.

    Args:
        rows: Annotation rows.
        extra_codes: The codes of ECO classes that `ECO_CODES` lacks.

    Examples:
        >>> rows = pd.DataFrame({"evidence": ["ECO:0000314", "IMP", "ECO:9999999"]})
        >>> map_eco_codes(rows, extra_codes={}).evidence.tolist()
        ['IDA', 'IMP', 'ECO:9999999']
    """
    if not rows.evidence.str.startswith("ECO:").any():
        return rows
    codes = rows.evidence.map(extra_codes | ECO_CODES).fillna(rows.evidence)
    return rows.assign(evidence=codes.astype("str"))


def map_to_earlier_ontology(
    table: InputTable, later_ontology: Ontology | None, earlier_ontology: Ontology
) -> InputTable:
    """Replace each term that `earlier_ontology` lacks by those of its ancestors that it has.

    Args:
        table: Annotations that are newer than `earlier_ontology`.
        later_ontology: The release that they use. If None, the rows are unchanged, and a note in
            the table's statistics reports that some terms are missing.
        earlier_ontology: The release to map to.
    """
    rows, statistics = table.rows, table.statistics
    if "term" not in rows:
        return table
    is_former_id = find_indices(rows.term, earlier_ontology.former_ids.id) >= 0
    is_new_term = (earlier_ontology.find_indices(rows.term) < 0) & ~is_former_id
    if later_ontology is None:
        if is_new_term.any():
            statistics.notes.append("to count terms that the ontology lacks, add --truth-ontology")
        return table

    later_indices = later_ontology.find_indices(rows.term)
    # A NOT annotation does not propagate to ancestors.
    is_replaced = is_new_term & (later_indices >= 0) & ~rows.negated.to_numpy()
    reason = "a later term, counted as its ancestors"
    statistics.count_rows(statistics.changed, rows, is_replaced, reason, "term")
    ancestor_matrix = later_ontology.get_ancestor_matrix(later_indices[is_replaced])
    # One element for each pair of a replaced row and an ancestor of its term.
    row_indices, ancestor_indices = ancestor_matrix.nonzero()
    ancestor_ids = later_ontology.terms.id.array[ancestor_indices]
    is_earlier = find_indices(ancestor_ids, earlier_ontology.terms.id) >= 0
    ancestor_rows = rows[is_replaced].iloc[row_indices[is_earlier]]
    rows = pd.concat([rows[~is_replaced], ancestor_rows.assign(term=ancestor_ids[is_earlier])])
    return replace(table, content=replace(table.content, rows=rows))
