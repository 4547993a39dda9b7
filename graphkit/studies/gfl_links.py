"""Llewellyn, Figure 4: accuracy when only a target's most informative links are used.

GFL (Llewellyn and Eisenberg, 2008) gives a *target* protein a posterior for each *class*, a general
GO term. Each of the target's *links* leads to a nearby protein in the network, whose annotations
are the evidence. This study cross-validates GFL while it drops more and more of the weak links.
"""

import numpy as np
import pandas as pd

from graphkit.reports.figures.style import draw_line_panels
from graphkit.studies.base import StudyInput, StudyResult, add_panel_column
from graphkit.studies.gfl_cross_validation import FoldFit, cross_validate
from graphkit.utils.arrays import Floats

STRINGENCY_PERCENTS = 0, 20, 40, 60, 80, 100


def run_study(study_input: StudyInput) -> StudyResult:
    """Measure top-1 accuracy at each stringency.

    A link's strength is the highest class posterior that it gives alone. At a stringency of p,
    links weaker than p percent of the target's strongest link are dropped.

    Returns:
        One row per group of `targets` and `stringency`, with the mean count of `links` that
        remain, and the `accuracy`.
    """
    rows = []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        result = cross_validate(proteome, aspect, study_input.settings, _score_each_stringency)
        total_link_counts = result.outputs["link counts 0"]  # Stringency 0 keeps every link.
        has_many_links = total_link_counts > np.median(total_link_counts)
        mask_by_group = {
            "all targets": np.ones_like(has_many_links),
            "the half with more links": has_many_links,
            "the half with fewer": ~has_many_links,
        }
        for group, in_group in mask_by_group.items():
            if not in_group.any():
                continue
            for percent in STRINGENCY_PERCENTS:
                mean_link_count = result.outputs[f"link counts {percent}"][in_group].mean()
                accuracy = result.compute_hits(f"posteriors {percent}")[in_group, 0].mean()
                rows.append((name, aspect, group, percent, mean_link_count, accuracy))
    table = pd.DataFrame(
        rows, columns=["dataset", "aspect", "targets", "stringency", "links", "accuracy"]
    )
    figure = draw_line_panels(
        add_panel_column(table),
        panel_column="panel",
        series_column="targets",
        x=("stringency", "Minimum link strength, in percent of the strongest"),
        y=("accuracy", "Top-1 accuracy"),
        panel_size=(5.5, 3.5),
        marker="o",
    )
    return StudyResult(table, figure)


def _score_each_stringency(fit: FoldFit) -> dict[str, Floats]:
    """Return one fold's "posteriors P" and "link counts P" per target, for each stringency P."""
    strengths = _compute_link_strengths(fit)
    max_strengths = pd.Series(strengths).groupby(fit.links.target).transform("max").to_numpy()
    outputs = {}
    for percent in STRINGENCY_PERCENTS:
        links = fit.links.filter_rows(strengths >= max_strengths * (percent / 100))
        link_counts = np.bincount(links.target, minlength=len(fit.targets))
        outputs[f"posteriors {percent}"] = fit.compute_posteriors(fit.compute_log_likelihood(links))
        outputs[f"link counts {percent}"] = link_counts.astype(float)
    return outputs


def _compute_link_strengths(fit: FoldFit) -> Floats:
    """Return, for each of `fit.links`, the highest class posterior under a uniform prior."""
    # Shape (hypotheses, classes). A hypothesis is a specific term, and belongs to its ancestors.
    membership = fit.model.hypotheses.get_class_membership(fit.classes)
    strengths = np.zeros(len(fit.links.target))
    for link_indices, rows, log_likelihoods in fit.model.likelihood.iter_log_likelihoods(fit.links):
        # Shape (rows, hypotheses). Equivalent links share a row, and `rows` has each link's.
        likelihoods = np.exp(log_likelihoods)
        top_posteriors = (likelihoods @ membership).max(axis=1) / likelihoods.sum(axis=1)
        strengths[link_indices] = top_posteriors[rows]
    return strengths
