"""`rbtui completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    For bash, put this in ~/.bashrc:  eval "$(rbtui completion bash)"
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "rbtui", "_RBTUI_COMPLETE").source())
