"""How many answers on matches it takes to reach the final ranks, in two orders of the queue.

    python scripts/benchmarks/triage_order.py DATA

DATA holds a `martian` folder, whose recorded judge stands in for the person. Findings are asked
about one by one, without grouping. Prints the table of docs/measured/triage-order.md.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rbtui.core.progress import finish
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.judges.models import get_model
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.triage import answers
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace

Pick = Callable[[Sequence[QueueQuestion]], QueueQuestion]
ORDERS: dict[str, Pick] = {
    "least sure first": lambda asked: min(asked, key=lambda question: question.priority),
    "by effect": lambda asked: asked[0],
}
VIEWS: dict[str, dict[str, Any]] = {
    "F1": {},
    "F1, micro": {"micro": True},
    "hit rate": {"rank_by": "hit_rate"},
}


class Answers(NamedTuple):
    first: int  # after which first place is the final one, for good
    top_three: int
    all_ranks: int
    may_stop: int  # after which the queue says that first place cannot change
    total: int


def simulate(home: Path, judge: str, person: str, view: dict[str, Any], pick: Pick) -> Answers:
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(shutil.copytree(home, Path(folder) / "copy")) as workspace,
    ):
        recorded = CaseCache(workspace, person, keep=100)
        state = WorkbenchState(workspace, judge=judge)
        state.view = replace(state.view, **view)
        state.adopt(finish(state.load()))
        rankings, still_open = [], []
        while True:
            board, ranks = state.board, state.questions.ranks
            assert board and ranks
            rankings.append([row.agent for row in board.rows])
            still_open.append(bool(ranks.rivals))
            if not (asked := [one for one in state.queue if one.asks == "link"]):
                break
            question = pick(asked)
            assert question.golden
            said = recorded.case(question.pr_key).evidence.comparison
            same = any((c := said(f, question.golden)) and c.linked for f in question.findings)
            plan = answers.answer(state.case(question.pr_key), question, same)
            state.refresh_after(state.recorder.checked(*plan))

    def settled(top: int | None) -> int:
        wrong = [n for n, ranking in enumerate(rankings) if ranking[:top] != rankings[-1][:top]]
        return wrong[-1] + 1 if wrong else 0

    return Answers(settled(1), settled(3), settled(None), sum(still_open), len(rankings) - 1)


def measure(home: Path, person: str, judges: Sequence[str]) -> None:
    print("| Judge | Ranked by | Order | First | Top three | All ranks | May stop | Questions |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for judge in judges:
        for title, view in VIEWS.items():
            for name, pick in ORDERS.items():
                cells = " | ".join(map(str, simulate(home, judge, person, view, pick)))
                print(f"| `{judge}` | {title} | {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options, judges = parser.parse_args(), ("fast", "words")
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(folder) as workspace:
            finish(get_model(workspace))
            finish(import_bench(workspace, options.data / "martian"))
            for judge in judges:
                finish(judge_workspace(workspace, judge))
        person = min(path.name for path in (options.data / "martian" / "results").iterdir())
        measure(Path(folder), person, judges)


if __name__ == "__main__":
    main()
