"""The best one, two and three reviewers for a budget of findings per PR."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rbtui.core.analysis.combinations import LARGEST, Coverage, HeldOut, best_groups
from rbtui.core.analysis.sections import Grid, Section, listed
from rbtui.core.errors import RbtuiError
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import ROUNDING
from rbtui.core.scoring.outcomes import CAUGHT
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.workspace import Workspace

DEFAULT_BUDGET = 10.0
MOST_BUDGET = 100_000
_SETTING = "budget"
_TITLE = "Reviewers together"


def checked_budget(budget: float) -> float:
    if not (math.isfinite(budget) and 0 < budget <= MOST_BUDGET):
        raise RbtuiError(
            f"The budget cannot be {budget:g} findings per PR.",
            f"Give a number above 0, and up to {MOST_BUDGET:,}.",
        )
    return budget


def saved_budget(workspace: Workspace) -> float:
    return float(workspace.store.settings.get(_SETTING, DEFAULT_BUDGET))


def save_budget(workspace: Workspace, budget: float) -> None:
    workspace.store.settings.set(_SETTING, checked_budget(budget))


class Combination(NamedTuple):
    """Counts are of true golden findings, in an average round."""

    only: dict[str, float]  # by member, the largest first: what none of the others catches
    caught: float
    adds: float  # to the best smaller combination
    findings_per_pr: float
    held_out: HeldOut | None
    held_out_adds: float | None


@dataclass(frozen=True, slots=True)
class Combinations:
    board: Leaderboard
    budget: float
    rows: list[Combination]  # by size. One that catches no more than a smaller one is left out

    @property
    def recommended(self) -> Combination | None:
        """The smallest that does best on PRs that did not choose it."""
        return max(self.rows, key=lambda row: round((row.held_out or row).caught, 9), default=None)


def best_combinations(
    cache: CaseCache, board: Leaderboard, budget: float | None = None
) -> Combinations:
    """Of the ranked reviewers, within the board's filters. It reads no case."""
    budget = saved_budget(cache.workspace) if budget is None else checked_budget(budget)
    agents = sorted(row.agent for row in board.rows if row.complete)
    if not (agents and board.golden_tp_count):
        return Combinations(board, budget, [])
    coverage = _coverage(cache, board, agents)
    rows: list[Combination] = []
    caught = held = 0.0
    for group in best_groups(coverage, budget):
        if group.caught <= caught + ROUNDING:
            continue
        only = {
            agents[one]: group.caught
            - coverage.together(tuple(other for other in group.members if other != one))
            for one in group.members
        }
        only = dict(sorted(only.items(), key=lambda item: -item[1]))
        test = group.held_out
        gain = test.caught - held if test else None
        rows.append(
            Combination(only, group.caught, group.caught - caught, group.to_read, test, gain)
        )
        caught, held = group.caught, test.caught if test else 0.0
    return Combinations(board, budget, rows)


def _coverage(cache: CaseCache, board: Leaderboard, agents: list[str]) -> Coverage:
    sizes = [summary.golden_count for summary in board.prs]
    outcomes = [summary.outcomes for summary in board.prs]
    roles = cache.counter.golden_roles(outcomes, board.runs, board.view.slice, sizes)
    membership = board.membership(agents)
    mean = membership / membership.sum(axis=1, keepdims=True)
    # In the order of their keys, so that the order in which PRs arrived changes no fold.
    order = np.argsort([summary.pr.key for summary in board.prs])
    return Coverage(
        mean @ (roles == CAUGHT),
        np.argsort(order).repeat(sizes),
        (mean @ board.counts.high("candidate_count"))[:, order],
    )


def combinations_json(found: Combinations) -> list[dict[str, Any]]:
    board = found.board
    return [
        {
            "agents": list(row.only),
            "recommended": row is found.recommended,
            "caught": row.caught,
            "adds": row.adds,
            "only": row.only,
            "findings_per_pr": row.findings_per_pr,
            "held_out": row.held_out
            and {
                "caught": row.held_out.caught,
                "adds": row.held_out_adds,
                "findings_per_pr": row.held_out.to_read,
                "same_choice": row.held_out.same_choice,
                "folds": row.held_out.folds,
            },
            "budget": found.budget,
            "true_golden_count": board.golden_tp_count,
            "pr_count": len(board.prs),
            "set": board.set_name,
            "judge": board.judge.name,
        }
        for row in found.rows
    ]


def _amount(value: float | None, sign: str = "") -> str:
    """Whole where it is a count, and to a tenth where it is a mean over rounds."""
    if value is None:
        return columns.UNDEFINED
    return f"{round(value, 1) + 0:{sign},.1f}".removesuffix(".0").replace("-", "−")


def combinations_section(found: Combinations) -> Section:
    board, best = found.board, found.recommended
    if best is None:
        return Section(_TITLE, [_why_none(found)])
    titles = {row.agent: row.title for row in board.rows}
    rows = [
        [
            " + ".join(titles[agent] for agent in row.only),
            f"{row.findings_per_pr:.1f}",
            *(
                _amount(caught) + f" ({_amount(adds, '+')})" * (row is not found.rows[0])
                for caught, adds in (
                    (row.caught, row.adds),
                    (row.held_out and row.held_out.caught, row.held_out_adds),
                )
            ),
        ]
        for row in found.rows
    ]
    headers = ["Reviewers", "Findings per PR", "Caught", "Held out"]
    notes = [
        "Held out: caught when each part of the PRs gets the reviewers that the other parts chose. "
        "Expect that on new PRs. In brackets is the gain on the row above. A problem that two "
        "reviewers raise is read twice."
    ]
    if any(len(row.runs) > 1 for row in board.rows):
        notes.append("Counts are those of an average round.")
    if any(row.counts["golden_covered_count"].pending for row in board.rows):
        notes.append("Some matches are pending, so these are the least that each catches.")
    return Section(_TITLE, _sentences(found, best, titles), Grid(headers, rows), notes=notes)


def _sentences(found: Combinations, best: Combination, titles: dict[str, str]) -> list[str]:
    alone = len(best.only) == 1
    names = listed([titles[agent] for agent in best.only])
    said = [
        f"Within {found.budget:g} findings a PR, {names} "
        f"{'alone catches' if alone else 'together catch'} {_amount(best.caught)} of "
        f"{counted(found.board.golden_tp_count, 'known problem')}."
    ]
    if not alone:
        parts = [f"{agent} {_amount(count)}" for agent, count in best.only.items()]
        said.append(f"Each adds what the rest of them miss: {', '.join(parts)}.")
    if test := best.held_out:
        said.append(
            f"Checked on PRs that had no say in the choice, that is {_amount(test.caught)}; "
            f"{test.same_choice} of {test.folds} such checks chose the same."
        )
    if best is not found.rows[-1]:
        said.append("A further reviewer gains only on the PRs that chose it.")
    elif len(best.only) < min(LARGEST, sum(row.complete for row in found.board.rows)):
        of = "" if all(row.complete for row in found.board.rows) else " of the ranked reviewers"
        said.append(f"No larger combination{of} within the budget catches more.")
    return said


def _why_none(found: Combinations) -> str:
    board = found.board
    ranked = [row for row in board.rows if row.complete]
    if not (ranked and board.prs):
        return "No reviewer is ranked here."
    if not board.golden_tp_count:
        return "There is no true golden finding here to catch."
    quietest = min(ranked, key=lambda row: row.metrics["findings_per_pr"].high or 0)
    if (least := quietest.metrics["findings_per_pr"].high or 0) > found.budget:
        return (
            f"No reviewer stays within {found.budget:g} findings a PR: the quietest, "
            f"{quietest.agent}, writes {least:.1f}."
        )
    return f"No reviewer within {found.budget:g} findings a PR caught a known problem."
