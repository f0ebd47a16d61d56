"""The blind audit."""

from collections.abc import Collection, Hashable
from contextlib import nullcontext
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import shown_title
from rbtui.core.records import Finding
from rbtui.core.scoring import columns
from rbtui.core.scoring.statuses import Badge
from rbtui.core.text import counted
from rbtui.flows.trust.audit import Audit, AuditQuestion, AuditRow
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import CodePage, mark
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

# About this many answers for each agent give an interval worth reading.
_ANSWERS_PER_AGENT = 20
_GOLDEN, _CANDIDATE = Badge("◆", "golden", "accent", ""), Badge("●", "finding", "warning", "")


def _percent(share: float | None) -> str:
    return "pending" if share is None else columns.figure("grounded_recall", share)


class AuditResults(Dialog[None]):
    DEFAULT_CSS = "AuditResults Table { max-height: 60vh; } AuditResults TextPane { height: 6; }"

    def __init__(self, audit: Audit) -> None:
        super().__init__(f"Grounded recall, corrected for the errors of {audit.judge.name}")
        self._audit = audit
        self._table: Table[AuditRow] = Table(cursor=False)

    def body(self) -> ComposeResult:
        yield self._table
        yield TextPane()

    def on_mount(self) -> None:
        def interval(row: AuditRow) -> str:
            return (
                f"{_percent(row.corrected.low)}–{_percent(row.corrected.high)}"
                if row.corrected
                else ""
            )

        table: list[Column[AuditRow]] = [
            Column("Agent", 10, lambda row, _: styled_text.line(row.agent), grow=1),
            Column(
                "Judged",
                7,
                lambda row, _: styled_text.line(_percent(row.judged_recall)),
                right=True,
            ),
            Column(
                "Corrected",
                10,
                lambda row, _: styled_text.line(
                    _percent(row.corrected.value) if row.corrected else "", "bold"
                ),
                right=True,
            ),
            Column("95% interval", 13, lambda row, _: styled_text.line(interval(row)), right=True),
            Column(
                "Audited",
                9,
                lambda row, _: styled_text.muted(f"{row.audited}/{row.questions}"),
                right=True,
            ),
            Column("Wrong", 6, lambda row, _: styled_text.muted(row.judge_errors), right=True),
        ]
        self._table.show(table, self._audit.rows())
        self._table.styles.height = len(self._table.items) + 1
        agreement = self._audit.agreement()
        said = (
            f"You agreed with the judge on {agreement.share:.0%} of "
            f"{counted(agreement.count, 'question')}. "
            if agreement.count
            else ""
        )
        self.query_one(TextPane).show(
            styled_text.lines(
                styled_text.BLANK,
                styled_text.muted(
                    f"{said}Looking here between questions can tell you whose the last one was."
                ),
            )
        )


class AuditPage(CodePage):
    BLIND = True
    ABOUT = (
        "A random sample, without the judge's answer or the agent's name. Does any of these "
        "findings raise the golden finding's issue? `t` says that the selected one does, with any "
        "that you ticked; `f` says that none does. Stop at any time: the sample stays fair."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("true false tick skip results")

    def __init__(self) -> None:
        super().__init__()
        self._heading = Bar(id="heading")
        self._candidates: Table[Finding] = Table(id="candidates", text=lambda f: f.message)
        self._own_text, self._golden_text = TextPane(id="own"), TextPane(id="other")
        self._audit: Audit | None = None
        self._for: object = None
        self._drawn_from: object = None
        self._drawing: Job | None = None
        self._problem = ""
        self._question: AuditQuestion | None = None
        self._steps = -1
        self._ticked: set[str] = set()

    def body(self) -> ComposeResult:
        yield self._heading
        with Vertical(id="findings-area"):
            with Horizontal(id="lists"):
                yield self._candidates
            with Horizontal(id="texts"):
                yield self._own_text
                yield self._golden_text
        yield self.diff

    def nothing_to_show(self) -> str:
        board, recorder = self.state.board, self.state.recorder
        if board is None:
            return "There is no set to audit."
        if self._for != (wanted := (board.set_name, board.judge.name, board.view.micro)):
            self._for, self._audit, self._question, self._drawn_from = wanted, None, None, None
        if self._drawn_from != (state := (self.state.cache, board.golden_hash)):
            self._drawn_from = state
            self._draw_sample(*wanted)
        if self._audit is None:
            return self._problem or "Drawing a sample…"
        if self._steps != len(recorder.done):  # after an undo or a redo too
            self._steps = len(recorder.done)
            self._audit.refresh(self.workbench.place.pr_key if self._question else None)
            self._next()
        return (
            ""
            if self._question
            else f"No question is left.\n\n`{self.workbench.key_for('results')}` shows the results."
        )

    def _draw_sample(self, set_name: str, judge: str, micro: bool) -> None:
        """The questions on show go on meanwhile."""
        state = self.state

        def draw() -> Flow[Audit | RbtuiError]:
            yield Progress("Drawing a sample")
            try:
                return Audit(state.workspace, set_name, judge, state.recorder, micro)
            except RbtuiError as error:
                return error

        if self._drawing:
            self._drawing.cancelling = True
        self._problem = ""
        self._drawing = self.workbench.jobs.start("Drawing a sample", draw, self._drawn, quiet=True)

    def _drawn(self, audit: Audit | RbtuiError) -> None:
        first = self._audit is None
        with nullcontext() if first else self.workbench.guard.watching_selection():
            if isinstance(audit, RbtuiError):
                self._audit, self._question, self._problem = None, None, str(audit)
            else:
                audit.go_on_from(self._audit or audit)
                audit.refresh()
                self._audit, self._steps = audit, len(self.state.recorder.done)
                self._next(self._question)
            self.workbench.redraw()

    def _next(self, current: AuditQuestion | None = None) -> None:
        before = self._question
        self._question = self._audit.question(current) if self._audit else None
        if self._question != before:
            self._ticked = set()
            self._candidates.show([], [])

    def subjects(self) -> set[Hashable]:
        return {self._question} if self._question else set()

    def draw(self) -> None:
        assert self._audit and self._question
        items = self._audit.items
        goal = min(len(items), _ANSWERS_PER_AGENT * len({item.run.agent for item in items}))
        asked = styled_text.line("Does any of these raise the golden issue?", "bold $text-accent")
        self._heading.show(
            [Part(asked), Part(styled_text.muted(shown_title(self._question.pr)))],
            [Part(styled_text.muted(f"{self._audit.answered} answered, aim for {goal}"))],
        )
        table: list[Column[Finding]] = [
            Column(
                "",
                3,
                lambda f, _: styled_text.line(
                    "[x]" if f.id in self._ticked else "[·]", styled_text.MUTED
                ),
            ),
            Column("", 10, lambda f, _: styled_text.line(f.message), grow=1),
        ]
        self._candidates.entitle("Blind audit", "one reviewer's findings")
        self._candidates.show(table, self._question.candidates)
        self._draw_selection()

    @on(Table.Moved)
    def _draw_selection(self) -> None:
        if self._question and (finding := self._candidates.current):
            golden = self._question.golden
            for pane, name, shown in (
                (self._own_text, "Finding", finding),
                (self._golden_text, "Golden", golden),
            ):
                pane.entitle(name, shown.short_place)
                pane.show(styled_text.prose(shown.message))
            self.show_code(
                self._question.pr,
                [mark(finding, _CANDIDATE, "reviewer"), mark(golden, _GOLDEN, "reference")],
                finding.id,
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return (
            self._audit is not None
            if action == "results"
            else super().check_action(action, parameters)
        )

    def key_label(self, name: str) -> str | None:
        return {"true": "this one does", "false": "none does", "undo": "undo"}.get(name)

    def action_tick(self) -> None:
        if finding := self._candidates.current:
            self._ticked ^= {finding.id}
            self.redraw()

    def action_true(self) -> None:
        if finding := self._candidates.current:
            self._answer({*self._ticked, finding.id})

    def action_false(self) -> None:
        self._answer(())

    def _answer(self, matching: Collection[str]) -> None:
        if (audit := self._audit) and (question := self._question):
            self.workbench.guard.decide(
                audit.seen(question), lambda _: audit.decide(question, matching)
            )
            self.workbench.place.pr_key = question.pr.key
            self.redraw()

    def action_skip(self) -> None:
        if self._audit and self._question:
            self._audit.skip(self._question)
            self._next()
            self.redraw()

    def action_results(self) -> None:
        if self._audit:
            self.app.push_screen(AuditResults(self._audit))
