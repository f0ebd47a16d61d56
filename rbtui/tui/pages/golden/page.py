"""The golden set: proposals with their evidence, what was accepted, statistics and history."""

from collections.abc import Sequence
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content

from rbtui.core.golden.bugs import bug_of
from rbtui.core.prs.names import shown_title
from rbtui.core.records import Membership, PullRequest
from rbtui.core.text import counted
from rbtui.flows.golden import overview
from rbtui.flows.golden.edit import GoldenRow, rows_of
from rbtui.flows.golden.overview import Event, source_names
from rbtui.flows.guide import guide_steps
from rbtui.flows.triage.workbench_state import GoldenCounts
from rbtui.tui.diff.view import DiffView
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import NoCodeBar, mark
from rbtui.tui.pages.golden.actions import GoldenKeys
from rbtui.tui.pages.golden.columns import (
    PR_COLUMNS,
    counted_badges,
    event_columns,
    finding_columns,
)
from rbtui.tui.pages.golden.text import (
    badge_of,
    candidates_text,
    evidence_text,
    finding_text,
    statistics_text,
)
from rbtui.tui.pages.guide.text import STEP_TEXTS
from rbtui.tui.render import styled_text
from rbtui.tui.render.legend import legend
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.pane import TextPane, share_rows
from rbtui.tui.widgets.table import Table

_VIEWS = ("Proposed", "Accepted", "PRs", "Statistics", "History")
_MEMBERSHIPS: dict[str, Membership] = {"Proposed": "proposed", "Accepted": "accepted"}
_LEAST_TEXT, _SLIGHT_EVIDENCE = 8, 2  # rows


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
        grid-size: 2; grid-columns: 11fr 9fr;
    }
    GoldenPage.-narrow #sheet { grid-size: 1; grid-columns: 1fr; }
    GoldenPage.-one-text #diff { column-span: 2; }
    GoldenPage.-narrow.-one-text #diff { column-span: 1; }
    GoldenPage #statistics, GoldenPage #history, GoldenPage #done { height: 1fr; }
    GoldenPage #done { padding: 1; }

    GoldenPage #prs, GoldenPage #statistics, GoldenPage #history, GoldenPage #done,
    GoldenPage.-one-text #evidence, GoldenPage.-narrow.-prs #finding, GoldenPage.-prs #findings,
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
        self._legend: list[Content] = []
        self._showing: object = None
        self._wanted: str | None = None

    def body(self) -> ComposeResult:
        yield self._heading
        with Container(id="sheet"):
            yield from (self._findings, self._prs, self._finding, self.diff, self._evidence)
        yield from (NoCodeBar(), self._done, self._statistics, self._history)

    def nothing_to_show(self) -> str:
        if not self.state.empty:
            return ""
        return (
            "Build a benchmark from your own vulnerabilities or merged PRs.\n\n"
            f"`{self.workbench.key_for('add')}`  traces fixes, or mines a repository's history"
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action in ("add", "mine") or super().check_action(action, parameters)

    def applies(self, action: str) -> bool:
        if action in ("in_diff", "zoom", "editor"):
            return self.selected_pr() is not None and self.diff.display
        return super().applies(action)

    def key_label(self, name: str) -> str | None:
        if name in ("true", "false"):
            labels = {"true": "accept" if self._view == "Proposed" else "true"}
            return labels.get(name, "known false")
        if name == "choose" and self._view == "PRs":
            return "select lines" if self.focused is self._prs else None
        return "undo" if name == "undo" else None

    def marks(self) -> Sequence[Content]:
        if self._view == "PRs":
            return legend(badge for one in self._counts for badge, _ in counted_badges(one))
        return self._legend if self._view in _MEMBERSHIPS else ()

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
            columns = event_columns({one.pr.key: one.pr for one in self._counts})
            self._history.show(columns, events, "Nothing has changed this golden set yet.")
        elif self._view == "PRs":
            self._prs.entitle("Pull requests", set_name)
            self._prs.show(PR_COLUMNS, self._counts)
        else:
            rows = self._rows(_MEMBERSHIPS[self._view])
            self._findings.show(finding_columns(rows), rows)
            self._legend = legend(map(badge_of, rows))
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
                f" Other sets have {counted(elsewhere, 'proposal')}: `{key('workspace')}` lists "
                "the sets."
            )
        if not own:
            cache, set_name = self.state.cache, self.state.view.set_name
            step = next(s for s in guide_steps(cache.workspace, cache, set_name) if not s.done)
            state += f"\n\nNext: {STEP_TEXTS[step.name].title}. `{key('guide')}` takes you there."
        return (
            f"{state}\n\n"
            f"`{key('add')}`  finds more: in a repository's history, or among a reviewer's "
            "findings\n"
            f"`{key('golden_view')}`  shows the next view; under PRs you can write a finding\n"
            f"`{key('leaderboard')}`  shows the leaderboard"
        )

    def _draw_selection(self) -> None:
        pr, row = self.selected_pr(), self.selected()
        code = pr and self.workbench.prefetcher.code(pr)
        # Under PRs, a diff without code still lists the PR's findings.
        self.diff.display = bool(code or not row)
        self.query_one(NoCodeBar).display = not self.diff.display
        if pr is None:
            return
        if row:
            finding, narrow = row.finding, self.narrow
            position = f"{self._findings.row + 1:,} of {len(self._findings.items):,}"
            self._findings.entitle(self._view, position, shown_title(pr))
            evidence = evidence_text(finding, brief=narrow)
            self._finding.entitle("Finding", finding.short_place)
            width = self.size.width if narrow else self.size.width * 9 // 20
            candidates = candidates_text(finding, width - 5, brief=narrow)
            slight = not candidates and evidence.plain.count("\n") < _SLIGHT_EVIDENCE
            self.set_class(together := narrow or slight or not code, "-one-text")
            below = (candidates, finding_text(row), evidence) if together else (finding_text(row),)
            self._finding.show(styled_text.lines(*below))
            if candidates:
                self._evidence.entitle("Candidates and the fix")
                evidence = styled_text.lines(candidates, styled_text.BLANK, evidence)
            else:
                self._evidence.entitle("Evidence", *source_names(finding))
            self._evidence.show(evidence)
        else:
            self.add_class("-one-text")
            key = self.workbench.key_for
            how = (
                f"In the diff, `{key('range')}` selects lines and `{key('add')}` writes a finding."
            )
            self._finding.entitle(f"{pr.nwo}#{pr.number}")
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
        showing = (code, pr.key, marks, row and row.finding.id)
        if showing != self._showing:
            self._showing = showing
            self.show_code(pr, marks, row.finding.id if row else None)
        self._size_panes(self._findings if row else self._prs)
        self.draw_keys()

    def _size_panes(self, table: Table[Any]) -> None:
        """The list keeps its height while the cursor moves. The diff gets what is left."""
        room, listed = self.body_height - 1, len(table.items) + 1
        rows: list[int] = []
        if not self.diff.display:
            self.remove_class("-zoomed")
            rows = [min(listed, room - 1 - _LEAST_TEXT)] if self.narrow else []
        elif not self.narrow:
            rows = [max(_LEAST_TEXT, min(listed, room * 3 // 10))]
        elif table is self._prs:
            rows = share_rows(room, [listed, room])[:1]
        else:
            rows = [min(listed, room // 4)]
            text = 1 + self._finding.rows_at(self.size.width)
            rows += share_rows(room - rows[0], [text, room])[:1]
        self.query_one("#sheet").styles.grid_rows = " ".join([*map(str, rows), "1fr"])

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
        if self.diff.display:
            self.diff.focus()

    @on(DiffView.MarkChosen)
    def _mark_chosen(self, event: DiffView.MarkChosen) -> None:
        pr = self.selected_pr()
        for row in self.rows_on(pr.key) if pr else ():
            if row.finding.id == event.id:
                self._view, self._wanted = row.entry.membership.title(), event.id
                self.redraw()
