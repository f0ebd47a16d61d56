"""A weak link comes first and a strong one second. Everything shows the second as the match."""

import csv
import io
import json

import pytest

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.flows.analysis.vulnerabilities.grid import read_grid
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.explain import findings_behind
from rbtui.flows.scoring.results import View
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)
from tests.support.workbench import workbench


@pytest.fixture
def findings(workspace):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("the known fault", cwe="CWE-89"))
    findings = add_review(workspace, pr, "bot", finding("weakly"), finding("strongly", 2))
    add_links(workspace, findings, goldens, {(0, 0), (1, 0)}, {(0, 0): 0.85, (1, 0): 0.97})
    return findings


def test_the_table_the_grid_and_what_is_behind_a_figure(workspace, findings, rbtui):
    rows = csv.DictReader(io.StringIO(rbtui("export", "csv", "--table", "findings").stdout))
    assert [(row["status"], row["golden_message"]) for row in rows] == [
        ("pending", ""),
        ("matched_tp", "the known fault"),
    ]
    cache = CaseCache(workspace)
    (row,) = finish(read_grid(cache, View())).rows
    assert [one.message for one in row.cells["bot"].rounds[0].said] == ["strongly", "weakly"]
    behind = findings_behind(cache, row.pr.key, "bot", "grounded_precision", EVERYTHING)
    assert [one.finding.message for one in behind] == ["strongly"]


def test_the_report(findings, rbtui, tmp_path):
    rbtui("report", "--out", tmp_path / "report.html")
    remarks = (tmp_path / "report.html").read_text().split("<li")
    assert any(">matched<" in one and "strongly" in one.split("</li>")[0] for one in remarks)
    assert any(">duplicate<" in one and "weakly" in one.split("</li>")[0] for one in remarks)


def test_exported_results_score_the_same_when_imported(workspace, findings, rbtui, tmp_path):
    label = Assessment(Label(True, "low", "testing"))
    workspace.store.judges.save_assessments(RECORDED, [(one.id, label) for one in findings])
    rbtui("export", "results", "--agent", "bot", "--out", tmp_path / "out")
    details = tmp_path / "out" / "results.details.json"
    items = json.loads(details.read_text())[0]["candidate_findings"]
    assert [item["status"] for item in items] == ["novel_tp", "matched_tp"]
    rbtui("import", "judgments", details, "--agent", "bot", "--judge", "again")
    ours, again = (
        json.loads(rbtui("score", "--json", "--judge", name).stdout)[0]
        for name in (RECORDED.name, "again")
    )
    assert again["counts"] == ours["counts"] and again["pending_count"] == 0


async def test_compare_until_a_person_confirms_the_weaker(workspace, findings):
    def row(message):
        return next(line for line in ui.text.split("\n") if message in line and "→1" in line)

    async with workbench(workspace, screen="compare") as ui:
        assert "≡ duplicate" in row("weakly") and "✓ matched" in row("strongly")
        await ui.press("t")
        assert "✓ matched" in row("weakly") and "≡ duplicate" in row("strongly")


async def test_triage_asks_for_the_label_that_scores_and_says_why(workspace, findings):
    async with workbench(workspace, screen="triage") as ui:
        assert ui.app.screen.question().lead == findings[1]
        assert "✓ matched" in ui.text and "An earlier finding has the same match" in ui.words
