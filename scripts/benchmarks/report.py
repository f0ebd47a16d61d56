"""Intervals and the report for 10 agents x 3 rounds x 219 PRs, and that page in Chromium.

Usage: python scripts/benchmarks/report.py [--home DIR] [--prs N]

With --home, the seeded workspace is built there once and kept. Every PR has real commits, with
five Python files of 400 lines for the report to read and highlight.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import synthetic
from playwright.sync_api import sync_playwright

from rbtui.core.scoring.metrics import COLUMNS
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.workspace import Workspace

ANSWERS = 60
QUIET_CHROMIUM = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# Runs a statement, and gives the milliseconds until the frame after it is drawn.
UNTIL_DRAWN = """async () => {
    const started = performance.now();
    %s;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - started;
}"""
CHOOSE = "severity.value = '%s'; severity.dispatchEvent(new Event('change'))"
ACTIONS = {
    "filter by severity": CHOOSE % "high",
    "clear the filter": CHOOSE % "",
    "open a PR": "prs[0].scrollIntoView(); fill(prs[0]); prs[0].open = true",
    "filter with that PR open": CHOOSE % "low",
    "show only misses": "show.value = 'misses'; show.dispatchEvent(new Event('change'))",
}


def timed(name, action):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    action()
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(f"{name}: {wall:.2f} s ({cpu:.2f} s of CPU)", flush=True)
    return wall


def every_interval(board):
    drawn = intervals(board)
    for row in board.rows:
        drawn.tied_with_above(row.agent)
        for column in COLUMNS:
            drawn.of(row.agent, column)


def answer_line(question):
    yes = zlib.crc32(question["id"].encode()) % 2 == 0
    answer = yes if question["kind"] == "validity" else [1] * yes
    return json.dumps({"id": question["id"], "answer": answer}) + "\n"


def browse(path):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
        )
        page = chromium.new_page()
        timed("browser, load", lambda: page.goto(path.as_uri(), timeout=0))
        for name, statement in ACTIONS.items():
            print(f"browser, {name}: {page.evaluate(UNTIL_DRAWN % statement):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--prs", type=int, default=219)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, out = arguments.home or Path(scratch, "home"), Path(scratch, "report.html")
        with Workspace(home) as workspace:
            if not workspace.store.prs.keys():
                synthetic.fill(workspace, arguments.prs)
                synthetic.add_code(workspace)
            board = leaderboard(CaseCache(workspace), View())
        timed("every interval and tie", lambda: every_interval(board))

        def rbtui(*words, home=home):
            command = [sys.executable, "-m", "rbtui", "--home", home, *words]
            return lambda: subprocess.run(command, check=True, capture_output=True)

        score = timed("rbtui score", rbtui("score"))
        timed("rbtui report --no-code", rbtui("report", "--out", out, "--no-code"))
        report = timed("rbtui report", rbtui("report", "--out", out))
        print(f"{report / score:.1f} times the leaderboard; {out.stat().st_size / 1e6:.0f} MB")
        browse(out)

        sampled, answers = shutil.copytree(home, Path(scratch, "sampled")), Path(scratch, "a.jsonl")
        asked = rbtui("questions", "--json", "--limit", str(ANSWERS), home=sampled)().stdout
        answers.write_text("".join(map(answer_line, json.loads(asked))))
        rbtui("answer", answers, home=sampled)()
        name = f"rbtui report, after {ANSWERS} answers"
        after = timed(name, rbtui("report", "--out", out, home=sampled))
        print(f"{after / report:.1f} times the report without a sample")


if __name__ == "__main__":
    main()
