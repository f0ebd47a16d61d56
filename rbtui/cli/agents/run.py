"""`rbtui run` and `rbtui ensemble`."""

from typing import Any

import click

from rbtui.cli.common import (
    follow,
    json_option,
    judge_option,
    open_workspace,
    print_json,
    say,
    set_option,
    show,
)
from rbtui.flows.agents.run import DEFAULT_RETRIES, DEFAULT_ROUNDS, run_agent
from rbtui.flows.agents.run_all import MOST_PRESET_JOBS, AllRuns, run_all

_NEXT = "Next: `rbtui judge`, then `rbtui score`."


@click.command()
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Run every registered reviewer, in turn.")
@click.option(
    "--rounds",
    type=click.IntRange(1, 1000),
    help=f"How many times it reviews each PR.  [default: {DEFAULT_ROUNDS}; with --all, 1 for a "
    "preset or the built-in reviewer]",
)
@set_option
@click.option("--pr", "keys", metavar="KEY", multiple=True, help="Only this PR. Repeatable.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    help=f"Reviews at a time.  [default: 1; with --all, up to {MOST_PRESET_JOBS} for a preset]",
)
@click.option(
    "--retries",
    type=click.IntRange(0, 100),
    default=DEFAULT_RETRIES,
    show_default=True,
    help="Further attempts after a crash or unusable output.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    help="The limit for each attempt, instead of the agent's.",
)
@click.option("--endpoint", metavar="URL", help="A model server, instead of the agent's.")
@click.option(
    "--no-sandbox",
    is_flag=True,
    help="Let a command read your files and reach the network. The run is not blind.",
)
@click.option("--fresh", is_flag=True, help="First discard its results on these PRs.")
@click.option(
    "--replace", is_flag=True, help="First discard what another version of it made, on any PR."
)
@json_option
def run(
    name: str | None,
    every: bool,
    rounds: int | None,
    set_name: str | None,
    keys: tuple[str, ...],
    jobs: int | None,
    retries: int,
    timeout: float | None,
    endpoint: str | None,
    no_sandbox: bool,
    fresh: bool,
    replace: bool,
    as_json: bool,
) -> None:
    """Run a reviewer, or all of them, on a set of PRs.

    It saves each review as it ends. Stop it at any time, and run it again to do what is missing
    or failed. Exits with 1 when a review is still missing or failed.
    """
    if bool(name) == every:
        raise click.UsageError("Give a reviewer's NAME, or --all.")
    if keys and set_name:
        raise click.UsageError("Give --set or --pr, not both.")
    if every and endpoint:
        raise click.UsageError("--endpoint is granted to one reviewer, so give its NAME.")
    options: dict[str, Any] = {
        "retries": retries,
        "pr_keys": keys,
        "timeout_seconds": timeout,
        "sandboxed": not no_sandbox,
        "fresh": fresh,
        "discard_outdated": replace,
    }
    workspace = open_workspace()
    if name:
        rounds, jobs = rounds or DEFAULT_ROUNDS, jobs or 1
        flow = run_agent(workspace, name, set_name, rounds, jobs, endpoint=endpoint, **options)
        done = AllRuns([follow(flow)])
    else:
        done = follow(run_all(workspace, set_name, rounds, jobs, **options))
    if as_json:
        print_json(done.as_json())
    else:
        show("\n".join(done.lines()))
    if any(one.ok or (every and one.kept) for one in done.runs if not one.problem):
        say(_NEXT)
    if problem := done.problem:
        raise problem


@click.command()
@click.argument("name")
@click.argument("members", metavar="MEMBER...", nargs=-1, required=True)
@click.option(
    "--votes",
    metavar="K",
    type=click.IntRange(1),
    help="Keep an issue that K voters report.  [default: more than half]",
)
@click.option("--all-rounds", is_flag=True, help="Give every round of every member a vote.")
@set_option
@judge_option
@click.option("--replace", is_flag=True, help="Discard other results that NAME has.")
def ensemble(
    name: str,
    members: tuple[str, ...],
    votes: int | None,
    all_rounds: bool,
    set_name: str | None,
    judge: str | None,
    replace: bool,
) -> None:
    """Merge rounds or agents into a new agent, NAME.

    A MEMBER is an agent, or one round of it as AGENT#ROUND. One agent's rounds vote with each
    other; several agents vote round by round. The judge decides which findings are one issue.

    \b
    rbtui ensemble steady my-agent --votes 2
    rbtui ensemble scanners ruff bandit --votes 1
    """
    from rbtui.flows.agents.ensemble import make_ensemble

    workspace = open_workspace()
    flow = make_ensemble(
        workspace, name, members, votes, set_name, judge, all_rounds=all_rounds, replace=replace
    )
    show(follow(flow).sentence)
    say(_NEXT)
