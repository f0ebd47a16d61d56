"""`rbtui agreement`."""

import click

from rbtui.cli.common import (
    follow,
    json_option,
    open_workspace,
    print_json,
    print_table,
    say,
    say_if_outdated,
    set_option,
    show,
)
from rbtui.core.text import counted, message_line
from rbtui.core.trust.agreement import Agreement
from rbtui.flows.trust.agreement import (
    MATCHING,
    PERSON,
    AgreementReport,
    Dispute,
    compare_judges,
    hides_a_person,
)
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
    """Compare two judges, two people, or a judge and people.

    Gives agreement and Cohen's κ over the questions that both have answered, and the disputes.
    A and B are each a judge, a person's name, or `people` for everybody. Write person:NAME for one
    who is named like a judge.
    """
    if triage and as_json:
        raise click.UsageError("--triage and --json do not go together.")
    workspace = open_workspace()
    for name in (first, second):
        if hides_a_person(workspace, name):
            say(f"A person is named {name} too. If you mean them, write {PERSON}{name}.")
    with workspace.store.snapshot():
        report = follow(compare_judges(workspace, first, second, set_name))
    ran = [side.judge.name for side in report.raters if side.judge.fingerprint]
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
    if sum(side.is_human for side in report.raters) == 1:
        say("People are asked the hardest cases most. `rbtui audit` allows for that.")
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
        settled = " · settled" * dispute.settled
        show(f"\n{dispute.pr_key} · {dispute.run.agent} · only {who} says {claim}{settled}")
        for role, finding in (("golden ", dispute.golden), ("finding", dispute.finding)):
            if finding:
                show(f"  {role}  {message_line(f'{finding.place} {finding.message}', 160)}")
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
        "settled": dispute.settled,
    }


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
