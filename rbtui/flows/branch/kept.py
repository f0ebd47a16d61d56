"""Writing out what people kept of a PR's findings."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rbtui.agents.presets import SYNTAX_ERROR
from rbtui.core.details import finding_details, rule_explanation
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, Review, split_agent
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import some_of
from rbtui.core.triage.severity_gate import UNRESOLVED
from rbtui.core.triage.triaged import KEPT, Status, Triaged, triaged
from rbtui.flows.agents.summary import UNREAD_FILES
from rbtui.flows.branch.kept_code import KeptCode
from rbtui.flows.masking import learn_mask
from rbtui.flows.prs.code import open_code
from rbtui.flows.scoring.ensemble_members import current_reviews
from rbtui.flows.workspace import Workspace
from rbtui.formats.branch.kept_json import write_json
from rbtui.formats.branch.kept_markdown import STATUS_WORDS, write_markdown
from rbtui.formats.branch.kept_model import KeptDocument, KeptText
from rbtui.formats.branch.kept_prompt import write_prompt
from rbtui.formats.branch.kept_review import write_github_review, write_gitlab_discussions
from rbtui.formats.branch.kept_sarif import write_sarif
from rbtui.repos.branch.working_tree import last_real_commit


class KeptFormat(NamedTuple):
    title: str
    purpose: str
    file_name: str  # a scan leaves it out while it is untracked
    write: Callable[[KeptDocument], KeptText]
    statuses: tuple[Status, ...] = KEPT  # what it holds, unless the user asks for less
    sending: str = ""  # the command that posts the file

    def how_to_send(self, path: Path) -> list[str]:
        command = self.sending.replace("FILE", shlex.quote(str(path)))
        return [f"To post it: {command}"] if command else []


KEPT_FORMATS = {
    "markdown": KeptFormat(
        "Markdown", "for a ticket or a colleague", "rbtui-findings.md", write_markdown
    ),
    "prompt": KeptFormat(
        "Prompt", "for a coding agent, with the code", "rbtui-prompt.md", write_prompt, UNRESOLVED
    ),
    "github-review": KeptFormat(
        "GitHub review",
        "for `gh api` to post",
        "rbtui-review.json",
        write_github_review,
        sending="gh api 'repos/{owner}/{repo}/pulls/NUMBER/reviews' --input FILE",
    ),
    "gitlab-discussions": KeptFormat(
        "GitLab discussions",
        "for `glab api` to post",
        "rbtui-discussions.json",
        write_gitlab_discussions,
        sending="jq -c '.[]' FILE | while read -r one; do printf %s \"$one\" | glab api "
        "projects/:id/merge_requests/NUMBER/discussions -X POST "
        "-H 'Content-Type: application/json' --input -; done",
    ),
    "sarif": KeptFormat(
        "SARIF",
        "for GitHub code scanning",
        "rbtui-findings.sarif",
        write_sarif,
        tuple(STATUS_WORDS),
    ),
    "json": KeptFormat("JSON", "for a script", "rbtui-findings.json", write_json),
}
ONLY: dict[str, tuple[Status, ...]] = {"confirmed": ("confirmed",), "open": UNRESOLVED}


def implied_format(out: Path | None) -> str:
    return "sarif" if out and out.suffix.lower() in (".sarif", ".json") else "markdown"


def unread_clauses(reviews: Iterable[Review]) -> list[str]:
    """One for each tool that passed over changed files."""
    clauses = []
    for review in reviews:
        # A syntax error that is a finding can be decided like any other.
        flagged = {one.file for one in review.findings if one.rule == SYNTAX_ERROR}
        if files := [f for f in review.details.get(UNREAD_FILES, ()) if f not in flagged]:
            clauses.append(f"{split_agent(review.run.agent)[0]} could not parse {some_of(files)}")
    return clauses


class TriagedFindings:
    """One round's findings, of one agent or of all. Only people's verdicts count here."""

    def __init__(
        self, workspace: Workspace, pr: PullRequest, agent: str | None = None, round_: int = 1
    ) -> None:
        self._workspace, self.pr = workspace, pr
        with workspace.store.snapshot():
            verdicts = workspace.store.decisions.current(pr.key)
            reviews = current_reviews(workspace, pr.key)
        wanted = [
            review
            for review in reviews
            if review.run.round == round_
            and (agent or "").casefold() in ("", *_names(review.run.agent))
        ]
        # An empty export reads as a clean review, so it needs one.
        if not any(review.status == "ok" for review in wanted) and (reviews or pr.kind != "scan"):
            done = (review.run for review in reviews if review.status == "ok")
            runs = ", ".join(f"{run.agent} round {run.round}" for run in done)
            raise RbtuiError(
                f"{pr.key} has no result from {agent or 'any agent'} in round {round_}.",
                f"It has: {runs}." if runs else "Run a reviewer on it, or import findings.",
            )
        self.entries = [triaged(one, verdicts) for review in wanted for one in review.findings]
        self.failed: list[str] = []  # the tools that said nothing of this code
        self.unread = unread_clauses(wanted)
        self._clean: list[str] = []
        for review in wanted:
            tool = split_agent(review.run.agent)[0]
            if review.status != "ok" or "error" in review.details:
                self.failed.append(tool)
            elif not review.findings:
                self._clean.append(tool)

    @cached_property
    def _mask(self) -> Mask:
        return finish(learn_mask(self._workspace))

    @property
    def uncommitted(self) -> bool:
        code = open_code(self._workspace, self.pr)
        return code is not None and last_real_commit(code.mirror, self.pr.head) != self.pr.head

    def masked_message(self, finding: Finding) -> str:
        return self._mask.text(finding.message, self.pr.key)

    def count(self, statuses: tuple[Status, ...]) -> int:
        return sum(entry.status in statuses for entry in self.entries)

    def export(self, form: KeptFormat, only: str | None = None) -> KeptText:
        """Secrets are masked."""
        pr, mask = self.pr, self._mask
        code = KeptCode(self._workspace, pr, [entry.finding for entry in self.entries], mask)
        helps = {rule_explanation(entry.finding.details) for entry in self.entries}
        details = {text: finding_details(rule_help=mask.text(text, pr.key)) for text in helps}

        def masked(entry: Triaged) -> Triaged:
            finding = mask.finding(entry.finding, pr.key)
            return replace(
                entry,
                finding=replace(finding, details=details[rule_explanation(entry.finding.details)]),
                notes=tuple(mask.text(note, pr.key) for note in entry.notes),
            )

        document = KeptDocument(
            replace(pr, title=mask.text(pr.title, pr.key)),
            list(map(masked, self.entries)),
            ONLY[only] if only else form.statuses,
            self._clean,
            self.failed,
            self.unread,
            self.uncommitted,
            code.lines,
            code.fix,
            code.changed_files,
            code.host_diff,
        )
        text, notices = form.write(document)
        return KeptText(text, list(filter(None, [document.incomplete, *notices])))


def _names(address: str) -> tuple[str, str]:
    return address.casefold(), split_agent(address)[0].casefold()
