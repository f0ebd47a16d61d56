"""`rbtui pr gone`."""

from pathlib import Path

import click

from rbtui.cli.common import json_option, print_json, print_table, read_workspace, say
from rbtui.core.text import message_line
from rbtui.flows.branch.scan import latest_scan
from rbtui.flows.branch.scan_changes import changes_of
from rbtui.formats.branch.kept_json import finding_json


@click.command()
@click.argument("key", required=False)
@json_option
def gone(key: str | None, as_json: bool) -> None:
    """List the findings that a scan no longer reports: with no KEY, this checkout's last scan."""
    workspace = read_workspace()
    pr = workspace.find_pr(key) if key else latest_scan(workspace, Path.cwd(), "give a scan's key")
    entries = changes_of(workspace, pr.key).gone
    if as_json:
        print_json(list(map(finding_json, entries)))
    elif entries:
        print_table(
            ["Tool", "Was at", "Rule", "Verdict", "Message"],
            [
                (
                    e.tool,
                    e.finding.place,
                    e.finding.rule,
                    e.status,
                    message_line(e.finding.message, 200),
                )
                for e in entries
            ],
        )
    else:
        say(f"No finding of an earlier scan is gone from {pr.key}.")
