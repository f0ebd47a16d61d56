"""`rbtui judge`."""

import click

from rbtui.cli.common import follow, judge_option, open_workspace, say, show
from rbtui.flows.judges.choice import judge_name, set_default_judge
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.scoring.evaluate import judge_workspace


@click.command()
@judge_option
@click.option("--set", "set_name", metavar="NAME", help="Only this set, instead of every set.")
@click.option("--pr", "keys", metavar="KEY", multiple=True, help="Only this PR. Repeatable.")
@click.option("--set-default", is_flag=True, help="Make --judge the workspace's judge.")
def judge(
    judge: str | None, set_name: str | None, keys: tuple[str, ...], set_default: bool
) -> None:
    """Decide what is undecided.

    Matches agents' findings with golden ones, then labels those that matched nothing. It saves as
    it goes: stop it at any time, and run it again to go on.
    """
    if set_default and judge is None:
        raise click.UsageError("--set-default needs --judge NAME.")
    workspace = open_workspace()
    name = judge_name(workspace, judge)
    # An imported judge has nothing to decide, but may still become the default.
    if name in LOCAL_JUDGES or not set_default:
        pr_keys = [workspace.find_pr(key).key for key in keys] or None
        show(str(follow(judge_workspace(workspace, name, set_name, pr_keys))))
    if set_default:
        set_default_judge(workspace, name)
        say(f"This workspace's judge is now `{name}`.")
