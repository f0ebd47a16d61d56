"""The leaderboard's table, its heat map, and the words that explain a cell."""

from functools import partial

from textual.content import Content

from rbtui.core import columns
from rbtui.core.labels import CATEGORIES, SEVERITIES, UNCLASSIFIED
from rbtui.core.metrics import COLUMNS, HEADLINE, RATIOS
from rbtui.core.outcomes import UNKNOWN
from rbtui.core.text import counted
from rbtui.flows.explain import PENDING_COLUMN, Share, fraction
from rbtui.flows.results import Leaderboard, Row
from rbtui.tui import ink
from rbtui.tui.widgets.table import Column

_BAR_STYLES = {"grounded": "$primary", "augmented": "$secondary", "hit": "$accent"}
_TITLES = {
    "precision": ("Precision", "Prec"),
    "recall": ("Recall", "Rec"),
    "findings_per_pr": ("Findings", "All"),
    "hit_rate": ("Hit rate", "Hit"),
    "false_alarms_per_pr": ("False", "False"),
    "duplicates_per_pr": ("Duplicates", "Dup"),
}


def score_columns(board: Leaderboard, tied: set[str], width: int) -> list[Column[Row]]:
    """`tied` names the agents that cannot be told from the one above them."""
    roomy = width >= 136

    def place(row: Row, _: int) -> Content:
        return ink.line(
            f"{'≈' * (row.agent in tied)}{row.rank or columns.UNDEFINED}",
            "bold" if row.rank == 1 else ink.MUTED,
        )

    def agent(row: Row, _: int) -> list[Content]:
        if row.missing_reviews:
            return [ink.line(row.agent), ink.line("incomplete", ink.TONES["warning"])]
        checked = f" · {row.checked_share:.0%} checked" if row.checked_share and roomy else ""
        return [ink.line(row.agent, "bold"), ink.muted(counted(len(row.runs), "round") + checked)]

    def pending(row: Row, _: int) -> Content:
        return ink.line(
            f"{row.pending_count:,}", ink.TONES["warning"] if row.pending_count else ink.MUTED
        )

    longest = max(10, *(len(row.agent) for row in board.rows))
    table: list[Column[Row]] = [
        Column("#", 2 + (len(board.rows) > 9), place, right=True),
        Column(
            "Agent", min(longest, 10 if width < 100 else 16), agent, grow=1, most=max(longest, 24)
        ),
    ]
    for name in COLUMNS:
        family, _, part = name.partition("_")
        titles = _TITLES.get(name) or _TITLES.get(part) or (f"F{board.view.beta:g}",) * 2
        ranked = name == board.view.rank_by
        title = titles[not roomy] + ("▴" if columns.lower_is_better(name) else "▾") * ranked
        least = max(len(title), *(len(board.cell(row, name)) for row in board.rows))
        headline = name in HEADLINE
        if headline and roomy:
            least = max(least, 10)  # bars of one length, with room for the spread
        table.append(
            Column(
                title,
                least,
                partial(_score_cell, board, name),
                grow=2 if headline else 1,
                most=22 if headline else 12,
                key=name,
                group=family.title() if headline else "Noise, for each PR",
                marked=ranked,
            )
        )
    return [
        *table,
        Column(
            "Pending" if width >= 100 else "Pend",
            7 if width >= 100 else 4,
            pending,
            right=True,
            key=PENDING_COLUMN,
        ),
    ]


def _score_cell(board: Leaderboard, name: str, row: Row, width: int) -> list[Content]:
    estimate, text = row.metrics[name], board.cell(row, name)
    if text == columns.BY_CONSTRUCTION:
        return [ink.muted(text), ink.muted("no false golden" if width > 15 else "")]
    style = ink.TONES["warning"] if estimate.pending else ""
    figure = ink.line(text, f"bold {style}" if name == board.view.rank_by else style)
    deviation = row.spread(name)
    spread = ink.BLANK if deviation is None else ink.muted(f"±{columns.figure(name, deviation)}")
    if name not in RATIOS and name not in HEADLINE:
        return [figure, spread]
    fits = figure.cell_length + spread.cell_length < width
    bar = ink.bar(estimate, width - (width > 6), _BAR_STYLES[name.partition("_")[0]])
    return [ink.joined(figure, spread if fits else None, gap=" "), bar]


def explanation(
    board: Leaderboard, row: Row, name: str, interval: tuple[float, float] | None
) -> Content:
    who = ink.line(row.agent, "bold $text-accent")
    if name == PENDING_COLUMN:
        meaning = (
            "Findings that wait for a judge or a person. Figures that depend on them are ranges."
        )
        return ink.lines(
            ink.joined(who, ink.line(f"{row.pending_count:,} pending", "bold")), ink.muted(meaning)
        )
    parts = [
        who,
        ink.line(f"{columns.title(name, board.view.beta)} {board.cell(row, name)}", "bold"),
    ]
    if name == "grounded_precision" and board.precision_by_construction:
        return ink.lines(ink.joined(*parts), ink.muted(columns.BY_CONSTRUCTION_NOTE))
    if interval:
        parts.append(
            ink.line("95% interval " + " to ".join(columns.figure(name, end) for end in interval))
        )
    if counts := fraction(board, row, name):
        word = "of" if name in RATIOS else "in"
        parts.append(
            ink.line(
                f"{ink.count(counts[0])} {word} {ink.count(counts[1])}{' reviews' * (word == 'in')}"
            )
        )
    if len(row.runs) > 1:
        parts.append(
            ink.muted("rounds " + ", ".join(columns.written(name, r) for r in row.by_round[name]))
        )
    averaged = " Each PR weighs the same." if name in RATIOS and not board.view.micro else ""
    return ink.lines(ink.joined(*parts), ink.muted(columns.MEANINGS[name] + averaged))


def heat_map(cells: dict[tuple[str, str], Share]) -> tuple[list[Column[str]], list[str]]:
    """Columns by severity, and rows by category."""

    def cell(severity: str, category: str, width: int) -> Content:
        share = cells.get((category, severity))
        if share is None or share.ratio.low is None:
            return Content.styled("·".center(width), ink.FAINT)
        low = share.ratio.low
        counts = f" {ink.count(share.part)}/{ink.count(share.whole)}"
        percent = f"{low:.0%}{'+' * share.ratio.pending}".rjust(4)
        text = Content.assemble(
            percent, (counts, ink.MUTED) if len(percent + counts) <= width else ""
        )
        heat = (
            f"on $success {round(low * 90 - 38)}%"
            if low >= 0.5
            else f"on $error {round(40 - low * 64)}%"
        )
        return (
            text.pad_left((width - text.cell_length) // 2)
            .truncate(width, pad=True)
            .stylize_before(heat)
        )

    table: list[Column[str]] = [
        Column("", 10, lambda category, _: ink.line(category), grow=1, most=17)
    ]
    for severity in (*SEVERITIES, *[UNKNOWN] * any(s == UNKNOWN for _, s in cells)):
        table.append(
            Column(
                severity,
                7,
                centred=True,
                cell=partial(cell, severity),
                grow=1,
                most=22,
                key=severity,
            )
        )
    present = {category for category, _ in cells}
    return table, [category for category in (*CATEGORIES, UNCLASSIFIED) if category in present]
