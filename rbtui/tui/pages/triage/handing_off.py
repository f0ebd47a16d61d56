"""Handing off what was kept of a scan."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.core.triage.triaged import KEPT
from rbtui.flows.branch.kept import KEPT_FORMATS, ONLY, KeptFormat, TriagedFindings
from rbtui.formats.branch.kept_model import KeptText
from rbtui.formats.common.private_file import save_text
from rbtui.tui.keys import bindings
from rbtui.tui.pages.triage.rescanning import RescanActions
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.dialogs import Choice, Confirm, Field, Form, way
from rbtui.tui.widgets.notice import NoticeDialog

_SCOPES = (
    ("confirmed", "Confirmed", "marked true, and not yet fixed"),
    ("open", "Open", "also the undecided and the disputed"),
    (None, "Kept", "also those marked won't fix"),
)


class HandOffActions(RescanActions):
    BINDINGS: ClassVar[list[BindingType]] = bindings("hand_off")

    def needs_a_row(self, action: str) -> bool:
        return action != "hand_off" and super().needs_a_row(action)

    def applies(self, action: str) -> bool:
        return self.scan is not None if action == "hand_off" else super().applies(action)

    def next_steps(self) -> list[str]:
        step = f"`{self.workbench.key_for('hand_off')}`  hands off what you kept"
        return [*([step] if self.scan else []), *super().next_steps()]

    def action_hand_off(self) -> None:
        """Of scopes that hold the same findings, only the first is offered."""
        if (scan := self.scan) is None:
            return
        found = TriagedFindings(self.state.workspace, scan)
        ways: dict[int, Choice[Callable[[], object]]] = {}
        for only, name, remark in _SCOPES:
            if count := found.count(ONLY[only] if only else KEPT):
                choose = partial(self._choose_format, scan, only, count)
                ways.setdefault(count, way(choose, f"{name} ({count:,})", remark))
        if len(ways) > 1:
            self.offer("Hand off which findings?", list(ways.values()))
        elif ways:
            next(iter(ways.values())).value()
        else:  # an empty SARIF file still closes a host's alerts
            self._choose_format(scan, "open", 0)

    def _choose_format(self, scan: PullRequest, only: str | None, count: int) -> None:
        ways = [
            way(partial(self._choose_file, scan, only, form), form.title, form.purpose)
            for form in KEPT_FORMATS.values()
        ]
        findings = counted(count, f"{only or 'kept'} finding")
        self.offer(f"Hand off {findings} as", ways)

    def _choose_file(self, scan: PullRequest, only: str | None, form: KeptFormat) -> None:
        def named(texts: list[str]) -> Job | None:
            path = Path(os.path.expanduser(texts[0])) if texts[0] else None  # noqa: PTH111
            write = partial(self._write, scan, only, form, path)
            if not (path and path.exists()):
                return write()
            self.ask(Confirm("Replace", f"Replace {path}?"), lambda _: write())
            return None

        field = Field("File", form.file_name, required=False, suggested=True)
        intro = "Secrets are masked, and nothing is sent. With no file, it is copied."
        self.ask(Form(form.title, [field], intro), named)

    def _write(
        self, scan: PullRequest, only: str | None, form: KeptFormat, path: Path | None
    ) -> Job:
        workspace = self.state.workspace

        def write() -> Flow[KeptText]:
            yield Progress("Handing off")
            with workspace.store.snapshot():
                written = TriagedFindings(workspace, scan).export(form, only)
            if path:
                save_text(path, [written.text])
            return written

        def done(written: KeptText) -> None:
            if path is None:
                self.app.copy_to_clipboard(written.text)
            said = f"Wrote {path.absolute()}" if path else "Copied, if the terminal allows it"
            self.workbench.say(styled_text.done(said))
            if notices := [*written.notices, *(form.how_to_send(path) if path else ())]:
                self.app.push_screen(NoticeDialog(form.title, "\n\n".join([f"{said}.", *notices])))

        return self.workbench.jobs.start("Handing off", write, done)
