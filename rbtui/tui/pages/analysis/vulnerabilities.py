"""The grid of vulnerability by reviewer, over the leaderboard."""

from functools import partial
from typing import Any, ClassVar, cast

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from rbtui.core.analysis.cells import RESULT_BADGES
from rbtui.core.analysis.sections import ListItem, Section
from rbtui.core.errors import RbtuiError
from rbtui.flows.analysis.vulnerabilities.grid import Vulnerability, VulnerabilityGrid, read_grid
from rbtui.flows.analysis.vulnerabilities.tables import answer, caught_by, recall_sections
from rbtui.flows.reports.insights import in_one_state
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.keys import KEYS, bind, bindings
from rbtui.tui.page_registry import tabs
from rbtui.tui.pages.analysis.drawing import draw_sections
from rbtui.tui.pages.analysis.grid_drawing import (
    facts_of,
    grid_columns,
    key_to_numbers,
    legend,
    what_it_said,
)
from rbtui.tui.pages.analysis.writing import ask_what_to_write
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.help import Help
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Table

_TICK_SECONDS = 0.25
_ABOUT = (
    "A row for each true golden finding, and a column for each reviewer, under the leaderboard's "
    "set, judge and filters. Under the grid stands what the reviewer said. A replay is a made PR "
    "that adds the faulty code as it stood just before its fix."
)


def show_vulnerabilities(app: App[Any]) -> None:
    """Open the grid from any page, once no dialog is open. It waits for a reading under way."""
    cast(WorkbenchContext, app).action_page("leaderboard")
    if not isinstance(app.screen, VulnerabilityScreen):
        app.push_screen(VulnerabilityScreen())


class VulnerabilityScreen(ModalScreen[None]):
    """It stays open under the Compare page, so that the leaderboard's key leads back to it."""

    DEFAULT_CSS = """
    VulnerabilityScreen { background: $background; }
    VulnerabilityScreen #heading, VulnerabilityScreen #keys { background: $panel; }
    VulnerabilityScreen #answer { height: 1; }
    VulnerabilityScreen #grid, VulnerabilityScreen #recall { height: 1fr; }
    VulnerabilityScreen #said { height: 28%; }
    VulnerabilityScreen #grid, VulnerabilityScreen #said, VulnerabilityScreen #recall {
        border-top: solid $foreground 18%; border-title-color: $foreground 70%;
    }
    VulnerabilityScreen #recall, VulnerabilityScreen.-recall #grid,
    VulnerabilityScreen.-recall #said { display: none; }
    VulnerabilityScreen.-recall #recall { display: block; }
    """
    AUTO_FOCUS = "#grid"
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings("write_report help"),
        *(bind(name, "turn") for name in ("next_pane", "previous_pane")),
        *(bind(tab.id, f"leave_for('{tab.id}')") for tab in tabs()),
        bind("vulnerabilities", "dismiss"),
        bind("theme", "app.toggle_dark"),
        Binding("escape,q", "dismiss", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._keys = Bar(id="heading"), Bar(id="keys")
        self._answer, self._said = TextPane(id="answer"), TextPane(id="said")
        self._recall = TextPane(id="recall")
        self._table: Table[Vulnerability] = Table(
            id="grid", identity=lambda row: row.finding.id, frozen=2
        )
        self._answer.can_focus = self._said.can_focus = False
        self._grid: VulnerabilityGrid | None = None
        self._reading: Job | None = None
        self._read_for: object = None

    @property
    def _workbench(self) -> WorkbenchContext:
        return cast(WorkbenchContext, self.app)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._answer, self._table, self._said, self._recall, self._keys)

    def on_mount(self) -> None:
        self._answer.show(styled_text.muted("Reading the results…"))
        self._draw_keys()
        self.set_interval(_TICK_SECONDS, self._follow)

    def on_screen_resume(self) -> None:
        self._follow()

    def on_resize(self) -> None:
        self._draw()

    def on_unmount(self) -> None:
        if self._reading:
            self._reading.cancelling = True

    def _follow(self) -> None:
        """Reads again whenever the leaderboard has changed, as after a verdict or a run."""
        workbench, state = self._workbench, self._workbench.state
        if not self.is_current or not state.ready or workbench.reloading:
            return
        with workbench.reporting():
            if state.board is None:
                self._answer.show(styled_text.line("There is no set of PRs yet."))
            elif state.board is not self._read_for:
                self.on_unmount()
                self._read_for, read = state.board, partial(read_grid, view=state.view)
                flow = partial(in_one_state, state.cache, read)
                self._reading = workbench.jobs.start(
                    "Reading the grid", flow, self._adopt, quiet=True
                )

    def _adopt(self, grid: VulnerabilityGrid) -> None:
        self._grid = grid
        self._draw()

    def _draw(self) -> None:
        if (grid := self._grid) is None:
            return
        width = self.size.width
        self._heading.show(
            [
                Part(styled_text.line(grid.title, "bold $text-accent")),
                Part(styled_text.muted(grid.board.heading.replace(" · macro", ""))),
            ]
        )
        columns, numbered = grid_columns(grid, width - 3)
        opening = [styled_text.line(answer(grid), "bold")]
        if numbered:
            opening.append(key_to_numbers(grid))
        wrapped = [line for text in opening for line in text.wrap(max(1, width - 2))]
        self._answer.show(styled_text.lines(*wrapped))
        self._answer.styles.height = len(wrapped)
        self._table.border_title = legend(grid)
        self._table.show(columns, grid.rows, " ".join(grid.board.warnings))
        sections = recall_sections(grid)
        if grid.board.warnings:
            sections.append(Section("Bear in mind", items=list(map(ListItem, grid.board.warnings))))
        self._recall.show(styled_text.lines(*draw_sections(sections, width - 3)))
        self._moved()

    def _draw_keys(self) -> None:
        key, on_recall = self._workbench.key_for, self.has_class("-recall")
        parts = [] if on_recall else [hint(key("choose"), "code", "focused.choose")]
        parts += [
            hint(key("next_pane"), "grid" if on_recall else "recall by family", "turn"),
            hint(key("write_report"), KEYS["write_report"].label, "write_report"),
            hint("esc", "leaderboard", "dismiss"),
        ]
        self._keys.show(parts, [hint(key("help"), "help", "help")])

    @on(Table.Moved)
    def _moved(self) -> None:
        grid, row, agent = self._grid, self._table.current, self._table.column_key
        if grid is None or row is None:
            self._said.entitle("")
            self._said.show(styled_text.BLANK)
            return
        cell = row.cells.get(agent)
        position = f"{self._table.row + 1}/{len(grid.rows)}"
        total = f"{grid.agents[agent]} caught {caught_by(grid, agent)}" if cell else ""
        self._said.entitle(row.name, position, total)
        said = what_it_said(grid.agents[agent], cell) if cell else ()
        self._said.show(
            styled_text.lines(styled_text.line(row.title, "bold"), facts_of(row), *said)
        )

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if row := self._table.current:
            workbench, cell = self._workbench, row.cells.get(self._table.column_key)
            shown = cell.telling_round if cell else None
            with workbench.reporting():
                if shown and shown.result == "not_reviewed" and not shown.failure:
                    raise RbtuiError(
                        f"{shown.run.agent} has not reviewed this PR.",
                        "Run it, or choose another reviewer's cell to see the code.",
                    )
                workbench.compare(row.pr.key, shown.run if shown else None, row.finding.id)
                back = f"{workbench.key_for('leaderboard')} goes back to the grid."
                workbench.say(styled_text.muted(back))

    def action_leave_for(self, page: str) -> None:
        self.dismiss()
        self._workbench.action_page(page)

    def action_turn(self) -> None:
        self.toggle_class("-recall")
        self.set_focus(self._recall if self.has_class("-recall") else self._table)
        self._draw_keys()

    def action_write_report(self) -> None:
        if self._grid:
            state = self._workbench.state
            ask_what_to_write(self._workbench, state.cache, state.view)

    def action_help(self) -> None:
        key = self._workbench.key_for
        listed = {
            "This screen": [
                (key("choose"), "Open the code, beside what the reviewer said"),
                (key("next_pane"), "Switch to recall by CWE family, severity and route"),
                (key("write_report"), KEYS["write_report"].help),
                ("esc q", "Go back to the leaderboard"),
            ],
            "Cells": [(badge.glyph, badge.meaning) for badge in RESULT_BADGES.values()],
        }
        self.app.push_screen(Help("vulnerabilities", _ABOUT, listed))
