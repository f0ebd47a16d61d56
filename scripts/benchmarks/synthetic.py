"""A seeded workspace of ReviewBench's proportions, for benchmarks."""

import random
from dataclasses import replace
from pathlib import Path

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.labels import CATEGORIES, CONTEXTS, SCOPES, SEVERITIES, Label
from rbtui.core.records import Finding, PullRequest, Review, RunKey, comparable, make_pr_key
from rbtui.flows.judges.choice import set_default_judge
from rbtui.flows.prs.code import mirror_of
from rbtui.flows.workspace import Workspace
from rbtui.repos.sample_builder import build_commits

JUDGE = JudgeIdentity("synthetic", "0", {"imported": True})
PRS, GOLDEN_PER_PR, AGENTS, ROUNDS, FILES = 219, 21, 10, 3, 5
_VOCABULARY = """cache lock token session retry buffer handle query index cursor socket timeout
payload header config worker queue leak race null overflow stale missing unchecked ignored closed
returns raises writes reads parses validates before after when without because"""
_WORDS = _VOCABULARY.split()


def _finding(rng: random.Random, label: Label | None = None) -> Finding:
    line = rng.randrange(1, 400)
    message = " ".join(rng.choices(_WORDS, k=rng.randrange(20, 60)))
    file = f"src/module_{rng.randrange(FILES)}.py"
    severity = rng.choice(SEVERITIES)
    return Finding(message, file, line, line + 2, "seed", severity, label=label or Label())


def _label(rng: random.Random) -> Label:
    facets = [rng.choice(values) for values in (SEVERITIES, CATEGORIES, SCOPES)]
    return Label(rng.random() < 0.57, *facets, context_required=rng.choice(CONTEXTS))


def fill(workspace: Workspace, prs: int = PRS, *, judged: bool = True) -> None:
    """Each of 10 agents reviews every PR three times, with about 10 findings each time."""
    store, rng = workspace.store, random.Random(1)
    if judged:
        store.judges.register(JUDGE)
        set_default_judge(workspace, JUDGE.name)
    for number in range(1, prs + 1):
        head, nwo = f"{rng.getrandbits(160):040x}", f"team/service-{number % 40}"
        pr = PullRequest(
            make_pr_key(nwo, number, head), f"https://git.example/{nwo}", nwo, number,
            "0" * 40, head, title=f"Change {number}", language=rng.choice(["Python", "Go", "Java"]),
            lines_added=rng.randrange(2500), lines_removed=rng.randrange(200), files_changed=FILES,
        )  # fmt: skip
        with store.transaction():
            store.prs.save(pr)
            store.sets.add("synthetic", [pr.key])
            made = [_finding(rng, _label(rng)) for _ in range(GOLDEN_PER_PR)]
            store.golden.replace(pr.key, made, "benchmark", "Generated")
            golden = store.golden.imported(pr.key)
            for agent in range(AGENTS):
                for round_ in range(1, ROUNDS + 1):
                    findings = tuple(_finding(rng) for _ in range(rng.randrange(5, 16)))
                    review = Review(
                        RunKey(f"agent-{agent}", round_), pr.key, findings, "ok", 30_000
                    )
                    findings = store.reviews.save(review).findings
                    if judged:
                        _judge(workspace, rng, findings, golden, 0.08 + agent / 100)


def _judge(
    workspace: Workspace,
    rng: random.Random,
    findings: tuple[Finding, ...],
    golden: list[Finding],
    skill: float,
) -> None:
    answers = []
    for finding in findings:
        for entry in golden:
            if comparable(finding, entry):
                linked = rng.random() < skill
                doubt = rng.random() ** 12 / 2
                answers.append(
                    (finding.id, entry.id, Comparison(linked, abs(linked - doubt), "seeded"))
                )
    workspace.store.judges.save_comparisons(JUDGE, answers)
    labelled = [(f.id, Assessment(_label(rng))) for f in findings if rng.random() < 0.9]
    workspace.store.judges.save_assessments(JUDGE, labelled)


def _module(seed: int) -> str:
    functions = (
        f'def step_{seed}_{n}(items, limit={n}):\n    """Keep what fits."""\n'
        f"    return [item.name for item in items if len(item) < limit + {seed}]\n\n"
        for n in range(101)
    )
    return "".join(functions)


def add_code(workspace: Workspace) -> None:
    """Real commits for every PR, with five Python files of 400 lines."""
    for pr in workspace.store.prs.all():
        files = {f"src/module_{i}.py": _module(pr.number * 10 + i) for i in range(FILES)}
        before = {path: text[: len(text) // 2] for path, text in files.items()}
        base, head = build_commits(mirror_of(workspace, pr.nwo), before, files, pr.title)
        workspace.store.prs.save(replace(pr, base=base, head=head))


def workspace_of(folder: Path, prs: int) -> Workspace:
    """Made once in `folder`. At ReviewBench's size it has code too."""
    workspace = Workspace(folder / f"{prs}-prs")
    if not workspace.store.prs.keys():
        fill(workspace, prs)
        if prs == PRS:
            add_code(workspace)
    return workspace
