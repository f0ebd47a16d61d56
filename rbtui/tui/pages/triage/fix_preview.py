"""What fixes would do to the checkout, as a diff."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from rbtui.core.text import counted
from rbtui.flows.fixing.plan import EditPlan
from rbtui.tui.diff.view import DiffView
from rbtui.tui.keys import bind
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Dialog

_MOST_DESCRIPTIONS = 2


def _summary(plan: EditPlan, name: str) -> Content:
    count, warning = len(plan.settled), styled_text.TONES["warning"]
    what = f"Fixes {counted(count, 'finding')} in {counted(len(plan.changes), 'file')}"
    if not plan.changes:
        what = f"The code has this fix already, so {counted(count, 'finding')} can be marked fixed"
    said = [text for text, _ in plan.descriptions.most_common(_MOST_DESCRIPTIONS)]
    more = len(plan.descriptions) - len(said)
    described = "; ".join([*said, f"{more:,} more"] if more else said)
    return styled_text.lines(
        styled_text.joined(styled_text.line(what, "bold"), styled_text.muted(name)),
        styled_text.line(described) or None,
        *(
            styled_text.line(f"⚠ {caution}" + (f" (×{times:,})" if times > 1 else ""), warning)
            for caution, times in plan.cautions.items()
        ),
        styled_text.muted(f"Left out: {plan.left_out}.") if plan.refusals else None,
    )


class FixPreview(Dialog[EditPlan]):
    """Of several plans, each with its name, Tab shows the next."""

    DEFAULT_CSS = """
    FixPreview #summary { max-height: 40%; }
    FixPreview DiffView { height: 1fr; border-top: solid $foreground 18%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "apply", priority=True),
        Binding("tab", "next_plan", priority=True),
        bind("fix", "apply"),
    ]

    def __init__(self, plans: Sequence[tuple[str, EditPlan]]) -> None:
        super().__init__("Apply the fix?", large=True)
        self._plans, self._shown = plans, 0
        self._summary, self._diff = Static(id="summary"), DiffView()

    def body(self) -> ComposeResult:
        yield self._summary
        yield self._diff

    def hints(self) -> list[Part]:
        other = [hint("tab", "other choice", "next_plan")] if len(self._plans) > 1 else []
        return [hint("enter", "apply", "apply"), *other, hint("↑↓", "scroll")]

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        name, plan = self._plans[self._shown]
        self._summary.update(_summary(plan, name))
        self._diff.display = bool(plan.changes)
        self._diff.show(plan, ())

    def action_next_plan(self) -> None:
        self._shown = (self._shown + 1) % len(self._plans)
        self._show()

    def action_apply(self) -> None:
        self.dismiss(self._plans[self._shown][1])
