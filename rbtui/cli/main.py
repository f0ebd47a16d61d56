"""The entry point, and the one place where errors become messages and exit codes."""

import errno
import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from rbtui.cli.commands import COMMANDS, HOME_FOLDER, LazyGroup
from rbtui.cli.common import open_workspace, say
from rbtui.core.errors import RbtuiError
from rbtui.core.version import VERSION

_UNWRITABLE = "Check its permissions, or choose another place."
_REMEDIES = {
    errno.ENOSPC: "Free some disk space and run the command again.",
    errno.EDQUOT: "Free some of your disk quota and run the command again.",
    errno.ENOENT: "Check the path.",
    errno.EACCES: _UNWRITABLE,
    errno.EPERM: _UNWRITABLE,
    errno.EROFS: _UNWRITABLE,
}


class _Root(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RbtuiError as error:
            say(f"Error: {error.cause}\n{error.remedy}")
        except KeyboardInterrupt:
            say("\nInterrupted. What was finished is saved; run the command again to go on.")
            ctx.exit(130)
        except BrokenPipeError:
            raise  # click leaves quietly when a pager closes
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            remedy = _REMEDIES.get(error.errno or 0, "Check the path and the disk, then try again.")
            say(f"Error: {place}{error.strerror or error}.\n{remedy}")
        raise click.exceptions.Exit(1)


@click.group(
    "rbtui",
    cls=_Root,
    entries=COMMANDS,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--home",
    type=HOME_FOLDER,
    help="The workspace folder (or set RBTUI_HOME).",
)
@click.version_option(VERSION)
@click.pass_context
def cli(ctx: click.Context, home: Path | None) -> None:
    """Find out, offline, which code reviewer is best on your code.

    With no command, opens the workbench, which guides you to a first benchmark.
    """
    if ctx.invoked_subcommand is None:
        from rbtui.tui.launch import open_workbench

        open_workbench(open_workspace())


def main() -> None:
    # Scoring multiplies small matrices, where BLAS's threads cost more than they give.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Records form no cycles, and the default would search all of them again and again.
    gc.set_threshold(50_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if sys.platform == "win32" and not stream.isatty():
                # A pipe or a file would get a code page, and a patch's line endings would change.
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
    if sys.platform == "win32":
        # Or a program would be looked for in the current folder, which may be under review.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    cli(prog_name="rbtui")
