import json
import signal

import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.alarms import ALARMS, Alarms
from tests.support.git import Repo
from tests.support.records import add_golden, add_pr, add_review, finding
from tests.support.system import fused, results, run, terminal

IN_APP, FIRST, SECOND = "B101 app.py:6", "B101 test_app.py:2", "B101 test_app.py:6"


@pytest.fixture
def alarms(workspace, tmp_path, monkeypatch):
    made = Alarms(workspace, tmp_path)
    made.scan()
    monkeypatch.chdir(made.path)
    return made


def say(alarms, name, kind, value, author=None):
    change = NewVerdict(kind, alarms.findings()[name].id, value)
    record(alarms.workspace, alarms.pr.key, [change], author=author)


def test_the_matching_findings_get_the_verdict_as_bulk(alarms, rbtui):
    command = ("decide", "false", "--tool", "bandit", "--rule", "B101", "--path", "tests/*")
    done = rbtui(*command)
    assert (done.stdout, done.stderr) == ("2\n", "Marked 2 findings false.\n")
    assert alarms.decided() == {FIRST: "false", SECOND: "false"}
    again = rbtui(*command)
    assert again.stdout == "2\n"
    assert "2 more were false already" in again.stderr
    assert [one.origin for one in alarms.workspace.store.decisions.all()] == ["bulk"] * 2


def test_any_bulk_verdict_replaces_any_other(alarms, rbtui):
    statuses = {"true": "confirmed", "false": "false", "fixed": "fixed", "wont-fix": "wont_fix"}
    for first in statuses:
        for second, status in statuses.items():
            rbtui("decide", first, "--rule", "B602")
            assert rbtui("decide", second, "--rule", "B602").stdout == "1\n"
            assert alarms.decided() == {"B602 app.py:2": status}
    rbtui("decide", "open", "--rule", "B602")
    assert alarms.decided() == {}


def test_a_verdict_on_one_finding_stays_also_once_carried(alarms, rbtui):
    say(alarms, IN_APP, "valid", True)
    rbtui("decide", "true", "--rule", "B101", "--path", "tests")
    alarms.scan()
    done = rbtui("decide", "false", "--rule", "B101")
    assert done.stdout == "2\n"
    assert "replaced another verdict on 2" in done.stderr
    assert "1 more was left with an earlier verdict. --override" in done.stderr
    assert alarms.decided() == {IN_APP: "confirmed", FIRST: "false", SECOND: "false"}
    rbtui("decide", "fixed", "--rule", "B101", "--path", "app.py")  # that follows from true
    assert alarms.decided()[IN_APP] == "fixed"
    assert rbtui("decide", "false", "--rule", "B101", "--override").stdout == "3\n"
    assert alarms.decided()[IN_APP] == "false"


def test_what_was_reopened_stays_open_in_the_next_scan(alarms, rbtui):
    rbtui("decide", "false", "--rule", "B101")
    alarms.scan()
    rbtui("decide", "open", "--path", "tests")
    alarms.scan()
    assert alarms.decided() == {IN_APP: "false"}


def test_a_filter_that_matches_nothing_says_what_exists(alarms, rbtui):
    said = rbtui("decide", "false", "--tool", "bandit", "--rule", "B11", code=1).stderr
    assert "with tool:bandit matches rule:B11. The rules are: B101 (3), B602 (1)." in said
    assert alarms.decided() == {}


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["false", "--rule", ""], 2, "It is empty"),
        (["false", "--pr", ""], 2, "It is empty"),
        (["false", "--rule", "B101", "--rule", "D103"], 2, "Give it once"),
        (["maybe"], 2, "wont-fix"),
        (["false", "--always"], 1, "every finding of every later scan"),
        (["fixed", "--rule", "B101", "--always"], 1, "was not fixed"),
        (["open", "--rule", "B101", "--always"], 1, "rules withdraw"),
    ],
)
def test_what_is_refused_decides_nothing(alarms, rbtui, arguments, code, said):
    assert said in rbtui("decide", *arguments, code=code).stderr
    assert alarms.decided() == {}


def test_a_rule_decides_later_scans_until_it_is_withdrawn(alarms, rbtui):
    command = ("decide", "false", "--rule", "B101", "--path", "tests/", "--always")
    assert rbtui(*command, "--reason", "pytest needs them").stdout == "2\n"
    rbtui(*command, "--reason", "pytest needs them")
    alarms.scan([*ALARMS, (*ALARMS[2][:-1], 10)])
    assert alarms.decided() == dict.fromkeys([FIRST, SECOND, "B101 test_app.py:10"], "false")
    assert "Standing rule rule:B101 path:tests/: pytest needs them" in (
        rbtui("export", "kept", "--format", "sarif").stdout
    )
    (rule,) = json.loads(rbtui("rules", "list", "--json").stdout)
    assert (rule["rule"], rule["path"], rule["verdict"]) == ("B101", "tests/", "false")
    assert rule["id"][:8] in rbtui("rules", "list").stdout
    rbtui("rules", "withdraw", "nope", code=1)
    rbtui("rules", "withdraw", rule["id"][:8])
    assert alarms.decided() == {}
    alarms.scan()
    assert alarms.decided() == {}
    assert rbtui("rules", "list", "--json").stdout == "[]\n"


@pytest.mark.parametrize("ruled", ["false", "wont-fix"])
def test_a_person_s_verdict_beats_a_rule_without_a_dispute(alarms, rbtui, ruled):
    say(alarms, FIRST, "valid", True, author="other")
    done = rbtui("decide", ruled, "--rule", "B101", "--always")
    assert done.stdout == "2\n"
    assert "1 more was left" in done.stderr
    say(alarms, SECOND, "resolution", "fixed")
    assert alarms.decided() == {
        FIRST: "confirmed",
        SECOND: "fixed",
        IN_APP: ruled.replace("-", "_"),
    }


def test_the_newer_rule_decides_and_replaces_one_of_the_same_scope(alarms, rbtui):
    rbtui("decide", "true", "--rule", "B101", "--always")
    rbtui("decide", "false", "--rule", "b101", "--always")
    rbtui("decide", "wont-fix", "--tool", "bandit", "--path", "app.py", "--always")
    assert (alarms.decided()[IN_APP], alarms.decided()[FIRST]) == ("wont_fix", "false")
    assert len(json.loads(rbtui("rules", "list", "--json").stdout)) == 2


def test_a_rule_reaches_neither_another_repository_nor_a_benchmark(alarms, rbtui, tmp_path):
    rbtui("decide", "false", "--rule", "B101", "--always")
    (tmp_path / "other").mkdir()
    other = Alarms(alarms.workspace, tmp_path / "other")
    other.repo.git("remote", "add", "origin", "https://git.example/acme/other.git")
    assert other.scan().nwo != alarms.pr.nwo
    assert other.decided() == {}
    pr = add_pr(alarms.workspace)
    add_review(alarms.workspace, pr, "bot", finding("assert", rule="B101"))
    rbtui("decide", "false", "--pr", pr.key, "--rule", "B101", "--always", code=1)
    assert rbtui("decide", "false", "--pr", pr.key, "--rule", "B101").stdout == "1\n"


@pytest.mark.parametrize("step", [1, 150, 301])
def test_a_kill_leaves_all_of_a_bulk_verdict_or_none(workspace, step):
    """The last step is the commit."""
    pr = add_pr(workspace)
    add_review(workspace, pr, "bot", *(finding("Doubt", line) for line in range(1, 301)))
    command = ("decide", "false", "--pr", pr.key)
    run(*command, program=fused("SIGKILL", step, 0.001, step), code=-signal.SIGKILL)
    assert len(results(workspace.home)["verdicts"]) in ((0, 300) if step > 300 else (0,))


def test_a_kill_between_two_prs_leaves_nothing_of_the_workbench_s_bulk_verdict(workspace):
    for number in (1, 2):
        pr = add_pr(workspace, number)
        add_golden(workspace, pr)
        add_review(workspace, pr, "bot", *(finding("Doubt", file=f"{n}.py") for n in range(200)))
    workspace.close()
    # The 300th write is among the second PR's verdicts, whatever few the opening makes.
    with terminal(program=fused("SIGKILL", 300, 60, 300)) as screen:
        assert screen.open_triage()
        screen.press("*f")
        assert screen.sees("400 findings")
        screen.press("\r")
        assert not screen.sees("Marked")
        assert screen.process.wait() == -signal.SIGKILL
    assert results(workspace.home)["verdicts"] == []


@pytest.mark.parametrize("carried", [False, True])
def test_wont_fix_after_false_does_not_make_a_finding_true(alarms, rbtui, carried):
    for verdict in ("true", "false"):
        rbtui("decide", verdict, "--rule", "B602")
    if carried:
        alarms.scan()
    rbtui("decide", "wont-fix", "--rule", "B602")
    alarms.scan()
    assert alarms.decided() == {"B602 app.py:2": "wont_fix"}
    tool = json.loads(rbtui("precision", "--tool", "bandit", "--json").stdout)[0]
    assert (tool["bulk_true"], tool["bulk_false"], tool["wont_fix"]) == (0, 0, 1)


@pytest.mark.parametrize("always", [(), ("--always",)])
def test_a_comma_means_or_as_in_the_filter(alarms, rbtui, always):
    for _ in range(2):
        done = rbtui("decide", "false", "--tool", "bandit", "--rule", "B101, b602", *always)
        assert done.stdout == "4\n"
    rules = json.loads(rbtui("rules", "list", "--json").stdout)
    assert sorted(rule["rule"] for rule in rules) == ["B101", "b602"] * len(always)
    assert "empty rule" in rbtui("decide", "true", "--rule", "B101,", *always, code=1).stderr


def test_the_count_leaves_out_what_a_rule_or_a_dispute_decides_otherwise(alarms, rbtui):
    rbtui("decide", "false", "--rule", "B602", "--always")
    rbtui("decide", "true", "--rule", "B602")
    done = rbtui("decide", "open", "--rule", "B602")
    assert done.stdout == "0\n" and "1 of them still decided" in done.stderr
    say(alarms, IN_APP, "valid", True, author="other")
    done = rbtui("decide", "false", "--rule", "B101", "--override")
    assert done.stdout == "2\n" and "1 of them in dispute" in done.stderr


def test_a_repository_inside_the_checkout_does_not_decide_its_scan(alarms, rbtui, monkeypatch):
    monkeypatch.chdir(Repo(alarms.path / "vendored").path)
    assert "Nothing has been triaged" in rbtui("decide", "false", code=1).stderr
    assert alarms.decided() == {}


def test_a_reason_reaches_what_is_false_already_and_the_export(alarms, rbtui):
    say(alarms, FIRST, "valid", False)
    say(alarms, IN_APP, "valid", True)
    for _ in range(2):
        rbtui("decide", "false", "--rule", "B101", "--reason", "Older than this  change")
    given = [one.change for one in alarms.workspace.store.decisions.all()]
    assert {(one.subject, one.value) for one in given if one.kind == "reason"} == {
        (alarms.findings()[name].id, "pre-existing") for name in (FIRST, SECOND)
    }
    assert len(given) == 5
    exported = rbtui("export", "kept", "--format", "sarif").stdout
    found = [one for run in json.loads(exported)["runs"] for one in run["results"]]
    notes = [note for one in found for note in one["properties"].get("notes", ())]
    assert notes == ["tester: older than this change"] * 2
