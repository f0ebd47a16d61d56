from rbtui.flows.analysis.combinations import saved_budget
from tests.support.contest import add_agent, add_prs
from tests.support.records import add_golden, add_pr, add_review, golden
from tests.support.workbench import workbench


def ranking(ui):
    return [(row.agent, row.rank) for row in ui.app.state.board.rows]


async def test_keys_change_the_view_and_the_ranking_follows(workspace, small):
    async with workbench(workspace) as ui:
        assert ranking(ui) == [("alpha", 1), ("beta", 2)]
        assert "judge recorded" in ui.text
        await ui.press(":filter_severity")
        assert ranking(ui) == [("alpha", 1), ("beta", 1)]
        await ui.press(":beta", ":average", ":filter_category", "3")
        view = ui.app.state.view
        assert (view.beta, view.micro, view.slice.categories) == (2, True, ("security",))
        assert "F2" in ui.text
        await ui.press(":all_figures", "h", ":rank_by")
        assert ui.app.state.view.rank_by == "grounded_recall"
        await ui.click("Hit rate")
        assert ui.app.state.view.rank_by == "hit_rate"


async def test_enter_lists_the_findings_behind_a_cell_and_leads_to_the_code(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press(":all_figures", "j", "h")
        assert "Grounded recall 66.7 · 2 of 3" in ui.text
        await ui.press("enter")
        assert "3 golden findings: 2 matched · 1 missed" in ui.text
        await ui.press("enter")
        assert ui.app.current_mode == "compare"
        assert ui.app.screen.question().golden == small.golden[2]


async def test_the_heat_map_counts_and_opens_a_kind(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press("j", ":charts")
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
        await ui.press(":set", "2")
        assert ranking(ui) == [("gamma", 1)]
        await ui.press("2", "slash", *"fix", "enter", "o")
        assert "2 of 3 pull requests" in ui.text
        assert ui.text.index("Apple fix") < ui.text.index("Zebra fix")
        assert "missed by gamma" in ui.text
        await ui.press("escape")
        assert "Other" in ui.text


async def test_nobody_is_first_when_no_pr_passes_the_filter(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press("F", "3", "5", ":all_figures")
        assert not ui.app.state.board.prs
        assert "– alpha" in ui.text


def add_twelve(workspace):
    prs = add_prs(workspace, 4, known_false=False)
    add_agent(workspace, prs, "loud", [0, 1, 2, 3], unlabelled=9, rounds=1)
    for number in range(11):
        add_agent(workspace, prs, f"reviewer{number}", [0, 1, 2][: 3 - number // 4], rounds=1)


async def test_the_first_screen_states_the_choice_and_its_doubt(workspace, rbtui):
    add_twelve(workspace)
    printed = rbtui("score").stdout.split("\n\n")[0].splitlines()[1:]
    async with workbench(workspace, size=(80, 24)) as ui:
        assert printed[0] == "Take reviewer0, for now."
        assert [line for line in printed if line.partition(" Run `")[0] not in ui.words] == []
        assert "► reviewer0 ◆ 30.0 12 of 16 3.0 0" in ui.words
        assert "► the choice · ≈ too close to call · ◆ none catches more for less" in ui.words
        assert "Augmented" not in ui.text
        await ui.press(":all_figures")
        assert "Augmented" in ui.text and "≈ too close to the row above" in ui.text
        await ui.press(":all_figures", ":charts")
        assert "findings per PR" in ui.text and "micro" in ui.text
        await ui.press("escape", ":minutes")
        await ui.fill(10, 5, 0)
        assert "Take loud, for now." in ui.text
        await ui.press(":audit")
        assert ui.app.current_mode == "audit"


async def test_the_arrows_change_the_budget_of_a_combination(workspace):
    add_twelve(workspace)
    async with workbench(workspace, size=(80, 24)) as ui:
        await ui.press(":combine")
        assert "Within 10 findings a PR, reviewer0 alone catches 12 of 16" in ui.words
        await ui.press("right", "right", "right")
        assert "Within 13 findings a PR, loud alone catches 16 of 16" in ui.words
        await ui.press("enter")
        assert saved_budget(workspace) == 13


async def test_samples_are_named_as_such_after_a_teams_own_pr(workspace):
    for number in (1, 2):
        pr = add_pr(workspace, number)
        add_golden(workspace, pr, golden("fault"))
        add_review(workspace, pr, "bot", details={"sample": number == 2})
    async with workbench(workspace, size=(200, 50)) as ui:
        assert "The samples are model-written" in ui.words
