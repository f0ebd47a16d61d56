"""From verdicts on real scans to each rule's precision, and to a set."""

import json
import math
import shlex
import sys

import pytest

from rbtui.core.progress import finish
from rbtui.core.triage.verdicts import BULK, NewVerdict
from rbtui.flows.masking import learn_mask
from rbtui.flows.prs.code import require_code
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.history.track_record import track_record
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from tests.support.git import Repo

RULES = {"eval": "B307", "assert": "B101", "exec": "B102", "hardcoded": "B105"}
CODE = "def a(x):\n    eval(x)\n\n\ndef b(x):\n    assert x\n\n\ndef c(x):\n    exec(x)\n"


class Checkout(Repo):
    def __init__(self, path, workspace, rbtui):
        super().__init__(path)
        self.workspace, self.rbtui = workspace, rbtui
        self.commit({"old.py": "exec(1)\n"})
        self.branch("feature")
        self.commit({"app.py": CODE})

    def scan(self, *tools):
        """Every call in every file, as bandit or ruff would number it."""
        files = []
        for tool in tools or ["bandit"]:
            found = [
                {
                    "file": path.name,
                    "line": number,
                    "message": f"Use of {word} ({tool})",
                }
                | {"rule": rule if tool == "bandit" else rule.replace("B", "S")}
                for path in sorted(self.path.glob("*.py"))
                for number, line in enumerate(path.read_text().splitlines(), 1)
                for word, rule in RULES.items()
                if word in line
            ]
            files.append(self.path.parent / f"{tool}.json")
            files[-1].write_text(json.dumps(found))
        return self.rbtui("triage", "--no-tui", "--keep-all", *files).stdout.strip()

    def ids(self, key, word, file="app.py"):
        findings = (f for one in self.workspace.store.reviews.of_pr(key) for f in one.findings)
        return [f.id for f in findings if word in f.message and f.file == file]

    def say(self, key, word, value, file="app.py", origin="triage"):
        kind = "valid" if isinstance(value, bool) else "resolution"
        changes = [NewVerdict(kind, id_, value) for id_ in self.ids(key, word, file)]
        assert changes
        record(self.workspace, key, changes, origin)

    def golden(self, workspace=None):
        workspace = workspace or self.workspace
        return [
            sorted(
                (one.finding.start_line, one.finding.label.valid)
                for one in golden_entries(workspace, key)
                if one.membership == "accepted"
            )
            for key in workspace.store.sets.members("triage")
        ]


@pytest.fixture
def repo(tmp_path, workspace, rbtui, monkeypatch):
    made = Checkout(tmp_path / "app", workspace, rbtui)
    monkeypatch.chdir(made.path)
    return made


def counts(workspace):
    keys = ("true", "false", "bulk_true", "bulk_false", "wont_fix")
    rows = track_record(workspace).rows()
    return {row["rule"]: tuple(row[key] for key in keys) for row in rows}


def test_a_carried_finding_counts_once_with_the_last_word_on_it(repo, workspace):
    first = repo.scan()
    repo.say(first, "eval", "fixed")
    repo.say(first, "assert", False)
    repo.say(first, "exec", "wont_fix")
    repo.write({"app.py": "\n" + CODE.replace("eval", "int")})
    second = repo.scan()
    assert counts(workspace) == {
        None: (1, 1, 0, 0, 1),
        "B307": (1, 0, 0, 0, 0),
        "B101": (0, 1, 0, 0, 0),
        "B102": (0, 0, 0, 0, 1),
    }
    repo.say(second, "assert", True)
    assert counts(workspace)["B101"] == (1, 0, 0, 0, 0)
    recorder = VerdictRecorder(workspace)
    recorder.decide(second, [NewVerdict("valid", repo.ids(second, "exec")[0], False)], "")
    recorder.undo()
    assert counts(workspace)["B102"] == (0, 0, 0, 0, 1)


def test_the_command_shows_counts_beside_the_share(repo, rbtui):
    assert "No finding of a scan is decided" in rbtui("precision").stderr
    scan = repo.scan()
    repo.say(scan, "eval", True)
    repo.say(scan, "exec", False)
    rows = [line.split() for line in rbtui("precision").stdout.splitlines()[1:4]]
    assert [row[:4] for row in rows] == [
        ["bandit", "50%", "1", "1"],
        ["B307", "100%", "1", "0"],
        ["B102", "0%", "0", "1"],
    ]
    found = json.loads(rbtui("precision", "--tool", "Bandit", "--json").stdout)
    assert [row["chance"] for row in found] == pytest.approx([1 / 2, 2 / 3, 1 / 3])
    assert "These tools have verdicts: bandit" in rbtui("precision", "--tool", "ruff").stderr


@pytest.mark.parametrize(("most", "shown"), [(True, "99%"), (False, "1%")])
def test_only_a_tool_that_was_always_or_never_right_has_100_or_0_percent(repo, rbtui, most, shown):
    repo.commit({"tests.py": "".join(f"assert {n}\n" for n in range(250))})
    scan = repo.scan()
    repo.say(scan, "assert", most, "tests.py")
    repo.say(scan, "eval", not most)
    assert rbtui("precision").stdout.splitlines()[1].split()[:2] == ["bandit", shown]


def test_a_bulk_verdict_or_a_standing_rule_weighs_as_the_root_of_its_size(repo, rbtui, workspace):
    tests = "".join(f"assert {n}\n" for n in range(16)) + "".join(f"eval({n})\n" for n in range(9))
    repo.commit({"tests.py": tests})
    first = repo.scan()
    repo.say(first, "assert", False, "tests.py", BULK)
    repo.say(first, "assert", True)
    repo.write({"more.py": "eval(2)\n"})
    rbtui("decide", "false", "--rule", "B307", "--path", "*.py", "--always")
    repo.scan()
    repo.write({"other.py": "x = 1\n"})
    repo.scan()
    found = track_record(workspace)
    asserts, evals = found.of("bandit", "B101"), found.of("bandit", "B307")
    assert (asserts.text, asserts.precision) == ("1 of 17 true, 16 in bulk", 1 / 5)
    assert evals.text == "0 of 11 true, all in bulk"
    assert evals.looks == math.sqrt(11)
    assert "11 decided by a standing rule" in rbtui("golden", "from-triage").stdout


def test_a_scan_lists_first_what_was_real_before(repo, workspace):
    first = repo.scan()
    repo.say(first, "eval", False)
    repo.say(first, "exec", True)
    repo.commit({"b.py": "eval(a)\nassert b\nexec(c)\n"})
    state = WorkbenchState(workspace, only_pr=repo.scan())
    state.adopt(finish(state.load()))
    assert [q.lead.rule for q in state.queue if q.lead.file == "b.py"] == ["B102", "B101", "B307"]
    assert state.questions.record.of("bandit").text == "1 of 2 true"


def test_scans_of_a_branch_become_the_one_pr_that_still_had_the_fault(repo, rbtui, workspace):
    first, faulty = repo.scan("bandit", "ruff"), repo.head
    repo.say(first, "eval", "fixed")
    repo.say(first, "exec", True, "old.py")
    repo.commit({"app.py": "\n" + CODE.replace("eval", "int") + "\n\nexec(2)\n"})
    repo.say(repo.scan("bandit", "ruff"), "assert", False)
    repo.switch("main")
    repo.commit({"elsewhere.txt": "x\n"})
    repo.switch("feature")
    repo.git("rebase", "main")
    repo.scan("bandit", "ruff")

    said = rbtui("golden", "from-triage").stdout

    assert repo.golden() == [[(2, True), (6, False)]]
    assert workspace.find_pr(workspace.store.sets.members("triage")[0]).head == faulty
    assert "1 PR from 3 scans" in said and "2 outside the change" in said
    assert "bandit, ruff supplied these findings, and so have an advantage" in said


def test_another_change_is_another_pr(repo, rbtui):
    repo.say(repo.scan(), "eval", True)
    repo.branch("other", "main")
    repo.commit({"b.py": "assert 1\n"})
    repo.say(repo.scan(), "assert", False, "b.py", BULK)
    rbtui("golden", "from-triage")
    assert repo.golden() == [[(2, True)], [(1, False)]]
    assert "1 decided in bulk" in rbtui("golden", "from-triage", "--no-bulk").stdout
    assert repo.golden() == [[(2, True)]]


def test_running_it_again_follows_verdicts_and_keeps_edits(repo, rbtui, workspace):
    scan = repo.scan()
    repo.say(scan, "eval", True)
    repo.say(scan, "assert", True)
    rbtui("golden", "from-triage")
    (key,) = workspace.store.sets.members("triage")
    evals, asserts = (one.finding.id for one in golden_entries(workspace, key))
    rbtui("golden", "edit", evals, "--message", "Runs what the caller sends")
    rbtui("golden", "discard", asserts)
    assert "Nothing has changed" in rbtui("golden", "from-triage").stdout

    repo.write({"app.py": CODE + "# more\n"})
    later = repo.scan("ruff", "bandit")
    repo.say(later, "eval", True)
    repo.say(later, "exec", False)
    rbtui("golden", "from-triage")

    accepted = [e.finding for e in golden_entries(workspace, key) if e.membership == "accepted"]
    assert workspace.store.sets.members("triage") == [key]
    assert sorted(f.message for f in accepted) == [
        "Runs what the caller sends",
        "Use of exec (bandit)",
    ]
    rbtui("set", "remove", "triage", key)
    rbtui("golden", "from-triage")
    assert repo.golden() == []


def test_the_set_is_run_scored_and_packed(repo, rbtui, tmp_path):
    repo.write({"notes.txt": "not committed\n"})
    scan = repo.scan()
    repo.say(scan, "eval", True)
    repo.say(scan, "assert", False)
    assert "uncommitted and untracked files: 1 PR" in rbtui("golden", "from-triage").stdout
    report = (tmp_path / "bandit.json").read_text()
    script = tmp_path / "bot.py"
    script.write_text(f"assert 'eval' in open('app.py').read()\nprint({report!r})")
    rbtui("agent", "add", "bandit", "--command", shlex.join([sys.executable, str(script)]))
    rbtui("run", "bandit", "--set", "triage", "--rounds", 1, "--no-sandbox")
    rbtui("judge", "--judge", "words")
    scored = rbtui("score", "--set", "triage", "--judge", "words", "--json")
    (row,) = json.loads(scored.stdout)
    assert (row["grounded_recall"], row["grounded_precision"]) == (1, 0.5)
    assert "bandit supplied golden findings" in scored.stderr

    assert "--scans adds them" in rbtui("pack", "create", tmp_path / "all.rbpack", code=1).stderr
    rbtui("pack", "create", tmp_path / "a.rbpack", "--set", "triage")
    rbtui("--home", tmp_path / "there", "pack", "import", tmp_path / "a.rbpack")
    with Workspace(tmp_path / "there") as there:
        assert repo.golden(there) == [[(2, True), (6, False)]]
        code = require_code(there, there.find_pr(there.store.sets.members("triage")[0]))
        assert code.new_text("app.py") == CODE


def test_a_secret_that_a_scan_flagged_stays_masked_without_the_scan(repo, rbtui, tmp_path):
    repo.commit({"app.py": 'password = "swordfish"  # hardcoded\neval(x)\n'})
    repo.say(repo.scan(), "eval", True)
    rbtui("golden", "from-triage")
    rbtui("pack", "create", tmp_path / "a.rbpack")
    rbtui("--home", tmp_path / "there", "pack", "import", tmp_path / "a.rbpack")
    with Workspace(tmp_path / "there") as there:
        (key,) = there.store.prs.keys()
        assert repo.golden(there) == [[(2, True)]]
        assert "swordfish" not in finish(learn_mask(there)).text("log in with swordfish", key)


def test_with_nothing_decided_no_set_is_made(repo, rbtui, workspace):
    repo.say(repo.scan(), "eval", "wont_fix")
    assert "1 marked won't fix" in rbtui("golden", "from-triage", code=1).stderr
    assert workspace.store.sets.names() == []
