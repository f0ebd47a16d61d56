"""Judging: match what is unmatched, then label what matched nothing."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JUDGED_DETAILS, JUDGED_FIELDS, JudgeIdentity, input_hash
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest
from rbtui.core.scoring.resolution import Resolver
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import NOBODY
from rbtui.flows.judges.choice import judge_name, settle_judge
from rbtui.flows.judges.registry import LOCAL_JUDGES, open_judge
from rbtui.flows.judges.versions import is_outdated, renewal_command, with_version
from rbtui.flows.prs.code import open_code
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case, load_case
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import CodeContext, Judge

_COMMIT_SECONDS = 0.5
Item = TypeVar("Item")


@dataclass(slots=True)
class Judged:
    """What one pass of a judge did. Identical questions are asked, and counted, once."""

    judge: str
    compared: int = 0
    assessed: int = 0
    decided: int = 0  # a suggested category decides nothing
    failed: int = 0
    first_failure: str = ""
    waits_for: str = ""  # the command that must renew the scores before anything is judged

    def note_failures(self, causes: Sequence[str]) -> None:
        self.failed += len(causes)
        self.first_failure = self.first_failure or next(iter(causes), "")

    def __str__(self) -> str:
        if self.waits_for:
            return (
                f"Nothing was judged, as the scores are from an earlier version of {self.judge}. "
                f"`{self.waits_for}` renews them, and judges what is new."
            )
        if not self.compared and not self.assessed:
            return f"Judge {self.judge}: nothing was undecided."
        done = (
            f"Judge {self.judge}: compared {counted(self.compared, 'pair')} "
            f"and read {counted(self.assessed, 'unmatched finding')}."
        )
        failed = f" {counted(self.failed, 'call')} failed and stayed pending: {self.first_failure}"
        return done + failed if self.failed else done


def judge_workspace(
    workspace: Workspace,
    judge: str | None = None,
    set_name: str | None = None,
    pr_keys: Sequence[str] | None = None,
    *,
    renew: bool = True,
) -> Flow[Judged]:
    """Decide what is undecided in the given PRs, else one set, else every set."""
    name = judge_name(workspace, judge)
    if name not in LOCAL_JUDGES:
        raise RbtuiError(
            f"The judgments of {name} were imported, so it cannot judge anything new.",
            f"Score with it (`rbtui score --judge {name}`), or judge with one of: "
            f"{', '.join(LOCAL_JUDGES)}.",
        )
    sets = workspace.store.sets
    members = {
        n: sets.members(n) for n in ([workspace.find_set(set_name)] if set_name else sets.names())
    }
    keys = list(
        dict.fromkeys(key for keys in members.values() for key in keys)
        if pr_keys is None
        else pr_keys
    )
    judged = yield from judge_prs_with(workspace, name, keys, renew=renew)
    if judged.waits_for:
        return judged
    yield Progress("Storing scores")
    with workspace.store.snapshot():
        cache = CaseCache(workspace, name)
        scored = [n for n in members if not set(keys).isdisjoint(cache.sets.get(n, ()))]
        for key in (key for n in scored for key in cache.sets[n]):
            cache.summary(key)
    for set_ in scored:
        save_snapshot(cache, set_, "judged")
    return judged


def judge_changes(
    workspace: Workspace,
    judge: str | None = None,
    pr_keys: Sequence[str] | None = None,
    *,
    store_scores: bool = True,
) -> Flow[Judged | None]:
    """Judge what a change left undecided in the given PRs, else in every set.

    Gives None if they have no review, or if the judge was imported and so cannot run. Nobody
    asked for this, so it never renews an earlier version's scores.
    """
    reviews = workspace.store.reviews
    keys = None if pr_keys is None else [key for key in pr_keys if reviews.of_pr(key)]
    if keys == [] or not reviews.runs():
        return None
    name = judge_name(workspace, judge)
    if name not in LOCAL_JUDGES:
        return None
    if keys and not store_scores:
        return (yield from judge_prs_with(workspace, name, keys, renew=False))
    return (yield from judge_workspace(workspace, name, pr_keys=keys, renew=False))


def judge_prs_with(
    workspace: Workspace, name: str, pr_keys: Sequence[str], *, renew: bool = True
) -> Flow[Judged]:
    """Raises when calls failed and nothing was decided, or the chat model answered none.

    Without `renew`, a judge that has changed does nothing, so that the scores stay as they are.
    """
    kept = None if renew else workspace.store.judges.current(name)
    waiting = Judged(name, waits_for=renewal_command(workspace, name))
    if kept and is_outdated(kept):
        return waiting
    with closing(open_judge(workspace, name)) as judge:
        if kept and kept != judge.identity:
            return waiting
        settle_judge(workspace, name)
        judged = yield from judge_prs(workspace, judge, pr_keys)
    if judged.failed and (not judged.decided or _chat_was_silent(judge)):
        who = f"The chat model of {name}" if judged.decided else f"Judge {name}"
        raise RbtuiError(
            f"{who} decided nothing. {counted(judged.failed, 'call')} failed: "
            f"{judged.first_failure}",
            "What failed stays pending, and judging again retries it.",
        )
    return judged


def _chat_was_silent(judge: Judge) -> bool:
    """The encoder decides the sure pairs even while the chat model is down."""
    from rbtui.judge.chat.full import FullJudge

    return isinstance(judge, FullJudge) and not judge.chat_has_answered


def judge_prs(workspace: Workspace, judge: Judge, pr_keys: Sequence[str]) -> Flow[Judged]:
    """Commits as it goes and asks nothing twice, so it can be stopped and resumed at any point.

    A changed judge takes the earlier one's place only at the end, so scores stand until then.
    """
    identity, judges = with_version(judge.identity), workspace.store.judges
    earlier = judges.current(identity.name)
    judges.register(identity, current=False)

    pair_counts, finding_counts = {}, {}
    for done, key in enumerate(pr_keys):
        yield Progress("Looking for work", done, len(pr_keys))
        judges.drop_assessments(identity, key, _Context(workspace, workspace.find_pr(key)).hash)
        case = load_case(workspace, key, identity)
        pair_counts[key] = len(_open_pairs(case))
        finding_counts[key] = 0 if pair_counts[key] else len(_open_findings(case))

    judged = Judged(identity.name)
    task, total = f"Matching with {identity.name}", sum(pair_counts.values())
    for key in filter(pair_counts.get, pr_keys):
        yield Progress(task, judged.compared, total)
        case = load_case(workspace, key, identity)
        pairs = _open_pairs(case)
        answers = judge.compare(case.pr, [group[0] for group in pairs])
        for batch in _batches(zip(pairs, answers, strict=True)):
            judges.save_comparisons(
                identity, [(f.id, g.id, answer) for group, answer in batch for f, g in group]
            )
            judged.compared += len(batch)
            judged.decided += sum(answer.linked is not None for _, answer in batch)
            judged.note_failures([answer.reason for _, answer in batch if answer.linked is None])
            yield Progress(task, judged.compared, total)
        finding_counts[key] = len(_open_findings(load_case(workspace, key, identity)))

    task, total = f"Labelling with {identity.name}", sum(finding_counts.values())
    for key in filter(finding_counts.get, pr_keys):
        yield Progress(task, judged.assessed, total)
        case = load_case(workspace, key, identity)
        findings = _open_findings(case)
        context = _Context(workspace, case.pr)
        labels = judge.assess(case.pr, [same[0] for same in findings], context.around)
        for labelled in _batches(zip(findings, labels, strict=True)):
            judges.save_assessments(
                identity,
                [(f.id, label) for same, label in labelled for f in same],
                context.hash_when_read,
            )
            judged.assessed += len(labelled)
            judged.decided += sum(answer.label.valid is not None for _, answer in labelled)
            judged.note_failures([label.error for _, label in labelled if label.error])
            yield Progress(task, judged.assessed, total)
    works = not judged.failed or any(_has_decided(workspace, identity, key) for key in pr_keys)
    if earlier and earlier != identity and works:
        judges.register(identity)
        yield Progress("", notice=_changed_notice(workspace, earlier, identity, pr_keys))
    return judged


def _has_decided(workspace: Workspace, judge: JudgeIdentity, pr_key: str) -> bool:
    by_finding = workspace.store.judges.links(judge, pr_key).values()
    return any(answer.linked is not None for answers in by_finding for answer in answers.values())


def _changed_notice(
    workspace: Workspace, earlier: JudgeIdentity, now: JudgeIdentity, pr_keys: Sequence[str]
) -> str:
    notice = (
        f"The judge {now.name} has changed (fingerprint {earlier.fingerprint[:8]} is now "
        f"{now.fingerprint[:8]}), so its earlier answers are set aside. People's verdicts stay."
    )
    store = workspace.store
    others = {key for name in store.sets.names() for key in store.sets.members(name)} - {*pr_keys}
    if left := sum(_has_decided(workspace, earlier, key) for key in others):
        command = renewal_command(workspace, now.name)
        notice += f" Pending until you run `{command}`: {counted(left, 'other PR')}."
    return notice


def _wording(finding: Finding) -> Hashable:
    """All that a judge may see of a finding. Rounds often repeat one word for word."""
    details = (repr(finding.details.get(key)) for key in JUDGED_DETAILS)
    return *(getattr(finding, name) for name in JUDGED_FIELDS), *details


def _open_pairs(case: Case) -> list[list[tuple[Finding, Finding]]]:
    """Pairs with no answer, grouped where they are the same question."""
    groups: dict[Hashable, list[tuple[Finding, Finding]]] = defaultdict(list)
    for review in case.reviews.values():
        for finding in review.findings if review.status == "ok" else ():
            for index in case.resolver.comparable_with(finding):
                golden = case.golden[index].finding
                answer = case.evidence.comparison(finding, golden)
                if answer is None or answer.linked is None:
                    groups[_wording(finding), index].append((finding, golden))
    return list(groups.values())


def _open_findings(case: Case) -> list[list[Finding]]:
    """Findings with no label from the judge that are unmatched, with or without people's links."""
    reviews = list(case.resolved.values())
    if any(finding.checked for review in reviews for finding in review.findings):
        alone = Resolver(case.golden, replace(case.evidence, verdicts=NOBODY))
        reviews += [alone.resolve(review.review) for review in reviews]
    groups: dict[Hashable, dict[str, Finding]] = defaultdict(dict)
    for review in reviews:
        for resolved in review.findings:
            answer = case.evidence.assessments.get(resolved.finding.id)
            if resolved.may_be_unmatched and (answer is None or answer.error):
                groups[_wording(resolved.finding)][resolved.finding.id] = resolved.finding
    return [list(group.values()) for group in groups.values()]


class _Context:
    """A PR's description and code. Its repository is opened only if the judge asks for code."""

    def __init__(self, workspace: Workspace, pr: PullRequest) -> None:
        self._workspace, self._pr = workspace, pr
        self._reader: Callable[[Finding], CodeContext] | None = None
        self.hash_when_read = ""

    def hash(self) -> str:
        """Either can arrive after judging, and a label given without it is then given again."""
        pr = self._pr
        return input_hash(pr.title, pr.body, open_code(self._workspace, pr) is not None)

    def around(self, finding: Finding) -> CodeContext:
        from rbtui.flows.judges.code_context import code_context

        if self._reader is None:
            self.hash_when_read = self.hash()
            self._reader = code_context(self._workspace, self._pr)
        return self._reader(finding)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Cut by time: a slow judge commits each answer, and a fast one is not slowed by the disk."""
    batch: list[Item] = []
    started = time.monotonic()
    for item in items:
        batch.append(item)
        if time.monotonic() - started >= _COMMIT_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    if batch:
        yield batch
