"""The reviewers that catch the most together, for a budget that the arrow keys change."""

import math
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from rbtui.flows.analysis.combinations import (
    MOST_BUDGET,
    best_combinations,
    combinations_section,
    saved_budget,
)
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import Leaderboard
from rbtui.tui.keys import bind
from rbtui.tui.pages.analysis.drawing import draw_sections
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part, hint
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane


class CombineDialog(Dialog[float]):
    """Its answer is the budget to keep."""

    DEFAULT_CSS = "CombineDialog > #box { width: 100; max-width: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("left", "budget(-1)"),
        bind("right", "budget(1)"),
        bind("choose"),
    ]

    def __init__(self, cache: CaseCache, board: Leaderboard) -> None:
        super().__init__("Reviewers together")
        self._cache, self._board, self._pane = cache, board, TextPane()
        self._budget = saved_budget(cache.workspace)

    def body(self) -> ComposeResult:
        yield self._pane

    def hints(self) -> list[Part]:
        return [hint("←→", "budget"), hint("enter", "keep it, for reports too", "choose")]

    def on_resize(self) -> None:
        found = best_combinations(self._cache, self._board, self._budget)
        width = min(self.size.width, 100) - 7
        budget = styled_text.line(f"Budget: {self._budget:g} findings per PR", "bold $text-accent")
        _title, *lines = draw_sections([combinations_section(found)], width)
        self._pane.show(styled_text.lines(budget, *lines[:-1]))
        self._pane.styles.height = min(len(lines) + 1, self.size.height - 5)

    def action_budget(self, step: int) -> None:
        size = 10 ** max(0, math.floor(math.log10(max(1, (self._budget + step / 2) / 2))))
        self._budget = min(max(1, (round(self._budget / size) + step) * size), MOST_BUDGET)
        self.on_resize()

    def action_choose(self) -> None:
        self.dismiss(float(self._budget))
