"""Drafts, approval, and the published board.

A published score is the default view's: grounded F1, macro, on the whole set.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.errors import RbtuiError
from rbtui.core.records import split_agent
from rbtui.core.scoring import columns
from rbtui.core.scoring.bootstrap import ROUNDING
from rbtui.core.scoring.metrics import Estimate
from rbtui.core.text import counted
from rbtui.flows.analysis.compare import RECALL
from rbtui.flows.analysis.set_analysis import row_of
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.store.publications import Publication, Publications

ROUNDS = 3
SCORE = "grounded_f"
State: TypeAlias = Literal["draft", "published", "superseded"]


@dataclass(frozen=True, slots=True)
class Approvals:
    """What was published on one set under one judge."""

    board: Leaderboard  # the default view, as it is now
    published: dict[str, Publication]  # by name, best first
    earlier: set[str]  # agents that were published once
    tried: Counter[str]  # configurations, by name

    def holds(self, publication: Publication) -> bool:
        """Whether the same golden set, judge and runs still give the score that was approved."""
        score = _score_now(self.board, publication).value
        return (
            _same_basis(self.board, publication)
            and score is not None
            and math.isclose(score, publication.grounded_f, abs_tol=ROUNDING)
        )

    def state(self, agent: str) -> State:
        publication = self.published.get(split_agent(agent)[0])
        if publication and publication.agent == agent:
            return "published" if self.holds(publication) else "draft"
        return "superseded" if agent in self.earlier else "draft"

    def configurations_tried(self, agent: str) -> int:
        name = split_agent(agent)[0]
        # A pack may bring a publication without the runs that led to it.
        recorded = self.published[name].configurations_tried if name in self.published else 0
        return max(self.tried[name], recorded)


def _score_now(board: Leaderboard, publication: Publication) -> Estimate:
    """Undefined when the published agent's runs are gone or incomplete."""
    row = next((row for row in board.rows if row.agent == publication.agent), None)
    return row.metrics[SCORE] if row and row.complete else Estimate()


def _same_basis(board: Leaderboard, publication: Publication) -> bool:
    basis = publication.golden_hash, publication.judge_fingerprint
    return basis == (board.golden_hash, board.judge.fingerprint)


def approvals(cache: CaseCache, set_name: str | None = None) -> Approvals:
    board = leaderboard(cache, View(set_name))
    store = Publications(cache.workspace.store.connection)
    here = board.set_name, board.judge.name
    return Approvals(
        board,
        store.current(*here),
        {p.agent for p in store.all() if (p.set_name, p.judge) == here},
        Counter(split_agent(agent)[0] for agent in store.agents_ever_scored()),
    )


def check_publishable(known: Approvals, agent: str) -> ScoreRow:
    """The agent's row, or an error that says why it stays a draft."""
    board = known.board
    row = row_of(board, agent)
    score = row.metrics[SCORE]
    if len(row.runs) < ROUNDS:
        raise RbtuiError(
            f"{agent} has {counted(len(row.runs), 'round')} on {board.set_name}, and publishing "
            f"needs {ROUNDS}.",
            f"Use `rbtui run {agent} --rounds {ROUNDS}`, or import the other rounds with --round.",
        )
    if row.missing_reviews:
        raise RbtuiError(
            f"{agent} has {counted(row.missing_reviews, 'failed or missing review')} on "
            f"{board.set_name}.",
            "Run it again, or import them: a published score covers the whole set.",
        )
    if row.awaiting_code:
        raise RbtuiError(
            f"{agent}'s scan of {counted(row.awaiting_code, 'PR')} is not limited to the change.",
            "Bring their code with `rbtui pr fetch`.",
        )
    if score.pending or row.metrics[RECALL].pending:
        raise RbtuiError(
            f"{agent}'s score is still a range, {columns.written(SCORE, score)}.",
            f"Run `rbtui judge --judge {board.judge.name}`, or settle what is pending in triage.",
        )
    if score.value is None:
        raise RbtuiError(
            f"{board.set_name} has no true golden findings, so there is no score to publish.",
            "See `rbtui golden --help`.",
        )
    if known.state(agent) == "published":
        raise RbtuiError(
            f"{agent} is already published with this score.", "See `rbtui score --published`."
        )
    if (rival := _to_beat(known, agent)) and score.value <= rival[1] + ROUNDING:
        raise RbtuiError(
            f"{agent} scores {columns.figure(SCORE, score.value, 2)}, which does not beat the "
            f"published {rival[0]} at {columns.figure(SCORE, rival[1], 2)}.",
            f"It stays a draft. See `rbtui history {split_agent(agent)[0]}`.",
        )
    return row


def _to_beat(known: Approvals, agent: str) -> tuple[str, float] | None:
    """The published configuration and its score under today's golden set and judge.

    Scoring it afresh means that editing the golden set is no way round the rule. If its runs
    cannot be scored any more, its approved score serves while the golden set and judge last.
    """
    board = known.board
    publication = known.published.get(split_agent(agent)[0])
    if publication is None:
        return None
    best = _score_now(board, publication).high
    if best is not None and publication.agent != agent:
        return publication.agent, best
    if _same_basis(board, publication):
        return publication.agent, publication.grounded_f
    return None


def publish(cache: CaseCache, agent: str, set_name: str | None = None) -> Publication:
    """Approve an agent's result in the name of the workspace's user."""
    workspace = cache.workspace
    leaderboard(cache, View(set_name))  # the slow reading, before the write lock is taken
    with workspace.store.transaction():
        known = approvals(cache, set_name)
        board, row = known.board, check_publishable(known, agent)
        save_snapshot(cache, board.set_name, "published")
        return Publications(workspace.store.connection).add(
            set_name=board.set_name,
            name=split_agent(agent)[0],
            agent=agent,
            judge=board.judge.name,
            judge_fingerprint=board.judge.fingerprint,
            golden_hash=board.golden_hash,
            rounds=len(row.runs),
            pr_count=len(board.prs),
            grounded_f=row.metrics[SCORE].value,
            grounded_recall=row.metrics[RECALL].value,
            configurations_tried=known.configurations_tried(agent),
            approved_by=workspace.author,
            blind=row.blind,
        )


def published_sentence(publication: Publication) -> str:
    return (
        f"Published {columns.marked(publication.agent, publication.blind)} on "
        f"{publication.set_name}: grounded F1 "
        f"{columns.figure(SCORE, publication.grounded_f)} by judge {publication.judge}, after "
        f"{counted(publication.configurations_tried, 'configuration')}."
    )


def published_rows(known: Approvals) -> list[dict[str, Any]]:
    """In rank order. A score that no longer holds is unranked, as it cannot be compared."""
    ordered = sorted(known.published.values(), key=lambda entry: not known.holds(entry))
    scores = [entry.grounded_f for entry in ordered]
    blind_now = {row.agent: row.blind for row in known.board.rows}  # format 1 did not store it
    return [
        {
            "agent": entry.agent,
            "rank": scores.index(entry.grounded_f) + 1 if known.holds(entry) else None,
            "grounded_f": entry.grounded_f,
            "grounded_recall": entry.grounded_recall,
            "rounds": entry.rounds,
            "pr_count": entry.pr_count,
            "configurations_tried": known.configurations_tried(entry.agent),
            "approved_by": entry.approved_by,
            "published_at": entry.published_at,
            "blind": blind_now.get(entry.agent) if entry.blind is None else bool(entry.blind),
            "outdated": not known.holds(entry),
            "set": entry.set_name,
            "judge": entry.judge,
            "judge_fingerprint": entry.judge_fingerprint,
            "golden_hash": entry.golden_hash,
        }
        for entry in ordered
    ]


def published_section(known: Approvals) -> Section:
    title, entries = "Published board", published_rows(known)
    if not entries:
        return Section(title, ["Nothing is published yet: every result is a draft."])
    rows = [
        [
            str(entry["rank"] or columns.UNDEFINED),
            columns.marked(entry["agent"], entry["blind"]),
            columns.figure(SCORE, entry[SCORE]),
            columns.figure(RECALL, entry[RECALL]),
            str(entry["configurations_tried"]),
            entry["approved_by"],
            entry["published_at"][:10],
        ]
        for entry in entries
    ]
    notes = ["Tried counts the agent's configurations: the best of many is partly luck."]
    if any(entry["outdated"] for entry in entries):
        notes.append(
            "An entry is unranked when the golden set, the judge or its results have changed since "
            "it was approved."
        )
    headers = ["#", "Agent", "Grounded F1", "Recall", "Tried", "Approved by", "On"]
    return Section(title, grid=Grid(headers, rows, words=(1, 5, 6)), notes=notes)
