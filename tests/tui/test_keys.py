"""A key means one thing on every page."""

from collections import defaultdict
from pkgutil import resolve_name

from rbtui.flows.workspace import Workspace
from rbtui.tui.keys import KEYS, SHARED_KEYS, keys_of
from rbtui.tui.page_registry import PAGES
from tests.support.workbench import workbench

# What config.toml could remap in the last release.
RELEASED = """
leaderboard pull_requests compare triage workspace golden undo redo theme palette help quit down up
left right top bottom half_down half_up page_down page_up choose next_pane previous_pane search
next_match previous_match next_hunk previous_hunk next_file previous_file split expand whole_file
range wrap zoom true false duplicate skip link unlink severity category fixed wont_fix note promote
copy editor ungroup next_agent previous_agent round next_pr previous_pr matrix sort set rank_by
filter_severity filter_category filter beta average judge judge_only shared charts insights
next_rival previous_rival swap minutes publish write_report golden_view discard reword merge
split_finding write accept_all mine gather suggest add_pr fetch import_bench import_findings
import_golden add_agent run_judge audit demo tick results cancel
"""


def test_actions_share_a_key_only_as_one_declared_verb():
    actions = defaultdict(set)
    for name, key in KEYS.items():
        for typed in filter(None, key.keys.split(",")):
            actions[typed].add(name)
    shared = {typed: names for typed, names in actions.items() if len(names) > 1}
    assert shared == {typed: set(names.split()) for typed, (_, names) in SHARED_KEYS.items()}


def test_no_page_binds_a_key_past_the_key_map():
    for spec in PAGES:
        for part in resolve_name(spec.target).__mro__:
            own = vars(part).get("BINDINGS", ()) if part.__module__.startswith("rbtui") else ()
            for binding in own:
                assert binding.key == ("escape" if binding.id is None else keys_of(binding.id)), (
                    part
                )


def test_the_released_names_stay():
    assert set(RELEASED.split()) <= set(KEYS)


async def test_an_action_without_a_key_is_in_a_menu_and_the_palette(workspace):
    async with workbench(workspace, screen="workspace") as ui:
        assert "palette_" not in ui.text
        await ui.press("i", "3")
        form = ui.app.screen.heading
        await ui.press("escape", "colon", *"add PR")
        await ui.until("add PR: Add a pull request")
        await ui.press("enter")
        assert ui.app.screen.heading == form == "Add a pull request"


async def test_config_gives_such_an_action_a_key(workspace):
    (workspace.home / "config.toml").write_text('[keys]\nadd_pr = "p"\n')
    with Workspace() as remapped:
        async with workbench(remapped, screen="workspace") as ui:
            await ui.press("p")
            assert ui.app.screen.heading == "Add a pull request"
