import pytest

from rbtui.core.analysis.minutes import Minutes
from rbtui.flows.scoring.results import saved_minutes
from rbtui.tui.pages.analysis.screen import InsightsScreen
from tests.support.contest import add_agent, add_contest, add_prs, by_agent
from tests.support.workbench import workbench


async def test_head_to_head_follows_the_keys(workspace):
    add_contest(workspace)
    async with workbench(workspace, (80, 24)) as ui:
        await ui.press(":insights")
        assert "strong and loud are too close to call" in ui.text and "A is better" in ui.text
        await ui.press(":next_rival")
        assert "strong is better than weak" in ui.text
        await ui.press("G")
        assert "strong is better" not in ui.text and "maybe 0" in ui.text
        await ui.press(":swap")
        assert "weak is worse than strong" in ui.text
        await ui.press("A")
        assert "loud (A) against strong (B)" in ui.text
        await ui.press("escape")
        assert not isinstance(ui.app.screen, InsightsScreen)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_every_tab_opens_for_a_lone_agent_whose_name_is_markup(workspace, size):
    add_agent(workspace, add_prs(workspace, 2), "[b]x[/]", [0], rounds=1)
    async with workbench(workspace, size) as ui:
        await ui.press(":insights", ":next_rival", ":swap", "a")
        for expected in (
            "It takes two agents",
            "Misses and noise",
            "by severity",
            "First place stays with [b]x[/]",
            "[b]x[/]: 1 tried",
            "[b]x[/] is the only reviewer",
        ):
            assert expected in ui.text
            await ui.press("tab")
        await ui.click("History")
        await ui.press("question_mark")
        assert "Approve a result" in ui.text and not ui.toasts


async def test_the_leaderboards_filter_carries_over(workspace):
    add_contest(workspace)
    async with workbench(workspace) as ui:
        await ui.press(":filter_severity", ":insights")
        assert "macro · high" in ui.text and "of 16 true golden findings" in ui.text


async def test_minutes_are_set_and_kept(workspace):
    add_agent(workspace, add_prs(workspace, 1), "bot", [0], false=2)
    async with workbench(workspace) as ui:
        await ui.press(":insights", "2", ":minutes")
        await ui.fill("7,5", "6", 1)
        assert "−4.5" in ui.text and saved_minutes(workspace) == Minutes(7.5, 6, 1)
        await ui.press(":minutes")
        await ui.fill("many", "6", 1)
        assert "not a number" in ui.text and saved_minutes(workspace) == Minutes(7.5, 6, 1)


async def test_publishing_asks_first_and_refuses_a_worse_configuration(workspace, rbtui):
    prs = add_prs(workspace, 3)
    add_agent(workspace, prs, "bot@old", [0])
    add_agent(workspace, prs, "bot@new", [0, 1])
    async with workbench(workspace) as ui:
        await ui.press(":insights", "5", ":publish", "n")
        assert "has improved" in ui.text and "Nothing is published" in ui.text
        await ui.press(":publish", "y")
        assert "Published bot@new" in ui.toasts and "Approved by" in ui.text
        await ui.press("a", ":publish")
        assert "does not beat" in ui.toasts
    assert list(by_agent(rbtui("score", "--published", "--json"))) == ["bot@new"]


async def test_files_are_written_in_the_background_and_never_replaced_unasked(workspace, tmp_path):
    add_contest(workspace)
    path = tmp_path / "out" / "report.html"
    async with workbench(workspace) as ui:
        await ui.press(":insights", ":next_rival", "w", "2")
        await ui.fill(path)
        page = path.read_text(encoding="utf-8")
        assert "strong (A) against weak (B)" in page and "security fault" not in page
        assert f"Wrote {path}" in ui.toasts
        for answer, start in (("n", "<!doctype"), ("y", "\ufeffagent,")):
            await ui.press("w", "5")
            await ui.fill(path)
            await ui.press(answer)
            assert path.read_text(encoding="utf-8").startswith(start)


async def test_an_example_opens_in_the_code_and_the_way_back_is_kept(workspace):
    prs = add_prs(workspace, 2)
    add_agent(workspace, prs, "other", [0, 1])
    add_agent(workspace, prs, "bot@1", [0])
    add_agent(workspace, prs, "bot@2", lambda _, round_: [0, 1, 2] + [3] * (round_ == 2))
    async with workbench(workspace, (80, 24)) as ui:
        await ui.press(":insights")
        assert "bot@2 (A) against bot@1 (B)" in ui.text and "Why: bot@2 catches 6" in ui.text
        await ui.press(*[":next_match"] * 6, "enter")
        assert "bot@2 · round 2 of 3" in ui.text and "testing fault 2" in ui.text
        await ui.press("R")
        assert "caught in some rounds only" in ui.words
        await ui.press("1", ":insights", ":previous_match", "enter")
        assert ui.app.place.pr_key == prs[0][0].key
        await ui.press("1", ":insights")
        await ui.click("testing fault 2")
        assert ui.app.place.pr_key == prs[1][0].key
