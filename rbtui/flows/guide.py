"""The steps from a repository to a benchmark's answer, and how far a workspace has come.

All but the repository's place and the last receipt is worked out from the workspace's data, so it
holds whichever commands did the work.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

from rbtui.core.progress import Flow
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseCache, CaseSummary
from rbtui.flows.workspace import Workspace

if TYPE_CHECKING:
    from rbtui.flows.agents.registration import KnownAgent
    from rbtui.flows.mining.faults.receipt import Tracing
    from rbtui.flows.mining.history import Mining

Found = TypeVar("Found", bound="Tracing | Mining")
StepName: TypeAlias = Literal[
    "repository", "faults", "proposals", "reviewers", "run", "judge", "answer"
]
_SETTING = "guide"


@dataclass(frozen=True, slots=True)
class Remembered:
    """What was chosen in the guide. It names this machine's files, so no pack carries it."""

    source: str = ""
    fixes: str = ""
    clean: int = 0
    unfinished: bool = False  # the last trace or mining that the guide began
    receipts: dict[str, list[str]] = field(default_factory=dict)  # the last one of each set
    answer_read: bool = False


class GuideStep(NamedTuple):
    name: StepName
    done: bool
    summary: str = ""
    note: str = ""  # what stands in its way, or weakens its result


def remembered(workspace: Workspace) -> Remembered:
    return Remembered(**workspace.store.settings.get(_SETTING, {}))


def remember(workspace: Workspace, **changes: Any) -> None:
    with workspace.store.transaction():
        workspace.store.settings.set(_SETTING, asdict(replace(remembered(workspace), **changes)))


def choose_repository(workspace: Workspace, typed: str) -> None:
    """Uses no network. A URL is kept without its credentials."""
    from rbtui.repos.sources import find_source

    source = find_source(typed)
    remember(workspace, source=str(source.path) if source.kind == "bundle" else source.label)


def with_receipt(workspace: Workspace, flow: Flow[Found]) -> Flow[Found]:
    """Follows a trace or a mining, and keeps its receipt. Both store PRs before their end."""
    remember(workspace, unfinished=True)
    done = yield from flow
    with workspace.store.transaction():
        receipts = remembered(workspace).receipts | {done.set_name: done.lines()}
        remember(workspace, unfinished=False, receipts=receipts)
    return done


def needs_guide(workspace: Workspace) -> bool:
    """While there is nothing to rank, or a benchmark begun in the guide awaits its answer."""
    so_far = remembered(workspace)
    return not workspace.store.reviews.runs() or (bool(so_far.source) and not so_far.answer_read)


def guide_steps(
    workspace: Workspace, cache: CaseCache | None, set_name: str | None = None
) -> list[GuideStep]:
    """For one set, by default the workspace's. `cache` is None while there are no PRs."""
    from rbtui.flows.agents.registration import known_agents  # slow, and `needs_guide` must not be

    prs, judge, named = [], "", ""
    if cache and cache.sets:
        judge, named = cache.judge.name, cache.find_set(set_name)
        prs = [cache.summary(key) for key in cache.sets[named]]
    so_far = remembered(workspace)
    source = so_far.source or ", ".join(dict.fromkeys(s.pr.nwo for s in prs))
    reviewed = {run.agent for summary in prs for run in summary.reviews}
    agents = [a for a in known_agents(workspace) if a.registered or a.address in reviewed]
    steps = [
        GuideStep("repository", bool(source), source),
        _faults(prs, named, so_far.unfinished),
        _proposals(prs),
        GuideStep("reviewers", bool(agents), ", ".join(agent.address for agent in agents)),
        run := _run(prs, agents),
        _judge(prs, judge, run.done),
    ]
    answerable = any(s.golden_count for s in prs) and any(s.succeeded for s in prs)
    whole = all(step.done and not step.note for step in steps)
    summary = "" if not answerable else "ready" if whole else "so far, a partial one"
    return [*steps, GuideStep("answer", False, summary)]


def _faults(prs: Sequence[CaseSummary], set_name: str, unfinished: bool) -> GuideStep:
    if not prs:
        return GuideStep("faults", False)
    faulty = sum(bool(s.golden_count or s.proposal_count) for s in prs)
    summary = f"{faulty:,} of {counted(len(prs), 'PR')} in the set {set_name}"
    note = "" if faulty else "No PR of this set has a known fault, so there is nothing to catch."
    if unfinished:
        note = "The last search begun here did not reach its end. Begin it again, and it goes on."
    return GuideStep("faults", bool(faulty), summary, note)


def _proposals(prs: Sequence[CaseSummary]) -> GuideStep:
    waiting, accepted = sum(s.proposal_count for s in prs), sum(s.golden_count for s in prs)
    parts = [f"{accepted:,} accepted"] * bool(accepted) + [f"{waiting:,} waiting"] * bool(waiting)
    return GuideStep("proposals", bool(accepted) and not waiting, ", ".join(parts))


def _run(prs: Sequence[CaseSummary], agents: Sequence["KnownAgent"]) -> GuideStep:
    """Only what can be run holds this step up."""
    if not (prs and agents):
        return GuideStep("run", False)
    rounds = Counter(run.agent for run in {run for s in prs for run in s.reviews})
    succeeded = Counter(run.agent for s in prs for run in s.succeeded)
    missing = {
        a.address: max(1, rounds[a.address]) * len(prs) - succeeded[a.address] for a in agents
    }
    to_run = [a.address for a in agents if a.registered and missing[a.address]]
    notes = [
        f"{a.address} was imported without {counted(missing[a.address], 'review')}, so it is "
        "not ranked. Import the rest."
        for a in agents
        if not a.registered and missing[a.address]
    ]
    parts = [counted(succeeded.total(), "review")] if succeeded else []
    parts += [f"still to run: {', '.join(to_run)}"] if to_run else []
    return GuideStep("run", not to_run, "; ".join(parts), "\n".join(notes))


def _judge(prs: Sequence[CaseSummary], judge: str, all_ran: bool) -> GuideStep:
    if not (any(s.succeeded for s in prs) and any(s.golden_count for s in prs)):
        return GuideStep("judge", False)
    if left := sum(s.unjudged for s in prs):
        return GuideStep("judge", False, f"{counted(left, 'PR')} to judge with {judge}")
    return GuideStep("judge", all_ran, f"judged by {judge}{'' if all_ran else ', so far'}")
