"""The keys that say why a finding is false. They are on offer only while one is."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from rbtui.core.triage.noise_reasons import STANDARD_REASONS, parse_reason, reason_title
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.bulk import reasons
from rbtui.tui.keys import bind
from rbtui.tui.pages.triage.understanding import UnderstandingPage
from rbtui.tui.widgets.dialogs import Field, Form, way

_TITLE_WIDTH = max(len(one.title) for one in STANDARD_REASONS.values())
_KEY_OF_REASON = dict(
    zip(
        STANDARD_REASONS,
        ("reason_wrong", "reason_nitpick", "reason_older", "reason_vague"),
        strict=True,
    )
)


class ReasonKeys(UnderstandingPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(key, f"give_reason({name!r})", show=True) for name, key in _KEY_OF_REASON.items()),
        bind("reason", show=True),
    ]

    _moved_on_to: set[Hashable] | None = None

    def moved_on(self) -> None:
        """Call it once the cursor is where a verdict left it."""
        self._moved_on_to = self.subjects()

    def reason_plan(self) -> Callable[[str], PlannedStep] | None:
        """For the last verdict, unless the person has since gone to another false finding."""
        step = reasons.last_false(self.state.recorder) if self.state.ready else None
        question = None if self.blank else self.question()
        if question and not (step and self.subjects() == self._moved_on_to):
            case = self.state.case(question.pr_key)
            is_of_step = step and question.lead.id in step.subjects and step.answered is None
            if reasons.is_noise(case, question) and not is_of_step:
                return partial(reasons.for_question, case, question)
        return partial(reasons.for_step, step) if step else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("reason", "give_reason"):  # also when that verdict emptied the list
            return self.reason_plan() is not None
        return super().check_action(action, parameters)

    def key_label(self, name: str) -> str | None:
        if name in ("duplicate", "skip") and self.narrow and self.reason_plan():
            return ""  # the footer has room for the reasons instead
        return super().key_label(name)

    def _give_reason(self, plan: Callable[[str], PlannedStep], reason: str) -> None:
        self.workbench.guard.decide(*plan(reason))
        self.redraw()
        self.moved_on()

    def action_give_reason(self, reason: str) -> None:
        if plan := self.reason_plan():
            self._give_reason(plan, reason)

    def action_reason(self) -> None:
        if (plan := self.reason_plan()) is None:
            return
        give, key_for = partial(self._give_reason, plan), self.workbench.key_for
        ways = [
            way(
                partial(give, reason),
                reason_title(reason).ljust(_TITLE_WIDTH),
                key_for(_KEY_OF_REASON[reason]) if reason in _KEY_OF_REASON else "",
            )
            for reason in reasons.known_reasons(self.state.workspace)
        ]
        form = Form("Why is it false?", [Field("Your reason, in a few words")])
        write = partial(self.ask, form, lambda typed: give(parse_reason(typed[0])))
        self.offer("Why is it false?", [*ways, way(write, "another reason…", "")])
