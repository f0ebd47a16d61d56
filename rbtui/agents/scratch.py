"""The private folder that holds a run's checkouts, and is gone afterwards whatever happens."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rbtui.agents.process import dismiss, start_reaper
from rbtui.agents.reaper import remove_folder
from rbtui.core.records import digest


@contextlib.contextmanager
def scratch_folder(owner: str) -> Iterator[Path]:
    """A temporary folder. The caller holds a lock that makes `owner` its alone.

    A reaper removes the folder if rbtui is killed. After a power cut, the owner's next run does.
    """
    prefix = f"rbtui-run-{digest(owner)[:8]}-"
    for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        if not stale.is_symlink():
            remove_folder(stale)
    folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
    reaper_process = start_reaper({"remove": str(folder)}, subprocess.DEVNULL)
    try:
        yield folder
    finally:
        remove_folder(folder)
        dismiss(reaper_process)
