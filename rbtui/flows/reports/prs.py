"""Each PR's golden findings and agents' findings, side by side, with their code."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from rbtui.core.golden.bugs import bug_json
from rbtui.core.labels import severity_order
from rbtui.core.prs.names import marked
from rbtui.core.records import Finding
from rbtui.core.scoring.outcomes import ABSENT, EVERYTHING, UNDECIDED, Outcome, Slice, facets_of
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.scoring.statuses import finding_badge
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import counted
from rbtui.flows.reports.code import MOST_LINES, Excerpt
from rbtui.flows.scoring.cases import Case
from rbtui.formats.reports.model import PrDetail, Remark, Topic

_TRUTH = {True: "true", False: "known false", None: "unlabelled"}
_LONGEST_MESSAGE = 3000
# Code is shown for every golden finding, and for this many other places in each PR.
_OTHER_PLACES = 12
_Quote: TypeAlias = Callable[[Finding], tuple[str, str]]


class _Said(NamedTuple):
    resolved: ResolvedFinding
    remark: Remark


def detail_of(
    case: Case, within: Slice, redact: bool, mask: Mask
) -> tuple[PrDetail, list[Excerpt]]:
    """The detail has no code until `add_code` fills in its excerpts."""
    quote = partial(_text, redact, mask, case.pr.key)
    golden = _golden_topics(case, within, quote)
    unmatched, everything = [], within == EVERYTHING
    for said in _remarks(case, quote):
        resolved = said.resolved
        for index in resolved.linked:
            if index in golden:
                golden[index].remarks.append(said.remark)
        if not resolved.linked and (everything or may_count(resolved, within)):
            unmatched.append(said)
    places = _by_place(unmatched, redact)
    wanted = [(topic, case.golden[index].finding) for index, topic in golden.items()]
    excerpts = [
        Excerpt(topic, finding.file, finding.start_line, finding.end_line or finding.start_line)
        for topic, finding in ([] if redact else wanted + places[:_OTHER_PLACES])
        if finding.file and finding.start_line
    ]
    ordered = sorted(golden.values(), key=lambda t: (t.truth != "true", severity_order(t.severity)))
    true = [topic for topic in ordered if topic.truth == "true"]
    agents = {run.agent for run in case.resolved}
    missed = sum(len(topic.missed_by) == len(agents) > 0 for topic in true)
    detail = PrDetail(
        key=case.pr.key,
        title=marked(case.pr, "" if redact else mask.text(case.pr.title, case.pr.key)),
        about=counted(len(true), "known problem") + (f", {missed} missed by all" if missed else ""),
        failures=[
            f"{run.agent}, round {run.round}: {review.status.replace('_', ' ')}"
            for run, review in case.reviews.items()
            if review.status != "ok"
        ],
        topics=[*ordered, *(topic for topic, _ in places)],
    )
    return detail, excerpts


def may_count(resolved: ResolvedFinding, within: Slice) -> bool:
    return within.possible_roles(resolved.outcomes) & ~UNDECIDED != ABSENT


def _text(redact: bool, mask: Mask, pr_key: str, finding: Finding) -> tuple[str, str]:
    """Its place and its message."""
    if redact:
        return "", ""
    message = mask.text(finding.message, pr_key).strip()
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[:_LONGEST_MESSAGE]}… ({len(message):,} characters in all)"
    return finding.place, message


def _golden_topics(case: Case, within: Slice, quote: _Quote) -> dict[int, Topic]:
    covered: dict[str, list[Sequence[bool | None]]] = defaultdict(list)
    for run, review in case.resolved.items():
        covered[run.agent].append(review.covered)
    topics = {}
    for index, entry in enumerate(case.golden):
        label = entry.finding.label
        facets = facets_of(label, golden=True)
        if within.roles(Outcome(0, facets)) == ABSENT:
            continue
        missed_by = [
            agent
            for agent, rounds in covered.items()
            if label.valid and all(hits[index] is False for hits in rounds)
        ]
        topics[index] = Topic(
            _TRUTH[label.valid],
            facets.severity,
            facets.category,
            *quote(entry.finding),
            missed_by=missed_by,
            golden_id=entry.finding.id,
            bug=list(filter(None, bug_json(entry.finding).values())),
        )
    return topics


def _remarks(case: Case, quote: _Quote) -> Iterator[_Said]:
    """A finding that comes back word for word in later rounds is given once."""
    round_counts: dict[str, int] = defaultdict(int)
    same: dict[object, tuple[str, ResolvedFinding, list[int]]] = {}
    for run, review in case.shown.items():
        round_counts[run.agent] += 1
        for one in review.findings:
            finding = one.finding
            key = (
                run.agent,
                finding.message,
                finding.file,
                finding.start_line,
                one.outcomes,
                one.linked,
            )
            same.setdefault(key, (run.agent, one, []))[2].append(run.round)
    for agent, one, rounds in same.values():
        when = _written_rounds(tuple(rounds)) if round_counts[agent] > 1 else ""
        label, (place, message) = one.label, quote(one.finding)
        severity, category = label.severity or "", label.category or ""
        if one.label_source == "golden":
            severity, category, *_ = facets_of(label, golden=True)
        remark = Remark(agent, when, finding_badge(one), severity, category, place, message)
        yield _Said(one, remark)


@lru_cache(maxsize=256)
def _written_rounds(rounds: tuple[int, ...]) -> str:
    numbers = list(dict.fromkeys(map(str, rounds)))
    return f"{'rounds' if len(numbers) > 1 else 'round'} {', '.join(numbers)}"


def _by_place(unmatched: list[_Said], redact: bool) -> list[tuple[Topic, Finding]]:
    """Findings that start on one finding's lines share a topic. The most discussed come first."""

    def position(said: _Said) -> tuple[str, int]:
        return said.resolved.finding.file or "", said.resolved.finding.start_line or 0

    places: list[tuple[Topic, Finding]] = []
    for said in unmatched if redact else sorted(unmatched, key=position):
        finding = said.resolved.finding
        if not places or not (redact or _starts_within(finding, places[-1][1])):
            places.append((Topic(place=said.remark.place), finding))
        places[-1][0].remarks.append(said.remark)
    return sorted(places, key=lambda place: -len(place[0].remarks))


def _starts_within(finding: Finding, first: Finding) -> bool:
    last_line = min(first.end_line or first.start_line or 0, (first.start_line or 0) + MOST_LINES)
    return finding.file == first.file and (finding.start_line or 0) <= last_line
