"""Options of the commands that read a reviewer's output."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from rbtui.cli.common import encoding_option
from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import FORMATS

baseline_option = click.option(
    "--baseline",
    "baselines",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The same scanner's report on the base. Alarms that it lacks are kept. Repeatable.",
)


def _field_names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in given:
        field, equals, name = (part.strip() for part in pair.partition("="))
        if not (field and equals):
            raise click.BadParameter(f"{pair!r} is not FIELD=NAME, as in message=Remark.")
        if names.setdefault(field, name) != name:
            raise click.BadParameter(f"{field} is given twice.")
    return names


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `options`: what the user says of the files."""

    @click.option(
        "--format",
        "format_",
        type=click.Choice([format_.key for format_ in FORMATS], case_sensitive=False),
        metavar="NAME",
        help="The files' format, such as sarif, table or markdown.  [default: detected]",
    )
    @click.option(
        "--map",
        "field_names",
        multiple=True,
        metavar="FIELD=NAME",
        callback=_field_names,
        help="The column or JSON key that holds a field, as in message=Remark. Repeatable.",
    )
    @encoding_option
    @click.option(
        "--extract", is_flag=True, help="Have the instruct model split prose that no rule reads."
    )
    @wraps(command)
    def with_options(
        format_: str | None,
        field_names: dict[str, str],
        encoding: str | None,
        extract: bool,
        **others: Any,
    ) -> None:
        command(options=ReadOptions(encoding, format_, field_names, extract), **others)

    return with_options
