"""A bulk verdict by filter, for scripts."""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest, one_for_each_claim
from rbtui.core.text import counted
from rbtui.core.triage.noise_reasons import parse_reason
from rbtui.core.triage.query import Queried, Query, Term
from rbtui.core.triage.query_help import why_nothing
from rbtui.core.triage.standing_rules import StandingRule
from rbtui.core.triage.verdicts import in_words
from rbtui.flows.scoring.ensemble_members import current_reviews
from rbtui.flows.triage.bulk.plan import REOPEN, BulkPlan, plan_bulk, state_of
from rbtui.flows.triage.bulk.reasons import give_reason
from rbtui.flows.triage.queue import UNLABELLED, Member, QueueQuestion
from rbtui.flows.triage.standing_rules import SHORT_ID, RuleChange, change_rules, new_rule
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.flows.workspace import Workspace


class Decided(NamedTuple):
    findings: int  # the matching ones that have the verdict now
    lines: list[str]


def decide_matching(
    workspace: Workspace,
    pr: PullRequest,
    verdict: str,
    *,
    tool: str = "",
    rule: str = "",
    path: str = "",
    always: bool = False,
    override: bool = False,
    reason: str = "",
) -> Decided:
    """One transaction. With `always`, a standing rule decides, so that withdrawing it reopens."""
    with workspace.store.transaction():
        findings = {
            Member(review.run, finding): Queried(finding, review.run.agent)
            for review in current_reviews(workspace, pr.key)
            if review.status == "ok"
            for finding in review.findings
        }
        wanted = {
            "tool": _listed("tool", tool, findings.values()),
            "rule": _listed("rule", rule, findings.values()),
            "path": (path,),
        }
        query = Query(Term(field, values) for field, values in wanted.items() if any(values))
        questions = [
            QueueQuestion((UNLABELLED, 0), pr.key, "valid", (member,))
            for member, one in findings.items()
            if query.matches(one)
        ]
        nothing = "" if questions else why_nothing(query, list(findings.values()))
        if always:
            rules = [
                new_rule(workspace, pr, verdict, one_tool, one_rule, path, reason)
                for one_tool, one_rule in product(wanted["tool"], wanted["rule"])
            ]
            return _by_rules(workspace, rules, questions, override, nothing)
        if nothing:
            raise RbtuiError(nothing, "Nothing was decided.")
        why_false = parse_reason(reason) if verdict == "false" else ""
        remark = "" if why_false else reason
        plan = plan_bulk(workspace, questions, verdict, override=override, reason=remark)
        _store(workspace, plan)
        if why_false:
            claims = one_for_each_claim(question.lead for question in questions)
            give_reason(workspace, pr.key, (finding.id for finding in claims), why_false)
        count = _having(workspace, questions, verdict)
    done = "Reopened {}." if verdict == REOPEN else f"Marked {{}} {in_words(verdict)}."
    lines = [done.format(counted(plan.changed, "finding"))]
    if plan.replaced and verdict != REOPEN:
        lines.append(f"That replaced another verdict on {plan.replaced:,} of them.")
    if plan.already:
        lines.append(f"{plan.already:,} more {_were(plan.already)} {in_words(verdict)} already.")
    if others := plan.changed + plan.already - count:
        why = "still decided, by a standing rule or someone else"
        why = why if verdict == REOPEN else "in dispute with someone else"
        lines.append(f"That leaves {others:,} of them {why}.")
    return Decided(count, lines + _kept(plan.kept, override))


def _listed(field: str, typed: str, findings: Collection[Queried]) -> tuple[str, ...]:
    """A comma means "or", as in the filter, unless a finding has that very name."""
    if "," not in typed or any(map(Query.of(**{field: typed}).matches, findings)):
        return (typed,)
    values = tuple(dict.fromkeys(value.strip() for value in typed.split(",")))
    if not all(values):  # which would match every finding
        raise RbtuiError(f"The list {typed!r} has an empty {field}.", "Nothing was decided.")
    return values


def _having(workspace: Workspace, questions: list[QueueQuestion], verdict: str) -> int:
    if not questions:
        return 0
    verdicts = workspace.store.decisions.current(questions[0].pr_key)
    return sum(state_of(verdicts, question.lead.id) == verdict for question in questions)


def _store(workspace: Workspace, plan: BulkPlan) -> None:
    if plan.changed:
        VerdictRecorder(workspace).checked(*plan.step(""))


def _by_rules(
    workspace: Workspace,
    rules: list[StandingRule],
    questions: list[QueueQuestion],
    override: bool,
    nothing: str,
) -> Decided:
    """The same command again makes no new rules."""

    def said(own: list[StandingRule]) -> set[object]:
        return {(one.scope, one.verdict, one.reason) for one in own}

    verdict, nwo = rules[0].verdict, rules[0].nwo
    newest = workspace.store.standing_rules.standing(nwo)[-len(rules) :]
    made = (
        newest if said(newest) == said(rules) else change_rules(workspace, RuleChange(rules)).made
    )
    if override:
        _store(workspace, plan_bulk(workspace, questions, REOPEN, override=True))
    count = _having(workspace, questions, verdict)
    lines = [
        nothing or f"Marked {counted(count, 'finding')} {in_words(verdict)}.",
        *_kept(len(questions) - count, override),
        *(
            f"Standing rule {rule.uid[:SHORT_ID]} says {in_words(verdict)} for {rule.query} in "
            f"every scan of {nwo}."
            for rule in made
        ),
    ]
    return Decided(count, lines)


def _were(count: int) -> str:
    return "was" if count == 1 else "were"


def _kept(count: int, override: bool) -> list[str]:
    if not count:
        return []
    left = f"{count:,} more {_were(count)} left with an earlier verdict"
    if override:
        return [f"{left}, by someone else or by a standing rule."]
    return [f"{left}. --override replaces a person's too."]
