"""Small dialogs: pick one, fill in a form, confirm. Escape closes each without doing anything."""

from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.table import Column, Table

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    """A titled box over the page. Subclasses give its `body` and `hints`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "close")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 65%; }
    Dialog > #box {
        width: 76; max-width: 96%; height: auto; max-height: 94%; padding: 0 1;
        background: $surface; border: round $primary;
        border-title-color: $text-primary; border-title-style: bold;
    }
    Dialog.-large > #box { width: 170; max-width: 100%; height: 94%; }
    Dialog LinePane { background: $surface; scrollbar-background: $surface; }
    Dialog #hints { dock: bottom; }
    """

    def __init__(self, title: str, *, large: bool = False) -> None:
        super().__init__(classes="-large" if large else "")
        self._heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def hints(self) -> list[Part]:
        return []

    def again(self, answer: Answer, problem: str) -> "Dialog[Answer] | None":
        """If something was typed: the same dialog with that, and with why it was refused."""
        return None

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = styled_text.line(self._heading)
            yield from self.body()
            bar = Bar(id="hints")
            bar.show(self.hints(), [hint("esc", "close", "close")])
            yield bar

    def action_close(self) -> None:
        self.dismiss(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(None)


class Choice(NamedTuple, Generic[Answer]):
    value: Answer
    label: Content


def choices(*values: str) -> list[Choice[str]]:
    return [Choice(value, styled_text.line(value)) for value in values]


class Picker(Dialog[Answer]):
    """Pick with the cursor and Enter, or with a digit."""

    def __init__(
        self, title: str, options: Sequence[Choice[Answer]], current: object = None
    ) -> None:
        super().__init__(title)
        self._options, self._current = options, current
        self._table: Table[int] = Table()

    def body(self) -> ComposeResult:
        self._table.styles.height = len(self._options) + 1
        self._table.styles.max_height = "75vh"
        yield self._table

    def hints(self) -> list[Part]:
        return [hint("enter", "choose"), hint("1-9", "choose at once")]

    def on_mount(self) -> None:
        options = self._options
        columns: list[Column[int]] = [
            Column("", 1, lambda i, _: styled_text.line(i + 1 if i < 9 else "", styled_text.KEY)),
            Column("", 10, lambda i, _: options[i].label, grow=1),
        ]
        self._table.show(columns, range(len(options)))
        self._table.move_to(next((i for i, o in enumerate(options) if o.value == self._current), 0))

    def on_key(self, event: events.Key) -> None:
        if event.key in tuple("123456789")[: len(self._options)]:
            event.stop()
            self.dismiss(self._options[int(event.key) - 1].value)

    @on(Table.Chosen)
    def _chosen(self) -> None:
        self.dismiss(self._options[self._table.row].value)


class Field(NamedTuple):
    label: str
    value: str = ""
    example: str = ""
    required: bool = True


class Form(Dialog[list[str]]):
    """Enter goes to the next field, and submits from the last."""

    DEFAULT_CSS = """
    Form .field { height: 2; margin-bottom: 1; border-left: solid $panel; padding-left: 1; }
    Form .field:focus-within { border-left: thick $primary; }
    Form Input, Form Input:focus { background: $panel; }
    Form Input > .input--placeholder { text-style: italic; }
    Form #intro { margin-bottom: 1; }
    """

    def __init__(self, title: str, fields: Sequence[Field], intro: str = "") -> None:
        super().__init__(title)
        self._fields, self._intro = fields, intro
        self._problem = ""
        self._inputs = [
            Input(f.value, f.example, compact=True, select_on_focus=False) for f in fields
        ]

    def again(self, answer: list[str], problem: str) -> "Form":
        fields = [f._replace(value=value) for f, value in zip(self._fields, answer, strict=True)]
        form = Form(self._heading, fields, self._intro)
        form._problem = problem
        return form

    def body(self) -> ComposeResult:
        if self._problem:
            yield Static(
                styled_text.prose(f"✗ {self._problem}", styled_text.TONES["error"]), id="intro"
            )
        elif self._intro:
            yield Static(styled_text.prose(self._intro, styled_text.MUTED), id="intro")
        for field, box in zip(self._fields, self._inputs, strict=True):
            optional = styled_text.muted("" if field.required else "optional")
            with Vertical(classes="field"):
                yield Static(styled_text.joined(styled_text.line(field.label), optional))
                yield box

    def hints(self) -> list[Part]:
        return [hint("enter", "next, then done" if len(self._fields) > 1 else "done")]

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        event.stop()
        pairs = zip(self._fields, self._inputs, strict=True)
        blank = [box for field, box in pairs if field.required and not box.value.strip()]
        following = self._inputs[self._inputs.index(event.input) + 1 :]
        if following or blank:
            (following or blank)[0].focus()
        else:
            self.dismiss([box.value.strip() for box in self._inputs])


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter", "agree", "yes"),
        Binding("n", "close", "no"),
    ]

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self._question = question

    def body(self) -> ComposeResult:
        yield Static(styled_text.prose(self._question) + "\n")

    def hints(self) -> list[Part]:
        return [hint("y", "yes", "agree"), hint("n", "no", "close")]

    def action_agree(self) -> None:
        self.dismiss(True)
