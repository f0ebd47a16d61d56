"""What is imported before its code ends up as if it had been imported after it."""

import json
from dataclasses import replace

import pytest

from rbtui.core.limits import MAX_FINDINGS_PER_PR
from rbtui.core.records import Finding, PullRequest, Review, RunKey, make_pr_key
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from tests.support.bots import diff_link, focus_area, focus_areas, reviewer_guide
from tests.support.git import Repo
from tests.support.reports import REPO, comment, finding, places, result, sarif, write

LINES = [f"value_{n} = {n}\n" for n in range(1, 11)]
BOT = RunKey("bot")
GUIDE = reviewer_guide(focus_areas(focus_area(diff_link("src/db.py", "R2-R2"))))
SCAN = sarif(
    result("file:///ci/src/db.py", 1, "New"),
    result("file:///ci/src/db.py", 6, "Old"),
    result("file:///ci/src/db.py", 8, "Caused"),
)


@pytest.fixture
def repo(tmp_path, workspace):
    """PR 7, known without its code. Each of its two commits adds a line at the top."""
    repo = Repo(tmp_path / "app")
    repo.git("remote", "add", "origin", REPO)
    base = repo.commit({"src/db.py": "".join(LINES), "lib/db.py": "x\n"})
    repo.branch("change")
    repo.first = repo.commit({"src/db.py": "".join(["one\n", *LINES])})
    head = repo.commit({"src/db.py": "".join(["two\n", "one\n", *LINES])})
    repo.pr = PullRequest(make_pr_key("acme/app", 7, head), REPO, "acme/app", 7, base, head)
    know(workspace, repo.pr)
    return repo


def know(workspace, pr):
    workspace.store.prs.save(pr)
    workspace.store.sets.add("ours", [pr.key])


@pytest.fixture
def take(rbtui, repo, tmp_path):
    def run(content, *options, kind="findings", home=()):
        agent = ["--agent", "bot"] if kind == "findings" else []
        path = write(tmp_path / kind, content)
        return rbtui(*home, "import", kind, path, "--pr", repo.pr.key, *agent, *options).stdout

    return run


@pytest.fixture
def fetch(rbtui, repo):
    return lambda *home: rbtui(*home, "pr", "fetch", "--from", repo.path)


def state(workspace, key):
    reviews = workspace.store.reviews
    return reviews.get(BOT, key), reviews.outside(BOT, key), workspace.store.golden.stored(key)


@pytest.mark.parametrize("kind", ["findings", "golden"])
@pytest.mark.parametrize("case", ["scan", "whole", "root", "comments", "link", "baseline"])
def test_either_order_stores_the_same(take, fetch, repo, workspace, tmp_path, kind, case):
    head = repo.pr.head
    base = write(tmp_path / "base", sarif(result("/old/src/db.py", 4, "Old")))
    content, options, expected = {
        "scan": (SCAN, [], [1]),
        "whole": (SCAN, ["--keep-all"], [1, 6, 8]),
        "root": ("../src/db.py:4: Up\ndb.py:5: Here", ["--root", "src"], [4, 5]),
        "comments": (
            [comment("A", commit=repo.first), comment("B", commit=head, side="LEFT")],
            [],
            [4, 5],
        ),
        "link": ([{"user": {"login": "helper[bot]"}, "body": GUIDE}], [], [2]),
        "baseline": (SCAN, ["--baseline", base], [1, 8]) if kind == "findings" else ([], [], []),
    }[case]
    take(content, *options, kind=kind)
    fetch()
    home = ("--home", tmp_path / "other")
    with Workspace(home[1]) as other:
        know(other, repo.pr)
        fetch(*home)
        take(content, *options, kind=kind, home=home)
        review, _, golden = stored = state(workspace, repo.pr.key)
        assert stored == state(other, repo.pr.key)
    found = review.findings if review else [entry.finding for entry in golden]
    assert [one.place for one in found] == [f"src/db.py:{line}" for line in expected]
    assert "Nothing changed" in take(content, *options, kind=kind)


@pytest.mark.parametrize("route", ["add", "mine", "pack"])
def test_every_route_of_the_code_limits_the_scan(rbtui, take, fetch, repo, tmp_path, route):
    take(SCAN)
    if route == "add":
        rbtui("pr", "add", repo.path, "--number", 7, "--head", "change")
    elif route == "mine":
        repo.switch("main")
        repo.merge("change", "Merge pull request #7 from acme/change")
        rbtui("golden", "mine", repo.path, "--judge", "words")
    else:
        home = ("--home", tmp_path / "other")
        with Workspace(home[1]) as other:
            know(other, repo.pr)
        fetch(*home)
        rbtui(*home, "pack", "create", tmp_path / "code.rbpack")
        rbtui("pack", "import", tmp_path / "code.rbpack")
    outside = json.loads(rbtui("pr", "outside", repo.pr.key, "--json").stdout)
    assert [one["message"] for one in outside] == ["Old", "Caused"]


def test_only_a_scan_is_unranked_until_the_code_comes(rbtui, take, fetch):
    def board():
        rbtui("judge", "--judge", "words")
        rows = json.loads(rbtui("score", "--json", "--judge", "words").stdout)
        return {row["agent"]: (row["rank"], row["hit_rate"]) for row in rows}

    golden = [finding("SQL built from input", line=1)]
    take(golden, kind="golden")
    take(sarif(result(line=1), result(line=6, text="Too long")))
    take(golden, "--agent", "talker")
    assert {agent: rank for agent, (rank, _) in board().items()} == {"bot": None, "talker": 1}
    fetch()
    assert board() == {"bot": (1, 1), "talker": (1, 1)}


def test_a_scan_too_large_to_wait_asks_for_the_code(rbtui, repo, tmp_path):
    scan = write(tmp_path / "scan", sarif(*[result()] * (MAX_FINDINGS_PER_PR + 1)))
    assert "pr fetch" in rbtui("import", "findings", scan, "--agent", "bot", code=1).stderr


def test_verdicts_follow_their_findings(take, fetch, repo, workspace):
    key, store = repo.pr.key, workspace.store
    take(SCAN)
    take([finding("Truth", "/work/src/db.py", 1)], kind="golden")
    [truth], (new, old, _) = store.golden.imported(key), store.reviews.get(BOT, key).findings
    _, _, _, undone = record(
        workspace,
        key,
        [
            NewVerdict("link", new.id, True, truth.id),
            NewVerdict("severity", truth.id, "low"),
            NewVerdict("valid", old.id, False),
            NewVerdict("duplicate", new.id, True),
        ],
    )
    record(workspace, key, [NewVerdict("retraction", new.id, undone.uid)])
    fetch()
    take(SCAN, "--keep-all", "--replace")
    [entry], (new, old, _) = golden_entries(workspace, key), store.reviews.get(BOT, key).findings
    verdicts = store.decisions.current(key)
    assert (entry.finding.place, entry.finding.label.severity) == ("src/db.py:1", "low")
    assert verdicts.value("link", new.id, entry.finding.id) is True
    assert (verdicts.value("valid", old.id), verdicts.get("duplicate", new.id)) == (False, None)


def test_a_finding_that_moves_to_another_s_line_does_not_take_its_verdict(
    take, fetch, repo, workspace
):
    key, store = repo.pr.key, workspace.store
    earlier = [{"revisionId": repo.first}]
    take(sarif(result(line=3), result(line=4), versionControlProvenance=earlier), "--keep-all")
    record(workspace, key, [NewVerdict("valid", store.reviews.get(BOT, key).findings[1].id, False)])
    fetch()
    verdicts = store.decisions.current(key)
    findings = store.reviews.get(BOT, key).findings
    assert {f.start_line: verdicts.value("valid", f.id) for f in findings} == {4: None, 5: False}


def test_a_verdict_follows_its_claim_and_not_another_agent_s_move(
    rbtui, take, fetch, repo, workspace
):
    key, store = repo.pr.key, workspace.store
    earlier = [{"revisionId": repo.first}]
    for agent, line in (("gone", 4), ("bot", 4), ("other", 3)):
        scan = sarif(result(line=line), versionControlProvenance=earlier)
        take(scan, "--keep-all", "--agent", agent)
    (decided,) = store.reviews.get(RunKey("gone"), key).findings
    record(workspace, key, [NewVerdict("valid", decided.id, False)])
    rbtui("agent", "remove", "gone", "--results")
    fetch()
    verdicts = store.decisions.current(key)
    findings = [review.findings[0] for review in store.reviews.of_pr(key)]
    assert {f.start_line: verdicts.value("valid", f.id) for f in findings} == {4: None, 5: False}


def test_lines_are_mapped_when_their_own_commit_comes(rbtui, take, fetch, repo, workspace):
    fetch()
    repo.branch("dropped", repo.pr.base)
    dropped = repo.commit({"src/db.py": "".join(["a\n", "b\n", "c\n", *LINES])})
    take([comment("Late", commit=dropped, line=6)])
    assert places(workspace.store.reviews.get(BOT, repo.pr.key)) == [("src/db.py", "Late")]
    rbtui("pr", "add", repo.path, "--number", 7, "--head", "dropped")
    assert places(workspace.store.reviews.get(BOT, repo.pr.key)) == [("src/db.py:5", "Late")]


@pytest.mark.parametrize(
    ("path", "code_first", "lines"),
    [
        ("src/db.py", False, [1]),
        ("ci/src/db.py", False, [1]),
        ("ci/src/db.py", True, [1]),
        ("src/db.py", True, [1, 6]),  # as --keep-all left it
    ],
)
def test_a_scan_of_format_1_is_limited_if_it_came_without_code(
    fetch, repo, workspace, path, code_first, lines
):
    alarm = Finding("Bad", path, 1, 1, source={"type": "tool"})
    alarms = (alarm, replace(alarm, start_line=6, end_line=6))
    if code_first:
        fetch()
    workspace.store.reviews.save(Review(BOT, repo.pr.key, alarms, details={"format": "SARIF"}))
    fetch()
    found = workspace.store.reviews.get(BOT, repo.pr.key).findings
    assert [one.place for one in found] == [f"src/db.py:{line}" for line in lines]


def test_a_further_place_without_lines_may_be_in_the_change(take, fetch, repo, workspace):
    def old_alarm(path):
        further = {"artifactLocation": {"uri": path}, "region": {"charOffset": 0}}
        return result("src/db.py", 6, path, relatedLocations=[{"physicalLocation": further}])

    fetch()
    take(sarif(old_alarm("src/db.py"), old_alarm("lib/db.py")))
    assert places(workspace.store.reviews.get(BOT, repo.pr.key)) == [("src/db.py:6", "src/db.py")]
