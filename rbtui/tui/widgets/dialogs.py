"""Small dialogs: pick one, fill in a form, confirm, read. Escape closes each and does nothing."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.completion import Completer, CompletingInput
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

Answer = TypeVar("Answer")
_NAME_WIDTH = 23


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

    @property
    def heading(self) -> str:
        return self._heading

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


def way(do: Callable[[], object], name: str, remark: str) -> Choice[Callable[[], object]]:
    """One of several ways to go on."""
    label = styled_text.line(name)
    padded = label.pad_right(max(2, _NAME_WIDTH - label.cell_length))
    return Choice(do, padded + styled_text.muted(remark))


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
    complete: Completer | None = None
    suggested: bool = False  # the value is selected, so that typing replaces it


class Form(Dialog[list[str]]):
    """Enter goes to the next field, and submits from the last."""

    DEFAULT_CSS = """
    Form > #box { overflow-y: auto; scrollbar-size-vertical: 1; }
    Form .field { height: 2; border-left: solid $panel; padding-left: 1; }
    Form .matches { height: 1; padding-left: 2; text-wrap: nowrap; text-overflow: ellipsis; }
    Form .field:focus-within { border-left: thick $primary; }
    Form Input, Form Input:focus { background: $panel; }
    Form Input > .input--placeholder { text-style: italic; }
    Form #intro { margin-bottom: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, title: str, fields: Sequence[Field], intro: str = "") -> None:
        super().__init__(title)
        self._fields, self._intro = fields, intro
        self._problem = ""
        self._inputs = [
            CompletingInput(f.value, f.example, f.complete, f.suggested) for f in fields
        ]

    def again(self, answer: list[str], problem: str) -> "Form":
        pairs = zip(self._fields, answer, strict=True)
        fields = [field._replace(value=value, suggested=False) for field, value in pairs]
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
            yield box.matches

    def hints(self) -> list[Part]:
        several, completes = len(self._fields) > 1, any(f.complete for f in self._fields)
        return [
            hint("enter", "next, then done" if several else "done"),
            *([hint("tab", "complete")] if completes else []),
            *([hint("↑↓", "field")] if several else []),
        ]

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        event.stop()
        pairs = zip(self._fields, self._inputs, strict=True)
        blank = [box for field, box in pairs if field.required and not box.value.strip()]
        following = self._inputs[self._inputs.index(cast(CompletingInput, event.input)) + 1 :]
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


class TextDialog(Dialog[None]):
    """A long text, to scroll through."""

    DEFAULT_CSS = "TextDialog TextPane { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter", "close", "close")]

    def __init__(self, title: str, text: Content) -> None:
        super().__init__(title, large=True)
        self._pane = TextPane()
        self._pane.text = text

    def body(self) -> ComposeResult:
        yield self._pane

    def hints(self) -> list[Part]:
        return [hint("↑↓", "scroll")]
