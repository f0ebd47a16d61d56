"""Options of the commands that read a scanner's report."""

from pathlib import Path

import click

baseline_option = click.option(
    "--baseline",
    "baselines",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The same scanner's report on the base. Alarms that it lacks are kept. Repeatable.",
)
