"""`rbtui triage`, carried verdicts and `rbtui export kept`."""

import json
import os
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from rbtui.core.progress import finish
from rbtui.core.records import Finding, Review, RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.prs.carry import carry_verdicts
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.formats.detect import read_findings
from tests.support.alarms import Alarms
from tests.support.git import Repo
from tests.support.needs import need

TWINS = "def first(x):\n    return eval(x)\n\n\ndef second(x):\n    return eval(x)\n"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """On a branch, with an old finding on `main` and two identical ones not yet committed."""
    repo = Repo(tmp_path / "app")
    repo.commit({"old.py": "eval(input())\n"})
    repo.branch("feature")
    repo.write({"src/app.py": TWINS})
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def scan(rbtui, workspace, repo):
    """Pipes real ruff into `triage`, and gives the result, with `.key` and `.findings`."""

    def run(*options, form="sarif"):
        ruff = ["ruff", "check", "--isolated", "--no-cache", "--select=S307", "--output-format"]
        report = subprocess.run([sys.executable, "-m", *ruff, form], capture_output=True).stdout
        return loaded(workspace, rbtui("triage", "--no-tui", *options, input=report))

    return run


def loaded(workspace, result):
    result.key = result.stdout.strip()
    reviews = workspace.store.reviews.of_pr(result.key)
    result.findings = [finding for review in reviews for finding in review.findings]
    return result


def said(workspace, result, kind="valid"):
    verdicts = workspace.store.decisions.current(result.key)
    return [verdicts.value(kind, finding.id) for finding in result.findings]


def decide(workspace, result, index, value, kind="valid", author=None):
    change = NewVerdict(kind, result.findings[index].id, value)
    record(workspace, result.key, [change], author=author)


def test_findings_open_over_the_branch_and_join_no_set(workspace, repo, scan):
    result = scan()
    assert [finding.place for finding in result.findings] == ["src/app.py:2", "src/app.py:6"]
    assert "feature with uncommitted changes: 1 file changed" in result.stderr
    assert "outside the change 1" in result.stderr
    assert workspace.store.sets.names() == []
    assert scan().key == result.key
    assert len(scan("--keep-all").findings) == 3

    repo.commit()
    assert len(scan().findings) == 2
    nothing = scan("--base", "HEAD")
    assert nothing.findings == []
    assert "--keep-all" in nothing.stderr


def test_paths_start_where_the_command_runs(repo, scan, monkeypatch):
    repo.write({"app.py": "pass\n" * 6})
    monkeypatch.chdir(repo.path / "src")
    assert {finding.file for finding in scan(form="gitlab").findings} == {"src/app.py"}


def test_files_are_no_part_of_the_change_and_a_bad_one_stores_nothing(rbtui, workspace, repo):
    repo.write({"notes.txt": "src/app.py:2: Unsafe\n", "more/bot.txt": "src/app.py:6: Too\n"})
    repo.write({"bad.json": "[{"})
    assert "bad.json" in rbtui("triage", "notes.txt", "bad.json", "--no-tui", code=1).stderr
    assert workspace.store.prs.all() == []
    repo.write({"bad.json": None})

    result = loaded(workspace, rbtui("triage", "notes.txt", "more", "--no-tui"))
    assert [finding.producer for finding in result.findings] == ["bot", "notes"]
    assert workspace.find_pr(result.key).files_changed == 1
    assert "needs a terminal" in rbtui("triage", "notes.txt", code=1).stderr


def test_outside_a_checkout_it_says_so(rbtui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "not in a git repository" in rbtui("triage", input="a.py:1: x", code=1).stderr
    assert "Nothing has been triaged" in rbtui("export", "kept", code=1).stderr


def test_verdicts_carry_through_edits_and_commits_with_their_author(workspace, repo, scan):
    first = scan()
    decide(workspace, first, 0, False, author="colleague")
    decide(workspace, first, 0, "Only constants reach it", "note")
    decide(workspace, first, 1, True)
    decide(workspace, first, 1, "fixed", "resolution")
    repo.commit({"src/app.py": "import os\n\n\n" + TWINS})
    assert "carried to 2 findings" in scan().stderr
    repo.write({"src/app.py": "# one\n# two\n" + TWINS + "print()\n"})

    third = scan()

    assert said(workspace, third) == [False, True]
    assert said(workspace, third, "note") == ["Only constants reach it", None]
    assert said(workspace, third, "resolution") == [None, None]
    history = workspace.store.decisions.of_pr(third.key)
    assert [(d.author, d.origin) for d in history][:2] == [
        ("colleague", "carried"),
        ("tester", "carried"),
    ]
    scan()
    assert workspace.store.decisions.of_pr(third.key) == history


@pytest.mark.parametrize(
    "fixed",
    [TWINS.replace("eval", "int", 1), TWINS[TWINS.index("def second") :]],
    ids=["edited", "deleted"],
)
def test_fixing_the_first_twin_never_hands_its_verdict_to_the_second(workspace, repo, scan, fixed):
    decide(workspace, scan(), 0, False)
    for tail in ("", "# a later edit\n"):
        repo.write({"src/app.py": fixed + tail})
        later = scan()
        assert said(workspace, later) == [None]
        assert "suggested" not in later.findings[0].source


def test_changed_code_and_renamed_files_get_only_a_suggestion(workspace, repo, scan):
    decide(workspace, scan(), 0, False)
    for files, why in (
        ({"src/app.py": TWINS.replace("eval(x)", "eval(x.y)", 1)}, "the flagged code has changed"),
        ({"src/app.py": None, "src/new.py": TWINS}, "the file was renamed"),
    ):
        repo.write(files)
        later = scan()
        assert said(workspace, later) == [None, None]
        assert [finding.source.get("suggested") for finding in later.findings] == [
            {
                "valid": False,
                "why": f"src/app.py:2 had this verdict before, but {why}.",
                "by": "tester",
            },
            None,
        ]


def test_a_later_word_an_undo_and_a_dispute_all_carry(workspace, repo, scan):
    first = scan()
    recorder = VerdictRecorder(workspace)
    recorder.decide(first.key, [NewVerdict("valid", first.findings[0].id, False)], "")
    decide(workspace, first, 1, False)
    repo.write({"other.txt": "1"})
    second = scan()
    recorder.undo()
    decide(workspace, second, 1, True)
    repo.write({"other.txt": "2"})
    third = scan()
    assert said(workspace, third) == [None, True]

    decide(workspace, third, 1, False, author="colleague")
    repo.write({"other.txt": "3"})
    last = scan()
    assert workspace.store.decisions.current(last.key).disputed("valid", last.findings[1].id)


def test_another_reviewers_scan_in_between_loses_nothing(rbtui, workspace, repo, scan):
    decide(workspace, scan(), 1, False)
    rbtui("triage", "--no-tui", input="src/app.py:1: Add a docstring\n")
    repo.commit()
    assert said(workspace, scan()) == [None, False]


def test_an_ordinary_prs_verdicts_carry_within_one_pr(rbtui, workspace, repo):
    base = repo.head
    heads = [repo.commit(), repo.commit({"src/app.py": "# top\n" + TWINS})]
    old, new = (repo.as_pr(workspace, base, head) for head in heads)
    unrelated = repo.as_pr(workspace, base, heads[1], number=2)
    ids = {}
    for pr, line in ((old, 2), (new, 3), (unrelated, 3)):
        workspace.store.prs.save(pr)
        for agent in ("a", "b"):
            findings = (Finding("Unsafe", "src/app.py", line, line), Finding("No tests"))
            saved = workspace.store.reviews.save(Review(RunKey(agent), pr.key, findings))
            ids[pr.key, agent] = [finding.id for finding in saved.findings]
    record(workspace, old.key, [NewVerdict("valid", id_, True) for id_ in ids[old.key, "a"]])
    record(workspace, old.key, [NewVerdict("link", ids[old.key, "a"][0], True, "golden")])

    assert "carried to 2 findings" in rbtui("pr", "carry", new.key).stdout

    assert {carried.change for carried in workspace.store.decisions.of_pr(new.key)} == {
        NewVerdict("valid", ids[new.key, agent][0], True) for agent in "ab"
    }
    assert (
        workspace.store.reviews.get(RunKey("a"), new.key).findings[1].source["suggested"]["valid"]
    )
    assert finish(carry_verdicts(workspace, unrelated)) == (0, 0)


def test_kept_findings_export_as_markdown_and_as_sarif(rbtui, workspace, repo, tmp_path):
    repo.write({"é #1.py": "x\n"})
    hostile = "<img src=x> [a](http://x) **b** \x1b[2J\n# c `<i>` `d\n```py\nif a:\n    b\n```"
    rows = [
        {"file": "src/app.py", "line": 2, "message": "Wrong", "severity": "high"},
        {"file": "é #1.py", "line": 1, "message": hostile, "severity": "low"},
        {"message": "Unread"},
    ]
    result = loaded(workspace, rbtui("triage", "--no-tui", input=json.dumps(rows)))
    decide(workspace, result, 0, False)
    decide(workspace, result, 0, "It is a constant", "note")
    decide(workspace, result, 1, True)
    decide(workspace, result, 1, "high", "severity")

    markdown = rbtui("export", "kept").stdout
    assert "Kept 2 of 3 findings. Left out: 1 false." in markdown
    assert "Wrong" not in markdown
    page = MarkdownIt().render(markdown)
    assert page.index("Confirmed (1)") < page.index("é #1.py:1") < page.index("Not checked (1)")
    assert (
        "<p>&lt;img src=x&gt; [a](http://x) **b** ␛[2J</p>\n<p># c <code>&lt;i&gt;</code> `d</p>"
        in page
    )
    assert "<code>if a:\n    b\n</code>" in page

    out = tmp_path / "out" / "kept.sarif"
    rbtui("export", "kept", "--pr", result.key, "--out", out)
    wrong, confirmed, _ = json.loads(out.read_text())["runs"][0]["results"]
    assert wrong["suppressions"][0]["justification"] == "Marked false. tester: It is a constant"
    assert (confirmed["level"], confirmed["suppressions"]) == ("error", [])
    again = read_findings(out.read_bytes(), out.name)
    assert again.skipped == {"suppressed": 1}
    assert [f.place for f in again.findings] == ["é #1.py:1", "src/app.py:1"]
    assert "no result from ruff" in rbtui("export", "kept", "--agent", "ruff", code=1).stderr


def test_keys_come_from_the_terminal_after_a_pipe(repo, tmp_path):
    need(hasattr(os, "openpty"), "pseudo-terminals")
    keyboard, terminal = os.openpty()
    script = (
        "import fcntl, os, sys, termios\n"
        "import rbtui.cli.branch.triage as triage, rbtui.cli.main as main\n"
        "fcntl.ioctl(1, termios.TIOCSCTTY, 0)\n"
        "triage.open_workbench = lambda _, **opening: print(os.read(0, 9), opening, "
        "file=sys.stderr)\n"
        "main.main()"
    )
    os.write(keyboard, b"j\n")
    done = subprocess.run(
        [sys.executable, "-c", script, "triage"],
        input=b"src/app.py:2: Unsafe\n",
        stdout=terminal,
        stderr=subprocess.PIPE,
        start_new_session=True,
        timeout=120,
    )
    os.close(keyboard)
    os.close(terminal)
    assert b"b'j\\n' {'screen': 'triage', 'pr_key': 'local_app_triage-" in done.stderr
    assert str(repo.path).encode() in done.stderr


def test_a_scan_of_copies_is_passed_over_unless_their_originals_are_missing(workspace, tmp_path):
    alarms = Alarms(workspace, tmp_path)
    first = alarms.scan().key
    record(workspace, first, [NewVerdict("valid", f.id, False) for f in alarms.findings().values()])
    second, originals = alarms.scan().key, workspace.store.decisions.originals
    assert {key for key, *_ in originals([first, second])} == {first}
    assert {key for key, *_ in originals([second])} == {second}
