"""`rbtui costs`."""

from collections.abc import Callable
from typing import Any

import click

from rbtui.cli.common import follow, json_option, open_workspace, print_json, say, show
from rbtui.cli.scoring.view_options import view_options
from rbtui.cli.sections import all_option, print_sections
from rbtui.core.analysis.minutes import MOST_MINUTES, Minutes
from rbtui.flows.analysis.costs import costs_json, costs_sections, team_costs
from rbtui.flows.analysis.set_analysis import analyse_set
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, save_minutes, saved_minutes


def _minutes_option(kind: str, effect: str) -> Callable[[Any], Any]:
    return click.option(
        f"--minutes-{kind}",
        type=click.FloatRange(0, MOST_MINUTES),
        metavar="M",
        help=f"The reviewer's minutes that {effect}.",
    )


@click.command()
@click.argument("agents", metavar="[AGENT]...", nargs=-1)
@view_options
@_minutes_option("true", "a true finding saves")
@_minutes_option("false", "a false finding wastes")
@_minutes_option("read", "it takes to read a finding that nobody has labelled")
@click.option(
    "--set-default", is_flag=True, help="Keep these minutes, for the conclusion and reports too."
)
@all_option
@json_option
def costs(
    agents: tuple[str, ...],
    cache: CaseCache,
    view: View,
    minutes_true: float | None,
    minutes_false: float | None,
    minutes_read: float | None,
    set_default: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show what each agent would cost a team.

    Missed serious findings, false alarms, repeats, reviewer time, tokens and money.
    """
    if set_default and minutes_true is None and minutes_false is None and minutes_read is None:
        raise click.UsageError(
            "--set-default needs --minutes-true, --minutes-false or --minutes-read."
        )
    workspace = cache.workspace
    saved = saved_minutes(workspace)
    minutes = Minutes(
        saved.per_true if minutes_true is None else minutes_true,
        saved.per_false if minutes_false is None else minutes_false,
        saved.per_read if minutes_read is None else minutes_read,
    )
    addresses = list(dict.fromkeys(map(workspace.find_agent, agents)))
    if set_default:
        save_minutes(open_workspace(), minutes)  # not through the snapshot that is being read
    analysis = follow(analyse_set(cache, view))
    found, board = team_costs(analysis, minutes, addresses), analysis.board
    if as_json:
        print_json([costs_json(analysis, each, minutes) for each in found])
        say(board.heading)
    elif found:
        show(f"{board.heading}\n")
        print_sections(costs_sections(analysis, found, minutes, limit))
    else:
        say("No agent has reviewed this set. Use `rbtui run` or `rbtui import findings`.")
    for warning in board.warnings:
        say(warning)
