"""Measure how the CPU time of the Compare page grows from 300 findings in one PR to 3,000.

    python scripts/benchmarks/flagged_files.py

Prints a table of docs/measured/workbench.md, and exits with 1 if a ratio is over 12. Needs Linux.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from terminal import Terminal

from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import Finding, Review, RunKey
from rbtui.flows.prs.pull_requests import add_pr
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.workspace import Workspace

COUNTS, LARGEST_RATIO = (300, 3000), 12
STEPS = {"Opening": "3", "Twenty moves": "j" * 20}


def commit(repo: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (repo / name).write_text(text)
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for words in (("add", "-A"), ("commit", "-qm", "Change")):
        subprocess.run(["git", "-C", repo, *who, *words], check=True)


def fill(folder: Path, file_count: int, line_count: int) -> Path:
    """A workspace with one PR, in which every line is changed and flagged."""
    repo, names = folder / "repo", [f"f{n}.py" for n in range(file_count)]
    lines = range(1, line_count + 1)
    subprocess.run(["git", "init", "-qb", "main", repo], check=True)
    for call in ("str", "eval"):
        commit(repo, {name: "".join(f"{call}({name!r}, {n})\n" for n in lines) for name in names})
    found = [Finding("Text is evaluated.", name, n, n) for name in names for n in lines]
    with Workspace(folder / "workspace") as workspace:
        pr = finish(add_pr(workspace, str(repo), 1, "HEAD~", "HEAD"))
        golden = Finding("Text is evaluated.", names[0], 1, 1, label=Label(True))
        workspace.store.golden.replace(pr.key, [golden], "bench", "Imported")
        workspace.store.reviews.save(Review(RunKey("lint"), pr.key, tuple(found)))
        finish(judge_workspace(workspace, "words"))
        return workspace.home


def cpu_seconds(file_count: int, line_count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        home = fill(Path(scratch), file_count, line_count)
        terminal = Terminal("-m", "rbtui", "--home", str(home), RBTUI_MODELS=scratch)
        terminal.wait_for(re.compile(b"Reviewer"))
        terminal.wait_until_idle()
        seconds = {}
        for step, keys in STEPS.items():
            before = terminal.cpu_seconds()
            for key in keys:
                terminal.time_key(key)
            terminal.wait_until_idle()
            seconds[step] = terminal.cpu_seconds() - before
        terminal.close()
        return seconds


def main() -> None:
    print("| Findings | Step | 300 | 3,000 | Ratio |\n|---|---|--:|--:|--:|")
    ratios = []
    for layout, sizes in (
        ("One in each file", [(count, 1) for count in COUNTS]),
        ("All in one file", [(1, count) for count in COUNTS]),
    ):
        few, many = (cpu_seconds(*size) for size in sizes)
        for step in STEPS:
            ratios.append(ratio := many[step] / few[step])
            print(f"| {layout} | {step} | {few[step]:.2f} s | {many[step]:.2f} s | {ratio:.1f}× |")
    sys.exit(max(ratios) > LARGEST_RATIO)


if __name__ == "__main__":
    main()
