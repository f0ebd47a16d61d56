"""A column that is declared once appears everywhere. docs/contributing.md shows the same lines."""

import csv
import json
import re
import sys

from tests.support.contest import add_agent, add_prs
from tests.support.system import run

# Other modules read the list as they load, so it is extended first, in a process of its own.
DECLARED = """
from rbtui.core.scoring import metric_specs
from rbtui.core.scoring.metric_specs import Metric, PerPr

MISSED_PER_PR = Metric(
    "missed_per_pr", "Missed per PR", "Missed",
    "True golden findings that it did not catch, for each PR.",
    PerPr("golden_missed_count"),
    lower_is_better=True,
)
metric_specs.METRICS += (MISSED_PER_PR,)
"""
COMMAND = "import runpy; runpy.run_module('rbtui', run_name='__main__')"
WORKBENCH = """
import asyncio
from rbtui.flows.workspace import Workspace
from tests.support.workbench import workbench

async def look():
    with Workspace() as workspace:
        async with workbench(workspace, size=(200, 42)) as ui:
            await ui.press(":all_figures")
            await ui.click("Missed per PR")
            await ui.until("95% interval")
            print(ui.text)

asyncio.run(look())
"""


def with_column(*args, code=COMMAND):
    return run(*args, program=(sys.executable, "-c", DECLARED + code))


def test_a_new_column_is_judged_ranked_exported_and_shown(workspace, tmp_path):
    prs = add_prs(workspace, 4)  # each has four true golden findings
    add_agent(workspace, prs, "brief", [0], rounds=1)
    add_agent(workspace, prs, "thorough", [0, 1, 2], rounds=1)
    ranked = ("--rank-by", "missed_per_pr")

    text = with_column("score", *ranked)
    assert "ranked by Missed per PR" in text
    assert text.index("thorough") < text.index("brief")

    rows, _ = json.JSONDecoder().raw_decode(with_column("score", "--json", *ranked))
    figures = [(row["rank"], row["agent"], row["missed_per_pr"]) for row in rows]
    assert figures == [(1, "thorough", 1), (2, "brief", 3)]
    low, high = rows[1]["intervals"]["missed_per_pr"]
    assert 1 < low < 3 < high

    with_column("export", "csv", "--out", tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig") as file:
        missed = {row["agent"]: float(row["missed_per_pr"]) for row in csv.DictReader(file)}
    assert missed == {"thorough": 1, "brief": 3}

    with_column("report", *ranked, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '<th colspan="1">Other</th>' in page
    assert re.search(r"\"ranked\">Missed per PR</th>\s*<th>Pending", page)
    assert re.search(r'class="ranked"><b>3.0</b>.*\s*<td>0</td>', page)
    assert "that it did not catch" in page

    screen = with_column(code=WORKBENCH)
    assert "Missed per PR▴" in screen
    assert re.search(r"thorough · Missed per PR 1.0 · 4 in 4 reviews · 95% interval", screen)
    assert "that it did not catch" in screen

    with_column("judge", "--judge", "words")
    stored = workspace.store.connection.column("SELECT agent FROM latest_scores")
    assert sorted(stored) == ["brief", "thorough"]
