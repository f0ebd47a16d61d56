"""A scanner that rbtui runs is held against its own scan of the base."""

import pytest

from rbtui.agents.presets import preset_spec
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.agents.registration import add_agent
from rbtui.flows.agents.run import run_agent
from rbtui.store.agents import AgentStore
from tests.support.agents import need_sandbox, register, run_once
from tests.support.git import Repo
from tests.support.reports import places

BEFORE = {"guard.py": "CHECKED = True\n", "app.py": "import os\nos.system(input())\neval('1')\n"}
SCANNER = """
at_head = "True" not in open("guard.py").read()
alarms = [("app.py", 3, "eval")] + ([("app.py", 2, "Unchecked input")] if at_head else [])
{more}
print(json.dumps({{"diagnostics": [
    {{"message": text, "location": {{"path": path, "range": {{"start": {{"line": line}}}}}}}}
    for path, line, text in alarms
]}}))
"""
COUNTING = "open(sys.argv[1], 'a').write('head ' if at_head else 'base ')"
CAUSED = [("app.py:2", "Unchecked input")]


@pytest.fixture
def add(workspace, tmp_path):
    """Adds PRs from one base, which their target branch has left behind."""

    def prs(before, *changes):
        repo = Repo(tmp_path / "app")
        fork = repo.commit(before)
        base = repo.commit({"guard.py": "CHECKED = None\n"})
        for number, files in enumerate(changes, 1):
            repo.branch(f"pr{number}", fork)
            pr = repo.as_pr(workspace, base, repo.commit(files), number=number)
            workspace.store.prs.save(pr)
            workspace.store.sets.add("main", [pr.key])

    return prs


@pytest.fixture
def scanner(add, workspace, tmp_path):
    def make(more="", **fields):
        add(BEFORE, {"guard.py": "CHECKED = False\n"}, {"guard.py": "CHECKED = 0\n"})
        body = SCANNER.format(more=more)
        return register(workspace, tmp_path, body, arguments=[tmp_path / "calls"], **fields)

    return make


def test_rounds_prs_and_runs_share_one_scan_of_the_merge_base(scanner, workspace, tmp_path):
    script = scanner(COUNTING)

    def base_scans(**options):
        finish(run_agent(workspace, "bot", jobs=2, sandboxed=False, **options))
        return (tmp_path / "calls").read_text().count("base")

    assert (base_scans(rounds=2), base_scans(rounds=3)) == (1, 1)
    for review in workspace.store.reviews.of_run(RunKey("bot", 3)):
        assert places(review) == CAUSED
        outside = workspace.store.reviews.outside(review.run, review.pr_key)
        assert [one.message for one in outside] == ["eval"]
    script.write_text(script.read_text().replace('"eval"', '"Uses eval"'))
    AgentStore(workspace.store).discard_results("bot")
    assert base_scans(rounds=1) == 2
    assert places(workspace.store.reviews.of_run(RunKey("bot"))[0]) == CAUSED
    assert base_scans(rounds=1, fresh=True) == 3


def test_a_reviewer_that_may_call_a_model_starts_once(scanner, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "not-a-real-key-at-all")
    scanner(COUNTING, secrets=("MODEL_KEY",))
    run_once(workspace, sandboxed=False)
    assert (tmp_path / "calls").read_text() == "head head "


def test_a_failed_scan_of_the_base_fails_the_review(scanner, workspace):
    need_sandbox()
    scanner("at_head or sys.exit('no rules here')")
    review = run_once(workspace)
    assert (review.status, review.findings) == ("crashed", ())
    assert "scan of the base" in review.details["error"]
    assert "no rules here" in review.details["error"]


def test_the_base_is_not_scanned_when_every_alarm_is_on_new_code(scanner, workspace):
    need_sandbox()
    scanner("alarms = [('guard.py', 1, 'Off')] if at_head else sys.exit(2)")
    assert places(run_once(workspace)) == [("guard.py:1", "Off")]


@pytest.mark.parametrize(
    "changed",
    [
        "open(env['RB_DIFF']).read()",
        "subprocess.getoutput(f'git diff --name-only {env[\"RB_BASE\"]}...HEAD')",
    ],
)
def test_a_scanner_of_changed_files_also_reads_them_on_the_base(add, workspace, tmp_path, changed):
    need_sandbox()
    add(BEFORE, {"guard.py": "CHECKED = 0\n", "app.py": BEFORE["app.py"] + "x = 1\n"})
    only_changed = f"alarms = [alarm for alarm in alarms if alarm[0] in {changed}]"
    register(workspace, tmp_path, SCANNER.format(more=only_changed))
    assert places(run_once(workspace)) == CAUSED


@pytest.mark.parametrize(("preset", "rules"), [("ruff", ["S301", "F821"]), ("bandit", ["B301"])])
def test_real_scanners_report_what_a_changed_import_caused(add, workspace, preset, rules):
    need_sandbox()
    use = "\n\ndef read(text):\n    return eval(text), codec.loads(text), shlex.quote(text)\n"
    before, after = "import json as codec\nimport shlex\n", "import pickle as codec\n"
    add({"app.py": before + use}, {"app.py": after + use})
    add_agent(workspace, preset_spec("bot", preset))
    found = run_once(workspace).findings
    assert [one.rule for one in found if one.start_line == 5] == rules
