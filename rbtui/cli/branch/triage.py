"""`rbtui triage`."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from rbtui.cli.common import follow, open_workspace, say, show
from rbtui.cli.reading_options import baseline_option, read_options
from rbtui.core.errors import RbtuiError
from rbtui.flows.branch.scan import open_branch
from rbtui.formats.common.items import ReadOptions
from rbtui.tui.launch import open_workbench


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--base", metavar="REV", help="Compare with this, not with the default branch.")
@click.option("--keep-all", is_flag=True, help="Keep a scanner's findings outside the change too.")
@baseline_option
@click.option("--root", default="", metavar="DIR", help="Where the reviewer ran, if not here.")
@read_options
@click.option("--no-tui", is_flag=True, help="Only load the findings, and print the key.")
def triage(
    files: tuple[str, ...],
    base: str | None,
    keep_all: bool,
    baselines: tuple[Path, ...],
    root: str,
    options: ReadOptions,
    no_tui: bool,
) -> None:
    """Triage findings over the current branch's diff, uncommitted changes included.

    Run it inside a git checkout. With no FILE, or with -, it reads stdin. Verdicts carry to the
    next scan, and `rbtui export kept` writes what you kept.
    """
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file of findings, or pipe them in.")
    piped = sys.stdin.buffer if not files or "-" in files else None
    paths = [Path(file) for file in files if file != "-"]
    workspace = open_workspace()
    scan = follow(
        open_branch(
            workspace,
            Path.cwd(),
            paths,
            piped,
            base=base,
            keep_all=keep_all,
            root=root,
            baselines=baselines,
            options=options,
        )
    )
    say("\n".join(scan.lines()))
    if no_tui:
        show(scan.pr.key)
    elif not scan.receipt.kept:
        say("There is nothing to triage.")
    elif _reach_the_terminal():
        open_workbench(workspace, screen="triage", pr_key=scan.pr.key, checkout=scan.checkout)
    else:
        raise RbtuiError(
            f"The findings are loaded as {scan.pr.key}, but the workbench needs a terminal.",
            "Run this in one, or add --no-tui to only load them.",
        )


def _reach_the_terminal() -> bool:
    """After a pipe, keys come from the terminal again. Textual and editors read descriptor 0."""
    if sys.stdout.isatty() and not sys.stdin.isatty():
        with suppress(OSError):
            terminal = os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDWR)
            os.dup2(terminal, 0)
            os.close(terminal)
    return sys.stdin.isatty() and sys.stdout.isatty()
