"""`rbtui demo`."""

import sys

import click

from rbtui.cli.common import follow, home_option, open_workspace, say
from rbtui.cli.scoring.score import print_leaderboard
from rbtui.flows.demo import DEMO_SET, awaits_better_judge, demo_home, prepare_demo
from rbtui.flows.prs.samples import DISCLAIMER


@click.command()
@click.option("--get-model", is_flag=True, help="Download the encoder first, unless it is here.")
@click.option("--no-tui", is_flag=True, help="Print the leaderboard instead of opening it.")
@click.option("--reset", is_flag=True, help="Start afresh: empty the demo's own workspace first.")
def demo(get_model: bool, no_tui: bool, reset: bool) -> None:
    """Load, judge and open the sample PRs.

    The demo has a workspace of its own, unless --home or RBTUI_HOME selects one. Verdicts are
    kept from one start to the next.
    """
    workspace = open_workspace(demo_home(home_option(), reset))
    prints = no_tui or not (sys.stdin.isatty() and sys.stdout.isatty())
    # The workbench would hide the sentence that the judge has changed, so it asks instead.
    follow(prepare_demo(workspace, download=get_model, change_judge=prints))
    say(DISCLAIMER)
    say(f'To run other commands on the demo: rbtui --home "{workspace.home}" COMMAND')
    if prints:
        print_leaderboard(workspace, DEMO_SET)
    else:
        from rbtui.tui.launch import open_workbench

        open_workbench(workspace, set_name=DEMO_SET, offer_judge=awaits_better_judge(workspace))
