"""`rbtui export kept`."""

from pathlib import Path

import click

from rbtui.cli.branch.fail_on import check_gate, fail_on_option
from rbtui.cli.common import read_workspace, round_option, say
from rbtui.core.text import counted
from rbtui.core.triage.triaged import KEPT
from rbtui.flows.branch.kept import KEPT_FORMATS, ONLY, TriagedFindings, implied_format
from rbtui.flows.branch.scan import latest_scan
from rbtui.formats.common.private_file import save_text


@click.command()
@click.option("--pr", "key", metavar="KEY", help="A PR, other than this checkout's last scan.")
@click.option("--agent", metavar="NAME", help="Only this reviewer's findings.")
@round_option
@click.option(
    "--only",
    type=click.Choice(list(ONLY), case_sensitive=False),
    help="Only those marked true and not yet fixed. With open, the undecided and disputed too.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(KEPT_FORMATS), case_sensitive=False),
    help="By default Markdown, or SARIF when --out ends in .sarif or .json.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, not stdout.",
)
@fail_on_option
def kept(
    key: str | None,
    agent: str | None,
    round_: int,
    only: str | None,
    form: str | None,
    out: Path | None,
    fail_on: str | None,
) -> None:
    """Write the findings that triage kept. It posts nothing.

    Those marked false, duplicate or fixed are left out. Only SARIF holds them, as suppressed.
    """
    workspace = read_workspace()
    pr = workspace.find_pr(key) if key else latest_scan(workspace, Path.cwd())
    found = TriagedFindings(workspace, pr, agent, round_)
    chosen = KEPT_FORMATS[form or implied_format(out)]
    text, notices = found.export(chosen, only)
    if out is None:
        click.echo(text.encode(), nl=False)
    else:
        save_text(out, [text])
        count = found.count(ONLY[only] if only else tuple(s for s in chosen.statuses if s in KEPT))
        say(f"Wrote {out}: kept {count:,} of {counted(len(found.entries), 'finding')}.")
    for notice in (*notices, *(chosen.how_to_send(out) if out else ())):
        say(notice)
    if fail_on:
        check_gate(found, fail_on)
