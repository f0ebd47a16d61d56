"""What every page shares: the tabs, the status line, the footer and search."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, TypeVar, cast, runtime_checkable

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, Static

from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.keys import KEYS, bind, bindings, is_typed, with_keys
from rbtui.tui.page_registry import PAGES, PageSpec
from rbtui.tui.pages.tab_bar import tab_bar
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.dialogs import Choice, Dialog, Picker, way
from rbtui.tui.widgets.help import Help

Answer = TypeVar("Answer")

_NARROW_BELOW = 110
_MOVING = ("next_pane", "previous_pane", "search", "next_match", "previous_match")
_FIRST_IN_FOOTER = (
    *("choose", "true", "false", "duplicate", "skip", "undo"),
    *("reason_wrong", "reason_nitpick", "reason_older", "reason_vague", "reason"),
)
_LAST_IN_FOOTER = ("editor", "zoom", "next_pane", "quit")


@runtime_checkable
class Searchable(Protocol):
    def search(self, text: str) -> int: ...
    def next_match(self, step: int = 1) -> int: ...


class Page(Screen[None]):
    """Subclasses give `body`, and `draw` it whenever the workspace or the view has changed."""

    ABOUT: ClassVar[str]  # `{name}` stands for that action's key
    NEEDS_PRS: ClassVar[bool] = True
    NAMES_JUDGE: ClassVar[bool] = True  # beside the tabs
    SHOWS_WARNINGS: ClassVar[bool] = False  # the leaderboard's, so the status line need not
    BLIND: ClassVar[bool] = False  # nothing on it may tell whose a finding is, or how it counts
    AUTO_FOCUS = ""  # `redraw` chooses, once there is something to show
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_NARROW_BELOW, "-medium"), (170, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("next_pane", "app.focus_next"),
        bind("previous_pane", "app.focus_previous"),
        bind("next_match", "match(1)"),
        bind("previous_match", "match(-1)"),
        *bindings("demo", "search"),
        Binding("escape", "escape", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._status, self._keys = (
            Bar(id="tabs", gap=0),
            Bar(id="status"),
            Bar(id="keys"),
        )
        self._search = Input(id="search", placeholder="Search", compact=True)
        self._searched: Searchable | None = None
        self._return_to: Widget | None = None
        self._placeholder = Static(id="placeholder")
        self._drawn = False

    @cached_property
    def spec(self) -> PageSpec:
        target = f"{type(self).__module__}:{type(self).__name__}"
        return next(page for page in PAGES if page.target == target)

    @property
    def workbench(self) -> WorkbenchContext:
        return cast(WorkbenchContext, self.app)

    @property
    def state(self) -> WorkbenchState:
        return self.workbench.state

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def draw_scores(self) -> None:
        """For a page whose `draw` does not wait for the leaderboard after a verdict."""

    def nothing_to_show(self) -> str:
        """What to do next, when the page would be blank although there are PRs."""
        return ""

    def applies(self, action: str) -> bool:
        """Whether one of the page's own actions makes sense now."""
        return True

    def subjects(self) -> set[Hashable]:
        """What a verdict key would decide now."""
        return set()

    def key_label(self, name: str) -> str | None:
        """The footer's word for a key, when it depends on the selection."""
        return None

    def marks(self) -> Sequence[Content]:
        """The legend of the marks on show, for the status line. See `render.legend`."""
        return ()

    def follows(self, job: Job) -> bool:
        """Whether the page shows what a job says, and how it ends."""
        return False

    def compose(self) -> ComposeResult:
        yield self._tabs
        with Container(id="body"):
            yield from self.body()
        yield self._placeholder
        yield self._status
        yield self._search
        yield self._keys

    async def on_event(self, event: events.Event) -> None:
        """Any handler may read the workspace, and an error there would end the app."""
        with self.workbench.reporting():
            await super().on_event(event)
        if isinstance(event, events.DescendantFocus):
            # Textual announces new bindings before the pane, or this page, knows of its focus.
            self.workbench.after_the_frame(self.draw_keys)

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self.draw_keys(), immediate=True)

    def on_screen_resume(self) -> None:
        self.redraw()
        self.draw_keys()

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    @property
    def narrow(self) -> bool:
        return self.size.width < _NARROW_BELOW

    @property
    def body_height(self) -> int:
        """The rows between the tabs and the status line."""
        return self.size.height - 3

    @property
    def blank(self) -> bool:
        return self.has_class("-blank")

    @property
    def awaited(self) -> str:
        """What the page says while it has nothing to go on yet; else empty."""
        if not self.state.ready:
            return "Reading the workspace…"
        return self.state.instead_of_queue if self.spec.needs_queue else ""

    def redraw(self) -> None:
        if not self.is_mounted:
            return
        state, instead = self.state, ""
        if self.awaited:
            instead = self.awaited
        elif state.empty and self.NEEDS_PRS:
            instead = self._welcome()
        else:
            instead = self.nothing_to_show()
        self.set_class(bool(instead), "-blank")
        if instead:
            self._placeholder.update(styled_text.prose(instead))
            self.set_focus(None)
        else:
            self.draw()
            self._drawn = True
            if self.focused is None:
                self.focus_next()
        self.draw_status()
        self.workbench.after_the_frame(self.draw_keys)  # listing them takes a while

    def _welcome(self) -> str:
        key = self.workbench.key_for
        return (
            "This workspace is empty.\n\n"
            f"`{key('guide')}`  guides you from your repository to a first benchmark\n"
            f"`{key('demo')}`  opens the demo: sample PRs, and reviewers to rank"
        )

    def show_progress(self) -> None:
        """Called a few times a second while jobs run, and when one ends."""
        if self.is_mounted:
            self.draw_status()

    def draw_status(self) -> None:
        """The tabs and the status line, which also follow running jobs."""
        workbench, state = self.workbench, self.state
        unnamed = state.empty or not self.NAMES_JUDGE
        judge = "" if unnamed else state.cache.judge.name + (" only" if state.judge_only else "")
        room = self.size.width - (1 if self.narrow else 2)  # the bar's padding
        self._tabs.show(*tab_bar(workbench, self.spec, judge, room))
        jobs = [job for job in workbench.jobs.running if not job.quiet or job.step.total]
        busy = [
            Part(styled_text.line(f"⟳ {job.progress}", "$text-secondary"), "app.page('workspace')")
            for job in jobs[-1:]
        ]
        note = "" if unnamed or self.SHOWS_WARNINGS else state.cache.version_note
        status = workbench.status or (
            [styled_text.prose(note, styled_text.TONES["warning"])] if note else []
        )
        marks = self.marks() if self._drawn and not self.blank else ()
        if not status:
            status = marks
        elif not busy and sum(part.cell_length + 2 for part in (*status, *marks)) < self.size.width:
            busy = [Part(mark) for mark in marks]
        if not (busy or workbench.status or unnamed) and (offer := workbench.judge_status):
            busy = [Part(offer, "app.use_fast")]
        self._status.show([Part(part) for part in status], busy)

    def draw_keys(self) -> None:
        parts: dict[str, Part] = {}
        for node, binding, _, _ in self.active_bindings.values():
            name = binding.id or binding.key
            label = self.key_label(name)
            shown = binding.show and label is None and is_typed(binding.key)
            if (label or shown) and name not in parts:
                action = (
                    "focused." if node is self.focused else ("app." if node is self.app else "")
                ) + binding.action
                parts[name] = hint(
                    self.app.get_key_display(binding),
                    label or (KEYS[name].label if name in KEYS else binding.description),
                    action,
                )
        if self.blank:
            parts.pop("next_pane", None)
        if self.focused is self._search:
            parts = {"enter": hint("enter", "done"), "escape": hint("esc", "clear")}
            parts["found"] = Part(styled_text.joined(*self.workbench.status))
        first = [parts.pop(name) for name in _FIRST_IN_FOOTER if name in parts]
        last = [parts.pop(name) for name in _LAST_IN_FOOTER if name in parts]
        self._keys.show(
            [*first, *parts.values(), *last],
            [hint(self.workbench.key_for("help"), "help", "app.help")],
        )

    def help(self) -> Help:
        sections: dict[str, dict[str, tuple[list[str], str]]] = {
            "This page": {},
            "Moving": {},
            "Everywhere": {},
        }
        for node, binding, _, _ in self.active_bindings.values():
            if binding.id in KEYS:
                own = node is self and binding.id not in _MOVING
                place = "Everywhere" if node is self.app else "This page" if own else "Moving"
                keys, _ = sections[place].setdefault(binding.id, ([], KEYS[binding.id].help))
                keys.append(self.app.get_key_display(binding))
        for rows in sections.values():
            for name, (keys, text) in rows.items():
                if keys == [self.workbench.key_for("palette")] and not KEYS[name].keys:
                    rows[name] = keys, f"{KEYS[name].label}: {text}"
        listed = {
            name: [(" ".join(keys), text) for keys, text in rows.values()]
            for name, rows in sections.items()
        }
        return Help(self.spec.title.lower(), with_keys(self.ABOUT, self.workbench.key_for), listed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "demo":
            return self.state.ready and self.state.empty
        return action == "escape" or (not self.blank and self.applies(action))

    def ask(self, dialog: Dialog[Answer], then: Callable[[Answer], object]) -> None:
        """Open a dialog, and go on only if it is answered. A refused form comes back as typed.

        So does one whose job failed or was stopped, when it is next opened: `then` gives the job.
        """
        started_by = self.workbench.started_by
        typed: Any
        job, typed = started_by.pop(dialog.heading, (None, None))
        if job and job.state in ("failed", "cancelled"):
            dialog = dialog.again(typed, job.error) or dialog

        def answered(answer: Any) -> None:
            if answer is None:
                started_by.update({dialog.heading: (job, typed)} if job else {})
                return
            with self.workbench.reporting():
                try:
                    if isinstance(started := then(answer), Job):
                        started_by[dialog.heading] = started, answer
                except RbtuiError as error:
                    if (again := dialog.again(answer, str(error))) is None:
                        raise
                    self.ask(again, then)

        self.app.push_screen(dialog, answered)

    def offer(self, title: str, ways: Sequence[Choice[Callable[[], object]]]) -> None:
        self.ask(Picker(title, ways), lambda do: do())

    def offer_actions(self, title: str, names: str) -> None:
        """A menu of those of the page's actions that apply now. With only one, it is done."""
        ways = [
            way(partial(self.call_next, self.app.run_action, name, self), key.label, key.help)
            for name in names.split()
            if self.check_action(name, ()) and (key := KEYS[name])
        ]
        if len(ways) == 1:
            ways[0].value()
        else:
            self.offer(title, ways)

    def changed(self, what: str) -> None:
        """After the page itself wrote something other than a verdict."""
        self.workbench.reload()
        self.workbench.say(styled_text.done(what))

    def action_demo(self) -> None:
        self.workbench.open_demo()

    def action_search(self) -> None:
        self._searched = self.focused if isinstance(self.focused, Searchable) else None
        self._return_to = self.focused
        self.add_class("-searching")
        self.set_focus(self._search)
        self._search.select_all()
        self.workbench.say()

    def search(self, text: str) -> int | None:
        """Called as the user types. Gives the number of matches."""
        return self._searched.search(text) if self._searched else None

    def action_match(self, step: int) -> None:
        if isinstance(self.focused, Searchable):
            if self.focused is not self._searched:
                self._searched = self.focused
                self.focused.search(self._search.value)
            self._say_matches(self.focused.next_match(step))

    def action_escape(self) -> None:
        self._search.value = ""
        self._end_search()
        self.workbench.say()

    @on(Input.Changed, "#search")
    def _typed(self, event: Input.Changed) -> None:
        with self.workbench.reporting():  # a message, which `on_event` does not see
            self._say_matches(self.search(event.value))
            self.draw_keys()

    @on(Input.Submitted, "#search")
    def _end_search(self) -> None:
        if self.has_class("-searching"):
            self.set_focus(self._return_to)
            self.remove_class("-searching")

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self._search:
            self.remove_class("-searching")

    def _say_matches(self, count: int | None) -> None:
        if count is not None and (text := self._search.value):
            self.workbench.say(styled_text.muted(f"/{text}: {counted(count, 'match', 'matches')}"))
        elif self.has_class("-searching"):
            self.workbench.say()
