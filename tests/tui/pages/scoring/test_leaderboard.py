from tests.support.records import add_golden, add_pr, add_review, golden
from tests.support.workbench import workbench


def ranking(ui):
    return [(row.agent, row.rank) for row in ui.app.state.board.rows]


async def test_keys_change_the_view_and_the_ranking_follows(workspace, small):
    async with workbench(workspace) as ui:
        assert ranking(ui) == [("alpha", 1), ("beta", 2)]
        assert "judge recorded" in ui.text
        await ui.press("S")
        assert ranking(ui) == [("alpha", 1), ("beta", 1)]
        await ui.press("b", "m", "C", "3")
        view = ui.app.state.view
        assert (view.beta, view.micro, view.slice.categories) == (2, True, ("security",))
        assert "F2" in ui.text
        await ui.press("h", "r")
        assert ui.app.state.view.rank_by == "grounded_recall"
        await ui.click("Hit rate")
        assert ui.app.state.view.rank_by == "hit_rate"


async def test_enter_lists_the_findings_behind_a_cell_and_leads_to_the_code(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press("j", "h")
        assert "Grounded recall 66.7 · 2 of 3" in ui.text
        await ui.press("enter")
        assert "3 golden findings: 2 matched · 1 missed" in ui.text
        await ui.press("enter")
        assert ui.app.current_mode == "compare"
        assert ui.app.screen.question().golden == small.golden[2]


async def test_the_heat_map_counts_and_opens_a_kind(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press("j", "p")
        row = next(line for line in ui.text.split("\n") if "correctness" in line)
        assert row.split()[-4:] == ["100%", "1/1", "0%", "0/1"]
        await ui.press("l", "l", "enter")
        assert "1 golden finding: 1 missed" in ui.text


async def test_choosing_a_set_and_searching_and_sorting_its_prs(workspace, small):
    for number, title in ((1, "Zebra fix"), (2, "Apple fix"), (3, "Other")):
        pr = add_pr(workspace, number, "second", title=title)
        add_golden(workspace, pr, golden("bug"))
        add_review(workspace, pr, "gamma")
    async with workbench(workspace) as ui:
        await ui.press("s", "2")
        assert ranking(ui) == [("gamma", 1)]
        await ui.press("2", "slash", *"fix", "enter", "o")
        assert "2 of 3 pull requests" in ui.text
        assert ui.text.index("Apple fix") < ui.text.index("Zebra fix")
        assert "✓0  ○1" in ui.text
        await ui.press("escape")
        assert "Other" in ui.text


async def test_nobody_is_first_when_no_pr_passes_the_filter(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press("F", "5")
        assert not ui.app.state.board.prs
        assert "– alpha" in ui.text
