"""`rbtui combine`."""

import click

from rbtui.cli.common import json_option, open_workspace, print_json, say, show
from rbtui.cli.scoring.view_options import view_options
from rbtui.cli.sections import print_sections
from rbtui.flows.analysis.combinations import (
    DEFAULT_BUDGET,
    best_combinations,
    combinations_json,
    combinations_section,
    save_budget,
)
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard


@click.command()
@view_options
@click.option(
    "--budget",
    type=float,
    metavar="N",
    help=f"The most findings per PR that the team will read.  [default: {DEFAULT_BUDGET:g}]",
)
@click.option("--set-default", is_flag=True, help="Keep this budget, for reports too.")
@json_option
def combine(
    cache: CaseCache, view: View, budget: float | None, set_default: bool, as_json: bool
) -> None:
    """Find the one, two and three reviewers that catch the most together.

    Each choice is checked on PRs that had no say in it.
    """
    if set_default:
        if budget is None:
            raise click.UsageError("--set-default needs --budget.")
        save_budget(open_workspace(), budget)  # not through the snapshot that is being read
    board = leaderboard(cache, view)
    found = best_combinations(cache, board, budget)
    section = combinations_section(found)
    if as_json:
        print_json(combinations_json(found))
        say("\n".join([board.heading, *([] if found.rows else section.text)]))
    else:
        show(f"{board.heading}\n")
        print_sections([section])
    for warning in board.warnings:
        say(warning)
