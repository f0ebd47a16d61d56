"""How soon estimates follow an answer, at two sizes.

    python scripts/benchmarks/audit_speed.py [--prs N N]

Generated PRs have ten agents with three rounds each. Prints a table of docs/measured/estimates.md.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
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

BEFORE, TIMED, SEED = 300, 20, 1


def measure(workspace: Workspace) -> dict[str, float]:
    cache, recorder, coin = CaseCache(workspace), VerdictRecorder(workspace), random.Random(0)
    times: dict[str, list[float]] = defaultdict(list)

    def answer(estimates: Estimates, count: int) -> None:
        for drawn in list(islice(draw(estimates, SEED), count)):
            if question := worded(cache.case(drawn.pr_key), drawn, SEED):
                step = question.decide(recorder, [question.candidates[0].id] * coin.randrange(2))
                cache.forget(drawn.pr_key, step.subjects)

    def lap(name: str, since: float) -> float:
        times[name].append(1000 * (time.perf_counter() - since))
        return time.perf_counter()

    estimates = Estimates(leaderboard(cache, View()))
    answer(estimates, BEFORE)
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
        answer(estimates, 1)
    return {name: median(own) for name, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prs", type=int, nargs=2, default=(219, 2190), metavar="N")
    sizes, found = parser.parse_args().prs, []
    for prs in sizes:
        with tempfile.TemporaryDirectory() as folder:
            found.append(measure(synthetic.workspace_of(Path(folder), prs)))
    print(f"| Median, ms | {sizes[0]:,} PRs | {sizes[1]:,} PRs | Ratio |\n|---|--:|--:|--:|")
    for name, small in found[0].items():
        print(f"| {name} | {small:.0f} | {found[1][name]:.0f} | {found[1][name] / small:.1f} |")


if __name__ == "__main__":
    main()
