"""What each tab shows. These run in a background job, and read only their arguments."""

from collections.abc import Callable
from typing import NamedTuple

from textual.content import Content

from rbtui.core.errors import RbtuiError
from rbtui.core.records import split_agent
from rbtui.core.sections import Item, Section
from rbtui.flows.compare import head_to_head, head_to_head_sections
from rbtui.flows.costs import Minutes, costs_sections, team_costs
from rbtui.flows.history import history_section
from rbtui.flows.insights import Insights
from rbtui.flows.publish import published_section
from rbtui.tui.insights.drawing import draw_sections, gap_chart, history_chart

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
        duel = head_to_head(insights.study, chosen.agent, chosen.rival)
    except RbtuiError as error:
        return draw_sections([Section("Head to head", [str(error)])], chosen.width)
    verdicts, *rest = head_to_head_sections(duel, _LISTED)
    return [
        *draw_sections([verdicts], chosen.width),
        *gap_chart(duel, chosen.width),
        *draw_sections(rest, chosen.width),
    ]


def _costs(insights: Insights, chosen: Choices) -> list[Content]:
    study, minutes = insights.study, chosen.minutes
    everyone = team_costs(study, minutes)
    own = [costs for costs in everyone if costs.agent == chosen.agent]
    *tables, _ = costs_sections(study, everyone, minutes, 0)
    *_, missed = costs_sections(study, own, minutes, _LISTED)
    return draw_sections([*tables, missed], chosen.width)


def _slices(insights: Insights, chosen: Choices) -> list[Content]:
    none = Section("Slices", ["The golden findings here are all of one kind."])
    return draw_sections(insights.slices or [none], chosen.width)


def _sensitivity(insights: Insights, chosen: Choices) -> list[Content]:
    return draw_sections(insights.sensitivity, chosen.width)


def _history(insights: Insights, chosen: Choices) -> list[Content]:
    history = insights.histories[split_agent(chosen.agent)[0]]
    return [
        *draw_sections([history_section(history)], chosen.width),
        *history_chart(history, chosen.width),
        *draw_sections([published_section(insights.approvals)], chosen.width),
    ]


def _conclusion(insights: Insights, chosen: Choices) -> list[Content]:
    conclusion = insights.conclusion
    sections = [Section(conclusion.headline, conclusion.reasons)]
    if insights.caveats:
        sections.append(Section("Bear in mind", items=list(map(Item, insights.caveats))))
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
