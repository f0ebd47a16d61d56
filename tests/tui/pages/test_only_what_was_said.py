"""A verdict stores no severity or category that the person did not set."""

import csv
import io
import json

import pytest

from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.core.scoring.outcomes import Slice
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.scoring.results import View, leaderboard
from tests.support.records import RECORDED, add_golden, add_links, add_pr, add_review, finding
from tests.support.workbench import workbench

GUESS = Label(severity="medium", category="performance")


@pytest.fixture
def pr(workspace):
    pr = add_pr(workspace)
    add_golden(workspace, pr)
    add_links(workspace, [], [], set())
    return pr


def guess(workspace, pr, label=GUESS):
    found = [f for review in workspace.store.reviews.of_pr(pr.key) for f in review.findings]
    workspace.store.judges.save_assessments(RECORDED, [(f.id, Assessment(label)) for f in found])


def exported(rbtui):
    rows = csv.DictReader(io.StringIO(rbtui("export", "csv", "--table", "findings").stdout))
    return [(row["agent"], row["severity"], row["category"]) for row in rows]


@pytest.mark.parametrize("page", ["triage", "compare"])
async def test_a_guess_is_marked_and_not_stored(workspace, pr, stored, page):
    (found,) = add_review(workspace, pr, "bot", finding("slow loop"))
    guess(workspace, pr)
    async with workbench(workspace, screen=page) as ui:
        assert "The judge's guess: medium? · performance?" in ui.text
        await ui.press("t", "3")
        assert "true · by tester" in ui.text
        assert "The judge's guess: medium? · performance?" in ui.text
        assert stored() == [("valid", found.id, True, "")]
        await ui.press("C", "enter")
        assert "performance · set by tester" in ui.text
    assert stored()[1:] == [("category", found.id, "performance", "")]


async def test_a_chat_judge_s_labels_stay_its_own(workspace, pr, stored):
    (found,) = add_review(workspace, pr, "bot", finding("slow loop"))
    guess(workspace, pr, Label(False, "low", "testing"))
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("t")
        assert "low · testing · by the judge" in ui.text
    assert stored() == [("valid", found.id, True, "")]


async def test_each_of_a_group_keeps_its_reviewer_s_claims(workspace, pr, rbtui, tmp_path):
    for agent, claims in (("bandit", "LOW,security"), ("bot", "high,testing")):
        table = tmp_path / f"{agent}.csv"
        table.write_text(f"file,line,message,severity,category\napp.py,3,Uses eval,{claims}\n")
        rbtui("import", "findings", table, "--agent", agent, "--pr", pr.key)
    guess(workspace, pr)
    async with workbench(workspace, screen="triage") as ui:
        assert "×2" in ui.text and "claims high testing" in ui.text and "guess" not in ui.text
        await ui.press("t")
    assert exported(rbtui) == [("bandit", "low", "security"), ("bot", "high", "testing")]
    rbtui("export", "kept", "--pr", pr.key, "--out", tmp_path / "kept.sarif")
    results = [
        r
        for run in json.loads((tmp_path / "kept.sarif").read_text())["runs"]
        for r in run["results"]
    ]
    assert [(r["level"], r["properties"]["category"]) for r in results] == [
        ("note", "security"),
        ("error", "testing"),
    ]
    high = leaderboard(CaseCache(workspace), View(slice=Slice(severities=("high",))))
    assert [row.pending_count for row in high.rows] == [1, 1]
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("S", "2")
    assert exported(rbtui) == [("bandit", "medium", "security"), ("bot", "medium", "testing")]


async def test_promoting_takes_only_the_labels_that_a_person_set(workspace, pr):
    add_review(workspace, pr, "bot", finding("slow loop", severity="high"))
    guess(workspace, pr, Label(False, "low", "testing"))
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("C", "2", "P")
    (entry,) = golden_entries(workspace, pr.key)
    assert (entry.finding.label, entry.finding.severity) == (Label(True, None, "security"), "high")


@pytest.mark.parametrize("keys", [["t"], [":accept_all", "y"]], ids=["one", "all"])
async def test_accepting_a_proposal_adopts_no_suggestion(workspace, pr, stored, keys):
    suggested = {"suggested_label": {"severity": "high", "category": "security", "judge": "fast"}}
    proposal = finding("slow loop", severity="low", source=suggested)
    (proposal,) = workspace.store.golden.add(pr.key, [proposal], "proposed", "tester", "Proposed")
    async with workbench(workspace, screen="golden") as ui:
        assert "claims low · fast suggests: high · security" in ui.text
        await ui.press(*keys)
    assert stored() == [
        ("membership", proposal.id, "accepted", ""),
        ("valid", proposal.id, True, ""),
    ]
