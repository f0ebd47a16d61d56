"""What may be written, undo, and all or nothing."""

import os
import signal
import subprocess
import sys

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.fixing.checkout import CurrentCode
from rbtui.flows.fixing.fixes import plan_fixes
from rbtui.flows.fixing.plan import CheckoutEdit
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.flows.workspace import Workspace
from tests.support.fixing import result, sarif

LINES = "".join(f"line {n}\n" for n in range(1, 10))
FIRST = (1, 1, 1, 5)


def fixing(*paths):
    return sarif(result(paths[0], 1, [(path, FIRST, "LINE") for path in paths]))


@pytest.mark.parametrize(
    "path",
    [
        "../outside/a.txt",
        "OUTSIDE/a.txt",
        ".git/HEAD",
        "sub/../.git/HEAD",
        "link.txt",
        "linked/a.txt",
    ],
)
def test_nothing_is_written_outside_or_through_a_link(checkout, tmp_path, path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.txt").write_text(LINES)
    repo = checkout({"own.txt": LINES, "sub/b.txt": LINES})
    (repo.path / "link.txt").symlink_to(outside / "a.txt")
    (repo.path / "linked").symlink_to(outside)
    head = repo.read(".git/HEAD")
    repo.scan(fixing("own.txt", path.replace("OUTSIDE", str(outside))))
    with pytest.raises(RbtuiError, match=r"link|not a file of the scan"):
        repo.fix()
    assert (outside / "a.txt").read_text() == repo.read("own.txt").decode() == LINES
    assert repo.read(".git/HEAD") == head


def test_a_folder_that_became_a_link_is_refused_by_fix_and_by_undo(checkout, tmp_path):
    repo = checkout({"sub/a.txt": LINES})
    repo.scan(fixing("sub/a.txt")).fix()
    (repo.path / "sub").rename(tmp_path / "moved")
    (repo.path / "sub").symlink_to(tmp_path / "moved")
    for action in (repo.fix, repo.edit.revert):
        with pytest.raises(RbtuiError, match="writes through no link"):
            action()
    assert (tmp_path / "moved/a.txt").read_text().startswith("LINE")


def test_a_hard_link_keeps_its_content_and_a_read_only_file_is_refused(checkout, tmp_path):
    repo = checkout({"a.txt": LINES})
    os.link(repo.path / "a.txt", tmp_path / "twin.txt")
    repo.scan(fixing("a.txt")).fix()
    assert repo.read("a.txt").startswith(b"LINE") and (tmp_path / "twin.txt").read_text() == LINES
    (repo.path / "a.txt").chmod(0o444)
    with pytest.raises(RbtuiError, match="read-only"):
        repo.edit.revert()


def test_undo_keeps_a_later_edit_and_refuses_to_lose_one(checkout):
    repo = checkout({"a.txt": LINES, "b.txt": LINES})
    repo.scan(fixing("a.txt", "b.txt")).fix()
    fixed = repo.read("a.txt")
    repo.write({"b.txt": fixed.replace(b"LINE", b"mine")})
    with pytest.raises(RbtuiError, match=r"b\.txt:1 has been edited since"):
        repo.edit.revert()
    assert repo.read("a.txt") == fixed
    repo.write({"b.txt": b"top\n" + fixed + b"end\n"})
    repo.edit.revert()
    assert (repo.read("a.txt").decode(), repo.read("b.txt").decode()) == (
        LINES,
        f"top\n{LINES}end\n",
    )
    repo.edit.apply()
    assert repo.read("b.txt") == b"top\n" + fixed + b"end\n"


def test_a_failed_write_leaves_every_file_as_it_was(checkout, monkeypatch):
    repo = checkout({"a.txt": LINES, "b.txt": LINES})
    repo.scan(fixing("a.txt", "b.txt"))
    rename = os.replace

    def failing(source, target):
        if str(target).endswith("b.txt"):
            raise OSError(28, "No space left on device")
        rename(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(RbtuiError, match="No space left"):
        repo.fix()
    assert repo.read("a.txt") == repo.read("b.txt") == LINES.encode()
    assert sorted(one.name for one in repo.path.iterdir()) == [".git", "a.txt", "b.txt"]


def test_a_fix_whose_verdict_cannot_be_stored_is_taken_back(checkout, workspace):
    repo = checkout({"a.txt": LINES}).scan(fixing("a.txt"))
    plan, recorder = plan_fixes(repo.code, repo.path, [repo.findings]), VerdictRecorder(workspace)
    with pytest.raises(OSError, match="full"), recorder.transaction():
        edit = CheckoutEdit(workspace, repo.path, plan.changes)
        recorder.decide(repo.pr.key, [], "Fixed", outside=edit)
        assert repo.read("a.txt").startswith(b"LINE")
        raise OSError("full")
    assert repo.read("a.txt") == LINES.encode()


KILLED = """
import os, signal, sys
from pathlib import Path
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.fixing.fixes import plan_fixes
from rbtui.flows.fixing.plan import CheckoutEdit
from rbtui.flows.prs.code import require_code
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.flows.workspace import Workspace

key, root, renames = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
workspace = Workspace()
[finding] = workspace.store.reviews.of_pr(key)[0].findings
plan = plan_fixes(require_code(workspace, workspace.find_pr(key)), root, [[finding]])
rename = os.replace

def counting(*names):
    global renames
    rename(*names)
    if not (renames := renames - 1):
        os.kill(os.getpid(), signal.SIGKILL)

os.replace = counting
fixed = NewVerdict("resolution", finding.id, "fixed")
edit = CheckoutEdit(workspace, root, plan.changes)
VerdictRecorder(workspace).decide(key, [fixed], "Fixed", outside=edit)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("renames", [1, 2, 3, 4], ids=["journal", "one file", "both", "commit"])
def test_a_kill_leaves_all_of_a_fix_or_none(checkout, renames):
    repo = checkout({"a.txt": LINES, "b.txt": LINES})
    repo.scan(fixing("a.txt", "b.txt"))
    command = [sys.executable, "-c", KILLED, repo.pr.key, repo.path, str(renames)]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    said, done = [], renames == 4
    with Workspace(notify=said.append) as workspace:
        verdict = workspace.store.decisions.current(repo.pr.key).value(
            "resolution", repo.findings[0].id
        )
        assert not list(workspace.home.glob("edit-*"))
    assert verdict == ("fixed" if done else None)
    assert (
        repo.read("a.txt") == repo.read("b.txt") == (LINES.replace("line", "LINE", done)).encode()
    )
    assert len(said) == (0 if done else renames - 1)
    assert sorted(one.name for one in repo.path.iterdir()) == [".git", "a.txt", "b.txt"]


def test_the_current_code_follows_the_checkout(checkout):
    repo = checkout({})
    repo.commit({"a.txt": LINES, "other.txt": LINES})
    repo.write({"a.txt": LINES.replace("line 5", "five")})
    code = CurrentCode(repo.scan(fixing("a.txt")).code, repo.path)
    assert (code.diff(), code.line_now("other.txt", 2)) == (repo.code.diff(), 2)
    assert code.renewed() is code
    repo.write({"a.txt": "new\n" + LINES.replace("line 5", "FIVE"), "other.txt": LINES[7:]})
    code = code.renewed()
    assert [code.line_now("a.txt", line) for line in (1, 5, 9)] == [2, 6, 10]
    assert code.line_now("other.txt", 2) == 1
    git_says = repo.reopen().code.diff()
    assert [[hunk.lines for hunk in file.hunks] for file in code.diff()] == [
        [hunk.lines for hunk in file.hunks] for file in git_says
    ]
