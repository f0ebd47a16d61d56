"""`rbtui precision`."""

import click

from rbtui.cli.common import json_option, print_json, print_table, read_workspace, say, show
from rbtui.core.scoring.columns import UNDEFINED, percent
from rbtui.flows.triage.history.track_record import track_record

_COUNTS = {
    "true": "True",
    "false": "False",
    "bulk_true": "Bulk true",
    "bulk_false": "Bulk false",
    "wont_fix": "Won't fix",
}
_NOTE = (
    "Fixed counts as true, and a finding once however often it was scanned. In precision, n "
    "findings decided at once count as √n, and won't fix as neither."
)


@click.command()
@click.option("--tool", metavar="NAME", help="Only this tool and its rules.")
@json_option
def precision(tool: str | None, as_json: bool) -> None:
    """Show how often each tool and rule was right, by your verdicts on all scans."""
    rows = list(track_record(read_workspace()).rows())
    tools = list(dict.fromkeys(row["tool"] for row in rows))
    if tool:
        rows = [row for row in rows if row["tool"].casefold() == tool.casefold()]
    if as_json:
        print_json(rows)
    elif rows:
        cells = (
            [
                f"  {row['rule']}" if row["rule"] else row["tool"],
                UNDEFINED if row["precision"] is None else percent(row["precision"]),
                *(f"{row[name]:,}" for name in _COUNTS),
            ]
            for row in rows
        )
        print_table(["Tool and rule", "Precision", *_COUNTS.values()], cells, range(1, 7))
        show(f"\n{_NOTE}")
    if tools and not rows:
        say(f"No finding of {tool} is decided. These tools have verdicts: {', '.join(tools)}.")
    elif not rows:
        say("No finding of a scan is decided yet. Start with `rbtui triage FILE`.")
