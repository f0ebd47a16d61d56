import csv
import html
import io
from dataclasses import replace

import pytest

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.analysis.sensitivity import under_betas
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard, rescored
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_contest, add_prs, as_json, by_agent
from tests.support.git import Repo
from tests.support.records import RECORDED, add_golden, add_links, add_review, finding, golden


@pytest.fixture
def report(rbtui, tmp_path):
    def write(*flags):
        rbtui("report", "--out", tmp_path / "report.html", *flags)
        return html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))

    return write


def headline(rbtui, *flags):
    return rbtui("export", "markdown", *flags).stdout.split("\n## ")[1].split("\n")[0]


def test_the_conclusion_follows_the_evidence(workspace, rbtui):
    prs = add_prs(workspace)
    assert headline(rbtui) == "There are no results here yet."
    add_agent(workspace, prs, "quiet", [0], rounds=1)
    assert headline(rbtui) == "quiet is the only reviewer ranked."
    add_agent(workspace, prs, "twin", [1], rounds=1)
    assert headline(rbtui) == "Take quiet, though it is a close call."
    add_agent(workspace, prs, "twin", [0, 1, 2], false=2, rounds=1)
    assert headline(rbtui) == "Take twin."
    assert headline(rbtui, "--rank-by", "hit_rate") == "Take quiet."
    assert "nothing to rank on" in headline(rbtui, "--category", "performance")
    for pr, _ in prs:
        add_review(workspace, pr, "unjudged", finding("something"))
    assert headline(rbtui) == "Take twin, for now."


@pytest.mark.parametrize(
    "flags",
    [(), ("--language", "Ada"), ("--category", "performance"), ("--rank-by", "duplicates_per_pr")],
)
def test_sparse_workspaces_still_get_a_report(workspace, report, flags):
    prs = add_prs(workspace, 1)
    assert "no results here yet" in report(*flags)
    add_agent(workspace, prs, "silent", [], rounds=1)
    add_review(workspace, prs[0][0], "broken", status="timed_out")
    page = report(*flags)
    assert "silent" in page and ("broken, round 1: timed out" in page) == ("Ada" not in flags)


def test_provenance_names_the_basis_and_who_overrode_what(workspace, rbtui, report):
    (pr, goldens), *_ = add_contest(workspace)
    details = {
        "models": {"big": "a" * 64},
        "prompts": {"match": "b" * 64},
        "agreement": "κ 0.91 on the samples.",
        "servers": ["http://judge.internal:8080"],
        "forced": True,
    }
    workspace.store.judges.register(JudgeIdentity(RECORDED.name, RECORDED.fingerprint, details))
    first, second, *_ = workspace.store.reviews.get(RunKey("strong"), pr.key).findings
    changes = [
        NewVerdict("link", first.id, False, goldens[0].id, "another cause"),
        NewVerdict("link", second.id, True, goldens[1].id),
        NewVerdict("severity", goldens[2].id, "low"),
    ]
    for change in changes:
        record(workspace, pr.key, [change], author="auditor")
    one_answer = [NewVerdict("valid", first.id, True), NewVerdict("severity", first.id, "low")]
    record(workspace, pr.key, one_answer, author="second")
    page = report()
    expected = [
        as_json(rbtui("score", "--json"))[0]["golden_hash"],
        "a" * 64,
        "b" * 64,
        "κ 0.91",
        "went to http://judge.internal:8080",
        "has not qualified",
        "With people, on matching in this set: 1 of 2 pairs agree",
    ]
    assert [text for text in expected if text not in page] == []
    text = rbtui("export", "markdown").stdout
    assert "| auditor | 3 | 2 | 0 |" in text and "| second | 1 | 0 | 0 |" in text
    assert (
        "| same issue | not the same issue | another cause |" in text and "| medium | low |" in text
    )
    assert "| auditor | 1 | 1 |" in rbtui("export", "markdown", "--judge-only").stdout


def test_no_code_leaves_out_all_that_could_hold_a_secret(workspace, rbtui, report, tmp_path):
    repo = Repo(tmp_path / "app")
    base = repo.commit({"README": "x\n"})
    head = repo.commit({"SECRET_path.py": "def leak():\n    return 'SECRET_code'\n"})
    pr = replace(repo.as_pr(workspace, base, head), title="SECRET_title", body="SECRET_body")
    workspace.store.prs.save(pr)
    workspace.store.sets.add("main", [pr.key])
    place = {"file": "SECRET_path.py", "line": 2}
    goldens = add_golden(workspace, pr, golden("SECRET_golden", category="security", **place))
    for agent, links in (("finder", {(0, 0)}), ("misser", set())):
        stored = add_review(
            workspace, pr, agent, finding(f"SECRET_message {agent}", rule="SECRET_rule", **place)
        )
        add_links(workspace, stored, goldens, links)
    record(
        workspace,
        pr.key,
        [
            NewVerdict("link", stored[0].id, False, goldens[0].id),
            NewVerdict("severity", goldens[0].id, "low", reason="SECRET_reason"),
        ],
    )
    add_review(workspace, pr, "crasher", status="crashed", details={"error": "SECRET_log"})

    def outputs(*flags):
        tables = [("csv", "--table", table) for table in ("scores", "costs", "findings")]
        return report(*flags) + "".join(
            rbtui("export", *form, *flags).stdout for form in [("markdown",), *tables]
        )

    full, redacted = outputs(), outputs("--no-code")
    assert all(
        f"SECRET_{kind}" in full
        for kind in ("path", "code", "title", "golden", "message", "reason")
    )
    assert '<span class="keyword">return</span>' in full
    assert "SECRET" not in redacted and "leak" not in redacted
    assert "Golden finding 1" in redacted and "missed by misser" in redacted


def test_a_reviewer_that_was_not_blind_is_marked_in_tables_and_charts(workspace, report):
    pr, _ = add_prs(workspace)[0]
    add_review(workspace, pr, "peeker", details={"blind": False})
    page = report()
    assert "<b>peeker (not blind)</b>" in page and ">peeker (not blind)</text>" in page
    assert "<b>peeker</b><small>" not in page


def test_the_pair_set_head_to_head_can_be_chosen(workspace, report):
    add_contest(workspace)
    assert "strong (A) against loud (B)" in report()
    assert "weak (A) against strong (B)" in report("--compare", "weak", "strong")


@pytest.mark.parametrize("micro", [False, True])
def test_the_quick_way_to_another_beta_gives_the_same_rows(workspace, micro):
    add_contest(workspace)
    board = leaderboard(CaseCache(workspace), View(micro=micro, rank_by="augmented_f"))
    for varied in under_betas(board, [0.25, 4]):
        assert varied.rows == rescored(board, varied.view).rows != board.rows


def test_csv_holds_the_scores_and_their_ranges(workspace, rbtui, tmp_path):
    add_contest(workspace)
    rbtui("export", "csv", "--out", tmp_path / "scores.csv")
    text = (tmp_path / "scores.csv").read_bytes().decode()
    assert text.startswith("\ufeffagent,")
    rows = {row["agent"]: row for row in csv.DictReader(io.StringIO(text[1:]))}
    weak = by_agent(rbtui("score", "--json"))["weak"]
    assert float(rows["weak"]["grounded_f"]) == weak["grounded_f"]
    assert float(rows["weak"]["grounded_f_interval_low"]) == weak["intervals"]["grounded_f"][0]
    assert rows["weak"]["false_alarms_per_pr"] == ""
    assert (
        float(rows["weak"]["false_alarms_per_pr_most"]) == weak["bounds"]["false_alarms_per_pr"][1]
    )


def test_csv_of_findings_follows_the_filters(workspace, rbtui):
    add_agent(workspace, add_prs(workspace, 2), "=bot", [0, 2], false=1, rounds=1)
    result = rbtui("export", "csv", "--table", "findings", "--severity", "high", "--language", "go")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["agent"], row["status"], row["golden_message"]) == (
        "'=bot",
        "matched_tp",
        "security fault 2",
    )


def test_an_unwritable_place_is_an_error_with_a_remedy(workspace, rbtui, tmp_path):
    add_prs(workspace, 1)
    (tmp_path / "file").touch()
    assert (
        "writable folder" in rbtui("report", "--out", tmp_path / "file" / "r.html", code=1).stderr
    )
