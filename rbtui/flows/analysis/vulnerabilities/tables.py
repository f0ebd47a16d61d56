"""The grid of vulnerability by reviewer, as a sentence, as tables, and for programs."""

from collections import Counter
from typing import Any

from rbtui.core.analysis.cells import CatchCell
from rbtui.core.analysis.sections import CellLink, Grid, Section, listed
from rbtui.core.cwe import cwe_name
from rbtui.core.golden.bugs import bug_json, bug_of
from rbtui.core.scoring.outcomes import UNKNOWN
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import one_line
from rbtui.flows.analysis.compare import RECALL
from rbtui.flows.analysis.vulnerabilities.grid import Vulnerability, VulnerabilityGrid
from rbtui.flows.scoring.slices import FACETS, SMALL_MARK, SMALL_NOTE, is_small

_HEADERS = ("Id", "Title", "CWE", "Severity", "Route")
_CSV_FACTS = ("bug_id", "cwe", "cwe_name", "family", "severity", "route", "pr_key", "golden_id")
_CSV_QUOTING = ("title", "description", "file", "start_line", "end_line")
_NOTES = {
    "some": "“2 of 3” counts the rounds that caught it.",
    "open": "Pending and not reviewed are not misses. A range holds every outcome of such rounds.",
    "replayed": "A replay is a made PR that adds the faulty code as it stood just before its fix.",
}


def answer(grid: VulnerabilityGrid) -> str:
    """Such as 'bandit caught 3 of 28; nobody caught 19.'"""
    if not grid.rows:
        return "There is no true golden finding here. A proposal counts once it is accepted."
    total = f"{len(grid.rows):,}"
    if not grid.agents:
        return f"No reviewer has run on these {total} yet."
    results = [{cell.result for cell in row.cells.values()} for row in grid.rows]
    uncaught = [each for each in results if each.isdisjoint(("caught", "some"))]
    missed = uncaught.count({"missed"})
    if missed == len(results):
        return f"Nobody caught any of the {total}."
    parts = [_leaders(grid) if len(uncaught) < len(results) else f"No catch yet among {total}"]
    if missed:
        parts.append(f"nobody caught {missed:,}")
    if left := len(uncaught) - missed:
        parts.append(f"{left:,} {'is' if left == 1 else 'are'} pending or not reviewed")
    if not uncaught and len(grid.agents) > 1:
        parts.append("each was caught by someone")
    return "; ".join(parts) + "."


def caught_by(grid: VulnerabilityGrid, agent: str) -> str:
    """Such as '3 of 28', or 'at least 3 of 28 in every round, and 2 in some'."""
    results = Counter(row.cells[agent].result for row in grid.rows)
    least = "at least " if results["pending"] or results["not_reviewed"] else ""
    some = f" in every round, and {results['some']:,} in some" if results["some"] else ""
    return f"{least}{results['caught']:,} of {len(grid.rows):,}{some}"


def _leaders(grid: VulnerabilityGrid) -> str:
    most = caught_by(grid, next(iter(grid.agents)))
    names = [title for agent, title in grid.agents.items() if caught_by(grid, agent) == most]
    return f"{listed(names)} {'each ' * (len(names) > 1)}caught {most}"


def grid_sections(grid: VulnerabilityGrid, title_length: int = 120) -> list[Section]:
    """The answer over the grid, and then recall."""
    if not grid.rows:
        return [Section("", [answer(grid)])]
    table = [
        [
            *(row.name, one_line(row.short_title, title_length), row.finding.cwe or ""),
            *(row.finding.label.severity or UNKNOWN, row.route),
            *(row.cells[agent].written for agent in grid.agents),
        ]
        for row in grid.rows
    ]
    links = {
        (y, x): CellLink(row.pr.key, row.finding.id, agent, row.cells[agent].badge.tone)
        for y, row in enumerate(grid.rows)
        for x, agent in enumerate(grid.agents, len(_HEADERS))
    }
    headers = [*_HEADERS, *grid.agents.values()]
    drawn = Grid(headers, table, range(len(headers)), links)
    return [Section(answer(grid), grid=drawn, notes=_notes(grid)), *recall_sections(grid)]


def _notes(grid: VulnerabilityGrid) -> list[str]:
    cells = [cell for row in grid.rows for cell in row.cells.values()]
    present = {cell.result for cell in cells} | {row.route for row in grid.rows}
    if any(cell.count("pending", "not_reviewed") for cell in cells):
        present.add("open")
    return [note for subject, note in _NOTES.items() if subject in present]


def recall_sections(grid: VulnerabilityGrid) -> list[Section]:
    """A row for each slice, since families are many and have long names."""
    unranked = {row.agent for row in grid.board.rows if not row.complete}
    agents = [title + " (incomplete)" * (a in unranked) for a, title in grid.agents.items()]
    tables, small = [], False
    for facet, parts in grid.recall.items():
        if len(parts) < (2 if facet == "route" else 1):
            continue
        rows = []
        for value, part in parts.items():
            small |= is_small(part)
            cells = {row.agent: part.cell(row, RECALL) for row in part.rows}
            name = value + SMALL_MARK * is_small(part)
            rows.append([name, f"{part.golden_tp_count:,}", *map(cells.__getitem__, grid.agents)])
        tables.append((f"Recall by {FACETS[facet].title}, %", Grid(["", "Known", *agents], rows)))
    notes = [
        "Each known problem counts once, and a figure is the mean of the reviewer's rounds.",
        *["An incomplete reviewer's figures leave out what it did not review."] * bool(unranked),
        *[SMALL_NOTE] * small,
    ]
    return [
        Section(title, grid=table, notes=notes if number == len(tables) else ())
        for number, (title, table) in enumerate(tables, 1)
    ]


def _facts(row: Vulnerability, mask: Mask) -> dict[str, Any]:
    finding = row.finding
    return {
        **bug_json(finding),
        "title": row.title,
        "description": mask.text(bug_of(finding).description or finding.message, row.pr.key),
        "cwe_name": cwe_name(finding.cwe or "") or None,
        "family": row.family,
        "severity": finding.label.severity,
        "route": row.route,
        "pr_key": row.pr.key,
        "golden_id": finding.id,
        "file": finding.file,
        "start_line": finding.start_line,
        "end_line": finding.end_line,
    }


def _cell_json(cell: CatchCell) -> dict[str, Any]:
    return {
        "result": cell.result,
        "rounds": len(cell.rounds),
        "rounds_caught": cell.count("caught"),
        "rounds_missed": cell.count("missed"),
    }


def cells_json(
    grid: VulnerabilityGrid, family: str, agent: str, mask: Mask
) -> list[dict[str, Any]]:
    """One agent's cells within a family."""
    rows = (row for row in grid.rows if row.family == family)
    return [_facts(row, mask) | _cell_json(row.cells[agent]) for row in rows]


def grid_table(
    grid: VulnerabilityGrid, mask: Mask, no_code: bool
) -> tuple[list[str], list[list[object]]]:
    """The headers and rows for a spreadsheet."""
    names = _CSV_FACTS + (() if no_code else _CSV_QUOTING)
    rows: list[list[object]] = []
    for row in grid.rows:
        facts = _facts(row, mask)
        rows.append([*(facts[n] for n in names), *(row.cells[a].written for a in grid.agents)])
    return [*names, *grid.agents], rows
