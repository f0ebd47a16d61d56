"""Applying suggested fixes, and writing suppression comments."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from rbtui.core.details import suggested_fixes
from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.suppressions import can_suppress
from rbtui.core.fixing.trail import trail_of
from rbtui.core.records import Finding
from rbtui.core.text import counted
from rbtui.core.triage.verdicts import BULK, NewVerdict
from rbtui.flows.fixing.fixes import fix_choices
from rbtui.flows.fixing.plan import CheckoutEdit, EditPlan
from rbtui.flows.fixing.suppress import plan_suppressions
from rbtui.flows.prs.code import PrCode, require_code
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.verdicts import Seen
from rbtui.tui.keys import bindings
from rbtui.tui.pages.triage.base import TriageBase
from rbtui.tui.pages.triage.fix_preview import FixPreview
from rbtui.tui.pages.triage.rule_help import has_help
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.dialogs import Field, Form


class FixActions(TriageBase):
    BINDINGS: ClassVar[list[BindingType]] = bindings(hidden="fix suppress")

    _last_reason = ""

    def applies(self, action: str) -> bool:
        if action in ("fix", "suppress"):
            return bool(self.checkout and self.scan)
        return action in ("along_trail", "rule_help") or super().applies(action)

    def _explained(self) -> Sequence[Finding]:
        """On a group's heading, its first row, whose code is on show."""
        first = None if self.question() else next(iter(self.selection()), None)
        return (first.findings or [first.lead]) if first else super()._explained()

    def key_label(self, name: str) -> str | None:
        return name if name in ("fix", "suppress") else super().key_label(name)

    def details(self, case: Case, question: QueueQuestion) -> list[Content]:
        hints = self.key_hints([question])
        return [*filter(None, [hints]), *super().details(case, question)]

    def key_hints(self, rows: Sequence[QueueQuestion]) -> Content:
        """The keys that these rows have something for. Only the first is explained."""
        first, editable = rows[0].findings or [rows[0].lead], self.applies("fix")
        findings = [finding for row in rows for finding in row.findings]
        stops, fixes = len(trail_of(first)), "see the fixes" if rows[1:] else "see the fix"
        offers = {
            "fix": editable and any(suggested_fixes(f.details) for f in findings) and fixes,
            "next_step": stops and f"step through {counted(stops, 'place')}",
            "rule_help": any(map(has_help, first)) and "about the rule",
            "suppress": editable and any(map(can_suppress, findings)) and "suppress",
        }
        hints = (
            Content.assemble(
                styled_text.line(self.workbench.key_for(name), styled_text.KEY),
                " ",
                styled_text.muted(offer),
            )
            for name, offer in offers.items()
            if offer
        )
        return styled_text.joined(*hints)

    def _to_edit(self) -> tuple[PrCode, Path, list[QueueQuestion]]:
        scan, root = self.scan, self.checkout
        assert scan and root, "`applies` lets these keys through only for a checkout's scan"
        if not (rows := [row for row in self.selection() if row.members]):
            raise RbtuiError("No finding is selected.", "Move to a finding or to a group.")
        code = self.workbench.prefetcher.code(scan) or require_code(self.state.workspace, scan)
        return code, root, rows

    def action_fix(self) -> None:
        code, root, rows = self._to_edit()

        def apply(plan: EditPlan) -> None:
            fixed = [NewVerdict("resolution", finding.id, "fixed") for finding in plan.settled]
            self._edit_checkout(root, rows, plan, fixed, "Fixed")

        verdicts = self.state.case(code.pr.key).evidence.verdicts
        choices = fix_choices(code, root, [row.findings for row in rows], verdicts)
        self.ask(FixPreview(choices), apply)

    def action_suppress(self) -> None:
        code, root, rows = self._to_edit()
        findings = [finding for row in rows for finding in row.findings]

        def write(values: list[str]) -> None:
            plan = plan_suppressions(code, root, findings, values[0]).required()
            self._last_reason = reason = values[0]
            changes = [
                change
                for finding in plan.settled
                for change in (
                    NewVerdict("resolution", finding.id, "wont_fix"),
                    NewVerdict("note", finding.id, self._note_with(code, finding.id, reason)),
                )
            ]
            self._edit_checkout(root, rows, plan, changes, "Suppressed")

        # A refusal comes before the reason is typed.
        trial = plan_suppressions(code, root, findings, "trial").required()
        comments = [f"`{comment}`" for comment, _ in trial.descriptions.most_common()]
        intro = (
            f"Writes {', '.join(comments[:3])}{' and others' if comments[3:] else ''} for "
            f"{counted(len(trial.settled), 'finding')} in {counted(len(trial.changes), 'file')}, "
            "and marks won't fix."
        ) + (f"\nLeft out: {trial.left_out}." if trial.refusals else "")
        field = Field("Why is this code fine as it is?", self._last_reason, suggested=True)
        self.ask(Form("Suppress", [field], intro), write)

    def _note_with(self, code: PrCode, finding_id: str, reason: str) -> str:
        """A person has one note on a finding, so what they wrote before stays in it."""
        notes = dict(self.state.case(code.pr.key).evidence.verdicts.notes(finding_id))
        earlier = notes.get(self.state.workspace.author)
        return " ".join(filter(None, (earlier, f"Suppressed in the code: {reason}")))

    def _edit_checkout(
        self,
        root: Path,
        rows: Sequence[QueueQuestion],
        plan: EditPlan,
        changes: Sequence[NewVerdict],
        summary: str,
    ) -> None:
        ids = {finding.id for finding in plan.settled}
        members = [member for row in rows for member in row.members if member.finding.id in ids]
        summary += f" ×{len(members):,}" if len(members) > 1 else ""
        summary += f", {len(plan.refusals):,} left out" if plan.refusals else ""
        key, origin = rows[0].pr_key, BULK if len(rows) > 1 else "triage"
        edit = CheckoutEdit(self.state.workspace, root, plan.changes)
        planned = PlannedStep(
            Seen(key, members),
            lambda recorder: recorder.decide(key, changes, summary, origin, edit),
        )
        question = self.question()
        self._decide(planned, question if question and question.lead.id in ids else None)
