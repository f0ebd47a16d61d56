"""Treeless and blobless clones work, or print a command that makes them work."""

import json
import re
import shlex

import pytest

from tests.support.git import git
from tests.support.mining import shop
from tests.support.reports import write

pytestmark = pytest.mark.parametrize("rule", ["tree:0", "blob:none"])
FINDING = [{"file": "tax.py", "line": 2, "message": "The rate is wrong"}]
DEARER = {"tax.py": "def tax(amount):\n    return amount * 0.3\n"}


@pytest.fixture
def team(tmp_path):
    team = shop(tmp_path / "shop")
    team.git("config", "uploadpack.allowFilter", "true")
    team.commit({"docs/a.md": "One\n", ".mailmap": "A <a@example.invalid>\n"}, "Add docs")
    team.open(5, ("Raise the tax", DEARER | {"docs/a.md": "Two\n"}))
    team.commit({"docs/a.md": "Three\n", "tax.py": "RATE = 0.2\n"}, "Move on")
    return team


class Partial:
    """A clone whose remote notes each contact."""

    def __init__(self, team, rule, *options):
        self.path, self._contacts = team.path.parent / "my clone", team.path.parent / "contacts"
        git(team.path.parent, "clone", f"--filter={rule}", *options, team.path.as_uri(), self.path)
        noting = f"touch {shlex.quote(str(self._contacts))}; git upload-pack"
        for setting in (("remote.origin.uploadpack", noting), ("maintenance.auto", "false")):
            self.git("config", *setting)

    def git(self, *args):
        answer = git(self.path, *args)
        self._contacts.unlink(missing_ok=True)
        return answer

    def complete_as_told(self, refused):
        assert not self.contacted
        [command] = re.findall(r"`git (-C [^`]+ --refetch [^`]+)`", refused.stderr)
        git(self.path.parent, *shlex.split(command))
        self._contacts.unlink()

    @property
    def contacted(self):
        return self._contacts.exists()


@pytest.mark.parametrize("kind", ["--no-checkout", "--bare"])
def test_pr_add_works_after_the_command_that_it_prints(rbtui, workspace, team, rule, kind):
    clone = Partial(team, rule, kind)
    add = ("pr", "add", clone.path, "--head", "topic-5")
    rbtui(*add, code=1)  # what this leaves in the mirror must not be in the way
    clone.complete_as_told(rbtui(*add, code=1))
    assert "lacks" not in rbtui(*add).stderr
    [pr] = workspace.store.prs.all()
    assert (pr.title, pr.files_changed, clone.contacted) == ("Raise the tax", 2, False)


def test_the_command_also_completes_a_ref_that_is_no_branch(rbtui, team, rule):
    team.git("update-ref", "refs/pull/5/head", "topic-5")
    team.git("branch", "-D", "topic-5")
    clone = Partial(team, rule)
    clone.git("fetch", "origin", "refs/pull/5/head:refs/pull/5/head")
    add = ("pr", "add", clone.path, "--number", 5)
    clone.complete_as_told(rbtui(*add, code=1))
    rbtui(*add)


def test_doctor_tells_of_files_that_reviewers_would_miss(rbtui, team, rule):
    team.open(6, ("Write more", {"docs/a.md": "Four\n"}))
    team.commit({"tax.py": "RATE = 0.1\n"}, "Lower the rate")
    clone = Partial(team, rule)
    clone.git("ls-tree", "-r", "origin/topic-6")
    clone.git("diff", "main...origin/topic-6")
    add = ("pr", "add", clone.path, "--head", "origin/topic-6")
    added = rbtui(*add)
    assert "lacks files" in " ".join(rbtui("doctor").stdout.split())
    clone.complete_as_told(added)
    rbtui(*add)
    assert "none missing" in rbtui("doctor").stdout


def test_a_branch_made_in_the_clone_just_works(rbtui, team, rule, tmp_path, monkeypatch):
    clone = Partial(team, rule)
    clone.git("switch", "--create", "mine")
    write(clone.path / "tax.py", DEARER["tax.py"])
    clone.git("commit", "--all", "--message", "Raise the tax")
    monkeypatch.chdir(clone.path)

    rbtui("triage", write(tmp_path / "found.json", FINDING), "--no-tui")
    assert "tax.py" in rbtui("export", "kept", "--format", "json").stdout
    rbtui("pr", "add", clone.path)
    rbtui("pack", "create", tmp_path / "all.rbpack")
    rbtui("--home", tmp_path / "other", "pack", "import", tmp_path / "all.rbpack")
    assert "here already" in rbtui("--home", tmp_path / "other", "pr", "fetch").output
    assert not clone.contacted


def test_triage_works_after_the_command_that_it_prints(rbtui, team, rule, tmp_path, monkeypatch):
    clone = Partial(team, rule, "--branch", "topic-5")
    clone.git("commit", "--allow-empty", "--message", "The remote does not have this one")
    write(clone.path / "notes.txt", "Nor this\n")
    monkeypatch.chdir(clone.path)
    triage = ("triage", write(tmp_path / "found.json", FINDING), "--no-tui")
    clone.complete_as_told(rbtui(*triage, code=1))
    rbtui(*triage)
    [kept] = json.loads(rbtui("export", "kept", "--format", "json").stdout)
    assert (kept["file"], clone.contacted) == ("tax.py", False)


@pytest.mark.parametrize("command", [("mine", "--judge", "words"), ("trace", "--json")])
def test_history_gives_all_its_findings_after_the_command(rbtui, team, rule, tmp_path, command):
    clone = Partial(team, rule)
    clone.complete_as_told(rbtui("golden", *command, clone.path, code=1))
    done = rbtui("golden", *command, clone.path)
    whole = rbtui("--home", tmp_path / "other", "golden", *command, team.path)
    assert done.stdout.replace("my-clone", "shop") == whole.stdout and not clone.contacted


def test_a_fix_on_another_branch_is_traced_after_the_command(rbtui, team, rule, tmp_path):
    clone = Partial(team, rule)
    clone.git("fetch", "--refetch", "--no-filter", "origin")
    [fix] = team.open(6, ("Fix the path", team.edited("cart.py", "+ name", "+ basename(name)")))
    clone.git("fetch", f"--filter={rule}", "origin")
    fixes = write(tmp_path / "fixes.csv", f"id,title,fix\nA-1,Reads any file,{fix}\n")
    trace = ("golden", "trace", clone.path, "--fixes", fixes)
    said = rbtui(*trace)
    said.stderr_bytes += said.stdout_bytes
    clone.complete_as_told(said)
    assert json.loads(rbtui(*trace, "--json").stdout)[0]["status"] == "proposed"
