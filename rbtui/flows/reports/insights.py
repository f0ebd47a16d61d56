"""What the workbench's insights screen shows, read once, and publishing from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from rbtui.core.analysis.sections import Section
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.secrets.masking import Mask
from rbtui.flows.analysis.conclusion import Conclusion, conclude
from rbtui.flows.analysis.sensitivity import sensitivity, sensitivity_sections
from rbtui.flows.analysis.set_analysis import SetAnalysis, analyse_set
from rbtui.flows.analysis.versions.history import AgentHistory, histories
from rbtui.flows.analysis.versions.publish import (
    SCORE,
    Approvals,
    approvals,
    check_publishable,
    publish,
    published_sentence,
)
from rbtui.flows.masking import learn_mask
from rbtui.flows.reports.opening import lasting_caveats
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View
from rbtui.flows.scoring.slices import breakdowns, slice_sections

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Insights:
    analysis: SetAnalysis
    conclusion: Conclusion
    caveats: list[str]
    slices: list[Section]
    sensitivity: list[Section]
    approvals: Approvals
    histories: dict[str, AgentHistory]  # by name
    mask: Mask


def gather_insights(cache: CaseCache, view: View) -> Flow[Insights]:
    mask = yield from learn_mask(cache.workspace)
    analysis = yield from analyse_set(cache, view, mask=mask)
    board = analysis.board
    yield Progress("Drawing intervals")
    drawn, known = intervals(board), approvals(cache, view.set_name)
    found = histories(drawn, known, cache.workspace)
    yield Progress("Scoring each slice")
    return Insights(
        analysis,
        conclude(drawn),
        [*lasting_caveats(board), *map(mask_credentials, board.warnings)],
        slice_sections(board, breakdowns(cache, board), view.rank_by),
        sensitivity_sections(board, sensitivity(board)),
        known,
        {history.name: history for history in found},
        mask,
    )


def in_one_state(like: CaseCache, work: Callable[[CaseCache], Flow[Result]]) -> Flow[Result]:
    """For any thread: `work` gets a cache of its own, and reads the workspace as of one moment."""
    with like.workspace.store.snapshot():
        return (yield from work(_empty_copy(like)))


def score_to_approve(known: Approvals, agent: str) -> str:
    """As it is written on screen, or an error that says why it stays a draft."""
    return known.board.cell(check_publishable(known, agent), SCORE)


def publish_as_seen(like: CaseCache, seen: Approvals, agent: str) -> Flow[str]:
    """Publish only if the score still is the one that the person approved."""
    yield Progress("Publishing")
    set_name, score = seen.board.set_name, score_to_approve(seen, agent)
    with like.workspace.store.snapshot():
        now = approvals(cache := _empty_copy(like), set_name)
    if score_to_approve(now, agent) != score:
        raise RbtuiError(
            f"The score of {agent} is no longer {score}, so nothing was published.",
            "Open this screen again to see the new one.",
        )
    return published_sentence(publish(cache, agent, set_name))


def _empty_copy(cache: CaseCache) -> CaseCache:
    return CaseCache(
        cache.workspace,
        cache.judge.name,
        judge_only=cache.judge_only,
        exclude_producers=cache.exclude_producers,
    )
