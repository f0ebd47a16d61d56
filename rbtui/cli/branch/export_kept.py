"""`rbtui export kept`."""

from pathlib import Path

import click

from rbtui.cli.common import read_workspace, round_option, say
from rbtui.core.text import counted
from rbtui.core.triage.triaged import KEPT
from rbtui.flows.branch.kept import kept_as, triaged_findings
from rbtui.flows.branch.scan import latest_scan
from rbtui.formats.common.private_file import save_text


@click.command()
@click.option("--pr", "key", metavar="KEY", help="A PR, other than this checkout's last scan.")
@click.option("--agent", metavar="NAME", help="Only this reviewer's findings.")
@round_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "sarif"], case_sensitive=False),
    help="By default Markdown, or SARIF when --out ends in .sarif or .json.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, not stdout.",
)
def kept(
    key: str | None, agent: str | None, round_: int, form: str | None, out: Path | None
) -> None:
    """Write the findings that triage kept.

    Markdown leaves out those marked false, duplicate or fixed. SARIF holds them as suppressed.
    """
    workspace = read_workspace()
    pr = workspace.find_pr(key) if key else latest_scan(workspace, Path.cwd())
    entries = triaged_findings(workspace, pr, agent, round_)
    implied = "sarif" if out and out.suffix.lower() in (".sarif", ".json") else "markdown"
    text = kept_as(workspace, form or implied, pr, entries)
    if out is None:
        click.echo(text.encode(), nl=False)
        return
    save_text(out, [text])
    count = sum(entry.status in KEPT for entry in entries)
    say(f"Wrote {out}: kept {count:,} of {counted(len(entries), 'finding')}.")
