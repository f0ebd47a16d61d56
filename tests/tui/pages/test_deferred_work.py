from functools import partial

from textual.events import Key

from rbtui.core.errors import RbtuiError
from tests.support.workbench import workbench


async def test_deferred_work_runs_once_and_its_error_is_shown(workspace, small):
    def fail():
        raise RbtuiError("It could not be read.", "Try again.")

    async with workbench(workspace) as ui:
        done = []
        note = partial(done.append, "done")
        for work in (fail, note, note):
            ui.app.after_the_frame(work)
        assert done == []
        await ui.settle()
        assert done == ["done"]
        assert "It could not be read." in ui.toasts


async def test_deferred_work_is_done_before_the_next_key_acts(workspace, small):
    async with workbench(workspace) as ui:
        pages = []
        ui.app.after_the_frame(lambda: pages.append(ui.app.current_mode))
        await ui.app.on_event(Key("2", "2"))
        assert pages == ["leaderboard"]
        await ui.settle()
        assert ui.app.current_mode == "pull_requests"


async def test_an_error_in_answering_the_cursor_is_shown(workspace, small, monkeypatch):
    def fail():
        raise RbtuiError("It could not be read.", "Try again.")

    async with workbench(workspace, screen="compare") as ui:
        monkeypatch.setattr(ui.app.page, "_draw_selection", fail)
        await ui.press("j")
        assert ui.app.is_running
        assert "It could not be read." in ui.toasts
