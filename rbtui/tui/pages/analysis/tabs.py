"""What each tab shows. These run in a background job, and read only their arguments."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from textual.content import Content

from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.errors import RbtuiError
from rbtui.core.records import split_agent
from rbtui.flows.analysis.compare import head_to_head, head_to_head_sections
from rbtui.flows.analysis.costs import Minutes, cost_tables, missed_security, team_costs
from rbtui.flows.analysis.history import history_section
from rbtui.flows.analysis.publish import published_section
from rbtui.flows.reports.insights import Insights
from rbtui.tui.pages.analysis.drawing import (
    column_width,
    draw_sections,
    gap_chart,
    history_chart,
    side_by_side,
)

# Findings in each list. Reports and `--json` hold them all.
_LISTED = 50


class Choices(NamedTuple):
    """All that the user can change on the screen."""

    tab: int
    agent: str
    rival: str
    minutes: Minutes
    width: int


class Tab(NamedTuple):
    title: str
    short_title: str
    keys: tuple[str, ...]  # the names of those that work here, beside the common ones
    draw: Callable[[Insights, Choices], list[Content]]


def _head_to_head(insights: Insights, chosen: Choices) -> list[Content]:
    if not chosen.rival:
        return draw_sections([Section("Head to head", ["It takes two agents."])], chosen.width)
    try:
        pairing = head_to_head(insights.analysis, chosen.agent, chosen.rival)
    except RbtuiError as error:
        return draw_sections([Section("Head to head", [str(error)])], chosen.width)
    gaps, adds, only_a, only_b = head_to_head_sections(pairing, _LISTED)
    assert gaps.grid is not None
    # The chart gives each significance, so the table need not, and fits a narrow screen.
    figures = Grid(gaps.grid.headers[:-1], [row[:-1] for row in gaps.grid.rows])
    half = column_width(chosen.width)
    table = draw_sections([replace(gaps, grid=figures)], half)
    chart = gap_chart(pairing, half) + draw_sections([adds], half)
    return side_by_side(table, chart, chosen.width) + _two([only_a], [only_b], chosen)


def _two(left: Sequence[Section], right: Sequence[Section], chosen: Choices) -> list[Content]:
    half = column_width(chosen.width)
    return side_by_side(draw_sections(left, half), draw_sections(right, half), chosen.width)


def _costs(insights: Insights, chosen: Choices) -> list[Content]:
    analysis, minutes = insights.analysis, chosen.minutes
    everyone = team_costs(analysis, minutes)
    own = [costs for costs in everyone if costs.agent == chosen.agent]
    return _two(cost_tables(everyone, minutes), [missed_security(analysis, own, _LISTED)], chosen)


def _slices(insights: Insights, chosen: Choices) -> list[Content]:
    none = Section("Slices", ["The golden findings here are all of one kind."])
    sections = insights.slices or [none]
    middle = (len(sections) + 1) // 2
    return _two(sections[:middle], sections[middle:], chosen)


def _sensitivity(insights: Insights, chosen: Choices) -> list[Content]:
    summary, macro, micro = insights.sensitivity
    return draw_sections([summary], chosen.width) + _two([macro], [micro], chosen)


def _history(insights: Insights, chosen: Choices) -> list[Content]:
    history, half = insights.histories[split_agent(chosen.agent)[0]], column_width(chosen.width)
    own = draw_sections([history_section(history)], half) + history_chart(history, half)
    published = draw_sections([published_section(insights.approvals)], half)
    return side_by_side(own, published, chosen.width)


def _conclusion(insights: Insights, chosen: Choices) -> list[Content]:
    conclusion = insights.conclusion
    sections = [Section(conclusion.headline, conclusion.reasons)]
    if insights.caveats:
        sections.append(Section("Bear in mind", items=list(map(ListItem, insights.caveats))))
    return draw_sections(sections, chosen.width)


_AGENT = ("next_agent", "previous_agent")
TABS = (
    Tab("Head to head", "Versus", (*_AGENT, "next_rival", "previous_rival", "swap"), _head_to_head),
    Tab("Team costs", "Costs", (*_AGENT, "minutes"), _costs),
    Tab("Slices", "Slices", (), _slices),
    Tab("Sensitivity", "Sensitivity", (), _sensitivity),
    Tab("History", "History", (*_AGENT, "publish"), _history),
    Tab("Conclusion", "Conclusion", (), _conclusion),
)
