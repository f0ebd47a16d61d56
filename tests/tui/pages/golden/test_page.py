import pytest

from rbtui.core.golden.proposals import sources_of
from rbtui.flows.scoring.case_cache import CaseCache
from tests.support.mining import mined, places, rows, shop
from tests.support.records import add_golden, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


@pytest.fixture
def team(tmp_path):
    return shop(tmp_path / "shop")


@pytest.fixture
def pr(workspace, team):
    return workspace.find_pr(mined(workspace, team).pr_keys[0])


def accepted(workspace):
    return [(row.finding.place, row.finding.label.valid) for row in rows(workspace, "accepted")]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_proposals_are_decided_by_key_beside_their_evidence(workspace, pr, size):
    add_review(workspace, pr, "bot", finding("total skips the first item", 7, "cart.py"))
    async with workbench(workspace, size, screen="golden") as ui:
        assert "+ for index in range(len(items)):" in " ".join(ui.text.split())
        assert "for index in range(1, len(items)):" in ui.text.split("cart.py ›")[-1]
        await ui.press("S", "1", "t", "f")
        assert accepted(workspace) == [("cart.py:7", True), ("cart.py:13-14", False)]
        assert rows(workspace)[0].finding.label.severity == "high"
        assert "No proposal is waiting" in ui.text
        assert not CaseCache(workspace).summary(pr.key).unjudged
        await ui.press("u", "d")
        assert places(workspace, "removed") == [(1, "cart.py:13-14")]
        await ui.press("V", "V", "V")
        assert "4 PRs (3 clean), 1 golden finding" in ui.text and "later fix" in ui.text
        await ui.press("V")
        assert "Discarded: Fix" in ui.text and "(undone) Accepted" in ui.text


async def test_editing_merging_and_splitting_leave_proposals_unscored(workspace, pr):
    async with workbench(workspace, screen="golden") as ui:
        await ui.press("E", "exclamation_mark", "tab", "9", "enter")
        assert "cart.py has 20 lines" in ui.text
        await ui.press("backspace", "minus", "8", "enter")
        assert places(workspace) == [(1, "cart.py:13-14"), (1, "cart.py:7-8")]
        await ui.press("j", "m", "1")
        [row] = rows(workspace, "proposed")
        assert row.finding.message.endswith("item!") and len(sources_of(row.finding)) == 2
        await ui.press("x")
        assert places(workspace) == [(1, "cart.py:13-14"), (1, "cart.py:7-8")]
        await ui.press("G", "x")
        await ui.fill("Divides by zero", "Rounds nothing", "")
        assert len(places(workspace)) == 3 and accepted(workspace) == []
        await ui.press("A", "n")
        assert accepted(workspace) == []
        await ui.press("A", "y")
        assert len(accepted(workspace)) == 3


async def test_a_finding_is_written_on_selected_lines_of_a_clean_pr(workspace, pr):
    async with workbench(workspace, (80, 24), screen="golden") as ui:
        await ui.click("PRs 4")
        await ui.press("j", "enter", "G", "v", "k", "w", *"VAT", "tab", "tab", *"low", "enter")
        [row] = rows(workspace, "accepted")
        assert (row.pr.number, row.finding.place, row.finding.message) == (2, "tax.py:1-2", "VAT")
        assert (row.finding.label.valid, row.finding.label.severity) == (True, "low")
        await ui.press("u")
        assert accepted(workspace) == []


async def test_an_empty_workspace_mines_and_gathers(workspace, team):
    async with workbench(workspace, screen="golden") as ui:
        await ui.press("M")
        await ui.fill(team.path, 50, "")
        assert "Proposed 2" in ui.text and "Fix total skipping" in ui.text
        pr = rows(workspace)[0].pr
        add_review(
            workspace, pr, "bot", finding("Any [b]file[/b] can be read\x1b[2J", 18, "cart.py")
        )
        await ui.press("i", "1", "G")
        assert (1, "cart.py:18") in places(workspace)
        assert "Any [b]file[/b] can be read␛[2J" in ui.text


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_a_pr_without_code_still_lists_its_findings_by_file(workspace, size):
    add_golden(workspace, add_pr(workspace), golden("the socket leaks"), golden("eval runs text"))
    async with workbench(workspace, size, screen="golden") as ui:
        assert "has no code here" in ui.text
        assert "true · the socket leaks" in ui.text and "true · eval runs text" in ui.text


async def test_a_six_digit_pr_number_is_shown_whole(workspace):
    add_golden(workspace, add_pr(workspace, 103633), golden("the socket leaks"))
    async with workbench(workspace, (80, 24), screen="golden") as ui:
        assert "#103633 the socket leaks" in ui.text
        await ui.press("V")
        assert "Pull requests" in ui.text and "#103633" in ui.text


async def test_mining_turns_to_its_proposals(workspace, team):
    add_pr(workspace, 99)
    async with workbench(workspace, screen="golden") as ui:
        assert "Pull requests" in ui.text.split("\n")[2]
        await ui.press("M")
        await ui.fill(team.path, 50, "")
        assert "Proposed · 1 of 2" in ui.text
