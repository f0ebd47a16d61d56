"""`rbtui report`, `rbtui export markdown` and `rbtui export csv`."""

import gc
from pathlib import Path

import click

from rbtui.cli.common import follow, say, say_if_outdated, show
from rbtui.cli.scoring.view_options import view_options
from rbtui.core.progress import Flow
from rbtui.flows.reports.build import ReportOptions, write_report
from rbtui.flows.reports.text import CSV_TABLES, csv_text, markdown_text, save
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View

_FILE = click.Path(dir_okay=False, path_type=Path)
_optional_out = click.option("--out", type=_FILE, help="Write this file, not stdout.")
_no_code = click.option(
    "--no-code",
    is_flag=True,
    help="Leave out code, paths, messages, PR titles and reasons, which can hold secrets.",
)
_compare = click.option(
    "--compare",
    "pair",
    nargs=2,
    metavar="A B",
    help="The two agents to set head to head, instead of the choice and the next best.",
)


def _options(cache: CaseCache, no_code: bool, pair: tuple[str, str] | None) -> ReportOptions:
    find = cache.workspace.find_agent
    return ReportOptions(no_code, (find(pair[0]), find(pair[1])) if pair else None)


@click.command()
@click.option("--out", type=_FILE, required=True, help="The HTML file to write.")
@_no_code
@_compare
@view_options
def report(
    cache: CaseCache, view: View, out: Path, no_code: bool, pair: tuple[str, str] | None
) -> None:
    """Write one HTML file to hand over.

    It loads nothing from outside. Readers can filter it by severity and category, and change β.
    """
    # A large report keeps millions of objects, and passes over them took a fifth of its time.
    gc.set_threshold(200_000, 50, 100)
    written = follow(write_report(cache, view, out, _options(cache, no_code, pair)))
    say(written.heading)
    say_if_outdated(cache.workspace, cache.judge.name)
    show(f"{written.opening.headline}\nWrote {out}.")


@click.command()
@_optional_out
@_no_code
@_compare
@view_options
def markdown(
    cache: CaseCache, view: View, out: Path | None, no_code: bool, pair: tuple[str, str] | None
) -> None:
    """Write the report as Markdown, without charts or each PR's findings."""
    _emit(markdown_text(cache, view, _options(cache, no_code, pair)), out)


@click.command()
@click.option(
    "--table",
    type=click.Choice(CSV_TABLES, case_sensitive=False),
    default=CSV_TABLES[0],
    show_default=True,
    help="A row for each agent's scores, each agent's team costs, each finding, or each "
    "vulnerability.",
)
@_optional_out
@_no_code
@view_options
def csv(cache: CaseCache, view: View, table: str, out: Path | None, no_code: bool) -> None:
    """Write a table for a spreadsheet.

    Text that would run as a formula starts with an apostrophe.
    """
    _emit(csv_text(cache, view, table, no_code), out, spreadsheet=True)
    say_if_outdated(cache.workspace, cache.judge.name)


def _emit(text: Flow[str], out: Path | None, spreadsheet: bool = False) -> None:
    if out is None:
        click.echo(follow(text).encode(), nl=False)
    else:
        follow(save(text, out, spreadsheet=spreadsheet))
        say(f"Wrote {out}.")
