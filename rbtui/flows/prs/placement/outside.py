"""Scanners' alarms that lie outside a change."""

from typing import Any

from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.flows.workspace import Workspace


def outside_the_change(
    workspace: Workspace, pr: PullRequest, agent: str | None, round_: int
) -> list[tuple[RunKey, Finding]]:
    reviews = workspace.store.reviews
    with workspace.store.snapshot():
        agents = [workspace.find_agent(agent)] if agent else reviews.agents()
        runs = [RunKey(address, round_) for address in agents]
        return [(run, finding) for run in runs for finding in reviews.outside(run, pr.key)]


def outside_json(pr: PullRequest, run: RunKey, finding: Finding) -> dict[str, Any]:
    fields = ("file", "start_line", "end_line", "message", "rule", "severity")
    about = {"pr_key": pr.key, "agent": run.agent, "round": run.round, "tool": finding.producer}
    return about | {name: getattr(finding, name) for name in fields}
