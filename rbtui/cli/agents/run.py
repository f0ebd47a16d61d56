"""`rbtui run` and `rbtui ensemble`."""

import click

from rbtui.cli.common import follow, judge_option, open_workspace, say, set_option, show
from rbtui.flows.agents.run import DEFAULT_RETRIES, DEFAULT_ROUNDS, run_agent

_NEXT = "Next: `rbtui judge`, then `rbtui score`."


@click.command()
@click.argument("name")
@click.option(
    "--rounds",
    type=click.IntRange(1, 1000),
    default=DEFAULT_ROUNDS,
    show_default=True,
    help="How many times it reviews each PR.",
)
@set_option
@click.option("--pr", "keys", metavar="KEY", multiple=True, help="Only this PR. Repeatable.")
@click.option(
    "--jobs", type=click.IntRange(1, 256), default=1, show_default=True, help="Reviews at a time."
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
def run(
    name: str,
    rounds: int,
    set_name: str | None,
    keys: tuple[str, ...],
    jobs: int,
    retries: int,
    timeout: float | None,
    endpoint: str | None,
    no_sandbox: bool,
    fresh: bool,
    replace: bool,
) -> None:
    """Run a reviewer on a set of PRs.

    It saves each review as it ends. Stop it at any time, and run it again to do what is missing
    or failed. Exits with 1 when a review is still missing or failed.
    """
    if keys and set_name:
        raise click.UsageError("Give --set or --pr, not both.")
    flow = run_agent(
        open_workspace(),
        name,
        set_name,
        rounds,
        jobs,
        retries=retries,
        pr_keys=keys,
        timeout_seconds=timeout,
        endpoint=endpoint,
        sandboxed=not no_sandbox,
        fresh=fresh,
        discard_outdated=replace,
    )
    summary = follow(flow)
    show(summary.sentence)
    if problem := summary.problem:
        raise problem
    if summary.ok:
        say(_NEXT)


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
