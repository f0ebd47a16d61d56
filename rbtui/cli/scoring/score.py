"""`rbtui score`."""

from typing import Any

import click

from rbtui.cli.common import follow, json_option, print_json, say, show
from rbtui.cli.scoring.view_options import view_options
from rbtui.cli.sections import print_sections
from rbtui.core.analysis.sections import Section
from rbtui.flows.analysis.board_table import board_heading, board_json, board_section
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.sensitivity import sensitivity, sensitivity_json, sensitivity_sections
from rbtui.flows.analysis.short_table import short_section
from rbtui.flows.analysis.versions.publish import (
    Approvals,
    approvals,
    published_rows,
    published_section,
)
from rbtui.flows.analysis.vulnerabilities.grid import read_grid
from rbtui.flows.analysis.vulnerabilities.tables import cells_json, grid_sections
from rbtui.flows.masking import learn_mask
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.slices import FACETS, breakdown, breakdown_section
from rbtui.flows.workspace import Workspace

_TITLE_LENGTH = 60  # a terminal's table does not wrap


@click.command()
@view_options
@click.option(
    "--by",
    "facet",
    type=click.Choice(list(FACETS), case_sensitive=False),
    metavar="FACET",
    help=f"Score each slice of one of: {', '.join(FACETS)}. With cwe, also show who caught "
    "which vulnerability.",
)
@click.option(
    "--sensitivity", "vary", is_flag=True, help="Rank under several β, both macro and micro."
)
@click.option("--published", is_flag=True, help="Only the results that were approved.")
@json_option
def score(
    cache: CaseCache, view: View, facet: str | None, vary: bool, published: bool, as_json: bool
) -> None:
    """Print the leaderboard."""
    if bool(facet) + vary + published > 1:
        raise click.UsageError("Give only one of --by, --sensitivity and --published.")
    if published and (view != View(view.set_name) or cache.judge_only or cache.exclude_producers):
        raise click.UsageError("Published scores have no other view: give only --set and --judge.")
    board = leaderboard(cache, view)
    if not as_json:
        _print(board, _sections(cache, board, facet, vary, published))
        return
    known = approvals(cache, view.set_name)
    if published:
        print_json(published_rows(known))
    elif vary:
        print_json(sensitivity_json(sensitivity(board)))
    elif facet:
        print_json(_slices_json(cache, board, facet, known))
    else:
        print_json(board_json(intervals(board), known))
    say("\n".join([board.heading, *board.warnings]))


def _slices_json(
    cache: CaseCache, board: Leaderboard, facet: str, known: Approvals
) -> list[dict[str, Any]]:
    rows = [
        {"by": facet, "slice": value, **row}
        for value, part in breakdown(cache, board, facet).items()
        for row in board_json(intervals(part), known)
    ]
    if facet == "cwe":
        mask = follow(learn_mask(cache.workspace))
        grid = follow(read_grid(cache, board.view, mask))
        for row in rows:
            row["vulnerabilities"] = cells_json(grid, row["slice"], row["agent"], mask)
    return rows


def print_leaderboard(workspace: Workspace, set_name: str | None = None) -> None:
    """A set's default view."""
    with workspace.store.snapshot():
        cache = CaseCache(workspace)
        board = leaderboard(cache, View(set_name))
        _print(board, _sections(cache, board))


def _sections(
    cache: CaseCache,
    board: Leaderboard,
    facet: str | None = None,
    vary: bool = False,
    published: bool = False,
) -> list[Section]:
    if published:
        return [published_section(approvals(cache, board.set_name))]
    if not board.rows:
        others = ", ".join(n for n in cache.sets if n != board.set_name)
        elsewhere = f" Choose another set with --set: {others}." if others else ""
        say(
            "No agent has reviewed this set. Use `rbtui run` or `rbtui import "
            f"findings`.{elsewhere}"
        )
        return []
    if vary:
        return sensitivity_sections(board, sensitivity(board))
    if facet == "cwe":
        mask = follow(learn_mask(cache.workspace))
        return grid_sections(follow(read_grid(cache, board.view, mask)), _TITLE_LENGTH)
    if facet:
        return [breakdown_section(board, facet, breakdown(cache, board, facet), board.view.rank_by)]
    drawn = intervals(board)
    conclusion = conclude(drawn)
    return [
        conclusion.section(),
        *([short_section(board, conclusion)] if conclusion.recommendation else []),
        board_section(drawn, approvals(cache, board.set_name)),
    ]


def _print(board: Leaderboard, sections: list[Section]) -> None:
    show(board_heading(board))
    print_sections(sections)
    for warning in board.warnings if sections else ():
        show(warning)
