"""The findings behind a figure."""

from collections import Counter

from textual import on
from textual.app import ComposeResult

from rbtui.core.prs.names import with_replay_mark
from rbtui.core.scoring.statuses import BADGES
from rbtui.core.text import counted
from rbtui.flows.scoring.explain import Behind
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.dialogs import Dialog
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table


class FindingsBehind(Dialog[Behind]):
    """Opens at once, and is filled when the findings have been read."""

    DEFAULT_CSS = "FindingsBehind TextPane { height: 25%; border-top: solid $panel; }"

    def __init__(self, title: str) -> None:
        super().__init__(title, large=True)
        self._table: Table[Behind] = Table()
        self._totals, self._text = (Bar(), Bar()), TextPane()
        self._found: list[Behind] | None = None

    def body(self) -> ComposeResult:
        yield from self._totals
        yield self._table
        yield self._text

    def hints(self) -> list[Part]:
        return [hint("enter", "see it in the code")]

    def fill(self, found: list[Behind]) -> None:
        # What went wrong comes first: it is what the reader is looking for.
        tones = ("error", "warning", "muted", "accent", "success")
        self._found = sorted(found, key=lambda item: (tones.index(item.badge.tone), item.badge))
        self.on_screen_resume()

    def on_screen_resume(self) -> None:
        if not self.is_attached:
            return
        columns: list[Column[Behind]] = [
            Column("Status", 13, lambda item, _: styled_text.badge(item.badge)),
            Column(
                "Whose", 6, lambda item, _: styled_text.muted("golden" if item.golden else "agent")
            ),
            Column("Round", 5, lambda item, _: styled_text.muted(item.run.round), right=True),
            Column(
                "PR", 12, lambda item, w: styled_text.tail(item.pr.key[:-9], w), grow=1, most=28
            ),
            Column("Finding", 20, lambda item, _: styled_text.line(item.finding.message), grow=4),
        ]
        found = self._found or []
        self._table.show(
            columns, found, "Reading…" if self._found is None else "No finding counts here."
        )
        for golden, noun in enumerate(("finding", "golden finding")):
            tally = Counter(item.badge for item in found if item.golden == golden)
            counts = [
                styled_text.line(f"{tally[b]:,} {b.word}", styled_text.TONES[b.tone])
                for b in BADGES
                if tally[b]
            ]
            total = styled_text.line(f"{counted(tally.total(), noun)}:", "bold").pad_right(1)
            self._totals[golden].show([Part(total + styled_text.joined(*counts))])
            self._totals[golden].display = bool(counts)
        self._moved()

    @on(Table.Moved)
    def _moved(self) -> None:
        if item := self._table.current:
            place = styled_text.joined(
                styled_text.muted(with_replay_mark(item.pr, item.pr.key)),
                styled_text.muted(item.finding.place),
            )
            self._text.show(styled_text.lines(place, styled_text.prose(item.finding.message)))

    @on(Table.Chosen)
    def _chosen(self) -> None:
        self.dismiss(self._table.current)
