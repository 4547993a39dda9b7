"""Llewellyn's confidence in each evidence code, and its effect on accuracy.

An evidence code, such as IDA (direct assay), states how a GO annotation was obtained. The GFL
classifier (Llewellyn and Eisenberg, 2008) weights annotations by their code's *confidence*, the
estimated probability that they are correct. It predicts the terms of a *target* protein from the
proteins that are *linked* to it in the network, and each such link is a *trial* for the estimate.
"""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from graphkit.evaluation.metrics import draw_bootstrap_weights
from graphkit.evaluation.results import compute_confidence_interval
from graphkit.methods.gfl.confidence import estimate_confidences
from graphkit.methods.gfl.posterior import PosteriorModel
from graphkit.reports.figures.style import create_panels
from graphkit.studies.base import (
    StudyInput,
    StudyResult,
    concat_results,
    prepend_columns,
    split_by_panel,
)
from graphkit.studies.gfl_cross_validation import (
    UNIFORM_PRIOR,
    CrossValidationResult,
    FoldFit,
    build_non_core_links,
    cross_validate,
    score_with_uniform_prior,
)
from graphkit.utils.arrays import Floats

# In the paper, linked proteins also contribute annotations with these codes.
_CURATED_CODES = {"ISS", "ISA", "ISM", "ISO", "RCA", "NAS"}
# The output name of the model that ignores the codes. That of the weighted one is `UNIFORM_PRIOR`.
_UNWEIGHTED = "unweighted"
_GAIN_COLUMNS = [
    *("dataset", "aspect", "targets", "accuracy", "accuracy_if_alike"),
    *("more_right", "low", "high"),
]


def run_study(study_input: StudyInput) -> StudyResult:
    """Estimate each code's confidence, and count the correct targets that weighting by it adds.

    Returns:
        One row per code: `evidence`, `confidence` and `trials`. The detail `gain` has the top-1
        accuracy with weighting (`accuracy`) and without (`accuracy_if_alike`), and the difference
        in correct targets (`more_right`) with its 95% interval.
    """
    settings = study_input.settings
    tables, gain_rows = [], []
    for name, proteome, aspect in study_input.iterate_cases(["process"]):
        training_codes = proteome.annotations.training_codes | _CURATED_CODES
        annotations = replace(proteome.annotations, training_codes=training_codes)
        table = estimate_confidences(annotations, aspect, build_non_core_links(proteome, settings))
        table = table.sort_values("confidence", ascending=False)
        tables.append(prepend_columns(table, dataset=name, aspect=aspect))

        training_proteome = replace(proteome, annotations=annotations)
        result = cross_validate(proteome, aspect, settings, _score_both_models, training_proteome)
        gain_rows.append((name, aspect, *_compare_accuracies(result, settings.seed)))

    table = concat_results(tables)
    gain_table = pd.DataFrame(gain_rows, columns=_GAIN_COLUMNS)
    return StudyResult(table, _draw_confidences(table), {"gain": gain_table})


def _score_both_models(fit: FoldFit) -> dict[str, Floats]:
    """Return the posteriors with and without weighting annotations by their evidence codes."""
    unweighted_model = PosteriorModel.from_proteome(
        fit.proteome, fit.model.hypotheses.aspect, fit.model.links, weigh_evidence=False
    )
    log_likelihood = unweighted_model.compute_log_likelihood(fit.links, len(fit.targets))
    return score_with_uniform_prior(fit) | {_UNWEIGHTED: fit.compute_posteriors(log_likelihood)}


def _compare_accuracies(result: CrossValidationResult, seed: int) -> tuple[float, ...]:
    """Return the values of `_GAIN_COLUMNS` from `targets` on."""
    weighted_hits = result.compute_hits(UNIFORM_PRIOR)[:, 0].astype(float)
    unweighted_hits = result.compute_hits(_UNWEIGHTED)[:, 0].astype(float)
    target_count = len(result.targets)
    sample_weights = draw_bootstrap_weights(target_count, seed)
    gain = compute_confidence_interval(sample_weights @ (weighted_hits - unweighted_hits))
    return target_count, weighted_hits.mean(), unweighted_hits.mean(), *gain


def _draw_confidences(table: pd.DataFrame) -> Figure:
    panels = split_by_panel(table)
    with create_panels(list(panels), max_columns=2, panel_size=(5.5, 2.8)) as (figure, axes):
        for ax, rows in zip(axes, panels.values(), strict=True):
            ax.barh(rows.evidence + rows.trials.map(" ({:,})".format), rows.confidence)
            ax.set(ylabel="Evidence code (trials)", xlabel="Confidence", xlim=(0, 1))
            ax.invert_yaxis()
    return figure
