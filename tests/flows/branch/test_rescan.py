"""`rbtui triage --run`, and what a scan says of the one before."""

import json

import pytest

from rbtui.agents.launch import Launcher
from rbtui.core.details import rule_explanation, suggested_fixes
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.prs.scan_marks import is_new, is_not_rechecked, is_reopened
from rbtui.flows.branch.scan import latest_scan, rescan
from tests.support import agents


def functions(*names):
    return "\n\n".join(f"def {name}(x):\n    return eval(x + {name!r})\n" for name in names)


def row(line, message="Unsafe", file="app.py", tool="lint"):
    return {"file": file, "line": line, "message": message, "tool": tool, "rule": "R1"}


def verdicts(repo):
    return {(one["start_line"], one["verdict"]) for one in repo.export("json")}


@pytest.fixture
def repo(checkout):
    repo = checkout({"old.py": "eval(input())\n"})
    repo.write({"app.py": functions("first", "second", "third")})
    return repo


def test_presets_run_on_the_working_tree_and_heed_its_comments(rbtui, repo):
    agents.need_sandbox()
    repo.write({"old.py": "eval(input())\nassert input()\n"})
    before = repo.git("status", "--porcelain", "--ignored")
    said = repo.triage("--run", "ruff:S307,S101", "--run", "bandit:all")
    assert "kept 8, suppressed 0, outside the change 2" in said and "scan before" not in said
    assert repo.git("status", "--porcelain", "--ignored") == before

    repo.mark("app.py:6", "valid", False)
    code = functions("first", "second", "third").replace("'first')", "'first')  # noqa: S307")
    repo.write({"app.py": f"import os\n\n\n{code}\n\ndef fourth(x):\n    os.system(eval(x))\n"})
    said = repo.triage("--run", "ruff:S307,S101", "--run", "bandit:all")
    assert "3 new, 7 carried, 1 gone." in said and "carried to 2 findings" in said
    assert {finding.start_line for finding in repo.findings() if is_new(finding)} == {17}
    (gone,) = json.loads(rbtui("pr", "gone", "--json").stdout)
    assert (gone["rule"], gone["start_line"]) == ("S307", 2)


def test_the_ruff_preset_knows_which_fixes_are_unsafe_and_keeps_the_rules_help(repo):
    agents.need_sandbox()
    repo.write({"é a.py": "import os, sys\nimport re\nsame = os == None\nraise OSError('no')\n"})
    repo.triage("--run", "ruff:F401,E401,E711,EM101")
    cautions = {(f.rule, suggested_fixes(f.details)[0].caution[:26]) for f in repo.findings()}
    unsafe = "ruff calls this fix unsafe"
    assert cautions == {("F401", ""), ("E401", ""), ("E711", unsafe), ("EM101", unsafe)}
    assert all("What it does" in rule_explanation(f.details) for f in repo.findings())


@pytest.mark.parametrize("start", ["", "import re\nimport os\n"])
def test_an_alarm_on_a_files_first_line_is_not_new_after_an_edit_there(repo, start):
    for first in ("import os\n", start):
        repo.write({"app.py": first + functions("first")})
        said = repo.triage(rows=[row(1, "Missing docstring")])
    assert "0 new, 1 carried, 0 gone" in said


def test_an_unknown_reviewer_is_refused_before_anything_is_stored(workspace, repo):
    assert "ruff, bandit or semgrep" in repo.triage("--run", "ruff,bandit", code=1)
    assert "--run semgrep:PATH" in repo.triage("--run", "semgrep", code=1)
    assert "goes with a FILE" in repo.triage("--run", "ruff", "--baseline", "old.sarif", code=2)
    assert workspace.store.prs.all() == []


def test_a_crashed_reviewers_findings_stay_and_nothing_passes(rbtui, workspace, repo, tmp_path):
    agents.need_sandbox()
    body = """
    assert "crash" not in open("app.py").read(), "it broke"
    open("app.py", "w").write("overwritten")
    report("Unsafe")
    """
    agents.register(workspace, tmp_path, body)
    repo.triage("--run", "bot")
    repo.mark("app.py:2", "valid", True)
    assert (repo.path / "app.py").read_text().startswith("def first")
    key = latest_scan(workspace, repo.path).key

    repo.write({"app.py": "# crash\n" + functions("first", "second", "third")})
    assert "it broke" in repo.triage("--run", "bot", code=1)
    assert latest_scan(workspace, repo.path).key == key

    said = repo.triage("--run", "bot", "-", rows=[], code=1)
    assert "it broke" in said and "0 new, 0 carried, 0 gone, 1 not checked again" in said
    assert verdicts(repo) == {(3, "confirmed")}
    repo.mark("app.py:3", "resolution", "fixed")
    assert "bot failed" in rbtui("export", "kept", "--fail-on", "low", code=1).stderr
    assert "incomplete: bot failed" in rbtui("export", "kept").stdout


def test_a_file_that_no_longer_parses_loses_no_finding(repo):
    agents.need_sandbox()
    repo.triage("--run", "bandit")
    repo.write({"app.py": functions("first", "second", "third") + "def (\n"})
    said = repo.triage("--run", "bandit")
    assert "could not parse 1 changed file" in said and "0 gone, 3 not checked again" in said


@pytest.mark.parametrize(
    "edit", [("", ""), ("def third", "def last"), ("eval(x + 'first')", "eval(str(x))")]
)
def test_what_is_marked_fixed_and_still_reported_is_open_again(repo, edit):
    rows = [row(2), row(6)]
    repo.triage(rows=rows)
    repo.mark("app.py:2", "resolution", "fixed", author="someone else")
    assert verdicts(repo) == {(6, "unchecked")}
    repo.write({"app.py": functions("first", "second", "third").replace(*edit)})
    assert "Open again: 1 finding marked fixed but still reported." in repo.triage(rows=rows)
    assert verdicts(repo) == {(2, "unchecked"), (6, "unchecked")}
    assert list(map(is_reopened, repo.findings())) == [True, False]
    repo.mark("app.py:2", "resolution", "wont_fix")
    assert "Open again" not in repo.triage(rows=rows)
    assert (2, "wont_fix") in verdicts(repo)


def test_a_like_finding_elsewhere_is_new_and_another_tools_are_not_gone(repo):
    repo.triage(rows=[row(2), row(6), row(6, tool="other")])
    repo.mark("app.py:2", "resolution", "fixed")
    repo.write({"app.py": functions("second", "third", "fourth")})
    said = repo.triage(rows=[row(2), row(10)])
    assert "1 new, 1 carried, 1 gone." in said and "Open again" not in said
    assert "Nothing has changed" in repo.triage(rows=[row(2), row(10)])
    assert list(map(is_new, repo.findings())) == [False, True]


def test_each_branch_is_held_against_its_own_last_scan(repo):
    repo.commit()
    repo.triage(rows=[row(2), row(6)])
    repo.branch("other", repo.base)
    repo.write({"more.py": "eval(1)\n"})
    assert "scan before" not in repo.triage(rows=[row(1, file="more.py")])
    repo.git("switch", "feature")
    assert "0 new, 1 carried, 1 gone." in repo.triage(rows=[row(2)])


def test_a_report_older_than_the_code_is_moved_and_a_newer_one_read(workspace, repo, tmp_path):
    report = tmp_path / "review.json"
    report.write_text(json.dumps([row(2), row(6), row(10)]))
    repo.triage(report)
    repo.mark("app.py:2", "resolution", "fixed")
    repo.mark("app.py:10", "valid", False)
    code = functions("first", "second", "third").replace("eval(x + 'first')", "x")
    for header in ("import os\n", "import os\nimport re\n"):
        repo.write({"app.py": header + code})
        scan = finish(rescan(workspace, latest_scan(workspace, repo.path)))
        assert "review.json is older than the code" in scan.notes[0]
    assert [finding.start_line for finding in repo.findings()] == [4, 8, 12]
    assert all(map(is_not_rechecked, repo.findings()))
    assert verdicts(repo) == {(8, "unchecked")}

    report.write_text(json.dumps([row(8), row(12)]))
    scan = finish(rescan(workspace, scan.pr))
    assert (scan.notes, scan.changes.counts) == ([], "0 new, 2 carried, 1 gone")
    assert verdicts(repo) == {(8, "unchecked")}


def test_piped_findings_cannot_be_read_again(workspace, repo):
    repo.triage(rows=[row(2)])
    with pytest.raises(RbtuiError, match="--run NAME"):
        rescan(workspace, latest_scan(workspace, repo.path))


def test_a_stopped_rescan_ends_its_reviewer_and_leaves_the_last_scan(workspace, repo, tmp_path):
    agents.need_sandbox()
    body = "time.sleep(600 * os.path.exists('slow')); report('Unsafe')"
    script = agents.register(workspace, tmp_path, body)
    repo.triage("--run", "bot")
    first = latest_scan(workspace, repo.path)
    repo.write({"slow": "\n"})
    flow = rescan(workspace, first)
    next(step for step in flow if agents.running(str(script)))
    flow.close()
    assert agents.running(str(script)) == []
    assert workspace.store.prs.all() == [first] == [latest_scan(workspace, repo.path)]


def test_a_rescan_reads_only_edited_files_and_gives_what_a_whole_scan_does(
    rbtui, workspace, repo, monkeypatch
):
    agents.need_sandbox()
    repo.write({"old.py": "eval(input())\neval('new')\n", "z.py": functions("last")})
    repo.triage("--run", "ruff:S307")
    repo.mark("z.py:2", "resolution", "fixed")
    scanned, start = [], Launcher.run

    def watched(launcher, task, stop):
        scanned.append(task.targets)
        return start(launcher, task, stop)

    monkeypatch.setattr(Launcher, "run", watched)
    repo.write({"app.py": functions("first", "third"), "notes.md": "Not for ruff\n"})
    scan = finish(rescan(workspace, latest_scan(workspace, repo.path)))
    assert scanned == [("./app.py",)]
    assert (scan.changes.counts, len(scan.changes.reopened)) == ("0 new, 4 carried, 1 gone", 1)
    assert "old.py:1" in rbtui("pr", "outside").stdout
    assert "Nothing has changed" in repo.triage("--run", "ruff:S307")

    repo.write({"new.py": "\n"})
    finish(rescan(workspace, scan.pr))
    assert scanned[-1] == ("./app.py", "./new.py", "./old.py", "./z.py")


@pytest.mark.parametrize(
    ("edit", "asked_again"),
    [
        (("import Any, List", "import Any"), []),
        (("import os\n", ""), []),
        (("from typing", "from mine"), [3]),
        (("eval(y)", "eval(y)  # noqa: S307  # reason: it is a constant"), []),
        (("eval(y)", "eval(y)  # nosec"), []),
        (("eval(y)", "eval(input())"), [5]),
    ],
)
def test_tidying_imports_or_suppressing_a_neighbour_asks_nothing_again(repo, edit, asked_again):
    code = "import os\nfrom typing import Any, List\neval(Any)\ndef f(x, y):\n    eval(x)\n"
    code += "    eval(y)\n"
    repo.write({"app.py": code})
    repo.triage(rows=[row(3), row(5)])
    for place in ("app.py:3", "app.py:5"):
        repo.mark(place, "valid", False)
    repo.write({"app.py": (edited := code.replace(*edit))})
    lost = code.count("\n") - edited.count("\n")
    repo.triage(rows=[row(3 - lost), row(5 - lost)])
    assert [line for line, _ in verdicts(repo)] == asked_again
