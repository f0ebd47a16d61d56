from rbtui.flows.prs.sets import members_by_set
from tests.support.records import add_pr
from tests.support.workbench import workbench

TO_THE_SETS = ["tab"] * 3


async def test_a_set_is_made_changed_chosen_and_forgotten(workspace):
    titles = ["Add a cart", "Add taxes", "Fix the cart"]
    cart, taxes, fix = (add_pr(workspace, n, title=t).key for n, t in enumerate(titles, 1))
    async with workbench(workspace, (80, 24), screen="workspace") as ui:
        await ui.press(":new_set")
        await ui.fill("main")
        assert "already" in ui.text
        await ui.fill("carts")
        await ui.press("slash", *"cart", "enter", "asterisk", "enter")
        assert members_by_set(workspace)["carts"] == [cart, fix]
        await ui.press(*TO_THE_SETS, "j", ":edit_set", "space", "space", "enter")
        assert set(members_by_set(workspace)["carts"]) == {taxes, fix}
        await ui.press("enter")
        assert workspace.find_set() == ui.app.state.board.set_name == "carts"
        await ui.press(":remove", "n")
        assert "carts" in members_by_set(workspace)
        await ui.press(":remove", "y", "1")
        assert members_by_set(workspace) == {"main": [cart, taxes, fix]}
        assert ui.app.state.board.set_name == "main"


async def test_ticks_leave_alone_what_a_command_changed_meanwhile(workspace, rbtui):
    first, second = add_pr(workspace, 1), add_pr(workspace, 2, set_name=None)
    async with workbench(workspace, screen="workspace") as ui:
        await ui.press(*TO_THE_SETS, ":edit_set", "space")
        rbtui("set", "add", "main", second.key)
        await ui.press("enter")
        assert members_by_set(workspace) == {"main": [second.key]}
        assert workspace.find_pr(first.key)
        await ui.press(":remove", "y", "0")
        assert "Next: Choose a repository" in ui.text
