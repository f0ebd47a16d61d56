"""The diff view: a pull request's code, with findings marked in the gutter."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.worker import Worker

from rbtui.tui.diff import loading
from rbtui.tui.diff.document import Document
from rbtui.tui.diff.model import CodeSource, FoldRow, Mark
from rbtui.tui.diff.navigator import Navigator
from rbtui.tui.diff.section import FileSection
from rbtui.tui.keys import SCROLLING, bind

NO_CODE = "This pull request has no code here. `rbtui pr fetch` brings it."
# From this width the view starts side by side.
SPLIT_FROM = 160
_PAUSE_SECONDS = 0.02


class DiffView(Navigator, can_focus=True, inherit_bindings=False):
    """Every method returns at once. Workers bring the diff, then whole files, then colours."""

    BINDING_GROUP_TITLE = "Diff"
    BINDINGS: ClassVar[list[BindingType]] = [
        *SCROLLING,
        bind("left", "sideways(-1)"),
        bind("right", "sideways(1)"),
        bind("next_hunk", show=True),
        bind("previous_hunk"),
        bind("next_file", show=True),
        bind("previous_file"),
        bind("split", "toggle_split", show=True),
        bind("expand", show=True),
        bind("whole_file", show=True),
        bind("range", show=True),
        bind("wrap", "toggle_wrap"),
        bind("choose"),
        Binding("escape", "clear", "Clear the range and search", show=False),
    ]

    @dataclass
    class MarkChosen(events.Event):
        """A mark was clicked, or Enter was pressed on its line."""

        id: str

    def __init__(
        self, *, name: str | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(name=name, id=id, classes=classes)
        self._code: CodeSource | None = None
        self._marks: Sequence[Mark] = ()
        self._shown = False
        self._reading = False
        self._split: bool | None = None
        self._loaders: dict[str, Worker[None]] = {}

    def show(self, code: CodeSource | None, marks: Sequence[Mark]) -> None:
        """Show a pull request. Showing the same code again only changes the marks."""
        if self._shown and code is self._code:
            self.set_marks(marks)
            return
        self._code, self._marks, self._shown = code, tuple(marks), True
        self._reading = code is not None
        self._selected = None
        for worker in self._loaders.values():
            worker.cancel()
        self._loaders.clear()
        self._open(Document(None, NO_CODE if code is None else "Reading the diff…"))
        if code is not None:
            self._start("diff", partial(self._load_diff, code))

    def show_selected(
        self, code: CodeSource | None, marks: Sequence[Mark], mark_id: str | None
    ) -> None:
        """As `show` and then `reveal`, without drawing what lies between the two."""
        same = self._shown and code is self._code and not self._reading
        if same and tuple(marks) != self._marks and any(mark.id == mark_id for mark in marks):
            self._marks, document = tuple(marks), self._document
            top = document[self._top] if len(document) else None
            document.set_marks(self._marks)
            self._cursor, self._current_painter = document.index_of(top) if top else 0, None
            self._selected = mark_id
            self._set_top(self._cursor)
        else:
            self.show(code, marks)
        self.reveal(mark_id)

    def set_marks(self, marks: Sequence[Mark]) -> None:
        if tuple(marks) != self._marks:
            self._marks = tuple(marks)
            if not self._reading:
                with self._keeping_place():
                    self._document.set_marks(self._marks)
                self._follow()

    def reveal(self, mark_id: str | None) -> None:
        """Select a mark, bring it into view and show its title. None selects nothing."""
        self._selected, self._following = mark_id, True
        self._range_from, self._shift = None, 0
        self._redraw()
        self._follow()

    def location(self) -> tuple[str, int] | None:
        """While the code is still on its way, the selected mark stands for the cursor."""
        mark = next((mark for mark in self._marks if mark.id == self._selected), None)
        if self._reading and mark and mark.file and mark.lines:
            return mark.file, mark.lines[0]
        return super().location()

    def action_toggle_split(self) -> None:
        self._split = not self._wants_split
        self._apply_split()

    def action_toggle_wrap(self) -> None:
        with self._keeping_place():
            self._wrap, self._shift = not self._wrap, 0

    def action_expand(self) -> None:
        self._expand(self._cursor)

    def action_whole_file(self) -> None:
        if len(self._document) and (section := self._document[self._cursor].section) is not None:
            with self._keeping_place():
                section.toggle_whole()
                self._document.lay_out([section])

    def action_choose(self) -> None:
        """Open the fold under the cursor, or choose the next of the marks on its line."""
        if isinstance(self._document[self._cursor].row, FoldRow):
            self._expand(self._cursor)
        elif ids := self._mark_ids(self._cursor):
            after = ids.index(self._selected) + 1 if self._selected in ids else 0
            with self._keeping_place():
                self._selected, self._following = ids[after % len(ids)], False
            self.post_message(self.MarkChosen(ids[after % len(ids)]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Enter and Escape are left to the screen when they would do nothing here."""
        if action == "clear":
            return self._range_from is not None or self._pattern is not None
        if action == "choose":
            return bool(len(self._document)) and (
                isinstance(self._document[self._cursor].row, FoldRow)
                or bool(self._mark_ids(self._cursor))
            )
        return True

    def on_resize(self) -> None:
        self._redraw()
        self._apply_split()
        self._follow()

    def on_click(self, event: events.Click) -> None:
        row = self._row_under(event)
        if row is None or self._drag_from not in (None, row):
            return
        self._leave()
        self._cursor = row
        self.refresh()
        self.action_choose()

    def _mark_ids(self, index: int) -> list[str]:
        section, row = self._document[index]
        return [] if section is None else [mark.id for mark in section.marks_at(row)]

    def _expand(self, index: int) -> None:
        if len(self._document) and (section := self._document[index].section) is not None:
            with self._keeping_place():
                section.expand(index - self._document.start_of(section))
                self._document.lay_out([section])

    @property
    def _wants_split(self) -> bool:
        return self.size.width >= SPLIT_FROM if self._split is None else self._split

    def _apply_split(self) -> None:
        if self._document.split != self._wants_split:
            with self._keeping_place():
                self._document.split = self._wants_split
                self._document.lay_out(self._document.sections)

    def _follow(self) -> None:
        """Bring the selected mark's first line and its note into view."""
        if self._following and (rows := self._document.rows_of(self._selected)):
            self._move(rows[0], "third")
            if self._height and (noted := self._painter().note_row) is not None:
                self._set_top(min(self._cursor, self._highest_top(noted, self._height, self._top)))

    def _open(self, document: Document) -> None:
        self._document = document
        self._drawn.clear()
        self._cursor, self._range_from, self._shift = 0, None, 0
        if not self._reading:
            document.set_marks(self._marks)
        self._redraw()
        self._set_top(0)
        self._apply_split()
        self._follow()

    def _frame_drawn(self) -> None:
        if self._code is not None and not self._reading:
            if self._next_to_read() is not None:
                self._start("texts", partial(self._load_texts, self._code))
            if self._next_to_highlight() is not None:
                self._start("highlights", partial(self._load_highlights, self._code))
            if not self._following:
                self._start("rows", self._paint_ahead)

    async def _paint_ahead(self) -> None:
        """While the user reads, draw the next page and the next file's first, a row at a time."""
        frame = None
        while frame is not self._frame:
            frame, height, top = self._frame, self._height, self._top
            await asyncio.sleep(_PAUSE_SECONDS)
            starts = [top + height, *[r for r in self._document.file_rows() if r > top][:1]]
            for row in (start + line for start in starts for line in range(height)):
                await asyncio.sleep(0.0005)
                if frame is not self._frame:
                    break
                if row < len(self._document):
                    self._painter().paint(row, "")

    def _start(self, job: str, work: Callable[[], Coroutine[None, None, None]]) -> None:
        if job not in self._loaders or self._loaders[job].is_finished:
            self._loaders[job] = self.run_worker(work, job, group="diff", description=job)

    def _sections_in_view(self) -> list[FileSection]:
        between, rows = (
            self._document.sections_between,
            [r for _, r in self._frame if r is not None],
        )
        in_view = between(rows[0], rows[-1]) if rows else []
        return list(dict.fromkeys([*between(self._cursor, self._cursor), *in_view]))

    def _next_to_read(self) -> FileSection | None:
        return next((s for s in self._sections_in_view() if s.awaits_text), None)

    def _next_to_highlight(self) -> FileSection | None:
        """The files in view come first, then the next one, so that it arrives in colour."""
        in_view, sections = self._sections_in_view(), self._document.sections
        after = max(map(sections.index, in_view), default=0) + 1
        return next((s for s in in_view + sections[after : after + 1] if s.awaits_highlights), None)

    async def _load_diff(self, code: CodeSource) -> None:
        if start := await loading.off_thread(partial(loading.read_start, code, self._wants_split)):
            self._open(start)
            await self.wait_for_refresh()  # or the parser's thread would hold up that frame
        document = await loading.off_thread(partial(loading.read_document, code, self._wants_split))
        moved_to, self._reading = self._cursor, False
        self._open(document)
        if moved_to and not self._following:
            self._move(moved_to)
        self._frame_drawn()

    async def _load_texts(self, code: CodeSource) -> None:
        while (section := self._next_to_read()) is not None:
            lines = await loading.off_thread(partial(loading.read_lines, code, section))
            with self._keeping_place():
                section.lines, section.awaits_text = lines, False
                self._document.lay_out([section])
            self._follow()

    async def _load_highlights(self, code: CodeSource) -> None:
        while (section := self._next_to_highlight()) is not None:
            read = partial(loading.read_highlights, code, section)
            highlights = await loading.off_thread(read)
            with self._keeping_place():
                section.highlights, section.awaits_highlights = highlights, False
