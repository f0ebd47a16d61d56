"""Writing out what people kept of a PR's findings."""

from dataclasses import replace

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import PullRequest, split_agent
from rbtui.core.triage.triaged import Triaged, triaged
from rbtui.flows.masking import learn_mask
from rbtui.flows.scoring.ensemble_members import current_reviews
from rbtui.flows.workspace import Workspace
from rbtui.formats.reports.kept_markdown import write_markdown
from rbtui.formats.reports.kept_sarif import write_sarif


def triaged_findings(
    workspace: Workspace, pr: PullRequest, agent: str | None = None, round_: int = 1
) -> list[Triaged]:
    """One round's findings, of one agent or of all. Only people's verdicts count here."""
    store = workspace.store
    with store.snapshot():
        verdicts = store.decisions.current(pr.key)
        reviews = current_reviews(workspace, pr.key)
    wanted = [
        review
        for review in reviews
        if review.run.round == round_
        and agent in (None, review.run.agent, split_agent(review.run.agent)[0])
    ]
    # An empty export reads as a clean review, so it needs one.
    if not any(review.status == "ok" for review in wanted) and (reviews or pr.kind != "scan"):
        runs = ", ".join(f"{r.run.agent} round {r.run.round}" for r in reviews if r.status == "ok")
        raise RbtuiError(
            f"{pr.key} has no result from {agent or 'any agent'} in round {round_}.",
            f"It has: {runs}." if runs else "Run a reviewer on it, or import findings.",
        )
    return [triaged(finding, verdicts) for review in wanted for finding in review.findings]


def kept_as(workspace: Workspace, form: str, pr: PullRequest, entries: list[Triaged]) -> str:
    """`form` is "markdown" or "sarif". Secrets are masked."""
    mask = finish(learn_mask(workspace))
    pr = replace(pr, title=mask.text(pr.title, pr.key))
    entries = [
        replace(
            entry,
            finding=mask.finding(entry.finding, pr.key),
            notes=tuple(mask.text(note, pr.key) for note in entry.notes),
        )
        for entry in entries
    ]
    return write_sarif(entries) if form == "sarif" else write_markdown(pr, entries)
