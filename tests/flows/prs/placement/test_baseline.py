"""Which of an imported scan's alarms a change caused."""

import json
import subprocess
import sys

import pytest

from rbtui.core.records import RunKey
from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.findings import place_findings
from tests.support.git import Repo
from tests.support.reports import places, read, result, sarif, write

RUN = "def run(command_line):\n    return os.system(shlex.quote(command_line))\n"
LOAD = "def load(saved_settings):\n    return eval(saved_settings)\n"
PADDING = "".join(f"limit_{n} = {n}\n" for n in range(8))


@pytest.fixture
def kept(tmp_path, workspace):
    """Alarms are (path, line, message). Gives the places of those that are kept."""

    def limit(before, after, alarms, baseline=None):
        repo = Repo(tmp_path / "app")
        pr = repo.as_pr(workspace, repo.commit(before), repo.commit(after))
        head, base = (read(sarif(*(result(*a) for a in own))) for own in (alarms, baseline or ()))
        baselines = [] if baseline is None else [Baseline.of(base)]
        placed = place_findings(head, pr, open_code(workspace, pr), baselines=baselines)
        assert len(placed.items) + len(placed.outside) == len(alarms)
        return [place for place, _ in places(placed)]

    return limit


def test_a_new_alarm_counts_in_any_file_and_each_old_one_excuses_only_itself(kept):
    before = {"a.py": "x\n" + PADDING, "b.py": PADDING}
    head = [("a.py", 2, "Bad"), ("a.py", 5, "Bad"), ("b.py", 1, "Bad"), ("b.py", 3, "Bad")]
    base = [("/elsewhere/a.py", 6, "Bad"), ("/elsewhere/b.py", 3, "Bad")]
    assert kept(before, {"a.py": PADDING}, head, base) == ["a.py:2", "b.py:1"]


def test_an_alarm_that_was_deleted_excuses_no_other(kept):
    before, after = {"a.py": "x\n" + PADDING}, {"a.py": PADDING}
    assert kept(before, after, [("a.py", 5, "Bad")], [("a.py", 1, "Bad")]) == ["a.py:5"]


@pytest.mark.parametrize(
    "message", ["Shadows line {n}", "See {path}:{n}:4", "As in lines {n}-{n} of /ci/{n}/{path}"]
)
def test_alarms_follow_renamed_files_and_line_numbers_in_messages(kept, message):
    before, after = {"old.py": PADDING}, {"old.py": None, "new.py": "\n\n" + PADDING}
    head = [("new.py", 7, message.format(n=4, path="new.py")), ("new.py", 8, "Takes 3 arguments")]
    base = [
        ("old.py", 5, message.format(n=2, path="old.py").replace(" ", "\xa0", 1)),
        ("old.py", 6, "Takes 2 arguments"),
    ]
    assert kept(before, after, head, base) == ["new.py:8"]


def test_moved_code_keeps_its_old_alarm_and_rewritten_code_gets_it_anew(kept):
    before = {"a.py": LOAD + PADDING + "eval('1')\n", "b.py": PADDING}
    after = {"a.py": PADDING + "eval(input())\n", "b.py": PADDING + LOAD}
    head = [("a.py", 9, "eval"), ("b.py", 10, "eval")]
    assert kept(before, after, head, [("a.py", 2, "eval"), ("a.py", 11, "eval")]) == ["a.py:9"]


@pytest.mark.parametrize(
    ("removed", "message", "stays"),
    [
        ("import shlex\n", "Undefined name `shlex`", True),
        ("from a import b, shlex\n", "Cannot find name 'shlex'.", True),
        ("import shlex\n", "undefined: shlex", True),
        ("clean_input = 1\n", "Needs clean_input first", True),
        ("import shlex\n", "Undefined name `os`", False),
        ("# shlex is slow\n", "Undefined name `shlex`", False),
        ("name = shell\n", "A shell is started by name", False),
        ("return 1\n", "Bad return", False),
    ],
)
def test_without_a_baseline_an_alarm_stays_if_it_names_what_was_removed(
    kept, removed, message, stays
):
    before, after = {"a.py": removed + RUN, "b.py": RUN}, {"a.py": RUN}
    found = kept(before, after, [("a.py", 2, message), ("b.py", 2, message)])
    assert found == (["a.py:2"] if stays else [])


def test_from_another_file_only_a_removed_definition_counts(kept):
    before = {"a.py": RUN, "b.py": "import shlex\n" + LOAD + PADDING}
    after = {"a.py": RUN + "x = 1\n", "b.py": PADDING}
    alarms = [("a.py", 1, "No name 'load' in module"), ("a.py", 2, "Undefined name `shlex`")]
    assert kept(before, after, alarms) == ["a.py:1"]


def test_a_report_s_own_baseline_state_is_honoured(tmp_path, workspace):
    repo = Repo(tmp_path / "app")
    base = repo.commit({"a.py": "import shlex\n" + RUN, "b.py": RUN})
    pr = repo.as_pr(workspace, base, repo.commit({"a.py": RUN}))
    report = sarif(
        result("a.py", 2, "Misuses `shlex`", baselineState="unchanged"),
        result("b.py", 2, "Tainted", baselineState="new"),
    )
    placed = place_findings(read(report), pr, open_code(workspace, pr))
    assert places(placed) == [("b.py:2", "Tainted")]


def scan(repo, command, path):
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=repo.path, capture_output=True
    )
    return write(path, done.stdout)


RUFF = "ruff check --isolated --no-cache --select F,S307 --output-format {} ."


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit({"a.py": "import os\nimport shlex\n" + RUN + LOAD + LOAD})
    return repo


def remove_the_import(repo):
    repo.branch("tidy")
    repo.commit({"a.py": "import os\n" + RUN + LOAD + LOAD})


@pytest.mark.parametrize("kind", ["sarif", "rdjson", "gitlab", "json", "concise"])
def test_ruff_s_baseline_leaves_what_the_change_caused(rbtui, workspace, repo, tmp_path, kind):
    before = scan(repo, RUFF.format(kind), tmp_path / "in/base")
    remove_the_import(repo)
    scan(repo, RUFF.format(kind), tmp_path / "in/head")
    key = rbtui("pr", "add", repo.path).stdout.strip()
    command = ["import", "findings", before.parent, "--agent", "ruff", "--pr", key]
    assert f"rbtui pr outside {key}" in rbtui(*command, "--baseline", before).stdout
    [alarm] = workspace.store.reviews.get(RunKey("ruff"), key).findings
    assert (alarm.place, "Undefined name `shlex`" in alarm.message) == ("a.py:3", True)
    outside = json.loads(rbtui("pr", "outside", key, "--json").stdout)
    assert sorted(one["start_line"] for one in outside) == [5, 6, 7]


def test_triage_holds_each_scanner_against_its_own_baseline(rbtui, repo, tmp_path, monkeypatch):
    before = scan(repo, RUFF.format("sarif"), tmp_path / "base")
    remove_the_import(repo)
    ruff = scan(repo, RUFF.format("sarif"), tmp_path / "ruff")
    bandit = scan(repo, "bandit -q -r . -f sarif", tmp_path / "bandit")
    monkeypatch.chdir(repo.path)
    receipt = rbtui("triage", ruff, bandit, "--baseline", before, "--no-tui").stderr
    assert "kept 1, suppressed 0, outside the change 6" in receipt
    assert "`rbtui pr outside`" in receipt
    assert rbtui("pr", "outside", "--agent", "Bandit").stdout.count("B307") == 2
    assert "another scanner" in rbtui("triage", bandit, "--baseline", before, code=1).stderr


def test_a_baseline_that_cannot_be_right_is_refused(rbtui, repo, tmp_path):
    remove_the_import(repo)
    key = rbtui("pr", "add", repo.path).stdout.strip()
    report = write(tmp_path / "head", sarif(result("a.py")))
    for more, complaint in (
        ({"versionControlProvenance": [{"revisionId": repo.head}]}, "swapped"),
        ({"invocations": [{"executionSuccessful": False}]}, "its scan failed"),
    ):
        base = write(tmp_path / "base", sarif(result("a.py"), **more))
        options = ["--agent", "bot", "--pr", key, "--baseline", base]
        assert complaint in rbtui("import", "findings", report, *options, code=1).stderr
