"""`--prompt` and `--note`."""

from collections.abc import Callable
from pathlib import Path

import click

_prompt = click.option(
    "--prompt",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Record this version's prompt, for `history` and `compare` to show what changed.",
)
_note = click.option("--note", metavar="TEXT", help="Record what is different in this version.")


def prompt_options(command: Callable[..., None]) -> Callable[..., None]:
    return _prompt(_note(command))
