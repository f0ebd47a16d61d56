"""The queue of what needs a person."""

from collections import Counter
from collections.abc import Hashable
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content

from rbtui.core.prs.names import shown_title
from rbtui.core.scoring import statuses
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.near_misses import resolved_finding
from rbtui.flows.triage.queue import DISPUTED, DUPLICATE, REWORDED, UNSURE, QueueQuestion
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import mark
from rbtui.tui.pages.triage.verdict_page import VerdictPage
from rbtui.tui.render import describe, styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.mini_leaderboard import MiniLeaderboard
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

# Grouping asks the matcher about every pair in a PR, so it is done only just ahead of the cursor.
_GROUP_AHEAD = 40
_READ_AHEAD = 4
# When this many questions in a row are gone, the queue is another one and the row is kept.
_FOLLOWED = 50
_STILL_COUNTS = "An earlier finding has the same match, so augmented scores need this one's label."
_ASKED = {
    "link": "Are these the same issue?",
    "valid": "Is this finding true?",
    "golden": "Is this golden finding true?",
}
_UNSURE_MARK = statuses.Badge("≈", "in question", "warning", "")
_GOLDEN_MARK = statuses.Badge("◆", "golden", "accent", "")


def _reason(question: QueueQuestion, _width: int) -> Content:
    tier = question.priority[0]
    if tier == DISPUTED:
        return styled_text.line("! dispute", styled_text.TONES["error"])
    if tier == REWORDED:
        return styled_text.line("= before?", styled_text.TONES["warning"])
    if tier == UNSURE:
        return styled_text.line("≈ match?", styled_text.TONES["warning"])
    if tier == DUPLICATE:
        return styled_text.muted("≡ repeat")
    return styled_text.muted("?").pad_right(1) + (
        styled_text.severity(question.lead.severity) or styled_text.muted("true?")
    )


_COLUMNS: list[Column[QueueQuestion]] = [
    Column("", 9, _reason),
    Column("", 10, lambda q, _: styled_text.line(q.lead.message), grow=1),
    Column(
        "",
        3,
        lambda q, _: styled_text.muted(f"×{len(q.members)}" if len(q.members) > 1 else ""),
        right=True,
    ),
]


class TriagePage(VerdictPage):
    ABOUT = (
        "What needs a person: disputes, then rewordings on which the judge goes against an earlier "
        "verdict (= before?), then unsure matches, least sure first, then unlabelled "
        "findings, worst claimed severity first. A verdict is saved at once for every finding of "
        "its group (×N). It sets no severity or category: `S` and `C` do."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("ungroup")

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._link = Bar(id="heading"), Bar(id="link")
        self._queue: Table[QueueQuestion] = Table(
            id="queue", steady=True, text=lambda q: f"{q.pr_key} {q.lead.place} {q.lead.message}"
        )
        self._own_text, self._other_text = TextPane(id="own"), TextPane(id="other")
        self._leaderboard = MiniLeaderboard(id="mini-leaderboard")
        self._grouping: Job | None = None
        self._awaits_reading = False

    def body(self) -> ComposeResult:
        yield self._heading
        with Container(id="panes"):
            with Vertical(id="side"):
                yield self._queue
                yield self._leaderboard
            with Vertical(id="main"):
                with Vertical(id="findings-area"):
                    with Horizontal(id="texts"):
                        yield self._own_text
                        yield self._other_text
                    yield self._link
                yield self.diff

    def nothing_to_show(self) -> str:
        state, key = self.state, self.workbench.key_for
        self._awaits_reading &= self.workbench.reloading
        if self._awaits_reading:
            return "The findings have changed. Reading the workspace again…"
        if state.queue:
            return ""
        if any(state.cache.summary(pr).unjudged for pr in state.pr_keys):
            return (
                f"The judge has matching to do first.\n\n`{key('workspace')}` then "
                f"`{key('run_judge')}` starts it."
            )
        if not (answered := state.answered_count):
            return (
                "Nothing needs a person: no dispute, unsure match or unlabelled finding.\n\n"
                f"`{key('workspace')}` runs or imports a reviewer."
            )
        return (
            f"✓ Nothing is left to triage. You answered {counted(answered, 'question')}.\n\n"
            f"`{key('leaderboard')}` shows the leaderboard, `{key('compare')}` every finding, and "
            f"`{key('undo')}` undoes."
        )

    def draw(self) -> None:
        self._draw_queue()
        if self.state.is_ranked:
            self.draw_scores()
        else:
            self.workbench.after_the_frame(self.draw_scores)
        self._draw_selection()

    def _draw_queue(self) -> None:
        state, place, row = self.state, self.workbench.place, None
        if place.pr_key and place.finding_id:  # after an undo, the question that came back
            row = state.row_of(place.pr_key, {place.finding_id}, place.golden_id)
            if row is None:
                row = state.row_of(place.pr_key, {place.finding_id}, None)
        place.finding_id = None
        row = self._row_now(self._queue.row) if row is None else row
        self._queue.show(_COLUMNS, state.queue)
        self._queue.move_to(row)
        self._queue.entitle("Queue", f"{len(state.queue):,} left")

    def _row_now(self, start: int) -> int:
        """Where the question that was drawn on a row is now, or else the first left after it."""
        drawn = self._queue.items
        if drawn is not self.state.queue:
            for question in drawn[start : start + _FOLLOWED]:
                if (row := self._row_of(question)) is not None:
                    return row
        return start

    def _row_of(self, question: QueueQuestion) -> int | None:
        ids = {finding.id for finding in question.findings or [question.lead]}
        return self.state.row_of(question.pr_key, ids, question.key[1])

    def draw_scores(self) -> None:
        self._leaderboard.show_board(self.state.board)

    def on_screen_suspend(self) -> None:
        """Who leaves from the top comes back to the top, whatever stands there by then."""
        if self.app.current_mode != self.spec.id and not self._queue.row:
            self._queue.show(_COLUMNS, [])

    def _draw_selection(self) -> None:
        if (question := self.question()) is None:
            return
        case = self.state.case(question.pr_key)
        if self._queue.items is not self.state.queue:  # the PR has changed since it was read
            if self._row_of(question) is None:  # and so may have any number of the next ones
                self._awaits_reading = True
                self.workbench.reload()
            self.redraw()
            return
        self._draw_heading(question)
        golden = next((entry for entry in case.golden if entry.finding.id == question.key[1]), None)
        marks, others = [], self._others(question, case)
        suggested = self.suggest(case, question)
        if question.members:
            run, finding = question.members[0]
            resolved = resolved_finding(case, question.members[0])
            assert resolved is not None, "the queue's questions come from this case"
            text = describe.finding_text(
                case, resolved, golden.finding if golden else None, suggested
            )
            if resolved.exchanged and resolved.claimed is not None and not golden:
                text = styled_text.lines(text, styled_text.prose(_STILL_COUNTS, styled_text.MUTED))
            self._own_text.entitle(_raised_by(question), finding.short_place)
            self._own_text.show(
                styled_text.lines(
                    text, *([styled_text.BLANK, *others] if golden and others else [])
                )
            )
            badge = _UNSURE_MARK if golden else statuses.finding_badge(resolved)
            marks.append(mark(finding, badge, run.agent))
        if golden:
            self._other_text.entitle("Golden", golden.finding.short_place)
            self._other_text.show(describe.golden_text(case, golden))
            marks.append(mark(golden.finding, _GOLDEN_MARK, "reference"))
        else:
            self._other_text.entitle("Decided with it")
            self._other_text.show(styled_text.lines(*others))
        self._own_text.display = bool(question.members)
        self._other_text.display = bool(golden or others)
        linking = golden and question.members
        self._link.show(
            [Part(describe.link_text(case, question.lead, golden.finding))]
            if golden and linking
            else []
        )
        self.show_code(case.pr, marks, question.lead.id)
        self.selection_changed()
        self.workbench.after_the_frame(self._work_ahead)

    def _work_ahead(self) -> None:
        """The queue leaps between PRs, so the next ones are read while the user reads this one."""
        coming = self.state.queue[self._queue.row + 1 : self._queue.row + 1 + _READ_AHEAD]
        self.workbench.prefetcher.read_ahead([question.pr_key for question in coming])
        self._group_ahead()

    def _draw_heading(self, question: QueueQuestion) -> None:
        pr = self.state.cache.summary(question.pr_key).pr
        done, left = self.state.answered_count, len(self.state.queue)
        share = done / (done + left)
        progress = styled_text.joined(
            styled_text.bar(
                Estimate(share, share), 8 if self.narrow else 20, styled_text.TONES["success"]
            ),
            styled_text.muted(f"{done:,} done, {left:,} left"),
            gap=" ",
        )
        asked = styled_text.line(_ASKED[question.asks], "bold $text-accent")
        self._heading.show(
            [Part(asked), Part(styled_text.muted(shown_title(pr)))], [Part(progress)]
        )

    def _others(self, question: QueueQuestion, case: Case) -> list[Content]:
        """The group's other wordings, since the verdict covers them too."""
        seen, others = {(question.lead.message, question.lead.place)}, []
        for run, finding in question.members[1:]:
            if (finding.message, finding.place) not in seen:
                seen.add((finding.message, finding.place))
                line = f", line {finding.start_line}" if finding.start_line else ""
                who = styled_text.muted(f"{run.agent} {run.round}{line}:").pad_right(1)
                others.append(who + styled_text.prose(finding.message))
        return others

    def _group_ahead(self) -> None:
        job, state, row = self._grouping, self.state, self._queue.row
        if job and (job.state != "done" or job in self.workbench.jobs.unheard):
            return  # running, or failed: then exact repeats are still grouped
        if work := state.ungrouped(state.queue[row : row + _GROUP_AHEAD]):
            group = partial(state.grouper.issues, state.cache.judge.name, *work)
            grouped = partial(self._grouped, work[0].key)
            self._grouping = self.workbench.jobs.start("Grouping", group, grouped, quiet=True)

    def _grouped(self, pr_key: str, issues: dict[str, Hashable]) -> None:
        self.state.regroup(pr_key, issues)
        if self.workbench.page is self and not self.blank:
            before = self.question()
            self._draw_queue()
            if (question := self.question()) is before and question:
                self._draw_heading(question)
                self._group_ahead()
            else:
                self._draw_selection()
        if self.workbench.page:
            self.workbench.page.draw_status()

    def question(self) -> QueueQuestion | None:
        return self._queue.current

    def advance(self, question: QueueQuestion) -> None:
        """To the question that stood next, wherever the verdict has put it."""
        row, queue = self._row_now(self._queue.row + 1), self.state.queue
        # Not drawn yet: the page is drawn again straight after.
        self._queue.items, self._queue.row = queue, max(0, min(row, len(queue) - 1))

    def applies(self, action: str) -> bool:
        if action == "ungroup":
            return (question := self.question()) is not None and len(question.members) > 1
        return super().applies(action)

    def key_label(self, name: str) -> str | None:
        shown = {
            "undo": "undo",
            "severity": "severity",
            "note": "note",
            "editor": "editor",
            "next_pane": "pane",
        }
        return super().key_label(name) or shown.get(name)

    def action_skip(self) -> None:
        if question := self.question():
            self.state.skip(question)
            self.workbench.say(styled_text.muted("Skipped: it comes back last."))
            self.advance(question)
            self.redraw()

    def action_ungroup(self) -> None:
        if question := self.question():
            self.state.split(question)
            self.redraw()

    @on(Table.Moved, "#queue")
    def _moved(self) -> None:
        self._draw_selection()

    @on(Table.Chosen, "#queue")
    def _chosen(self) -> None:
        if question := self.question():
            run = question.members[0].run if question.members else None
            self.workbench.compare(question.pr_key, run, question.lead.id)


def _raised_by(question: QueueQuestion) -> str:
    agents = Counter(member.run.agent for member in question.members)
    return ", ".join(agent + (f" ×{times}" if times > 1 else "") for agent, times in agents.items())
