"""Daily use: scan after scan, on more than one branch."""

import json
import random
import shutil

import pytest

from rbtui.core.progress import finish
from rbtui.core.triage.triaged import status_of
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.branch.scan import latest_scan, open_branch, rescan
from rbtui.flows.prs import carry
from rbtui.flows.triage.history import scan_summaries
from rbtui.flows.triage.history.track_record import track_record
from rbtui.flows.triage.verdicts import record


def module(*values):
    return "".join(f"def f{n}():\n    y = {v}\n    assert x{n}\n" for n, v in enumerate(values))


def alarms(repo):
    return [
        {"file": path.name, "line": number, "rule": "B101", "message": "An assert"}
        for path in sorted(repo.path.glob("*.py"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if "assert" in line
    ]


@pytest.fixture
def repo(checkout):
    made = checkout({"README": "x\n"})
    made.commit({"a.py": module(0, 0), "b.py": module(1, 1), "c.py": module(2, 2)})
    return made


@pytest.fixture
def scan(repo, workspace, tmp_path):
    def run():
        (report := tmp_path / "acme.json").write_text(json.dumps(alarms(repo)))
        return finish(open_branch(workspace, repo.path, [report])).pr

    return run


def calls(monkeypatch, owner, name):
    """The keys of the PRs that a function is called with."""
    keys, real = [], getattr(owner, name)

    def counting(workspace, pr, *more):
        keys.append(pr.key)
        return real(workspace, pr, *more)

    monkeypatch.setattr(owner, name, counting)
    return keys


@pytest.mark.parametrize("seed", range(3))
def test_starting_from_the_scan_before_gives_what_following_every_verdict_does(
    repo, scan, workspace, seed
):
    chance, store, scans, statuses = random.Random(seed), workspace.store, [], set()

    def state(pr):
        verdicts = store.decisions.current(pr.key)
        findings = (f for review in store.reviews.of_pr(pr.key) for f in review.findings)
        return {f.place: (status_of(f.id, verdicts), "suggested" in f.source) for f in findings}

    for step in range(14):
        path = chance.choice(sorted(repo.path.glob("*.py")))
        if step == 9:
            path.rename(path.with_name("renamed.py"))
        elif chance.random() < 0.8:
            path.write_text(module(chance.randrange(2), chance.randrange(2)))
        scans.append(pr := scan())
        quick = state(pr)
        finish(carry.carry_verdicts(workspace, pr))
        assert state(pr) == quick
        statuses.update(quick.values())
        for key in (pr.key, chance.choice(scans).key):
            own = [v for v in store.decisions.of_pr(key) if v.change.kind != "retraction"]
            if own and chance.random() < 0.3:
                last = chance.choice(own)
                change = NewVerdict("retraction", last.change.subject, last.uid)
            else:
                kind, value = chance.choice(
                    [("valid", True), ("valid", False), ("resolution", "wont_fix")]
                )
                finding = chance.choice(store.reviews.of_pr(key)[0].findings)
                change = NewVerdict(kind, finding.id, value)
            record(workspace, key, [change])
    assert len(statuses) >= 4


def test_a_scan_follows_only_the_verdicts_on_what_changed(repo, scan, monkeypatch):
    keys = []
    for number, name in enumerate(("a.py", "b.py", "c.py")):
        repo.write({"notes": str(number)})
        keys.append(scan().key)
        repo.mark(f"{name}:3", "valid", False)
    followed = calls(monkeypatch, carry, "links_between")
    repo.write({"b.py": module(1, 5)})
    scan()
    assert followed == [keys[1]]
    assert len(repo.export("json")) == 3


@pytest.mark.parametrize("first_word", [("valid", True), ("resolution", "fixed")])
@pytest.mark.parametrize("new_branch", ["never", "before", "after"])
def test_a_finding_that_is_asked_again_counts_once(repo, scan, workspace, first_word, new_branch):
    scan()
    repo.mark("a.py:3", *first_word)
    if new_branch == "before":
        repo.branch("further")
    repo.write({"a.py": module(7, 0)})
    scan()
    if new_branch == "after":
        repo.branch("further")
        scan()
    repo.mark("a.py:3", "valid", False)
    assert track_record(workspace).overall.text == "0 of 1 true"


def test_no_old_scan_is_read_twice_whatever_rules_come_and_go(rbtui, repo, workspace, monkeypatch):
    for number in range(3):
        repo.write({"notes": str(number)})
        repo.triage(rows=alarms(repo))
        repo.mark(f"a.py:{3 if number else 6}", "valid", True)
    read = calls(monkeypatch, scan_summaries, "_summarise")
    assert track_record(workspace).overall.text == "2 of 2 true"
    assert read == [latest_scan(workspace, repo.path).key]
    rbtui("decide", "false", "--path", "b.py", "--always")
    assert track_record(workspace).overall.text == "2 of 4 true, 2 in bulk"
    assert len(read) == 1
    shutil.rmtree(workspace.home / SCORE_CACHE)
    assert track_record(workspace).overall.text == "2 of 4 true, 2 in bulk"
    rbtui("rules", "withdraw", workspace.store.standing_rules.standing()[0].uid)
    assert track_record(workspace).overall.text == "2 of 2 true"
    assert len(read) == 4


def test_an_empty_report_is_clean_only_if_the_user_says_so(repo, workspace, tmp_path):
    report, base = tmp_path / "mypy.json", tmp_path / "base.json"
    report.write_text("")
    base.write_text("")
    assert "add --silent-is-clean" in repo.triage(report, code=1)
    report.write_text("a.py:2: error: Name is not defined  [name-defined]\n")
    assert "kept 1" in repo.triage(report, "--baseline", base, "--silent-is-clean")
    report.write_text("\n")
    again = finish(rescan(workspace, latest_scan(workspace, repo.path)))
    assert again.changes.counts == "0 new, 0 carried, 1 gone"


def test_an_empty_pipe_speaks_for_the_tool_that_was_piped_before(rbtui, repo):
    repo.triage(rows=alarms(repo))
    said = rbtui("triage", "--no-tui", "--silent-is-clean", input="").stderr
    assert "0 new, 0 carried, 6 gone" in said
