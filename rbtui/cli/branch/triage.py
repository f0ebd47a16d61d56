"""`rbtui triage`."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from rbtui.cli.branch.fail_on import check_gate, fail_on_option
from rbtui.cli.common import follow, open_workspace, say, show
from rbtui.cli.reading_options import baseline_option, read_options
from rbtui.core.errors import RbtuiError
from rbtui.core.triage.severity_gate import UNRESOLVED
from rbtui.flows.branch.kept import TriagedFindings
from rbtui.flows.branch.scan import latest_scan, open_branch
from rbtui.flows.triage.history.scan_summaries import summarise_other_scans
from rbtui.formats.common.items import ReadOptions
from rbtui.tui.launch import open_workbench


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option(
    "--run",
    "reviewers",
    multiple=True,
    metavar="NAME",
    help="Run a registered reviewer, or a preset such as bandit or ruff:ALL. Repeatable.",
)
@click.option("--base", metavar="REV", help="Compare with this, not with the default branch.")
@click.option("--keep-all", is_flag=True, help="Keep a scanner's findings outside the change too.")
@baseline_option
@click.option("--root", default="", metavar="DIR", help="Where the reviewer ran, if not here.")
@read_options
@click.option(
    "--silent-is-clean", is_flag=True, help="Read an empty report as a clean one, as mypy's is."
)
@click.option(
    "--no-sandbox", is_flag=True, help="Let what --run names read your files and reach the network."
)
@click.option("--no-tui", is_flag=True, help="Only load the findings, and print the key.")
@fail_on_option
def triage(
    files: tuple[str, ...],
    reviewers: tuple[str, ...],
    base: str | None,
    keep_all: bool,
    baselines: tuple[Path, ...],
    root: str,
    options: ReadOptions,
    silent_is_clean: bool,
    no_sandbox: bool,
    no_tui: bool,
    fail_on: str | None,
) -> None:
    """Triage findings over the current branch's diff, uncommitted changes included.

    Run it inside a git checkout. With -, or with no FILE and no --run, it reads stdin. Verdicts
    carry to the next scan, and `rbtui export kept` writes what you kept.

    \b
    rbtui triage --run ruff:ALL --run bandit
    rbtui triage review.md --run bandit --no-tui --fail-on high
    """
    if not (files or reviewers) and sys.stdin.isatty():
        raise click.UsageError("Name a file of findings, pipe them in, or give --run NAME.")
    # With --run, stdin may be another program's: git lists the refs there for a pre-push hook.
    piped = sys.stdin.buffer if not (files or reviewers) or "-" in files else None
    if baselines and not (files or piped):
        raise click.UsageError("--baseline goes with a FILE. --run scans the base by itself.")
    workspace = open_workspace()
    scan = follow(
        open_branch(
            workspace,
            Path.cwd(),
            [Path(file) for file in files if file != "-"],
            piped,
            reviewers=reviewers,
            base=base,
            keep_all=keep_all,
            root=root,
            baselines=baselines,
            options=replace(options, allow_empty=silent_is_clean),
            sandboxed=not no_sandbox,
        )
    )
    say("\n".join(scan.lines()))
    pr, found = scan.pr, TriagedFindings(workspace, scan.pr)
    if no_tui:
        show(pr.key)
        summarise_other_scans(workspace, pr.key)
    elif not found.entries:
        say("There is nothing to triage.")
    elif fail_on and not found.count(UNRESOLVED):
        pass  # a hook should not stop a push to show an empty list
    elif _reach_the_terminal():
        open_workbench(workspace, screen="triage", pr_key=pr.key, checkout=scan.checkout)
        found = TriagedFindings(workspace, latest_scan(workspace, scan.checkout))
    elif not fail_on:
        raise RbtuiError(
            f"The findings are loaded as {pr.key}, but the workbench needs a terminal.",
            "Run this in one, or add --no-tui to only load them.",
        )
    if fail_on:
        check_gate(found, fail_on)
    elif found.failed:
        raise RbtuiError(
            f"The scan is incomplete, since {' and '.join(found.failed)} failed.",
            "The other findings are stored. Mend that, and run the command again.",
        )


def _reach_the_terminal() -> bool:
    """After a pipe, keys come from the terminal again. Textual and editors read descriptor 0."""
    if sys.stdout.isatty() and not sys.stdin.isatty():
        with suppress(OSError):
            terminal = os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDWR)
            os.dup2(terminal, 0)
            os.close(terminal)
    return sys.stdin.isatty() and sys.stdout.isatty()
