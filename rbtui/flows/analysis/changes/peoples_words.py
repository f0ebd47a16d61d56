"""People's reasons, tags and notes as a reader gets them, and each agent's noise by reason."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.golden.tags import tags_of
from rbtui.core.records import Finding
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.secrets.masking import Mask
from rbtui.core.triage.noise_reasons import (
    NO_REASON,
    STANDARD_REASONS,
    WITHHELD_REASON,
    reason_of,
    reason_title,
)
from rbtui.flows.scoring.cases import Case


def noise_reason(case: Case, one: ResolvedFinding) -> str:
    """Empty unless it counts as false. A known false finding's reason holds for its matches."""
    if not one.is_noise:
        return ""
    known = [] if one.claimed is None else [case.golden[one.claimed].finding]
    given = (reason_of(case.evidence.verdicts, finding.id) for finding in (one.finding, *known))
    return next(filter(None, given), "")


class PeoplesWords(NamedTuple):
    """A PR's reasons, tags and notes for a reader: masked, or with `redact` left out."""

    case: Case
    mask: Mask
    redact: bool

    def _masked(self, texts: Iterable[str]) -> tuple[str, ...]:
        return () if self.redact else tuple(self.mask.text(t, self.case.pr.key) for t in texts)

    def reason(self, reason: str) -> str:
        """A standard one is nobody's text, and so stays."""
        if not reason or reason in STANDARD_REASONS:
            return reason_title(reason)
        return next(iter(self._masked([reason])), WITHHELD_REASON)

    def reason_for(self, one: ResolvedFinding) -> str:
        return self.reason(noise_reason(self.case, one))

    def tags(self, golden: Finding) -> tuple[str, ...]:
        return self._masked(tags_of(golden))

    def notes(self, finding: Finding) -> tuple[str, ...]:
        notes = self.case.evidence.verdicts.notes(finding.id)
        return self._masked(f"{author}: {text}" for author, text in notes) if notes else ()


def count_noise(case: Case, within: Slice, words: PeoplesWords) -> Counter[tuple[str, str]]:
    """By agent and reason, over all rounds."""
    return Counter(
        (run.agent, words.reason_for(one) or NO_REASON)
        for run, review in case.shown.items()
        for one in review.findings
        if one.is_noise and within.may_count(one.outcomes)
    )


def noise_sections(counts: Counter[tuple[str, str]], agents: Sequence[str]) -> list[Section]:
    totals = Counter[str]()
    for (_, reason), count in counts.items():
        totals[reason] += count
    if not totals.keys() - {NO_REASON}:
        return []
    reasons = sorted(totals, key=lambda one: (one == NO_REASON, -totals[one], one))
    rows = [[reason, *(f"{counts[agent, reason]:,}" for agent in agents)] for reason in reasons]
    note = "False findings in all rounds, by the reason that people gave in triage."
    return [Section("Noise by reason", grid=Grid(["Reason", *agents], rows), notes=[note])]
