"""Every metric, declared once. A new column is one record, and one line in METRICS."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple


class Ratio(NamedTuple):
    """good / (good + bad), in percent. Each is a name in `counts.COUNTED_ROLES`."""

    good: str
    bad: str
    total: str  # their sum


class PerPr(NamedTuple):
    """A count for each reviewed PR."""

    counted: str


class FScore(NamedTuple):
    """The Fβ of two ratios, by their keys, in percent."""

    precision: str
    recall: str


@dataclass(frozen=True, slots=True)
class Metric:
    """Its formula gives its unit. In a title or heading, `{beta}` stands for β."""

    key: str  # in JSON, CSV and --rank-by
    title: str
    short_title: str
    meaning: str
    formula: Ratio | PerPr | FScore
    _: KW_ONLY
    lower_is_better: bool = False
    shown: bool = True
    group: str = "Other"  # the heading over it and its neighbours
    headings: tuple[str, str] | None = None  # under that, wide and narrow; by default its titles


_PRECISION, _RECALL, _F = ("Precision", "Prec"), ("Recall", "Rec"), ("F{beta}", "F{beta}")

GROUNDED_PRECISION = Metric(
    "grounded_precision", "Grounded precision", "G-P",
    "Of its findings that match a golden finding, the share that match a true one.",
    Ratio("matched_tp_count", "matched_fp_count", "matched_count"),
    group="Grounded", headings=_PRECISION,
)  # fmt: skip
GROUNDED_RECALL = Metric(
    "grounded_recall", "Grounded recall", "G-R",
    "Of the true golden findings, the share that it caught.",
    Ratio("golden_covered_count", "golden_missed_count", "golden_tp_count"),
    group="Grounded", headings=_RECALL,
)  # fmt: skip
GROUNDED_F = Metric(
    "grounded_f", "Grounded F{beta}", "G-F{beta}",
    "Grounded precision and recall in one figure. A β above 1 favours recall.",
    FScore("grounded_precision", "grounded_recall"),
    group="Grounded", headings=_F,
)  # fmt: skip
AUGMENTED_PRECISION = Metric(
    "augmented_precision", "Augmented precision", "A-P",
    "Of all its findings, the share that are true: matched or novel.",
    Ratio("true_count", "false_alarm_count", "candidate_count"),
    group="Augmented", headings=_PRECISION,
)  # fmt: skip
AUGMENTED_RECALL = Metric(
    "augmented_recall", "Augmented recall", "A-R",
    "Recall, with its true novel findings added to both sides.",
    Ratio("issues_found_count", "golden_missed_count", "issues_known_count"),
    group="Augmented", headings=_RECALL,
)  # fmt: skip
AUGMENTED_F = Metric(
    "augmented_f", "Augmented F{beta}", "A-F{beta}",
    "Augmented precision and recall in one figure. A β above 1 favours recall.",
    FScore("augmented_precision", "augmented_recall"),
    group="Augmented", headings=_F,
)  # fmt: skip
FINDINGS_PER_PR = Metric(
    "findings_per_pr", "Findings per PR", "Per PR",
    "How much there is to read on each PR.",
    PerPr("candidate_count"),
    lower_is_better=True, group="Noise", headings=("Findings", "All"),
)  # fmt: skip
HIT_RATE = Metric(
    "hit_rate", "Hit rate", "Hit",
    "Of all its findings, the share that match a true golden finding.",
    Ratio("matched_tp_count", "non_hit_count", "candidate_count"),
    group="Noise",
)  # fmt: skip
FALSE_ALARMS_PER_PR = Metric(
    "false_alarms_per_pr", "False alarms per PR", "False",
    "Findings that are false or match a known false finding, for each PR.",
    PerPr("false_alarm_count"),
    lower_is_better=True, group="Noise", headings=("False", "False"),
)  # fmt: skip
DUPLICATES_PER_PR = Metric(
    "duplicates_per_pr", "Duplicates per PR", "Dups",
    "Findings that repeat an earlier one, for each PR.",
    PerPr("duplicate_count"),
    lower_is_better=True, group="Noise", headings=("Duplicates", "Dup"),
)  # fmt: skip
NOVEL_TP_YIELD = Metric(
    "novel_tp_yield", "Novel yield", "Novel",
    "Of all its findings, the share that are true and not in the golden set.",
    Ratio("unmatched_tp_count", "not_novel_tp_count", "candidate_count"),
    shown=False,  # only ReviewBench's results.json holds it
)  # fmt: skip

# In the order of the leaderboard's columns.
METRICS: tuple[Metric, ...] = (
    GROUNDED_PRECISION,
    GROUNDED_RECALL,
    GROUNDED_F,
    AUGMENTED_PRECISION,
    AUGMENTED_RECALL,
    AUGMENTED_F,
    FINDINGS_PER_PR,
    HIT_RATE,
    FALSE_ALARMS_PER_PR,
    DUPLICATES_PER_PR,
    NOVEL_TP_YIELD,
)

# The metrics in `score_snapshots` and in packs. Only a migration changes these.
STORED_COLUMNS = (
    "grounded_precision", "grounded_recall", "grounded_f",
    "augmented_precision", "augmented_recall", "augmented_f",
    "findings_per_pr", "hit_rate", "false_alarms_per_pr", "duplicates_per_pr",
)  # fmt: skip
