"""What the pane beside the list says about a group, a scan's finding and a verdict."""

from collections import Counter
from collections.abc import Iterable

from textual.content import Content

from rbtui.core.prs.scan_marks import scan_remark
from rbtui.core.text import counted, message_line
from rbtui.core.triage.query import tool_name
from rbtui.core.triage.reviewer_labels import stated_label
from rbtui.core.triage.verdicts import BULK, BY_RULE, CARRIED, in_words
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.history.track_record import TrackRecord
from rbtui.flows.triage.listing.arranged import Listing, RowGroup
from rbtui.flows.triage.listing.rows import RowVerdict
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.pages.triage.listing.cells import DECIDED
from rbtui.tui.render import describe, styled_text

_NAMED = 3
_MESSAGE_LENGTH = 140


def _most_common(label: str, values: Iterable[str | None]) -> Content | None:
    if not (counts := Counter(filter(None, values))):
        return None
    named = [
        styled_text.line(name) + styled_text.muted(f"({count:,})").pad_left(1)
        for name, count in counts.most_common(_NAMED)
    ]
    more = styled_text.muted(f"{len(counts) - _NAMED:,} more") if len(counts) > _NAMED else None
    return styled_text.muted(label).pad_right(1) + styled_text.joined(*named, more)


def group_text(listing: Listing, group: RowGroup, record: TrackRecord) -> Content:
    """Enough to decide it without opening it: what it says, where, and how it has fared."""
    by, rows = listing.group_by, group.rows
    findings = list(filter(listing.query.matches, listing.findings(rows)))
    rules = {(tool_name(one.agent), one.finding.rule): one.finding for one in reversed(findings)}
    said = [
        styled_text.muted(f"{tool} {rule}:").pad_right(1)
        + styled_text.prose(message_line(finding.message, _MESSAGE_LENGTH))
        for (tool, rule), finding in sorted(rules.items(), key=str)
        if by == "rule" and rule
    ]
    rated = rules if by == "rule" else {(tool, None) for tool, _ in rules} if by == "tool" else ()
    fared = [
        styled_text.muted(f"So far for {rule or tool}:").pad_right(1) + styled_text.line(text)
        for tool, rule in sorted(rated, key=str)
        if (text := record.of(tool, rule).text)
    ]
    verdicts = (listing.source.verdict(row) for row in rows for _ in row.members)
    severities = [one.severity for one in findings if one.severity]
    shared = len(findings) > len(group.rows)
    return styled_text.lines(
        *said,
        *fared,
        _most_common("Decided", (in_words(one.state) for one in verdicts if one)),
        None if by == "rule" else _most_common("Rules", (one.finding.rule for one in findings)),
        None
        if by == "tool" or said
        else _most_common("By", (tool_name(one.agent) for one in findings)),
        None if by == "file" else _most_common("In", (one.finding.file for one in findings)),
        _most_common("Severity", severities)
        if len(set(severities)) > 1 and by != "severity"
        else None,
        styled_text.muted(
            f"{counted(len(findings), 'finding')} on {counted(len(group.rows), 'issue')}"
        )
        if shared
        else None,
    )


def scan_text(case: Case, row: QueueQuestion, suggested: Content | None) -> Content:
    """What each tool says. A scan has no golden findings, so nothing is matched or pending."""
    verdicts, said = case.evidence.verdicts, {}
    for run, finding in row.members:
        label = stated_label(finding, verdicts)
        who = styled_text.line(f"{tool_name(run.agent)} {finding.rule or ''}", "bold")
        facts = styled_text.joined(
            who,
            styled_text.severity(label.severity),
            *(styled_text.muted(fact or "") for fact in (label.category, finding.cwe)),
        )
        said[run.agent, finding.rule, finding.message] = styled_text.lines(
            facts + Content("  ") + styled_text.prose(finding.message),
            describe.suggested_change(finding),
        )
    remarks = dict.fromkeys(filter(None, map(scan_remark, row.findings)))
    return styled_text.lines(
        *said.values(),
        suggested,
        *(styled_text.prose(remark, styled_text.TONES["accent"]) for remark in remarks),
        *describe.remarks(row.lead, verdicts),
    )


def how_given(said: RowVerdict) -> str:
    if BY_RULE in said.ways:
        return f"by a standing rule from {said.verdict.author}"
    ways = {BULK: "in bulk", CARRIED: "on an earlier revision"}
    return ", ".join([f"by {said.verdict.author}", *map(ways.__getitem__, said.ways)])


def verdict_text(said: RowVerdict) -> Content:
    reason = said.verdict.change.reason
    return styled_text.lines(
        styled_text.joined(
            styled_text.badge(DECIDED[said.state]), styled_text.muted(how_given(said))
        ),
        styled_text.prose(reason, "italic") if reason else None,
    )


def other_wordings(question: QueueQuestion) -> list[Content]:
    """The verdict covers them too."""
    seen, others = {(question.lead.message, question.lead.place)}, []
    for run, finding in question.members[1:]:
        if (finding.message, finding.place) not in seen:
            seen.add((finding.message, finding.place))
            line = f", line {finding.start_line}" if finding.start_line else ""
            who = styled_text.muted(f"{run.agent} {run.round}{line}:").pad_right(1)
            others.append(who + styled_text.prose(finding.message))
    return others


def raised_by(question: QueueQuestion) -> str:
    agents = Counter(member.run.agent for member in question.members)
    return ", ".join(agent + (f" ×{times}" if times > 1 else "") for agent, times in agents.items())
