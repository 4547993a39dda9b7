"""The probability that an annotation is correct, estimated per evidence code.

The Bayesian method GFL predicts a *target* protein from the annotations of the proteins *linked* to
it, and discounts each annotation by this *confidence*. An evidence code, such as IDA (direct assay)
or TAS (traceable author statement), states how an annotation was made. A link's *level* is its
binned strength, and a *class* is a GO term with enough proteins to compare annotations by.
"""

import numpy as np
import pandas as pd

from graphkit.methods.gfl.links import Links
from graphkit.model import Annotations, Labels
from graphkit.utils.arrays import Floats, Indices

# The evidence codes of the gold standard, against which the other codes are measured.
GOLD_CODES = frozenset({"IDA", "TAS"})
# The confidence of the gold standard, which is not always correct either.
MAX_CONFIDENCE = 0.95
# The number of proteins that a term needs to be a class.
MIN_CLASS_SIZE = 25
# In a small dataset, a class needs only one in this many of the annotated proteins.
_SMALL_DATASET_CLASS_DIVISOR = 20
# Shrinks the confidence of a code with few trials towards `MAX_CONFIDENCE`.
_PSEUDOCOUNT_SUCCESSES = 10


def select_informative_classes(labels: Labels) -> Indices:
    """Return the terms that have enough proteins to be a class while none of their children does.

    Enough is `MIN_CLASS_SIZE`, or fewer in a small dataset.
    """
    scaled_size = max(int(labels.is_annotated.sum()) // _SMALL_DATASET_CLASS_DIVISOR, 1)
    return labels.terms[labels.find_informative_columns(min(MIN_CLASS_SIZE, scaled_size))]


def estimate_confidences(annotations: Annotations, aspect: str, links: Links) -> pd.DataFrame:
    """Estimate the confidence of each evidence code from how well it predicts linked proteins.

    A trial is a link whose target has gold-standard classes and whose linked protein has classes
    under the code. Its success is the fraction of the latter that the target has. The confidence
    is `MAX_CONFIDENCE` times the ratio, at most 1, of the code's successes to those that
    `GOLD_CODES` would have at the same link levels.

    Returns:
        A row per code among the aspect's training annotations, with the columns `evidence` (the
        code), `confidence` and `trials` (their number).
    """
    classes = select_informative_classes(annotations.get_labels(aspect))
    has_training_code = annotations.match_evidence(annotations.training_codes)
    is_label = has_training_code & annotations.match_aspect(aspect)
    is_gold = is_label & annotations.match_evidence(GOLD_CODES)
    gold_classes = annotations.build_propagated_matrix(is_gold)[:, classes]
    gold_class_counts = np.diff(gold_classes.indptr)
    links = links.filter_rows(gold_class_counts[links.target] > 0)
    target_classes = gold_classes[links.target]
    level_count = int(links.level.max(initial=0)) + 1

    def count_trials(codes: frozenset[str]) -> tuple[Floats, Floats]:
        """Return the trials and the successes of `codes` at each link level."""
        has_code = is_label & annotations.match_evidence(codes)
        linked_classes = annotations.build_propagated_matrix(has_code)[:, classes][links.linked]
        class_counts = np.diff(linked_classes.indptr)
        shared_counts = linked_classes.multiply(target_classes).sum(axis=1)
        precisions = shared_counts / np.maximum(class_counts, 1)
        trials = np.bincount(links.level, weights=class_counts > 0, minlength=level_count)
        successes = np.bincount(links.level, weights=precisions, minlength=level_count)
        return trials, successes

    gold_trials, gold_successes = count_trials(GOLD_CODES)
    gold_success_rates = gold_successes / np.maximum(gold_trials, 1)
    rows = []
    for code in sorted(annotations.rows.evidence[is_label].unique()):
        trials, successes = count_trials(frozenset({code}))
        confidence = MAX_CONFIDENCE
        if code not in GOLD_CODES:
            observed = successes.sum() + _PSEUDOCOUNT_SUCCESSES
            expected = trials @ gold_success_rates + _PSEUDOCOUNT_SUCCESSES
            confidence *= min(observed / expected, 1)
        rows.append((code, confidence, int(trials.sum())))
    return pd.DataFrame(rows, columns=["evidence", "confidence", "trials"])
