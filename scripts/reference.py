"""Write the tables of options and keys into docs/options.md and docs/keys.md.

    python scripts/reference.py

Run it after you change a command's help, an option or a key. The text above a page's marker stays.
"""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from textual.keys import format_key

from rbtui.cli.main import cli
from rbtui.cli.scoring.view_options import view_options
from rbtui.tui.keys import KEY_GROUPS

DOCS = Path(__file__).parents[1] / "docs"
MARKER = "<!-- scripts/reference.py writes everything below. Change the code, then run it. -->\n"
VIEW = "Options that choose a view"

Row = tuple[str, ...]


def table(header: Row, rows: Iterable[Row]) -> str:
    def line(cells: Row) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def commands(context: click.Context) -> Iterator[click.Context]:
    """This command, then those under it, in the order of `--help`."""
    yield context
    group = context.command
    if isinstance(group, click.Group):
        for name in group.list_commands(context):
            if command := group.get_command(context, name):
                yield from commands(click.Context(command, context, name))


def option_rows(context: click.Context) -> list[Row]:
    options = (p for p in context.command.params if isinstance(p, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    return [
        (f"`{flags}`", " ".join(text.replace("<=", " ≤ ").replace(">=", " ≥ ").split()))
        for flags, text in records
    ]


def paragraph(text: str) -> str:
    """Click marks a paragraph that must not be wrapped, here an example, with a backspace."""
    return f"```sh{text[1:]}\n```" if text.startswith("\b") else text


def options() -> Iterator[str]:
    shared = option_rows(click.Context(click.command()(view_options(lambda: None))))
    for context in commands(click.Context(cli, info_name="rbtui")):
        command, path = context.command, context.command_path
        is_group = isinstance(command, click.Group)
        yield f"{'###' if path.count(' ') > 1 else '##'} {path}"
        if not is_group:
            yield f"`{' '.join([path, *command.collect_usage_pieces(context)])}`"
        yield from map(paragraph, inspect.cleandoc(command.help or "").split("\n\n"))
        rows = option_rows(context)
        if set(shared) <= set(rows):
            rows = [row for row in rows if row not in shared]
            yield f"It takes the [{VIEW.lower()}](#{VIEW.lower().replace(' ', '-')})."
        if rows:
            yield table(("Option", "Does"), rows)
    yield f"## {VIEW}"
    yield table(("Option", "Does"), shared)


def key_label(name: str) -> str:
    """Punctuation as itself, and any other key by the name that config.toml takes."""
    shown = format_key(name)
    return f"`{shown if len(shown) == 1 and shown.isascii() else name}`"


def keys() -> Iterator[str]:
    for title, group in KEY_GROUPS.items():
        rows = (
            (
                " ".join(map(key_label, key.keys.split(","))) if key.keys else "None",
                f"`{name}`",
                key.help,
            )
            for name, key in group.items()
        )
        yield f"## {title}"
        yield table(("Key", "Name", "Does"), rows)


PAGES = {"options.md": options, "keys.md": keys}


def current_text(name: str) -> str:
    """What the page should hold for today's code."""
    introduction, _ = (DOCS / name).read_text(encoding="utf-8").split(MARKER)
    return introduction + "\n\n".join([MARKER.strip(), *PAGES[name]()]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(current_text(page), encoding="utf-8")
