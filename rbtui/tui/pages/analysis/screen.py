"""Head to head, team costs, slices, sensitivity, history and the report, over the leaderboard."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import RunKey, split_agent
from rbtui.flows.analysis.changes.read import Changes, read_changes
from rbtui.flows.reports.insights import (
    Insights,
    gather_insights,
    in_one_state,
    publish_as_seen,
    score_to_approve,
)
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, save_minutes, saved_minutes
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.keys import KEYS, bind, bindings
from rbtui.tui.pages.analysis.bookmark import Bookmark
from rbtui.tui.pages.analysis.examples import ExamplePane
from rbtui.tui.pages.analysis.minutes_form import minutes_form, typed_minutes
from rbtui.tui.pages.analysis.tabs import TABS, Choices
from rbtui.tui.pages.analysis.writing import ask_what_to_write
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job, Notice
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.dialogs import Confirm, Dialog
from rbtui.tui.widgets.help import Help

Answer = TypeVar("Answer")
_TICK_SECONDS = 0.25
_OF_ONE_TAB = {name for tab in TABS for name in tab.keys}
_ABOUT = (
    "From scores to a decision, under the leaderboard's set, judge and filters. Agents are "
    "compared on the same PRs: a gap is real when its 95% interval stays clear of zero. A digit "
    "opens that tab."
)


class InsightsScreen(ModalScreen[Bookmark]):
    """It only reads the settings of `cache`, which belongs to the interface's thread."""

    DEFAULT_CSS = """
    InsightsScreen { background: $background; }
    InsightsScreen #tabs { background: $panel; padding: 0 1 0 0; }
    InsightsScreen #heading { background: $surface; }
    InsightsScreen TextPane { height: 1fr; }
    InsightsScreen.-tall TextPane { padding-top: 1; }
    InsightsScreen #keys { background: $panel; }
    """
    AUTO_FOCUS = "TextPane"
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("next_agent next_rival swap minutes publish write_report"),
        *bindings(hidden="previous_agent previous_rival help"),
        *(bind(name, "turn(1)") for name in ("next_pane", "right")),
        *(bind(name, "turn(-1)") for name in ("previous_pane", "left")),
        *(Binding(str(index + 1), f"tab({index})", show=False) for index in range(len(TABS))),
        bind("theme", "app.toggle_dark"),
        Binding("escape,q", "dismiss", show=False),
    ]

    def __init__(
        self, cache: CaseCache, view: View, agent: str, left_at: Bookmark | None = None
    ) -> None:
        super().__init__()
        self._cache, self._view = cache, view
        tab, agent, rival, example = left_at or (0, agent, "", None)
        self._chosen = Choices(tab, agent, rival, saved_minutes(cache.workspace), 0)
        self._compared: dict[tuple[str, str], Changes] = {}
        self._comparing: Job | None = None
        self._comparing_pair: tuple[str, str] | None = None
        self._insights: Insights | None = None
        self._reading: Job | None = None
        self._drawing: Job | None = None
        self._tabs, self._heading = Bar(id="tabs", gap=0), Bar(id="heading")
        self._pane, self._keys = ExamplePane(example), Bar(id="keys")

    @property
    def _workbench(self) -> WorkbenchContext:
        return cast(WorkbenchContext, self.app)

    @property
    def _agents(self) -> list[str]:
        return [row.agent for row in self._insights.analysis.board.rows] if self._insights else []

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._heading, self._pane, self._keys)

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, self._draw_heading)
        self._read()

    def on_resize(self) -> None:
        self._choose(width=self.size.width - 3)

    def on_unmount(self) -> None:
        _cancel(self._reading, self._drawing, self._comparing)

    def _read(self) -> None:
        def adopt(insights: Insights) -> None:
            self._insights, self._compared, self._comparing_pair = insights, {}, None
            agents, chosen = self._agents, self._chosen
            if chosen.agent not in agents:  # its runs were deleted meanwhile
                self.dismiss()
                return
            stays = chosen.rival in agents and chosen.rival != chosen.agent
            self._choose(rival=chosen.rival if stays else _first_rival(insights, chosen.agent))

        _cancel(self._reading)
        self._reading = self._workbench.jobs.start(
            "Reading the results",
            lambda: in_one_state(self._cache, lambda cache: gather_insights(cache, self._view)),
            adopt,
            quiet=True,
        )
        self._choose()

    def _choose(self, **changes: Any) -> None:
        chosen = self._chosen = self._chosen._replace(**changes)
        self._draw_tabs()
        self._draw_heading()
        self._draw_keys()
        if (insights := self._insights) is None:
            return

        pair = chosen.agent, chosen.rival
        shown = chosen._replace(changes=self._compared.get(pair))
        if chosen.tab == 0 and chosen.rival and pair not in self._compared:
            self._compare(pair, insights)

        def draw() -> Flow[Content]:
            yield Progress("")
            return styled_text.lines(*TABS[chosen.tab].draw(insights, shown))

        def drawn(text: Content) -> None:
            self._pane.show(text)
            self._draw_keys()

        _cancel(self._drawing)
        self._drawing = self._workbench.jobs.start("Comparing", draw, drawn, quiet=True)

    def _compare(self, pair: tuple[str, str], insights: Insights) -> None:
        """This reads both agents' findings, so the figures are drawn without waiting for it."""

        def read() -> Flow[Changes]:
            return in_one_state(
                self._cache, lambda own: read_changes(own, self._view, *pair, insights.mask)
            )

        def adopt(changes: Changes) -> None:
            self._compared[pair] = changes
            if self.is_attached:
                self._choose()

        if self._comparing_pair != pair:
            _cancel(self._comparing)
            self._comparing_pair = pair
            self._comparing = self._workbench.jobs.start("Comparing", read, adopt, quiet=True)

    @on(ExamplePane.Opened)
    def _open_example(self, event: ExamplePane.Opened) -> None:
        link, chosen, workbench = event.link, self._chosen, self._workbench
        self.dismiss(Bookmark(chosen.tab, chosen.agent, chosen.rival, link))
        workbench.compare(
            link.pr_key, RunKey(link.agent or chosen.agent, link.round), link.finding_id
        )
        workbench.say(
            styled_text.muted(
                f"{workbench.key_for('leaderboard')} and then {workbench.key_for('insights')} go "
                "back to the comparison."
            )
        )

    def _draw_tabs(self) -> None:
        parts = []
        for index, tab in enumerate(TABS):
            current = index == self._chosen.tab
            title = tab.short_title if self.size.width < 90 else tab.title
            label = Content.assemble(
                (f" {index + 1} ", styled_text.KEY if current else styled_text.MUTED),
                (title, "bold underline" if current else styled_text.MUTED),
                " ",
            )
            parts.append(
                Part(label.stylize_before("on $background" if current else ""), f"tab({index})")
            )
        self._tabs.show(parts)

    def _draw_heading(self) -> None:
        jobs = [
            job
            for job in self._workbench.jobs.running
            if not job.quiet or job in (self._reading, self._comparing)
        ]
        busy = [Part(styled_text.line(f"⟳ {job.progress}", "$text-secondary")) for job in jobs[-1:]]
        of_one_agent = "next_agent" in TABS[self._chosen.tab].keys
        named = styled_text.line(self._chosen.agent if of_one_agent else "", "bold")
        heading = self._insights.analysis.board.heading if self._insights else ""
        self._heading.show([Part(named), Part(styled_text.muted(heading))], busy)

    def _draw_keys(self) -> None:
        key = self._workbench.key_for
        names = [name for name in TABS[self._chosen.tab].keys if not name.startswith("previous")]
        parts = [hint(key(name), KEYS[name].label, name) for name in (*names, "write_report")]
        if self._pane.has_examples:
            parts[:0] = [hint(key("next_match"), "example"), hint(key("choose"), "code")]
        parts += [hint(key("next_pane"), "next", "turn(1)"), hint("esc", "back", "dismiss")]
        self._keys.show(parts, [hint(key("help"), "help", "help")])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _OF_ONE_TAB:
            return self._insights is not None and action in TABS[self._chosen.tab].keys
        return True

    def _ask(self, dialog: Dialog[Answer], then: Callable[[Answer], object]) -> None:
        if page := self._workbench.page:
            page.ask(dialog, then)

    def action_tab(self, index: int) -> None:
        self._choose(tab=index)

    def action_turn(self, step: int) -> None:
        self._choose(tab=(self._chosen.tab + step) % len(TABS))

    def action_next_agent(self, step: int = 1) -> None:
        before = self._chosen
        agent = _neighbour(self._agents, before.agent, step)
        self._choose(agent=agent, rival=before.agent if agent == before.rival else before.rival)

    def action_previous_agent(self) -> None:
        self.action_next_agent(-1)

    def action_next_rival(self, step: int = 1) -> None:
        if others := [agent for agent in self._agents if agent != self._chosen.agent]:
            self._choose(rival=_neighbour(others, self._chosen.rival, step))

    def action_previous_rival(self) -> None:
        self.action_next_rival(-1)

    def action_swap(self) -> None:
        if self._chosen.rival:
            self._choose(agent=self._chosen.rival, rival=self._chosen.agent)

    def action_minutes(self) -> None:
        def answered(texts: list[str]) -> None:
            minutes = typed_minutes(texts)
            save_minutes(self._cache.workspace, minutes)
            self._workbench.state.score_again()  # the leaderboard's choice rests on them too
            self._chosen = self._chosen._replace(minutes=minutes)
            self._read()

        self._ask(minutes_form(self._chosen.minutes), answered)

    def action_publish(self) -> None:
        assert self._insights is not None
        if self._cache.judge_only:
            raise RbtuiError(
                "This view ignores people's verdicts, and a published score heeds them.",
                f"Press {self._workbench.key_for('judge_only')} on the leaderboard first.",
            )
        workbench, agent, known = self._workbench, self._chosen.agent, self._insights.approvals
        score = score_to_approve(known, agent)
        approve = partial(publish_as_seen, self._cache, known, agent)

        def published(sentence: str) -> None:
            workbench.post_message(Notice(sentence))
            if self.is_attached:
                self._read()

        question = (
            f"Approve {agent}, with grounded F1 {score} on the whole of {known.board.set_name}, as "
            f"{self._cache.workspace.author}? It cannot be taken back."
        )
        self._ask(
            Confirm("Publish", question),
            lambda _: workbench.jobs.start("Publishing", approve, published),
        )

    def action_write_report(self) -> None:
        """On the first tab, a report takes the pair on show."""
        chosen = self._chosen
        pair = (chosen.agent, chosen.rival) if chosen.tab == 0 and chosen.rival else None
        ask_what_to_write(self._workbench, self._cache, self._view, pair)

    def action_help(self) -> None:
        key = self._workbench.key_for
        names = (*TABS[self._chosen.tab].keys, "write_report")
        moving = [
            (f"{key('next_pane')} {key('left')} {key('right')}", "Go to another tab"),
            (f"{key('down')} {key('up')}", "Scroll"),
            (f"{key('next_match')} {key('previous_match')}", "Select the next or previous example"),
            (key("choose"), "Open it in the code"),
            ("esc q", "Go back to the leaderboard"),
        ]
        listed = {"This tab": [(key(name), KEYS[name].help) for name in names], "Moving": moving}
        self.app.push_screen(Help("deciding", _ABOUT, listed))


def _first_rival(insights: Insights, agent: str) -> str:
    """Its version before, or another of its versions, or the best of the rest."""
    versions = [one.row.agent for one in insights.histories[split_agent(agent)[0]].attempts]
    ranked = [row.agent for row in insights.analysis.board.rows]
    earlier = reversed(versions[: versions.index(agent)])
    return next((one for one in (*earlier, *versions, *ranked) if one != agent), "")


def _cancel(*jobs: Job | None) -> None:
    for job in filter(None, jobs):
        job.cancelling = True


def _neighbour(agents: list[str], current: str, step: int) -> str:
    return agents[(agents.index(current) + step) % len(agents)]
