"""The ways in which one verdict can cover a selection, each with its count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.query import Query, tool_name
from rbtui.core.triage.standing_rules import rule_verdicts
from rbtui.core.triage.verdicts import BULK, NewVerdict, in_words
from rbtui.flows.prs.carry import SUGGESTED
from rbtui.flows.triage import answers
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.bulk.plan import REOPEN, BulkPlan, plan_bulk, seen_in
from rbtui.flows.triage.listing.arranged import Listing
from rbtui.flows.triage.listing.rows import is_decided
from rbtui.flows.triage.queue import REWORDED, QueueQuestion
from rbtui.flows.triage.standing_rules import RuleChange, new_rule
from rbtui.flows.triage.suggestions import suggested_verdict
from rbtui.flows.triage.verdicts import Seen, Step
from rbtui.flows.triage.workbench_state import WorkbenchState

_RULES_NAMED = 3
OF_MATCHES = {"true": "the same issue", "false": "different issues", REOPEN: REOPEN}


class BulkOffer(NamedTuple):
    name: str
    remark: str
    planned: PlannedStep


def verdict_offers(
    state: WorkbenchState, listing: Listing, rows: Sequence[QueueQuestion], verdict: str
) -> Iterator[BulkOffer]:
    """The narrowest first. Whether findings are true and whether they match are never mixed."""

    def verdicts_of(key: str) -> CurrentVerdicts:
        held = state.cache.holds(key) and not state.outdated
        return (
            state.case(key).evidence.verdicts
            if held
            else state.workspace.store.decisions.current(key)
        )

    def plan(questions: Sequence[QueueQuestion], override: bool = False) -> BulkPlan:
        return plan_bulk(
            state.workspace, questions, verdict, override=override, verdicts_of=verdicts_of
        )

    kinds = [("valid", "finding", in_words(verdict)), ("link", "pair", OF_MATCHES.get(verdict))]
    for asks, noun, said in kinds:
        if not (said and (whole := [row for row in rows if row.asks == asks])):
            continue
        matching = listing.narrowed(whole)
        first = plan(matching)
        ways = [(first, _remark(first, verdict, said if asks == "link" else ""))]
        if matching != whole and (wider := plan(whole)).changed > first.changed:
            more = wider.changed - first.changed
            ways.append((wider, f"with {more:,} more on the same issues"))
        if first.kept and (forced := plan(matching, True)).changed > first.changed:
            more = forced.changed - first.changed
            ways.append((forced, f"replacing {counted(more, 'verdict')} given one by one"))
        for one, remark in ways:
            if one.changed:
                name = counted(one.changed, noun)
                summary = f"Reopened {name}" if verdict == REOPEN else f"Marked {name} {said}"
                yield BulkOffer(
                    name,
                    remark,
                    one.step(summary, answered=sum(not is_decided(row) for row in one.questions)),
                )


def _remark(plan: BulkPlan, verdict: str, said: str) -> str:
    prs, rows = len(plan.changes), plan.questions
    files = len({(row.pr_key, row.lead.file) for row in rows if row.lead.file})
    where = counted(prs, "PR") if prs > 1 else counted(files, "file") if files else ""
    facts = [
        said,
        where and f"in {where}",
        plan.replaced and verdict != REOPEN and f"replaces {plan.replaced:,}",
        plan.kept and f"{plan.kept:,} more keep theirs",
    ]
    return ", ".join(map(str, filter(None, facts)))


def suggestion_offers(state: WorkbenchState, rows: Sequence[QueueQuestion]) -> Iterator[BulkOffer]:
    """Each row that has a suggested verdict gets its own."""
    plan = BulkPlan()
    words = Counter[str]()
    for row in filter(has_suggestion, rows):
        if suggested := suggested_verdict(state.case(row.pr_key), row):
            changes: list[NewVerdict] = plan.changes.setdefault(row.pr_key, [])
            changes += answers.suggested_changes(row, suggested)
            plan.questions.append(row)
            words[suggested.verdict] += len(row.members)
    if words:
        name = counted(words.total(), "finding")
        remark = ", ".join(f"{count:,} {verdict}" for verdict, count in words.items())
        yield BulkOffer(name, remark, plan.step(f"As before: {name}", BULK, len(plan.questions)))


def has_suggestion(row: QueueQuestion) -> bool:
    """Of those that are known without asking the matcher."""
    return row.priority[0] == REWORDED or SUGGESTED in row.lead.source


def rule_offers(
    state: WorkbenchState,
    listing: Listing,
    scan: PullRequest,
    rows: Sequence[QueueQuestion],
    verdict: str,
    name: str = "Always",
) -> Iterator[BulkOffer]:
    """A standing rule for each rule among these rows: where they lie, or anywhere.

    Such a rule may reach beyond the rows, so its count is of all that no person has decided.
    """
    members = [member for row in rows for member in row.members]
    if verdict in ("fixed", REOPEN) or not (members and all(f.rule for _, f in members)):
        return
    rules = sorted({(tool_name(run.agent), finding.rule or "") for run, finding in members})
    names = (
        " + ".join(rule for _, rule in rules)
        if len(rules) <= _RULES_NAMED
        else f"{len(rules)} rules"
    )
    others = state.workspace.store.standing_rules.standing(scan.nwo)
    reachable = Query.parse(f"is:open{',rule' * bool(others)}")
    verdicts = state.case(scan.key).evidence.verdicts
    candidates = [
        one
        for one in listing.findings(listing.unfiltered(reachable))
        if not (verdicts.about(one.finding.id) and verdicts.by_a_person(one.finding.id))
    ]
    for path in _paths({finding.file or "" for _, finding in members}, listing.query):
        made = [new_rule(state.workspace, scan, verdict, tool, rule, path) for tool, rule in rules]
        count = sum(1 for _ in rule_verdicts(made, scan.key, candidates))
        where = f"in {path}" if path else "anywhere"
        summary = f"Always {in_words(verdict)}: {names} {where} ({count:,} now)"
        yield BulkOffer(
            f"{name}, {count:,} now",
            f"{names} {where}",
            rule_step(scan, RuleChange(made), summary, rows),
        )


def rule_step(
    scan: PullRequest, change: RuleChange, summary: str, rows: Sequence[QueueQuestion] = ()
) -> PlannedStep:
    step = Step(scan.key, summary, rules=change, answered=0)
    seen = seen_in(rows) if rows else Seen(scan.key)
    return PlannedStep(seen, lambda recorder: recorder.take(step, {}))


def _paths(files: set[str], query: Query) -> list[str]:
    """The filter's path or else their one file, then their top folder, then the repository."""
    filtered = query.values("path")
    tops = {file.partition("/")[0] + "/" if "/" in file else "" for file in files}
    narrowest = filtered if len(filtered) == 1 else sorted(files) if len(files) == 1 else []
    wider = sorted(tops) if len(tops) == 1 else []
    return list(dict.fromkeys([*filter(None, [*narrowest, *wider]), ""]))
