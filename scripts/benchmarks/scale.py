"""Time and peak memory of importing, judging, scoring and packing, at two sizes.

Each step is the real command in a process of its own, on generated PRs. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def generate(folder: Path, prs: int, agents: int) -> None:
    import synthetic

    from rbtui.cli.main import cli
    from rbtui.flows.workspace import Workspace

    synthetic.AGENTS = agents
    with Workspace(folder / "source") as workspace:
        synthetic.fill(workspace, prs, judged=False)
        runs = list(workspace.store.reviews.runs())
    sys.stdout = sys.stderr = (folder / "export.log").open("w")
    export = ["--home", str(folder / "source"), "export"]
    cli([*export, "bench", "--out", str(folder / "bench")], standalone_mode=False)
    for agent, round_ in runs:
        which = ["--agent", agent, "--round", str(round_)]
        out = folder / "findings" / agent / str(round_)
        cli([*export, "findings", *which, "--out", str(out)], standalone_mode=False)


def measure(home: Path, *commands: list[object]) -> Cost:
    """The commands' times added up, and the largest of their peaks."""
    started, cpu, peak = time.perf_counter(), 0.0, 0
    for command in commands:
        with tempfile.TemporaryFile("w+") as log:
            words = [sys.executable, "-m", "rbtui", "--home", str(home), *map(str, command)]
            process = subprocess.Popen(words, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                log.seek(0)
                sys.exit(f"{command} failed:\n{log.read()}")
        cpu, peak = cpu + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, cpu, peak * unit / 1e6)


def costs(folder: Path, prs: int, agents: int, judge: str) -> dict[str, Cost]:
    # Apart, since a child's peak memory starts from its parent's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(generate, (folder, prs, agents))
    runs = sorted(folder.glob("findings/*/*"))
    home, pack = folder / "home", folder / "all.rbpack"
    steps: dict[str, list[list[object]]] = {
        "import bench": [["import", "bench", folder / "bench"]],
        f"import findings, {len(runs)} runs": [
            ["import", "findings", run, "--agent", run.parent.name, "--round", run.name]
            for run in runs
        ],
        f"judge --judge {judge}": [["judge", "--judge", judge, "--set-default"]],
        "score": [["score"]],
        "pack create": [["pack", "create", pack]],
    }
    found = {name: measure(home, *commands) for name, commands in steps.items()}
    return found | {"pack import": measure(folder / "other", ["pack", "import", pack])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prs", type=int, nargs=2, default=(219, 2190), metavar="N")
    parser.add_argument("--agents", type=int, default=1, help="each reviews every PR three times")
    parser.add_argument("--judge", default="words")
    options = parser.parse_args()
    sizes = []
    for prs in options.prs:
        with tempfile.TemporaryDirectory() as folder:
            sizes.append(costs(Path(folder), prs, options.agents, options.judge))
    headers = " | ".join(f"{prs:,} PRs: s | CPU s | peak MB" for prs in options.prs)
    print(f"| Command | {headers} | CPU ratio | Memory ratio |\n|---|{'--:|' * 8}")
    for name, small in sizes[0].items():
        large = sizes[1][name]
        cells = [
            f"{c.seconds:.1f} | {c.cpu_seconds:.1f} | {c.megabytes:.0f}" for c in (small, large)
        ]
        ratios = large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes
        print(f"| `{name}` | {' | '.join(cells)} | {ratios[0]:.1f} | {ratios[1]:.1f} |")


if __name__ == "__main__":
    main()
