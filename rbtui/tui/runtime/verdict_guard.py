"""Storing a verdict from any page, undoing it, and saying what it changed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from textual.content import Content
from textual.message import Message

from rbtui.core.errors import RbtuiError
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.triage.verdicts import FindingChanged, Seen, Step, VerdictRecorder
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.render import describe, styled_text

# A key that comes sooner after the selection was replaced was meant for the one before.
REACTION_SECONDS = 1.0
_REPLACED = "The selection has just changed, as the workspace did."


def _agents_findings(case: Case) -> set[tuple[str, str | None]]:
    return {(f.id, f.rule) for review in case.reviews.values() for f in review.findings}


class VerdictGuard:
    def __init__(self, workbench: WorkbenchContext) -> None:
        self._workbench, self._state = workbench, workbench.state
        self.typed_at = 0.0  # of the key or click that is being handled
        self._replaced_at: float | None = None
        self._why_replaced = _REPLACED

    def selection_replaced(self, why: str = _REPLACED) -> None:
        """Keys that are already typed, or about to be, must not decide what took its place."""
        self._replaced_at = Message().time  # the clock that keys are timed by
        self._why_replaced = why

    @contextmanager
    def watching_selection(self) -> Iterator[None]:
        """Around a change that the person did not make, and the drawing of it."""
        page = self._workbench.page
        before = page.subjects() if page and not page.awaited else None
        yield
        if page and before is not None and (after := page.subjects()) and before.isdisjoint(after):
            self.selection_replaced()
            self._workbench.say(styled_text.line(_REPLACED, styled_text.TONES["warning"]))

    def decide(self, seen: Seen, make_step: Callable[[VerdictRecorder], Step]) -> Step:
        """Store a verdict. The caller then redraws, and the scores follow a frame later."""
        with self._saving():
            if self._replaced_at and self.typed_at < self._replaced_at + REACTION_SECONDS:
                raise RbtuiError(self._why_replaced, "Read what is selected now, and decide again.")
            before = self._state.board
            step = self._state.recorder.checked(seen, make_step)
        self._show(step, before)
        return step

    def undo(self) -> None:
        self._repeat(VerdictRecorder.undo, "Undid: ", "Nothing to undo.")

    def redo(self) -> None:
        self._repeat(VerdictRecorder.redo, "Redid: ", "Nothing to redo.")

    def _repeat(
        self, make_step: Callable[[VerdictRecorder], Step | None], prefix: str, none: str
    ) -> None:
        with self._saving():
            before = self._state.board
            step = make_step(self._state.recorder)
        if step is None:
            self._workbench.say(styled_text.muted(none))
            return
        self._show(step, before, prefix)
        if step.verdicts:
            place, change = self._workbench.place, step.verdicts[0].change
            place.pr_key, place.finding_id = step.pr_key, change.subject
            place.golden_id = change.other
        self._workbench.redraw()

    @property
    def _blind(self) -> bool:
        return bool(self._workbench.page and self._workbench.page.BLIND)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        workbench = self._workbench
        if self._state.judge_only and not self._blind:
            raise RbtuiError(
                "This view ignores people's verdicts.",
                f"Press {workbench.key_for('judge_only')} on the leaderboard to heed them again.",
            )
        try:
            yield
        except RbtuiError as error:
            if isinstance(error, FindingChanged):
                workbench.reload()
                with self.watching_selection(), workbench.reporting():
                    self._state.refresh(error.pr_key)
                    workbench.redraw()
            workbench.say(
                styled_text.line("✗ Not saved", "bold $text-error"), styled_text.muted(error.cause)
            )
            raise RbtuiError(f"The verdict was not saved. {error.cause}", error.remedy) from error

    def _show(self, step: Step, before: Leaderboard | None, prefix: str = "") -> None:
        workbench, state, key = self._workbench, self._state, step.pr_key
        earlier = state.case(key) if state.cache.holds(key) else None
        for part in step.by_pr():
            state.refresh_after(part)
        if (scan := state.recorder.newest_scan) and scan.key != key:
            state.refresh(scan.key)
        case = state.case(key)
        if earlier and state.outdated and _agents_findings(earlier) - _agents_findings(case):
            self.selection_replaced()  # the cursor is about to move to one of the others
        said = [styled_text.done(f"{prefix}{step.summary}")]
        if step.outside and scan and scan.key != key:  # the list is of the code before this
            hint = f"The code has changed: {workbench.key_for('rescan')} scans again"
            said.append(styled_text.line(hint, styled_text.TONES["warning"]))
        told = self._blind or step.answered is not None  # a bulk verdict's summary has its count
        scored = None if case.pr.kind == "scan" else earlier  # a scan has no statuses to compare
        workbench.status = done = said if told else said + describe.effect(step, scored, case)
        workbench.after_the_frame(partial(self._show_movement, before, done))

    def _show_movement(self, before: Leaderboard | None, done: Sequence[Content]) -> None:
        workbench = self._workbench
        if workbench.page:
            workbench.page.draw_scores()
        if workbench.status is done and not self._blind:
            workbench.say(*done, *describe.movement(before, self._state.board))
