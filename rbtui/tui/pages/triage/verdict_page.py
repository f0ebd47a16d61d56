"""The verdict keys, which Compare and Triage share."""

from collections.abc import Hashable
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import CATEGORIES, SEVERITIES
from rbtui.core.triage.verdicts import Kind
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage import answers
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.near_misses import golden_by_likeness
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.suggestions import SuggestedVerdict, suggested_verdict
from rbtui.tui.keys import bindings
from rbtui.tui.pages.golden.tagging import ask_for_tags
from rbtui.tui.pages.triage.reason_keys import ReasonKeys
from rbtui.tui.render import describe, styled_text
from rbtui.tui.widgets.dialogs import Choice, Field, Form, Picker, choices

_FOR_ANY = ("true", "false", "severity", "category", "fixed", "wont_fix", "note", "copy", "skip")
_FOR_AGENTS = ("duplicate", "link", "unlink", "promote")


class VerdictPage(ReasonKeys):
    """Subclasses say which `question` is selected, and how to `advance` from it."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "as_before true false duplicate skip",
        "link unlink severity category fixed wont_fix note tag promote copy",
    )

    _keys_for: object = None
    _suggested: SuggestedVerdict | None = None  # the one on screen

    def advance(self, question: QueueQuestion) -> None:
        raise NotImplementedError

    def subjects(self) -> set[Hashable]:
        if self.blank or (question := self.question()) is None:
            return set()
        return {(f.id, f.rule, question.key[1]) for f in question.findings or [question.lead]}

    def selection_changed(self) -> None:
        """Redraws the footer only if other keys apply now, since listing them takes a while."""
        question = self.question()
        kind = question and (question.asks, min(len(question.members), 2), bool(self._suggested))
        if self._keys_for != (keys_for := (kind, self.reason_plan() is None)):
            self._keys_for = keys_for
            self.workbench.after_the_frame(self.draw_keys)

    def suggest(self, case: Case, question: QueueQuestion | None) -> Content | None:
        """Call it on drawing a selection, and show what it gives."""
        self._suggested = suggested_verdict(case, question) if question else None
        key = self.workbench.key_for("as_before")
        return describe.suggestion_text(self._suggested, key) if self._suggested else None

    def applies(self, action: str) -> bool:
        if action == "as_before":
            return self.question() is not None and self._suggested is not None
        if action == "tag":
            return self._golden_row() is not None
        if action not in (*_FOR_ANY, *_FOR_AGENTS):
            return super().applies(action)
        question = self.question()
        return question is not None and (action in _FOR_ANY or bool(question.members))

    def key_label(self, name: str) -> str | None:
        if name in ("true", "false") and (question := self.question()) and question.asks == "link":
            return "same issue" if name == "true" else "different"
        return super().key_label(name)

    def _selected(self) -> tuple[Case, QueueQuestion]:
        question = self.question()
        assert question is not None, "`applies` lets no verdict key through without one"
        return self.state.case(question.pr_key), question

    def _decide(self, planned: PlannedStep, advance_from: QueueQuestion | None = None) -> None:
        self.workbench.guard.decide(*planned)
        if advance_from:
            self.advance(advance_from)
        self.redraw()
        self.moved_on()

    def action_true(self) -> None:
        case, question = self._selected()
        self._decide(answers.answer(case, question, True), question)

    def action_false(self) -> None:
        case, question = self._selected()
        self._decide(answers.answer(case, question, False), question)

    def action_as_before(self) -> None:
        case, question = self._selected()
        # Worked out again, since a key that was typed ahead may come before the drawing.
        if suggested := suggested_verdict(case, question):
            self._decide(answers.accept(question, suggested), question)

    def action_duplicate(self) -> None:
        case, question = self._selected()
        self._decide(answers.toggle_duplicate(case, question), question)

    def action_severity(self) -> None:
        self._pick_label("severity", SEVERITIES)

    def action_category(self) -> None:
        self._pick_label("category", CATEGORIES)

    def _pick_label(self, kind: Kind, values: tuple[str, ...]) -> None:
        case, selected = self._selected()
        question = answers.to_relabel(selected)
        whose = "the golden finding" if question.golden else "the finding"
        offered = answers.offered_label(question.lead, kind, None if question.golden else case)
        self.ask(
            Picker(f"The {kind} of {whose}", choices(*values), offered),
            lambda value: self._decide(
                answers.set_value(question, kind, value, f"{kind.title()} {value}")
            ),
        )

    def action_fixed(self) -> None:
        self._decide(answers.toggle_resolution(*self._selected(), "fixed"))

    def action_wont_fix(self) -> None:
        self._decide(answers.toggle_resolution(*self._selected(), "wont_fix"))

    def action_note(self) -> None:
        case, question = self._selected()
        notes = dict(case.evidence.verdicts.notes(question.lead.id))
        own = notes.get(self.state.workspace.author, "")
        self.ask(
            Form("Note", [Field("Your note on this finding", own, required=False)]),
            lambda values: self._decide(answers.set_value(question, "note", values[0], "Note")),
        )

    def _golden_row(self) -> GoldenRow | None:
        """The selected golden finding, or the one that the selected finding is compared with."""
        if (question := self.question()) is None:
            return None
        case, wanted = self.state.case(question.pr_key), (question.golden or question.lead).id
        return next((GoldenRow(case.pr, e) for e in case.golden if e.finding.id == wanted), None)

    def action_tag(self) -> None:
        if row := self._golden_row():
            ask_for_tags(self, row)

    def action_link(self) -> None:
        case, question = self._selected()
        if not case.golden:
            raise RbtuiError(
                "This PR has no golden findings to link to.", "Promote this finding to make it one."
            )
        options = []
        for golden, chance in golden_by_likeness(case, question.lead):
            odds = Content.styled(
                " " * 6 if chance is None else f"p {chance:.2f}", styled_text.MUTED
            )
            text = styled_text.joined(odds, styled_text.line(golden.message), gap=" ")
            options.append(Choice(golden, text))
        self.ask(
            Picker("The same issue as which golden finding?", options),
            lambda golden: self._decide(answers.link(question, golden)),
        )

    def action_unlink(self) -> None:
        if (planned := answers.unlink(*self._selected())) is None:
            raise RbtuiError(
                "This finding is linked to nothing.",
                f"Press {self.workbench.key_for('link')} to link it.",
            )
        self._decide(planned)

    def action_promote(self) -> None:
        step = self.workbench.guard.decide(*answers.promote(*self._selected()))
        self.workbench.judge_in_background([step.pr_key])
        self.redraw()

    def action_copy(self) -> None:
        _, question = self._selected()
        self.workbench.copy(question.pr_key, question.lead)
