"""Turning findings into proposals: merge those that are one issue, and suggest labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import proposals
from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.golden.proposals import source_name, sources_of
from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.limits import check_findings_per_pr
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.text import counted
from rbtui.flows.golden.rewrite import FROM_COMMITS, rewritten
from rbtui.flows.imports import files
from rbtui.flows.imports.golden import read_golden
from rbtui.flows.judges.chat import open_chat
from rbtui.flows.judges.choice import judge_name, settle_judge
from rbtui.flows.judges.code_context import code_context
from rbtui.flows.judges.grouping import group_same_issue
from rbtui.flows.judges.registry import LOCAL_JUDGES, best_available, open_judge
from rbtui.flows.prs.code import open_code, require_code
from rbtui.flows.prs.placement.again import AWAITS_CODE
from rbtui.flows.prs.placement.findings import NOT_IN_REVISION, in_revision
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding, ReadOptions
from rbtui.store.mining import Mined

if TYPE_CHECKING:
    from rbtui.judge.chat.model import ChatModel

_RANK = {"accepted": 0, "proposed": 1, "removed": 2}


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


@dataclass(slots=True)
class Gathering:
    """Every finding is known, merged, or the first source of a proposal."""

    found: Counter[str] = field(default_factory=Counter)  # by kind of source
    left_out: Counter[str] = field(default_factory=Counter)  # by reason; these are not in `found`
    known: int = 0
    proposed: int = 0
    pr_keys: list[str] = field(default_factory=list)  # those that got proposals
    notes: list[str] = field(default_factory=list)

    @property
    def merged(self) -> int:
        return self.found.total() - self.known - self.proposed

    def lines(self) -> list[str]:
        kinds = f": {tally(self.found)}" if self.found else ""
        others = Counter({"merged with another": self.merged, "gathered before": self.known})
        where = f" on {counted(len(self.pr_keys), 'PR')}" if self.proposed else ""
        return [
            f"Gathered {counted(self.found.total(), 'finding')}{kinds}.",
            *([f"Left out: {tally(self.left_out)}."] if self.left_out else []),
            f"Proposed {counted(self.proposed, 'finding')}{where}"
            + (f"; {tally(+others)}." if +others else "."),
            *self.notes,
        ]


class Proposer:
    """Holds the judge, and the instruct model if one is set up. Close it."""

    def __init__(self, workspace: Workspace, judge: str | None, rewrite: bool = False) -> None:
        name = judge_name(workspace, judge)
        if judge is None and name not in LOCAL_JUDGES:  # an imported judge cannot answer
            name = best_available(workspace)
        self._workspace = workspace
        self._judge = open_judge(workspace, name)
        settle_judge(workspace, name)
        self._chat: ChatModel | None = open_chat(workspace) if rewrite else None

    def close(self) -> None:
        self._judge.close()
        if self._chat:
            self._chat.close()

    def propose(
        self,
        pr: PullRequest,
        found: Sequence[Finding],
        done: Gathering,
        origin: str,
        runs: Mapping[str, RunKey] | None = None,
    ) -> Flow[None]:
        """A finding that is an issue which the PR has, or had, only adds its source to that.

        `runs` has the review or the file that each source came from, by the source's id.
        """
        workspace, store = self._workspace, self._workspace.store
        entries = sorted(golden_entries(workspace, pr.key), key=lambda e: _RANK[e.membership])
        fresh = _fresh(entries, found, done)
        if not fresh:
            return
        check_findings_per_pr(len(entries) + len(fresh), pr.key)
        for index, finding in enumerate(fresh):
            if self._chat and finding.source["type"] in FROM_COMMITS:
                yield Progress("Rewriting fixes as findings")
                fresh[index] = self._rewritten(self._chat, finding, done)
        stored = {entry.finding.id: entry.finding for entry in store.golden.stored(pr.key)}
        new, grown = [], []
        for group in self._groups(pr, [*(entry.finding for entry in entries), *fresh], runs or {}):
            joining = [finding for finding in group if not finding.id]
            if joining and group[0].id:
                grown.append(proposals.merged([stored[group[0].id], *joining]))
            elif joining:
                new.append(proposals.merged(joining))
        new = yield from self.suggested(pr, new)
        with store.transaction():
            for finding in grown:
                Mined(store.connection).set_source(finding.id, finding.source)
            summary = f"Proposed {counted(len(new), 'finding')} from {origin}"
            store.golden.add(pr.key, new, "proposed", workspace.author, summary)
        done.proposed += len(new)
        done.pr_keys += [pr.key] if new else []

    def _groups(
        self, pr: PullRequest, findings: Sequence[Finding], runs: Mapping[str, RunKey]
    ) -> list[list[Finding]]:
        """Exact repeats are one issue whatever the matcher says, and cost it nothing."""
        repeats: dict[object, list[Finding]] = {}
        for finding in findings:
            repeats.setdefault((finding.place, finding.message), []).append(finding)
        firsts = [same[0] for same in repeats.values()]
        groups = group_same_issue(
            self._judge, pr, firsts, [runs.get(_source_id(f)) for f in firsts]
        )
        return [
            [finding for one in part for finding in repeats[one.place, one.message]]
            for group in groups
            for part in _one_fix_each(group)
        ]

    def _rewritten(self, chat: "ChatModel", finding: Finding, done: Gathering) -> Finding:
        try:
            return rewritten(chat, finding)
        except RbtuiError as error:
            note = f"A fix keeps its own message, as it could not be rewritten: {error.cause}"
            done.notes += [note] if note not in done.notes else []
            return finding

    def suggested(self, pr: PullRequest, findings: Sequence[Finding]) -> Flow[list[Finding]]:
        """The findings with the judge's labels in their source, where nothing scores them."""
        if not findings:
            return []
        answers = self._judge.assess(pr, findings, code_context(self._workspace, pr))
        labelled = []
        for finding, answer in zip(findings, answers, strict=True):
            yield Progress("")
            if answer.label != NO_LABEL:
                label = {k: v for k, v in asdict(answer.label).items() if v not in (None, "")}
                label["judge"] = self._judge.identity.name
                finding = replace(finding, source={**finding.source, proposals.SUGGESTED: label})
            labelled.append(finding)
        return labelled


def _one_fix_each(group: Sequence[Finding]) -> list[list[Finding]]:
    """Two fixes are two defects, however alike they sound: the first did not cure the second."""
    fixes = [f for f in group if any(s.get("type") == proposals.LATER_FIX for s in sources_of(f))]
    apart = [finding for finding in fixes[1:] if not finding.id]
    return [[finding for finding in group if finding not in apart], *([one] for one in apart)]


def _fresh(
    entries: Iterable[GoldenEntry], found: Iterable[Finding], done: Gathering
) -> list[Finding]:
    known = {source.get("id") for entry in entries for source in sources_of(entry.finding)}
    fresh = []
    for finding in proposals.by_credit(found):
        sources = sources_of(finding)
        done.found.update(map(source_name, sources))
        ids = {source["id"] for source in sources}
        done.known += len(ids & known)
        if not ids <= known:
            fresh.append(finding)
        known |= ids
    return fresh


def gather(
    workspace: Workspace,
    agents: Sequence[str] = (),
    paths: Sequence[Path] = (),
    set_name: str | None = None,
    pr: str | None = None,
    judge: str | None = None,
    options: ReadOptions | None = None,
) -> Flow[Gathering]:
    """Propose what agents reported in any round, and what analysers' or auditors' files hold."""
    store, done = workspace.store, Gathering()
    keys = [workspace.find_pr(pr).key] if pr else store.sets.members(workspace.find_set(set_name))
    found: dict[str, list[Finding]] = {key: [] for key in keys}
    runs: dict[str, dict[str, RunKey]] = {key: {} for key in keys}

    def add(key: str, finding: Finding, run: RunKey) -> None:
        found[key].append(finding)
        runs[key].setdefault(_source_id(finding), run)

    addresses = list(dict.fromkeys(map(workspace.find_agent, agents)))
    for key in keys:
        for agent in addresses:
            for review in store.reviews.of_pr(key, agent):
                if review.details.get(AWAITS_CODE):  # it holds a whole repository's alarms
                    require_code(workspace, workspace.find_pr(key))
                for finding in review.findings:
                    add(key, _from_agent(agent, finding), review.run)
    for path in paths:
        read = yield from read_golden(
            workspace, files.Source(path, pr, options=options or ReadOptions())
        )
        done.notes += [f"{path.name}: {line}" for line in read.receipt.lines()]
        for key, batch in read.batches.items():
            if key in found:
                if any(part.placed.unlimited for part in batch.parts):
                    require_code(workspace, batch.pr)
                for finding in (_from_file(path, item) for item in batch.items):
                    add(key, finding, RunKey(finding.producer))
            elif batch.items:
                done.left_out["for PRs outside the set"] += len(batch.items)
    origin = ", ".join([*addresses, *(path.name for path in paths)])
    with closing(Proposer(workspace, judge)) as proposer:
        for count, (key, own) in enumerate(found.items()):
            yield Progress("Merging findings", count, len(found))
            record = workspace.find_pr(key)
            code = open_code(workspace, record) if own else None
            seen = [one for one in own if not code or in_revision(_as_found(one), code)]
            done.left_out += Counter({NOT_IN_REVISION: len(own) - len(seen)})
            yield from proposer.propose(record, seen, done, origin, runs[key])
    return done


def _source_id(finding: Finding) -> str:
    return proposals.source_id(sources_of(finding)[0])


def _as_found(finding: Finding) -> Finding:
    return replace(finding, source=sources_of(finding)[0])


def _from_agent(agent: str, finding: Finding) -> Finding:
    own = replace(finding, producer=f"agent:{agent}", label=NO_LABEL)
    identity = (agent, finding.place, finding.message)
    return proposals.sourced(own, proposals.AGENT, identity, agent=agent, rule=finding.rule)


def _from_file(path: Path, item: ParsedFinding) -> Finding:
    finding, label = item.finding, item.label or Label(severity=item.finding.severity)
    if item.scanner:  # its severity is a claim, and would score as a golden label
        label = Label(label.valid)
    kind, prefix = (
        (proposals.TOOL, "deterministic_tool") if item.scanner else (proposals.AUDIT,) * 2
    )
    own = replace(finding, producer=f"{prefix}:{finding.producer or path.stem}", label=label)
    identity = (finding.producer, finding.place, finding.message)
    return proposals.sourced(own, kind, identity, read_from=path.name, rule=finding.rule)


def suggest(workspace: Workspace, pr_keys: Sequence[str], judge: str | None = None) -> Flow[int]:
    """Ask the judge about every open proposal again. Gives how many it had labels for."""
    labelled = 0
    with closing(Proposer(workspace, judge)) as proposer:
        for count, key in enumerate(pr_keys):
            yield Progress("Suggesting labels", count, len(pr_keys))
            ids = {
                e.finding.id for e in golden_entries(workspace, key) if e.membership == "proposed"
            }
            waiting = [e.finding for e in workspace.store.golden.stored(key) if e.finding.id in ids]
            answered = yield from proposer.suggested(workspace.find_pr(key), waiting)
            for old, new in zip(waiting, answered, strict=True):
                if new is not old:
                    labelled += Mined(workspace.store.connection).set_source(new.id, new.source)
    return labelled
