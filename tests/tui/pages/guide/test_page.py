import pytest

from rbtui.flows import guide
from rbtui.flows.agents.registration import list_agents
from rbtui.flows.workspace import Workspace
from tests.support.agents import add_prs, need_sandbox, register
from tests.support.mining import Team, shop
from tests.support.records import add_golden, golden
from tests.support.workbench import workbench

SMALL = (80, 24)
RULES = '''\
def apply_rule(rule, amount):
    """The amount after a customer's discount rule."""
    rate = eval(rule)
    return amount * (1 - rate)
'''


@pytest.fixture
def team(tmp_path, monkeypatch):
    """At ~/shop, with one fixed vulnerability, and ~/fixes.csv with that and a bad row."""
    monkeypatch.setenv("HOME", str(tmp_path))
    team = Team(tmp_path / "shop")
    team.squash(1, "Add discount rules", {"rules.py": RULES})
    fix = team.squash(2, "Parse rules", team.edited("rules.py", "eval(rule)", "float(rule)"))
    (tmp_path / "fixes.csv").write_text(
        "id,title,severity,cwe,fix\n"
        f"CVE-2099-0001,Code injection: insecure `eval` of a discount rule,high,CWE-95,{fix}\n"
        f"CVE-2099-0002,A row whose commit is not here,low,CWE-20,{'f' * 40}\n"
    )
    return team


async def test_from_an_empty_workspace_to_the_grid(workspace, team, tmp_path):
    need_sandbox()
    async with workbench(workspace, SMALL, screen="guide") as ui:
        await ui.press("enter", *"~/sh", "tab", "enter")
        assert "Next: Find known faults" in ui.text
        await ui.press("enter", "1", *"~/fi", "tab", "enter", "enter", "enter")
        assert "Next: Review the proposals" in ui.text and "Proposed 1 of 2 rows" in ui.text
        await ui.press("enter", "1", "t")
        assert "Next: Add reviewers" in ui.text
        await ui.press("0", "enter", "1")
        assert "Next: Run the reviewers" in ui.text

    (key,) = workspace.store.prs.keys()
    (reviews := tmp_path / "reviews").mkdir()
    (reviews / f"{key}.txt").write_text("rules.py:1: Add type annotations to this function\n")
    with Workspace() as reopened:
        assert guide.needs_guide(reopened)
        async with workbench(reopened, SMALL, screen="guide") as ui:
            assert "Next: Run the reviewers" in ui.text
            await ui.press("k", "k", ":receipt")
            assert "CVE-2099-0002" in ui.text and "ffffffff" in ui.text
            await ui.press("escape", ":add", "5")
            await ui.fill(reviews, "hosted", 1, "", "missing")
            await ui.press("enter")
            assert "Next: Read the answer" in ui.text
            await ui.press("enter")
            assert "CVE-2099-0001" in ui.text
            recall = {r.agent: r.metrics["grounded_recall"].value for r in ui.app.state.board.rows}
            assert recall == {"ruff": 1, "hosted": 0}
        assert not guide.needs_guide(reopened)


async def test_mining_leads_to_the_leaderboard_beside_commands(workspace, rbtui, tmp_path):
    team = shop(tmp_path / "shop")
    (review := tmp_path / "pr-1.txt").write_text("cart.py:7: `total` skips the first item\n")
    async with workbench(workspace, SMALL, screen="guide") as ui:
        await ui.press("j", "enter")  # it asks for the repository first
        await ui.fill(team.path)
        await ui.press("2", "enter", "enter")
        await ui.press("enter", "2", "y", "0")
        assert "2 accepted" in ui.text and "Next: Add reviewers" in ui.text
        rbtui("import", "findings", review, "--agent", "hosted", "--silent-is-clean")
        await ui.until("Next: Judge")
        await ui.press("enter", "enter")
        assert ui.app.current_mode == "leaderboard" and len(ui.app.screen_stack) == 1
        assert "hosted" in ui.text


async def test_a_failed_trace_says_why_and_its_form_comes_back_as_typed(workspace, team):
    guide.choose_repository(workspace, str(team.path))
    async with workbench(workspace, SMALL, screen="guide") as ui:
        await ui.press("enter", "1")
        await ui.fill("~/fixes.csv", "some", "mian")
        assert "'some' is no count of PRs" in ui.words
        await ui.fill("~/fixes.csv", 0, "mian")
        assert "✗ Find known faults" in ui.text and "mian" in ui.text
        await ui.press("enter", "1", "escape", "enter", "1")
        assert [box.value for box in ui.app.screen.query("Input")] == ["~/fixes.csv", "0", "mian"]
        await ui.fill("~/fixes.csv", 0, "main")
        assert "✓ Find known faults" in ui.text


async def test_a_run_shows_its_progress_and_stops(workspace, tmp_path):
    need_sandbox()
    (pr,) = add_prs(workspace, tmp_path)
    add_golden(workspace, pr, golden("a leak"))
    register(workspace, tmp_path, "time.sleep(600)")
    async with workbench(workspace, SMALL, screen="guide") as ui:
        await ui.pilot.press("enter")
        await ui.until("Running bot 0%")
        await ui.pilot.press("enter")
        await ui.press(":cancel")
        assert "stopped · still to run: bot" in ui.text
        assert [job.state for job in ui.app.jobs.all if job.kind] == ["cancelled"]


async def test_a_later_step_says_what_comes_first_and_a_preset_replaces_no_agent(workspace, rbtui):
    rbtui("agent", "add", "ruff", "--command", "true")
    async with workbench(workspace, SMALL, screen="guide") as ui:
        await ui.press("G", "enter")
        assert "Next: Choose a repository" in ui.toasts
        await ui.press(":add", "1", "enter", "enter")
    presets = {one.spec.address: one.spec.preset for one in list_agents(workspace)}
    assert presets == {"ruff": "", "ruff@2": "ruff"}
