"""The pull requests, in the order of how much the reviewers differ on them."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.analysis.sections import listed
from rbtui.core.labels import severity_order
from rbtui.core.prs.names import shown_title, with_replay_mark
from rbtui.core.records import Finding, RunKey
from rbtui.core.text import counted, message_line
from rbtui.flows.scoring.case_cache import CaseSummary
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.differences import LEADERS, Differences, Sides, differences
from rbtui.tui.keys import bindings
from rbtui.tui.pages.page import Page
from rbtui.tui.pages.triage.matrix import Matrix, best_run
from rbtui.tui.render import styled_text
from rbtui.tui.render.styled_text import TONES
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

_AGENT, _DIFFER = "agent:", "differ"
_LEAST_DETAIL = 7  # rows
_WIDTH_OF_A_NAME = 26  # on both sides of a sentence
_SORTS: dict[str, Callable[[CaseSummary], Any]] = {
    "title": lambda s: shown_title(s.pr).casefold(),
    "repository": lambda s: (s.pr.nwo.casefold(), s.pr.number),
    "language": lambda s: s.pr.language.casefold(),
    "size": lambda s: -(s.pr.lines_changed or 0),
    "golden": lambda s: -len(s.true_golden),
}


def _size(summary: CaseSummary, _width: int) -> Content:
    pr = summary.pr
    if pr.lines_changed is None:
        return styled_text.muted("–")
    added = styled_text.line(f"+{pr.lines_added or 0}", TONES["success"])
    return styled_text.joined(
        added, styled_text.line(f"−{pr.lines_removed or 0}", TONES["error"]), gap=" "
    )


def _fitted(clauses: list[str], width: int) -> str:
    """As many whole clauses as fit, if need be with only the first "only"."""
    brief = [clauses[0], *(clause.removeprefix("only ") for clause in clauses[1:])]
    fewer = ([*brief[:count], "…"] for count in range(len(brief) - 1, 0, -1))
    texts = map("; ".join, (clauses, brief, *fewer))
    return next((text for text in texts if len(text) <= width), clauses[0])


class PullRequestsPage(Page):
    ABOUT = (
        "The PRs of the current set, and those in no set. First come those on which the top three "
        "reviewers differ most, and then those on which all do. A reviewer caught a true golden "
        "finding if it did in at least half of its rounds. Enter opens the first difference in "
        "the code. `{pr_view}` shows how many each reviewer caught, as the mean of its rounds. "
        "Search narrows the list by title, repository, language or description."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("matrix pr_view sort")

    def __init__(self) -> None:
        super().__init__()
        self._sentence, self._about = TextPane(id="sentence"), TextPane(id="about")
        self._sentence.can_focus = False
        self._table: Table[CaseSummary] = Table(id="prs", identity=lambda s: s.pr.key, frozen=1)
        self._sought, self._sorted_by, self._reverse = "", _DIFFER, False
        self._by_agent = False
        self._titles: dict[str, str] = {}  # of every agent, in the leaderboard's order
        self._prs: list[CaseSummary] = []
        self._place_of: dict[str, int] = {}
        self._differences: Differences | None = None

    def body(self) -> ComposeResult:
        yield from (self._sentence, self._table, self._about)

    def _differences_of(self, prs: Sequence[CaseSummary]) -> Differences:
        runs = sorted({run for summary in prs for run in summary.reviews})
        board = self.state.board
        self._titles = {row.agent: row.title for row in board.rows} if board else {}
        self._titles |= {run.agent: run.agent for run in runs if run.agent not in self._titles}
        outcomes, sizes = [s.outcomes for s in prs], [s.golden_count for s in prs]
        return differences(self.state.cache.counter, outcomes, sizes, runs, self._titles)

    def _count(self) -> Differences:
        """Anew only when a PR or the ranking has changed, so that typing a search costs little."""
        state = self.state
        prs = [state.cache.summary(key) for key in state.pr_keys]
        ranked = [row.agent for row in state.board.rows] if state.board else []
        same = len(prs) == len(self._prs) and all(map(operator.is_, prs, self._prs))
        if self._differences is None or not same or [*self._titles][: len(ranked)] != ranked:
            self._prs = prs
            self._place_of = {summary.pr.key: at for at, summary in enumerate(prs)}
            self._differences = self._differences_of(prs)
        return self._differences

    def draw(self) -> None:
        found = self._count()
        self._sentence.show(styled_text.prose(found.sentence()))
        self._sentence.styles.height = above = self._sentence.rows_at(self.size.width)
        room = self.body_height - above
        detail = max(_LEAST_DETAIL, room * 2 // 5)
        self._table.styles.height = max(3, min(len(self._prs) + 2, room - detail))
        words = self._sought.casefold().split()
        shown = [s for s in self._prs if all(word in _searched_text(s) for word in words)]
        shown.sort(key=partial(self._order, found), reverse=self._reverse)
        self._table.show(
            self._columns(found), shown, "No PR matches." if words else "This set has no PRs."
        )
        of = f"{len(shown):,} of " if words else ""
        board = self.state.board
        self._table.entitle(
            of + counted(len(self._prs), "pull request"),
            f"set {board.set_name}" if board else "",
            "true golden findings caught" if self._by_agent else "",
        )
        self._moved()

    def _order(self, found: Differences, summary: CaseSummary) -> Any:
        if self._sorted_by == _DIFFER:
            return [-weight for weight in found.weights[self._place_of[summary.pr.key]]]
        if self._sorted_by in _SORTS:
            return _SORTS[self._sorted_by](summary)
        agent, at = self._sorted_by.removeprefix(_AGENT), self._place_of[summary.pr.key]
        return -found.mean_counts(agent, at).missed if agent in self._titles else 0

    def _column(
        self, title: str, width: int, cell: Callable[[CaseSummary, int], Content], **more: Any
    ) -> Column[CaseSummary]:
        key = more.pop("key", title.lower())
        arrow = ("▴" if self._reverse else "▾") if key == self._sorted_by else ""
        return Column(title + arrow, width, cell, key=key, marked=bool(arrow), **more)

    def _columns(self, found: Differences) -> list[Column[CaseSummary]]:
        def title(summary: CaseSummary, _: int) -> Content:
            return styled_text.line(shown_title(summary.pr))

        def repository(summary: CaseSummary, width: int) -> Content:
            return styled_text.tail(f"{summary.pr.nwo}#{summary.pr.number}", width)

        column, prs = self._column, self._prs
        longest = max((len(summary.pr.title) for summary in prs), default=0) + len(" [replay]")
        facts = [column("Repository", 24, repository, grow=1, most=36)]
        if any(s.pr.language for s in prs):
            facts.append(column("Language", 10, lambda s, _: styled_text.line(s.pr.language)))
        if any(s.pr.lines_changed is not None for s in prs):
            facts.append(column("Size", 11, _size))
        least = min(longest, 24 if self.narrow else 44)
        first = column("Title", max(6, least), title, grow=2, most=min(80, longest))
        if self._by_agent:
            golden = column("Golden", 7, lambda s, _: styled_text.line(len(s.true_golden)))
            return [first, golden, *(self._agent_column(found, agent) for agent in self._titles)]
        if not self._titles:
            return [first, *facts]

        def differ(summary: CaseSummary, _: int) -> Content:
            at = self._place_of[summary.pr.key]
            count = found.weights[at][0]
            text = f"{count} of {found.true_counts[at]}"
            return styled_text.line(text, "bold" if count else styled_text.MUTED)

        def words(summary: CaseSummary, width: int) -> Content:
            at = self._place_of[summary.pr.key]
            text = _fitted(found.clauses(at), width)
            return styled_text.line(text, "" if found.weights[at][0] else styled_text.MUTED)

        among = "Among the top three" if len(self._titles) > LEADERS else "Who caught what"
        told = Column(among, 43, words, grow=3, most=96)
        # On a narrow screen the facts lie to the right, where the column cursor reaches them.
        return [
            first,
            column("Differ", 2 * len(str(max(found.true_counts, default=0))) + 5, differ),
            told,
            *facts,
        ]

    def _agent_column(self, found: Differences, agent: str) -> Column[CaseSummary]:
        title = self._titles[agent]
        return self._column(
            title,
            max(8, min(len(title), 14)) + 1,
            partial(self._caught, found, agent),
            key=_AGENT + agent,
            grow=1,
            most=max(9, len(title) + 2),
        )

    def _caught(self, found: Differences, agent: str, summary: CaseSummary, _: int) -> Content:
        if not any(run.agent == agent for run in summary.succeeded):
            failed = any(run.agent == agent for run in summary.reviews)
            return styled_text.line("failed" if failed else "no review", TONES["warning"])
        counts = found.mean_counts(agent, self._place_of[summary.pr.key])
        if counts.pending:
            return styled_text.line("pending", TONES["warning"])
        caught = round(counts.caught, 1)
        return styled_text.line(f"{caught:g}", "" if caught else styled_text.MUTED)

    def marks(self) -> Sequence[Content]:
        selected = self._table.current
        if selected and any(run.round > 1 for run in selected.reviews):
            rule = "Caught means caught in at least half of a reviewer's rounds."
            means = "Counts are means over a reviewer's rounds."
            return [styled_text.muted(means if self._by_agent else rule)]
        return []

    def search(self, text: str) -> int:
        self._sought = text
        self.redraw()
        return len(self._table.items)

    def action_match(self, step: int) -> None:
        self._table.action_step(step)

    def applies(self, action: str) -> bool:
        if action == "matrix":
            return bool(self._titles and self._table.current)
        return action != "pr_view" or bool(self._titles)

    def key_label(self, name: str) -> str | None:
        view = "differences" if self._by_agent else "counts"
        labels = {"choose": "compare", "search": "search", "next_pane": "pane", "quit": "quit"}
        return view if name == "pr_view" else labels.get(name)

    @on(Table.HeaderClicked)
    def action_sort(self) -> None:
        key = self._table.column_key
        self._reverse, self._sorted_by = key == self._sorted_by and not self._reverse, key
        self.redraw()

    def action_pr_view(self) -> None:
        self._by_agent = not self._by_agent
        self._sorted_by, self._reverse = _DIFFER, False
        self.redraw()

    def action_matrix(self) -> None:
        if summary := self._table.current:
            key = summary.pr.key
            matrix = Matrix(self.state.case(key), self._titles)
            self.ask(matrix, lambda chosen: self.workbench.compare(key, *chosen))

    @on(Table.Moved)
    def _moved(self) -> None:
        if summary := self._table.current:
            self.workbench.place.pr_key = summary.pr.key
        self.workbench.after_the_frame(self._draw_about)  # which reads the PR

    def _sides(self, case: Case) -> list[Sides]:
        """From the case itself, which may be newer than the list."""
        counter = self.state.cache.counter
        outcomes = [counter.outcomes_of(case.resolved.values())]
        runs = list(case.resolved)
        found = differences(counter, outcomes, [len(case.golden)], runs, self._titles)

        def weight(sides: Sides) -> tuple[bool, int]:
            severity = case.golden[sides.golden].finding.label.severity
            return not found.dividing[sides.golden], severity_order(severity)

        return sorted(found.sides(0), key=weight)

    def _draw_about(self) -> None:
        summary = None if self.blank else self._table.current
        if summary is None or self.workbench.page is not self:
            self._about.entitle("")
            self._about.show(styled_text.BLANK)
            return
        pr, case = summary.pr, self.state.case(summary.pr.key)
        told = [self._told(case.golden[one.golden].finding, one) for one in self._sides(case)]
        files = counted(pr.files_changed, "file") if pr.files_changed is not None else ""
        facts = styled_text.joined(*map(styled_text.muted, (pr.key, files, pr.url)))
        self._about.entitle(with_replay_mark(pr, pr.title), f"{pr.nwo}#{pr.number}")
        gap = styled_text.BLANK if told else None
        self._about.show(styled_text.lines(*told, gap, styled_text.prose(pr.body) or None, facts))

    def _told(self, golden: Finding, sides: Sides) -> Content:
        most = max(LEADERS, self.size.width // _WIDTH_OF_A_NAME)
        said = []
        for verb, agents, tone in (
            ("caught", sides.caught, TONES["success"]),
            ("missed", sides.missed, TONES["error"]),
        ):
            names = listed([self._titles[agent] for agent in agents], most)
            if len(agents) == len(self._titles) > 1:
                names = "every reviewer"
            if agents:
                said.append(Content.assemble((verb, tone), " by ", styled_text.line(names)))
        severity = styled_text.severity(golden.label.severity).truncate(7, pad=True)
        message = styled_text.prose(message_line(golden.message), "bold")
        return styled_text.lines(
            (severity + message).truncate(self.size.width - 3, ellipsis=True),
            Content("  ") + (styled_text.joined(*said, gap="; ") or styled_text.muted("pending")),
        )

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if (summary := self._table.current) is None:
            return
        key, column = summary.pr.key, self._table.column_key
        if column.startswith(_AGENT):
            self.workbench.compare(key, RunKey(column.removeprefix(_AGENT)))
            return
        case = self.state.case(key)
        first = next((one for one in self._sides(case) if one.caught and one.missed), None)
        if first is None:
            self.workbench.compare(key)
            return
        run = best_run(case, first.caught[0], first.golden)
        assert run is not None, "it caught the finding in some round"
        findings = case.shown[run].findings
        catch = next((r.finding for r in findings if first.golden in r.linked), None)
        self.workbench.compare(key, run, (catch or case.golden[first.golden].finding).id)


def _searched_text(summary: CaseSummary) -> str:
    pr = summary.pr
    return f"{pr.key} {pr.nwo}#{pr.number} {shown_title(pr)} {pr.language} {pr.body}".casefold()
