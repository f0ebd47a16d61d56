"""`rbtui decide` and `rbtui rules`."""

from pathlib import Path

import click

from rbtui.cli.common import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    read_workspace,
    say,
    show,
)
from rbtui.core.triage.noise_reasons import STANDARD_REASONS
from rbtui.core.triage.verdicts import OUTCOMES, in_words
from rbtui.flows.branch.scan import latest_scan
from rbtui.flows.triage.bulk.decide import decide_matching
from rbtui.flows.triage.bulk.plan import REOPEN
from rbtui.flows.triage.standing_rules import SHORT_ID, RuleChange, change_rules, find_rule


def _not_blank(_context: click.Context, _option: click.Parameter, value: str | None) -> str:
    """A script's unset variable must not widen a verdict to every finding."""
    if value is not None and not value.strip():
        raise click.BadParameter("It is empty. Leave it out to mean any.")
    return (value or "").strip()


def _once(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str:
    """Click would keep the last value and drop the others."""
    if len(values) > 1:
        raise click.BadParameter("Give it once, and run the command again for the next value.")
    return _not_blank(context, option, next(iter(values), None))


@click.command()
@click.argument(
    "verdict", metavar="VERDICT", type=click.Choice([*OUTCOMES, REOPEN], case_sensitive=False)
)
@click.option(
    "--pr",
    "key",
    metavar="KEY",
    callback=_not_blank,
    help="A PR, other than this checkout's last scan.",
)
@click.option(
    "--tool", metavar="T", multiple=True, callback=_once, help="Only this tool's findings."
)
@click.option(
    "--rule",
    metavar="R",
    multiple=True,
    callback=_once,
    help="Only this rule's, such as B101, B101,S101 or 'D1*'.",
)
@click.option(
    "--path",
    metavar="GLOB",
    multiple=True,
    callback=_once,
    help="Only in this file or folder, from the repository's root.",
)
@click.option("--always", is_flag=True, help="Make it a standing rule for this repository's scans.")
@click.option("--override", is_flag=True, help="Also replace verdicts that were given one by one.")
@click.option(
    "--reason",
    default="",
    metavar="TEXT",
    help=f"Why. For false: {', '.join(STANDARD_REASONS)} or your own words. It is shown and "
    "exported with the verdict.",
)
def decide(
    verdict: str,
    key: str,
    tool: str,
    rule: str,
    path: str,
    always: bool,
    override: bool,
    reason: str,
) -> None:
    """Give one verdict to the matching findings of a scan, and print how many have it.

    VERDICT is true, false, fixed or wont-fix. With open, your verdicts are taken back.
    """
    workspace = open_workspace()
    pr = workspace.find_pr(key) if key else latest_scan(workspace, Path.cwd())
    decided = decide_matching(
        workspace,
        pr,
        verdict,
        tool=tool,
        rule=rule,
        path=path,
        always=always,
        override=override,
        reason=reason,
    )
    say("\n".join(decided.lines))
    show(str(decided.findings))


@click.group()
def rules() -> None:
    """List and withdraw standing rules. `rbtui decide --always` makes one."""


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List the rules that stand, oldest first. Where two match, the newer one decides."""
    standing = read_workspace().store.standing_rules.standing()
    if as_json:
        print_json([one.as_json() for one in standing])
    elif standing:
        print_table(
            ["Id", "Repository", "Verdict", "For", "By", "Since", "Reason"],
            [
                (
                    one.uid[:SHORT_ID],
                    one.nwo,
                    one.verdict,
                    one.query,
                    one.author,
                    one.created_at[:10],
                    one.reason,
                )
                for one in standing
            ],
        )
    else:
        say("There are no standing rules. `rbtui decide VERDICT --rule R --always` makes one.")


@rules.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def withdraw(ids: tuple[str, ...]) -> None:
    """Withdraw rules. What they decided is open again, in every scan."""
    workspace = open_workspace()
    change = RuleChange(withdrawn=[find_rule(workspace, start) for start in ids])
    for one in change_rules(workspace, change).withdrawn:
        say(f"Withdrew {one.uid[:SHORT_ID]}: {in_words(one.verdict)} for {one.query}.")
