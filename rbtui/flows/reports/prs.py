"""Each PR's golden findings and agents' findings, side by side, with their code."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from rbtui.core.golden.bugs import bug_json
from rbtui.core.labels import severity_order
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.records import Finding
from rbtui.core.scoring import statuses
from rbtui.core.scoring.counts import is_pending
from rbtui.core.scoring.outcomes import (
    ABSENT,
    CAUGHT,
    OPEN,
    Facets,
    Outcome,
    PossibleOutcomes,
    Slice,
)
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import counted, message_line
from rbtui.core.triage.noise_reasons import reason_of
from rbtui.flows.analysis.changes.peoples_words import PeoplesWords
from rbtui.flows.reports.code import MOST_LINES, Excerpt
from rbtui.flows.reports.doubts import Doubts
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.doubtful_misses import share_lines
from rbtui.flows.triage.miss_causes import CAUSES, MissExplainer, MissReason
from rbtui.formats.reports.model import Kind, Miss, PrDetail, Remark, Topic

_TRUTH = {True: "true", False: "known false", None: "unlabelled"}
_UNDECIDED_GOLDEN = "People have not settled this golden finding yet."
_LONGEST_MESSAGE = 3000
# Code is shown for every golden finding, and for this many other places in each PR.
_OTHER_PLACES = 12
_Quote: TypeAlias = Callable[[Finding], tuple[str, str]]


class _Said(NamedTuple):
    resolved: ResolvedFinding
    remark: Remark


def detail_of(
    case: Case, within: Slice, doubts: Doubts, redact: bool, mask: Mask, explainer: MissExplainer
) -> tuple[PrDetail, list[Excerpt]]:
    """The detail has no code until `add_code` fills in its excerpts."""
    quote = partial(_text, redact, mask, case.pr.key)
    golden = _golden_topics(case, within, doubts, quote, explainer)
    words = PeoplesWords(case, mask, redact)
    for index, topic in golden.items():
        finding = case.golden[index].finding
        reason = "" if finding.label.valid else reason_of(case.evidence.verdicts, finding.id)
        topic.tags = list(filter(None, [*words.tags(finding), words.reason(reason)]))
        topic.notes = words.notes(finding)
    unmatched = []
    for said in _remarks(case, within, quote, words):
        if shown := [index for index in said.resolved.linked if index in golden]:
            for index, remark in _under_each(case, said, shown):
                golden[index].remarks.append(remark)
        elif said.remark.times:
            unmatched.append(said)
    places = _by_place(unmatched, redact)
    wanted = [(topic, case.golden[index].finding) for index, topic in golden.items()]
    excerpts = [
        Excerpt(topic, finding.file, finding.start_line, finding.end_line or finding.start_line)
        for topic, finding in ([] if redact else wanted + places[:_OTHER_PLACES])
        if finding.file and finding.start_line
    ]
    ordered = sorted(
        golden.values(), key=lambda t: (t.truth != "true", severity_order(t.kind.severity))
    )
    detail = PrDetail(
        key=case.pr.key,
        title=with_replay_mark(case.pr, "" if redact else mask.text(case.pr.title, case.pr.key)),
        failures=[
            f"{run.agent}, round {run.round}: {review.status.replace('_', ' ')}"
            for run, review in case.reviews.items()
            if review.status != "ok"
        ],
        topics=[*ordered, *(topic for topic, _ in places)],
    )
    return detail, excerpts


def _text(redact: bool, mask: Mask, pr_key: str, finding: Finding) -> tuple[str, str]:
    """Its place and its message."""
    if redact:
        return "", ""
    message = mask.text(finding.message, pr_key).strip()
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[:_LONGEST_MESSAGE]}… ({len(message):,} characters in all)"
    return finding.place, message


def _kind(facets: Facets | None) -> Kind:
    return Kind(*("" if value == OPEN else value for value in facets[:2])) if facets else Kind()


def _golden_topics(
    case: Case, within: Slice, doubts: Doubts, quote: _Quote, explainer: MissExplainer
) -> dict[int, Topic]:
    covered: dict[str, list[Sequence[bool | None]]] = defaultdict(list)
    for run, review in case.resolved.items():
        covered[run.agent].append(review.covered)
    topics = {}
    for index, entry in enumerate(case.golden):
        finding = entry.finding
        outcome, *undecided = case.resolver.outcomes_of_golden(index, True)
        if not undecided and within.roles(Outcome(0, outcome.facets)) == ABSENT:
            continue
        known = bool(within.roles(outcome) & CAUGHT)
        misses = [
            _doubtful_miss(agent, finding, likeliest, quote)
            if (likeliest := doubts.get((finding.id, agent)))
            else _sure_miss(agent, explainer.of_agent(case, agent, index))
            for agent, rounds in covered.items()
            if known and finding.label.valid and all(hits[index] is False for hits in rounds)
        ]
        topics[index] = Topic(
            _TRUTH[finding.label.valid],
            _kind(outcome.facets),
            *quote(finding),
            # While a golden finding is undecided, it is pending for each review.
            remarks=[
                Remark(agent, "", None, "", _UNDECIDED_GOLDEN, times=len(rounds), pending=True)
                for agent, rounds in (covered.items() if undecided else ())
            ],
            misses=misses,
            golden_id=finding.id,
            bug=list(filter(None, bug_json(finding).values())),
            known=known,
            missed_by_all=len(misses) == len(covered) > 0,
        )
    return topics


def _sure_miss(agent: str, why: MissReason | None) -> Miss:
    return Miss(agent, cause=CAUSES[why.cause].title if why else "")


def _doubtful_miss(agent: str, golden: Finding, likeliest: Finding, quote: _Quote) -> Miss:
    on_lines = share_lines(likeliest, golden)
    doubt = "commented on these lines" if on_lines else "wrote this, and the judge was unsure"
    place, message = quote(likeliest)
    return Miss(agent, doubt, place, message_line(message))


def _remarks(case: Case, within: Slice, quote: _Quote, words: PeoplesWords) -> Iterator[_Said]:
    """A finding that comes back word for word in later rounds is given once."""
    round_counts = Counter(run.agent for run in case.shown)
    same: dict[object, tuple[str, ResolvedFinding, list[int]]] = {}
    for run, review in case.shown.items():
        for one in review.findings:
            finding = one.finding
            key = (
                run.agent,
                finding.message,
                finding.file,
                finding.start_line,
                one.outcomes,
                one.linked,
                words.notes(finding),
            )
            same.setdefault(key, (run.agent, one, []))[2].append(run.round)
    for agent, one, rounds in same.values():
        kinds, pending = _counting(one.outcomes, within)
        badge = statuses.finding_badge(one)
        remark = Remark(
            agent,
            _written_rounds(tuple(rounds)) if round_counts[agent] > 1 else "",
            None if badge is statuses.PENDING else badge,
            *quote(one.finding),
            kinds,
            len(rounds) if kinds else 0,
            pending,
            one.finding.id if case.evidence.verdicts.about(one.finding.id) else "",
            reason=words.reason_for(one),
            notes=words.notes(one.finding),
        )
        yield _Said(one, remark)


@lru_cache(maxsize=4096)
def _counting(outcomes: PossibleOutcomes, within: Slice) -> tuple[tuple[Kind, ...], bool]:
    """The kinds that a finding may count as, and whether the leaderboard counts it as pending."""
    kinds = (_kind(outcome.facets) for outcome in outcomes if within.roles(outcome) != ABSENT)
    return tuple(dict.fromkeys(kinds)), is_pending(within.possible_roles(outcomes))


def _under_each(case: Case, said: _Said, indices: list[int]) -> Iterator[tuple[int, Remark]]:
    """A finding is tagged by the golden finding that it stands under, and counted under one."""
    resolved, remark = said
    home = resolved.claimed if resolved.claimed in indices else indices[0]
    others = len(resolved.linked) - 1
    also = f"also matches {counted(others, 'other golden finding')}" if others else ""
    for index in indices:
        badge = statuses.golden_badge(case.golden[index], True)
        if remark.status is statuses.DUPLICATE:
            badge = statuses.DUPLICATE
        here = remark._replace(status=None if badge is statuses.PENDING else badge, also=also)
        yield index, here if index == home else here._replace(times=0, anchor="")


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
