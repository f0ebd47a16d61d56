"""`rbtui history` and `rbtui publish`."""

import click

from rbtui.cli.common import (
    json_option,
    judge_option,
    open_workspace,
    print_json,
    say,
    say_if_outdated,
    set_option,
    show,
)
from rbtui.cli.scoring.view_options import view_options
from rbtui.cli.sections import print_sections
from rbtui.core.errors import RbtuiError
from rbtui.core.records import split_agent
from rbtui.flows.analysis.versions import publish as publishing
from rbtui.flows.analysis.versions.history import (
    histories,
    history_json,
    history_section,
    prompt_sections,
)
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard


@click.command()
@click.argument("name", required=False)
@view_options
@json_option
def history(name: str | None, cache: CaseCache, view: View, as_json: bool) -> None:
    """Show an agent's configurations over time, or every agent's.

    A configuration is the part after @ in NAME@CONFIG.
    """
    board = leaderboard(cache, view)
    found = histories(
        intervals(board),
        publishing.approvals(cache, view.set_name),
        cache.workspace,
        split_agent(name)[0] if name else None,
    )
    if name and not found:
        names = ", ".join(sorted({split_agent(row.agent)[0] for row in board.rows}))
        raise RbtuiError(
            f"No agent named {name!r} has results on the set {board.set_name}.",
            f"The agents are: {names}." if names else "Run one, or import its findings.",
        )
    if as_json:
        print_json([attempt for each in found for attempt in history_json(each)])
        say(board.heading)
    else:
        show(f"{board.heading}\n")
        print_sections(
            one for each in found for one in (history_section(each), *prompt_sections(each))
        )
    say_if_outdated(cache.workspace, cache.judge.name)


@click.command()
@click.argument("agent")
@set_option
@judge_option
@json_option
def publish(agent: str, set_name: str | None, judge: str | None, as_json: bool) -> None:
    """Approve a result for the published board, which stays in this workspace.

    It takes three complete rounds on the whole set: an agent's first entry, or one that beats its
    published grounded F1. See the board with `rbtui score --published`.
    """
    workspace = open_workspace()
    set_name, address = workspace.find_set(set_name), workspace.find_agent(agent)
    cache = CaseCache(workspace, judge)
    publication = publishing.publish(cache, address, set_name)
    if as_json:
        entries = publishing.published_rows(publishing.approvals(cache, set_name))
        print_json(next(entry for entry in entries if entry["agent"] == address))
    else:
        show(publishing.published_sentence(publication))
    say_if_outdated(workspace, judge)
