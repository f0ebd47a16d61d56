"""The verdict keys, which Compare and Triage share."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import CATEGORIES, SEVERITIES
from rbtui.core.records import Finding, Membership
from rbtui.core.triage.verdicts import Kind, NewVerdict
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.verdicts import Seen, link_changes
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import CodePage
from rbtui.tui.render import describe, styled_text
from rbtui.tui.widgets.dialogs import Choice, Field, Form, Picker, choices

_FOR_ANY = ("true", "false", "severity", "category", "fixed", "wont_fix", "note", "copy", "skip")
_FOR_AGENTS = ("duplicate", "link", "unlink", "promote")


def _seen(question: QueueQuestion, changes: Sequence[NewVerdict] = ()) -> Seen:
    golden = (
        [c.other for c in changes if c.kind == "link"] if question.members else [question.lead.id]
    )
    memberships: dict[str, Membership] = dict.fromkeys(golden, "accepted")
    return Seen(question.pr_key, question.members, memberships)


class VerdictPage(CodePage):
    """Subclasses say which `question` is selected, and how to `advance` from it."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "true false duplicate skip",
        "link unlink severity category fixed wont_fix note promote copy",
    )

    _keys_for: object = None

    def question(self) -> QueueQuestion | None:
        raise NotImplementedError

    def advance(self, question: QueueQuestion) -> None:
        raise NotImplementedError

    def subjects(self) -> set[Hashable]:
        if self.blank or (question := self.question()) is None:
            return set()
        return {(f.id, f.rule, question.key[1]) for f in question.findings or [question.lead]}

    def selection_changed(self) -> None:
        """Redraws the footer only if other keys apply now, since listing them takes a while."""
        question = self.question()
        if self._keys_for != (kind := question and (question.asks, min(len(question.members), 2))):
            self._keys_for = kind
            self.workbench.after_the_frame(self.draw_keys)

    def applies(self, action: str) -> bool:
        if action not in (*_FOR_ANY, *_FOR_AGENTS):
            return True
        question = self.question()
        return question is not None and (action in _FOR_ANY or bool(question.members))

    def key_label(self, name: str) -> str | None:
        if name in ("true", "false") and (question := self.question()) and question.asks == "link":
            return "same issue" if name == "true" else "different"
        return None

    def _selected(self) -> tuple[QueueQuestion, Case]:
        question = self.question()
        assert question is not None, "`applies` lets no verdict key through without one"
        return question, self.state.case(question.pr_key)

    def _decide(
        self,
        question: QueueQuestion,
        changes: Sequence[NewVerdict],
        summary: str,
        *,
        advance: bool = False,
    ) -> None:
        if len(question.members) > 1:
            summary += f" ×{len(question.members)}"
        self.workbench.guard.decide(
            _seen(question, changes),
            lambda recorder: recorder.decide(question.pr_key, changes, summary),
        )
        if advance:
            self.advance(question)
        self.redraw()

    def _set(
        self,
        question: QueueQuestion,
        kind: Kind,
        value: str | bool,
        summary: str,
        *,
        advance: bool = False,
    ) -> None:
        subjects = question.findings or [question.lead]
        self._decide(
            question, [NewVerdict(kind, f.id, value) for f in subjects], summary, advance=advance
        )

    def action_true(self) -> None:
        self._answer(True)

    def action_false(self) -> None:
        self._answer(False)

    def _answer(self, yes: bool) -> None:
        question, case = self._selected()
        lead, summary = question.lead, "True" if yes else "False"
        if question.asks == "link" and question.golden:
            changes = link_changes(question.findings, question.golden, yes)
            summary = "Same issue" if yes else "Different"
        elif question.asks == "valid":
            changes = [NewVerdict("valid", finding.id, yes) for finding in question.findings]
        else:
            changes = [NewVerdict("valid", lead.id, yes)]
            if case.evidence.verdicts.disputed("membership", lead.id):
                changes.append(NewVerdict("membership", lead.id, "accepted" if yes else "removed"))
            summary = f"Golden finding is {summary.lower()}"
        self._decide(question, changes, summary, advance=True)

    def action_duplicate(self) -> None:
        question, case = self._selected()
        marked = not case.evidence.verdicts.value("duplicate", question.lead.id)
        self._set(
            question,
            "duplicate",
            marked,
            "Duplicate" if marked else "Not a duplicate",
            advance=True,
        )

    def action_severity(self) -> None:
        self._pick_label("severity", SEVERITIES)

    def action_category(self) -> None:
        self._pick_label("category", CATEGORIES)

    def _pick_label(self, kind: Kind, values: tuple[str, ...]) -> None:
        question, case = self._selected()
        whose = "the finding"
        if question.golden:  # a matched finding takes its golden finding's labels
            offered, whose = describe.offered(question.golden, kind), "the golden finding"
            question = question._replace(asks="golden", members=())
        else:
            offered = describe.offered(question.lead, kind, case)
        picker = Picker(f"The {kind} of {whose}", choices(*values), offered)
        self.ask(picker, lambda value: self._set(question, kind, value, f"{kind.title()} {value}"))

    def action_fixed(self) -> None:
        self._resolve("fixed", "Fixed")

    def action_wont_fix(self) -> None:
        self._resolve("wont_fix", "Won't fix")

    def _resolve(self, value: str, summary: str) -> None:
        question, case = self._selected()
        if case.evidence.verdicts.value("resolution", question.lead.id) == value:
            value, summary = "open", "Open again"
        self._set(question, "resolution", value, summary)

    def action_note(self) -> None:
        question, case = self._selected()
        own = dict(case.evidence.verdicts.notes(question.lead.id)).get(
            self.state.workspace.author, ""
        )
        form = Form("Note", [Field("Your note on this finding", own, required=False)])
        self.ask(form, lambda values: self._set(question, "note", values[0], "Note"))

    def action_link(self) -> None:
        question, case = self._selected()
        if not case.golden:
            raise RbtuiError(
                "This PR has no golden findings to link to.", "Promote this finding to make it one."
            )

        def likeness(golden: Finding) -> float:
            answer = case.evidence.comparison(question.lead, golden)
            return -1 if answer is None else answer.probability or float(bool(answer.linked))

        options = [
            Choice(
                golden,
                styled_text.joined(
                    Content.styled(
                        f"p {likeness(golden):.2f}" if likeness(golden) >= 0 else " " * 6,
                        styled_text.MUTED,
                    ),
                    styled_text.line(golden.message),
                    gap=" ",
                ),
            )
            for golden in sorted(
                (entry.finding for entry in case.golden), key=likeness, reverse=True
            )
        ]
        self.ask(
            Picker("The same issue as which golden finding?", options),
            lambda golden: self._decide(
                question, link_changes(question.findings, golden, True), "Linked"
            ),
        )

    def action_unlink(self) -> None:
        question, case = self._selected()
        changes = [
            NewVerdict("link", finding.id, False, case.golden[index].finding.id)
            for finding in question.findings
            for index in case.resolver.links(finding)
        ]
        if not changes:
            raise RbtuiError(
                "This finding is linked to nothing.",
                f"Press {self.workbench.key_for('link')} to link it.",
            )
        self._decide(question, changes, "Unlinked")

    def action_promote(self) -> None:
        question, case = self._selected()
        if any(case.resolver.links(question.lead).values()):
            raise RbtuiError(
                "The golden set already has this issue.",
                "Unlink the finding first if it is another one.",
            )
        # A golden label scores, so neither a claim nor the judge's guess becomes one.
        label = case.evidence.verdicts.relabel(question.lead.id, question.lead.label)
        label = replace(label, valid=label.valid is not False)
        agent = question.members[0].run.agent
        self.workbench.guard.decide(
            _seen(question),
            lambda recorder: recorder.promote(question.pr_key, agent, question.findings, label),
        )
        self.workbench.judge_in_background([question.pr_key])
        self.redraw()

    def action_copy(self) -> None:
        question, _ = self._selected()
        self.workbench.copy(question.pr_key, question.lead)
