"""One pass over a set's cases, keeping what comparisons, team costs and reports need."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rbtui.core.analysis.sections import CellLink, ListItem
from rbtui.core.analysis.tally import Tally, tally_review, was_said_before
from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_json
from rbtui.core.labels import severity_order
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.records import Finding, PullRequest, RunKey
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.outcomes import PossibleOutcomes
from rbtui.core.text import message_line
from rbtui.flows.prs.later_changes import LaterChanges
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard, View, leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow
from rbtui.flows.scoring.slices import narrowed

if TYPE_CHECKING:
    from rbtui.core.secrets.masking import Mask

_NAME_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Catch:
    """A true golden finding, and whether each agent caught it in each round (None: undecided)."""

    pr: PullRequest
    number: int  # its place among the PR's golden findings, from 1
    finding: Finding
    rounds: dict[str, list[bool | None]]

    def share(self, agent: str) -> tuple[float, float]:
        """The least and the most share of its rounds in which the agent caught it."""
        rounds = self.rounds[agent]
        caught = rounds.count(True)
        return caught / len(rounds), (caught + rounds.count(None)) / len(rounds)

    def item(self, remark: str) -> ListItem:
        finding, label = self.finding, self.finding.label
        return ListItem(
            message_line(finding.message, _NAME_LENGTH) or f"Golden finding {self.number}",
            label.severity or "",
            label.category or "",
            " · ".join(
                filter(None, [with_replay_mark(self.pr, self.pr.key), finding.place, remark])
            ),
            CellLink(self.pr.key, finding.id),
        )

    def as_json(self, agent: str) -> dict[str, Any]:
        finding, rounds = self.finding, self.rounds[agent]
        return {
            "pr_key": self.pr.key,
            "pr_kind": self.pr.kind,
            "id": finding.id,
            "file": finding.file,
            "start_line": finding.start_line,
            "end_line": finding.end_line,
            "message": finding.message,
            "severity": finding.label.severity,
            "category": finding.label.category,
            **bug_json(finding),
            "rounds": len(rounds),
            "rounds_caught": rounds.count(True),
            "rounds_missed": rounds.count(False),
        }


@dataclass(frozen=True, slots=True)
class SetAnalysis:
    """It holds no case cache and no connection, so any thread may use it."""

    board: Leaderboard
    high_severity: Leaderboard
    catches: list[Catch]  # worst first
    tallies: dict[tuple[str, RunKey], Tally]  # by PR key and run
    knows_earlier_comments: bool  # some golden finding came from a person or a linter


def analyse_set(
    cache: CaseCache,
    view: View,
    *,
    agents: Sequence[str] = (),
    redact: bool = False,
    mask: "Mask | None" = None,
    visit: Callable[[Case], object] | None = None,
) -> Flow[SetAnalysis]:
    """`redact` drops paths and messages. `visit` sees each case, which may be brief.

    Secrets are masked in the messages that it keeps. A caller that has the `mask` gives it.
    `agents` limits the catches and tallies to those, while the board stays whole.
    """
    from rbtui.flows.masking import learn_mask  # slow, and the first screen needs none of it

    workspace = cache.workspace
    mask = mask or (yield from learn_mask(workspace))
    keys = workspace.store.sets.members(workspace.find_set(view.set_name))
    later = LaterChanges(workspace)
    catches: list[Catch] = []
    tallies: dict[tuple[str, RunKey], Tally] = {}
    commented = set()
    roles_of = functools.cache(view.slice.possible_roles)
    for done, key in enumerate(keys):
        yield Progress("Reading the results", done, len(keys))
        case = cache.summarise(key, agents)
        catches += _catches(case, roles_of, redact, mask)
        said = {i for i, entry in enumerate(case.golden) if was_said_before(entry.finding)}
        if said:
            commented.add(key)
        changed = later.of(case.pr)
        for run, review in case.resolved.items():
            tallies[key, run] = tally_review(review, roles_of, said, changed)
        if visit:
            visit(case)
    board = leaderboard(cache, view)
    scored = {summary.pr.key for summary in board.prs}
    return SetAnalysis(
        board=board,
        high_severity=leaderboard(cache, narrowed(view, "severity", "high")),
        catches=sorted(
            (catch for catch in catches if catch.pr.key in scored),
            key=lambda catch: severity_order(catch.finding.label.severity),
        ),
        tallies={place: tally for place, tally in tallies.items() if place[0] in scored},
        knows_earlier_comments=not commented.isdisjoint(scored),
    )


def _catches(
    case: Case, roles_of: Callable[[PossibleOutcomes], int], redact: bool, mask: "Mask"
) -> Iterator[Catch]:
    for index, entry in enumerate(case.golden):
        rounds: dict[str, list[bool | None]] = defaultdict(list)
        for run, review in case.resolved.items():
            possible = roles_of(review.golden_outcomes[index])
            if not possible & (roles.CAUGHT | roles.MISSED):
                break  # false, or outside the slice
            rounds[run.agent].append(roles.was_caught(possible))
        if rounds:
            finding = mask.finding(entry.finding, case.pr.key)
            shown = Finding("", label=finding.label, id=finding.id) if redact else finding
            yield Catch(case.pr, index + 1, shown, dict(rounds))


def row_of(board: Leaderboard, agent: str) -> ScoreRow:
    for row in board.rows:
        if row.agent == agent:
            return row
    raise RbtuiError(
        f"{agent} has no results on the set {board.set_name}.",
        "Run it there, or choose another set with --set.",
    )
