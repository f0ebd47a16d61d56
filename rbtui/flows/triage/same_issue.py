"""Which findings are asked about as one question, and so share a verdict.

A wrong split costs a key press, and a wrong join can dismiss a real fault unseen. So where tools
name their rules, likeness of words is not enough: "chmod sets a permissive mask" and "replace chmod
by Path.chmod" read alike.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TypeAlias

from rbtui.core.judgments import Comparison
from rbtui.core.progress import Flow, finish
from rbtui.core.records import Finding, PullRequest, normalise_path
from rbtui.core.triage.likeness import shared_words
from rbtui.flows.judges.choice import matcher_name
from rbtui.flows.judges.grouping import Comparer, grouping
from rbtui.flows.judges.registry import open_judge
from rbtui.flows.triage.doubtful_misses import share_lines
from rbtui.flows.triage.queue import Member
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge
from rbtui.judge.matchers.evidence import distance, line_range

# Ruff and flake8-bandit number their S rules after bandit's B. Bugbear's are B0xx and B9xx.
_BANDIT_RULE = re.compile(r"[BS]([1-7]\d\d)")
_SAME_MESSAGE = 0.5  # of the words of two rules that are not about security
_REMARK_REACH = 5  # lines; a remark without a rule is seldom placed exactly
_CODE_NAME = re.compile(r"(?<=`)\w++(?=[`(])|\b(?=\w+?(?:_|[a-z][A-Z]))\w++")
_SAME, _DIFFERENT = Comparison(True, 1.0), Comparison(False, 0.0)


@cache
def words_matcher() -> Judge:
    """The one that needs no model, and so answers at once."""
    from rbtui.judge.matchers.words import WordsJudge

    return WordsJudge()


def _by_rules(one: Finding, other: Finding) -> Comparison | None:
    """None where the texts must decide."""
    if not (one.rule and other.rule):
        return None
    if line_range(one) and line_range(other) and not share_lines(one, other):
        return _DIFFERENT
    ours, theirs = (_BANDIT_RULE.fullmatch(rule) for rule in (one.rule, other.rule))
    if ours and theirs and one.rule != other.rule:
        return _SAME if ours[1] == theirs[1] else _DIFFERENT
    on_security = (ours or one.cwe) and (theirs or other.cwe)
    alike = one.rule == other.rule or shared_words(one.message, other.message) >= _SAME_MESSAGE
    return None if on_security or alike else _DIFFERENT


@lru_cache(maxsize=1024)
def _code_names(message: str) -> frozenset[str]:
    return frozenset(_CODE_NAME.findall(message))


def _by_place_or_rules(one: Finding, other: Finding) -> Comparison | None:
    """A reviewer reuses its wording, so remarks far apart must also name the same thing."""
    apart = distance(one, other)
    if (
        apart
        and apart.gap > 2 * _REMARK_REACH
        and _code_names(one.message).isdisjoint(_code_names(other.message))
    ):
        return _DIFFERENT
    return _by_rules(one, other)


_Shortcut: TypeAlias = Callable[[Finding, Finding], Comparison | None]


class _RulesFirst:
    """A matcher that is asked only what the rules leave open. Beside a rule, it must be sure."""

    def __init__(self, matcher: Comparer, shortcut: _Shortcut) -> None:
        self._matcher, self._shortcut = matcher, shortcut

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        known = [self._shortcut(*pair) for pair in pairs]
        left = [pair for pair, answer in zip(pairs, known, strict=True) if answer is None]
        answers = self._matcher.compare(pr, left)
        for (one, other), given in zip(pairs, known, strict=True):
            answer = given or next(answers)
            yield _DIFFERENT if answer.unsure and (one.rule or other.rule) else answer


def _groups(
    matcher: Comparer, pr: PullRequest, members: Sequence[Member], shortcut: _Shortcut = _by_rules
) -> Flow[list[int]]:
    """For each member, the index of the first of its group."""
    findings, runs = [m.finding for m in members], [m.run for m in members]
    groups = yield from grouping(_RulesFirst(matcher, shortcut), pr, findings, runs)
    index = {finding.id: place for place, finding in enumerate(findings)}
    first = {finding.id: index[group[0].id] for group in groups for finding in group}
    return [first[finding.id] for finding in findings]


def issues_by_words(pr: PullRequest, members: Sequence[Member]) -> list[int]:
    """A number for each member's issue. It is the same whichever models are installed."""
    return finish(_groups(words_matcher(), pr, members, _by_place_or_rules))


def scan_issues(pr: PullRequest, members: Iterable[Member]) -> dict[str, Hashable]:
    """The issue of each finding of a scan. Quick enough to be known before the first is shown."""
    issues: dict[str, Hashable] = {}
    solved: dict[Hashable, list[int]] = {}  # the same alarms meet on thousands of lines
    for near in _neighbourhoods(members):
        top = near[0].finding.start_line or 0
        shape = tuple(
            (run, f.producer, f.rule, f.cwe, f.message, _lines_from(top, f)) for run, f in near
        )
        if shape not in solved:
            solved[shape] = finish(_groups(words_matcher(), pr, near)) if near[1:] else [0]
        for member, first in zip(near, solved[shape], strict=True):
            issues[member.finding.id] = near[first].finding.id
    return issues


def _lines_from(top: int, finding: Finding) -> tuple[int, int] | None:
    lines = line_range(finding)
    return lines and (lines[0] - top, lines[1] - top)


def _neighbourhoods(members: Iterable[Member]) -> Iterator[list[Member]]:
    """The findings of a file whose lines touch. One without lines touches all of its file."""
    by_file: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        by_file[normalise_path(member.finding.file) if member.finding.file else ""].append(member)
    for own in by_file.values():
        reaches = [(reach, member) for member in own if (reach := _reach(member.finding))]
        if len(reaches) < len(own):
            yield own
            continue
        near: list[Member] = []
        end = 0
        for (first, last), member in sorted(reaches, key=lambda pair: pair[0]):
            if near and first > end:
                yield near
                near = []
            near.append(member)
            end = max(end, last)
        yield near


def _reach(finding: Finding) -> tuple[int, int] | None:
    lines, more = line_range(finding), 0 if finding.rule else _REMARK_REACH
    return lines and (lines[0] - more, lines[1] + more)


class Grouper:
    """Tells which findings are one issue. It keeps its matcher, which may take a second to open."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._matchers: dict[str, Judge] = {}

    def issues(
        self, judge: str, pr: PullRequest, members: Sequence[Member]
    ) -> Flow[dict[str, Hashable]]:
        """The issue of each finding. The chat model is never waited for."""
        if pr.kind == "scan":
            return scan_issues(pr, members)
        name = matcher_name(self._workspace, judge)
        if name not in self._matchers:
            self._matchers[name] = open_judge(self._workspace, name)
        firsts = yield from _groups(self._matchers[name], pr, members)
        return {m.finding.id: members[n].finding.id for m, n in zip(members, firsts, strict=True)}

    def close(self) -> None:
        while self._matchers:
            self._matchers.popitem()[1].close()
