import random
from dataclasses import replace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.workspace import Workspace
from rbtui.tui.app import Workbench
from rbtui.tui.keys import KEYS, keys_of
from rbtui.tui.widgets.help import Help
from tests.support.records import add_golden, add_links, add_review, finding, golden
from tests.support.workbench import workbench

HOSTILE = "[/nope][@click=app.quit]a[i] \x1b]0;owned\x07 \u202eevil\x9b"


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_untrusted_text_stays_text_on_every_page(workspace, small, size):
    workspace.store.prs.save(replace(small.pr, title=HOSTILE, body=HOSTILE, language=HOSTILE))
    goldens = add_golden(workspace, small.pr, golden(HOSTILE, file=HOSTILE, producer=HOSTILE))
    findings = add_review(
        workspace, small.pr, "[/x]a[i]", finding(HOSTILE, file=HOSTILE, rule=HOSTILE)
    )
    add_links(workspace, findings, goldens, {(0, 0)}, {(0, 0): 0.5})
    async with workbench(workspace, size) as ui:
        for key in ("1", "enter", "escape", "2", "3", "m", "escape", "4", "L", "escape", "0", "5"):
            await ui.press(key)
            assert "a[i]" in ui.text, key
            assert not set("\x1b\x07\x9b\u202e") & set(ui.text)
        await ui.press("4")
        assert "␛]0;owned␇" in ui.text


async def test_keys_are_remapped_in_the_config_file(workspace, small, stored):
    (workspace.home / "config.toml").write_text('[keys]\ntrue = "y"\ndown = "w"\n')
    with Workspace() as remapped:
        async with workbench(remapped, screen="triage") as ui:
            assert "y same issue" in ui.text
            await ui.press("t", "w", "y")
    assert stored() == [("link", small.alpha[2].id, True, small.golden[2].id)]


async def test_a_remapped_key_beats_another_action_s_default(workspace, small):
    (workspace.home / "config.toml").write_text('[keys]\ncopy = "Y,ctrl+y"\nnote = "b"\n')
    with Workspace() as remapped:
        async with workbench(remapped, screen="triage") as ui:
            await ui.press("Y")
            assert ui.app.clipboard
            await ui.press("b")
            assert "Note" in ui.app.screen.heading


async def test_a_key_chosen_for_every_page_beats_a_pages_own(workspace, small, stored):
    (workspace.home / "config.toml").write_text('[keys]\nundo = "backspace"\nhelp = "!"\n')
    with Workspace() as remapped:
        async with workbench(remapped, screen="triage") as ui:
            await ui.press("t", "backspace")
            assert [kind for kind, *_ in stored()] == ["link", "retraction"]
            assert ui.app.key_for("reopen") == "del"
            assert ui.app.key_for("always") == ui.app.key_for("palette")
            await ui.press("exclamation_mark")
            assert isinstance(ui.app.screen, Help)


async def test_moving_an_action_leaves_the_key_to_one_that_shared_it(workspace, small):
    (workspace.home / "config.toml").write_text('[keys]\nedit_set = "w"\n')
    with Workspace() as remapped:
        async with workbench(remapped, screen="workspace") as ui:
            assert ui.app.active_bindings["E"].binding.id == "endpoints"


async def test_a_key_that_moves_to_another_action_is_not_kept_for_a_third(workspace, small):
    (workspace.home / "config.toml").write_text('[keys]\nmatrix = "w"\naverage = "m"\n')
    with Workspace() as remapped:
        async with workbench(remapped) as ui:
            assert ui.app.active_bindings["m"].binding.id == "average"


def test_an_unknown_action_is_refused_with_the_nearest(workspace):
    (workspace.home / "config.toml").write_text('[keys]\ndupliate = "y"\n')
    with Workspace() as remapped, pytest.raises(RbtuiError, match="Did you mean duplicate"):
        Workbench(remapped)


async def test_help_the_palette_the_mouse_and_leaving(workspace, small, stored):
    async with workbench(workspace) as ui:
        await ui.click("Triage")
        await ui.click("different")
        assert stored() == [("link", small.alpha[1].id, False, small.golden[1].id)]
        await ui.press("question_mark")
        assert "Promote to the golden set" in ui.text
        await ui.press("escape", "escape", "escape", "colon")
        await ui.pilot.press(*"undo the")
        await ui.until("Undo the last verdict")
        await ui.press("enter")
        await ui.until("Undid")
        assert ui.app.is_running
        await ui.pilot.press("q")
    assert ui.app.return_code == 0


async def test_another_process_s_changes_appear(workspace, small):
    async with workbench(workspace) as ui:
        with Workspace() as other:
            add_review(other, small.pr, "newcomer")
        await ui.until("newcomer")
        assert len(ui.app.state.board.rows) == 3


@pytest.mark.parametrize(("seed", "size"), [(1, (80, 24)), (2, (30, 8))])
async def test_no_sequence_of_keys_crashes_it(workspace, small, monkeypatch, tmp_path, seed, size):
    monkeypatch.setenv("VISUAL", "true")
    monkeypatch.chdir(tmp_path)
    outward = ("quit", "workspace", "guide", "palette")
    keys = [keys_of(name).split(",")[0] for name in KEYS if name not in outward]
    rng = random.Random(seed)
    async with workbench(workspace, size) as ui:
        for _ in range(120):
            await ui.pilot.press(rng.choice([*keys, *"12346tf", *["escape"] * 8]))
        await ui.settle()
        assert ui.app.is_running


async def test_keys_that_arrive_together_act_as_if_typed_slowly(workspace, small, stored):
    async with workbench(workspace) as ui:
        await ui.burst(*"4cfirst", "enter", "slash", *"docstring", "enter", *"f3jjfS1")
    docstring, rename = small.alpha[3].id, small.alpha[2].id
    assert stored() == [
        ("note", small.alpha[1].id, "first", ""),
        ("valid", docstring, False, ""),
        ("link", rename, False, small.golden[2].id),
        ("severity", rename, "high", ""),
    ]


async def test_a_failed_reading_keeps_what_is_on_show_and_is_tried_again(workspace, small):
    async with workbench(workspace) as ui:
        ui.app.state.judge = "no such judge"
        ui.app.reload()
        await ui.settle()
        assert "no such judge" in ui.toasts
        with Workspace() as other:
            add_review(other, small.pr, "newcomer")
        await ui.until("newcomer")
