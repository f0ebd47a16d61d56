"""`rbtui golden accept`, `reject`, `discard`, `add`, `edit`, `tag`, `merge` and `split`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import click

from rbtui.cli.common import follow, open_workspace, say, show
from rbtui.cli.golden.show import scope_options
from rbtui.core.errors import RbtuiError
from rbtui.core.golden.tags import parse_tags
from rbtui.core.labels import CATEGORIES, NO_LABEL, SEVERITIES, Label, parse_severity
from rbtui.core.text import counted
from rbtui.core.triage.verdicts import BULK
from rbtui.flows.golden import edit
from rbtui.flows.golden.edit import (
    ID_SHOWN,
    decide_each,
    find_rows,
    keys_in,
    place_in,
    proposals_by,
)
from rbtui.flows.golden.tagging import change_tags
from rbtui.flows.triage.verdicts import Step, VerdictRecorder

_PLACE_HELP = "Its file and lines, such as src/app.py:12-15."


def _label_options(command: Callable[..., None]) -> Callable[..., None]:
    severities = click.Choice([*SEVERITIES, "critical"], case_sensitive=False)
    categories = click.Choice(CATEGORIES, case_sensitive=False)
    command = click.option("--category", type=categories, metavar="C", help="Its category.")(
        command
    )
    return click.option("--severity", type=severities, help="Its severity.")(command)


def _choice_options(command: Callable[..., None]) -> Callable[..., None]:
    producer_help = "With --all: only those with a source whose producer starts so."
    command = click.option("--producer", metavar="PREFIX", help=producer_help)(command)
    command = click.option("--all", "every", is_flag=True, help="Every proposal, unread.")(
        scope_options(command)
    )
    return click.argument("ids", metavar="[ID]...", nargs=-1)(command)


def _decide_each(
    decide: Callable[..., Step],
    done: str,
    ids: Sequence[str],
    every: bool,
    set_name: str | None,
    pr: str | None,
    producer: str | None,
) -> None:
    if bool(ids) == every or (ids and (set_name or pr or producer)):
        raise click.UsageError("Give ids, or --all, which --set, --pr and --producer can narrow.")
    recorder = VerdictRecorder(workspace := open_workspace())
    if ids:
        rows = find_rows(workspace, ids)
    else:
        rows = proposals_by(workspace, keys_in(workspace, set_name, pr), producer or "")
    decide_each(recorder, decide, rows, BULK if every else "triage")
    show(done.format(counted(len(rows), "finding")))
    _match(recorder)


def _match(recorder: VerdictRecorder) -> None:
    """Bring every agent's score up to date. Only what the change touched is compared."""
    from rbtui.flows.judges.choice import chosen_judge
    from rbtui.flows.scoring.evaluate import judge_changes

    workspace = recorder.workspace
    if not chosen_judge(workspace):
        return
    try:
        if judged := follow(judge_changes(workspace, pr_keys=sorted(recorder.touched))):
            say(str(judged))
    except RbtuiError as error:
        cause = f"The change is saved, but could not be judged. {error.cause}"
        raise RbtuiError(cause, error.remedy) from error


def _finish(recorder: VerdictRecorder, step: Step) -> None:
    """Print the ids of the findings that the step brought in."""
    say(f"{step.summary}.")
    for change in (verdict.change for verdict in step.verdicts):
        if change.kind == "membership" and change.value != "removed":
            show(change.subject[:ID_SHOWN])
    _match(recorder)


@click.command()
@_choice_options
def accept(**choice: Any) -> None:
    """Accept proposals as true, with the labels that `golden list` shows.

    With --all, one that its source labelled false is accepted as a known false finding.
    """
    valid = None if choice["every"] else True
    _decide_each(partial(edit.accept, valid=valid), "Accepted {}.", **choice)


@click.command()
@_choice_options
def reject(**choice: Any) -> None:
    """Keep findings as known false ones: a reviewer that reports them loses precision."""
    _decide_each(partial(edit.accept, valid=False), "Kept {} as known false.", **choice)


@click.command()
@_choice_options
def discard(**choice: Any) -> None:
    """Take findings out. They are not scored, and not proposed again."""
    _decide_each(edit.discard, "Discarded {}.", **choice)


@click.command()
@click.argument("key")
@click.argument("message")
@click.option("--at", "place", default="", metavar="PLACE", help=_PLACE_HELP)
@_label_options
def add(key: str, message: str, place: str, severity: str | None, category: str | None) -> None:
    """Write a golden finding for a PR, and print its id."""
    recorder = VerdictRecorder(workspace := open_workspace())
    pr = workspace.find_pr(key)
    label = Label(True, parse_severity(severity), category)
    finding = replace(place_in(workspace, pr, place), message=message, label=label)
    _finish(recorder, edit.write(recorder, pr, finding))


@click.command("edit")
@click.argument("id_", metavar="ID")
@click.option("--message", help="Its new text.")
@click.option("--at", "place", metavar="PLACE", help=_PLACE_HELP)
@_label_options
def edit_finding(
    id_: str, message: str | None, place: str | None, severity: str | None, category: str | None
) -> None:
    """Change a finding. A new text or place gives it a new id, which is printed."""
    label = Label(None, parse_severity(severity), category)
    if label == NO_LABEL and message is None and place is None:
        raise click.UsageError("Give --message, --at, --severity or --category.")
    recorder = VerdictRecorder(workspace := open_workspace())
    [row] = find_rows(workspace, [id_])
    at = row.finding if place is None else place_in(workspace, row.pr, place)
    written = replace(at, message=row.finding.message if message is None else message, label=label)
    _finish(recorder, edit.edit(recorder, row, written))


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--add", "added", multiple=True, metavar="TAG", help="A tag to give. Repeatable.")
@click.option("--remove", "removed", multiple=True, metavar="TAG", help="A tag to take off.")
def tag(ids: tuple[str, ...], added: tuple[str, ...], removed: tuple[str, ...]) -> None:
    """Tag findings in your own words, for `score --by tag` and `--tag`."""
    added, removed = parse_tags(*added), parse_tags(*removed)
    if not (added or removed) or set(added) & set(removed):
        raise click.UsageError("Give --add TAG or --remove TAG, and no tag with both.")
    recorder = VerdictRecorder(workspace := open_workspace())
    changed = change_tags(recorder, find_rows(workspace, ids), added, removed)
    show(f"Changed the tags of {counted(changed, 'finding')}.")


@click.command()
@click.argument("ids", metavar="ID ID...", nargs=-1, required=True)
def merge(ids: tuple[str, ...]) -> None:
    """Make findings of one PR one issue. The first stays, and keeps every source."""
    recorder = VerdictRecorder(open_workspace())
    _finish(recorder, edit.merge(recorder, find_rows(recorder.workspace, ids)))


@click.command()
@click.argument("id_", metavar="ID")
@click.argument("messages", metavar="[MESSAGE]...", nargs=-1)
def split(id_: str, messages: tuple[str, ...]) -> None:
    """Split a finding into one for each MESSAGE or, with none, for each of its sources."""
    recorder = VerdictRecorder(open_workspace())
    _finish(recorder, edit.split(recorder, find_rows(recorder.workspace, [id_])[0], messages))


@click.command()
@click.argument("id_", metavar="ID")
@click.argument("candidate", metavar="COMMIT|replay")
def route(id_: str, candidate: str) -> None:
    """Move a traced finding to another candidate's PR, or to its replay, and print its new id.

    `golden show ID` lists the candidates. It is a proposal there until you accept it.
    """
    from rbtui.flows.mining.faults.stored import find_route, take_route

    workspace = open_workspace()
    [row] = find_rows(workspace, [id_])
    moved = take_route(workspace, row, find_route(row, candidate))
    say(f"It is on {moved.pr.key}, at {moved.finding.place}.")
    show(moved.finding.id[:ID_SHOWN])


COMMANDS = (accept, reject, discard, add, edit_finding, tag, merge, split, route)
