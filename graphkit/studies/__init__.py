"""The analyses of the two papers. A new study needs its own module and a line in `STUDIES`.

`graphkit study NAME` reproduces one figure or table on the user's datasets. "Chua" is Chua, Sung
and Wong 2007, on FS-Weighted Averaging. "Llewellyn" is Llewellyn and Eisenberg 2008, on zorch and
Generalized Functional Linkages (GFL). The first paragraph of a study's module docstring is shown
to users as its description.
"""

from collections.abc import Callable

from graphkit.studies import (
    correlation,
    coverage,
    gfl_accuracy,
    gfl_calibration,
    gfl_classes,
    gfl_evidence,
    gfl_links,
    gfl_unknown,
    indirect,
    more_edges,
    noise,
    novel,
    precision_recall,
    roc,
    statistics,
    zorch_tuning,
)
from graphkit.studies.base import StudyInput, StudyResult

STUDIES: dict[str, Callable[[StudyInput], StudyResult]] = {
    "statistics": statistics.run_study,
    "coverage": coverage.run_study,
    "correlation": correlation.run_study,
    "precision-recall": precision_recall.run_study,
    "roc": roc.run_study,
    "more-edges": more_edges.run_study,
    "noise": noise.run_study,
    "indirect": indirect.run_study,
    "novel": novel.run_study,
    "zorch-tuning": zorch_tuning.run_study,
    "gfl-accuracy": gfl_accuracy.run_study,
    "gfl-calibration": gfl_calibration.run_study,
    "gfl-links": gfl_links.run_study,
    "gfl-classes": gfl_classes.run_study,
    "gfl-evidence": gfl_evidence.run_study,
    "gfl-unknown": gfl_unknown.run_study,
}

__all__ = ["STUDIES", "StudyInput", "StudyResult"]
