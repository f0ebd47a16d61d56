"""What pages with a diff share."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import SuspendNotSupported
from textual.binding import BindingType

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding, PullRequest
from rbtui.core.scoring.statuses import Badge
from rbtui.core.text import message_line
from rbtui.tui.diff.model import CodeSource, Mark
from rbtui.tui.diff.view import NO_CODE, DiffView
from rbtui.tui.editor import editor_command, file_to_edit, run_editor
from rbtui.tui.keys import bind, bindings
from rbtui.tui.pages.page import Page
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part

# One row of the narrowest diff: the whole text stands just above it.
_TITLE_LENGTH = 64


def mark(finding: Finding, badge: Badge, who: str) -> Mark:
    title = message_line(f"{who} · {badge.word} · {finding.message}", _TITLE_LENGTH)
    return Mark(
        finding.id,
        finding.file,
        finding.start_line,
        finding.end_line,
        badge.glyph,
        badge.tone,
        title,
    )


class NoCodeBar(Bar):
    """Stands in for a diff that would have nothing to show."""

    def on_mount(self) -> None:
        self.show([Part(styled_text.prose(NO_CODE, styled_text.MUTED))])


class CodePage(Page):
    """The diff's keys work from every pane. Subclasses place `self.diff` in their body."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("next_hunk", "in_diff('next_hunk')"),
        bind("previous_hunk", "in_diff('previous_hunk')"),
        bind("next_file", "in_diff('next_file')"),
        bind("previous_file", "in_diff('previous_file')"),
        bind("split", "in_diff('toggle_split')"),
        bind("expand", "in_diff('expand')"),
        bind("whole_file", "in_diff('whole_file')"),
        bind("wrap", "in_diff('toggle_wrap')"),
        *bindings(hidden="editor zoom"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.diff = DiffView(id="diff")
        self._shown_pr: PullRequest | None = None
        self._code_to_draw: tuple[CodeSource | None, Sequence[Mark], str | None] = (None, (), None)

    def show_code(self, pr: PullRequest, marks: Sequence[Mark], selected: str | None) -> None:
        code = self.workbench.prefetcher.code(pr)
        self.set_class(code is None, "-no-code")
        self._shown_pr, self._code_to_draw = pr, (code, marks, selected)
        # The code takes as long as all the rest of the page, so it follows a frame later.
        self.workbench.after_the_frame(self._draw_code)

    @property
    def has_code(self) -> bool:
        return not self.has_class("-no-code")

    def _draw_code(self) -> None:
        self.diff.show_selected(*self._code_to_draw)

    async def action_in_diff(self, action: str) -> None:
        await self.diff.run_action(action)

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        if self.has_class("-zoomed"):
            self.diff.focus()

    def action_escape(self) -> None:
        self.remove_class("-zoomed")
        super().action_escape()

    def action_editor(self) -> None:
        workbench, pr, place = self.workbench, self._shown_pr, self.diff.location()
        if pr is None or place is None:
            raise RbtuiError(
                "No line is selected.", "Select a finding that has a file, or a line of the diff."
            )
        checkout = workbench.opening.checkout if pr.key == workbench.opening.pr_key else None
        command = editor_command(
            file_to_edit(place[0], checkout, workbench.prefetcher.code(pr), workbench.scratch),
            place[1],
        )
        failure = None
        workbench.type_ahead.drop()
        try:
            with self.app.suspend():
                try:
                    run_editor(command)
                except RbtuiError as error:
                    failure = error  # raised in here, it would leave the terminal suspended
        except SuspendNotSupported:
            run_editor(command)
        if failure:
            raise failure
