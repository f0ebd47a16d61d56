"""How soon estimates follow an answer, at two sizes.

    python scripts/benchmarks/audit_speed.py [--prs N N] [--keep FOLDER]

Generated PRs have ten agents with three rounds each. Prints a table of docs/measured/estimates.md.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

import synthetic

from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.flows.trust.audit import worded
from rbtui.flows.trust.audit_results import progress_sentence
from rbtui.flows.trust.sample import draw
from rbtui.flows.workspace import Workspace
from rbtui.tui.launch import tune_interpreter

BEFORE, TIMED, SEED = 300, 20, 1


def answer(cache: CaseCache, estimates: Estimates, count: int, coin: random.Random) -> None:
    recorder = VerdictRecorder(cache.workspace)
    for drawn in list(islice(draw(estimates, SEED), count)):
        if question := worded(cache.case(drawn.pr_key), drawn, SEED):
            step = question.decide(recorder, [question.candidates[0].id] * coin.randrange(2))
            cache.forget(drawn.pr_key, step.subjects)


@contextmanager
def sampled_copy(workspace: Workspace) -> Iterator[Workspace]:
    """A copy with BEFORE answers, so that a kept workspace stays without any."""
    workspace.close()
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(workspace.home, Path(scratch, "sampled"))
        with Workspace(home) as copy:
            cache = CaseCache(copy)
            answer(cache, Estimates(leaderboard(cache, View())), BEFORE, random.Random(0))
            yield copy


def measure(workspace: Workspace) -> dict[str, float]:
    cache, coin = CaseCache(workspace), random.Random(0)
    times: dict[str, list[float]] = defaultdict(list)

    def lap(name: str, since: float) -> float:
        times[name].append(1000 * (time.perf_counter() - since))
        return time.perf_counter()

    for turn in range(TIMED + 1):
        started = time.perf_counter()
        board = leaderboard(cache, View())
        started = lap("The leaderboard after an answer", started)
        estimates = Estimates(board)
        for row in board.rows:
            estimates.json(row.agent)
        started = lap("Then every estimate" if turn else "Every estimate, from nothing", started)
        progress_sentence(estimates, names=False)
        next(draw(estimates, SEED))
        lap("Then the forecast and the next question, in the background", started)
        answer(cache, estimates, 1, coin)
    return {name: median(own) for name, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prs", type=int, nargs=2, default=(219, 2190), metavar="N")
    parser.add_argument("--keep", type=Path, help="keep the workspaces here, for the next run")
    options = parser.parse_args()
    sizes, found = options.prs, []
    tune_interpreter()
    for prs in sizes:
        with tempfile.TemporaryDirectory() as folder:
            workspace = synthetic.workspace_of(options.keep or Path(folder), prs)
            with sampled_copy(workspace) as sampled:
                found.append(measure(sampled))
    print(f"| Median, ms | {sizes[0]:,} PRs | {sizes[1]:,} PRs | Ratio |\n|---|--:|--:|--:|")
    for name, small in found[0].items():
        print(f"| {name} | {small:.0f} | {found[1][name]:.0f} | {found[1][name] / small:.1f} |")


if __name__ == "__main__":
    main()
