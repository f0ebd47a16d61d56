"""Printing an analysis."""

from collections.abc import Iterable

import click

from rbtui.cli.common import print_table, show
from rbtui.core.analysis.sections import Section
from rbtui.core.text import visible_line

# Findings in each list, unless --all is given.
_LISTED = 10
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

all_option = click.option(
    "--all",
    "limit",
    is_flag=True,
    callback=lambda _context, _option, everything: None if everything else _LISTED,
    help=f"List every finding, not just the worst {_LISTED}.",
)


def print_sections(sections: Iterable[Section]) -> None:
    for number, section in enumerate(sections):
        if number:
            show("")
        if section.title:
            click.secho(visible_line(section.title), bold=True)
        for sentence in section.text:
            show(sentence)
        if grid := section.grid:
            print_table(grid.headers, grid.rows, set(range(len(grid.headers))) - set(grid.words))
        for item in section.items:
            show(f"- {item.headed}")
            if item.detail:
                click.secho(f"  {visible_line(item.detail)}", dim=True)
        if section.notes:
            show(("\n" if section.grid else "") + "\n".join(section.notes))
        for line in section.diff:
            click.secho(visible_line(line), fg=_DIFF_COLOURS.get(line[:1]))
