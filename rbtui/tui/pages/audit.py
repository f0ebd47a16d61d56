"""The blind audit."""

from collections.abc import Collection, Hashable
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import islice
from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Static

from rbtui.core.analysis.sections import Section
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import shown_title
from rbtui.core.records import Finding
from rbtui.core.scoring.statuses import Badge
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import Leaderboard, leaderboard
from rbtui.flows.trust.audit import AuditQuestion, worded
from rbtui.flows.trust.audit_results import progress_sentence, results_section
from rbtui.flows.trust.sample import Drawn, draw, own_seed, whole
from rbtui.flows.trust.second_opinion import SecondOpinion
from rbtui.tui.keys import bindings
from rbtui.tui.pages.analysis.drawing import draw_sections
from rbtui.tui.pages.code_page import CodePage, mark
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.dialogs import Dialog, way
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

# Questions that are ready while the next ones are drawn, so that no key waits for that.
_AHEAD = 30
_RESULTS_WIDTH = 74
_GOLDEN, _CANDIDATE = Badge("◆", "golden", "accent", ""), Badge("●", "finding", "warning", "")


class AuditPlan(NamedTuple):
    estimates: Estimates | None  # a second opinion has none
    questions: list[Drawn]
    progress: str


def _plan_audit(estimates: Estimates, seed: int, skipped: set[int]) -> Flow[AuditPlan]:
    for row in estimates.board.rows:
        yield Progress("Drawing a sample")
        estimates.estimator(row.agent)
    drawn = list(islice(draw(estimates, seed, passed_over=skipped), _AHEAD))
    return AuditPlan(estimates, drawn, progress_sentence(estimates, names=False))


def _plan_second_opinion(
    second: SecondOpinion, cache: CaseCache, set_name: str, seed: int
) -> Flow[AuditPlan]:
    return AuditPlan(None, (yield from second.draw(cache, set_name, seed)), "")


class AuditResults(Dialog[None]):
    DEFAULT_CSS = """
    AuditResults > #box { width: 80; max-width: 100%; }
    AuditResults VerticalScroll { height: auto; max-height: 75vh; }
    """

    def __init__(self, results: Section) -> None:
        super().__init__("Estimates from the sample")
        self._results = results

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(styled_text.lines(*draw_sections([self._results], _RESULTS_WIDTH)))


class AuditPage(CodePage):
    BLIND = True
    DEFAULT_CSS = """
    AuditPage #progress { height: auto; padding: 0 1; color: $text-muted; }
    AuditPage.-validity #other, AuditPage.-one-finding #lists { display: none; }
    AuditPage.-no-code #diff { display: none; }
    """
    ABOUT = (
        "A random sample, without the judge's answer or the agent's name. Is a finding true? "
        "`{true}` or `{false}`. Is any of some findings the golden issue? `{true}` says that the "
        "selected one is, with any that you ticked, and `{false}` that none is. Stop at any time. "
        "A skipped question widens the intervals until it is answered. A second opinion asks about "
        "what someone else has decided instead."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "true false tick skip results", "second_opinion"
    )

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._progress = Bar(id="heading"), Static(id="progress")
        self._candidates: Table[Finding] = Table(id="candidates", text=lambda f: f.message)
        self._own_text, self._golden_text = TextPane(id="own"), TextPane(id="other")
        self._seed = 0
        self._plan: AuditPlan | None = None
        self._planned_for: Leaderboard | None = None
        self._planning: Job | None = None
        self._waiting: list[Drawn] = []
        self._answered: list[Drawn] = []  # which undo opens again
        self._skipped: set[int] = set()
        self._question: AuditQuestion | None = None
        self._focused_for: AuditQuestion | None = None
        self._steps = 0
        self._ticked: set[str] = set()

    @cached_property
    def _second(self) -> SecondOpinion | None:
        of = self.workbench.opening.second_opinion
        return None if of is None else SecondOpinion(of, self.state.workspace.author)

    def body(self) -> ComposeResult:
        yield self._progress
        yield self._heading
        with Vertical(id="findings-area"):
            with Horizontal(id="texts"):
                yield self._golden_text
                yield self._own_text
            with Horizontal(id="lists"):
                yield self._candidates
        yield self.diff

    def nothing_to_show(self) -> str:
        board, key_for = self.state.board, self.workbench.key_for
        if board is None:
            return "There is no set to audit."
        if board.judge_only:
            return f"This view ignores people. Press `{key_for('judge_only')}` on the leaderboard."
        if self._planned_for and self._planned_for.set_name != board.set_name:
            self._start_over()
        # A second opinion's order does not depend on the answers, so it is drawn once.
        outdated = not self._planned_for if self._second else self._planned_for is not board
        if outdated and not self._is_planning:
            try:
                self._draw_sample(board)
            except RbtuiError as error:
                return str(error)
        steps = len(self.state.recorder.done)
        if steps < self._steps and self._answered:
            self._waiting.insert(0, self._answered.pop())
        self._steps = steps
        self._next()
        if self._question:
            return ""
        if self._is_planning or not self._plan:
            return (self._planning and self._planning.error) or "Drawing a sample…"
        if second := self._second:
            return (
                f"No question is left for a second opinion.\n\n`rbtui agreement "
                f"{second.of or 'NAME'} {second.asker}` compares the two of you."
            )
        return f"No question is left.\n\n`{key_for('results')}` shows the results."

    def _start_over(self) -> None:
        self._plan = self._planned_for = self._question = None
        self._waiting, self._answered = [], []

    @property
    def _is_planning(self) -> bool:
        return self._planning in self.workbench.jobs.unheard

    def _draw_sample(self, shown: Leaderboard) -> None:
        """The questions on show go on meanwhile."""
        self._seed, skipped = own_seed(self.state.workspace), set(self._skipped)
        cache, second, view = self.state.cache, self._second, whole(shown.view)
        if second:
            plan = partial(_plan_second_opinion, second, cache, shown.set_name, self._seed)
        else:
            estimates = Estimates(shown if view == shown.view else leaderboard(cache, view))
            plan = partial(_plan_audit, estimates, self._seed, skipped)
        self._planned_for = shown
        take = partial(self._take, second)
        self._planning = self.workbench.jobs.start("Drawing a sample", plan, take, quiet=True)

    def _take(self, drawn_for: SecondOpinion | None, plan: AuditPlan) -> None:
        if drawn_for != self._second:
            self.workbench.redraw()
            return
        with self.workbench.guard.watching_selection() if self._plan else nullcontext():
            self._plan = plan
            self._waiting[bool(self._question) :] = plan.questions
            self.workbench.redraw()

    def _next(self) -> None:
        """The first question that is still open. The one on show stays if it is."""
        before, self._question = self._question, None
        while self._waiting and not self._question:
            drawn = self._waiting[0]
            if drawn.number not in self._skipped and drawn.pr_key in self.state.pr_keys:
                word = self._second.worded if self._second else partial(worded, seed=self._seed)
                self._question = word(self.state.case(drawn.pr_key), drawn)
            if not self._question:
                del self._waiting[0]
                self._answered += [drawn] if before and before.number == drawn.number else []
        if self._question != before:
            self._ticked = set()
            self._candidates.show([], [])

    def subjects(self) -> set[Hashable]:
        return {self._question} if self._question else set()

    def draw(self) -> None:
        assert self._plan and self._question
        question, several = self._question, len(self._question.candidates) > 1
        self.set_class(question.golden is None, "-validity")
        self.set_class(not several, "-one-finding")
        left = len(self._waiting)
        progress = self._second.progress(left) if self._second else self._plan.progress
        self._progress.update(styled_text.prose(progress))
        asks = "Is any of these findings" if several else "Is this finding"
        asks += " the golden issue?" if question.golden else " true?"
        self._heading.show(
            [
                Part(styled_text.line(asks, "bold $text-accent")),
                Part(styled_text.muted(shown_title(question.pr))),
            ]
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
        self._candidates.entitle("One reviewer's findings", "")
        self._candidates.show(table, question.candidates)
        if self._focused_for != question:
            self._focused_for = question
            self.set_focus(self._candidates if several else self._own_text)
        self._draw_selection()

    @on(Table.Moved)
    def _draw_selection(self) -> None:
        if (question := self._question) and (finding := self._candidates.current):
            marks = [mark(finding, _CANDIDATE, "reviewer")]
            self._own_text.entitle("Finding", finding.short_place)
            self._own_text.show(styled_text.prose(finding.message))
            if golden := question.golden:
                self._golden_text.entitle("Golden", golden.short_place)
                self._golden_text.show(styled_text.prose(golden.message))
                marks.append(mark(golden, _GOLDEN, "reference"))
            self.show_code(question.pr, marks, finding.id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "results":
            return bool(self._plan and self._plan.estimates is not None)
        if action == "second_opinion":
            return self.state.ready and not self.state.empty
        return super().check_action(action, parameters)

    def applies(self, action: str) -> bool:
        several = self._question is not None and len(self._question.candidates) > 1
        return several if action == "tick" else super().applies(action)

    def key_label(self, name: str) -> str | None:
        labels = {"true": "yes", "false": "no", "undo": "undo"}
        if self.applies("tick"):
            labels |= {"true": "this one is", "false": "none is"}
        return labels.get(name)

    def action_tick(self) -> None:
        if finding := self._candidates.current:
            self._ticked ^= {finding.id}
            self.redraw()

    def action_true(self) -> None:
        if finding := self._candidates.current:
            self._answer({*self._ticked, finding.id})

    def action_false(self) -> None:
        self._answer(())

    def _answer(self, chosen: Collection[str]) -> None:
        if question := self._question:
            self.workbench.guard.decide(question.seen, lambda by: question.decide(by, chosen))
            self.workbench.place.pr_key = question.pr.key
            self.redraw()

    def action_skip(self) -> None:
        if self._question:
            self._skipped.add(self._question.number)
            self._question = None
            self._planned_for = self._planned_for if self._second else None
            self.redraw()

    def action_results(self) -> None:
        if self._plan and self._plan.estimates is not None:
            self.app.push_screen(AuditResults(results_section(self._plan.estimates)))

    def action_second_opinion(self) -> None:
        workspace = self.state.workspace
        others = [name for name in workspace.store.decisions.authors() if name != workspace.author]
        if not others:
            raise RbtuiError("Nobody else has given a verdict here.", "Import a colleague's pack.")

        def ask_about(second: SecondOpinion | None) -> None:
            self._second = second
            self._start_over()
            self.redraw()

        ways = [
            way(partial(ask_about, SecondOpinion(name, workspace.author)), name, "a second opinion")
            for name in others
        ]
        sample = way(partial(ask_about, None), "The random sample", "for estimates")
        self.offer("Ask about what was decided by", [*ways, sample])
