"""Making, listing and withdrawing standing rules.

They are applied whenever a scan's verdicts are read. So none is ever carried to another scan, and
withdrawing a rule reopens all that it decided.
"""

import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.standing_rules import StandingRule
from rbtui.core.triage.verdicts import BY_RULE, OUTCOMES, first_uid
from rbtui.flows.triage.history.scan_summaries import keeping_summaries
from rbtui.flows.workspace import Workspace
from rbtui.store.connection import now

SHORT_ID = 8


class RuleChange(NamedTuple):
    made: Sequence[StandingRule] = ()
    withdrawn: Sequence[StandingRule] = ()

    @property
    def reversed(self) -> "RuleChange":
        return RuleChange(self.withdrawn, self.made)


def new_rule(
    workspace: Workspace,
    pr: PullRequest,
    verdict: str,
    tool: str,
    rule: str,
    path: str,
    reason: str = "",
) -> StandingRule:
    """Not stored yet."""
    if pr.kind != "scan":
        raise RbtuiError(
            f"Standing rules are for scans, and {pr.key} is a pull request.",
            "Leave out --always to decide its findings as they are now.",
        )
    if verdict == "fixed":
        raise RbtuiError(
            "No rule can say fixed: what a later scan reports again was not fixed.",
            "Use false or wont-fix, or leave out --always.",
        )
    if verdict not in OUTCOMES:
        raise RbtuiError(f"No rule can say {verdict}.", "`rbtui rules withdraw` ends a rule.")
    if not (tool or rule or path):
        raise RbtuiError(
            "This rule would decide every finding of every later scan.",
            "Narrow it with --tool, --rule or --path. If you mean all, give --path '*'.",
        )
    return StandingRule("", pr.nwo, tool, rule, path, verdict, reason, workspace.author, now())


def change_rules(workspace: Workspace, change: RuleChange) -> RuleChange:
    """A rule takes the place of one with the same scope. Gives what was done, with that one."""
    rules = workspace.store.standing_rules
    scopes = {rule.scope for rule in (*change.made, *change.withdrawn)}
    made = [rule._replace(uid=uuid.uuid4().hex) for rule in change.made]
    with workspace.store.transaction(), keeping_summaries(workspace):
        withdrawn = [rule for rule in rules.standing() if rule.scope in scopes]
        for rule in withdrawn:
            rules.withdraw(rule.uid)
        for rule in made:
            rules.add(rule)
    return RuleChange(made, withdrawn)


def find_rule(workspace: Workspace, start: str) -> StandingRule:
    """By the start of its id."""
    found = [r for r in workspace.store.standing_rules.standing() if r.uid.startswith(start)]
    if len(found) != 1 or not start:
        raise RbtuiError(
            f"{'More than one' if found else 'No'} standing rule's id starts with {start!r}.",
            "`rbtui rules list` gives the ids.",
        )
    return found[0]


def decided_by_rules(verdicts: CurrentVerdicts, finding_ids: Iterable[str]) -> Counter[str]:
    """How many of these findings each rule decides, by its uid."""
    return Counter(
        first_uid(current.verdicts[-1].uid)
        for finding_id in finding_ids
        for current in verdicts.about(finding_id).values()
        if current.verdicts[-1].origin == BY_RULE
    )


def rule_counts(workspace: Workspace, pr_key: str) -> Counter[str]:
    """The same for a whole scan."""
    store = workspace.store
    with store.snapshot():
        ids = (finding.id for review in store.reviews.of_pr(pr_key) for finding in review.findings)
        return decided_by_rules(store.decisions.current(pr_key), ids)


def ruled_sentence(workspace: Workspace, pr: PullRequest) -> str:
    """For a scan's receipt. Empty when no rule decides anything."""
    if not (
        workspace.store.standing_rules.standing(pr.nwo)
        and (counts := rule_counts(workspace, pr.key))
    ):
        return ""
    return (
        f"{counted(len(counts), 'standing rule')} decided {counted(counts.total(), 'finding')}. "
        "`rbtui rules list` shows the rules."
    )
