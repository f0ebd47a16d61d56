"""The triage page: the list of what needs a person, and the selected finding in its code."""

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
from rbtui.core.triage.query import tool_name
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.listing.arranged import RowGroup
from rbtui.flows.triage.listing.rows import is_decided
from rbtui.flows.triage.near_misses import resolved_finding
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.diff.model import Mark
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import mark
from rbtui.tui.pages.triage.fixing import FixActions
from rbtui.tui.pages.triage.handing_off import HandOffActions
from rbtui.tui.pages.triage.listing import cells, texts
from rbtui.tui.pages.triage.listing.deciding import BulkActions
from rbtui.tui.render import describe, styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.mini_leaderboard import MiniLeaderboard
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Table

# Grouping asks the matcher about every pair in a PR, so it is done only just ahead of the cursor.
_GROUP_AHEAD = 40
_READ_AHEAD = 4
_BARS = 4  # the tabs, the heading, the status line and the footer
_LEAST_CODE_ROWS = 4
# The text's pane shrinks only by more than this, so that the code does not jump with each row.
_SLACK_ROWS = 3
_STILL_COUNTS = "An earlier finding has the same match, so augmented scores need this one's label."
_ASKED = {
    "link": "Are these the same issue?",
    "valid": "Is this finding true?",
    "golden": "Is this golden finding true?",
}
_UNSURE_MARK = statuses.Badge("≈", "in question", "warning", "")
_OPEN_MARK = statuses.Badge("?", "open", "warning", "")
_GOLDEN_MARK = statuses.Badge("◆", "golden", "accent", "")


class TriagePage(FixActions, HandOffActions, BulkActions):
    ABOUT = (
        "What needs a person: disputes and rewordings, then what can most change the ranking or, "
        "in a scan, what was most often true before. A verdict is saved at once, for every finding "
        "of its row. On a group's heading, or with rows selected, it is for all of them, and you "
        "see the count first. `{search}` filters, as in `tool:bandit rule:B101 path:tests/ "
        "-sev:low is:open text`, and Tab completes. `{decided}` lists what was decided."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("ungroup")

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._link = Bar(id="heading"), Bar(id="link")
        self._outlook = Bar(id="outlook")
        self._own_text, self._other_text = TextPane(id="own"), TextPane(id="other")
        self._leaderboard = MiniLeaderboard(id="mini-leaderboard")
        self._side, self._texts = Vertical(id="side"), Vertical(id="findings-area")
        self._text_rows = 0
        self._grouping: Job | None = None
        self._awaits_reading = self._left = False

    def body(self) -> ComposeResult:
        yield self._heading
        with Container(id="panes"):
            with self._side:
                yield self.table
                yield self._leaderboard
            with Vertical(id="main"):
                with self._texts:
                    with Horizontal(id="texts"):
                        yield self._own_text
                        yield self._other_text
                    yield self._link
                yield self.diff
        yield self._outlook
        with Vertical(id="filter"):
            yield self.query_hints
            yield self.query_input

    def nothing_to_show(self) -> str:
        state, key = self.state, self.workbench.key_for
        self._awaits_reading &= self.workbench.reloading
        if self._awaits_reading:
            return "The findings have changed. Reading the workspace again…"
        if state.queue or self.filtering or self.listing.query.wants_decided:
            return ""
        decided = f"`{key('decided')}`  lists what was decided"
        if self.scan:
            steps = "\n".join([*self.next_steps(), decided])
            return f"✓ Nothing is left to triage.\n{self._outcome()}\n\n{steps}"
        if any(state.cache.summary(pr).unjudged for pr in state.pr_keys):
            return (
                f"The judge has matching to do first.\n\n`{key('workspace')}` then "
                f"`{key('run_judge')}` starts it."
            )
        if not (answered := state.recorder.answered_count):
            return (
                "Nothing needs a person: no dispute, unsure match or unlabelled finding.\n\n"
                f"`{key('workspace')}`  runs or imports a reviewer\n{decided}"
            )
        return (
            f"✓ Nothing is left to triage. You answered {counted(answered, 'question')}.\n\n"
            f"`{key('leaderboard')}`  shows the leaderboard\n{decided}\n`{key('undo')}`  undoes"
        )

    def _outcome(self) -> str:
        source, states = self.listing.source, Counter[str]()
        for row in source.decided():
            if said := source.verdict(row):
                states[cells.DECIDED[said.state].word] += len(row.members)
        counts = ", ".join(f"{count:,} {word}" for word, count in states.most_common())
        return f"{counted(states.total(), 'finding')}: {counts}." if states else "It found nothing."

    def draw(self) -> None:
        self.draw_list()
        if self.scan:
            self._leaderboard.show_board(None)
        elif self.state.is_ranked:
            self._leaderboard.show_board(self.state.board)
        self.workbench.after_the_frame(self.draw_scores)
        self._draw_selection()

    def draw_scores(self) -> None:
        if self.awaited:
            return
        questions = self.state.questions
        self._leaderboard.show_board(None if self.scan else self.state.board)
        ranks = questions.ranks
        if self._outlook.display != bool(ranks):
            self._outlook.display = bool(ranks)
            self._fit()
        tone = styled_text.TONES["muted" if ranks and ranks.rivals else "success"]
        self._outlook.show([Part(styled_text.line(questions.outlook, tone))])

    def on_screen_suspend(self) -> None:
        """Who leaves from the top comes back to the top, whatever stands there by then."""
        if self.app.current_mode != self.spec.id:
            self._left = True
            if not self.table.row:
                self.table.show(self.table.columns, [])

    def redraw(self) -> None:
        if self._left and self.is_current and not self.awaited:
            self._left = False
            self.state.questions.reorder()
        super().redraw()

    def _draw_selection(self) -> None:
        item = self.table.current
        shown = item.rows[0] if isinstance(item, RowGroup) else item
        self._texts.visible = self.diff.visible = shown is not None
        if shown is None:
            self._draw_heading(None)
            self._fit()
            return
        case = self.state.case(shown.pr_key)
        if self.table.items is not self.listing.items:  # the PR has changed since it was read
            if item and self.listing.line_of(item) is None:  # and so may any number of the next
                self._awaits_reading = True
                self.workbench.reload()
            self.redraw()
            return
        self._draw_heading(shown)
        if isinstance(item, RowGroup):
            self.suggest(case, None)
            self._own_text.entitle(item.name)
            text = texts.group_text(self.listing, item, self.state.questions.record)
            keys = self.key_hints(item.rows) or None  # first, since a small pane cuts the end off
            self._show_texts(styled_text.lines(keys, text), None, None)
            marks = [mark(shown.lead, self._badge(shown), f"1 of {item.size:,}")]
        elif case.pr.kind == "scan" and not shown.golden:
            marks = self._draw_alarm(case, shown)
        else:
            marks = self._draw_question(case, shown)
        self.draw_code(case, shown, marks)
        self._fit()
        self.selection_changed()
        self.workbench.after_the_frame(self._work_ahead)

    def _badge(self, row: QueueQuestion) -> statuses.Badge:
        said = self.listing.source.verdict(row)
        return cells.DECIDED[said.state] if said else _OPEN_MARK

    def _show_texts(self, own: Content | None, other: Content | None, link: Content | None) -> None:
        for pane, text in ((self._own_text, own), (self._other_text, other)):
            pane.display = text is not None
            pane.show(text or styled_text.BLANK)
        self._link.display = link is not None
        self._link.show([Part(link)] if link else [])

    def _draw_alarm(self, case: Case, row: QueueQuestion) -> list[Mark]:
        text = texts.scan_text(case, row, self.suggest(case, row))
        self._own_text.entitle(row.lead.place or "The whole change")
        said = self.listing.source.verdict(row)
        whole = styled_text.lines(said and texts.verdict_text(said), text, *self.details(case, row))
        self._show_texts(whole, None, None)
        return [mark(row.lead, self._badge(row), tool_name(row.members[0].run.agent))]

    def _draw_question(self, case: Case, question: QueueQuestion) -> list[Mark]:
        golden = next((entry for entry in case.golden if entry.finding.id == question.key[1]), None)
        marks, others, own, link = [], texts.other_wordings(question), None, None
        suggested, said = self.suggest(case, question), self.listing.source.verdict(question)
        if question.members:
            run, finding = question.members[0]
            resolved = resolved_finding(case, question.members[0])
            assert resolved is not None, "the queue's questions come from this case"
            asked = golden.finding if golden else None
            still_counts = resolved.exchanged and resolved.claimed is not None and not golden
            own = styled_text.lines(
                describe.finding_text(case, resolved, asked, suggested),
                styled_text.muted(f"Decided {texts.how_given(said)}")
                if said and said.ways
                else None,
                styled_text.prose(_STILL_COUNTS, styled_text.MUTED) if still_counts else None,
                *self.details(case, question),
                *([styled_text.BLANK, *others] if golden and others else []),
            )
            self._own_text.entitle(texts.raised_by(question), finding.short_place)
            badge = _UNSURE_MARK if golden else statuses.finding_badge(resolved)
            marks.append(mark(finding, badge, run.agent))
            link = describe.link_text(case, finding, asked) if asked else None
        if golden:
            self._other_text.entitle("Golden", golden.finding.short_place)
            self._show_texts(own, describe.golden_text(case, golden), link)
            marks.append(mark(golden.finding, _GOLDEN_MARK, "reference"))
        else:
            self._other_text.entitle("Decided with it")
            self._show_texts(own, styled_text.lines(*others) if others else None, None)
        return marks

    def _fit(self) -> None:
        """The text gets the rows that it needs, and the code the rest."""
        listing, (width, height) = self.listing, self.size
        room = height - _BARS - self._outlook.display - 2 * self.filtering
        has_code = not self.has_class("-no-code")
        overview = bool(listing.groups) and len(listing.groups) == len(self.table.items)
        if self.narrow:
            most = (
                room // 2 + 1
                if overview or self.filtering
                else room // (5 if has_code and not self.scan else 3)
            )
            listed = min(
                max(len(self.table.items) + 1, 2 if self.table.items else room), max(4, most)
            )
            self._side.styles.height, self._side.styles.width = listed, "100%"
            room -= listed
        else:
            side = min(96, max(44, width * (42 if self.scan or listing.group_by else 32) // 100))
            self._side.styles.height, self._side.styles.width = "100%", side
            width -= side
        panes = [pane for pane in (self._own_text, self._other_text) if pane.display]
        rows = (pane.rows_at(width // len(panes)) for pane in panes)
        wanted = max(rows, default=0) + 1 + self._link.display
        if not wanted <= self._text_rows <= wanted + (1 if self.narrow else _SLACK_ROWS):
            self._text_rows = wanted
        code_rows = _LEAST_CODE_ROWS if self.group() else max(_LEAST_CODE_ROWS + 1, room // 3)
        most = room - (code_rows if has_code else 2)
        self._texts.styles.height = max(3, min(self._text_rows, most))

    def _work_ahead(self) -> None:
        """The queue leaps between PRs, so the next ones are read while the user reads this one."""
        coming = self._coming(_READ_AHEAD + 1)[1:]
        self.workbench.prefetcher.read_ahead([question.pr_key for question in coming])
        self._group_ahead()

    def _coming(self, count: int) -> list[QueueQuestion]:
        items = self.table.items[self.table.row : self.table.row + count]
        return [item.rows[0] if isinstance(item, RowGroup) else item for item in items]

    def _draw_heading(self, shown: QueueQuestion | None) -> None:
        state = self.state
        if scan := self.scan:
            left = self.listing.size(state.queue, whole=True)
            done = max(0, sum(n for _, n in state.cache.summary(scan.key).by_agent.values()) - left)
        else:
            done, left = state.recorder.answered_count, len(state.queue)
        share = done / max(1, done + left)
        progress = styled_text.joined(
            styled_text.bar(
                Estimate(share, share), 8 if self.narrow else 20, styled_text.TONES["success"]
            ),
            styled_text.muted(f"{done:,} done, {left:,} left"),
            gap=" ",
        )
        of_one_pr = shown and (scan or not self.bulk_rows())
        title = shown_title(state.cache.summary(shown.pr_key).pr) if shown and of_one_pr else ""
        asked = styled_text.line(self._asked(shown), "bold $text-accent")
        self._heading.show(
            [Part(asked), *map(Part, self.scan_facts()), Part(styled_text.muted(title))],
            [Part(progress)],
        )

    def _asked(self, shown: QueueQuestion | None) -> str:
        if shown is None:
            return "Nothing to show"
        if rows := self.bulk_rows():
            size = self.listing.size(rows)
            many = counted(size, "finding" if self.scan else "question")
            return (
                f"One verdict for {many}?"
                if size > 1 or self.listing.ticked
                else _ASKED[shown.asks]
            )
        return "Change this verdict?" if is_decided(shown) else _ASKED[shown.asks]

    def _group_ahead(self) -> None:
        job, state = self._grouping, self.state
        if self.awaited or (job and (job.state != "done" or job in self.workbench.jobs.unheard)):
            return  # running, or failed: then exact repeats are still grouped
        if work := state.questions.ungrouped(self._coming(_GROUP_AHEAD)):
            group = partial(state.questions.grouper.issues, state.cache.judge.name, *work)
            grouped = partial(self._grouped, work[0].key)
            self._grouping = self.workbench.jobs.start("Grouping", group, grouped, quiet=True)

    def _grouped(self, pr_key: str, issues: dict[str, Hashable]) -> None:
        self.state.questions.regroup(pr_key, issues)
        if self.workbench.page is self and not self.blank:
            before = self.question()
            self.draw_list()
            if (question := self.question()) is before and question:
                self._draw_heading(question)
                self._group_ahead()
            else:
                self._draw_selection()
        if self.workbench.page:
            self.workbench.page.draw_status()

    def applies(self, action: str) -> bool:
        question = self.question()
        if action in ("tick", "select_all", "fix", "suppress", "editor") and not self.table.items:
            return False
        if action == "ungroup":
            return question is not None and len(question.members) > 1
        if action == "skip" and question and is_decided(question):
            return False
        return super().applies(action)

    def key_label(self, name: str) -> str | None:
        if self.scan and name in ("duplicate", "skip"):
            return ""  # the footer has room for a scan's own keys instead
        wide = () if self.narrow else ("note", "editor", *(() if self.scan else ("severity",)))
        return name if name in ("undo", *wide) else super().key_label(name)

    def action_skip(self) -> None:
        if question := self.question():
            self.state.questions.skip(question)
            self.workbench.say(styled_text.muted("Skipped: it comes back last."))
            self.advance(question)
            self.redraw()

    def action_ungroup(self) -> None:
        if question := self.question():
            self.listing.split(question)
            self.redraw()

    @on(Table.Moved, "#queue")
    def _moved(self) -> None:
        self._draw_selection()
        self.workbench.after_the_frame(self.draw_status)

    @on(Table.Chosen, "#queue")
    def _chosen(self) -> None:
        if group := self.group():
            self.fold(group, group.name not in self.listing.opened)
        elif self.scan:
            self.diff.focus()
        elif question := self.question():
            run = question.members[0].run if question.members else None
            self.workbench.compare(question.pr_key, run, question.lead.id)
