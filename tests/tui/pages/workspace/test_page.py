import sys

from rbtui.agents.sandbox.landlock import plan
from rbtui.flows.agents.registration import list_agents
from rbtui.flows.judges.choice import chosen_judge
from tests.support.agents import UID_MAP
from tests.support.git import Repo
from tests.support.workbench import workbench


async def test_from_an_empty_workspace_to_a_leaderboard(workspace, tmp_path):
    repo = Repo(tmp_path / "shop")
    base = repo.commit({"app.py": "x = 1\n"})
    head = repo.commit({"app.py": "x = eval(user_text)\n"})
    listing = tmp_path / "findings.txt"
    listing.write_text("app.py:1: `eval` runs `user_text`, which is untrusted input\n")
    async with workbench(workspace) as ui:
        assert "This workspace is empty" in ui.text
        await ui.press("5", ":add_pr")
        await ui.fill(repo.path, 7, base, head)
        (key,) = workspace.store.prs.keys()
        await ui.press(":import_golden")
        await ui.fill(listing, key)
        await ui.press(":import_findings")
        await ui.fill(f"'{listing}'", "scanner", 1, key, "missing")
        await ui.press("1")
        assert ui.app.state.board.rows[0].metrics["grounded_recall"].value == 1
        assert "scanner" in ui.text


async def test_a_refused_form_keeps_its_text_and_a_failed_job_says_why(workspace, tmp_path):
    async with workbench(workspace, screen="workspace") as ui:
        await ui.press(":import_bench")
        await ui.fill(tmp_path / "nowhere")
        assert "does not exist" in ui.words
        assert ui.app.focused.value == str(tmp_path / "nowhere")
        (tmp_path / "nowhere").mkdir()
        await ui.press("enter")
        assert "✗ failed" in ui.text
        assert "nowhere" in ui.toasts
        await ui.press(":demo")
        assert ui.app.return_value == "demo"


async def test_a_run_leaves_the_rest_usable_and_can_be_cancelled(
    workspace, small, tmp_path, stored
):
    script = tmp_path / "slow.py"
    script.write_text("import time\ntime.sleep(600)\n")
    async with workbench(workspace, screen="workspace") as ui:
        await ui.press(":add_agent", "4")
        await ui.fill("slow", f"{sys.executable} {script}", "", "")
        assert [agent.spec.address for agent in list_agents(workspace)] == ["slow"]
        await ui.press("tab", "tab", "enter")
        await ui.pilot.press("enter", "enter")
        await ui.until("⟳ running")
        await ui.pilot.press("4")
        await ui.until("Are these the same issue?")
        await ui.pilot.press("t", "5")
        await ui.until("x cancel")
        await ui.press(":cancel")
        assert "■ stopped" in ui.text
        assert len(stored()) == 1
        assert "slow" not in workspace.store.reviews.agents()


async def test_a_reviewer_that_cannot_be_confined_is_refused_with_the_whole_remedy(
    workspace, small, rbtui, tmp_path, monkeypatch
):
    """AppArmor's remedy is the longest."""
    rbtui("agent", "add", "bot", "--command", "true")
    (bwrap := tmp_path / "bwrap").write_text(f"#!/bin/sh\necho '{UID_MAP}' >&2; exit 1\n")
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(plan, "NEWEST_ABI", 2)  # too old
    async with workbench(workspace, (80, 24), draw_toasts=True, screen="workspace") as ui:
        await ui.press("tab", "tab", "enter", "enter", "enter")
        assert "cannot be confined" in ui.toasts and "--no-sandbox" in ui.toasts
        box = ui.app.screen.query_one("Toast").content_region
        drawn = "".join(row[box.x : box.right] for row in ui.text.split("\n"))
        assert "".join(ui.toasts.split()) in "".join(drawn.split())
    assert "bot" not in workspace.store.reviews.agents()


async def test_the_judge_changes_only_when_confirmed_and_usable(workspace, small):
    async with workbench(workspace, screen="workspace") as ui:
        assert "▌✓ default recorded" in ui.text
        await ui.press("g", "enter", "escape", "j", "enter", "y")
        assert "needs the encoder" in ui.toasts
        assert chosen_judge(workspace) == "recorded"
        await ui.press("k", "enter", "y")
        assert chosen_judge(workspace) == "words"
        assert not ui.app.state.board.rows[0].metrics["grounded_recall"].pending
