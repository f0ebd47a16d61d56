"""`rbtui agreement` and `rbtui audit`."""

import click

from rbtui.cli.common import (
    follow,
    json_option,
    judge_option,
    open_workspace,
    print_json,
    print_table,
    say,
    say_if_outdated,
    set_option,
    show,
)
from rbtui.core.text import counted, one_line
from rbtui.core.trust.agreement import Agreement
from rbtui.flows.trust.agreement import MATCHING, PEOPLE, AgreementReport, Dispute, compare_judges
from rbtui.flows.trust.audit import Audit, AuditRow
from rbtui.tui.launch import open_workbench

AGREEMENT_HEADERS = ("Count", "Agreement", "κ", "95% interval")
_DISPUTES_SHOWN = 10


def agreement_cells(measured: Agreement) -> list[str]:
    cells = [f"{measured.count:,}", _percent(measured.share)]
    if measured.kappa is None or measured.interval is None:
        return [*cells, "n/a", ""]
    return [*cells, f"{measured.kappa:.2f}", "{:.2f} to {:.2f}".format(*measured.interval)]


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@set_option
@click.option("--all", "show_all", is_flag=True, help="List every dispute.")
@click.option("--triage", is_flag=True, help="Open the disputes in the workbench.")
@json_option
def agreement(
    first: str, second: str, set_name: str | None, show_all: bool, triage: bool, as_json: bool
) -> None:
    """Compare two judges, or a judge and `people`.

    Gives agreement and Cohen's κ over the questions that both have answered, and the disputes.
    """
    if triage and as_json:
        raise click.UsageError("--triage and --json do not go together.")
    workspace = open_workspace()
    with workspace.store.snapshot():
        report = follow(compare_judges(workspace, first, second, set_name))
    ran = [name for name in (first, second) if workspace.store.judges.current(name)]
    for name in ran:
        say_if_outdated(workspace, name)
    if as_json:
        print_json(
            [
                {"question": question, "first": first, "second": second, "set": report.set_name}
                | measured.as_json()
                | {
                    "disputes": [
                        _dispute_json(d) for d in report.disputes if d.question == question
                    ]
                }
                for question, measured in report.by_question.items()
            ]
        )
        return
    _print_report(report, first, second, None if show_all else _DISPUTES_SHOWN)
    if PEOPLE in (first, second):
        say("Triage offers the hardest cases first. For a fair sample, use `rbtui audit`.")
    if triage and not report.triage_pairs:
        say("There is no dispute to open.")
    elif triage:
        open_workbench(
            workspace,
            screen="triage",
            pairs=report.triage_pairs,
            set_name=report.set_name,
            judge=next(iter(ran), None),
        )


def _print_report(report: AgreementReport, first: str, second: str, limit: int | None) -> None:
    show(f"set {report.set_name} · A is {first} · B is {second}")
    print_table(
        ["Question", *AGREEMENT_HEADERS, "Only A says yes", "Only B says yes"],
        (
            [question, *agreement_cells(measured), measured.only_first, measured.only_second]
            for question, measured in report.by_question.items()
        ),
        right=range(1, 7),
    )
    for dispute in report.disputes[:limit]:
        claim = "a match" if dispute.question == MATCHING else "valid"
        who = first if dispute.first_says else second
        show(f"\n{dispute.pr_key} · {dispute.run.agent} · only {who} says {claim}")
        for role, finding in (("golden ", dispute.golden), ("finding", dispute.finding)):
            if finding:
                show(f"  {role}  {one_line(f'{finding.place} {finding.message}', 160)}")
    if limit and len(report.disputes) > limit:
        show(
            f"\n{counted(len(report.disputes), 'dispute')} in all. List them with --all, or "
            "settle them with --triage."
        )


def _dispute_json(dispute: Dispute) -> dict[str, object]:
    return {
        "pr_key": dispute.pr_key,
        "agent": dispute.run.agent,
        "round": dispute.run.round,
        "candidate": dispute.finding and dispute.finding.message,
        "golden": dispute.golden and dispute.golden.message,
        "first_says": dispute.first_says,
        "second_says": not dispute.first_says,
    }


@click.command()
@set_option
@judge_option
@click.option("--results", is_flag=True, help="Print the corrected recalls; ask nothing.")
@click.option("--micro", is_flag=True, help="Pool counts over PRs, instead of averaging PRs.")
@json_option
def audit(
    set_name: str | None, judge: str | None, results: bool, micro: bool, as_json: bool
) -> None:
    """Check the judge on a blind sample.

    Asks you random questions without the judge's answer or the agent's name, then prints each
    agent's grounded recall corrected for the judge's errors. Stop at any time, and go on later.
    """
    workspace = open_workspace()
    set_name = workspace.find_set(set_name)
    if not (results or as_json):
        open_workbench(workspace, screen="audit", set_name=set_name, judge=judge)
    state = Audit(workspace, set_name, judge, micro=micro)
    say_if_outdated(workspace, judge)
    average = "micro" if micro else "macro"
    if as_json:
        context = {"set": set_name, "judge": state.judge.name, "average": average}
        print_json([_row_json(row) | context for row in state.rows()])
        return
    show(f"set {set_name} · judge {state.judge.name} · {average} · grounded recall")
    print_table(
        ["Agent", "By the judge", "Corrected", "95% interval", "Audited", "Judge wrong"],
        map(_row_cells, state.rows()),
        right=range(1, 6),
    )
    if not state.answered:
        say("Nothing is audited yet. Run `rbtui audit` in a terminal.")


def _row_cells(row: AuditRow) -> list[object]:
    value, low, high = row.corrected or (None, None, None)
    return [
        row.agent,
        "pending" if row.judged_recall is None else _percent(row.judged_recall),
        _percent(value),
        f"{low:.1%} to {high:.1%}" if row.corrected else "",
        f"{row.audited:,} of {row.questions:,}",
        row.judge_errors,
    ]


def _row_json(row: AuditRow) -> dict[str, object]:
    value, low, high = row.corrected or (None, None, None)
    return {
        "agent": row.agent,
        "judged_recall": row.judged_recall,
        "corrected_recall": value,
        "corrected_low": low,
        "corrected_high": high,
        "audited_count": row.audited,
        "question_count": row.questions,
        "judge_error_count": row.judge_errors,
    }


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
