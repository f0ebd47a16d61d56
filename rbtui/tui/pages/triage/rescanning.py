"""Scanning again, and showing how a scan differs from the one before."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import BindingType
from textual.content import Content

from rbtui.core.prs.scan_marks import is_new
from rbtui.core.text import message_line
from rbtui.core.triage.severity_gate import worst_first
from rbtui.core.triage.triaged import Triaged
from rbtui.flows.branch.kept import unread_clauses
from rbtui.flows.branch.scan import Scan, rescan
from rbtui.flows.branch.scan_changes import ScanChanges, changes_of
from rbtui.flows.branch.scan_record import ScanRecord, record_of
from rbtui.flows.prs.carry import carry_verdicts
from rbtui.formats.branch.kept_markdown import STATUS_WORDS
from rbtui.tui.keys import bindings
from rbtui.tui.pages.triage.base import TriageBase
from rbtui.tui.render import styled_text
from rbtui.tui.render.styled_text import TONES
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.dialogs import TextDialog
from rbtui.tui.widgets.notice import NoticeDialog

_ACTIONS = ("rescan", "scan_changes", "cancel")
_MOST_LISTED = 500  # of each kind


class _ShownScan(NamedTuple):
    reviews: object  # those that it was worked out from
    record: ScanRecord | None
    new: int
    unread: Sequence[str] = ()


class RescanActions(TriageBase):
    BINDINGS: ClassVar[list[BindingType]] = bindings("rescan", "scan_changes cancel")

    _scanning: Job | None = None
    _scan_receipt: tuple[Content, ...] = ()
    _shown_scan = _ShownScan(None, None, 0)

    @property
    def _is_scanning(self) -> bool:
        return self._scanning in self.workbench.jobs.unheard

    def _about_scan(self) -> _ShownScan:
        reviews = self.state.case(scan.key).reviews if (scan := self.scan) else None
        if reviews is not self._shown_scan.reviews:
            findings = (one for review in (reviews or {}).values() for one in review.findings)
            record = record_of(self.state.workspace, scan.key if scan else None)
            new, unread = sum(map(is_new, findings)), unread_clauses((reviews or {}).values())
            self._shown_scan = _ShownScan(reviews, record, new, unread)
        return self._shown_scan

    def needs_a_row(self, action: str) -> bool:
        return action not in _ACTIONS and super().needs_a_row(action)

    def applies(self, action: str) -> bool:
        if action == "cancel":
            return self._is_scanning
        return self.scan is not None if action in _ACTIONS else super().applies(action)

    def scan_facts(self) -> list[Content]:
        _, record, new, unread = self._about_scan()
        facts = []
        if record and record.failures:
            facts.append(styled_text.line(f"✗ {', '.join(record.failures)} failed", TONES["error"]))
        if unread:
            facts.append(styled_text.line("not all parsed", TONES["warning"]))
        if record and record.previous:
            facts.append(styled_text.muted(f"{new:,} new, {len(record.gone):,} gone"))
        return [*super().scan_facts(), *facts]

    def next_steps(self) -> list[str]:
        record, key = self._about_scan().record, self.workbench.key_for
        failed = " and ".join(record.failures) if record else ""
        steps = [f"But {failed} failed. `{key('scan_changes')}` says how."] if failed else []
        steps += [f"But {clause}." for clause in self._about_scan().unread]
        steps += [f"`{key('rescan')}`  scans the code again"] if self.scan else []
        return [*super().next_steps(), *steps]

    def action_rescan(self) -> None:
        workbench, scan = self.workbench, self.scan
        if scan and not self._is_scanning:
            flow = rescan(self.state.workspace, scan)
            scanned = partial(self._scanned, [*self.state.recorder.done])
            self._scanning = workbench.jobs.start("Scanning again", lambda: flow, scanned)
        stop = workbench.key_for("cancel")
        workbench.say(styled_text.muted(f"Scanning again. You can go on, and {stop} stops it."))

    def action_cancel(self) -> None:
        if self._scanning:
            self._scanning.cancelling = True

    def show_progress(self) -> None:
        job = self._scanning
        if job and not self._is_scanning:
            self._scanning = None
            if job.state != "done":
                how = "was stopped" if job.state == "cancelled" else "failed"
                self.workbench.say(styled_text.muted(f"The scan {how}. This is still the last."))
        if self._scan_receipt and not self.workbench.reloading:  # whose own words come first
            receipt, self._scan_receipt = self._scan_receipt, ()
            self.workbench.say(*receipt)
        super().show_progress()

    def _scanned(self, steps_before: list[object], scan: Scan) -> None:
        workbench = self.workbench
        self.show_scan(scan.pr.key)
        if self.state.recorder.done != steps_before:  # perhaps after the job had carried them
            carry = partial(carry_verdicts, self.state.workspace, scan.pr)
            workbench.jobs.start("Carrying verdicts", carry)
        if scan.changes and not scan.unchanged:
            said = f"{scan.changes.counts}. {scan.changes.reopened_sentence}"
        else:
            said = " ".join(scan.news()[:1])
        listing = styled_text.muted(f"{workbench.key_for('scan_changes')} lists them")
        tone = "bold $text-warning" if scan.failures else "bold $text-success"
        self._scan_receipt = (styled_text.line(said, tone), *([] if scan.unchanged else [listing]))
        if troubles := [*scan.failures, *scan.notes]:
            self.app.push_screen(NoticeDialog("Not all was checked again", "\n\n".join(troubles)))

    def action_scan_changes(self) -> None:
        if scan := self.scan:
            text = _listing(changes_of(self.state.workspace, scan.key), self._about_scan())
            self.app.push_screen(TextDialog("Since the scan before", text))


def _listing(changes: ScanChanges, shown: _ShownScan) -> Content:
    record = shown.record
    compared = f"{changes.counts}." if record and record.previous else "This is the first scan."
    failures = record.failures.values() if record else ()
    lines = [styled_text.line(compared, "bold")]
    lines += (styled_text.prose(f"✗ {failure}", TONES["error"]) for failure in failures)
    lines += (styled_text.prose(f"{clause}.", TONES["warning"]) for clause in shown.unread)
    for title, entries in (
        ("Marked fixed, but still reported", changes.reopened),
        ("New", changes.new),
        ("Gone, on the lines that they had", changes.gone),
        ("Not checked again", changes.not_rechecked),
    ):
        if entries:
            heading = styled_text.line(f"{title} ({len(entries):,})", "bold $text-accent")
            lines += [styled_text.BLANK, heading, *map(_row, worst_first(entries)[:_MOST_LISTED])]
        if (more := len(entries) - _MOST_LISTED) > 0:
            lines.append(styled_text.muted(f"And {more:,} more."))
    return styled_text.lines(*lines)


def _row(entry: Triaged) -> Content:
    finding = entry.finding
    verdict = "" if entry.status == "unchecked" else STATUS_WORDS[entry.status]
    return styled_text.joined(
        styled_text.line(finding.place),
        styled_text.muted(f"{entry.tool} {finding.rule or ''}"),
        styled_text.line(message_line(finding.message, 100)),
        styled_text.muted(verdict),
    )
