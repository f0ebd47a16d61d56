"""The leaderboard."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content

from rbtui.core.labels import CATEGORIES, CONTEXTS, SCOPES, SEVERITIES, UNCLASSIFIED
from rbtui.core.prs.sizes import SIZES
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.text import counted
from rbtui.flows.prs.samples import DISCLAIMER
from rbtui.flows.scoring.explain import PENDING_COLUMN, read_behind, recall_by_kind
from rbtui.flows.scoring.intervals import Intervals, draw_intervals
from rbtui.flows.scoring.results import Leaderboard, View
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.workspace import choose_set
from rbtui.tui.keys import bindings
from rbtui.tui.pages.page import Page
from rbtui.tui.pages.scoring.behind import FindingsBehind
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.dialogs import Choice, Picker, choices
from rbtui.tui.widgets.heat_map import HeatMap
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.plot import Plot, Point
from rbtui.tui.widgets.scores import explanation, score_columns
from rbtui.tui.widgets.table import Table

_BETAS = (1.0, 2.0, 4.0, 0.25, 0.5)
_ALL = "all"
_LEAST_CHART_HEIGHT = 8


def _after(values: tuple[Any, ...], current: object) -> Any:
    return values[(values.index(current) + 1) % len(values)] if current in values else values[0]


class LeaderboardPage(Page):
    ABOUT = (
        "Each agent's mean over its rounds, with ± the spread between them. Grounded metrics use "
        "only the golden set; augmented ones also count what matched nothing. A range holds every "
        "outcome of what is pending, and ranks by its worse end. ≈ marks an agent that is too "
        "close to call against the one above. Enter lists the findings behind a cell."
    )
    SHOWS_WARNINGS = True
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "rank_by vulnerabilities insights charts filter judge",
        "set filter_severity filter_category beta average judge_only shared",
    )

    def __init__(self) -> None:
        super().__init__()
        self._choices = Bar(id="heading")
        self._table: Table[ScoreRow] = Table(
            id="scores", identity=lambda r: r.agent, text=lambda r: r.agent, row_height=2, frozen=2
        )
        self._table.column_key = View().rank_by
        self._why, self._notes = TextPane(id="why"), TextPane(id="notes")
        self._why.can_focus = False
        self._plot = Plot(id="plot")
        self._heat = HeatMap(id="heat")
        self._intervals: Intervals | None = None
        self._estimating = False
        self._heat_of: object = None
        self._table_of: object = None

    def body(self) -> ComposeResult:
        yield self._choices
        yield self._table
        yield self._why
        with Horizontal(id="charts"):
            yield self._plot
            yield self._heat
        yield self._notes

    @property
    def _board(self) -> Leaderboard:
        assert self.state.board is not None
        return self.state.board

    def nothing_to_show(self) -> str:
        if self.state.board is None:
            key = self.workbench.key_for("triage")
            return (
                f"No PR here belongs to a set, so there is nothing to rank.\n\n`{key}` shows the "
                "triage queue."
            )
        return ""

    def draw(self) -> None:
        board, known = self._board, self._known_intervals()
        self._draw_choices(board)
        tied = {row.agent for row in board.rows if known and known.tied_with_above(row.agent)}
        empty = (
            "No agent has reviewed this set. "
            f"Press {self.workbench.key_for('guide')} to run one, "
            "or to import its findings."
        )
        if self._table.items is not board.rows or self._table_of != (tied, self.size.width):
            self._table_of = tied, self.size.width
            table = score_columns(board, tied, self.size.width) if board.rows else []
            self._table.show(table, board.rows, empty)
        notes = [
            styled_text.line("!", "bold $text-warning").pad_right(1)
            + styled_text.prose(text, styled_text.MUTED)
            for text in [*board.warnings, *([DISCLAIMER] if _has_samples(board) else [])]
        ]
        self._notes.show(styled_text.lines(*notes))
        self._share_height(
            board, sum(-(-note.cell_length // max(20, self.size.width - 6)) for note in notes)
        )
        self._draw_selection()
        if not known and not self._estimating and board.rows:
            self._estimating = True
            estimate = partial(draw_intervals, board)
            start = partial(
                self.workbench.jobs.start, "Intervals", estimate, self._estimated, quiet=True
            )
            self.workbench.after_the_frame(start)

    def _known_intervals(self) -> Intervals | None:
        return self._intervals if self._intervals and self._intervals.board is self._board else None

    def _estimated(self, drawn: Intervals) -> None:
        self._intervals, self._estimating = drawn, False
        self.workbench.redraw()

    def _share_height(self, board: Leaderboard, note_lines: int) -> None:
        """The table comes first; the charts take what is left, if that is enough to read them."""
        wanted = 3 + 2 * max(1, len(board.rows))
        spare = self.size.height - 4 - self._why.outer_size.height - wanted
        notes = min(note_lines, 2 if self.size.height < 32 else 5)
        if crowded := spare - notes < _LEAST_CHART_HEIGHT:
            notes = max(notes, min(note_lines, spare))
        self._notes.styles.height = notes
        self._notes.display = bool(notes)
        self._table.styles.height = "1fr" if crowded else wanted
        self.set_class(crowded, "-crowded")

    def _draw_choices(self, board: Leaderboard) -> None:
        view = board.view

        def choice(name: str, label: str, value: str, changed: bool) -> Part:
            shown = styled_text.line(value, "bold $text-accent" if changed else "bold")
            named = None if self.narrow and changed and label != "β" else styled_text.muted(label)
            return Part(
                styled_text.joined(
                    styled_text.line(self.workbench.key_for(name), styled_text.KEY),
                    named,
                    shown,
                    gap=" ",
                ),
                name,
            )

        within = view.slice
        more = [*within.scopes, *within.contexts, *view.languages, *view.sizes]
        parts = [
            choice("set", "set", board.set_name, False),
            choice(
                "filter_severity",
                "severity",
                ", ".join(within.severities) or _ALL,
                bool(within.severities),
            ),
            choice(
                "filter_category",
                "category",
                ", ".join(within.categories) or _ALL,
                bool(within.categories),
            ),
            choice("beta", "β", f"{view.beta:g}", view.beta != 1),
            choice("average", "", "micro" if view.micro else "macro", view.micro),
            *([choice("filter", "only", ", ".join(more), True)] if more else []),
            *([choice("shared", "", "shared PRs", True)] if view.shared_only else []),
        ]
        size = (
            f"{counted(len(board.prs), 'PR')} · "
            f"{counted(board.golden_tp_count, 'true golden finding')}"
        )
        self._choices.show(parts, [Part(styled_text.muted(size))] if self.size.width >= 120 else [])

    def _draw_selection(self) -> None:
        board, row, name = self._board, self._table.current, self._table.column_key
        self.set_class(row is None, "-no-rows")
        if row is None:
            return
        known = self._known_intervals()
        interval = known.of(row.agent, name) if known and name != PENDING_COLUMN else None
        self._why.show(explanation(board, row, name, interval))
        self.workbench.after_the_frame(self._draw_charts)

    def _draw_charts(self) -> None:
        board, row = self.state.board, self._table.current
        if board is None or row is None:
            return
        self._heat.entitle(f"What {row.agent} catches, over all rounds")
        # It depends on neither the slice nor the ranking, only on the agent and the PRs' data.
        if self._heat_of != (heat_of := (row.agent, board.prs)):
            self._heat_of = heat_of
            self._heat.show_cells(recall_by_kind(self.state.cache, board, row))
        family = "augmented" if board.view.rank_by.startswith("augmented") else "grounded"
        by_hit_rate = family == "grounded" and board.precision_by_construction
        up = "hit_rate" if by_hit_rate else f"{family}_precision"
        points = []
        for other in board.rows:
            recall, precision = other.metrics[f"{family}_recall"], other.metrics[up]
            if recall.low is not None and precision.low is not None:
                points.append(
                    Point(
                        other.title,
                        recall.low,
                        precision.low,
                        recall.pending or precision.pending,
                        other is row,
                    )
                )
        lines = "" if by_hit_rate or self.narrow else f"lines of equal F{board.view.beta:g}"
        self._plot.entitle(f"{columns.title(up)} against recall", lines)
        self._plot.show(points, None if by_hit_rate else board.view.beta)

    def key_label(self, name: str) -> str | None:
        if name == "vulnerabilities":  # the key works anyway, but the footer has little room
            state = self.state
            return None if state.ready and state.board and state.board.has_vulnerabilities else ""
        return {"choose": "why", "next_pane": "pane", "quit": "quit"}.get(name)

    def applies(self, action: str) -> bool:
        return action not in ("insights", "rank_by", "charts") or self._table.current is not None

    def _change(self, **changes: Any) -> None:
        """The choice shows at once, however large the workspace, and the ranking a frame later."""
        board = self.state.board  # None if the last set went while a dialog was open
        self.state.view = view = replace(self.state.view, **changes)
        if board:
            self._draw_choices(replace(board, view=view))
        self.workbench.after_the_frame(self.redraw)

    def _filter(self, **changes: Any) -> None:
        self._change(slice=replace(self.state.view.slice, **changes))

    def action_set(self) -> None:
        def chosen(name: str) -> None:
            choose_set(list(self.state.sets), name, None)  # it may have gone meanwhile
            self.workbench.place.pr_key = None
            self._change(set_name=name)

        self.ask(
            Picker(
                "Set of PRs",
                choices(*self.state.sets),
                self._board.set_name,
            ),
            chosen,
        )

    def action_filter_severity(self) -> None:
        self._filter(
            severities=_after(((), *((s,) for s in SEVERITIES)), self.state.view.slice.severities)
        )

    def action_filter_category(self) -> None:
        current = next(iter(self.state.view.slice.categories), _ALL)
        picker = Picker("Category", choices(_ALL, *CATEGORIES, UNCLASSIFIED), current)
        self.ask(picker, lambda name: self._filter(categories=() if name == _ALL else (name,)))

    def action_filter(self) -> None:
        state, view = self.state, self.state.view
        plain = replace(
            view, languages=(), sizes=(), slice=replace(view.slice, scopes=(), contexts=())
        )
        languages = sorted({state.cache.summary(key).pr.language for key in state.pr_keys} - {""})
        views = [("", "everything", plain)]
        views += [("language", name, replace(plain, languages=(name,))) for name in languages]
        views += [("size", name, replace(plain, sizes=(name,))) for name in SIZES]
        views += [
            ("scope", name, replace(plain, slice=replace(plain.slice, scopes=(name,))))
            for name in SCOPES
        ]
        views += [
            ("context", name, replace(plain, slice=replace(plain.slice, contexts=(name,))))
            for name in CONTEXTS
        ]
        options = [
            Choice(to, Content.styled(f"{kind:<9}", styled_text.MUTED) + styled_text.line(name))
            for kind, name, to in views
        ]
        self.ask(
            Picker("Score only", options, view),
            lambda to: self._change(languages=to.languages, sizes=to.sizes, slice=to.slice),
        )

    def action_beta(self) -> None:
        self._change(beta=_after(_BETAS, self.state.view.beta))

    def action_average(self) -> None:
        self._change(micro=not self.state.view.micro)

    def action_shared(self) -> None:
        self._change(shared_only=not self.state.view.shared_only)

    @on(Table.HeaderClicked, "#scores")
    def _header_clicked(self) -> None:
        if self._table.column_key in COLUMNS:
            self._change(rank_by=self._table.column_key)

    def action_rank_by(self) -> None:
        name, current = self._table.column_key, self.state.view.rank_by
        self._table.column_key = (
            _after(COLUMNS, current) if name in (current, PENDING_COLUMN) else name
        )
        self._change(rank_by=self._table.column_key)

    def action_judge(self) -> None:
        def chosen(name: str) -> None:
            self.state.judge = name
            self.workbench.reload()

        options = []
        for name, has_judged in self.state.judges().items():
            remark = None if has_judged else styled_text.muted("has judged nothing here")
            options.append(Choice(name, styled_text.joined(styled_text.line(name), remark)))
        self.ask(Picker("Show the judgments of", options, self._board.judge.name), chosen)

    def action_judge_only(self) -> None:
        self.state.judge_only = not self.state.judge_only
        self.workbench.reload()

    def action_charts(self) -> None:
        self.toggle_class("-charts")
        self.set_focus(self._heat if self.has_class("-charts") else self._table)

    def action_escape(self) -> None:
        if self.has_class("-charts"):
            self.action_charts()
        super().action_escape()

    def action_insights(self) -> None:
        from rbtui.tui.pages.analysis.screen import InsightsScreen

        if row := self._table.current:
            self.app.push_screen(InsightsScreen(self.state.cache, self.state.view, row.agent))

    def action_vulnerabilities(self) -> None:
        from rbtui.tui.pages.analysis.vulnerabilities import show_vulnerabilities

        show_vulnerabilities(self.app)

    @on(Table.Moved, "#scores")
    def _moved(self) -> None:
        self._draw_selection()

    @on(Table.Chosen, "#scores")
    def _cell_chosen(self) -> None:
        self._list_behind(self._table.column_key, self.state.view.slice)

    @on(Table.Chosen, "#heat")
    def _heat_chosen(self) -> None:
        self._list_behind(
            "grounded_recall", Slice((self._heat.column_key,), (self._heat.current or "",))
        )

    def _list_behind(self, name: str, within: Slice) -> None:
        board, cache, row = self._board, self.state.cache, self._table.current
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


def _has_samples(board: Leaderboard) -> bool:
    return any(r.details.get("sample") for s in board.prs[:1] for r in s.reviews.values())
