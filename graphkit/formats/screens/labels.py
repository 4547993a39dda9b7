"""Parse the labels of baits and comparisons, which may include tags, cell lines and controls.

A *bait* is the tagged protein of a screen, and its *preys* are the proteins detected with it. Its
label may be `GFP-YAP1_HeLa`. The label of a *comparison* names two conditions, the bait's and the
control's, in either order: `YAP1_vs_IgG`. Match the word patterns with `fullmatch`.
"""

import re
import unicodedata
from typing import NamedTuple

# Affinity tags (`3xFLAG`), labelling enzymes (`TurboID`), reporters (`EGFP`) and targeting signals
# (`NLS`). A leading N or C is the tagged terminus. Many are also gene names, such as `MYC`.
TAG_PATTERN = re.compile(
    r"(?i)[nc]?(bira\*?|bioid2?|(mini)?turbo(id)?|ultraid|apex2?|(3x)?flag|e?[cgyr]fp|mcherry|venus"
    r"|mneongreen|(3x)?ha|v5|myc|strep(ii)?|tap|mac|halo|snap|(6x)?his6?|gst|mbp|sbp|cbp|sumo|trx"
    r"|lacz|luc|nluc|gus)|nls|nes|caax|mts"
)
# Tag positions (`Nterm`), genotypes (`WT`, `KO`), replicates (`rep2`, `B`, `3`), point mutations
# (`S127A`) and cell lines (`HEK293T`). A gene such as `YAP1` does not match.
MODIFIER_PATTERN = re.compile(
    r"(?i)[nc](t|term)|term|wt|mut(ant)?|k[od]|rep[0-9]*|[a-z]|[0-9]+|[a-z][0-9]+[a-z]|hela"
    r"|(hek)?293t?|hek|u2os|hct116|k562|a549|rpe1?|mcf7|mcf10a|flpin|trex"
)
# A word that marks a negative control: `Ctrl2`, `IgG`, `beads`, or `EV` for an empty vector.
CONTROL_PATTERN = re.compile(
    r"(?i)(ct?rl|ctl|control|igg|mock|empty|ev|vector|beads?|parental|only|untagged|notag|neg"
    r"|negative|blank)s?[0-9]*"
)
# An explicit separator of two conditions, as in `A/B` and `A_vs_B`.
VERSUS_PATTERN = r"(?i)\s*/\s*|[\W_]+(?:vs|versus|over)[\W_]+"
# The punctuation or spaces between two words: the `-` of `YAP1-Ctrl`, but not a leading `-`.
_WORD_SEPARATOR_PATTERN = r"(?<=[^\W_])[\W_]+(?=[^\W_])"

# How strongly a condition's name indicates the control.
_BAIT_SCORE, _NEUTRAL_SCORE, _TAG_ONLY_SCORE, _CONTROL_SCORE = -1, 0, 1, 2


class _Split(NamedTuple):
    """One way to split a label into two conditions.

    Splits compare as tuples, so the fields are in order of priority, and the greatest is the best.
    """

    contrast: int  # the absolute difference between the control scores of the two conditions
    is_bait_first: bool
    has_preferred_separator: bool  # a match of `VERSUS_PATTERN`, or a separator with a hyphen
    condition_length: int  # of `bait_condition`
    bait_condition: str


def split_words(label: str) -> list[str]:
    """Return the runs of letters and digits in `label`."""
    return re.findall(r"[^\W_]+", label)


def is_tag_or_modifier(word: str) -> bool:
    """Return whether `word` is a tag, a cell line, a mutation or a replicate number."""
    return bool(TAG_PATTERN.fullmatch(word) or MODIFIER_PATTERN.fullmatch(word))


def parse_comparison(label: str, bait: str = "") -> tuple[str, bool]:
    """Return the bait's condition in a label such as `YAP1-Ctrl`, and whether it comes second.

    A fold change is the first condition over the second. So if the bait comes second, an enriched
    prey has a negative log fold change.

    Args:
        label: The name of a comparison of two conditions.
        bait: The bait's name, if it is known.

    Examples:
        >>> parse_comparison("YAP1-Ctrl")
        ('YAP1', False)
        >>> parse_comparison("IgG_vs_GFP-YAP1")
        ('GFP-YAP1', True)
        >>> parse_comparison("YAP1_TEAD1")  # no clear split
        ('YAP1_TEAD1', False)
    """
    label = unicodedata.normalize("NFC", label)  # a combining accent must not separate words
    versus_matches = list(re.finditer(VERSUS_PATTERN, label))
    name_count = sum(not is_tag_or_modifier(word) for word in split_words(label))
    # In `GFP-A_GFP-B`, the first GFP is a tag and not a condition.
    may_be_tag_only = bool(versus_matches) or name_count == 1

    def score_control(condition: str) -> int:
        words = split_words(condition)
        if any(map(CONTROL_PATTERN.fullmatch, words)):
            return _CONTROL_SCORE
        if bait and bait.lower() in map(str.lower, words):
            return _BAIT_SCORE
        if may_be_tag_only and all(map(is_tag_or_modifier, words)):
            return _TAG_ONLY_SCORE
        return _NEUTRAL_SCORE

    splits = []
    separators = versus_matches or list(re.finditer(_WORD_SEPARATOR_PATTERN, label))
    for separator in separators:
        first, second = label[: separator.start()], label[separator.end() :]
        contrast = score_control(second) - score_control(first)
        is_bait_first = contrast >= 0
        condition = first if is_bait_first else second
        is_preferred = bool(versus_matches) or "-" in separator[0]
        splits.append(_Split(abs(contrast), is_bait_first, is_preferred, len(condition), condition))
    if not splits:
        return label, False

    best_split = max(splits)
    preferred_count = sum(split.has_preferred_separator for split in splits)
    # If neither condition is more like a control, only a single preferred separator is unambiguous.
    if best_split.contrast == 0 and preferred_count != 1:
        return label, False
    return best_split.bait_condition, not best_split.is_bait_first
