"""The columns of the grid of vulnerabilities, and the text around it."""

from collections.abc import Iterator
from functools import partial

from rich.cells import cell_len
from textual.content import Content

from rbtui.core.analysis.cells import RESULT_BADGES, CatchCell, CatchResult
from rbtui.core.cwe import cwe_short_name
from rbtui.flows.analysis.vulnerabilities.grid import Vulnerability, VulnerabilityGrid
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.table import Column

_WIDEST_NAME, _LEAST_TITLE, _WIDEST_AGENT = 20, 14, 16
_ROOMY_TITLE = 22  # a further column is shown only if it leaves this much of the titles
_SAID: dict[CatchResult, str] = {
    "caught": "It said",
    "pending": "Not decided yet",
    "missed": "On these lines, but not matched",
}


def grid_columns(grid: VulnerabilityGrid, room: int) -> tuple[list[Column[Vulnerability]], bool]:
    """Every reviewer comes before any detail. True if they have numbers, for lack of room."""
    longest = max([2, *(cell_len(row.name) for row in grid.rows)])
    widest_title = max([0, *(cell_len(row.short_title) for row in grid.rows)])
    columns: list[Column[Vulnerability]] = [
        Column("Id", min(longest, _WIDEST_NAME), lambda row, _: styled_text.line(row.name)),
        Column("Title", _LEAST_TITLE, _title, grow=1, most=widest_title + 1),
    ]
    room -= _width(columns)
    agents = _agent_columns(grid, numbered=False)
    if numbered := _width(agents) > room:
        agents = _agent_columns(grid, numbered=True)
    room -= _width(agents) + _ROOMY_TITLE - _LEAST_TITLE
    further: list[Column[Vulnerability]] = [
        Column("Severity", 8, lambda row, _: styled_text.severity(row.finding.label.severity)),
        Column("CWE", 8, lambda row, _: styled_text.muted(row.finding.cwe or "")),
        Column("Route", 8, lambda row, _: styled_text.muted(row.route)),
    ]
    while further and _width(further) > room:
        further.pop()
    return [*columns, *further, *agents], numbered


def _title(row: Vulnerability, _width: int) -> Content:
    return styled_text.line(row.short_title)


def _width(columns: list[Column[Vulnerability]]) -> int:
    return sum(column.width + 1 for column in columns)


def _agent_columns(grid: VulnerabilityGrid, numbered: bool) -> list[Column[Vulnerability]]:
    columns = []
    for number, (agent, title) in enumerate(grid.agents.items(), 1):
        header = str(number) if numbered else title
        marks = (len(_mark(row.cells[agent])) for row in grid.rows)
        width = max([2, min(cell_len(header), _WIDEST_AGENT), *marks])
        columns.append(Column(header, width, partial(_cell, agent), centred=True, key=agent))
    return columns


def _mark(cell: CatchCell) -> str:
    if cell.result != "some":
        return cell.badge.glyph
    more = "+" if cell.count("pending", "not_reviewed") else ""
    return f"{cell.count('caught')}{more}/{len(cell.rounds)}"


def _cell(agent: str, row: Vulnerability, width: int) -> Content:
    cell = row.cells[agent]
    return Content.styled(_mark(cell).center(width), styled_text.TONES[cell.badge.tone])


def key_to_numbers(grid: VulnerabilityGrid) -> Content:
    # A space that does not break keeps each number with its name.
    return Content("  ").join(
        Content.assemble((f"{number}\u00a0", styled_text.KEY), styled_text.line(title))
        for number, title in enumerate(grid.agents.values(), 1)
    )


def legend(grid: VulnerabilityGrid) -> Content:
    """The marks that the grid has."""
    marks = {cell.result: _mark(cell) for row in grid.rows for cell in row.cells.values()}
    parts = (
        styled_text.badge(badge._replace(glyph=marks[result]))
        for result, badge in RESULT_BADGES.items()
        if result in marks
    )
    return styled_text.joined(*parts, gap="  ").pad(1, 1) if marks else styled_text.BLANK


def facts_of(row: Vulnerability) -> Content:
    finding = row.finding
    weakness = f"{finding.cwe} {cwe_short_name(finding.cwe)}" if finding.cwe else ""
    return styled_text.joined(
        styled_text.severity(finding.label.severity),
        *map(styled_text.muted, (row.route, finding.short_place, weakness)),
    )


def what_it_said(agent: str, cell: CatchCell) -> Iterator[Content]:
    shown = cell.telling_round
    failures = [f"round {one.run.round} {one.failure}" for one in cell.rounds if one.failure]
    silent = shown.result == "missed" and not shown.said
    lead = "It said nothing on these lines." if silent else ""
    if shown.said:
        when = f", in round {shown.run.round}" if len(cell.rounds) > 1 else ""
        lead = f"{_SAID[shown.result]}{when}:"
    yield styled_text.joined(
        styled_text.line(agent, "bold"),
        styled_text.badge(cell.badge._replace(word=cell.written)),
        *map(styled_text.muted, (*failures, lead)),
    )
    for finding in shown.said:
        place = styled_text.muted(finding.short_place)
        yield styled_text.joined(place, styled_text.prose(finding.message), gap="  ")
