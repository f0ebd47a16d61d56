"""Tracing a list of fixes: routes, tracing again, moving a finding, and clean PRs."""

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.bugs import bug_of
from rbtui.core.progress import finish
from rbtui.flows.golden import edit
from rbtui.flows.mining.faults.stored import find_route, take_route
from rbtui.flows.mining.trace import TracePlan, trace
from rbtui.flows.prs.code import require_code
from rbtui.flows.prs.pull_requests import add_pr
from rbtui.flows.triage.verdicts import VerdictRecorder
from tests.support.mining import CART, SKIPS_FIRST, Team, mined, places, rows, shop, traced


@pytest.fixture
def team(tmp_path):
    return shop(tmp_path / "shop")


@pytest.fixture
def lines(team):
    """Two faults of PR 1, which the rows name."""
    first, second = (team.git("rev-parse", name) for name in ("HEAD~", "HEAD"))
    return [
        f"CVE-2020-1111,Short totals,critical,CWE-193,{first},#1,The first item is free.",
        f"CVE-2020-2222,Empty carts crash,low,CWE-369,{second},#1",
    ]


def members(workspace):
    return [workspace.find_pr(key) for key in workspace.store.sets.members("shop")]


def test_a_row_becomes_a_proposal_on_the_pr_that_brought_it(workspace, team, lines):
    first, second = traced(workspace, team, *lines).rows
    finding, printed = first.golden.finding, first.as_json()
    assert places(workspace) == [(1, "cart.py:13-14"), (1, "cart.py:7")]
    assert finding.message == "Short totals (Off-by-one Error)\n\nThe first item is free."
    assert bug_of(finding) == ("CVE-2020-1111", "Short totals", "The first item is free.")
    assert (finding.cwe, finding.label.severity, finding.label.category) == (
        "CWE-193",
        "high",
        "security",
    )
    assert printed["culprits"][0]["commit"] == team.git("rev-parse", "topic-1")
    wanted = {"status": "proposed", "route": "traced", "pr_key": second.golden.pr.key}
    assert printed.items() >= (wanted | {"file": "cart.py", "start_line": 7, "end_line": 7}).items()
    assert [pr.title for pr in members(workspace)] == ["Add a cart"]


def test_a_named_pr_that_lacks_the_code_is_not_taken(workspace, team, lines):
    [row] = traced(workspace, team, lines[0].replace("#1", "#2")).rows
    assert row.route == "replayed" and "no diff with the faulty code" in row.reason
    with pytest.raises(RbtuiError, match="does not hold the code"):
        take_route(workspace, row.golden, find_route(row.golden, team.git("rev-parse", "HEAD~2")))


def test_a_stored_pr_is_reused_at_its_own_revision(workspace, tmp_path):
    team = Team(tmp_path / "shop")
    early, _ = team.open(1, ("Add", {"cart.py": CART}), ("More", {"cart.py": "# Carts\n" + CART}))
    team.merge("topic-1", "Add a cart (#1)", squash=True)
    fix = team.commit(team.edited("cart.py", *SKIPS_FIRST), "Fix the total")
    pr = finish(add_pr(workspace, str(team.path), 1, f"{early}~", early))
    [row] = traced(workspace, team, f"A-1,Short totals,,,{fix},#1").rows
    assert (row.golden.pr.key, row.golden.finding.place) == (pr.key, "cart.py:7")
    assert mined(workspace, team).pr_keys == [pr.key] == workspace.store.prs.keys()
    assert len(rows(workspace)) == 1


@pytest.mark.parametrize("accepted", [False, True])
def test_a_mined_finding_is_not_proposed_a_second_time(workspace, team, lines, accepted):
    mined(workspace, team)
    if accepted:
        edit.accept(VerdictRecorder(workspace), rows(workspace))
    traced(workspace, team, *lines)
    standing = rows(workspace, "proposed", "accepted")
    assert sorted(bug_of(row.finding).id for row in standing) == ["CVE-2020-1111", "CVE-2020-2222"]
    assert {(r.finding.cwe, r.finding.label.severity) for r in standing} == {
        ("CWE-193", "high"),
        ("CWE-369", "low"),
    }
    assert len(rows(workspace, "accepted")) == 2 * accepted and len(members(workspace)) == 4


def test_a_trace_that_was_stopped_goes_on(workspace, team, lines):
    (file := team.path.parent / "first.csv").write_text(
        "\n".join(["id,title,severity,cwe,fix,introduced by,description", *lines])
    )
    flow = trace(workspace, TracePlan(str(team.path), [file]))
    next(step for step in flow if (step.task, step.done) == ("Tracing fixes", 1))
    flow.close()
    assert len(rows(workspace)) == 1
    assert [row.earlier for row in traced(workspace, team, *lines).rows] == [True, False]


def test_a_corrected_row_replaces_its_proposal_but_not_what_people_decided(workspace, team, lines):
    first, _ = traced(workspace, team, *lines).rows
    edit.accept(VerdictRecorder(workspace), [first.golden])
    done = traced(workspace, team, *(line.replace(",CWE-", ",CWE-1") for line in lines))
    assert [row.finding.cwe for row in rows(workspace, "accepted", "proposed")] == [
        "CWE-193",
        "CWE-1369",
    ]
    assert "has changed" in done.rows[0].reason
    edit.discard(VerdictRecorder(workspace), [done.rows[1].golden])
    assert [row.status for row in traced(workspace, team, *lines).rows] == ["proposed", "discarded"]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_finding_moves_to_its_replay_and_back(workspace, team, lines, accepted):
    [row] = (row.golden for row in traced(workspace, team, lines[0]).rows)
    if accepted:
        edit.accept(VerdictRecorder(workspace), [row])
        [row] = rows(workspace)
    moved = take_route(workspace, row, find_route(row, "replay"))
    assert members(workspace) == [moved.pr] and moved.pr.kind == "replayed"
    assert rows(workspace, "proposed", "accepted") == [moved]
    assert len(workspace.store.prs.keys()) == 1 + accepted  # verdicts keep a PR
    [again] = traced(workspace, team, lines[0].replace("critical", "low")).rows
    assert (again.route, again.golden.finding.label.severity) == (
        "replayed",
        "high" if accepted else "low",
    )
    back = take_route(
        workspace, again.golden, find_route(moved, team.git("rev-parse", "topic-1")[:7])
    )
    assert members(workspace) == [row.pr] and rows(workspace, "proposed", "accepted") == [back]
    assert back.entry.membership == "proposed"
    with pytest.raises(RbtuiError, match="none of its candidates"):
        find_route(back, "0000000")


def test_a_pr_that_was_taken_out_of_the_set_stays_out(workspace, team, lines):
    [row] = traced(workspace, team, lines[0], clean=0).rows
    workspace.store.sets.add(
        "shop", [finish(add_pr(workspace, str(team.path), 2, "HEAD~3", "HEAD~2")).key]
    )
    workspace.store.sets.remove("shop", [row.golden.pr.key])
    traced(workspace, team, lines[0])
    assert [pr.number for pr in members(workspace)] == [2]
    assert traced(
        workspace, team, lines[0], set_name="other"
    ).pr_keys == workspace.store.sets.members("other")


def test_clean_prs_take_the_same_routes_and_no_fix_touches_them(workspace, team, lines):
    for number in range(5, 11):
        code = "".join(
            f"def part_{number}_{n}(value):\n    return scaled(value, {number}{n})\n\n\n"
            for n in range(4)
        )
        team.squash(number, "Add parts", {f"parts_{number}.py": code})
    team.squash(11, "Fix the scale", team.edited("parts_5.py", "value, 52", "value, 25"))
    lines[1] = lines[1].replace("#1", "#2")  # so that it is replayed
    done = traced(workspace, team, *lines, clean=4)
    clean = [workspace.find_pr(key) for key in done.clean_keys]
    assert sorted(pr.kind for pr in clean) == ["real", "real", "replayed", "replayed"]
    assert traced(workspace, team, *lines, clean=4).clean_keys == done.clean_keys
    done = traced(workspace, team, *lines, clean=9)
    files = [
        f.path
        for k in done.clean_keys
        for f in require_code(workspace, workspace.find_pr(k)).diff()
    ]
    assert len(files) == len(set(files)) and set(files) <= {f"parts_{n}.py" for n in range(5, 11)}
    assert 5 not in [workspace.find_pr(key).number for key in done.clean_keys]
    assert "No more were found" in done.summary()[-1]
    assert set(done.clean_keys) <= workspace.store.golden.reviewed_prs()


def test_mining_takes_the_prs_with_known_problems(workspace, tmp_path):
    team = Team(tmp_path / "shop")
    for number in range(1, 21):
        code = f"def part_{number}(items):\n    return items[: limit_of_part_{number}]\n"
        team.squash(number, "Add a part", {f"part_{number}.py": code})
    for number in (3, 11, 17):
        team.commit(team.edited(f"part_{number}.py", "]", " + 1]"), "Fix the last item being lost")
    done = mined(workspace, team, count=3)
    assert [workspace.find_pr(key).number for key in done.pr_keys] == [3, 11, 17]
    assert done.gathering.proposed == 3


def test_mining_names_a_bad_row_of_its_tracker(workspace, team, tmp_path):
    (bugs := tmp_path / "bugs.csv").write_text("key,title,commit\nA-1,Mangled,1.23457E+11\n")
    [note] = mined(workspace, team, bugs=[bugs]).notes
    assert "line 2" in note and "spreadsheet" in note


def test_two_ids_with_one_fix_and_one_title_are_two_findings(workspace, team):
    lines = [f"CVE-2020-{n},Fault,,,{team.head},#1" for n in (1111, 2222)]
    for _ in range(2):
        traced(workspace, team, *lines)
        assert [bug_of(row.finding).id for row in rows(workspace)] == [
            "CVE-2020-1111",
            "CVE-2020-2222",
        ]


def test_a_discarded_row_is_proposed_again_with_another_fix(workspace, team):
    [wrong] = traced(workspace, team, f"CVE-2020-1111,Fault,,,{team.head},#1").rows
    edit.discard(VerdictRecorder(workspace), [wrong.golden])
    traced(workspace, team, f"CVE-2020-1111,Fault,,,{team.git('rev-parse', 'HEAD~')},#1")
    assert places(workspace) == [(1, "cart.py:7")]


def test_a_pr_whose_fault_was_moved_away_is_not_mined_as_clean(workspace, team, lines):
    [row] = traced(workspace, team, lines[0]).rows
    take_route(workspace, row.golden, find_route(row.golden, "replay"))
    assert mined(workspace, team).prs_left_out == {"suspected of a traced fault": 1}
    assert 1 not in [pr.number for pr in members(workspace)]


def test_a_culprit_that_came_after_the_fix_is_not_believed(workspace, team, lines):
    [row] = traced(workspace, team, lines[0].replace("#1", "#4")).rows
    assert "not older than its fix" in row.reason
    assert team.head not in [one["commit"] for one in row.as_json()["culprits"]]
