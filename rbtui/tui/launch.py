"""Opening the workbench. Importing this module does not load Textual."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.runtime import one_core_free

# At its default of 60, Textual holds a finished frame back for up to 17 ms.
FRAMES_PER_SECOND = "240"


def tune_interpreter() -> None:
    # Background jobs hand the interpreter back sooner, so that keys stay quick beside them.
    sys.setswitchinterval(0.001)
    # Drawing makes many objects. Keep the cycle collector's passes over them short, and those
    # over the whole workspace rare.
    gc.set_threshold(700, 1, 2000)
    gc.freeze()  # modules stay, so no pass needs to look at them
    gc.enable()


def open_workbench(
    workspace: Workspace,
    screen: str | None = None,
    pr_key: str | None = None,
    checkout: Path | None = None,
    pairs: Sequence[tuple[str, str, str]] | None = None,
    set_name: str | None = None,
    judge: str | None = None,
    second_opinion: str | None = None,
    offer_judge: bool = False,
) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise RbtuiError(
            "The workbench needs a terminal.",
            "Run it in one, or print the leaderboard with `rbtui score`.",
        )
    os.environ.setdefault("TEXTUAL_FPS", FRAMES_PER_SECOND)
    # Textual waits 100 ms after Escape, and takes a key within that time for an Alt chord.
    os.environ.setdefault("ESCDELAY", "25")
    gc.disable()  # while importing, which leaves nothing to collect
    from rbtui.flows.guide import needs_guide
    from rbtui.tui.app import run_workbench
    from rbtui.tui.context import Opening

    screen = screen or ("guide" if needs_guide(workspace) else "leaderboard")
    opening = Opening(screen, pr_key, checkout, pairs, set_name, judge, second_opinion, offer_judge)
    tune_interpreter()
    with one_core_free():
        run_workbench(workspace, opening)
