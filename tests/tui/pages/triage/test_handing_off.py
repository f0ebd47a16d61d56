"""Scanning again, and handing off, from the triage page."""

import json

import pytest

from rbtui.core.progress import finish
from rbtui.flows.branch.scan import latest_scan, open_branch
from tests.support import agents
from tests.support.git import Repo
from tests.support.workbench import workbench

BODY = """
code = open("app.py").read()
assert "crash" not in code, "it broke"
time.sleep(600 * ("slow" in code))
report(*code.split()[:2])
"""


@pytest.fixture
def repo(workspace, tmp_path, monkeypatch):
    """Its reviewer reports the first two words of app.py."""
    agents.need_sandbox()
    repo = Repo(tmp_path / "app")
    repo.commit({"README": "x\n"})
    repo.write({"app.py": "alpha\nbeta\n"})
    agents.register(workspace, tmp_path, BODY)
    scan = finish(open_branch(workspace, repo.path, [], reviewers=["bot"]))
    repo.opening = {"screen": "triage", "pr_key": scan.pr.key, "checkout": repo.path}
    monkeypatch.chdir(tmp_path)
    return repo


async def test_a_rescan_shows_what_is_new_and_gone_and_a_failed_one_changes_nothing(
    workspace, repo
):
    async with workbench(workspace, (80, 24), **repo.opening) as ui:
        repo.write({"app.py": "gamma\nbeta\n"})
        await ui.press(":rescan")
        assert "1 new, 1 carried, 1 gone" in ui.text and "alpha" not in ui.text
        await ui.press(":scan_changes")
        assert ui.words.index("New (1)") < ui.words.index("gamma") < ui.words.index("Gone")
        assert "alpha" in ui.words
        key = latest_scan(workspace, repo.path).key

        repo.write({"app.py": "crash\nbeta\n"})
        await ui.press("escape", ":rescan")
        assert "it broke" in ui.toasts and "The scan failed" in ui.text

        repo.write({"app.py": "slow\nbeta\n"})
        await ui.pilot.press("r")
        await ui.until("Running bot")
        await ui.press(":cancel")
        assert "The scan was stopped" in ui.text and "gamma" in ui.text
        assert latest_scan(workspace, repo.path).key == key == ui.app.opening.pr_key


async def test_the_hand_off_writes_the_chosen_findings_and_the_empty_list_offers_it(
    workspace, repo, tmp_path
):
    async with workbench(workspace, (80, 24), **repo.opening) as ui:
        await ui.press(":true", ":hand_off")
        assert "Confirmed (1)" in ui.text and "Open (2)" in ui.text and "Kept" not in ui.text
        await ui.press("1", "6", "enter")
        (only,) = json.loads((tmp_path / "rbtui-findings.json").read_text())
        assert only["verdict"] == "confirmed"

        await ui.press(":false")
        assert "hands off what you kept" in ui.text
        await ui.press(":hand_off", "3", "enter")
        assert "gh api" in ui.words
        assert only["message"] in json.loads((tmp_path / "rbtui-review.json").read_text())["body"]
        await ui.press("enter", ":hand_off", "2")
        await ui.fill("")
        assert "## Finding 1" in ui.app.clipboard


async def test_a_fix_undone_after_a_rescan_says_that_the_list_is_of_other_code(workspace, repo):
    repo.write({"app.py": "import os\nprint(missing)\n"})
    scan = finish(open_branch(workspace, repo.path, [], reviewers=["ruff:F401,F821"]))
    async with workbench(workspace, (80, 24), **repo.opening | {"pr_key": scan.pr.key}) as ui:
        await ui.press(":fix", "enter", ":rescan")
        assert "1 gone" in ui.text
        await ui.press(":undo")
        assert "r scans again" in ui.text
        assert (repo.path / "app.py").read_text().startswith("import os")


async def test_a_hand_off_is_no_part_of_the_next_scan(workspace, repo, monkeypatch):
    """Or it would be reviewed, and would show the answers in a set that is made from triage."""
    monkeypatch.chdir(repo.path)
    async with workbench(workspace, (80, 24), **repo.opening) as ui:
        await ui.press(":hand_off", "2", "enter", ":rescan")
        assert any("alpha" in file.read_text() for file in repo.path.glob("*.md"))
        assert "Nothing has changed" in ui.text


async def test_an_empty_list_does_not_hide_a_file_that_was_not_parsed(workspace, repo):
    repo.write({"app.py": "eval(input())\ndef (\n"})
    scan = finish(open_branch(workspace, repo.path, [], reviewers=["bandit", "bot"]))
    async with workbench(workspace, (80, 24), **repo.opening | {"pr_key": scan.pr.key}) as ui:
        assert "not all parsed" in ui.text
        await ui.press(":select_all", ":false", "enter")
        assert "Nothing is left" in ui.text and "could not parse app.py" in ui.words
