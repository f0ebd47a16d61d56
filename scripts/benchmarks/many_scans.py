"""How scanning a branch and opening its list slow down as a workspace's scans add up.

python scripts/benchmarks/many_scans.py [--scans 200] [--files 50]
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.flows.branch.scan import latest_scan, open_branch
from rbtui.flows.triage.bulk.decide import decide_matching
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace

FUNCTIONS = 20  # in a file, with one finding each
FIRST_TIMED = 3  # by then everything is imported, and there are verdicts to carry


def cpu_seconds(work: Callable[[], object]) -> float:
    """Git's included."""
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def measure(folder: Path, scans: int, files: int) -> None:
    """Before each scan one function is edited, and after it the open findings are dismissed."""
    checkout, report, home = folder / "checkout", folder / "acme.json", folder / "home"
    checkout.mkdir()
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in ("init -b main", "commit --allow-empty -m Start", "switch -c feature"):
        subprocess.run([*git, *words.split()], cwd=checkout, check=True, capture_output=True)
    found = [
        {"file": f"m{file}.py", "line": 2 * n + 2, "rule": f"R{n % 5}", "message": "An assert"}
        for file in range(files)
        for n in range(FUNCTIONS)
    ]
    values = [list(range(FUNCTIONS)) for _ in range(files)]

    def scan() -> None:
        with Workspace(home) as workspace:
            finish(open_branch(workspace, checkout, [report]))

    def open_list() -> None:
        with Workspace(home) as workspace:
            state = WorkbenchState(workspace, only_pr=latest_scan(workspace, checkout).key)
            state.adopt(finish(state.load()))

    first = None
    for number in range(1, scans + 1):
        values[number % files][number // files % FUNCTIONS] = -number
        for file, own in enumerate(values):
            code = (f"def f{n}(x):\n    assert x == {value}\n" for n, value in enumerate(own))
            (checkout / f"m{file}.py").write_text("".join(code))
        report.write_text(json.dumps(found))
        seconds = cpu_seconds(scan), cpu_seconds(open_list)
        with Workspace(home) as workspace:
            decide_matching(workspace, latest_scan(workspace, checkout), "false")
        if number in (FIRST_TIMED, scans // 10, scans // 2, scans) and number >= FIRST_TIMED:
            first = first or seconds
            size = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
            print(
                f"Scan {number} of {len(found):,} findings: "
                f"{seconds[0]:.2f} s to scan ({seconds[0] / first[0]:.1f}×), "
                f"{seconds[1]:.2f} s to open ({seconds[1] / first[1]:.1f}×), "
                f"{size / number / 2**20:.1f} MB a scan.",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=200)
    parser.add_argument("--files", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), arguments.scans, arguments.files)
