import sqlite3
from contextlib import closing

import pytest

from rbtui.core.labels import Label
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.triage.verdicts import VerdictRecorder, label_changes, link_changes, record
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def board(workspace, view=None, **options):
    return leaderboard(CaseCache(workspace, **options), view or View())


def row(workspace, agent="a", **options):
    result = board(workspace, **options)
    return next(result.row_json(r) for r in result.rows if r.agent == agent)


@pytest.fixture
def case(workspace):
    """Agent `a` catches the first of two true findings, and raises one more of its own."""
    pr = add_pr(workspace)
    goldens = add_golden(
        workspace, pr, golden("leak"), golden("typo", severity="low", producer="tool:b")
    )
    findings = add_review(workspace, pr, "a", finding("it leaks"), finding("something else"))
    add_links(workspace, findings, goldens, {(0, 0)})
    return pr, findings, goldens


def test_a_missing_label_gives_null_with_bounds(workspace, case):
    result = row(workspace)
    assert result["grounded_recall"] == 0.5
    assert result["augmented_precision"] is None
    assert result["bounds"]["augmented_precision"] == [0.5, 1.0]
    assert result["pending_count"] == 1


def test_a_verdict_beats_the_judge_and_undo_appends_a_retraction(workspace, case):
    pr, findings, goldens = case
    recorder = VerdictRecorder(workspace)
    recorder.decide(pr.key, link_changes(findings[1:], goldens[1], True), "Linked")
    assert row(workspace)["grounded_recall"] == 1
    assert row(workspace)["checked_share"] == 0.5
    assert row(workspace, judge_only=True)["grounded_recall"] == 0.5
    recorder.undo()
    assert row(workspace)["grounded_recall"] == 0.5
    recorder.redo()
    assert row(workspace)["grounded_recall"] == 1
    assert [d.change.kind for d in workspace.store.decisions.all()] == [
        "link",
        "retraction",
        "link",
    ]


def test_a_verdict_survives_a_reimport_that_reorders_the_findings(workspace, case):
    pr, findings, _ = case
    record(workspace, pr.key, label_changes(findings[1:], Label(False)))
    add_review(workspace, pr, "a")
    again = add_review(workspace, pr, "a", finding("something else"), finding("it leaks"))
    add_links(workspace, again, case[2], {(1, 0)})
    assert row(workspace)["augmented_precision"] == 0.5


def test_people_who_disagree_leave_it_pending_until_someone_settles_it(workspace, case):
    pr, findings, _ = case
    for author, valid in (("first", True), ("second", False)):
        record(workspace, pr.key, [NewVerdict("valid", findings[1].id, valid)], author=author)
    assert row(workspace)["pending_count"] == 1
    recorder = VerdictRecorder(workspace)
    recorder.decide(pr.key, [NewVerdict("valid", findings[1].id, True)], "True")
    assert row(workspace)["augmented_precision"] == 1
    recorder.undo()
    assert row(workspace)["pending_count"] == 1


def test_a_disputed_golden_finding_widens_recall(workspace, case):
    pr, _, goldens = case
    for author, value in (("first", "accepted"), ("second", "removed")):
        record(workspace, pr.key, [NewVerdict("membership", goldens[1].id, value)], author=author)
    assert row(workspace)["bounds"]["grounded_recall"] == [0.5, 1.0]


def test_a_duplicate_is_counted_and_its_validity_stays_open(workspace, case):
    pr, findings, goldens = case
    record(workspace, pr.key, link_changes(findings[1:], goldens[0], True))
    result = row(workspace)
    assert result["duplicates_per_pr"] == 1
    assert result["bounds"]["false_alarms_per_pr"] == [0, 1]


def test_promoting_changes_the_golden_hash_and_can_be_undone(workspace, case):
    pr, findings, _ = case
    before, recorder = row(workspace), VerdictRecorder(workspace)
    recorder.promote(pr.key, "a", findings[1:], Label(True, "low"))
    assert row(workspace)["counts"]["golden_tp_count"] == 3
    assert row(workspace)["golden_hash"] != before["golden_hash"]
    assert any("a supplied golden findings" in warning for warning in board(workspace).warnings)
    recorder.undo()
    assert row(workspace)["golden_hash"] == before["golden_hash"]


@pytest.mark.parametrize("crashed", [True, False])
def test_a_crash_or_a_missing_review_leaves_the_agent_unranked(workspace, case, crashed):
    first, second = case[0], add_pr(workspace, 2)
    add_golden(workspace, second, golden("race"))
    for pr in (first, second):
        add_review(workspace, pr, "silent")
    if crashed:
        add_review(workspace, second, "a", status="crashed")
    assert [(r.agent, r.rank) for r in board(workspace).rows] == [("silent", 1), ("a", None)]
    shared = board(workspace, View(shared_only=True))
    assert [(r.agent, r.rank) for r in shared.rows] == [("a", 1), ("silent", 2)]


def test_a_row_is_the_mean_of_its_rounds_f(workspace, case):
    add_review(workspace, case[0], "a", round=2)
    result = row(workspace)
    assert result["rounds"] == 2
    assert result["grounded_f"] == pytest.approx((2 / 3 + 0) / 2)
    assert result["spread"]["grounded_recall"] == pytest.approx(0.5 / 2**0.5)


def test_other_agents_do_not_change_a_score(workspace, case):
    alone = row(workspace)
    add_links(workspace, add_review(workspace, case[0], "b", finding("other")), case[2], set())
    assert row(workspace) == alone


def test_a_pr_without_a_golden_set_is_not_a_clean_pr(workspace, case):
    other = add_pr(workspace, 2)
    assert row(workspace)["pr_count"] == 1
    add_golden(workspace, other)
    assert row(workspace)["pr_count"] == 2


def test_precision_by_construction_is_said_in_its_place(workspace, case):
    result = board(workspace)
    assert result.cell(result.rows[0], "grounded_precision") == "n/a"
    assert row(workspace)["grounded_precision"] == 1
    add_golden(workspace, case[0], golden("leak"), golden("myth", False, "low"))
    assert not board(workspace).precision_by_construction
    assert board(workspace, View(slice=Slice(("high",)))).precision_by_construction


def test_excluding_a_producer_drops_its_golden_findings(workspace, case):
    assert row(workspace, exclude_producers=["tool:"])["grounded_recall"] == 1


def test_snapshots_are_plain_sql_and_not_repeated(workspace, case):
    assert save_snapshot(CaseCache(workspace), "main", "judged") == 1
    assert save_snapshot(CaseCache(workspace), "main", "judged") == 1
    with closing(sqlite3.connect(workspace.home / "rbtui.db")) as plain:
        rows = plain.execute(
            "SELECT agent, judge, grounded_recall, augmented_f FROM score_snapshots"
        )
        assert rows.fetchall() == [("a", "recorded", 0.5, None)]


def test_score_filters_and_prints_text_as_text(workspace, case, rbtui):
    add_review(workspace, case[0], "[bold]x")
    table = rbtui("score", "--severity", "Critical", "--rank-by", "grounded-recall").stdout
    assert "judge recorded" in table
    assert "[bold]x" in table
    assert ["1", "a", "1", "n/a", "100.0"] in [line.split()[:5] for line in table.splitlines()]
    assert "There is no judge named" in rbtui("score", "--judge", "nope", code=1).stderr
    rbtui("score", "--beta", "0", code=2)


def test_true_golden_findings_are_counted_where_nobody_has_reviewed(workspace):
    first, second = add_pr(workspace), add_pr(workspace, 2)
    add_golden(workspace, first, golden("leak"), golden("myth", False))
    add_golden(workspace, second, golden("race"), golden("typo", severity="low"))
    assert board(workspace).golden_tp_count == 3
    add_review(workspace, first, "a")
    add_review(workspace, second, "a", status="crashed")
    assert board(workspace).golden_tp_count == 3
    assert board(workspace, View(slice=Slice(("high",)))).golden_tp_count == 2


def test_a_score_says_what_it_leaves_out(workspace, case):
    result = board(workspace, judge_only=True, exclude_producers=["tool:", "Tool:"])
    assert "people's verdicts ignored · without golden findings from tool:" in result.heading
    idle = [warning for warning in result.warnings if "excludes nothing" in warning]
    assert len(idle) == 1
    assert "'Tool:'" in idle[0]


def test_runs_that_share_no_pr_are_said_to_have_nothing_to_rank(workspace, case):
    second = add_pr(workspace, 2)
    add_golden(workspace, second, golden("race"))
    add_review(workspace, second, "b")
    [warning] = board(workspace, View(shared_only=True)).warnings
    assert "nothing to rank" in warning


def test_an_imported_judge_is_never_offered_for_judging(workspace, case):
    add_review(workspace, case[0], "b", finding("new"))
    warning = board(workspace).warnings[0]
    assert "Import recorded's judgments" in warning
    assert "rbtui judge" not in warning


def test_an_unreviewed_default_set_points_to_the_others(workspace, rbtui):
    add_pr(workspace)
    add_pr(workspace, 2, "second")
    assert "--set: second." in rbtui("score").stderr


def test_proposals_are_not_scored_and_the_board_says_so(workspace, case):
    workspace.store.golden.add(case[0].key, [golden("maybe")], "proposed", "tester", "Mined")
    assert row(workspace)["grounded_recall"] == 0.5
    assert any("1 proposed golden finding" in warning for warning in board(workspace).warnings)


@pytest.mark.parametrize("column", ["false_alarms_per_pr", "augmented_precision"])
def test_a_range_ranks_by_its_worse_end(workspace, column):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("leak"), golden("harmless", False))
    noisy = add_review(workspace, pr, "noisy", *(finding(f"doubt {n}") for n in range(40)))
    quiet = add_review(workspace, pr, "quiet", finding("it leaks"), finding("harmless"))
    add_links(workspace, noisy, goldens, {(0, 0)})
    add_links(workspace, quiet, goldens, {(0, 0), (1, 1)})
    rows = board(workspace, View(rank_by=column)).rows
    assert [(row.agent, row.rank) for row in rows] == [("quiet", 1), ("noisy", 2)]


def test_a_scan_that_waits_for_its_code_is_shown_and_unranked(workspace, case):
    pr, findings, _ = case
    add_review(workspace, pr, "a", *findings, details={"awaits_code": True})
    result = row(workspace)
    assert (result["rank"], result["complete"], result["grounded_recall"]) == (None, False, 0.5)
    assert any("rbtui pr fetch" in warning for warning in board(workspace).warnings)
