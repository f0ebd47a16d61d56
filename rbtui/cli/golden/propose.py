"""`rbtui golden`: mining and gathering proposals, and looking at the set."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import click

from rbtui.cli.common import (
    encoding_option,
    follow,
    json_option,
    judge_option,
    open_workspace,
    print_json,
    print_table,
    say,
    set_option,
    show,
)
from rbtui.cli.golden import edit
from rbtui.cli.golden.from_triage import from_triage
from rbtui.cli.golden.show import COMMANDS, finding_json, scope_options
from rbtui.cli.reading_options import read_options
from rbtui.core.text import counted
from rbtui.flows.golden.edit import keys_in, rows_of
from rbtui.flows.workspace import Workspace

Command = TypeVar("Command", bound=Callable[..., Any])
_DATE = click.DateTime(["%Y-%m-%d"])
_COUNT = click.IntRange(1, 10**6)
_NEXT = "Nothing proposed is scored yet. Validate it with `rbtui golden review`."


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def golden() -> None:
    """Build a golden set from your history."""


def _files(flag: str, name: str, help: str) -> Callable[[Command], Command]:
    kind = click.Path(path_type=Path)
    return click.option(flag, name, type=kind, multiple=True, help=f"{help} Repeatable.")


def _report(workspace: Workspace, receipt: list[str], pr_keys: list[str], as_json: bool) -> None:
    """As JSON, the result is the PRs' open proposals, and the receipt goes to stderr."""
    waiting = rows_of(workspace, pr_keys, "proposed")
    (say if as_json else show)("\n".join(receipt))
    if as_json:
        print_json([finding_json(row) for row in waiting])
    elif waiting:
        say(_NEXT)


_branch_option = click.option("--branch", metavar="B", help="The branch that PRs are merged into.")
_name_option = click.option(
    "--set", "set_name", metavar="NAME", help="The set's name, if not the repository's."
)
_clean_option = click.option(
    "--clean",
    type=click.IntRange(0, 10**4),
    default=0,
    metavar="N",
    help="Also have N PRs with no known fault, to measure noise.",
)


def _name_the_default(workspace: Workspace, set_name: str) -> None:
    if (default := workspace.find_set()) != set_name:
        say(f"The default set is {default}. `rbtui set default {set_name}` changes that.")


@golden.command("trace")
@click.argument("source")
@_files("--fixes", "fixes", "A spreadsheet, advisories, or a list of commits: a file or a folder.")
@_name_option
@_clean_option
@_branch_option
@encoding_option
@json_option
def trace_fixes(as_json: bool, **plan: Any) -> None:
    """Turn known vulnerabilities and their fixes into PRs with golden findings.

    SOURCE is a clone's folder, a bundle or a git URL. Each row is traced to the PR that brought its
    fault, or else replayed as a made PR. Without --fixes, the fixes are the commits that name a CVE
    or GHSA id, have a `Fixes:` trailer, or revert another. Tracing again goes on where it stopped.
    """
    from rbtui.flows.mining.trace import TracePlan, trace

    workspace = open_workspace()
    done = follow(trace(workspace, TracePlan(**plan)))
    if as_json:
        print_json([row.as_json() for row in done.rows])
    elif done.rows:
        print_table(["Row", "Route", "PR", "Place", "Why"], (row.cells() for row in done.rows))
    (say if as_json else show)("\n".join(done.summary()))
    if rows_of(workspace, done.pr_keys, "proposed"):
        say(_NEXT)
    if done.pr_keys:
        _name_the_default(workspace, done.set_name)


@golden.command()
@click.argument("source")
@_branch_option
@click.option("--last", type=_COUNT, metavar="N", help="The N most recently merged PRs.")
@click.option("--count", type=_COUNT, metavar="N", help="How many to take: 50, or all of --last.")
@click.option("--since", type=_DATE, metavar="YYYY-MM-DD", help="Merged on this day or later.")
@click.option("--until", type=_DATE, metavar="YYYY-MM-DD", help="Merged on this day or earlier.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the sample.")
@_name_option
@_clean_option
@_files("--prs", "pr_lists", "A saved GitHub or GitLab list of PRs.")
@_files("--comments", "comments", "Saved review comments: a file or a folder.")
@_files("--bugs", "bugs", "A bug tracker's export, as CSV or JSON.")
@encoding_option
@click.option("--include-bots", "bots", is_flag=True, help="Keep PRs by bots.")
@click.option("--include-lockfiles", "lockfiles", is_flag=True, help="Keep lockfile-only PRs.")
@click.option(
    "--include-late-fixes",
    "late_fixes",
    is_flag=True,
    help="Keep fixes made over six months later.",
)
@click.option(
    "--no-rewrite", is_flag=True, help="Keep fixes' messages, even with an instruct model."
)
@judge_option
@json_option
def mine(
    since: datetime | None, until: datetime | None, no_rewrite: bool, as_json: bool, **plan: Any
) -> None:
    """Propose PRs and golden findings from a history.

    SOURCE is a clone's folder, a bundle or a git URL. Findings come from later fixes and reverts
    and, with --comments, from reviews and the commits that followed them. PRs that have such
    findings are taken first. Mining again adds only what is new.
    """
    from rbtui.flows.mining import history
    from rbtui.flows.mining.choice import Plan

    if since and until and since > until:
        raise click.UsageError("--since is after --until.")
    plan |= {"since": since and since.date(), "until": until and until.date()}
    workspace = open_workspace()
    done = follow(history.mine(workspace, Plan(**plan, rewrite=not no_rewrite)))
    _report(workspace, done.lines(), done.pr_keys, as_json)
    if done.pr_keys:
        _name_the_default(workspace, done.set_name)


@golden.command("gather")
@click.option(
    "--agent", "agents", metavar="NAME", multiple=True, help="An agent's runs. Repeatable."
)
@_files("--from", "files", "An analyser's output or an audit spreadsheet: a file or a folder.")
@read_options
@set_option
@click.option("--pr", metavar="KEY", help="Only this PR, which the files are then for.")
@judge_option
@json_option
def gather_proposals(
    agents: tuple[str, ...], files: tuple[Path, ...], as_json: bool, **scope: Any
) -> None:
    """Propose findings from agents' runs, analysers and audits.

    One that is the same issue as a golden or proposed finding becomes another source of that.
    """
    from rbtui.flows.golden.gather import gather

    if not agents and not files:
        raise click.UsageError("Give --agent NAME or --from PATH.")
    workspace = open_workspace()
    done = follow(gather(workspace, agents, files, **scope))
    set_name, pr = scope["set_name"], scope["pr"]
    keys = keys_in(workspace, None, pr) if pr else keys_in(workspace, workspace.find_set(set_name))
    _report(workspace, done.lines(), keys, as_json)


@golden.command("suggest")
@scope_options
@judge_option
def suggest_labels(set_name: str | None, pr: str | None, judge: str | None) -> None:
    """Have a judge suggest labels for the proposals. Suggestions are never scored."""
    from rbtui.flows.golden.gather import suggest

    workspace = open_workspace()
    count = follow(suggest(workspace, keys_in(workspace, set_name, pr), judge))
    show(f"Suggested labels for {counted(count, 'proposal')}.")
    if not count:
        say("There are no proposals, or the judge is `words`, which suggests nothing.")


@golden.command()
@set_option
def review(set_name: str | None) -> None:
    """Validate proposals by key, with their evidence beside the code."""
    from rbtui.tui.launch import open_workbench

    workspace = open_workspace()
    open_workbench(workspace, "golden", set_name=workspace.find_set(set_name))


for _command in (from_triage, *COMMANDS, *edit.COMMANDS):
    golden.add_command(_command)
