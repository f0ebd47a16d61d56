"""Findings, compared pairs and benchmarks, written for other tools."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_json
from rbtui.core.golden.entries import scored
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.core.text import counted
from rbtui.flows.judges.choice import stored_judge
from rbtui.flows.masking import learn_mask
from rbtui.flows.scoring.cases import golden_entries, load_case
from rbtui.flows.scoring.ensemble_members import current_reviews
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks import reviewbench_folder
from rbtui.formats.benchmarks.benchmark import Benchmark
from rbtui.formats.benchmarks.verifier import VerifierFilter
from rbtui.formats.common.writing import write_json_files
from rbtui.formats.reviews import reviewbench

_FETCH = "A scan is limited to the change once its PR's code is here. Run `rbtui pr fetch`."


@dataclass(slots=True)
class Exported:
    summary: str
    files: list[Path]
    notes: list[str] = field(default_factory=list)


def find_run(workspace: Workspace, agent: str, round_: int) -> RunKey:
    run = RunKey(workspace.find_agent(agent), round_)
    rounds = [one.round for one in workspace.store.reviews.runs() if one.agent == run.agent]
    if round_ not in rounds:
        raise RbtuiError(
            f"{run.agent} has no round {round_}.",
            f"Its rounds are: {', '.join(map(str, sorted(rounds)))}.",
        )
    return run


def _keys(workspace: Workspace, set_name: str | None) -> list[str]:
    store = workspace.store
    return store.sets.members(workspace.find_set(set_name)) if set_name else store.prs.keys()


def export_findings(
    workspace: Workspace,
    agent: str,
    round_: int,
    out: Path,
    set_name: str | None = None,
    for_verifier: bool = False,
) -> Exported:
    """A review that failed gets no file: an empty one would say that the PR is clean.

    Nor does a scan that is not yet limited to the change, which would read back as a review.
    """
    store = workspace.store
    left_out: Counter[str] = Counter()
    verifier = VerifierFilter()

    def candidate_files() -> Iterator[tuple[str, object]]:
        keys = _keys(workspace, set_name)
        any_result = False
        reviews = (one for key in keys for one in current_reviews(workspace, key, run.agent))
        for review in (one for one in reviews if one.run == run):
            if review.status != "ok":
                left_out["failed review"] += 1
            elif review.details.get("awaits_code"):
                left_out["scan"] += 1
            elif not for_verifier:
                any_result, own = True, workspace.find_pr(review.pr_key)
                yield f"{own.key}.json", reviewbench.candidate_file(own, review)
            elif pr := verifier.pull_request(workspace.find_pr(review.pr_key)):
                any_result, kept = True, tuple(verifier.findings(review.pr_key, review.findings))
                yield (
                    f"{pr.key}.json",
                    reviewbench.candidate_file(pr, replace(review, findings=kept)),
                )
        if not any_result and verifier.notes():
            raise _none_accepted(verifier)
        if not any_result:
            raise RbtuiError(
                f"{run.agent} has no result to export in round {round_}.",
                _FETCH if left_out["scan"] else "Check --set, or run it again.",
            )

    with store.snapshot():
        run = find_run(workspace, agent, round_)
        files = write_json_files(workspace.home, out, candidate_files(), read_with=["*.json"])
    notes = [f"{counted(count, what)} got no file." for what, count in left_out.items()]
    if left_out["scan"]:
        notes.append(_FETCH)
    notes += verifier.notes()
    return Exported(f"Wrote {counted(len(files), 'candidate file')} to {out}.", files, notes)


def _none_accepted(verifier: VerifierFilter) -> RbtuiError:
    return RbtuiError(
        " ".join(["ReviewBench's verifier accepts none of these PRs.", *verifier.notes()]),
        "Leave out --for-verifier, or add them with `rbtui pr add SOURCE --number N`.",
    )


def compared_pairs(
    workspace: Workspace,
    judge: str | None = None,
    agent: str | None = None,
    set_name: str | None = None,
) -> Iterator[dict[str, Any]]:
    """The judge's own answers, before resolution and without people's. A failed one is None."""
    identity = stored_judge(workspace, judge)
    if not identity.fingerprint:
        raise RbtuiError(
            f"The judge {identity.name} has compared nothing yet.",
            f"Run `rbtui judge --judge {identity.name}`.",
        )
    agent = agent and workspace.find_agent(agent)
    mask = finish(learn_mask(workspace))
    for key in _keys(workspace, set_name):
        case = load_case(workspace, key, identity)
        for run, review in case.reviews.items():
            for finding in review.findings if agent in (None, run.agent) else ():
                for index in case.resolver.comparable_with(finding):
                    golden = case.golden[index].finding
                    if (answer := case.evidence.comparison(finding, golden)) is not None:
                        yield {
                            "pr_key": key,
                            "pr_url": mask.text(case.pr.url),
                            "agent": run.agent,
                            "round": run.round,
                            "candidate": mask.text(finding.message, key),
                            "golden": mask.text(golden.message, key),
                            "probability": answer.probability,
                            "linked": answer.linked,
                            "candidate_id": finding.id,
                            "golden_id": golden.id,
                            "pr_kind": case.pr.kind,
                            "severity": golden.label.severity,
                            **bug_json(golden),
                        }


def export_bench(
    workspace: Workspace,
    out: Path,
    set_name: str | None = None,
    test_set: str | None = None,
    for_verifier: bool = False,
) -> Exported:
    """Golden findings as they stand, with people's verdicts and without proposals.

    One set and the sets within it; without a name, every set.
    """
    store = workspace.store
    with store.snapshot():
        first = workspace.find_set(set_name)
        sets = {name: store.sets.members(name) for name in (first, *store.sets.names())}
        if set_name:
            within = set(sets[first])
            sets = {name: keys for name, keys in sets.items() if within.issuperset(keys)}
        bench = Benchmark(reviewbench_folder.FORMAT.name, sets=sets)
        reviewed, proposals = store.golden.reviewed_prs(), 0
        for key in dict.fromkeys(key for keys in sets.values() for key in keys):
            bench.prs[key] = workspace.find_pr(key)
            entries = golden_entries(workspace, key)
            proposals += sum(entry.membership == "proposed" for entry in entries)
            if (golden := [entry.finding for entry in scored(entries)]) or key in reviewed:
                bench.golden[key] = golden
    verifier = VerifierFilter()
    if for_verifier and not (bench := verifier.benchmark(bench)).prs:
        raise _none_accepted(verifier)
    files = write_json_files(
        workspace.home,
        out,
        reviewbench_folder.files(bench, _test_set(sets, first, test_set)),
        read_with=[f"{reviewbench_folder.GOLDEN}/*.json", reviewbench_folder.TEST_LISTS[0]],
    )
    notes = verifier.notes()
    if proposals:
        notes.append(f"Left out: {counted(proposals, 'proposal')} that nobody has accepted.")
    if unlabelled := len(bench.prs) - len(bench.golden):
        notes.append(f"{counted(unlabelled, 'PR')} without a golden set got no golden file.")
    if replays := sum(pr.kind == "replayed" for pr in bench.prs.values()):
        notes.append(
            f"The code of {counted(replays, 'replayed PR')} is in no repository, so it cannot be "
            "fetched. `rbtui pack create` carries it."
        )
    findings = counted(sum(map(len, bench.golden.values())), "golden finding")
    summary = f"Wrote {counted(len(bench.prs), 'PR')} and {findings} to {out}: {', '.join(sets)}."
    return Exported(summary, files, notes)


def _test_set(sets: dict[str, list[str]], first: str, wanted: str | None) -> str | None:
    if wanted is None:
        usual = (first + reviewbench_folder.TEST_SUFFIX, "test")
        return next((name for name in usual if name in sets), None)
    if wanted not in sets:
        raise RbtuiError(
            f"{wanted!r} is not among the sets being written.", f"They are: {', '.join(sets)}."
        )
    return wanted
