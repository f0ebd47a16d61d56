"""Whether findings are still open that are severe enough to stop a push."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from rbtui.core.details import tool_key
from rbtui.core.labels import SEVERITIES, severity_order
from rbtui.core.text import counted
from rbtui.core.triage.triaged import Status, Triaged

UNRESOLVED: tuple[Status, ...] = ("confirmed", "disputed", "unchecked")
_LINTERS = ("ruff", "flake8")  # they grade nothing
# Any of their codes but those for security, syntax errors and undefined names.
_LINT_RULE = re.compile(r"(?!S\d|E9|F7|F82)[A-Z]+\d+")


def worst_first(entries: Iterable[Triaged]) -> list[Triaged]:
    return sorted(
        entries,
        key=lambda e: (severity_order(e.severity), e.finding.file or "", e.finding.start_line or 0),
    )


def blocking(entries: Collection[Triaged], severity: str) -> list[Triaged]:
    """Those of this severity or worse. One of unknown severity may be, so it counts.

    A linter's missing comma must not stop a push as if it were high, so its lint counts as low.
    Its S rules are bandit's B rules, whose grade on the same line holds for both.
    """
    milder = SEVERITIES[severity_order(severity) + 1 :]
    by_bandit = {
        (entry.finding.file, entry.finding.start_line, f"S{rule[1:]}"): entry.severity
        for entry in entries
        if tool_key(entry.tool) == "bandit" and (rule := entry.finding.rule)
    }

    def counts_as(entry: Triaged) -> str | None:
        finding, rule = entry.finding, entry.finding.rule or ""
        if entry.severity or tool_key(entry.tool) not in _LINTERS:
            return entry.severity
        if _LINT_RULE.fullmatch(rule):
            return "low"
        return by_bandit.get((finding.file, finding.start_line, rule))

    return worst_first(e for e in entries if e.status in UNRESOLVED and counts_as(e) not in milder)


def gate_sentence(entries: list[Triaged], severity: str) -> str:
    """`entries` are the blocking ones."""
    if not entries:
        return f"Passed --fail-on {severity}: no such finding is open."
    counts = Counter(entry.severity or "of unknown severity" for entry in entries)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    return f"Failed --fail-on {severity}: {counted(len(entries), 'open finding')} ({kinds})."
