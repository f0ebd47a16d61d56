"""How the CPU time of grouping grows with ten times the findings in one PR.

Three reviewers report generated findings of several shapes. Each figure is the mean CPU time of the
flow, without starting Python. Exits with 1 if a ratio is above 12.
"""

import argparse
import gc
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean

from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, Review, RunKey
from rbtui.flows.agents.ensemble import make_ensemble
from rbtui.flows.judges.registry import matchers
from rbtui.flows.triage.queue import Member
from rbtui.flows.triage.same_issue import Grouper
from rbtui.flows.workspace import Workspace

LIMIT = 12
AGENTS = ("a", "b", "c")
PR = PullRequest("acme_app_1-00000000", "", "acme/app", 1)
STEMS = "lock query token cache index retry buffer socket null leak race overflow escape timeout"
WORDS = [f"{first}_{second}" for first in STEMS.split() for second in STEMS.split()]
SHAPES = (
    "six files",
    "a hundred files",
    "one file",
    "five lines",
    "no file",
    "one message",
    "issues that all report",
    "a rule each, on one line",
)


def generate(shape: str, agent: str, number: int) -> Finding:
    own, common = random.Random(f"{agent} {number}"), random.Random(number)
    words, line, rule = own.choices(WORDS, k=20), own.randint(1, 400), None
    file = None if shape == "no file" else "app.py"
    if shape.endswith("files"):
        file = f"part{own.randrange(6 if shape == 'six files' else 100)}.py"
    elif shape == "five lines":
        line = own.randint(1, 5)
    elif shape == "one message":
        words, line = WORDS[:20], own.randint(1, 4000)
    elif shape == "issues that all report":
        words, line = common.choices(WORDS, k=15) + words[:5], common.randint(1, 400) + line % 3
    elif shape == "a rule each, on one line":
        line, rule = 1, f"CVE-2099-{number}"
        words = [agent * 3, "finds", "the", "parser", "vulnerable", "to", rule]
    return Finding(" ".join(words), file, file and line, file and line, agent, rule=rule)


def fill(workspace: Workspace, shape: str, count: int) -> list[Member]:
    workspace.store.prs.save(PR)
    workspace.store.sets.add("main", [PR.key])
    members = []
    for agent in AGENTS:
        findings = tuple(generate(shape, agent, n) for n in range(count // len(AGENTS)))
        review = workspace.store.reviews.save(Review(RunKey(agent), PR.key, findings))
        members += [Member(review.run, finding) for finding in review.findings]
    return members


def triage(workspace: Workspace, members: list[Member], judge: str) -> None:
    with closing(Grouper(workspace)) as grouper:
        finish(grouper.issues(judge, PR, members))


def ensemble(workspace: Workspace, members: list[Member], judge: str) -> None:
    finish(make_ensemble(workspace, "team", AGENTS, votes=1, judge_name=judge))


def cpu_seconds(work: Callable[..., None], shape: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder), str) as workspace:
        members = fill(workspace, shape, count)
        gc.collect()
        started = time.process_time()
        work(workspace, members)
        return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, default=300, help="the smaller size")
    parser.add_argument("--judge", choices=matchers(), default="words")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    options = parser.parse_args()
    sizes = options.findings, 10 * options.findings
    print(f"| Findings | Work | {sizes[0]:,}: CPU s | {sizes[1]:,}: CPU s | Ratio |")
    print("|---|---|--:|--:|--:|")
    ratios = []
    for shape in options.shape or SHAPES:
        for work in (triage, ensemble):
            timed = partial(cpu_seconds, partial(work, judge=options.judge), shape)
            # In turns and for equally long, so that a change in the machine's load meets both.
            turn = [*[sizes[0]] * 5, sizes[1], *[sizes[0]] * 5]
            times = [(size, timed(size)) for size in turn * options.repeats]
            small, large = (fmean(s for size, s in times if size == one) for one in sizes)
            ratios.append(large / small)
            cells = f"{small:.2f} | {large:.2f} | {ratios[-1]:.1f}"
            print(f"| {shape.capitalize()} | {work.__name__} | {cells} |", flush=True)
    sys.exit(max(ratios) > LIMIT)


if __name__ == "__main__":
    main()
