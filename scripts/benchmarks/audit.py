"""Simulate blind audits on Martian's data, with a hosted judge's decisions as the person.

    python scripts/benchmarks/audit.py DATA [--trials N]

DATA holds a `martian` folder. Prints the coverage table of docs/measured/chat.md.
"""

import argparse
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.core.trust.audit import Unit, corrected_recall
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.judges.hosted import hosted_coverage
from rbtui.flows.judges.models import get_model
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.trust.agreement import imported_judges
from rbtui.flows.trust.audit import Audit
from rbtui.flows.workspace import Workspace

ANSWERS_PER_AGENT = (5, 10, 20, 40)
ROUNDING = 1e-9


def whole_audits(workspace: Workspace, judge: str) -> list[list[Unit]]:
    """Each agent's units, all answered by the hosted judge whose findings were imported."""
    truth = hosted_coverage(workspace, imported_judges(workspace)[0])
    by_agent = defaultdict(list)
    items = Audit(workspace, judge=judge).items
    for item in sorted(items, key=lambda item: (item.run, item.golden_id)):
        answer = truth[item.pr_key, item.run.agent, item.golden_id]
        by_agent[item.run.agent].append(item.unit._replace(audited=answer))
    return list(by_agent.values())


def simulate(units: list[Unit], answers: int, trials: int, draw: random.Random) -> list[float]:
    """For one agent: coverage, the interval's width, and the error with and without the audit."""
    truth = sum(unit.weight for unit in units if unit.audited)
    judged = sum(unit.weight for unit in units if unit.judged)
    outcomes = []
    for _ in range(trials):
        order = draw.sample(units, len(units))
        value, low, high = corrected_recall(
            order[:answers] + [unit._replace(audited=None) for unit in order[answers:]]
        )
        covered = low - ROUNDING <= truth <= high + ROUNDING
        outcomes.append((covered, high - low, abs(value - truth), abs(judged - truth)))
    return [statistics.fmean(column) for column in zip(*outcomes, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    print("| Judge | Answers an agent | Coverage | Worst agent's | Width | Error | Uncorrected |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        finish(get_model(workspace))
        finish(import_bench(workspace, options.data / "martian"))
        for judge in ("words", "fast"):
            finish(judge_workspace(workspace, judge))
            agents, draw = whole_audits(workspace, judge), random.Random(0)
            for answers in ANSWERS_PER_AGENT:
                # An agent with no more questions than answers is audited whole, and cannot miss.
                sampled = [units for units in agents if len(units) > answers]
                rows = [simulate(units, answers, options.trials, draw) for units in sampled]
                coverage, *points = map(statistics.fmean, zip(*rows, strict=True))
                cells = " | ".join(f"{100 * value:.1f}" for value in points)
                worst = min(row[0] for row in rows)
                print(f"| `{judge}` | {answers} | {coverage:.1%} | {worst:.1%} | {cells} |")


if __name__ == "__main__":
    main()
