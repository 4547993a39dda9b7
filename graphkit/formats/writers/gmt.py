"""Writing predictions as a GMT file of gene sets.

GMT (Gene Matrix Transposed) is the input of enrichment tools such as GSEA. A line has a set's name,
a description and its members, separated by tabs. Here each set is a Gene Ontology term, named like
`DNA repair (GO:0006281)`, and its description is its aspect, such as `process`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from graphkit.model import Ontology
from graphkit.model.proteins import remove_unverified_marks
from graphkit.utils.escaping import SEPARATORS_TO_SPACES


def format_gmt(chunks: Iterable[pd.DataFrame], ontology: Ontology) -> Iterator[str]:
    """Yield a line for each non-root term, with the proteins predicted for it or a descendant.

    Args:
        chunks: Predictions, with the protein's `name` and the GO id `term` on each row.
        ontology: The ontology of those terms.
    """
    # The inner dictionaries are sets that keep the proteins in the order of `chunks`.
    members_by_term: dict[int, dict[str, None]] = defaultdict(dict)
    for chunk in chunks:
        term_indices = ontology.find_indices(chunk.term.astype("str"))
        distinct_indices, inverse = np.unique(term_indices, return_inverse=True)
        # Shape: (rows of `chunk`, terms). It is nonzero at each row's term and its ancestors.
        ancestor_matrix = ontology.get_ancestor_matrix(distinct_indices)[inverse]
        row_indices, ancestor_indices = ancestor_matrix.nonzero()
        # A display name may end in a mark such as ` (unmapped)`, which other tools would not match.
        names = remove_unverified_marks(chunk["name"].astype("str")).to_numpy()[row_indices]
        for term_index, name in zip(ancestor_indices.tolist(), names.tolist(), strict=True):
            members_by_term[term_index][name] = None

    terms = ontology.terms.iloc[sorted(members_by_term)]
    for term in terms[terms.level > 0].itertuples():  # a root has level 0
        fields = [f"{term.name} ({term.id})", term.aspect, *members_by_term[term.Index]]
        yield "\t".join(field.translate(SEPARATORS_TO_SPACES) for field in fields) + "\n"
