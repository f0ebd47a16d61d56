"""For a report's reader: what the judge is, how often it errs, and what it was fitted on."""

from collections.abc import Mapping
from typing import TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_of
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.progress import Flow
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.text import counted
from rbtui.core.trust.agreement import Agreement
from rbtui.flows.judges.hosted import hosted_judges
from rbtui.flows.judges.registry import LOCAL_JUDGES, JudgeSpec
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.trust.agreement import MATCHING, PEOPLE, compare_judges
from rbtui.flows.workspace import Workspace
from rbtui.formats.reports.model import TrustPoint
from rbtui.judge.matchers.fitted import fitted, fitted_on, trace_of

Agreements: TypeAlias = Mapping[str, Mapping[str, Agreement]]  # by rival, then by question


def was_fitted_on(case: Case) -> bool:
    """Whether the shipped weights were fitted on this PR, under whatever name it was imported."""
    findings = [entry.finding for entry in case.entries]
    texts = [case.pr.url, *(f.message for f in findings), *(bug_of(f).title for f in findings)]
    return not fitted_on().isdisjoint(map(trace_of, filter(None, texts)))


def agreements(
    workspace: Workspace, board: Leaderboard, with_verdicts: list[str]
) -> Flow[Agreements]:
    """With each hosted judge, and with people on the PRs where they gave verdicts."""
    judge, found = board.judge.name, {}
    rivals = {name: None for name in hosted_judges(workspace) if name != judge}
    for rival, keys in {**rivals, **({PEOPLE: with_verdicts} if with_verdicts else {})}.items():
        try:
            report = yield from compare_judges(workspace, judge, rival, board.set_name, keys)
        except RbtuiError:
            continue  # they have answered no question in common
        found[rival] = report.by_question
    return found


def judge_record(board: Leaderboard, agreed: Agreements, fitted_prs: int) -> list[TrustPoint]:
    judge = board.judge
    spec = None if judge.imported else LOCAL_JUDGES.get(judge.name)
    errs = [_measured_elsewhere(judge), _sampled(board) or _measured_here(agreed)]
    return [
        TrustPoint("Who decided what was caught?", _what_it_is(board, spec)),
        TrustPoint("How often is it wrong?", mask_credentials(" ".join(filter(None, errs)))),
        TrustPoint("Was it tuned on these PRs?", _fit(board, spec, fitted_prs)),
    ]


def _what_it_is(board: Leaderboard, spec: JudgeSpec | None) -> str:
    name = board.judge.name
    if spec is None:
        what = f"The judge “{name}”, whose decisions were made elsewhere and imported."
    else:
        what = f"A program, the judge “{name}”." + (f" It {spec.method}." if spec.method else "")
    return what if board.judge_only else f"{what} Where a person decided, that counts instead."


def _as_shipped(judge: JudgeIdentity) -> bool:
    """Neither recalibrated nor another version, so what was measured of it holds."""
    shipped: dict[str, str] = fitted("matcher")["agreement"]
    return judge.name in shipped and str(judge.details.get("agreement")) == shipped[judge.name]


def _measured_elsewhere(judge: JudgeIdentity) -> str:
    if not _as_shipped(judge):
        return str(judge.details.get("agreement", ""))
    wrong, count = fitted("record")["errors"][judge.name]
    return (
        f"On public PRs, it differed from a large hosted model in {wrong:,} of {count:,} "
        f"decisions, about 1 in {count / wrong:.0f}. Expect more on other code."
    )


def _sampled(board: Leaderboard) -> str:
    wrong, checked = Estimates(board).judge_errors
    if not checked:
        return ""
    return (
        f"Here, people checked {checked:,} of its decisions blind, its hardest among them, and "
        f"disagreed with {wrong:,}."
    )


def _measured_here(agreed: Agreements) -> str:
    by_people = agreed.get(PEOPLE, {}).get(MATCHING)
    if by_people is None:
        return "No person has checked its matches on these PRs."
    wrong = by_people.only_first + by_people.only_second
    return (
        f"Here, people overruled it on {wrong:,} of the {counted(by_people.count, 'pair')} of "
        "findings that they chose to check, which is no fair sample."
    )


def _fit(board: Leaderboard, spec: JudgeSpec | None, fitted_prs: int) -> str:
    if spec is None:
        return "That is not known."
    if fitted_prs:
        some = f"{fitted_prs:,} of these {counted(len(board.prs), 'PR')}"
        said = (
            f"Yes, on {some if fitted_prs < len(board.prs) else 'all of them'}. So it probably "
            "does better here than it would on your own code."
        )
    elif board.has_samples:
        said = "Not fitted on them, but the sample PRs guided its design."
    else:
        said = "None of them is among the public data that it was fitted on."
    if not _as_shipped(board.judge):
        said += " Its check in this workspace may have calibrated it on them."
    return said
