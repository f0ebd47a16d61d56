"""An agent's recall by category and severity."""

from functools import partial

from textual.content import Content

from rbtui.core.labels import CATEGORIES, SEVERITIES
from rbtui.core.scoring import columns
from rbtui.core.scoring.outcomes import UNKNOWN
from rbtui.flows.scoring.explain import Share
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column, Table

_TALLEST_ROW = 3


def _counts(share: Share) -> str:
    return f"{styled_text.count(share.part)}/{styled_text.count(share.whole)}"


class HeatMap(Table[str]):
    """Rows are categories and columns severities. Cells grow to fill the pane."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, identity=str, frozen=1, cursor=None)
        self._cells: dict[tuple[str, str], Share] = {}
        self._longest_counts = 0

    def show_cells(self, cells: dict[tuple[str, str], Share]) -> None:
        self._cells = cells
        self._longest_counts = max((len(_counts(share)) for share in cells.values()), default=0)
        present = {category for category, _ in cells}
        table: list[Column[str]] = [Column("", 10, self._category, grow=2, most=16)]
        for severity in (*SEVERITIES, *([UNKNOWN] if any(s == UNKNOWN for _, s in cells) else [])):
            cell = partial(self._cell, severity)
            table.append(Column(severity, 6, cell, grow=1, most=22, centred=True, key=severity))
        rows = [c for c in CATEGORIES if c in present] + sorted(present.difference(CATEGORIES))
        self.show(table if rows else [], rows, "No true golden findings.")

    def fit(self) -> None:
        each = (self.room.height - self.header_height) // max(1, len(self.items))
        self.row_height = max(1, min(each, _TALLEST_ROW))
        super().fit()

    def _in_middle(self, text: Content) -> list[Content]:
        return [
            text if y == (self.row_height - 1) // 2 else styled_text.BLANK
            for y in range(self.row_height)
        ]

    def _category(self, category: str, _width: int) -> list[Content]:
        return self._in_middle(styled_text.line(category))

    def _cell(self, severity: str, category: str, width: int) -> list[Content]:
        share = self._cells.get((category, severity))
        if share is None or share.ratio.low is None:
            return self._in_middle(Content.styled("·".center(width), styled_text.FAINT))
        low, counts = share.ratio.low, Content.styled(_counts(share), "$foreground 78%")
        percent = Content.styled(f"{'≥' * share.ratio.pending}{columns.percent(low)}", "bold")
        if self.row_height == 2:
            lines = [percent, counts]
        elif width >= len("100% ") + self._longest_counts:
            counts = counts.truncate(self._longest_counts, pad=True)
            lines = self._in_middle(percent.pad_left(max(0, 4 - len(percent))) + " " + counts)
        else:
            lines = self._in_middle(percent)
        heat = (
            f"$success {round(low * 90 - 38)}%" if low >= 0.5 else f"$error {round(40 - low * 64)}%"
        )
        return [
            Content.assemble(" " * ((width - len(line)) // 2), line)
            .truncate(width, pad=True)
            .stylize_before(f"on {heat}")
            for line in lines
        ]
