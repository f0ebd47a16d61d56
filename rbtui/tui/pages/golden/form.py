"""The dialog in which a golden finding is written or edited."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static, TextArea

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import CATEGORIES, Label, parse_severity
from rbtui.core.records import Finding, PullRequest
from rbtui.core.text import visible, visible_line
from rbtui.flows.golden.edit import place_in
from rbtui.flows.workspace import Workspace
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Dialog


class FindingForm(Dialog[Finding]):
    """Gives a message, a place and labels. A mistake keeps it open, so no typing is lost."""

    DEFAULT_CSS = """
    FindingForm TextArea, FindingForm TextArea:focus { height: 7; background: $panel; }
    FindingForm Input, FindingForm Input:focus { background: $panel; }
    FindingForm .heading { margin-top: 1; }
    FindingForm #problem { min-height: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "save", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", "new line", priority=True),
    ]

    def __init__(self, title: str, workspace: Workspace, pr: PullRequest, start: Finding) -> None:
        super().__init__(title)
        self._workspace, self._pr, self._start = workspace, pr, start
        labels = " ".join(filter(None, (start.label.severity, start.label.category)))
        self._message = TextArea(visible(start.message), compact=True, highlight_cursor_line=False)
        self._place = Input(
            visible_line(start.place), "src/app.py:12-15", compact=True, select_on_focus=False
        )
        self._labels = Input(
            visible_line(labels), "high security", compact=True, select_on_focus=False
        )
        self._problem = Static(id="problem")

    def again(self, answer: Finding, problem: str) -> "FindingForm":
        form = FindingForm(self._heading, self._workspace, self._pr, answer)
        form._problem = Static(styled_text.prose(problem, styled_text.TONES["error"]), id="problem")
        return form

    def body(self) -> ComposeResult:
        yield Static(styled_text.line("What is wrong, and what follows from it?"))
        yield self._message
        yield Static(styled_text.line("File and lines"), classes="heading")
        yield self._place
        optional = styled_text.joined(
            styled_text.line("Severity and category"), styled_text.muted("optional")
        )
        yield Static(optional, classes="heading")
        yield self._labels
        yield self._problem

    def hints(self) -> list[Part]:
        return [hint("enter", "save", "save"), hint("tab", "next field"), hint("^j", "new line")]

    def on_mount(self) -> None:
        self._message.move_cursor(self._message.document.end)

    def action_new_line(self) -> None:
        if self._message.has_focus:
            self._message.insert("\n")

    def action_save(self) -> None:
        try:
            self.dismiss(self._written())
        except RbtuiError as error:
            self._problem.update(styled_text.prose(str(error), styled_text.TONES["error"]))

    def _written(self) -> Finding:
        """What was only made visible for the screen goes back as it was."""
        start, message, place = self._start, self._message.text, self._place.value
        if not message.strip():
            raise RbtuiError("The finding has no text.", "Say what is wrong.")
        unmoved = place == visible_line(start.place)
        at = start if unmoved else place_in(self._workspace, self._pr, place)
        message = start.message if message == visible(start.message) else message.strip()
        return Finding(message, at.file, at.start_line, at.end_line, label=self._label())

    def _label(self) -> Label:
        severity = category = None
        for word in self._labels.value.lower().replace(",", " ").split():
            named = [one for one in CATEGORIES if one.startswith(word)]
            if level := parse_severity(word):
                severity = level
            elif len(named) == 1:
                [category] = named
            else:
                raise RbtuiError(
                    f"{word!r} is no severity or category.",
                    f"Use high, medium or low, and one of {', '.join(CATEGORIES)}.",
                )
        return Label(severity=severity, category=category)
