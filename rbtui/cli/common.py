"""What commands share: the workspace, common options, progress, tables and JSON."""

import json
import shutil
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len

from rbtui.core.progress import Flow, Pace, Progress, Result, finish
from rbtui.core.text import visible, visible_line

if TYPE_CHECKING:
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


def say(text: str) -> None:
    """Progress, notices and errors: to stderr."""
    _PROGRESS_LINE.clear()
    click.echo(visible(text), err=True)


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
    lines = [
        list(headers),
        *([visible_line("" if c is None else str(c)) for c in row] for row in rows),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = []
        for index, (cell, width) in enumerate(zip(line, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if index in right else cell + gap)
        click.secho("  ".join(cells).rstrip(), bold=number == 0 or None)


class _ProgressLine:
    """One line that rewrites itself on a terminal. Elsewhere, a line every few seconds."""

    def __init__(self) -> None:
        self._width = 0
        self._task = ""
        self._drawn = 0.0
        self._pace = Pace()

    def update(self, step: Progress) -> None:
        if step.notice:
            say(step.notice)
        if not step.task:
            return
        now, live = time.monotonic(), sys.stderr.isatty()
        self._pace.note(step, now)
        if step.task != self._task:
            self._task = step.task
            self._drawn = 0.0 if live else now - 4
        if now - self._drawn < (0.1 if live else 5):
            return
        self._drawn = now
        parts = [visible_line(step.task)]
        if step.total:
            filled = min(20, 20 * step.done // step.total)
            parts += ["█" * filled + "░" * (20 - filled)] if live else []
            parts += [
                f"{step.done:,}/{step.total:,}",
                self._pace.time_left(now),
            ]
        line = "  ".join(filter(None, parts))
        self.clear()
        if live:
            line = line[: shutil.get_terminal_size().columns - 1]
            self._width = cell_len(line)
        click.echo(line, err=True, nl=not live)

    def clear(self) -> None:
        if self._width:
            click.echo("\r" + " " * self._width + "\r", err=True, nl=False)
            self._width = 0


_PROGRESS_LINE = _ProgressLine()


def follow(flow: Flow[Result]) -> Result:
    """Run a flow, showing its progress and the time left."""
    try:
        return finish(flow, _PROGRESS_LINE.update)
    finally:
        _PROGRESS_LINE.clear()
