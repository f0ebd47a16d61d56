"""A finding's rule and data flow, over the code as the checkout has it now."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual.binding import BindingType

from rbtui.core.fixing.trail import TrailStop, trail_of
from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.flows.fixing.checkout import CurrentCode
from rbtui.flows.prs.code import PrCode
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.diff.model import CodeSource, Mark
from rbtui.tui.keys import bind, bindings
from rbtui.tui.pages.code_page import CodePage
from rbtui.tui.pages.triage.rule_help import RuleHelp, has_help
from rbtui.tui.render import styled_text


def _stop_mark(stop: TrailStop) -> Mark:
    file, start, end, note = stop.place
    glyph = str(stop.number) if stop.number < 10 else "•"
    title = " · ".join(filter(None, (stop.name, one_line(note))))
    return Mark(stop.name, file, start, end, glyph, "accent", title)


class UnderstandingPage(CodePage):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("next_step", "along_trail(1)"),
        bind("previous_step", "along_trail(-1)"),
        *bindings(hidden="rule_help"),
    ]

    _current: CurrentCode | None = None
    _stop: tuple[str, int] | None = None  # a finding's id, and a position on its trail

    def question(self) -> QueueQuestion | None:
        raise NotImplementedError

    def _explained(self) -> Sequence[Finding]:
        question = self.question()
        return (question.findings or [question.lead]) if question else ()

    def applies(self, action: str) -> bool:
        return bool(self._explained()) if action in ("along_trail", "rule_help") else True

    def action_rule_help(self) -> None:
        if findings := list(filter(has_help, self._explained())):
            self.app.push_screen(RuleHelp(findings))
        else:
            self.workbench.say(styled_text.muted("Its reviewer gave no help for this finding."))

    def _position(self) -> int | None:
        """On the selected finding's trail. None is at the finding itself."""
        if self._stop and self._stop[0] not in (finding.id for finding in self._explained()):
            self._stop = None
        return self._stop[1] if self._stop else None

    def action_along_trail(self, step: int) -> None:
        findings, position = self._explained(), self._position()
        if not (trail := trail_of(findings)):
            self.workbench.say(styled_text.muted("It has no data flow and no related place."))
            return
        position = ((len(trail) if position is None else position) + step) % (len(trail) + 1)
        if position == len(trail):
            self._stop = None
            self.workbench.say(styled_text.muted("Back at the finding."))
        else:
            self._stop, stop = (findings[0].id, position), trail[position]
            file, line, _, note = stop.place
            self.workbench.say(
                styled_text.line(stop.name, "bold $text-accent"),
                styled_text.line(note or file.rpartition("/")[2] + (f":{line}" if line else "")),
            )
        self._draw_code()

    def action_escape(self) -> None:
        if self._position() is None:
            super().action_escape()
        else:
            self._stop = None
            self.workbench.say()
            self._draw_code()

    def action_editor(self) -> None:
        self._follow_checkout()
        super().action_editor()
        self._follow_checkout()

    def _follow_checkout(self) -> None:
        if self._current and (renewed := self._current.renewed()) is not self._current:
            self._current = renewed
            self._draw_code()

    def _draw_code(self) -> None:
        code, marks, selected = self._code_to_draw
        if (position := self._position()) is not None:
            trail = trail_of(self._explained())
            if position < len(trail):
                series = (stop for stop in trail if stop.series == trail[position].series)
                marks, selected = list(map(_stop_mark, series)), trail[position].name
        if current := self._as_it_is_now(code):
            current.read(mark.file for mark in marks if mark.file)
            marks = [
                replace(
                    mark,
                    start_line=current.line_now(mark.file, mark.start_line),
                    end_line=current.line_now(mark.file, mark.end_line),
                )
                for mark in marks
            ]
        self.diff.show_selected(current or code, marks, selected)

    def _as_it_is_now(self, code: CodeSource | None) -> CurrentCode | None:
        """For the scan of a checkout. The diff view takes another object for other code."""
        opening, current = self.workbench.opening, self._current
        if not (opening.checkout and isinstance(code, PrCode) and code.pr.key == opening.pr_key):
            self._current = None
        elif current and current.code is code:
            self._current = current.renewed()
        else:
            self._current = CurrentCode(code, opening.checkout)
        return self._current
