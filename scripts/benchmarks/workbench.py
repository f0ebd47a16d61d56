"""Time the workbench on a workspace of ReviewBench's size, and its re-ranking on ten times that.

    python scripts/benchmarks/workbench.py [--scale 10] [--keep FOLDER]

Prints the tables of docs/measured/workbench.md. Needs Linux. The keys are timed without a model,
and again with the encoder if it is installed, since triage then groups findings with it.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from opening import QUEUE
from synthetic import PRS, workspace_of
from terminal import Terminal, spread

from rbtui.core.labels import CATEGORIES, SEVERITIES
from rbtui.core.progress import finish
from rbtui.core.scoring.outcomes import Slice
from rbtui.flows.judges.models import installed_encoder
from rbtui.flows.triage.verdicts import link_changes
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from rbtui.tui.launch import tune_interpreter

# What to time: the page's key, and the keys pressed on it.
KEYS = {
    "Leaderboard: move": ("1", "jjjjlllkkkkhhh" * 4),
    "Leaderboard: β": ("1", "B" * 50),
    "Pull requests: move": ("2", "j" * 50),
    "Compare: move": ("3", "jjjjkkkk" * 6),
    "Compare: next agent, next PR": ("3", "a." * 25),
    "Compare: verdict": ("3", "tftf." * 8),
    "Triage: move": ("4", "j" * 50),
    "Triage: verdict": ("4", "tf" * 25),
}


def rerank_times(workspace: Workspace) -> dict[str, float]:
    """Median seconds until the new ranking and queue are known, with nothing drawn."""
    state = WorkbenchState(workspace)
    state.adopt(finish(state.load()))
    assert state.board
    filters, verdicts = [], []
    for within in (Slice((s,), (c,)) for s in SEVERITIES for c in CATEGORIES[:5]):
        started = time.perf_counter()
        state.view = replace(state.view, slice=within)
        assert state.board
        filters.append(time.perf_counter() - started)
    for _ in range(15):
        question, started = state.queue[0], time.perf_counter()
        assert question.golden
        step = state.recorder.decide(
            question.pr_key, link_changes(question.findings, question.golden, True), ""
        )
        state.refresh(step.pr_key, step.subjects)
        assert state.board and state.queue
        verdicts.append(time.perf_counter() - started)
    return {
        "A new filter": statistics.median(filters),
        "A verdict": statistics.median(verdicts),
    }


def report_keys(home: Path, models: Path) -> None:
    terminal = Terminal("-m", "rbtui", "--home", str(home), RBTUI_MODELS=str(models))
    terminal.wait_for(QUEUE)
    print("\n| Keys | First frame | Second | Last | CPU until the first |\n|---|--:|--:|--:|--:|")
    for label, (page, keys) in KEYS.items():
        terminal.send(page)
        terminal.drain(2)
        repaints = [repaint for key in keys if (repaint := terminal.time_key(key))]
        print(f"| {label} | {' | '.join(map(spread, zip(*repaints, strict=True)))} |")
    print(f"\nPeak memory: {terminal.peak_megabytes():.0f} MB.")
    terminal.close()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scale", type=int, default=10, help="the larger workspace's multiple")
    parser.add_argument("--keep", type=Path, help="keep the workspaces here, for the next run")
    arguments = parser.parse_args()
    tune_interpreter()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            workspace_of(arguments.keep or Path(scratch), PRS * n) for n in (1, arguments.scale)
        )
        times = rerank_times(small), rerank_times(large)
        print(f"| Step | {PRS} PRs | {PRS * arguments.scale:,} PRs | Ratio |\n|---|--:|--:|--:|")
        for step, base in times[0].items():
            print(
                f"| {step} | {base * 1000:,.0f} ms | {times[1][step] * 1000:,.0f} ms | "
                f"{times[1][step] / base:.1f}× |"
            )
        states = {"Without a model": Path(scratch, "no-models")}
        if installed_encoder(small):
            states["With the encoder"] = small.models_dir
        small.close()
        for state, models in states.items():
            print(f"\n{state}:")
            # A copy, so that each run meets the same queue.
            report_keys(shutil.copytree(small.home, Path(scratch, state)), models)


if __name__ == "__main__":
    main()
