"""The slow work behind the view. All of it runs off the UI thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import split_lines
from rbtui.syntax.highlight import highlight
from rbtui.syntax.tokens import Highlights
from rbtui.tui.diff.document import Document
from rbtui.tui.diff.model import CodeSource, Side
from rbtui.tui.diff.section import FileSection

T = TypeVar("T")


async def off_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but quitting never waits for git or for a stalled parser."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def read_start(code: CodeSource, split: bool) -> Document | None:
    """What to show of a long diff while the rest is read."""
    try:
        files = code.diff_start()
    except (RbtuiError, OSError):
        return None  # `read_document` says why
    return Document(files, "", split) if files else None


def read_document(code: CodeSource, split: bool) -> Document:
    try:
        files = code.diff()
    except (RbtuiError, OSError) as error:
        return Document(None, f"The diff could not be read. {error}", split)
    return Document(files, "" if files else "This pull request changes no files.", split)


def read_lines(code: CodeSource, section: FileSection) -> list[str] | None:
    text = _read(code, section, "new")
    return None if text is None else split_lines(text)


def read_highlights(code: CodeSource, section: FileSection) -> dict[Side, Highlights]:
    """The highlights of each side that has lines to show."""
    if not section.has_code or (section.diff and section.diff.binary):
        return {}
    needed: dict[Side, bool] = {"new": not section.deleted, "old": section.counts[1] > 0}
    return {
        side: highlight(section.path, _read(code, section, side) or "")
        for side in needed
        if needed[side]
    }


def _read(code: CodeSource, section: FileSection, side: Side) -> str | None:
    try:
        if side == "new":
            return code.new_text(section.path)
        return code.old_text((section.diff and section.diff.old_path) or section.path)
    except (RbtuiError, OSError):
        # The hunks are still worth showing.
        return None
