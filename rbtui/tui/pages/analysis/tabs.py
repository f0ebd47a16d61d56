"""What each tab shows. These run in a background job, and read only their arguments."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.content import Content

from rbtui.core.analysis.minutes import Minutes
from rbtui.core.analysis.sections import Grid, ListItem, Section
from rbtui.core.errors import RbtuiError
from rbtui.core.records import split_agent
from rbtui.flows.analysis.changes.read import Changes
from rbtui.flows.analysis.changes.sections import change_sections
from rbtui.flows.analysis.compare import HeadToHead, gaps_section, head_to_head
from rbtui.flows.analysis.costs import cost_tables, missed_security, team_costs
from rbtui.flows.analysis.versions.history import history_section, prompt_sections
from rbtui.flows.analysis.versions.publish import published_section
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
    changes: Changes | None = None  # from the rival to the agent, once that is read


class Tab(NamedTuple):
    title: str
    short_title: str
    keys: tuple[str, ...]  # the names of those that work here, beside the common ones
    draw: Callable[[Insights, Choices], list[Content]]


def _head_to_head(insights: Insights, chosen: Choices) -> list[Content]:
    if not chosen.rival:
        return draw_sections([Section("Head to head", ["It takes two agents."])], chosen.width)
    if changes := chosen.changes:
        gaps, counts, about, examples = change_sections(changes, _LISTED)
        lines = _gaps(changes.pairing, gaps, chosen) + _two([counts], about, chosen)
        return lines + draw_sections(examples, chosen.width)
    try:
        pairing = head_to_head(insights.analysis, chosen.agent, chosen.rival)
    except RbtuiError as error:
        return draw_sections([Section("Head to head", [str(error)])], chosen.width)
    return _gaps(pairing, gaps_section(pairing), chosen)


def _gaps(pairing: HeadToHead, gaps: Section, chosen: Choices) -> list[Content]:
    assert gaps.grid is not None
    # The chart gives each significance, so the table need not, and fits a narrow screen.
    figures = Grid(gaps.grid.headers[:-1], [row[:-1] for row in gaps.grid.rows])
    half = column_width(chosen.width)
    table = draw_sections([Section("", grid=figures, notes=gaps.notes)], half)
    opening = draw_sections([Section(gaps.title, gaps.text)], chosen.width)
    return opening + side_by_side(gap_chart(pairing, half), table, chosen.width)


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
    prompts = draw_sections(prompt_sections(history), chosen.width)
    return side_by_side(own, published, chosen.width) + prompts


def _conclusion(insights: Insights, chosen: Choices) -> list[Content]:
    sections = [insights.conclusion.section()]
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
