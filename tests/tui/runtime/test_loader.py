"""The scores come first and the queue later, and keys typed in between do no harm."""

import asyncio
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import pytest
from textual.events import Key

from rbtui.core.errors import RbtuiError
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.open_questions import OpenQuestions
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from rbtui.tui.app import Workbench
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import Driver, workbench


@pytest.fixture
def found(workspace):
    """In each of two PRs, a hit and two findings that need a person."""
    found = {}
    for number in (1, 2):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, golden("leak"))
        doubts = (finding(f"doubt {number}{name}", file=f"{name}.py") for name in "ab")
        found[pr.key] = add_review(workspace, pr, "bot", *doubts, finding("leak"))
        add_links(workspace, found[pr.key], goldens, {(2, 0)})
    return found


@pytest.fixture
def reading(monkeypatch):
    """Lists the PRs whose questions are read. In the background, that waits for `go`."""
    read = OpenQuestions.read

    def held(questions, case, *rest):
        held.keys.append(case.pr.key)
        if threading.current_thread() is not threading.main_thread():
            held.go.wait()
        return read(questions, case, *rest)

    held.keys, held.go = [], threading.Event()
    monkeypatch.setattr(OpenQuestions, "read", held)
    return held


@asynccontextmanager
async def before_the_queue(workspace, reading):
    app = Workbench(workspace)
    try:
        async with app.run_test(size=(140, 42)) as pilot:
            while not reading.keys:
                await asyncio.sleep(0.01)
            yield Driver(app, pilot)
    finally:
        reading.go.set()
        app.finish()


def type_in(ui, *keys):
    for key in keys:
        ui.app.post_message(Key(key, key if len(key) == 1 else None))


async def test_the_answer_comes_first_and_the_waiting_page_can_be_left(workspace, found, reading):
    async with before_the_queue(workspace, reading) as ui:
        await ui.until(" bot ")
        board = ui.app.state.board
        type_in(ui, "4")
        await ui.until("Reading the queue…")
        assert "Nothing" not in ui.text
        type_in(ui, "1")
        await ui.until(" bot ")
        reading.go.set()
        await ui.until("Triage 4")
        assert ui.app.state.board is board


async def test_a_move_waits_and_an_unseen_verdict_is_refused(workspace, found, reading):
    async with before_the_queue(workspace, reading) as ui:
        type_in(ui, "4")
        await ui.until("Reading the queue…")
        type_in(ui, "j", "t")
        await asyncio.sleep(0.1)
        reading.go.set()
        await ui.settle()
        assert ui.app.focused.row == 1
        assert "not saved" in ui.toasts and not workspace.store.decisions.all()


async def test_whoever_waited_for_the_queue_can_decide_at_once(workspace, found, reading):
    async with before_the_queue(workspace, reading) as ui:
        type_in(ui, "4")
        await ui.until("Reading the queue…")
        reading.go.set()
        await ui.settle()
        await ui.press("t")
        assert len(workspace.store.decisions.all()) == 1


@pytest.mark.parametrize("by", ["this workbench", "another command"])
async def test_what_is_decided_meanwhile_is_not_asked(workspace, found, reading, by):
    key = next(iter(found))
    verdict = [NewVerdict("valid", found[key][0].id, True)]
    async with before_the_queue(workspace, reading) as ui:
        state = ui.app.state
        if by == "this workbench":
            state.refresh_after(state.recorder.decide(key, verdict, ""))
        else:
            with Workspace() as other:
                record(other, key, verdict)
        reading.go.set()
        await ui.until("Triage 3")


async def test_a_later_reading_asks_only_about_what_changed(workspace, found, reading):
    reading.go.set()
    async with workbench(workspace) as ui:
        first, last = found
        with Workspace() as other:
            record(other, last, [NewVerdict("valid", found[last][0].id, True)])
        await ui.until("Triage 3")
        assert reading.keys == [first, last, last]


async def test_a_queue_that_cannot_be_read_is_not_shown_as_empty(workspace, found, monkeypatch):
    def fail(*_):
        raise RbtuiError("The disk is gone.", "Put it back.")

    monkeypatch.setattr(OpenQuestions, "read", fail)
    async with workbench(workspace) as ui:
        assert " bot " in ui.text
        await ui.press("4")
        assert "The queue could not be read. The disk is gone." in ui.words


def test_the_first_screen_imports_nothing_that_only_other_pages_need():
    code = """import sys, rbtui.cli.main, rbtui.tui.launch, rbtui.flows.guide, rbtui.tui.app
import rbtui.tui.pages.scoring.leaderboard
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = ("rbtui.formats.detect", "rbtui.flows.agents", "rbtui.tui.diff.view", "git", "jinja2")
    slow += ("rbtui.core.secrets.masking",)
    assert "textual" in loaded and not set(slow) & set(loaded)
