"""`rbtui pr`."""

import re
import sys
from dataclasses import asdict
from pathlib import Path

import click

from rbtui.cli.branch.gone import gone
from rbtui.cli.common import (
    follow,
    json_option,
    only_set_option,
    open_workspace,
    print_json,
    print_table,
    read_workspace,
    round_option,
    say,
    show,
)
from rbtui.core.errors import RbtuiError
from rbtui.core.prs.names import shown_title, with_replay_mark
from rbtui.core.prs.patches import decode_code
from rbtui.core.records import PullRequest
from rbtui.core.text import counted, message_line, one_line, visible
from rbtui.flows.branch.scan import latest_scan
from rbtui.flows.prs.carry import carry_verdicts
from rbtui.flows.prs.code import require_code
from rbtui.flows.prs.placement.outside import outside_json, outside_the_change
from rbtui.flows.prs.pull_requests import add_pr, fetch_code
from rbtui.flows.prs.sets import listed_prs

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_FAILURES_SHOWN = 10


@click.group()
def pr() -> None:
    """Add, fetch, list and show pull requests."""


@pr.command()
@click.argument("source")
@click.option("--number", type=click.IntRange(1, 10**9), metavar="N", help="The PR's number.")
@click.option("--base", metavar="REV", help="The branch or commit that it is to be merged into.")
@click.option("--head", metavar="REV", help="Its branch or last commit.")
@click.option("--title", help="Its title, in place of one from its commits.")
@click.option("--body", help="Its description, in place of its commit messages.")
def add(
    source: str,
    number: int | None,
    base: str | None,
    head: str | None,
    title: str | None,
    body: str | None,
) -> None:
    """Clone a PR, and print its key.

    SOURCE is a GitHub or GitLab PR's URL, any git URL, a repository's folder or a bundle.
    """
    added = follow(add_pr(open_workspace(), source, number, base, head, title, body))
    files = counted(added.files_changed or 0, "file")
    commits = f"{added.base[:8]}...{added.head[:8]}"
    say(f"Added “{one_line(added.title, 72)}” ({commits}; {files}, {_lines(added)}).")
    show(added.key)


@pr.command()
@click.argument("keys", metavar="[KEY]...", nargs=-1)
@click.option("--from", "source", metavar="SOURCE", help="A folder, bundle or URL that has it.")
def fetch(keys: tuple[str, ...], source: str | None) -> None:
    """Bring the code of known PRs: with no KEY, of all that lack it."""
    workspace = open_workspace()
    chosen = [*dict.fromkeys(map(workspace.find_pr, keys))] or None
    summary = follow(fetch_code(workspace, chosen, source))
    for key in summary.fetched:
        show(key)
    # One clone cannot serve a benchmark of many repositories, and nobody expects it to.
    if not summary.failed or (source and not keys and summary.fetched):
        say(summary.sentence)
        return
    *others, (key, error) = summary.failed.items()
    if not others and not summary.fetched:
        raise error
    for other_key, other_error in [*others[: _FAILURES_SHOWN - 1], (key, error)]:
        say(f"{other_key}: {other_error.cause}")
    raise RbtuiError(summary.sentence, error.remedy)


@pr.command("list")
@only_set_option
@json_option
def list_prs(set_name: str | None, as_json: bool) -> None:
    """List the PRs."""
    rows = listed_prs(read_workspace(), set_name)
    if as_json:
        print_json([asdict(each) | {"sets": sets, "has_code": code} for each, sets, code in rows])
    elif rows:
        print_table(
            ["Key", "Sets", "Code", "Files", "Lines", "Title"],
            [
                (
                    p.key,
                    ", ".join(sets),
                    "yes" if code else "no",
                    p.files_changed,
                    _lines(p),
                    one_line(with_replay_mark(p, p.title), 60),
                )
                for p, sets, code in rows
            ],
            right={3, 4},
        )
    else:
        say("There are no PRs yet. Add one with `rbtui pr add`, or `rbtui import bench`.")


@pr.command()
@click.argument("key")
def diff(key: str) -> None:
    """Print a PR's diff. When piped, it is a plain patch."""
    workspace = read_workspace()
    chosen = workspace.find_pr(key)
    patch = require_code(workspace, chosen).patch()
    if not sys.stdout.isatty():
        click.echo(patch, nl=False)
        return
    if chosen.kind == "replayed":
        say(shown_title(chosen))
    files = re.split(rb"(?m)^(?=diff --git )", patch)  # each may have its own encoding
    lines, in_header = [], False
    for line in visible("".join(map(decode_code, files))).split("\n"):
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        colour = None if in_header else _COLOURS.get(line[:1])
        lines.append(click.style(line, fg=colour, bold=in_header or None))
    click.echo("\n".join(lines), nl=False)


@pr.command()
@click.argument("key")
def carry(key: str) -> None:
    """Carry verdicts to a PR's findings from its other revisions."""
    workspace = open_workspace()
    result = follow(carry_verdicts(workspace, workspace.find_pr(key)))
    show(result.sentence or "No other revision has a verdict that applies.")


@pr.command()
@click.argument("key", required=False)
@click.option("--agent", metavar="NAME", help="Only this reviewer's.")
@round_option
@json_option
def outside(key: str | None, agent: str | None, round_: int, as_json: bool) -> None:
    """List scanners' alarms outside the change: with no KEY, of this checkout's last scan."""
    workspace = read_workspace()
    chosen = (
        workspace.find_pr(key) if key else latest_scan(workspace, Path.cwd(), "give a PR's key")
    )
    alarms = outside_the_change(workspace, chosen, agent, round_)
    if as_json:
        print_json([outside_json(chosen, run, finding) for run, finding in alarms])
    elif alarms:
        print_table(
            ["Agent", "Place", "Rule", "Message"],
            [(run.agent, f.place, f.rule, message_line(f.message, 200)) for run, f in alarms],
        )
    else:
        say(f"Nothing is stored as outside the change of {chosen.key} in round {round_}.")


pr.add_command(gone)


def _lines(each: PullRequest) -> str:
    known = each.lines_changed is not None
    return f"+{each.lines_added or 0:,} -{each.lines_removed or 0:,}" if known else ""
