"""An agent's findings beside the golden ones, over the diff."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from rbtui.core.prs.names import shown_title
from rbtui.core.records import Finding, RunKey
from rbtui.core.scoring import statuses
from rbtui.core.scoring.resolution import ResolvedFinding, ResolvedReview
from rbtui.core.scoring.shown_matches import shown_golden
from rbtui.core.scoring.statuses import Badge, finding_badge, golden_badge
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.miss_causes import MissExplainer
from rbtui.flows.triage.near_misses import (
    finding_question,
    golden_question,
    has_open_question,
    nearest_finding,
    nearest_golden,
)
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.diff.model import Mark
from rbtui.tui.diff.view import DiffView
from rbtui.tui.keys import bind, bindings
from rbtui.tui.pages.code_page import NoCodeBar, mark
from rbtui.tui.pages.triage.compare_columns import finding_columns, golden_columns
from rbtui.tui.pages.triage.matrix import Matrix
from rbtui.tui.pages.triage.verdict_page import VerdictPage
from rbtui.tui.render import describe, styled_text
from rbtui.tui.render.legend import explained, legend
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.pane import TextPane, rows_of_text, share_rows
from rbtui.tui.widgets.table import Table

_LEAST_DIFF, _ROWS_OF_LABELS = 7, 4


@lru_cache(maxsize=1)  # a new cache means that findings may have arrived
def _explainer(cache: CaseCache) -> MissExplainer:
    return MissExplainer(cache.workspace)


class ComparePage(VerdictPage):
    ABOUT = (
        "One agent's findings on one PR, beside the golden findings. On a match or an unsure "
        "near miss, `{true}` and `{false}` say whether it is the same issue; on any other, "
        "whether it is true. On a golden finding they change its label. The cursor moves on once "
        "a finding is decided. `→2 0.90` is a link to golden finding 2, with "
        "the judge's probability; `said` stands there once a person has given a verdict."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("next_agent", "agent(1)", show=True),
        bind("previous_agent", "agent(-1)"),
        bind("next_pr", "pr(1)"),
        bind("previous_pr", "pr(-1)"),
        bind("left", "side(False)"),
        bind("right", "side(True)"),
        *bindings("round matrix"),
    ]

    # As of the last `draw`, like the tables' rows, which may be painted again at any time.
    _case: Case
    _run: RunKey | None = None

    def __init__(self) -> None:
        super().__init__()
        self._heading = Bar(id="heading")
        self._findings: Table[ResolvedFinding] = Table(
            id="findings",
            identity=lambda r: r.finding.id,
            text=lambda r: f"{r.finding.place} {r.finding.message}",
        )
        self._golden: Table[Finding] = Table(
            id="golden", identity=lambda f: f.id, text=lambda f: f"{f.place} {f.message}"
        )
        self._own_text, self._golden_text = TextPane(id="own"), TextPane(id="other")
        self._link = Bar(id="link")
        self._on_golden = False
        self._direction = 1  # in which the user last went through the PRs
        self._marks: list[Mark] = []
        self._question: QueueQuestion | None = None
        self._shown: tuple[str | None, RunKey | None] | None = None

    def body(self) -> ComposeResult:
        yield self._heading
        with Vertical(id="findings-area"):
            with Horizontal(id="lists"):
                yield self._findings
                yield self._golden
            with Horizontal(id="texts"):
                yield self._own_text
                yield self._golden_text
            yield self._link
        yield self.diff
        yield NoCodeBar()

    def _nearest_run(self, case: Case) -> RunKey | None:
        """The chosen run if it can show what is wanted, else its agent's or the leader's."""
        place = self.workbench.place
        chosen = place.run
        if place.finding_id:  # after an undo it may be another agent's
            for run, review in case.reviews.items():
                if any(finding.id == place.finding_id for finding in review.findings):
                    chosen = place.run = run
        if chosen in case.reviews:
            return chosen
        board = None if chosen else self.state.board
        agent = chosen.agent if chosen else board.rows[0].agent if board and board.rows else ""
        return min(case.reviews, key=lambda run: run.agent != agent, default=None)

    @property
    def _review(self) -> ResolvedReview | None:
        return self._case.shown.get(run) if (run := self._run) else None

    def nothing_to_show(self) -> str:
        return "" if self.workbench.place.pr_key or self.state.pr_keys else "This set has no PRs."

    def draw(self) -> None:
        place = self.workbench.place
        place.pr_key = place.pr_key or self.state.pr_keys[0]
        self._case = case = self.state.case(place.pr_key)
        self._run = run = self._nearest_run(case)
        place.run = place.run or run  # a verdict may change who leads, but not who is on show
        review = self._review
        self._draw_heading(case, run)
        findings, had_findings = review.findings if review else (), bool(self._findings.items)
        empty = "It found nothing." if review else "No agent has reviewed this PR."
        if run and not review:
            failed = case.reviews[run]
            empty = (
                f"No result: {failed.status.replace('_', ' ')}. {failed.details.get('error', '')}"
            )
        badges = [self._golden_badge(index) for index in range(len(case.golden))]
        self._marks = [mark(r.finding, finding_badge(r), run.agent) for r in findings if run]
        self._marks += [
            mark(e.finding, badges[i], f"golden {i + 1}") for i, e in enumerate(case.golden)
        ]
        self._findings.show(finding_columns(case, self.size.width, self.narrow), findings, empty)
        self._golden.show(
            golden_columns(case, badges, self.size.width, self.narrow),
            [e.finding for e in case.golden],
            "No golden findings.",
        )
        if moved := self._shown != (case.pr.key, run):
            if self._shown is None or self._shown[0] != case.pr.key:
                self._golden.move_to(0)
            self._findings.move_to(0)
            self._shown = (case.pr.key, run)
            self.workbench.after_the_frame(self._read_ahead)
        if place.finding_id:
            table = next(
                (t for t in (self._findings, self._golden) if t.select(place.finding_id)), None
            )
            place.finding_id = None
            if table:
                self._on_golden = table is self._golden
                self.set_focus(table)
        elif moved or self.focused is None:
            # An empty list gives the keys to the other one, but only for as long as it is empty.
            self._on_golden = bool(case.golden) and (
                not findings or (self._on_golden and had_findings)
            )
            if self.focused in (None, self._findings, self._golden):
                self.set_focus(self._golden if self._on_golden else self._findings)
        self._draw_selection()

    def _size_panes(self) -> None:
        """By the longest message, so that the panes seldom move while the cursor does."""
        findings = [resolved.finding for resolved in self._findings.items]
        golden = [entry.finding for entry in self._case.golden]
        width = self.size.width // 2
        longest = max((f.message for f in (*findings, *golden)), key=len, default="")
        lists = 1 + max(2, len(findings), len(golden))
        usual = _ROWS_OF_LABELS + rows_of_text(longest[:2000], width)
        texts = 1 + max(usual, self._own_text.rows_at(width), self._golden_text.rows_at(width))
        self.diff.display, self.query_one(NoCodeBar).display = self.has_code, not self.has_code
        if not self.has_code:
            self.remove_class("-zoomed")
        room = self.body_height - 2  # the heading, and the judge's line
        if self.has_code:
            room -= max(_LEAST_DIFF, room * 2 // 5)
            lists, texts = share_rows(room, [lists, texts])
        else:
            lists, _ = share_rows(room := room - 1, [lists, texts])
            texts = room - lists
        self.query_one("#lists").styles.height = lists
        self.query_one("#findings-area").styles.height = lists + texts + 1

    def marks(self) -> Sequence[Content]:
        found = self._findings.items
        golden = map(self._golden_badge, range(len(self._case.golden)))
        marks = legend([*map(finding_badge, found), *golden])
        if any(shown_golden(self._case.resolver, resolved) is not None for resolved in found):
            marks.append(explained("→2 0.90", "linked to golden 2, with that probability"))
            if sum(mark.cell_length + 2 for mark in marks) > self.size.width:
                marks[-1] = explained("→2", "golden 2")
        return marks

    def _read_ahead(self) -> None:
        if (key := self._case.pr.key) in (keys := self.state.pr_keys):
            steps = (keys.index(key) + self._direction * step for step in (1, 2))
            self.workbench.prefetcher.read_ahead([keys[step % len(keys)] for step in steps])

    def _draw_heading(self, case: Case, run: RunKey | None) -> None:
        pr, keys, key_for = case.pr, self.state.pr_keys, self.workbench.key_for
        position = f"PR {keys.index(pr.key) + 1}/{len(keys)}" if pr.key in keys else "PR"
        title = styled_text.joined(
            styled_text.line(shown_title(pr), "bold"), styled_text.muted(f"{pr.nwo}#{pr.number}")
        )
        self._heading.show(
            [Part(title)],
            [hint(f"{key_for('previous_pr')} {key_for('next_pr')}", position, "pr(1)")],
        )
        rounds = [other.round for other in case.reviews if run and other.agent == run.agent]
        which = f" · round {run.round} of {max(rounds)}" if run and max(rounds) > 1 else ""
        self._findings.entitle(run.agent + which if run else "Findings")
        badges = [self._golden_badge(index) for index in range(len(case.golden))]
        true = sum(entry.finding.label.valid is True for entry in case.golden)
        caught = (
            f" · caught {badges.count(statuses.MATCHED)} of {true}" if self._review and true else ""
        )
        self._golden.entitle(f"Golden{caught}")

    def _golden_badge(self, index: int) -> Badge:
        review = self._review
        return (
            golden_badge(self._case.golden[index], review.covered[index])
            if review
            else statuses.UNREVIEWED
        )

    def _pair(self) -> tuple[ResolvedFinding | None, int | None]:
        """The selection, and its match or near miss on the other side."""
        case, findings = self._case, self._findings.items

        if self._on_golden:
            if not case.golden:
                return None, None
            row = self._golden.row
            return nearest_finding(case, findings, row), row
        if (resolved := self._findings.current) is None:
            return None, None
        return resolved, nearest_golden(case, resolved)

    def _draw_selection(self) -> None:
        case, run, (resolved, index) = self._case, self._run, self._pair()
        entry = None if index is None else case.golden[index]
        linked = resolved is not None and index in resolved.linked
        if resolved and index is not None:
            self._findings.select(resolved.finding.id)
            self._golden.move_to(index)
        # The other side has a cursor only where there is a partner to point at.
        self._findings.show_cursor(resolved is not None)
        self._golden.show_cursor(entry is not None)
        self._question = self._ask(resolved, index)
        suggested = self.suggest(case, self._question)
        self._own_text.show(
            describe.finding_text(case, resolved, suggested=suggested)
            if resolved
            else styled_text.muted("No finding is like this one." if entry else "")
        )
        self._golden_text.show(
            describe.golden_text(
                case, entry, self._golden_badge(index) if run else None, self._why_missed(index)
            )
            if entry and index is not None
            else styled_text.muted("No golden finding is like this one." if resolved else "")
        )
        near = ["nearest, not linked"] if resolved and entry and not linked else []
        own = [resolved.finding.short_place] if resolved else []
        self._own_text.entitle("Finding", *(near if self._on_golden else own))
        other = [entry.finding.short_place] if entry else []
        number = "" if index is None else index + 1
        self._golden_text.entitle(
            f"Golden {number}", *(other if self._on_golden else near or other)
        )
        self._link.show(
            [Part(describe.link_text(case, resolved.finding, entry.finding))]
            if resolved and entry
            else []
        )
        selected = entry if self._on_golden else resolved
        self.show_code(case.pr, self._marks, selected.finding.id if selected else None)
        self._size_panes()
        self.selection_changed()

    def _why_missed(self, index: int) -> str:
        if not self._run or self._golden_badge(index) is not statuses.MISSED:
            return ""
        miss = _explainer(self.state.cache).of_run(self._case, self._run, index)
        return miss.words if miss else ""

    def question(self) -> QueueQuestion | None:
        return self._question

    def _ask(self, resolved: ResolvedFinding | None, index: int | None) -> QueueQuestion | None:
        if self._on_golden:
            return None if index is None else golden_question(self._case, index)
        run = self._run
        return finding_question(self._case, run, resolved) if run and resolved else None

    def key_label(self, name: str) -> str | None:
        return super().key_label(name) or {"link": "link", "next_pane": "pane", "zoom": "zoom"}.get(
            name
        )

    def applies(self, action: str) -> bool:
        if action == "round":
            agent = self._run and self._run.agent
            return bool(agent) and sum(run.agent == agent for run in self._case.reviews) > 1
        return super().applies(action) and (self.has_code or action not in ("in_diff", "zoom"))

    def advance(self, question: QueueQuestion) -> None:
        if self._on_golden or not has_open_question(self.state.case(question.pr_key), question):
            self._table.move_to(self._table.row + 1)

    @property
    def _table(self) -> Table[Any]:
        return self._golden if self._on_golden else self._findings

    def action_skip(self) -> None:
        self._table.move_to(self._table.row + 1)
        self._draw_selection()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in (self._findings, self._golden) and self._shown and not self.blank:
            self._on_golden = event.widget is self._golden
            self._draw_selection()

    @on(Table.Moved)
    def _moved(self) -> None:
        self._draw_selection()

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if self.has_code:
            self.diff.focus()

    @on(DiffView.MarkChosen)
    def _mark_chosen(self, event: DiffView.MarkChosen) -> None:
        self._on_golden = self._golden.select(event.id) or not self._findings.select(event.id)
        self._draw_selection()

    def action_side(self, golden: bool) -> None:
        self.set_focus(self._golden if golden else self._findings)

    def action_agent(self, step: int) -> None:
        if run := self._run:
            agents = list(dict.fromkeys(other.agent for other in self._case.reviews))
            self.workbench.place.run = RunKey(
                agents[(agents.index(run.agent) + step) % len(agents)], run.round
            )
            self.redraw()

    def action_round(self) -> None:
        if run := self._run:
            runs = [other for other in self._case.reviews if other.agent == run.agent]
            self.workbench.place.run = runs[(runs.index(run) + 1) % len(runs)]
            self.redraw()

    def action_pr(self, step: int) -> None:
        place, keys = self.workbench.place, self.state.pr_keys
        if keys:
            at = keys.index(place.pr_key) + step if place.pr_key in keys else 0
            place.run, place.pr_key, self._direction = self._run, keys[at % len(keys)], step
            self.redraw()

    def action_matrix(self) -> None:
        case = self._case
        ranked = [row.agent for row in self.state.board.rows] if self.state.board else []
        self.ask(Matrix(case, ranked), lambda chosen: self.workbench.compare(case.pr.key, *chosen))
