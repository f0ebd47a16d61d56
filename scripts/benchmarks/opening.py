"""Time from starting the process until the workbench's answer is on screen, at two sizes.

    python scripts/benchmarks/opening.py [--prs 219 2190] [--keep FOLDER] [--repeats 5]

Prints the tables under "Opening" in docs/measured/workbench.md. Needs Linux.
"""

import argparse
import os
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from audit_speed import BEFORE, sampled_copy
from scale import measure
from synthetic import fill, workspace_of
from terminal import Terminal

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace

ANSWER = re.compile(rb"Take agent-\d")
QUEUE = re.compile(rb"Triage\S* \d")  # the count on its tab
Times = tuple[float, float]  # seconds on the clock, and of CPU


def opened(home: Path, until: re.Pattern[bytes] = ANSWER) -> Times:
    terminal = Terminal("-m", "rbtui", "--home", str(home))
    times = terminal.wait_for(until) - terminal.launched, terminal.cpu_seconds()
    terminal.close()
    return times


def scored(home: Path) -> Times:
    return measure(home, ["score"])[:2]


def opening_times(workspace: Workspace, repeats: int) -> dict[str, Times]:
    home = workspace.home

    def first(step: Callable[[Path], Times]) -> Times:
        shutil.rmtree(home / SCORE_CACHE, ignore_errors=True)
        return step(home)

    def later(step: Callable[[Path], Times]) -> Times:
        clock, cpu = zip(*(step(home) for _ in range(repeats)), strict=True)
        return statistics.median(clock), statistics.median(cpu)

    def after_a_verdict(home: Path) -> Times:
        key = workspace.store.prs.keys()[0]
        finding = workspace.store.reviews.of_pr(key)[0].findings[0]
        record(workspace, key, [NewVerdict("note", finding.id, str(time.time()))])
        return opened(home)

    def with_a_sample() -> Times:
        with sampled_copy(workspace) as sampled:
            return later(lambda _: opened(sampled.home))

    return {
        "The answer, with nothing kept": first(opened),
        "The answer, later": later(opened),
        "The answer, after one PR changed": later(after_a_verdict),
        f"The answer, later, with a sample of {BEFORE}": with_a_sample(),
        "The triage queue, the first time": opened(home, QUEUE),
        "The triage queue, later": later(lambda home: opened(home, QUEUE)),
        "`score`, with nothing kept": first(scored),
        "`score`, later": later(scored),
    }


def storing_seconds(home: Path, *, stamps: bool) -> float:
    """The worst case for the triggers: findings and judgments that cost nothing to make."""
    with Workspace(home) as workspace:
        connection = workspace.store.connection
        triggers = connection.column("SELECT name FROM sqlite_master WHERE name GLOB 'stamp_*'")
        for name in () if stamps else triggers:
            connection.write(f"DROP TRIGGER {name}")
        started = time.process_time()
        fill(workspace, 20)
        return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--prs", type=int, nargs=2, default=(219, 2190), metavar="N")
    parser.add_argument("--keep", type=Path, help="keep the workspaces here, for the next run")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Python compiles each module, the libraries' too, once after installing. That is left out.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "compiled"))
        with workspace_of(Path(scratch), 20) as unmeasured:
            opened(unmeasured.home, QUEUE)
            scored(unmeasured.home)
        small, large = (
            opening_times(workspace_of(options.keep or Path(scratch), prs), options.repeats)
            for prs in options.prs
        )
        headers = " | ".join(f"{prs:,} PRs: s | CPU s" for prs in options.prs)
        print(f"| Until | {headers} | Ratio |\n|---|{'--:|' * 5}")
        for step, times in small.items():
            cells = " | ".join(f"{seconds:.2f}" for seconds in (*times, *large[step]))
            print(f"| {step} | {cells} | {large[step][0] / times[0]:.1f}× |")
        first, later = list(small)[:2]
        gains = " and ".join(f"{size[first][0] / size[later][0]:.1f}×" for size in (small, large))
        print(f"\nA later opening is {gains} as fast as the first.")
        costs = [
            storing_seconds(Path(scratch, f"with-{n}"), stamps=True)
            / storing_seconds(Path(scratch, f"without-{n}"), stamps=False)
            for n in range(options.repeats)
        ]
        print(f"Storing with stamps takes {statistics.median(costs):.2f}× the CPU time.")


if __name__ == "__main__":
    main()
