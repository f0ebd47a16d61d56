"""Doubtful misses, wherever a report says that a reviewer missed something."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from rbtui.core.analysis.cells import RESULT_BADGES
from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.records import Finding
from rbtui.core.text import all_of
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.doubtful_misses import doubtful_misses
from rbtui.formats.reports.model import DOUBTFUL, DOUBTFUL_NOTE

# By golden id and agent: the finding that may be the golden one that it missed in some round.
Doubts: TypeAlias = Mapping[tuple[str, str], Finding]


def doubts_of(case: Case) -> Doubts:
    found: dict[tuple[str, str], Finding] = {}
    for run in case.resolved:
        for index, (likeliest, *_) in doubtful_misses(case, run).items():
            found.setdefault((case.golden[index].finding.id, run.agent), likeliest.finding)
    return found


def with_doubts(section: Section, doubts: Doubts, agents: Sequence[str]) -> Section:
    """Doubtful misses are named in the order of `agents`."""
    items = [_item(item, doubts, agents) for item in section.items]
    grid = section.grid and _grid(section.grid, doubts)
    if (items, grid) == (list(section.items), section.grid):
        return section
    return replace(section, items=items, grid=grid, notes=[*section.notes, DOUBTFUL_NOTE])


def _item(item: ListItem, doubts: Doubts, agents: Sequence[str]) -> ListItem:
    names = [agent for agent in agents if item.link and (item.link.finding_id, agent) in doubts]
    if not names:
        return item
    return item._replace(detail=f"{item.detail} · {DOUBTFUL} by {all_of(names)}")


def _grid(grid: Grid, doubts: Doubts) -> Grid:
    rows, links = [list(row) for row in grid.rows], dict(grid.links)
    for (y, x), link in grid.links.items():
        if rows[y][x] == RESULT_BADGES["missed"].word and (link.finding_id, link.agent) in doubts:
            rows[y][x], links[y, x] = DOUBTFUL, link._replace(tone="warning")
    return grid if links == grid.links else replace(grid, rows=rows, links=links)
