"""What commands share: the workspace, common options, progress, tables and JSON."""

import json
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rbtui.core.progress import Flow, Pace, Progress, Result, finish
from rbtui.core.text import visible, visible_line

if TYPE_CHECKING:
    from rich.console import Console

    from rbtui.flows.workspace import Workspace

FAILED_GATE = 3  # an exit code

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
set_option = click.option(
    "--set", "set_name", metavar="NAME", help="A set of PRs, other than the default."
)
only_set_option = click.option("--set", "set_name", metavar="NAME", help="Only this set's PRs.")
judge_option = click.option(
    "--judge", "judge", metavar="NAME", help="A judge, other than the workspace's."
)
judge_only_option = click.option("--judge-only", is_flag=True, help="Ignore people's verdicts.")
micro_option = click.option(
    "--micro", is_flag=True, help="Pool counts over PRs, instead of averaging PRs."
)
exclude_producer_option = click.option(
    "--exclude-producer",
    multiple=True,
    metavar="PREFIX",
    help="Leave out golden findings whose producer starts with this. Repeatable.",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The files' encoding, such as windows-1251.  [default: detected]",
)
round_option = click.option(
    "--round",
    "round_",
    type=click.IntRange(1, 1000),
    default=1,
    show_default=True,
    help="The round.",
)


def home_option() -> Path | None:
    """The value of `--home`."""
    home: Path | None = click.get_current_context().find_root().params.get("home")
    return home


def open_workspace(home: Path | None = None) -> "Workspace":
    """The selected workspace, closed when the command ends."""
    from rbtui.flows.workspace import Workspace

    return click.get_current_context().with_resource(Workspace(home or home_option(), notify=say))


def read_workspace() -> "Workspace":
    """The same for a command that only reads: it sees one state from its start to its end."""
    workspace = open_workspace()
    click.get_current_context().with_resource(workspace.store.snapshot())
    return workspace


@cache
def _stderr() -> "Console":
    """One console, so that notices are printed above its progress line."""
    from rich.console import Console  # Rich is slow to load, and --help needs none of it

    return Console(stderr=True, force_terminal=sys.stderr.isatty())


def say(text: str) -> None:
    """Progress, notices and errors: to stderr."""
    _stderr().out(visible(text), highlight=False)


def say_if_outdated(workspace: "Workspace", judge: str | None) -> None:
    """For a command that gives a judge's results without a leaderboard's warnings."""
    from rbtui.flows.judges.versions import version_note

    if note := version_note(workspace, judge):
        say(note)


def show(text: str) -> None:
    """Results: to stdout."""
    click.echo(visible(text))


def print_json(value: object) -> None:
    """ASCII only, so that control and bidi characters are escaped."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[int] = ()
) -> None:
    """Aligned columns that are never cut. `right` holds the indices of those to right-align."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(Text(header), justify="right" if index in right else "left", no_wrap=True)
        for index, header in enumerate(headers)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(visible_line("" if cell is None else str(cell))) for cell in row))
    console = Console(width=sys.maxsize, height=1, color_system=None)
    with console.capture() as drawn:
        console.print(table)
    for number, line in enumerate(drawn.get().splitlines()):
        click.secho(line.rstrip(), bold=number == 0 or None)


def follow(flow: Flow[Result]) -> Result:
    """Run a flow, showing its progress: live on a terminal, and elsewhere a line now and then."""
    from rich import progress

    live = _stderr().is_interactive
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TextColumn("{task.fields[count]}", markup=False),
        console=_stderr(),
        auto_refresh=False,  # it would draw over git's prompt for a password
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    pace, task, due = Pace(), "", 0.0

    def update(step: Progress) -> None:
        nonlocal task, due
        if step.notice:
            say(step.notice)
        if not step.task:
            return
        now = time.monotonic()
        pace.note(step, now)
        if step.task != task:
            task, due = step.task, now if live else now + 1
        if now < due:
            return
        due = now + (0.1 if live else 5)
        name = visible_line(task)
        count = f"{step.done:,}/{step.total:,}  {pace.time_left(now)}" if step.total else ""
        if not live:
            say(f"{name}  {count}".rstrip())
            return
        for shown in bar.task_ids:
            bar.remove_task(shown)
        bar.add_task(name, total=step.total or None, completed=step.done, count=count)

    with bar if live else nullcontext():
        return finish(flow, update)
