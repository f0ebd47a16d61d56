"""Verdicts on many rows at once, changing a verdict, and standing rules."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.core.triage.standing_rules import StandingRule
from rbtui.core.triage.verdicts import BY_RULE, first_uid, in_words
from rbtui.flows.triage.answers import PlannedStep
from rbtui.flows.triage.bulk import offers
from rbtui.flows.triage.bulk.offers import BulkOffer
from rbtui.flows.triage.bulk.plan import REOPEN, plan_bulk
from rbtui.flows.triage.listing.rows import is_decided
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.standing_rules import RuleChange, rule_counts
from rbtui.tui.keys import bindings
from rbtui.tui.pages.triage.listing.arranging import ListActions
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.dialogs import Choice, Confirm, Picker, way

_IN_BULK = ("true", "false", "fixed", "wont_fix")
# With rows ticked, these would seem to be for all of them.
_FOR_ONE_ROW = ("duplicate", "severity", "category", "link", "unlink", "promote", "skip")


class BulkActions(ListActions):
    BINDINGS: ClassVar[list[BindingType]] = bindings("reopen always", "standing_rules")

    def needs_a_row(self, action: str) -> bool:
        return action != "standing_rules" and super().needs_a_row(action)

    def applies(self, action: str) -> bool:
        if action == "standing_rules":
            return self.scan is not None
        if action == "always":
            return bool(self.scan and self.table.items)
        if action == "reopen":
            rows = self.bulk_rows() or filter(None, [self.question()])
            return self.listing.query.wants_decided and any(map(is_decided, rows))
        if self.listing.ticked or self.group():
            if action == "as_before":
                return any(offers.has_suggestion(r) and not is_decided(r) for r in self.bulk_rows())
            if action in (*_IN_BULK, *_FOR_ONE_ROW):
                return action in _IN_BULK
        return super().applies(action)

    def key_label(self, name: str) -> str | None:
        if name == "standing_rules" and self.listing.query.wants_decided:
            return "rules"
        if name == "wont_fix" and self.scan and not self.narrow:
            return "won't fix"
        return super().key_label(name)

    def action_true(self) -> None:
        self._give("true", super().action_true)

    def action_false(self) -> None:
        self._give("false", super().action_false)

    def action_fixed(self) -> None:
        self._give("fixed", super().action_fixed)

    def action_wont_fix(self) -> None:
        self._give("wont-fix", super().action_wont_fix)

    def action_reopen(self) -> None:
        self._give(REOPEN, lambda: None)

    def action_as_before(self) -> None:
        if rows := self.bulk_rows():
            open_rows = [row for row in self.listing.narrowed(rows) if not is_decided(row)]
            self._offer(
                "Accept the suggested verdicts", offers.suggestion_offers(self.state, open_rows)
            )
        else:
            super().action_as_before()

    def _give(self, verdict: str, to_an_open_row: Callable[[], None]) -> None:
        listing, question = self.listing, self.question()
        if rows := self.bulk_rows():
            ways = [*offers.verdict_offers(self.state, listing, rows, verdict)]
            if scan := self.scan:
                ways += offers.rule_offers(
                    self.state, listing, scan, listing.narrowed(rows), verdict
                )
            group = None if listing.ticked else self.group()
            what = group.name if group else "the selection"
            title = f"Reopen {what}" if verdict == REOPEN else f"Mark {in_words(verdict)}: {what}"
            self._offer(title, ways)
        elif question and (said := listing.source.verdict(question)):
            taken_off = said.state == verdict and verdict in ("fixed", "wont-fix")
            if taken_off or (question.asks == "link" and verdict in ("fixed", "wont-fix")):
                to_an_open_row()
            else:
                self._change(question, verdict)
        else:
            to_an_open_row()

    def _change(self, row: QueueQuestion, verdict: str) -> None:
        """The verdict on one decided row."""
        plan = plan_bulk(self.state.workspace, [row], verdict, override=True)
        if plan.changed:
            words = offers.OF_MATCHES[verdict] if row.asks == "link" else in_words(verdict)
            summary = "Open again" if verdict == REOPEN else f"Changed to {words}"
            self._decide(plan.step(summary, "triage", answered=0), row)
        elif plan.kept:
            raise RbtuiError(
                "That verdict is someone else's, or a standing rule's.",
                "Give a verdict of your own, or withdraw the rule with "
                f"{self.workbench.key_for('standing_rules')}.",
            )
        else:
            self.workbench.say(styled_text.muted("It has that verdict already."))

    def _offer(self, title: str, ways: Iterable[BulkOffer]) -> None:
        choices = [way(partial(self._take, one.planned), one.name, one.remark) for one in ways]
        if not choices:
            raise RbtuiError(
                "That would change none of these findings.",
                "They have that verdict already, or it is not for them, or theirs is not yours.",
            )
        self.offer(title, choices)

    def _take(self, planned: PlannedStep) -> None:
        self.workbench.guard.decide(*planned)
        self.listing.ticked = set()
        self.redraw()
        self.moved_on()

    def action_always(self) -> None:
        scan, rows = self.scan, self.selection()
        assert scan is not None, "`applies` lets this key through only for a scan"
        ways = [
            offer
            for verdict in ("false", "wont-fix", "true")
            for offer in offers.rule_offers(
                self.state, self.listing, scan, rows, verdict, in_words(verdict).capitalize()
            )
        ]
        if not ways:
            raise RbtuiError(
                "A standing rule is made from a finding's rule, and one of these has none.",
                "`rbtui decide VERDICT --tool T --path GLOB --always` makes one without it.",
            )
        self._offer("Always, in every scan of this repository", ways)

    def action_standing_rules(self) -> None:
        scan, workspace = self.scan, self.state.workspace
        assert scan is not None, "`applies` lets this key through only for a scan"
        if not (rules := workspace.store.standing_rules.standing(scan.nwo)):
            always = self.workbench.key_for("always")
            self.workbench.say(
                styled_text.muted(f"There are no standing rules. {always} makes one.")
            )
            return
        counts = rule_counts(workspace, scan.key)
        options = [
            Choice(
                rule,
                styled_text.joined(
                    styled_text.line(in_words(rule.verdict), "bold"),
                    styled_text.line(rule.query),
                    styled_text.muted(f"{counts[rule.uid]:,} here"),
                    styled_text.muted(rule.reason or rule.author),
                ),
            )
            for rule in rules
        ]
        question = None if self.blank else self.question()
        said = question and self.listing.source.verdict(question)
        uid = first_uid(said.verdict.uid) if said and BY_RULE in said.ways else ""
        deciding = next((rule for rule in rules if rule.uid == uid), None)
        self.ask(
            Picker("Standing rules: choose one to withdraw", options, deciding),
            lambda rule: self._withdraw(scan, rule, counts[rule.uid]),
        )

    def _withdraw(self, scan: PullRequest, rule: StandingRule, count: int) -> None:
        what = f"{in_words(rule.verdict)} for {rule.query}"
        planned = offers.rule_step(scan, RuleChange(withdrawn=[rule]), f"Withdrew {what}")
        question = f"Withdraw {what}?\n\nIt decides {counted(count, 'finding')} of this scan."
        self.ask(Confirm("Withdraw a standing rule", question), lambda _: self._take(planned))
