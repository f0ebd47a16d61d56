"""The pull requests, and what each agent caught in each."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.prs.names import marked, shown_title
from rbtui.core.records import RunKey
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseSummary
from rbtui.flows.scoring.explain import catches
from rbtui.tui.keys import bindings
from rbtui.tui.pages.page import Page
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

_AGENT = "agent:"
_SORTS: dict[str, Callable[[CaseSummary], Any]] = {
    "title": lambda s: shown_title(s.pr).casefold(),
    "repository": lambda s: (s.pr.nwo.casefold(), s.pr.number),
    "language": lambda s: s.pr.language.casefold(),
    "size": lambda s: -(s.pr.lines_changed or 0),
    "golden": lambda s: -s.golden_count,
}


def _size(summary: CaseSummary, _width: int) -> Content:
    pr = summary.pr
    if pr.lines_changed is None:
        return styled_text.muted("–")
    added = styled_text.line(f"+{pr.lines_added or 0}", styled_text.TONES["success"])
    return styled_text.joined(
        added, styled_text.line(f"−{pr.lines_removed or 0}", styled_text.TONES["error"]), gap=" "
    )


class PullRequestsPage(Page):
    ABOUT = (
        "The PRs of the current set, and those in no set. Under each agent: the true golden "
        "findings that it caught (✓) and missed (○), as the mean of its rounds. Search narrows the "
        "list by title, repository, language or description."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("sort")

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._about = Bar(id="heading"), TextPane(id="about")
        self._table: Table[CaseSummary] = Table(id="prs", identity=lambda s: s.pr.key, frozen=1)
        self._sought, self._sorted_by, self._reverse = "", "", False
        self._titles: dict[str, str] = {}  # of the leaderboard's agents, in its order
        self._catches: dict[tuple[str, str], tuple[Estimate, Estimate]] = {}

    def body(self) -> ComposeResult:
        yield self._heading
        yield self._table
        yield self._about

    def draw(self) -> None:
        state = self.state
        everything = [state.cache.summary(key) for key in state.pr_keys]
        self._catches = catches(state.cache, everything)
        self._titles = {row.agent: row.title for row in state.board.rows} if state.board else {}
        agents = list(
            dict.fromkeys(
                [*self._titles, *sorted({run.agent for s in everything for run in s.reviews})]
            )
        )
        self._table.styles.height = len(everything) + 3
        words = self._sought.casefold().split()
        shown = [s for s in everything if all(word in _searched_text(s) for word in words)]
        if self._sorted_by:
            shown.sort(key=_SORTS.get(self._sorted_by) or self._by_catches, reverse=self._reverse)
        self._table.show(
            self._columns(agents, everything),
            shown,
            "No PR matches." if words else "This set has no PRs.",
        )
        of = f"{len(shown):,} of " if words else ""
        self._heading.show(
            [
                Part(styled_text.line(of + counted(len(everything), "pull request"), "bold")),
                Part(styled_text.muted(f"set {state.board.set_name}" if state.board else "")),
            ],
            [Part(styled_text.muted("true golden findings ✓ caught ○ missed" if agents else ""))],
        )
        self._moved()

    def _by_catches(self, summary: CaseSummary) -> float:
        """Most missed first."""
        found = self._catches.get((summary.pr.key, self._sorted_by.removeprefix(_AGENT)))
        return -(found[1].low or 0) if found else 1

    def _columns(self, agents: list[str], prs: list[CaseSummary]) -> list[Column[CaseSummary]]:
        def column(
            title: str,
            key: str,
            width: int,
            cell: Callable[[CaseSummary, int], Content],
            **more: Any,
        ) -> Column[CaseSummary]:
            marked = key == self._sorted_by
            arrow = ("▴" if self._reverse else "▾") if marked else ""
            return Column(title + arrow, width, cell, key=key, marked=marked, **more)

        table = [
            column(
                "Title",
                "title",
                26 if self.narrow else 34,
                lambda s, _: styled_text.line(shown_title(s.pr)),
                grow=3,
                most=80,
            )
        ]
        if not self.narrow:
            table.append(
                column(
                    "Repository",
                    "repository",
                    16,
                    lambda s, w: styled_text.tail(f"{s.pr.nwo}#{s.pr.number}", w),
                    grow=1,
                    most=36,
                )
            )
        if any(s.pr.language for s in prs):
            table.append(
                column("Language", "language", 10, lambda s, _: styled_text.line(s.pr.language))
            )
        if any(s.pr.lines_changed is not None for s in prs):
            table.append(
                column("Size", "size", max(_size(s, 0).cell_length for s in prs) + 1, _size)
            )
        table.append(column("Golden", "golden", 7, lambda s, _: styled_text.line(s.golden_count)))
        widest = 9 if any(run.round > 1 for s in prs[:1] for run in s.reviews) else 7
        for agent in agents:
            table.append(
                column(
                    title := self._titles.get(agent, agent),
                    _AGENT + agent,
                    max(widest, min(len(agent), 10)) + 1,
                    partial(self._caught, agent, widest),
                    grow=1,
                    most=max(12, len(title) + 2),
                )
            )
        return table

    def _caught(self, agent: str, widest: int, summary: CaseSummary, _width: int) -> Content:
        found = self._catches.get((summary.pr.key, agent))
        if found is None:
            failed = any(run.agent == agent for run in summary.reviews)
            return (
                styled_text.line("failed", styled_text.TONES["warning"])
                if failed
                else styled_text.muted("–")
            )
        if found[0].pending:
            return styled_text.line("pending", styled_text.TONES["warning"])
        caught, missed = (round(estimate.low or 0, 1) for estimate in found)
        return styled_text.joined(
            styled_text.line(
                f"✓{caught:g}", styled_text.TONES["success"] if caught else styled_text.MUTED
            ).pad_right(max(0, widest // 2 - len(f"✓{caught:g}"))),
            styled_text.line(
                f"○{missed:g}", styled_text.TONES["error"] if missed else styled_text.MUTED
            ),
            gap=" ",
        )

    def search(self, text: str) -> int:
        self._sought = text
        self.redraw()
        return len(self._table.items)

    def action_match(self, step: int) -> None:
        self._table.action_step(step)

    def key_label(self, name: str) -> str | None:
        return {"choose": "compare", "search": "search", "next_pane": "pane", "quit": "quit"}.get(
            name
        )

    @on(Table.HeaderClicked)
    def action_sort(self) -> None:
        key = self._table.column_key
        self._reverse, self._sorted_by = key == self._sorted_by and not self._reverse, key
        self.redraw()

    @on(Table.Moved)
    def _moved(self) -> None:
        if (summary := self._table.current) is None:
            self._about.show(styled_text.BLANK)
            return
        pr = summary.pr
        self.workbench.place.pr_key = pr.key
        files = counted(pr.files_changed, "file") if pr.files_changed is not None else ""
        facts = styled_text.joined(
            styled_text.muted(pr.key), styled_text.muted(files), styled_text.muted(pr.url)
        )
        self._about.entitle("Description")
        body = (
            styled_text.prose(pr.body) if pr.body.strip() else styled_text.muted("No description.")
        )
        self._about.show(
            styled_text.lines(
                styled_text.line(marked(pr, pr.title), "bold"), facts, styled_text.BLANK, body
            )
        )

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if summary := self._table.current:
            key = self._table.column_key
            self.workbench.compare(
                summary.pr.key, RunKey(key.removeprefix(_AGENT)) if key.startswith(_AGENT) else None
            )


def _searched_text(summary: CaseSummary) -> str:
    pr = summary.pr
    return f"{pr.key} {pr.nwo}#{pr.number} {shown_title(pr)} {pr.language} {pr.body}".casefold()
