"""Running every registered reviewer, one after another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.core.text import counted
from rbtui.flows.agents.registration import find_registered
from rbtui.flows.agents.run import DEFAULT_ROUNDS, find_scope, run_agent
from rbtui.flows.agents.summary import RunSummary
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.runtime import default_threads
from rbtui.store.agents import AgentStore

MOST_PRESET_JOBS = 4


@dataclass(slots=True)
class AllRuns:
    runs: list[RunSummary] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # agents that only have results

    def lines(self) -> list[str]:
        return [
            *(one.sentence for one in self.runs),
            *(
                f"{agent} was passed over: it has results, and no command."
                for agent in self.passed_over
            ),
        ]

    @property
    def sentence(self) -> str:
        return " ".join(self.lines())

    @property
    def problem(self) -> RbtuiError | None:
        """Why some reviewers are incomplete, and what to do about each."""
        problems = {one.agent: problem for one in self.runs if (problem := one.problem)}
        if len(self.runs) == 1 or not problems:
            return next(iter(problems.values()), None)
        agents_with: dict[str, list[str]] = defaultdict(list)
        for agent, problem in problems.items():
            agents_with[str(problem)].append(agent)
        return RbtuiError(
            f"{len(problems)} of {counted(len(self.runs), 'reviewer')} did not finish.",
            "\n".join(f"{', '.join(agents)}: {said}" for said, agents in agents_with.items()),
        )

    def as_json(self) -> list[dict[str, Any]]:
        idle = (RunSummary(agent, "", 0).as_json() for agent in self.passed_over)
        return [
            *(one.as_json() for one in self.runs),
            *(one | {"status": "passed_over"} for one in idle),
        ]


def run_all(
    workspace: Workspace,
    set_name: str | None = None,
    rounds: int | None = None,
    jobs: int | None = None,
    *,
    pr_keys: Sequence[str] = (),
    **options: Any,
) -> Flow[AllRuns]:
    """Review what has no ok review yet. One reviewer's failure or refusal stops no other.

    Without `rounds` and `jobs`, each gets what suits it. `options` are those of `run_agent`.
    """
    registered = AgentStore(workspace.store).all()
    done = AllRuns(passed_over=[a for a in workspace.store.reviews.agents() if a not in registered])
    if not registered:
        raise RbtuiError(
            "No reviewer is registered, so there is nothing to run.",
            "Add one, as with `rbtui agent add ruff`."
            + (" Imported findings go straight to `rbtui judge`." if done.passed_over else ""),
        )
    scope, keys = find_scope(workspace, set_name, pr_keys)
    chosen_set = None if pr_keys else scope  # the default may change while they run
    for address in registered:
        try:
            spec = find_registered(workspace, address).spec
            count, at_once = rounds or _rounds_needed(workspace, spec, keys), jobs or _jobs(spec)
            summary = yield from run_agent(
                workspace, address, chosen_set, count, at_once, pr_keys=pr_keys, **options
            )
        except RbtuiError as error:
            summary = RunSummary(address, scope, 0, refusal=error)
        done.runs.append(summary)
    return done


def _jobs(spec: AgentSpec) -> int:
    """A preset needs only a core. Another reviewer may share a server, or a limit on requests."""
    return min(default_threads(), MOST_PRESET_JOBS) if spec.preset else 1


def _rounds_needed(workspace: Workspace, spec: AgentSpec, keys: Sequence[str]) -> int:
    """One, if it always says the same. A round that was begun must be finished to be ranked."""
    reviews = workspace.store.reviews
    begun = (
        run.round
        for run in reviews.runs()
        if run.agent == spec.address and not reviews.statuses(run).keys().isdisjoint(keys)
    )
    return max([1 if spec.preset or spec.model else DEFAULT_ROUNDS, *begun])
