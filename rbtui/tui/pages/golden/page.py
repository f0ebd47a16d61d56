"""The golden set: proposals with their evidence, what was accepted, statistics and history."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from rbtui.core.golden.bugs import bug_of
from rbtui.core.prs.names import REPLAY, shown_title
from rbtui.core.records import Membership, PullRequest
from rbtui.core.text import counted
from rbtui.flows.golden import overview
from rbtui.flows.golden.edit import GoldenRow, rows_of
from rbtui.flows.golden.overview import Event, source_names
from rbtui.flows.guide import guide_steps
from rbtui.flows.triage.workbench_state import GoldenCounts
from rbtui.tui.diff.view import DiffView
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import mark
from rbtui.tui.pages.golden.actions import GoldenKeys
from rbtui.tui.pages.golden.text import (
    badge_of,
    candidates_text,
    evidence_text,
    finding_text,
    statistics_text,
)
from rbtui.tui.pages.guide.text import STEP_TEXTS
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

_VIEWS = ("Proposed", "Accepted", "PRs", "Statistics", "History")
_MEMBERSHIPS: dict[str, Membership] = {"Proposed": "proposed", "Accepted": "accepted"}
_NUMBER_WIDTH = len("#123456")


def _number(pr: PullRequest) -> Content:
    if pr.kind == "replayed":
        return styled_text.muted(REPLAY)
    return styled_text.muted(f"#{pr.number}" if pr.number else pr.head[:_NUMBER_WIDTH])


_FINDING_COLUMNS: list[Column[GoldenRow]] = [
    Column("", 1, lambda row, _: styled_text.badge(badge_of(row), word=False)),
    Column("", _NUMBER_WIDTH, lambda row, _: _number(row.pr), right=True),
    Column(
        "", 10, lambda row, _: styled_text.line(row.finding.message.partition("\n\n")[0]), grow=4
    ),
    Column(
        "",
        6,
        lambda row, _: styled_text.muted(
            bug_of(row.finding).id or ", ".join(source_names(row.finding))
        ),
        grow=1,
        most=16,
    ),
]
_PR_COLUMNS: list[Column[GoldenCounts]] = [
    Column("", _NUMBER_WIDTH, lambda one, _: _number(one.pr), right=True),
    Column("", 10, lambda one, _: styled_text.line(shown_title(one.pr)), grow=1),
    Column(
        "",
        9,
        lambda one, _: styled_text.joined(
            styled_text.line(
                f"◆ {one.golden_count}" if one.golden_count else "", styled_text.TONES["success"]
            ),
            styled_text.line(
                f"◇ {one.proposal_count}" if one.proposal_count else "",
                styled_text.TONES["warning"],
            ),
            gap=" ",
        ),
        right=True,
    ),
]
_EVENT_COLUMNS: list[Column[Event]] = [
    Column("When (UTC)", 16, lambda event, _: styled_text.muted(event.when)),
    Column("Who", 8, lambda event, _: styled_text.line(event.author), grow=1, most=20),
    Column("PR", 14, lambda event, width: styled_text.tail(event.pr_key, width), grow=1, most=40),
    Column(
        "What",
        20,
        lambda e, _: (
            styled_text.muted(f"(undone) {e.summary}") if e.undone else styled_text.line(e.summary)
        ),
        grow=6,
    ),
]


class GoldenPage(GoldenKeys):
    NEEDS_PRS = False
    ABOUT = (
        "Nothing proposed is scored until you accept it: as true, or as a known false finding, "
        "which costs a reviewer that reports it. A suggested or claimed label is not scored until "
        "you set it. To write a finding, select lines in the diff; the PRs view has the clean PRs "
        "too."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings(hidden="golden_view")
    DEFAULT_CSS = """
    GoldenPage #sheet {
        height: 1fr; layout: grid; grid-gutter: 0 1;
        grid-size: 2 2; grid-columns: 11fr 9fr; grid-rows: 3fr 7fr;
    }
    GoldenPage.-narrow #sheet { grid-size: 1 3; grid-columns: 1fr; grid-rows: 4fr 8fr 8fr; }
    GoldenPage.-narrow.-prs #sheet { grid-size: 1 2; grid-rows: 3fr 7fr; }
    GoldenPage.-prs #diff { column-span: 2; }
    GoldenPage.-narrow.-prs #diff { column-span: 1; }
    GoldenPage #statistics, GoldenPage #history, GoldenPage #done { height: 1fr; }
    GoldenPage #done { padding: 1; }

    GoldenPage #prs, GoldenPage #statistics, GoldenPage #history, GoldenPage #done,
    GoldenPage.-narrow #evidence, GoldenPage.-narrow.-prs #finding,
    GoldenPage.-prs #evidence, GoldenPage.-prs #findings,
    GoldenPage.-statistics #sheet, GoldenPage.-history #sheet, GoldenPage.-done #sheet,
    GoldenPage.-zoomed #body #sheet LinePane { display: none; }
    GoldenPage.-prs #prs, GoldenPage.-statistics #statistics, GoldenPage.-history #history,
    GoldenPage.-done #done { display: block; }
    GoldenPage.-zoomed #body #sheet { layout: vertical; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._view = ""  # chosen once the workspace has been read
        self._heading = Bar(id="heading", gap=0)
        self._findings: Table[GoldenRow] = Table(
            id="findings",
            identity=lambda row: row.finding.id,
            text=lambda row: " ".join(
                [row.pr.key, bug_of(row.finding).id, row.finding.place, row.finding.message]
            ),
        )
        self._prs: Table[GoldenCounts] = Table(
            id="prs",
            identity=lambda one: one.pr.key,
            text=lambda one: f"{one.pr.key} {shown_title(one.pr)}",
        )
        self._history: Table[Event] = Table(id="history")
        self._finding, self._evidence = TextPane(id="finding"), TextPane(id="evidence")
        self._statistics, self._done = TextPane(id="statistics"), TextPane(id="done")
        self._read: dict[str, tuple[GoldenCounts, list[GoldenRow]]] = {}
        self._counts: list[GoldenCounts] = []
        self._showing: object = None
        self._wanted: str | None = None

    def body(self) -> ComposeResult:
        yield self._heading
        with Container(id="sheet"):
            yield from (self._findings, self._prs, self._finding, self.diff, self._evidence)
        yield from (self._done, self._statistics, self._history)

    def nothing_to_show(self) -> str:
        if not self.state.empty:
            return ""
        return (
            "Build a benchmark from your own vulnerabilities or merged PRs.\n\n"
            f"`{self.workbench.key_for('mine')}`  traces fixes, or mines a repository's history"
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action == "mine" or super().check_action(action, parameters)

    def applies(self, action: str) -> bool:
        in_code = action in ("in_diff", "zoom", "editor")
        return self.selected_pr() is not None if in_code else super().applies(action)

    def key_label(self, name: str) -> str | None:
        if name in ("true", "false"):
            return "accept" if name == "true" else "known false"
        if name in ("mine", "gather") and not self.selected_pr():
            return name
        if name == "choose" and self._view == "PRs":
            return "select lines" if self._prs.has_focus else None
        return "undo" if name == "undo" else None

    def rows_on(self, pr_key: str) -> Sequence[GoldenRow]:
        """Read again only when the PR is, which every change brings about."""
        counts = self.state.golden_counts(pr_key)
        if pr_key not in self._read or self._read[pr_key][0] is not counts:
            rows = rows_of(self.state.workspace, [pr_key], "proposed", "accepted")
            rows.sort(key=lambda row: (row.finding.file or "", row.finding.start_line or 0))
            self._read[pr_key] = counts, rows
        return self._read[pr_key][1]

    def _rows(self, membership: Membership) -> list[GoldenRow]:
        return [
            row
            for one in self._counts
            if (one.proposal_count if membership == "proposed" else one.golden_count)
            for row in self.rows_on(one.pr.key)
            if row.entry.membership == membership
        ]

    def proposals(self) -> Sequence[GoldenRow]:
        return self._rows("proposed")

    def selected(self) -> GoldenRow | None:
        return self._findings.current if self._view in _MEMBERSHIPS else None

    def selected_pr(self) -> PullRequest | None:
        selected = self._prs.current if self._view == "PRs" else self.selected()
        return selected.pr if selected else None

    def follow(self, finding_id: str) -> None:
        self._wanted = finding_id

    def draw(self) -> None:
        keys, place = self.state.pr_keys, self.workbench.place
        # In the set's order, in which a finding keeps its row when it moves to another PR.
        sets = self.state.sets
        members = sets[self.state.cache.find_set(self.state.view.set_name)] if sets else []
        keys = list(dict.fromkeys([*members, *keys]))
        self._counts = [self.state.golden_counts(key) for key in keys]
        counts = {
            "Proposed": sum(one.proposal_count for one in self._counts),
            "Accepted": sum(one.golden_count for one in self._counts),
            "PRs": len(keys),
        }
        if not self._view:
            self._view = next((view for view, count in counts.items() if count), "PRs")
        if place.finding_id and place.pr_key in keys:  # an undo or a move: show what came
            for row in self.rows_on(place.pr_key):
                if row.finding.id == place.finding_id and self._view in _MEMBERSHIPS:
                    self._view = row.entry.membership.title()
                    self._wanted = row.finding.id
        place.finding_id = None
        for view in _VIEWS:
            self.set_class(view == self._view, f"-{view.lower()}")
        self.set_class(self._view in _MEMBERSHIPS and not counts[self._view], "-done")
        self._draw_heading(counts)
        self._draw_view(keys)
        self._draw_selection()
        if self.focused not in self.focus_chain:
            self.set_focus(next(iter(self.focus_chain), None))

    def _draw_heading(self, counts: dict[str, int]) -> None:
        tabs = [
            Part(
                Content.assemble(
                    (view, "bold $text-accent" if view == self._view else styled_text.MUTED),
                    (
                        f" {counts[view]:,}" if view in counts else "",
                        "" if view == self._view else styled_text.MUTED,
                    ),
                    "   ",
                ),
                f"show_view('{view}')",
            )
            for view in _VIEWS
        ]
        self._heading.show(
            tabs, [hint(self.workbench.key_for("golden_view"), "view", "golden_view")]
        )

    def _draw_view(self, keys: Sequence[str]) -> None:
        workspace, board = self.state.workspace, self.state.board
        set_name = board.set_name if board else ""
        if self._view == "Statistics":
            found = overview.statistics(workspace, self.state.sets.get(set_name, keys))
            self._statistics.entitle("Statistics", set_name)
            self._statistics.show(statistics_text(found, self.size.width - 3))
        elif self._view == "History":
            self._history.entitle("Who changed what", set_name)
            events = overview.history(workspace, keys)
            self._history.show(_EVENT_COLUMNS, events, "Nothing has changed this golden set yet.")
        elif self._view == "PRs":
            self._prs.entitle("Pull requests", set_name)
            self._prs.show(_PR_COLUMNS, self._counts)
        else:
            self._findings.show(_FINDING_COLUMNS, self._rows(_MEMBERSHIPS[self._view]))
            self._findings.select(self._wanted)
            self._done.show(styled_text.prose(self._what_next()))
        self._wanted = None

    def _what_next(self) -> str:
        key, own = self.workbench.key_for, sum(one.proposal_count for one in self._counts)
        state = (
            "✓ No proposal is waiting." if self._view == "Proposed" else "Nothing is accepted yet."
        )
        if elsewhere := self.state.proposal_count - own:
            state += (
                f" Other sets have {counted(elsewhere, 'proposal')}: `{key('leaderboard')}` then "
                f"`{key('set')}` chooses the set."
            )
        if not own:
            cache, set_name = self.state.cache, self.state.view.set_name
            step = next(s for s in guide_steps(cache.workspace, cache, set_name) if not s.done)
            state += f"\n\nNext: {STEP_TEXTS[step.name].title}. `{key('guide')}` takes you there."
        return (
            f"{state}\n\n"
            f"`{key('golden_view')}`  shows the next view; under PRs, `{key('write')}` writes a "
            "finding\n"
            f"`{key('gather')}`  proposes an agent's findings\n"
            f"`{key('mine')}`  traces fixes, or mines a repository's history\n"
            f"`{key('leaderboard')}`  shows the leaderboard"
        )

    def _draw_selection(self) -> None:
        pr, row = self.selected_pr(), self.selected()
        if pr is None:
            return
        if row:
            finding, narrow = row.finding, self.has_class("-narrow")
            position = f"{self._findings.row + 1:,} of {len(self._findings.items):,}"
            self._findings.entitle(self._view, position, shown_title(pr))
            evidence = evidence_text(finding, brief=narrow)
            self._finding.entitle("Finding", finding.short_place)
            width = self.size.width if narrow else self.size.width * 9 // 20
            candidates = candidates_text(finding, width - 5, brief=narrow)
            below = (candidates, finding_text(row), evidence) if narrow else (finding_text(row),)
            self._finding.show(styled_text.lines(*below))
            if candidates:
                self._evidence.entitle("Candidates and the fix")
                evidence = styled_text.lines(candidates, styled_text.BLANK, evidence)
            else:
                self._evidence.entitle("Evidence", *source_names(finding))
            self._evidence.show(evidence)
        else:
            key = self.workbench.key_for
            how = (
                f"In the diff, `{key('range')}` selects lines and `{key('write')}` writes a "
                "finding."
            )
            self._finding.entitle(pr.key)
            self._finding.show(
                styled_text.lines(
                    styled_text.line(shown_title(pr), "bold"),
                    styled_text.prose(how, styled_text.MUTED),
                    styled_text.prose(pr.body),
                )
            )
        marks = [
            mark(one.finding, badge_of(one), source_names(one.finding)[0])
            for one in self.rows_on(pr.key)
        ]
        # A redraw that changes nothing must not take the cursor from someone selecting lines.
        showing = (self.workbench.prefetcher.code(pr), pr.key, marks, row and row.finding.id)
        if showing != self._showing:
            self._showing = showing
            self.show_code(pr, marks, row.finding.id if row else None)
        self.draw_keys()

    def action_show_view(self, view: str) -> None:
        self._view = view
        self.remove_class("-zoomed")
        self.set_focus(None)
        self.redraw()

    def action_golden_view(self) -> None:
        self.action_show_view(_VIEWS[(_VIEWS.index(self._view) + 1) % len(_VIEWS)])

    def action_skip(self) -> None:
        self._findings.action_step(1)

    @on(Table.Moved, "#findings, #prs")
    def _moved(self) -> None:
        self._draw_selection()

    @on(Table.Chosen, "#findings, #prs")
    def _chosen(self) -> None:
        self.diff.focus()

    @on(DiffView.MarkChosen)
    def _mark_chosen(self, event: DiffView.MarkChosen) -> None:
        pr = self.selected_pr()
        for row in self.rows_on(pr.key) if pr else ():
            if row.finding.id == event.id:
                self._view, self._wanted = row.entry.membership.title(), event.id
                self.redraw()
