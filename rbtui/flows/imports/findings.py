"""Importing a reviewer's findings as one round of an agent."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, Review, RunKey, split_agent
from rbtui.core.text import counted
from rbtui.flows.imports.files import Gathered, Source, gather, save_new_prs
from rbtui.flows.imports.outcomes import refuse_failures
from rbtui.flows.imports.reviews import save_review
from rbtui.flows.imports.rounds import ReviewPart, by_round
from rbtui.flows.prompts import NO_ATTACHMENT, Attachment, attach
from rbtui.flows.prs.carry import Carried, carry_verdicts, revised, scored_revisions
from rbtui.flows.prs.placement.again import place_again, placement_details
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.workspace import Workspace
from rbtui.formats.comments.discussion import login_of
from rbtui.formats.common.items import ParsedFinding, provenance


@dataclass(slots=True)
class FindingsImport:
    receipt: Receipt
    reviews: list[Review] = field(default_factory=list)
    changed: bool = False

    def _totals(self) -> dict[RunKey, tuple[int, list[str]]]:
        findings: Counter[RunKey] = Counter()
        prs = defaultdict(list)
        for review in (one for one in self.reviews if one.status == "ok"):
            findings[review.run] += len(review.findings)
            prs[review.run].append(review.pr_key)
        return {run: (findings[run], keys) for run, keys in prs.items()}

    def _failed(self) -> list[Review]:
        return [review for review in self.reviews if review.status != "ok"]

    def lines(self) -> list[str]:
        lines = self.receipt.lines()
        scanned = list(dict.fromkeys(review.pr_key for review in self.reviews if review.outside))
        lines += self.receipt.outside_lines(scanned[0] if len(scanned) == 1 else "KEY")
        for run, (count, keys) in self._totals().items():
            where = keys[0] if len(keys) == 1 else counted(len(keys), "PR")
            lines.append(f"{run.agent}, round {run.round}: {counted(count, 'finding')} on {where}.")
        for run, count in Counter(review.run for review in self._failed()).items():
            lines.append(f"{run.agent}, round {run.round}: {counted(count, 'failed review')}.")
        return lines + (["Nothing changed: it was imported before."] if not self.changed else [])

    def as_json(self) -> dict[str, Any]:
        runs = [
            {"agent": run.agent, "round": run.round, "finding_count": count, "pr_keys": keys}
            for run, (count, keys) in self._totals().items()
        ]
        failed = [
            {
                "agent": one.run.agent,
                "round": one.run.round,
                "pr_key": one.pr_key,
                "error": one.details["error"],
            }
            for one in self._failed()
        ]
        return {**self.receipt.as_json(), "runs": runs, "failed": failed, "changed": self.changed}


def import_findings(
    workspace: Workspace,
    source: Source,
    run: RunKey,
    *,
    replace: bool = False,
    merge_authors: bool = False,
    silent_is_clean: bool = False,
    set_name: str | None = None,
    attachment: Attachment = NO_ATTACHMENT,
) -> Flow[FindingsImport]:
    """Comments by several authors become one agent each, `NAME@author`, unless merged.

    Files that name rounds are stored as those rounds, none of them below `run.round`.
    With `silent_is_clean`, the PRs of the set that have no result are recorded as found clean.
    In a review folder that takes a file, since a review that was never saved shows nothing.
    """
    split_agent(run.agent)
    yield from place_again(workspace)  # in case that was interrupted when code arrived
    gathered = yield from gather(workspace, source, allow_empty=silent_is_clean)
    parts = {key: batch.parts for key, batch in gathered.batches.items()}
    rounds = by_round(parts, run.round, source.join)
    yield Progress("Storing findings")
    done = FindingsImport(gathered.receipt)
    with workspace.store.transaction():
        _refuse_wrong_heads(workspace, gathered)
        save_new_prs(workspace, gathered)
        agents = {}
        if not merge_authors:
            agents = _agents_by_author(workspace, gathered, run.agent, len(source.authors) == 1)
        reviews = [
            review
            for number, own in rounds.items()
            for review in _reviews(gathered, own, RunKey(run.agent, number), agents)
        ]
        if silent_is_clean:
            looked_at: Mapping[int, Collection[str]] = rounds
            if not gathered.by_hand:
                keys = [*_expected_prs(workspace, source, set_name), *parts]
                looked_at = dict.fromkeys(rounds or [run.round], keys)
            unknown = {key for (key, _), one in gathered.outcomes.items() if one.lacking}
            reviews += _silences(workspace, reviews, run.agent, looked_at, unknown)
        if not any(review.status == "ok" for review in reviews):
            refuse_failures(gathered.outcomes.values())
        if not silent_is_clean:
            _report_silence(gathered, reviews)
        remade = [(review.run, review.pr_key) for review in reviews if replace]
        for agent in dict.fromkeys(review.run.agent for review in reviews):
            recorded = attach(workspace, agent, attachment, remade)
            done.receipt.notes += recorded
            done.changed |= bool(recorded)
        for review in reviews:
            if review.status != "ok" and not replace and _has_result(workspace, review):
                done.receipt.notes.append(
                    f"{review.run.agent} keeps its earlier review of {review.pr_key}. "
                    "--replace stores the failure in its place."
                )
                continue
            saved, changed = save_review(workspace, review, replace)
            done.reviews.append(saved)
            done.changed |= changed
    if sentence := (yield from _carry(workspace, gathered)).sentence:
        done.receipt.notes.append(sentence)
    return done


def _has_result(workspace: Workspace, review: Review) -> bool:
    earlier = workspace.store.reviews.get(review.run, review.pr_key)
    return earlier is not None and earlier.status == "ok"


def _refuse_wrong_heads(workspace: Workspace, gathered: Gathered) -> None:
    """As a new revision, they would stay off the leaderboard that they were made for."""
    labelled = map(workspace.find_pr, workspace.store.golden.reviewed_prs())
    known = {(pr.nwo.lower(), pr.number): pr for pr in labelled if pr.head and pr.number}
    for new in gathered.new_prs:
        if pr := known.get((new.nwo.lower(), new.number)):
            raise RbtuiError(
                f"{gathered.brought_by[new.key]} is for head {new.head}, but the golden findings "
                f"of {pr.key} are for {pr.head}. Nothing was imported.",
                "Correct its `pr.head`, review that commit, or add the other revision first with "
                "`rbtui pr add`.",
            )


def _carry(workspace: Workspace, gathered: Gathered) -> Flow[Carried]:
    """People's verdicts follow their findings from a PR's other revisions."""
    carried = suggested = 0
    for pr in revised(workspace, (batch.pr for batch in gathered.batches.values())):
        own = yield from carry_verdicts(workspace, pr)
        # The new findings may make claims that are decided here, and be continued there.
        for other in scored_revisions(workspace, pr.key):
            yield from carry_verdicts(workspace, other)
        carried, suggested = carried + own.carried, suggested + own.suggested
    return Carried(carried, suggested)


def _earlier_authors(workspace: Workspace, agent: str) -> dict[str, str]:
    """The agents that comments imported under this name became, by login."""
    reviews = workspace.store.reviews
    found: dict[str, str] = {}
    for run in reviews.runs():
        if run.agent == agent or run.agent.startswith(_author_prefix(agent)):
            authors = (review.details.get("author") for review in reviews.of_run(run))
            found |= {login_of(author): run.agent for author in authors if author}
    return found


def _author_prefix(agent: str) -> str:
    return agent + ("+" if "@" in agent else "@")


def _agents_by_author(
    workspace: Workspace, gathered: Gathered, agent: str, chosen: bool
) -> dict[str, str]:
    """An author who is alone, or was `chosen`, is the agent itself. Others are `NAME@author`."""
    spelled = {item.author for batch in gathered.batches.values() for item in batch.items}
    for outcome in gathered.outcomes.values():
        spelled |= {*outcome.clean, *(failure.author for _, failure in outcome.failed)}
    authors = {login_of(author): author for author in sorted(spelled - {""})}
    earlier = _earlier_authors(workspace, agent) if authors and not chosen else {}
    if chosen or (len(authors) == 1 and not earlier):
        return dict.fromkeys(sorted(spelled - {""}), agent)
    names = {
        login: earlier.get(login) or _author_prefix(agent) + author.removesuffix("[bot]")
        for login, author in authors.items()
    }
    return {author: names[login_of(author)] for author in sorted(spelled - {""})}


def _reviews(
    gathered: Gathered,
    by_pr: Mapping[str, Sequence[ReviewPart]],
    run: RunKey,
    agents: dict[str, str],
) -> list[Review]:
    name = split_agent(run.agent)[0]
    author_of = {agent: author for author, agent in agents.items()}

    def signed(item: ParsedFinding) -> Finding:
        return replace(item.finding, producer=item.finding.producer or name)

    reviews: list[Review] = []
    for key, parts in by_pr.items():
        placed = [part.placed for part in parts]
        outside = tuple(signed(item) for one in placed for item in one.outside)
        # In a discussion, silence may mean that the reviewer never looked.
        findings: dict[str, list[Finding]] = {}
        if outside or not gathered.by_author:
            findings[run.agent] = []
        for item in (item for one in placed for item in one.items):
            findings.setdefault(agents.get(item.author, run.agent), []).append(signed(item))
        outcomes = [gathered.outcomes[key, round_] for round_ in {part.round for part in parts}]
        for author in (author for outcome in outcomes for author in outcome.clean):
            findings.setdefault(agents.get(author, run.agent), [])
        errors: dict[str, str] = {}
        for _, failure in (failed for outcome in outcomes for failed in outcome.failed):
            agent = agents.get(failure.author, run.agent)
            # Merged with others who did review, a bot's failure is only noted.
            if not (failure.author and agent in findings):
                errors.setdefault(agent, failure.reason)
        usage = next(filter(None, (part.reading.usage for part in parts)), {})
        formats = ", ".join(dict.fromkeys(part.reading.format for part in parts))
        reviews += (
            Review(
                RunKey(agent, run.round),
                key,
                tuple(own),
                duration_ms=usage.get("time_in_ms"),
                usage=usage,
                details=provenance(format=formats, author=author_of.get(agent))
                | placement_details(placed, gathered.baselines),
                outside=outside if agent == run.agent else (),
            )
            for agent, own in findings.items()
            if agent not in errors
        )
        reviews += (
            Review(
                RunKey(agent, run.round),
                key,
                status="crashed",
                details=provenance(format=formats, author=author_of.get(agent), error=error),
            )
            for agent, error in errors.items()
        )
    return reviews


def _expected_prs(workspace: Workspace, source: Source, set_name: str | None) -> list[str]:
    if source.pr:
        return [workspace.find_pr(source.pr).key]
    return workspace.store.sets.members(workspace.find_set(set_name))


def _silences(
    workspace: Workspace,
    reviews: list[Review],
    agent: str,
    keys: Mapping[int, Collection[str]],
    unknown: Collection[str],
) -> list[Review]:
    """An empty review wherever a run has no result, not even a failed one. `keys` is by round."""
    given = {(review.run, review.pr_key) for review in reviews}
    silences: list[Review] = []
    agents = dict.fromkeys(review.run.agent for review in reviews) or [agent]
    for own in (RunKey(name, number) for name in agents for number in keys):
        stored = workspace.store.reviews.statuses(own)
        silences += (
            Review(own, key, details={"silent": True})
            for key in dict.fromkeys(keys[own.round])
            if key not in stored and key not in unknown and (own, key) not in given
        )
    return silences


def _report_silence(gathered: Gathered, reviews: list[Review]) -> None:
    remedy = "If the reviewer looked and found nothing, add --silent-is-clean."
    if not reviews:
        raise RbtuiError(" ".join(["No comment is a finding.", *gathered.receipt.lines()]), remedy)
    settled = {review.pr_key for review in reviews}
    settled |= {key for (key, _), outcome in gathered.outcomes.items() if outcome.lacking}
    silent = [key for key in gathered.batches if key not in settled]
    if silent and gathered.by_author:
        note = f"No result is recorded for {counted(len(silent), 'PR')} without findings. {remedy}"
        gathered.receipt.notes.append(note)
