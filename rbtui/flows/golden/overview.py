"""A golden set as a whole: what it is made of, its version, and who changed what."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from rbtui.core.golden.entries import pr_golden_hash, scored, set_golden_hash
from rbtui.core.golden.proposals import MERGED_INTO, Source, source_name, sources_of
from rbtui.core.labels import SEVERITIES
from rbtui.core.prs.sizes import SIZES, size_band
from rbtui.core.records import Finding
from rbtui.core.scoring.outcomes import UNKNOWN
from rbtui.core.text import counted, one_line
from rbtui.core.triage.verdicts import LABEL_KINDS, Verdict
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.workspace import Workspace

_ACTIONS = {"edit": "edited", "split": "split", "write": "wrote", "promote": "promoted"}
_VALIDITY = {True: "true", False: "known false", None: "undecided"}


class Breakdown(NamedTuple):
    """Counts under one heading. For findings, `proposed` counts those that are not scored yet."""

    name: str
    counts: dict[str, int]
    proposed: dict[str, int]

    @property
    def most(self) -> int:
        return max((n + self.proposed.get(name, 0) for name, n in self.counts.items()), default=0)


@dataclass(frozen=True, slots=True)
class Statistics:
    golden_hash: str
    pr_count: int
    clean_count: int  # with a golden set, and no true or proposed finding
    accepted_count: int
    proposed_count: int
    breakdowns: list[Breakdown]

    @property
    def sentence(self) -> str:
        return (
            f"{counted(self.pr_count, 'PR')} ({self.clean_count:,} clean), "
            f"{counted(self.accepted_count, 'golden finding')}, "
            f"{counted(self.proposed_count, 'proposal')}; version {self.golden_hash[:12]}"
        )


def _breakdown(
    name: str, values: Iterable[str], proposed: Iterable[str] = (), order: Sequence[str] = ()
) -> Breakdown:
    counts, waiting = Counter(values), Counter(proposed)
    both = counts + waiting
    names = sorted(both, key=lambda value: (value == UNKNOWN, -both[value], value))
    names = [*(value for value in order if value in both), *(n for n in names if n not in order)]
    return Breakdown(name, {value: counts[value] for value in names}, dict(waiting))


def statistics(workspace: Workspace, pr_keys: Sequence[str]) -> Statistics:
    with workspace.store.snapshot():
        prs = [workspace.find_pr(key) for key in pr_keys]
        entries = {key: golden_entries(workspace, key) for key in pr_keys}
        reviewed = workspace.store.golden.reviewed_prs()
    accepted, proposed = (
        [e.finding for own in entries.values() for e in own if e.membership == membership]
        for membership in ("accepted", "proposed")
    )

    def of_findings(
        name: str, values: Callable[[Finding], list[str]], order: Sequence[str] = ()
    ) -> Breakdown:
        settled, waiting = ([v for f in group for v in values(f)] for group in (accepted, proposed))
        return _breakdown(name, settled, waiting, order)

    faulty = {
        key
        for key, own in entries.items()
        if any(e.membership != "removed" and e.finding.label.valid is not False for e in own)
    }
    return Statistics(
        set_golden_hash({key: pr_golden_hash(scored(own)) for key, own in entries.items()}),
        len(prs),
        len(reviewed.intersection(pr_keys) - faulty),
        len(accepted),
        len(proposed),
        [
            _breakdown("languages", (pr.language or UNKNOWN for pr in prs)),
            _breakdown("sizes", map(size_band, prs), order=SIZES),
            of_findings("severities", lambda f: [f.label.severity or UNKNOWN], SEVERITIES),
            of_findings("categories", lambda f: [f.label.category or UNKNOWN]),
            of_findings("sources", source_names),
            _breakdown("validity", (_VALIDITY[f.label.valid] for f in accepted)),
        ],
    )


def source_names(finding: Finding) -> list[str]:
    """Each kind of source once, in order."""
    return list(dict.fromkeys(map(source_name, sources_of(finding))))


def state_of(row: GoldenRow) -> str:
    if row.entry.membership == "accepted":
        return "disputed" if row.entry.disputed else _VALIDITY[row.finding.label.valid]
    return "discarded" if row.entry.membership == "removed" else "proposed"


class SourceEvidence(NamedTuple):
    """What one source shows. Any part but the heading may be empty."""

    heading: str
    words: str  # its own message, where the finding's is another
    facts: str
    diff: str


def evidence(finding: Finding, source: Source) -> SourceEvidence:
    """Imported sources hold whatever their authors put there, so nothing is assumed of them."""

    def text(name: str) -> str:
        return str(source.get(name) or "")

    from_commit = "diff" in source
    number = f"#{text('pr_number')}" if from_commit and text("pr_number") else ""
    heading = (
        source_name(source),
        text("commit")[:8] if from_commit else "",
        number,
        text("author") or text("agent") or text("read_from") or text("producer"),
        (text("date") or text("created_at"))[:10],
        text("rule"),
    )
    bug, elsewhere = source.get("bug"), source.get("also_at")
    row = [bug.get(name) for name in ("id", "title", "severity")] if isinstance(bug, dict) else []
    facts = (
        f"Tracker: {' · '.join(map(str, filter(None, row)))}" if row else "",
        f"Also at {', '.join(map(str, elsewhere))}" if isinstance(elsewhere, list) else "",
        text("url"),
    )
    return SourceEvidence(
        " · ".join(filter(None, heading)),
        text("message") * (text("message") != finding.message),
        "\n".join(filter(None, facts)),
        text("diff"),
    )


class Event(NamedTuple):
    created_at: str
    author: str
    pr_key: str
    summary: str
    finding_id: str = ""
    undone: bool = False

    @property
    def when(self) -> str:
        """To the minute, in UTC."""
        return self.created_at[:16].replace("T", " ")


def history(workspace: Workspace, pr_keys: Sequence[str]) -> list[Event]:
    """Imports, proposals and people's changes, newest first."""
    store, wanted = workspace.store, set(pr_keys)
    with store.snapshot():
        events = [
            Event(event.created_at, event.author, event.pr_key, event.summary)
            for event in store.golden.events()
            if event.pr_key in wanted
        ]
        for key in pr_keys:
            if verdicts := store.decisions.of_pr(key):
                findings = {entry.finding.id: entry.finding for entry in store.golden.stored(key)}
                events += _changes(key, verdicts, findings)
    return sorted(events, key=lambda event: event.created_at)[::-1]


def _changes(key: str, verdicts: Sequence[Verdict], findings: dict[str, Finding]) -> list[Event]:
    retracted = {d.change.value for d in verdicts if d.change.kind == "retraction"}
    own = [
        verdict
        for verdict in verdicts
        if verdict.change.subject in findings
        and verdict.change.kind in (*LABEL_KINDS, "membership", "tag")
    ]
    # A change of membership starts an event, and the labels that follow it belong to it.
    starts = accumulate(verdict.change.kind == "membership" for verdict in own)
    events = []
    for _, pairs in groupby(
        zip(starts, own, strict=True),
        lambda pair: (pair[0], pair[1].change.subject, pair[1].author, pair[1].created_at[:19]),
    ):
        first, *rest = (verdict for _, verdict in pairs)
        finding = findings[first.change.subject]
        said = ", ".join(map(_action, (first, *rest)))
        summary = f"{said[0].upper()}{said[1:]}: {one_line(finding.message, 80)}"
        undone = first.uid in retracted
        events.append(Event(first.created_at, first.author, key, summary, finding.id, undone))
    return events


def _action(verdict: Verdict) -> str:
    kind, _, value, other, reason = verdict.change
    if kind == "tag":
        return f"{'tagged' if value else 'no longer tagged'} {other}"
    if kind != "membership":
        return _VALIDITY[bool(value)] if kind == "valid" else f"{kind} {str(value).lower()}"
    if value != "removed":
        return (
            _ACTIONS.get(verdict.origin)
            or f"{value}{' in bulk' if verdict.origin == 'bulk' else ''}"
        )
    if reason.startswith(MERGED_INTO):
        return "merged into another"
    return "replaced" if verdict.origin in _ACTIONS else "discarded"
