"""GFL's prior, likelihood and evidence confidences."""

from dataclasses import replace

import numpy as np
from pytest import approx

from graphkit.methods import Settings
from graphkit.methods.gfl.confidence import MAX_CONFIDENCE
from graphkit.methods.gfl.likelihood import PSEUDOCOUNT_PAIRS
from graphkit.methods.gfl.links import Links
from graphkit.methods.gfl.posterior import PosteriorModel, PriorOptions, normalize_log_probabilities
from graphkit.model import Queries
from tests.support.loading import load_in_memory
from tests.support.synthetic_data import ONTOLOGY, make_is_a_line, make_obo_stanza


def make_links(proteome, id_pairs):
    """Return links in both directions between each pair of protein ids, all at level 0."""
    a, b = np.array([[proteome.proteins.get_index(name) for name in pair] for pair in id_pairs]).T
    link_count = 2 * len(id_pairs)
    return Links(np.r_[a, b], np.r_[b, a], np.ones(link_count), np.zeros(link_count, int), [])


def test_posterior_matches_a_manual_calculation(make_load_arguments):
    """P1 and P2 have A, P3 and P4 have C, each pair is linked, and the target P5 is linked to P1.

    Of the 12 random ordered pairs, 4 are similar and 8 are not. With a pseudocount of 1 in each of
    ten bins, the probabilities are 5/22 and 9/22. All 4 linked pairs are similar, which gives
    (4 + 5/22)/5 and (9/22)/5, so the ratios are 3.72 and 0.2, and G(A|A) = 3.72/3.92.

    With the 2 counted pairs, L(A|A) = (2 + 30 G)/32 and L(A|C) = 1 - L(A|A). P1 has A, its link
    weighs 0.05 and there are two hypotheses, so A also gets the factor 1 + 0.1 * 2 * 0.05.
    """
    arguments = make_load_arguments("P1 P2\nP3 P4\nP1 P5\n", "P1:A P2:A P3:C P4:C")
    proteome = load_in_memory(**arguments)
    links = make_links(proteome, [("P1", "P2"), ("P3", "P4"), ("P1", "P5")])
    model = PosteriorModel.from_proteome(proteome, "process", links)
    target_links = model.get_target_links([proteome.proteins.get_index("P5")])

    [posterior] = normalize_log_probabilities(model.compute_log_likelihood(target_links, 1))

    likelihood = (2 + PSEUDOCOUNT_PAIRS * 3.72 / 3.92) / (2 + PSEUDOCOUNT_PAIRS)
    expected_likelihood = MAX_CONFIDENCE * likelihood + (1 - MAX_CONFIDENCE) / 2
    odds = expected_likelihood * 1.01 / (1 - expected_likelihood)
    assert posterior == approx([odds / (1 + odds), 1 / (1 + odds)], abs=1e-6)


def test_prior_uses_other_aspects_except_one_to_one_terms(make_load_arguments):
    ontology = ONTOLOGY + "".join(
        make_obo_stanza(term, make_is_a_line("F"), aspect="F") for term in "NO"
    )
    # The function N occurs only with the process C, and C only with N.
    annotations = "P1:A P1:M P2:A P2:M P3:A P3:O P4:C P4:N P5:C P5:N P7:M P8:N"
    proteome = load_in_memory(**make_load_arguments("P1 P7\nP8 P1\n", annotations, ontology))
    links = Links.from_proteome(proteome, Settings())
    model = PosteriorModel.from_proteome(proteome, "process", links)
    targets = Queries.known([proteome.proteins.get_index(name) for name in ("P7", "P8")])

    log_priors = model.compute_log_prior(targets, PriorOptions(aspects=["function"]))

    prior_given_m, prior_given_n = normalize_log_probabilities(log_priors)
    # M is on 2 of the 5 proteins: 2 of A's 3, and none of C's 2. The ratios are therefore
    # (2/0.4 + 2)/(3 + 2) = 1.4 and 2/(2 + 2) = 0.5.
    assert prior_given_m == approx([1.4 / 1.9, 0.5 / 1.9], abs=1e-6)
    assert prior_given_n == approx([0.5, 0.5])


def test_likelihood_is_independent_of_the_order_of_links(synthetic_dataset):
    proteome, targets = synthetic_dataset.interactome(), np.arange(50)
    links = Links.from_proteome(proteome, Settings())
    shuffled_links = links.filter_rows(np.random.default_rng(0).permutation(len(links.target)))

    def compute_log_likelihood(training_links):
        model = PosteriorModel.from_proteome(proteome, "process", training_links)
        return model.compute_log_likelihood(model.get_target_links(targets), len(targets))

    expected = compute_log_likelihood(links)
    assert expected.any()
    assert compute_log_likelihood(shuffled_links) == approx(expected, abs=1e-4)


def test_evidence_code_with_random_terms_gets_a_low_confidence(synthetic_dataset):
    proteome = synthetic_dataset.interactome()
    links = Links.from_proteome(proteome, Settings())
    rows = proteome.annotations.rows
    is_imp = proteome.annotations.match_aspect("process") & (rows.evidence == "IMP")
    random_terms = np.random.default_rng(0).choice(rows.term[is_imp], len(rows))
    noisy_rows = rows.assign(term=rows.term.mask(is_imp, random_terms))

    def estimate_imp_confidence(annotation_rows):
        annotations = replace(proteome.annotations, rows=annotation_rows)
        training = replace(proteome, annotations=annotations)
        model = PosteriorModel.from_proteome(training, "process", links)
        return model.confidences.set_index("evidence").confidence["IMP"]

    assert 0.8 < estimate_imp_confidence(rows) < 1
    assert 0 < estimate_imp_confidence(noisy_rows) < 0.6
