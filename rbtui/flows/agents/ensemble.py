"""Merging rounds or agents into a new agent by vote."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import (
    PullRequest,
    Review,
    RunKey,
    digest,
    split_agent,
)
from rbtui.core.text import counted
from rbtui.flows.agents.ensemble_votes import elect
from rbtui.flows.agents.registration import agent_lock, count_imported, foreign_results_error
from rbtui.flows.judges import choice
from rbtui.flows.judges.registry import open_judge
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.scoring.ensemble_members import (
    ARGUMENTS,
    MERGED,
    OUTDATED,
    content_hash,
    current_reviews,
    member_agents,
    with_totals,
)
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge
from rbtui.store.agents import AgentStore

_ONE_ROUND = re.compile(r"(.+)#(\d{1,6})")


@dataclass(slots=True)
class EnsembleSummary:
    agent: str
    set_name: str
    judge: str
    votes: int
    voters_by_round: list[list[RunKey]]  # for each of its rounds, the runs that vote
    findings_read: int = 0
    findings_kept: int = 0
    incomplete: set[str] = field(default_factory=set)  # PRs on which some voter has no ok review

    @property
    def sentence(self) -> str:
        return (
            f"{self.agent} on {self.set_name}, {counted(len(self.voters_by_round), 'round')}: "
            f"{counted(self.findings_kept, 'issue')} kept from "
            f"{counted(self.findings_read, 'finding')}, at {self.votes} of "
            f"{len(self.voters_by_round[0])} votes. Grouped by the {self.judge} judge."
        )


def make_ensemble(
    workspace: Workspace,
    name: str,
    members: Sequence[str],
    votes: int | None = None,
    set_name: str | None = None,
    judge_name: str | None = None,
    *,
    all_rounds: bool = False,
    replace: bool = False,
) -> Flow[EnsembleSummary]:
    """Keep each issue once if at least `votes` voters report it; by default, most of them.

    A member is an agent, or `AGENT#ROUND`. The rounds of a single agent vote with each other.
    Several agents vote round by round, unless `all_rounds` gives each of their rounds a vote.
    """
    split_agent(name)
    set_name = workspace.find_set(set_name)
    keys = workspace.store.sets.members(set_name)
    voters = [_runs_of(workspace, member, keys) for member in members]
    voters_by_round = _voters_by_round(voters, all_rounds)
    arguments = [*members, *(["--votes", str(votes)] if votes else [])]
    arguments += ["--all-rounds"] if all_rounds else []
    votes = _checked_votes(workspace, name, voters_by_round, votes)
    judge_name = choice.judge_name(workspace, judge_name)
    summary = EnsembleSummary(name, set_name, judge_name, votes, voters_by_round)
    with (
        agent_lock(workspace, name),
        contextlib.closing(open_judge(workspace, judge_name)) as judge,
    ):
        # More rounds of the same agents extend an ensemble; anything else is another one.
        definition = digest(sorted(voters_by_round[0]), votes, judge.identity.fingerprint)[:16]
        _discard_others(workspace, name, definition, replace)
        choice.settle_judge(workspace, judge_name)
        if sum(map(len, voters_by_round)) < sum(map(len, voters)):
            shared = counted(len(voters_by_round), "round")
            yield Progress("", notice=f"The members share {shared}; their others do not vote.")
        details = {"definition": definition, "votes": votes, "grouped_by": judge_name}
        details[ARGUMENTS] = arguments
        unreported: set[str] = set()
        for done, key in enumerate(keys):
            yield Progress(f"Merging {name}", done, len(keys))
            unreported |= _merge_pr(workspace, judge, workspace.find_pr(key), summary, details)
    yield from carry_to_new_results(workspace, keys)
    if unreported:
        yield Progress(
            "", notice=f"The summed cost leaves out {', '.join(sorted(unreported))}: none reported."
        )
    if summary.incomplete:
        yield Progress(
            "",
            notice=f"A voter has no ok review of {counted(len(summary.incomplete), 'PR')}, such as "
            f"{min(summary.incomplete)}. So {name} is incomplete until you complete that voter "
            "and merge again.",
        )
    return summary


def _discard_others(workspace: Workspace, name: str, definition: str, replace: bool) -> None:
    """Results of another definition need `replace`, unless their members have changed."""
    agents = AgentStore(workspace.store)
    others = [
        key for key, made in agents.result_details(name) if made.get("definition") != definition
    ]
    outdated = any(
        review.details.get(OUTDATED)
        for key in set(others)
        for review in current_reviews(workspace, key, name)
    )
    imported = count_imported(workspace, name)
    if others and not replace and (imported or not outdated):
        raise foreign_results_error(name, len(others), "--replace")
    if others:
        agents.discard_results(name)


def _runs_of(workspace: Workspace, member: str, keys: Sequence[str]) -> list[RunKey]:
    reviews = workspace.store.reviews
    one_round = None if member in reviews.agents() else _ONE_ROUND.fullmatch(member)
    agent = workspace.find_agent(one_round[1] if one_round else member)
    runs = [
        run
        for run in sorted(reviews.runs())
        if run.agent == agent
        and (one_round is None or run.round == int(one_round[2]))
        and not reviews.statuses(run).keys().isdisjoint(keys)
    ]
    if not runs:
        raise RbtuiError(f"{member} has no results on this set.", "Run it, or choose with --set.")
    return runs


def _voters_by_round(voters: Sequence[Sequence[RunKey]], all_rounds: bool) -> list[list[RunKey]]:
    if all_rounds or len(voters) == 1:
        return [[run for runs in voters for run in runs]]
    return [list(runs) for runs in zip(*voters, strict=False)]


def _checked_votes(
    workspace: Workspace, name: str, voters_by_round: Sequence[Sequence[RunKey]], votes: int | None
) -> int:
    voters = voters_by_round[0] if voters_by_round else []
    if len(voters) < 2:
        raise RbtuiError(
            "An ensemble needs two or more voters.", "Name several agents, or one with rounds."
        )
    if any(len(set(round_voters)) < len(round_voters) for round_voters in voters_by_round):
        raise RbtuiError("A run would vote twice.", "Name each agent or round once.")
    if name in {*_agents_behind(workspace, voters), *AgentStore(workspace.store).all()}:
        raise RbtuiError(f"{name} is already an agent.", "Give the ensemble a name of its own.")
    votes = len(voters) // 2 + 1 if votes is None else votes
    if not 1 <= votes <= len(voters):
        raise RbtuiError(
            f"{len(voters)} voters cannot give {counted(votes, 'vote')}.",
            f"Choose --votes from 1 to {len(voters)}.",
        )
    return votes


def _agents_behind(workspace: Workspace, voters: Sequence[RunKey]) -> set[str]:
    """The voters' agents and, where those are ensembles, their members."""
    found: set[str] = set()
    new = {run.agent for run in voters}
    while new:
        found |= new
        made = [d for agent in new for _, d in AgentStore(workspace.store).result_details(agent)]
        new = {agent for details in made for agent in member_agents(details)} - found
    return found


def _merge_pr(
    workspace: Workspace,
    judge: Judge,
    pr: PullRequest,
    summary: EnsembleSummary,
    details: dict[str, Any],
) -> set[str]:
    """Store every round of one PR. Gives the agents whose cost is missing from a sum."""
    stored = {review.run: review for review in current_reviews(workspace, pr.key)}
    merged, unreported = [], set()
    for number, round_voters in enumerate(summary.voters_by_round, 1):
        reviews = [stored[run] for run in round_voters if run in stored]
        made = details | {
            "members": [voter.run.owner for voter in reviews],
            MERGED: {run.owner: content_hash(stored.get(run)) for run in round_voters},
        }
        review = with_totals(Review(RunKey(summary.agent, number), pr.key, details=made), reviews)
        if failed := [
            run for run in round_voters if run not in stored or stored[run].status != "ok"
        ]:
            # A voter that failed did not vote against anything.
            summary.incomplete.add(pr.key)
            error = f"{failed[0].agent} has no ok review in round {failed[0].round}."
            review = replace(review, status="crashed", details={**review.details, "error": error})
        else:
            review = replace(review, findings=elect(judge, pr, reviews, summary.votes))
            summary.findings_read += sum(len(voter.findings) for voter in reviews)
            summary.findings_kept += len(review.findings)
        if "cost_usd" in review.usage:
            unreported |= {voter.run.agent for voter in reviews if "cost_usd" not in voter.usage}
        merged.append(review)
    later = (
        r for run, r in stored.items() if run.agent == summary.agent and run.round > len(merged)
    )
    with workspace.store.transaction():
        if any(review.details.get(OUTDATED) for review in later):  # rounds that its members lost
            AgentStore(workspace.store).discard_results(summary.agent, [pr.key])
        for review in merged:
            workspace.store.reviews.save(review)
    return unreported
