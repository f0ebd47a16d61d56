import pytest

from rbtui.core.golden.bugs import bug_of
from rbtui.core.golden.proposals import sources_of
from rbtui.flows.scoring.case_cache import CaseCache
from tests.support.mining import mined, places, rows, shop, traced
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
        await ui.press("u", ":discard")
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
        await ui.press("j", ":merge", "1")
        [row] = rows(workspace, "proposed")
        assert row.finding.message.endswith("item!") and len(sources_of(row.finding)) == 2
        await ui.press(":split_finding")
        assert places(workspace) == [(1, "cart.py:13-14"), (1, "cart.py:7-8")]
        await ui.press("G", ":split_finding")
        await ui.fill("Divides by zero", "Rounds nothing", "")
        assert len(places(workspace)) == 3 and accepted(workspace) == []
        await ui.press(":accept_all", "n")
        assert accepted(workspace) == []
        await ui.press(":accept_all", "y")
        assert len(accepted(workspace)) == 3


async def test_a_finding_is_written_on_selected_lines_of_a_clean_pr(workspace, pr):
    async with workbench(workspace, (80, 24), screen="golden") as ui:
        await ui.click("PRs 4")
        await ui.press("j", "enter", "G", "v", "k", ":add", *"VAT", "tab", "tab", *"low", "enter")
        [row] = rows(workspace, "accepted")
        assert (row.pr.number, row.finding.place, row.finding.message) == (2, "tax.py:1-2", "VAT")
        assert (row.finding.label.valid, row.finding.label.severity) == (True, "low")
        await ui.press("u")
        assert accepted(workspace) == []


async def mine_from_the_page(ui, team):
    await ui.press(":mine")
    await ui.fill(team.path)
    await ui.press("2")
    await ui.fill(50, "")
    await ui.press("enter", "1")


async def test_an_empty_workspace_mines_and_gathers(workspace, team):
    async with workbench(workspace, screen="golden") as ui:
        await mine_from_the_page(ui, team)
        assert "Proposed 2" in ui.text and "Fix total skipping" in ui.text
        pr = rows(workspace)[0].pr
        add_review(
            workspace, pr, "bot", finding("Any [b]file[/b] can be read\x1b[2J", 18, "cart.py")
        )
        await ui.press("i", "3", "1", "G")
        assert (1, "cart.py:18") in places(workspace)
        assert "Any [b]file[/b] can be read␛[2J" in ui.text


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_a_pr_without_code_still_lists_its_findings_by_file(workspace, size):
    add_golden(workspace, add_pr(workspace), golden("the socket leaks"), golden("eval runs text"))
    async with workbench(workspace, size, screen="golden") as ui:
        assert "has no code here" in ui.text and not ui.app.screen.diff.display
        await ui.press("V")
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
        await mine_from_the_page(ui, team)
        assert "Proposed · 1 of 2" in ui.text


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_one_key_takes_the_replay_or_the_next_candidate(workspace, team, tmp_path, size):
    culprit = team.git("rev-parse", "topic-1")
    fixes = [team.git("rev-parse", name) for name in ("HEAD~", "HEAD")]
    traced(
        workspace, team, *(f"SEC-{n},Fault {n},,,{sha},{culprit}" for n, sha in enumerate(fixes))
    )
    async with workbench(workspace, size, screen="golden") as ui:
        assert "SEC-0" in ui.text and f"{culprit[:8]} 2023-11-14 Add the cart" in ui.text
        await ui.press("j", "M", "2")
        assert "Proposed on the replay" in ui.text and "[replay] Update cart.py" in ui.text
        assert (
            "SEC-1" in ui.text and "return total(items) / count" in ui.text.split("cart.py ›")[-1]
        )
        assert sorted(row.pr.kind for row in rows(workspace, "proposed")) == ["real", "replayed"]
        await ui.press("M", "1")
        assert [pr.kind for pr in workspace.store.prs.all()] == ["real"]
        await ui.burst(":replay", "t")
        [row] = rows(workspace, "accepted")
        assert (row.pr.kind, bug_of(row.finding).id) == ("replayed", "SEC-1")
