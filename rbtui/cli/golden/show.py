"""`rbtui golden list`, `show`, `stats` and `history`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from rbtui.cli.common import (
    json_option,
    only_set_option,
    print_json,
    print_table,
    read_workspace,
    say,
    set_option,
    show,
)
from rbtui.core.golden.bugs import bug_json, bug_of
from rbtui.core.golden.proposals import SUGGESTED, sources_of
from rbtui.core.golden.tags import tags_of
from rbtui.core.mining.routes import routes_of, taken_route
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.records import Membership
from rbtui.core.text import counted, message_line
from rbtui.flows.golden import overview
from rbtui.flows.golden.edit import ID_SHOWN, GoldenRow, find_rows, keys_in, rows_of, shown_label
from rbtui.flows.golden.overview import state_of

_BAR = 30


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--pr", metavar="KEY", help="Only this PR.")(command)
    return only_set_option(command)


def finding_json(row: GoldenRow) -> dict[str, Any]:
    finding = row.finding
    return {
        "id": finding.id,
        "pr_key": row.pr.key,
        "pr_kind": row.pr.kind,
        "file": finding.file,
        "start_line": finding.start_line,
        "end_line": finding.end_line,
        "message": finding.message,
        "membership": row.entry.membership,
        "valid": finding.label.valid,
        "severity": finding.label.severity,
        "category": finding.label.category,
        "tags": list(tags_of(finding)),
        **bug_json(finding),
        "producer": finding.producer,
        "suggested_label": finding.source.get(SUGGESTED),
        "sources": sources_of(finding),
    }


def _labels(row: GoldenRow) -> list[str]:
    """Severity and category. A suggestion ends in a question mark."""
    own, shown = row.finding.label, shown_label(row.finding)
    pairs = ((own.severity, shown.severity), (own.category, shown.category))
    return [given or (f"{suggested}?" if suggested else "") for given, suggested in pairs]


@click.command("list")
@click.option("--proposed", is_flag=True, help="List the proposals instead.")
@click.option("--discarded", is_flag=True, help="List what was discarded or replaced instead.")
@scope_options
@json_option
def list_findings(
    proposed: bool, discarded: bool, set_name: str | None, pr: str | None, as_json: bool
) -> None:
    """List the golden findings, or the proposals."""
    if proposed and discarded:
        raise click.UsageError("Give --proposed or --discarded, not both.")
    workspace = read_workspace()
    wanted: Membership = "proposed" if proposed else "removed" if discarded else "accepted"
    everything = rows_of(workspace, keys_in(workspace, set_name, pr))
    rows = [row for row in everything if row.entry.membership == wanted]
    if as_json:
        print_json([finding_json(row) for row in rows])
        return
    tagged = any(tags_of(row.finding) for row in rows)
    if rows:
        print_table(
            [
                "Id",
                "PR",
                "Place",
                "State",
                "Severity",
                "Category",
                *["Tags"] * tagged,
                "Producer",
                "Message",
            ],
            [
                (
                    *(
                        row.finding.id[:ID_SHOWN],
                        with_replay_mark(row.pr, row.pr.key),
                        row.finding.place,
                    ),
                    *(
                        state_of(row),
                        *_labels(row),
                        *[", ".join(tags_of(row.finding))] * tagged,
                        row.finding.producer,
                        message_line(row.finding.message, 72),
                    ),
                )
                for row in rows
            ],
        )
    else:
        say(
            "There are none."
            + (
                " `rbtui golden trace` or `rbtui golden mine` proposes some."
                if not everything
                else ""
            )
        )
    waiting = sum(row.entry.membership == "proposed" for row in everything)
    if waiting and not proposed:
        say(f"Add --proposed for {counted(waiting, 'proposal')}.")


@click.command("show")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def show_findings(ids: tuple[str, ...]) -> None:
    """Print findings with each source's evidence."""
    for row in find_rows(read_workspace(), ids):
        finding = row.finding
        facts = (
            *(
                finding.id[:ID_SHOWN],
                with_replay_mark(row.pr, row.pr.key),
                finding.place,
                state_of(row),
            ),
            *(*_labels(row), bug_of(finding).id, finding.cwe, ", ".join(tags_of(finding))),
        )
        show(f"{'  '.join(filter(None, facts))}\n\n{finding.message}\n")
        if routes := routes_of(finding):
            taken = taken_route(finding)
            each = (
                f"{'*' if one == taken else ' '} {one.line}"
                + "".join(f"\n       {fact}" for fact in one.evidence.splitlines())
                for one in routes
            )
            show("\n".join(["Candidates (* is taken):", *each, ""]))
        for source in sources_of(finding):
            evidence = overview.evidence(finding, source)
            show("\n".join(filter(None, (f"From: {evidence.heading}", *evidence[1:]))) + "\n")


@click.command()
@set_option
@json_option
def stats(set_name: str | None, as_json: bool) -> None:
    """Show a set's version, languages, sizes, severities, categories and sources."""
    workspace = read_workspace()
    name = workspace.find_set(set_name)
    found = overview.statistics(workspace, keys_in(workspace, name))
    if as_json:
        breakdowns = {
            one.name: [
                {"name": value, "count": count, "proposed": one.proposed.get(value, 0)}
                for value, count in one.counts.items()
            ]
            for one in found.breakdowns
        }
        counts = {k: v for k, v in asdict(found).items() if k != "breakdowns"}
        print_json({"set": name, **counts, **breakdowns})
        return
    show(f"{name}: {found.sentence}")
    width = max(len(value) for one in found.breakdowns for value in (one.name, *one.counts))
    for one in (one for one in found.breakdowns if one.counts):
        rows = []
        for value, count in one.counts.items():
            waiting = one.proposed.get(value, 0)
            solid, light = (-(-_BAR * n // one.most) for n in (count, waiting))
            rows.append(
                (value, f"{count:,}", f"+{waiting:,}" if waiting else "", "█" * solid + "░" * light)
            )
        show("")
        headers = [one.name.title().ljust(width), "Count", "Proposed" if one.proposed else "", ""]
        print_table(headers, rows, right={1, 2})


@click.command()
@scope_options
@json_option
def history(set_name: str | None, pr: str | None, as_json: bool) -> None:
    """List who changed what, newest first."""
    workspace = read_workspace()
    events = overview.history(workspace, keys_in(workspace, set_name, pr))
    if as_json:
        print_json([event._asdict() for event in events])
    elif events:
        print_table(
            ["When (UTC)", "Who", "PR", "Id", "What"],
            [
                (
                    e.when,
                    e.author,
                    e.pr_key,
                    e.finding_id[:ID_SHOWN],
                    ("(undone) " if e.undone else "") + e.summary,
                )
                for e in events
            ],
        )
    else:
        say("Nothing has changed a golden set yet.")


COMMANDS = (list_findings, show_findings, stats, history)
