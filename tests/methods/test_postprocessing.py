"""The effect of a protein's own inferred terms on its scores."""

import numpy as np
import pytest
from scipy import sparse

from graphkit.methods.postprocessing import Postprocessor
from graphkit.model import Queries
from tests.support.labels import make_annotations, make_ontology


def test_inferred_term_counts_for_less_if_the_score_reflects_a_family():
    ontology = make_ontology({"inferred": "root", "other": "root"})
    labels = make_annotations(ontology, ["inferred other"]).get_labels("process")
    inferred_terms = sparse.csr_array([[True, False], [True, False], [False, False]])
    postprocessor = Postprocessor(inferred_terms, False, taxon_constraints=None)
    scores = np.full((2, 3), 0.2)
    has_family = np.array([False, True, True])

    postprocessor.adjust_scores(scores, Queries.known(range(3)), labels, has_family)

    # The odds 1/4 become (1/4)^slope * e^intercept. The last protein has no inferred term.
    expected = [[0.486, 0.343, 0.2], [0.148, 0.165, 0.2]]
    assert scores == pytest.approx(np.array(expected), abs=0.001)
