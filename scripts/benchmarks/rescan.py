"""How long a rescan takes beside a whole scan, and how many dismissed findings it asks again.

python scripts/benchmarks/rescan.py [--files 40] [--functions 20]
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rbtui.core.progress import Flow, finish
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.branch.kept import KEPT_FORMATS, TriagedFindings
from rbtui.flows.branch.scan import Scan, open_branch, rescan
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace

REVIEWERS = ("ruff:ALL", "bandit:ALL")


def measure(folder: Path, files: int, functions: int) -> None:
    checkout = folder / "checkout"
    checkout.mkdir()

    def git(*words: str) -> None:
        person = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
        subprocess.run(["git", *person, *words], cwd=checkout, check=True, capture_output=True)

    git("init", "--initial-branch=main")
    git("commit", "--allow-empty", "--message=Start")
    git("switch", "--create", "feature")
    code = "".join(f"\n\ndef f{n}(x):\n    assert x == {n}\n" for n in range(functions))
    for number in range(files):
        (checkout / f"m{number}.py").write_text(f"import os\n\nprint(1)\n{code}")
    git("add", ".")
    git("commit", "--message=Add modules")
    with Workspace(folder / "home") as workspace:
        seconds = []

        def timed(name: str, flow: Callable[[], Flow[Scan]]) -> Scan:
            start = time.perf_counter()
            scan = finish(flow())
            seconds.append(time.perf_counter() - start)
            found = TriagedFindings(workspace, scan.pr)
            print(
                f"{name}: {seconds[-1]:.2f} s, {seconds[-1] / seconds[0]:.2f} of the first. "
                f"{len(found.entries):,} findings, {found.count(('unchecked',)):,} undecided."
            )
            return scan

        def whole() -> Flow[Scan]:
            return open_branch(workspace, checkout, [], reviewers=REVIEWERS)

        scan = timed("First scan", whole)
        found = TriagedFindings(workspace, scan.pr)
        for name, form in KEPT_FORMATS.items():
            start = time.perf_counter()
            found.export(form)
            print(f"Export as {name}: {time.perf_counter() - start:.2f} s")
        dismissals = [NewVerdict("valid", entry.finding.id, False) for entry in found.entries]
        record(workspace, scan.pr.key, dismissals)
        (checkout / "m0.py").write_text(f"print(1)\n{code.replace('== 0', '== -1')}")
        timed("Rescan after editing one function", lambda: rescan(workspace, scan.pr))
        timed("Whole scan of the same code", whole)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=40)
    parser.add_argument("--functions", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), arguments.files, arguments.functions)
