"""`rbtui doctor`."""

import click

from rbtui.cli.common import follow, home_option, json_option, print_json, say
from rbtui.core.text import visible_line
from rbtui.flows.doctor import examine

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@json_option
@click.pass_context
def doctor(ctx: click.Context, as_json: bool) -> None:
    """Check that everything is ready.

    Checks git, the grammars, the sandbox, the database, each PR's commits, the processor, and the
    models with their hashes. Uses no network. Exits with 1 when a check fails; a warning only
    limits what can be done here.
    """
    checks = follow(examine(home_option(), say))
    if as_json:
        print_json([check._asdict() for check in checks])
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            status = click.style(f"{check.status:7}", fg=_COLOURS[check.status])
            click.echo(f"{status}  {visible_line(f'{check.name:{width}}  {check.detail}')}")
            if check.remedy:
                click.echo(" " * (width + 11) + visible_line(check.remedy))
    ctx.exit(int(any(check.status == "failed" for check in checks)))
