"""`rbtui models check`."""

import click

from rbtui.cli.common import (
    FAILED_GATE,
    follow,
    json_option,
    open_workspace,
    print_json,
    print_table,
    say,
    set_option,
    show,
)
from rbtui.cli.trust.agreement import AGREEMENT_HEADERS, agreement_cells
from rbtui.core.text import counted, one_of
from rbtui.core.trust.agreement import CHANCE
from rbtui.flows.judges.registry import LOCAL_JUDGES, chat_judge, matchers
from rbtui.flows.trust.qualify import (
    LABELS,
    MATCHING,
    CheckReport,
    CheckRequest,
    JobResult,
    check_judge,
)

_HELP = f"""Calibrate and measure a judge on labelled data.

JUDGE is {one_of(LOCAL_JUDGES)}; a chat model's name or file checks {chat_judge()} with that model.
No example is measured with a calibration that saw its PR. A chat model qualifies for matching by
beating fast, and for labels by beating the commonest label, each by more than chance. Exits
with 3 when it qualifies for nothing.
"""


@click.command(help=_HELP)
@click.argument("subject", metavar="[JUDGE|MODEL]", required=False)
@set_option
@click.option("--against", metavar="NAME", help="The truth: `people`, or an imported judge.")
@click.option("--samples", is_flag=True, help="A smoke check on the built-in samples.")
@click.option("--only", type=click.Choice([MATCHING, LABELS]), help="One of a chat model's jobs.")
@click.option(
    "--limit",
    type=click.IntRange(2),
    default=CheckRequest().limit,
    show_default=True,
    metavar="N",
    help="The most examples put to a chat model, for each job.",
)
@click.option("--seed", type=int, default=0, help="Draws other examples.")
@click.option(
    "--apply/--no-apply",
    default=None,
    help=f"Give {one_of(matchers())} the new calibration, or return to the shipped one.",
)
@json_option
def check(
    subject: str | None,
    set_name: str | None,
    against: str | None,
    samples: bool,
    only: str | None,
    limit: int,
    seed: int,
    apply: bool | None,
    as_json: bool,
) -> None:
    if samples and (set_name or against):
        raise click.UsageError("--samples goes with neither --set nor --against.")
    jobs = (only,) if only else (MATCHING, LABELS)
    request = CheckRequest(subject, set_name, against, samples, jobs, limit, seed, apply)
    report = follow(check_judge(open_workspace(), request))
    if as_json:
        print_json([_as_json(report, result) for result in report.results])
    else:
        _print_report(report)
    if report.smoke:
        say("The samples are few and model-labelled. Check on real data before you trust a score.")
    if apply is not None:
        now = "the new calibration" if apply else "its shipped calibration"
        say(f"{report.subject} now uses {now} in this workspace. Run `rbtui judge` to use it.")
    if report.failed:
        click.get_current_context().exit(FAILED_GATE)
    if report.is_chat_model:
        choose = "" if subject in (None, *LOCAL_JUDGES) else f"`rbtui models use {subject}`, then "
        say(f"To judge with it, run {choose}`rbtui judge --judge {report.judge}`.")


def _print_report(report: CheckReport) -> None:
    show(f"{report.subject} · {report.source}")
    print_table(
        ["Job", "Decided by", *AGREEMENT_HEADERS, "Calibration error"],
        (
            [result.job, name, *agreement_cells(measured), f"{error:.3f}"]
            for result in report.results
            if (trial := result.trial)
            for name, measured, error in (
                (result.rival, trial.rival, trial.rival_calibration_error),
                (result.contender, trial.judge, trial.calibration_error),
            )
        ),
        right=range(2, 7),
    )
    show("")
    for result in report.results:
        show(f"{result.job.capitalize()}: {_conclusion(report, result)}")


def _conclusion(report: CheckReport, result: JobResult) -> str:
    trial = result.trial
    if trial is None:
        needed = (
            "unsure pairs with known answers" if result.job == MATCHING else "true and false labels"
        )
        return f"not measured. It needs {needed}, from two PRs or more."
    odds = f"(p = {trial.chance:.3f}; below {CHANCE} counts)"
    if not report.is_chat_model:
        if trial.wins:
            return f"recalibrating helps by more than chance {odds}. --apply adopts it."
        return f"recalibrating does not help by more than chance {odds}."
    outcome = "qualified. It beats" if trial.wins else "not qualified. It does not beat"
    rival = result.rival + (", both as it is and recalibrated," if result.job == MATCHING else "")
    failures = f", and failed on {trial.failed:,} more" if trial.failed else ""
    return (
        f"{outcome} {rival} by more than chance {odds}. "
        f"It answered {counted(trial.asked, 'example')}{failures}."
    )


def _as_json(report: CheckReport, result: JobResult) -> dict[str, object]:
    trial = result.trial
    return {
        "subject": report.subject,
        "job": result.job,
        "data": report.source,
        "smoke_check": report.smoke,
        "measured": trial is not None,
        "beats_rival": bool(trial and trial.wins),
        "p_value": trial and trial.chance,
        "asked_count": trial and trial.asked,
        "failed_count": trial and trial.failed,
        "calibrated": trial
        and trial.judge.as_json()
        | {
            "name": result.contender,
            "calibration_error": trial.calibration_error,
            "auc": trial.auc,
        },
        "rival": trial
        and trial.rival.as_json()
        | {
            "name": result.rival,
            "calibration_error": trial.rival_calibration_error,
            "auc": trial.rival_auc,
        },
    }
