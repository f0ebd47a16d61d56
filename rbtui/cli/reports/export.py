"""`rbtui export results`, `findings`, `pairs` and `bench`."""

import json
from pathlib import Path

import click

from rbtui.cli.common import (
    exclude_producer_option,
    judge_only_option,
    judge_option,
    only_set_option,
    read_workspace,
    round_option,
    say,
    say_if_outdated,
    set_option,
    show,
)
from rbtui.flows.reports.export import Exported, compared_pairs, export_bench, export_findings
from rbtui.flows.reports.export_results import export_results
from rbtui.flows.scoring.case_cache import CaseCache

_agent_option = click.option("--agent", required=True, metavar="NAME", help="The reviewer.")
_out_option = click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
_verifier_option = click.option(
    "--for-verifier",
    is_flag=True,
    help="Leave out what ReviewBench's verifier rejects, and say what that was.",
)


def _report(exported: Exported) -> None:
    show(exported.summary)
    for note in exported.notes:
        say(note)


@click.command()
@_agent_option
@round_option
@judge_option
@set_option
@judge_only_option
@exclude_producer_option
@_out_option
def results(
    agent: str,
    round_: int,
    judge: str | None,
    set_name: str | None,
    judge_only: bool,
    exclude_producer: tuple[str, ...],
    out: Path,
) -> None:
    """Write ReviewBench's results.json and results.details.json for one round."""
    workspace = read_workspace()
    workspace.find_agent(agent)  # an empty workspace should not choose a judge yet
    cache = CaseCache(workspace, judge, judge_only=judge_only, exclude_producers=exclude_producer)
    _report(export_results(cache, agent, round_, out, set_name))


@click.command()
@_agent_option
@round_option
@only_set_option
@_verifier_option
@_out_option
def findings(agent: str, round_: int, set_name: str | None, for_verifier: bool, out: Path) -> None:
    """Write one ReviewBench candidate file for each PR that has a result."""
    _report(export_findings(read_workspace(), agent, round_, out, set_name, for_verifier))


@click.command()
@judge_option
@click.option("--agent", metavar="NAME", help="Only this reviewer's findings.")
@only_set_option
def pairs(judge: str | None, agent: str | None, set_name: str | None) -> None:
    """Print every compared pair as JSON Lines, with the judge's own judgment."""
    workspace = read_workspace()
    for pair in compared_pairs(workspace, judge, agent, set_name):
        click.echo(json.dumps(pair))
    say_if_outdated(workspace, judge)


@click.command()
@click.option("--set", "set_name", metavar="NAME", help="Only this set, and the sets within it.")
@click.option(
    "--test-set", metavar="NAME", help="The set for the test list.  [default: SET-test, or test]"
)
@_verifier_option
@_out_option
def bench(set_name: str | None, test_set: str | None, for_verifier: bool, out: Path) -> None:
    """Write PRs, sets and golden findings in ReviewBench's layout."""
    _report(export_bench(read_workspace(), out, set_name, test_set, for_verifier))
