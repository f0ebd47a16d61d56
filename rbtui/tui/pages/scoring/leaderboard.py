"""The leaderboard: the answer, then a short table, with every figure one key away."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.progress import Flow
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.core.scoring.outcomes import Slice
from rbtui.flows.analysis.choice import MINUTES, basis_of
from rbtui.flows.analysis.combinations import save_budget
from rbtui.flows.analysis.conclusion import Conclusion
from rbtui.flows.analysis.short_table import CAUGHT_COLUMN, short_table
from rbtui.flows.prs.samples import DISCLAIMER
from rbtui.flows.scoring.explain import PENDING_COLUMN, read_behind
from rbtui.flows.scoring.results import Leaderboard, View, save_minutes
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.tui.keys import bindings
from rbtui.tui.pages.analysis.bookmark import Bookmark
from rbtui.tui.pages.analysis.minutes_form import minutes_form, typed_minutes
from rbtui.tui.pages.scoring.answer import (
    Concluded,
    Uncertainty,
    answer_text,
    headline,
    work_out_conclusion,
    work_out_uncertainty,
)
from rbtui.tui.pages.scoring.behind import FindingsBehind
from rbtui.tui.pages.scoring.charts import Charts
from rbtui.tui.pages.scoring.short_columns import short_columns
from rbtui.tui.pages.scoring.view_page import ViewPage, after
from rbtui.tui.render import styled_text
from rbtui.tui.render.legend import explained
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.scores import explanation, full_legend, score_columns
from rbtui.tui.widgets.table import Table

_LEAST_CHART_HEIGHT, _MOST_CHART_HEIGHT = 9, 26
_BARS = 4  # the tabs, the heading, the status line and the keys
# The short table's own columns, and the leaderboard's column that each ranks by.
_RANKS_BY = {MINUTES: View().rank_by, CAUGHT_COLUMN: "grounded_recall"}


class LeaderboardPage(ViewPage):
    ABOUT = (
        "Which reviewer to take, and the few figures behind that. `{all_figures}` shows every "
        "figure: each agent's mean over its rounds. Grounded metrics use only the golden set; "
        "augmented ones also count what matched nothing. A range holds every outcome of what is "
        "pending, and ranks by its worse end. `{choose}` lists the findings behind a cell."
    )
    SHOWS_WARNINGS = True
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "all_figures combine insights vulnerabilities charts rank_by",
        "filter set filter_severity filter_category beta average judge judge_only shared minutes",
    )

    def __init__(self) -> None:
        super().__init__()
        self._bookmarks: dict[str, Bookmark | None] = {}  # where each row's comparison was left
        self._table: Table[ScoreRow] = Table(
            id="scores", identity=lambda r: r.agent, text=lambda r: r.agent, frozen=2
        )
        self._answer, self._legend = TextPane(id="answer"), TextPane(id="legend")
        self._why, self._notes = TextPane(id="why"), TextPane(id="notes")
        self._why.can_focus = self._legend.can_focus = False
        self._charts = Charts()
        self._full = self._zoomed = self._moved_cursor = False
        self._concluded: Concluded | None = None
        self._uncertainty: Uncertainty | None = None
        self._working: tuple[Leaderboard, Job] | None = None
        self._table_of: tuple[object, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.choices, self._answer, self._table, self._legend, self._why)
        yield from (self._charts, self._notes)

    def nothing_to_show(self) -> str:
        if self.state.board is None:
            key = self.workbench.key_for("triage")
            return (
                f"No PR here belongs to a set, so there is nothing to rank.\n\n`{key}` shows the "
                "triage queue."
            )
        return ""

    @property
    def _conclusion(self) -> Conclusion | None:
        """None while that of the board on show is being worked out."""
        known = self._concluded
        return known.conclusion if known and known.drawn.board is self.board else None

    @property
    def _known(self) -> Uncertainty | None:
        known = self._uncertainty
        return known if known and known.drawn.board is self.board else None

    @property
    def _table_waits(self) -> bool:
        """The short table's order and columns come with the sentences, so it changes only once."""
        shows_short = bool(self._table.items) and self._table.row_height == 1 and not self._full
        return shows_short and bool(self._concluded and self.board.rows and not self._conclusion)

    def draw(self) -> None:
        board = self.board
        self.draw_choices(board)
        self._draw_answer()
        if not self._table_waits:
            self._draw_table(board)
        self._draw_notes(board)
        self._draw_selection()
        if self.focused is None:
            self.set_focus(self._charts.heat if self._zoomed else self._table)
        if board.rows and not self._conclusion:
            self._work_out(board)
        elif board.rows and not self._known:
            self.workbench.after_the_frame(partial(self._work_out, board))

    def _work_out(self, board: Leaderboard) -> None:
        """The sentences first, and then the intervals and estimates of every column."""
        if board is not self.state.board:
            return
        if self._working:
            if self._working[0] is board:
                return
            self._working[1].cancelling = True
        flow: Callable[[], Flow[Any]] = partial(work_out_conclusion, board)
        if self._conclusion and self._concluded:
            flow = partial(work_out_uncertainty, self._concluded.drawn)
        job = self.workbench.jobs.start("Intervals", flow, self._worked_out, quiet=True)
        self._working = board, job

    def _worked_out(self, result: Concluded | Uncertainty) -> None:
        if not self._working or result.drawn.board is not self._working[0]:
            return
        self._working = None
        if isinstance(result, Concluded):
            self._concluded = result
        else:
            self._uncertainty = result
        self.workbench.redraw()

    def _draw_answer(self) -> None:
        if not self.board.rows:
            text = styled_text.BLANK
        elif self._concluded is None:
            text = styled_text.muted("Weighing the reviewers…")
        else:
            last, short = self._concluded.conclusion, self.size.height < 32
            if self._full and short:
                text = headline(last)
            else:
                text = answer_text(last, self.workbench, flowing=short)
            if not self._conclusion:  # the old words hold the table still until the new ones come
                text = Content.styled(text.plain, styled_text.FAINT)
        self._answer.show(text)

    def _draw_table(self, board: Leaderboard) -> None:
        table, known, width = self._table, self._known, self.size.width
        # By identity, since a board's arrays cannot be compared. Holding them keeps the ids theirs.
        sources = board, known if self._full else self._conclusion
        if self._table_of[1:] == (shown := (*map(id, sources), self._full, width)):
            return
        self._table_of, table.row_height = (sources, *shown), 1 + self._full
        if not board.rows:
            guide = self.workbench.key_for("guide")
            empty = f"No agent has reviewed this set. Press {guide} to run one, or to import its "
            table.show([], [], f"{empty}findings.")
            legend = []
        elif self._full:
            tied = {r.agent for r in board.rows if known and known.drawn.tied_with_above(r.agent)}
            estimates = known.estimates if known else {}
            table.show(score_columns(board, tied, estimates, width), board.rows)
            legend = full_legend(board, tied, estimates)
        else:
            short = short_table(board, self._conclusion)
            table.show(short_columns(short), [standing.row for standing in short.standings])
            legend = short.legend
        if not self._moved_cursor:
            table.move_to(0)
        self._legend.show(styled_text.joined(*starmap(explained, legend)))

    def _draw_notes(self, board: Leaderboard) -> None:
        # The note on grounded precision is about a column that the short table does not have.
        texts = [w for w in board.warnings if self._full or w != board.by_construction_note]
        if self._full and self._known and self._known.why_not_covered:
            texts.insert(0, self._known.why_not_covered)
        notes = [
            styled_text.line("!", "bold $text-warning").pad_right(1)
            + styled_text.prose(text, styled_text.MUTED)
            for text in [*texts, *([DISCLAIMER] if board.has_samples else [])]
        ]
        self._notes.show(styled_text.lines(*notes))

    def _share_height(self) -> None:
        """Each pane takes what its text needs, in the order of what matters most."""
        width, table, tall = self.size.width, self._table, self.size.height >= 32
        left = self.size.height - _BARS

        def needs(pane: TextPane, width: int = width) -> int:
            return pane.rows_at(width) if pane.text else 0

        def take(wanted: int, least: int = 1) -> int:
            nonlocal left
            given = min(wanted, left) if left >= least else 0
            left -= given
            return given

        rows = table.header_height + table.row_height * len(table.items) if table.items else 3
        notes, why = needs(self._notes), max(needs(self._why), 2 + self.narrow) + 1
        answer = scores = legend = told = noted = 0
        if self._zoomed:
            charts = take(left)
        else:
            scores = take(min(rows, table.header_height + 3 * table.row_height))
            answer = take(needs(self._answer, min(width, 132)))
            take(2 * (tall and answer > 0))  # its margins
            legend, noted = take(needs(self._legend)), take(min(notes, 2))
            told = take(why, why) if self._full and table.items else 0
            scores += take(rows - scores)
            told = told or (take(why, why) if table.items else 0)
            noted += take(notes - noted)
            charts = take(_MOST_CHART_HEIGHT, _LEAST_CHART_HEIGHT) if table.items else 0
        panes = self._answer, table, self._legend, self._why, self._charts, self._notes
        for pane, height in zip(panes, (answer, scores, legend, told, charts, noted), strict=True):
            pane.display, pane.styles.height = height > 0, height
        # Only what does not fit needs the keys, to scroll.
        self._answer.can_focus = answer < needs(self._answer, min(width, 132))
        self._notes.can_focus = noted < notes

    def _draw_selection(self) -> None:
        if (row := self._table.current) and not self._table_waits:
            name, known = self._column, self._known
            interval = known.drawn.of(row.agent, name) if known and name in COLUMNS else None
            estimate = known.estimates.get(row.agent, {}).get(name) if known else None
            self._why.show(explanation(self.board, row, name, interval, estimate))
            self.workbench.after_the_frame(self._draw_charts)
        self._share_height()

    def _draw_charts(self) -> None:
        board, row = self.state.board, self._table.current
        if board and self._charts.display and row and any(row is own for own in board.rows):
            self._charts.show(self.state.cache, board, row)

    @property
    def _column(self) -> str:
        """The figure under the cursor, whether that is on the figure or on its estimate."""
        return self._table.column_key.removesuffix("~")

    def key_label(self, name: str) -> str | None:
        board = self.state.board if self.state.ready else None
        if name == "vulnerabilities":  # the key works anyway, but the footer has little room
            return None if board and board.has_vulnerabilities else ""
        if name == "all_figures" and self._full:
            return "short table"
        if name == "next_pane":
            return "pane" if len(self.focus_chain) > 1 else ""
        return {"choose": "why", "quit": "quit"}.get(name)

    def applies(self, action: str) -> bool:
        of_rows = ("insights", "rank_by", "charts", "all_figures", "combine")
        return action not in of_rows or self._table.current is not None

    def action_all_figures(self) -> None:
        self._full, self._zoomed = not self._full, False
        self._point_at_ranking()
        self.redraw()
        self.set_focus(self._table)

    def _point_at_ranking(self) -> None:
        by_minutes = not self._full and basis_of(self.board).by_minutes
        self._table.column_key = MINUTES if by_minutes else self.state.view.rank_by

    def action_combine(self) -> None:
        from rbtui.tui.pages.scoring.combine import CombineDialog

        def keep(budget: float) -> None:
            save_budget(self.state.workspace, budget)
            said = f"The budget is {budget:g} findings per PR"
            self.workbench.say(styled_text.done(said))

        self.ask(CombineDialog(self.state.cache, self.board), keep)

    def action_minutes(self) -> None:
        def answered(texts: list[str]) -> None:
            save_minutes(self.state.workspace, typed_minutes(texts))
            self.change()

        self.ask(minutes_form(self.board.minutes), answered)

    @on(Table.HeaderClicked, "#scores")
    def _header_clicked(self) -> None:
        if (name := _RANKS_BY.get(self._column, self._column)) in COLUMNS:
            self._rank_by(name)

    def action_rank_by(self) -> None:
        name, current = _RANKS_BY.get(self._column, self._column), self.state.view.rank_by
        self._rank_by(after(COLUMNS, current) if name in (current, PENDING_COLUMN) else name)

    def _rank_by(self, name: str) -> None:
        self._table.column_key = name
        self.change(rank_by=name)

    def action_charts(self) -> None:
        self._zoomed = not self._zoomed
        self._draw_selection()
        self.set_focus(self._charts.heat if self._zoomed else self._table)

    def action_escape(self) -> None:
        if self._zoomed:
            self.action_charts()
        super().action_escape()

    def action_insights(self) -> None:
        from rbtui.tui.pages.analysis.screen import InsightsScreen

        if row := self._table.current:
            agent, left_at = row.agent, self._bookmarks.pop(row.agent, None)
            self.app.push_screen(
                InsightsScreen(self.state.cache, self.state.view, agent, left_at),
                lambda mark: self._bookmarks.update({agent: mark}),
            )

    def action_vulnerabilities(self) -> None:
        from rbtui.tui.pages.analysis.vulnerabilities import show_vulnerabilities

        show_vulnerabilities(self.app)

    @on(Table.Moved, "#scores")
    def _moved(self) -> None:
        self._moved_cursor = True
        self._draw_selection()

    @on(Table.Chosen, "#scores")
    def _cell_chosen(self) -> None:
        behind = _RANKS_BY | {MINUTES: "findings_per_pr"}
        self._list_behind(behind.get(self._column, self._column), self.state.view.slice)

    @on(Table.Chosen, "#heat")
    def _heat_chosen(self) -> None:
        heat = self._charts.heat
        self._list_behind("grounded_recall", Slice((heat.column_key,), (heat.current or "",)))

    def _list_behind(self, name: str, within: Slice) -> None:
        board, cache, row = self.board, self.state.cache, self._table.current
        if row is None:
            return

        title = "Pending" if name == PENDING_COLUMN else columns.title(name, board.view.beta)
        dialog = FindingsBehind(
            " · ".join([row.agent, title, *within.severities, *within.categories])
        )
        self.ask(
            dialog, lambda item: self.workbench.compare(item.pr.key, item.run, item.finding.id)
        )
        read = partial(read_behind, cache, board, row.agent, name, within)
        self.workbench.jobs.start("Reading findings", read, dialog.fill, quiet=True)
