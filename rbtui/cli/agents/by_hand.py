"""`rbtui export prs`."""

from pathlib import Path

import click

from rbtui.cli.common import follow, read_workspace, say, set_option, show
from rbtui.core.text import visible_line
from rbtui.flows.agents.by_hand import write_prs


@click.command()
@set_option
@click.option("--pr", "keys", multiple=True, metavar="KEY", help="Only this PR. Repeatable.")
@click.option(
    "--rounds",
    type=click.IntRange(1, 20),
    default=1,
    show_default=True,
    help="Write a copy for each round, in round-1/, round-2/ and so on.",
)
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to. Use one for each version of the reviewer.",
)
def prs(set_name: str | None, keys: tuple[str, ...], rounds: int, out: Path) -> None:
    """Write PRs for a blind review by hand, in a chat or an IDE.

    Each PR gets a folder with its description, diff and changed files, and nothing of the golden
    set. Save each review there, and `rbtui import findings DIR` reads them back. No file that
    is already in DIR is changed.
    """
    if set_name and keys:
        raise click.UsageError("--set cannot be used with --pr.")
    written = follow(write_prs(read_workspace(), out, set_name, keys, rounds))
    show("\n".join(map(visible_line, written.lines())))
    for note in written.notes():
        say(visible_line(note))
